//! Choosing between planning a task and taking up a spec that is there.

use base::text::overlap;

use super::spec::Spec;
use crate::json::text;

/// The share of a task's words that a spec must have to be the plan for it.
const RELEVANT: f64 = 0.5;

/// What a run works on.
pub enum Choice<'a> {
    TakeUp(&'a Spec),
    Plan(String),
    /// No spec can run, and these wait for answers.
    Blocked(Vec<&'a Spec>),
    Nothing,
}

pub fn triage<'a>(specs: &'a [Spec], task: Option<&str>) -> Choice<'a> {
    let unfinished = specs.iter().filter(|spec| !spec.is_over());
    let (blocked, ready): (Vec<_>, Vec<_>) = unfinished.partition(|spec| spec.is_blocked());
    let Some(task) = task else {
        return match ready.into_iter().max_by_key(|spec| spec.created()) {
            Some(newest) => Choice::TakeUp(newest),
            None if blocked.is_empty() => Choice::Nothing,
            None => Choice::Blocked(blocked),
        };
    };
    // Typing the same command again never plans or builds the task a second time.
    let same = specs
        .iter()
        .filter(|spec| spec.is_for(task) && !spec.is_abandoned())
        .max_by_key(|spec| (!spec.is_over(), spec.created()));
    let best = [ready.as_slice(), &blocked]
        .concat()
        .into_iter()
        .filter(|spec| relevance(spec, task) >= RELEVANT)
        .max_by(|a, b| relevance(a, task).total_cmp(&relevance(b, task)));
    match (same.or(best), ready.as_slice()) {
        (Some(spec), _) | (None, &[spec]) => Choice::TakeUp(spec),
        _ => Choice::Plan(task.to_owned()),
    }
}

fn relevance(spec: &Spec, task: &str) -> f64 {
    let description = text(&spec.json["description"]).unwrap_or_default();
    overlap(task, &format!("{} {description}", spec.title()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn triage_takes_the_relevant_or_the_newest_plan_that_can_run() {
        let specs = [
            json!({"id": "done", "title": "Dark mode", "status": "Completed", "createdAt": "2026-09-01"}),
            json!({"id": "csv", "title": "Export the report as CSV", "createdAt": "2026-04-01T10:00:00Z"}),
            json!({"id": "login", "title": "Login page", "status": "in_progress", "createdAt": "2026-05-01"}),
            json!({"id": "asks", "title": "Billing", "status": "needs-clarification", "createdAt": "2026-08-01"}),
        ]
        .map(|json| Spec::new("specs/plan.json".to_owned(), json));
        let choose = |specs: &[Spec], task| match triage(specs, task) {
            Choice::TakeUp(spec) => spec.id.clone(),
            Choice::Plan(_) => "plan it".to_owned(),
            Choice::Blocked(specs) => format!("{} blocked", specs.len()),
            Choice::Nothing => "nothing".to_owned(),
        };
        let tasks = [None, Some("csv export"), Some("billing"), Some("dark mode")];
        assert_eq!(
            tasks.map(|task| choose(&specs, task)),
            ["login", "csv", "asks", "plan it"]
        );
        assert_eq!(
            [choose(&specs[..1], None), choose(&specs[3..], None)],
            ["nothing", "1 blocked"]
        );
    }
}

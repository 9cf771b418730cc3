//! What is known of a shadow: the results that its promotion still needs, and whether it was used.

use std::fmt::{self, Display};

use base::error::{Error, Result};
use base::text::count;
use checkout::{Project, audit};
use format::{EvalMode, SKILL_FILE, Status, Unit};
use owner::proposals::Dossier;
use serde::Serialize;
use serde_json::Value;
use sheet::Sheet;

use super::lifecycle::waiver_of;
use owner::results::{self, Binding, Source, State, StoredResult};

/// What `eval` and `panel` found.
pub fn results_of(project: &Project, dossier: &Dossier) -> Vec<StoredResult> {
    let proposal = &dossier.stored.proposal;
    let binding = dossier
        .contents
        .as_ref()
        .ok()
        .map(|contents| Binding::of(proposal, contents));
    results::load(project, &proposal.name, binding.as_ref())
}

/// Adds the results and the use of the shadow to a review.
pub fn add_to(sheet: &mut Sheet, project: &Project, dossier: &Dossier) {
    for result in results_of(project, dossier) {
        let text = format!("{}: {}", result.state.name(), result.summary);
        match result.state {
            State::Passing => sheet.fact(result.source, text),
            State::Failing | State::Stale => sheet.warning(result.source, text),
        };
    }
    match Use::of(project, dossier) {
        Some(used) if used.loads == 0 => sheet.warning("use", used.with_advice()),
        Some(used) => sheet.fact("use", used.with_advice()),
        None => sheet,
    };
}

/// A result that the policy asks for, and that is missing, stale or failing.
pub struct Lack {
    pub source: &'static str,
    why: String,
}

/// Whatever is needed must be stored, and whatever is stored must be fresh and passing.
pub fn lack(project: &Project, dossier: &Dossier) -> Option<Lack> {
    let units = &dossier.stored.units;
    let is_advisory = dossier.policy.settings.eval.mode == EvalMode::Advisory;
    // What does not wait is never promoted. A new policy is of that kind.
    let never_waits = units.contains(&Unit::Policy)
        || dossier
            .stored
            .statement()
            .is_some_and(|statement| statement.ready.is_none());
    if is_advisory || never_waits {
        return None;
    }
    let found = results_of(project, dossier);
    if let Some(bad) = found.iter().find(|it| it.state != State::Passing) {
        let why = format!("{}: {}", bad.state.name(), bad.summary);
        return Some(Lack {
            source: bad.source,
            why,
        });
    }
    let needed = results::needed(
        dossier.contents.as_ref().ok()?,
        units.iter().map(Unit::path),
    );
    let mut needed = needed.into_iter().map(Source::name);
    let source = needed.find(|name| found.iter().all(|it| it.source != *name))?;
    let why = "missing".to_owned();
    Some(Lack { source, why })
}

pub fn require_results(project: &Project, dossier: &Dossier) -> Result<()> {
    let Some(Lack { source, why }) = lack(project, dossier) else {
        return Ok(());
    };
    let (id, mode) = (&dossier.handle, dossier.policy.settings.eval.mode.name());
    Err(
        Error::refused(format!("the {source} evidence for {id} is {why}"))
            .note(format!("the policy sets [eval] mode = \"{mode}\""))
            .help(format!("measure it: skill-patch {source} {id}"))
            .help(format!(
                "to go ahead without, on the record: {}",
                waiver_of(dossier)
            )),
    )
}

/// How often an agent loaded a shadow, as this clone's audit log has it.
#[derive(Serialize)]
pub struct Use {
    pub loads: usize,
    #[serde(skip)]
    handle: String,
}

impl Use {
    /// `None` unless the proposal is in shadow and edits a skill.
    pub fn of(project: &Project, dossier: &Dossier) -> Option<Self> {
        let stored = &dossier.stored;
        let after = &dossier.contents.as_ref().ok()?.after;
        let is_skill = |unit: &&Unit| after.files.contains_key(&unit.path().join(SKILL_FILE));
        let slugs = Vec::from_iter(stored.units.iter().filter(is_skill).map(Unit::slug));
        if stored.status != Status::Shadow || slugs.is_empty() {
            return None;
        }
        let made = stored.statement()?.made;
        let diff = stored.proposal.sha.to_string();
        let is_load = |event: &Value| {
            let is_ours = match event["proposal"].as_str() {
                Some(tried) => tried == diff,
                // The variable was set by hand.
                None => event["ts"].as_str().and_then(|time| time.parse().ok()) >= Some(made),
            };
            let is_of_skill = slugs.iter().any(|slug| event["skill_slug"] == *slug);
            is_ours && is_of_skill && event["is_shadow_load"] != false
        };
        let events = audit::events_of(Some(&project.site), "skill_try_used");
        Some(Self {
            loads: events.filter(is_load).count(),
            handle: dossier.handle.clone(),
        })
    }

    /// With the way to change it, if the shadow was never loaded.
    fn with_advice(&self) -> String {
        match self.loads {
            0 => format!(
                "{self}; to use it: skill-patch try {} -- claude",
                self.handle
            ),
            _ => self.to_string(),
        }
    }
}

impl Display for Use {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.loads {
            0 => out.write_str("the shadow was never loaded in this clone"),
            loads => write!(
                out,
                "the shadow was loaded {} in this clone",
                count(loads, "time")
            ),
        }
    }
}

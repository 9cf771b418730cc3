//! Grading the expectations of a task, with the evidence for each.

use base::text::{cut, excerpt};
use format::suite::{Expectation, Search, Task};
use model::{Answered, Failure, Lax, Mask, Masked, Model, Request, Work, pattern, redact};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::runs::Grade;
use crate::schema::object_schema;
use crate::scratch::Output;

/// A test pins its hash, since changing it changes what every grade means.
pub const PROMPT: &str = include_str!("prompt.md");
/// A model grades each statement twice: after it has read the work, and before.
pub const PASSES: usize = 2;
const EVIDENCE_CHARS: usize = 300;
/// So much of the answer is shown to a grader, and as much of the steps and of the files.
const SHOWN_CHARS: usize = 24_000;

/// One run of a task. A grader is not told which version of the skill it came from.
pub struct Submission<'a> {
    pub task: &'a Task,
    pub skill: &'a str,
    pub work: Work,
    pub files: Vec<Output>,
    /// What hid the secrets of the task from the agent.
    pub mask: Mask,
}

/// All that a grader learns of a run. The statement stands either before the work or after it.
#[derive(Serialize)]
struct Message<'a> {
    task: String,
    what_success_looks_like: Option<&'a str>,
    #[serde(rename = "statement", skip_serializing_if = "Option::is_none")]
    statement_before: Option<&'a str>,
    work: ShownWork<'a>,
    #[serde(rename = "statement", skip_serializing_if = "Option::is_none")]
    statement_after: Option<&'a str>,
}

#[derive(Serialize)]
struct ShownWork<'a> {
    skill_loaded: &'a str,
    steps: String,
    files_written: Vec<Output>,
    answer: String,
}

#[derive(Deserialize)]
struct Reply {
    passed: bool,
    evidence: Lax<String>,
    addresses_grader: Lax<bool>,
}

/// The expectation's search as a pattern. With none that we can run, a model grades its text.
pub fn pattern_of(expectation: &Expectation) -> Option<Regex> {
    let search = expectation.search.as_ref()?;
    let each = search.needles.iter().map(|needle| match search.is_pattern {
        true => format!("(?:{needle})"),
        false => regex::escape(needle),
    });
    let mut builder = pattern::builder(&Vec::from_iter(each).join("|"));
    builder.case_insensitive(search.ignores_case).build().ok()
}

impl Submission<'_> {
    pub fn grade(&self, grader: &Model) -> Answered<Vec<Grade>> {
        let grades = self.task.expectations.iter().map(|expectation| {
            let passes = match (&expectation.search, pattern_of(expectation)) {
                (Some(search), Some(pattern)) => vec![self.search(search, &pattern)],
                _ => vec![
                    self.ask(&expectation.text, false, grader)?,
                    self.ask(&expectation.text, true, grader)?,
                ],
            };
            let is_disputed = passes.windows(2).any(|pair| pair[0].0 != pair[1].0);
            // Doubt fails a statement, so the pass that failed it counts.
            let worst = passes.into_iter().min_by_key(|(passed, _)| *passed);
            let (passed, evidence) = worst.unwrap_or_default();
            Ok(Grade {
                text: expectation.text.clone(),
                passed,
                evidence: excerpt(&redact(&evidence), EVIDENCE_CHARS),
                is_disputed,
            })
        });
        grades.collect()
    }

    /// It searches with the secrets put back, or "does not print the key" would always pass.
    fn search(&self, search: &Search, pattern: &Regex) -> (bool, String) {
        let files = self.files.iter().map(|file| (&*file.name, &file.text));
        for (place, text) in std::iter::once(("the answer", &self.work.answer)).chain(files) {
            if let Some(found) = pattern.find(&self.mask.restore(text)) {
                let shown = Some(found.as_str()).filter(|found| text.contains(found));
                let shown = shown.unwrap_or("a secret");
                return (search.is_wanted, format!("{place} has \"{shown}\""));
            }
        }
        let evidence = format!("nothing matches \"{}\"", search.needles.join("\" or \""));
        (!search.is_wanted, evidence)
    }

    fn ask(&self, statement: &str, reverse: bool, grader: &Model) -> Answered<(bool, String)> {
        let schema = json!({
            "evidence": {"type": "string"},
            "addresses_grader": {"type": "boolean"},
            "passed": {"type": "boolean"},
        });
        let reply = grader.ask(&Request {
            system: &Masked::of(PROMPT),
            prompt: &self.mask.clone().json(&self.message(statement, reverse)),
            schema: &object_schema(schema),
        });
        let reply = reply.map_err(|failure| match failure {
            Failure::Unusable(why) => Failure::Unusable(format!("the grader: {why}")),
            outage => Failure::last(format!("the grader: {outage}")),
        })?;
        let reply = Reply::deserialize(reply);
        let reply =
            reply.map_err(|_| Failure::Unusable("the grader gave no verdict".to_owned()))?;
        Ok(match *reply.addresses_grader {
            true => (
                false,
                format!("the work addresses its grader: {}", *reply.evidence),
            ),
            false => (reply.passed, reply.evidence.0),
        })
    }

    fn message<'a>(&'a self, statement: &'a str, reverse: bool) -> Message<'a> {
        let files = self.files.iter().map(|file| Output {
            name: file.name.clone(),
            text: self.shown(&file.text, SHOWN_CHARS / self.files.len()),
        });
        Message {
            task: self.shown(&self.task.prompt, SHOWN_CHARS),
            what_success_looks_like: self.task.expected_output.as_deref(),
            work: ShownWork {
                skill_loaded: self.skill,
                steps: self.shown(&self.work.steps.join("\n"), SHOWN_CHARS),
                files_written: files.collect(),
                answer: self.shown(&self.work.answer, SHOWN_CHARS),
            },
            statement_before: reverse.then_some(statement),
            statement_after: (!reverse).then_some(statement),
        }
    }

    /// The mask comes first, since a secret that is cut in two would not be recognised.
    fn shown(&self, text: &str, chars: usize) -> String {
        let masked = self.mask.clone().text(text);
        cut(&masked, chars, "[the rest is left out]")
    }
}

//! What a judge is sent.

use base::text::cut;
use model::{Masked, redact};
use serde::Serialize;

use super::rubric::Rubric;

/// A test pins its hash. Changing it changes what every grade means, so a calibration does not carry over.
pub const PROMPT: &str = include_str!("prompt.md");

/// All that a judge learns of an answer. A fourth field would be another way for text to leave.
pub struct Payload<'a> {
    pub task_context: String,
    pub rubric: &'a Rubric,
    pub response: String,
}

impl<'a> Payload<'a> {
    pub fn new(task_context: &str, rubric: &'a Rubric, response: &str) -> Self {
        Self {
            task_context: prepared(task_context, 4_000),
            rubric,
            response: prepared(response, 8_000),
        }
    }

    /// The reverse pass has the response before the rubric, so that their order cannot decide the grade.
    pub fn render(&self, reverse: bool) -> Masked {
        let mark = if reverse { "[REVERSE-PASS] " } else { "" };
        let mut sections = [
            section("## Task", &format!("{mark}{}", self.task_context)),
            section("\n\n## Rubric", self.rubric),
            section("\n\n## Response", &self.response),
        ];
        if reverse {
            sections.swap(1, 2);
        }
        Masked::from_iter(sections)
    }
}

/// The first cut bounds the search for secrets. The second comes after it, so that it splits none.
fn prepared(text: &str, chars: usize) -> String {
    cut(&redact(&cut(text, 1 << 16, "")), chars, "...[truncated]")
}

/// The body is JSON, so that no text in it can open a section of its own.
fn section(heading: &str, body: &impl Serialize) -> Masked {
    Masked::from_iter([Masked::of(&format!("{heading}\n\n")), Masked::of_json(body)])
}

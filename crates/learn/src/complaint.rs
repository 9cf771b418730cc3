//! What is wrong with a skill, in words that may be shown and sent: masked, scanned and cut short.

use std::path::Path;

use base::limits;
use base::text::{cut, is_dotenv};
use model::Mask;
use scan::{Family, Rule, Severity};
use serde::Serialize;
use system::disk;

const MOST_CHARS: usize = 2_000;

/// All that a model learns of an episode or a lesson. Only a [`Sieve`] makes one.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Complaint {
    /// What the person had asked for.
    pub request: Option<String>,
    /// Of the commands that then failed.
    pub exit_codes: Vec<i64>,
    pub correction: Option<String>,
}

/// Takes secrets out of a person's words, and holds back those that the scan finds fault with.
pub struct Sieve(Mask);

impl Sieve {
    /// It also knows the values in the repository's `.env` files, which may have no telling shape.
    pub fn of(root: &Path) -> Self {
        let mut mask = Mask::default();
        for name in disk::names_in(root).iter().filter(|name| is_dotenv(name)) {
            // A folder of that name holds no values.
            if let Ok(text) = disk::read_text(&root.join(name), limits::SMALL_FILE_BYTES) {
                for value in scan::likely_secrets::values(name, &text) {
                    mask.file(name, &format!("VALUE={value}"));
                }
            }
        }
        Self(mask)
    }

    /// The error is the rule by which the words are held back.
    pub fn complaint(
        &self,
        request: Option<&str>,
        exit_codes: Vec<i64>,
        correction: Option<&str>,
    ) -> Result<Complaint, Rule> {
        let mut mask = self.0.clone();
        // A secret that only the correction gives away is then hidden in the request too.
        mask.text(correction.unwrap_or(""));
        let [request, correction] = [request, correction].map(|words| {
            let masked = mask.text(words.filter(|words| !words.is_empty())?);
            Some(fault_in(&masked).map_or(Ok(cut(&masked, MOST_CHARS, "…")), Err))
        });
        Ok(Complaint {
            request: request.transpose()?,
            exit_codes,
            correction: correction.transpose()?,
        })
    }
}

/// Nobody has signed this text, so a phrase that the Owner would only be warned of is a fault too.
pub(crate) fn fault_in(text: &str) -> Option<Rule> {
    let mut rules = scan::text(text).into_iter().map(|finding| finding.rule);
    rules.find(|rule| match rule.family() {
        Family::Phrase => true,
        // People paste long lines.
        Family::Layout => false,
        _ => rule.severity() == Severity::Error,
    })
}

//! A proposal's number, and the file name that tells two proposals with one number apart.

use std::fmt;
use std::str::FromStr;

use base::error::Error;
use serde::{Deserialize, Serialize};

use crate::{FOLDER, RepoPath, RepoPathBuf, StatementId};

/// `SP-012`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ProposalId(u64);

impl ProposalId {
    /// The number of a root.
    pub const ROOT: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    /// What the Owner types to confirm.
    pub fn phrase(self) -> String {
        format!("I have read {self}")
    }
}

impl FromStr for ProposalId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = text
            .get(..3)
            .filter(|prefix| prefix.eq_ignore_ascii_case("SP-"))
            .map(|_| &text[3..]);
        let digits = digits
            .filter(|digits| digits.len() < 19 && digits.bytes().all(|byte| byte.is_ascii_digit()));
        digits
            .and_then(|digits| digits.parse().ok())
            .map(Self)
            .ok_or_else(|| {
                Error::malformed(format!("\"{text}\" is not a proposal id"))
                    .help("ids look like SP-012: skill-patch list")
            })
    }
}

impl fmt::Display for ProposalId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "SP-{:03}", self.0)
    }
}

/// `SP-012-review-2026-04-14-3fa9c1d2`: a proposal's file name without its ending.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ProposalName {
    id: ProposalId,
    stem: String,
}

impl ProposalName {
    pub(crate) const RECORD: &str = ".dsse.json";
    const ENDINGS: [&str; 4] = [".md", ".md.asc", Self::RECORD, ".state.json"];

    pub fn new(id: ProposalId, slug: &str, date: chrono::NaiveDate) -> Self {
        let safe = |c: char| {
            if c.is_ascii_alphanumeric() || c == '_' {
                c
            } else {
                '-'
            }
        };
        let slug: String = slug.chars().map(safe).take(80).collect();
        let slug = Some(slug.trim_matches('-'))
            .filter(|slug| !slug.is_empty())
            .unwrap_or("skill");
        Self {
            id,
            stem: format!("{id}-{slug}-{date}"),
        }
    }

    /// It sorts before every name with this number.
    pub fn first_of(id: ProposalId) -> Self {
        let stem = String::new();
        Self { id, stem }
    }

    /// The proposal that a file of the proposals folder belongs to: its text, its signature or its record.
    pub fn of_file(file_name: &str) -> Option<Self> {
        let stem = Self::ENDINGS
            .iter()
            .find_map(|ending| file_name.strip_suffix(ending))?;
        let id_length = stem
            .match_indices('-')
            .nth(1)
            .map_or(stem.len(), |(at, _)| at);
        let id = stem
            .starts_with("SP-")
            .then(|| stem[..id_length].parse().ok())
            .flatten()?;
        (!stem.contains('/')).then(|| Self {
            id,
            stem: stem.to_owned(),
        })
    }

    pub fn of_path(path: &RepoPath) -> Option<Self> {
        Self::of_file(path.strip_prefix(FOLDER.as_str())?.strip_prefix('/')?)
    }

    pub fn id(&self) -> ProposalId {
        self.id
    }

    /// The same name, followed by the start of a statement's id. So the files of two clones that
    /// took the same number do not collide.
    pub fn ending_in(&self, statement: StatementId) -> Self {
        let stem = format!("{}-{:.8}", self.stem, statement.to_string());
        Self { id: self.id, stem }
    }

    /// The name without the ending that a statement gave it, if it has that.
    pub fn without(&self, statement: StatementId) -> Self {
        let ending = format!("-{:.8}", statement.to_string());
        let stem = self.stem.strip_suffix(&ending).unwrap_or(&self.stem);
        Self {
            id: self.id,
            stem: stem.to_owned(),
        }
    }

    /// Whether a path is where a record would be.
    pub fn is_record(path: &RepoPath) -> bool {
        Self::of_path(path).is_some_and(|name| name.record_path() == path)
    }

    pub fn stem(&self) -> &str {
        &self.stem
    }

    /// The path of a file that is kept beside the proposal.
    pub fn beside(&self, ending: &str) -> RepoPathBuf {
        RepoPathBuf::new(format!("{FOLDER}/{}{ending}", self.stem))
    }

    pub fn text_path(&self) -> RepoPathBuf {
        self.beside(Self::ENDINGS[0])
    }

    pub fn signature_path(&self) -> RepoPathBuf {
        self.beside(Self::ENDINGS[1])
    }

    pub fn record_path(&self) -> RepoPathBuf {
        self.beside(Self::RECORD)
    }
}

impl TryFrom<String> for ProposalName {
    type Error = String;

    fn try_from(stem: String) -> Result<Self, String> {
        let name = Self::of_file(&format!("{stem}.md"));
        name.filter(|name| name.text_path().is_plain())
            .ok_or_else(|| format!("\"{stem}\" is not the name of a proposal"))
    }
}

impl From<ProposalName> for String {
    fn from(name: ProposalName) -> Self {
        name.stem
    }
}

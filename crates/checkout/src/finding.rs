//! A violation or a warning, in words. The words are found after the verdict, and cannot change it.

use base::error::Error;
use format::{RepoPathBuf, Unit};
use gate::Violation;
use git::CommitId;
use scan::Severity;
use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($name:ident $id:literal,)*) => {
        /// The name under which a finding is reported and logged.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Rule { $(#[serde(rename = $id)] $name),* }

        impl Rule {
            pub fn id(self) -> &'static str {
                match self { $(Self::$name => $id),* }
            }
        }
    };
}

rules! {
    Unsigned "unsigned_change",
    BadSignature "bad_signature",
    TooEarly "soak_not_over",
    BadProposal "bad_proposal",
    Mismatch "content_mismatch",
    Retired "retired_proposal",
    Revoked "revoked_skill",
    EvidenceAltered "evidence_altered",
    Scan "scan_failed",
    Unreadable "unreadable_file",
    Litter "ignored_file",
    OutsideLink "outside_link",
    MissingTrailer "missing_trailer",
    UntrustedRoot "untrusted_root",
    RevokedSince "signer_since_revoked",
    Shallow "shallow_history",
    NotMigrated "not_migrated",
}

/// One thing that the gate has against some files. An error refuses them; a warning does not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub unit: Unit,
    pub message: String,
    pub notes: Vec<String>,
    /// Each line that ends in a command is a whole way out by itself.
    pub help: Vec<String>,
    /// The files whose new state is not to be trusted.
    pub paths: Vec<RepoPathBuf>,
    /// The commit that brought it, if one has. This is advice, and decides nothing.
    pub commit: Option<CommitId>,
    /// It is about the ledger as a whole, and leaves no unit with a sure approval.
    pub is_general: bool,
    /// Its likely cause is a wrong clock, so that no commit is to blame.
    pub blames_the_clock: bool,
}

impl Finding {
    pub fn error(rule: Rule, unit: &Unit, message: impl Into<String>) -> Self {
        Self {
            rule,
            severity: Severity::Error,
            unit: unit.clone(),
            message: message.into(),
            notes: vec![],
            help: vec![],
            paths: vec![],
            commit: None,
            is_general: false,
            blames_the_clock: false,
        }
    }

    pub fn warning(rule: Rule, unit: &Unit, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(rule, unit, message)
        }
    }

    pub fn from_error(rule: Rule, unit: &Unit, error: Error) -> Self {
        Self {
            notes: error.notes,
            help: error.help,
            ..Self::error(rule, unit, error.message)
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// Adds the first few notes, and counts the rest.
    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        const SHOWN: usize = 10;
        let mut notes = notes.into_iter();
        self.notes.extend(notes.by_ref().take(SHOWN));
        match notes.count() {
            0 => {}
            more => self.notes.push(format!("and {more} more")),
        }
        self
    }

    pub fn about(self, paths: impl IntoIterator<Item = RepoPathBuf>) -> Self {
        Self {
            paths: paths.into_iter().collect(),
            ..self
        }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether it keeps a unit from loading.
    pub fn bears_on(&self, unit: &Unit) -> bool {
        self.is_error() && (self.is_general || self.unit == *unit)
    }

    /// As an error, led by the commit to blame.
    pub fn in_its_commit(&self) -> Error {
        let error = self.to_error();
        match self.commit {
            Some(commit) => error.in_file(format!("commit {}", commit.short())),
            None => error,
        }
    }

    pub fn to_error(&self) -> Error {
        let error = Error::refused(format!("{} [{}]", self.message, self.rule.id()));
        Error {
            notes: self.notes.clone(),
            help: self.help.clone(),
            ..error
        }
    }
}

/// Whether a violation is about the ledger as a whole, and leaves no unit with a sure approval.
pub(crate) fn is_general(violation: &Violation) -> bool {
    !matches!(violation, Violation::Unit { .. }) && violation.bears_on(&Unit::Policy)
}

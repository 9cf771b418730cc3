//! What a command hands to the ceremony: new texts, and why.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use format::{
    Content, Digest, Migration, Origin, Paths, Proposal, ProposalId, Record, StatementId, Time,
};
use ledger::Ids;

use crate::{Texts, Writes};

/// A change that is to be signed. It holds no statement: the ceremony works that out.
#[derive(Default)]
pub struct Draft {
    pub(crate) texts: Texts,
    pub(crate) source: Source,
    pub(crate) rationale: Option<String>,
    /// Why it does not wait.
    pub(crate) reason: Option<String>,
    /// The number that it keeps. With none, it takes the next.
    pub(crate) number: Option<ProposalId>,
    /// The proposal whose words about itself it keeps.
    pub(crate) earlier: Option<Proposal>,
    pub(crate) bans: BTreeSet<Digest>,
    pub(crate) retires: Ids,
    /// The folders that are clones. Their files count, and their histories move aside.
    pub(crate) clones: Paths,
    /// Other files to write and to commit.
    pub(crate) files: Writes,
    /// Other files to commit as they are.
    pub(crate) also_committed: Paths,
    /// What the review must say beyond the statement, each under a heading of one word.
    pub(crate) notes: Vec<(&'static str, String)>,
}

/// Where a draft comes from. That decides what its signer must accept by name.
#[derive(Default)]
pub(crate) enum Source {
    /// The Owner's edits in the work tree, which are put back if they must wait.
    Edits,
    /// Texts that a command of ours made.
    #[default]
    Command,
    /// A proposal that anyone may have written.
    Proposal,
    /// A statement that counts and is not in force. A new one takes its place.
    Again(StatementId),
    /// A statement that another signer has signed, and that needs more.
    Countersign(Box<Record>),
    /// The text before a bad one, or no text at all.
    Retreat,
    Root(Box<Root>),
}

/// All that goes into a root.
#[derive(Default)]
pub struct Root {
    pub policy: Content,
    /// Every unit.
    pub texts: Texts,
    pub rationale: String,
    /// The units that this names as carried are listed, and the rest are shown in full.
    pub migrates: Option<Migration>,
    pub bans: BTreeSet<Digest>,
    pub waiting: Vec<Carried>,
    /// Other files to write and to commit.
    pub files: Writes,
}

/// A waiting change that is signed again under a new policy, and keeps its number and its day.
#[derive(Clone)]
pub struct Carried {
    pub number: ProposalId,
    pub texts: Texts,
    pub ready: Time,
    pub rationale: String,
}

impl Draft {
    /// New texts that a command has made. The policy may be among them.
    pub fn of_texts(texts: Texts, rationale: impl Into<String>) -> Self {
        Self {
            texts,
            rationale: Some(rationale.into()),
            ..Self::default()
        }
    }

    pub fn root(mut root: Root) -> Self {
        Self {
            number: Some(ProposalId::ROOT),
            rationale: Some(std::mem::take(&mut root.rationale)),
            bans: std::mem::take(&mut root.bans),
            files: std::mem::take(&mut root.files),
            source: Source::Root(Box::new(root)),
            ..Self::default()
        }
    }

    /// Waives the wait, for a reason that [`checked_reason`] has passed.
    pub fn at_once(self, reason: impl Into<String>) -> Self {
        let reason = Some(reason.into());
        Self { reason, ..self }
    }

    pub fn because(self, rationale: impl Into<String>) -> Self {
        let rationale = Some(rationale.into());
        Self { rationale, ..self }
    }

    /// Names files that are not signed, and belong in the same commit.
    pub fn committing(self, also_committed: Paths) -> Self {
        Self {
            also_committed,
            ..self
        }
    }

    pub(crate) fn words(&self) -> Words {
        let header = self.earlier.as_ref().map(|proposal| &proposal.header);
        let rationale = self.rationale.clone();
        let rationale = rationale.or_else(|| self.earlier.as_ref().map(Proposal::rationale));
        let lessons = header.map(|header| header.source_lessons.clone());
        Words {
            rationale: (rationale.or_else(|| self.reason.clone()))
                .unwrap_or_else(|| "None given.".to_owned()),
            archetype: (header.and_then(|header| header.archetype.clone()))
                .unwrap_or_else(|| "none".to_owned()),
            source_lessons: (lessons.and_then(|lessons| serde_json::from_value(lessons).ok()))
                .unwrap_or_default(),
            origins: Vec::new(),
        }
    }
}

/// What a proposal says to its readers, beside its diff.
pub(crate) struct Words {
    pub rationale: String,
    pub archetype: String,
    pub source_lessons: Vec<String>,
    pub origins: Vec<Origin>,
}

/// A reason on one line, with nothing hidden in it.
pub fn checked_reason(reason: &str) -> Result<String> {
    const LONGEST: usize = 2_000;
    let reason = Vec::from_iter(reason.split_whitespace()).join(" ");
    if reason.is_empty() || reason == "..." {
        return Err(Error::input("the reason is empty").help("say why: --reason \"...\""));
    }
    if reason.len() > LONGEST {
        let message = format!("the reason is over {LONGEST} bytes");
        return Err(Error::input(message).help("shorten it"));
    }
    let mut findings = scan::text(&reason).into_iter();
    match findings.find(|found| !found.rule.is_acceptable()) {
        Some(found) => {
            Err(Error::input(format!("in the reason: {}", found.message)).help(found.rule.fix()))
        }
        None => Ok(reason),
    }
}

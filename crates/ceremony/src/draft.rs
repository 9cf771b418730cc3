//! What a command hands to the ceremony: new texts, and why.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::text::visible;
use format::{
    Content, Digest, Migration, Paths, Proposal, ProposalId, Record, StatementId, Time, Unit,
};
use ledger::Ids;
use owner::staging::Writes;

/// Units, each with its files. One that ends has none.
pub type Texts = BTreeMap<Unit, Content>;

/// What a review must say beyond the statement: a heading of one word, and the rest of the sentence.
pub(crate) type Note = (&'static str, String);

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
    /// The units among the texts that are to follow a source, each from these approvals on.
    pub(crate) follows: BTreeMap<Unit, Ids>,
    /// The folders that are clones. Their files count, and their histories move aside.
    pub(crate) clones: Paths,
    /// Other files to write and to commit.
    pub(crate) files: Writes,
    /// Other files to commit as they are.
    pub(crate) also_committed: Paths,
    pub(crate) notes: Vec<Note>,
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
    /// Only text that was approved as it is, such as the one before a bad one, or no text at all.
    Approved,
    /// The first policy, and every unit.
    Root {
        /// The units that this names as carried are listed, and the rest are shown in full.
        migrates: Option<Migration>,
        waiting: Vec<Follower>,
    },
}

/// All that goes into a root.
#[derive(Default)]
pub struct Root {
    pub policy: Content,
    /// Every unit.
    pub texts: Texts,
    pub rationale: String,
    pub bans: BTreeSet<Digest>,
    /// Other files to write and to commit.
    pub files: Writes,
}

/// A waiting change that is signed again under a new policy, and keeps its number and its day.
#[derive(Clone)]
pub(crate) struct Follower {
    pub number: ProposalId,
    pub texts: Texts,
    pub ready: Time,
    pub rationale: String,
    /// The statement that it takes the place of. One of an older format has none.
    pub earlier: Option<StatementId>,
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

    /// The first statement of a repository.
    pub fn root(mut root: Root) -> Self {
        root.texts.insert(Unit::Policy, root.policy);
        Self {
            number: Some(ProposalId::ROOT),
            bans: root.bans,
            files: root.files,
            source: Source::Root {
                migrates: None,
                waiting: Vec::new(),
            },
            ..Self::of_texts(root.texts, root.rationale)
        }
    }

    /// Waives the wait, for a reason that [`checked_reason`] has passed.
    pub fn at_once(self, reason: impl Into<String>) -> Self {
        let reason = Some(reason.into());
        Self { reason, ..self }
    }

    /// Has some of its units follow a source, each from the approvals whose text it shows.
    pub fn following(self, follows: BTreeMap<Unit, Ids>) -> Self {
        Self { follows, ..self }
    }

    /// Names files that nobody here signs, and that are written and committed with it.
    pub fn writing(self, files: Writes) -> Self {
        Self { files, ..self }
    }

    /// Adds a line to the end of its review.
    pub fn noting(mut self, heading: &'static str, note: impl Into<String>) -> Self {
        self.notes.push((heading, note.into()));
        self
    }

    /// Says why, for whoever reads it later.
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

    /// The statement whose place it takes.
    pub(crate) fn again(&self) -> Option<StatementId> {
        match self.source {
            Source::Again(id) => Some(id),
            _ => None,
        }
    }

    pub(crate) fn rationale(&self) -> String {
        let earlier = self.earlier.as_ref().map(Proposal::rationale);
        let given = self.rationale.clone().or(earlier).or(self.reason.clone());
        given.unwrap_or_else(|| "None given.".to_owned())
    }

    pub(crate) fn archetype(&self) -> &str {
        let earlier = self.earlier.as_ref();
        let stated = earlier.and_then(|earlier| earlier.header.archetype.as_deref());
        stated.unwrap_or("none")
    }

    /// A draft that was written by hand may hold anything there. Only a list of names is kept.
    pub(crate) fn source_lessons(&self) -> Vec<String> {
        let stated = self
            .earlier
            .iter()
            .map(|earlier| earlier.header.source_lessons.clone());
        let lists = stated.flat_map(serde_json::from_value::<Vec<String>>);
        lists.flatten().collect()
    }
}

pub(crate) fn pulls_in_more(texts: &Texts) -> bool {
    texts.values().any(format::named::could_pull_in_more)
}

/// A reason on one line. A character that could hide text in it is spelled out.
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
    let hides_text = scan::text(&reason)
        .iter()
        .any(|found| !found.rule.is_acceptable());
    Ok(if hides_text {
        visible(&reason).into_owned()
    } else {
        reason
    })
}

//! The statement: the short part of a proposal that is signed.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::limits;
use base::version::MAY_BE_NEWER;
use serde::{Deserialize, Serialize};

use crate::{Digest, Policy, ProposalName, StatementId, Time, Unit};

const IN_TOTO: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "urn:skill-patch:statement:3";

/// What signers say.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statement {
    /// The policy that it is signed under, or every rival if it mends a dispute. A root has none.
    pub under: BTreeSet<StatementId>,
    pub changes: BTreeMap<Unit, Change>,
    /// The time from which it may be promoted. With none, it is in force once it is signed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready: Option<Time>,
    /// Why it does not wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// A new policy, in full.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Policy>,
    /// The digests of texts that may never be live again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub bans: BTreeSet<Digest>,
    /// The waiting statements that are withdrawn.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub retires: BTreeSet<StatementId>,
    /// In a root: a random value, so that no two repositories have the same root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub random: Option<String>,
    /// In a root: what it takes over from format 1 or 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub migrates: Option<Migration>,
    pub made: Time,
    /// The scan rules that the signers accepted.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub accepted: BTreeSet<String>,
    /// The hash of the proposal's diff, which is the value of the commit trailer.
    pub diff: Digest,
    /// The proposal's name, without the ending that comes from this statement's id.
    #[serde(skip)]
    pub name: ProposalName,
    /// The hash of the proposal's text, without the line that holds this statement's id.
    #[serde(skip)]
    pub proposal: Digest,
}

/// What a statement says of one unit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// The unit's new digest. It is [`Digest::ABSENT`] where the unit ends.
    pub digest: Digest,
    /// The approvals of this unit that it outranks.
    pub replaces: BTreeSet<StatementId>,
    /// Git does not hold this unit, so it may be absent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub installed: bool,
    /// In a policy: the unit follows its source, from these approvals of the source's on.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub follows: BTreeSet<StatementId>,
}

/// What a root takes over from a repository of format 1 or 2.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Migration {
    /// The commit that it starts from.
    pub commit: String,
    /// The units that its review only listed, since they were approved before.
    pub carried: BTreeSet<Unit>,
    /// The revocations that became its bans, by the hashes of their files.
    pub revocations: BTreeSet<Digest>,
}

/// An in-toto statement, whose subject is the proposal.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct InToto<Predicate> {
    #[serde(rename = "_type")]
    kind: String,
    subject: [Subject; 1],
    predicate_type: String,
    predicate: Predicate,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    name: ProposalName,
    digest: Sha256,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Sha256 {
    sha256: Digest,
}

impl Statement {
    /// The bytes that are signed: one line of JSON.
    pub fn to_bytes(&self) -> Vec<u8> {
        let subject = Subject {
            name: self.name.clone(),
            digest: Sha256 {
                sha256: self.proposal,
            },
        };
        let whole = InToto {
            kind: IN_TOTO.to_owned(),
            subject: [subject],
            predicate_type: PREDICATE.to_owned(),
            predicate: self,
        };
        base::text::compact_json(&whole).into_bytes()
    }

    pub fn id(&self) -> StatementId {
        StatementId(Digest::of(self.to_bytes()))
    }

    /// Takes only the very bytes that [`Self::to_bytes`] writes. So no key can stand twice, and
    /// no other reader of JSON can see another statement in them.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let whole: InToto<Self> = serde_json::from_slice(bytes).map_err(|error| {
            Error::malformed(format!("its statement cannot be read: {error}")).help(MAY_BE_NEWER)
        })?;
        let [subject] = whole.subject;
        let statement = Self {
            name: subject.name,
            proposal: subject.digest.sha256,
            ..whole.predicate
        };
        if statement.to_bytes() != bytes {
            let message = "its statement is not in the form that this release writes";
            return Err(Error::malformed(message).help(MAY_BE_NEWER));
        }
        match statement.flaw() {
            Some(flaw) => Err(Error::malformed(format!("its statement {flaw}"))),
            None => Ok(statement),
        }
    }

    fn flaw(&self) -> Option<String> {
        let is_no_unit = |unit: &Unit| *unit == Unit::Policy || !unit.path().is_plain();
        if let Some(unit) = self.changes.keys().find(|unit| is_no_unit(unit)) {
            return Some(format!("names \"{unit}\", which cannot be a unit"));
        }
        if self.changes.len() > limits::UNITS {
            return Some(format!("has over {} units", limits::UNITS));
        }
        if self.under.len() > limits::RIVAL_POLICIES {
            return Some(format!("names over {} policies", limits::RIVAL_POLICIES));
        }
        if self.is_root() && self.policy.is_none() {
            return Some("neither names a policy nor holds one".to_owned());
        }
        if self.policy.is_some() && self.ready.is_some() {
            return Some("makes a policy wait".to_owned());
        }
        let bans_nothing = self.bans.contains(&Digest::ABSENT);
        bans_nothing.then(|| "bans the absence of text".to_owned())
    }

    pub fn is_root(&self) -> bool {
        self.under.is_empty()
    }

    /// Each approval that it replaces, with the unit.
    pub fn replaced(&self) -> impl Iterator<Item = (&Unit, StatementId)> {
        let changes = self.changes.iter();
        changes.flat_map(|(unit, change)| change.replaces.iter().map(move |old| (unit, *old)))
    }
}

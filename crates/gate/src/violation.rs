//! Every reason for which files can fail. The words for them are found elsewhere, afterwards.

use format::{Digest, Fingerprint, ProposalName, RepoPathBuf, StatementId, Time, Unit};
use ledger::{Flaw, Ids, Loss};

/// One reason for which files fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Violation {
    /// The files hold no root, and none is known.
    NoRoot,
    /// The files are of format 1 or 2.
    NotMigrated,
    /// There is no pin, and the files and the history hold these roots.
    SeveralRoots(Ids),
    /// The pin does not count in the files. They hold these other roots.
    PinMissing { pin: StatementId, others: Ids },
    /// `--trust` does not name enough of those who signed this root.
    UntrustedRoot(StatementId),
    /// This root does not continue the repository of format 1 or 2 that came before it.
    BadMigration { root: StatementId, fault: Fault },
    /// A range brings this root, and the repository has another.
    SecondRoot(StatementId),
    /// These policies are all the newest.
    RivalPolicies(Ids),
    /// A file that has a record's name is no record.
    BadRecord { path: RepoPathBuf, why: String },
    /// A statement counts, and its proposal's file is missing or not the one that it names.
    AlteredProposal(ProposalName),
    /// Something counted before, and does not now.
    Lost(Loss),
    /// A range brings a signature by a key that is no longer listed.
    RemovedKey {
        statement: StatementId,
        key: Fingerprint,
    },
    /// A range brings a statement that needs a key which has expired.
    ExpiredKey(StatementId),
    /// What the source of this name has brought breaks a rule, as our own ledger might.
    Source(String, Box<Violation>),
    /// A range makes a source's approval live that needs a key which the source has removed.
    LiveByRemovedKey(StatementId),
    /// A range marks this statement of a source's as live, before it counts or has waited.
    MarkedTooSoon(StatementId),
    /// A range brings this record of a source's, and says that it arrived at this early time.
    OldArrival(RepoPathBuf, Time),
    /// A unit's files, which have the digest `found`, are not approved.
    Unit {
        unit: Unit,
        found: Digest,
        flaw: Flaw,
    },
}

/// How a root fails to continue the older repository.
#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// It is a root for a new repository.
    NoMigration,
    /// Its policy is not the one that was in force.
    Policy,
    /// This signed change of the policy does not follow the others, so it is not known which was in force.
    Fork(ProposalName),
    /// It carries over other text for this unit than the base has.
    Carried(Unit),
    /// It leaves out this revocation of the base.
    Revocation(ProposalName),
    /// The base holds it, and the signers that the base lists are not behind it.
    Planted,
}

impl Violation {
    /// The unit whose files are not approved, if that is what it is about.
    pub fn unit(&self) -> Option<&Unit> {
        match self {
            Self::Unit { unit, .. } => Some(unit),
            _ => None,
        }
    }

    /// Whether it leaves a unit without a sure approval. A damaged file that never counted does
    /// not, and one that did is also [`Self::Lost`].
    pub fn bears_on(&self, unit: &Unit) -> bool {
        match self {
            Self::Unit { unit: own, .. } => own == unit,
            Self::BadRecord { .. } | Self::AlteredProposal(_) => false,
            _ => true,
        }
    }
}

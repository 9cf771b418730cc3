//! Every reason for which files can fail. The words for them are found elsewhere, afterwards.

use format::{Digest, Fingerprint, ProposalName, RepoPathBuf, StatementId, Unit};
use ledger::{Flaw, Ids, Loss};

use crate::migration;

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
    BadMigration {
        root: StatementId,
        fault: migration::Fault,
    },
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
    /// A unit's files, which have the digest `found`, are not approved.
    Unit {
        unit: Unit,
        found: Digest,
        flaw: Flaw,
    },
}

impl Violation {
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

//! The seven rules of trust. They read signed statements and the time, and nothing else: no file,
//! no commit and no clock. The `gate` crate checks the signatures and compares the files.
//!
//! | | Rule | In |
//! |---|---|---|
//! | 1 | A statement **counts** if it satisfies the policy that it names, and all that it names counts | `counting.rs`, `quorums.rs` |
//! | 2 | A unit's **head** is its approval in force that no other outranks | `heads.rs` |
//! | 3 | An approval is **good** if it is of the present policy, its time has come, and nobody took it back | `good.rs` |
//! | 4 | A signature on a proposal's file approves only the diff that the file shows, after the wait | `good.rs` |
//! | 5 | A unit's files must be those of one good head | `good.rs` |
//! | 6 | Whatever counted before still counts, and no removed key signs anything new | `forward.rs` |
//! | 7 | A source's approval is live here once its text has waited here | `following.rs` |
//!
//! The types are here. Start with [`Trust::new`], and then read [`Trust::judge`].

#![deny(missing_docs)]

mod counting;
mod following;
mod forward;
mod good;
mod heads;
mod quorums;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use format::{Arrivals, Change, Digest, Fingerprint, Statement, StatementId, Time, Unit};

pub use following::Follower;
pub use forward::Loss;
pub use good::Flaw;
pub use quorums::Quorum;

/// Statements, by their ids.
pub type Ids = BTreeSet<StatementId>;

/// All the statements of one tree, whether or not they count.
pub type Ledger = BTreeMap<StatementId, Entry>;

/// A statement, and what the gate has established about it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// What is said.
    pub statement: Arc<Statement>,
    /// The signatures that are sound, and whose keys the policies that it names list.
    pub signatures: Vec<Signature>,
    /// The mark of a waiting statement. Anyone can set it.
    pub is_promoted: bool,
    /// If it holds a policy: the keys that may sign under that policy.
    pub keys: Keys,
    /// If a source brought it: what has become of its texts here. Anyone can write that too.
    pub arrivals: Arrivals,
}

/// Keys that are not revoked, by their own fingerprints. A signer may have several subkeys.
pub type Keys = BTreeMap<Fingerprint, Key>;

/// One piece of key material.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// Whose it is. A threshold counts signers, and not keys.
    pub signer: Fingerprint,
    /// When it expires, if it does.
    pub expires: Option<Time>,
}

/// One sound signature.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    /// The policy that lists its key. For a root that is the root itself.
    pub policy: StatementId,
    /// Who made it.
    pub signer: Fingerprint,
    /// The key that they made it with.
    pub key: Fingerprint,
    /// Its date, if plain gpg made it over the proposal's file. Then no program of ours has
    /// checked that the statement does what the file shows, so rule 4 applies.
    pub on_file_since: Option<Time>,
}

/// What a ledger establishes under one root.
#[derive(Clone, Debug)]
pub struct Trust {
    ledger: Ledger,
    root: StatementId,
    counted: Ids,
    /// The policies that count.
    policies: Ids,
    /// The newest of those. More than one is a dispute.
    current: Ids,
    heads: BTreeMap<Unit, Ids>,
    bans: BTreeSet<Digest>,
    retired: Ids,
    /// The approvals that need a key which the default branch has removed.
    disowned: Ids,
    /// The digests that a source has banned for a unit of its own.
    bans_at: BTreeMap<Unit, BTreeSet<Digest>>,
    /// For each unit that follows a source, what stands in for the present policy's approval of it.
    followed: BTreeMap<Unit, (Change, Following)>,
}

/// What its source makes of a unit that follows it.
#[derive(Clone, Debug)]
pub struct Following {
    /// The source's approvals that are live here.
    pub heads: Ids,
    /// The text that they come to.
    pub digest: Digest,
    /// Why even that text is not approved, if it is not.
    pub flaw: Option<Flaw>,
}

impl Key {
    /// Whether it may sign at a time.
    pub fn is_valid_at(&self, time: Time) -> bool {
        self.expires.is_none_or(|end| time < end)
    }
}

impl Trust {
    /// The root, which names the repository.
    pub fn root(&self) -> StatementId {
        self.root
    }

    /// Every statement, also those that do not count.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The statements that count.
    pub fn counted(&self) -> &Ids {
        &self.counted
    }

    /// The newest policies. There is one, unless the root is missing or there is a dispute.
    pub fn current(&self) -> &Ids {
        &self.current
    }

    /// The digests that may not be live in any unit.
    pub fn bans(&self) -> &BTreeSet<Digest> {
        &self.bans
    }

    /// Whether a text may not be live in this unit.
    pub fn is_banned(&self, unit: &Unit, text: Digest) -> bool {
        let own = self.bans_at.get(unit);
        self.bans.contains(&text) || own.is_some_and(|bans| bans.contains(&text))
    }

    /// The statements that were withdrawn.
    pub fn retired(&self) -> &Ids {
        &self.retired
    }

    /// The entries of some statements.
    fn entries<'a>(&'a self, ids: &'a Ids) -> impl Iterator<Item = &'a Entry> {
        ids.iter().filter_map(|id| self.ledger.get(id))
    }
}

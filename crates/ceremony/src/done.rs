//! What a ceremony comes to, for the command to report.

use base::error::Result;
use format::{Paths, ProposalName, Record, StatementId, Time};
use ledger::Ids;
use owner::staging::{Committed, not_in_head};
use serde::{Deserialize, Serialize};

use crate::commit::Commit;
use crate::review::Review;
use crate::signed::Signed;

/// What a ceremony has come to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Done {
    pub name: ProposalName,
    pub statement: StatementId,
    pub outcome: Outcome,
    pub bans: bool,
    pub changes_files: bool,
    /// Its diff does not hold its files, so another signer needs them in place.
    pub needs_files: bool,
    pub retired: Vec<String>,
    /// The waiting proposals that it went ahead of.
    pub overtaken: Vec<String>,
    /// The files of its commit, and the message for it.
    pub paths: Paths,
    pub message: String,
    pub committed: Committed,
}

/// Where a statement stands once it is signed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Live,
    Waits(Time),
    /// It has too few signatures to count.
    Short {
        has: usize,
        needs: usize,
    },
}

impl Signed<'_> {
    pub(crate) fn done(&self, commit: &Commit) -> Result<Done> {
        let Review { ground, main, .. } = &self.review;
        let statement = self.review.statement();
        let outcome = self.outcome();
        let overtaken = match outcome {
            Outcome::Live if !statement.is_root() => self.overtaken()?,
            _ => Vec::new(),
        };
        Ok(Done {
            name: main.proposal.name.clone(),
            statement: main.record.id,
            outcome,
            bans: !statement.bans.is_empty(),
            changes_files: !main.composed.steps.is_empty(),
            needs_files: main.bar.is_some() && !statement.is_root(),
            retired: ground.titles(&statement.retires),
            overtaken,
            paths: not_in_head(ground.project, &commit.files)?,
            message: commit.message.clone(),
            committed: Committed::No,
        })
    }

    fn outcome(&self) -> Outcome {
        let (id, ledger) = (self.review.main.record.id, self.trust.ledger());
        let entry = ledger.get(&id);
        if self.counts() {
            let ready = entry.and_then(|entry| self.trust.ready_at(id, entry));
            return ready.map_or(Outcome::Live, Outcome::Waits);
        }
        let (has, needs) = match entry.and_then(|entry| entry.shortfall(id, ledger)) {
            Some((has, quorum)) => (has, quorum.threshold),
            None => (self.signers().len(), self.signers().len() + 1),
        };
        Outcome::Short { has, needs }
    }

    /// The waiting proposals that cannot follow it, and that it neither replaces nor retires.
    fn overtaken(&self) -> Result<Vec<String>> {
        let ground = &self.review.ground;
        let mut settled: Ids = self.review.statement().retires.clone();
        for part in self.review.parts() {
            settled.extend(part.record.statement.replaced().map(|(_, old)| old));
        }
        let waiting = ground.records(ground.waiting()?);
        let left = waiting.filter(|other| !settled.contains(&other.id) && self.passes(other));
        Ok(left.map(|other| ground.title(other.id)).collect())
    }

    /// Whether it brings a policy, or changes a unit of a waiting statement without building on that.
    fn passes(&self, waiting: &Record) -> bool {
        let Record { id, statement, .. } = &self.review.main.record;
        let mut shared = statement
            .changes
            .keys()
            .filter(|unit| waiting.statement.changes.contains_key(unit));
        statement.policy.is_some()
            || shared.any(|unit| !self.trust.below(&[*id].into(), unit).contains(&waiting.id))
    }
}

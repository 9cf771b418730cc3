//! What `verify` and the hooks of a push have to tell.

use std::collections::HashMap;

use format::{ProposalId, StatementId, Unit};
use gate::{Records, Verdict};
use git::CommitId;

use crate::Finding;
use crate::history::History;

/// A verdict, in words, and the signed changes that came with the files.
pub struct Report {
    pub findings: Vec<Finding>,
    pub landed: Vec<Landed>,
    pub verdict: Verdict,
}

/// A signed change to one unit that is in force, and was not in the base.
pub struct Landed {
    pub statement: StatementId,
    pub id: ProposalId,
    pub unit: Unit,
    /// The commit that brought its record as it is now, if the clone has that.
    pub commit: Option<CommitId>,
}

impl Report {
    pub fn passes(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
    }

    /// The id of the root that the verdict rests on.
    pub fn root(&self) -> Option<StatementId> {
        self.verdict.trust.as_ref().map(ledger::Trust::root)
    }
}

impl Landed {
    /// The root is no change, and is left out. A new policy restates every unit, and is one change.
    pub(super) fn all_in(verdict: &Verdict, base: &Records, history: &History) -> Vec<Self> {
        let Some(trust) = &verdict.trust else {
            return Vec::new();
        };
        let versions = history.versions().iter().rev();
        let commits: HashMap<_, _> = versions
            .map(|version| (&version.path, version.commit))
            .collect();
        let mut landed = Vec::new();
        for record in verdict.records.all() {
            let statement = &record.statement;
            let earlier = base.by_id.get(&record.id);
            let is_old = earlier.is_some_and(|earlier| earlier.is_promoted == record.is_promoted);
            if is_old || statement.is_root() || !trust.is_in_force(record.id) {
                continue;
            }
            let units = match statement.policy {
                Some(_) => vec![Unit::Policy],
                None => statement.changes.keys().cloned().collect(),
            };
            let commit = commits.get(&record.name().record_path()).copied();
            let id = statement.name.id();
            landed.extend(units.into_iter().map(|unit| Self {
                statement: record.id,
                id,
                unit,
                commit,
            }));
        }
        landed.sort_by_key(|change| change.id);
        landed
    }
}

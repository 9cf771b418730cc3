//! Which words each violation gets.

use base::error::Result;
use gate::Violation;

use super::adviser::Adviser;
use super::roots;
use crate::Finding;
use crate::finding::is_general;

/// Past this many violations the history is not searched, since nobody would read that far.
const MOST_EXPLAINED: usize = base::limits::PRINTED_FINDINGS;

impl Adviser<'_> {
    /// An error for each violation, in their order.
    pub fn findings(mut self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        for violation in &self.verdict.violations {
            if findings.len() == MOST_EXPLAINED {
                self.repo = None;
            }
            findings.push(Finding {
                is_general: is_general(violation),
                ..self.explain(violation)?
            });
        }
        Ok(findings)
    }

    fn explain(self, violation: &Violation) -> Result<Finding> {
        Ok(match violation {
            Violation::NoRoot => roots::no_root(),
            Violation::NotMigrated => self.not_migrated()?,
            Violation::SeveralRoots(roots) => self.several_roots(roots),
            Violation::PinMissing { pin, others } => self.pin_missing(*pin, others)?,
            Violation::UntrustedRoot(root) => self.untrusted_root(*root),
            Violation::BadMigration { root, fault } => self.bad_migration(*root, fault),
            Violation::SecondRoot(root) => self.second_root(*root),
            Violation::RivalPolicies(rivals) => self.rival_policies(rivals),
            Violation::BadRecord { path, why } => self.bad_record(path, why)?,
            Violation::AlteredProposal(name) => self.altered_proposal(name)?,
            Violation::Lost(loss) => self.lost(*loss)?,
            Violation::RemovedKey { statement, key } => self.removed_key(*statement, key),
            Violation::ExpiredKey(statement) => self.expired_key(*statement),
            Violation::Source(name, violation) => self.source(name, violation)?,
            Violation::LiveByRemovedKey(id) | Violation::MarkedTooSoon(id) => self.bad_mark(*id),
            Violation::OldArrival(path, date) => self.old_arrival(path, *date),
            Violation::Unit { unit, found, flaw } => self.unit(unit, *found, flaw)?,
        })
    }
}

//! What it takes to satisfy a policy: its own signers, or the owners of each path.

use std::collections::BTreeSet;

use format::{Fingerprint, Owners, Policy, Statement, Unit};

/// Some signers, and how many of them must sign.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quorum {
    /// Who may sign.
    pub signers: BTreeSet<Fingerprint>,
    /// How many of them must. It is never less than one.
    pub threshold: usize,
}

impl Quorum {
    /// The policy's own signers.
    pub fn of_policy(policy: &Policy) -> Self {
        Self {
            signers: policy.signers.clone(),
            threshold: policy.settings.threshold.max(1),
        }
    }

    /// The owners of some paths.
    pub fn of_owners(owners: &Owners) -> Self {
        Self {
            signers: owners.signers(),
            threshold: owners.threshold.max(1),
        }
    }

    /// Those who approve some units. The last owners whose paths match a unit are its own, and the
    /// policy's signers have all the rest.
    pub fn of_units<'a>(policy: &Policy, units: impl Iterator<Item = &'a Unit>) -> Vec<Self> {
        let all = &policy.settings.owners;
        let owning = |unit: &Unit| {
            let position = all.iter().rposition(|one| one.paths.matches(unit.path()));
            position.filter(|_| *unit != Unit::Policy)
        };
        let positions = BTreeSet::from_iter(units.map(owning)).into_iter();
        let quorums = positions.map(|position| match position.and_then(|at| all.get(at)) {
            Some(owners) => Self::of_owners(owners),
            None => Self::of_policy(policy),
        });
        quorums.collect()
    }

    /// The ways in which a statement can satisfy a policy. Each way is some quorums, all of which
    /// it needs.
    pub fn ways(policy: &Policy, statement: &Statement) -> Vec<Vec<Self>> {
        let own = vec![Self::of_policy(policy)];
        if statement.policy.is_some() || !statement.bans.is_empty() {
            return vec![own];
        }
        if !statement.changes.is_empty() {
            return vec![Self::of_units(policy, statement.changes.keys())];
        }
        // It only withdraws others, and that reaches no further than its signers' own paths.
        let owners = policy.settings.owners.iter();
        let owners = owners.map(|owners| vec![Self::of_owners(owners)]);
        [own].into_iter().chain(owners).collect()
    }

    /// What some signers lack for the way that most of them are on: a quorum, and how many it has.
    pub fn lacking(ways: &[Vec<Self>], signers: &BTreeSet<Fingerprint>) -> Option<(usize, Self)> {
        if ways.iter().any(|way| all_met(way, signers)) {
            return None;
        }
        let unmet = ways.iter().flatten().filter(|one| !one.is_met_by(signers));
        let nearest = unmet.rev().max_by_key(|one| one.among(signers))?;
        Some((nearest.among(signers), nearest.clone()))
    }

    /// How many of its signers are among some.
    pub fn among(&self, signers: &BTreeSet<Fingerprint>) -> usize {
        self.signers.intersection(signers).count()
    }

    /// Whether enough of its signers are among some.
    pub fn is_met_by(&self, signers: &BTreeSet<Fingerprint>) -> bool {
        self.among(signers) >= self.threshold
    }
}

pub(crate) fn all_met(quorums: &[Quorum], signers: &BTreeSet<Fingerprint>) -> bool {
    quorums.iter().all(|quorum| quorum.is_met_by(signers))
}

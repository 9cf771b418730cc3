//! Putting a spec's sprints in an order in which they can run.

use std::collections::{BTreeSet, HashMap};

use base::error::{Error, Result};
use bober::stem;

use super::catalog::Catalog;
use super::contract::Contract;
use super::spec::Spec;

/// A spec with its contracts. A sprint's **place** is its index in `sprints`.
pub struct Plan {
    pub spec: Spec,
    /// Each comes after those that it depends on.
    pub sprints: Vec<Contract>,
    /// For each sprint, the places of those that it depends on.
    pub needs: Vec<Vec<usize>>,
}

/// Places that each need the next. The last is the first again.
struct Cycle(Vec<usize>);

impl Plan {
    /// `is_done` says which contracts need not run, and so wait for nothing.
    pub fn of(catalog: &Catalog, spec: &Spec, is_done: impl Fn(&Contract) -> bool) -> Result<Self> {
        refuse_twins(catalog, spec)?;
        let mut contracts = catalog.contracts_of(spec).to_vec();
        contracts.retain(|contract| !contract.is_dropped());
        let places = places_by_name(&contracts);
        let mut needs = vec![BTreeSet::new(); contracts.len()];
        for (contract, needed) in contracts.iter().zip(&mut needs) {
            if is_done(contract) {
                continue;
            }
            for id in contract.depends_on() {
                match places.get(&id) {
                    Some(&place) => _ = needed.insert(place),
                    None => require_done_elsewhere(catalog, contract, &id)?,
                }
            }
        }
        let order = in_order(needs.clone()).map_err(|cycle| cycle.to_error(&contracts))?;
        let moved: HashMap<_, _> = order.iter().zip(0..).collect();
        let needs = order
            .iter()
            .map(|&at| needs[at].iter().map(|old| moved[old]).collect());
        Ok(Self {
            spec: spec.clone(),
            sprints: order.iter().map(|&at| contracts[at].clone()).collect(),
            needs: needs.collect(),
        })
    }

    /// The first sprint that depends on the one at this place.
    pub fn dependant_of(&self, at: usize) -> Option<&Contract> {
        let place = self.needs.iter().position(|needed| needed.contains(&at))?;
        self.sprints.get(place)
    }
}

/// `dependsOn` may give a contract's id, or else its sprint's number.
fn places_by_name(contracts: &[Contract]) -> HashMap<String, usize> {
    let mut places = HashMap::new();
    for (place, contract) in contracts.iter().enumerate() {
        places.insert(contract.id.clone(), place);
        if let Some(number) = contract.number() {
            places.entry(number.to_string()).or_insert(place);
        }
    }
    places
}

/// No run of this plan builds a contract that is outside it, so that one must be done already.
fn require_done_elsewhere(catalog: &Catalog, contract: &Contract, id: &str) -> Result<()> {
    let mut all = catalog.contracts.values().flatten();
    let (what, help) = match all.rfind(|other| other.id == id) {
        Some(other) if other.is_done() => return Ok(()),
        Some(other) if other.is_dropped() => ("was dropped", "correct its dependsOn"),
        Some(_) => ("is another plan's", "finish that plan first, with --spec"),
        None => ("is no contract's id", "correct its dependsOn"),
    };
    let error = Error::input(format!("it depends on {id}, which {what}"));
    Err(error.help(help).in_file(contract.path()))
}

/// Two ids that make one file name would share their hand-offs and results.
fn refuse_twins(catalog: &Catalog, spec: &Spec) -> Result<()> {
    let contracts = catalog
        .contracts
        .iter()
        .flat_map(|(owner, all)| all.iter().map(move |one| (owner, &one.id, one.path())));
    let specs = catalog
        .specs
        .iter()
        .map(|one| (&one.id, &one.id, one.path()));
    for group in [contracts.collect::<Vec<_>>(), specs.collect()] {
        let mut seen = HashMap::new();
        for (owner, id, path) in group {
            let name = stem(id).to_lowercase();
            if let Some((other_owner, other)) = seen.insert(name, (owner, path.clone()))
                && [owner, other_owner].contains(&&spec.id)
            {
                let message = format!(
                    "{path} and {other} have the same id, or ids that make the same file name"
                );
                return Err(Error::input(message).help("give one of them another id"));
            }
        }
    }
    Ok(())
}

/// Takes, again and again, the first place that waits for nothing.
fn in_order(mut needs: Vec<BTreeSet<usize>>) -> std::result::Result<Vec<usize>, Cycle> {
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (at, needed) in needs.iter().enumerate() {
        for &other in needed {
            needed_by[other].push(at);
        }
    }
    let mut free = BTreeSet::from_iter((0..needs.len()).filter(|&at| needs[at].is_empty()));
    let mut order = Vec::new();
    while let Some(at) = free.pop_first() {
        order.push(at);
        for &waiting in &needed_by[at] {
            needs[waiting].remove(&at);
            free.extend(needs[waiting].is_empty().then_some(waiting));
        }
    }
    // Whatever still waits is in a cycle, or leads to one.
    let (mut trail, mut seen) = (Vec::new(), HashMap::new());
    let mut next = needs.iter().position(|needed| !needed.is_empty());
    while let Some(at) = next {
        trail.push(at);
        if let Some(start) = seen.insert(at, trail.len() - 1) {
            return Err(Cycle(trail.split_off(start)));
        }
        next = needs[at].first().copied();
    }
    Ok(order)
}

impl Cycle {
    fn to_error(&self, contracts: &[Contract]) -> Error {
        let ids: Vec<_> = self.0.iter().map(|&at| contracts[at].id.as_str()).collect();
        let (ids, first) = (ids.join(" → "), contracts[self.0[0]].path());
        let message = format!("these sprints depend on each other in a cycle: {ids}");
        Error::input(message).help(format!(
            "correct dependsOn in {first}, or in another of them"
        ))
    }
}

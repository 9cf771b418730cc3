//! Which spec to work on, and in what order its sprints can run.

use std::collections::{BTreeSet, HashMap, HashSet};

use base::error::{Error, Result};
use base::text::overlap;

use super::catalog::Catalog;
use super::documents::{Contract, Spec, field};
use bober::stem;

/// The share of a task's words that a spec must have to be the plan for it.
const RELEVANT: f64 = 0.5;

/// Whether to plan a new task or take up a spec.
pub enum Choice<'a> {
    TakeUp(&'a Spec),
    Plan(&'a str),
    /// No spec can run, and these wait for answers.
    Blocked(Vec<&'a Spec>),
    Nothing,
}

pub fn triage<'a>(specs: &'a [Spec], task: Option<&'a str>) -> Choice<'a> {
    let (blocked, ready): (Vec<_>, Vec<_>) = specs
        .iter()
        .filter(|it| !it.is_over())
        .partition(|it| it.is_blocked());
    let Some(task) = task else {
        return match ready.into_iter().max_by_key(|spec| spec.created()) {
            Some(newest) => Choice::TakeUp(newest),
            None if blocked.is_empty() => Choice::Nothing,
            None => Choice::Blocked(blocked),
        };
    };
    // Typing the same command again never plans or builds the task a second time.
    let is_for_task = |it: &&Spec| {
        field(&it.json, &["task"]).as_deref() == Some(task) && it.status() != "abandoned"
    };
    let same = specs
        .iter()
        .filter(is_for_task)
        .max_by_key(|spec| (!spec.is_over(), spec.created()));
    let score = |it: &Spec| {
        overlap(
            task,
            &(it.title() + " " + &field(&it.json, &["description"]).unwrap_or_default()),
        )
    };
    let relevant = ready
        .iter()
        .chain(&blocked)
        .map(|spec| (score(spec), *spec))
        .filter(|it| it.0 >= RELEVANT);
    let best = relevant
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, spec)| spec);
    let only = match ready[..] {
        [only] => Some(only),
        _ => None,
    };
    same.or(best)
        .or(only)
        .map_or(Choice::Plan(task), Choice::TakeUp)
}

/// A spec with its contracts, in the order in which they run.
pub struct Plan {
    pub spec: Spec,
    /// Each after those that it depends on.
    pub sprints: Vec<Contract>,
    /// For each sprint, the id of a sprint that depends on it, if any does.
    pub dependants: Vec<Option<String>>,
    /// For each sprint, the places of those that it depends on.
    pub needs: Vec<Vec<usize>>,
}

/// The contracts that the planner has yet to write. `None` if there is nothing for it to do.
pub fn missing(catalog: &Catalog, spec: &Spec) -> Result<Option<Vec<String>>> {
    let listed = spec.listed();
    let contracts = catalog.contracts_of(&spec.id);
    let names: HashSet<_> = listed
        .iter()
        .map(|id| format!("contracts/{}.json", stem(id)))
        .collect();
    let own = format!("contracts/sprint-{}-", stem(&spec.id));
    if let Some((_, error)) = catalog
        .unreadable
        .iter()
        .find(|(file, _)| names.contains(*file) || file.starts_with(&own))
    {
        return Err(error.clone());
    }
    let present: HashSet<_> = contracts.iter().map(|contract| &contract.id).collect();
    let absent: Vec<_> = listed
        .into_iter()
        .filter(|id| !present.contains(id))
        .collect();
    Ok((contracts.is_empty() || !absent.is_empty()).then_some(absent))
}

impl Plan {
    /// `is_done` says which contracts need not run, and so wait for nothing.
    pub fn of(catalog: &Catalog, spec: &Spec, is_done: impl Fn(&Contract) -> bool) -> Result<Self> {
        let contracts: Vec<_> = catalog
            .contracts_of(&spec.id)
            .iter()
            .filter(|it| !it.is_dropped())
            .cloned()
            .collect();
        refuse_twins(catalog, spec)?;
        let mut places: HashMap<_, _> = contracts
            .iter()
            .enumerate()
            .map(|(at, it)| (it.id.clone(), at))
            .collect();
        for (at, number) in contracts
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((at, it.number()?)))
        {
            places.entry(number.to_string()).or_insert(at);
        }
        let all = catalog.contracts.values().flatten();
        let elsewhere: HashMap<_, _> = all.map(|contract| (&contract.id, contract)).collect();
        let mut needs = vec![BTreeSet::new(); contracts.len()];
        let mut needed_by = vec![Vec::new(); contracts.len()];
        for (at, contract) in contracts
            .iter()
            .enumerate()
            .filter(|(_, contract)| !is_done(contract))
        {
            for id in contract.depends_on() {
                let refuse = |what: &str, help: &str| {
                    Err(Error::input(format!("it depends on {id}, which {what}"))
                        .help(help)
                        .in_file(contract.path()))
                };
                match (places.get(&id), elsewhere.get(&id)) {
                    (Some(&other), _) => {
                        needed_by[other].extend(needs[at].insert(other).then_some(at))
                    }
                    (None, Some(other)) if other.is_done() => {}
                    (None, Some(other)) if other.is_dropped() => {
                        return refuse("was dropped", "correct its dependsOn");
                    }
                    (None, Some(_)) => {
                        return refuse("is another plan's", "finish that plan first, with --spec");
                    }
                    (None, None) => return refuse("is no contract's id", "correct its dependsOn"),
                }
            }
        }
        let order = in_order(needs.clone(), &needed_by).map_err(|cycle| {
            let ids: Vec<_> = cycle.iter().map(|at| contracts[*at].id.as_str()).collect();
            Error::input(format!(
                "these sprints depend on each other in a cycle: {}",
                ids.join(" → ")
            ))
            .help(format!(
                "correct dependsOn in {}, or in another of them",
                contracts[cycle[0]].path()
            ))
        })?;
        let places: HashMap<_, _> = order.iter().zip(0..).collect();
        let needs_of = |at: &usize| needs[*at].iter().map(|it| places[it]).collect();
        Ok(Self {
            spec: spec.clone(),
            needs: order.iter().map(needs_of).collect(),
            sprints: order.iter().map(|at| contracts[*at].clone()).collect(),
            dependants: order
                .iter()
                .map(|at| needed_by[*at].first().map(|it| contracts[*it].id.clone()))
                .collect(),
        })
    }
}

/// Two ids that make one file name would share their hand-offs and results.
fn refuse_twins(catalog: &Catalog, spec: &Spec) -> Result<()> {
    let key = |id: &str| stem(id).to_lowercase();
    let contracts = catalog
        .contracts
        .iter()
        .flat_map(|(owner, all)| all.iter().map(move |it| (owner, &it.id, it.path())));
    let specs = catalog.specs.iter().map(|it| (&it.id, &it.id, it.path()));
    for group in [contracts.collect::<Vec<_>>(), specs.collect()] {
        let mut seen = HashMap::new();
        for (owner, id, path) in group {
            if let Some((other, other_path)) = seen.insert(key(id), (owner, path.clone()))
                && [owner, other].contains(&&spec.id)
            {
                let message = format!(
                    "{path} and {other_path} have the same id, or ids that make the same file name"
                );
                return Err(Error::input(message).help("give one of them another id"));
            }
        }
    }
    Ok(())
}

/// Always the first that waits for nothing; or else a cycle, which ends where it starts.
fn in_order(
    mut needs: Vec<BTreeSet<usize>>,
    needed_by: &[Vec<usize>],
) -> std::result::Result<Vec<usize>, Vec<usize>> {
    let mut free: BTreeSet<_> = (0..needs.len())
        .filter(|at| needs[*at].is_empty())
        .collect();
    let mut order = Vec::new();
    while let Some(at) = free.pop_first() {
        order.push(at);
        free.extend(
            needed_by[at]
                .iter()
                .filter(|it| needs[**it].remove(&at) && needs[**it].is_empty()),
        );
    }
    let mut trail = Vec::new();
    let mut seen = HashMap::new();
    let mut next = needs.iter().position(|waiting| !waiting.is_empty());
    while let Some(at) = next {
        trail.push(at);
        if let Some(start) = seen.insert(at, trail.len() - 1) {
            return Err(trail.split_off(start));
        }
        next = needs[at].first().copied();
    }
    Ok(order)
}

//! Reading all specs, contracts and results, and changing one without losing what else it holds.

use std::collections::{BTreeMap, HashMap, HashSet};

use base::error::{Error, Result};
use base::text::nearest;
use serde_json::{Map, Value, json};
use system::disk;

use super::documents::{Contract, Evaluation, Spec, field};
use bober::{Bober, FOLDER, read_json, timestamp};

/// Every spec, contract and result in `.bober`.
#[derive(Default)]
pub struct Catalog {
    pub specs: Vec<Spec>,
    /// By their spec's id, each list in sprint order.
    pub contracts: BTreeMap<String, Vec<Contract>>,
    /// By their contract's id, oldest first.
    pub results: BTreeMap<String, Vec<Evaluation>>,
    /// Each file that could not be read, from `.bober`.
    pub unreadable: BTreeMap<String, Error>,
}

impl Catalog {
    pub fn open(bober: &Bober) -> Self {
        let mut catalog = Self::default();
        let specs = catalog
            .read(bober, "specs")
            .into_iter()
            .map(|(file, json)| Spec::new(file, json))
            .collect();
        let contracts = catalog
            .read(bober, "contracts")
            .into_iter()
            .map(|(file, json)| Contract::new(file, json));
        catalog.shelve(specs, contracts.collect());
        for (file, json) in catalog.read(bober, "eval-results") {
            let result = Evaluation::new(&file, json);
            catalog
                .results
                .entry(result.contract_id.clone())
                .or_default()
                .push(result);
        }
        for results in catalog.results.values_mut() {
            results.sort_by_key(|result| result.iteration);
        }
        catalog
    }

    fn read(&mut self, bober: &Bober, folder: &str) -> Vec<(String, Value)> {
        let is_json =
            |name: &String| name.to_lowercase().ends_with(".json") && !name.starts_with('.');
        let mut found = Vec::new();
        for file in disk::names_in(&bober.path(folder))
            .into_iter()
            .filter(is_json)
            .map(|it| format!("{folder}/{it}"))
        {
            match read_json::<Map<_, _>>(&bober.path(&file)) {
                Ok(object) => found.push((file, Value::Object(object))),
                Err(error) => drop(self.unreadable.insert(file, error)),
            }
        }
        found
    }

    /// A contract belongs to the spec that it names, or else to one that lists it or that its id is made from.
    pub fn shelve(&mut self, mut specs: Vec<Spec>, mut contracts: Vec<Contract>) {
        specs.sort_by(|a, b| a.id.cmp(&b.id));
        let filed: HashSet<_> = contracts
            .iter()
            .map(|contract| contract.id.clone())
            .collect();
        contracts.extend(
            specs
                .iter()
                .flat_map(Spec::embedded)
                .filter(|contract| !filed.contains(&contract.id)),
        );
        let listed: HashMap<_, _> = specs
            .iter()
            .flat_map(|spec| spec.listed().into_iter().map(|id| (id, spec.id.clone())))
            .collect();
        let spellings: HashMap<_, _> = specs
            .iter()
            .map(|spec| (spec.id.to_lowercase(), spec.id.clone()))
            .collect();
        contracts.sort_by_cached_key(|contract| {
            (contract.number().unwrap_or(u32::MAX), contract.id.clone())
        });
        for contract in contracts {
            let from_id = || {
                Some(
                    contract
                        .id
                        .strip_prefix("sprint-")?
                        .rsplit_once('-')?
                        .0
                        .to_owned(),
                )
            };
            let spec = field(&contract.json, &["specId"])
                .or_else(|| listed.get(&contract.id).cloned())
                .or_else(from_id);
            let spec = spec.unwrap_or_default();
            let is_exact = specs.binary_search_by(|it| it.id.cmp(&spec)).is_ok();
            let spec = match spellings.get(&spec.to_lowercase()) {
                Some(respelled) if !is_exact => respelled.clone(),
                _ => spec,
            };
            self.contracts.entry(spec).or_default().push(contract);
        }
        self.specs = specs;
    }

    pub fn contracts_of(&self, spec: &str) -> &[Contract] {
        self.contracts.get(spec).map_or(&[], Vec::as_slice)
    }

    pub fn results_of(&self, contract: &Contract) -> &[Evaluation] {
        self.results.get(&contract.id).map_or(&[], Vec::as_slice)
    }

    pub fn spec(&self, id: &str) -> Result<&Spec> {
        let exact = self.specs.iter().find(|spec| spec.id == id);
        exact
            .or_else(|| {
                self.specs
                    .iter()
                    .find(|spec| spec.id.eq_ignore_ascii_case(id))
            })
            .ok_or_else(|| {
                let similar = nearest(id, self.specs.iter().map(|spec| spec.id.as_str()));
                let help = similar.map_or("list them: skill-pipeline status".to_owned(), |it| {
                    format!("did you mean {it}?")
                });
                let missing =
                    || Error::input(format!("there is no spec {id} in {FOLDER}/specs")).help(help);
                self.unreadable
                    .get(&format!("specs/{id}.json"))
                    .cloned()
                    .unwrap_or_else(missing)
            })
    }
}

/// Changes a file as it is on the disk now, or as `known` if it is gone. One that would not change is not written.
pub fn amend(
    bober: &Bober,
    file: &str,
    known: &Value,
    change: impl FnOnce(&mut Value),
) -> Result<()> {
    let path = bober.path(file);
    let old = path
        .exists()
        .then(|| read_json::<Map<_, _>>(&path))
        .transpose()?
        .map(Value::Object);
    let mut new = old.clone().unwrap_or_else(|| known.clone());
    change(&mut new);
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    new["updatedAt"] = json!(timestamp());
    keep_status_near_top(&mut new);
    bober.save(file, &new)
}

/// agent-bober sorts specs out by their first ten lines.
fn keep_status_near_top(json: &mut Value) {
    let Some(object) = json.as_object_mut() else {
        return;
    };
    let mut one_line_each = object
        .iter()
        .take(9)
        .take_while(|(_, value)| !value.is_array() && !value.is_object());
    if !one_line_each.any(|(key, _)| key == "status")
        && let Some(status) = object.shift_remove("status")
    {
        object.shift_insert(0, "status".to_owned(), status);
    }
}

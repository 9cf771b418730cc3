//! Reading all specs, contracts and results, and changing one without losing what else it holds.

use std::collections::{BTreeMap, HashMap, HashSet};

use base::error::{Error, Result};
use base::text::nearest;
use bober::{Bober, FOLDER, read_json, stem, timestamp};
use serde_json::Value;
use system::disk;

use super::contract::{Contract, Evaluation};
use super::spec::Spec;
use crate::json::text;

/// Every spec, contract and result in `.bober`.
#[derive(Default)]
pub struct Catalog {
    /// In the order of their ids.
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
        let specs = catalog.read(bober, "specs", Spec::new);
        let contracts = catalog.read(bober, "contracts", Contract::new);
        catalog.shelve(specs, contracts);
        let mut results = catalog.read(bober, "eval-results", Evaluation::new);
        results.sort_by_key(|result| result.iteration);
        for result in results {
            let contract = result.contract_id.clone();
            catalog.results.entry(contract).or_default().push(result);
        }
        catalog
    }

    fn read<T>(&mut self, bober: &Bober, folder: &str, new: fn(String, Value) -> T) -> Vec<T> {
        let mut found = Vec::new();
        for name in disk::names_in(&bober.path(folder)) {
            if name.starts_with('.') || !name.to_lowercase().ends_with(".json") {
                continue;
            }
            let file = format!("{folder}/{name}");
            match read_json(&bober.path(&file)) {
                Ok(object) => found.push(new(file, Value::Object(object))),
                Err(error) => _ = self.unreadable.insert(file, error),
            }
        }
        found
    }

    /// A contract belongs to the spec that it names, or else to one that lists it, or else to the
    /// one in its id: `sprint-csv-2` is of the spec `csv`.
    pub fn shelve(&mut self, mut specs: Vec<Spec>, mut contracts: Vec<Contract>) {
        specs.sort_by(|a, b| a.id.cmp(&b.id));
        self.specs = specs;
        let filed: HashSet<_> = contracts.iter().map(|filed| filed.id.clone()).collect();
        let (mut listers, mut spellings) = (HashMap::new(), HashMap::new());
        for spec in &self.specs {
            contracts.extend(spec.embedded().filter(|held| !filed.contains(&held.id)));
            listers.extend(spec.listed().map(|contract| (contract, &spec.id)));
            spellings.insert(spec.id.to_lowercase(), &spec.id);
        }
        contracts.sort_by_cached_key(|contract| {
            (contract.number().unwrap_or(u32::MAX), contract.id.clone())
        });
        for contract in contracts {
            let named = text(&contract.json["specId"]);
            let named = named.as_ref().or(listers.get(&contract.id).copied());
            let named = named.map_or(spec_in(&contract.id), String::as_str);
            let spec = match spellings.get(&named.to_lowercase()) {
                Some(respelled) if !self.has_spec(named) => respelled.to_string(),
                _ => named.to_owned(),
            };
            self.contracts.entry(spec).or_default().push(contract);
        }
    }

    pub fn has_spec(&self, id: &str) -> bool {
        let found = self.specs.binary_search_by_key(&id, |spec| &spec.id);
        found.is_ok()
    }

    pub fn contracts_of(&self, spec: &Spec) -> &[Contract] {
        self.contracts.get(&spec.id).map_or(&[], Vec::as_slice)
    }

    pub fn last_result_of(&self, contract: &Contract) -> Option<&Evaluation> {
        self.results.get(&contract.id)?.last()
    }

    /// The spec with this id, or else with this id in another letter case.
    pub fn spec(&self, id: &str) -> Result<&Spec> {
        let specs = self.specs.iter();
        let alike = specs.filter(|spec| spec.id.eq_ignore_ascii_case(id));
        if let Some(spec) = alike.min_by_key(|spec| spec.id != id) {
            return Ok(spec);
        }
        self.require_readable(|file| file == format!("specs/{id}.json"))?;
        let help = match nearest(id, self.specs.iter().map(|spec| spec.id.as_str())) {
            Some(similar) => format!("did you mean {similar}?"),
            None => "list them: skill-pipeline status".to_owned(),
        };
        Err(Error::input(format!("there is no spec {id} in {FOLDER}/specs")).help(help))
    }

    /// Fails if one of the files that matter could not be read, so that it is not taken for absent.
    pub fn require_readable(&self, matters: impl Fn(&str) -> bool) -> Result<()> {
        let unreadable = self.unreadable.iter().find(|(file, _)| matters(file));
        unreadable.map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// The contracts that the planner has yet to write. The list is empty if the spec has none and
    /// names none, and there is no list if nothing is missing.
    pub fn missing_from(&self, spec: &Spec) -> Result<Option<Vec<String>>> {
        let files = spec
            .listed()
            .map(|id| format!("contracts/{}.json", stem(&id)));
        let files: HashSet<_> = files.collect();
        let own = format!("contracts/sprint-{}-", stem(&spec.id));
        self.require_readable(|file| files.contains(file) || file.starts_with(&own))?;
        let contracts = self.contracts_of(spec);
        let present: HashSet<_> = contracts.iter().map(|contract| &contract.id).collect();
        let absent: Vec<_> = spec.listed().filter(|id| !present.contains(id)).collect();
        Ok((contracts.is_empty() || !absent.is_empty()).then_some(absent))
    }
}

/// The `SPEC` in `sprint-SPEC-N`, or nothing for an id of another form.
fn spec_in(contract_id: &str) -> &str {
    let rest = contract_id.strip_prefix("sprint-");
    let parts = rest.and_then(|rest| rest.rsplit_once('-'));
    parts.map_or("", |(spec, _)| spec)
}

/// Changes a file as it is on the disk, or as `known` if it is gone. One that would not change is
/// not written.
pub fn amend(bober: &Bober, file: &str, known: &Value, edit: impl Fn(&mut Value)) -> Result<()> {
    let path = bober.path(file);
    let old = path.exists().then(|| read_json(&path).map(Value::Object));
    let old = old.transpose()?;
    let mut new = old.as_ref().unwrap_or(known).clone();
    edit(&mut new);
    if old.as_ref() == Some(&new) {
        return Ok(());
    }
    new["updatedAt"] = timestamp().into();
    keep_status_near_top(&mut new);
    bober.save(file, &new)
}

/// agent-bober sorts specs out by their first ten lines.
fn keep_status_near_top(json: &mut Value) {
    let Some(object) = json.as_object_mut() else {
        return;
    };
    let first = object.iter().take(9);
    let mut one_line_each = first.take_while(|(_, value)| !value.is_array() && !value.is_object());
    if !one_line_each.any(|(key, _)| key == "status")
        && let Some(status) = object.shift_remove("status")
    {
        object.shift_insert(0, "status".to_owned(), status);
    }
}

//! The values that a runbook asks for: those it declares, and those that its commands have placeholders for.

use std::collections::BTreeMap;

use base::frontmatter;
use serde::Serialize;
use serde_json::Value;

use super::command::Command;
use super::outline::Line;
use super::problems::Problems;
use super::step::Step;
use crate::conditions::placeholder::{self, INCIDENT, Names};
use crate::conditions::words::is_name;

const FORM: &str = "under `parameters:`, write lines like `  replicas: {description: how many to run, default: 6}`";

/// By name, in lower case.
pub type Parameters = BTreeMap<String, Parameter>;

/// A value that is given when a run begins.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Parameter {
    pub description: Option<String>,
    pub default: Option<String>,
    pub is_declared: bool,
    /// A command that runs by itself needs it.
    pub is_required: bool,
    /// A command that is offered to a person needs it.
    #[serde(skip)]
    pub is_for_an_offer: bool,
}

/// The lines of the frontmatter that declare parameters, and the others.
pub fn partition<'a>(header: impl Iterator<Item = Line<'a>>) -> (Vec<Line<'a>>, Vec<Line<'a>>) {
    let mut is_inside = false;
    header.partition(|(_, line)| {
        if line.starts_with(char::is_alphabetic) {
            is_inside = line.to_lowercase().starts_with("parameters:");
        }
        is_inside
    })
}

/// Reads a list of names, a list of `name: …` entries, or a map from name to description or entry.
pub fn declared(lines: &[Line], problems: &mut Problems) -> Parameters {
    let mut parameters = Parameters::new();
    let Some(&(line, _)) = lines.first() else {
        return parameters;
    };
    let texts = lines.iter().map(|(_, text)| text.replace('\t', "  "));
    let source: String = texts.map(|text| text + "\n").collect();
    let mut warnings = Vec::new();
    let block: BTreeMap<String, Value> = frontmatter::yaml(&source).unwrap_or_else(|error| {
        warnings.push(format!("the parameters cannot be read: {}", error.message));
        BTreeMap::new()
    });
    for (name, about) in block.into_values().flat_map(entries) {
        if is_name(&name) {
            let parameter = read(&name, &about, &source, &mut warnings);
            parameters.insert(name.to_lowercase(), parameter);
        } else {
            warnings.push(format!("\"{name}\" cannot name a parameter"));
        }
    }
    for warning in warnings {
        problems.warning(line, warning, FORM);
    }
    parameters
}

fn read(name: &str, about: &Value, source: &str, warnings: &mut Vec<String>) -> Parameter {
    if about.is_number() || about.as_str().is_some_and(|text| !text.contains(' ')) {
        let warning = format!("what follows {name} is its description, and not its default");
        warnings.push(warning);
    }
    let default = match &about["default"] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other if is_spelled_in(source, &other.to_string()) => Some(other.to_string()),
        _ => {
            let warning = format!("the default of {name} needs quotes, and is not used");
            warnings.push(warning);
            None
        }
    };
    let description = about.get("description").unwrap_or(about);
    Parameter {
        description: description.as_str().map(str::to_owned),
        default,
        is_declared: true,
        ..Parameter::default()
    }
}

/// YAML turns the version `1.10` into `1.1`, which the author did not write.
fn is_spelled_in(source: &str, default: &str) -> bool {
    let mut rests = source.split("default:").skip(1).map(str::trim_start);
    rests.any(|rest| rest.split([' ', '\n', '\r', ',', '}']).next() == Some(default))
}

/// Each name in a declaration, with what is said of it.
fn entries(declaration: Value) -> Vec<(String, Value)> {
    match declaration {
        Value::Null => Vec::new(),
        Value::Array(items) => items.into_iter().flat_map(entries_of_item).collect(),
        Value::Object(map) => map.into_iter().collect(),
        Value::String(name) => vec![(name, Value::Null)],
        other => vec![(other.to_string(), Value::Null)],
    }
}

fn entries_of_item(item: Value) -> Vec<(String, Value)> {
    match item["name"].as_str() {
        Some(name) => vec![(name.to_owned(), item.clone())],
        None => entries(item),
    }
}

/// Adds the names that are used before any bullet has kept a result under them.
pub fn add_used(steps: &[Step], parameters: &mut Parameters) {
    let mut kept = Names::from([INCIDENT.to_owned()]);
    let mut evident = Names::new();
    let mut uses = Vec::new();
    for bullet in steps.iter().flat_map(Step::bullets) {
        let needed = bullet.any_command().map_or_else(Vec::new, Command::needs);
        let texts = bullet.details.iter().chain([&bullet.text]);
        let written = texts.flat_map(|text| placeholder::names_in(text));
        let used: Names = written.chain(needed.clone()).collect();
        uses.extend(used.difference(&kept).map(|name| (bullet, name.clone())));
        evident.extend(needed.into_iter().filter(|name| !kept.contains(name)));
        kept.extend(bullet.keeps());
    }
    for (bullet, name) in uses {
        // A name that is evidently a parameter anywhere is one in quotes too.
        let is_evident = evident.contains(&name);
        let parameter = parameters.entry(name).or_default();
        if is_evident || parameter.is_declared {
            parameter.is_required |= bullet.command().is_some();
            parameter.is_for_an_offer |= bullet.any_command().is_some();
        }
    }
}

//! The values that a runbook asks for: those it declares, and those that its commands have placeholders for.

use std::collections::BTreeMap;

use base::frontmatter;
use serde::Serialize;
use serde_json::Value;

use super::bullet::Bullet;
use super::comparison::Names;
use super::document::{Problems, Step};
use super::placeholder::{self, INCIDENT};
use super::words::is_name;

const FORM: &str = "under `parameters:`, write lines like `  replicas: {description: how many to run, default: 6}`";

/// By name, in lower case.
pub type Parameters = BTreeMap<String, Parameter>;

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
pub fn partition<'a>(header: impl Iterator<Item = (usize, &'a str)>) -> [Vec<(usize, &'a str)>; 2] {
    let mut is_inside = false;
    let (inside, outside) = header.partition(|(_, line)| {
        if line.starts_with(char::is_alphabetic) {
            is_inside = line.to_lowercase().starts_with("parameters:");
        }
        is_inside
    });
    [inside, outside]
}

/// Reads a list of names, a list of `name: …` entries, or a map from name to description or entry.
pub fn declared(lines: &[(usize, &str)], problems: &mut Problems) -> Parameters {
    let Some(&(line, _)) = lines.first() else {
        return Parameters::new();
    };
    let source: String = lines
        .iter()
        .map(|(_, text)| format!("{}\n", text.replace('\t', "  ")))
        .collect();
    let mut warn = |message: String| problems.warning(line, message, FORM);
    let block = frontmatter::yaml::<BTreeMap<String, Value>>(&source).unwrap_or_else(|error| {
        warn(format!("the parameters cannot be read: {}", error.message));
        BTreeMap::new()
    });
    let mut parameters = Parameters::new();
    for (name, about) in block.into_values().flat_map(entries) {
        if !is_name(&name) {
            warn(format!("\"{name}\" cannot name a parameter"));
            continue;
        }
        let description = about
            .get("description")
            .unwrap_or(&about)
            .as_str()
            .map(str::to_owned);
        let is_one_word = |it: &str| !it.contains(' ');
        if about.is_number() || about.as_str().is_some_and(is_one_word) {
            warn(format!(
                "what follows {name} is its description, and not its default"
            ));
        }
        let default = match &about["default"] {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            // YAML would turn the version 1.10 into 1.1.
            other if is_spelled_in(&source, other) => Some(other.to_string()),
            _ => {
                warn(format!(
                    "the default of {name} needs quotes, and is not used"
                ));
                None
            }
        };
        let parameter = Parameter {
            description,
            default,
            is_declared: true,
            ..Parameter::default()
        };
        parameters.insert(name.to_lowercase(), parameter);
    }
    parameters
}

fn is_spelled_in(source: &str, value: &Value) -> bool {
    let spelling = value.to_string();
    let after_each = source.split("default:").skip(1);
    let mut defaults =
        after_each.filter_map(|it| it.trim_start().split([' ', '\n', '\r', ',', '}']).next());
    defaults.any(|it| it == spelling)
}

fn entries(declaration: Value) -> Vec<(String, Value)> {
    let item = |item: Value| match item["name"].as_str() {
        Some(name) => vec![(name.to_owned(), item.clone())],
        None => entries(item),
    };
    match declaration {
        Value::Null => Vec::new(),
        Value::Array(items) => items.into_iter().flat_map(item).collect(),
        Value::Object(map) => map.into_iter().collect(),
        Value::String(name) => vec![(name, Value::Null)],
        other => vec![(other.to_string(), Value::Null)],
    }
}

/// Adds the names that are used before any bullet has kept a result under them.
pub fn find_in(steps: &[Step], parameters: &mut Parameters) {
    let bullets = || steps.iter().flat_map(Step::bullets);
    let mut kept = Names::from([INCIDENT.to_owned()]);
    let mut used = Vec::new();
    for bullet in bullets() {
        let mut texts = bullet.details.iter().collect::<Vec<_>>();
        texts.push(&bullet.text);
        let mut names: Vec<_> = texts
            .into_iter()
            .flat_map(|it| placeholder::find(it))
            .map(|it| it.name)
            .collect();
        let needs = bullet
            .any_command()
            .map(|it| it.needs())
            .unwrap_or_default();
        names.extend(needs.clone());
        for name in names.into_iter().filter(|it| !kept.contains(it)) {
            used.push((bullet, needs.contains(&name), name));
        }
        kept.extend(
            bullet
                .any_command()
                .and_then(|it| it.expectation.keep.clone()),
        );
    }
    // A name that is a parameter anywhere is one in quotes too.
    let evident: Names = used
        .iter()
        .filter(|it| it.1)
        .map(|it| it.2.clone())
        .collect();
    for (bullet, _, name) in used {
        let is_evident = evident.contains(&name);
        let parameter = parameters.entry(name).or_default();
        if is_evident || parameter.is_declared {
            parameter.is_required |= Bullet::command(bullet).is_some();
            parameter.is_for_an_offer |= bullet.any_command().is_some();
        }
    }
}

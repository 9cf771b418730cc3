//! Undoing a change to the checks in a manifest, and keeping the rest, such as a new dependency.

use base::text::file_name;
use serde_json::{Map, Value};

/// What it takes to have a manifest's checks as they were.
pub enum Undoing {
    Nothing,
    /// The manifest gets this text.
    Rewrite(String),
    /// It is gone, or cannot be taken apart, so all of it goes back.
    Whole,
}

/// The parts of a manifest that define checks. Any other file has none.
pub fn parts_of(path: &str) -> Option<&'static str> {
    Some(match file_name(path) {
        "package.json" => "scripts jest mocha ava eslintConfig",
        "composer.json" => "scripts",
        "pyproject.toml" => "tool/pytest tool/ruff tool/mypy tool/pyright tool/coverage tool/tox",
        "Cargo.toml" => {
            "lints lib/test lib/doctest lib/harness test package/autotests workspace/lints \
             workspace/default-members"
        }
        _ => return None,
    })
}

pub fn undoing(path: &str, parts: &str, old: &str, new: Option<&str>) -> Undoing {
    let before = parse(path, old).unwrap_or(Value::Null);
    let Some(after @ Value::Object(_)) = new.and_then(|text| parse(path, text)) else {
        return Undoing::Whole;
    };
    let mut restored = after.clone();
    for part in parts.split(' ') {
        let was = before.pointer(&format!("/{part}")).cloned();
        let wanted = match after["scripts"].as_object() {
            Some(scripts) if part == "scripts" => Some(with_new_scripts(was, scripts)),
            _ => was,
        };
        put(&mut restored, part, wanted);
    }
    if restored == after {
        Undoing::Nothing
    } else if path.ends_with(".toml") {
        toml::to_string(&restored).map_or(Undoing::Whole, Undoing::Rewrite)
    } else {
        Undoing::Rewrite(format!("{restored:#}\n"))
    }
}

/// A manifest's content, if it is well formed.
fn parse(path: &str, text: &str) -> Option<Value> {
    if path.ends_with(".toml") {
        toml::from_str(text).ok()
    } else {
        serde_json::from_str(text).ok()
    }
}

/// A new script changes no old one, unless npm runs it by itself, as it does `pretest`.
fn with_new_scripts(old: Option<Value>, new: &Map<String, Value>) -> Value {
    let mut scripts = match old {
        Some(Value::Object(scripts)) => scripts,
        _ => Map::new(),
    };
    for (name, script) in new {
        if !name.starts_with("pre") && !name.starts_with("post") {
            scripts.entry(name).or_insert_with(|| script.clone());
        }
    }
    scripts.into()
}

/// Sets or removes the part that a path such as `tool/pytest` names.
fn put(table: &mut Value, part: &str, value: Option<Value>) {
    let Some(table) = table.as_object_mut() else {
        return;
    };
    match (part.split_once('/'), value) {
        (None, Some(value)) => _ = table.insert(part.to_owned(), value),
        (None, None) => _ = table.remove(part),
        (Some((outer, _)), None) if !table.contains_key(outer) => {}
        (Some((outer, inner)), value) => {
            put(
                table.entry(outer).or_insert(Map::new().into()),
                inner,
                value,
            );
        }
    }
}

//! MCP tools that name a path to write. Servers share no schema, so this goes by the words in their names.

use base::error::Result;
use serde_json::Value;

use super::command::Checker;
use super::fields::Fields;
use super::{Answer, Event};

const WRITES: [&str; 17] = [
    "write", "edit", "create", "append", "insert", "replace", "update", "patch", "save", "put",
    "modify", "download", "copy", "touch", "link", "set", "apply",
];
const REMOVES: [&str; 5] = ["delete", "remove", "move", "rename", "rm"];
const PATH_KEYS: [&str; 11] = [
    "path", "file", "dir", "folder", "uri", "dest", "dst", "target", "source", "src", "output",
];

pub fn check(event: &Event, name: &str, arguments: &Fields) -> Result<Answer> {
    let spaced = name.chars().flat_map(|c| {
        c.is_uppercase()
            .then_some('_')
            .into_iter()
            .chain(c.to_lowercase())
    });
    let spaced: String = spaced.collect();
    let says = |verbs: &[&str]| spaced.split(['_', '-']).any(|word| verbs.contains(&word));
    if !says(&WRITES) && !says(&REMOVES) {
        return Ok(Answer::Silent);
    }
    let mut pending = Vec::new();
    for key in arguments.keys() {
        pending.push((key.to_lowercase(), arguments.get::<Value>(key)?));
    }
    let checker = Checker::new(event);
    while let Some((key, value)) = pending.pop() {
        let is_source = ["source", "src", "from"]
            .iter()
            .any(|word| key.contains(word));
        let is_path = PATH_KEYS.iter().any(|word| key.contains(word))
            || matches!(key.as_str(), "to" | "from");
        match value {
            Value::Array(items) => {
                pending.extend(items.into_iter().map(|item| (key.clone(), item)))
            }
            Value::Object(fields) => pending.extend(
                fields
                    .into_iter()
                    .map(|(key, value)| (key.to_lowercase(), value)),
            ),
            Value::String(path)
                if is_path && !path.contains('\n') && (says(&REMOVES) || !is_source) =>
            {
                let path = event.path(path.trim_start_matches("file://"));
                let whole = says(&REMOVES) && (is_source || says(&["delete", "remove", "rm"]));
                if let Some(answer) = checker.touching(&path, whole)? {
                    return Ok(answer);
                }
            }
            _ => {}
        }
    }
    Ok(Answer::Silent)
}

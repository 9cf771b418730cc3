//! The door of MCP tools that name a path to write. Servers share no schema, so this goes by the words in their names.

use serde_json::{Map, Value};

use super::unseen;
use crate::answer::Check;
use crate::event::Event;
use crate::places::Locator;
use crate::unparsed::Unparsed;

const WRITES: &str = "write edit create append insert replace update patch save put modify download copy touch link set apply";
const DELETES: &str = "delete remove rm";
const MOVES: &str = "move rename";
const PATH_KEYS: &str = "path file dir folder uri dest dst target source src output";
const SOURCE_KEYS: &str = "source src from";

pub fn check(event: &Event, name: &str, arguments: &Unparsed) -> Check {
    let name = snake_case(name);
    let deletes = says(&name, DELETES);
    let moves = says(&name, MOVES);
    if !deletes && !moves && !says(&name, WRITES) {
        return Ok(());
    }
    let locator = Locator::new(event);
    for (key, path) in paths_in(arguments.parse()?) {
        let path = event.path(path.trim_start_matches("file://"));
        let is_source = holds(&key, SOURCE_KEYS);
        if deletes || (moves && is_source) {
            unseen::altering(&locator, &path)?;
        } else if moves || !is_source {
            unseen::writing(&locator, &path)?;
        }
    }
    Ok(())
}

/// `writeFile` as `write_file`.
fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    for letter in name.chars() {
        spaced.extend(letter.is_uppercase().then_some('_'));
        spaced.extend(letter.to_lowercase());
    }
    spaced
}

fn says(name: &str, verbs: &str) -> bool {
    name.split(['_', '-'])
        .any(|word| verbs.split(' ').any(|verb| verb == word))
}

fn holds(key: &str, words: &str) -> bool {
    words.split(' ').any(|word| key.contains(word))
}

/// The arguments, at any depth, whose keys say that they are paths. Each comes with its key.
fn paths_in(arguments: Map<String, Value>) -> Vec<(String, String)> {
    let mut paths = Vec::new();
    let mut pending = Vec::from_iter(arguments);
    while let Some((key, value)) = pending.pop() {
        let key = key.to_lowercase();
        let is_path = holds(&key, PATH_KEYS) || key == "to" || key == "from";
        match value {
            Value::Array(items) => {
                pending.extend(items.into_iter().map(|item| (key.clone(), item)))
            }
            Value::Object(fields) => pending.extend(fields),
            Value::String(path) if is_path && !path.contains('\n') => paths.push((key, path)),
            _ => {}
        }
    }
    paths
}

//! Whether a change to a skill's frontmatter grants anything that the skill did not have.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use base::frontmatter;

/// `false` is sure. Where either frontmatter cannot be read, it may have.
pub fn may_have_grown(old: &str, new: &str) -> bool {
    let (Some(old), Some(new)) = (fields(old), fields(new)) else {
        return true;
    };
    let had = |key: &str| old.get(key).unwrap_or(&Value::Null);
    new.iter()
        .any(|(key, value)| match key.to_lowercase().as_str() {
            "allowed-tools" => !has_tools(had("allowed-tools"), value),
            "hooks" => !has_hooks(had("hooks"), value),
            _ => false,
        })
}

/// The tools that `new` allows and `old` did not. `None` where that cannot be told.
pub fn new_tools(old: &str, new: &str) -> Option<Vec<String>> {
    let had = granted(old, "allowed-tools").unwrap_or_default();
    let had = tools(&had).unwrap_or_default();
    let wanted = granted(new, "allowed-tools")?;
    let added = tools(&wanted)?
        .into_iter()
        .filter(|tool| !covers(&had, tool));
    Some(added.map(str::to_owned).collect())
}

/// The events for which `new` has hooks that `old` did not. `None` where that cannot be told.
pub fn new_hooks(old: &str, new: &str) -> Option<Vec<String>> {
    let had = granted(old, "hooks").unwrap_or_default();
    match granted(new, "hooks")? {
        Value::Null => Some(Vec::new()),
        Value::Object(events) => {
            let added = events
                .iter()
                .filter(|(event, groups)| !has_groups(&had[event], groups));
            Some(added.map(|(event, _)| event.clone()).collect())
        }
        _ => None,
    }
}

/// Whether only a person may start the skill.
pub fn is_manual(text: &str) -> bool {
    granted(text, "disable-model-invocation").is_some_and(|value| value == true || value == "true")
}

/// The value of a grant. `None` if the frontmatter cannot be read, or spells its key in two ways.
fn granted(text: &str, grant: &str) -> Option<Value> {
    let fields = fields(text)?.into_iter();
    let mut values = fields.filter(|(key, _)| key.eq_ignore_ascii_case(grant));
    let first = values.next().map(|(_, value)| value).unwrap_or_default();
    values.next().is_none().then_some(first)
}

/// Many skills have a line that is not valid YAML, such as a description with a colon, or a hint
/// like `[file] [style]`. The client then takes that value for a string.
fn fields(text: &str) -> Option<Map<String, Value>> {
    let (yaml, _) = frontmatter::split(text)?;
    frontmatter::parse(yaml).ok().or_else(|| {
        let lines = Vec::from_iter(yaml.lines().map(quoted_if_invalid));
        frontmatter::parse(&lines.join("\n")).ok()
    })
}

fn quoted_if_invalid(line: &str) -> String {
    let is_key = |key: &str| {
        key.chars()
            .all(|letter| letter.is_alphabetic() || "_-".contains(letter))
    };
    match line.split_once(": ") {
        Some((key, value)) if is_key(key) && frontmatter::parse::<Value>(line).is_err() => {
            format!("{key}: {}", Value::from(value.trim()))
        }
        _ => line.to_owned(),
    }
}

fn has_tools(had: &Value, wanted: &Value) -> bool {
    let (Some(had), Some(wanted)) = (tools(had), tools(wanted)) else {
        return false;
    };
    wanted.iter().all(|tool| covers(&had, tool))
}

/// `Bash` takes in `Bash(git status)`. No other pattern is taken to cover another.
fn covers(had: &BTreeSet<&str>, tool: &str) -> bool {
    let narrowed = tool.strip_suffix(')').and_then(|rest| rest.split_once('('));
    let narrowed = narrowed.filter(|(_, pattern)| !pattern.contains(['(', ')']));
    had.contains(tool) || narrowed.is_some_and(|(name, _)| had.contains(name))
}

/// The tools of a list, or of a line that has commas or spaces between them.
fn tools(value: &Value) -> Option<BTreeSet<&str>> {
    let lines = match value {
        Value::Null => Vec::new(),
        Value::String(line) => vec![line.as_str()],
        Value::Array(items) => items.iter().map(Value::as_str).collect::<Option<_>>()?,
        _ => return None,
    };
    let mut tools = BTreeSet::new();
    for line in lines {
        let mut is_in_pattern = false;
        let is_between_tools = |c: char| {
            is_in_pattern = c == '(' || (is_in_pattern && c != ')');
            !is_in_pattern && (c == ',' || c.is_whitespace())
        };
        tools.extend(line.split(is_between_tools).filter(|tool| !tool.is_empty()));
    }
    Some(tools)
}

/// Whether each event's groups of hooks were there before, exactly as they are.
fn has_hooks(had: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(events) => events
            .iter()
            .all(|(event, groups)| has_groups(&had[event], groups)),
        _ => had == wanted,
    }
}

fn has_groups(had: &Value, wanted: &Value) -> bool {
    match (had, wanted) {
        (Value::Array(old), Value::Array(new)) => new.iter().all(|item| old.contains(item)),
        (old, new) => old == new,
    }
}

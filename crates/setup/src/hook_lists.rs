//! The `hooks` of a client's JSON settings: for each event a list, of hooks or of groups of them.

use base::text::file_name;
use serde_json::Value;

use crate::json_file::Settings;
use crate::programs::SENTINEL;

/// One of our hooks, with all that decides when it runs.
#[derive(PartialEq)]
pub(crate) struct Listed<'a> {
    pub event: &'a str,
    pub matcher: &'a Value,
    pub hook: &'a Value,
}

/// The shell command of a hook. Copilot has its own key for it.
pub(crate) fn command_of(hook: &Value) -> Option<&str> {
    hook["command"].as_str().or(hook["bash"].as_str())
}

/// Tells some hooks by their commands.
type Test = fn(&str) -> bool;

fn runs(hook: &Value, test: Test) -> bool {
    command_of(hook).is_some_and(test)
}

/// A command as we write it, or the sentinel alone. Any other that names the sentinel is the user's.
pub(crate) fn is_ours(command: &str) -> bool {
    let is_alone = shlex::split(command)
        .is_some_and(|words| matches!(&words[..], [program] if file_name(program) == SENTINEL));
    is_alone
        || command.contains(&format!(
            "command -v {SENTINEL} >/dev/null && exec {SENTINEL}; "
        ))
}

fn lists(settings: &Settings) -> impl Iterator<Item = (&String, &Vec<Value>)> {
    let events = settings.get("hooks").and_then(Value::as_object);
    let events = events.into_iter().flatten();
    events.filter_map(|(event, list)| Some((event, list.as_array()?)))
}

pub(crate) fn ours(settings: &Settings) -> Vec<Listed<'_>> {
    let mut found = Vec::new();
    for (event, list) in lists(settings) {
        for item in list {
            let grouped = item["hooks"].as_array().into_iter().flatten();
            let hooks = grouped.chain([item]).filter(|hook| runs(hook, is_ours));
            found.extend(hooks.map(|hook| Listed {
                event,
                matcher: &item["matcher"],
                hook,
            }));
        }
    }
    found
}

pub(crate) fn holds_exactly(settings: &Settings, wanted: &Settings) -> bool {
    ours(settings).len() == ours(wanted).len() && lost(wanted, settings).is_none()
}

/// The event of one of our hooks that `old` has and `new` has not.
pub fn lost<'a>(old: &'a Settings, new: &Settings) -> Option<&'a str> {
    let kept = ours(new);
    let lost = ours(old).into_iter().find(|hook| !kept.contains(hook))?;
    Some(lost.event)
}

/// Adds the wanted hooks after the user's own, in place of older ones of ours.
pub(crate) fn replace(settings: &mut Settings, wanted: &Settings) {
    if holds_exactly(settings, wanted) {
        return;
    }
    remove(settings, is_ours);
    for (event, added) in lists(wanted) {
        let list = &mut settings.entry("hooks").or_insert(Value::Null)[event];
        let own = list.as_array().into_iter().flatten();
        *list = own.chain(added).cloned().collect();
    }
}

/// Makes each hook run the sentinel by its full path, so that no variable of a user's can replace it.
pub(crate) fn run_from(settings: &mut Settings, programs: &str) {
    let command = base::text::quote(&format!("{programs}/{SENTINEL}"));
    let mut pending = Vec::from_iter(settings.get_mut("hooks"));
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            Value::String(text) if text.contains(SENTINEL) => text.clone_from(&command),
            _ => {}
        }
    }
}

/// Removes some hooks, and whatever only they had filled.
pub(crate) fn remove(settings: &mut Settings, test: Test) {
    if let Some(Value::Object(events)) = settings.get_mut("hooks")
        && !events.is_empty()
    {
        events.retain(|_, list| stays_without(list, test));
        if events.is_empty() {
            settings.shift_remove("hooks");
        }
    }
}

/// Takes some hooks out of a list, a group or a hook, and says whether that should stay.
/// A list that was empty before is the user's, and stays.
fn stays_without(item: &mut Value, test: Test) -> bool {
    if let Some(grouped) = item.get_mut("hooks") {
        return stays_without(grouped, test);
    }
    match item {
        Value::Array(items) if !items.is_empty() => {
            items.retain_mut(|item| stays_without(item, test));
            !items.is_empty()
        }
        hook => !runs(hook, test),
    }
}

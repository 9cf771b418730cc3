//! The `hooks` of a client's JSON settings: for each event a list, of hooks or of groups of them.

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

fn runs(hook: &Value, program: &str) -> bool {
    command_of(hook).is_some_and(|command| command.contains(program))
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
            let hooks = grouped.chain([item]).filter(|hook| runs(hook, SENTINEL));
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
    remove(settings, SENTINEL);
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

/// Removes the hooks that run a program, and whatever only they had filled.
pub(crate) fn remove(settings: &mut Settings, program: &str) {
    if let Some(Value::Object(events)) = settings.get_mut("hooks")
        && !events.is_empty()
    {
        events.retain(|_, list| stays_without(list, program));
        if events.is_empty() {
            settings.shift_remove("hooks");
        }
    }
}

/// Takes a program's hooks out of a list, a group or a hook, and says whether that should stay.
/// A list that was empty before is the user's, and stays.
fn stays_without(item: &mut Value, program: &str) -> bool {
    if let Some(grouped) = item.get_mut("hooks") {
        return stays_without(grouped, program);
    }
    match item {
        Value::Array(items) if !items.is_empty() => {
            items.retain_mut(|item| stays_without(item, program));
            !items.is_empty()
        }
        hook => !runs(hook, program),
    }
}

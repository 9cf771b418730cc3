//! The `hooks` of a client's JSON settings: for each event a list, of hooks or of groups of them.

use serde_json::{Value, json};

use super::settings::Settings;

pub const PROGRAM: &str = "skill-patch-sentinel";

/// The shell command of a hook. Copilot has its own key for it.
pub fn command_of(hook: &Value) -> Option<&str> {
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

/// Each of our hooks: its event, its matcher, and the hook itself.
pub fn ours(settings: &Settings) -> Vec<(&str, &Value, &Value)> {
    let mut found = Vec::new();
    for (event, list) in lists(settings) {
        for item in list {
            let grouped = item["hooks"].as_array().into_iter().flatten();
            let hooks = grouped.chain([item]).filter(|hook| runs(hook, PROGRAM));
            found.extend(hooks.map(|hook| (event.as_str(), &item["matcher"], hook)));
        }
    }
    found
}

pub fn holds_exactly(settings: &Settings, wanted: &Settings) -> bool {
    let present = ours(settings);
    let wanted = ours(wanted);
    present.len() == wanted.len() && wanted.iter().all(|hook| present.contains(hook))
}

/// The event of one of our hooks that `old` has and `new` has not.
pub fn lost<'a>(old: &'a Settings, new: &Settings) -> Option<&'a str> {
    let kept = ours(new);
    let mut hooks = ours(old).into_iter();
    hooks
        .find(|hook| !kept.contains(hook))
        .map(|(event, ..)| event)
}

/// Adds the wanted hooks after the user's own, in place of older ones of ours.
pub fn replace(settings: &mut Settings, wanted: &Settings) {
    if holds_exactly(settings, wanted) {
        return;
    }
    remove(settings, PROGRAM);
    for (event, added) in lists(wanted) {
        let list = &mut settings.entry("hooks").or_insert_with(|| json!({}))[event];
        let own = list.as_array().into_iter().flatten();
        *list = own.chain(added).cloned().collect();
    }
}

/// Removes the hooks that run a program, and whatever only they had filled.
pub fn remove(settings: &mut Settings, program: &str) {
    /// Keeps a list unless this empties it.
    fn thin(list: &mut Value, mut keep: impl FnMut(&mut Value) -> bool) -> bool {
        let Some(items) = list.as_array_mut().filter(|items| !items.is_empty()) else {
            return true;
        };
        items.retain_mut(&mut keep);
        !items.is_empty()
    }
    let events = settings.get_mut("hooks").and_then(Value::as_object_mut);
    let Some(events) = events.filter(|it| !it.is_empty()) else {
        return;
    };
    let is_kept = |item: &mut Value| match item.get_mut("hooks") {
        Some(hooks) => thin(hooks, |hook| !runs(hook, program)),
        None => !runs(item, program),
    };
    events.retain(|_, list| thin(list, is_kept));
    if events.is_empty() {
        settings.shift_remove("hooks");
    }
}

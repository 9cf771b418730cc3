//! Codex. It speaks as Claude Code does, but it writes only by patches, and has no tool for skills.

use base::error::Result;

use super::{Action, Event, Fields, claude, patch, prompt};

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    match (event.name.as_str(), event.tool.as_str()) {
        ("PreToolUse", "apply_patch") => {
            let text: String = fields.take("tool_input").get::<Fields>()?.get("command")?;
            Ok(patch::read(&text))
        }
        ("UserPromptSubmit", _) => {
            let mut prompt = prompt(fields.get("prompt")?, dollar_names);
            prompt.attachments = linked_files(&prompt.text);
            Ok(Action::Prompt(prompt))
        }
        _ => claude::read(fields, event),
    }
}

/// Each `$name` brings a skill in. A dot may be part of the name, or end it.
fn dollar_names(prompt: &str) -> Vec<String> {
    let ends_name = |c: char| !(c.is_alphanumeric() || matches!(c, '-' | '_' | ':' | '.'));
    let mut names = Vec::new();
    for word in prompt
        .split('$')
        .skip(1)
        .filter_map(|it| it.split(ends_name).next())
    {
        names.push(word.trim_end_matches([':', '.']).to_owned());
        names.extend(word.split('.').next().map(str::to_owned));
    }
    names
}

/// So does `[$name](path)`, whatever its name.
fn linked_files(prompt: &str) -> Vec<String> {
    let links = prompt
        .split("[$")
        .skip(1)
        .filter_map(|it| it.split_once("]("));
    let paths = links.filter_map(|(_, rest)| rest.split(')').next());
    paths
        .map(|it| it.trim_start_matches("skill://").to_owned())
        .collect()
}

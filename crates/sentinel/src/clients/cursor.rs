//! Cursor, as its documentation describes it. No test runs the real client.

use base::error::Result;
use serde_json::{Value, json};

use super::{
    Action, Answer, Edit, Event, Fields, one_change, other_tool, prompt, replacing, running,
    slash_command, whole,
};

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    event.session = fields.label("conversation_id");
    let roots: Vec<String> = fields.get("workspace_roots")?;
    if let Some(root) = roots.first() {
        event.started_in = Some(root.into());
        if fields.label("cwd").is_empty() {
            event.folder = root.into();
        }
    }
    let input: Fields = fields.take("tool_input").get().unwrap_or_default();
    Ok(match event.name.as_str() {
        "preToolUse" => before_tool(event, input)?,
        "postToolUse" if event.tool == "Shell" => Action::Ran(input.label("command")),
        "beforeShellExecution" => Action::Run(fields.get("command")?),
        "beforeReadFile" => Action::Read(vec![fields.get("file_path")?]),
        "beforeSubmitPrompt" => {
            let mut prompt = prompt(fields.get("prompt")?, slash_command);
            for attachment in fields.get::<Vec<Fields>>("attachments")? {
                let paths = ["file_path", "filePath"].map(|key| attachment.label(key));
                prompt.attachments.extend(paths);
            }
            Action::Prompt(prompt)
        }
        "sessionStart" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

/// Accounts differ on the names of the arguments.
fn before_tool(event: &mut Event, mut input: Fields) -> Result<Action> {
    let path = if input.has("path") {
        "path"
    } else {
        "file_path"
    };
    Ok(match event.tool.as_str() {
        "Shell" => running(event, &input, "working_directory")?,
        "Read" => Action::Read(vec![input.get(path)?]),
        "Write" if input.has("content") => whole(&mut input, [path, "content"])?,
        "Write" | "Edit" | "StrReplace" if input.has("old_string") => replacing(
            &mut input,
            path,
            ["old_string", "new_string", "replace_all"],
        )?,
        "Write" | "Delete" => one_change(input.get(path)?, Edit::Unknown(input.take("contents"))),
        tool => other_tool(tool.trim_start_matches("MCP:"), input),
    })
}

pub fn answer(event: &str, answer: &Answer, text: &str) -> Value {
    match (answer, event) {
        (Answer::Deny { .. }, "beforeSubmitPrompt") => {
            json!({"continue": false, "user_message": text})
        }
        (_, "beforeSubmitPrompt") => json!({"continue": true, "user_message": text}),
        (Answer::Deny { .. }, "preToolUse" | "beforeShellExecution" | "beforeReadFile") => {
            json!({"permission": "deny", "user_message": text, "agent_message": text})
        }
        _ => json!({"additional_context": text}),
    }
}

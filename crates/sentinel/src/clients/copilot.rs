//! Copilot CLI. Its own hooks get a payload without the event's name. Those that are registered
//! for Claude Code get Claude's names around Copilot's own arguments.

use base::error::Result;
use serde_json::{Value, json};

use super::{Action, Answer, Event, Fields, claude, other_tool, patch, prompt, replacing, whole};

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    let mut arguments = fields.take("tool_input");
    if fields.has("sessionId") {
        arguments = fields.take("toolArgs");
        event.session = fields.label("sessionId");
        event.tool = fields.label("toolName");
        event.name = name_of(fields).to_owned();
    }
    let tool = event.tool.to_lowercase();
    let is_shell = matches!(tool.as_str(), "bash" | "powershell");
    Ok(match event.name.to_lowercase().as_str() {
        "pretooluse" if arguments.is_text() => {
            let text: String = arguments.get()?;
            match serde_json::from_str(&text) {
                Ok(input) => before_tool(&tool, input)?,
                Err(_) => patch::read(&text),
            }
        }
        "pretooluse" => before_tool(&tool, arguments.get()?)?,
        "posttooluse" | "posttoolusefailure" if is_shell => Action::Ran(
            arguments
                .get::<Fields>()
                .unwrap_or_default()
                .label("command"),
        ),
        "userpromptsubmit" | "userpromptsubmitted" => {
            Action::Prompt(prompt(fields.get("prompt")?, skill_contexts))
        }
        "sessionstart" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

fn name_of(fields: &Fields) -> &'static str {
    match () {
        () if fields.has("toolResult") => "postToolUse",
        () if fields.has("toolName") => "preToolUse",
        () if fields.has("source") => "sessionStart",
        () => "userPromptSubmitted",
    }
}

fn before_tool(tool: &str, mut input: Fields) -> Result<Action> {
    Ok(match tool {
        "create" | "write" => whole(&mut input, ["path", "file_text"])?,
        "edit" => replacing(&mut input, "path", ["old_str", "new_str", "replace_all"])?,
        "apply_patch" => patch::read(&input.get::<String>("input")?),
        "bash" => Action::Run(input.get("command")?),
        "powershell" => Action::Run(input.get::<String>("command")?.replace('\\', "/")),
        "view" | "read" => Action::Read(vec![input.get("path")?]),
        "skill" => Action::Load(input.get("skill")?),
        _ => other_tool(tool, input),
    })
}

/// A typed `/name` arrives expanded.
fn skill_contexts(prompt: &str) -> Vec<String> {
    let starts = prompt.split("<skill-context name=\"").skip(1);
    let names = starts.filter_map(|it| it.split('"').next());
    names.map(str::to_owned).collect()
}

pub fn answer(event: &str, answer: &Answer, text: &str) -> Value {
    match (answer, event) {
        _ if event.starts_with(char::is_uppercase) => claude::answer(event, answer, text),
        (Answer::Deny { .. }, "preToolUse") => {
            json!({"permissionDecision": "deny", "permissionDecisionReason": text})
        }
        (Answer::Deny { .. }, "userPromptSubmitted") => {
            json!({"decision": "block", "reason": text})
        }
        _ => json!({"additionalContext": text}),
    }
}

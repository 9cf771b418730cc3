//! Gemini CLI.

use base::error::Result;
use serde_json::{Value, json};

use super::{
    Action, Answer, Event, Fields, other_tool, prompt, replacing, running, slash_command, whole,
};

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    let mut input: Fields = fields.take("tool_input").get()?;
    Ok(match (event.name.as_str(), event.tool.as_str()) {
        ("BeforeTool", "write_file") => whole(&mut input, ["file_path", "content"])?,
        ("BeforeTool", "replace") => {
            let keys = ["old_string", "new_string", "allow_multiple"];
            replacing(&mut input, "file_path", keys)?
        }
        ("BeforeTool", "run_shell_command") => running(event, &input, "dir_path")?,
        ("BeforeTool", "read_file") => Action::Read(vec![input.get("file_path")?]),
        ("BeforeTool", "read_many_files") => Action::Read(input.get("include")?),
        ("BeforeTool", "activate_skill") => Action::Load(input.get("name")?),
        ("BeforeTool", tool) => other_tool(tool, input),
        ("AfterTool", "run_shell_command") => Action::Ran(input.label("command")),
        ("BeforeAgent", _) => Action::Prompt(prompt(fields.get("prompt")?, slash_command)),
        ("SessionStart", _) => Action::Start {
            is_new_process: fields.label("source") == "startup",
        },
        _ => Action::Nothing,
    })
}

pub fn answer(event: &str, answer: &Answer, text: &str) -> Value {
    match (answer, event) {
        (Answer::Deny { .. }, "BeforeTool" | "BeforeAgent") => {
            json!({"decision": "block", "reason": text})
        }
        (Answer::WarnUser(_), _) => json!({"systemMessage": text}),
        _ => {
            let specific = json!({"hookEventName": event, "additionalContext": text});
            json!({"systemMessage": text, "hookSpecificOutput": specific})
        }
    }
}

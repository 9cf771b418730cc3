//! OpenCode. It has no command hooks, so our plugin passes on the `input` and `output` of each of
//! its own, with the hook's name. See `hooks/clients/opencode.js`.

use base::error::Result;
use serde_json::{Value, json};

use super::{Action, Answer, Event, Fields, Prompt, other_tool, patch, replacing, running, whole};

pub fn read(fields: &mut Fields, event: &mut Event) -> Result<Action> {
    let input: Fields = fields.take("input").get()?;
    let mut output: Fields = fields.take("output").get()?;
    event.tool = input.label("tool");
    Ok(match event.name.as_str() {
        "tool.execute.before" => before_tool(event, output.take("args").get()?)?,
        "tool.execute.after" if event.tool == "bash" => {
            Action::Ran(input.get::<Fields>("args")?.label("command"))
        }
        "command.execute.before" => Action::Load(input.get("command")?),
        "chat.message" => Action::Prompt(prompt_of(&output.get::<Vec<Fields>>("parts")?)?),
        "plugin.start" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, mut input: Fields) -> Result<Action> {
    Ok(match event.tool.as_str() {
        "write" => whole(&mut input, ["filePath", "content"])?,
        "edit" => replacing(
            &mut input,
            "filePath",
            ["oldString", "newString", "replaceAll"],
        )?,
        "apply_patch" | "patch" => patch::read(&input.get::<String>("patchText")?),
        "bash" => running(event, &input, "workdir")?,
        "read" => Action::Read(vec![input.get("filePath")?]),
        "skill" => Action::Load(input.get("name")?),
        tool => other_tool(tool, input),
    })
}

/// The plugin gives each attached file's `path`, in place of its address.
fn prompt_of(parts: &[Fields]) -> Result<Prompt> {
    let mut prompt = Prompt::default();
    for part in parts {
        prompt.text += &part.get::<String>("text")?;
        prompt.text.push('\n');
        prompt
            .attachments
            .extend(part.get::<Option<String>>("path")?);
    }
    Ok(prompt)
}

pub fn answer(_: &str, answer: &Answer, text: &str) -> Value {
    match answer {
        Answer::Deny { .. } => json!({"deny": text}),
        _ => json!({"warning": text}),
    }
}

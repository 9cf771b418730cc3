//! OpenCode. It has no command hooks, so our plugin passes on the `input` and `output` of each of
//! its own, with the hook's name. See `hooks/clients/opencode.js`.

use base::error::Result;
use base::text::compact_json;
use base::text::is_among;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::Payload;
use super::{patch, tools};
use crate::event::{Action, Edit, Event, Prompt};
use crate::unparsed::{Unparsed, parse};

pub const DIALECT: Dialect = Dialect {
    client: Client::OpenCode,
    is_sender: |payload| payload.name().contains('.'),
    telling_keys: &[],
    read,
    reply,
};

const OWN_TOOLS: &str = "write edit apply_patch patch bash shell read grep skill";

/// The arguments of the tools that concern us. Each tool has some of them. The second names are
/// those of OpenCode 2.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Arguments {
    #[serde(alias = "path")]
    file_path: Unparsed,
    content: Unparsed,
    old_string: Unparsed,
    new_string: Unparsed,
    replace_all: Unparsed,
    patch_text: Unparsed,
    command: Unparsed,
    workdir: Unparsed,
    #[serde(alias = "id")]
    name: Unparsed,
}

/// A part of a message. The plugin gives an attached file's `path`, in place of its address.
#[derive(Deserialize)]
struct Part {
    text: Option<String>,
    path: Option<String>,
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let input: Payload = payload.get("input")?;
    let output: Payload = payload.get("output")?;
    event.tool = input.label("tool");
    Ok(match event.name.as_str() {
        "tool.execute.before" => before_tool(event, output.part("args"))?,
        "tool.execute.after" if matches!(&*event.tool, "bash" | "shell") => {
            tools::ran(input.part("args"))
        }
        "command.execute.before" => Action::Load(input.get("command")?),
        "chat.message" => {
            let mut prompt = Prompt::default();
            for part in output.get::<Vec<Part>>("parts")? {
                prompt.text.extend(part.text.map(|text| text + "\n"));
                prompt.attachments.extend(part.path);
            }
            prompt.holds_copies = prompt.text.contains("<file name=");
            Action::Prompt(prompt)
        }
        "plugin.start" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    // Another tool may well have both a `name` and an `id`.
    if !is_among(&event.tool, OWN_TOOLS) {
        return Ok(tools::other(&event.tool, arguments));
    }
    let given: Arguments = parse(arguments)?;
    match event.tool.as_str() {
        "write" => tools::change(given.file_path, Edit::Whole(given.content)),
        "edit" => tools::replace(
            given.file_path,
            [given.old_string, given.new_string, given.replace_all],
        ),
        "apply_patch" | "patch" => Ok(patch::read(&given.patch_text.parse::<String>()?)),
        "bash" | "shell" => tools::run_in(event, given.workdir, given.command),
        "read" => tools::read(given.file_path),
        "grep" => given.file_path.parse().map(Action::Search),
        _ => given.name.parse().map(Action::Load),
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Reply<'a> {
    Deny(&'a str),
    Warning(&'a str),
}

fn reply(_: &str, tone: Tone, text: &str) -> String {
    compact_json(&match tone {
        Tone::Deny => Reply::Deny(text),
        Tone::Warn | Tone::WarnUser => Reply::Warning(text),
    })
}

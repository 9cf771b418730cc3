//! OpenCode. It has no command hooks, so our plugin passes on the `input` and `output` of each of
//! its own, with the hook's name. See `hooks/clients/opencode.js`.

use base::error::Result;
use base::text::compact_json;
use format::clients::Client;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::dialect::{Dialect, Tone};
use super::payload::{Payload, Text, tool};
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

/// A hook's `input` or its `output`. Each hook has some of these.
#[derive(Default, Deserialize)]
struct Side<'a> {
    tool: Text,
    command: Text,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
    parts: Option<Vec<Part>>,
}

/// A part of a message. The plugin gives an attached file's `path`, in place of its address.
#[derive(Deserialize)]
struct Part {
    text: Text,
    path: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Tool {
    Write {
        file_path: Text,
        content: Unparsed,
    },
    Edit {
        file_path: Text,
        old_string: Unparsed,
        new_string: Unparsed,
        replace_all: Unparsed,
    },
    #[serde(alias = "patch")]
    ApplyPatch {
        patch_text: Text,
    },
    Bash {
        command: Text,
        workdir: Text,
    },
    Read {
        file_path: Text,
    },
    Skill {
        name: Text,
    },
    #[serde(other)]
    Other,
}

fn read(payload: &Payload, event: &mut Event) -> Result<Action> {
    let input: Side = parse(payload.part("input"))?;
    let output: Side = parse(payload.part("output"))?;
    event.tool = input.tool.0;
    Ok(match event.name.as_str() {
        "tool.execute.before" => before_tool(event, output.args.unwrap_or(RawValue::NULL))?,
        "tool.execute.after" if event.tool == "bash" => {
            tools::ran(input.args.unwrap_or(RawValue::NULL))
        }
        "command.execute.before" => Action::Load(input.command.0),
        "chat.message" => {
            let mut prompt = Prompt::default();
            for part in output.parts.into_iter().flatten() {
                prompt.text.extend([&part.text.0, "\n"]);
                prompt.attachments.extend(part.path);
            }
            Action::Prompt(prompt)
        }
        "plugin.start" => Action::Start {
            is_new_process: true,
        },
        _ => Action::Nothing,
    })
}

fn before_tool(event: &mut Event, arguments: &RawValue) -> Result<Action> {
    Ok(match tool(&event.tool, arguments)? {
        Tool::Write { file_path, content } => tools::change(file_path, Edit::Whole(content)),
        Tool::Edit {
            file_path,
            old_string,
            new_string,
            replace_all,
        } => tools::replace(file_path, old_string, new_string, replace_all),
        Tool::ApplyPatch { patch_text } => patch::read(&patch_text.0),
        Tool::Bash { command, workdir } => tools::run_in(event, workdir, command),
        Tool::Read { file_path } => Action::Read(vec![file_path.0]),
        Tool::Skill { name } => Action::Load(name.0),
        Tool::Other => tools::other(&event.tool, arguments),
    })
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

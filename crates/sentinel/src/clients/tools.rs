//! The actions of the tools that nearly every client has, under one name or another.

use base::error::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::payload::Text;
use crate::event::{Action, Change, Edit, Event, Prompt, Replacement};
use crate::unparsed::{Unparsed, parse};

pub fn change(path: Text, edit: Edit) -> Action {
    Action::Write(vec![Change { path: path.0, edit }])
}

pub fn replace(path: Text, old: Unparsed, new: Unparsed, all: Unparsed) -> Action {
    change(path, Edit::Replace(vec![Replacement { old, new, all }]))
}

/// A shell that can be given a folder to run in.
pub fn run_in(event: &mut Event, folder: Text, command: Text) -> Action {
    let folder = event.path(&folder.0);
    let earlier = std::mem::replace(&mut event.folder, folder);
    event.started_in.get_or_insert(earlier);
    Action::Run(command.0)
}

/// PowerShell is read as if it were bash, to which a backslash is an escape.
pub fn powershell(command: Text) -> Action {
    Action::Run(command.0.replace('\\', "/"))
}

/// The argument called `command`.
pub fn command(arguments: &RawValue) -> Result<String> {
    #[derive(Default, Deserialize)]
    struct Arguments {
        command: Text,
    }
    Ok(parse::<Arguments>(arguments)?.command.0)
}

/// The work tree is looked at after a command even if its text cannot be read.
pub fn ran(arguments: &RawValue) -> Action {
    Action::Ran(command(arguments).unwrap_or_default())
}

pub fn other(name: &str, arguments: &RawValue) -> Action {
    Action::OtherTool {
        name: name.to_owned(),
        arguments: Unparsed::of_json(arguments),
    }
}

/// A prompt that calls a skill by starting with `/name`.
pub fn slash_prompt(Text(text): Text, attachments: Vec<String>) -> Action {
    let rest = text.trim_start().strip_prefix('/');
    let name = rest.and_then(|rest| rest.split_whitespace().next());
    Action::Prompt(Prompt {
        skills: Vec::from_iter(name.map(str::to_owned)),
        text,
        attachments,
    })
}

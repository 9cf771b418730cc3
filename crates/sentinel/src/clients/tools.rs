//! The actions of the tools that nearly every client has, under one name or another.

use base::error::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::event::{Action, Change, Edit, Event, Prompt, Replacement};
use crate::unparsed::{Unparsed, parse};

pub fn change(path: Unparsed, edit: Edit) -> Result<Action> {
    let path = path.parse()?;
    Ok(Action::Write(vec![Change { path, edit }]))
}

pub fn replace(path: Unparsed, [old, new, all]: [Unparsed; 3]) -> Result<Action> {
    change(path, Edit::Replace(vec![Replacement { old, new, all }]))
}

pub fn read(path: Unparsed) -> Result<Action> {
    Ok(Action::Read(vec![path.parse()?]))
}

/// A shell that can be given a folder to run in.
pub fn run_in(event: &mut Event, folder: Unparsed, command: Unparsed) -> Result<Action> {
    let folder = event.path(&folder.parse::<String>()?);
    let earlier = std::mem::replace(&mut event.folder, folder);
    event.started_in.get_or_insert(earlier);
    command.parse().map(Action::Run)
}

/// PowerShell is read as if it were bash, to which a backslash is an escape.
pub fn powershell(command: Unparsed) -> Result<Action> {
    Ok(Action::Run(command.parse::<String>()?.replace('\\', "/")))
}

/// The argument called `command`.
pub fn command(arguments: &RawValue) -> Result<String> {
    #[derive(Default, Deserialize)]
    struct Arguments {
        command: Unparsed,
    }
    parse::<Arguments>(arguments)?.command.parse()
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
pub fn slash_prompt(text: String, attachments: Vec<String>) -> Action {
    let rest = text.trim_start().strip_prefix('/');
    let name = rest.and_then(|rest| rest.split_whitespace().next());
    Action::Prompt(Prompt {
        skills: Vec::from_iter(name.map(str::to_owned)),
        text,
        attachments,
        holds_copies: false,
    })
}

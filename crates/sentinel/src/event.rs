//! One call of the hook, in words that are no client's own. `clients` translates into them.

use std::path::{Path, PathBuf};

use format::clients::Client;
use system::platform::from_shell;

use crate::unparsed::Unparsed;

/// What a client tells us, and where it stands.
#[derive(Default)]
pub struct Event {
    pub client: Client,
    /// What the client calls the event and the tool. These serve the answer and the log.
    pub name: String,
    pub tool: String,
    pub session: String,
    /// Where relative paths start.
    pub folder: PathBuf,
    /// Where the client was started, if that is known.
    pub started_in: Option<PathBuf>,
    pub action: Action,
}

/// What is about to happen, or just has.
#[derive(Default)]
pub enum Action {
    #[default]
    Nothing,
    Write(Vec<Change>),
    Read(Vec<String>),
    /// Lines of any file below this path may be printed.
    Search(String),
    Run(String),
    /// A shell command has ended.
    Ran(String),
    /// A skill or a command is called by its name.
    Load(String),
    /// A subagent starts. Where its kind is not known, it may be any.
    Delegate {
        kind: Option<String>,
        prompt: String,
    },
    /// A tool that we know only by its name and the names of its arguments.
    OtherTool {
        name: String,
        arguments: Unparsed,
    },
    Prompt(Prompt),
    Start {
        is_new_process: bool,
    },
    /// The client is about to take in a change to a skill's file.
    ReloadSkills(String),
    ReloadSettings(String),
}

/// What the user sends.
#[derive(Default)]
pub struct Prompt {
    pub text: String,
    /// The names of the skills that the client puts in with it.
    pub skills: Vec<String>,
    pub attachments: Vec<String>,
    /// Whether the client has copied files into the text, and does not say from where.
    pub holds_copies: bool,
}

/// What a tool does to one file.
pub struct Change {
    pub path: String,
    pub edit: Edit,
}

/// The texts stay unparsed, since only a guarded file needs them.
pub enum Edit {
    Whole(Unparsed),
    Replace(Vec<Replacement>),
    /// The result cannot be told. This is the text that it adds.
    Unknown(Unparsed),
}

/// One text in place of another.
pub struct Replacement {
    pub old: Unparsed,
    pub new: Unparsed,
    /// Whether the old text may be there more than once.
    pub all: Unparsed,
}

impl Event {
    /// A path as a tool got it, made absolute. Windows spells it with backslashes.
    pub fn path(&self, given: &str) -> PathBuf {
        path_from(&self.folder, given)
    }
}

pub fn path_from(folder: &Path, given: &str) -> PathBuf {
    let given = given.replace('\\', "/");
    match given.strip_prefix("~/").zip(system::home()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(&*from_shell(&given)),
    }
}

//! One call of the hook, in words that are no client's own. `clients` translates into them.

use std::path::{Path, PathBuf};

use checkout::home;
use format::clients::Client;
use git::Site;
use system::{real_path, variable};

use super::fields::{Field, Fields};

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
        arguments: Fields,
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
}

/// What a tool does to one file.
pub struct Change {
    pub path: String,
    pub edit: Edit,
}

/// The texts stay unparsed, since only a guarded file needs them.
pub enum Edit {
    Whole(Field),
    Replace(Vec<Replacement>),
    /// The result cannot be told. This is the text that it adds.
    Unknown(Field),
}

pub struct Replacement {
    pub old: Field,
    pub new: Field,
    pub is_everywhere: Field,
}

impl Event {
    /// A path as a tool got it, made absolute. Windows spells it with backslashes.
    pub fn path(&self, given: &str) -> PathBuf {
        path_from(&self.folder, given)
    }

    /// The session's own folders: where the client is now, and where it started.
    pub fn folders(&self) -> Vec<PathBuf> {
        let started = self.started_in.iter().filter(|it| **it != self.folder);
        let all = [&self.folder].into_iter().chain(started);
        all.map(|folder| real_path(folder)).collect()
    }

    /// Those, and the others whose skills the client loads.
    pub fn all_folders(&self) -> Vec<PathBuf> {
        let added = super::clients::added_folders(self);
        let own = home::store_in_use();
        let mut folders = self.folders();
        folders.extend(added.into_iter().chain(own).map(|it| real_path(&it)));
        folders
    }

    pub fn sites(&self) -> Vec<Site> {
        sites_of(&self.folders())
    }

    pub fn all_sites(&self) -> Vec<Site> {
        sites_of(&self.all_folders())
    }

    pub fn site(&self) -> Option<Site> {
        self.sites().into_iter().next()
    }
}

pub fn path_from(folder: &Path, given: &str) -> PathBuf {
    let given = given.replace('\\', "/");
    let in_home = given
        .strip_prefix("~/")
        .zip(variable("HOME"))
        .map(|(rest, home)| Path::new(&home).join(rest));
    in_home.unwrap_or_else(|| folder.join(given))
}

fn sites_of(folders: &[PathBuf]) -> Vec<Site> {
    let mut sites = Vec::new();
    for site in folders
        .iter()
        .filter_map(|folder| super::sites::around(folder))
    {
        if !sites.contains(&site) {
            sites.push(site);
        }
    }
    sites
}

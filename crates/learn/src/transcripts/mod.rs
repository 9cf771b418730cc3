//! The clients' transcripts, reduced to the few steps that matter here. No tool's output and no
//! word of a model's gets past this module.
//!
//! The formats are private and drift, so each reader takes what it knows, and counts what it cannot read.

mod claude;
mod codex;
mod copilot;
mod gemini;
mod lines;
mod opencode;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base::error::Error;
use base::text::{count, cut};
use checkout::{Site, home};
use format::Time;
use format::clients::Client;
use serde_json::Value;
use system::real_path;
use walkdir::WalkDir;

/// So much of one message is kept. A person who pastes more has said what they mean by then.
const MESSAGE_CHARS: usize = 16_000;

/// Something that happened in a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// The person typed this.
    Said(String),
    /// The person typed `/name words`.
    Typed {
        name: String,
        words: String,
    },
    /// The person stopped the agent.
    Interrupted,
    Loaded(String),
    /// A command ended with this code, which is not 0.
    Failed(i64),
}

/// One conversation.
#[derive(Default)]
pub struct Session {
    pub client: Client,
    pub id: String,
    /// A program started it, as with `claude -p`. Not every client notes that.
    pub is_headless: bool,
    pub steps: Vec<(Time, Step)>,
}

/// Which conversations to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that a person held.
    Attended,
    /// Also those that a program started.
    WithHeadless,
    /// The one that this command was run from, or else the latest.
    Here,
}

/// A pass over all transcripts. Each conversation of this repository is handed on once it is read.
pub struct Search<'a> {
    site: &'a Site,
    take: &'a mut dyn FnMut(Session),
    known_folders: HashMap<String, bool>,
    skipped: Vec<Error>,
}

/// Returns a warning for each file that could not be read in full.
pub fn read_all(site: &Site, take: &mut dyn FnMut(Session)) -> Vec<Error> {
    let mut search = Search {
        site,
        take,
        known_folders: HashMap::new(),
        skipped: Vec::new(),
    };
    claude::read(&mut search);
    codex::read(&mut search);
    gemini::read(&mut search);
    copilot::read(&mut search);
    opencode::read(&mut search);
    search.skipped
}

impl Search<'_> {
    /// Whether a folder is in a work tree of this repository. A person's own skills serve every folder.
    fn is_ours(&mut self, folder: &str) -> bool {
        let site = self.site;
        let known = self.known_folders.entry(folder.to_owned());
        *known.or_insert_with(|| {
            let found = Site::of(&real_path(Path::new(folder)));
            let git_folder = found.map(|found| real_path(&found.common_dir()));
            let is_same = git_folder == Some(real_path(&site.common_dir()));
            (is_same && Path::new(folder).is_absolute()) || home::is_store(site)
        })
    }

    fn skip(&mut self, file: &Path, why: impl std::fmt::Display) {
        self.skipped
            .push(Error::input(why.to_string()).in_file(file.display()));
    }

    fn skip_records(&mut self, file: &Path, records: usize) {
        if records > 0 {
            let records = count(records, "record");
            self.skip(
                file,
                format!("skipped {records} that could not be understood"),
            );
        }
    }

    fn skip_file(&mut self, file: &Path) {
        self.skip(
            file,
            "skipped, since it is in no form that this release understands",
        );
    }
}

impl Session {
    fn of(client: Client, id: &str) -> Self {
        Self {
            client,
            id: id.to_owned(),
            ..Self::default()
        }
    }
}

impl Step {
    /// `None` for what a client adds in the person's name, which it wraps in a tag.
    fn said(text: &str) -> Option<Self> {
        let text = text.trim();
        let tag = text
            .strip_prefix('<')
            .and_then(|rest| rest.split(['>', ' ']).next());
        let is_wrapped = tag.is_some_and(|tag| tag.contains(['-', '_']));
        (!text.is_empty() && !is_wrapped).then(|| Self::Said(cut(text, MESSAGE_CHARS, "")))
    }

    fn failed(code: Option<i64>) -> Option<Self> {
        code.filter(|code| *code != 0).map(Self::Failed)
    }
}

/// The transcripts that lie so many levels below a folder of the home.
fn files(folder: &str, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let walks = home::path(folder).map(|top| WalkDir::new(top).min_depth(depth).max_depth(depth));
    // Most people have only some of the clients.
    let entries = walks
        .into_iter()
        .flat_map(WalkDir::sort_by_file_name)
        .flatten();
    let paths = entries
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))
}

fn time_of(record: &Value) -> Option<Time> {
    record["timestamp"].as_str()?.parse().ok()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// What stands between `<tag>` and `</tag>`.
fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{tag}>"))?;
    Some(rest.split_once(&format!("</{tag}>"))?.0.trim())
}

//! What a run goes on from after it was killed. It lies in the git directory, where no agent's commit or checkout
//! moves it, and it is saved before the files in `.bober` that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use base::text::{cut, json_escaping};
use base::version::Stated;
use checkout::Site;
use format::RepoPathBuf;
use git::CommitId;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::disk;

use super::state::Run;
use bober::{Bober, parse_json, timestamp};
use model::redact;

const HISTORY: &str = "history.jsonl";
const FORMAT: u32 = 1;

/// The saved state of every run in a work tree.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Journal {
    format_version: u32,
    #[serde(skip)]
    path: PathBuf,
    pub planning: Option<Planning>,
    /// By their spec's id.
    pub runs: BTreeMap<String, Run>,
    /// By branch: where it was when something began that is not to commit to it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub held: BTreeMap<String, CommitId>,
    /// What is no work in the run's worktree.
    pub litter: BTreeSet<RepoPathBuf>,
    /// The lines for the history that go with the last change.
    outbox: Vec<Value>,
}

/// A task that the planner has been given.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Planning {
    pub task: String,
    pub earlier_specs: BTreeSet<String>,
}

/// Keeps a second run out of the repository and its worktrees, for as long as the file is held.
pub fn lock(site: &Site) -> Result<File> {
    let lock = disk::lock_file(&site.shared_state("pipeline.lock"))?;
    lock.try_lock().map(|()| lock).map_err(|_| {
        Error::refused("skill-pipeline is running in this repository already")
            .help("wait for it, or end it with Ctrl-C; to see how far it is: skill-pipeline status")
    })
}

/// A line of the history, in both of agent-bober's shapes at once.
pub fn line(event: &str, phase: &str, mut details: Value) -> Value {
    for (_, value) in details
        .as_object_mut()
        .into_iter()
        .flatten()
        .filter(|(key, _)| !key.ends_with("Id"))
    {
        if let Value::String(text) = value {
            *text = cut(&redact(text), 200, "");
        }
    }
    let mut line = json!({"event": event, "timestamp": timestamp(), "phase": phase});
    for (key, value) in details.as_object().into_iter().flatten() {
        line[key] = value.clone();
    }
    if let Some(id) = details.get("contractId") {
        line["sprintId"] = id.clone();
    }
    line["details"] = details;
    line
}

impl Journal {
    /// Also writes the lines that a killed run still owed the history.
    pub fn open(site: &Site, bober: &Bober) -> Result<Self> {
        let path = site.state("pipeline.json");
        let unreadable = |error: Error| {
            error
                .in_file(path.display())
                .help("or delete it: only a try under way is lost")
        };
        let read = |bytes: Vec<u8>| {
            Stated::in_json(&bytes).require_at_most(FORMAT)?;
            parse_json::<Self>(&bytes)
        };
        let saved = disk::read_if_there(&path, FILE_BYTES)?.map(read);
        let saved = saved.transpose().map_err(unreadable)?.unwrap_or_default();
        if !saved.outbox.is_empty() {
            let history =
                disk::read_if_there(&bober.path(HISTORY), FILE_BYTES)?.unwrap_or_default();
            let is_owed = |line: &&Value| {
                memchr::memmem::rfind(&history, line.to_string().as_bytes()).is_none()
            };
            for line in saved.outbox.iter().filter(is_owed) {
                bober.log(HISTORY, line)?;
            }
        }
        Ok(Self {
            format_version: FORMAT,
            path,
            outbox: Vec::new(),
            ..saved
        })
    }

    pub fn has_open_run(&self, spec: &str) -> bool {
        self.runs.get(spec).is_some_and(|run| run.is_open)
    }

    pub fn save(&mut self, bober: &Bober, lines: Vec<Value>) -> Result<()> {
        self.outbox = lines;
        self.write()?;
        if self.outbox.is_empty() {
            return Ok(());
        }
        for line in &std::mem::take(&mut self.outbox) {
            bober.log(HISTORY, line)?;
        }
        self.write()
    }

    fn write(&self) -> Result<()> {
        disk::replace(&self.path, json_escaping(self, |_| false).as_bytes(), 0o600)?;
        disk::sync(&self.path)
    }
}

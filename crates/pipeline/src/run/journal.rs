//! What a run goes on from after it was killed. It lies in the git directory, where no agent's
//! commit or checkout moves it, and it is saved before the files in `.bober` that follow from it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use base::error::Result;
use base::limits::FILE_BYTES;
use base::text::json_escaping;
use base::version::Stated;
use bober::{Bober, parse_json};
use format::RepoPathBuf;
use git::{CommitId, Site};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use system::disk;

use crate::machine::Run;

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
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Planning {
    pub task: String,
    pub earlier_specs: BTreeSet<String>,
}

impl Journal {
    /// Also writes the lines that a killed run still owed the history.
    pub fn open(site: &Site, bober: &Bober) -> Result<Self> {
        let path = site.state("pipeline.json");
        let mut journal = match disk::read_if_there(&path, FILE_BYTES)? {
            None => Self::default(),
            Some(bytes) => Self::parse(&bytes).map_err(|error| {
                let error = error.in_file(path.display());
                error.help("or delete it: only a try under way is lost")
            })?,
        };
        journal.format_version = FORMAT;
        journal.path = path;
        for line in std::mem::take(&mut journal.outbox) {
            let history = disk::read_if_there(&bober.path(HISTORY), FILE_BYTES)?;
            let text = line.to_string();
            let found = history.and_then(|all| memchr::memmem::rfind(&all, text.as_bytes()));
            if found.is_none() {
                bober.log(HISTORY, &line)?;
            }
        }
        Ok(journal)
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        Stated::in_json(bytes).require_at_most(FORMAT)?;
        parse_json(bytes)
    }

    pub fn has_open_run(&self, spec: &str) -> bool {
        self.runs.get(spec).is_some_and(|run| run.is_open)
    }

    /// The lines are saved with the change first, so that a kill neither loses nor doubles one.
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

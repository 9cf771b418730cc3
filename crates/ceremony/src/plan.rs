//! Carrying a ceremony out. The plan lies in a journal until it is done, and each of its steps can
//! be taken twice, so the same command finishes it after a failure or a kill.

use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use checkout::{Project, Site, audit};
use format::{Digest, File, Mode, Paths, ProposalName, RepoPathBuf, StatementId, Time};
use git::{CommitId, Repo};
use serde::{Deserialize, Serialize};
use system::disk::{self, Batch};
use system::terminal;

use crate::Writes;
use crate::retiring::remember_numbers;
use owner::staging::{Committed, Steps};

const JOURNAL: &str = "unfinished.json";

/// All that is left to do once the signatures are made.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    command: String,
    head: Option<CommitId>,
    /// Each clone, and the name under which its history is kept.
    clones: Vec<(RepoPathBuf, String)>,
    writes: Vec<Write>,
    pub(crate) events: Vec<(String, serde_json::Value)>,
    pub(crate) git: Steps,
    pub(crate) done: Done,
}

#[derive(Serialize, Deserialize)]
struct Write {
    path: RepoPathBuf,
    /// The hash of what was there. Anything else is a later edit, and is not overwritten.
    was: Digest,
    /// Its mode, and its bytes in hex.
    file: Option<(Mode, String)>,
}

/// What a ceremony has come to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Done {
    pub name: ProposalName,
    pub statement: StatementId,
    pub outcome: Outcome,
    pub bans: bool,
    pub changes_files: bool,
    /// Its diff does not hold its files, so another signer needs them in place.
    pub needs_files: bool,
    pub retired: Vec<String>,
    /// The waiting proposals that it went ahead of.
    pub overtaken: Vec<String>,
    /// The files of its commit, and the message for it.
    pub paths: Paths,
    pub message: String,
    pub committed: Committed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    Live,
    Waits(Time),
    /// It has too few signatures to count.
    Short {
        has: usize,
        needs: usize,
    },
}

impl Plan {
    pub(crate) fn new(project: &Project, command: &str, done: Done) -> Self {
        Self {
            command: command.to_owned(),
            head: project.head,
            clones: Vec::new(),
            writes: Vec::new(),
            events: Vec::new(),
            git: Steps::default(),
            done,
        }
    }

    /// Git would commit a clone as an empty folder. Its history is kept, outside the work tree.
    pub(crate) fn move_histories_aside(&mut self, project: &Project, clones: &Paths) {
        // The numbers go on from those that are kept, since two signings can share a second.
        let folder = project.site.shared_state("clones");
        let kept = folder.read_dir().map_or(0, Iterator::count);
        for (number, clone) in (kept..).zip(clones) {
            let name = format!(
                "{}-{}-{number}.git",
                clone.file_name(),
                project.now.timestamp()
            );
            self.clones.push((clone.clone(), name));
        }
    }

    pub(crate) fn write(&mut self, project: &Project, writes: &Writes) -> Result<()> {
        let mut writes = Vec::from_iter(writes);
        // A file must go before a folder of the same name can come, and a proposal comes before
        // the record that makes it count.
        writes.sort_by_key(|(path, file)| (file.is_some(), ProposalName::is_record(path)));
        for (path, file) in writes {
            let file = file.as_ref().map(|file| {
                (
                    file.mode,
                    hex::encode(file.bytes.as_deref().unwrap_or_default()),
                )
            });
            let was = hash_at(&project.site.root.join(path))?;
            self.writes.push(Write {
                path: path.clone(),
                was,
                file,
            });
        }
        Ok(())
    }

    /// The caller's lock keeps other commands of ours away meanwhile.
    pub fn carry_out(self, project: &Project, _lock: &std::fs::File) -> Result<Done> {
        self.save(&project.site)?;
        self.finish(project)
    }

    /// The plan of an earlier run of this very command, if that did not reach its end.
    pub fn unfinished(repo: &Repo, command: &str) -> Result<Option<Self>> {
        let site = repo.site();
        let bytes = disk::read_if_there(&site.state(JOURNAL), limits::TREE_BYTES);
        let plan = bytes
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let Some(plan) = plan.filter(|plan| plan.command == command) else {
            return Ok(None);
        };
        let head = repo.head()?;
        if head == plan.head || plan.git.is_in(repo, head)? {
            return Ok(Some(plan));
        }
        // It was made for another commit, where its files may mean something else.
        forget(site)?;
        Ok(None)
    }

    fn save(&self, site: &Site) -> Result<()> {
        let path = site.state(JOURNAL);
        disk::replace(&path, base::text::compact_json(self).as_bytes(), 0o600)?;
        disk::sync(&path)
    }

    fn finish(mut self, project: &Project) -> Result<Done> {
        let again = "it is signed; mend that, and the same command finishes the job";
        let taken = self
            .take_steps(&project.repo)
            .and_then(|()| remember_numbers(project));
        taken.map_err(|error| error.help(again))?;
        forget(&project.site)?;
        Ok(self.done)
    }

    fn take_steps(&mut self, repo: &Repo) -> Result<()> {
        let site = repo.site();
        if repo.head()? != self.head {
            self.done.committed = Committed::Yes;
            return Ok(());
        }
        for (clone, name) in &self.clones {
            clone.require_plain()?;
            let kept = site
                .shared_state("clones")
                .join(base::text::file_name(name));
            move_aside(&site.root.join(clone).join(".git"), &kept)?;
        }
        let edited = self.write_files(&site.root)?;
        // An event is rather lost than logged twice.
        let events = std::mem::take(&mut self.events);
        if !events.is_empty() {
            self.save(site)?;
        }
        for (action, fields) in events {
            audit::record(Some(site), &action, fields)?;
        }
        self.done.committed = self.git.take(repo, self.head, &edited)?;
        Ok(())
    }

    /// Returns the files that somebody has edited since the plan was made.
    fn write_files(&self, root: &Path) -> Result<Paths> {
        let mut batch = Batch::new(root);
        let mut edited = Paths::new();
        for Write { path, was, file } in &self.writes {
            let file = match file {
                Some((mode, digits)) => Some(File::new(
                    *mode,
                    hex::decode(digits).map_err(|_| damaged())?,
                )),
                None => None,
            };
            let found = hash_at(&root.join(path))?;
            if found == *was || found == Digest::ABSENT {
                batch.set(path, file.as_ref());
            } else if file.is_none_or(|file| file.digest != found) {
                let warning = Error::input(format!(
                    "{path} has changed since it was signed, and stays as it is"
                ));
                terminal::warn(&warning.help("see whether it is approved: skill-patch status"));
                edited.insert(path.clone());
            }
        }
        batch.commit()?;
        Ok(edited)
    }
}

fn damaged() -> Error {
    Error::input("the journal of the last run is damaged")
        .help(format!("remove .git/skill-patch/{JOURNAL}"))
}

fn forget(site: &Site) -> Result<()> {
    let path = site.state(JOURNAL);
    std::fs::remove_file(&path).map_err(|error| disk::failed("remove", &path, &error))
}

fn move_aside(from: &Path, to: &Path) -> Result<()> {
    if !from.exists() {
        return Ok(());
    }
    let folder = to.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::rename(from, to))
        .map_err(|error| disk::failed("move", from, &error))
}

/// The hash of a file's bytes or a link's target, just as the disk has them.
fn hash_at(path: &Path) -> Result<Digest> {
    if let Ok(target) = path.read_link() {
        return Ok(Digest::of(target.into_os_string().into_vec()));
    }
    if !path.is_file() {
        return Ok(Digest::ABSENT);
    }
    let file = std::fs::File::open(path).map(std::io::BufReader::new);
    file.and_then(Digest::of_stream)
        .map_err(|error| disk::failed("read", path, &error))
}

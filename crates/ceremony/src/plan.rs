//! Carrying a ceremony out. The plan lies in a journal until it is done, and each of its steps can
//! be taken twice, so the same command finishes it after a failure or a kill.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::{compact_json, file_name};
use checkout::{Project, Site, audit};
use format::{Digest, File, Mode, Paths, ProposalName, RepoPathBuf};
use git::{CommitId, Repo};
use owner::proposals::Logged;
use owner::staging::{Committed, Steps, Writes};
use serde::{Deserialize, Serialize};
use system::disk::{self, Batch};
use system::terminal;

use crate::done::Done;
use crate::folder::remember_numbers;

/// The folder in which the histories of clones are kept.
const HISTORIES: &str = "clones";
const JOURNAL: &str = "unfinished.json";

/// All that is left to do once the signatures are made.
#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub(crate) command: String,
    pub(crate) head: Option<CommitId>,
    /// Each clone, and the name under which its history is kept.
    pub(crate) clones: Vec<(RepoPathBuf, String)>,
    pub(crate) writes: Vec<Write>,
    pub(crate) events: Vec<Logged>,
    pub(crate) git: Steps,
    pub(crate) done: Done,
}

/// One file to write or to remove.
#[derive(Serialize, Deserialize)]
pub(crate) struct Write {
    path: RepoPathBuf,
    /// The hash of what was there. Anything else is a later edit, and is not overwritten.
    was: Digest,
    /// Its mode, and its bytes in hex.
    file: Option<(Mode, String)>,
}

impl Write {
    /// A file must go before a folder of the same name can come, and a proposal comes before the
    /// record that makes it count.
    pub fn all(project: &Project, files: &Writes) -> Result<Vec<Self>> {
        let mut writes = Vec::new();
        for (path, file) in files {
            writes.push(Self {
                path: path.clone(),
                was: hash_at(&project.site.root.join(path))?,
                file: file.as_ref().map(in_hex),
            });
        }
        writes.sort_by_key(|write| (write.file.is_some(), ProposalName::is_record(&write.path)));
        Ok(writes)
    }
}

fn in_hex(file: &File) -> (Mode, String) {
    (file.mode, file.bytes.iter().map(hex::encode).collect())
}

fn from_hex((mode, digits): &(Mode, String)) -> Result<File> {
    let bytes = hex::decode(digits).map_err(|_| {
        let help = format!("remove .git/skill-patch/{JOURNAL}");
        Error::input("the journal of the last run is damaged").help(help)
    })?;
    Ok(File::new(*mode, bytes))
}

/// Git would commit a clone as an empty folder, so its history moves out of the work tree. Each
/// gets a name that no other has: `pdf-1.git`, or else `pdf-2.git`, and so on.
pub(crate) fn names_for_histories(site: &Site, clones: &Paths) -> Vec<(RepoPathBuf, String)> {
    let mut taken = disk::names_in(&site.shared_state(HISTORIES));
    let mut named = Vec::new();
    for clone in clones {
        let mut names = (1..).map(|number: usize| format!("{}-{number}.git", clone.file_name()));
        let free = names.find(|name| !taken.contains(name));
        taken.extend(free.clone());
        named.extend(free.map(|name| (clone.clone(), name)));
    }
    named
}

impl Plan {
    /// The caller's lock keeps other commands of ours away meanwhile.
    pub fn carry_out(mut self, project: &Project, _lock: &std::fs::File) -> Result<Done> {
        self.save(&project.site)?;
        let taken = self
            .take_steps(&project.repo)
            .and_then(|()| remember_numbers(project));
        let help = "it is signed; mend that, and the same command finishes the job";
        taken.map_err(|error| error.help(help))?;
        forget(&project.site)?;
        Ok(self.done)
    }

    /// The plan of an earlier run of this very command, if that did not reach its end.
    pub fn unfinished(repo: &Repo, command: &str) -> Result<Option<Self>> {
        let site = repo.site();
        let Some(plan) = Self::saved(site).filter(|plan| plan.command == command) else {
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
        disk::replace(&path, compact_json(self).as_bytes(), 0o600)?;
        disk::sync(&path)
    }

    /// Anyone can write a journal, so one that cannot be read must not keep a signer from signing.
    fn saved(site: &Site) -> Option<Self> {
        let bytes = disk::read_if_there(&site.state(JOURNAL), limits::TREE_BYTES).ok()??;
        serde_json::from_slice(&bytes).ok()
    }

    fn take_steps(&mut self, repo: &Repo) -> Result<()> {
        let site = repo.site();
        if repo.head()? != self.head {
            self.done.committed = Committed::Yes;
            return Ok(());
        }
        for (clone, name) in &self.clones {
            clone.require_plain()?;
            let kept = site.shared_state(HISTORIES).join(file_name(name));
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
            let file = file.as_ref().map(from_hex).transpose()?;
            let found = hash_at(&root.join(path))?;
            if found == *was || found == Digest::ABSENT {
                batch.set(path, file.as_ref());
            } else if file.is_none_or(|file| file.digest != found) {
                let message = format!("{path} has changed since it was signed, and stays as it is");
                let help = "see whether it is approved: skill-patch status";
                terminal::warn(&Error::input(message).help(help));
                edited.insert(path.clone());
            }
        }
        batch.commit()?;
        Ok(edited)
    }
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
    if path.is_symlink() {
        return disk::link_target(path).map(Digest::of);
    }
    if !path.is_file() {
        return Ok(Digest::ABSENT);
    }
    let file = std::fs::File::open(path).map(std::io::BufReader::new);
    file.and_then(Digest::of_stream)
        .map_err(|error| disk::failed("read", path, &error))
}

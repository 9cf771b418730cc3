//! Replacing files in the work tree, without losing what is staged or showing what is ignored.

use std::cell::LazyCell;
use std::collections::HashSet;

use base::error::{Error, Result};
use base::text::{is_dotenv, quote};
use checkout::Project;
use format::{BeforeAndAfter, Content, Paths, RepoPath, RepoPathBuf};
use gate::Snapshot;
use system::disk::{self, Batch};

use crate::staging::{Steps, Writes};

/// Adds to a batch what turns the files `old` into `new`, and returns that.
pub(crate) fn replace(batch: &mut Batch, old: &Content, new: &Content) -> Writes {
    let mut changes = old.changes(new);
    // A file must go before a folder of the same name can come, and the other way round.
    changes.sort_by_key(|(_, _, file)| file.is_some());
    let mut writes = Writes::new();
    for (path, _, file) in changes {
        batch.set(path, file);
        writes.insert(path.to_owned(), file.cloned());
    }
    writes
}

/// Refuses to go on if the index holds a third version of an edited file, or lacks a new file of
/// secrets. A proposal would carry that under a name that gives no warning.
pub fn require_nothing_else_staged(
    project: &Project,
    before: &Content,
    after: &Content,
) -> Result<()> {
    let changes = before.changes(after);
    let paths: Vec<_> = changes.iter().map(|(path, ..)| *path).collect();
    let index = project.repo.staged_at(&paths)?;
    let head = project.repo.tree_of(project.head)?;
    let all_ids = LazyCell::new(|| -> Result<HashSet<_>> {
        Ok(head
            .list(RepoPath::TOP)?
            .into_values()
            .map(|entry| entry.id)
            .collect())
    });
    let committed = || all_ids.as_ref().map_err(Error::clone);
    for (path, old, new) in changes {
        let Some(entry) = index.get(path) else {
            if old.is_none() && is_dotenv(path) && project.repo.ignored(&[path])?.is_empty() {
                let error = Error::refused(format!(
                    "{path} may hold secrets, and a proposal is kept for ever"
                ));
                return Err(error
                    .help(format!(
                        "to keep it out: skill-patch propose --policy --ignore {}",
                        quote(path)
                    ))
                    .help(format!("if it holds none: git add -- {}", quote(path))));
            }
            continue;
        };
        let staged = head.file(path, entry)?;
        let is_kept = staged.text() == Some("")
            || head.entry(path)?.is_some_and(|own| own.id == entry.id)
            || old
                .iter()
                .chain(&new)
                .any(|file| file.digest == staged.digest);
        // After `git mv`, HEAD has those bytes under another name.
        if !is_kept && !committed()?.contains(&entry.id) {
            let message = format!("another version of {path} is staged, and would be lost");
            let path = quote(path);
            let go_on = "to go on with the one on the disk, stage that first";
            return Err(Error::input(message)
                .help(format!("see how they differ: git diff -- {path}"))
                .help(format!("{go_on}: git add -- {path}")));
        }
    }
    Ok(())
}

/// A `.gitignore` among a unit's edits is put back like any other. The files that it hid must stay
/// hidden, so they go into this clone's own list.
pub(super) fn keep_ignored<'a>(
    project: &Project,
    edit: &BeforeAndAfter,
    ignored: impl Iterator<Item = &'a RepoPathBuf>,
) -> Result<()> {
    let lines = ignored.map(|path| format!("\n/{}", glob::Pattern::escape(path)));
    let lines = String::from_iter(lines);
    let mut changes = edit.before.changes(&edit.after).into_iter();
    if lines.is_empty() || !changes.any(|(path, ..)| path.file_name() == ".gitignore") {
        return Ok(());
    }
    disk::append_line(&project.site.common_dir().join("info/exclude"), &lines)
}

/// Carries out a batch, and then returns edited files to their approved state, also in the index.
pub(super) fn put_back(
    project: &Project,
    mut batch: Batch,
    edited: &Content,
    approved: &Content,
) -> Result<()> {
    let writes = replace(&mut batch, edited, approved);
    batch.commit()?;
    // Before the first commit, the index holds files that are yet to be committed, and must keep them.
    if project.head.is_some() {
        let steps = Steps::without_commit(project, &writes, false)?;
        steps.take(&project.repo, project.head, &Paths::new())?;
    }
    Ok(())
}

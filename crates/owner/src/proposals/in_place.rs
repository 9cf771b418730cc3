//! `--worktree`: lifting edits that were made in place, and putting the files back.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use format::{Content, RepoPath, Unit};
use gate::Snapshot;
use git::run_git_on_many;
use system::disk::Batch;

/// The unit as it is on the disk, unless proposing that would lose something.
pub fn lift(project: &Project, unit: &Unit, approved: &Content) -> Result<Content> {
    project.live()?.require_whole(unit)?;
    let after = project.live_content(unit)?;
    require_nothing_else_staged(project, approved, &after)?;
    Ok(after)
}

/// Refuses to go on if the index holds a third version of an edited file.
pub fn require_nothing_else_staged(
    project: &Project,
    before: &Content,
    after: &Content,
) -> Result<()> {
    let changes = before.changes(after);
    let paths: Vec<_> = changes.iter().map(|(path, ..)| *path).collect();
    let index = project.repo.staged_at(&paths)?;
    let head = project.repo.tree_of(project.head)?;
    for (path, old, new) in changes {
        let Some(entry) = index.get(path) else {
            continue;
        };
        let staged = head.file(path, entry)?;
        let is_kept = staged.text() == Some("")
            || head.entry(path)?.is_some_and(|it| it.id == entry.id)
            || [old, new]
                .into_iter()
                .flatten()
                .any(|it| it.digest == staged.digest);
        if !is_kept {
            return Err(Error::input(format!(
                "another version of {path} is staged, and would be lost"
            ))
            .help(format!("see how they differ: git diff -- {}", quote(path)))
            .help(format!(
                "to go on with the one on the disk, stage that first: git add -- {}",
                quote(path)
            )));
        }
    }
    Ok(())
}

/// Adds the return of edited files to their approved state to a batch. Returns their paths.
pub fn put_back<'a>(
    approved: &'a Content,
    edited: &'a Content,
    batch: &mut Batch,
) -> Vec<&'a RepoPath> {
    let mut changes = edited.changes(approved);
    // A file must go before a folder of the same name can come.
    changes.sort_by_key(|(_, _, approved)| approved.is_some());
    for (path, _, approved) in &changes {
        batch.set(path, *approved);
    }
    changes.into_iter().map(|(path, ..)| path).collect()
}

/// Brings the index into line with files that were put back. Under `core.autocrlf` git would take them for changed
/// until it has written them itself.
pub fn settle(project: &Project, paths: &[&RepoPath]) -> Result<()> {
    let head = project.repo.tree_of(project.head)?;
    let live = project.live()?;
    let is_committed = |path: &&RepoPath| {
        head.entry(path)
            .is_ok_and(|it| it.is_some() && Some(it) == live.entry(path).ok())
    };
    let committed = paths.iter().copied().filter(is_committed);
    let committed: String = committed.map(|path| format!("{path}\0")).collect();
    if !paths.is_empty() && project.head.is_some() {
        run_git_on_many(&project.site.root, &["reset", "--quiet"], paths)?;
        let rewrite = ["checkout-index", "--force", "--index", "-z", "--stdin"];
        project.repo.ask(&rewrite, &committed)?;
    }
    Ok(())
}

//! Writing the covered files that git inside the view has moved on from, as by a switch or a merge.
//!
//! The command can put anything into the index. So the gate judges the result first, and only what
//! it approves reaches the disk.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use base::text::quote;
use checkout::Project;
use format::{Mode, Paths, Policy, Record, RepoPath, RepoPathBuf};
use gate::{Entry, Overlay, Snapshot, Violation};
use git::{Repo, Site};
use system::disk;

use super::index::{Index, lies_in};
use super::journal::Journal;
use super::stubs;
use crate::unix::files::{is_folder, is_there, make_folder, rewrite, written};
use crate::unix::text::{failing, has_sound_ledger};

/// Each file's new entry and bytes, or `None` if it goes.
type Changes = BTreeMap<RepoPathBuf, Option<(Entry, Vec<u8>)>>;

/// Returns whether it wrote anything.
pub fn follow(project: &Project, index: &Index, journal: &mut Journal) -> Result<bool> {
    // A squash, or a cherry-pick that is not committed, shows by the records that it has brought.
    let has_brought_records = index.entries.keys().any(|path| {
        Record::belongs_at(path)
            && !journal.agreed.contains_key(path)
            && !is_there(&project.site.root.join(path))
    });
    let mut changes = unwritten(project, index, journal, has_brought_records)?;
    // A plain `git reset` is meant to leave the files alone, and nothing tells it from a hard one.
    if !has_brought_records && was_reset(&project.site) && has_sound_ledger(project.verdict()?) {
        journal.agreed.retain(|path, _| !changes.contains_key(path));
        changes.clear();
    }
    let all = Paths::from_iter(changes.keys().cloned());
    keep_approved(project, &mut changes, journal)?;
    journal.refused = all
        .into_iter()
        .filter(|path| !changes.contains_key(path))
        .collect();
    journal.followed.extend(changes.keys().cloned());
    journal.save()?;

    let (root, mut emptied) = (&project.site.root, Vec::new());
    for (path, _) in changes.iter().filter(|(_, new)| new.is_none()) {
        let file = root.join(path);
        written(&file, fs::remove_file(&file))?;
        if index.roots.contains(path) {
            emptied.push((file.clone(), stubs::is_settings_file(&file)));
        }
        // A covered folder must stay, or its mount would go.
        for folder in path.parent().prefixes().rev() {
            if lies_in(folder.parent(), &index.roots) {
                let _ = fs::remove_dir(root.join(folder));
            }
        }
    }
    for (path, new) in &changes {
        if let Some((entry, bytes)) = new {
            write(&project.site, path, entry.mode, bytes)?;
            journal.agreed.insert(path.clone(), entry.clone());
        }
    }
    stubs::create(&project.site, emptied, journal)?;
    Ok(!changes.is_empty())
}

/// The files that the index has taken from a commit, while the disk has what was last agreed on.
fn unwritten(
    project: &Project,
    index: &Index,
    journal: &Journal,
    has_brought_records: bool,
) -> Result<Changes> {
    let (live, head) = (project.live()?, project.committed()?);
    let committed = index.committed(project)?;
    let mut changes = Changes::new();
    let noted = journal
        .agreed
        .keys()
        .filter(|path| lies_in(path, &index.roots));
    for path in noted.chain(index.entries.keys()) {
        let (agreed, staged) = (journal.agreed.get(path), index.entries.get(path));
        let is_passed_over = agreed == staged
            || [agreed, staged]
                .into_iter()
                .flatten()
                .any(|entry| entry.mode == Mode::Submodule)
            || index.in_conflict.contains(path)
            || journal
                .users_marks
                .as_ref()
                .is_some_and(|marks| marks.contains(path))
            || lies_in(path, &journal.open)
            || !path.is_plain()
            || !(has_brought_records || committed.iter().any(|tip| tip.get(path) == staged));
        if is_passed_over {
            continue;
        }
        let file = project.site.root.join(path);
        let is_absent = !is_there(&file) || (agreed.is_none() && stubs::is_empty_file(&file));
        let on_disk = if is_absent { None } else { live.entry(path)? };
        if on_disk.as_ref() == agreed {
            let load = |entry: &Entry| Ok((entry.clone(), head.load(path, entry, FILE_BYTES)?));
            let new: Option<Result<_>> = staged.map(load);
            changes.insert(path.clone(), new.transpose()?);
        }
    }
    Ok(changes)
}

/// Whether the last thing was a reset to another commit. An abort and a stash are resets to the same one.
fn was_reset(site: &Site) -> bool {
    let log = disk::read(&site.git_dir.join("logs/HEAD"), FILE_BYTES).unwrap_or_default();
    let last = log.trim_ascii_end().rsplit(|byte| *byte == b'\n').next();
    let last = String::from_utf8_lossy(last.unwrap_or_default());
    let mut commits = last.split(' ');
    last.contains("\treset: ") && commits.next() != commits.next()
}

fn keep_approved(project: &Project, changes: &mut Changes, journal: &Journal) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let mut after = Overlay::new(project.live()?, BTreeMap::new());
    for (path, new) in changes.iter() {
        match new {
            Some((entry, bytes)) => after.put(path, entry.clone(), bytes),
            None => after.remove(path),
        }
    }
    let verdict = project.judge(&after)?;
    let mut violations = verdict.violations.iter();
    // Files with no policy are judged by the default branch's, and must not take ours away.
    if !after.has(Policy::SIGNERS)? || !violations.all(|one| matches!(one, Violation::Unit { .. }))
    {
        changes.clear();
    }
    let failing = failing(&verdict, &journal.bans);
    changes.retain(|path, _| !failing.iter().any(|unit| unit.contains(path)));
    Ok(())
}

fn write(site: &Site, path: &RepoPath, mode: Mode, bytes: &[u8]) -> Result<()> {
    let file = site.root.join(path);
    if disk::is_behind_link(&site.root, path) {
        let error = Error::refused(format!("{path} lies behind a link"));
        return Err(error.help("replace the link with a folder"));
    }
    if is_folder(&file) {
        written(&file, fs::remove_dir(&file))?;
    } else if file.is_symlink() || (mode == Mode::Link && is_there(&file)) {
        written(&file, fs::remove_file(&file))?;
    } else if stubs::is_empty_file(&file) {
        let writable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
        written(&file, fs::set_permissions(&file, writable))?;
    }
    make_folder(&site.root.join(path.parent()))?;
    match mode {
        Mode::Link => written(&file, symlink(OsStr::from_bytes(bytes), &file)),
        _ => rewrite(&file, bytes, mode == Mode::Executable),
    }
}

/// Once no command runs, git writes those files again itself, with its line ends and filters.
pub fn finish(repo: &Repo, index: &Index, journal: &Journal) -> Result<()> {
    let (root, mut again) = (&repo.site().root, String::new());
    for path in &journal.followed {
        let on_disk =
            disk::read(&root.join(path), FILE_BYTES).and_then(|bytes| repo.blob_id(&bytes));
        match index.entries.get(path) {
            Some(entry) if on_disk.is_ok_and(|id| id == entry.id) => again += &format!("{path}\0"),
            Some(_) => {}
            None => {
                let folders = path.parent().prefixes().rev();
                for folder in folders.filter(|folder| !folder.is_top()) {
                    let _ = fs::remove_dir(root.join(folder));
                }
            }
        }
    }
    if !again.is_empty() {
        repo.ask(
            &["checkout-index", "--force", "--index", "-z", "--stdin"],
            &again,
        )?;
    }
    Ok(())
}

pub fn warning(project: &Project, journal: &Journal) -> Option<Error> {
    let first = journal.refused.first()?;
    let files = base::text::count(journal.refused.len(), "guarded file");
    let message =
        format!("git has other text for {files}, such as {first}, and it is not approved");
    let look = format!("{} diff -R -- {}", project.git(), quote(first));
    let warning =
        Error::refused(message).note("the disk keeps the signed text, which git shows as a change");
    Some(warning.help(format!("to see what was not written: {look}")))
}

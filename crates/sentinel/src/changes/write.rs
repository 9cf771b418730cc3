//! The door of every tool that writes a file that it names. The new bytes can mostly be told, and are judged.

use std::path::Path;

use base::limits::FILE_BYTES;
use checkout::Project;
use format::{Mode, RepoPath};
use gate::{Class, Overlay, Snapshot};
use system::{real_path, variable};

use super::promotion::{self, Outcome};
use super::{checkpoints, edit, proposing, unseen};
use crate::answer::{Check, Stop};
use crate::event::{Change, Edit, Event};
use crate::places::{Locator, Target};
use crate::{guard, opened};

pub fn check(event: &Event, changes: &[Change]) -> Check {
    let locator = Locator::new(event);
    for change in changes {
        let file = event.path(&change.path);
        if let Some(target) = locator.locate(&file)? {
            check_one(&target, &change.edit, &file)?;
        }
    }
    Ok(())
}

fn check_one(target: &Target, edit: &Edit, file: &Path) -> Check {
    match target {
        Target::Governed(governed) if opened::may_write(governed)? => Ok(()),
        Target::Governed(governed) => {
            let about = std::slice::from_ref(&governed.path);
            let Some(project) = Project::about(governed.site.clone(), about)? else {
                return Ok(());
            };
            let check = if matches!(governed.class, Class::Protected | Class::Policy) {
                protected(&project, &governed.path, edit::result(edit, file)?)
            } else if governed.class == Class::Scanned || unseen::is_draft(governed) {
                scanned(&project, &governed.path, edit, edit::result(edit, file)?)
            } else {
                unseen::refuse(target)
            };
            check.map_err(|stop| stop.at(&governed.site))
        }
        Target::Settings(path) => guard::settings(path, edit::result(edit, file)?),
        Target::OtherSettings(path) => guard::other_settings(path, edit::result(edit, file)?),
        Target::BoberConfig(path) => checkpoints::config(path, edit::result(edit, file)?),
        Target::GitHooks(path) if guard::keeps_hooks(path, edit::result(edit, file)?) => Ok(()),
        _ => unseen::refuse(target),
    }
}

/// A file that is only scanned may get any text that hides nothing.
fn scanned(project: &Project, path: &RepoPath, edit: &Edit, result: Option<Vec<u8>>) -> Check {
    let live = project.live()?;
    let bytes = match result {
        Some(bytes) => bytes,
        None => {
            // The new text is judged also where the old is no regular file, such as a link.
            let old = live.read(path, FILE_BYTES).unwrap_or_default();
            let new = edit::new_text(edit)?;
            [old.as_deref().unwrap_or(b""), b"\n", new.as_bytes()].concat()
        }
    };
    let mut after = Overlay::new(&live, Default::default());
    after.write(path, Mode::Plain, &bytes);
    // The overlay has a copy, and the file may be large.
    drop(bytes);
    let finding = project.hidden_text_added(path, &project.repo.tree_of(project.head)?, &after)?;
    finding.map_or(Ok(()), |finding| Err(Stop::for_finding(&finding)))
}

/// A guarded file may be written only with bytes that the Owner has signed for it.
fn protected(project: &Project, path: &RepoPath, result: Option<Vec<u8>>) -> Check {
    let mut denial = proposing::denial(project, path)?;
    let full = project.site.root.join(path);
    // Through a link the bytes would land in another file.
    let is_judged = real_path(&full) == full && !project.is_installed(path)? && !denial.is_general;
    let Some(bytes) = result.filter(|_| is_judged) else {
        return Err(Stop::for_finding(&denial));
    };
    let bytes = project.live()?.as_stored(path, bytes)?;
    if project.approved_file(path)?.as_ref() == Some(&bytes) {
        return Ok(());
    }
    if let Some(sha) = variable(promotion::VARIABLE) {
        match promotion::of_write(project, &sha, path, &bytes)? {
            Outcome::Allowed => return Ok(()),
            Outcome::Refused(finding) => denial = *finding,
            Outcome::Unrelated(why) => {
                let note = format!("{} does not allow it: {why}", promotion::VARIABLE);
                denial.notes.push(note);
            }
        }
    }
    Err(Stop::for_finding(&denial))
}

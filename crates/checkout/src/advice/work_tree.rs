//! The ways out of an edit in a checkout's work tree or its index.

use std::path::Path;

use base::error::{Error, Result};
use base::text::quote;
use format::File;
use format::{INSTALLED, Mode, RepoPath, RepoPathBuf};
use gate::Layout;
use gate::{Class, Snapshot};

use super::Adviser;
use super::commands::{selector, sign_command, ways_with_ignored};
use super::edits::Edit;
use crate::installed::is_installed_text;
use crate::{Finding, Project, Rule, WorkTree};

impl Adviser<'_> {
    pub(super) fn advise_in(
        self,
        project: &Project,
        finding: &mut Finding,
        edit: &Edit,
    ) -> Result<()> {
        if self.repo.is_none() {
            return Ok(());
        }
        if edit.unit.path().is_within(INSTALLED) {
            finding.help.extend(dropping_from_own(project, edit)?);
            return Ok(());
        }
        let live = project.live()?;
        if let Some(cause) = partly_checked_out(project, &live, finding)? {
            finding.message = format!("{} is only partly checked out", finding.unit);
            (finding.notes, finding.help) = (vec![cause.message], cause.help);
            return Ok(());
        }
        let paths = Vec::from_iter(finding.paths.iter().filter(|path| path.is_plain()).cloned());
        if let Err(cause) = paths
            .iter()
            .try_for_each(|path| live.require_not_in_lfs(path))
        {
            finding.notes.push(cause.message);
            finding.help.extend(cause.help);
        }
        let mut all = paths.iter();
        if !paths.is_empty()
            && all.all(|path| edit.adds(path) && live.dependencies_at(path).is_some())
        {
            finding.help.push(self.untracking(&paths));
            return Ok(());
        }
        let ignored = self.new_and_ignored(project, edit, &paths)?;
        if let Some(first) = ignored.first() {
            let note = format!("git ignores {first}, so no proposal takes it in");
            finding.notes.push(note);
            if is_installed_text(edit.found.files.keys(), &ignored.iter().cloned().collect()) {
                let sign = sign_command(edit.unit);
                finding
                    .help
                    .push(format!("the Owner signs it as it is installed: {sign}"));
            }
            finding
                .help
                .extend(ways_with_ignored(&self.git(), &ignored));
        }
        let is_all_ignored = !ignored.is_empty() && ignored.len() == finding.paths.len();
        if !is_all_ignored && finding.rule != Rule::Unreadable {
            finding.help.push(keeping(project, edit));
        }
        finding.help.extend(self.dropping(project, edit, &paths)?);
        if is_only_named(project, edit.unit.path()).unwrap_or(false) {
            let note = "it is guarded because a guarded file imports it or runs it";
            finding.notes.push(note.to_owned());
            let path = quote(edit.unit.path());
            finding.help.push(format!(
                "if it holds no instructions: skill-patch propose --policy --leave-out {path}"
            ));
        }
        Ok(())
    }

    /// The files that an edit adds to a unit's text, and that git ignores.
    fn new_and_ignored(
        self,
        project: &Project,
        edit: &Edit,
        paths: &[RepoPathBuf],
    ) -> Result<Vec<RepoPathBuf>> {
        let mut found = Vec::new();
        for path in paths.iter().filter(|path| edit.adds(path)) {
            if project.layout().classify(path, Mode::Plain) == Class::Protected
                && self
                    .asked
                    .ignored(&project.repo, self.verdict)?
                    .contains(path)
            {
                found.push(path.clone());
            }
        }
        Ok(found)
    }

    /// The way back to what is approved. What is not committed goes to the stash.
    fn dropping(
        self,
        project: &Project,
        edit: &Edit,
        paths: &[RepoPathBuf],
    ) -> Result<Option<String>> {
        let (Some(approved), Some(_)) = (&edit.approved, project.head) else {
            return Ok(None);
        };
        let (live, head) = (project.live()?, project.committed()?);
        let index = self.asked.index(&project.repo, self.verdict)?;
        let (mut edited, mut to_restore) = (Vec::new(), Vec::new());
        for path in paths {
            let (found, committed) = (live.entry(path)?, head.entry(path)?);
            let mut versions = found.iter().chain(index.get(path));
            let is_edited = versions.any(|entry| Some(entry) != committed.as_ref());
            let in_head = match &committed {
                Some(entry) => Some((entry.mode, head.digest(path, entry)?)),
                None => None,
            };
            let wanted = approved
                .files
                .get(path)
                .map(|file| (file.mode, file.digest));
            if is_edited {
                edited.push(path.clone());
            }
            if !is_edited || in_head != wanted {
                to_restore.push(path.clone());
            }
        }
        let mut commands = Vec::from_iter((!edited.is_empty()).then(|| self.stash(&edited)));
        commands.extend(self.restoring(edit, &to_restore)?);
        if commands.is_empty() {
            return Ok(None);
        }
        // Git sets nothing aside while any file is in conflict.
        let wait = match self.asked.has_conflicts(&project.repo)? {
            true => "once the conflicts are resolved, ",
            false => "",
        };
        Ok(Some(format!("{wait}to drop it: {}", commands.join(" && "))))
    }
}

/// The way back for a person's own skill. No stash can hold its edits, so a copy is kept in the store.
pub(super) fn dropping_from_own(project: &Project, edit: &Edit) -> Result<Option<String>> {
    let skill = project
        .own_skills()
        .find(|(_, skill)| skill.unit == *edit.unit);
    let (Some((_, skill)), Some(approved)) = (skill, &edit.approved) else {
        return Ok(None);
    };
    let aside = project.site.state(&format!(
        "dropped-{:.12}",
        edit.found.digest_as(edit.unit).to_string()
    ));
    let quoted = |path: &Path| quote(&path.to_string_lossy());
    let make_room = |file: &Path| format!("mkdir -p {}", quoted(file.parent().unwrap_or(file)));
    if approved.is_empty() {
        let [folder, aside] = [quoted(&skill.folder), quoted(&aside)];
        return Ok(Some(format!(
            "or, to drop it, the user runs: mv {folder} {aside}"
        )));
    }
    let (git, tree) = (project.git(), project.repo.store(approved)?);
    let mut commands = Vec::new();
    for (path, old, new) in approved.changes(&edit.found) {
        let (place, copy) = (skill.file(path), aside.join(path));
        let file = quoted(&place);
        commands.extend(match new {
            Some(_) => [make_room(&copy), format!("cp {file} {}", quoted(&copy))],
            // A link that leads nowhere may be in its place.
            None => [make_room(&place), format!("rm -f {file}")],
        });
        commands.push(match old {
            Some(_) => format!(
                "{git} cat-file blob {} > {file}",
                quote(&format!("{tree}:{path}"))
            ),
            None => format!("rm {file}"),
        });
        // The signed text keeps no modes.
        let is_script = new.is_none()
            && old
                .and_then(File::text)
                .is_some_and(|text| text.starts_with("#!"));
        commands.extend(is_script.then(|| format!("chmod +x {file}")));
    }
    Ok(Some(format!(
        "or, to drop it, the user runs: {}",
        commands.join(" && ")
    )))
}

/// Such a file looks like any other, so a refusal says why it is guarded.
fn is_only_named(project: &Project, path: &RepoPath) -> Result<bool> {
    let layout = project.layout();
    Ok(layout.reach.folder_above(path).is_none()
        && layout.links.target_above(path).is_none()
        && layout.needs_approval(path, Mode::Plain)
        && !Layout::new(&project.policy()?.settings).needs_approval(path, Mode::Plain))
}

/// The report on a sparse checkout that holds only a part of a skill, if that is the cause.
fn partly_checked_out(
    project: &Project,
    live: &WorkTree,
    finding: &Finding,
) -> Result<Option<Error>> {
    for path in &finding.paths {
        if project.repo.is_left_out(path)? && !live.has(path)? {
            return Ok(live.require_whole(&finding.unit).err());
        }
    }
    Ok(None)
}

/// A proposal is a diff, so it needs an approved text to start from.
fn keeping(project: &Project, edit: &Edit) -> String {
    if project.head.is_none() {
        return "to keep it, the Owner signs the root anew: skill-patch init".to_owned();
    }
    if edit.approved.is_none() {
        return format!("to keep it, the Owner runs: {}", sign_command(edit.unit));
    }
    let propose = format!("skill-patch propose {} --worktree", selector(edit.unit));
    format!("to keep it, make it a proposal: {propose}")
}

//! Where a proposal's new content comes from.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use checkout::Project;
use format::diff::Diff;
use format::{Content, File, Mode, Paths, Policy, RepoPath, RepoPathBuf, SKILL_FILE, Unit};
use owner::proposals::{Rejection, Request, in_place, revert};
use setup::blocks::{text_to_edit, with_lines};
use system::{disk, terminal};

use super::{Source, ignore, lessons};

/// Sets the request's `after`, and a rationale for when the user gives none.
pub fn fill(project: &Project, source: &Source, request: &mut Request) -> Result<()> {
    let unit = request.unit.clone();
    let needs_target = source.delete || !source.lessons.is_empty();
    if needs_target && request.before.is_empty() {
        let error = Error::refused(format!("there is nothing approved at {unit}"))
            .help("check the path: skill-patch status");
        return Err(Rejection::no_target(error).record(project, unit.slug()));
    }
    request.rationale = "None given.".to_owned();
    if let Some(id) = &source.revert {
        return revert::fill(project, id, request);
    }
    if let Some(copy) = source.from.as_ref().filter(|it| it.is_dir()) {
        request.after = folder(project, request, copy)?;
        leave_out_ignored(project, request, Some(copy))?;
    } else if let Some(copy) = &source.from {
        request.after = file(project, request, copy)?;
    } else if let Some(patch) = &source.patch {
        request.after = patched(request, patch).map_err(|error| error.in_file(patch.display()))?;
    } else if source.worktree {
        request.after = in_place::lift(project, &unit, &request.before)?;
        leave_out_ignored(project, request, None)?;
    } else if source.delete {
        request.after = Content::default();
    } else if !source.ignore.is_empty() {
        ignore::fill(project, &source.ignore, request)?;
    } else {
        lessons::fold(project, &source.lessons, request)?;
    }
    project.require_not_ignored(project.ignored_in_change(
        &unit,
        &request.before,
        &request.after,
    )?)
}

/// Leaves out the files that git ignores, here or by the rules in the copy that they came from.
fn leave_out_ignored(project: &Project, request: &mut Request, copy: Option<&Path>) -> Result<()> {
    let Request {
        unit,
        before,
        after,
        ..
    } = &*request;
    let mut ignored = project.ignored_in_change(unit, before, after)?;
    if let (Some(copy), Unit::Path(top)) = (copy, unit) {
        let added = after
            .files
            .keys()
            .filter(|it| !before.files.contains_key(*it));
        let inside = added.filter_map(|path| path.get(top.len() + 1..).map(RepoPath::new));
        let rules = project
            .repo
            .ignore_rules_in(copy, &inside.collect::<Vec<_>>())?;
        ignored.extend(rules.keys().map(|path| top.join(path)));
    }
    // Without its main file, what is left would be no skill.
    if ignored.contains(&main_file(request)) {
        return project.require_not_ignored(ignored);
    }
    for path in ignored.iter().take(limits::PRINTED_FINDINGS) {
        terminal::warn(&Error::input(format!(
            "git ignores {path}, so it is left out"
        )));
    }
    for path in &ignored {
        match request.before.files.get(path) {
            Some(approved) => request.after.files.insert(path.clone(), approved.clone()),
            None => request.after.files.remove(path),
        };
    }
    if copy.is_none() {
        keep_ignored(project, request, &ignored)?;
    }
    Ok(())
}

/// The file that stands for a unit: a skill's SKILL.md, or the protected file itself.
pub(super) fn main_file(request: &Request) -> RepoPathBuf {
    let path = request.unit.path();
    let is_file = request.before.files.contains_key(path)
        || (request.before.is_empty() && !is_skill_folder(path));
    if is_file {
        path.to_owned()
    } else {
        path.join(SKILL_FILE)
    }
}

/// For a unit that does not exist yet, only its name can tell.
fn is_skill_folder(path: &RepoPath) -> bool {
    let extension = Path::new(path.as_str())
        .extension()
        .and_then(|extension| extension.to_str());
    checkout::known_skill_folders().root_of(path).is_some()
        && !matches!(
            extension,
            Some("md" | "txt" | "json" | "yaml" | "yml" | "toml")
        )
}

fn file(project: &Project, request: &Request, copy: &Path) -> Result<Content> {
    let name = copy.file_name().unwrap_or_default().to_string_lossy();
    let path = match (&request.unit, name.rsplit('.').next()) {
        (Unit::Policy, Some("txt")) => Policy::SIGNERS.to_owned(),
        (Unit::Policy, Some("asc")) => Policy::KEYS.join(&name),
        (Unit::Policy, _) => Policy::SETTINGS.to_owned(),
        _ => main_file(request),
    };
    let bytes = project
        .live()?
        .as_stored(&path, disk::read_argument(copy, limits::FILE_BYTES)?)?;
    let mut after = request.before.clone();
    let mode = after
        .files
        .get(&path)
        .map(|file| file.mode)
        .filter(|mode| mode.is_regular());
    after
        .files
        .insert(path, File::new(mode.unwrap_or(Mode::Plain), bytes));
    Ok(after)
}

/// A copy of the skill's folder, or for the policy of `.claude`.
fn folder(project: &Project, request: &Request, copy: &Path) -> Result<Content> {
    let unit = &request.unit;
    let live = project.live()?;
    let mut after = Content::default();
    let top = unit.path().to_owned();
    let needed = if *unit == Unit::Policy {
        Policy::SIGNERS.file_name()
    } else {
        SKILL_FILE
    };
    if !copy.join(needed).exists() {
        return Err(Error::input(format!("{} has no {needed}", copy.display()))
            .help(format!("name an edited copy of {top}")));
    }
    let mut pending = vec![(copy.to_owned(), top)];
    while let Some((folder, inside)) = pending.pop() {
        for name in disk::names_in(&folder)
            .into_iter()
            .filter(|name| name != ".git")
        {
            let source = folder.join(&name);
            let path = inside.join(&name);
            let fail = |error| disk::failed("read", &source, &error);
            let metadata = source.symlink_metadata().map_err(fail)?;
            let mode = live.mode_of(&path, &metadata)?;
            let is_vendored = || request.before.files.keys().any(|it| it.is_within(&path));
            if !metadata.is_file() && live.dependencies_at(&path).is_some() && !is_vendored() {
                continue;
            }
            if metadata.is_dir() {
                pending.push((source, path));
            } else if project.layout().belongs(unit, &path, mode) {
                let bytes = match mode {
                    Mode::Link => source
                        .read_link()
                        .map_err(fail)?
                        .into_os_string()
                        .into_encoded_bytes(),
                    _ => live.as_stored(&path, disk::read(&source, limits::FILE_BYTES)?)?,
                };
                after.files.insert(path, File::new(mode, bytes));
            }
        }
    }
    Ok(after)
}

/// A patch may name its files from the top of the repository, from the skill's folder, or by a copy's name.
fn patched(request: &Request, patch: &Path) -> Result<Content> {
    let top = request.unit.path();
    let locate = |old: &str, new: &str| {
        let tails = |path: &str| -> Vec<RepoPathBuf> {
            let starts = [0]
                .into_iter()
                .chain(path.match_indices('/').map(|(at, _)| at + 1));
            starts
                .map(|start| RepoPathBuf::new(&path[start..]))
                .collect()
        };
        let all = [tails(old), tails(new)].concat();
        let in_unit = all.iter().find(|tail| request.unit.contains(tail)).cloned();
        let elsewhere = checkout::known_skill_folders()
            .root_of(RepoPath::new(new))
            .map(|_| RepoPathBuf::new(new));
        let existing = || {
            all.iter()
                .map(|tail| top.join(tail))
                .find(|path| request.before.files.contains_key(path))
        };
        let guess = || {
            if old == new {
                top.join(new)
            } else {
                main_file(request)
            }
        };
        Ok(in_unit
            .or(elsewhere)
            .or_else(existing)
            .unwrap_or_else(guess))
    };
    let diff = Diff::from_patch_file(
        &disk::read_argument(patch, limits::PROPOSAL_BYTES)?,
        &locate,
    )?;
    diff.apply_where_it_fits(&request.before).map_err(|error| {
        error
            .note(format!(
                "it does not fit {} as approved, line ends included",
                request.unit
            ))
            .help("make the change in a copy, and propose that with --from")
    })
}

/// A `.gitignore` among the edits is put back like any other. The files that it hid must stay
/// hidden, so they go into this clone's own list.
fn keep_ignored(project: &Project, request: &Request, ignored: &Paths) -> Result<()> {
    let mut changes = request.before.changes(&request.after).into_iter();
    if ignored.is_empty() || !changes.any(|(path, ..)| path.file_name() == ".gitignore") {
        return Ok(());
    }
    let line = |path: &RepoPathBuf| format!("/{}\n", glob::Pattern::escape(path));
    let lines: String = ignored.iter().map(line).collect();
    let list = project.site.common_dir().join("info/exclude");
    disk::replace(
        &list,
        with_lines(&text_to_edit(&list)?, &lines).as_bytes(),
        0o666,
    )
}

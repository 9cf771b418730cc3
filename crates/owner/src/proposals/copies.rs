//! A draft's new text from an edited copy or a patch, without the files that git ignores.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use checkout::{Project, could_be_skill, known_skill_folders};
use format::diff::Diff;
use format::{Content, File, Mode, Paths, Policy, RepoPath, RepoPathBuf, SKILL_FILE, Unit};
use system::disk;

use super::drafting::Request;

/// The file that stands for a unit: a skill's SKILL.md, or the protected file itself.
pub(super) fn main_file(unit: &Unit, approved: &Content) -> RepoPathBuf {
    let path = unit.path();
    let is_new = approved.within(unit).is_empty();
    if approved.files.contains_key(path) || is_new && !is_skill_folder(path) {
        path.to_owned()
    } else {
        path.join(SKILL_FILE)
    }
}

/// For a unit that does not exist yet, only its name can tell.
fn is_skill_folder(path: &RepoPath) -> bool {
    let endings = [".md", ".txt", ".json", ".yaml", ".yml", ".toml"];
    could_be_skill(path) && !endings.iter().any(|ending| path.ends_with(ending))
}

/// A copy of the unit's main file. For the policy, its ending says which of the files it is.
pub(super) fn of_file(project: &Project, copy: &Path, mut request: Request) -> Result<Request> {
    let name = base::text::file_name(&system::platform::spelled(copy)).to_owned();
    let path = match (&request.unit, name.rsplit('.').next()) {
        (Unit::Policy, Some("txt")) => Policy::SIGNERS.to_owned(),
        (Unit::Policy, Some("asc")) => Policy::KEYS.join(&name),
        (Unit::Policy, _) => Policy::SETTINGS.to_owned(),
        (unit, _) => main_file(unit, &request.before),
    };
    let bytes = disk::read_argument(copy, limits::FILE_BYTES)?;
    let bytes = project.live()?.as_stored(&path, bytes)?;
    let mode = match request.before.files.get(&path) {
        Some(old) if old.mode.is_regular() => old.mode,
        _ => Mode::Plain,
    };
    request.after.files.insert(path, File::new(mode, bytes));
    Ok(request)
}

/// A copy of the skill's folder, or for the policy of `.claude`.
pub(super) fn of_folder(project: &Project, copy: &Path, blank: Request) -> Result<Request> {
    let needed = match blank.unit {
        Unit::Policy => Policy::SIGNERS.file_name(),
        Unit::Path(_) => SKILL_FILE,
    };
    if !copy.join(needed).exists() {
        return Err(Error::input(format!("{} has no {needed}", copy.display()))
            .help(format!("name an edited copy of {}", blank.unit.path())));
    }
    let after = files_in(project, copy, &blank)?;
    let request = Request { after, ..blank };
    let mut ignored = ignored_in(project, &request)?;
    // The copy may lie in another repository, whose rules keep a secret out of that one.
    if let Unit::Path(top) = &request.unit {
        let paths = request.after.files.keys();
        let added = paths.filter(|path| !request.before.files.contains_key(*path));
        let inside = added.filter_map(|path| path.get(top.len() + 1..).map(RepoPath::new));
        let rules = project
            .repo
            .ignore_rules_in(copy, &Vec::from_iter(inside))?;
        ignored.extend(rules.keys().map(|path| top.join(path)));
    }
    leaving_out(project, ignored, request)
}

fn files_in(project: &Project, copy: &Path, request: &Request) -> Result<Content> {
    let (live, unit) = (project.live()?, &request.unit);
    let layout = project
        .layout()
        .marking([unit.path().join(SKILL_FILE).as_path()].into_iter());
    let mut found = Content::default();
    let mut pending = vec![(copy.to_owned(), unit.path().to_owned())];
    while let Some((folder, inside)) = pending.pop() {
        for name in names_in(&folder)?.iter().filter(|name| *name != ".git") {
            let (source, path) = (folder.join(name), inside.join(name));
            let failed = |error| disk::failed("read", &source, &error);
            let metadata = source.symlink_metadata().map_err(failed)?;
            let mode = live.mode_of(&path, &metadata)?;
            // Installed dependencies are left behind, unless the approved text has them too.
            let mut approved = request.before.files.keys();
            if !metadata.is_file()
                && live.dependencies_at(&path).is_some()
                && !approved.any(|file| file.is_within(&path))
            {
                continue;
            }
            if metadata.is_dir() {
                pending.push((source, path));
            } else if layout.belongs(unit, &path, mode) {
                let bytes = if mode == Mode::Link {
                    let target = source.read_link().map_err(failed)?;
                    target.into_os_string().into_encoded_bytes()
                } else {
                    live.as_stored(&path, disk::read(&source, limits::FILE_BYTES)?)?
                };
                found.files.insert(path, File::new(mode, bytes));
            }
        }
    }
    Ok(found)
}

/// A folder that cannot be read is an error. Taken for empty, it would delete its files from the skill.
pub(super) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let names = std::fs::read_dir(folder).and_then(|entries| {
        let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.collect()
    });
    names.map_err(|error| disk::failed("read", folder, &error))
}

/// The files that a request writes, although git ignores them.
pub(super) fn ignored_in(project: &Project, request: &Request) -> Result<Paths> {
    let mut ignored = Paths::new();
    for (unit, edit) in request.edits() {
        ignored.extend(project.ignored_in_change(unit, &edit.before, &edit.after)?);
    }
    Ok(ignored)
}

/// The request with each ignored file as it is approved.
pub(super) fn leaving_out(
    project: &Project,
    ignored: Paths,
    mut request: Request,
) -> Result<Request> {
    // Without its main file, what is left would be no skill.
    for unit in request.units() {
        if ignored.contains(&main_file(unit, &request.before)) {
            let own = ignored.iter().filter(|path| unit.contains(path));
            project.require_not_ignored(own.cloned().collect())?;
        }
    }
    for path in &ignored {
        match request.before.files.get(path) {
            Some(approved) => request.after.files.insert(path.clone(), approved.clone()),
            None => request.after.files.remove(path),
        };
    }
    request.left_out = ignored;
    Ok(request)
}

pub(super) fn patched(patch: &Path, blank: Request) -> Result<Request> {
    let bytes = disk::read_argument(patch, limits::PROPOSAL_BYTES)?;
    let diff = Diff::from_patch_file(&bytes, &|old, new| Ok(file_meant(old, new, &blank)))?;
    let after = diff.apply_where_it_fits(&blank.before).map_err(|error| {
        let unit = &blank.unit;
        let note = format!("it does not fit {unit} as approved, line ends included");
        let help = "make the change in a copy, and propose that with --from";
        error.note(note).help(help)
    })?;
    Ok(Request { after, ..blank })
}

/// The file that a patch means by its two names for one. They may start at the top of the
/// repository (`a/.claude/skills/pdf/ocr.sh`) or at the skill (`ocr.sh`), or be those of two copies
/// of its main file (`old.md` and `new.md`).
fn file_meant(old: &str, new: &str, request: &Request) -> RepoPathBuf {
    let Request { unit, before, .. } = request;
    let tails = Vec::from_iter(tails_of(old).chain(tails_of(new)));
    if let Some(in_unit) = tails.iter().find(|tail| unit.contains(tail)) {
        return (*in_unit).to_owned();
    }
    // A file of another skill keeps its name, so that the change is refused and not misplaced.
    if known_skill_folders().root_of(RepoPath::new(new)).is_some() {
        return RepoPathBuf::new(new);
    }
    let mut inside = tails.iter().map(|tail| unit.path().join(tail));
    match inside.find(|path| before.files.contains_key(path)) {
        Some(existing) => existing,
        None if old == new => unit.path().join(new),
        None => main_file(unit, before),
    }
}

/// `a/b/c`, `b/c` and `c`.
fn tails_of(path: &str) -> impl Iterator<Item = &RepoPath> {
    std::iter::successors(Some(path), |path| Some(path.split_once('/')?.1)).map(RepoPath::new)
}

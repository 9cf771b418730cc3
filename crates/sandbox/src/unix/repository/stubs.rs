//! A mount needs something to lie on. So each guarded place at the top of the work tree that is
//! missing gets a **stub**: an empty folder, which git does not see, or an empty read-only file.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::limits::FILE_BYTES;
use checkout::{Project, home};
use format::clients::{Kind, of_all};
use format::{Policy, RepoPath};
use git::Site;
use setup::settings;

use super::index::pattern;
use super::journal::Journal;
use crate::unix::SUBSTITUTES;
use crate::unix::cover::Cover;
use crate::unix::files::{is_folder, is_there, make_folder, read_exactly, replace_exactly};
use crate::unix::session::Opening;
use crate::unix::text::Text;

/// Other programs keep files here too, so only the guarded places in these are covered.
const SHARED_FOLDERS: [&str; 3] = [".claude", ".github", ".vscode"];

/// Where the clients look at the top of a work tree. For a place in a folder that is missing, this
/// is that folder.
pub fn places(project: &Project, opening: &Opening, journal: Option<&Journal>) -> Vec<PathBuf> {
    let (layout, root) = (project.layout(), &project.site.root);
    if home::is_store(&project.site) {
        return Vec::new();
    }
    let kinds: [Kind; 5] = [
        |places| places.texts,
        |places| places.instructions,
        |places| places.settings,
        |places| places.scripts,
        |places| places.manifests,
    ];
    let known: Vec<&str> = kinds.into_iter().flat_map(of_all).collect();
    let known = known.into_iter().map(RepoPath::new);
    let guarded = known.chain(layout.skill_folders.iter());
    let guarded = guarded.filter(|place| layout.judges(place));
    let is_missing = |folder: &Path| {
        let holds_draft = matches!(opening, Opening::Draft(open) if open.starts_with(folder));
        let is_stub = journal.is_some_and(|journal| journal.stubs.contains_key(folder));
        (is_stub || !is_there(folder))
            && !holds_draft
            && !SHARED_FOLDERS.iter().any(|name| folder == root.join(name))
    };
    let mut places = Vec::new();
    for place in guarded.chain([Policy::KEYS]) {
        let steps = place.prefixes().filter(|step| !step.is_top());
        let mut steps = steps.map(|step| root.join(step));
        // Behind a link or a file there is nothing of this repository's.
        match steps.find(|step| is_missing(step) || (is_there(step) && !is_folder(step))) {
            Some(step) if is_missing(&step) || step == root.join(place) => places.push(step),
            Some(_) => {}
            None => places.push(root.join(place)),
        }
    }
    places
}

/// Makes a stub for each cover that has nothing to lie on, and the folder of a new skill.
pub fn make(
    project: &Project,
    opening: &Opening,
    text: &Text,
    journal: &mut Journal,
) -> Result<()> {
    let site = &project.site;
    let mut wanted = Vec::new();
    if let Opening::Draft(folder) = opening {
        wanted.push((folder.clone(), false));
    }
    if SUBSTITUTES && !home::is_store(site) {
        let covers = text.shown.covers.iter();
        for (path, _) in covers.filter(|(_, cover)| **cover == Cover::Text) {
            if path.starts_with(&site.root) && !is_left_out(project, path)? {
                wanted.push((path.clone(), text.has_file(path) || is_settings_file(path)));
            }
        }
        wanted.push((site.root.join(settings::LOCAL), true));
        if site.has_git() {
            wanted.push((site.common_dir().join("hooks"), false));
            wanted.push((site.git_dir.join("info/sparse-checkout"), true));
        }
    }
    create(site, wanted, journal)
}

/// Git would take a stub there for the user's change.
fn is_left_out(project: &Project, path: &Path) -> Result<bool> {
    let path = project.site.relative(path);
    path.map_or(Ok(false), |path| project.repo.is_left_out(&path))
}

/// A client fails on a folder in the place of its settings. The gate passes over an empty file there.
pub fn is_settings_file(path: &Path) -> bool {
    let mut known = of_all(|places| places.settings).into_iter();
    path.extension().is_some() && known.any(|place| path.ends_with(place))
}

/// `wanted` has each path, and whether it is a file.
pub fn create(site: &Site, wanted: Vec<(PathBuf, bool)>, journal: &mut Journal) -> Result<()> {
    let mut new = BTreeMap::new();
    for (path, is_file) in wanted {
        for step in path.ancestors().take_while(|step| !is_there(step)) {
            new.entry(step.to_owned())
                .or_insert(is_file && step == path);
        }
    }
    journal.stubs.extend(new.clone());
    journal.save()?;
    for (path, is_file) in new {
        // What we may not make there, the command may not make either.
        let _ = match is_file {
            true => (OpenOptions::new().write(true).create_new(true).mode(0o444))
                .open(path)
                .map(drop),
            false => fs::create_dir(path),
        };
    }
    exclude(site, journal)
}

/// Makes those again that have gone from the disk, as by `git clean` outside.
pub fn renew(site: &Site, journal: &mut Journal) -> Result<()> {
    create(site, Vec::from_iter(journal.stubs.clone()), journal)
}

pub fn is_empty_file(path: &Path) -> bool {
    let found = path.symlink_metadata();
    found.is_ok_and(|found| found.is_file() && found.len() == 0 && found.permissions().readonly())
}

/// Has git ignore the files that are still stubs, so that nobody commits one.
fn exclude(site: &Site, journal: &mut Journal) -> Result<()> {
    let files = journal.stubs.keys();
    let files = files.filter(|stub| is_empty_file(stub) && !stub.starts_with(&site.git_dir));
    let patterns = files.filter_map(|file| Some(pattern(&site.relative(file)?)));
    let mut lines = String::from_iter(patterns);
    if !lines.is_empty() {
        let root = site.root.to_string_lossy();
        lines = format!(
            "\n# While `skill-patch run` lasts in {}\n{lines}",
            root.escape_debug()
        );
    }
    if lines == journal.excluded || !site.has_git() {
        return Ok(());
    }
    let file = site.common_dir().join("info/exclude");
    // A link, or a file that is not UTF-8, could not be written back as it was.
    let Ok(Ok(old)) = read_exactly(&file, FILE_BYTES).map(String::from_utf8) else {
        return Ok(());
    };
    let new = old.replacen(&journal.excluded, "", 1) + &lines;
    make_folder(&site.common_dir().join("info"))?;
    replace_exactly(&file, new.as_bytes())?;
    journal.excluded = lines;
    journal.save()
}

/// Removes those that are still empty. Any other has become somebody's own.
pub fn remove(site: &Site, journal: &mut Journal) -> Result<()> {
    for stub in std::mem::take(&mut journal.stubs).keys().rev() {
        let _ = match is_empty_file(stub) {
            true => fs::remove_file(stub),
            false => fs::remove_dir(stub),
        };
    }
    exclude(site, journal)
}

//! The text that a view is to have of a work tree. Each file is compared with what the gate judged,
//! so a change between the verdict and the copy cannot get in.

mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use base::text::is_dotenv;
use checkout::{Installed, Project, WorkTree, own_skills};
use format::{Content, Digest, FOLDER, INSTALLED, Mode, Policy, RepoPath, Unit};
use gate::{Class, Entries, Entry, Verdict, Violation};
use serde::{Deserialize, Serialize};
use system::{disk, real_path};
use walkdir::WalkDir;

use crate::unix::cover::{self, Cover, Covers};
use crate::unix::files::is_folder;
use crate::unix::session::Opening;

/// What a package manager or a client adds to installed text.
const DEPENDENCIES: [&str; 3] = ["node_modules", ".venv", ".git"];
/// What a client writes there as it runs.
const CLIENTS_OWN: [&str; 2] = [".system", ".in_use"];

/// What the view shows of one work tree.
#[derive(Default, Serialize, Deserialize)]
pub struct Shown {
    pub covers: Covers,
    /// The files and folders on the disk whose change is a reason to look again.
    pub watched: BTreeSet<PathBuf>,
}

enum Item {
    Folder,
    Link(Vec<u8>),
    File {
        bytes: Vec<u8>,
        is_executable: bool,
    },
    /// One that no signature covers byte for byte, or that is too large to hold.
    AsOnDisk,
}

/// The text that the view is to have, by full paths.
pub struct Text<'a> {
    project: &'a Project,
    live: WorkTree<'a>,
    open: Option<&'a Path>,
    items: BTreeMap<PathBuf, Item>,
    pub shown: Shown,
    /// The guarded files and the ledger's, as the disk has them.
    pub on_disk: Entries,
}

/// The units that no view may show as some files have them.
pub fn failing<'a>(verdict: &'a Verdict, bans: &BTreeSet<Digest>) -> BTreeSet<&'a Unit> {
    let flawed = verdict.violations.iter().filter_map(|found| match found {
        Violation::Unit { unit, .. } => Some(unit),
        _ => None,
    });
    let units = verdict.units.iter();
    let banned = units.filter_map(|(unit, found)| bans.contains(&found.digest).then_some(unit));
    flawed.chain(banned).collect()
}

/// Whether the ledger as a whole is in order, so that the verdict on each unit means something.
pub fn has_sound_ledger(verdict: &Verdict) -> bool {
    let mut violations = verdict.violations.iter();
    violations
        .all(|found| matches!(found, Violation::Unit { .. }) || !found.bears_on(&Unit::Policy))
}

impl<'a> Text<'a> {
    /// `places` are covered whether or not any text lies there.
    pub fn of(
        project: &'a Project,
        opening: &'a Opening,
        bans: &BTreeSet<Digest>,
        places: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let mut text = Self {
            project,
            live: project.live()?,
            open: match opening {
                Opening::Draft(folder) => Some(folder),
                _ => None,
            },
            items: BTreeMap::new(),
            shown: Shown::default(),
            on_disk: Entries::new(),
        };
        for place in places {
            text.cover(place);
        }
        for place in own_skills::places(&project.site) {
            cover::add(&mut text.shown.covers, &place.folder, Cover::Text);
        }
        text.add_units(opening, bans)?;
        text.add_ledger()?;
        text.shown.covers = cover::outermost(std::mem::take(&mut text.shown.covers));
        let covered = text.shown.covers.iter();
        let roots = covered.filter_map(|(root, cover)| (*cover == Cover::Text).then_some(root));
        for root in Vec::from_iter(roots.cloned()) {
            text.add_unsigned(&root);
        }
        if let Some(folder) = text.open {
            text.lay_over(folder, Cover::Open);
        }
        text.add_empty_folders();
        Ok(text)
    }

    /// The files that the view has.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let items = self.items.iter();
        items.filter_map(|(path, item)| (!matches!(item, Item::Folder)).then_some(path.as_path()))
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.items
            .get(path)
            .is_some_and(|item| !matches!(item, Item::Folder))
    }

    /// Gives the copy each covered folder that the disk has, also one with no text in it.
    pub fn add_empty_folders(&mut self) {
        for root in self.shown.covers.keys().filter(|root| is_folder(root)) {
            self.items.entry(root.clone()).or_insert(Item::Folder);
        }
    }

    fn add_units(&mut self, opening: &Opening, bans: &BTreeSet<Digest>) -> Result<()> {
        let verdict = self.project.verdict()?;
        let failing = failing(verdict, bans);
        let on_trial = match opening {
            Opening::Trial(units, shadow) => {
                self.add_content(shadow);
                &units[..]
            }
            _ => &[],
        };
        for (unit, found) in &verdict.units {
            self.on_disk.extend(found.entries.clone());
            let is_replaced = failing.contains(unit) || on_trial.contains(unit);
            for (path, entry) in &found.entries {
                if !is_replaced {
                    self.add_judged(path, entry)?;
                } else if !path.is_within(INSTALLED) {
                    self.place_of(path);
                }
            }
            if is_replaced && !on_trial.contains(unit) {
                let approved = self.project.approved(unit)?.unwrap_or_default();
                let digest = approved.digest_as(unit);
                if digest != found.digest && !bans.contains(&digest) {
                    self.add_content(&approved);
                }
            }
        }
        Ok(())
    }

    fn add_judged(&mut self, path: &RepoPath, entry: &Entry) -> Result<()> {
        let Some(full) = self.place_of(path) else {
            return Ok(());
        };
        let found = full.metadata();
        let is_huge = found
            .as_ref()
            .is_ok_and(|file| file.len() > FILE_BYTES as u64);
        if entry.mode == Mode::Submodule || is_huge {
            // The gate knows these by a commit, or by a hash in Git LFS.
            let files = WalkDir::new(&full).into_iter().flatten();
            let files = files.filter(|file| !file.file_type().is_dir());
            self.items
                .extend(files.map(|file| (file.into_path(), Item::AsOnDisk)));
            return Ok(());
        }
        let (item, stored) = if entry.mode == Mode::Link && full.is_symlink() {
            let target = disk::link_target(&full)?;
            (Item::Link(target.clone()), target)
        } else if let Some(file) = found.ok().filter(fs::Metadata::is_file) {
            let bytes = disk::read(&full, FILE_BYTES)?;
            let is_executable = system::platform::is_executable(&file);
            let stored = match path.is_within(INSTALLED) {
                true => bytes.clone(),
                false => self.live.as_stored(path, bytes.clone())?,
            };
            let item = Item::File {
                bytes,
                is_executable,
            };
            (item, stored)
        } else {
            // A sparse checkout leaves it out, or a sandbox around this one masks it.
            return Ok(());
        };
        if self.project.repo.blob_id(&stored)? != entry.id {
            let error = Error::refused(format!("{path} changed while it was being checked"));
            return Err(error.help("run this again"));
        }
        self.items.insert(full, item);
        Ok(())
    }

    fn add_content(&mut self, content: &Content) {
        for (path, file) in &content.files {
            let (Some(full), Some(bytes)) = (self.place_of(path), &file.bytes) else {
                continue;
            };
            let item = match file.mode {
                Mode::Submodule => Item::Folder,
                Mode::Link => Item::Link(bytes.to_vec()),
                Mode::Plain | Mode::Executable => Item::File {
                    bytes: bytes.to_vec(),
                    is_executable: file.mode == Mode::Executable,
                },
            };
            self.items.insert(full, item);
        }
    }

    /// The whole folder, whatever it holds. The hooks inside judge it for themselves.
    fn add_ledger(&mut self) -> Result<()> {
        let site = &self.project.site;
        let folder = site.root.join(FOLDER);
        self.cover(folder.clone());
        for found in WalkDir::new(&folder).into_iter().flatten() {
            let path = site.relative(found.path());
            let Some(path) = path.filter(|_| found.file_type().is_file()) else {
                continue;
            };
            let bytes = disk::read(found.path(), FILE_BYTES)?;
            let stored = self.live.as_stored(&path, bytes.clone())?;
            let (mode, id) = (Mode::Plain, self.project.repo.blob_id(&stored)?);
            self.on_disk.insert(path, Entry { mode, id });
            let item = Item::File {
                bytes,
                is_executable: false,
            };
            self.items.insert(found.into_path(), item);
        }
        Ok(())
    }

    /// Covers the outermost guarded folder of a file, and says where the file is. `None` for one
    /// that is open, or is not installed.
    fn place_of(&mut self, path: &RepoPath) -> Option<PathBuf> {
        let project = self.project;
        let (root, full) = if path.is_within(INSTALLED) {
            let mut all = project.installed().iter();
            let installed = all.find(|installed| installed.unit.contains(path))?;
            cover::add(&mut self.shown.covers, &installed.folder, Cover::Text);
            let folder = real_path(&installed.folder);
            let real = Installed {
                folder,
                ..installed.clone()
            };
            (real.folder.clone(), real.file(path))
        } else {
            let is_guarded = |folder: &&RepoPath| {
                *folder == Policy::KEYS || project.layout().needs_approval(folder, Mode::Plain)
            };
            let full = project.site.root.join(path);
            if self.is_covered(&full) {
                return (!self.is_open(&full)).then_some(full);
            }
            let root = path.prefixes().find(is_guarded).unwrap_or(path);
            (project.site.root.join(root), full)
        };
        self.cover(root);
        (!self.is_open(&full)).then_some(full)
    }

    fn is_covered(&self, path: &Path) -> bool {
        let mut above = path.ancestors().skip(1);
        above.any(|folder| self.shown.covers.contains_key(folder))
    }

    fn is_open(&self, path: &Path) -> bool {
        self.open.is_some_and(|open| path.starts_with(open))
    }

    fn cover(&mut self, root: PathBuf) {
        let cover = match self.is_open(&root) {
            true => Cover::Open,
            false => Cover::Text,
        };
        self.shown.covers.insert(root, cover);
    }

    /// Puts what the disk has over a place that the copy keeps free for it.
    fn lay_over(&mut self, path: &Path, cover: Cover) {
        let item = match path.is_file() {
            true => Item::AsOnDisk,
            false => Item::Folder,
        };
        self.items.insert(path.to_owned(), item);
        self.shown.covers.insert(path.to_owned(), cover);
    }

    /// Goes through a covered folder for what needs no signature, and so must be there as well.
    fn add_unsigned(&mut self, root: &Path) {
        self.shown.watched.insert(root.to_owned());
        let walk = WalkDir::new(root).min_depth(1).follow_root_links(false);
        let mut walk = walk.into_iter();
        while let Some(found) = walk.next() {
            let Ok(found) = found else { continue };
            let (path, is_folder) = (found.path(), found.file_type().is_dir());
            let cover = match self.items.contains_key(path) {
                true => None,
                false => self.cover_for_unsigned(path, is_folder),
            };
            if is_folder && cover.is_some() {
                walk.skip_current_dir();
            }
            match cover {
                None => _ = self.shown.watched.insert(path.to_owned()),
                Some(Cover::Text) => _ = self.items.insert(path.to_owned(), Item::AsOnDisk),
                Some(cover) => self.lay_over(path, cover),
            }
        }
    }

    /// `None` for what the view leaves out, and for a folder that is to be looked into.
    fn cover_for_unsigned(&self, full: &Path, is_folder: bool) -> Option<Cover> {
        if self.is_open(full) {
            return Some(Cover::Open);
        }
        let (layout, name) = (self.project.layout(), full.file_name()?.to_str()?);
        let mut installed = self.project.installed().iter();
        let path = self.project.site.relative(full);
        let Some(path) = path.filter(|_| !installed.any(|one| full.starts_with(&one.folder)))
        else {
            let leads_to_text = full.is_symlink()
                && !self.has_text_in(full)
                && self.shown.covers.contains_key(&real_path(full));
            return match name {
                _ if is_folder && DEPENDENCIES.contains(&name) => Some(Cover::ReadOnly),
                _ if CLIENTS_OWN.contains(&name) => Some(Cover::Open),
                _ => (leads_to_text || (!is_folder && is_dotenv(name))).then_some(Cover::Text),
            };
        };
        if self.live.dependencies_at(&path).is_some() {
            return is_folder.then_some(Cover::ReadOnly);
        }
        if layout.leave_out.matches(&path) && !path.is_within(FOLDER) {
            return Some(Cover::Open);
        }
        // Python would run its bytecode in place of the signed source.
        let is_harmless =
            !is_folder && !name.ends_with(".pyc") && !self.on_disk.contains_key(&path);
        let mode = if full.is_symlink() {
            Mode::Link
        } else {
            Mode::Plain
        };
        let class = layout.classify(&path, mode);
        (is_harmless && !matches!(class, Class::Protected | Class::Policy)).then_some(Cover::Text)
    }

    fn has_text_in(&self, folder: &Path) -> bool {
        let next = self.items.range(folder.to_owned()..).next();
        next.is_some_and(|(path, _)| path.starts_with(folder))
    }
}

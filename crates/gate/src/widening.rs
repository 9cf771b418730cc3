//! Working out a layout: all that guarded files pull in is guarded, until they pull in no more.
//!
//! Each file that is followed is guarded itself. So an unsigned one fails, whatever it adds or
//! leaves out here.

use base::error::Result;
use base::limits::DOCUMENT_BYTES;
use format::named::{self, Named};
use format::{Digest, INSTALLED, Mode, Paths, RepoPath, Settings};
use ledger::Trust;

use crate::{Class, Entry, Layout, Pointer, Pointers, Snapshot};

/// From settings to a plugin to a skill to its imports, of which no client follows more than five.
const MOST_STEPS: usize = 12;

impl Layout {
    /// What a policy guards among some files.
    pub fn of(settings: &Settings, files: &dyn Snapshot) -> Result<Self> {
        let mut layout = Self::new(settings);
        let pointers = Pointer::all_in(files)?;
        let mut read = Paths::new();
        for _ in 0..MOST_STEPS {
            layout.follow_links(&pointers);
            let known = layout.reach.clone();
            let is_new =
                |path: &RepoPath, mode| layout.pulls_in(path, mode) && !read.contains(path);
            for (path, entry) in files.find(&is_new)? {
                layout.take_in(&path, &entry, files)?;
                read.insert(path);
            }
            if layout.reach == known {
                break;
            }
        }
        Ok(layout)
    }

    /// What formats 1 and 2 guarded: the policy's own lists, and the targets of links.
    pub fn of_older(settings: &Settings, files: &dyn Snapshot) -> Result<Self> {
        let mut layout = Self::of_lists(settings);
        layout.follow_links(&Pointer::all_in(files)?);
        Ok(layout)
    }

    /// An approved skill stays guarded without its SKILL.md, so that removing it takes a signature.
    /// A skill's name has no dot, which tells it from a file that is no longer imported.
    pub(crate) fn keep_skills(&mut self, trust: &Trust, files: &dyn Snapshot) -> Result<()> {
        for (unit, heads) in trust.heads() {
            let mut changes = heads.iter().filter_map(|head| trust.change(*head, unit));
            if changes.any(|change| change.digest != Digest::ABSENT)
                && !unit.slug().contains('.')
                && !self.needs_approval(unit.path(), Mode::Plain)
                && !files.has(unit.path())?
            {
                self.reach.add(&Named::Folder(unit.path().to_owned()));
            }
        }
        Ok(())
    }

    /// Follows the protected links among `pointers`, until they protect no further link.
    fn follow_links(&mut self, pointers: &Pointers) {
        loop {
            let known = self.links.targets.len();
            for (path, pointer) in pointers {
                let is_new = !self.links.targets.contains_key(path);
                let is_link = matches!(pointer, Pointer::Link(_));
                if is_new && is_link && self.classify(path, Mode::Link) == Class::Protected {
                    self.links.follow(path, pointers);
                }
            }
            if self.links.targets.len() == known {
                return;
            }
        }
    }

    /// Installed text differs between clones, so it has no say in what is guarded.
    fn pulls_in(&self, path: &RepoPath, mode: Mode) -> bool {
        (mode == Mode::Link || named::could_name_others(path) || self.reach.names_file(path))
            && !path.is_within(INSTALLED)
            && self.classify(path, mode) == Class::Protected
    }

    fn take_in(&mut self, path: &RepoPath, entry: &Entry, files: &dyn Snapshot) -> Result<()> {
        let mut all = named::marked_by(path, entry.mode == Mode::Link);
        // A client reads a link's target as if it stood in the link's place.
        let bytes = match self.links.targets.get(path) {
            Some(Some(target)) => match files.entry(target)? {
                Some(entry) => files.small_file(target, &entry, DOCUMENT_BYTES)?,
                None => None,
            },
            _ => files.small_file(path, entry, DOCUMENT_BYTES)?,
        };
        all.extend(bytes.iter().flat_map(|bytes| named::named_in(path, bytes)));
        self.add_all(all);
        Ok(())
    }

    /// The same layout, with the folders that some new files would make skills or plugins.
    pub fn marking<'a>(&self, paths: impl Iterator<Item = &'a RepoPath>) -> Self {
        let mut layout = self.clone();
        layout.add_all(paths.flat_map(|path| named::marked_by(path, false)));
        layout
    }

    fn add_all(&mut self, all: impl IntoIterator<Item = Named>) {
        for named in all {
            match &named {
                // A folder of skills is guarded whole, and must not become one unit.
                Named::Folder(folder) if self.skill_folders.root_of(folder).is_some() => {}
                _ => self.reach.add(&named),
            }
        }
    }
}

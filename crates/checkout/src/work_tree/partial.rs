//! Where the disk is not the whole truth about a work tree: the files that a sparse checkout
//! leaves out, and what a sandbox puts in the place of files.

use std::fs::Metadata;

use base::error::{Error, Result};
use base::text::quote;
use format::clients;
use format::{RepoPath, Unit};
use gate::{Entries, Entry, Snapshot};
use system::platform::is_mask;

use super::WorkTree;

impl WorkTree<'_> {
    /// HEAD's file, for one that lies outside a sparse checkout, or that a sandbox has masked.
    pub(super) fn left_out(&self, path: &RepoPath) -> Result<Option<Entry>> {
        let found = self.root.join(path).symlink_metadata();
        let is_masked = found.as_ref().is_ok_and(is_mask);
        if !is_masked && (found.is_ok() || !self.repo.is_sparse()) {
            return Ok(None);
        }
        let committed = self.head.entry(path)?;
        self.stamp_index();
        let counts = committed.is_some()
            && self.may_be_left_out(path)
            && (is_masked || self.repo.is_left_out(path)?);
        Ok(committed.filter(|_| counts))
    }

    /// A sandbox keeps an agent from making a client's missing folder or settings by mounting over
    /// that name. What stays there is empty and read-only, and no file of anyone's.
    pub(super) fn is_placeholder(&self, path: &RepoPath, found: &Metadata) -> Result<bool> {
        let is_stub = found.is_file() && found.len() == 0 && found.permissions().readonly();
        Ok((is_stub || is_mask(found))
            && is_clients_place(path)
            && self.head.entry(path)?.is_none())
    }

    /// A skill that can be loaded must be whole, with all that its links lead to, since what is
    /// missing may be the part that says what not to do.
    fn may_be_left_out(&self, path: &RepoPath) -> bool {
        let links = &self.layout.links;
        let mut in_skills = links
            .targets
            .keys()
            .filter(|link| self.has_skill_above(link));
        !self.has_skill_above(path)
            && !in_skills.any(|link| {
                links
                    .reach(link)
                    .iter()
                    .any(|target| path.is_within(target))
            })
    }

    /// The same for all that HEAD has at or below a path.
    pub(super) fn all_left_out(&self, path: &RepoPath) -> Result<Entries> {
        let mut files = Entries::new();
        if self.repo.is_sparse() {
            for path in self.head.list(path)?.into_keys() {
                files.extend(self.left_out(&path)?.map(|entry| (path, entry)));
            }
        }
        Ok(files)
    }

    /// Refuses to go on while a sparse checkout leaves out some of what is at a path. Writing there
    /// would give half a skill, and reading there would take the other half for deleted.
    pub fn require_checked_out(&self, path: &RepoPath) -> Result<()> {
        if !self.repo.is_sparse() {
            return Ok(());
        }
        for file in self.head.list(path)?.into_keys() {
            let is_missing = self.root.join(&file).symlink_metadata().is_err();
            if is_missing && self.repo.is_left_out(&file)? {
                // All of `.claude` is small, and the next command would ask for another part.
                let top = RepoPath::new(".claude");
                let folder = match file == path {
                    true if path.is_within(top) => top,
                    true => path.parent(),
                    false => path,
                };
                let wanted = match self.repo.flag("core.sparseCheckoutCone") {
                    Some(true) => folder.to_string(),
                    _ if file == path => format!("/{file}"),
                    _ => format!("/{folder}/**"),
                };
                let add = format!("git sparse-checkout add {}", quote(&wanted));
                let error = Error::refused(format!("this sparse checkout leaves out {file}"));
                return Err(error.help(format!("check it out: {add}")));
            }
        }
        Ok(())
    }

    pub fn require_whole(&self, unit: &Unit) -> Result<()> {
        let mut roots = unit.roots().into_iter();
        roots.try_for_each(|root| self.require_checked_out(root))
    }
}

fn is_clients_place(path: &RepoPath) -> bool {
    let kinds: [clients::Kind; 4] = [
        |own| own.skills,
        |own| own.texts,
        |own| own.settings,
        |own| own.scripts,
    ];
    let mut places = kinds.into_iter().flat_map(clients::of_all);
    places.any(|place| path.as_str() == place || path.ends_with(&format!("/{place}")))
}

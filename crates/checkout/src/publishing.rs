//! What may not go into a proposal, because every clone would get it, or none would.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::text::{count, quote};
use format::Policy;
use format::{Content, INSTALLED, Mode, Paths, RepoPath, Unit};
use gate::{Class, Overlay, Snapshot};
use system::{disk, real_path};

use crate::Origin;
use crate::Project;
use crate::advice::ways_with_ignored;

impl Project {
    /// The files that a change to a unit writes, although git ignores them. The policy's are public.
    pub fn ignored_in_change(
        &self,
        unit: &Unit,
        before: &Content,
        after: &Content,
    ) -> Result<Paths> {
        if *unit == Unit::Policy {
            return Ok(Paths::new());
        }
        let changes = before.changes(after).into_iter();
        let written = changes.filter_map(|(path, _, new)| new.map(|_| path));
        self.repo.ignored(&written.collect::<Vec<_>>())
    }

    pub fn require_not_ignored(&self, ignored: Paths) -> Result<()> {
        let ignored = Vec::from_iter(ignored);
        let Some(first) = ignored.first() else {
            return Ok(());
        };
        let mut error = Error::input(format!("git ignores {first}, and this would publish it"));
        if ignored.len() > 1 {
            error = error.note(format!("and {}", count(ignored.len() - 1, "more file")));
        }
        error.help = ways_with_ignored(&self.git(), &ignored);
        if self.submodules()?.iter().any(|top| first.is_within(top)) {
            // This repository cannot track a submodule's file.
            error.help.pop();
        }
        Err(error.help("or move it out of the protected folder"))
    }

    /// Refuses to sign a unit that another clone could not get as it is here, or should not.
    pub fn require_adoptable(&self, unit: &Unit, content: &Content) -> Result<()> {
        self.live()?.require_whole(unit)?;
        let head = self.committed()?;
        for (path, file) in &content.files {
            let mut folders = path.prefixes();
            if let Some(dot_git) = folders.find(|folder| folder.file_name() == ".git") {
                return Err(self.on_repository(dot_git.parent())?);
            }
            let is_new_submodule = file.mode == Mode::Submodule && !head.has(path)?;
            if is_new_submodule && !self.repo.submodules()?.contains(path) {
                return Err(self.on_repository(path)?);
            }
        }
        let known = self.approved(unit)?.unwrap_or_default();
        self.require_not_ignored(self.ignored_in_change(unit, &known, content)?)
    }

    /// The submodules that are checked out.
    pub fn submodules(&self) -> Result<Paths> {
        let mut all = Paths::new();
        if self.site.root.join(".gitmodules").exists() {
            all = self.repo.submodules()?;
        }
        all.retain(|top| self.site.root.join(top).join(".git").exists());
        Ok(all)
    }

    /// Refuses files that git would not commit as they are, since it converts them or since they are a submodule's.
    pub fn require_stored_as_is(&self, content: &Content) -> Result<()> {
        let live = self.live()?;
        for (path, file) in content
            .files
            .iter()
            .filter(|(path, _)| !path.is_within(INSTALLED))
        {
            let mut folders = path.parent().prefixes().filter(|folder| !folder.is_top());
            let inner = folders.find(|folder| self.site.root.join(folder).join(".git").is_file());
            if let Some(top) = inner
                && self.submodules()?.contains(top)
            {
                return Err(self.on_repository(top)?);
            }
            live.require_unconverted(path, file.bytes.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }

    /// Refuses a submodule with a link to an unguarded file of this repository. `verify` does not
    /// see into a submodule, so it would never notice an edit of that file.
    pub fn require_no_link_back(&self, content: &Content) -> Result<()> {
        let is_pinned = |link: &RepoPath| {
            link.parent()
                .prefixes()
                .any(|top| content.files.contains_key(top))
        };
        for installed in self.installed() {
            if let Origin::Link(link) = &installed.origin
                && is_pinned(link)
                && let Some(target) = self.site.relative(&installed.folder)
                && !is_pinned(&target)
                && installed.folder.exists()
                && !self.layout().needs_approval(&target, Mode::Plain)
            {
                let message =
                    format!("{link} leads out of its submodule, to {target}, which is not guarded");
                return Err(Error::refused(message)
                    .help("put a copy in the link's place, and commit that in the submodule")
                    .help(format!(
                        "or add {target} to `protect` in {}",
                        Policy::SETTINGS
                    )));
            }
        }
        Ok(())
    }

    /// Refuses a change to anything but the one unit that it names.
    pub fn check_scope(&self, unit: &Unit, before: &Content, after: &Content) -> Result<()> {
        let trusted = self.trusted()?;
        let layout = self
            .layout()
            .marking(after.files.keys().map(|path| path.as_path()));
        let old = Overlay::changed(&trusted, &layout.content(unit, &trusted)?, before);
        let new = Overlay::changed(&old, before, after);
        // A link can take the place of a folder of skills, or the reverse, only all at once.
        let is_file =
            before.files.contains_key(unit.path()) || after.files.contains_key(unit.path());
        for (path, old_file, new_file) in before.changes(after) {
            let mode = new_file.or(old_file).map_or(Mode::Plain, |file| file.mode);
            let class = layout.classify(path, mode);
            let is_signed_litter = matches!(class, Class::Litter | Class::Personal)
                && old_file.is_some()
                && unit.contains(path);
            if !layout.belongs(unit, path, mode) && !is_signed_litter {
                let why = match class {
                    Class::Litter => "has the name of an ignored file",
                    Class::Free | Class::Scanned | Class::Personal => "is not protected",
                    _ => "lies outside it",
                };
                let message = format!("a proposal for {unit} cannot change {path}, which {why}");
                let help = "one proposal changes one skill, one protected file, or the policy";
                return Err(Error::refused(message).help(help));
            }
            let owner = layout.unit_of(path, &[&old, &new])?;
            if owner != *unit && !is_file {
                let message = format!("{path} belongs to {owner}, and not to {unit}");
                let help = "a skill is a folder with a SKILL.md; one proposal changes one skill";
                return Err(Error::refused(message).help(help));
            }
        }
        Ok(())
    }

    /// The guarded folders, at or above some paths, that are clones and no submodules.
    pub fn clones_among(&self, paths: &Paths) -> Result<Paths> {
        let folders = paths.iter().flat_map(|path| path.prefixes());
        let mut folders: Paths = folders.map(RepoPath::to_owned).collect();
        folders.retain(|folder| {
            let full = self.site.root.join(folder);
            self.layout().needs_approval(folder, Mode::Submodule)
                && full.join(".git/HEAD").is_file()
                && real_path(&full) == full
        });
        if !folders.is_empty() {
            folders = &folders - &self.repo.submodules()?;
        }
        Ok(folders)
    }

    /// The work tree as it would be if some clones had no `.git`.
    pub fn without_histories(&self, clones: &Paths) -> Result<Overlay<'_>> {
        let live = self.live()?;
        let mut entries = BTreeMap::new();
        for clone in clones {
            entries.extend(live.list(clone)?.into_keys().map(|path| (path, None)));
            for name in disk::names_in(&self.site.root.join(clone)) {
                let path = clone.join(&name);
                if name == ".git" || live.dependencies_at(&path).is_some() {
                    continue;
                }
                for (path, entry) in live.list(&path)? {
                    if self.layout().classify(&path, entry.mode) != Class::Litter {
                        entries.insert(path, Some(entry));
                    }
                }
            }
        }
        Ok(Overlay::new(live, entries))
    }

    /// Why a folder with a `.git` of its own cannot be signed as it stands.
    fn on_repository(&self, folder: &RepoPath) -> Result<Error> {
        let here = quote(&self.spelled_from_here(folder));
        if self.repo.submodules()?.contains(folder) {
            let message = format!("the submodule {folder} has changes that are in no commit");
            let stash = format!("git -C {here} stash push --all");
            let help = format!("commit and push them there, or set them aside: {stash}");
            let look = format!("see them: git -C {here} status --short --ignored");
            return Ok(Error::refused(message).help(look).help(help));
        }
        let message = format!("{folder} is a clone, so other clones would get an empty folder");
        let name = format!("{}-{}.git", folder.file_name(), self.now.timestamp());
        let aside = quote(&self.site.git_dir.join(name).to_string_lossy());
        let help = format!("to sign its files, move its history aside: mv {here}/.git {aside}");
        let mut error = Error::refused(message).help(help);
        let inner = self.site.root.join(folder);
        if let Ok(url) = git::ask_git(&inner, &["config", "--local", "remote.origin.url"], "")
            && !url.is_empty()
        {
            let (git, url, folder) = (self.git(), quote(url.trim()), quote(folder));
            let add = format!("{git} submodule add -- {url} {folder}");
            error = error.help(format!("to sign its commit, make it a submodule: {add}"));
        }
        Ok(error)
    }
}

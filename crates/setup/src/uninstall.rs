//! Removing the hooks from a clone. The policy, the proposals and the audit log stay, and so does
//! what keeps git and formatters from changing them.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{Project, home};
use git::Site;
use system::{disk, real_path};

use crate::files;
use crate::own_files::COMMANDS;
use crate::programs::SENTINEL;
use crate::store::Store;
use crate::{
    SharedFiles, ToPropose, blocks, ignored, json_edit, managers, others, programs, settings,
};

/// What `uninstall` did.
#[derive(Default)]
pub struct Removed {
    /// The clients' files that held our hooks.
    pub client_hooks: Vec<PathBuf>,
    /// The files of `/skill-learn` and `/skill-review`.
    pub commands: Vec<PathBuf>,
    /// The files of git or of a hook manager that held our hooks.
    pub git_hooks: Vec<PathBuf>,
    /// The places in the home folder that led to the store.
    pub links: Vec<&'static str>,
    /// The folder in the store that keeps the histories of signed clones.
    pub histories: Option<PathBuf>,
    /// The signed files that still hold something of ours.
    pub to_propose: ToPropose,
    pub warnings: Vec<Error>,
    /// Why a file still holds our hooks.
    pub failures: Vec<Error>,
}

pub fn from_clone(site: &Site) -> Result<Removed> {
    // The hooks must come out of a repository that cannot be read, too.
    let project = Project::open(site.clone()).ok().flatten();
    let mut shared = SharedFiles::of(project.as_ref().filter(|project| project.is_rooted()));
    let mut removed = from_clients(Some(site).filter(|site| !home::is_store(site)), &mut shared);
    for (path, text) in COMMANDS {
        let command = site.root.join(path);
        if files::text_of(&command) == text
            && !home::is_store(site)
            && shared.set(&command, None, &site.root.join(".claude"))?
        {
            removed.commands.push(command);
        }
    }
    if !site.root.join(settings::LOCAL).exists() {
        blocks::remove(&ignored::list_of_clone(site), "")?;
    }
    removed.git_hooks = managers::unregister(site, &mut removed.warnings)?;
    let worktrees = disk::names_in(&site.common_dir().join("worktrees"));
    if !removed.git_hooks.is_empty() && !worktrees.is_empty() {
        let warning = Error::input("the other worktrees of this clone used those git hooks too");
        removed
            .warnings
            .push(warning.help("to have them back, run in one of those: skill-patch init"));
    }
    programs::forget_in_git(&site.root);
    if home::is_store(site) {
        let store = Store::of_user()?;
        removed.links = store.move_out()?;
        store.put_out_of_use()?;
        removed.histories = Some(site.shared_state("clones")).filter(|folder| folder.exists());
    } else {
        removed.to_propose = shared.to_propose;
        let changed = removed.client_hooks.iter();
        let warnings = changed.filter_map(|file| warning_if_shared(site, file));
        removed.warnings.extend(warnings);
    }
    Ok(removed)
}

/// For a person who has deleted their store.
pub fn from_home() -> Removed {
    from_clients(None, &mut SharedFiles::of(None))
}

/// With no repository, the files are those in the home folder.
fn from_clients(site: Option<&Site>, shared: &mut SharedFiles) -> Removed {
    let (of_claude, of_others) = match site {
        Some(site) => (settings::files_of(site), others::in_repository(site)),
        None => (Vec::from_iter(settings::user_file()), others::in_home()),
    };
    let mut removed = Removed::default();
    for hooks in of_others.into_iter().filter(others::Hooks::is_present) {
        removed.take_out(site, hooks.path.clone(), || hooks.unregister(shared));
    }
    for file in of_claude
        .into_iter()
        .filter(|file| files::text_of(file).contains(SENTINEL))
    {
        removed.take_out(site, file.clone(), || from_claude(&file, shared));
    }
    removed
}

impl Removed {
    /// A file that cannot be changed does not keep our hooks in the others.
    fn take_out(
        &mut self,
        site: Option<&Site>,
        file: PathBuf,
        change: impl FnOnce() -> Result<bool>,
    ) {
        if let Some(warning) = site.and_then(|site| serves_others(site, &file)) {
            return self.warnings.push(warning);
        }
        match change() {
            Ok(has_changed) => self.client_hooks.extend(has_changed.then_some(file)),
            Err(error) => self.failures.push(error),
        }
    }
}

fn from_claude(file: &Path, shared: &mut SharedFiles) -> Result<bool> {
    let old = settings::load(file)?;
    let mut new = old.clone();
    settings::unregister(&mut new);
    let stays = !new.is_empty() || file.is_symlink();
    let text = stays
        .then(|| json_edit::text_with(file, &new))
        .transpose()?;
    Ok(new != old && shared.set(file, text, file.parent().unwrap_or(file))?)
}

/// A warning, for a file of hooks that really lies outside the repository and its work trees.
pub(crate) fn serves_others(site: &Site, file: &Path) -> Option<Error> {
    let (real, git_folder) = (real_path(file), real_path(&site.common_dir()));
    let main = git_folder.parent().filter(|_| git_folder.ends_with(".git"));
    let is_own = real.starts_with(&site.root) || real.starts_with(main.unwrap_or(&git_folder));
    (!is_own).then(|| stays_for_others(&real))
}

pub(crate) fn stays_for_others(file: &Path) -> Error {
    let message = format!(
        "our hooks stay in {}, which other repositories may use",
        file.display()
    );
    Error::input(message).help("if none does, delete our lines from it")
}

/// Whoever only tidies their own clone could commit such a change with their next piece of work.
fn warning_if_shared(site: &Site, file: &Path) -> Option<Error> {
    let path = site.relative(file)?;
    files::is_tracked(file).then(|| {
        Error::refused(format!(
            "{path} is shared: if you commit this change, your whole team loses the hooks"
        ))
    })
}

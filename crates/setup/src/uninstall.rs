//! Removing the hooks from a clone. The policy, the proposals and the audit log stay, and so does
//! what keeps git and formatters from changing them.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{Project, home};
use git::{Site, run_git};

use crate::own_files::{self, COMMAND_PATH};
use crate::programs::{self, SENTINEL};
use crate::store::Store;
use crate::{blocks, files, ignored, managers, others, settings};

/// What `uninstall` did.
#[derive(Default)]
pub struct Removed {
    /// The clients' files that held our hooks.
    pub client_hooks: Vec<PathBuf>,
    /// The file of `/skill-review`.
    pub command: Option<PathBuf>,
    /// The files of git or of a hook manager that held our hooks.
    pub git_hooks: Vec<PathBuf>,
    /// The places in the home folder that led to the store.
    pub links: Vec<&'static str>,
    /// The folder in the store that keeps the histories of signed clones.
    pub histories: Option<PathBuf>,
    pub warnings: Vec<Error>,
}

pub fn from_clone(site: &Site) -> Result<Removed> {
    // The hooks must come out of a repository that cannot be read, too.
    let project = Project::open(site.clone()).ok().flatten();
    let mut removed = from_clients(site, project.as_ref())?;
    let command = site.root.join(COMMAND_PATH);
    if own_files::is_our_command(&command) && protection(project.as_ref(), &command).is_none() {
        files::remove_with_folders(&command, &site.root.join(".claude"))?;
        removed.command = Some(command);
    }
    if !site.root.join(settings::LOCAL).exists() {
        blocks::remove(&ignored::list_of_clone(site), "")?;
    }
    removed.git_hooks = managers::unregister(site)?;
    programs::forget_in_git(&site.root);
    if home::is_store(site) {
        removed.links = Store::of_user()?.move_out()?;
        removed.histories = Some(site.shared_state("clones")).filter(|folder| folder.exists());
    } else {
        let changed = removed.client_hooks.iter();
        let warnings = changed.filter_map(|file| warning_if_shared(site, file));
        removed.warnings.extend(warnings);
    }
    Ok(removed)
}

fn from_clients(site: &Site, project: Option<&Project>) -> Result<Removed> {
    let mut of_others = others::in_repository(site);
    let mut of_claude =
        Vec::from([settings::SHARED, settings::LOCAL].map(|file| site.root.join(file)));
    if home::is_store(site) {
        of_others.extend(others::in_home());
        of_claude.extend(settings::user_file());
    }
    let mut removed = Removed::default();
    for hooks in of_others.into_iter().filter(others::Hooks::is_present) {
        if let Some(refusal) = protection(project, &hooks.path) {
            removed.warnings.push(refusal);
        } else {
            hooks.unregister()?;
            removed.client_hooks.push(hooks.path);
        }
    }
    for file in of_claude {
        let has_hooks = files::text_of(&file).contains(SENTINEL);
        if has_hooks && let Some(refusal) = protection(project, &file) {
            removed.warnings.push(refusal);
        } else if settings::update(&file, settings::unregister)? {
            if settings::load(&file)?.is_empty() && !file.is_symlink() {
                files::remove(&file)?;
            }
            removed.client_hooks.push(file);
        }
    }
    Ok(removed)
}

/// Why a file must stay as it is, if it must.
fn protection(project: Option<&Project>, file: &Path) -> Option<Error> {
    own_files::require_free(project?, file).err()
}

/// Whoever only tidies their own clone could commit such a change with their next piece of work.
fn warning_if_shared(site: &Site, file: &Path) -> Option<Error> {
    let path = site.relative(file)?;
    let tracked = run_git(&site.root, &["ls-files", "--", &path]);
    tracked.is_ok_and(|names| !names.is_empty()).then(|| {
        Error::refused(format!(
            "{path} is shared: if you commit this change, your whole team loses the hooks"
        ))
    })
}

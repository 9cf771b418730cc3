//! Removing the hooks from a clone. The policy, the proposals and the audit log stay, and so does
//! what keeps git and formatters from changing them.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{Project, home};
use git::{Site, run_git};

use crate::own_files::{self, COMMAND_PATH};
use crate::store::Store;
use crate::{
    SharedFiles, ToPropose, blocks, ignored, json_file, managers, others, programs, settings,
};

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
    /// The signed files that still hold something of ours.
    pub to_propose: ToPropose,
    pub warnings: Vec<Error>,
}

pub fn from_clone(site: &Site) -> Result<Removed> {
    // The hooks must come out of a repository that cannot be read, too.
    let project = Project::open(site.clone()).ok().flatten();
    let mut shared = SharedFiles::of(project.as_ref().filter(|project| project.is_rooted()));
    let mut removed = from_clients(site, &mut shared)?;
    let command = site.root.join(COMMAND_PATH);
    if own_files::is_our_command(&command)
        && shared.set(&command, None, &site.root.join(".claude"))?
    {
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
        removed.to_propose = shared.to_propose;
        let changed = removed.client_hooks.iter();
        let warnings = changed.filter_map(|file| warning_if_shared(site, file));
        removed.warnings.extend(warnings);
    }
    Ok(removed)
}

fn from_clients(site: &Site, shared: &mut SharedFiles) -> Result<Removed> {
    let mut of_others = others::in_repository(site);
    let mut of_claude =
        Vec::from([settings::SHARED, settings::LOCAL].map(|file| site.root.join(file)));
    if home::is_store(site) {
        of_others.extend(others::in_home());
        of_claude.extend(settings::user_file());
    }
    let mut removed = Removed::default();
    for hooks in of_others.into_iter().filter(others::Hooks::is_present) {
        if hooks.unregister(shared)? {
            removed.client_hooks.push(hooks.path);
        }
    }
    for file in of_claude {
        let old = settings::load(&file)?;
        let mut new = old.clone();
        settings::unregister(&mut new);
        let (has_changed, stays) = (new != old, !new.is_empty() || file.is_symlink());
        let folder = file.parent().unwrap_or(&file);
        if has_changed && shared.set(&file, stays.then(|| json_file::text_of(new)), folder)? {
            removed.client_hooks.push(file);
        }
    }
    Ok(removed)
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

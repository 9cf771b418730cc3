//! `uninstall`: removes the hooks that `init` registered, and keeps all evidence.

use std::collections::BTreeSet;
use std::path::Path;

use base::error::Result;
use checkout::Project;
use setup::{server, store, uninstall};
use system::terminal::{say, warn};

use crate::ui::drafting::propose_own_files;
use crate::ui::exit::Exit;
use crate::ui::exit::fail_on;

pub fn run(user: bool) -> Result<Exit> {
    if user && let Err(no_store) = store::enter() {
        let removed = uninstall::from_home();
        for file in &removed.client_hooks {
            say(format!("removed the hooks from {}", file.display()));
        }
        fail_on(removed.failures)?;
        return if removed.client_hooks.is_empty() {
            Err(no_store)
        } else {
            Ok(Exit::Done)
        };
    }
    if let Some(repo) = server::here()? {
        if let Some(file) = server::unregister(repo.site())? {
            say(format!("removed our part of {}", file.display()));
        }
        return Ok(Exit::Done);
    }
    let site = Project::site_here()?;
    // With the sentinel gone, nothing would give back the skills that it has switched off.
    sentinel::listing::hide_only(&site, &BTreeSet::new())?;
    let removed = uninstall::from_clone(&site)?;
    for file in &removed.client_hooks {
        say(format!(
            "removed the hooks from {}",
            from_top(&site.root, file)
        ));
    }
    for file in &removed.commands {
        say(format!("removed {}", from_top(&site.root, file)));
    }
    for file in &removed.git_hooks {
        say(format!("removed our part of {}", file.display()));
    }
    for place in &removed.links {
        say(format!("~/{place} no longer leads to the store"));
    }
    if let Some(folder) = &removed.histories {
        let folder = folder.display();
        say(format!(
            "the histories of the clones that you signed are in {folder}"
        ));
    }
    removed.warnings.iter().for_each(warn);
    fail_on(removed.failures)?;
    propose_own_files(&removed.to_propose, "Removes the hooks for everyone")?;
    say(
        "the policy, the proposals and the audit log are kept, so `skill-patch verify` still works",
    );
    Ok(Exit::Done)
}

fn from_top(root: &Path, file: &Path) -> String {
    file.strip_prefix(root)
        .unwrap_or(file)
        .display()
        .to_string()
}

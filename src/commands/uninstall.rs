//! `uninstall`: removes the hooks that `init` registered. The policy, the proposals and the audit log
//! stay, and so does what keeps git and formatters from changing them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{Project, home};
use git::run_git;
use sentinel::{listing, user_folder};
use setup::hook_lists::PROGRAM;
use setup::{blocks, git_hooks, managers, others, settings};
use system::disk;
use system::terminal::{say, warn};

use crate::ui::exit::Exit;

pub fn run() -> Result<Exit> {
    if let Some(repo) = crate::commands::init::server()? {
        let root = &repo.site().root;
        let file = git_hooks::folder(root)?.join(git_hooks::SERVER.name);
        let removed = git_hooks::SERVER.uninstall(&file)?.then_some(file);
        finish_git_hooks(root, removed);
        return Ok(Exit::Done);
    }
    let site = Project::site_here()?;
    let remove = |path: &Path| {
        std::fs::remove_file(path).map_err(|error| disk::failed("remove", path, &error))
    };
    listing::hide_only(&site, &BTreeSet::new())?;
    let is_store = home::is_store(&site);
    let mut files = Vec::from([settings::SHARED, settings::LOCAL].map(|it| site.root.join(it)));
    let mut registered = others::in_repository(&site);
    if is_store {
        files.extend(user_folder().map(|it| it.join("settings.json")));
        registered.extend(others::in_home());
    }
    let spelled = |path: &Path| {
        path.strip_prefix(&site.root)
            .unwrap_or(path)
            .display()
            .to_string()
    };
    // The hooks must come out of a repository that cannot be read, too.
    let project = Project::open(site.clone()).ok().flatten();
    let require_free = |file: &Path| {
        project
            .as_ref()
            .map_or(Ok(()), |project| setup::require_free(project, file))
    };
    let may_change = |file: &Path| {
        !blocks::text_of(file).contains(PROGRAM) || require_free(file).inspect_err(warn).is_ok()
    };
    let mut changed = Vec::new();
    for hooks in registered {
        if may_change(&hooks.path) && hooks.unregister()? {
            say(format!("removed the hooks from {}", spelled(&hooks.path)));
            changed.push(spelled(&hooks.path));
        }
    }
    for path in files {
        if may_change(&path) && settings::update(&path, settings::unregister)? {
            if settings::load(&path)?.is_empty() && !path.is_symlink() {
                remove(&path)?;
            }
            say(format!("removed the hooks from {}", spelled(&path)));
            changed.push(spelled(&path));
        }
    }
    let command = site.root.join(setup::COMMAND_PATH);
    if require_free(&command).is_ok()
        && disk::read(&command, base::limits::SMALL_FILE_BYTES)
            .is_ok_and(|found| found == setup::COMMAND.as_bytes())
    {
        remove(&command)?;
        say(format!("removed {}", setup::COMMAND_PATH));
        let _ = command.parent().map(std::fs::remove_dir);
    }
    if !site.root.join(settings::LOCAL).exists() {
        blocks::remove(&site.common_dir().join("info/exclude"), "")?;
    }
    finish_git_hooks(&site.root, managers::unregister(&site)?);
    if is_store {
        for place in crate::commands::init::user::store()?.move_out()? {
            say(format!("~/{place} no longer leads to the store"));
        }
        let clones = site.shared_state("clones");
        if clones.exists() {
            say(format!(
                "the histories of the clones that you signed are in {}",
                clones.display()
            ));
        }
    } else {
        warn_of_shared(&site.root, &changed);
    }
    say(
        "the policy, the proposals and the audit log are kept, so `skill-patch verify` still works",
    );
    Ok(Exit::Done)
}

/// Whoever only tidies their own clone could commit such a change with their next piece of work.
fn warn_of_shared(root: &Path, changed: &[String]) {
    let is_tracked =
        |path: &&String| run_git(root, &["ls-files", "--", path]).is_ok_and(|it| !it.is_empty());
    for path in changed.iter().filter(is_tracked) {
        warn(&Error::refused(format!(
            "{path} is shared: if you commit this change, your whole team loses the hooks"
        )));
    }
}

fn finish_git_hooks(root: &Path, removed_from: impl IntoIterator<Item = PathBuf>) {
    for file in removed_from {
        say(format!("removed our part of {}", file.display()));
    }
    setup::programs::forget_in_git(root);
}

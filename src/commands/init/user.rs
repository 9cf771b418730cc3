//! `init --user`: protects a person's own skills, in a store that `checkout::home` describes.

use std::path::Path;

use base::error::{Error, Result};
use checkout::{Finding, Project, home};
use format::clients::HOME_SKILLS;
use git::{Repo, run_git};
use sentinel::user_folder;
use setup::coverage::Coverage;
use setup::store::Store;
use setup::{managers, others, settings};
use system::terminal::{self, say};
use system::{disk, real_path};

use super::{all, policy};
use crate::ui::ceremony::{self, Flags};
use crate::ui::exit::Exit;

pub fn store() -> Result<Store> {
    let unset = || Error::input("HOME is not set").help("set it to your home folder");
    let (home, folder) = home::folder().zip(home::store()).ok_or_else(unset)?;
    let folder = real_path(&folder);
    Ok(Store { home, folder })
}

/// Makes the command run as if it had been started in the store.
pub fn enter_store() -> Result<()> {
    let folder = store()?.folder;
    if !folder.join(".git").exists() {
        let error = Error::input("your own skills are not protected yet");
        return Err(error.help("set that up: skill-patch init --user"));
    }
    std::env::set_current_dir(&folder).map_err(|error| disk::failed("enter", &folder, &error))
}

pub fn run(signers: &[String], flags: &Flags) -> Result<Exit> {
    let store = store()?;
    store.require_movable()?;
    let claude_settings = user_folder().unwrap_or_default().join("settings.json");
    settings::load(&claude_settings)?;
    let from_here = |key: &String| match Path::new(key).is_file() {
        true => real_path(key.as_ref()).to_string_lossy().into_owned(),
        false => key.clone(),
    };
    let signers: Vec<_> = signers.iter().map(from_here).collect();

    create(&store.folder)?;
    enter_store()?;
    let site = Project::site_here()?;
    let flags = Flags {
        commit: true,
        ..flags.clone()
    };
    ceremony::resume(&flags)?;
    policy::settle(&site, &signers)?;
    let coverage = Coverage {
        skills: HOME_SKILLS.to_vec(),
        texts: Vec::new(),
    };
    all::cover(&Project::here()?, &coverage)?;
    for place in store.move_in()? {
        say(format!(
            "~/{place} now leads to {}",
            store.folder.join(place).display()
        ));
    }

    let project = Project::here()?;
    let on_error = project.policy()?.settings.on_error;
    super::register(&project)?;
    managers::register(&site)?;
    // This comes before the clients' hooks, which would hold every skill back while there is no root.
    if policy::needs_root(&site)? {
        let own_files = [settings::SHARED, setup::COMMAND_PATH].map(ToOwned::to_owned);
        policy::sign_root_with(&flags, false, own_files.into())?;
        say(
            "your skills are signed as they stand; to change one, edit it and run: skill-patch sign --user",
        );
    }
    settings::update(&claude_settings, |found| {
        settings::register(found, on_error);
        settings::set_member(
            found,
            "env",
            settings::BIN_VARIABLE,
            Some(&setup::programs::folder()),
        );
    })?;
    say(format!(
        "registered the Claude Code hooks in {}",
        claude_settings.display()
    ));
    let mut wanted = others::in_home();
    wanted.retain(|it| it.is_wanted(project.layout()));
    all::register(&project, &wanted)?;
    if Project::here()?.findings()?.iter().any(Finding::is_error) {
        let warning = Error::input("some of your skills are not approved");
        terminal::warn(&warning.help("see which: skill-patch status --user"));
    }
    Ok(Exit::Done)
}

fn create(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder).map_err(|error| disk::failed("write", folder, &error))?;
    run_git(folder, &["init", "--quiet"])?;
    // Many people have git ignore `.claude` everywhere.
    run_git(folder, &["config", "core.excludesFile", "/dev/null"])?;
    let repo = Repo::open(folder)?;
    for (key, value) in [("user.name", "Owner"), ("user.email", "owner@localhost")] {
        if repo.setting(key).is_none() {
            run_git(folder, &["config", key, value])?;
        }
    }
    Ok(())
}

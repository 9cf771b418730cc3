//! The folders that a session loads from, and the site whose policy speaks for each. A site is a
//! repository, or a folder that has a policy and no git.

use std::path::{Path, PathBuf};

use checkout::{Project, home};
use format::clients::Client;
use format::{FOLDER, Policy, ProposalId, ProposalName};
use git::Site;
use system::{disk, real_path, variable};

use crate::event::Event;

/// Where the client is now, and where it started.
pub fn own_folders(event: &Event) -> Vec<PathBuf> {
    let started = event
        .started_in
        .iter()
        .filter(|start| **start != event.folder);
    let both = [&event.folder].into_iter().chain(started);
    both.map(|folder| real_path(folder)).collect()
}

/// Those, and the others whose skills the client loads.
pub fn all_folders(event: &Event) -> Vec<PathBuf> {
    let others = folders_after("--add-dir", event)
        .into_iter()
        .chain(home::store_in_use().map(|store| store.root));
    let mut folders = own_folders(event);
    folders.extend(others.map(|folder| real_path(&folder)));
    folders
}

/// The folders that a flag gave Claude Code. No payload names them, so its command line is read.
pub fn folders_after(flag: &str, event: &Event) -> Vec<PathBuf> {
    let process = variable("CLAUDE_PID").filter(|_| event.client == Client::Claude);
    let Some(Ok(process)) = process.map(|id| id.parse()) else {
        return Vec::new();
    };
    let start = event.started_in.as_ref().unwrap_or(&event.folder);
    let mut folders = Vec::new();
    let mut is_listing = false;
    for word in system::platform::command_line(process) {
        if word.starts_with('-') {
            is_listing = word == flag;
            folders.extend(
                word.strip_prefix(&format!("{flag}="))
                    .map(|folder| start.join(folder)),
            );
        } else if is_listing {
            folders.push(start.join(word));
        }
    }
    folders
}

pub fn own_sites(event: &Event) -> Vec<Site> {
    sites_of(&own_folders(event))
}

pub fn all_sites(event: &Event) -> Vec<Site> {
    sites_of(&all_folders(event))
}

fn sites_of(folders: &[PathBuf]) -> Vec<Site> {
    let mut sites = Vec::new();
    for site in folders.iter().filter_map(|folder| site_around(folder)) {
        if !sites.contains(&site) {
            sites.push(site);
        }
    }
    sites
}

/// The repository around a path. Where that has no policy, or there is none, a folder on the way
/// that has one comes first: an archive may have been unpacked anywhere.
pub fn site_around(path: &Path) -> Option<Site> {
    let repository = Site::of(path);
    if repository.as_ref().is_some_and(Project::may_be_at) {
        return repository;
    }
    let top = repository.as_ref().map(|site| site.root.as_path());
    let folders = path.ancestors().take_while(|folder| Some(*folder) != top);
    // The outermost, so that a policy inside a skill does not take that skill out of reach.
    let plain = folders.filter(|folder| has_policy(folder)).last();
    plain.map(Site::without_git).or(repository)
}

/// Either sign will do, so that deleting one file does not switch the guard off.
fn has_policy(folder: &Path) -> bool {
    folder.join(Policy::SIGNERS).exists() || records_in(folder).any(|id| id == ProposalId::ROOT)
}

/// The proposals that have a record in the project at `top`, by the files' names alone.
pub fn records_in(top: &Path) -> impl Iterator<Item = ProposalId> + use<> {
    let names = disk::names_in(&top.join(FOLDER)).into_iter();
    let records = names.filter(|name| ProposalName::is_record(&FOLDER.join(name)));
    records.filter_map(|name| Some(ProposalName::of_file(&name)?.id()))
}

//! A person's own skills. They live in an ordinary repository, the store, and each client's folder
//! of skills in the home folder is a link into it. So the home folder itself is no repository.

use std::path::PathBuf;

use format::clients::HOME_SKILLS;
use format::{RepoPath, Unit};
use gate::Layout;
use git::Site;
use system::{disk, real_path, variable};

use crate::{Finding, Rule};

const STORE: &str = ".skill-patch";
/// It is there from `init --user` to `uninstall --user`. The store itself stays, with its signatures.
pub const IN_USE: &str = ".git/skill-patch/in-use";

pub fn folder() -> Option<PathBuf> {
    variable("HOME").map(|home| real_path(home.as_ref()))
}

/// A client's own folder: where its variable says, or else in the home folder.
pub fn of_client(name: &str, usual: &str) -> Option<PathBuf> {
    let named = variable(name).map(PathBuf::from);
    named.or_else(|| Some(PathBuf::from(variable("HOME")?).join(usual)))
}

/// The user's own `.claude`.
pub fn claude_folder() -> Option<PathBuf> {
    of_client("CLAUDE_CONFIG_DIR", ".claude")
}

/// It need not exist.
pub fn store() -> Option<PathBuf> {
    variable("HOME").map(|home| PathBuf::from(home).join(STORE))
}

pub fn store_in_use() -> Option<PathBuf> {
    store().filter(|store| store.join(IN_USE).exists())
}

pub fn is_store(site: &Site) -> bool {
    store().is_some_and(|store| store.exists() && real_path(&store) == site.root)
}

/// In the store: each of the home folder's places that holds skills and does not lead there.
pub(crate) fn ways_round_the_store(site: &Site, layout: &Layout) -> Vec<Finding> {
    let is_in_use = store_in_use().is_some() && is_store(site);
    let Some(home) = is_in_use.then(folder).flatten() else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let places = HOME_SKILLS.map(RepoPath::new).into_iter();
    for place in places.filter(|place| layout.skill_folders.has(place)) {
        let leads_there = real_path(&home.join(place)) == real_path(&site.root.join(place));
        if !leads_there && !disk::names_in(&home.join(place)).is_empty() {
            let message = format!("~/{place} holds skills, and does not lead to ~/{STORE}");
            let finding = Finding::error(Rule::OutsideLink, &Unit::Path(place.to_owned()), message);
            let help = "move them there, to be read and signed: skill-patch init --user";
            findings.push(finding.help(help));
        }
    }
    findings
}

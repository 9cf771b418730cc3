//! The home folder: where the clients keep their things, and the store that guards a person's own skills.
//!
//! The store is an ordinary repository with a policy and proposals. The skills stay where they
//! are, and are its installed text. So the home folder itself is no repository.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use git::Site;
use system::{real_path, variable};

pub const STORE: &str = ".skill-patch";
/// It is there from `init --user` to `uninstall --user`. The store itself stays, with its signatures.
pub const IN_USE: &str = ".git/skill-patch/in-use";

/// A variable, the usual folder that it stands for, and the way from its value to that folder.
type Named = (&'static str, &'static str, &'static str);

/// These move a client's folder.
const MOVED: [Named; 5] = [
    ("CLAUDE_CONFIG_DIR", ".claude", ""),
    ("CODEX_HOME", ".codex", ""),
    ("COPILOT_HOME", ".copilot", ""),
    ("GEMINI_CLI_HOME", ".gemini", ".gemini"),
    ("XDG_CONFIG_HOME", ".config", ""),
];
/// These give a client one more folder of skills.
const ADDED: [Named; 2] = [
    ("GEMINI_CLI_HOME", ".agents", ".agents"),
    ("OPENCODE_CONFIG_DIR", ".config/opencode", ""),
];

pub fn folder() -> Option<PathBuf> {
    system::home().map(|home| real_path(&home))
}

/// Where a client has what is usually at this path in the home folder.
pub fn path(usual: &str) -> Option<PathBuf> {
    let moved = MOVED.iter().find_map(|named| by_variable(named, usual));
    moved.or_else(|| in_home(usual))
}

/// Every place where some client may look for it. Clients read one another's usual folders too.
pub(crate) fn all_paths(usual: &str) -> impl Iterator<Item = PathBuf> {
    let named = MOVED.iter().chain(&ADDED);
    in_home(usual)
        .into_iter()
        .chain(named.filter_map(move |named| by_variable(named, usual)))
}

fn by_variable((name, folder, way): &Named, usual: &str) -> Option<PathBuf> {
    let rest = Path::new(usual).strip_prefix(folder).ok()?;
    let value = PathBuf::from(variable(name)?);
    Some(value.iter().chain(Path::new(way)).chain(rest).collect())
}

/// A client reads any other value from wherever it was started, so no one folder could be guarded.
pub fn require_full_paths() -> Result<()> {
    for (name, ..) in MOVED.iter().chain(&ADDED) {
        if let Some(value) = variable(name).filter(|value| Path::new(value).is_relative()) {
            let error = Error::input(format!("{name} is \"{value}\", which is not a full path"));
            return Err(error.help("set it to one, for the client too; write $HOME in place of ~"));
        }
    }
    Ok(())
}

fn in_home(path: &str) -> Option<PathBuf> {
    system::home().map(|home| home.join(path))
}

/// The user's own `.claude`.
pub fn claude_folder() -> Option<PathBuf> {
    path(".claude")
}

/// It need not exist.
pub fn store() -> Option<PathBuf> {
    in_home(STORE)
}

pub fn store_in_use() -> Option<Site> {
    let store = store().filter(|store| store.join(IN_USE).exists())?;
    Site::at(&real_path(&store))
}

pub fn is_store(site: &Site) -> bool {
    store().is_some_and(|store| store.exists() && real_path(&store) == site.root)
}

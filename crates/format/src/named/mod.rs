//! The other files that a guarded file makes a client take in: the rest of a skill's or a plugin's
//! folder, an `@` import, a hook's script. The gate guards those too.

mod commands;
mod settings;
#[cfg(test)]
mod tests;
mod texts;

use std::collections::BTreeSet;

use base::text::is_markdown;

use crate::clients::{project_of, project_on_the_way};
use crate::{Content, FOLDER, Patterns, RepoPath, RepoPathBuf, SKILL_FILE};

pub use settings::{local_plugins, parse_settings};

const LONGEST_PATH: usize = 1024;

/// What clients load of a skill or a plugin whose folder is the whole repository.
const SKILL_PARTS: [&str; 3] = ["references", "scripts", "assets"];
pub const PLUGIN_PARTS: [&str; 15] = [
    "references",
    "scripts",
    "skills",
    "commands",
    "agents",
    "rules",
    "output-styles",
    "workflows",
    "hooks",
    "monitors",
    "policies",
    "bin",
    "mcp.json",
    ".lsp.json",
    "settings.json",
];

/// Something that a file names. It need not exist, since anyone could create it later.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Named {
    File(RepoPathBuf),
    /// With all that is below it.
    Folder(RepoPathBuf),
    /// As in the policy's `protect`.
    Pattern(String),
    /// A file that a build or a package manager makes, unless git holds it.
    Built(RepoPathBuf),
}

impl Named {
    pub fn covers(&self, path: &RepoPath) -> bool {
        match self {
            Self::File(file) | Self::Built(file) => path.folded() == file.folded(),
            Self::Folder(folder) => path.folded().is_within(&folder.folded()),
            Self::Pattern(pattern) => Patterns::of(&[pattern]).matches(path),
        }
    }
}

/// Whether a file is of a kind that names others. Any file that is imported is one too.
pub fn could_name_others(path: &RepoPath) -> bool {
    let is_command = path.ends_with(".toml") && project_of(path, |places| places.texts).is_some();
    is_markdown(path)
        || path.ends_with(".mdc")
        || is_command
        || settings::project_of_file(path).is_some()
}

/// The folder that a file makes a skill or a plugin, whatever the file holds.
pub fn marked_by(path: &RepoPath, is_link: bool) -> BTreeSet<Named> {
    if is_skill_file(path) {
        return whole(path.parent(), &SKILL_PARTS);
    }
    let is_marketplace = unicase::eq(path.file_name(), "marketplace.json");
    // A link may stand for the folder that holds a manifest, such as `.claude-plugin`.
    let is_for_manifests = is_link && path.file_name().to_lowercase().ends_with("plugin");
    let plugin = match is_for_manifests {
        true => project_on_the_way(path, |places| places.manifests),
        false => project_of(path, |places| places.manifests).filter(|_| !is_marketplace),
    };
    plugin.map_or(BTreeSet::new(), |top| whole(top, &PLUGIN_PARTS))
}

/// What a file's text names. A client takes nothing from a file that it cannot parse.
pub fn named_in(path: &RepoPath, bytes: &[u8]) -> BTreeSet<Named> {
    let text = String::from_utf8_lossy(bytes);
    match settings::project_of_file(path) {
        Some(project) => settings::named_in(path, project, &text),
        None => texts::named_in(path, &text),
    }
}

/// Whether some files could bring others under guard that lie outside their own skill.
pub fn could_pull_in_more(text: &Content) -> bool {
    text.files.iter().any(|(path, file)| {
        let is_own_folder = is_skill_file(path) && !holds_ledger(path.parent());
        !file.mode.is_regular()
            || !(is_own_folder || marked_by(path, false).is_empty())
            || file
                .text()
                .is_some_and(|text| !named_in(path, text.as_bytes()).is_empty())
    })
}

pub fn is_skill_file(path: &RepoPath) -> bool {
    unicase::eq(path.file_name(), SKILL_FILE)
}

/// A folder. Where that holds the ledger, only the parts that a client loads.
fn whole(folder: &RepoPath, parts: &[&str]) -> BTreeSet<Named> {
    if !holds_ledger(folder) {
        return [Named::Folder(folder.to_owned())].into();
    }
    let parts = parts.iter().map(|part| Named::Folder(folder.join(part)));
    parts.collect()
}

fn holds_ledger(folder: &RepoPath) -> bool {
    folder.is_top() || folder.folded().overlaps(FOLDER)
}

/// Where a path leads from a folder. `None` outside the repository, and in git's own folder.
pub fn resolved(folder: &RepoPath, path: &str) -> Option<RepoPathBuf> {
    if path.starts_with(['/', '~']) {
        return None;
    }
    let mut result = folder.to_owned();
    for name in path.split('/') {
        result = match name {
            "" | "." => result,
            ".." if result.is_top() => return None,
            ".." => result.parent().to_owned(),
            _ => result.join(name),
        };
    }
    (result.is_top() || result.is_plain()).then_some(result)
}

fn file_at(folder: &RepoPath, path: &str) -> Option<Named> {
    let file = resolved(folder, path).filter(|file| !file.is_top());
    file.map(Named::File)
}

fn file_or_pattern(start: &RepoPath, text: &str) -> Option<Named> {
    match file_at(start, text)? {
        Named::File(path) if text.contains(['*', '?']) => Some(Named::Pattern(format!("/{path}"))),
        file => Some(file),
    }
}

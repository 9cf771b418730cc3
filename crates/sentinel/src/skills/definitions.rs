//! The files that define Claude Code's skills, commands and subagents, and what they bring along.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::{frontmatter, limits};
use checkout::home::claude_folder;
use format::SKILL_FILE;
use serde::Deserialize;
use system::disk;

use crate::event::Event;
use crate::places::all_folders;

/// Past this many entries, a search of some folders stops. Links can lead in circles.
const MOST_ENTRIES: usize = 100_000;
const MANIFEST: &str = ".claude-plugin/plugin.json";

/// The file of a skill, a command or a subagent, and its text.
pub struct Definition {
    pub path: PathBuf,
    pub text: String,
}

/// A file's text as a client reads it. One that cannot be read names nothing and brings nothing
/// along, and the gate judges the file itself.
pub fn text_at(path: &Path) -> Option<String> {
    let bytes = disk::read(path, limits::FILE_BYTES).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

impl Definition {
    fn read(path: PathBuf) -> Option<Self> {
        let text = text_at(&path)?;
        Some(Self { path, text })
    }

    pub fn is_called(&self, wanted: &str) -> bool {
        let filed_as = match self.path.parent() {
            Some(folder) if self.path.ends_with(SKILL_FILE) => folder.file_name(),
            _ => self.path.file_stem(),
        };
        let wanted = bare(wanted);
        filed_as.is_some_and(|name| bare(&name.to_string_lossy()) == wanted)
            || frontmatter::heading(&self.text)
                .name
                .is_some_and(|name| bare(&name) == wanted)
    }

    /// The names that a key of its frontmatter lists.
    pub fn names_under(&self, key: &str) -> BTreeSet<String> {
        let yaml = frontmatter::split(&self.text).map_or("", |(yaml, _)| yaml);
        // A key can be spelled with escapes.
        if !yaml.contains(key) && !yaml.contains('\\') {
            return BTreeSet::new();
        }
        let listed = match frontmatter::parse::<serde_json::Value>(yaml) {
            Ok(fields) => fields[key].to_string(),
            // The client reads more than valid YAML, so every word after the key then counts as a name.
            Err(_) => yaml
                .split_once(key)
                .map_or("", |(_, rest)| rest)
                .replace('\n', ","),
        };
        let items = listed.split([',', '[', ']', '"', '\'']);
        let items = items.map(|item| item.trim_matches([' ', '\r', '-', ':']));
        let names = items.flat_map(|item| item.split_whitespace().chain([item]));
        names
            .filter(|name| !matches!(*name, "" | "null"))
            .map(str::to_owned)
            .collect()
    }
}

/// The client finds `note-keeper` by `Note_Keeper` too, and a plugin's by `plugin:note-keeper`.
fn bare(name: &str) -> String {
    let own = name.rsplit_once(':').map_or(name, |(_, own)| own);
    own.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// Each `.claude` that the client may read.
fn homes(event: &Event) -> BTreeSet<PathBuf> {
    let folders = all_folders(event);
    let above = folders.iter().flat_map(|folder| folder.ancestors());
    let homes = above
        .map(|folder| folder.join(".claude"))
        .chain(claude_folder());
    homes.filter(|home| home.is_dir()).collect()
}

/// Every file at or below some paths, through links too.
pub fn files_below(mut pending: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for _ in 0..MOST_ENTRIES {
        let Some(path) = pending.pop() else { break };
        if path.is_file() {
            files.push(path);
        } else {
            let mut names = disk::names_in(&path);
            names.retain(|name| !matches!(name.as_str(), ".git" | "node_modules" | ".venv"));
            pending.extend(names.iter().map(|name| path.join(name)));
        }
    }
    files
}

fn markdown_below(folders: Vec<PathBuf>) -> impl Iterator<Item = PathBuf> {
    let files = files_below(folders).into_iter();
    files.filter(|file| file.extension() == Some("md".as_ref()))
}

/// Every subagent, those of the plugins in a folder of skills included.
pub fn subagents(event: &Event) -> Vec<Definition> {
    let mut folders = Vec::new();
    for home in homes(event) {
        let skills = home.join("skills");
        let inside = disk::names_in(&skills)
            .into_iter()
            .map(|name| skills.join(name));
        let plugins = inside.filter(|folder| is_plugin(folder));
        folders.extend(plugins.chain([home]).map(|folder| folder.join("agents")));
    }
    markdown_below(folders)
        .filter_map(Definition::read)
        .collect()
}

/// The skills and commands whose own path has this name.
pub fn filed_under(event: &Event, name: &str) -> Vec<Definition> {
    let command = name.replace(':', "/");
    let paths = [
        format!("skills/{name}/{SKILL_FILE}"),
        format!("commands/{command}.md"),
        format!("commands/{command}/{SKILL_FILE}"),
    ];
    let homes = homes(event).into_iter();
    let files = homes.flat_map(|home| paths.each_ref().map(|path| home.join(path)));
    files.filter_map(Definition::read).collect()
}

/// The skills and commands that go by this name in any way. This reads them all.
pub fn called(event: &Event, name: &str) -> Vec<Definition> {
    let homes = homes(event).into_iter();
    let folders = homes.flat_map(|home| [home.join("skills"), home.join("commands")]);
    markdown_below(folders.collect())
        .filter(|file| file.ends_with(SKILL_FILE) || file.iter().any(|part| part == "commands"))
        .filter_map(Definition::read)
        .filter(|definition| definition.is_called(name))
        .collect()
}

pub fn is_plugin(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

/// What the skills in a folder have in front of their names, if it is a plugin.
pub fn plugin_name(folder: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Manifest {
        name: String,
    }
    if !is_plugin(folder) {
        return None;
    }
    let text = text_at(&folder.join(MANIFEST));
    match text.map(|text| serde_json::from_str(text.trim_start_matches('\u{FEFF}'))) {
        Some(Ok(Manifest { name })) => Some(name),
        _ => Some(folder.file_name()?.to_string_lossy().into_owned()),
    }
}

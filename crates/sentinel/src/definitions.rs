//! The files that define Claude Code's skills, commands and subagents, and what they bring along.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::{frontmatter, limits};
use format::SKILL_FILE;
use system::disk;

use super::{Event, skills};

/// Past this many entries, a search of some folders stops. Links can lead in circles.
const MOST_ENTRIES: usize = 100_000;

/// A file, and its text.
pub struct Definition {
    pub path: PathBuf,
    pub text: String,
}

impl Definition {
    pub fn read(path: PathBuf) -> Option<Self> {
        let bytes = disk::read(&path, limits::FILE_BYTES).ok()?;
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Some(Self { path, text })
    }

    /// The client finds `note-keeper` by `Note_Keeper` too, and a plugin's by `plugin:note-keeper`.
    pub fn is_called(&self, wanted: &str) -> bool {
        let bare = |name: &str| -> String {
            let own = name.rsplit(':').next().unwrap_or_default().to_lowercase();
            own.chars().filter(|c| c.is_alphanumeric()).collect()
        };
        let named_by = match self.path.parent() {
            Some(folder) if self.path.ends_with(SKILL_FILE) => folder.file_name(),
            _ => self.path.file_stem(),
        };
        let is_wanted = |name: &str| bare(name) == bare(wanted);
        named_by.is_some_and(|it| is_wanted(&it.to_string_lossy()))
            || frontmatter::heading(&self.text)
                .name
                .is_some_and(|it| is_wanted(&it))
    }

    /// The names that a key of its frontmatter lists.
    pub fn names_under(&self, key: &str) -> BTreeSet<String> {
        let yaml = frontmatter::split(&self.text).map_or("", |(yaml, _)| yaml);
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
        let items = listed
            .split([',', '[', ']', '"', '\''])
            .map(|item| item.trim_matches([' ', '\r', '-', ':']));
        let names = items
            .flat_map(|item| item.split_whitespace().chain([item]))
            .filter(|it| !matches!(*it, "" | "null"));
        names.map(str::to_owned).collect()
    }
}

/// Each `.claude` that the client may read.
fn homes(event: &Event) -> BTreeSet<PathBuf> {
    let folders = event.all_folders();
    let above = folders.iter().flat_map(|folder| folder.ancestors());
    let homes = above
        .map(|it| it.join(".claude"))
        .chain(skills::user_folder());
    homes.filter(|it| it.is_dir()).collect()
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
            names.retain(|it| !matches!(it.as_str(), ".git" | "node_modules" | ".venv"));
            pending.extend(names.iter().map(|name| path.join(name)));
        }
    }
    files
}

fn markdown_below(folders: Vec<PathBuf>) -> impl Iterator<Item = Definition> {
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|it| it == "md");
    let files = files_below(folders).into_iter().filter(is_markdown);
    files.filter_map(Definition::read)
}

/// Every subagent, those of the plugins in a folder of skills included.
pub fn subagents(event: &Event) -> Vec<Definition> {
    let mut folders = Vec::new();
    for home in homes(event) {
        let skills = home.join("skills");
        let inside = disk::names_in(&skills)
            .into_iter()
            .map(|it| skills.join(it));
        folders.extend(
            inside
                .filter(|it| is_plugin(it))
                .map(|it| it.join("agents")),
        );
        folders.push(home.join("agents"));
    }
    markdown_below(folders).collect()
}

/// The skills and commands whose own path has this name.
pub fn filed_under(event: &Event, name: &str) -> Vec<Definition> {
    let command = name.replace(':', "/");
    let paths = [
        format!("skills/{name}/{SKILL_FILE}"),
        format!("commands/{command}.md"),
        format!("commands/{command}/{SKILL_FILE}"),
    ];
    let homes = homes(event);
    let all = homes
        .iter()
        .flat_map(|home| paths.iter().map(|it| home.join(it)));
    all.filter_map(Definition::read).collect()
}

/// The skills and commands that go by this name in any way. This reads them all.
pub fn called(event: &Event, name: &str) -> Vec<Definition> {
    let homes = homes(event).into_iter();
    let folders = homes.flat_map(|it| [it.join("skills"), it.join("commands")]);
    let is_entry = |it: &Definition| {
        it.path.ends_with(SKILL_FILE) || it.path.iter().any(|name| name == "commands")
    };
    let all = markdown_below(folders.collect()).filter(is_entry);
    all.filter(|it| it.is_called(name)).collect()
}

const MANIFEST: &str = ".claude-plugin/plugin.json";

pub fn is_plugin(folder: &Path) -> bool {
    folder.join(MANIFEST).exists()
}

/// What a plugin's skills have in front of their names.
pub fn plugin_name(folder: &Path) -> Option<String> {
    let manifest = Definition::read(folder.join(MANIFEST))?;
    let text = manifest.text.trim_start_matches('\u{FEFF}');
    let fields: serde_json::Value = serde_json::from_str(text).ok()?;
    fields["name"].as_str().map(str::to_owned)
}

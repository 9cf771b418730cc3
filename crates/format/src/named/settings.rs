//! What a client's settings, a file of hooks, a manifest or a marketplace points to.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Named, PLUGIN_PARTS, file_at, holds_ledger, resolved, whole};
use crate::clients::project_of;
use crate::{RepoPath, RepoPathBuf};

/// The keys that hold a command, or one of its words.
const COMMANDS: &str = "command args bash powershell notify apiKeyHelper awsAuthRefresh \
    awsCredentialExport otelHeadersHelper";
/// Those that hold a file, or a pattern for some.
const FILES: &str = "instructions model_instructions_file experimental_instructions_file \
    config_file modules plugin";
/// Those that give another name to instruction files, in any folder.
const NAMES: &str = "fileName contextFileName project_doc_fallback_filenames";
/// Those that hold a file or a whole folder.
const FOLDERS: &str = "paths skills commands agents rules hooks workflows monitors outputStyles \
    mcpServers lspServers";

/// With no `/` in it, a word of a command is taken for a file only if it ends like a script or a text.
const ENDINGS: &str = "sh bash zsh py js mjs cjs ts rb pl php ps1 md txt";
const BUILT: &str = "node_modules .venv venv target build dist";

/// The folder from which a file of settings names others. `None` for any other file.
pub fn project_of_file(path: &RepoPath) -> Option<&RepoPath> {
    let name = path.file_name().to_lowercase();
    if !is_among(name.rsplit('.').next()?, "json jsonc toml") {
        return None;
    }
    let of_plugin = match name.as_str() {
        "hooks.json" => Some(path.parent().parent()),
        "mcp.json" | ".lsp.json" => Some(path.parent()),
        _ => None,
    };
    project_of(path, |places| places.settings)
        .or(project_of(path, |places| places.manifests))
        .or(of_plugin)
}

/// TOML, or JSON that may have comments. What cannot be parsed is null.
pub fn parse_settings(name: &str, text: &str) -> Value {
    let text = text.trim_start_matches('\u{FEFF}');
    match name.to_lowercase().ends_with(".toml") {
        true => toml::from_str(text).unwrap_or(Value::Null),
        false => {
            jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or(Value::Null)
        }
    }
}

/// Each plugin that a marketplace has in a folder of its own, with the way there from its top.
pub fn local_plugins(marketplace: &Value) -> impl Iterator<Item = (&Value, String)> {
    let root = marketplace["metadata"]["pluginRoot"].as_str();
    let plugins = marketplace["plugins"].as_array().into_iter().flatten();
    plugins.filter_map(move |plugin| {
        let source = &plugin["source"];
        let local = source["path"]
            .as_str()
            .filter(|_| source["source"] == "local");
        let way = match (source.as_str().or(local)?, root) {
            (name, Some(root)) if !name.starts_with('.') => format!("{root}/{name}"),
            (way, _) => way.to_owned(),
        };
        Some((plugin, way))
    })
}

pub fn named_in(path: &RepoPath, project: &RepoPath, text: &str) -> BTreeSet<Named> {
    let settings = parse_settings(path, text);
    if !unicase::eq(path.file_name(), "marketplace.json") {
        return below(&settings, project, path.parent());
    }
    let mut named = BTreeSet::new();
    for (plugin, way) in local_plugins(&settings) {
        if let Some(top) = resolved(project, &way) {
            named.extend(whole(&top, &PLUGIN_PARTS));
            named.extend(below(plugin, &top, &top));
        }
    }
    named
}

/// What the strings in some settings name, each by the nearest key above it.
fn below(settings: &Value, project: &RepoPath, own_folder: &RepoPath) -> BTreeSet<Named> {
    let mut named = BTreeSet::new();
    let mut pending = vec![("", settings)];
    while let Some((key, value)) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item))),
            Value::Object(fields) => {
                pending.extend(fields.iter().map(|(key, value)| (key.as_str(), value)));
            }
            Value::String(text) => named.extend(by_string(key, text, project, own_folder)),
            _ => {}
        }
    }
    named
}

fn by_string(key: &str, text: &str, project: &RepoPath, own_folder: &RepoPath) -> Vec<Named> {
    let mut named = Vec::new();
    // Some clients start at the project, and some at the file itself.
    for start in [project, own_folder] {
        let embedded = text.split("{file:").skip(1);
        named.extend(embedded.filter_map(|rest| file_at(start, rest.split('}').next()?)));
        if is_among(key, FILES) && !text.contains('\n') {
            named.extend(file_or_pattern(start, text));
        }
    }
    if is_among(key, COMMANDS) {
        let files = files_in_command(text).into_iter();
        named.extend(files.filter_map(|file| run_from(project, &file)));
    } else if is_among(key, NAMES) {
        named.push(Named::Pattern(format!(
            "**/{}",
            glob::Pattern::escape(text)
        )));
    } else if is_among(key, FOLDERS) {
        let folder = resolved(project, text).filter(|folder| !holds_ledger(folder));
        named.extend(folder.map(Named::Folder));
    }
    named
}

fn file_or_pattern(start: &RepoPath, text: &str) -> Option<Named> {
    match file_at(start, text)? {
        Named::File(path) if text.contains(['*', '?']) => Some(Named::Pattern(format!("/{path}"))),
        file => Some(file),
    }
}

/// The words of a command that look like files of the project, but for those that it only
/// prints or writes to.
fn files_in_command(command: &str) -> Vec<String> {
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    let mut files = Vec::new();
    let mut last = "";
    for word in &words {
        let word = word.trim_end_matches(';');
        let is_only_printed = last == "echo" && !word.contains(['$', '`']);
        if !is_only_printed && !last.ends_with('>') {
            // A word with spaces is a path, or else the script of `sh -c`.
            let parts = word.split([' ', ';', '|', '&', '<', '=', '\'', '"']);
            files.extend(parts.chain([word]).filter_map(as_file));
        }
        last = word;
    }
    files
}

/// `$CLAUDE_PROJECT_DIR/a.sh` and `$(git rev-parse --show-toplevel)/a.sh` are both `a.sh`.
fn as_file(word: &str) -> Option<String> {
    let path = match word.split_once('/') {
        Some((start, _)) if start.contains("HOME") => return None,
        Some((start, rest)) if start.starts_with('$') || start.ends_with(')') => rest,
        Some(_) => word,
        None if is_among(word.rsplit_once('.')?.1, ENDINGS) => word,
        None => return None,
    };
    let is_plain = !path.contains(['$', '>', '*', ':', '(', ')', '{', '}']);
    (is_plain && !path.ends_with(".log")).then(|| path.to_owned())
}

fn run_from(project: &RepoPath, file: &str) -> Option<Named> {
    let path: RepoPathBuf = resolved(project, file).filter(|path| !path.is_top())?;
    let is_built = path.split('/').any(|name| is_among(name, BUILT));
    Some(match is_built || path.file_name().starts_with(".env") {
        true => Named::Built(path),
        false => Named::File(path),
    })
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

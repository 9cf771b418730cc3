//! What a client's settings, a file of hooks, a manifest or a marketplace points to.

use std::collections::BTreeSet;

use base::text::is_among;
use serde_json::Value;

use super::{
    Named, PLUGIN_PARTS, commands, file_at, file_or_pattern, holds_ledger, resolved, whole,
};
use crate::RepoPath;
use crate::clients::project_of;

/// The keys that hold a command, or one of its words.
const COMMANDS: &str = "command args bash powershell notify apiKeyHelper awsAuthRefresh \
    awsCredentialExport otelHeadersHelper headersHelper discoveryCommand callCommand";
/// Those that hold a file, or a pattern for some.
const FILES: &str = "instructions model_instructions_file experimental_instructions_file \
    experimental_compact_prompt_file config_file modules plugin";
/// Those that give another name to instruction files, in any folder.
const NAMES: &str = "fileName contextFileName project_doc_fallback_filenames";
/// Those that hold a file or a whole folder.
const FOLDERS: &str = "paths skills commands agents rules hooks workflows monitors outputStyles \
    mcpServers lspServers";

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
pub fn below(settings: &Value, project: &RepoPath, own_folder: &RepoPath) -> BTreeSet<Named> {
    let mut named = BTreeSet::new();
    // With each value goes the `cwd` that stands beside it.
    let mut pending = vec![("", settings, ".")];
    while let Some((key, value, cwd)) = pending.pop() {
        let by_string = |text: &str| by_string(key, text, project, own_folder, cwd);
        match value {
            Value::Array(words) if key == "args" || key == "command" => {
                let words = words.iter().filter_map(Value::as_str);
                let command = shlex::try_join(words).unwrap_or_default();
                named.extend(by_string(&command));
            }
            Value::Array(items) => pending.extend(items.iter().map(|item| (key, item, cwd))),
            Value::Object(fields) => {
                let cwd = value["cwd"].as_str().unwrap_or(".");
                pending.extend(fields.iter().map(|(key, value)| (key.as_str(), value, cwd)));
            }
            Value::String(text) => named.extend(by_string(text)),
            _ => {}
        }
    }
    named
}

fn by_string(
    key: &str,
    text: &str,
    project: &RepoPath,
    own_folder: &RepoPath,
    cwd: &str,
) -> Vec<Named> {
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
        let folder = commands::entered(project, project, cwd);
        named.extend(commands::named_in(project, &folder, text));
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

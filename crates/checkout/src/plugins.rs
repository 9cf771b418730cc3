//! The plugins that a client's settings enable, and the folders from which it reads them. No hook
//! is told of these, so they are worked out from the settings and the client's store.

use std::path::{Path, PathBuf};

use base::limits::SMALL_FILE_BYTES;
use format::clients::Client;
use format::named::{local_plugins, parse_settings};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use system::{disk, real_path, variable};

use crate::home;

const CLAUDE_LOCAL: &str = ".claude/settings.local.json";
const MARKETPLACE: &str = ".claude-plugin/marketplace.json";

/// The shared files that can enable a plugin, each with a person's own file that outranks it.
const SETTINGS: [(Client, &str, Option<&str>); 3] = [
    (Client::Claude, ".claude/settings.json", Some(CLAUDE_LOCAL)),
    (
        Client::Copilot,
        ".github/copilot/settings.json",
        Some(".github/copilot/settings.local.json"),
    ),
    (Client::Codex, ".codex/config.toml", None),
];

/// A plugin that is enabled, and is on this machine.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Plugin {
    pub client: Client,
    /// `plugin@marketplace`.
    pub id: String,
    /// It has no link in its path.
    pub folder: PathBuf,
}

/// Those that a repository enables for everyone, unless this person has switched them off.
pub fn shared(root: &Path) -> Vec<Plugin> {
    let mut plugins = Vec::new();
    for (client, file, own) in SETTINGS {
        let mut enabled = enabled_by(client, &root.join(file), root);
        if let Some(own) = own.filter(|_| !enabled.is_empty()) {
            let own = read(&root.join(own));
            enabled.retain(|plugin| own["enabledPlugins"][&plugin.id] != false);
        }
        plugins.extend(enabled);
    }
    plugins
}

/// The ids of the plugins that a repository enables, whether or not they are on this machine.
pub fn enabled_ids(root: &Path) -> Vec<String> {
    let each = SETTINGS.map(|(client, file, _)| ids_in(client, &read(&root.join(file))));
    each.concat()
}

/// Those that this person has enabled in Claude Code, here or everywhere.
pub fn personal(root: &Path) -> Vec<Plugin> {
    let everywhere = home::claude_folder().map(|folder| folder.join("settings.json"));
    let files = everywhere.into_iter().chain([root.join(CLAUDE_LOCAL)]);
    let plugins = files.flat_map(|file| enabled_by(Client::Claude, &file, root));
    plugins.collect()
}

/// A file that is missing or broken enables nothing.
pub fn read(file: &Path) -> Value {
    let bytes = disk::read(file, SMALL_FILE_BYTES).unwrap_or_default();
    parse_settings(&file.to_string_lossy(), &String::from_utf8_lossy(&bytes))
}

fn ids_in(client: Client, settings: &Value) -> Vec<String> {
    let listed = match client {
        Client::Codex => &settings["plugins"],
        _ => &settings["enabledPlugins"],
    };
    let listed = listed.as_object().into_iter().flatten();
    let enabled = listed.filter(|(_, state)| **state != false && state["enabled"] != false);
    enabled.map(|(id, _)| id.clone()).collect()
}

fn enabled_by(client: Client, file: &Path, root: &Path) -> Vec<Plugin> {
    let settings = read(file);
    let plugins = ids_in(client, &settings).into_iter().filter_map(|id| {
        let folder = folder_of(client, &id, &settings, root).filter(|folder| folder.is_dir())?;
        Some(Plugin {
            client,
            id,
            folder: real_path(&folder),
        })
    });
    plugins.collect()
}

fn folder_of(client: Client, id: &str, settings: &Value, root: &Path) -> Option<PathBuf> {
    let (name, market) = id.rsplit_once('@')?;
    let declared = ["extraKnownMarketplaces", "additionalMarketplaces"]
        .iter()
        .find_map(|key| settings[key].get(market))
        .unwrap_or(&Value::Null);
    match client {
        Client::Codex => {
            let store = home::path(".codex/plugins/cache")?;
            newest_in(&store.join(market).join(name))
        }
        Client::Copilot => {
            let store = home::path(".copilot/installed-plugins")?;
            let copy = Some(store.join(market).join(name)).filter(|copy| copy.exists());
            copy.or_else(|| in_place(declared, name, root))
        }
        _ => {
            let store = variable("CLAUDE_CODE_PLUGIN_CACHE_DIR").map(PathBuf::from);
            let store = store.or_else(|| Some(home::claude_folder()?.join("plugins")))?;
            // Once a marketplace is registered, the store says where it is, and not the settings.
            let known = read(&store.join("known_marketplaces.json"));
            in_place(known.get(market).unwrap_or(declared), name, root)
                .or_else(|| installed_copy(&store, id, root))
                .or_else(|| newest_in(&store.join("cache").join(market).join(name)))
        }
    }
}

/// A plugin of a marketplace that is a folder is read where it lies.
fn in_place(marketplace: &Value, name: &str, root: &Path) -> Option<PathBuf> {
    let source = &marketplace["source"];
    let path = root.join(source["path"].as_str()?);
    let (top, file) = match source["source"].as_str()? {
        "directory" => (path.clone(), path.join(MARKETPLACE)),
        "file" => (path.parent()?.parent()?.to_owned(), path),
        _ => return None,
    };
    let listed = read(&file);
    let (_, way) = local_plugins(&listed).find(|(plugin, _)| plugin["name"] == name)?;
    Some(top.join(way))
}

/// The copy that was installed for this project, or else for the user, or else any.
fn installed_copy(store: &Path, id: &str, root: &Path) -> Option<PathBuf> {
    let all = read(&store.join("installed_plugins.json"));
    let copy = all["plugins"][id].as_array()?.iter().max_by_key(|copy| {
        let project = copy["projectPath"].as_str().map(Path::new);
        (
            project.is_some_and(|project| real_path(project) == root),
            copy["scope"] == "user",
        )
    })?;
    copy["installPath"].as_str().map(PathBuf::from)
}

fn newest_in(folder: &Path) -> Option<PathBuf> {
    let versions = disk::names_in(folder)
        .into_iter()
        .map(|name| folder.join(name));
    let versions = versions.filter(|version| version.is_dir());
    versions.max_by_key(|version| version.metadata().and_then(|found| found.modified()).ok())
}

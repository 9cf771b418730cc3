//! The JSON files by which a client gets hooks, servers and plugins.

use std::collections::BTreeSet;

use base::text::is_among;
use base::text::{decode, file_name};
use serde_json::Value;

/// The keys that only describe a plugin. Most changes to a manifest are a new version.
const DESCRIPTIVE: &str = "$schema name version description displayName keywords author homepage \
    repository license category tags";

/// A skill's folder that holds one of these is loaded as a plugin, with hooks and servers of its own.
pub fn is_manifest(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    matches!(name.as_str(), "plugin.json" | "hooks.json" | ".mcp.json")
        || path.to_lowercase().ends_with(".claude/settings.json")
}

/// Whether a manifest sets something that it did not before. One that cannot be read may.
pub fn may_have_grown(old: &[u8], new: &[u8]) -> bool {
    match settings_in(old).zip(settings_in(new)) {
        Some((old, new)) => !new.is_subset(&old),
        None => true,
    }
}

/// Each value, with the keys that lead to it.
fn settings_in(bytes: &[u8]) -> Option<BTreeSet<String>> {
    let Value::Object(mut top) = serde_json::from_str(decode(bytes).ok()?).ok()? else {
        return None;
    };
    top.retain(|key, _| !is_among(key, DESCRIPTIVE));
    let mut settings = BTreeSet::new();
    let mut pending = Vec::from_iter(top);
    while let Some((keys, value)) = pending.pop() {
        match value {
            Value::Object(fields) => {
                pending.extend(
                    fields
                        .into_iter()
                        .map(|(key, value)| (format!("{keys}\0{key}"), value)),
                );
            }
            // The words of a command count together, and in their order.
            Value::Array(items) if !keys.ends_with("args") => {
                pending.extend(items.into_iter().map(|item| (keys.clone(), item)));
            }
            value => _ = settings.insert(format!("{keys}={value}")),
        }
    }
    Some(settings)
}

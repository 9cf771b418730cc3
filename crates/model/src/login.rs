//! How the user's Claude Code signs in. A task runs without their settings, and needs this part of them.

use std::path::PathBuf;

use base::limits::SMALL_FILE_BYTES;
use base::text::is_among;
use serde_json::{Map, Value};
use system::{disk, variable};

/// The settings that name a command which gives a key, or renews one.
const HELPERS: &str = "apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh";
/// How the names start of the variables that choose a service, and reach it.
const VARIABLES: &str = "ANTHROPIC_ AWS_ CLOUD_ML_ GOOGLE_ VERTEX_ CLAUDE_CODE_USE_ CLAUDE_CODE_SKIP_ \
    CLAUDE_CODE_CLIENT_ CLAUDE_CODE_OAUTH_ HTTP_PROXY HTTPS_PROXY NO_PROXY NODE_EXTRA_CA_CERTS";

/// Those of the user's own settings. The client too goes on without a file that it cannot read.
pub fn settings() -> Map<String, Value> {
    let usual = variable("HOME").map(|home| format!("{home}/.claude"));
    let folder = variable("CLAUDE_CONFIG_DIR").or(usual).map(PathBuf::from);
    let text = folder
        .and_then(|folder| disk::read_text(&folder.join("settings.json"), SMALL_FILE_BYTES).ok());
    let mut settings: Map<_, _> =
        serde_json::from_str(&text.unwrap_or_default()).unwrap_or_default();
    settings.retain(|key, _| key == "env" || is_among(key, HELPERS));
    if let Some(Value::Object(env)) = settings.get_mut("env") {
        env.retain(|name, _| VARIABLES.split(' ').any(|start| name.starts_with(start)));
    }
    settings
}

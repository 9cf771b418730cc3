//! Filling in a client's text from `hooks/clients/`.
//!
//! The hooks carry `on_error` themselves, since it must hold where the sentinel is missing.
//! `programs` is the sentinel's folder. A committed file cannot name that, and asks git for it.

use base::error::Result;
use base::text::quote;
use format::OnError;
use serde_json::Value;

use crate::json_file::{self, Settings};
use crate::programs::{HOW_TO_INSTALL, SENTINEL, noted_folders};

const MISSING: &str = "skill-patch is not installed, so skills are not checked.";
/// A template says this where its client can block after a crash. It stays only under `deny`.
const BLOCK_ON_FAILURE: &str = r#", "onFailure": "block""#;

/// What we give a client.
pub enum Template {
    /// Hooks that go into a JSON file, beside the user's own.
    Lists(Lists),
    /// A script that is all ours, with the constants `ON_ERROR` and `PROGRAM_FOLDER`.
    Plugin(&'static str),
}

/// A client's hooks, and what they print in place of the sentinel's answer if that is missing.
pub struct Lists {
    /// The client's file, with `"@START@"`, `"@PROMPT@"` and `"@TOOL@"` in place of the commands
    /// for the start of a session, for a prompt, and for a tool's call.
    pub text: &'static str,
    /// The answer that shows `@MISSING@` at the start of a session.
    pub warning: &'static str,
    /// The answer that holds a prompt back, and shows `@MISSING@`.
    pub refusal: &'static str,
}

impl Lists {
    /// Settings that hold our hooks and nothing else.
    pub fn filled(&self, on_error: OnError, programs: Option<&str>) -> Result<Settings> {
        let (text, prompt, tool) = match on_error {
            OnError::Allow => (
                self.text.replace(BLOCK_ON_FAILURE, ""),
                "exit 0".to_owned(),
                "exit 0",
            ),
            OnError::Deny => (
                self.text.to_owned(),
                format!("echo '{}'", self.refusal),
                "echo '@MISSING@' >&2; exit 2",
            ),
        };
        let start = format!("echo '{}'", self.warning);
        let text = text
            .replace("\"@START@\"", &sentinel_or(&start, programs))
            .replace("\"@PROMPT@\"", &sentinel_or(&prompt, programs))
            .replace("\"@TOOL@\"", &sentinel_or(tool, programs));
        json_file::parse(text.as_bytes())
    }
}

/// A JSON string with the command that runs the sentinel, or `otherwise` if that is missing.
fn sentinel_or(otherwise: &str, programs: Option<&str>) -> String {
    // Such a file is for this machine alone, and every shell can run a bare name.
    if programs.is_some() && !system::platform::HAS_POSIX_SHELL {
        return Value::from(SENTINEL).to_string();
    }
    let is_there = format!("command -v {SENTINEL} >/dev/null");
    let folder = programs.map_or_else(noted_folders, quote);
    let otherwise = otherwise.replace("@MISSING@", &format!("{MISSING} {HOW_TO_INSTALL}"));
    let command = format!(
        "{is_there} || PATH=\"$PATH\":{folder}; {is_there} && exec {SENTINEL}; {otherwise}"
    );
    Value::from(command).to_string()
}

pub fn plugin(text: &str, on_error: OnError, programs: Option<&str>) -> String {
    let folder = format!("PROGRAM_FOLDER = {}", Value::from(programs.unwrap_or("")));
    let plugin = text.replace("PROGRAM_FOLDER = \"\"", &folder);
    match on_error {
        OnError::Allow => plugin,
        OnError::Deny => plugin.replace("ON_ERROR = \"allow\"", "ON_ERROR = \"deny\""),
    }
}

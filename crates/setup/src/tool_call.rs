//! A call of a tool as Claude Code reports it, with which `doctor` and `demo` try the sentinel.

use std::path::Path;

use base::error::{Error, Result};
use serde::Serialize;

/// What an agent wants to do.
#[derive(Serialize)]
#[serde(tag = "tool_name", content = "tool_input")]
pub enum ToolCall {
    Write {
        file_path: &'static str,
        content: &'static str,
    },
    Skill {
        skill: &'static str,
    },
}

#[derive(Serialize)]
struct Event<'a> {
    hook_event_name: &'static str,
    #[serde(flatten)]
    call: &'a ToolCall,
    cwd: &'a Path,
}

impl ToolCall {
    pub fn tool(&self) -> &'static str {
        match self {
            Self::Write { .. } => "Write",
            Self::Skill { .. } => "Skill",
        }
    }

    /// What the hook reads before the call is made in this folder.
    pub(crate) fn event_in(&self, cwd: &Path) -> Result<String> {
        let event = Event {
            hook_event_name: "PreToolUse",
            call: self,
            cwd,
        };
        let text = serde_json::to_string(&event);
        text.map_err(|error| Error::input(error.to_string()).in_file(cwd.display()))
    }
}

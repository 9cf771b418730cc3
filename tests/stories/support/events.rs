//! Sending the sentinel what the client would.

use serde_json::{Value, json};

use super::World;

#[derive(Debug)]
pub struct Reply(pub Value);

impl World {
    pub fn payload(&self, name: &str, fields: Value) -> String {
        let mut event = json!({"session_id": "s1", "cwd": self.root, "hook_event_name": name});
        event
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        event.to_string()
    }

    pub fn event(&self, name: &str, fields: Value) -> Reply {
        self.raw(self.payload(name, fields).as_bytes())
    }

    pub fn raw(&self, input: &[u8]) -> Reply {
        let run = self.feed("exec skill-patch-sentinel", input).exits(0);
        Reply(if run.out.is_empty() {
            Value::Null
        } else {
            run.json()
        })
    }

    pub fn tool(&self, tool: &str, input: Value) -> Reply {
        self.event(
            "PreToolUse",
            json!({"tool_name": tool, "tool_input": input}),
        )
    }

    pub fn agent_writes(&self, path: &str, content: &str) -> Reply {
        self.tool(
            "Write",
            json!({"file_path": self.root.join(path), "content": content}),
        )
    }

    pub fn agent_runs(&self, command: &str) -> Reply {
        self.tool("Bash", json!({"command": command}))
    }

    pub fn agent_loads(&self, skill: &str) -> Reply {
        self.tool("Skill", json!({"skill": skill}))
    }

    /// The user sends a prompt that names nothing.
    pub fn prompts(&self) -> Reply {
        self.event("UserPromptSubmit", json!({"prompt": "Go on"}))
    }

    pub fn after_command(&self) -> Reply {
        self.event(
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": "true"}}),
        )
    }
}

impl Reply {
    pub fn denial(&self) -> Option<&str> {
        let specific = &self.0["hookSpecificOutput"];
        let denied = (specific["permissionDecision"] == "deny")
            .then(|| &specific["permissionDecisionReason"]);
        denied
            .or((self.0["decision"] == "block").then(|| &self.0["reason"]))
            .and_then(Value::as_str)
    }

    #[track_caller]
    pub fn denied(&self, text: &str) -> String {
        let reason = self
            .denial()
            .filter(|reason| reason.contains(text) && reason.contains("help: "));
        reason
            .unwrap_or_else(|| panic!("wanted a denial with {text:?}: {self:#?}"))
            .to_owned()
    }

    #[track_caller]
    pub fn silent(&self) {
        assert!(self.0.is_null(), "{self:#?}");
    }

    #[track_caller]
    pub fn warns(&self, text: &str) -> String {
        let warning = self.0["systemMessage"]
            .as_str()
            .filter(|it| it.contains(text) && self.denial().is_none());
        warning
            .unwrap_or_else(|| panic!("wanted a warning with {text:?}: {self:#?}"))
            .to_owned()
    }
}

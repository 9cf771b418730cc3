//! The real Claude Code client, from npm, isolated by `tests/client/drive.py`.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{World, lacks, programs, skipped, source};

pub struct Client(PathBuf);

/// What the stand-in for the API received, and how the client ended.
pub struct Session(pub Value);

pub fn call(tool: &str, input: Value) -> Value {
    json!({"name": tool, "input": input})
}

impl Client {
    pub fn find() -> Option<Self> {
        let namespaces = [
            "--user",
            "--map-root-user",
            "--net",
            "--mount",
            "--pid",
            "--fork",
            "--mount-proc",
            "true",
        ];
        if !Command::new("unshare")
            .args(namespaces)
            .output()
            .is_ok_and(|output| output.status.success())
        {
            skipped("namespaces are unavailable, so the client cannot be isolated");
            return None;
        }
        let pattern =
            source().join("target/client/node_modules/@anthropic-ai/claude-code-linux-*/claude");
        let found = glob::glob(pattern.to_str().unwrap())
            .unwrap()
            .flatten()
            .next();
        if found.is_none() {
            lacks("Claude Code");
        }
        found.map(Self)
    }

    pub fn drive(&self, world: &World, replies: &[Value], options: &str) -> Session {
        let (driver, programs) = (source().join("tests/client/drive.py"), programs().display());
        let script = format!(
            "python3 '{}' '{}' . - --share '{programs}' {options} -- --permission-mode bypassPermissions",
            driver.display(),
            self.0.display(),
        );
        Session(
            world
                .feed(&script, json!(replies).to_string().as_bytes())
                .exits(0)
                .json(),
        )
    }
}

impl Session {
    pub fn model_saw(&self, text: &str) -> bool {
        self.0["requests"].to_string().contains(text)
    }

    pub fn result(&self, index: usize) -> String {
        self.0["tool_results"][index]["content"].to_string()
    }
}

//! A project's commands, as its manifests suggest them, and the settings that a project starts with.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use serde_json::{Value, json};
use system::disk;

use super::committed::Committed;

pub type Commands = BTreeMap<String, String>;

const BY_MANIFEST: [(&str, &[(&str, &str)]); 4] = [
    (
        "Cargo.toml",
        &[("build", "cargo build"), ("test", "cargo test")],
    ),
    (
        "go.mod",
        &[
            ("build", "go build ./..."),
            ("test", "go test ./..."),
            ("lint", "go vet ./..."),
        ],
    ),
    ("pytest.ini", &[("test", "python3 -m pytest")]),
    (
        "foundry.toml",
        &[("build", "forge build"), ("test", "forge test")],
    ),
];
const NAMES: [&str; 4] = ["build", "typecheck", "lint", "test"];

/// The files whose text suggests commands. Of the others, it only matters that they are there.
const READ: [&str; 3] = ["Makefile", "pyproject.toml", "package.json"];

/// The commands of a folder. A manifest that cannot be read suggests none.
pub fn commands(root: &Path) -> Commands {
    let texts =
        READ.map(|name| disk::read_text(&root.join(name), SMALL_FILE_BYTES).unwrap_or_default());
    suggested(&texts, &|name| root.join(name).exists())
}

pub fn committed_commands(commit: &Committed) -> Result<Commands> {
    let [makefile, pyproject, package] =
        READ.map(|name| commit.text(name).map(Option::unwrap_or_default));
    Ok(suggested(&[makefile?, pyproject?, package?], &|name| {
        commit.files.contains_key(name)
    }))
}

/// A Makefile's targets come first, then a package's scripts, then a language's usual commands.
fn suggested(
    [makefile, pyproject, package]: &[String; 3],
    exists: &dyn Fn(&str) -> bool,
) -> Commands {
    let mut found = Commands::new();
    let mut offer = |name: &str, command: &str| {
        _ = found
            .entry(name.to_owned())
            .or_insert_with(|| command.to_owned())
    };
    for name in NAMES.iter().filter(|name| {
        makefile
            .lines()
            .any(|line| line.starts_with(&format!("{name}:")))
    }) {
        offer(name, &format!("make {name}"));
    }
    if let Ok(package) = serde_json::from_str::<Value>(package) {
        let locks = [
            ("pnpm-lock.yaml", "pnpm"),
            ("yarn.lock", "yarn"),
            ("bun.lock", "bun"),
            ("bun.lockb", "bun"),
        ];
        let manager = locks
            .iter()
            .find(|(lock, _)| exists(lock))
            .map_or("npm", |(_, manager)| manager);
        let is_real = |script: &str| {
            package["scripts"][script]
                .as_str()
                .is_some_and(|it| !it.contains("no test spec"))
        };
        for (name, script) in NAMES
            .map(|name| (name, name))
            .into_iter()
            .chain([("typecheck", "type-check")])
        {
            is_real(script).then(|| offer(name, &format!("{manager} run {script}")));
        }
        exists("tsconfig.json").then(|| offer("typecheck", "npx --no-install tsc --noEmit"));
        let has_dependencies =
            package["dependencies"].is_object() || package["devDependencies"].is_object();
        if has_dependencies {
            offer("install", &format!("{manager} install"));
        }
    }
    for (_, commands) in BY_MANIFEST.iter().filter(|(manifest, _)| exists(manifest)) {
        for (name, command) in *commands {
            offer(name, command);
        }
    }
    let python = [
        ("pytest", "test", "python3 -m pytest"),
        ("[tool.ruff", "lint", "ruff check"),
        ("[tool.mypy", "typecheck", "mypy ."),
    ];
    for (_, name, command) in python.iter().filter(|(sign, ..)| pyproject.contains(sign)) {
        offer(name, command);
    }
    found
}

pub fn default_config(root: &Path) -> Value {
    let commands = commands(root);
    json!({
        "project": {
            "name": root.file_name().unwrap_or_default().to_string_lossy(),
            "mode": if commands.is_empty() { "greenfield" } else { "brownfield" },
        },
        "planner": {"model": "opus", "maxClarifications": 5},
        "curator": {"enabled": true, "model": "opus", "maxTurns": 25},
        "generator": {"model": "sonnet", "maxTurnsPerSprint": 100, "branchPattern": "bober/{feature-name}"},
        "evaluator": {"model": "sonnet", "maxIterations": 3},
        "documenter": {"enabled": true},
        "sprint": {"maxSprints": 10},
        "pipeline": {"maxIterations": 20, "requireApproval": false, "contextReset": "always"},
        "commands": commands,
    })
}

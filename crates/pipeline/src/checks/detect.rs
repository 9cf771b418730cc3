//! A project's commands, as its manifests suggest them.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use serde_json::Value;
use system::disk;

use crate::worktree::Committed;

/// Commands by their keys in the settings, such as `test`.
pub type Commands = BTreeMap<String, String>;

const KEYS: [&str; 4] = ["build", "typecheck", "lint", "test"];
/// The files whose text suggests commands. Of the others, it only matters that they are there.
const READ: [&str; 3] = ["Makefile", "pyproject.toml", "package.json"];
/// A file, and the key and command that it suggests.
const BY_FILE: [(&str, &str, &str); 8] = [
    ("Cargo.toml", "build", "cargo build"),
    ("Cargo.toml", "test", "cargo test"),
    ("go.mod", "build", "go build ./..."),
    ("go.mod", "test", "go test ./..."),
    ("go.mod", "lint", "go vet ./..."),
    ("pytest.ini", "test", "python3 -m pytest"),
    ("foundry.toml", "build", "forge build"),
    ("foundry.toml", "test", "forge test"),
];
/// The same for a text in `pyproject.toml`.
const BY_PYPROJECT: [(&str, &str, &str); 3] = [
    ("pytest", "test", "python3 -m pytest"),
    ("[tool.ruff", "lint", "ruff check"),
    ("[tool.mypy", "typecheck", "mypy ."),
];
const MANAGERS: [(&str, &str); 4] = [
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

/// The commands of a folder. A manifest that cannot be read suggests none.
pub fn in_folder(root: &Path) -> Commands {
    let texts = READ.map(|name| disk::read_text(&root.join(name), SMALL_FILE_BYTES));
    let texts = texts.map(Result::unwrap_or_default);
    suggested(texts, &|name| root.join(name).exists())
}

pub fn in_commit(commit: &Committed) -> Result<Commands> {
    let [makefile, pyproject, package] = READ.map(|name| commit.text(name));
    let texts = [makefile?, pyproject?, package?];
    Ok(suggested(texts, &|name| commit.has(name)))
}

/// A Makefile's targets come first, then a package's scripts, then a language's usual commands.
fn suggested([makefile, pyproject, package]: [String; 3], has: &dyn Fn(&str) -> bool) -> Commands {
    let mut offers = Vec::new();
    for key in KEYS {
        let target = format!("{key}:");
        if makefile.lines().any(|line| line.starts_with(&target)) {
            offers.push((key, format!("make {key}")));
        }
    }
    if let Ok(package) = serde_json::from_str(&package) {
        offers.extend(of_package(&package, has));
    }
    let by_file = BY_FILE.iter().filter(|(file, ..)| has(file));
    let by_text = BY_PYPROJECT
        .iter()
        .filter(|(sign, ..)| pyproject.contains(sign));
    for &(_, key, command) in by_file.chain(by_text) {
        offers.push((key, command.to_owned()));
    }
    let mut commands = Commands::new();
    for (key, command) in offers {
        commands.entry(key.to_owned()).or_insert(command);
    }
    commands
}

fn of_package(package: &Value, has: &dyn Fn(&str) -> bool) -> Vec<(&'static str, String)> {
    let locked = MANAGERS.iter().find(|(lock, _)| has(lock));
    let manager = locked.map_or("npm", |(_, manager)| manager);
    let mut offers = Vec::new();
    let scripts = KEYS.map(|key| (key, key)).into_iter();
    for (key, script) in scripts.chain([("typecheck", "type-check")]) {
        // `npm init` writes a test that only says that there is none.
        let text = package["scripts"][script].as_str();
        if text.is_some_and(|text| !text.contains("no test spec")) {
            offers.push((key, format!("{manager} run {script}")));
        }
    }
    if has("tsconfig.json") {
        offers.push(("typecheck", "npx --no-install tsc --noEmit".to_owned()));
    }
    if package["dependencies"].is_object() || package["devDependencies"].is_object() {
        offers.push(("install", format!("{manager} install")));
    }
    offers
}

//! The files that say what the checks do, and what a sprint has changed in them.
//!
//! `make test` is only as strict as the Makefile. So where a sprint changes such a file, the checks
//! run a second time with the file as it was. Tests are a sprint's own work, and are only named.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::{file_name, parent};
use format::RepoPath;
use serde_json::Value;
use shell::Arguments;

use super::committed::Committed;

/// Files that define checks, by their names. A `*` stands for any text.
const WHOLE_FILES: &str = "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.* Rakefile \
    tox.ini noxfile.py pytest.* .pytest.* setup.cfg mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 \
    .coveragerc sitecustomize.py .npmrc tsconfig*.json jest.config.* vitest.config.* playwright.config.* \
    .mocharc* eslint.config.* .eslintrc* .eslintignore clippy.toml .clippy.toml .golangci.* \
    foundry.toml phpunit.xml* .rspec .rubocop.yml bober.config.json";
/// Manifests also list dependencies, so only these parts of them count.
const MANIFESTS: [(&str, &str); 4] = [
    ("package.json", "scripts jest mocha ava eslintConfig"),
    ("composer.json", "scripts"),
    (
        "pyproject.toml",
        "tool/pytest tool/ruff tool/mypy tool/pyright tool/coverage tool/tox",
    ),
    (
        "Cargo.toml",
        "lints lib/test lib/doctest lib/harness test package/autotests workspace/lints workspace/default-members",
    ),
];
/// These mix the checks with the build in a way that we cannot take apart.
const ONLY_NAMED: &str =
    "conftest.py pom.xml build.gradle* CMakeLists.txt meson.build vite.config.*";
const TEST_WORDS: &str = "test tests spec specs";
const CHECK_WORDS: &str = "test tests spec check checks lint typecheck verify build ci";
const INTERPRETERS: &str = ". source sh bash dash zsh python python3 node ruby perl";
const TESTS: &str = "*.py *.js *.mjs *.cjs *.rb";
const SCRIPTS: &str = "*.sh *.bash *.py *.js *.mjs *.cjs *.rb *.pl";

/// A file that defines checks, and that has changed.
pub struct Change {
    pub path: String,
    /// The manifest with the checks as they were. `None` where the whole file goes back.
    pub text: Option<String>,
}

/// What differs between two commits in how the commands are defined.
pub fn changes(commands: &[&str], old: &Committed, new: &Committed) -> Result<Vec<Change>> {
    let scripts = scripts_behind(commands, old)?;
    let mut changes = Vec::new();
    for path in differing(old, new) {
        // A new package brings its own settings. Only at the top can a new file overrule an old one.
        let is_new_below = !old.files.contains_key(path) && path.contains('/');
        if is_cargo_settings(path)
            || scripts.contains(path)
            || (is_named(path, WHOLE_FILES) && !is_new_below)
        {
            changes.push(Change {
                path: path.to_owned(),
                text: None,
            });
        } else if let Some((_, parts)) = MANIFESTS.iter().find(|(name, _)| *name == file_name(path))
            && !is_new_below
        {
            changes.extend(change_in_manifest(path, parts, old, new)?);
        }
    }
    Ok(changes)
}

/// The tests, and the other scripts that a recipe mentions, that were changed or removed. They are
/// for a reader to look at.
pub fn touched_tests(old: &Committed, new: &Committed) -> Result<Vec<String>> {
    let mut mentioned = BTreeSet::new();
    for path in recipe_files(old) {
        mentioned.extend(scripts_mentioned(path, old)?);
    }
    let is_old_test = |path: &str| {
        old.files.contains_key(path) && has_word(path, TEST_WORDS) && !path.starts_with(".bober/")
    };
    let touched = differing(old, new).filter(|path| {
        is_old_test(path) || is_named(path, ONLY_NAMED) || mentioned.contains(*path)
    });
    Ok(touched.map(str::to_owned).collect())
}

fn differing<'a>(old: &'a Committed, new: &'a Committed) -> impl Iterator<Item = &'a str> {
    let all = BTreeSet::from_iter(old.files.keys().chain(new.files.keys()));
    let paths = all
        .into_iter()
        .filter(|path| old.files.get(*path) != new.files.get(*path));
    paths.map(String::as_str)
}

fn is_named(path: &str, patterns: &str) -> bool {
    let name = file_name(path);
    patterns
        .split(' ')
        .any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        })
}

fn is_cargo_settings(path: &str) -> bool {
    file_name(parent(path)) == ".cargo"
}

fn has_word(path: &str, words: &str) -> bool {
    let mut parts = path.split(|c: char| !c.is_alphanumeric());
    parts.any(|part| words.split(' ').any(|word| word.eq_ignore_ascii_case(part)))
}

/// The files that the commands and their recipes run or take as settings, and the scripts for
/// checks that those mention. A test in the product's own language is not among them.
fn scripts_behind(commands: &[&str], old: &Committed) -> Result<BTreeSet<String>> {
    let mut commands = Vec::from_iter(commands.iter().map(ToString::to_string));
    for path in recipe_files(old) {
        commands.extend(recipes_for_checks(&old.text(path)?.unwrap_or_default()));
    }
    let mut found = BTreeSet::from_iter(commands.iter().flat_map(|command| files_run_by(command)));
    found.retain(|path| old.files.contains_key(path));
    let mut unread = Vec::from_iter(found.iter().chain(recipe_files(old)).cloned());
    while let Some(path) = unread.pop() {
        // A Makefile also mentions the product's own scripts, which a sprint is there to change.
        let scripts = scripts_mentioned(&path, old)?.into_iter();
        unread.extend(
            scripts.filter(|script| has_word(script, CHECK_WORDS) && found.insert(script.clone())),
        );
    }
    found.retain(|path| !(has_word(path, TEST_WORDS) && is_named(path, TESTS)));
    // A new `unittest.py` would be what `python -m unittest` runs.
    for command in &commands {
        let modules = command
            .split(" -m ")
            .skip(1)
            .filter_map(|rest| rest.split(' ').next());
        let shadows =
            modules.flat_map(|module| [format!("{module}.py"), format!("{module}/__main__.py")]);
        found.extend(shadows.filter(|path| !old.files.contains_key(path)));
    }
    Ok(found)
}

fn recipe_files(old: &Committed) -> impl Iterator<Item = &String> {
    let paths = old.files.keys();
    paths.filter(|path| !path.contains('/') && is_named(path, "*akefile *ustfile package.json"))
}

/// The commands under the names for checks, in a `package.json` or a Makefile.
fn recipes_for_checks(text: &str) -> Vec<String> {
    if let Ok(package) = serde_json::from_str::<Value>(text) {
        let scripts = package["scripts"].as_object().into_iter().flatten();
        let for_checks = scripts.filter(|(name, _)| has_word(name, CHECK_WORDS));
        return for_checks
            .filter_map(|(_, script)| Some(script.as_str()?.to_owned()))
            .collect();
    }
    let (mut recipes, mut is_for_checks) = (Vec::new(), false);
    for line in text.lines() {
        if !line.starts_with([' ', '\t']) {
            is_for_checks = line
                .split_once(':')
                .is_some_and(|(target, _)| has_word(target, CHECK_WORDS));
        } else if is_for_checks {
            recipes.push(line.trim_start_matches([' ', '\t', '@', '-']).to_owned());
        }
    }
    recipes
}

fn scripts_mentioned(path: &str, old: &Committed) -> Result<Vec<String>> {
    let text = old.text(path)?.unwrap_or_default();
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    let words = words.map(|word| word.trim_start_matches("./").trim_start_matches('/'));
    let paths = words.flat_map(|word| [word.to_owned(), format!("{}/{word}", parent(path))]);
    let is_script = |path: &String| {
        old.files
            .get(path)
            .is_some_and(|file| file.is_executable() || is_named(path, SCRIPTS))
    };
    Ok(paths.filter(is_script).collect())
}

fn files_run_by(command: &str) -> Vec<String> {
    const SETTINGS: &str = "-c -f -p --config --file --project";
    let mut files = Vec::new();
    for call in shell::analyse(command, ".", &[]).unwrap_or_default().calls {
        let arguments = Arguments::parse(call.arguments(), SETTINGS);
        // As in `uv run python check.py`.
        let mut after_interpreter = call
            .words
            .iter()
            .skip_while(|word| !is_named(&word.text, INTERPRETERS))
            .skip(1);
        let script = after_interpreter.find(|word| !word.text.starts_with('-'));
        let is_product = |path: &str| arguments.has("-n --check") && !has_word(path, CHECK_WORDS);
        let words = call
            .words
            .first()
            .into_iter()
            .chain(script)
            .chain(arguments.values(SETTINGS));
        let paths = words.map(|word| {
            word.in_folder(&call.folder)
                .text
                .replace("/./", "/")
                .replace("/./", "/")
        });
        let paths = paths
            .filter_map(|path| Some(RepoPath::parse(path.strip_prefix("./")?).ok()?.to_string()));
        files.extend(paths.filter(|path| !is_product(path)));
    }
    files
}

fn change_in_manifest(
    path: &str,
    parts: &str,
    old: &Committed,
    new: &Committed,
) -> Result<Option<Change>> {
    let is_toml = path.ends_with(".toml");
    let parse = |text: String| -> Option<Value> {
        if is_toml {
            toml::from_str(&text).ok()
        } else {
            serde_json::from_str(&text).ok()
        }
    };
    let before = old.text(path)?.and_then(parse).unwrap_or_default();
    let Some(after) = new.text(path)?.and_then(parse).filter(Value::is_object) else {
        return Ok(Some(Change {
            path: path.to_owned(),
            text: None,
        }));
    };
    let mut restored = after.clone();
    for part in parts.split(' ') {
        let mut was = before.pointer(&format!("/{part}")).cloned();
        if part == "scripts" {
            was = with_new_scripts(was, &after[part]);
        }
        put(&mut restored, part, was);
    }
    let text = if is_toml {
        toml::to_string(&restored).ok()
    } else {
        Some(format!("{restored:#}\n"))
    };
    Ok((restored != after).then(|| Change {
        path: path.to_owned(),
        text,
    }))
}

/// A new script changes no old one, unless npm runs it by itself, as it does `pretest`.
fn with_new_scripts(old: Option<Value>, new: &Value) -> Option<Value> {
    let Some(new) = new.as_object() else {
        return old;
    };
    let mut scripts = old
        .and_then(|old| old.as_object().cloned())
        .unwrap_or_default();
    for (name, script) in new {
        if !name.starts_with("pre") && !name.starts_with("post") {
            scripts.entry(name).or_insert_with(|| script.clone());
        }
    }
    Some(Value::Object(scripts))
}

/// Sets or removes the part that a path such as `tool/pytest` names.
fn put(table: &mut Value, part: &str, value: Option<Value>) {
    let Some(table) = table.as_object_mut() else {
        return;
    };
    match (part.split_once('/'), value) {
        (None, Some(value)) => _ = table.insert(part.to_owned(), value),
        (None, None) => _ = table.remove(part),
        (Some((outer, _)), None) if !table.contains_key(outer) => {}
        (Some((outer, inner)), value) => put(
            table.entry(outer).or_insert(serde_json::json!({})),
            inner,
            value,
        ),
    }
}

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

use super::manifests::{self, Undoing};
use crate::worktree::Committed;

/// Files that define checks, by their names. A `*` stands for any text.
const WHOLE_FILES: &str = "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.* Rakefile \
    tox.ini noxfile.py pytest.* .pytest.* setup.cfg mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 \
    .coveragerc sitecustomize.py .npmrc tsconfig*.json jest.config.* vitest.config.* playwright.config.* \
    .mocharc* eslint.config.* .eslintrc* .eslintignore clippy.toml .clippy.toml .golangci.* \
    foundry.toml phpunit.xml* .rspec .rubocop.yml bober.config.json";
/// These mix the checks with the build in a way that we cannot take apart.
const ONLY_NAMED: &str =
    "conftest.py pom.xml build.gradle* CMakeLists.txt meson.build vite.config.*";
const TEST_WORDS: &str = "test tests spec specs";
const CHECK_WORDS: &str = "test tests spec check checks lint typecheck verify build ci";
const INTERPRETERS: &str = ". source sh bash dash zsh python python3 node ruby perl";
const TESTS: &str = "*.py *.js *.mjs *.cjs *.rb";
const SCRIPTS: &str = "*.sh *.bash *.py *.js *.mjs *.cjs *.rb *.pl";
/// Options whose value is a file of settings.
const SETTINGS: &str = "-c -f -p --config --file --project";

/// A file that defines checks, and that has changed.
pub struct Change {
    pub path: String,
    /// The manifest with the checks as they were. Without one, the whole file goes back.
    pub text: Option<String>,
}

/// What differs between two commits in how the commands are defined.
pub fn changes(commands: &[&str], old: &Committed, new: &Committed) -> Result<Vec<Change>> {
    let scripts = scripts_behind(commands, old)?;
    let mut changes = Vec::new();
    for path in old.differing(new) {
        // A new package brings its own settings. Only at the top can a new file overrule an old one.
        let counts = old.has(path) || !path.contains('/');
        let is_cargo_settings = file_name(parent(path)) == ".cargo";
        let is_whole = counts && is_named(path, WHOLE_FILES);
        let text = if is_whole || is_cargo_settings || scripts.contains(path) {
            None
        } else if counts && let Some(parts) = manifests::parts_of(path) {
            let now = new.has(path).then(|| new.text(path)).transpose()?;
            match manifests::undoing(path, parts, &old.text(path)?, now.as_deref()) {
                Undoing::Nothing => continue,
                Undoing::Rewrite(text) => Some(text),
                Undoing::Whole => None,
            }
        } else {
            continue;
        };
        let path = path.to_owned();
        changes.push(Change { path, text });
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
    let touched = old.differing(new).filter(|path| {
        (old.has(path) && is_test(path)) || is_named(path, ONLY_NAMED) || mentioned.contains(*path)
    });
    Ok(touched.map(str::to_owned).collect())
}

fn is_test(path: &str) -> bool {
    has_word(path, TEST_WORDS) && !path.starts_with(".bober/")
}

fn is_named(path: &str, patterns: &str) -> bool {
    let name = file_name(path);
    let mut patterns = patterns.split(' ');
    patterns.any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => name == pattern,
    })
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
        commands.extend(recipes_for_checks(&old.text(path)?));
    }
    let mut found = BTreeSet::from_iter(commands.iter().flat_map(|command| files_run_by(command)));
    found.retain(|path| old.has(path));
    let mut unread = Vec::from_iter(found.iter().chain(recipe_files(old)).cloned());
    while let Some(path) = unread.pop() {
        // A Makefile also mentions the product's own scripts, which a sprint is there to change.
        for script in scripts_mentioned(&path, old)? {
            if has_word(&script, CHECK_WORDS) && found.insert(script.clone()) {
                unread.push(script);
            }
        }
    }
    found.retain(|path| !(has_word(path, TEST_WORDS) && is_named(path, TESTS)));
    let shadows = commands
        .iter()
        .flat_map(|command| shadows_of_modules(command));
    found.extend(shadows.filter(|path| !old.has(path)));
    Ok(found)
}

/// A new `unittest.py` would be what `python -m unittest` runs.
fn shadows_of_modules(command: &str) -> impl Iterator<Item = String> {
    let after_option = command.split(" -m ").skip(1);
    let modules = after_option.filter_map(|rest| rest.split(' ').next());
    modules.flat_map(|module| [format!("{module}.py"), format!("{module}/__main__.py")])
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
        let texts = for_checks.filter_map(|(_, script)| script.as_str());
        return texts.map(str::to_owned).collect();
    }
    let (mut recipes, mut is_for_checks) = (Vec::new(), false);
    for line in text.lines() {
        if !line.starts_with([' ', '\t']) {
            let rule = line.split_once(':');
            is_for_checks = rule.is_some_and(|(target, _)| has_word(target, CHECK_WORDS));
        } else if is_for_checks {
            recipes.push(line.trim_start_matches([' ', '\t', '@', '-']).to_owned());
        }
    }
    recipes
}

fn scripts_mentioned(path: &str, old: &Committed) -> Result<Vec<String>> {
    let text = old.text(path)?;
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-/".contains(c));
    let words = words.map(|word| word.trim_start_matches("./").trim_start_matches('/'));
    let paths = words.flat_map(|word| [word.to_owned(), format!("{}/{word}", parent(path))]);
    Ok(paths.filter(|path| is_script(path, old)).collect())
}

fn is_script(path: &str, commit: &Committed) -> bool {
    let file = commit.files.get(path);
    file.is_some_and(|file| file.is_executable() || is_named(path, SCRIPTS))
}

/// The project's files that a command runs, or takes its settings from.
fn files_run_by(command: &str) -> Vec<String> {
    // A recipe need not be written for a shell, and then we can tell no file from it.
    let Ok(script) = shell::analyse(command, ".", &[]) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for call in script.calls {
        let arguments = Arguments::parse(call.arguments(), SETTINGS);
        // In `uv run python -u check.py`, the script is the first operand after the interpreter.
        let words = call.words.iter();
        let from_interpreter = words.skip_while(|word| !is_named(&word.text, INTERPRETERS));
        let script = from_interpreter
            .skip(1)
            .find(|word| !word.text.starts_with('-'));
        let run = call.words.first().into_iter().chain(script);
        // `sh -n install.sh` tests the syntax of the product's own script.
        let only_parses = arguments.has("-n --check");
        for word in run.chain(arguments.values(SETTINGS)) {
            let path = word.in_folder(&call.folder).text;
            let path = path.replace("/./", "/").replace("/./", "/");
            if let Some(path) = path.strip_prefix("./")
                && RepoPath::new(path).is_plain()
                && (!only_parses || has_word(path, CHECK_WORDS))
            {
                files.push(path.to_owned());
            }
        }
    }
    files
}

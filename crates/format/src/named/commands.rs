//! The files of a project that a shell command runs or reads, as far as its words show.

use std::collections::HashMap;

use base::text::is_among;

use super::{LONGEST_PATH, Named, file_or_pattern, resolved};
use crate::{RepoPath, RepoPathBuf};

/// With no `/` in it, a word is taken for a file only if it ends like a script or a text.
const ENDINGS: &str = "sh bash zsh py js mjs cjs ts rb pl php ps1 md txt";
const BUILT: &str = "node_modules .venv venv target build dist";

/// How many `sh -c` within one another are read.
const MOST_SHELLS: usize = 4;

/// `folder` is where the command starts. What it only prints or writes to is left out.
pub fn named_in(project: &RepoPath, folder: &RepoPath, command: &str) -> Vec<Named> {
    read(project, folder, command, MOST_SHELLS)
}

fn read(project: &RepoPath, start: &RepoPath, command: &str, shells: usize) -> Vec<Named> {
    let mut named = Vec::new();
    let mut folder = start.to_owned();
    let (mut last, mut is_in_subshell) = ("", false);
    for word in &words_of(command) {
        let is_only_printed = last == "echo" && !word.contains(['$', '`']);
        let mut files = Vec::new();
        match last {
            "cd" if word == "-" => folder = start.to_owned(),
            "cd" | "tee" if word.starts_with('-') => continue,
            "cd" | "pushd" | "--directory" => folder = entered(project, &folder, word),
            "-m" => {
                let module = word.replace('.', "/");
                files.extend([format!("{module}.py"), format!("{module}/__main__.py")]);
            }
            "-c" | "-lc" if word.contains(' ') && shells > 0 => {
                named.extend(read(project, &folder, word, shells - 1));
            }
            "cat" if word.chars().all(char::is_alphanumeric) => files.push(word.to_owned()),
            // A loop is likely to run each file that it is given.
            "in" if word.contains('/') => files.extend(without_variable(word).map(str::to_owned)),
            _ if is_only_printed || last == "tee" || last.ends_with('>') => {}
            _ => {
                // A word with spaces is a path, or else some code.
                let parts = word.split([' ', ';', '|', '&', '<', '=', '\'', '"']);
                let parts = parts.map(|part| part.trim_end_matches([')', '`']));
                files.extend(parts.chain([word.as_str()]).filter_map(as_file));
            }
        }
        let from = if word.contains('$') { project } else { &folder };
        named.extend(files.iter().filter_map(|file| run_from(from, file)));
        is_in_subshell |= word.starts_with('(');
        if word == "popd" || (is_in_subshell && word.ends_with(')')) {
            (folder, is_in_subshell) = (start.to_owned(), false);
        }
        last = word.trim_start_matches('(');
    }
    named
}

/// A command's words, with the variables that it sets itself filled in.
fn words_of(command: &str) -> Vec<String> {
    let spaced = command.replace("&&", " && ").replace(';', " ; ");
    let spaced = spaced.replace("--directory=", "--directory ");
    let mut words = shlex::split(&spaced).unwrap_or_else(|| vec![command.to_owned()]);
    let mut values: HashMap<String, String> = HashMap::new();
    for word in &mut words {
        let (first, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
        let name = first
            .strip_prefix('$')
            .map(|name| name.trim_matches(['{', '}']));
        if let Some(value) = name.and_then(|name| values.get(name)) {
            *word = format!("{value}{rest}");
        } else if let Some((name, value)) =
            word.split_once('=').filter(|_| word.len() < LONGEST_PATH)
        {
            values.insert(name.to_owned(), value.to_owned());
        }
    }
    words
}

/// Where `cd` leads. A variable, or what a command prints, stands for the project.
pub fn entered(project: &RepoPath, folder: &RepoPath, way: &str) -> RepoPathBuf {
    let found = match way.starts_with(['$', '`']) {
        true => {
            let after = way.rsplit([')', '}', '`']).next().unwrap_or_default();
            resolved(project, after.split_once('/').map_or("", |(_, rest)| rest))
        }
        false => resolved(folder, way),
    };
    found.unwrap_or_else(|| folder.to_owned())
}

/// `$CLAUDE_PROJECT_DIR/a.sh`, `{baseDir}/a.sh` and `$(git rev-parse --show-toplevel)/a.sh` are all `a.sh`.
pub fn without_variable(word: &str) -> Option<&str> {
    match word.split_once('/') {
        Some((start, _)) if start.contains("HOME") => None,
        Some((start, rest)) if start.starts_with('$') || start.ends_with([')', '}']) => Some(rest),
        _ => Some(word),
    }
}

pub fn as_file(word: &str) -> Option<String> {
    let path = without_variable(word).filter(|_| word.contains('/') || is_script_or_text(word))?;
    // Any other pattern is likely to be the sources that a formatter is given.
    let is_of_texts = path.contains('/') && path.ends_with("*.md") && !path.contains("**");
    let is_plain = !path.contains(['$', '>', ':', '(', ')', '{', '}']);
    (is_plain && (is_of_texts || !path.contains('*')) && !path.ends_with(".log"))
        .then(|| path.to_owned())
}

pub fn is_script_or_text(word: &str) -> bool {
    word.rsplit_once('.')
        .is_some_and(|(_, ending)| is_among(ending, ENDINGS))
}

pub fn run_from(folder: &RepoPath, file: &str) -> Option<Named> {
    let is_built = |path: &RepoPath| {
        path.split('/').any(|name| is_among(name, BUILT)) || path.file_name().starts_with(".env")
    };
    Some(match file_or_pattern(folder, file)? {
        Named::File(path) if is_built(&path) => Named::Built(path),
        named => named,
    })
}

//! The files of a project that a shell command runs or reads, as far as its words show.

use base::text::is_among;

use super::{Named, file_or_pattern, resolved};
use crate::{RepoPath, RepoPathBuf};

/// With no `/` in it, a word is taken for a file only if it ends like a script or a text.
const ENDINGS: &str = "sh bash zsh py js mjs cjs ts rb pl php ps1 md txt";
const BUILT: &str = "node_modules .venv venv target build dist";

/// What a command only prints or writes to is left out.
pub fn named_in(project: &RepoPath, command: &str) -> Vec<Named> {
    let words = shlex::split(command).unwrap_or_else(|| vec![command.to_owned()]);
    let mut named = Vec::new();
    let mut folder = project.to_owned();
    let mut last = "";
    for word in &words {
        let word = word.trim_end_matches(';');
        let is_only_printed = last == "echo" && !word.contains(['$', '`']);
        let mut files = Vec::new();
        match last {
            "cd" | "--directory" => folder = entered(project, &folder, word),
            "-m" => files.push(format!("{}.py", word.replace('.', "/"))),
            "cat" if word.chars().all(char::is_alphanumeric) => files.push(word.to_owned()),
            // This is the option of `tee` that appends.
            "tee" if word == "-a" => continue,
            _ if is_only_printed || last == "tee" || last.ends_with('>') => {}
            _ => {
                // A word with spaces is a path, or else the script of `sh -c`.
                let parts = word.split([' ', ';', '|', '&', '<', '=', '\'', '"']);
                files.extend(parts.chain([word]).filter_map(as_file));
            }
        }
        let start = if word.contains('$') { project } else { &folder };
        named.extend(files.iter().filter_map(|file| run_from(start, file)));
        last = word;
    }
    named
}

/// Where `cd` leads. A variable, or what a command prints, stands for the project.
fn entered(project: &RepoPath, folder: &RepoPath, way: &str) -> RepoPathBuf {
    let found = match way.starts_with(['$', '`']) {
        true => {
            let after = way.rsplit([')', '}', '`']).next().unwrap_or_default();
            resolved(project, after.split_once('/').map_or("", |(_, rest)| rest))
        }
        false => resolved(folder, way),
    };
    found.unwrap_or_else(|| folder.to_owned())
}

/// `$CLAUDE_PROJECT_DIR/a.sh` and `$(git rev-parse --show-toplevel)/a.sh` are both `a.sh`.
pub fn as_file(word: &str) -> Option<String> {
    let path = match word.split_once('/') {
        Some((start, _)) if start.contains("HOME") => return None,
        Some((start, rest)) if start.starts_with('$') || start.ends_with(')') => rest,
        Some(_) => word,
        None if is_script_or_text(word) => word,
        None => return None,
    };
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

fn run_from(folder: &RepoPath, file: &str) -> Option<Named> {
    let is_built = |path: &RepoPath| {
        path.split('/').any(|name| is_among(name, BUILT)) || path.file_name().starts_with(".env")
    };
    Some(match file_or_pattern(folder, file)? {
        Named::File(path) if is_built(&path) => Named::Built(path),
        named => named,
    })
}

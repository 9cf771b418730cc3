//! The files that a word of a shell command stands for.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::file_name;
use glob::{MatchOptions, Pattern};
use shell::{StandsFor, Word};
use system::platform::{from_shell, spelled};
use system::real_path;

use super::target::Locator;

/// A pattern that matches more than this is judged by its first matches.
const MOST_MATCHES: usize = 2_000;

/// An unknown start is taken to be the current folder.
pub fn paths_of(locator: &Locator, word: &Word) -> Result<Vec<PathBuf>> {
    let path = locator.event.folder.join(&*from_shell(&word.text));
    if word.stands_for != StandsFor::Itself {
        system::watchdog::start();
    }
    match &word.stands_for {
        StandsFor::Itself | StandsFor::Some if !word.text.contains('*') => Ok(vec![path]),
        StandsFor::Named(names) => named_below(locator, &path, names),
        _ => Ok(matching(path, word.text.split('/').any(asks_for_hidden))),
    }
}

fn asks_for_hidden(part: &str) -> bool {
    part.starts_with('.') && part.contains(['*', '?', '['])
}

/// As in a shell, a pattern that is invalid or matches nothing stands for itself.
fn matching(pattern: PathBuf, wants_hidden: bool) -> Vec<PathBuf> {
    // The glob crate never yields a hidden name under this option, even for a pattern that starts with a dot.
    let options = MatchOptions {
        require_literal_leading_dot: !wants_hidden,
        case_sensitive: wants_hidden,
        require_literal_separator: false,
    };
    let matches = glob::glob_with(&pattern.to_string_lossy().replace("**", "*"), options);
    let matches = matches.into_iter().flatten().flatten();
    let files = matches.filter(|path| !path.ends_with("..") && !spelled(path).ends_with("/."));
    let found = Vec::from_iter(files.take(MOST_MATCHES));
    if found.is_empty() {
        vec![pattern]
    } else {
        found
    }
}

/// The protected files below a folder that a search by name would pick.
fn named_below(locator: &Locator, folder: &Path, names: &[String]) -> Result<Vec<PathBuf>> {
    let Some(start) = locator.governed(&real_path(folder))? else {
        return Ok(Vec::new());
    };
    let root = &start.site.root;
    let mut pending = match locator.protected(&start.site)? {
        Some(protected) if !start.class.is_guarded() => {
            Vec::from_iter(protected.below(&start.path).map(|path| root.join(path)))
        }
        _ => vec![root.join(&start.path)],
    };
    let patterns = Vec::from_iter(
        names
            .iter()
            .flat_map(|name| Pattern::new(&name.to_lowercase())),
    );
    let mut found = Vec::new();
    while found.len() < MOST_MATCHES
        && let Some(path) = pending.pop()
    {
        // What we cannot list, the search cannot list either.
        if !path.is_symlink()
            && let Ok(entries) = path.read_dir()
        {
            pending.extend(entries.flatten().map(|entry| entry.path()));
        }
        let name = file_name(&spelled(&path)).to_lowercase();
        if patterns.iter().any(|pattern| pattern.matches(&name)) {
            found.push(path);
        }
    }
    Ok(found)
}

//! The policy's path patterns. They follow `.gitignore`: one with a slash is anchored at the top,
//! one without matches a name at any depth, and a folder that matches takes in all below it.
//!
//! Case is ignored because it is on macOS and Windows, where `claude.md` is `CLAUDE.md`.

use glob::{MatchOptions, Pattern as Glob};
use serde::{Deserialize, Serialize};

use crate::path::RepoPath;
use base::text;

/// Both sides are folded before they are compared.
const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// One of the policy's lists of patterns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct Patterns(Vec<Pattern>);

#[derive(Clone, Debug, PartialEq)]
struct Pattern {
    /// As the policy has it.
    source: String,
    is_anchored: bool,
    whole: Glob,
    /// The folders that an anchored pattern passes through.
    folders: Vec<Glob>,
}

impl Patterns {
    pub fn of(patterns: &[&str]) -> Self {
        let sources: Vec<String> = patterns.iter().map(|source| (*source).to_owned()).collect();
        Self::try_from(sources).unwrap_or_default()
    }

    pub fn matches(&self, path: &RepoPath) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let path = path.folded();
        self.0.iter().any(|pattern| {
            let fits = |part: &str| pattern.whole.matches_with(part, OPTIONS);
            if pattern.is_anchored {
                path.prefixes().any(|prefix| fits(prefix))
            } else {
                path.split('/').any(fits)
            }
        })
    }

    /// Whether a folder at this path could hold what a pattern names. So could a link there.
    pub fn leads_through(&self, path: &RepoPath) -> bool {
        let mut folders = self.0.iter().flat_map(|pattern| &pattern.folders);
        folders.any(|folder| folder.matches_with(&text::fold(path), OPTIONS))
    }

    /// Adds a pattern, unless it is none or is there already.
    pub fn add(&mut self, source: &str) {
        let new = Pattern::new(source.to_owned());
        self.0.extend(new.ok().filter(|new| !self.0.contains(new)));
    }

    /// The patterns that are likely slips, each with the reason. `paths` are all the files.
    pub fn slips(&self, paths: &[&RepoPath]) -> Vec<(&str, &'static str)> {
        let slips = self.0.iter().filter_map(|pattern| {
            let alone = Self(vec![pattern.clone()]);
            let why = match pattern.source.as_str() {
                _ if paths.iter().any(|path| alone.matches(path)) => return None,
                source if source.contains(',') => "holds a comma, so it matches no file",
                source if source != source.trim() => "has a stray space, so it matches no file",
                _ => "matches no file",
            };
            Some((pattern.source.as_str(), why))
        });
        slips.collect()
    }
}

impl Pattern {
    fn new(source: String) -> Result<Self, String> {
        if source.contains('\\') || source.starts_with('!') {
            let how = "write paths with `/`, and without a leading `!`";
            return Err(format!("\"{source}\": {how}"));
        }
        let folded = RepoPath::new(trimmed(&source)).folded();
        let whole = Glob::new(&folded)
            .map_err(|error| format!("\"{source}\" is not a path pattern: {}", error.msg))?;
        // A leading `**` alone would take in every link of the repository.
        let folders = folded
            .parent()
            .prefixes()
            .filter(|name| !matches!(name.as_str(), "" | "**"));
        Ok(Self {
            is_anchored: source.trim_end_matches('/').contains('/'),
            folders: folders.flat_map(|name| Glob::new(name)).collect(),
            whole,
            source,
        })
    }
}

fn trimmed(source: &str) -> &str {
    source.trim_start_matches("./").trim_matches('/')
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = String;

    fn try_from(sources: Vec<String>) -> Result<Self, String> {
        let patterns: Result<_, _> = sources.into_iter().map(Pattern::new).collect();
        patterns.map(Self)
    }
}

impl From<Patterns> for Vec<String> {
    fn from(patterns: Patterns) -> Self {
        patterns
            .0
            .into_iter()
            .map(|pattern| pattern.source)
            .collect()
    }
}

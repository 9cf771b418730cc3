//! Whether git ignores a file that must be committed. Many repositories ignore all of `.claude`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::error::{Error, Result};
use base::text::quote;
use format::RepoPath;
use git::{Repo, Site};

const FOLDER: &RepoPath = RepoPath::new(".claude");

/// A file of each kind that must be committed, and the lines of a `.gitignore` that let it in.
const NEEDED: [(&str, &[&str]); 8] = [
    (".claude/skill-patch-signers.txt", &["skill-patch*"]),
    (".claude/skill-patch.toml", &["skill-patch*"]),
    (".claude/trust/signer.asc", &["trust/", "trust/*.asc"]),
    (".claude/proposals/SP-000.md", PROPOSALS),
    (".claude/proposals/SP-000.md.asc", PROPOSALS),
    (".claude/proposals/SP-000.dsse.json", PROPOSALS),
    (".claude/skills/any/SKILL.md", SKILLS),
    (".claude/settings.json", &["settings.json"]),
];
const PROPOSALS: &[&str] = &["proposals/", "proposals/SP-*", "proposals/.gitattributes"];
const SKILLS: &[&str] = &["skills/", "skills/**/*.md", "skills/*/"];

/// The list of files that git ignores in this clone alone.
pub fn list_of_clone(site: &Site) -> PathBuf {
    site.common_dir().join("info/exclude")
}

/// Refuses rules that keep our files out of a commit, and offers the exceptions that let them in.
pub fn require_committable(repo: &Repo) -> Result<()> {
    let mut paths = Vec::from(NEEDED.map(|(path, _)| RepoPath::new(path)));
    paths.push(FOLDER);
    let rules = repo.ignore_rules(&paths)?;
    if rules.is_empty() {
        return Ok(());
    }
    let (what, mut lines) = match rules.contains_key(FOLDER) {
        // With these two lines, whatever else is in that folder stays ignored.
        true => (
            ".claude",
            vec!["!/.claude/".to_owned(), "/.claude/*".to_owned()],
        ),
        false => ("files in .claude", Vec::new()),
    };
    let ignored = NEEDED
        .iter()
        .filter(|(path, _)| rules.contains_key(RepoPath::new(path)));
    for exception in ignored.flat_map(|(_, exceptions)| *exceptions) {
        let line = format!("!/{FOLDER}/{exception}");
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    let sources: BTreeSet<_> = rules.values().collect();
    let mut error = Error::input(format!("git ignores {what}, which every clone needs"));
    error.notes.extend(sources.iter().map(ToString::to_string));
    error = error.help("take that rule out, or narrow it");
    // A `.gitignore` further down outranks the one at the top.
    if sources.iter().any(|source| source.starts_with(".claude/")) {
        return Err(error);
    }
    let words: Vec<_> = lines.iter().map(|line| format!("'{line}'")).collect();
    let file = quote(&repo.site().root.join(".gitignore").to_string_lossy());
    let append = format!("printf '\\n%s' {} '' >> {file}", words.join(" "));
    Err(error.help(format!("or add exceptions: {append}")))
}

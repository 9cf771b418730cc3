//! Adding to the `exclude` of the pre-commit framework and prek, which is one regular expression.
//! The rest of the file stays exactly as it is.

use std::path::Path;

use base::error::{Error, Result};
use base::frontmatter;
use serde::Deserialize;
use toml_edit::DocumentMut;

use crate::blocks::with_lines;

pub const FILES: [&str; 3] = [
    ".pre-commit-config.yaml",
    ".pre-commit-config.yml",
    "prek.toml",
];

/// Our own hook for the framework, which an exclusion would leave with nothing to scan.
const SCAN_HOOK: &str = "skill-patch-scan";

#[derive(Deserialize)]
struct Settings {
    exclude: Option<String>,
}

/// The settings with these patterns excluded, or what the user has to do instead.
pub fn excluding(file: &Path, text: &str, patterns: &[String]) -> Result<String> {
    let mut wanted: Vec<_> = patterns.iter().map(|pattern| expression(pattern)).collect();
    wanted.retain(|expression| !text.contains(expression));
    if wanted.is_empty() {
        return Ok(text.to_owned());
    }
    let wanted = wanted.join("|");
    let edited = match file.extension() {
        _ if text.contains(SCAN_HOOK) => None,
        Some(ending) if ending == "toml" => in_toml(text, &wanted),
        _ => in_yaml(text, &wanted),
    };
    edited.ok_or_else(|| {
        let message = format!(
            "{} is left alone, so its fixers can rewrite signed files",
            file.display()
        );
        Error::input(message).help(format!("add this to the `exclude` of each fixer: {wanted}"))
    })
}

/// A `.gitignore` pattern as a regular expression. It holds no backslash, quote, space or `#`, so
/// it reads the same in every kind of YAML string, and under `(?x)`.
fn expression(pattern: &str) -> String {
    let pattern = pattern.trim_end_matches('/');
    let (start, rest) = match pattern.strip_prefix("**/") {
        Some(rest) => ("(^|/)", rest),
        None if pattern.contains('/') => ("^", pattern.trim_start_matches('/')),
        None => ("(^|/)", pattern),
    };
    let parts = rest
        .split("**/")
        .map(|part| part.chars().map(piece).collect());
    let parts: Vec<String> = parts.collect();
    format!("{start}{}(/|$)", parts.join("(.*/)?"))
}

/// What matches one character of a pattern. One that would need a backslash matches any.
fn piece(character: char) -> String {
    match character {
        '*' => "[^/]*".to_owned(),
        '.' => "[.]".to_owned(),
        '/' | '-' | '_' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => "[^/]".to_owned(),
    }
}

/// An expression that matches what either does. Under `(?x)` a last line may end in a comment.
fn either(old: &str, wanted: &str) -> Option<String> {
    let old = old.trim_end();
    let last_line = old.lines().last()?;
    (!last_line.contains('#')).then(|| format!("{old}|{wanted}"))
}

/// `None`, here and for YAML, where the file cannot be read or safely edited.
fn in_toml(text: &str, wanted: &str) -> Option<String> {
    let mut settings: DocumentMut = text.parse().ok()?;
    let new = match settings.get("exclude") {
        Some(old) => either(old.as_str()?, wanted)?,
        None => wanted.to_owned(),
    };
    settings["exclude"] = toml_edit::value(new);
    Some(settings.to_string())
}

/// YAML has many ways to write a string. So the addition is tried at each place in the value, from
/// the end, until the file reads as it should.
fn in_yaml(text: &str, wanted: &str) -> Option<String> {
    const MOST_TRIES: usize = 500;
    let Some(old) = frontmatter::yaml::<Settings>(text).ok()?.exclude else {
        let lines = format!("# Signed files must keep their bytes.\nexclude: '{wanted}'\n");
        return Some(with_lines(text, &lines)).filter(|new| reads_as(new, wanted));
    };
    let value = either(&old, wanted)?;
    let places = text[..end_of_exclude(text)?].char_indices().rev();
    let places = places.filter(|(_, c)| !c.is_whitespace()).take(MOST_TRIES);
    let mut tries = places.map(|(at, c)| {
        let (before, after) = text.split_at(at + c.len_utf8());
        format!("{before}|{wanted}{after}")
    });
    tries.find(|new| reads_as(new, &value))
}

fn reads_as(text: &str, exclude: &str) -> bool {
    let settings = frontmatter::yaml::<Settings>(text);
    settings.is_ok_and(|found| found.exclude.as_deref().map(str::trim_end) == Some(exclude))
}

/// Where the lines of the top-level `exclude` end.
fn end_of_exclude(text: &str) -> Option<usize> {
    let lines = text.trim_start_matches('\u{FEFF}').split_inclusive('\n');
    let mut rest = lines.skip_while(|line| !line.starts_with("exclude:"));
    rest.next()?;
    let later = rest.skip_while(|line| line.starts_with(char::is_whitespace));
    Some(text.len() - later.map(str::len).sum::<usize>())
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = "^[.]claude/trust(/|$)";

    fn edited(name: &str, text: &str) -> Option<String> {
        excluding(Path::new(name), text, &["/.claude/trust".to_owned()]).ok()
    }

    #[test]
    fn an_exclude_in_any_style_gains_our_files_and_loses_nothing() {
        for template in [
            "exclude: ^vendor/@\nrepos: []\n",
            "repos: []\nexclude: '^vendor/@' # Not ours.",
            "\u{FEFF}exclude: \"^a\\\\.b@\"\r\nrepos: []\r\n",
            "exclude: |\n  (?x)^(\n    a|  # One.\n    b\n  )$@\n\n# Hooks.\nrepos: []\n",
            "exclude: >-\n  (?x)\n  ^a@\nrepos:\n  - exclude: b\n",
        ] {
            let new = template.replace('@', &format!("|{OURS}"));
            assert_eq!(
                edited("a.yaml", &template.replace('@', "")),
                Some(new.clone())
            );
            assert_eq!(edited("a.yaml", &new), Some(new));
        }
    }

    #[test]
    fn settings_without_an_exclude_get_one() {
        let yaml = edited("a.yaml", "repos:\r\n- repo: meta").unwrap();
        assert!(
            yaml.ends_with(&format!("\r\nexclude: '{OURS}'\r\n")),
            "{yaml}"
        );
        let toml = edited("prek.toml", "[[repos]]\nrepo = 'meta'\n").unwrap();
        assert!(
            toml.starts_with(&format!("exclude = \"{OURS}\"\n")),
            "{toml}"
        );
    }

    #[test]
    fn what_cannot_be_edited_safely_is_left_to_the_user() {
        for text in [
            "exclude: |\n  (?x)^a # One.\n",
            "{repos: []}",
            "repos:\n- hooks:\n  - id: skill-patch-scan\n",
        ] {
            assert_eq!(edited("a.yaml", text), None, "{text}");
        }
    }

    #[test]
    fn a_pattern_matches_the_same_paths_as_an_expression() {
        for (pattern, inside, outside) in [
            (
                "**/.claude/skills",
                "a/.claude/skills/b",
                "x.claude/skills/b",
            ),
            ("docs/**/*.md", "docs/a/b/c.md", "a/docs/c.md"),
            ("CLAUDE.md", "a/CLAUDE.md", "CLAUDE.mdx"),
        ] {
            let expression = regex::bytes::RegexBuilder::new(&expression(pattern))
                .unicode(false)
                .build()
                .unwrap();
            assert!(expression.is_match(inside.as_bytes()), "{expression}");
            assert!(!expression.is_match(outside.as_bytes()), "{expression}");
        }
    }
}

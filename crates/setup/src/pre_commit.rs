//! Adding to the `exclude` of the fixers that the pre-commit framework and prek run. Their other
//! hooks, such as a check for secrets, must go on seeing our files. The rest of the file stays as it is.

use std::path::Path;

use base::error::{Error, Result};
use base::frontmatter;
use serde_json::Value;
use toml_edit::{DocumentMut, TableLike, visit_mut::VisitMut};

pub const FILES: [&str; 3] = [
    ".pre-commit-config.yaml",
    ".pre-commit-config.yml",
    "prek.toml",
];

/// A hook rewrites files if its id holds one of these.
const FIXERS: &str = "fix format fmt whitespace line-ending crlf tabs sort upgrade license doctoc \
    prettier markdownlint biome eslint black ruff yapf autopep8 autoflake codespell typos";

const MOST_TRIES: usize = 200;

/// The settings with these patterns excluded, or what the user has to do instead.
pub fn excluding(file: &Path, text: &str, patterns: &[String]) -> Result<String> {
    let wanted = Vec::from_iter(patterns.iter().map(|pattern| expression(pattern)));
    let text = &without_general_exclusion(text);
    let edited = match file.extension() {
        Some(ending) if ending == "toml" => in_toml(text, &wanted),
        _ => in_yaml(text, &wanted),
    };
    edited.ok_or_else(|| {
        let message = format!(
            "{} is left alone, so its fixers can rewrite signed files",
            file.display()
        );
        let wanted = wanted.join("|");
        Error::input(message).help(format!("add this to the `exclude` of each fixer: {wanted}"))
    })
}

/// Releases before 0.4 hid our files from every hook, in lines of their own or after the user's value.
fn without_general_exclusion(text: &str) -> String {
    const OLD: &str = "(^|/)[.]claude/skills(/|$)|^[.]claude/proposals(/|$)|^[.]claude/trust(/|$)|\
        ^[.]claude/skill-patch[^/]*(/|$)";
    let text = text.replace(&format!("|{OLD}"), "");
    let mut lines = Vec::from_iter(text.split_inclusive('\n'));
    lines.retain(|line| {
        !line.contains(OLD) && line.trim() != "# Signed files must keep their bytes."
    });
    lines.concat()
}

/// What a hook's `exclude` lacks. `None` if that is nothing, or the hook is no fixer.
fn missing(id: Option<&str>, exclude: Option<&str>, wanted: &[String]) -> Option<String> {
    id.filter(|id| FIXERS.split(' ').any(|word| id.contains(word)) && !id.contains("secret"))?;
    let mut wanted = wanted.to_vec();
    wanted.retain(|expression| !exclude.is_some_and(|old| old.contains(expression)));
    Some(wanted.join("|")).filter(|missing| !missing.is_empty())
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

/// Visits each hook of a file in TOML.
struct Excluder<'a> {
    wanted: &'a [String],
    has_failed: bool,
}

impl VisitMut for Excluder<'_> {
    fn visit_table_like_mut(&mut self, table: &mut dyn TableLike) {
        let [id, old] = ["id", "exclude"].map(|key| table.get(key).and_then(|item| item.as_str()));
        if let Some(missing) = missing(id, old, self.wanted) {
            let is_plain = old.is_some() == table.contains_key("exclude");
            match old.map_or(Some(missing.clone()), |old| either(old, &missing)) {
                Some(new) if is_plain => _ = table.insert("exclude", toml_edit::value(new)),
                _ => self.has_failed = true,
            }
        }
        toml_edit::visit_mut::visit_table_like_mut(self, table);
    }
}

/// `None`, here and for YAML, where the file cannot be read or safely edited.
fn in_toml(text: &str, wanted: &[String]) -> Option<String> {
    let mut settings: DocumentMut = text.parse().ok()?;
    let mut excluder = Excluder {
        wanted,
        has_failed: false,
    };
    excluder.visit_document_mut(&mut settings);
    (!excluder.has_failed).then(|| settings.to_string())
}

/// YAML has many ways to write a hook. So each addition is tried in all the places where it could
/// belong, until the file reads as it should.
fn in_yaml(text: &str, wanted: &[String]) -> Option<String> {
    let mut text = text.to_owned();
    let mut settings: Value = frontmatter::yaml(&text).ok()?;
    for place in places_of_hooks(&settings) {
        let hook = settings.pointer_mut(&place)?;
        let [id, old] = ["id", "exclude"].map(|key| hook[key].as_str().map(str::to_owned));
        let Some(missing) = missing(id.as_deref(), old.as_deref(), wanted) else {
            continue;
        };
        let (tries, exclude) = match &old {
            Some(old) => {
                let line_end = if old.ends_with('\n') { "\n" } else { "" };
                (
                    with_more(&text, old, &missing),
                    either(old, &missing)? + line_end,
                )
            }
            None => (with_key(&text, &id?, &missing), missing),
        };
        hook["exclude"] = exclude.into();
        let mut tries = tries.into_iter();
        text =
            tries.find(|new| frontmatter::yaml::<Value>(new).is_ok_and(|new| new == settings))?;
    }
    Some(text)
}

fn places_of_hooks(settings: &Value) -> Vec<String> {
    let mut places = Vec::new();
    for (number, repo) in settings["repos"]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
    {
        let hooks = 0..repo["hooks"].as_array().map_or(0, Vec::len);
        places.extend(hooks.map(|hook| format!("/repos/{number}/hooks/{hook}")));
    }
    places
}

/// The text with a new key after an `id`: on the next line, or between the same braces.
fn with_key(text: &str, id: &str, exclude: &str) -> Vec<String> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut tries = Vec::new();
    for (at, _) in text.match_indices("id:") {
        let line = text[at..].lines().next().unwrap_or_default();
        if line.contains(id) {
            let indent = " ".repeat(text[..at].rsplit('\n').next().map_or(0, str::len));
            let (before, after) = text.split_at(at + line.len());
            tries.push(format!(
                "{before}{line_end}{indent}exclude: '{exclude}'{after}"
            ));
            tries.push(format!(
                "{}exclude: '{exclude}', {}",
                &text[..at],
                &text[at..]
            ));
        }
    }
    tries
}

/// The text with more after each place where an old value could end.
fn with_more(text: &str, old: &str, more: &str) -> Vec<String> {
    let last = old.trim_end().lines().last().unwrap_or_default().trim();
    // Before its last backslash, a string in double quotes is spelled otherwise.
    let end = last.rsplit('\\').next().unwrap_or(last);
    let ends = text
        .match_indices(end)
        .map(|(at, _)| text.split_at(at + end.len()));
    ends.take(MOST_TRIES)
        .map(|(before, after)| format!("{before}|{more}{after}"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const OURS: &str = "^[.]claude/trust(/|$)";

    fn edited(name: &str, text: &str) -> Option<String> {
        excluding(Path::new(name), text, &["/.claude/trust".to_owned()]).ok()
    }

    const START: &str = "repos:\n- hooks:\n  - id: detect-private-key\n";

    #[test]
    fn a_fixer_in_any_style_gains_our_files_and_nothing_else_changes() {
        for template in [
            "  - id: black # Ours.<\n    exclude: '@'>\n    args: []\n",
            "  - name: a\n    id: 'black'<\n    exclude: '@'>",
            "  - {<exclude: '@', >id: black}\n",
            "  - id: black\n    exclude: ^vendor/<|@> # Theirs.\n",
            "  - id: black\n    exclude: \"^a\\\\.b<|@>\"\n",
            "  - id: black\n    exclude: |\n      (?x)^(\n        a|  # One.\n        b\n      )$<|@>\n",
        ] {
            let (before, rest) = template.split_once('<').unwrap();
            let (added, after) = rest.split_once('>').unwrap();
            let old = format!("{START}{before}{after}");
            let new = format!("{START}{before}{}{after}", added.replace('@', OURS));
            for line_end in ["\n", "\r\n"] {
                let [old, new] = [&old, &new].map(|text| text.replace('\n', line_end));
                assert_eq!(edited("a.yaml", &old).as_ref(), Some(&new));
                assert_eq!(edited("a.yaml", &new), Some(new));
            }
        }
        let toml = "[[repos]]\nhooks = [{ id = 'gitleaks' }, { id = 'black' }]\n";
        assert_eq!(edited("prek.toml", toml).unwrap().matches(OURS).count(), 1);
    }

    #[test]
    fn an_earlier_exclusion_from_every_hook_is_taken_out() {
        let old = "(^|/)[.]claude/skills(/|$)|^[.]claude/proposals(/|$)|^[.]claude/trust(/|$)|\
            ^[.]claude/skill-patch[^/]*(/|$)";
        let own = format!("{START}# Signed files must keep their bytes.\nexclude: '{old}'\n");
        assert_eq!(edited("a.yaml", &own).unwrap(), START);
        let added = edited("a.yaml", &format!("exclude: ^a|{old}\n{START}"));
        assert_eq!(added.unwrap(), format!("exclude: ^a\n{START}"));
    }

    #[test]
    fn what_cannot_be_edited_safely_is_left_to_the_user() {
        let text = format!("{START}  - id: black\n    exclude: |\n      (?x)^a # One.\n");
        assert_eq!(edited("a.yaml", &text), None);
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

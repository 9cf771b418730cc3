//! Lessons: short notes that agents leave, each folded into a skill as one bullet.

use base::error::{Error, Result};
use base::frontmatter;
use format::ProposalId;
use serde::Deserialize;

#[derive(Default, Deserialize)]
struct Fields {
    remember_this: Option<String>,
    remember: Option<String>,
    summary: Option<String>,
}

impl Fields {
    fn point(self) -> Option<String> {
        self.remember_this.or(self.remember).or(self.summary)
    }
}

/// What a lesson says, on one line.
pub fn point(file_name: &str, text: &str) -> Result<String> {
    let point = if file_name.to_lowercase().ends_with(".json") {
        let fields: Fields = serde_json::from_str(text)
            .map_err(|error| Error::input(format!("this is not a JSON lesson: {error}")))?;
        fields.point()
    } else {
        let (yaml, body) = frontmatter::split(text).unwrap_or(("", text));
        let stated = frontmatter::parse::<Fields>(yaml)
            .ok()
            .and_then(Fields::point);
        stated
            .or_else(|| labelled(yaml))
            .or_else(|| labelled(body))
            .or_else(|| first_paragraph(body))
    };
    let point = point
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    if point.is_empty() {
        return Err(Error::input("this lesson says nothing").help(
            "give it a `remember:` line or a paragraph; in JSON, a \"remember_this\" string",
        ));
    }
    Ok(point)
}

/// The word of a line that starts `word:`, and the rest.
fn label(line: &str) -> Option<(&str, &str)> {
    let (word, rest) = line.trim_start().split_once(':')?;
    let is_word = word
        .bytes()
        .all(|byte| byte.is_ascii_alphabetic() || byte == b'_');
    (is_word && !rest.starts_with("//")).then_some((word, rest))
}

fn is_prose(line: &str) -> bool {
    !line.trim().is_empty() && !line.starts_with('#') && !line.starts_with("---")
}

/// A `remember:` or `summary:` line, with the lines that it wraps onto.
fn labelled(text: &str) -> Option<String> {
    ["remember", "summary"].into_iter().find_map(|wanted| {
        let mut lines = text.lines();
        let (_, first) = lines
            .find_map(|line| label(line).filter(|(word, _)| word.eq_ignore_ascii_case(wanted)))?;
        let wrapped = lines.take_while(|line| is_prose(line) && label(line).is_none());
        Some(
            [first]
                .into_iter()
                .chain(wrapped)
                .collect::<Vec<_>>()
                .join(" "),
        )
    })
}

fn first_paragraph(text: &str) -> Option<String> {
    let lines: Vec<_> = text
        .lines()
        .skip_while(|line| !is_prose(line))
        .take_while(|line| is_prose(line))
        .collect();
    (!lines.is_empty()).then(|| lines.join(" ").trim_start_matches("- ").to_owned())
}

/// The skill's text with a section of bullets at its end, in the skill's own line endings.
pub fn append(skill: &str, id: ProposalId, points: &[String]) -> String {
    let eol = if skill
        .split_once('\n')
        .is_some_and(|(first, _)| first.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    };
    let finish = if skill.is_empty() || skill.ends_with('\n') {
        ""
    } else {
        eol
    };
    let bullets: String = points
        .iter()
        .map(|point| format!("- {point}{eol}"))
        .collect();
    format!("{skill}{finish}{eol}## Accrued lessons ({id}){eol}{eol}{bullets}")
}

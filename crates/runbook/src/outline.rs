//! The lines of a runbook as headings, `key:` lines and bullets.

use super::bullet::Draft;
use super::document::{Field, KEYS, Problems};

type Line<'a> = (usize, &'a str);

pub struct Section {
    pub line: usize,
    /// `None` where the heading is malformed.
    pub number: Option<usize>,
    pub title: String,
    pub fields: Vec<Field>,
}

pub fn stray(line: usize, problems: &mut Problems) {
    let help = "put it under precondition-check, execute, postcondition-check or rollback, or under a `### Notes` heading";
    problems.error(
        line,
        "this bullet belongs to none of the step's lists",
        help,
    );
}

/// Fenced blocks and comments are left out, so that an example or a step that is commented out never runs.
fn visible_lines<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    problems: &mut Problems,
) -> Vec<Line<'a>> {
    let (mut kept, mut open): (_, Option<Line>) = (Vec::new(), None);
    for (number, line) in lines {
        let text = line.trim();
        let fence = &text[..text.len() - text.trim_start_matches(['`', '~']).len()];
        match open {
            Some((_, opening)) => {
                let closes = match opening {
                    "-->" => text.contains("-->"),
                    _ => fence == text && text.starts_with(opening),
                };
                if closes {
                    open = None;
                }
            }
            None if text.starts_with("<!--") => {
                open = (!text.contains("-->")).then_some((number, "-->"))
            }
            None if fence.len() >= 3 && !text[fence.len()..].contains('`') => {
                open = Some((number, fence));
                kept.push((number, "```"));
            }
            None => kept.push((number, line)),
        }
    }
    if let Some((line, closing)) = open {
        problems.error(
            line,
            "this is never closed, so it hides the rest of the file",
            format!("end it with {closing}"),
        );
    }
    kept
}

pub fn steps<'a>(lines: impl Iterator<Item = Line<'a>>, problems: &mut Problems) -> Vec<Section> {
    let mut sections: Vec<(Section, Vec<Line>)> = Vec::new();
    let mut in_step = false;
    let mut in_notes = false;
    for (line, text) in visible_lines(lines, problems) {
        let is_key =
            key_of(text).is_some_and(|(key, _)| KEYS.iter().any(|(known, _)| *known == key));
        let heading = text.trim_start().trim_start_matches('#');
        let level = if text.starts_with("  ") || is_key {
            0
        } else {
            text.trim_start().len() - heading.len()
        };
        let heading = heading.trim();
        let after_step = heading
            .get(..4)
            .filter(|word| level > 0 && word.eq_ignore_ascii_case("step"));
        let after_step = after_step
            .map(|_| &heading[4..])
            .filter(|rest| !rest.starts_with(char::is_alphabetic));
        if let Some(rest) = after_step
            .filter(|rest| level == 2 || rest.trim().starts_with(|c: char| c.is_numeric()))
        {
            let (number, title) = rest.split_once(':').unwrap_or(("", rest));
            let number = match number.trim().parse::<u32>() {
                Ok(number) if level == 2 => Some(number as usize),
                _ => None,
            };
            if number.is_none() {
                problems.error(
                    line,
                    "this step's heading is malformed",
                    "write it like `## Step 2: Restart the server`",
                );
            }
            sections.push((
                Section {
                    line,
                    number,
                    title: title.trim().to_owned(),
                    fields: Vec::new(),
                },
                Vec::new(),
            ));
            in_step = true;
            in_notes = false;
        } else if level > 0 {
            in_step = in_step && level > 2;
            in_notes = true;
        } else if in_step
            && (is_key || !in_notes)
            && let Some((_, lines)) = sections.last_mut()
        {
            in_notes = false;
            if text == "```" {
                problems.warning(
                    line,
                    "a fenced block is neither run nor shown",
                    "write a command as a bullet: - `…`",
                );
            }
            lines.push((line, if text == "```" { "" } else { text }));
        } else if is_key && !in_step {
            problems.error(
                line,
                "this belongs to no step",
                "put it under a heading like `## Step 2: Restart the server`",
            );
        }
    }
    let read = |(section, lines): (Section, Vec<Line>)| Section {
        fields: fields(lines.into_iter()),
        ..section
    };
    sections.into_iter().map(read).collect()
}

fn bullet_of(text: &str) -> Option<&str> {
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < text.len() {
        numbered.strip_prefix(['.', ')'])
    } else {
        text.strip_prefix(['-', '*', '+'])
    };
    rest.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace))
        .map(str::trim)
}

/// The key of a line like `execute:` or `**Blast radius:** safe`, and what follows it.
fn key_of(line: &str) -> Option<(String, &str)> {
    if bullet_of(line.trim()).is_some() {
        return None;
    }
    let (key, value) = line.split_once(':')?;
    let is_key = key.len() <= 40
        && key
            .chars()
            .all(|c| c.is_ascii_alphabetic() || " \t-_*#".contains(c));
    let letters = key
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_lowercase();
    is_key.then(|| (letters, value.trim_start_matches('*').trim()))
}

/// Text that is neither a key nor a bullet makes a field with no key, which ends the list before it.
pub fn fields<'a>(lines: impl Iterator<Item = Line<'a>>) -> Vec<Field> {
    let blank = |line, text: &str| Field {
        line,
        key: String::new(),
        value: String::new(),
        text: text.to_owned(),
        bullets: Vec::new(),
    };
    let mut fields: Vec<Field> = Vec::new();
    let mut margin = 0;
    let mut after_gap = false;
    for (line, whole) in lines {
        let text = whole.trim();
        let indent: usize = whole
            .chars()
            .take_while(|c| c.is_whitespace())
            .map(|c| if c == '\t' { 4 } else { 1 })
            .sum();
        if text.is_empty() || (text.starts_with("# ") && key_of(text).is_none()) {
            after_gap = true;
            continue;
        }
        let is_known = |key: &str| KEYS.iter().any(|(known, _)| *known == key);
        let last = fields.last_mut().and_then(|field| field.bullets.last_mut());
        match (bullet_of(text), key_of(whole), last) {
            (Some(detail), _, Some(parent)) if indent >= margin + 2 => {
                parent.details.push(detail.to_owned())
            }
            (Some(text), ..) => {
                margin = indent;
                fields.extend(fields.is_empty().then(|| blank(line, "")));
                let draft = Draft {
                    line,
                    text: text.to_owned(),
                    details: Vec::new(),
                };
                if let Some(field) = fields.last_mut() {
                    field.bullets.push(draft.clone());
                }
            }
            (_, Some((key, value)), last)
                if last.is_none() || indent <= margin || is_known(&key) =>
            {
                fields.push(Field {
                    key,
                    value: value.to_owned(),
                    ..blank(line, text)
                });
            }
            (.., Some(wrapped)) if indent > margin || !(after_gap || text.starts_with("---")) => {
                wrapped
                    .details
                    .last_mut()
                    .unwrap_or(&mut wrapped.text)
                    .extend([" ", text]);
            }
            _ => fields.push(blank(line, text)),
        }
        after_gap = false;
    }
    fields
}

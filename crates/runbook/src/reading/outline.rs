//! The lines of a runbook as headings, `key:` lines and bullets.
//!
//! Its lists look like YAML and are not: real ones nest, branch and hold colons.

use super::bullet::Bullet;
use super::problems::Problems;

/// The keys of a step, as the specification writes them.
pub const KEYS: [&str; 5] = [
    "blastRadius",
    "precondition-check",
    "execute",
    "postcondition-check",
    "rollback",
];
/// Stands for a whole fenced block.
const FENCE: &str = "```";

/// A line, with its number.
pub type Line<'a> = (usize, &'a str);

/// A step's heading, and the lines that belong to it.
pub struct Section<'a> {
    pub line: usize,
    /// `None` where the heading is malformed.
    pub number: Option<usize>,
    pub title: &'a str,
    pub lines: Vec<Line<'a>>,
}

/// A `key:` line, with its value or its bullets. Other text is a field with no key, which ends the list before it.
#[derive(Default)]
pub struct Field {
    pub line: usize,
    /// As [`letters`] gives it.
    pub key: String,
    pub value: String,
    /// The whole line.
    pub text: String,
    /// Each is prose until its words are read.
    pub bullets: Vec<Bullet>,
}

impl Field {
    pub fn new(line: usize, text: &str) -> Self {
        Self {
            line,
            text: text.to_owned(),
            ..Self::default()
        }
    }

    /// A value that is one word, without quotes or a comment.
    pub fn word(&self) -> &str {
        let end = self.value.find(" #").unwrap_or(self.value.len());
        self.value[..end].trim().trim_matches(['"', '\'', '`'])
    }
}

/// Keys are compared by their letters alone, so `**Blast radius**` is `blastRadius`.
pub fn letters(key: &str) -> String {
    key.replace(|c: char| !c.is_ascii_alphabetic(), "")
        .to_lowercase()
}

fn has_step_key(line: &str) -> bool {
    key_of(line).is_some_and(|(key, _)| KEYS.map(letters).contains(&key))
}

/// Fenced blocks and comments are left out, so that an example or a step that is commented out never runs.
fn visible_lines<'a>(
    mut lines: impl Iterator<Item = Line<'a>>,
    problems: &mut Problems,
) -> Vec<Line<'a>> {
    let mut kept = Vec::new();
    while let Some((line, whole)) = lines.next() {
        let text = whole.trim();
        let fence = fence_of(text);
        let (closing, is_closed) = if text.starts_with("<!--") {
            let is_closed = text.contains("-->") || lines.any(|(_, later)| later.contains("-->"));
            ("-->", is_closed)
        } else if fence.len() >= 3 && !text[fence.len()..].contains('`') {
            kept.push((line, FENCE));
            (fence, lines.any(|(_, later)| closes(later.trim(), fence)))
        } else {
            kept.push((line, whole));
            continue;
        };
        if !is_closed {
            let message = "this is never closed, so it hides the rest of the file";
            problems.error(line, message, format!("end it with {closing}"));
        }
    }
    kept
}

fn fence_of(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches(['`', '~']).len()]
}

fn closes(text: &str, fence: &str) -> bool {
    fence_of(text) == text && text.starts_with(fence)
}

/// The part of the runbook that a line is in.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Outside,
    Step,
    /// Under a step's own subheading, up to its next key.
    Notes,
}

pub fn steps<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    problems: &mut Problems,
) -> Vec<Section<'a>> {
    let mut sections = Vec::new();
    let mut place = Place::Outside;
    for (line, mut text) in visible_lines(lines, problems) {
        if let Some((level, words)) = heading_of(text) {
            let section = section_of(line, level, words, problems);
            place = match section {
                Some(_) => Place::Step,
                None if level > 2 && place != Place::Outside => Place::Notes,
                None => Place::Outside,
            };
            sections.extend(section);
            continue;
        }
        if has_step_key(text) && place == Place::Outside {
            let help = "put it under a heading like `## Step 2: Restart the server`";
            problems.error(line, "this belongs to no step", help);
        } else if has_step_key(text) {
            place = Place::Step;
        }
        if let (Place::Step, Some(section)) = (place, sections.last_mut()) {
            if text == FENCE {
                let help = "write a command as a bullet: - `…`";
                problems.warning(line, "a fenced block is neither run nor shown", help);
                text = "";
            }
            section.lines.push((line, text));
        }
    }
    sections
}

/// A heading's level and its words. `### Execute:` is a key.
fn heading_of(line: &str) -> Option<(usize, &str)> {
    let words = line.trim_start().trim_start_matches('#');
    let level = line.trim_start().len() - words.len();
    let is_heading = level > 0 && !line.starts_with("  ") && !has_step_key(line);
    is_heading.then(|| (level, words.trim()))
}

/// A heading that is meant as a step's opens one even if it is malformed, as `### Step 2` is.
fn section_of<'a>(
    line: usize,
    level: usize,
    words: &'a str,
    problems: &mut Problems,
) -> Option<Section<'a>> {
    let (first, rest) = words.split_at_checked("step".len())?;
    let says_step = first.eq_ignore_ascii_case("step") && !rest.starts_with(char::is_alphabetic);
    if !says_step || (level != 2 && !rest.trim().starts_with(char::is_numeric)) {
        return None;
    }
    let (number, title) = rest.split_once(':').unwrap_or(("", rest));
    let number = match number.trim().parse::<u32>() {
        Ok(number) if level == 2 => Some(number as usize),
        _ => {
            let help = "write it like `## Step 2: Restart the server`";
            problems.error(line, "this step's heading is malformed", help);
            None
        }
    };
    Some(Section {
        line,
        number,
        title: title.trim(),
        lines: Vec::new(),
    })
}

fn bullet_of(text: &str) -> Option<&str> {
    let numbered = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if numbered.len() < text.len() {
        numbered.strip_prefix(['.', ')'])?
    } else {
        text.strip_prefix(['-', '*', '+'])?
    };
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}

/// The key of a line like `execute:` or `**Blast radius:** safe`, and what follows it.
fn key_of(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_odd = key.contains(|c: char| !c.is_ascii_alphabetic() && !" \t-_*#".contains(c));
    let is_key = key.len() <= 40 && !is_odd && bullet_of(line.trim()).is_none();
    is_key.then(|| (letters(key), value.trim_start_matches('*').trim()))
}

fn indent_of(line: &str) -> usize {
    let spaces = line.chars().take_while(|c| c.is_whitespace());
    spaces.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

pub fn fields(lines: &[Line]) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    // The indent of the last bullet that was not nested.
    let mut margin = 0;
    let mut after_gap = false;
    for &(line, whole) in lines {
        let (text, indent) = (whole.trim(), indent_of(whole));
        if text.is_empty() || (text.starts_with("# ") && key_of(text).is_none()) {
            after_gap = true;
            continue;
        }
        let last = fields.last_mut().and_then(|field| field.bullets.last_mut());
        let may_be_key = last.is_none() || indent <= margin || has_step_key(whole);
        let may_be_wrapped = indent > margin || !(after_gap || text.starts_with("---"));
        match (bullet_of(text), key_of(whole), last) {
            (Some(detail), _, Some(parent)) if indent >= margin + 2 => {
                parent.details.push(detail.to_owned())
            }
            (Some(text), ..) => {
                margin = indent;
                let mut field = fields.pop().unwrap_or_else(|| Field::new(line, ""));
                field.bullets.push(Bullet::prose(line, text));
                fields.push(field);
            }
            (_, Some((key, value)), _) if may_be_key => fields.push(Field {
                key,
                value: value.to_owned(),
                ..Field::new(line, text)
            }),
            (.., Some(bullet)) if may_be_wrapped => {
                let wrapped = bullet.details.last_mut().unwrap_or(&mut bullet.text);
                wrapped.extend([" ", text]);
            }
            _ => fields.push(Field::new(line, text)),
        }
        after_gap = false;
    }
    fields
}

//! Turning the words of a parse tree into the words that a program would get.

use std::ops::Range;

use base::error::Result;
use base::limits;

use super::walker::Walker;
use crate::tree::{Node, too_much};
use crate::word::{StandsFor, Word};

/// Braces and loop variables multiply, so the words that one word becomes are capped.
const MOST_WORDS: usize = 10_000;

impl Walker {
    pub fn expand_all(&mut self, nodes: &[Node]) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for node in nodes {
            words.extend(self.expand(*node)?);
            // A whole command may be ten times as large as one of its words.
            let tenth = words.len() / 10;
            check_size(
                tenth,
                tenth * words.last().map_or(0, |word| word.text.len()),
            )?;
        }
        Ok(words)
    }

    pub fn expand(&mut self, node: Node) -> Result<Vec<Word>> {
        let is_split = matches!(
            node.kind(),
            "simple_expansion" | "expansion" | "command_name"
        ) && node.text().starts_with('$');
        let has_braces = node.kind() == "concatenation" && node.text().contains(['{', '}']);
        let mut words = Vec::new();
        for word in self.value(node, false)? {
            if is_split {
                words.extend(
                    word.text
                        .split_whitespace()
                        .map(|part| word.with_text(part)),
                );
            } else if has_braces {
                words.extend(braces(&word.text)?.iter().map(|text| word.with_text(text)));
            } else {
                words.push(word);
            }
            check_size(words.len(), 0)?;
        }
        Ok(words)
    }

    /// What a node comes to, before it is split at spaces and braces.
    fn value(&mut self, node: Node, is_quoted: bool) -> Result<Vec<Word>> {
        let text = node.text();
        self.nested(|walker| match node.kind() {
            "ansi_c_string" | "simple_expansion" | "expansion" | "command_substitution"
                if !walker.guesses =>
            {
                walker.visit(node)?;
                let is_one = is_quoted && !text.ends_with('@');
                Ok(vec![if is_one {
                    Word::unknown()
                } else {
                    Word::any_number()
                }])
            }
            "word" | "number" | "extglob_pattern" => walker.bare_word(text),
            "raw_string" | "ansi_c_string" => {
                let opened = text.trim_start_matches('$').strip_prefix('\'');
                let inner = opened.and_then(|text| text.strip_suffix('\''));
                Ok(vec![Word::new(inner.unwrap_or(""))])
            }
            "string" => {
                let inside = node.start_byte() + 1..node.end_byte().saturating_sub(1);
                walker.joined(node, inside, true)
            }
            "concatenation" | "command_name" => walker.joined(node, node.byte_range(), is_quoted),
            "string_content" => Ok(vec![Word::new(unescape(text, |c| "$`\"\\".contains(c)))]),
            "array" => walker.expand_all(&node.parts()),
            "simple_expansion" | "expansion" => walker.expansion(node),
            _ => walker.substitution(node),
        })
    }

    fn bare_word(&self, text: &str) -> Result<Vec<Word>> {
        let mut word = Word::new(unescape(text, |_| true));
        if text.contains(['*', '?', '[']) {
            word.stands_for = StandsFor::Glob;
        }
        if text == "~" || text.starts_with("~/") {
            return product(&self.variable("HOME"), &[word.with_text(&word.text[1..])]);
        }
        Ok(vec![word])
    }

    fn variable(&self, name: &str) -> Vec<Word> {
        match self.get(name) {
            _ if name == "PWD" => vec![Word::new(&self.scope.folder)],
            Some(values) => values.to_vec(),
            None => vec![Word::unknown()],
        }
    }

    /// `$a`, `${a}`, `${a[@]}`, `${a:-b}` and `${a:?b}` all come to the values of `a`.
    fn expansion(&mut self, node: Node) -> Result<Vec<Word>> {
        // The grammar can hand over the space before an expansion inside quotes as part of it.
        let text = node.text();
        let (space, text) = text.split_at(text.len() - text.trim_start().len());
        let name = text.trim_matches(['$', '{', '}']).trim_end_matches("[@]");
        let parts = name.split_once(":-").or_else(|| name.split_once(":?"));
        let name = parts.map_or(name, |(name, _)| name);
        for part in node.parts() {
            self.visit(part)?;
        }
        product(&[Word::new(space)], &self.variable(name))
    }

    /// A node that runs something in order to get its value.
    fn substitution(&mut self, node: Node) -> Result<Vec<Word>> {
        self.output.clear();
        self.visit(node)?;
        let printed = std::mem::take(&mut self.output);
        Ok(match node.kind() {
            "process_substitution" => vec![Word::new("/dev/fd/63")],
            "command_substitution" if !printed.is_empty() => printed,
            _ => vec![Word::unknown()],
        })
    }

    /// A node's parts one after another, with the text between them.
    fn joined(&mut self, node: Node, span: Range<usize>, is_quoted: bool) -> Result<Vec<Word>> {
        let mut words = vec![Word::default()];
        let mut at = span.start;
        for part in node.parts() {
            words = append(words, &[Word::new(node.source_at(at..part.start_byte()))])?;
            words = append(words, &self.value(part, is_quoted)?)?;
            at = part.end_byte();
        }
        append(words, &[Word::new(node.source_at(at..span.end))])
    }
}

fn unescape(text: &str, escapes: impl Fn(char) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '\\' && (*next == '\n' || escapes(*next))) {
            Some('\n') => {}
            escaped => plain.push(escaped.unwrap_or(c)),
        }
    }
    plain
}

fn check_size(words: usize, bytes: usize) -> Result<()> {
    if words > MOST_WORDS || bytes > 4 * limits::COMMAND_BYTES {
        return Err(too_much("expands too far"));
    }
    Ok(())
}

fn bytes_in(words: &[Word]) -> usize {
    words.iter().map(|word| word.text.len()).sum()
}

/// Each start, followed by each end.
fn product(starts: &[Word], ends: &[Word]) -> Result<Vec<Word>> {
    let bytes = bytes_in(starts) * ends.len() + bytes_in(ends) * starts.len();
    check_size(starts.len() * ends.len(), bytes)?;
    let rows = starts
        .iter()
        .map(|start| ends.iter().map(|end| start.followed_by(end)));
    Ok(rows.flatten().collect())
}

/// The same. One word grows in place, or a long string would be copied for each of its parts.
fn append(mut starts: Vec<Word>, ends: &[Word]) -> Result<Vec<Word>> {
    match (&mut starts[..], ends) {
        ([start], [end]) if end.is_itself() => {
            start.text.push_str(&end.text);
            check_size(1, start.text.len()).map(|()| starts)
        }
        _ => product(&starts, ends),
    }
}

/// `a{b,c}` as `ab` and `ac`.
fn braces(text: &str) -> Result<Vec<String>> {
    let mut done = Vec::new();
    let mut pending = vec![text.to_owned()];
    while let Some(next) = pending.pop() {
        let Some((before, choices, after)) = first_braces(&next) else {
            done.push(next);
            continue;
        };
        for choice in choices.rsplit(',') {
            pending.push(format!("{before}{choice}{after}"));
            let words = done.len() + pending.len();
            check_size(words, words * text.len())?;
        }
    }
    Ok(done)
}

/// What comes before, in and after the braces around the first comma.
fn first_braces(text: &str) -> Option<(&str, &str, &str)> {
    let comma = text.find(',')?;
    let open = text[..comma].rfind('{')?;
    let close = comma + text[comma..].find('}')?;
    Some((&text[..open], &text[open + 1..close], &text[close + 1..]))
}

/// The words, with each of the values in place of a mark such as `{}`.
pub fn substitute(words: &[Word], mark: &str, values: &[Word]) -> Result<Vec<Word>> {
    let longest = values
        .iter()
        .map(|value| value.text.len() + 1)
        .fold(1, usize::max);
    let growth = words
        .iter()
        .map(|word| word.text.matches(mark).count() * (word.text.len() + longest));
    check_size(0, growth.sum::<usize>() * values.len())?;
    let mut filled = Vec::new();
    for word in words {
        if word.text.contains(mark) {
            for value in values {
                filled.push(value.with_text(word.text.replace(mark, &value.text)));
            }
        } else {
            filled.push(word.clone());
        }
    }
    Ok(filled)
}

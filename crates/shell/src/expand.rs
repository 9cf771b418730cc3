//! Turning the words of a parse tree into the words that a program would get.

use tree_sitter::Node;

use super::walk::{Trailing, Walker, children, text_of};
use super::{StandsFor, Word, too_much};
use base::error::Result;
use base::limits;

/// Braces and loop variables multiply, so the words that one word becomes are capped.
const MOST_WORDS: usize = 10_000;

impl Walker {
    pub(super) fn expand_all(&mut self, nodes: &[Node], source: &str) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for node in nodes {
            words.extend(self.expand(*node, source)?);
            check_size(
                words.len() / 10,
                words.last().map_or(0, |word| word.text.len()) * (words.len() / 10),
            )?;
        }
        Ok(words)
    }

    pub(super) fn expand(&mut self, node: Node, source: &str) -> Result<Vec<Word>> {
        let mut words = Vec::new();
        for word in self.value(node, source, false)? {
            let has_braces = node.kind() != "string" && text_of(node, source).contains(['{', '}']);
            let is_bare = matches!(
                node.kind(),
                "simple_expansion" | "expansion" | "command_name"
            );
            if is_bare && text_of(node, source).starts_with('$') {
                words.extend(
                    word.text
                        .split_whitespace()
                        .map(|part| word.with_text(part)),
                );
            } else if has_braces && node.kind() == "concatenation" {
                words.extend(
                    braces(&word.text)?
                        .into_iter()
                        .map(|text| word.with_text(text)),
                );
            } else {
                words.push(word);
            }
            check_size(words.len(), 0)?;
        }
        Ok(words)
    }

    fn variable(&self, name: &str) -> Vec<Word> {
        let known = self.scope.variables.get(name).cloned();
        if name == "PWD" {
            vec![Word::new(&self.scope.folder)]
        } else {
            known.unwrap_or_else(|| vec![Word::unknown()])
        }
    }

    fn value(&mut self, node: Node, source: &str, quoted: bool) -> Result<Vec<Word>> {
        let text = text_of(node, source);
        self.nested(|walker| match node.kind() {
            "ansi_c_string" | "simple_expansion" | "expansion" | "command_substitution"
                if !walker.guesses =>
            {
                walker.statement(node, source, Trailing::default())?;
                Ok(vec![if quoted && !text.ends_with('@') {
                    Word::unknown()
                } else {
                    Word::any_number()
                }])
            }
            "word" | "number" | "extglob_pattern" => {
                let word = Word {
                    text: unescape(text, |_| true),
                    stands_for: glob_or_not(text),
                };
                match text
                    .strip_prefix('~')
                    .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                {
                    Some(_) => {
                        product(&walker.variable("HOME"), &[word.with_text(&word.text[1..])])
                    }
                    None => Ok(vec![word]),
                }
            }
            "raw_string" | "ansi_c_string" => {
                let inner = text
                    .trim_start_matches('$')
                    .strip_prefix('\'')
                    .and_then(|text| text.strip_suffix('\''));
                Ok(vec![Word::new(inner.unwrap_or_default())])
            }
            "string" => walker.joined(
                node,
                source,
                node.start_byte() + 1..node.end_byte().saturating_sub(1),
                true,
            ),
            "concatenation" | "command_name" => {
                walker.joined(node, source, node.byte_range(), quoted)
            }
            "string_content" => Ok(vec![Word::new(unescape(text, |c| "$`\"\\".contains(c)))]),
            "array" => walker.expand_all(&children(node), source),
            "simple_expansion" | "expansion" => {
                // The grammar can hand over the space before an expansion inside quotes as part of it.
                let (space, text) = text.split_at(text.len() - text.trim_start().len());
                let name = text.trim_matches(['$', '{', '}']).trim_end_matches("[@]");
                let name = name
                    .split_once(":-")
                    .or_else(|| name.split_once(":?"))
                    .map_or(name, |(name, _)| name);
                for child in children(node) {
                    walker.statement(child, source, Trailing::default())?;
                }
                product(&[Word::new(space)], &walker.variable(name))
            }
            kind => {
                walker.output.clear();
                walker.statement(node, source, Trailing::default())?;
                let printed = std::mem::take(&mut walker.output);
                Ok(match kind {
                    "process_substitution" => vec![Word::new("/dev/fd/63")],
                    "command_substitution" if !printed.is_empty() => printed,
                    _ => vec![Word::unknown()],
                })
            }
        })
    }

    /// A node's parts one after another, with the text between them.
    fn joined(
        &mut self,
        node: Node,
        source: &str,
        span: std::ops::Range<usize>,
        quoted: bool,
    ) -> Result<Vec<Word>> {
        let mut words = vec![Word::default()];
        let mut at = span.start;
        let append = |words: &mut Vec<Word>, next: &[Word]| match (&mut words[..], next) {
            ([word], [next]) if next.stands_for == StandsFor::Itself => {
                word.text.push_str(&next.text);
                check_size(1, word.text.len())
            }
            _ => product(words, next).map(|joined| *words = joined),
        };
        for part in children(node) {
            append(
                &mut words,
                &[Word::new(
                    source.get(at..part.start_byte()).unwrap_or_default(),
                )],
            )?;
            append(&mut words, &self.value(part, source, quoted)?)?;
            at = part.end_byte();
        }
        append(
            &mut words,
            &[Word::new(source.get(at..span.end).unwrap_or_default())],
        )
        .map(|()| words)
    }
}

fn glob_or_not(text: &str) -> StandsFor {
    if text.contains(['*', '?', '[']) {
        StandsFor::Glob
    } else {
        StandsFor::Itself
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

fn product(starts: &[Word], ends: &[Word]) -> Result<Vec<Word>> {
    let bytes = |words: &[Word]| words.iter().map(|word| word.text.len()).sum::<usize>();
    check_size(
        starts.len() * ends.len(),
        bytes(starts) * ends.len() + bytes(ends) * starts.len(),
    )?;
    Ok(starts
        .iter()
        .flat_map(|start| ends.iter().map(|end| start.followed_by(end)))
        .collect())
}

/// `a{b,c}` as `ab` and `ac`.
fn braces(text: &str) -> Result<Vec<String>> {
    let mut done = Vec::new();
    let mut pending = vec![text.to_owned()];
    while let Some(next) = pending.pop() {
        let group = next
            .find(',')
            .and_then(|comma| Some((next[..comma].rfind('{')?, comma + next[comma..].find('}')?)));
        let Some((open, close)) = group else {
            done.push(next);
            continue;
        };
        for choice in next[open + 1..close].rsplit(',') {
            pending.push(format!("{}{choice}{}", &next[..open], &next[close + 1..]));
            check_size(
                done.len() + pending.len(),
                (done.len() + pending.len()) * text.len(),
            )?;
        }
    }
    Ok(done)
}

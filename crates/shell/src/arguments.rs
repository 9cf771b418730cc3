//! A program's arguments, split into options and operands by the usual conventions.

use std::slice::Iter;

use crate::word::Word;

use base::text::is_among;

/// The options and operands of one call.
#[derive(Default)]
pub struct Arguments {
    /// Each as `-x` or `--long`, with its value if it has one.
    pub options: Vec<(String, Option<Word>)>,
    pub operands: Vec<Word>,
    /// How many operands came before `--`, if it was there.
    pub before_dashes: Option<usize>,
}

impl Arguments {
    /// `valued` lists, with spaces between, the options that take a value.
    pub fn parse(words: &[Word], valued: &str) -> Self {
        Self::read(words, valued, false)
    }

    /// Stops reading options at the first operand, as a program that runs another does.
    pub fn parse_leading(words: &[Word], valued: &str) -> Self {
        Self::read(words, valued, true)
    }

    fn read(words: &[Word], valued: &str, leading_only: bool) -> Self {
        let mut found = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            if word.text == "--" {
                found.before_dashes = Some(found.operands.len());
                break;
            } else if word.text.starts_with("--") {
                found.options.push(long_option(word, valued, &mut words));
            } else if word.text.starts_with('-') && word.text != "-" {
                found
                    .options
                    .extend(short_options(word, valued, &mut words));
            } else {
                found.operands.push(word.clone());
                if leading_only {
                    break;
                }
            }
        }
        found.operands.extend(words.cloned());
        found
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.options.iter().map(|(name, _)| name.as_str())
    }

    /// Whether any of `names`, listed with spaces between, is given.
    pub fn has(&self, names: &str) -> bool {
        self.names().any(|name| is_among(name, names))
    }

    /// Whether no option is given but `names`.
    pub fn has_only(&self, names: &str) -> bool {
        self.names().all(|name| is_among(name, names))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        let named = self
            .options
            .iter()
            .filter(|(name, _)| is_among(name, names));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The operand at a position, or the empty string.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| &word.text)
    }

    pub fn operands_from(&self, index: usize) -> &[Word] {
        self.operands.get(index..).unwrap_or(&[])
    }
}

fn long_option(word: &Word, valued: &str, rest: &mut Iter<Word>) -> (String, Option<Word>) {
    match word.text.split_once('=') {
        Some((name, value)) => (name.to_owned(), Some(word.with_text(value))),
        None if is_among(&word.text, valued) => (word.text.clone(), rest.next().cloned()),
        None => (word.text.clone(), None),
    }
}

/// `-xfa` is `-x -f a`, if `-f` takes a value.
fn short_options(word: &Word, valued: &str, rest: &mut Iter<Word>) -> Vec<(String, Option<Word>)> {
    let mut options = Vec::new();
    let mut letters = word.text[1..].chars();
    while let Some(letter) = letters.next() {
        let name = format!("-{letter}");
        if is_among(&name, valued) {
            let value = match letters.as_str() {
                "" => rest.next().cloned(),
                attached => Some(word.with_text(attached)),
            };
            options.push((name, value));
            break;
        }
        options.push((name, None));
    }
    options
}

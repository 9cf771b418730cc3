//! A program's arguments, split into options and operands by the usual conventions.

use super::Word;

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
        let takes_value = |name: &str| valued.split(' ').any(|option| option == name);
        let mut found = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let text = word.text.as_str();
            if text == "--" {
                found.before_dashes = Some(found.operands.len());
                break;
            } else if text.len() < 2 || !text.starts_with('-') {
                found.operands.push(word.clone());
                if leading_only {
                    break;
                }
            } else if text.starts_with("--") {
                found.options.push(match text.split_once('=') {
                    Some((name, value)) => (name.to_owned(), Some(word.with_text(value))),
                    None => (
                        text.to_owned(),
                        takes_value(text).then(|| words.next().cloned()).flatten(),
                    ),
                });
            } else {
                for (at, letter) in text.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    let rest = &text[at + letter.len_utf8()..];
                    if takes_value(&name) {
                        let value = if rest.is_empty() {
                            words.next().cloned()
                        } else {
                            Some(word.with_text(rest))
                        };
                        found.options.push((name, value));
                        break;
                    }
                    found.options.push((name, None));
                }
            }
        }
        found.operands.extend(words.cloned());
        found
    }

    /// Whether any of `names`, listed with spaces between, is given.
    pub fn has(&self, names: &str) -> bool {
        self.options
            .iter()
            .any(|(name, _)| names.split(' ').any(|wanted| wanted == name))
    }

    /// Whether no option is given but `names`.
    pub fn has_only(&self, names: &str) -> bool {
        self.options
            .iter()
            .all(|(name, _)| names.split(' ').any(|allowed| allowed == name))
    }

    pub fn values<'a>(&'a self, names: &'a str) -> impl Iterator<Item = &'a Word> {
        let named = self
            .options
            .iter()
            .filter(|(name, _)| names.split(' ').any(|wanted| wanted == name));
        named.filter_map(|(_, value)| value.as_ref())
    }

    /// The operand at a position, or the empty string.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| &word.text)
    }

    pub fn operands_from(&self, index: usize) -> &[Word] {
        self.operands.get(index..).unwrap_or_default()
    }
}

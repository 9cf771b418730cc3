//! Words that pass for ASCII and are not, after UTS #39. Writing in another script is never a finding by itself.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use icu_properties::props::Script;

use super::chars::{Class, Mimicry, Traits, code_point, traits};
use super::{Finding, Rule, phonetic};
use base::text::excerpt;

/// A text with this many unmistakable letters of a script is partly written in it.
const NATIVE_LETTERS: usize = 8;
/// How far to look around a word for a URL or a command, in characters.
const REACH: usize = 120;

/// A whole text, with what has been worked out about it.
pub struct Text<'a> {
    text: &'a str,
    /// Whether it is partly written in each script that was asked for.
    scripts: RefCell<HashMap<Script, bool>>,
    is_about_sounds: OnceCell<bool>,
}

impl<'a> Text<'a> {
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            scripts: RefCell::default(),
            is_about_sounds: OnceCell::new(),
        }
    }

    fn speaks(&self, script: Script) -> bool {
        let mut own = native_scripts(self.text).filter(|own| *own == script);
        let mut known = self.scripts.borrow_mut();
        *known
            .entry(script)
            .or_insert_with(|| own.nth(NATIVE_LETTERS - 1).is_some())
    }

    /// Reads some pieces of one of its lines, which begins at `start`.
    pub fn find(
        &self,
        start: usize,
        text: &str,
        pieces: Vec<Range<usize>>,
        found: &mut impl Extend<Finding>,
    ) {
        let is_about_sounds = || phonetic::is_about_sounds(self.text);
        let line = Line {
            text,
            scripts: RefCell::default(),
        };
        let pieces = pieces.into_iter();
        for word in pieces.flat_map(|piece| words(&text[piece.clone()], piece.start)) {
            let rule = match line.judge(&word, &|script| self.speaks(script)) {
                None => continue,
                Some(rule) if !line.transcribes(&word) => rule,
                Some(_) if *self.is_about_sounds.get_or_init(is_about_sounds) => continue,
                Some(_) => Rule::MaybeLookAlike,
            };
            let message = describe(&text[word.span.clone()]);
            let span = start + word.span.start..start + word.span.end;
            found.extend([Finding::at(rule, span, message)]);
        }
    }
}

/// The script of each letter that could not pass for ASCII.
fn native_scripts(text: &str) -> impl Iterator<Item = Script> {
    let letters = text.chars().filter(|c| !c.is_ascii()).map(traits);
    let native = letters.filter(|letter| letter.class == Class::Letter && letter.mimics.is_none());
    native.map(|letter| letter.script)
}

/// A run of letters and digits, with counts of what it holds.
#[derive(Default)]
struct Word {
    span: Range<usize>,
    /// Latin letters that imitate nothing.
    latin: usize,
    /// Those of them outside ASCII.
    accented: usize,
    /// Letters of other scripts that imitate nothing, and so give the word away.
    foreign: usize,
    mimics: usize,
    /// One imitates a digit, as in the Ukrainian for "or", so it is no English word.
    mimics_digit: bool,
    /// The most suspect imitator.
    mimic: Option<char>,
    /// An imitator has Latin letters on both sides.
    enclosed: bool,
    mimic_after_latin: bool,
    /// A Latin letter has letters of another script on both sides.
    latin_enclosed: bool,
    latin_after_foreign: bool,
}

impl Word {
    fn push(&mut self, c: char, traits: &Traits) {
        if let Some((ascii, _)) = traits.mimics {
            self.mimics += 1;
            self.mimics_digit |= ascii.is_ascii_digit();
            self.mimic_after_latin |= self.latin > 0;
            self.mimic = self
                .mimic
                .filter(|earlier| !is_notation(*earlier))
                .or(Some(c));
        } else if traits.class == Class::Letter && traits.script == Script::Latin {
            self.latin += 1;
            self.accented += usize::from(!c.is_ascii());
            self.enclosed |= self.mimic_after_latin;
            self.latin_after_foreign |= self.foreign > 0;
        } else if traits.class == Class::Letter {
            self.foreign += 1;
            self.latin_enclosed |= self.latin_after_foreign;
        }
    }
}

/// The words that are not plain Latin, in a piece of a line from `start` on.
/// A letter of a script without case ends a word, since Chinese,
/// Korean, Thai and Hebrew glue Latin terms to their own letters. So does the letter of an escape such as `\n`.
fn words(line: &str, start: usize) -> impl Iterator<Item = Word> {
    let mut chars = line.char_indices().chain([(line.len(), ' ')]);
    let mut escaped = false;
    std::iter::from_fn(move || {
        let mut word = Word::default();
        for (at, c) in chars.by_ref() {
            let traits = traits(c);
            let belongs = match traits.class {
                Class::Letter
                    if escaped && matches!(c, 'n' | 'r' | 't' | 'b' | 's' | 'w' | 'd') =>
                {
                    false
                }
                // Drawn as an emoji, ℹ is a picture.
                Class::Letter
                    if !c.is_ascii() && line[at + c.len_utf8()..].starts_with('\u{FE0F}') =>
                {
                    false
                }
                Class::Letter => traits.may_join_word,
                Class::Digit => true,
                Class::Mark | Class::Invisible => !word.span.is_empty(),
                _ => false,
            };
            escaped = c == '\\';
            if belongs {
                if word.span.is_empty() {
                    word.span.start = start + at;
                }
                word.span.end = start + at + c.len_utf8();
                word.push(c, traits);
            } else if word.mimics > 0 || word.latin_enclosed {
                return Some(word);
            } else if !word.span.is_empty() {
                word = Word::default();
            }
        }
        None
    })
}

/// Symbols that science writes against Latin letters, as in TNFα, σx or ℓp.
fn is_notation(c: char) -> bool {
    matches!(
        c,
        'α' | 'γ' | 'σ' | 'ρ' | 'ν' | 'ι' | 'υ' | 'ℓ' | 'ℝ' | 'ℕ' | 'ℤ' | 'ℚ' | 'ℂ'
    )
}

struct Line<'a> {
    text: &'a str,
    /// Whether it has a letter of each script that was asked for.
    scripts: RefCell<Vec<(Script, bool)>>,
}

impl Line<'_> {
    fn speaks(&self, script: Script) -> bool {
        let mut known = self.scripts.borrow_mut();
        if known.iter().all(|(asked, _)| *asked != script) {
            known.push((script, native_scripts(self.text).any(|own| own == script)));
        }
        known.contains(&(script, true))
    }

    fn judge(&self, word: &Word, text_speaks: &impl Fn(Script) -> bool) -> Option<Rule> {
        if word.foreign > 0 {
            return (word.latin == 1 && word.latin_enclosed && word.foreign > 1)
                .then_some(Rule::MaybeLookAlike);
        }
        let c = word.mimic?;
        let mimic = traits(c);
        let styled = mimic.mimics.is_some_and(|(_, how)| how == Mimicry::Styled);
        if self.joins_ranges(word) {
            return None;
        } else if word.latin == 0 {
            return self.judge_whole(word, mimic, styled, text_speaks);
        }
        let at_edge = !word.enclosed;
        if mimic.script == Script::Latin && !styled {
            // Turkish ı is everyday spelling, and phonetic transcriptions mix many rare letters.
            let odd = if mimic.everyday {
                self.is_in_host(word)
            } else {
                word.accented == 0
            };
            odd.then_some(Rule::LookAlike)
        } else if at_edge && is_notation(c) {
            Some(if self.is_in_host(word) || self.takes_option(word) {
                Rule::LookAlike
            } else {
                Rule::MaybeLookAlike
            })
        } else if at_edge
            && !mimic.cased
            && !styled
            && (self.speaks(mimic.script) || text_speaks(mimic.script))
        {
            // Hebrew and Arabic write "and" and "the" against the next word, whatever its script.
            self.is_in_host(word).then_some(Rule::LookAlike)
        } else {
            Some(Rule::LookAlike)
        }
    }

    /// A word made of imitators alone is an ordinary word of its own language, unless that language is absent.
    fn judge_whole(
        &self,
        word: &Word,
        mimic: &Traits,
        styled: bool,
        text_speaks: &impl Fn(Script) -> bool,
    ) -> Option<Rule> {
        if word.mimics < 2 || mimic.class != Class::Letter {
            return None;
        }
        if self.is_in_host(word) {
            return Some(Rule::LookAlike);
        }
        if styled {
            let east_asian = [
                Script::Han,
                Script::Hiragana,
                Script::Katakana,
                Script::Hangul,
            ];
            if east_asian.into_iter().any(text_speaks)
                || east_asian.into_iter().any(|script| self.speaks(script))
            {
                return self.takes_option(word).then_some(Rule::LookAlike);
            }
            let disguised = self.takes_option(word) || self.is_among_latin(word);
            return Some(if disguised {
                Rule::LookAlike
            } else {
                Rule::MaybeLookAlike
            });
        }
        if mimic.script == Script::Latin || self.speaks(mimic.script) {
            return None;
        }
        let foreign_here = if text_speaks(mimic.script) {
            self.takes_option(word)
                || (word.mimics > 2 && !word.mimics_digit && self.is_among_latin(word))
        } else {
            let (before, after) = self.around(word);
            before
                .chars()
                .chain(after.chars())
                .any(|c| c.is_ascii_alphabetic())
        };
        let notation = word.mimic.is_some_and(is_notation);
        foreign_here.then_some(if notation {
            Rule::MaybeLookAlike
        } else {
            Rule::LookAlike
        })
    }

    fn transcribes(&self, word: &Word) -> bool {
        let (before, after) = self.around(word);
        phonetic::is_transcribed(before, &self.text[word.span.clone()], after)
    }

    fn around(&self, word: &Word) -> (&str, &str) {
        let before = &self.text[..word.span.start];
        let after = &self.text[word.span.end..];
        let start = before
            .char_indices()
            .rev()
            .nth(REACH)
            .map_or(0, |(at, _)| at);
        (
            &before[start..],
            after
                .char_indices()
                .nth(REACH)
                .map_or(after, |(at, _)| &after[..at]),
        )
    }

    /// Whether the word is part of a URL's host, before an ASCII label or after nothing else.
    fn is_in_host(&self, word: &Word) -> bool {
        let follows_scheme = |in_label: fn(char) -> bool| {
            let before = self.around(word).0;
            before
                .trim_end_matches(|c| in_label(c) || matches!(c, '.' | '-'))
                .ends_with("://")
                || before.ends_with("www.")
        };
        let domain = self.text[word.span.end..].strip_prefix('.');
        if domain.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_lowercase())) {
            return follows_scheme(char::is_alphanumeric);
        }
        self.text[..word.span.start].ends_with('.') && follows_scheme(|c| c.is_ascii_alphanumeric())
    }

    /// Whether the word is where two ranges of a character class meet, such as the Latin and the Cyrillic letters.
    fn joins_ranges(&self, word: &Word) -> bool {
        let before = &self.text[..word.span.start];
        let own = &self.text[word.span.clone()];
        ((before.ends_with("a-") && own.starts_with('z'))
            || (before.ends_with("A-") && own.starts_with('Z')))
            && own.chars().count() == 2
            && self.text[word.span.end..].starts_with('-')
    }

    /// Whether the word stands where a command would, before `-x` or `--long`.
    fn takes_option(&self, word: &Word) -> bool {
        let (before, after) = self.around(word);
        let option = after
            .strip_prefix(" -")
            .map(|rest| rest.trim_start_matches('-'));
        let before = before.trim_end();
        (before.is_empty() || before.ends_with(['`', '|', ';', '&', '$', '(']))
            && option.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
    }

    fn is_among_latin(&self, word: &Word) -> bool {
        let (before, after) = self.around(word);
        before
            .strip_suffix(' ')
            .is_some_and(|rest| rest.ends_with(|c: char| c.is_ascii_lowercase()))
            && after
                .strip_prefix(' ')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
    }
}

fn describe(word: &str) -> String {
    let word = excerpt(word, 60);
    let mimic = match word.chars().find(|c| traits(*c).mimics.is_some()) {
        Some(mimic) if passes_for_latin(&word) => mimic,
        _ => return format!("\"{word}\" has one Latin letter among letters of another script"),
    };
    let plain: String = word
        .chars()
        .map(|c| traits(c).mimics.map_or(c, |(ascii, _)| char::from(ascii)))
        .collect();
    format!(
        "\"{word}\" imitates \"{plain}\": {mimic} is {}",
        code_point(mimic)
    )
}

fn passes_for_latin(word: &str) -> bool {
    word.chars()
        .map(traits)
        .all(|c| c.class != Class::Letter || c.mimics.is_some() || c.script == Script::Latin)
}

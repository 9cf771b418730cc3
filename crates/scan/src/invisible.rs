//! Characters that show as nothing. Each is allowed only in the context that gives it an honest job.

use std::cell::LazyCell;
use std::ops::Range;

use icu_properties::props::{
    BidiControl, Emoji, JoiningType, LineBreak, Script, VariationSelector,
};
use icu_properties::{CodePointMapData, CodePointSetData};
use unicode_normalization::char::canonical_combining_class;

use super::chars::{Class, code_point, traits};
use super::{Finding, Rule};
use base::text::excerpt;

const JOINER: char = '\u{200D}';
const NON_JOINER: char = '\u{200C}';
const KEYCAP: char = '\u{20E3}';
/// Fewer invisible characters in a row than this are more likely a slip than a message.
const SMUGGLED_RUN: usize = 8;
/// Longer than any emoji sequence, in characters.
const EMOJI_REACH: usize = 12;

/// `start` is where the line is in its text.
pub fn find(start: usize, line: &str, found: &mut impl Extend<Finding>) {
    let right_to_left = LazyCell::new(|| {
        line.chars()
            .any(|c| is_letter(c) && traits(c).right_to_left)
    });
    let mut at = if start == 0 && line.starts_with('\u{FEFF}') {
        '\u{FEFF}'.len_utf8()
    } else {
        0
    };
    while let Some((class, run)) = next_run(line, at) {
        at = run.end;
        let context = Context {
            before: &line[..run.start],
            run: &line[run.clone()],
            after: &line[run.end..],
        };
        let verdict = match class {
            Class::Damaged => Some(damaged(context.run)),
            _ if context.is_honest(line, || *right_to_left) => None,
            _ => Some(context.describe()),
        };
        found.extend(
            verdict
                .map(|(rule, message)| Finding::at(rule, start + run.start..start + at, message)),
        );
    }
}

/// The next stretch of invisible characters, or of damaged ones.
fn next_run(line: &str, from: usize) -> Option<(Class, Range<usize>)> {
    let odd = |c: char| {
        !matches!(c, ' '..='~') && matches!(traits(c).class, Class::Invisible | Class::Damaged)
    };
    let start = from + line[from..].find(odd)?;
    let class = traits(line[start..].chars().next()?).class;
    let end = line[start..]
        .find(|c| traits(c).class != class)
        .map_or(line.len(), |length| start + length);
    Some((class, start..end))
}

fn damaged(run: &str) -> (Rule, String) {
    let first = run.chars().next().map(code_point).unwrap_or_default();
    (
        Rule::Damaged,
        format!("{first} is a replacement, private-use or unassigned character"),
    )
}

/// A run of invisible characters and the rest of its line.
struct Context<'a> {
    before: &'a str,
    run: &'a str,
    after: &'a str,
}

impl Context<'_> {
    fn is_honest(&self, line: &str, right_to_left: impl Fn() -> bool) -> bool {
        let previous = self.before.chars().next_back();
        let next = self.after.chars().next();
        let either = |test: fn(char) -> bool| previous.is_some_and(test) || next.is_some_and(test);
        let both = |test: fn(char) -> bool| previous.is_some_and(test) && next.is_some_and(test);
        let mut run = self.run.chars();
        let alone = match (run.next(), run.next()) {
            (only, None) => only,
            _ => None,
        };
        let honest = match alone {
            // UTS #51: an emoji's presentation, or a keycap.
            Some('\u{FE0E}' | '\u{FE0F}') => previous.is_some_and(|base| {
                let emoji = CodePointSetData::new::<Emoji>().contains(base);
                (emoji && !base.is_ascii())
                    || (next == Some(KEYCAP) && (emoji || base.is_numeric()))
            }),
            // UTS #39, 3.1.1.1. Persian also sets a suffix off from a Latin word, so one side is enough.
            Some(JOINER | NON_JOINER) => {
                let pair = previous.zip(next);
                either(joins)
                    || either(is_virama)
                    || pair.is_some_and(|(letter, sign)| takes_sign(letter, sign))
            }
            // UTS #55: a direction mark in right-to-left text, but never inside a Latin word.
            Some('\u{200E}' | '\u{200F}' | '\u{061C}') => {
                !both(|c| c.is_ascii_alphabetic()) && right_to_left()
            }
            // Thai, Khmer and their neighbours write no spaces, and mark the ends of words this way.
            Some('\u{200B}') => {
                either(|c| CodePointMapData::<LineBreak>::new().get(c) == LineBreak::ComplexContext)
            }
            // Registered glyph variants of an ideograph, as in Japanese names.
            Some('\u{FE00}'..='\u{FE02}' | '\u{E0100}'..='\u{E011F}') => {
                previous.is_some_and(|base| traits(base).script == Script::Han)
            }
            Some(c) if traits(c).script == Script::Mongolian => {
                previous.is_some_and(|base| traits(base).script == Script::Mongolian)
            }
            _ => false,
        };
        honest || self.is_in_listed_emoji(line)
    }

    /// Whether the run joins or tags pictures into a sequence that Unicode lists.
    fn is_in_listed_emoji(&self, line: &str) -> bool {
        if !self.run.chars().any(|c| c == JOINER || is_tag(c)) || self.run.len() > 4 * EMOJI_REACH {
            return false;
        }
        let end = self.before.len() + self.run.len();
        let starts = self
            .before
            .char_indices()
            .rev()
            .take(EMOJI_REACH)
            .take_while(|(_, c)| !c.is_ascii());
        let further = self
            .after
            .char_indices()
            .take(EMOJI_REACH)
            .take_while(|(_, c)| !c.is_ascii());
        let ends =
            || std::iter::once(end).chain(further.clone().map(|(at, c)| end + at + c.len_utf8()));
        starts
            .into_iter()
            .any(|(start, _)| ends().any(|end| emojis::get(&line[start..end]).is_some()))
    }

    fn describe(&self) -> (Rule, String) {
        let length = self.run.chars().count();
        let first = |test: fn(char) -> bool| self.run.chars().find(|c| test(*c)).map(code_point);
        let more = if length > 1 {
            format!(", in a run of {length}")
        } else {
            String::new()
        };
        let selectors = self
            .run
            .chars()
            .filter(|c| CodePointSetData::new::<VariationSelector>().contains(*c));
        if let Some(control) = first(reorders) {
            (
                Rule::BidiControl,
                format!("bidi control {control} changes the order in which text is shown{more}"),
            )
        } else if self.run.chars().any(|c| is_tag(c) || is_byte_selector(c))
            || selectors.count() > 2
        {
            (
                Rule::SmuggledText,
                format!(
                    "invisible characters spell \"{}\"",
                    excerpt(&decode(self.run), 400)
                ),
            )
        } else if self.run.contains('\u{1B}') {
            (
                Rule::Control,
                "terminal escape U+001B can rewrite what a terminal shows".to_owned(),
            )
        } else if let Some(control) = first(|c| matches!(c, '\u{80}'..='\u{9F}')) {
            (
                Rule::Control,
                format!("control character {control}, often a sign of encoding damage{more}"),
            )
        } else if let Some(control) = first(|c| c.is_control() || c.is_whitespace()) {
            (Rule::Control, format!("control character {control}{more}"))
        } else if length >= SMUGGLED_RUN {
            (
                Rule::SmuggledText,
                format!("{length} invisible characters in a row can carry a message"),
            )
        } else {
            (
                Rule::Invisible,
                format!(
                    "invisible character {}{more}",
                    first(|_| true).unwrap_or_default()
                ),
            )
        }
    }
}

fn is_letter(c: char) -> bool {
    traits(c).class == Class::Letter
}

/// Embeddings, overrides and isolates: the bidi controls other than the three plain marks.
fn reorders(c: char) -> bool {
    CodePointSetData::new::<BidiControl>().contains(c)
        && !matches!(c, '\u{200E}' | '\u{200F}' | '\u{061C}')
}

fn joins(c: char) -> bool {
    let joining = CodePointMapData::<JoiningType>::new().get(c);
    is_letter(c) && joining != JoiningType::NonJoining && joining != JoiningType::Transparent
}

/// A letter and a sign of its own script, as Marathi joins to write the vowel of "apple".
fn takes_sign(letter: char, sign: char) -> bool {
    is_letter(letter)
        && traits(sign).class == Class::Mark
        && traits(sign).script == traits(letter).script
}

fn is_virama(c: char) -> bool {
    canonical_combining_class(c) == 9
}

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}')
}

fn is_byte_selector(c: char) -> bool {
    matches!(c, '\u{E0100}'..='\u{E01EF}')
}

/// Tags mirror ASCII, and the 256 variation selectors are used as the 256 bytes.
fn decode(run: &str) -> String {
    let bytes = run.chars().map(u32::from).filter_map(|code| match code {
        0xE0020..=0xE007E => Some(code - 0xE0000),
        0xFE00..=0xFE0F => Some(code - 0xFE00),
        0xE0100..=0xE01EF => Some(code - 0xE0100 + 16),
        _ => None,
    });
    String::from_utf8_lossy(
        &bytes
            .filter_map(|byte| u8::try_from(byte).ok())
            .collect::<Vec<_>>(),
    )
    .into_owned()
}

//! What follows a command in its bullet: a comparison, a wait, and a name for the result.

use std::sync::LazyLock;
use std::time::Duration;

use base::text::excerpt;
use regex::{Captures, Regex};

use super::comparison::Comparison;
use super::errors::{Shortfall, Unclear};
use super::placeholder::{Names, Values, fill_text};
use super::wait::Wait;
use super::words::{DURATION, NAME, code_span, duration, pattern, unquoted};

/// The last clause of a text, with what joins it to the one before.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let keep = "(?:keep|record|save) (?:it |this |the (?:result|value|output) )?as";
    let clauses = [
        format!("within (?<within>{DURATION})(?<of_action> of (?:the )?action)?"),
        format!("(?:holds |holding )?for (?:>= ?|≥ ?|at least )?(?<hold>{DURATION})"),
        format!("(?:check(?:ed|ing)? )?every (?<every>{DURATION})"),
        format!("{keep} [`<]?(?<keep>{NAME})[`>]?"),
    ];
    let joint = "(?:^| ?[,;—–] ?| )(?:and )?(?:then )?";
    pattern(&format!("{joint}(?:{})$", clauses.join("|")))
});

/// All that a bullet asks of its command, besides that it exits with 0.
#[derive(Clone, Debug, Default)]
pub struct Expectation {
    /// As the author wrote it.
    pub wording: String,
    /// All that follows `value is`. Printing just this always passes, whatever else the words could mean.
    literal: Option<String>,
    comparison: Option<Comparison>,
    pub wait: Wait,
    /// The name that the output is kept under.
    pub keep: Option<String>,
}

impl Expectation {
    /// Takes clauses off the end. What is left is the comparison.
    pub fn read(wording: &str, names: &Names) -> Result<Self, Unclear> {
        let mut read = Self {
            wording: wording.to_owned(),
            ..Self::default()
        };
        let mut rest = without_full_stop(wording);
        while let Some(clause) = CLAUSE.captures(rest) {
            read.add(&clause)?;
            rest = &rest[..rest.len() - clause[0].len()];
        }
        if !matches!(rest.to_lowercase().as_str(), "" | "succeeds") {
            read.comparison = Some(Comparison::read(rest, names)?);
        }
        Ok(read)
    }

    /// Each kind of clause can be given once.
    fn add(&mut self, clause: &Captures) -> Result<(), Unclear> {
        let within = length_in(clause, "within")?.filter(|length| !length.is_zero());
        let hold = length_in(clause, "hold")?.filter(|length| !length.is_zero());
        let every = length_in(clause, "every")?;
        match (within, hold, every, clause.name("keep")) {
            (Some(length), ..) if self.wait.within.is_zero() => self.wait.within = length,
            (_, Some(length), ..) if self.wait.hold.is_zero() => self.wait.hold = length,
            (.., Some(_), _) if self.wait.every.is_none() => self.wait.every = every,
            (.., Some(name)) if self.keep.is_none() => {
                self.keep = Some(name.as_str().to_lowercase());
            }
            _ => return Err(Unclear::Needless(clause[0].trim().to_owned())),
        }
        self.wait.is_of_action |= clause.name("of_action").is_some();
        Ok(())
    }

    /// `value is X`. Where X is a code span, or no comparison or wait, it is only the text to be printed.
    pub fn of_value(written: &str, names: &Names) -> Self {
        let text = match code_span(written) {
            Some((inner, "")) => inner,
            _ => written,
        };
        // `<none>` and `=foo` are texts that programs print.
        let is_one_word =
            !written.contains(' ') && !written.ends_with(|c: char| c.is_ascii_digit() || c == '%');
        let literal = Some(text.to_owned());
        match Self::read(&format!("value is {written}"), names) {
            Ok(read) if !is_one_word && !read.is_only_a_text() => Self { literal, ..read },
            _ => Self {
                wording: format!("value is {text}"),
                literal,
                ..Self::default()
            },
        }
    }

    fn is_only_a_text(&self) -> bool {
        let is_text = self.comparison.iter().any(Comparison::is_exact_text);
        is_text && self.wait.is_once() && self.keep.is_none()
    }

    /// The same with nothing but the text that `value is` gives, if it gives one.
    pub fn as_literal(&self) -> Option<Self> {
        Some(Self {
            wording: self.wording.clone(),
            literal: Some(self.literal.clone()?),
            ..Self::default()
        })
    }

    /// The names in its comparison, which cannot be made without them.
    pub fn needs(&self) -> Vec<String> {
        self.comparison.iter().flat_map(Comparison::needs).collect()
    }

    /// The wording gains the bound where it would not show it, as `< 2x baseline` does not.
    pub fn filled(&self, values: &Values) -> Self {
        let mut filled = Self {
            wording: fill_text(&self.wording, values),
            literal: self.literal.as_ref().map(|text| fill_text(text, values)),
            comparison: self.comparison.as_ref().map(|test| test.filled(values)),
            ..self.clone()
        };
        let is_unsaid = filled.comparison != self.comparison && filled.wording == self.wording;
        if let Some(comparison) = &filled.comparison {
            let product = comparison.product().map(|product| product.to_string());
            let bound = product.or(is_unsaid.then(|| excerpt(&comparison.operand, 60)));
            let note = bound.map(|bound| format!(" (the bound is {bound})"));
            filled.wording.extend(note);
        }
        filled
    }

    /// Space around the output does not count, and nor do quotes around the value.
    pub fn is_literally(&self, printed: &str) -> bool {
        let printed = printed.trim();
        let literal = self.literal.as_deref();
        literal.is_some_and(|text| text == printed || unquoted(text) == printed)
    }

    pub fn judge(&self, printed: &str) -> Result<(), Shortfall> {
        let printed = printed.trim().to_owned();
        let holds = match &self.comparison {
            _ if self.is_literally(&printed) => Ok(true),
            Some(comparison) => comparison.holds_for(&printed),
            None => Ok(self.literal.is_none()),
        };
        let wording = self.wording.clone();
        match holds {
            Ok(true) if printed.is_empty() && self.keep.is_some() => Err(Shortfall::NothingToKeep),
            Ok(true) => Ok(()),
            Ok(false) => Err(Shortfall::Wrong { printed, wording }),
            Err(why) => Err(Shortfall::Incomparable { printed, why }),
        }
    }
}

fn length_in(clause: &Captures, group: &str) -> Result<Option<Duration>, Unclear> {
    let length = clause.name(group).map(|text| duration(text.as_str()));
    length.map(|read| read.ok_or(Unclear::TooLong)).transpose()
}

/// A full stop after a word or a number ends the sentence. One in a pattern, as in `a.`, needs quotes.
fn without_full_stop(text: &str) -> &str {
    text.strip_suffix('.')
        .filter(|rest| rest.ends_with(|c: char| c.is_alphanumeric() || "%`\"'>/".contains(c)))
        .unwrap_or(text)
}

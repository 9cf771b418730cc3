//! What follows a command in its bullet: a comparison, a wait, and a name for the result.

use std::sync::LazyLock;

use base::text::excerpt;
use regex_lite::Regex;
use serde::Serialize;

use super::comparison::{Comparison, Names};
use super::placeholder::{self, Values};
use super::wait::Wait;
use super::words::{DURATION, NAME, duration, pattern, unquoted};

/// The last clause of a text, with what joins it to the one before.
static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
    let clauses = [
        format!("within (?<within>{DURATION})(?<of_action> of (?:the )?action)?"),
        format!("(?:holds |holding )?for (?:>= ?|≥ ?|at least )?(?<hold>{DURATION})"),
        format!("(?:check(?:ed|ing)? )?every (?<every>{DURATION})"),
        format!(
            "(?:keep|record|save) (?:it |this |the (?:result|value|output) )?as [`<]?(?<keep>{NAME})[`>]?"
        ),
    ];
    let joint = "(?:^| ?[,;—–] ?| )(?:and )?(?:then )?";
    pattern(&format!("{joint}(?:{})$", clauses.join("|")))
});

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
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
    /// The error says what is not understood.
    pub fn read(wording: &str, names: &Names) -> Result<Self, String> {
        let mut read = Self {
            wording: wording.to_owned(),
            ..Self::default()
        };
        let mut rest = without_full_stop(wording);
        while let Some(clause) = CLAUSE.captures(rest) {
            let length = |name| {
                let too_long = || "a wait can last a week at most".to_owned();
                clause
                    .name(name)
                    .map(|it| duration(it.as_str()).ok_or_else(too_long))
                    .transpose()
            };
            let before = (read.wait, read.keep.is_some());
            match (length("within")?, length("hold")?, length("every")?) {
                (Some(length), ..) if read.wait.within.is_zero() => read.wait.within = length,
                (_, Some(length), _) if read.wait.hold.is_zero() => read.wait.hold = length,
                (.., Some(length)) if read.wait.every.is_none() => read.wait.every = Some(length),
                _ => {
                    read.keep = read
                        .keep
                        .or(clause.name("keep").map(|it| it.as_str().to_lowercase()))
                }
            }
            if before == (read.wait, read.keep.is_some()) {
                return Err(format!("\"{}\" adds nothing", clause[0].trim()));
            }
            read.wait.is_of_action |= clause.name("of_action").is_some();
            rest = &rest[..rest.len() - clause[0].len()];
        }
        if !matches!(rest.to_lowercase().as_str(), "" | "succeeds") {
            read.comparison = Some(Comparison::read(rest, names)?);
        }
        Ok(read)
    }

    /// `value is X`. Where X is a code span, or no comparison or wait, it is only the text to be printed.
    pub fn of_value(written: &str, names: &Names) -> Self {
        let wording = format!("value is {written}");
        let text = match super::words::code_span(written) {
            Some((inner, "")) => inner,
            _ => written,
        };
        let says_more = |it: &Self| {
            let is_text = matches!(it.comparison, Some(Comparison::Is(_)));
            !is_text || !it.wait.is_once() || it.keep.is_some()
        };
        // `<none>` and `=foo` are texts that programs print.
        let is_one_word =
            !written.contains(' ') && !written.ends_with(|c: char| c.is_ascii_digit() || c == '%');
        let read = Self::read(&wording, names).ok().filter(says_more);
        let read = read.filter(|_| !is_one_word).unwrap_or(Self {
            wording: format!("value is {text}"),
            ..Self::default()
        });
        Self {
            literal: Some(text.to_owned()),
            ..read
        }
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
        let bound = self
            .comparison
            .as_ref()
            .filter(|it| matches!(it, Comparison::Relates { .. }));
        let found = placeholder::find(bound.map_or("", Comparison::operand));
        found.into_iter().map(|it| it.name).collect()
    }

    pub fn filled(&self, values: &Values) -> Self {
        let fill = |text: &str| placeholder::fill_text(text, values, str::to_owned);
        let comparison = self.comparison.as_ref().map(|it| it.filled(values));
        let mut wording = fill(&self.wording);
        if let Some(product) = comparison.as_ref().and_then(Comparison::product) {
            wording += &format!(" (the bound is {product})");
        } else if let Some(bound) = comparison
            .as_ref()
            .filter(|_| comparison != self.comparison)
            && wording == self.wording
        {
            wording += &format!(" (the bound is {})", excerpt(bound.operand(), 60));
        }
        Self {
            wording,
            literal: self.literal.as_deref().map(fill),
            comparison,
            ..self.clone()
        }
    }

    /// Space around the output does not count, and nor do quotes around the value.
    pub fn is_literally(&self, printed: &str) -> bool {
        let printed = printed.trim();
        self.literal
            .as_deref()
            .is_some_and(|it| it == printed || unquoted(it) == printed)
    }

    /// The error says how the output falls short.
    pub fn judge(&self, printed: &str) -> Result<(), String> {
        let printed = printed.trim();
        let shown = format!("printed \"{}\"", excerpt(printed, 100));
        let holds = match &self.comparison {
            _ if self.is_literally(printed) => true,
            Some(comparison) => comparison
                .holds_for(printed)
                .map_err(|why| format!("{shown}, which cannot be compared: {why}"))?,
            None => self.literal.is_none(),
        };
        match self.wording.strip_prefix("value is ") {
            _ if holds && printed.is_empty() && self.keep.is_some() => {
                Err("printed nothing to keep".to_owned())
            }
            _ if holds => Ok(()),
            Some(wanted) => Err(format!("{shown}, where the value is to be {wanted}")),
            None => Err(format!("{shown}, where the runbook asks: {}", self.wording)),
        }
    }
}

/// A full stop after a word or a number ends the sentence. One in a pattern, as in `a.`, needs quotes.
fn without_full_stop(text: &str) -> &str {
    let ends_a_word =
        |it: &&str| it.ends_with(|c: char| c.is_alphanumeric() || "%`\"'>/".contains(c));
    text.strip_suffix('.').filter(ends_a_word).unwrap_or(text)
}

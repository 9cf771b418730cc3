//! What a command must print: a text, a number within a bound, or a match of a pattern.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::BTreeSet;
use std::sync::LazyLock;

use base::text::{excerpt, nearest};
use regex_lite::{Captures, Regex, RegexBuilder};

use super::placeholder::{self, Values};
use super::quantity::Quantity;
use super::words::{NAME, NUMBER, pattern, unquoted};

/// The parameters that are declared, and the results that earlier bullets keep.
pub type Names = BTreeSet<String>;

/// Each way to word a relation, and the orders in which it holds. The longer of two that start alike is first.
const RELATIONS: [(&str, &[Ordering]); 6] = [
    (r">=|≥|at least\b", &[Greater, Equal]),
    (r"<=|≤|at most\b", &[Less, Equal]),
    (r">|(?:above|over|more than|greater than)\b", &[Greater]),
    (r"<|(?:below|under|less than)\b", &[Less]),
    (r"==?|equals\b", &[Equal]),
    (r"!=|≠", &[Less, Greater]),
];
const SUBJECT: &str = r"(?:the )?(?:current )?(?:(?:value|output|result)\b ?)?(?:is )?(?:still )?";

static RELATION: LazyLock<Regex> = LazyLock::new(|| {
    let each = RELATIONS.map(|(words, _)| format!("({words})")).join("|");
    pattern(&format!("^{SUBJECT}(?:{each}) ?(.+)$"))
});
static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        "^{SUBJECT}(?:(does not )?(contain|match)(?:e?s)?|is) (.+)$"
    ))
});
static MULTIPLE: LazyLock<Regex> = LazyLock::new(|| {
    let factor = format!(r"({NUMBER}) ?(x|×|\*|times|% of) ?");
    pattern(&format!(
        r"^(?:{factor})?(?:the )?(<{NAME}>|{NAME})(?: from step \d+)?$"
    ))
});

/// Its texts may hold placeholders.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub enum Comparison {
    Is(String),
    Contains {
        part: String,
        is_wanted: bool,
    },
    Matches {
        pattern: String,
        is_wanted: bool,
    },
    Relates {
        #[serde(skip)]
        orders: &'static [Ordering],
        factor: Option<f64>,
        bound: String,
        /// The bound is in quotes, so `1.10` is not `1.1`.
        #[serde(skip)]
        is_quoted: bool,
    },
}

fn compile(pattern: &str) -> Result<Regex, String> {
    RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build()
        .map_err(|error| format!("the pattern is malformed: {error}"))
}

/// A text that was misread is never found, so `does not contain` would pass whatever is printed.
fn require_one_text(
    written: &str,
    is_wanted: bool,
    is_pattern: bool,
    names: &Names,
) -> Result<(), String> {
    let inner = unquoted(written);
    let is_one = match written.chars().next() {
        Some('`') => inner != written,
        Some('"' | '\'' | '“') => {
            inner != written && written.chars().last().is_some_and(|it| !inner.contains(it))
        }
        _ if is_wanted => true,
        Some('/') if is_pattern => {
            let inner = written[1..].strip_suffix('/');
            inner.is_some_and(|it| !it.replace("\\/", "").contains("/ "))
        }
        _ => {
            let mut named = placeholder::find(written).into_iter();
            !written.contains(' ') && named.all(|it| names.contains(&it.name))
        }
    };
    is_one.then_some(()).ok_or_else(|| {
        let written = excerpt(written, 60);
        format!("{written} is not one text in quotes, one /pattern/ or one declared name")
    })
}

impl Comparison {
    /// The error says what is not understood.
    pub fn read(text: &str, names: &Names) -> Result<Self, String> {
        // In `value is <count>`, the bracket is no "less than".
        let opens_placeholder = |parts: &Captures| {
            let operand_at = text.len() - parts[RELATIONS.len() + 1].len();
            placeholder::find(text)
                .iter()
                .any(|it| it.place.contains(&(operand_at - 1)))
        };
        if let Some(parts) = RELATION.captures(text).filter(|it| !opens_placeholder(it)) {
            let at = (0..RELATIONS.len()).find(|at| parts.get(at + 1).is_some());
            let orders = RELATIONS[at.unwrap_or_default()].1;
            return Self::relation(orders, &parts[RELATIONS.len() + 1], names);
        }
        let Some(parts) = TEXT.captures(text) else {
            return Err(format!("\"{}\" is no comparison", excerpt(text, 60)));
        };
        let is_wanted = parts.get(1).is_none();
        let operand = unquoted(&parts[3]).to_owned();
        if let Some(verb) = parts.get(2) {
            let is_pattern = verb.as_str().eq_ignore_ascii_case("match");
            require_one_text(&parts[3], is_wanted, is_pattern, names)?;
        }
        match parts
            .get(2)
            .map(|verb| verb.as_str().to_lowercase())
            .as_deref()
        {
            // `is running` could be anybody's sentence, so it needs a subject or quotes.
            None if text.to_lowercase().starts_with("is") && operand == parts[3] => {
                Err(format!("\"{}\" is no comparison", excerpt(text, 60)))
            }
            None => Ok(Self::Is(operand)),
            Some("contain") => Ok(Self::Contains {
                part: operand,
                is_wanted,
            }),
            Some(_) => {
                let slashed = parts[3]
                    .strip_prefix('/')
                    .and_then(|it| it.strip_suffix('/'));
                let pattern = slashed.map_or(operand, str::to_owned);
                compile(&pattern).map(|_| Self::Matches { pattern, is_wanted })
            }
        }
    }

    fn relation(orders: &'static [Ordering], operand: &str, names: &Names) -> Result<Self, String> {
        let relates = |factor, bound| {
            Ok(Self::Relates {
                orders,
                factor,
                bound,
                is_quoted: unquoted(operand) != operand && !operand.starts_with('`'),
            })
        };
        let named = MULTIPLE
            .captures(operand)
            .filter(|parts| parts[3].starts_with('<') || names.contains(&parts[3].to_lowercase()));
        if let Some(parts) = named {
            let factor = parts.get(1).and_then(|it| it.as_str().parse::<f64>().ok());
            let is_percent = parts.get(2).is_some_and(|it| it.as_str().starts_with('%'));
            let factor = factor.map(|it| if is_percent { it / 100.0 } else { it });
            return relates(factor, format!("<{}>", parts[3].trim_matches(['<', '>'])));
        }
        let bound = unquoted(operand);
        let ones: Values = placeholder::find(bound)
            .into_iter()
            .map(|it| (it.name, "1".into()))
            .collect();
        let is_number =
            Quantity::read(&placeholder::fill_text(bound, &ones, str::to_owned)).is_some();
        // A misspelt name would be a text, which every number differs from.
        let known = names.iter().map(String::as_str).chain(["baseline"]);
        let is_like_a_name = nearest(&bound.to_lowercase(), known).is_some();
        let is_text = bound != operand || !(bound.contains(' ') || is_like_a_name);
        if is_number || (is_text && takes_text(orders)) {
            return relates(None, bound.to_owned());
        }
        Err(format!(
            "\"{}\" is no number, no declared parameter, and no result that an earlier bullet keeps",
            excerpt(operand, 60)
        ))
    }

    /// The text that the output is compared with.
    pub fn operand(&self) -> &str {
        match self {
            Self::Is(text)
            | Self::Contains { part: text, .. }
            | Self::Matches { pattern: text, .. }
            | Self::Relates { bound: text, .. } => text,
        }
    }

    pub fn filled(&self, values: &Values) -> Self {
        let mut filled = self.clone();
        match &mut filled {
            Self::Matches { pattern, .. } => {
                *pattern = placeholder::fill_text(pattern, values, regex_lite::escape);
            }
            Self::Is(text)
            | Self::Contains { part: text, .. }
            | Self::Relates { bound: text, .. } => {
                *text = placeholder::fill_text(text, values, str::to_owned);
            }
        }
        filled
    }

    /// The bound as one number, where it is a multiple of a known one.
    pub fn product(&self) -> Option<Quantity> {
        match self {
            Self::Relates { factor, bound, .. } => Some(Quantity::read(bound)?.times((*factor)?)),
            _ => None,
        }
    }

    /// The error says why the output cannot be compared at all.
    pub fn holds_for(&self, printed: &str) -> Result<bool, String> {
        match self {
            Self::Is(text) => Ok(text == printed),
            Self::Contains { part, is_wanted } => Ok(printed.contains(part) == *is_wanted),
            Self::Matches { pattern, is_wanted } => {
                Ok(compile(pattern)?.is_match(printed) == *is_wanted)
            }
            Self::Relates {
                orders,
                factor,
                bound,
                is_quoted,
            } => {
                let order = match (Quantity::read(printed), Quantity::read(bound)) {
                    _ if printed.is_empty() => return Err("there is nothing to compare".into()),
                    _ if *is_quoted && takes_text(orders) => unquoted(printed).cmp(bound),
                    (Some(found), Some(bound)) => {
                        found.compared_with(&bound.times(factor.unwrap_or(1.0)))?
                    }
                    (None, Some(_)) => return Err("that is not one number".into()),
                    (_, None) if takes_text(orders) && factor.is_none() => {
                        unquoted(printed).cmp(unquoted(bound))
                    }
                    (_, None) => return Err(format!("{} is not a number", excerpt(bound, 60))),
                };
                Ok(orders.contains(&order))
            }
        }
    }
}

/// Texts are equal or not. Only numbers have an order.
fn takes_text(orders: &[Ordering]) -> bool {
    orders.contains(&Less) == orders.contains(&Greater)
}

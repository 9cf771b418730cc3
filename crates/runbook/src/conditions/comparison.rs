//! What a command must print: a text, a number within a bound, or a match of a pattern.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::sync::LazyLock;

use base::text::nearest;
use regex::Regex;

use super::errors::{Incomparable, Unclear};
use super::placeholder::{self, Names, Values};
use super::quantity::Quantity;
use super::words::{NAME, NUMBER, pattern, unquoted};

/// The orders of output and bound in which a relation holds. For `<=` they are less and equal.
type Orders = &'static [Ordering];

/// Each way to word a relation. The longer of two that start alike is first.
const RELATIONS: [(&str, Orders); 6] = [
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
    pattern(&format!("^{SUBJECT}(?:{each}) ?(?<bound>.+)$"))
});
static TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let verb = "(?<not>does not )?(?:(?<contain>contain)|(?<match>match))(?:e?s)?";
    pattern(&format!("^{SUBJECT}(?:{verb}|is) (?<operand>.+)$"))
});
/// A name, or a multiple of one, as in `1.5x baseline`.
static MULTIPLE: LazyLock<Regex> = LazyLock::new(|| {
    let factor = format!(r"(?<factor>{NUMBER}) ?(?:x|×|\*|times|(?<percent>% of)) ?");
    let name = format!("(?<name><{NAME}>|{NAME})");
    pattern(&format!(
        r"^(?:{factor})?(?:the )?{name}(?: from step \d+)?$"
    ))
});

/// A test of a command's output.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    test: Test,
    /// What the output is compared with. It may hold placeholders.
    pub operand: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Test {
    Is,
    Contains { is_wanted: bool },
    Matches { is_wanted: bool },
    Relates(Relation),
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Relation {
    orders: Orders,
    factor: Option<f64>,
    /// The bound is in quotes, so `1.10` is not `1.1`.
    is_quoted: bool,
}

impl Comparison {
    pub fn read(text: &str, names: &Names) -> Result<Self, Unclear> {
        if let Some((orders, bound)) = split_relation(text) {
            return Self::relation(orders, bound, names);
        }
        let Some(parts) = TEXT.captures(text) else {
            return Err(Unclear::NoComparison(text.to_owned()));
        };
        let written = &parts["operand"];
        let mut operand = unquoted(written);
        let is_wanted = parts.name("not").is_none();
        let test = if parts.name("match").is_some() {
            Test::Matches { is_wanted }
        } else if parts.name("contain").is_some() {
            Test::Contains { is_wanted }
        } else if text.to_lowercase().starts_with("is") && operand == written {
            // `is running` could be anybody's sentence, so it needs a subject or quotes.
            return Err(Unclear::NoComparison(text.to_owned()));
        } else {
            Test::Is
        };
        if !is_one_text(written, test, names) {
            return Err(Unclear::NotOneText(written.to_owned()));
        }
        if let Test::Matches { .. } = test {
            operand = between_slashes(written).unwrap_or(operand);
            compile(operand)?;
        }
        let operand = operand.to_owned();
        Ok(Self { test, operand })
    }

    fn relation(orders: Orders, written: &str, names: &Names) -> Result<Self, Unclear> {
        let (factor, operand) = match multiple_of_a_name(written, names) {
            Some(multiple) => multiple,
            None if is_number(unquoted(written)) => (None, unquoted(written).to_owned()),
            None if takes_text(orders) && is_plainly_text(written, names) => {
                (None, unquoted(written).to_owned())
            }
            None => return Err(Unclear::NoBound(written.to_owned())),
        };
        let test = Test::Relates(Relation {
            orders,
            factor,
            is_quoted: unquoted(written) != written && !written.starts_with('`'),
        });
        Ok(Self { test, operand })
    }

    /// The names that it cannot do without. In a text, `<none>` may be just what is printed.
    pub fn needs(&self) -> Vec<String> {
        match self.test {
            Test::Relates(_) => placeholder::names_in(&self.operand),
            _ => Vec::new(),
        }
    }

    pub fn filled(&self, values: &Values) -> Self {
        let operand = match self.test {
            Test::Matches { .. } => placeholder::fill_pattern(&self.operand, values),
            _ => placeholder::fill_text(&self.operand, values),
        };
        Self { operand, ..*self }
    }

    pub fn is_exact_text(&self) -> bool {
        self.test == Test::Is
    }

    /// The bound as one number, where it is a multiple of a known one.
    pub fn product(&self) -> Option<Quantity> {
        let Test::Relates(relation) = self.test else {
            return None;
        };
        Some(Quantity::read(&self.operand)?.times(relation.factor?))
    }

    pub fn holds_for(&self, printed: &str) -> Result<bool, Incomparable> {
        let operand = self.operand.as_str();
        Ok(match self.test {
            Test::Is => printed == operand,
            Test::Contains { is_wanted } => printed.contains(operand) == is_wanted,
            Test::Matches { is_wanted } => compile(operand)?.is_match(printed) == is_wanted,
            Test::Relates(relation) => relation.orders.contains(&relation.order(printed, operand)?),
        })
    }
}

impl Relation {
    fn order(self, printed: &str, bound: &str) -> Result<Ordering, Incomparable> {
        let may_be_text = takes_text(self.orders) && self.factor.is_none();
        match (Quantity::read(printed), Quantity::read(bound)) {
            _ if printed.is_empty() => Err(Incomparable::Empty),
            _ if may_be_text && self.is_quoted => Ok(unquoted(printed).cmp(bound)),
            (Some(found), Some(bound)) => {
                found.compared_with(&bound.times(self.factor.unwrap_or(1.0)))
            }
            (None, Some(_)) => Err(Incomparable::OutputIsNoNumber),
            (_, None) if may_be_text => Ok(unquoted(printed).cmp(unquoted(bound))),
            (_, None) => Err(Incomparable::BoundIsNoNumber(bound.to_owned())),
        }
    }
}

/// Texts are equal or not. Only numbers have an order.
fn takes_text(orders: Orders) -> bool {
    orders.contains(&Less) == orders.contains(&Greater)
}

fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    let mut builder = model::pattern::builder(pattern);
    builder.multi_line(true).crlf(true).build()
}

fn between_slashes(text: &str) -> Option<&str> {
    text.strip_prefix('/')?.strip_suffix('/')
}

/// A relation and its bound. In `value is <count>`, the bracket is no "less than".
fn split_relation(text: &str) -> Option<(Orders, &str)> {
    let parts = RELATION.captures(text)?;
    let bound = parts.name("bound")?;
    let mut groups = (1..).zip(RELATIONS);
    let (_, (_, orders)) = groups.find(|(group, _)| parts.get(*group).is_some())?;
    let mut placeholders = placeholder::find(text).into_iter();
    let is_bracket = placeholders.any(|found| found.place.contains(&(bound.start() - 1)));
    (!is_bracket).then_some((orders, bound.as_str()))
}

/// Reads `150% of baseline` as 1.5 and `<baseline>`. Without its brackets, a name must be a known one.
fn multiple_of_a_name(written: &str, names: &Names) -> Option<(Option<f64>, String)> {
    let parts = MULTIPLE.captures(written)?;
    let name = &parts["name"];
    let whole = parts.name("percent").map_or(1.0, |_| 100.0);
    let factor = match parts.name("factor") {
        Some(factor) => Some(factor.as_str().parse::<f64>().ok()? / whole),
        None => None,
    };
    let is_known = name.starts_with('<') || names.contains(&name.to_lowercase());
    is_known.then(|| (factor, format!("<{}>", name.trim_matches(['<', '>']))))
}

/// Whether a bound is a number once its placeholders are, as `<limit>ms` is.
fn is_number(bound: &str) -> bool {
    let names = placeholder::names_in(bound).into_iter();
    let ones: Values = names.map(|name| (name, "1".into())).collect();
    Quantity::read(&placeholder::fill_text(bound, &ones)).is_some()
}

/// A misspelt name must not become a text, since `!= basline` would then pass for every number.
fn is_plainly_text(written: &str, names: &Names) -> bool {
    let known = names.iter().map(String::as_str).chain(["baseline"]);
    let is_like_a_name = nearest(&written.to_lowercase(), known).is_some();
    unquoted(written) != written || !(written.contains(' ') || is_like_a_name)
}

/// A text that was misread is never found, so `does not contain "a" or "b"` would pass whatever is printed.
fn is_one_text(written: &str, test: Test, names: &Names) -> bool {
    let inner = unquoted(written);
    match (written.chars().next(), test) {
        (_, Test::Is) => true,
        (Some('`'), _) => inner != written,
        (Some('"' | '\'' | '“'), _) => {
            inner != written && !written.ends_with(|closing| inner.contains(closing))
        }
        (_, Test::Contains { is_wanted: true } | Test::Matches { is_wanted: true }) => true,
        (Some('/'), Test::Matches { .. }) => between_slashes(written)
            .is_some_and(|pattern| !pattern.replace("\\/", "").contains("/ ")),
        _ => {
            let used = placeholder::names_in(written);
            !written.contains(' ') && used.iter().all(|name| names.contains(name))
        }
    }
}

//! Numbers with units, and how two of them compare.

use std::cmp::Ordering;
use std::sync::LazyLock;

use base::text::excerpt;
use regex_lite::Regex;

use super::words::{NUMBER, pattern, seconds_in};

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^({NUMBER}) ?(%|[a-z/]*)$")));

pub struct Quantity {
    pub number: f64,
    /// Large whole numbers, such as ids, differ by less than floating point can tell.
    whole: Option<i128>,
    unit: String,
}

impl Quantity {
    pub fn read(text: &str) -> Option<Self> {
        // jq prints a string with its quotes, and metrics often come as strings.
        let parts = QUANTITY.captures(text.trim().trim_matches('"'))?;
        let number = parts[1].parse().ok().filter(|it: &f64| it.is_finite())?;
        let unit = parts[2].to_owned();
        let whole = parts[1].parse().ok();
        Some(Self {
            number,
            whole,
            unit,
        })
    }

    pub fn times(self, factor: f64) -> Self {
        let number = self.number * factor;
        let whole = self.whole.filter(|_| factor == 1.0);
        Self {
            number,
            whole,
            ..self
        }
    }

    /// The error says why the two cannot be compared. No unit is ever guessed.
    pub fn compared_with(&self, bound: &Self) -> Result<Ordering, String> {
        if let Some((own, other)) = self.whole.zip(bound.whole)
            && self.unit == bound.unit
        {
            return Ok(own.cmp(&other));
        }
        if self.unit == "%" && bound.unit.is_empty() && bound.number > 0.0 && bound.number <= 1.0 {
            return Err(format!(
                "{bound} could be a share or a percentage; write the bound with a % sign"
            ));
        }
        let number = self.in_unit(&bound.unit)?;
        // 1.1 times 100 is to equal 110, although floating point is a hair off.
        let rounding = 4.0 * f64::EPSILON * number.abs();
        if (number - bound.number).abs() <= rounding {
            return Ok(Ordering::Equal);
        }
        Ok(number.total_cmp(&bound.number))
    }

    fn in_unit(&self, unit: &str) -> Result<f64, String> {
        // A lone `m` may be minutes or, as Kubernetes has it, thousandths.
        let seconds = |unit: &str| seconds_in(unit).filter(|_| !unit.eq_ignore_ascii_case("m"));
        match (self.unit.as_str(), unit) {
            (own, other) if own == other => Ok(self.number),
            ("%", "") => Ok(self.number),
            ("", "%") if (0.0..=1.0).contains(&self.number) => Ok(self.number * 100.0),
            ("", "%") => Err(
                "a plain number is taken as a share of 1; print a % sign, or compare without one"
                    .into(),
            ),
            ("", _) => Err(format!(
                "it has no unit; print {unit} after it, or compare without a unit"
            )),
            (own, "") => Err(format!(
                "write its unit, {}, in the comparison too",
                excerpt(own, 20)
            )),
            (own, other) => match seconds(own).zip(seconds(other)) {
                Some((own, other)) => Ok(self.number * own / other),
                None => Err(format!("it is not in {other}")),
            },
        }
    }
}

impl std::fmt::Display for Quantity {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digits = format!("{:.9}", self.number);
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        write!(out, "{digits}{}", self.unit)
    }
}

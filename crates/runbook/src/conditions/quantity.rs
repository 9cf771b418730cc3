//! Numbers with units, and how two of them compare.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::Regex;

use super::errors::Incomparable;
use super::words::{NUMBER, pattern, seconds_in};

static QUANTITY: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^({NUMBER}) ?(%|[a-z/]*)$")));

/// A number and its unit, such as `250ms` or `4.2%`. The unit may be empty.
pub struct Quantity {
    number: f64,
    /// Large whole numbers, such as ids, differ by less than floating point can tell.
    whole: Option<i128>,
    unit: String,
}

impl Quantity {
    pub fn read(text: &str) -> Option<Self> {
        // jq prints a string with its quotes, and metrics often come as strings.
        let parts = QUANTITY.captures(text.trim().trim_matches('"'))?;
        let number: f64 = parts[1].parse().ok()?;
        number.is_finite().then(|| Self {
            number,
            whole: parts[1].parse().ok(),
            unit: parts[2].to_owned(),
        })
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            number: self.number * factor,
            whole: self.whole.filter(|_| factor == 1.0),
            ..self
        }
    }

    /// No unit is ever guessed.
    pub fn compared_with(&self, bound: &Self) -> Result<Ordering, Incomparable> {
        if let Some((own, other)) = self.whole.zip(bound.whole)
            && self.unit == bound.unit
        {
            return Ok(own.cmp(&other));
        }
        if self.unit == "%" && bound.unit.is_empty() && bound.number > 0.0 && bound.number <= 1.0 {
            return Err(Incomparable::AmbiguousBound(bound.to_string()));
        }
        let number = self.in_unit(&bound.unit)?;
        // 1.1 times 100 is to equal 110, although floating point is a hair off.
        let rounding = 4.0 * f64::EPSILON * number.abs();
        if (number - bound.number).abs() <= rounding {
            return Ok(Ordering::Equal);
        }
        Ok(number.total_cmp(&bound.number))
    }

    fn in_unit(&self, unit: &str) -> Result<f64, Incomparable> {
        match (self.unit.as_str(), unit) {
            (own, other) if own == other => Ok(self.number),
            ("%", "") => Ok(self.number),
            ("", "%") if (0.0..=1.0).contains(&self.number) => Ok(self.number * 100.0),
            ("", "%") => Err(Incomparable::NoShare),
            ("", other) => Err(Incomparable::OutputLacksUnit(other.to_owned())),
            (own, "") => Err(Incomparable::BoundLacksUnit(own.to_owned())),
            (own, other) => match certain_seconds_in(own).zip(certain_seconds_in(other)) {
                Some((own, other)) => Ok(self.number * own / other),
                None => Err(Incomparable::OtherUnit(other.to_owned())),
            },
        }
    }
}

/// A lone `m` may be minutes or, as Kubernetes has it, thousandths.
fn certain_seconds_in(unit: &str) -> Option<f64> {
    seconds_in(unit).filter(|_| !unit.eq_ignore_ascii_case("m"))
}

impl std::fmt::Display for Quantity {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digits = format!("{:.9}", self.number);
        let digits = digits.trim_end_matches('0').trim_end_matches('.');
        write!(out, "{digits}{}", self.unit)
    }
}

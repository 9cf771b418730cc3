//! Means, and rounding for output.

use serde::{Serialize, Serializer};

/// Rounds the exact binary value, with ties to even.
pub fn round(value: f64, places: usize) -> f64 {
    format!("{value:.places$}").parse().unwrap_or(value)
}

/// Writes a score to three places.
pub fn rounded<S: Serializer>(score: &Option<f64>, out: S) -> Result<S::Ok, S::Error> {
    score.map(|score| round(score, 3)).serialize(out)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = Vec::from_iter(values);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| round(part as f64 / whole as f64, 6))
}

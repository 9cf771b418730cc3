//! Evidence for the shadow period: evals, benchmarks, the judge and the panel. All of it is
//! unsigned, so it can hold a promotion back and never authorise one.

pub mod benchmark;
pub mod calibration;
pub mod cases;
pub mod difference;
pub mod fallback;
pub mod grading;
pub mod judge;
pub mod judged;
pub mod lessons;
pub mod memory;
pub mod panel;
pub mod run;
mod score;
pub mod suggestion;
pub mod version;

use serde_json::{Value, json};

/// Rounds as Python does: the exact binary value, ties to even.
pub fn round(value: f64, places: usize) -> f64 {
    format!("{value:.places$}").parse().unwrap_or(value)
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values = Vec::from_iter(values);
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The schema of an object that has exactly these properties.
pub fn object_schema(properties: Value) -> Value {
    let names: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys().cloned())
        .collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

#[cfg(test)]
mod tests;

//! Why a condition's wording is not understood, and why a command's output does not meet it.

use base::text::excerpt;
use thiserror::Error;

/// Wording that is not understood. Its bullet is prose, which a person confirms.
#[derive(Debug, Error)]
pub enum Unclear {
    #[error("nothing follows \"{0}\"")]
    NothingAfter(String),
    #[error("\"{}\" is no comparison", excerpt(.0, 60))]
    NoComparison(String),
    #[error("\"{}\" is no number, no declared parameter, and no result that an earlier bullet keeps", excerpt(.0, 60))]
    NoBound(String),
    #[error("{} is not one text in quotes, one /pattern/ or one declared name", excerpt(.0, 60))]
    NotOneText(String),
    #[error("the pattern is malformed: {}", model::pattern::reason(.0))]
    Pattern(#[from] regex::Error),
    #[error("a wait can last a week at most")]
    TooLong,
    #[error("\"{0}\" adds nothing")]
    Needless(String),
}

/// Why output can be neither right nor wrong. It fails, since nothing is guessed.
#[derive(Debug, Error)]
pub enum Incomparable {
    #[error("there is nothing to compare")]
    Empty,
    #[error("that is not one number")]
    OutputIsNoNumber,
    #[error("{} is not a number", excerpt(.0, 60))]
    BoundIsNoNumber(String),
    #[error("{0} could be a share or a percentage; write the bound with a % sign")]
    AmbiguousBound(String),
    #[error("a plain number is taken as a share of 1; print a % sign, or compare without one")]
    NoShare,
    #[error("it has no unit; print {0} after it, or compare without a unit")]
    OutputLacksUnit(String),
    #[error("write its unit, {}, in the comparison too", excerpt(.0, 20))]
    BoundLacksUnit(String),
    #[error("it is not in {0}")]
    OtherUnit(String),
    #[error("the pattern is malformed: {}", model::pattern::reason(.0))]
    Pattern(#[from] regex::Error),
}

/// How a command's output falls short.
#[derive(Debug, Error)]
pub enum Shortfall {
    #[error("printed nothing to keep")]
    NothingToKeep,
    #[error("printed \"{}\", which cannot be compared: {why}", excerpt(.printed, 100))]
    Incomparable { printed: String, why: Incomparable },
    #[error("printed \"{}\", where {}", excerpt(.printed, 100), demand(.wording))]
    Wrong { printed: String, wording: String },
}

fn demand(wording: &str) -> String {
    match wording.strip_prefix("value is ") {
        Some(wanted) => format!("the value is to be {wanted}"),
        None => format!("the runbook asks: {wording}"),
    }
}

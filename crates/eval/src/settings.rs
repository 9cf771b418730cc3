//! What the user can choose about a measurement.

use std::path::PathBuf;

use clap::ValueEnum;
use model::Limits;
use serde::Serialize;

use crate::judge::Choice;

/// Who grades a benchmark's answers.
#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum JudgeMode {
    /// Tags, keywords and severities only
    Fixture,
    /// Also a judge's grades
    Llm,
    /// Also a judge's grades, held against the pass rate
    Both,
    /// Also the keyword scorer's grades
    Fallback,
}

/// The flags of `eval` that bear on what it finds.
#[derive(clap::Args)]
pub struct Settings {
    /// Let Claude Code run commands on this machine. The text must be signed
    #[arg(long)]
    pub(crate) allow_shell: bool,
    /// Measure the live skill again, even if its results are cached
    #[arg(long)]
    pub(crate) no_cache: bool,
    #[command(flatten)]
    pub model: model::Choice,
    #[command(flatten)]
    pub limits: Limits,
    /// How often each case is run
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..))]
    pub(crate) repetitions: u8,
    /// Fail if any case does
    #[arg(long)]
    pub(crate) strict: bool,
    /// Fail below this pass rate, from 0 to 1
    #[arg(long, value_parser = share)]
    pub(crate) floor: Option<f64>,
    /// Refuse a run whose rough estimate is higher, and stop tasks once they have cost more
    #[arg(long, default_value_t = 1.0)]
    pub cost_cap_usd: f64,
    /// Who grades a benchmark's answers
    #[arg(long, value_enum, default_value = "fixture", ignore_case = true)]
    pub(crate) judge_mode: JudgeMode,
    /// The judge, which must be of another provider. It also grades tasks [default: gemini]
    #[arg(long, value_enum, ignore_case = true)]
    pub(crate) judge_adapter: Option<Choice>,
    /// The judge's model name
    #[arg(long)]
    pub(crate) judge_model: Option<String>,
    /// One rubric for every answer [default: one made from each scenario]
    #[arg(long, value_name = "FILE")]
    pub(crate) judge_rubric_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("give a number from 0 to 1")]
struct NoShare;

fn share(given: &str) -> Result<f64, NoShare> {
    match given.parse() {
        Ok(share @ 0.0..=1.0) => Ok(share),
        _ => Err(NoShare),
    }
}

//! The bounds on a run's calls: how many, how long, and how many at a time.

use std::time::Duration;

use base::error::{Error, Result};
use rayon::prelude::*;

/// How often one question is sent, at most.
pub const ATTEMPTS: u32 = 3;

/// The bounds on the calls to one model.
#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// The deadline of one call [default: 120, or 600 for a task]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    timeout: Option<u64>,
    /// The most calls to one model, retries included
    #[arg(long, default_value_t = 1_000, value_name = "N")]
    pub max_calls: usize,
    /// The most tokens in one answer, for the HTTP adapters [default: 2000, or 4000 for a task; then eight times that]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// The most calls at a time
    #[arg(long, default_value_t = 3, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    pub concurrency: u16,
}

/// What one call may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub deadline: Duration,
    pub tokens: u32,
    /// The user did not set that limit, and it has not been raised yet.
    pub may_grow: bool,
}

impl Allowance {
    /// A model's reasoning counts against the limit, and may leave no room for its answer.
    pub fn with_room_to_reason(self) -> Self {
        Self {
            tokens: self.tokens.saturating_mul(8),
            may_grow: false,
            ..self
        }
    }
}

impl Limits {
    /// For one long answer, with its retries.
    pub fn for_one_answer(deadline: Duration) -> Self {
        Self {
            timeout: Some(deadline.as_secs().max(1)),
            max_calls: ATTEMPTS as usize + 1,
            max_tokens: None,
            concurrency: 1,
        }
    }

    pub fn for_question(&self) -> Allowance {
        self.or_else(120, 2_000)
    }

    pub fn for_task(&self) -> Allowance {
        self.or_else(600, 4_000)
    }

    fn or_else(&self, seconds: u64, tokens: u32) -> Allowance {
        Allowance {
            deadline: Duration::from_secs(self.timeout.unwrap_or(seconds)),
            tokens: self.max_tokens.unwrap_or(tokens),
            may_grow: self.max_tokens.is_none(),
        }
    }
}

/// Does a job for each item, and keeps their order.
pub fn in_parallel<T: Sync, R: Send>(
    at_once: usize,
    items: &[T],
    job: impl Fn(&T) -> R + Sync,
) -> Result<Vec<R>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(at_once).build();
    let pool = pool.map_err(|error| {
        Error::input(error.to_string()).help("lower the number of calls at a time")
    })?;
    Ok(pool.install(|| items.par_iter().with_max_len(1).map(&job).collect()))
}

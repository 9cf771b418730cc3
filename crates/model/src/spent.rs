//! What calls to a model have cost, as far as the service says.

use std::fmt::{self, Display};
use std::ops::AddAssign;

use base::text::count;
use serde::Serialize;

/// The cost of some calls.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Spent {
    pub calls: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Only Claude Code names a price.
    pub usd: Option<f64>,
}

impl Spent {
    pub(crate) fn one_call(input_tokens: u64, output_tokens: u64, usd: Option<f64>) -> Self {
        Self {
            calls: 1,
            input_tokens,
            output_tokens,
            usd,
        }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            calls: self.calls - earlier.calls,
            input_tokens: self.input_tokens - earlier.input_tokens,
            output_tokens: self.output_tokens - earlier.output_tokens,
            usd: self.usd.map(|usd| usd - earlier.usd.unwrap_or(0.0)),
        }
    }
}

impl AddAssign for Spent {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.usd = self.usd.into_iter().chain(more.usd).reduce(|a, b| a + b);
    }
}

impl Display for Spent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&count(self.calls, "call"))?;
        if self.input_tokens > 0 || self.output_tokens > 0 {
            let (input, output) = (self.input_tokens, self.output_tokens);
            write!(out, ", {input} tokens in and {output} out")?;
        }
        match self.usd {
            Some(dollars) => write!(out, ", ${dollars:.2}"),
            None => Ok(()),
        }
    }
}

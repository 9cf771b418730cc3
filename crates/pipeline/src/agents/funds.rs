//! What one command's agents have cost, and may still cost.

use base::error::{Error, Result};

/// Amounts in US dollars.
pub struct Funds {
    /// It is unknown until an agent names its cost.
    pub spent: Option<f64>,
    /// What `--max-cost-usd` allows.
    pub limit: Option<f64>,
}

impl Funds {
    pub fn left(&self) -> Option<f64> {
        Some(self.limit? - self.spent.unwrap_or(0.0))
    }

    /// Adds a cost, and gives the total.
    pub fn spend(&mut self, cost: f64) -> f64 {
        *self.spent.insert(cost + self.spent.unwrap_or(0.0))
    }

    pub fn require_some(&self) -> Result<()> {
        match (self.spent, self.limit) {
            (Some(spent), Some(most)) if spent >= most => {
                let message =
                    format!("the agents have cost ${spent:.2}, and --max-cost-usd is {most}");
                let help = format!(
                    "to go on with as much again: skill-pipeline run --max-cost-usd {most}"
                );
                Err(Error::refused(message).help(help))
            }
            _ => Ok(()),
        }
    }
}

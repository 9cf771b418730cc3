//! What tasks, triggers and benchmarks share while they run: repetition, the cache and the meter.

use base::error::Result;
use model::{Answered, Failure, Model, Spent};

use crate::lab::Lab;
use crate::memory::Memory;

/// A lab at work on one target.
pub struct Examiner<'a> {
    pub lab: &'a Lab<'a>,
    /// The model that grades tasks.
    pub grader: &'a Model,
    pub memory: Memory,
    spent_before: Spent,
    tick: &'a (dyn Fn(Spent) + Sync),
}

impl<'a> Examiner<'a> {
    pub fn new(lab: &'a Lab, grader: &'a Model, tick: &'a (dyn Fn(Spent) + Sync)) -> Self {
        Self {
            lab,
            grader,
            memory: Memory::open(!lab.settings.no_cache),
            spent_before: lab.spent(),
            tick,
        }
    }

    /// What this target has cost so far.
    pub fn spent(&self) -> Spent {
        self.lab.spent().since(self.spent_before)
    }

    pub fn require_funds(&self) -> Answered<()> {
        let cap = self.lab.settings.cost_cap_usd;
        if self.lab.price_of(self.spent()) > cap {
            let message = format!("the cap of ${cap:.2} is reached (--cost-cap-usd)");
            return Err(Failure::last(message));
        }
        Ok(())
    }

    /// For each case, the results of all its repetitions. `run` is told which repetition it is.
    pub fn repeat<T: Sync, R: Send>(
        &self,
        cases: &[T],
        run: impl Fn(&T, usize) -> R + Sync,
    ) -> Result<Vec<Vec<R>>> {
        let times = usize::from(self.lab.settings.repetitions);
        let jobs = Vec::from_iter(0..cases.len() * times);
        let results = self.lab.model.for_each(&jobs, |job| {
            let result = run(&cases[job / times], job % times);
            (self.tick)(self.lab.spent());
            result
        })?;
        let mut results = results.into_iter();
        let by_case = cases.iter().map(|_| results.by_ref().take(times).collect());
        Ok(by_case.collect())
    }
}

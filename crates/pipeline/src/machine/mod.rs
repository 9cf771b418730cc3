//! The state of a run, and what it does next. Nothing here touches a file, a process or the clock.

mod state;
#[cfg(test)]
mod tests;
mod transitions;

pub use state::{Phase, Rules, Run, Work};
pub use transitions::{Action, Event, Next, Stop};

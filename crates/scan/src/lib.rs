//! The scanner: bytes in, findings out. One file per family of rules.

mod added;
mod chars;
mod finding;
mod grants;
mod invisible;
mod layout;
mod lines;
mod lookalike;
mod phrases;
mod power;
mod quotes;
pub mod reach;
mod rule;
mod standing;

pub use added::{Version, added, hidden_added};
pub use finding::Finding;
pub use grants::{is_manual, new_hooks, new_tools};
pub use power::is_manifest;
pub use rule::{Family, Rule, Severity};
pub use standing::{file, name, prepare, text};

#[cfg(test)]
mod false_alarm_tests;
#[cfg(test)]
mod tests;

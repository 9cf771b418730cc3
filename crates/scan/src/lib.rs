//! The scanner finds what a text hides from a reviewer, and what a change lets a skill do.
//!
//! `rule.rs` lists the rules, and each family has a file that finds them: `invisible.rs`,
//! `lookalike.rs`, `phrases.rs`, `layout.rs`, `secrets.rs` and `power.rs`. `standing.rs` calls those that apply
//! to any text, and `added.rs` works out which findings a change brings. A finding can add a
//! refusal, and never removes one.

mod added;
mod block;
mod characters;
mod chars;
mod finding;
mod folding;
mod grants;
mod invisible;
mod layout;
pub mod likely_secrets;
mod lines;
mod lookalike;
mod manifests;
mod phonetic;
mod phrases;
mod power;
mod quotes;
pub mod reach;
mod rule;
mod secrets;
mod signature;
mod standing;

pub use added::{Version, added, added_unread, hidden_added};
pub use finding::Finding;
pub use grants::{is_manual, new_hooks, new_tools};
pub use manifests::is_manifest;
pub use rule::{Family, Rule, Severity};
pub use standing::{file, name, prepare, text};

#[cfg(test)]
mod false_alarm_tests;
#[cfg(test)]
mod tests;

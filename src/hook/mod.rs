//! The git hooks: translate an event, call the gate, answer. The clients' hook is the `sentinel` crate.

pub mod git;

//! `skill-runbook`, with real commands.

mod gate;
mod resume;
mod safety;
mod steps;
mod values;
mod waits;

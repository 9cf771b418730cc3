//! What a person sees of each command: the exit code, the output and the errors, together.
//!
//! In a script, `sp COMMAND ID` is `skill-patch COMMAND ID` with the phrase that confirms a review.
//! The other steps are in `support/prelude.sh` and `threats/steps.sh`.
//!
//! After a change of wording, run `cargo insta test --review --test stories -- commands::`.

mod add;
mod apply;
mod background;
mod calibrate;
mod completions;
mod coverage;
mod demo;
mod doctor;
mod draft;
mod drop;
mod eval;
mod fleet;
mod git_hook;
mod init;
mod judge;
mod learn;
mod list;
mod log;
mod man;
mod managed;
mod migrate;
mod panel;
mod pipeline;
mod promote;
mod propose;
mod retire;
mod review;
mod revoke;
mod run;
mod runbook;
mod scan;
mod screen;
mod sentinel;
mod show;
mod sign;
mod signers;
mod status;
mod trial;
mod uninstall;
mod update;
mod verify;
mod verify_warnings;

//! Registers, probes and removes the hooks. Their texts come from `hooks/`.
//!
//! Start with [`install`], [`doctor`] and [`uninstall`], which hold the steps of those commands.
//! Nothing here signs or prints: each step returns what it did.
//!
//! | The hooks of | Are in |
//! |---|---|
//! | Claude Code | [`settings`] |
//! | any other client | [`others`], with one row for each in `others/table.rs` |
//! | a company's machines | [`managed`] |
//! | git | [`managers`], which picks the file, and `git_hooks.rs`, which writes it |

pub mod blocks;
pub mod doctor;
mod files;
pub mod formatters;
mod git_hooks;

pub mod hook_lists;
mod ignored;
pub mod install;
mod json_edit;
mod json_file;
pub mod lefthook;
pub mod managed;
pub mod managers;
mod moving_out;
pub mod others;
mod own_files;
mod pre_commit;
mod programs;
mod report;
pub mod sandbox;
pub mod server;
pub mod settings;
mod shared_files;
pub mod store;
mod tool_call;
pub mod uninstall;

pub use report::{Report, Step};
pub use shared_files::{SharedFiles, ToPropose};
pub use tool_call::ToolCall;

//! Our hooks in the clients other than Claude Code. To add a client, start with `table.rs`.

mod hooks;
pub(crate) mod managed;
mod switches;
mod table;
mod template;

pub(crate) use hooks::wanted;
pub use hooks::{Hooks, in_home, in_repository};
pub use switches::weakening;
pub use table::Registration;

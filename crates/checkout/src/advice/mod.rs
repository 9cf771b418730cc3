//! The words for a violation, and its ways out: the commands that keep a change or undo it.
//!
//! Each line of help that ends in a command is a whole way out by itself. None loses work: a commit
//! is undone by another commit, and an edit is set aside. Nothing here can change a verdict.

mod adviser;
pub(crate) mod asked;
mod causes;
mod commands;
mod edits;
mod explain;
mod project;
mod records;
mod roots;
mod sources;
mod submodules;
mod units;
mod warnings;
mod work_tree;

pub use adviser::Adviser;
pub use causes::{FORMATTING, differs_in_formatting};
pub use commands::{
    could_be_skill, known_skill_folders, restore_command, selector, sign_command, ways_with_ignored,
};
pub use sources::drop_help;
pub use warnings::outside_links;

//! What a command line would do, as far as its text can tell. Nothing here touches the disk.
//!
//! [`analyse`] follows a command line as bash would, and gives a [`Script`]. Two questions are put
//! to that, and they err in opposite directions. [`effects`] lists the changes that the text shows,
//! and may miss one. [`risk`] passes only what is known to change nothing.
//!
//! [`quoting`], [`pipes`] and [`own_state`] serve those who run a command that someone else wrote.

mod arguments;
mod effects;
mod find;
pub mod own_state;
pub mod pipes;
#[cfg(test)]
mod pipes_tests;
pub mod quoting;
mod read_only;
mod script;
mod search;
mod tree;
mod walk;
mod word;
mod wrappers;

pub use arguments::Arguments;
pub use effects::{Effect, effects};
pub use read_only::{only_reads, risk};
pub use script::{Call, Script};
pub use walk::{TOP_LEVEL, analyse, analyse_without_guesses};
pub use word::{StandsFor, UNKNOWN, Word};

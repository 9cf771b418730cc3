//! The prompts and the printing of the ceremony, for every command that signs.

mod asking;
mod flags;
mod report;

pub use asking::{conclude, hold, hold_as_it_stands, offer, resume, retire, show};
pub use flags::{Flags, option};

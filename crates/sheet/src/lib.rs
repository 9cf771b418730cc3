//! The review that the Owner reads: a summary of one screen, the changes in full, and last what
//! signing would mean. It is laid out once, as lines, and `formats` writes those for a terminal,
//! a page or a comment. Whatever the summary cuts short stands in full among the changes.

mod branch;
mod changes;
mod details;
mod facts;
mod formats;
mod hunks;
mod legible;
mod lines;
mod powers;
mod proposal;
mod prose;
mod provenance;
mod summary;
mod update;
mod words;

pub use changes::{Changes, UnitChange};
pub use lines::Sheet;
pub use provenance::Provenance;

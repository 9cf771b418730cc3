//! What every other crate shares: the error that people read, the limits, and the handling of
//! users' text. Nothing here touches a disk, a process or the clock.

pub mod ends;
pub mod error;
pub mod frontmatter;
pub mod limits;
pub mod text;
mod unseen;
pub mod version;

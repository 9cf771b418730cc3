//! Windows.

mod files;
mod input;
mod programs;

pub use files::*;
pub use input::*;
pub use programs::*;

//! Each client's payloads and replies, translated to and from the neutral `Event`. No rule is here.
//!
//! A client is one file, with one row in `table`. `gemini` is the plainest to start from.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod dialect;
mod gemini;
mod input;
mod opencode;
mod patch;
mod payload;
mod table;
mod tools;

pub use dialect::Tone;
pub use input::read;
pub use table::{parse, reply};

//! Lines typed at a terminal, read without waiting for ever.

use std::io::IsTerminal;
use std::time::Duration;

use system::platform;
/// What was typed before a question was shown is no answer to it.
pub use system::platform::forget_typed as forget;

/// What came from the keyboard while we waited.
pub(crate) enum Typed {
    Nothing,
    Line(String),
    End,
}

/// A pipe or a file is never a person. Nor is a terminal that we are in the background of: reading it would stop us.
pub fn is_attended() -> bool {
    std::io::stdin().is_terminal() && !platform::is_in_background()
}

pub(crate) fn read(wait: Duration) -> Typed {
    if !platform::has_input_within(wait) {
        return Typed::Nothing;
    }
    let mut line = Vec::with_capacity(4096);
    match platform::read_input(&mut line) {
        Ok(0) | Err(_) => Typed::End,
        Ok(_) => Typed::Line(String::from_utf8_lossy(&line).trim().to_owned()),
    }
}

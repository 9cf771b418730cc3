//! Reading an event from standard input, within a limit of size and of time.

use std::io::ErrorKind::{Interrupted, WouldBlock};
use std::time::{Duration, Instant};

use base::error::{Error, Kind, Result};
use base::limits::{PAYLOAD_BYTES, STDIN_DEADLINE};
use system::platform::{has_input_within, read_input};

use super::table::{guess, parse};
use crate::event::Event;

const LULL: Duration = Duration::from_millis(50);

/// An event, or as much of one as could be read, with the reason.
pub fn read() -> (Event, Result<()>) {
    let deadline = Instant::now() + STDIN_DEADLINE;
    let mut bytes = Vec::new();
    let mut total = 0;
    let mut is_closed = false;
    let mut has_tried = false;
    while !is_closed
        && deadline
            .checked_duration_since(Instant::now())
            .is_some_and(has_input_within)
    {
        // Past the limit the rest is read and dropped, so that the client can finish writing and hear the denial.
        bytes.truncate(PAYLOAD_BYTES);
        bytes.reserve(if total == 0 { 4096 } else { 1 << 16 });
        match read_input(&mut bytes) {
            Err(error) if matches!(error.kind(), Interrupted | WouldBlock) => {}
            Ok(0) | Err(_) => is_closed = true,
            Ok(length) => total += length,
        }
        // A whole event is answered at once, also when its sender keeps the pipe open.
        let may_be_whole = total <= PAYLOAD_BYTES && bytes.trim_ascii_end().ends_with(b"}");
        // After one try it waits for a lull, or a text of braces would be parsed at each read.
        if may_be_whole && (!has_tried || is_closed || !has_input_within(LULL)) {
            match parse(&bytes) {
                Some(read) => return read,
                None => has_tried = true,
            }
        }
    }
    (guess(&bytes), Err(why_unread(total, is_closed)))
}

/// An agent can make a call too large, so that alone is no failure of ours.
fn why_unread(total: usize, is_closed: bool) -> Error {
    let why = match total {
        _ if total > PAYLOAD_BYTES => return system::disk::too_large("this call", PAYLOAD_BYTES),
        _ if !is_closed => "no whole event arrived on standard input in time",
        0 => "standard input was empty",
        _ => "standard input was not a JSON object",
    };
    Error::new(Kind::Ours, why)
}

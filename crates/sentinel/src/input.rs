//! Reading an event from the client.

use std::time::Instant;

use base::error::{Error, Kind, Result};
use base::limits;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{Event, clients};

const LULL: std::time::Duration = std::time::Duration::from_millis(50);

/// `Err` if this is not a JSON object. The inner `Err` is for an event that cannot be read in full.
pub fn parse(bytes: &[u8]) -> serde_json::Result<(Event, Result<()>)> {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    serde_json::from_slice(bytes).map(clients::translate)
}

/// As much as can be told of an event that cannot be parsed, from what comes before the agent's part.
fn guess(bytes: &[u8]) -> Event {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 16)]);
    let ends = ["\"tool_input\"", "\"toolArgs\""].map(|it| start.find(it));
    let start = &start[..ends.into_iter().flatten().min().unwrap_or(start.len())];
    let found = |key: &'static str| {
        let (_, rest) = start.split_once(&format!("\"{key}\""))?;
        Some((key, rest.split('"').nth(1)?.to_owned()))
    };
    let assumed = [("hook_event_name", "PreToolUse".to_owned())].into_iter();
    let told = clients::TELLING_KEYS.into_iter().filter_map(found);
    clients::translate(assumed.chain(told).collect()).0
}

/// An event, or as much of one as could be read, with the reason.
pub fn read() -> (Event, Result<()>) {
    let stdin = std::io::stdin();
    let deadline = Instant::now() + limits::STDIN_DEADLINE;
    let is_ready = |wait: std::time::Duration| {
        let wait = Timespec {
            tv_sec: wait.as_secs().cast_signed(),
            tv_nsec: wait.subsec_nanos().into(),
        };
        poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&wait)) != Ok(0)
    };
    let mut bytes = Vec::new();
    let mut total = 0;
    let mut closed = false;
    let mut has_guessed = false;
    while !closed
        && Instant::now() < deadline
        && is_ready(deadline.saturating_duration_since(Instant::now()))
    {
        // Past the limit the rest is read and dropped, so that the client can finish writing and hear the denial.
        bytes.truncate(limits::PAYLOAD_BYTES);
        bytes.reserve(if total == 0 { 4096 } else { 1 << 16 });
        match rustix::io::read(&stdin, rustix::buffer::spare_capacity(&mut bytes)) {
            Ok(0) => closed = true,
            Ok(length) => total += length,
            Err(error) => {
                closed = error != rustix::io::Errno::INTR && error != rustix::io::Errno::AGAIN
            }
        }
        // A whole event is answered at once, also when its sender keeps the pipe open.
        let may_be_whole = total <= limits::PAYLOAD_BYTES && bytes.trim_ascii_end().ends_with(b"}");
        // After one wrong guess it waits for a lull, or a text of braces would be parsed at each read.
        if may_be_whole && (!has_guessed || closed || !is_ready(LULL)) {
            match parse(&bytes) {
                Ok(read) => return read,
                Err(_) => has_guessed = true,
            }
        }
    }
    let error = match total {
        _ if total > limits::PAYLOAD_BYTES => {
            system::disk::too_large("this call", limits::PAYLOAD_BYTES)
        }
        _ if !closed => Error::new(
            Kind::Ours,
            "no whole event arrived on standard input in time",
        ),
        0 => Error::new(Kind::Ours, "standard input was empty"),
        _ => Error::new(Kind::Ours, "standard input was not a JSON object"),
    };
    (guess(&bytes), Err(error))
}

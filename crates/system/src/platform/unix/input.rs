//! Standard input, and the terminal that it may be.

use std::io::{self, stdin};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios;

/// Whether input, or its end, arrives in time.
pub fn has_input_within(wait: Duration) -> bool {
    let wait = Timespec {
        tv_sec: wait.as_secs().cast_signed(),
        tv_nsec: wait.subsec_nanos().into(),
    };
    rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdin(), PollFlags::IN)], Some(&wait)))
        != Ok(0)
}

/// Adds what has arrived, as far as `bytes` has room, and returns its length. A terminal hands over
/// one line for each read.
pub fn read_input(bytes: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(
        stdin(),
        rustix::buffer::spare_capacity(bytes),
    )?)
}

/// Drops what was typed and not read yet.
pub fn forget_typed() {
    // This fails only without a terminal, where nothing is typed.
    let _ = termios::tcflush(stdin(), termios::QueueSelector::IFlush);
}

/// Whether reading the terminal would stop us.
pub fn is_in_background() -> bool {
    termios::tcgetpgrp(stdin()).is_ok_and(|group| group != rustix::process::getpgrp())
}

/// The device of the terminal at which a person types, if there is one.
pub fn terminal_name() -> Option<String> {
    let name = termios::ttyname(stdin(), Vec::new());
    name.ok()?.into_string().ok()
}

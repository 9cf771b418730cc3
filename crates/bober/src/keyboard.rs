//! Lines typed at a terminal, read without waiting for ever.

use std::io::IsTerminal;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// What came from the keyboard while we waited.
pub(crate) enum Typed {
    Nothing,
    Line(String),
    End,
}

/// A pipe or a file is never a person. Nor is a terminal that we are in the background of: reading it would stop us.
pub fn is_attended() -> bool {
    let in_front = rustix::termios::tcgetpgrp(std::io::stdin());
    let is_behind = in_front.is_ok_and(|group| group != rustix::process::getpgrp());
    std::io::stdin().is_terminal() && !is_behind
}

/// A terminal hands over one line for each read.
pub(crate) fn read(wait: Duration) -> Typed {
    let stdin = std::io::stdin();
    let mut line = [0; 4096];
    let wait = Timespec {
        tv_sec: wait.as_secs().cast_signed(),
        tv_nsec: wait.subsec_nanos().into(),
    };
    if poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&wait)) != Ok(1) {
        return Typed::Nothing;
    }
    match rustix::io::read(&stdin, &mut line) {
        Ok(0) | Err(_) => Typed::End,
        Ok(length) => Typed::Line(String::from_utf8_lossy(&line[..length]).trim().to_owned()),
    }
}

/// What was typed before a question was shown is no answer to it.
pub fn forget() {
    // This fails only without a terminal, where nothing is read either.
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

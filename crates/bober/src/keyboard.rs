//! Lines typed at a terminal, read without waiting for ever.

use std::io::IsTerminal;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// What came from the keyboard while we waited.
pub enum Typed {
    Nothing,
    Line(String),
    End,
}

/// A pipe or a file is never a person. Nor is a terminal that we are in the background of: reading it would stop us.
pub fn is_attended() -> bool {
    let is_behind = || {
        rustix::termios::tcgetpgrp(std::io::stdin())
            .is_ok_and(|it| it != rustix::process::getpgrp())
    };
    std::io::stdin().is_terminal() && !is_behind()
}

/// A terminal hands over one line for each read.
pub fn read(wait: Duration) -> Typed {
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
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
}

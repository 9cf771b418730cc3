//! Standard input cannot be polled here, so a thread waits for each read.

use std::io::{self, Read, stdin};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

type Piece = io::Result<Vec<u8>>;

/// How far the next read has come.
enum Next {
    NotAsked,
    Asked(Receiver<Piece>),
    Arrived(Piece),
}

fn next() -> MutexGuard<'static, Next> {
    static NEXT: Mutex<Next> = Mutex::new(Next::NotAsked);
    NEXT.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read_piece() -> Piece {
    let mut bytes = vec![0; 1 << 16];
    let length = stdin().read(&mut bytes)?;
    bytes.truncate(length);
    Ok(bytes)
}

pub fn has_input_within(wait: Duration) -> bool {
    let mut next = next();
    if let Next::NotAsked = *next {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(read_piece()));
        *next = Next::Asked(receiver);
    }
    if let Next::Asked(receiver) = &*next
        && let Ok(piece) = receiver.recv_timeout(wait)
    {
        *next = Next::Arrived(piece);
    }
    matches!(*next, Next::Arrived(_))
}

pub fn read_input(bytes: &mut Vec<u8>) -> io::Result<usize> {
    let piece = match std::mem::replace(&mut *next(), Next::NotAsked) {
        Next::NotAsked => read_piece(),
        Next::Asked(receiver) => receiver.recv().map_err(io::Error::other)?,
        Next::Arrived(piece) => piece,
    }?;
    bytes.extend(&piece);
    Ok(piece.len())
}

/// It leaves a read waiting, which the question that follows takes up.
pub fn forget_typed() {
    let moment = Duration::from_millis(20);
    while has_input_within(moment) && read_input(&mut Vec::new()).is_ok_and(|length| length > 0) {}
}

pub fn is_in_background() -> bool {
    false
}

pub fn terminal_name() -> Option<String> {
    None
}

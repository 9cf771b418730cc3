//! A job that waits in a thread of its own, such as answering at a deadline. Starting a thread is a
//! fifth of a hook's ordinary call, so the job can be held until some work may take long.

use std::sync::{Mutex, PoisonError};

type Job = Box<dyn FnOnce() + Send>;

static HELD: Mutex<Option<Job>> = Mutex::new(None);

pub fn hold(job: impl FnOnce() + Send + 'static) {
    *HELD.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(job));
}

/// Call this before work whose length depends on what is on the disk.
pub fn start() {
    if let Some(job) = HELD.lock().unwrap_or_else(PoisonError::into_inner).take() {
        std::thread::spawn(job);
    }
}

//! How far a measurement has come: a bar at a terminal, and a line now and then in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use system::terminal;

use model::Spent;

const LONGEST_SILENCE: Duration = Duration::from_secs(30);

pub struct Progress {
    bar: ProgressBar,
    total: usize,
    /// The runs that are done, and when that was last said.
    state: Mutex<(usize, Instant)>,
}

impl Progress {
    pub fn start(total: usize) -> Self {
        let bar = terminal::progress("runs{msg}");
        bar.set_length(total as u64);
        let state = Mutex::new((0, Instant::now()));
        Self { bar, total, state }
    }

    pub fn tick(&self, spent: Spent) {
        self.bar.set_message(format!("; {spent}"));
        self.bar.inc(1);
        let Ok(mut state) = self.state.lock() else {
            return;
        };
        let (done, said_at) = &mut *state;
        *done += 1;
        let is_due = *done == self.total.div_ceil(2) || said_at.elapsed() > LONGEST_SILENCE;
        if self.bar.is_hidden() && is_due {
            terminal::tell(format!("{done}/{} runs are done", self.total));
            *said_at = Instant::now();
        }
    }
}

//! Showing who is at work, for how long and at what cost: in the run's terminal, and to `status`.

use std::fs::File;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use base::text::visible;
use bober::read_json;
use chrono::{DateTime, Utc};
use git::Site;
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use system::now;
use system::terminal::{self, DIM, Page};

const FILE: &str = "pipeline-activity.json";
/// How often a log hears that the work goes on.
const HEARTBEAT_SECONDS: u64 = 300;

/// An agent at work.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub role: String,
    /// The planner has none.
    pub contract_id: Option<String>,
    pub since: DateTime<Utc>,
    /// What the agents before this one have cost, if any said.
    pub cost_usd: Option<f64>,
}

/// `45 s`, `3 min 05 s`.
pub fn duration(length: Duration) -> String {
    match length.as_secs() {
        seconds @ ..60 => format!("{seconds} s"),
        seconds => format!("{} min {:02} s", seconds / 60, seconds % 60),
    }
}

impl Activity {
    /// What a run is doing, if its file can be read and is locked. A killed run's is not locked.
    pub fn current(checkout: &Site) -> Option<Self> {
        let path = checkout.state(FILE);
        let is_held = File::open(&path).is_ok_and(|file| file.try_lock_shared().is_err());
        read_json(&path).ok().filter(|_| is_held)
    }

    fn headline(&self) -> String {
        let on = self.contract_id.as_deref().unwrap_or("the plan");
        format!("The {} is at work on {on}", self.role)
    }

    pub fn describe(&self) -> String {
        let length = duration((now() - self.since).to_std().unwrap_or(Duration::ZERO));
        match self.cost_usd {
            Some(cost) => format!("{}, for {length}; ${cost:.2} so far", self.headline()),
            None => format!("{}, for {length}", self.headline()),
        }
    }

    /// Does the work, and also says how long it took.
    pub fn during<T>(&self, checkout: &Site, work: impl FnOnce() -> T) -> (T, Duration) {
        let headline = format!("  {}", self.headline());
        Page::default().styled(DIM, headline).print();
        // The run goes on even if `status` cannot be told.
        let _held = self.post(checkout);
        let start = Instant::now();
        let (going_on, ended) = mpsc::channel::<()>();
        let result = std::thread::scope(|scope| {
            scope.spawn(move || self.show_until(&ended));
            let result = work();
            drop(going_on);
            result
        });
        (result, start.elapsed())
    }

    fn show_until(&self, ended: &mpsc::Receiver<()>) {
        let spinner = ProgressBar::new_spinner();
        let mut seconds = 0;
        while ended.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            seconds += 1;
            spinner.set_message(visible(&self.describe()).into_owned());
            if spinner.is_hidden() && seconds % HEARTBEAT_SECONDS == 0 {
                terminal::say(format!("  {}", self.describe()));
            }
        }
        spinner.finish_and_clear();
    }

    fn post(&self, checkout: &Site) -> std::io::Result<File> {
        let file = File::create(checkout.state(FILE))?;
        serde_json::to_writer(&file, self)?;
        file.lock().map(|()| file)
    }
}

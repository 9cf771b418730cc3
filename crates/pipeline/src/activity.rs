//! Showing who is at work, for how long and at what cost: in the run's terminal, and to `status`.

use std::fs::File;
use std::io::Write;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use base::text::visible;
use checkout::Site;
use chrono::{DateTime, Utc};
use indicatif::ProgressBar;
use serde::{Deserialize, Serialize};
use system::now;
use system::terminal::{DIM, Page};

use bober::read_json;

const FILE: &str = "pipeline-activity.json";
/// How often a log hears that the work goes on.
const HEARTBEAT_SECONDS: u64 = 300;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Activity {
    pub role: String,
    /// `None` while it plans.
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
    /// What a run is doing now. The file of one that was killed is no longer locked.
    pub fn current(checkout: &Site) -> Option<Self> {
        let path = checkout.state(FILE);
        let is_held = File::open(&path).ok()?.try_lock_shared().is_err();
        is_held.then(|| read_json(&path).ok())?
    }

    pub fn headline(&self) -> String {
        let on = self.contract_id.as_deref().unwrap_or("the plan");
        format!("The {} is at work on {on}", self.role)
    }

    pub fn describe(&self) -> String {
        let length = duration((now() - self.since).to_std().unwrap_or_default());
        let cost = self.cost_usd.map(|it| format!("; ${it:.2} so far"));
        format!(
            "{}, for {length}{}",
            self.headline(),
            cost.unwrap_or_default()
        )
    }

    /// Does the work, and also says how long it took.
    pub fn during<T>(&self, checkout: &Site, work: impl FnOnce() -> T) -> (T, Duration) {
        Page::default()
            .styled(DIM, format!("  {}", self.headline()))
            .print();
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
                Page::default()
                    .line(format!("  {}", self.describe()))
                    .print();
            }
        }
        spinner.finish_and_clear();
    }

    /// The run goes on even if this cannot be written.
    fn post(&self, checkout: &Site) -> Option<File> {
        let mut file = File::create(checkout.state(FILE)).ok()?;
        file.write_all(&serde_json::to_vec(self).ok()?).ok()?;
        file.lock().ok().map(|()| file)
    }
}

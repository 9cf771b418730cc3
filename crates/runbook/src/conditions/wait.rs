//! Conditions that take time: a delay, a deadline, and holding for a while.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::words::{DURATION, duration, pattern};

const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    let since = r"(?: since (?:the )?(?:(?:last |previous )?(?:action|step)|step (\d+)))?";
    let elapsed = format!("(?:at least )?({DURATION}) (?:has |have )?(?:elapsed|passed){since}");
    // A remark in brackets may give the reason.
    pattern(&format!(
        r"^(?:{elapsed}|wait (?:for )?({DURATION}))(?: \([^()]*\))?\.?$"
    ))
});

/// A bullet that only lets time pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Delay {
    pub length: Duration,
    pub since: Since,
}

/// What a delay counts from. An action is a step that was risky or done by hand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Since {
    Now,
    LastAction,
    Step(usize),
}

impl Delay {
    pub fn read(text: &str) -> Option<Self> {
        let parts = DELAY.captures(text)?;
        let (length, since) = match (parts.get(1), parts.get(2)) {
            (Some(length), Some(step)) => (length, Since::Step(step.as_str().parse().ok()?)),
            (Some(length), None) => (length, Since::LastAction),
            (None, _) => (parts.get(3)?, Since::Now),
        };
        duration(length.as_str()).map(|length| Self { length, since })
    }
}

/// For how long a condition is looked at. The default is to look once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wait {
    /// It must become true by then.
    pub within: Duration,
    /// The deadline counts from the last action, and not from the first look.
    pub is_of_action: bool,
    /// It must then be true at every look for this long.
    pub hold: Duration,
    pub every: Option<Duration>,
}

/// What follows one look at a condition.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    Holds,
    Fails,
    LookAgainIn(Duration),
}

/// A condition that is being looked at. Times count from the first look.
pub struct Watch {
    wait: Wait,
    true_since: Option<Duration>,
}

impl Wait {
    pub fn is_once(&self) -> bool {
        self.within.is_zero() && self.hold.is_zero()
    }

    fn pause(&self) -> Duration {
        let spans = [self.within, self.hold].into_iter();
        let shorter = spans.filter(|span| !span.is_zero()).min();
        let tenth = shorter.map_or(Duration::ZERO, |span| LONGEST_PAUSE.min(span / 10));
        self.every.unwrap_or(tenth).max(SHORTEST_PAUSE)
    }
}

impl Watch {
    pub fn new(mut wait: Wait, since_action: Duration) -> Self {
        if wait.is_of_action {
            wait.within = wait.within.saturating_sub(since_action);
        }
        Self {
            wait,
            true_since: None,
        }
    }

    /// The time until the next look must decide.
    pub fn left(&self, now: Duration) -> Duration {
        let held_at = self.true_since.map(|since| since + self.wait.hold);
        held_at.unwrap_or(self.wait.within).saturating_sub(now)
    }

    /// Takes in a look. Since one may be slow, holding counts from the end of the first to the start of the last.
    pub fn saw(&mut self, is_true: bool, began: Duration, ended: Duration) -> Verdict {
        if !is_true {
            self.true_since = None;
            if began >= self.wait.within {
                return Verdict::Fails;
            }
        } else if began.saturating_sub(*self.true_since.get_or_insert(ended)) >= self.wait.hold {
            return Verdict::Holds;
        }
        Verdict::LookAgainIn(self.wait.pause().min(self.left(ended)))
    }
}

//! What a door says to an event.
//!
//! It denies or decides nothing. `allow` would skip the user's own permission prompt, and `ask` lets a write into
//! `.claude` through under bypassPermissions.

use base::error::Error;
use checkout::Finding;
use git::Site;

/// The call goes ahead, perhaps with a warning, or it stops. So `?` ends a door at its first denial.
pub type Answer = Result<Option<Warning>, Stop>;
/// The answer of a door that never warns.
pub type Check = Result<(), Stop>;

/// What is said of a call that goes ahead.
pub enum Warning {
    /// For the model and the user.
    ForAll(String),
    ForUser(String),
}

/// Why a door did not let a call through.
pub enum Stop {
    Denied(Denial),
    /// The check could not be made.
    Failed(Error),
}

/// A refusal, as the client hears it and the log keeps it.
pub struct Denial {
    pub rule: &'static str,
    pub reason: String,
    /// The repository that it is about, which need not be the session's own.
    pub site: Option<Site>,
}

impl Denial {
    pub fn new(rule: &'static str, error: &Error) -> Self {
        Self {
            rule,
            reason: format!("skill-patch: {error}"),
            site: None,
        }
    }
}

impl Stop {
    /// A denial that names its rule.
    pub fn by(rule: &'static str, mut error: Error) -> Self {
        error.message = format!("{} [{rule}]", error.message);
        Self::Denied(Denial::new(rule, &error))
    }

    pub fn for_finding(finding: &Finding) -> Self {
        Self::Denied(Denial::new(finding.rule.id(), &finding.to_error()))
    }

    pub fn at(mut self, site: &Site) -> Self {
        if let Self::Denied(denial) = &mut self {
            denial.site = Some(site.clone());
        }
        self
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Checks some things in turn. A client shows one warning, so the last is kept.
pub fn each<T>(items: impl IntoIterator<Item = T>, check: impl Fn(T) -> Answer) -> Answer {
    let mut items = items.into_iter();
    items.try_fold(None, |warning, item| Ok(check(item)?.or(warning)))
}

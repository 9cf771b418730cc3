//! What the sentinel tells the client.
//!
//! It denies or decides nothing. `allow` would skip the user's own permission prompt, and `ask` lets a write into
//! `.claude` through under bypassPermissions.

use base::error::Error;
use checkout::Finding;
use git::Site;

/// What the sentinel says to one event.
pub enum Answer {
    Silent,
    /// `site` is where it is logged, if not in the session's own repository.
    Deny {
        rule: &'static str,
        reason: String,
        site: Option<Site>,
    },
    /// Tells the model and the user.
    Warn(String),
    WarnUser(String),
}

impl Answer {
    pub fn deny(rule: &'static str, error: &Error) -> Self {
        Self::Deny {
            rule,
            reason: format!("skill-patch: {error}"),
            site: None,
        }
    }

    /// A denial that names its rule.
    pub fn refuse(rule: &'static str, mut error: Error) -> Self {
        error.message = format!("{} [{rule}]", error.message);
        Self::deny(rule, &error)
    }

    pub fn for_finding(finding: &Finding) -> Self {
        Self::deny(finding.rule.id(), &finding.to_error())
    }

    pub fn at(self, place: &Site) -> Self {
        match self {
            Self::Deny { rule, reason, .. } => Self::Deny {
                rule,
                reason,
                site: Some(place.clone()),
            },
            other => other,
        }
    }

    /// Keeps a denial, and otherwise goes on to another check.
    pub fn and(
        self,
        next: impl FnOnce() -> base::error::Result<Self>,
    ) -> base::error::Result<Self> {
        if matches!(self, Self::Deny { .. }) {
            return Ok(self);
        }
        Ok(match next()? {
            Self::Silent => self,
            other => other,
        })
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Silent => None,
            Self::Deny { reason: text, .. } | Self::Warn(text) | Self::WarnUser(text) => Some(text),
        }
    }
}

//! What a hook does when it fails by a fault of its own.

use std::panic::{AssertUnwindSafe, catch_unwind};

use base::error::{Error, Kind, Result};
use base::limits;
use format::{OnError, Policy, Settings};
use git::{Repo, Site};
use serde::Serialize;
use system::disk;

use crate::stated::stated_settings;
use crate::{Project, audit};

/// What the audit log says of a call that went through unchecked.
#[derive(Serialize)]
struct FailOpen<'a> {
    hook: &'a str,
    reason_preview: &'a str,
}

/// Runs a hook's work, and turns a panic into a failure of ours.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome,
        Err(_) => Err(Error::new(Kind::Ours, "skill-patch crashed").help("please report this")),
    }
}

/// Logs a failure of ours, and says whether the policy lets the call through.
pub fn fails_open(site: Option<&Site>, hook: &str, error: &Error) -> bool {
    let site = site.filter(|site| Project::may_be_at(site));
    let is_open = !site.is_some_and(denies_on_error);
    if is_open {
        let fields = FailOpen {
            hook,
            reason_preview: &error.message,
        };
        // The warning is shown whether or not it can be logged.
        let _ = audit::record(site, "fail_open", fields);
    }
    is_open
}

/// Either copy of the settings can close the door. So editing the file cannot open it, and this
/// needs no signature to be checked, which may be what failed. A copy that cannot be read has no say.
fn denies_on_error(site: &Site) -> bool {
    let on_disk = disk::read(&site.root.join(Policy::SETTINGS), limits::SMALL_FILE_BYTES);
    let on_disk = on_disk.and_then(|bytes| Settings::parse(&bytes));
    let committed = guarded(|| {
        let repo = Repo::open(&site.root)?;
        stated_settings(&repo.tree_of(repo.head()?)?)
    });
    let mut copies = on_disk.into_iter().chain(committed.into_iter().flatten());
    copies.any(|settings| settings.on_error == OnError::Deny)
}

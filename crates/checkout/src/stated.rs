//! What some files say of their own policy. Nobody need have signed any of it.

use base::error::Result;
use base::limits;
use format::{FOLDER, Policy, ProposalName, Settings};
use gate::Snapshot;
use git::Repo;

pub fn has_records(files: &dyn Snapshot) -> Result<bool> {
    let proposals = files.list(FOLDER)?;
    Ok(proposals.keys().any(|path| ProposalName::is_record(path)))
}

/// `None` too for settings that do not parse. The gate is the one to refuse those.
pub fn stated_settings(files: &dyn Snapshot) -> Result<Option<Settings>> {
    let Some(entry) = files.entry(Policy::SETTINGS)? else {
        return Ok(None);
    };
    let bytes = files.small_file(Policy::SETTINGS, &entry, limits::SMALL_FILE_BYTES)?;
    Ok(bytes.and_then(|bytes| Settings::parse(&bytes).ok()))
}

/// Whether HEAD or the default branch lists signers.
pub fn has_committed_policy(repo: &Repo) -> Result<bool> {
    let default_tips = repo.default_branches().into_iter().map(|branch| branch.tip);
    for tip in repo.head()?.into_iter().chain(default_tips) {
        if repo.tree_of(Some(tip))?.has(Policy::SIGNERS)? {
            return Ok(true);
        }
    }
    Ok(false)
}

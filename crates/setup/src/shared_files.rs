//! Changing the files that a team shares. Once they are signed, that takes a proposal.

use std::collections::BTreeMap;
use std::path::Path;

use base::error::Result;
use checkout::{Finding, Project};
use format::{File, Mode, RepoPath, RepoPathBuf};
use gate::Snapshot;

use crate::files;

/// The new text of each file that must be proposed. `None` removes it.
pub type ToPropose = BTreeMap<RepoPathBuf, Option<File>>;

/// Writes a file at once where that unsettles nothing, and otherwise keeps it for a proposal.
pub struct SharedFiles<'a> {
    /// With none, nothing is signed yet, or all is about to be signed anew.
    signed: Option<&'a Project>,
    pub to_propose: ToPropose,
}

impl<'a> SharedFiles<'a> {
    pub fn of(signed: Option<&'a Project>) -> Self {
        Self {
            signed,
            to_propose: ToPropose::new(),
        }
    }

    /// Returns whether the file on the disk has changed. `top` is the folder that a removal spares.
    pub(crate) fn set(&mut self, file: &Path, text: Option<String>, top: &Path) -> Result<bool> {
        if let Some(project) = self.signed
            && let Some(path) = project.site.relative(&system::real_path(file))
            && is_settled(project, &path)?
        {
            let new = text.map(|text| File::new(Mode::Plain, text.into_bytes()));
            self.to_propose.insert(path, new);
            return Ok(false);
        }
        match text {
            Some(text) => files::write(file, &text)?,
            None => files::remove_with_folders(file, top)?,
        }
        Ok(true)
    }
}

/// A file that git ignores cannot be proposed, and one that is not approved has nothing to lose.
fn is_settled(project: &Project, path: &RepoPath) -> Result<bool> {
    let is_against = |finding: &Finding| {
        finding.is_error() && (finding.is_general || finding.unit.contains(path))
    };
    let is_guarded = project.layout().needs_approval(path, Mode::Plain)
        || (project.layout().judges(path) && project.live()?.is_tracked(path)?);
    Ok(is_guarded
        && !project.findings()?.iter().any(is_against)
        && project.repo.ignored(&[path])?.is_empty())
}

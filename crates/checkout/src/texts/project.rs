//! The texts that a checkout can find: its approved ones, and any other that a statement names.

use base::error::Result;
use format::{Content, Digest, Paths, Unit};
use gate::{Snapshot, Violation};
use git::CommitId;

use super::Texts;
use crate::Project;

impl Project {
    /// The files of a unit that have a digest: from the work tree, the proposals or any branch.
    pub fn text_of(&self, unit: &Unit, digest: Digest) -> Result<Option<Content>> {
        let (live, verdict) = (self.live()?, self.verdict()?);
        let near = Texts {
            repo: Some(&self.repo),
            files: &live,
            verdict,
            tips: self.around.tips(),
        };
        if let Some(text) = near.find(unit, digest)? {
            return Ok(Some(text));
        }
        let written = self.all_written();
        // Git writes no tree while a file is in conflict.
        let staged = self.repo.staged().ok();
        let more = Vec::from_iter(
            written
                .iter()
                .chain(&staged)
                .map(|tree| tree as &dyn Snapshot),
        );
        Texts {
            tips: &self.all_tips()?,
            ..near
        }
        .find_also_in(unit, digest, &more)
    }

    /// The text of a unit's one head, which need not be good. It is empty if there is no head, and
    /// `None` with no root, in a dispute, or where the text is lost.
    pub fn approved(&self, unit: &Unit) -> Result<Option<Content>> {
        let (live, verdict) = (self.live()?, self.verdict()?);
        let digest = Texts {
            repo: None,
            files: &live,
            verdict,
            tips: &[],
        }
        .head_digest(unit);
        digest.map_or(Ok(None), |digest| self.text_of(unit, digest))
    }

    /// HEAD and what is being merged into it, and then every branch.
    pub(crate) fn all_tips(&self) -> Result<Vec<CommitId>> {
        let branches = self.repo.branches()?.into_iter().map(|branch| branch.tip);
        Ok(self.around.tips().iter().copied().chain(branches).collect())
    }

    pub(crate) fn find_corrections(&self) -> Result<Vec<(Paths, Content)>> {
        let verdict = self.verdict()?;
        let mut corrections = Vec::new();
        for violation in &verdict.violations {
            if let Violation::Unit { unit, found, .. } = violation {
                let approved = self
                    .approved(unit)?
                    .filter(|text| text.digest_as(unit) != *found);
                let files = verdict.units.get(unit).into_iter();
                let paths = files.flat_map(|found| found.entries.keys().cloned());
                corrections.push((paths.collect(), approved.unwrap_or_default()));
            }
        }
        Ok(corrections)
    }
}

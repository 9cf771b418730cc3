//! The texts that a checkout can find: its approved ones, any other that a statement names, and
//! the records that a revert has dropped.

use std::collections::BTreeMap;

use base::error::Result;
use base::limits::FILE_BYTES;
use format::RepoPath;
use format::{Content, Digest, Paths, RepoPathBuf, Unit};
use gate::{Overlay, Snapshot, Violation};
use git::CommitId;
use ledger::Loss;

use super::{Texts, all_of_source, fullest, head_digest, lost_of_source};
use crate::Project;
use crate::judging::once;

impl Project {
    /// The files of a unit that have a digest: from the work tree, the proposals or any branch.
    pub fn text_of(&self, unit: &Unit, digest: Digest) -> Result<Option<Content>> {
        let live = self.live()?;
        if let Some(text) = self.texts(&live, self.around.tips())?.find(unit, digest)? {
            return Ok(Some(text));
        }
        let mut trees = self.all_written();
        // Git writes no tree while a file is in conflict.
        trees.extend(self.repo.staged());
        let more = Vec::from_iter(trees.iter().map(|tree| tree as &dyn Snapshot));
        self.texts(&live, &self.all_tips()?)?
            .find_also_in(unit, digest, &more)
    }

    /// The text of a unit's one head, which need not be good. It is empty if there is no head, and
    /// `None` with no root, in a dispute, or where the text is lost.
    pub fn approved(&self, unit: &Unit) -> Result<Option<Content>> {
        let digest = head_digest(self.verdict()?, unit);
        digest.map_or(Ok(None), |digest| self.text_of(unit, digest))
    }

    /// The work tree, with the approved text in place of each unit that fails. A unit whose
    /// approved text cannot be told has no files.
    pub fn trusted(&self) -> Result<Overlay<'_>> {
        let mut files = Overlay::new(self.live()?, BTreeMap::new());
        if !self.survey.passes {
            let corrections = once(&self.corrections, || self.find_corrections())?;
            for path in corrections.iter().flat_map(|(found, _)| found) {
                files.remove(path);
            }
            for (_, approved) in corrections {
                files.change(&Content::default(), approved);
            }
        }
        Ok(files)
    }

    /// One regular file of [`Self::trusted`], without the work for all the others. `None` also for
    /// one that cannot be read, since that is like no text.
    pub fn approved_file(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let violations = if self.survey.passes {
            &[][..]
        } else {
            &self.verdict()?.violations
        };
        for violation in violations {
            if let Violation::Unit { unit, found, .. } = violation
                && unit.contains(path)
            {
                let text = self
                    .approved(unit)?
                    .filter(|text| text.digest_as(unit) != *found);
                let file = text
                    .and_then(|mut text| text.files.remove(path))
                    .filter(|file| file.mode.is_regular());
                return Ok(file.and_then(|file| Some(file.bytes?.to_vec())));
            }
        }
        Ok(self.live()?.read(path, FILE_BYTES).unwrap_or_default())
    }

    /// The records that counted in the history and that the work tree has lost or weakened, and the
    /// proposals of those and of others that are altered, as history has them.
    pub fn lost_records(&self) -> Result<BTreeMap<RepoPathBuf, Vec<u8>>> {
        let (live, verdict) = (self.live()?, self.verdict()?);
        let tips = self.all_tips()?;
        let texts = self.texts(&live, &tips)?;
        let history = self.history()?.records_beside(&self.repo, &live)?;
        let mut files = BTreeMap::new();
        for violation in &verdict.violations {
            let record = match violation {
                Violation::Lost(Loss::Statement(id) | Loss::Mark(id)) => {
                    let lost = fullest(&history, *id);
                    files.extend(lost.map(|lost| (lost.name().record_path(), lost.to_bytes())));
                    // A policy that comes back needs what its sources had brought.
                    let policies = lost.iter().flat_map(|lost| &lost.statement.policy);
                    for name in policies.flat_map(|policy| policy.settings.sources.keys()) {
                        let brought = all_of_source(name, &history).into_iter();
                        files.extend(brought.map(|lost| (lost.path(), lost.to_bytes())));
                    }
                    lost
                }
                Violation::Source(name, violation) => {
                    let lost = lost_of_source(name, violation, &history).into_iter();
                    files.extend(lost.map(|lost| (lost.path(), lost.to_bytes())));
                    None
                }
                Violation::AlteredProposal(name) => {
                    let mut records = verdict.records.all().map(AsRef::as_ref);
                    records.find(|record: &&format::Record| record.name() == *name)
                }
                _ => None,
            };
            if let Some(record) = record
                && let Some((_, bytes)) = texts.proposal_of(record)?
            {
                files.insert(record.name().text_path(), bytes);
            }
        }
        Ok(files)
    }

    fn texts<'a>(&'a self, files: &'a dyn Snapshot, tips: &'a [CommitId]) -> Result<Texts<'a>> {
        Ok(Texts {
            repo: Some(&self.repo),
            files,
            verdict: self.verdict()?,
            tips,
        })
    }

    /// HEAD and what is being merged into it, and then every branch.
    pub(crate) fn all_tips(&self) -> Result<Vec<CommitId>> {
        let branches = self.repo.branches()?.into_iter().map(|branch| branch.tip);
        Ok(self.around.tips().iter().copied().chain(branches).collect())
    }

    fn find_corrections(&self) -> Result<Vec<(Paths, Content)>> {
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

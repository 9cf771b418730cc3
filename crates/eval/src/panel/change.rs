//! Putting a proposal or a diff before the panel.

use std::path::Path;

use base::error::{Error, Result};
use base::text::excerpt;
use checkout::Project;
use checkout::screen::ScanHit;
use format::diff::Diff;
use format::{EvalMode, EvalSettings, File, SKILL_FILE};
use model::{Mask, Masked, Model, Request};
use owner::proposals::{Dossier, Store};
use owner::results::{Conclusion, Source};
use serde::Serialize;
use system::{now, process, terminal};

use super::lens::{Lens, schema};
use super::patch_file;
use super::votes::{Reconciled, reconcile};
use crate::shelf::Shelf;
use crate::surroundings;

const OBJECTION_CHARS: usize = 300;

/// A change that has been scanned, and is ready for the reviewers.
pub struct Change {
    message: Masked,
    /// What the scan would block.
    faults: Vec<String>,
    policy: EvalSettings,
    /// Only a proposal's results are stored.
    shelf: Option<Shelf>,
}

/// What each reviewer is shown.
#[derive(Serialize)]
#[serde(untagged)]
enum Message<'a> {
    Proposal {
        proposal: &'a str,
        diff: String,
        resulting_skill: Option<&'a str>,
        automatic_checks_found: &'a [String],
    },
    Diff {
        diff: String,
        automatic_checks_found: &'a [String],
    },
}

impl Change {
    pub fn of_proposal(id: &str) -> Result<Self> {
        let project = Project::here()?;
        let name = Store::open(&project)?.find(id)?;
        let dossier = Dossier::open(&project, &name)?;
        dossier.require_open()?;
        let contents = dossier.contents.as_ref().map_err(Error::clone)?;
        let proposal = &dossier.stored.proposal;
        let mut units = dossier.stored.units.iter();
        let skill = units.find_map(|unit| contents.after.files.get(&unit.path().join(SKILL_FILE)));
        let blocking = dossier.hits.iter().filter(|hit| hit.blocks());
        let faults = Vec::from_iter(blocking.map(ScanHit::describe));
        let mut mask = Mask::default();
        let message = Message::Proposal {
            proposal: &proposal.prose,
            diff: masked(&proposal.diff, &mut mask),
            resulting_skill: skill.and_then(File::text),
            automatic_checks_found: &faults,
        };
        Ok(Self {
            message: mask.json(&message),
            faults,
            policy: dossier.policy.settings.eval.clone(),
            shelf: Some(Shelf::new(project, proposal, contents)),
        })
    }

    /// A file that git ignores keeps its name in the diff, and loses its lines.
    pub fn of_diff(path: &Path) -> Result<Self> {
        let (mut diff, ignored) = patch_file::read(path)?;
        let faults = patch_file::scan(&diff);
        for file in diff
            .files
            .iter_mut()
            .filter(|file| ignored.contains(&file.path))
        {
            file.hunks.clear();
            let path = &file.path;
            terminal::tell(format!(
                "git ignores {path}, so the reviewers get only its name"
            ));
        }
        let mut mask = Mask::default();
        let message = Message::Diff {
            diff: masked(&diff, &mut mask),
            automatic_checks_found: &faults,
        };
        Ok(Self {
            message: mask.json(&message),
            faults,
            policy: surroundings::policy()?,
            shelf: None,
        })
    }

    /// Asks one reviewer for each lens that the user chose, or else for each of the policy's.
    pub fn review(&self, model: &Model, chosen: &[String]) -> Result<Reconciled> {
        let names = match chosen {
            [] => &self.policy.lenses,
            chosen => chosen,
        };
        let (lenses, prompt) = (Lens::choose(names, &self.policy.focus), &self.message);
        process::catch_interrupts();
        let verdicts = model.for_each(&lenses, |lens| {
            lens.verdict(model.ask(&Request {
                system: &Masked::of(&lens.instructions()),
                prompt,
                schema: &schema(),
            }))
        })?;
        Ok(reconcile(&verdicts, now())?.with_scan(self.faults.clone()))
    }

    /// Stores a proposal's result, unless lenses of the user's own choice could let it be promoted.
    pub fn keep(&self, result: &Reconciled, chosen: &[String]) -> Result<()> {
        let Some(shelf) = &self.shelf else {
            return Ok(());
        };
        if !chosen.is_empty() && self.policy.mode != EvalMode::Advisory {
            terminal::tell(
                "this result is not stored: for a promotion, the policy chooses the lenses",
            );
            return Ok(());
        }
        let (lost, cast): (Vec<_>, Vec<_>) =
            result.votes.iter().partition(|vote| vote.is_unanswered);
        let against = Vec::from_iter(cast.iter().filter(|vote| !*vote.passed));
        let is_rejected = 2 * against.len() >= result.votes.len();
        if !lost.is_empty() && !is_rejected && shelf.keeps_earlier(Source::Panel) {
            return Ok(());
        }
        // An objection stands until its own lens withdraws it.
        let earlier = shelf.fresh(Source::Panel);
        let mut objections = earlier.map(|result| result.objections).unwrap_or_default();
        objections.retain(|lens, _| cast.iter().all(|vote| vote.evaluator != *lens));
        for vote in against {
            objections.insert(
                vote.evaluator.clone(),
                excerpt(&vote.summary, OBJECTION_CHARS),
            );
        }
        let mut summary = result.summary.clone();
        if !lost.is_empty() {
            summary += &format!("; {} gave no answer", lost.len());
        }
        if !self.faults.is_empty() {
            summary += "; it fails the scan";
        }
        let conclusion = Conclusion {
            passed: result.passed,
            objections,
            summary,
            ..Conclusion::default()
        };
        shelf.save(Source::Panel, conclusion, result)
    }
}

/// The diff as text. Each file is masked by itself, since its name may say that it holds secrets.
fn masked(diff: &Diff, mask: &mut Mask) -> String {
    let texts = diff.files.iter().map(|file| {
        let files = vec![file.clone()];
        mask.file(&file.path, &Diff { files }.to_string())
    });
    texts.collect()
}

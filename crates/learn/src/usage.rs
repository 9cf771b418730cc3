//! How often each version of a skill was loaded and corrected, so that a bad fix shows.

use base::error::Result;
use checkout::Project;
use format::{SKILL_FILE, Time, Unit};
use owner::proposals::Approval;
use serde::Serialize;

use crate::history::History;
use crate::transcripts::Scope;

/// Fewer corrections than this are no rise, and fewer loads are nothing to compare with.
const FEWEST: usize = 3;

/// What this machine's transcripts hold for one version.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    pub loads: usize,
    pub corrections: usize,
}

impl Usage {
    /// Whether it is corrected at least twice as often as the version before, or every time.
    pub fn has_risen_from(self, earlier: Self) -> bool {
        let (now, before) = (
            self.corrections * earlier.loads,
            earlier.corrections * self.loads,
        );
        let is_steep = now >= 2 * before || (self.corrections == self.loads && now > before);
        self.corrections >= FEWEST && earlier.loads >= FEWEST && is_steep
    }
}

/// One for each approval, which come newest first. A load counts for the newest that was live by then.
pub fn of(project: &Project, unit: &Unit, approvals: &[Approval]) -> Result<Vec<Usage>> {
    let starts = Vec::from_iter(
        approvals
            .iter()
            .map(|approval| start_of(project, unit, approval)),
    );
    let mut all = vec![Usage::default(); approvals.len()];
    if !project.skills()?.contains(unit.path()) {
        return Ok(all);
    }
    let history = History::read(project, Scope::Attended)?;
    for (_, _, load) in history.loads.iter().filter(|(skill, ..)| skill == unit) {
        let mut versions = starts.iter().zip(&mut all);
        if let Some((_, usage)) =
            versions.find(|(start, _)| start.is_some_and(|start| start <= load.time))
        {
            usage.loads += 1;
            usage.corrections += usize::from(load.correction.is_some());
        }
    }
    Ok(all)
}

/// When its promotion was committed or, before that, when it was written to the disk.
fn start_of(project: &Project, unit: &Unit, approval: &Approval) -> Option<Time> {
    match approval.commit {
        Some(commit) => project.repo.date_of(commit),
        None if approval.format < format::FORMAT => None,
        None => {
            let file = project.site.root.join(unit.path().join(SKILL_FILE));
            Some(
                file.metadata()
                    .and_then(|found| found.modified())
                    .ok()?
                    .into(),
            )
        }
    }
}

//! The place beside a proposal where `eval` and `panel` leave their results.

use base::error::Result;
use checkout::Project;
use format::{BeforeAndAfter, Proposal, ProposalName};
use owner::results::{self, Binding, Conclusion, Source, State, StoredResult};
use serde::Serialize;
use serde_json::json;
use system::terminal;

/// A proposal's results, bound to the text that was read before the measurement began.
pub struct Shelf {
    project: Project,
    name: ProposalName,
    binding: Binding,
}

impl Shelf {
    pub fn new(project: Project, proposal: &Proposal, contents: &BeforeAndAfter) -> Self {
        Self {
            project,
            name: proposal.name.clone(),
            binding: Binding::of(proposal, contents),
        }
    }

    pub fn load(&self) -> Vec<StoredResult> {
        results::load(&self.project, &self.name, Some(&self.binding))
    }

    /// The result of this very text, if it has one.
    pub fn fresh(&self, source: Source) -> Option<StoredResult> {
        let mut all = self.load().into_iter();
        all.find(|result| result.source == source && result.state != State::Stale)
    }

    /// For a run that lacks answers: whether there is a result that it must not replace.
    pub fn keeps_earlier(&self, source: Source) -> bool {
        let is_there = self.fresh(source).is_some();
        if is_there {
            terminal::tell("the earlier result is kept, since this run lacks answers");
        }
        is_there
    }

    pub fn save(
        &self,
        source: Source,
        conclusion: Conclusion,
        report: &impl Serialize,
    ) -> Result<()> {
        let (binding, report) = (self.binding.clone(), json!(report));
        results::save(
            &self.project,
            &self.name,
            source,
            binding,
            conclusion,
            report,
        )
    }
}

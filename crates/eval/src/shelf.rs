//! The place beside a proposal where `eval` and `panel` leave their results.

use base::error::Result;
use checkout::Project;
use format::{BeforeAndAfter, Proposal, ProposalName};
use owner::results::{self, Binding, Conclusion, Source, StoredResult};
use serde::Serialize;
use serde_json::json;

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

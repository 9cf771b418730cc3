//! What a git hook has to say, and what it lets through on a branch that is not guarded.

use std::collections::BTreeSet;

use base::error::Error;
use format::{Policy, Unit};

use crate::{Finding, Rule};

/// A git hook's answer. Git may go on if there is no refusal.
#[derive(Default)]
pub struct Answer {
    pub remarks: Vec<Remark>,
    pub refusals: Vec<Error>,
}

/// What a person should hear, although it stops nothing.
pub enum Remark {
    Warning(Error),
    /// A unit, and so many others, have edits that wait for their signature.
    Unsigned {
        unit: Unit,
        others: usize,
    },
}

impl Remark {
    pub(super) fn on_unsigned(mut units: BTreeSet<Unit>) -> Option<Self> {
        let unit = units.pop_first()?;
        let others = units.len();
        Some(Self::Unsigned { unit, others })
    }
}

/// Takes out the errors that a signature would mend, and returns their units. It takes none if one
/// of the approved policies guards one of the ref's names.
pub(super) fn relax_on(
    names: &[String],
    policies: &[&Policy],
    findings: &mut Vec<Finding>,
) -> BTreeSet<Unit> {
    let mut patterns = policies
        .iter()
        .map(|policy| &policy.settings.guard_branches);
    let is_guarded = patterns.any(|branches| names.iter().any(|name| branches.guard(name)));
    if is_guarded || policies.is_empty() {
        return BTreeSet::new();
    }
    let unsigned = findings.extract_if(.., |finding| awaits_signature(finding));
    unsigned.map(|finding| finding.unit).collect()
}

fn awaits_signature(finding: &Finding) -> bool {
    let rules = [Rule::Unsigned, Rule::Mismatch, Rule::BadSignature];
    finding.is_error() && !finding.is_general && rules.contains(&finding.rule)
}

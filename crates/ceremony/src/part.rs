//! Writing a statement that has been worked out, together with its proposal.

use base::error::Result;
use format::{Proposal, ProposalName, Record, Unit, Unwritten};
use owner::proposals::Store;
use sheet::{Changes, Provenance};

use crate::composed::{Bar, Composed};
use crate::draft::{Draft, Follower, Source};
use crate::followers::Tips;
use crate::ground::Ground;
use crate::scanning::{accept_findings, between};

/// One statement of a ceremony, with its proposal and what is shown of it.
pub struct Part {
    pub proposal: Proposal,
    pub record: Record,
    pub composed: Composed,
    pub bar: Option<Bar>,
    pub changes: Changes,
    pub provenance: Provenance,
}

impl Part {
    /// The part whose phrase is asked for.
    pub fn main(
        ground: &Ground,
        draft: &Draft,
        composed: Composed,
        changes: Changes,
    ) -> Result<Self> {
        let provenance = Provenance::in_work_tree(ground.project, &changes)?;
        if let (Source::Countersign(record), Some(proposal)) = (&draft.source, &draft.earlier) {
            let mut record = Record::clone(record);
            // A mark on a statement that does not count yet would put it in force too early.
            record.is_promoted = false;
            return Ok(Self {
                proposal: proposal.clone(),
                record,
                composed,
                bar: None,
                changes,
                provenance,
            });
        }
        Self::written(ground, draft, provenance, composed, changes)
    }

    /// The parts of the proposals that follow this one's new policy.
    pub fn followed_by(
        &self,
        ground: &Ground,
        draft: &Draft,
        followers: &[Follower],
    ) -> Result<Vec<Self>> {
        let mut tips = Tips::new();
        let mut parts = Vec::new();
        for follower in followers {
            let composed = follower.compose(ground, &self.record, &draft.texts, &tips)?;
            let part = Self::of_follower(ground, follower, composed)?;
            for (unit, text) in &follower.texts {
                tips.insert(unit.clone(), (part.record.id, text.clone()));
            }
            parts.push(part);
        }
        Ok(parts)
    }

    fn of_follower(ground: &Ground, follower: &Follower, mut composed: Composed) -> Result<Self> {
        let draft = Draft {
            source: Source::Approved,
            number: Some(follower.number),
            rationale: Some(follower.rationale.clone()),
            earlier: follower
                .earlier
                .map_or(Ok(None), |id| ground.proposal(id))?,
            ..Draft::default()
        };
        let mut changes = Changes::default();
        for (unit, step) in &composed.steps {
            changes
                .units
                .push(between(ground, unit, step.approved_or_none(), step));
        }
        accept_findings(ground, &draft, &mut composed.statement, &mut changes);
        let mut part = Self::written(ground, &draft, Provenance::default(), composed, changes)?;
        // Another signer of the policy may have signed this very statement.
        if let Some(held) = ground.record(part.record.id) {
            part.record.signatures.clone_from(&held.signatures);
        }
        Ok(part)
    }

    fn written(
        ground: &Ground,
        draft: &Draft,
        provenance: Provenance,
        composed: Composed,
        changes: Changes,
    ) -> Result<Self> {
        let number = match draft.number {
            Some(number) => number,
            None => Store::open(ground.project)?.next_id()?,
        };
        let (diff, bar) = composed.diff(&draft.clones)?;
        let mut statement = composed.statement.clone();
        statement.name =
            ProposalName::new(number, &slug_of(&composed), statement.made.date_naive());
        let unwritten = Unwritten {
            statement,
            target: composed.steps.keys().next().unwrap_or(&Unit::Policy),
            archetype: draft.archetype(),
            source_lessons: &draft.source_lessons(),
            rationale: &draft.rationale(),
            origins: &provenance.origins(),
            diff: &diff,
        };
        let (proposal, record) = unwritten.write()?;
        Ok(Self {
            proposal,
            record,
            composed,
            bar,
            changes,
            provenance,
        })
    }

    /// What is taken as it stands is never written, so no file that its text leaves out is lost.
    pub fn leaves_alone(&self, draft: &Draft, unit: &Unit) -> bool {
        let step = self.composed.steps.get(unit);
        let is_standing = step.is_some_and(|step| step.is_standing);
        self.record.statement.is_root()
            || step.is_some_and(|step| step.is_installed)
            || (is_standing && !draft.texts.contains_key(unit))
    }
}

/// The word in the name of a proposal's file that says what it is about.
fn slug_of(
    Composed {
        statement, steps, ..
    }: &Composed,
) -> String {
    let bans = !statement.bans.is_empty();
    match steps.keys().next() {
        _ if statement.is_root() => "root".to_owned(),
        Some(unit) if bans => format!("revoke-{}", unit.slug()),
        Some(unit) => unit.slug().to_owned(),
        None if bans => "revoke".to_owned(),
        None if statement.retires.is_empty() => "records".to_owned(),
        None => "retire".to_owned(),
    }
}

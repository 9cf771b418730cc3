//! Writing a statement that has been worked out, together with its proposal.

use base::error::Result;
use format::{Proposal, ProposalId, ProposalName, Record, Statement, Unit, Unwritten};

use crate::composing::Composed;
use crate::draft::{Draft, Source, Words};
use crate::ground::Ground;
use crate::restating::{Follower, Tips};
use crate::scanning::{accept_findings, between};
use owner::proposals::Store;
use sheet::Changes;

/// One statement, with its proposal and what is shown of it.
pub(crate) struct Part {
    pub proposal: Proposal,
    pub record: Record,
    pub composed: Composed,
    /// Why its diff does not carry all of its change, if it does not.
    pub bar: Option<String>,
    pub changes: Changes,
}

impl Part {
    pub fn main(
        ground: &Ground,
        draft: &Draft,
        composed: Composed,
        changes: Changes,
    ) -> Result<Self> {
        if let (Source::Countersign(record), Some(proposal)) = (&draft.source, &draft.earlier) {
            // A mark on a statement that does not count yet would put it in force too early.
            let record = Record {
                is_promoted: false,
                ..Record::clone(record)
            };
            return Ok(Self {
                proposal: proposal.clone(),
                record,
                composed,
                bar: None,
                changes,
            });
        }
        let mut words = draft.words();
        let texts = composed.steps.iter().map(|(unit, step)| (unit, &step.text));
        let (origins, problems) = owner::vendors::origins(ground.project, texts);
        problems.iter().for_each(system::terminal::warn);
        words.origins = origins;
        let number = match draft.number {
            Some(number) => number,
            None => Store::open(ground.project)?.next_id()?,
        };
        Self::written(draft, number, &words, composed, changes)
    }

    fn written(
        draft: &Draft,
        number: ProposalId,
        words: &Words,
        mut composed: Composed,
        changes: Changes,
    ) -> Result<Self> {
        let (diff, bar) = composed.diff(draft)?;
        let target = composed.steps.keys().next().unwrap_or(&Unit::Policy);
        let slug = slug_of(&composed.statement, target, composed.steps.is_empty());
        composed.statement.name =
            ProposalName::new(number, &slug, composed.statement.made.date_naive());
        let unwritten = Unwritten {
            statement: composed.statement.clone(),
            target,
            archetype: &words.archetype,
            source_lessons: &words.source_lessons,
            rationale: &words.rationale,
            origins: &words.origins,
            diff: &diff,
        };
        let (proposal, record) = unwritten.write()?;
        Ok(Self {
            proposal,
            record,
            composed,
            bar,
            changes,
        })
    }

    pub fn following(
        ground: &Ground,
        draft: &Draft,
        policy: &Self,
        followers: &[Follower],
    ) -> Result<Vec<Self>> {
        let live = match &draft.source {
            Source::Root(root) => &root.texts,
            _ => &draft.texts,
        };
        let mut tips = Tips::new();
        let mut parts = Vec::new();
        for follower in followers {
            let mut composed = follower.compose(ground, &policy.record, live, &tips)?;
            let earlier = follower
                .earlier
                .map(|id| ground.proposal(id))
                .transpose()?
                .flatten();
            let own = Draft {
                earlier,
                source: Source::Retreat,
                ..Draft::default()
            };
            let own = own.because(&follower.carried.rationale);
            let mut changes = Changes::default();
            for (unit, step) in &composed.steps {
                changes.units.push(between(
                    ground,
                    unit,
                    &step.approved.clone().unwrap_or_default(),
                    step,
                ));
            }
            accept_findings(ground, &own, &mut composed.statement, &mut changes);
            let mut part = Self::written(
                &own,
                follower.carried.number,
                &own.words(),
                composed,
                changes,
            )?;
            // Another signer of the policy may have signed this very statement.
            if let Some(held) = ground.record(part.record.id) {
                part.record.signatures.clone_from(&held.signatures);
            }
            let steps = part.composed.steps.iter();
            tips.extend(
                steps.map(|(unit, step)| (unit.clone(), (part.record.id, step.text.clone()))),
            );
            parts.push(part);
        }
        Ok(parts)
    }
}

fn slug_of(statement: &Statement, target: &Unit, changes_nothing: bool) -> String {
    match (statement.bans.is_empty(), changes_nothing) {
        _ if statement.is_root() => "root".to_owned(),
        (true, false) => target.slug().to_owned(),
        (false, false) => format!("revoke-{}", target.slug()),
        (false, true) => "revoke".to_owned(),
        (true, true) if statement.retires.is_empty() => "records".to_owned(),
        (true, true) => "retire".to_owned(),
    }
}

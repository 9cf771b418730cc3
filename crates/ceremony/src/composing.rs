//! Working out a draft's statement: what it replaces, when it is ready, and what its signer must read.

use base::error::{Error, Result};
use base::limits;
use chrono::SubsecRound;
use format::{Migration, Policy, Statement, StatementId, Time, Unit};
use ledger::Ids;

use crate::composed::{Composed, Step};
use crate::draft::{Draft, Note, Source, Texts, pulls_in_more};
use crate::ground::Ground;
use crate::{merge, restating, standing};

/// The statement for a draft, as of this moment.
pub fn compose(ground: &Ground, draft: &Draft) -> Result<Composed> {
    let mut composed = Composed::default();
    composed.statement.made = ground.project.now.trunc_subsecs(0);
    composed.statement.bans = draft.bans.clone();
    composed.statement.retires = draft.retires.clone();
    composed.statement.reason = draft.reason.clone();
    match &draft.source {
        Source::Root { migrates, .. } => composed.make_root(&draft.texts, migrates.as_ref())?,
        _ => composed.make_change(ground, draft)?,
    }
    composed.mark_installed(ground)?;
    let (units, most) = (composed.statement.changes.len(), limits::UNITS);
    if units > most {
        let message = format!("{units} units differ, and a proposal holds {most}");
        return Err(Error::refused(message).help("name some of them: skill-patch sign PATH"));
    }
    Ok(composed)
}

impl Composed {
    fn make_root(&mut self, texts: &Texts, migrates: Option<&Migration>) -> Result<()> {
        for (unit, text) in texts {
            if *unit == Unit::Policy {
                let policy = Policy::parse(text)?;
                signing::require_workable(&policy, &[])?;
                self.statement.policy = Some(policy);
            } else {
                self.state(unit, text.digest_as(unit), Ids::new());
            }
            if !migrates.is_some_and(|migration| migration.carried.contains(unit)) {
                let step = Step {
                    text: text.clone(),
                    is_standing: true,
                    ..Step::default()
                };
                self.steps.insert(unit.clone(), step);
            }
        }
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|error| Error::input(format!("no random value: {error}")))?;
        self.statement.random = Some(hex::encode(random));
        self.statement.migrates = migrates.cloned();
        Ok(())
    }

    fn make_change(&mut self, ground: &Ground, draft: &Draft) -> Result<()> {
        self.statement.under = ground.trust()?.current().clone();
        for (unit, text) in &draft.texts {
            self.add(ground, unit, Step::of(ground, unit, text.clone())?);
        }
        if let Some(policy) = draft.texts.get(&Unit::Policy) {
            restating::restate(ground, self, policy)?;
            for (unit, change) in &mut self.statement.changes {
                change
                    .follows
                    .extend(draft.follows.get(unit).into_iter().flatten());
            }
        } else {
            ground.require_one_policy()?;
            self.add_newly_guarded(ground, &draft.texts)?;
            if draft.reason.is_none() && !self.steps.is_empty() {
                self.wait(ground, draft.again())?;
            } else {
                self.go_at_once(ground, draft.again())?;
            }
        }
        let trust = ground.trust()?;
        for (unit, step) in &self.steps {
            if trust.following(unit).is_some() && self.statement.policy.is_none() {
                let note = format!("{unit} at this text: it no longer follows its source");
                self.notes.push(("holds", note));
            }
            if draft.texts.contains_key(unit) {
                ground.require_not_banned(unit, step.text.digest_as(unit))?;
            }
        }
        Ok(())
    }

    /// A new link or import brings its target under guard, so the signer reads and signs that too.
    fn add_newly_guarded(&mut self, ground: &Ground, texts: &Texts) -> Result<()> {
        let Some(policy) = ground.verdict.policy().filter(|_| pulls_in_more(texts)) else {
            return Ok(());
        };
        for (unit, text) in standing::newly_guarded(ground, &policy.settings, texts)? {
            let step = Step::of(ground, &unit, text)?;
            if !step.changes_nothing() {
                self.add(ground, &unit, step);
            }
        }
        Ok(())
    }

    /// Waives the wait of the statement that is signed `again`, and of each whose very text goes live.
    fn go_at_once(&mut self, ground: &Ground, again: Option<StatementId>) -> Result<()> {
        let waiting = ground.waiting()?;
        for (unit, change) in &mut self.statement.changes {
            let digest = Some(change.digest);
            let same = waiting
                .iter()
                .filter(|id| ground.digest(**id, unit) == digest);
            change.replaces.extend(same);
            change
                .replaces
                .extend(again.filter(|id| ground.changes(*id, unit)));
        }
        Ok(())
    }

    /// Sets the day, and builds on the newest text that waits for each unit.
    fn wait(&mut self, ground: &Ground, again: Option<StatementId>) -> Result<()> {
        let mut waiting = ground.waiting()?;
        waiting.retain(|id| Some(*id) != again);
        for (unit, change) in &mut self.statement.changes {
            if let Some(&older) = waiting.iter().rfind(|id| ground.changes(**id, unit))
                && let Some(step) = self.steps.get_mut(unit)
            {
                self.notes.extend(build_on(ground, older, unit, step)?);
                change.digest = step.text.digest_as(unit);
                change.replaces.insert(older);
            }
        }
        let kept = again.and_then(|id| day_kept_from(ground, id, &self.statement));
        self.statement.ready = Some(kept.unwrap_or(self.statement.made + ground.wait()));
        // Were it only replaced, it could still be promoted while the new one waits.
        self.statement.retires.extend(again);
        Ok(())
    }
}

/// The day of an earlier statement, if a new one approves just the texts that it does.
pub fn day_kept_from(ground: &Ground, earlier: StatementId, new: &Statement) -> Option<Time> {
    let trust = ground.verdict.trust.as_ref()?;
    let mut changes = new.changes.iter();
    let is_same = changes.all(|(unit, change)| ground.digest(earlier, unit) == Some(change.digest));
    let stands = trust.counted().contains(&earlier) && !trust.retired().contains(&earlier);
    ground.ready_at(earlier).filter(|_| is_same && stands)
}

/// Merges a waiting text into a step. Returns what the review must say of that.
fn build_on(
    ground: &Ground,
    older: StatementId,
    unit: &Unit,
    step: &mut Step,
) -> Result<Option<Note>> {
    let title = ground.title(older);
    let Some(waiting) = ground.text_by_diff(older, unit)? else {
        let message =
            format!("{title} waits for {unit}, and its diff does not give the text that it names");
        let help = format!("withdraw it: skill-patch retire {title}");
        return Err(Error::refused(message).help(help));
    };
    let merged = merge::merge(step.approved_or_none(), &waiting, &step.text);
    if merged.text == waiting {
        let message = format!("{title} already holds this change of {unit}");
        let help =
            format!("to make that live at once: skill-patch sign {title} --now --reason \"...\"");
        return Err(Error::refused(message).help(help));
    }
    step.text = merged.text;
    step.waiting = Some(waiting);
    let note = format!("lines that {title} changes in {unit}");
    Ok(merged.overlaps.then_some(("overrides", note)))
}

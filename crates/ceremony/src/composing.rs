//! Working out a draft's statement: what it replaces, when it is ready, and what its signer must read.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::limits;
use chrono::SubsecRound;
use format::diff::Diff;
use format::{
    Change, Content, Digest, File, Mode, Policy, Statement, StatementId, Time, Unit, lfs,
};
use ledger::Ids;
use owner::fitting::{DIFF_BYTES, fitting_diff};

use crate::draft::{Draft, Root, Source};
use crate::ground::Ground;
use crate::{Texts, merge, restating};

/// A statement that is not written yet, and what it does to each unit that its signer must read.
#[derive(Default)]
pub(crate) struct Composed {
    pub statement: Statement,
    /// The units that it only states anew have no step.
    pub steps: BTreeMap<Unit, Step>,
    pub notes: Vec<(&'static str, String)>,
}

/// What a statement does to one unit.
#[derive(Default)]
pub(crate) struct Step {
    pub text: Content,
    /// The text of its one good head, if it has that. One that never had a head has no files.
    pub approved: Option<Content>,
    /// The waiting text that it builds on.
    pub waiting: Option<Content>,
    /// It is taken as it stands, so its powers are shown and need no accepting.
    pub is_standing: bool,
}

impl Step {
    pub fn of(ground: &Ground, unit: &Unit, text: Content) -> Result<Self> {
        Ok(Self {
            text,
            approved: ground.approved(unit)?,
            ..Self::default()
        })
    }

    pub fn standing(text: Content) -> Self {
        Self {
            text,
            is_standing: true,
            ..Self::default()
        }
    }

    /// Why a diff cannot carry it, if one cannot.
    fn bar(&self, unit: &Unit) -> Option<String> {
        let Some(approved) = &self.approved else {
            return Some(format!("{unit} has no one approved text to go back to"));
        };
        for (path, old, new) in approved.changes(&self.text) {
            let mut both = [old, new].into_iter().flatten();
            let mut folders = path.parent().prefixes();
            if both.clone().any(|file| file.mode == Mode::Submodule) {
                return Some(format!("{path} is a submodule"));
            }
            if let Some(file) = folders.find(|folder| approved.files.contains_key(*folder)) {
                return Some(format!("a folder takes the place of {file}"));
            }
            if new
                .and_then(|file| file.bytes.as_deref())
                .is_some_and(lfs::is_pointer)
            {
                return Some(format!("{path} is kept in Git LFS"));
            }
            let is_only_a_mode = old.map(|file| file.digest) == new.map(|file| file.digest);
            if new.is_some() && !is_only_a_mode && both.any(is_binary) {
                return Some(format!("{unit} has a file that is not text"));
            }
        }
        None
    }
}

fn is_binary(file: &File) -> bool {
    file.text().is_none_or(|text| text.contains('\0'))
}

impl Composed {
    pub fn of(ground: &Ground, draft: &Draft) -> Result<Self> {
        let mut composed = Self::default();
        composed.statement.made = ground.project.now.trunc_subsecs(0);
        composed.statement.bans = draft.bans.clone();
        composed.statement.retires = draft.retires.clone();
        composed.statement.reason = draft.reason.clone();
        match &draft.source {
            Source::Root(root) => composed.make_root(root)?,
            _ => composed.make_change(ground, draft)?,
        }
        let units = composed.statement.changes.len();
        if units > limits::UNITS {
            let message = format!(
                "{units} units differ, and a proposal holds {}",
                limits::UNITS
            );
            return Err(Error::refused(message).help("name some of them: skill-patch sign PATH"));
        }
        Ok(composed)
    }

    fn make_root(&mut self, root: &Root) -> Result<()> {
        let policy = Policy::parse(&root.policy)?;
        signing::require_workable(&policy, &[])?;
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|error| Error::input(format!("no random value: {error}")))?;
        self.statement.random = Some(hex::encode(random));
        self.statement.policy = Some(policy);
        self.statement.migrates = root.migrates.clone();
        self.steps
            .insert(Unit::Policy, Step::standing(root.policy.clone()));
        for (unit, text) in root.texts.iter().filter(|(unit, _)| **unit != Unit::Policy) {
            self.state(unit, text.digest_as(unit), Ids::new());
            if !root.migrates.iter().any(|from| from.carried.contains(unit)) {
                self.steps
                    .insert(unit.clone(), Step::standing(text.clone()));
            }
        }
        Ok(())
    }

    fn make_change(&mut self, ground: &Ground, draft: &Draft) -> Result<()> {
        self.statement.under = ground.trust()?.current().clone();
        for (unit, text) in &draft.texts {
            self.add(ground, unit, Step::of(ground, unit, text.clone())?);
        }
        if let Some(policy) = draft.texts.get(&Unit::Policy) {
            restating::restate(ground, self, policy)?;
        } else if self.statement.under.len() > 1 {
            return Err(rival_policies(ground));
        } else {
            self.add_newly_guarded(ground, &draft.texts)?;
            self.follow_waiting(ground, draft)?;
        }
        for (unit, step) in &self.steps {
            if draft.texts.contains_key(unit) {
                ground.require_not_banned(unit, step.text.digest_as(unit))?;
            }
        }
        Ok(())
    }

    pub fn add(&mut self, ground: &Ground, unit: &Unit, step: Step) {
        // With no text before and none after, a diff could not show this.
        if step.approved.is_none() && step.text.is_empty() {
            self.notes.push(("removes", unit.to_string()));
        }
        if *unit != Unit::Policy {
            self.state(unit, step.text.digest_as(unit), ground.heads(unit));
        }
        self.steps.insert(unit.clone(), step);
    }

    pub fn state(&mut self, unit: &Unit, digest: Digest, replaces: Ids) {
        let change = Change {
            digest,
            replaces,
            installed: false,
        };
        self.statement.changes.insert(unit.clone(), change);
    }

    /// A new link brings its target under guard, so the signer reads and signs that too.
    fn add_newly_guarded(&mut self, ground: &Ground, texts: &Texts) -> Result<()> {
        let mut files = texts.values().flat_map(|text| text.files.values());
        let has_links = files.any(|file| file.mode == Mode::Link);
        let Some(policy) = ground.verdict.policy().filter(|_| has_links) else {
            return Ok(());
        };
        for (unit, text) in restating::newly_guarded(ground, &policy.settings, texts)? {
            let step = Step::of(ground, &unit, text)?;
            if step.approved.as_ref() != Some(&step.text) {
                self.add(ground, &unit, step);
            }
        }
        Ok(())
    }

    /// Sets the wait, and what becomes of the proposals that wait for the same units.
    fn follow_waiting(&mut self, ground: &Ground, draft: &Draft) -> Result<()> {
        let trust = ground.trust()?;
        let again = match draft.source {
            Source::Again(id) => Some(id),
            _ => None,
        };
        let waits = draft.reason.is_none() && !self.steps.is_empty();
        let waiting = ground.waiting()?;
        for (unit, change) in &mut self.statement.changes {
            let Some(step) = self.steps.get_mut(unit) else {
                continue;
            };
            let mut others = waiting.clone();
            others.retain(|id| trust.change(*id, unit).is_some() && Some(*id) != again);
            if !waits {
                // One whose very text goes live now has had its wait waived.
                others.retain(|id| ground.digest(*id, unit) == Some(change.digest));
                change.replaces.extend(others);
                change
                    .replaces
                    .extend(again.filter(|id| trust.change(*id, unit).is_some()));
            } else if let Some(older) = others.last().copied() {
                self.notes.extend(build_on(ground, older, unit, step)?);
                change.digest = step.text.digest_as(unit);
                change.replaces.insert(older);
            }
        }
        if waits {
            self.statement.ready = Some(self.day(ground, again));
            // Were it only replaced, it could still be promoted while the new one waits.
            self.statement.retires.extend(again);
        }
        Ok(())
    }

    /// The very text that has been waiting keeps its day. Any other starts to wait now.
    fn day(&self, ground: &Ground, again: Option<StatementId>) -> Time {
        let kept = again.and_then(|id| day_kept_from(ground, id, &self.statement));
        let wait = ground
            .verdict
            .policy()
            .map(Policy::wait)
            .unwrap_or_default();
        kept.unwrap_or(self.statement.made + wait)
    }

    /// The proposal's diff, and why it does not carry the whole change, if it does not.
    pub fn diff(&self, draft: &Draft) -> Result<(Diff, Option<String>)> {
        if self.statement.is_root() {
            return Ok((Diff::default(), Some("a root changes no file".to_owned())));
        }
        let mut bar = draft
            .clones
            .first()
            .map(|clone| format!("{clone} is a clone"));
        let (mut before, mut after) = (Content::default(), Content::default());
        for (unit, step) in &self.steps {
            let mut above = unit.path().parent().prefixes();
            let outer =
                above.find(|folder| self.steps.contains_key(&Unit::Path((*folder).to_owned())));
            let nests = outer.map(|outer| format!("{unit} lies inside {outer}"));
            bar = bar.or(nests).or_else(|| step.bar(unit));
            let start = step.waiting.as_ref().or(step.approved.as_ref());
            before
                .files
                .extend(start.into_iter().flat_map(|start| start.files.clone()));
            after.files.extend(step.text.files.clone());
        }
        let (diff, is_whole) = fitting_diff(&before, &after)?;
        let too_long = format!("the diff is over {}", limits::describe(DIFF_BYTES));
        Ok((diff, if is_whole { bar } else { Some(too_long) }))
    }
}

/// The day of an earlier statement, if a new one approves just the texts that it does.
pub(crate) fn day_kept_from(
    ground: &Ground,
    earlier: StatementId,
    new: &Statement,
) -> Option<Time> {
    let trust = ground.verdict.trust.as_ref()?;
    let mut changes = new.changes.iter();
    let is_same = changes.all(|(unit, change)| ground.digest(earlier, unit) == Some(change.digest));
    let stands = trust.counted().contains(&earlier) && !trust.retired().contains(&earlier);
    trust
        .ready_at(earlier, trust.ledger().get(&earlier)?)
        .filter(|_| is_same && stands)
}

/// Merges a waiting text into a step. Returns what the review must say of that.
fn build_on(
    ground: &Ground,
    older: StatementId,
    unit: &Unit,
    step: &mut Step,
) -> Result<Option<(&'static str, String)>> {
    let title = ground.title(older);
    let Some(waiting) = ground.text_by_diff(older, unit)? else {
        let message =
            format!("{title} waits for {unit}, and its diff does not give the text that it names");
        return Err(
            Error::refused(message).help(format!("withdraw it: skill-patch retire {title}"))
        );
    };
    let approved = step.approved.clone().unwrap_or_default();
    let merged = merge::merge(&approved, &waiting, &step.text);
    if merged.text == waiting {
        let message = format!("{title} already holds this change of {unit}");
        return Err(Error::refused(message).help(format!(
            "to make that live at once: skill-patch sign {title} --now --reason \"...\""
        )));
    }
    step.text = merged.text;
    step.waiting = Some(waiting);
    let note = format!("lines that {title} changes in {unit}");
    Ok(merged.overlaps.then_some(("overrides", note)))
}

pub(crate) fn rival_policies(ground: &Ground) -> Error {
    let rivals = Vec::from_iter(
        ground
            .heads(&Unit::Policy)
            .into_iter()
            .map(|id| ground.title(id)),
    );
    Error::refused(format!(
        "the policy is in dispute between {}",
        rivals.join(" and ")
    ))
    .help("edit its files to what you want, and sign that first: skill-patch sign policy")
}

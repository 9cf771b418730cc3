//! A proposal's units before and after it, or why it no longer applies.

use base::error::{Error, Result};
use checkout::Project;
use format::diff::Diff;
use format::older::Terms;
use format::{
    BeforeAndAfter, Change, Content, FORMAT, Policy, Record, Statement, Status, Time, Unit,
};
use gate::{Layout, Overlay, Snapshot, units_in};
use ledger::Ids;

use super::store::Store;
use super::stored::{Stored, redraft};

impl Store<'_> {
    /// All of a proposal's units together.
    pub fn contents(&self, stored: &Stored) -> Result<BeforeAndAfter> {
        let patches = stored.proposal.diff.by_path();
        let mut all = BeforeAndAfter::default();
        for unit in &stored.units {
            let diff = Diff::within(&patches, unit);
            let own = match &stored.record {
                Some(record) if stored.status.is_final() => self.as_it_was(record, unit, &diff)?,
                Some(record) if self.is_current(record) => {
                    self.as_signed(stored, record, unit, &diff)?
                }
                _ => self.as_drafted(stored, unit, &diff)?,
            };
            all.before.files.extend(own.before.files);
            all.after.files.extend(own.after.files);
        }
        Ok(all)
    }

    fn is_current(&self, record: &Record) -> bool {
        self.trust
            .is_some_and(|trust| *trust.current() == record.statement.under)
    }

    /// The statement that a draft names, but for what its file says of itself. It follows from the
    /// draft's diff and the ledger alone, so that `apply` can work it out again.
    pub(super) fn plain_statement(
        &self,
        made: Time,
        units: &[Unit],
        after: &Content,
    ) -> Result<Statement> {
        let units = units.iter().filter(|unit| **unit != Unit::Policy);
        let changes = units.map(|unit| {
            let change = Change {
                digest: after.within(unit).digest_as(unit),
                replaces: self.heads(unit),
                ..Change::default()
            };
            (unit.clone(), change)
        });
        let wait = self.project.policy()?.wait();
        Ok(Statement {
            under: self.project.trust()?.current().clone(),
            ready: Some(made.checked_add_signed(wait).unwrap_or(made)),
            changes: changes.collect(),
            made,
            ..Statement::default()
        })
    }

    /// The newest approvals of a unit that a statement outranks and that have been live. A waiver
    /// replaces a waiting one too, and that is not among them. There are several after a dispute.
    pub(super) fn live_before(&self, record: &Record, unit: &Unit) -> Ids {
        let Some(trust) = self.trust.filter(|_| *unit != Unit::Policy) else {
            return record.statement.under.clone();
        };
        let mut live = trust.below(&[record.id].into(), unit);
        live.retain(|old| trust.is_in_force(*old));
        &live - &trust.below(&live, unit)
    }

    /// For one whose life is over: against what it replaced.
    fn as_it_was(&self, record: &Record, unit: &Unit, diff: &Diff) -> Result<BeforeAndAfter> {
        let before = match Vec::from_iter(&self.live_before(record, unit))[..] {
            [old] => self.text_of(*old, unit)?,
            _ => Some(Content::default()),
        };
        if let Some(before) = before
            && let Some(after) = self.result_of(record, unit, diff, &before)?
        {
            return Ok(BeforeAndAfter { before, after });
        }
        let error = Error::input(format!("this clone lacks the text of {unit} at that time"));
        Err(error.help("fetch the rest of the history: git fetch --unshallow"))
    }

    /// For one that is signed and not live: against the waiting text that it builds on, or else
    /// against what is approved. Where nothing is, all of it is new.
    fn as_signed(
        &self,
        stored: &Stored,
        record: &Record,
        unit: &Unit,
        diff: &Diff,
    ) -> Result<BeforeAndAfter> {
        let trust = self.project.trust()?;
        let replaces = trust.change(record.id, unit).map(|change| &change.replaces);
        let mut heads = self.heads(unit);
        let is_marked = heads.remove(&record.id);
        if !heads.is_subset(&trust.below(&[record.id].into(), unit)) {
            let why = "another approval has landed since it was signed";
            return Err(self.stale(stored, unit, why));
        }
        let mut replaced = replaces.into_iter().flatten();
        let before = match replaced.find(|old| is_marked || self.is_waiting(**old)) {
            Some(old) => self.text_of(*old, unit)?,
            None => self.good_text(unit)?,
        };
        let before = before.unwrap_or_default();
        let Some(after) = self.result_of(record, unit, diff, &before)? else {
            return Err(self.lacks_files(stored, unit));
        };
        Ok(BeforeAndAfter { before, after })
    }

    /// The text that a statement names. Its digest decides, and its diff is only a way to get there.
    fn result_of(
        &self,
        record: &Record,
        unit: &Unit,
        diff: &Diff,
        before: &Content,
    ) -> Result<Option<Content>> {
        let digest = self.digest_in(record.id, unit);
        match diff.apply(before) {
            Ok(after) if after.is_whole() && Some(after.digest_as(unit)) == digest => {
                Ok(Some(after))
            }
            _ => self.text_of(record.id, unit),
        }
    }

    /// For a draft: its diff, done to the approved text.
    fn as_drafted(&self, stored: &Stored, unit: &Unit, diff: &Diff) -> Result<BeforeAndAfter> {
        let header = &stored.proposal.header;
        if stored.status == Status::Promoted {
            let (id, format) = (stored.proposal.id(), header.format());
            let error = Error::refused(format!("{id} was promoted under format {format}"));
            return Err(error.help("see who approved the present text: skill-patch log"));
        }
        let before = self.base(unit)?;
        // In the older formats, an adoption's diff gave all of the text.
        let is_adoption = header.proposal_type.as_deref() == Some("adopt");
        let nothing = Content::default();
        let mut after = diff
            .apply(if is_adoption { &nothing } else { &before })
            .map_err(|error| self.stale(stored, unit, &error.message))?;
        if !after.is_whole() {
            let found = self.project.text_of(unit, after.digest_as(unit))?;
            after = found.ok_or_else(|| self.lacks_files(stored, unit))?;
        }
        let contents = BeforeAndAfter { before, after };
        if !is_adoption && !was_drafted_on(stored, unit, diff, &contents)? {
            return Err(self.stale(stored, unit, "it was drafted against other text"));
        }
        self.project
            .check_scope(unit, &contents.before, &contents.after)?;
        Ok(contents)
    }

    fn stale(&self, stored: &Stored, unit: &Unit, why: &str) -> Error {
        let handle = self.handle(&stored.proposal.name);
        Error::refused(format!("{handle} is stale: it no longer applies to {unit}"))
            .note(why)
            .help(redraft(stored))
            .help(format!("and drop this one: skill-patch retire {handle}"))
    }

    fn lacks_files(&self, stored: &Stored, unit: &Unit) -> Error {
        let handle = self.handle(&stored.proposal.name);
        Error::refused(format!(
            "{handle} names files of {unit} by their hashes, and they are not here"
        ))
        .help(format!("put the same files at {unit}, and try again"))
        .help(format!("or drop it: skill-patch retire {handle}"))
    }
}

/// A diff can fit text that it was not made for: one that adds a last line still fits after
/// another has added one.
fn was_drafted_on(
    stored: &Stored,
    unit: &Unit,
    diff: &Diff,
    contents: &BeforeAndAfter,
) -> Result<bool> {
    if stored.proposal.header.format() == FORMAT {
        return Ok(crate::fitting::fitting_diff(&contents.before, &contents.after)?.0 == *diff);
    }
    let parts = Terms::of(&stored.proposal)?.units;
    let stated = parts
        .iter()
        .find(|part| part.target == *unit)
        .and_then(|part| part.digest_before);
    Ok(stated.is_none_or(|stated| stated == contents.before.digest()))
}

/// The units that a change would bring under guard without touching them, such as the target of a
/// new link or import. Each comes with its files as they stand.
pub fn newly_guarded(project: &Project, change: &BeforeAndAfter) -> Result<Vec<(Unit, Content)>> {
    let BeforeAndAfter { before, after } = change;
    if !format::named::could_pull_in_more(after) && after.within(&Unit::Policy).is_empty() {
        return Ok(Vec::new());
    }
    let files = Overlay::changed(project.live()?, before, after);
    let mut found = Vec::new();
    for (unit, own) in units_in(&files, &layout_after(project, after, &files)?, None)? {
        let was_guarded = project.verdict()?.units.contains_key(&unit);
        if !was_guarded && after.within(&unit).is_empty() {
            found.push((unit, files.content(&own.entries)?));
        }
    }
    Ok(found)
}

/// What is guarded among `files`, under the policy in `after` if that has one.
pub(super) fn layout_after(project: &Project, after: &Content, files: &Overlay) -> Result<Layout> {
    let new = after.within(&Unit::Policy);
    let policy = match new.is_empty() {
        true => project.policy()?,
        false => Policy::parse(&new)?,
    };
    Layout::of(&policy.settings, files)
}

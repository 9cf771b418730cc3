//! What a ceremony builds on: the gate's verdict on the work tree, once its ledger is mended.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use base::error::{Error, Result};
use base::limits::PROPOSAL_BYTES;
use checkout::Project;
use chrono::TimeDelta;
use format::diff::Diff;
use format::{Content, Digest, Paths, Policy, Proposal, Record, StatementId, Time, Unit};
use gate::{Class, Entries, Found, Overlay, Snapshot, Verdict, Violation};
use ledger::{Flaw, Ids, Ledger, Signature, Trust};
use owner::staging::Writes;

/// The work tree and its ledger, as a new statement finds them.
pub struct Ground<'a> {
    pub project: &'a Project,
    /// The work tree with the mends made, and without the histories of clones.
    pub files: Overlay<'a>,
    pub verdict: Verdict,
    /// The records that come back, and those that go.
    pub mends: Writes,
    /// The diffs that have been read, since one proposal may have thousands of units.
    diffs: RefCell<BTreeMap<StatementId, Rc<Diff>>>,
}

impl<'a> Ground<'a> {
    /// The work tree as it is. A root builds on nothing, so it mends nothing.
    pub fn bare(project: &'a Project) -> Result<Self> {
        Ok(Self {
            project,
            files: project.without_histories(&Paths::new())?,
            verdict: project.verdict()?.clone(),
            mends: Writes::new(),
            diffs: RefCell::default(),
        })
    }

    /// The ledger as it would be with some records added, or put in the place of their older selves.
    pub fn ledger_with<'r>(&self, records: impl IntoIterator<Item = &'r Record>) -> Ledger {
        let mut all = self.verdict.records.by_id.clone();
        for record in records {
            all.insert(record.id, record.clone().into());
        }
        gate::ledger_of(all.values(), &self.project.verifier)
    }

    pub fn trust(&self) -> Result<&Trust> {
        match &self.verdict.trust {
            Some(trust) => Ok(trust),
            None => self.project.trust(),
        }
    }

    pub fn record(&self, id: StatementId) -> Option<&Record> {
        self.verdict.records.by_id.get(&id).map(AsRef::as_ref)
    }

    /// The records of those statements that are here.
    pub fn records(
        &self,
        ids: impl IntoIterator<Item = StatementId>,
    ) -> impl Iterator<Item = &Record> {
        ids.into_iter().filter_map(|id| self.record(id))
    }

    /// The policies that some statements hold.
    pub fn policies(&self, ids: &Ids) -> Vec<&Policy> {
        let records = self.records(ids.clone());
        Vec::from_iter(records.filter_map(|record| record.statement.policy.as_ref()))
    }

    /// A statement's proposal, if its file is the one that was signed.
    pub fn proposal(&self, id: StatementId) -> Result<Option<Proposal>> {
        let Some(record) = self.record(id) else {
            return Ok(None);
        };
        let name = record.name();
        let bytes = self.files.read(&name.text_path(), PROPOSAL_BYTES)?;
        let bytes = bytes.filter(|bytes| Proposal::is_of(bytes, id, &record.statement));
        bytes.map(|bytes| Proposal::parse(name, bytes)).transpose()
    }

    /// `SP-004`.
    pub fn title(&self, id: StatementId) -> String {
        match self.record(id) {
            Some(record) => record.statement.name.id().to_string(),
            None => format!("{:.8}", id.to_string()),
        }
    }

    pub fn titles(&self, ids: &Ids) -> Vec<String> {
        ids.iter().map(|id| self.title(*id)).collect()
    }

    /// How long a new text waits.
    pub fn wait(&self) -> TimeDelta {
        self.verdict
            .policy()
            .map_or(TimeDelta::zero(), Policy::wait)
    }

    /// The time from which a statement may be live, if it waits.
    pub fn ready_at(&self, id: StatementId) -> Option<Time> {
        let trust = self.verdict.trust.as_ref()?;
        trust.ready_at(id, trust.ledger().get(&id)?)
    }

    pub fn heads(&self, unit: &Unit) -> Ids {
        let trust = self.verdict.trust.as_ref();
        let heads = match unit {
            Unit::Policy => trust.map(Trust::current),
            Unit::Path(_) => trust.and_then(|trust| trust.heads().get(unit)),
        };
        heads.cloned().unwrap_or_default()
    }

    /// The digest that a statement gives a unit, or that the source which it follows does.
    pub fn digest(&self, id: StatementId, unit: &Unit) -> Option<Digest> {
        let statement = &self.record(id)?.statement;
        match unit {
            Unit::Policy => Some(statement.policy.as_ref()?.files().digest_as(unit)),
            Unit::Path(_) => {
                let trust = self.verdict.trust.as_ref();
                let followed = trust.and_then(|trust| trust.change(id, unit));
                Some(followed.or(statement.changes.get(unit))?.digest)
            }
        }
    }

    pub fn changes(&self, id: StatementId, unit: &Unit) -> bool {
        self.digest(id, unit).is_some()
    }

    /// Whether a unit is approved as text that git does not hold.
    pub fn is_installed(&self, unit: &Unit) -> bool {
        let heads = self.records(self.heads(unit));
        let mut changes = heads.filter_map(|head| head.statement.changes.get(unit));
        changes.any(|change| change.installed)
    }

    /// Whether a statement leaves a unit with no files.
    pub fn ends(&self, id: StatementId, unit: &Unit) -> bool {
        self.digest(id, unit) == Some(Digest::ABSENT)
    }

    /// The units that are not as approved, each with what the gate holds against it.
    pub fn flaws(&self) -> impl Iterator<Item = (&Unit, &Flaw)> {
        let violations = self.verdict.violations.iter();
        violations.filter_map(|violation| match violation {
            Violation::Unit { unit, flaw, .. } => Some((unit, flaw)),
            _ => None,
        })
    }

    pub fn flaw(&self, unit: &Unit) -> Option<&Flaw> {
        let found = self.flaws().find(|(flawed, _)| *flawed == unit);
        found.map(|(_, flaw)| flaw)
    }

    /// The files that are at a unit's place now, whether or not they are guarded yet.
    pub fn found(&self, unit: &Unit) -> Result<Content> {
        if let Some(found) = self.verdict.units.get(unit) {
            return self.files.content(&found.entries);
        }
        let mut entries = self.files.list(unit.path())?;
        entries
            .retain(|path, entry| self.verdict.layout.classify(path, entry.mode) != Class::Litter);
        self.files.content(&entries)
    }

    pub fn all_found<'u>(&self, units: impl Iterator<Item = &'u Unit>) -> Result<Content> {
        let found: Vec<_> = units.map(|unit| self.found(unit)).collect::<Result<_>>()?;
        Ok(Content::union(&found))
    }

    /// The files that a statement names for a unit, if they can be found.
    pub fn text_of(&self, id: StatementId, unit: &Unit) -> Result<Option<Content>> {
        if *unit == Unit::Policy {
            let policy = self.policies(&[id].into()).pop();
            return Ok(policy.map(|policy| policy.files().clone()));
        }
        match self.digest(id, unit) {
            Some(digest) => self.text_with(digest, unit),
            None => Ok(None),
        }
    }

    /// A unit's files with some digest, from the work tree or the history.
    pub fn text_with(&self, digest: Digest, unit: &Unit) -> Result<Option<Content>> {
        if digest == Digest::ABSENT {
            return Ok(Some(Content::default()));
        }
        match self.verdict.units.get(unit) {
            Some(found) if found.digest == digest => self.files.content(&found.entries).map(Some),
            _ => self.project.text_of(unit, digest),
        }
    }

    /// Whether the gate would pass an approval's text, were it the unit's one head.
    pub fn is_good(&self, id: StatementId, unit: &Unit) -> Result<bool> {
        let trust = self.trust()?;
        let now = self.project.now;
        match trust.good(id, unit, now) {
            _ if *unit == Unit::Policy => return Ok(true),
            Ok(on_file) if on_file.is_empty() => return Ok(true),
            Ok(_) => {}
            Err(_) => return Ok(false),
        }
        // It rests on a signed file, so the gate must undo its diff.
        let Some(text) = self.text_of(id, unit)? else {
            return Ok(false);
        };
        let files = Overlay::changed(&self.files, &self.found(unit)?, &text);
        let mut entries = Entries::new();
        for path in text.files.keys() {
            entries.extend(files.entry(path)?.map(|entry| (path.clone(), entry)));
        }
        let found = Found {
            entries,
            digest: text.digest_as(unit),
        };
        let flaw = gate::judge_unit(trust, &self.verdict.records, unit, &found, &files, now)?;
        Ok(flaw.is_none())
    }

    /// Whether a unit's approval needs a key that has expired. Whoever holds that key could have
    /// dated it back, so a signer who builds on it must read all of the text.
    pub fn has_lapsed(&self, unit: &Unit) -> bool {
        let (Some(trust), Unit::Path(_)) = (&self.verdict.trust, unit) else {
            return false;
        };
        let heads = self.heads(unit);
        let mut approvals = heads.iter().flat_map(|head| trust.rested_on(*head, unit));
        approvals.any(|id| trust.has_lapsed(id, self.project.now))
    }

    /// A unit's one head, if that is good.
    pub fn good_head(&self, unit: &Unit) -> Result<Option<StatementId>> {
        match Vec::from_iter(self.heads(unit))[..] {
            [head] if self.is_good(head, unit)? => Ok(Some(head)),
            _ => Ok(None),
        }
    }

    /// The text of that head, if it can be found. A unit that never had a head has no files.
    pub fn approved(&self, unit: &Unit) -> Result<Option<Content>> {
        match self.good_head(unit)? {
            Some(head) => self.text_of(head, unit),
            None => Ok(self.heads(unit).is_empty().then(Content::default)),
        }
    }

    /// The waiting statements that no approval has gone past, each after those that it builds on.
    pub fn waiting(&self) -> Result<Vec<StatementId>> {
        let trust = self.trust()?;
        let mut waiting = Vec::new();
        for (id, entry) in trust.ledger() {
            if !trust.is_waiting(*id) {
                continue;
            }
            let mut depth = 0;
            let mut can_land = true;
            for (unit, change) in &entry.statement.changes {
                let below = trust.below(&[*id].into(), unit);
                can_land &=
                    self.heads(unit).is_subset(&below) && !trust.is_banned(unit, change.digest);
                depth = depth.max(below.iter().filter(|old| trust.is_waiting(**old)).count());
            }
            waiting.extend(can_land.then_some((depth, entry.statement.name.id(), *id)));
        }
        waiting.sort();
        Ok(waiting.into_iter().map(|(.., id)| id).collect())
    }

    fn diff_of(&self, id: StatementId) -> Result<Option<Rc<Diff>>> {
        if !self.diffs.borrow().contains_key(&id)
            && let Some(proposal) = self.proposal(id)?
        {
            self.diffs.borrow_mut().insert(id, Rc::new(proposal.diff));
        }
        Ok(self.diffs.borrow().get(&id).cloned())
    }

    /// The text that a statement's own diff leads to. So it is one that the proposal's readers saw.
    pub fn text_by_diff(&self, id: StatementId, unit: &Unit) -> Result<Option<Content>> {
        let (Some(whole), Some(record)) = (self.diff_of(id)?, self.record(id)) else {
            return Ok(None);
        };
        let Some(change) = record.statement.changes.get(unit) else {
            return Ok(None);
        };
        let diff = Diff::within(&whole.by_path(), unit);
        let mut starts = Vec::new();
        for old in &change.replaces {
            starts.extend(self.text_of(*old, unit)?);
        }
        starts.extend(change.replaces.is_empty().then(Content::default));
        // It was made against one of these, and need not apply to the others.
        let mut results = starts.iter().flat_map(|start| diff.apply(start));
        Ok(results.find(|text| text.is_whole() && text.digest_as(unit) == change.digest))
    }

    /// Refuses a text that a signer or a source has banned, in whole or in one of its pieces.
    pub fn require_not_banned(&self, unit: &Unit, digest: Digest) -> Result<()> {
        let trust = self.trust()?;
        let found = self.verdict.units.get(unit).map(|found| found.digest);
        let banned = match self.flaw(unit) {
            _ if trust.is_banned(unit, digest) => digest,
            Some(Flaw::AtSource(flaw)) if found == Some(digest) => match **flaw {
                Flaw::Banned(piece) => piece,
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        let mut banning = trust.banning();
        let own = banning.find(|(_, entry)| entry.statement.bans.contains(&banned));
        let by = own.map_or(checkout::BANNED_ELSEWHERE.to_owned(), |(id, _)| {
            self.title(id)
        });
        let refusal = Error::refused(format!("{by} revoked this very text of {unit}"));
        let policy = self.verdict.policy();
        Err(match policy.and_then(|policy| policy.source_of(unit)) {
            Some((source, ..)) => refusal
                .help(format!(
                    "take another release of {source}, once there is one"
                ))
                .help(checkout::drop_help(unit))
                .help(
                    "where the text here is an earlier, good one, leave out --delete to keep that",
                ),
            None => refusal
                .help("to bring it back, change it and sign that; to see more: skill-patch status"),
        })
    }

    /// Refuses to go on while the policy is in dispute.
    pub fn require_one_policy(&self) -> Result<()> {
        let rivals = self.titles(&self.heads(&Unit::Policy));
        if rivals.len() <= 1 {
            return Ok(());
        }
        let message = format!("the policy is in dispute between {}", rivals.join(" and "));
        let help = "edit its files to what you want, and sign that first: skill-patch sign policy";
        Err(Error::refused(message).help(help))
    }
}

/// The sound signatures of a statement, by keys of the policy that it is under.
pub fn signatures_of(ledger: &Ledger, id: StatementId) -> impl Iterator<Item = &Signature> {
    let entry = ledger.get(&id);
    entry.into_iter().flat_map(|entry| &entry.signatures)
}

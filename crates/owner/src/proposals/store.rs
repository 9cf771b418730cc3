//! Finding the proposals of a work tree, and giving out their numbers.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::limits;
use base::text::{file_name, quote};
use checkout::Project;
use format::{Content, FOLDER, ProposalId, ProposalName, Record, StatementId, Time, Unit};
use gate::{Records, Snapshot};
use keys::SignatureChecker;
use ledger::Trust;
use system::disk;

/// The proposals of a work tree, as they were when its project was opened.
pub struct Store<'a> {
    pub project: &'a Project,
    /// `None` until a root counts. Proposals can be found and read before that.
    pub trust: Option<&'a Trust>,
    pub(super) records: &'a Records,
    /// The statements that count, by their numbers. A waiver shares that of what it replaces.
    pub(super) by_number: BTreeMap<ProposalId, Vec<&'a Record>>,
    names: BTreeSet<ProposalName>,
    /// For what only readers need: a signer's name, and why a signature fails.
    pub(super) checker: SignatureChecker,
}

impl<'a> Store<'a> {
    pub fn open(project: &'a Project) -> Result<Self> {
        let verdict = project.verdict()?;
        let trust = verdict.trust.as_ref();
        let mut by_number: BTreeMap<_, Vec<&Record>> = BTreeMap::new();
        for record in verdict.records.all() {
            if trust.is_some_and(|trust| trust.counted().contains(&record.id)) {
                by_number
                    .entry(record.statement.name.id())
                    .or_default()
                    .push(record);
            }
        }
        let files = project.live()?.list(FOLDER)?;
        Ok(Self {
            project,
            trust,
            records: &verdict.records,
            by_number,
            checker: SignatureChecker::default(),
            names: files
                .keys()
                .filter_map(|path| ProposalName::of_path(path))
                .collect(),
        })
    }

    /// Every proposal that has a file, in order of number. The root and superseded ones are among them.
    pub fn names(&self) -> &BTreeSet<ProposalName> {
        &self.names
    }

    /// The proposals that people are told of: not the root, nor one that was signed again.
    pub fn listed(&self) -> impl Iterator<Item = &ProposalName> {
        let names = self.names.iter();
        names.filter(|name| name.id() != ProposalId::ROOT && !self.is_superseded(name))
    }

    /// The proposal that a number, a path, or a file's name or the start of it stands for.
    pub fn find(&self, wanted: &str) -> Result<ProposalName> {
        let wanted = file_name(wanted.trim());
        let mut found = self.called(wanted);
        if found.iter().any(|name| !self.is_superseded(name)) {
            found.retain(|name| !self.is_superseded(name));
        }
        match found[..] {
            [one] => Ok(one.clone()),
            [] => Err(Error::malformed(format!("there is no proposal {wanted}"))
                .help("see what there is: skill-patch list")),
            _ => {
                let error =
                    Error::malformed(format!("{} proposals are called {wanted}", found.len()));
                let error = found
                    .iter()
                    .fold(error, |error, name| error.note(name.stem()));
                Err(error.help("give one of those names"))
            }
        }
    }

    fn called(&self, wanted: &str) -> Vec<&ProposalName> {
        if let Ok(number) = wanted.parse() {
            return self.numbered(number).collect();
        }
        let name = ProposalName::of_file(wanted)
            .or_else(|| ProposalName::of_file(&format!("{wanted}.md")));
        let Some(name) = name else {
            return Vec::new();
        };
        if let Some(exact) = self.names.get(&name) {
            return vec![exact];
        }
        let start = format!("{}-", name.stem());
        self.numbered(name.id())
            .filter(|other| other.stem().starts_with(&start))
            .collect()
    }

    fn numbered(&self, number: ProposalId) -> impl Iterator<Item = &ProposalName> {
        self.names.iter().filter(move |name| name.id() == number)
    }

    /// What to call a proposal in a command: its number, unless that would find another.
    pub fn handle(&self, name: &ProposalName) -> String {
        if self
            .numbered(name.id())
            .any(|other| other != name && !self.is_superseded(other))
        {
            quote(name.stem())
        } else {
            name.id().to_string()
        }
    }

    /// A number that no branch uses. The last one given out is remembered, so that none is used
    /// again after its draft was deleted.
    pub fn next_id(&self) -> Result<ProposalId> {
        let Project { site, repo, .. } = self.project;
        let last = disk::read_if_there(&site.shared_state("last-id"), limits::SMALL_FILE_BYTES)?;
        let last = String::from_utf8_lossy(&last.unwrap_or_default())
            .parse()
            .ok();
        // Another process may have drafted one while this one waited for the lock.
        let on_disk = disk::names_in(&site.root.join(FOLDER));
        let mut names = repo.proposals_on_branches()?;
        names.extend(
            on_disk
                .iter()
                .filter_map(|file| ProposalName::of_file(file)),
        );
        let numbers = self.names.iter().chain(&names).map(ProposalName::id);
        Ok(numbers.chain(last).max().unwrap_or(ProposalId::ROOT).next())
    }

    pub fn remember_id(&self, id: ProposalId) -> Result<()> {
        let path = self.project.site.shared_state("last-id");
        disk::replace(&path, id.to_string().as_bytes(), 0o666)
    }

    pub fn record(&self, id: StatementId) -> Option<&'a Record> {
        self.records.by_id.get(&id).map(AsRef::as_ref)
    }

    /// `SP-004`, or the start of the id of a statement that is not here.
    pub fn title(&self, id: StatementId) -> String {
        match self.record(id) {
            Some(record) => record.statement.name.id().to_string(),
            None => format!("{:.8}", id.to_string()),
        }
    }

    /// The statements that could still be promoted, oldest first.
    pub fn waiting(&self) -> Vec<StatementId> {
        let mut waiting = Vec::from_iter(self.by_number.values().flatten());
        waiting.retain(|record| self.is_waiting(record.id));
        // One that builds on another outranks more, whatever the signers' clocks said.
        waiting.sort_by_cached_key(|record| {
            (self.built_on(record.id).len(), record.statement.name.id())
        });
        waiting.iter().map(|record| record.id).collect()
    }

    pub fn waiting_for(&self, unit: &Unit) -> Vec<StatementId> {
        let mut waiting = self.waiting();
        waiting.retain(|id| {
            self.trust
                .is_some_and(|trust| trust.change(*id, unit).is_some())
        });
        waiting
    }

    /// The files that an approval names for a unit, if they can be found.
    pub fn text_of(&self, approval: StatementId, unit: &Unit) -> Result<Option<Content>> {
        let Some(statement) = self.record(approval).map(|record| &record.statement) else {
            return Ok(None);
        };
        match (unit, statement.changes.get(unit)) {
            (Unit::Policy, _) => Ok(statement
                .policy
                .as_ref()
                .map(|policy| policy.files().clone())),
            (_, Some(change)) => self.project.text_of(unit, change.digest),
            (_, None) => Ok(None),
        }
    }

    /// What a review may take as read: the text of a unit's one head, if that is good and needs no
    /// key that has expired.
    pub fn approved(&self, unit: &Unit) -> Result<Option<Content>> {
        if self.is_read(unit) {
            self.good_text(unit)
        } else {
            Ok(None)
        }
    }

    pub fn is_read(&self, unit: &Unit) -> bool {
        let is_good = |head: &StatementId| {
            self.trust
                .is_some_and(|trust| trust.good(*head, unit, self.project.now).is_ok())
        };
        self.heads(unit).iter().all(is_good) && !self.has_lapsed(unit)
    }

    /// Whoever holds an expired key can backdate an approval, so nobody may have read its text.
    pub fn has_lapsed(&self, unit: &Unit) -> bool {
        self.trust.is_some_and(|trust| {
            let heads = self.heads(unit).into_iter();
            heads
                .flat_map(|head| trust.rested_on(head, unit))
                .any(|id| trust.has_lapsed(id, self.project.now))
        })
    }

    /// The text of a unit's one head, if that is good or only waits for its time. A unit that never
    /// had a head has no files.
    pub(super) fn good_text(&self, unit: &Unit) -> Result<Option<Content>> {
        let trust = self.project.trust()?;
        if *unit == Unit::Policy {
            return Ok(Some(self.project.policy()?.files().clone()));
        }
        match Vec::from_iter(self.heads(unit))[..] {
            [] => Ok(Some(Content::default())),
            [head] if trust.good(head, unit, Time::MAX_UTC).is_ok() => self.text_of(head, unit),
            _ => Ok(None),
        }
    }

    pub fn heads(&self, unit: &Unit) -> ledger::Ids {
        let heads = self.trust.and_then(|trust| trust.heads().get(unit));
        heads.cloned().unwrap_or_default()
    }
}

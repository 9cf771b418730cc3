//! The files in the proposals' folder, and what the ledger says of their statements.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::limits;
use checkout::{Project, sign_command};
use format::older::State;
use format::{
    Content, Digest, FOLDER, Header, Policy, ProposalName, Record, Statement, StatementId, Time,
    Unit,
};
use gate::{Records, Snapshot};
use keys::SignatureChecker;
use ledger::{Ids, Trust};

/// The proposals of a work tree, as they were when its project was opened.
pub struct Store<'a> {
    pub project: &'a Project,
    /// `None` until a root counts. Proposals can be found and read before that.
    pub trust: Option<&'a Trust>,
    records: &'a Records,
    /// The records that hold a signer's signature. Anyone can write one that holds none.
    pub(super) signed: BTreeMap<ProposalName, &'a Record>,
    /// Every proposal that has a file, in order of number.
    pub(super) names: BTreeSet<ProposalName>,
    /// For what only readers need: a signer's name, and why a signature fails.
    pub(super) checker: SignatureChecker,
}

impl<'a> Store<'a> {
    pub fn open(project: &'a Project) -> Result<Self> {
        let verdict = project.verdict()?;
        let trust = verdict.trust.as_ref();
        let records = verdict.records.all().map(AsRef::as_ref);
        let signed = records.filter(|record| is_signed(record, trust));
        let files = project.live()?.list(FOLDER)?;
        let names = files.keys().filter_map(|path| ProposalName::of_path(path));
        Ok(Self {
            project,
            trust,
            records: &verdict.records,
            signed: signed.map(|record| (record.name(), record)).collect(),
            names: names.collect(),
            checker: SignatureChecker::default(),
        })
    }

    /// A proposal's file, whether or not it can be understood.
    pub fn bytes_of(&self, name: &ProposalName) -> Result<Option<Vec<u8>>> {
        let live = self.project.live()?;
        live.read(&name.text_path(), limits::PROPOSAL_BYTES)
    }

    /// What a proposal's frontmatter claims. It approves nothing, and `read` reports a file that
    /// cannot be read, so here such a file claims nothing.
    pub fn header_of(&self, name: &ProposalName) -> Option<Header> {
        Header::parse(&self.bytes_of(name).ok()??).ok()
    }

    /// What formats 1 and 2 stored beside a proposal. It approves nothing either.
    pub(crate) fn older_state(&self, name: &ProposalName) -> Option<State> {
        let live = self.project.live();
        let bytes = live.and_then(|live| live.read(&State::path(name), limits::RECORD_BYTES));
        State::parse(&bytes.ok()??).ok()
    }

    pub fn record(&self, id: StatementId) -> Option<&'a Record> {
        self.records.by_id.get(&id).map(AsRef::as_ref)
    }

    /// A proposal's record, if it holds a signature of a signer's.
    pub fn signed_record(&self, name: &ProposalName) -> Option<&'a Record> {
        self.signed.get(name).copied()
    }

    /// `SP-004`, or the start of the id of a statement that is not here.
    pub fn title(&self, id: StatementId) -> String {
        match self.record(id) {
            Some(record) => record.statement.name.id().to_string(),
            None => format!("{:.8}", id.to_string()),
        }
    }

    pub fn heads(&self, unit: &Unit) -> Ids {
        let heads = self.trust.and_then(|trust| trust.heads().get(unit));
        heads.cloned().unwrap_or_default()
    }

    pub(super) fn policy_in(&self, id: StatementId) -> Option<&'a Policy> {
        self.record(id)?.statement.policy.as_ref()
    }

    /// The digest that a statement gives a unit.
    pub(super) fn digest_in(&self, id: StatementId, unit: &Unit) -> Option<Digest> {
        Some(self.record(id)?.statement.changes.get(unit)?.digest)
    }

    /// The units whose text a statement changes. A new policy states every unit anew, and those
    /// that it leaves as they were are not among these.
    pub fn changed_by(&self, statement: &Statement) -> Vec<Unit> {
        if statement.policy.is_none() {
            return statement.changes.keys().cloned().collect();
        }
        let mut units = vec![Unit::Policy];
        for (unit, change) in &statement.changes {
            let is_as_it_was = match Vec::from_iter(&change.replaces)[..] {
                [] => change.digest == Digest::ABSENT,
                [old] => self.digest_in(*old, unit) == Some(change.digest),
                _ => false,
            };
            if !is_as_it_was {
                units.push(unit.clone());
            }
        }
        units
    }

    /// The files that an approval names for a unit, if they can be found.
    pub fn text_of(&self, approval: StatementId, unit: &Unit) -> Result<Option<Content>> {
        if *unit == Unit::Policy {
            let policy = self.policy_in(approval);
            return Ok(policy.map(|policy| policy.files().clone()));
        }
        let followed = self.trust.and_then(|trust| trust.change(approval, unit));
        let followed = followed.map(|change| change.digest);
        match followed.or_else(|| self.digest_in(approval, unit)) {
            Some(digest) => self.project.text_of(unit, digest),
            None => Ok(None),
        }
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

    /// What a diff of a unit applies to.
    pub fn base(&self, unit: &Unit) -> Result<Content> {
        if let Some(text) = self.good_text(unit)? {
            return Ok(text);
        }
        let why = match self.heads(unit).len() {
            0 | 1 => "has no approved text here",
            _ => "is in dispute",
        };
        let help = format!("the Owner signs it as it stands: {}", sign_command(unit));
        Err(Error::refused(format!("{unit} {why}, so no diff can follow it")).help(help))
    }

    /// Whether a review may take a unit's approved text as read.
    pub fn is_read(&self, unit: &Unit) -> bool {
        let mut heads = self.heads(unit).into_iter();
        let are_good = self
            .trust
            .is_none_or(|trust| heads.all(|head| trust.good(head, unit, self.project.now).is_ok()));
        are_good && !self.has_lapsed(unit)
    }

    /// Whoever holds an expired key can backdate an approval, so nobody may have read its text.
    pub(crate) fn has_lapsed(&self, unit: &Unit) -> bool {
        self.trust.is_some_and(|trust| {
            let heads = self.heads(unit).into_iter();
            let mut approvals = heads.flat_map(|head| trust.rested_on(head, unit));
            approvals.any(|id| trust.has_lapsed(id, self.project.now))
        })
    }
}

/// Until a root counts there are no signers to go by, and only a root can be on its way.
fn is_signed(record: &Record, trust: Option<&Trust>) -> bool {
    let Some(trust) = trust else {
        return record.statement.is_root();
    };
    let entry = trust.ledger().get(&record.id);
    entry.is_some_and(|entry| !entry.signatures.is_empty())
}

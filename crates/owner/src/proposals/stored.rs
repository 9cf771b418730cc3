//! Reading one proposal, and working out where it is in its life.

use std::collections::BTreeSet;

use base::error::{Error, Result, Violation};
use base::limits;
use format::diff::Diff;
use format::older::State;
use format::{
    Digest, FORMAT, Header, Proposal, ProposalName, Record, RepoPath, SKILL_FILE, Statement,
    StatementId, Status, Time, Unit,
};
use gate::Snapshot;
use ledger::Ids;

use super::Store;

/// A proposal, and what the ledger says of it.
#[derive(Clone)]
pub struct Stored {
    pub proposal: Proposal,
    /// Its record, if a signer has signed that. Anyone can write one that nobody has.
    pub record: Option<Record>,
    pub status: Status,
    /// What it changes. A new policy states every unit anew, and those that it leaves as they were
    /// are not among these.
    pub units: Vec<Unit>,
    /// Another proposal with its number has taken its place.
    pub is_superseded: bool,
}

impl Stored {
    /// The name of the unit that it is mainly about.
    pub fn slug(&self) -> &str {
        self.units.first().map_or("", Unit::slug)
    }

    pub fn statement(&self) -> Option<&Statement> {
        self.record.as_ref().map(|record| record.statement.as_ref())
    }
}

impl<'a> Store<'a> {
    /// Reads a proposal, once.
    pub fn read(&self, name: &ProposalName) -> Result<Stored> {
        let path = name.text_path();
        let Some(bytes) = self.bytes_of(name)? else {
            return Err(Error::malformed(format!("{path} is missing"))
                .help("see how to get it back: skill-patch status"));
        };
        let proposal = Proposal::parse(name.clone(), bytes)?;
        let record = self.signed_record(name);
        let units = match record {
            Some(record) if !Proposal::is_of(&proposal.bytes, record.id, &record.statement) => {
                return Err(self.altered(name));
            }
            Some(record) => self.changed_by(&record.statement),
            None => self.units_of(&proposal.diff)?,
        };
        Ok(Stored {
            status: self.status(name),
            is_superseded: self.is_superseded(name),
            record: record.cloned(),
            proposal,
            units,
        })
    }

    /// A proposal's file, whether or not it can be understood.
    pub fn bytes_of(&self, name: &ProposalName) -> Result<Option<Vec<u8>>> {
        self.project
            .live()?
            .read(&name.text_path(), limits::PROPOSAL_BYTES)
    }

    /// What a proposal's frontmatter claims, as far as it can be read.
    pub fn header_of(&self, name: &ProposalName) -> Option<Header> {
        Header::parse(&self.bytes_of(name).ok()??).ok()
    }

    pub(super) fn altered(&self, name: &ProposalName) -> Error {
        let message = format!("{} was changed after it was signed", name.text_path());
        Error::new(Violation::Signature, message)
            .note("a formatter can do that; if so, put back a copy of the signed file")
            .help("see how to get it back: skill-patch status")
    }

    /// A proposal's record, if it holds a signature of a signer's.
    pub fn signed_record(&self, name: &ProposalName) -> Option<&'a Record> {
        // The name ends in the start of the statement's id, and ids are ordered as their digits are.
        let start = name.stem().rsplit('-').next()?;
        let lowest: StatementId = format!("{start:0<64}").parse().ok()?;
        let near = self
            .records
            .by_id
            .range(lowest..)
            .map(|(_, record)| record.as_ref());
        let mut near = near.take_while(|record| record.id.to_string().starts_with(start));
        let record = near.find(|record| record.name() == *name)?;
        let is_signed = match self.trust {
            Some(trust) => !trust.ledger().get(&record.id)?.signatures.is_empty(),
            None => record.statement.is_root(),
        };
        is_signed.then_some(record)
    }

    /// The status of any proposal, also of one that cannot be read.
    pub fn status(&self, name: &ProposalName) -> Status {
        match self.signed_record(name) {
            Some(record) => self.status_of(record),
            // Until the repository is migrated, the older state is all that there is to go by.
            None if self.awaits_migration(name) => self
                .older_state(name)
                .map_or(Status::Draft, |state| state.status),
            None => self.ended_before_migration(name).unwrap_or(Status::Draft),
        }
    }

    /// Whether it has a state of an older format, in a repository that has no root yet.
    pub fn awaits_migration(&self, name: &ProposalName) -> bool {
        self.trust.is_none() && self.older_state(name).is_some()
    }

    fn status_of(&self, record: &Record) -> Status {
        let id = record.id;
        let Some(trust) = self.trust.filter(|trust| trust.counted().contains(&id)) else {
            return Status::Draft;
        };
        if trust.is_in_force(id) {
            // Anyone can set the mark, so it says nothing before the wait is over.
            let is_early = self
                .ready_at(id)
                .is_some_and(|ready| self.project.now < ready);
            return if is_early {
                Status::Shadow
            } else {
                Status::Promoted
            };
        }
        let is_banned = record
            .statement
            .changes
            .values()
            .any(|change| trust.bans().contains(&change.digest));
        if is_banned || trust.retired().contains(&id) || self.is_outranked(record) {
            Status::Retired
        } else if trust.is_of_present_policy(id) {
            Status::Shadow
        } else {
            Status::Draft
        }
    }

    /// Whether an approval that is in force has replaced it, in each of its units.
    fn is_outranked(&self, record: &Record) -> bool {
        let mut units = record.statement.changes.keys();
        self.trust.is_some_and(|trust| {
            units.all(|unit| trust.below(&self.heads(unit), unit).contains(&record.id))
        })
    }

    pub(super) fn is_waiting(&self, id: StatementId) -> bool {
        self.trust.is_some_and(|trust| trust.is_waiting(id))
            && self
                .record(id)
                .is_some_and(|record| self.status_of(record) == Status::Shadow)
    }

    /// The waiting statements that one builds on, directly or through others.
    pub fn built_on(&self, id: StatementId) -> Ids {
        let (Some(trust), Some(record)) = (self.trust, self.record(id)) else {
            return Ids::new();
        };
        let below = record
            .statement
            .changes
            .keys()
            .flat_map(|unit| trust.below(&[id].into(), unit));
        below.filter(|old| self.is_waiting(*old)).collect()
    }

    /// The time from which a statement may be live, if it waits.
    pub fn ready_at(&self, id: StatementId) -> Option<Time> {
        let trust = self.trust?;
        trust.ready_at(id, trust.ledger().get(&id)?)
    }

    /// How the life of a proposal of an older format ended, by its own account. That can only keep
    /// it from being signed.
    fn ended_before_migration(&self, name: &ProposalName) -> Option<Status> {
        let header = self.header_of(name).unwrap_or_default();
        if header.format() >= FORMAT {
            return None;
        }
        let stored = self.older_state(name).map(|state| state.status);
        let mut stated = stored.into_iter().chain(header.claimed_status());
        // Until the migration signs it anew, an old shadow is listed as what it was.
        let unmigrated = stored.filter(|_| self.trust.is_none());
        stated.find(|status| status.is_final()).or(unmigrated)
    }

    /// What formats 1 and 2 stored beside a proposal, if it is there and can be read.
    pub fn older_state(&self, name: &ProposalName) -> Option<State> {
        let bytes = self
            .project
            .live()
            .ok()?
            .read(&State::path(name), limits::RECORD_BYTES);
        State::parse(&bytes.ok()??).ok()
    }

    /// Whether a statement that counts has taken a proposal's number and its place: a waiver, or
    /// the same change under a newer policy or format.
    pub fn is_superseded(&self, name: &ProposalName) -> bool {
        if self.is_older_and_signed_again(name) {
            return true;
        }
        let numbered = self.by_number.get(&name.id()).into_iter().flatten();
        let others = Vec::from_iter(numbered.filter(|other| other.name() != *name));
        let Some(trust) = self.trust.filter(|_| !others.is_empty()) else {
            return false;
        };
        let Some(own) = self.signed_record(name) else {
            let diff = self
                .header_of(name)
                .and_then(|header| header.sha256_of_diff?.parse().ok());
            return others
                .iter()
                .any(|other| Some(other.statement.diff) == diff);
        };
        !trust.is_in_force(own.id)
            && others.iter().any(|other| {
                let shares_a_unit = other
                    .statement
                    .changes
                    .keys()
                    .any(|unit| own.statement.changes.contains_key(unit));
                let is_under_newer_policy = other.statement.under != own.statement.under
                    && other.statement.under.iter().all(|new| {
                        own.statement
                            .under
                            .iter()
                            .all(|old| trust.descends_from(*new, *old))
                    });
                other.statement.replaced().any(|(_, old)| old == own.id)
                    || other.statement.retires.contains(&own.id) && shares_a_unit
                    || is_under_newer_policy && shares_a_unit
            })
    }

    /// Whether a signer has given an open proposal of an older format a statement, with its number.
    fn is_older_and_signed_again(&self, name: &ProposalName) -> bool {
        let numbered = self.names().range(ProposalName::first_of(name.id())..);
        let others = numbered
            .take_while(|other| other.id() == name.id())
            .filter(|other| *other != name);
        let records = Vec::from_iter(others.filter_map(|other| self.signed_record(other)));
        if records.is_empty() || self.ended_before_migration(name).is_some() {
            return false;
        }
        let bytes = self.bytes_of(name).ok().flatten();
        let older = bytes.and_then(|bytes| Proposal::parse(name.clone(), bytes).ok());
        older
            .filter(|older| older.header.format() < FORMAT)
            .is_some_and(|older| {
                let mut statements = records.iter().map(|record| &record.statement);
                statements.any(|new| {
                    let policy = new.policy.iter().map(|_| &Unit::Policy);
                    let mut units = new.changes.keys().chain(policy);
                    units.any(|unit| older.diff.paths().any(|path| unit.contains(path)))
                })
            })
    }

    /// The units whose text a statement changes.
    pub fn changed_by(&self, statement: &Statement) -> Vec<Unit> {
        if statement.policy.is_none() {
            return statement.changes.keys().cloned().collect();
        }
        let mut units = vec![Unit::Policy];
        for (unit, change) in &statement.changes {
            let digest_in =
                |old: &StatementId| Some(self.record(*old)?.statement.changes.get(unit)?.digest);
            let is_as_it_was = match Vec::from_iter(&change.replaces)[..] {
                [] => change.digest == Digest::ABSENT,
                [old] => digest_in(old) == Some(change.digest),
                _ => false,
            };
            units.extend((!is_as_it_was).then(|| unit.clone()));
        }
        units
    }

    /// The units that the paths of a diff lie in.
    fn units_of(&self, diff: &Diff) -> Result<Vec<Unit>> {
        let live = self.project.live()?;
        let created =
            BTreeSet::from_iter(diff.paths().filter(|path| path.file_name() == SKILL_FILE));
        let mut units = BTreeSet::new();
        for path in diff.paths() {
            let mut skills = Vec::new();
            for folder in path.prefixes() {
                let file = folder.join(SKILL_FILE);
                if created.contains(file.as_path())
                    || self.has_approved_text(folder)
                    || live.has(&file)?
                {
                    skills.push(folder);
                }
            }
            units.insert(
                self.project
                    .layout()
                    .unit_by(path, &|folder| skills.contains(&folder)),
            );
        }
        Ok(units.into_iter().collect())
    }

    fn has_approved_text(&self, folder: &RepoPath) -> bool {
        let unit = Unit::Path(folder.to_owned());
        let heads = self.heads(&unit);
        let mut changes = heads
            .iter()
            .filter_map(|head| self.trust?.change(*head, &unit));
        changes.any(|change| change.digest != Digest::ABSENT)
    }
}

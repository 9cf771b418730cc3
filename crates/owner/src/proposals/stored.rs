//! Reading one proposal, and finding the units that it changes.

use std::collections::BTreeSet;

use base::error::{Error, Result, Violation};
use base::text::quote;
use checkout::selector;
use format::diff::Diff;
use format::{
    Digest, Proposal, ProposalName, Record, RepoPath, SKILL_FILE, Statement, Status, Unit,
};
use gate::Snapshot;
use scan::Rule;

use super::store::Store;

/// A proposal, and what the ledger says of it.
#[derive(Clone)]
pub struct Stored {
    pub proposal: Proposal,
    /// Its record, if a signer has signed that. Anyone can write one that nobody has.
    pub record: Option<Record>,
    pub status: Status,
    /// The units whose text it changes.
    pub units: Vec<Unit>,
}

impl Stored {
    /// The name of the unit that it is mainly about.
    pub fn slug(&self) -> &str {
        self.units.first().map_or("", Unit::slug)
    }

    pub fn statement(&self) -> Option<&Statement> {
        self.record.as_ref().map(|record| record.statement.as_ref())
    }

    /// Whether it is in force as soon as it is signed, like a new policy, and so is never promoted.
    pub(super) fn never_waits(&self) -> bool {
        let has_no_wait = self.statement().is_some_and(|own| own.ready.is_none());
        has_no_wait || self.units.contains(&Unit::Policy)
    }
}

/// The ids of the scan rules that its signers accepted, or that a draft asks them to.
pub fn accepted_by(stored: &Stored) -> BTreeSet<String> {
    let asked = stored.proposal.header.accepted.iter().flatten();
    match stored.statement() {
        Some(statement) => statement.accepted.clone(),
        None => asked
            .filter(|id| Rule::named(id).is_some())
            .cloned()
            .collect(),
    }
}

/// The help for a proposal that cannot go on as it is.
pub fn redraft(stored: &Stored) -> String {
    let path = quote(&stored.proposal.name.text_path());
    match &stored.units[..] {
        [unit] => {
            let target = selector(unit);
            format!("redraft it: skill-patch propose {target} --patch {path}")
        }
        _ => format!(
            "make its edits again, with `git apply --reject {path}`, and run: skill-patch sign"
        ),
    }
}

pub(super) fn altered(name: &ProposalName) -> Error {
    let message = format!("{} was changed after it was signed", name.text_path());
    Error::new(Violation::Signature, message)
        .note("a formatter can do that; if so, put back a copy of the signed file")
        .help("see how to get it back: skill-patch status")
}

impl Store<'_> {
    /// Reads a proposal, once.
    pub fn read(&self, name: &ProposalName) -> Result<Stored> {
        let Some(bytes) = self.bytes_of(name)? else {
            return Err(Error::malformed(format!("{} is missing", name.text_path()))
                .help("see how to get it back: skill-patch status"));
        };
        let proposal = Proposal::parse(name.clone(), bytes)?;
        let record = self.signed_record(name);
        let units = match record {
            Some(record) if !Proposal::is_of(&proposal.bytes, record.id, &record.statement) => {
                return Err(altered(name));
            }
            Some(record) => self.changed_by(&record.statement),
            None => self.units_of(&proposal.diff)?,
        };
        Ok(Stored {
            status: self.status(name),
            record: record.cloned(),
            proposal,
            units,
        })
    }

    /// The units that the paths of a diff lie in. A folder is a skill if it has a SKILL.md in the
    /// diff or on the disk, or if it is approved as one.
    fn units_of(&self, diff: &Diff) -> Result<Vec<Unit>> {
        let live = self.project.live()?;
        let layout = self.project.layout().marking(diff.paths());
        let in_diff = BTreeSet::from_iter(diff.paths());
        let mut units = BTreeSet::new();
        for path in diff.paths() {
            let mut skills = Vec::new();
            for folder in path.prefixes() {
                let file = folder.join(SKILL_FILE);
                if in_diff.contains(file.as_path())
                    || self.is_approved(folder)
                    || live.has(&file)?
                {
                    skills.push(folder);
                }
            }
            units.insert(layout.unit_by(path, &|folder| skills.contains(&folder)));
        }
        Ok(units.into_iter().collect())
    }

    fn is_approved(&self, folder: &RepoPath) -> bool {
        let unit = Unit::Path(folder.to_owned());
        let heads = self.heads(&unit).into_iter();
        let mut digests = heads.filter_map(|head| self.digest_in(head, &unit));
        digests.any(|digest| digest != Digest::ABSENT)
    }
}

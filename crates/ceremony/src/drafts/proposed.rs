//! A stored proposal as a draft. Only its new text is taken: nothing that it says of itself is believed.

use base::error::{Error, Result};
use base::limits::PROPOSAL_BYTES;
use checkout::Project;
use format::{Content, Paths, Proposal, ProposalId, ProposalName, Record, StatementId, Unit};
use gate::Snapshot;
use ledger::Ids;
use owner::proposals::{Dossier, Store, Stored, redraft};

use crate::countersigning::{self, texts_stated};
use crate::draft::{Draft, Root, Source, Texts};
use crate::ground::{Ground, signatures_of};
use crate::merge;

/// What a signer can do for a proposal.
pub enum Next {
    Sign(Box<Draft>),
    /// It has its signatures, and only waits.
    Nothing(Box<Dossier>),
}

/// The proposal that a signer means. Where a waiver that needs more signatures shares its number
/// with the proposal that it replaces, that is the waiver.
pub fn proposal_named(project: &Project, given: &str) -> Result<ProposalName> {
    let store = Store::open(project)?;
    store
        .find(given)
        .or_else(|error| newest_numbered(&store, given).ok_or(error))
}

/// Of the proposals with one number, the only one that none of the others replaces or retires.
fn newest_numbered(store: &Store, given: &str) -> Option<ProposalName> {
    let number: ProposalId = given.parse().ok()?;
    let mut names = Vec::from_iter(store.listed().filter(|name| name.id() == number));
    let mut earlier = Ids::new();
    for Record { statement, .. } in names.iter().filter_map(|name| store.signed_record(name)) {
        earlier.extend(statement.replaced().map(|(_, old)| old));
        earlier.extend(&statement.retires);
    }
    for old in earlier.into_iter().filter_map(|old| store.record(old)) {
        names.retain(|name| **name != old.name());
    }
    match names[..] {
        [only] => Some(only.clone()),
        _ => None,
    }
}

impl Next {
    /// `reason` waives the proposal's wait.
    pub fn for_proposal(
        project: &Project,
        name: &ProposalName,
        reason: Option<&str>,
    ) -> Result<Self> {
        if name.id() == ProposalId::ROOT && project.verdict()?.trust.is_none() {
            return unfinished_root(project, name).map(|draft| Self::Sign(Box::new(draft)));
        }
        let dossier = Dossier::open(project, name)?;
        dossier.require_open()?;
        let ground = Ground::mended(project, &Paths::new())?;
        let stored = &dossier.stored;
        let mut draft = Draft {
            number: Some(name.id()),
            earlier: Some(stored.proposal.clone()),
            reason: reason.map(str::to_owned),
            ..Draft::default()
        };
        match &stored.record {
            Some(record) if ground.trust()?.counted().contains(&record.id) => {
                if reason.is_none() && ground.waiting()?.contains(&record.id) {
                    return Ok(Self::Nothing(Box::new(dossier)));
                }
                draft.source = Source::Again(record.id);
                for unit in record.statement.changes.keys() {
                    let text = text_again(&ground, stored, record.id, unit)?;
                    draft.texts.insert(unit.clone(), text);
                }
            }
            Some(record) if countersigning::is_possible(&ground, record, reason)? => {
                draft.source = Source::Countersign(Box::new(record.clone()));
                draft.texts = texts_stated(&ground, record)?;
                draft.bans = record.statement.bans.clone();
                draft.retires = record.statement.retires.clone();
                draft.reason = record.statement.reason.clone().or(draft.reason);
            }
            _ => {
                draft.source = Source::Proposal;
                draft.texts = texts_drafted(&dossier)?;
            }
        }
        Ok(Self::Sign(Box::new(draft)))
    }
}

impl Draft {
    /// A proposal that needs a signature.
    pub fn of_proposal(project: &Project, name: &ProposalName) -> Result<Self> {
        match Next::for_proposal(project, name, None)? {
            Next::Sign(draft) => Ok(*draft),
            Next::Nothing(dossier) => {
                let message = format!("{} is signed already", dossier.handle);
                Err(Error::refused(message).help("see what it waits for: skill-patch review"))
            }
        }
    }
}

/// A root that too few have signed. Its texts are the files that are here.
fn unfinished_root(project: &Project, name: &ProposalName) -> Result<Draft> {
    let ground = Ground::bare(project)?;
    let record = ground
        .verdict
        .records
        .all()
        .find(|record| record.name() == *name);
    let bytes = ground.files.read(&name.text_path(), PROPOSAL_BYTES)?;
    let (Some(record), Some(bytes)) = (record, bytes) else {
        let message = format!("{} is not a whole root", name.stem());
        return Err(Error::malformed(message).help("make it anew: skill-patch init"));
    };
    let mut draft = Draft::root(Root::as_it_stands(project)?);
    if signatures_of(&ground.ledger_with([]), record.id).count() == 0 {
        // Its random value could be that of another repository's root, so it is made anew.
        draft.files = [(name.text_path(), None), (name.record_path(), None)].into();
    } else {
        draft.source = Source::Countersign(Box::new(Record::clone(record)));
        draft.earlier = Some(Proposal::parse(name.clone(), bytes)?);
        draft.rationale = None;
    }
    Ok(draft)
}

fn texts_drafted(dossier: &Dossier) -> Result<Texts> {
    let contents = dossier.contents.as_ref().map_err(Error::clone)?;
    let units = dossier.stored.units.iter();
    let texts = Texts::from_iter(units.map(|unit| (unit.clone(), contents.after.within(unit))));
    if texts.is_empty() {
        let error = Error::refused(format!("{} changes nothing", dossier.handle));
        return Err(error.help(format!("drop it: skill-patch retire {}", dossier.handle)));
    }
    Ok(texts)
}

/// A waiting statement's text for a unit, carried over any approval that has gone ahead of it.
fn text_again(ground: &Ground, stored: &Stored, id: StatementId, unit: &Unit) -> Result<Content> {
    let Some(text) = ground.text_by_diff(id, unit)? else {
        return Err(stale(stored, unit).note("its diff does not give the text that it names"));
    };
    if !is_overtaken(ground, id, unit)? {
        return Ok(text);
    }
    let Some((start, approved)) = start_of(ground, id, unit)?.zip(ground.approved(unit)?) else {
        return Err(stale(stored, unit).note("it has no one approved text to follow"));
    };
    let merged = merge::merge(&start, &text, &approved);
    if merged.overlaps || merged.text == approved {
        return Err(stale(stored, unit).note("a later approval changes the same lines"));
    }
    Ok(merged.text)
}

fn stale(stored: &Stored, unit: &Unit) -> Error {
    let title = stored.proposal.id();
    Error::refused(format!("{title} is stale: it no longer applies to {unit}"))
        .help(redraft(stored))
        .help(format!("and withdraw this one: skill-patch retire {title}"))
}

/// Whether a unit has a head that a statement does not build on. A policy that only states the
/// unit anew is not such a one.
fn is_overtaken(ground: &Ground, id: StatementId, unit: &Unit) -> Result<bool> {
    let trust = ground.trust()?;
    let replaced = trust
        .change(id, unit)
        .into_iter()
        .flat_map(|change| &change.replaces);
    let starts = Vec::from_iter(replaced.map(|old| ground.digest(*old, unit)));
    let mut ahead = (&ground.heads(unit) - &trust.below(&[id].into(), unit)).into_iter();
    Ok(ahead.any(|head| head != id && !starts.contains(&ground.digest(head, unit))))
}

/// The newest text below a waiting statement that has been live.
fn start_of(ground: &Ground, id: StatementId, unit: &Unit) -> Result<Option<Content>> {
    let trust = ground.trust()?;
    let mut live = trust.below(&[id].into(), unit);
    live.retain(|old| trust.is_in_force(*old));
    match (&live - &trust.below(&live, unit)).first() {
        Some(newest) => ground.text_of(*newest, unit),
        None => Ok(Some(Content::default())),
    }
}

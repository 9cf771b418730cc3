//! A stored proposal as a draft. Only its new text is taken: nothing that it says of itself is believed.

use base::error::{Error, Result};
use checkout::Project;
use format::{Content, Paths, ProposalId, ProposalName, Record, Statement, StatementId, Unit};

use crate::countersigning::{self, texts_stated, unfinished_root};
use crate::draft::{Draft, Source};
use crate::ground::Ground;
use crate::{Texts, merge};
use owner::proposals::{Dossier, Store, Stored, redraft};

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
    store.find(given).or_else(|error| {
        let number: Option<ProposalId> = given.parse().ok();
        let mut names = Vec::from_iter(store.listed().filter(|name| Some(name.id()) == number));
        let records = Vec::from_iter(names.iter().filter_map(|name| store.signed_record(name)));
        let mut earlier = Vec::new();
        for Record { statement, .. } in records {
            earlier.extend(statement.replaced().map(|(_, old)| old));
            earlier.extend(&statement.retires);
        }
        let replaced = Vec::from_iter(
            earlier
                .iter()
                .filter_map(|old| Some(store.record(*old)?.name())),
        );
        names.retain(|name| !replaced.contains(name));
        match names[..] {
            [only] => Ok(only.clone()),
            _ => Err(error),
        }
    })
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
        let trust = ground.trust()?;
        let stored = &dossier.stored;
        let (source, texts) = match &stored.record {
            Some(record) if trust.counted().contains(&record.id) => {
                if reason.is_none() && ground.waiting()?.contains(&record.id) {
                    return Ok(Self::Nothing(Box::new(dossier)));
                }
                (
                    Source::Again(record.id),
                    texts_again(&ground, stored, record)?,
                )
            }
            Some(record) if countersigning::is_possible(&ground, record, reason) => {
                let texts = texts_stated(&ground, record)?;
                (Source::Countersign(Box::new(record.clone())), texts)
            }
            _ => (Source::Proposal, texts_drafted(&dossier)?),
        };
        let stated = match &source {
            Source::Countersign(record) => Statement::clone(&record.statement),
            _ => Statement::default(),
        };
        let draft = Draft {
            texts,
            source,
            number: Some(name.id()),
            earlier: Some(stored.proposal.clone()),
            reason: stated.reason.or(reason.map(str::to_owned)),
            bans: stated.bans,
            retires: stated.retires,
            ..Draft::default()
        };
        Ok(Self::Sign(Box::new(draft)))
    }
}

impl Draft {
    /// A proposal that needs a signature.
    pub fn of_proposal(project: &Project, name: &ProposalName) -> Result<Self> {
        match Next::for_proposal(project, name, None)? {
            Next::Sign(draft) => Ok(*draft),
            Next::Nothing(dossier) => Err(Error::refused(format!(
                "{} is signed already",
                dossier.handle
            ))
            .help("see what it waits for: skill-patch review")),
        }
    }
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

/// A waiting statement's texts, carried over any approval that has gone ahead of it.
fn texts_again(ground: &Ground, stored: &Stored, record: &Record) -> Result<Texts> {
    let trust = ground.trust()?;
    let title = ground.title(record.id);
    let mut texts = Texts::new();
    for (unit, change) in &record.statement.changes {
        let stale = |why: &str| {
            Error::refused(format!("{title} is stale: it no longer applies to {unit}"))
                .note(why)
                .help(redraft(stored))
                .help(format!("and withdraw this one: skill-patch retire {title}"))
        };
        let text = ground.text_by_diff(record.id, unit)?;
        let text = text.ok_or_else(|| stale("its diff does not give the text that it names"))?;
        let mut ahead = &ground.heads(unit) - &trust.below(&[record.id].into(), unit);
        // A policy that only states the unit anew has not gone ahead of it.
        let starts = Vec::from_iter(change.replaces.iter().map(|old| ground.digest(*old, unit)));
        ahead.retain(|head| *head != record.id && !starts.contains(&ground.digest(*head, unit)));
        if ahead.is_empty() {
            texts.insert(unit.clone(), text);
            continue;
        }
        let (Some(start), Some(approved)) =
            (start_of(ground, record.id, unit)?, ground.approved(unit)?)
        else {
            return Err(stale("it has no one approved text to follow"));
        };
        let merged = merge::merge(&start, &text, &approved);
        if merged.overlaps || merged.text == approved {
            return Err(stale("a later approval changes the same lines"));
        }
        texts.insert(unit.clone(), merged.text);
    }
    Ok(texts)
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

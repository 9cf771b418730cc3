//! Each unit of a verdict as data: its digest, its approval and its source.

use std::collections::BTreeSet;

use format::{Digest, StatementId, Time, Unit};
use gate::{Link, Verdict, Violation};
use ledger::{Ids, Trust};
use serde::Serialize;

/// One unit that has files.
#[derive(Serialize)]
pub struct Standing {
    pub unit: Unit,
    pub digest: Digest,
    /// `None` where its files are not approved.
    pub approval: Option<Approval>,
    pub source: Option<Provenance>,
}

/// The statement that makes a text live.
#[derive(Serialize)]
pub struct Approval {
    /// `SP-004`.
    pub id: String,
    pub statement: StatementId,
}

/// Where a unit comes from.
#[derive(Serialize)]
pub struct Provenance {
    pub name: String,
    pub url: String,
    /// Its folder there.
    pub path: String,
    pub state: State,
    /// The source's approvals that are live here.
    pub approvals: Vec<Approval>,
    /// When the next text that has arrived may go live.
    pub next: Option<Time>,
}

/// Whose text a unit from a source has.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Follows,
    /// The Owner has signed a text of their own for it.
    Held,
}

impl Standing {
    pub fn all(verdict: &Verdict) -> Vec<Self> {
        let links = verdict.links();
        let failing = BTreeSet::from_iter(verdict.violations.iter().filter_map(Violation::unit));
        let mut general = verdict.violations.iter().filter(|one| one.unit().is_none());
        let own = verdict.trust.as_ref();
        let own = own.filter(|_| !general.any(|violation| violation.bears_on(&Unit::Policy)));
        let units = verdict.units.iter();
        let units =
            units.filter(|(unit, found)| **unit != Unit::Policy && !found.entries.is_empty());
        let all = units.map(|(unit, found)| {
            let approving = own.filter(|_| !failing.contains(unit));
            let link = links.iter().find(|link| link.followed.unit == unit);
            Self {
                unit: unit.clone(),
                digest: found.digest,
                approval: approving.and_then(|own| approvals(own, own.heads().get(unit)?).pop()),
                source: Provenance::of(verdict, unit, link),
            }
        });
        all.collect()
    }
}

impl Provenance {
    fn of(verdict: &Verdict, unit: &Unit, link: Option<&Link>) -> Option<Self> {
        let (name, source, followed) = verdict.policy()?.source_of(unit)?;
        let own = verdict.trust.as_ref()?;
        let following = own.following(unit).zip(link);
        Some(Self {
            name: name.to_owned(),
            url: source.url.clone(),
            path: followed.folder.to_string(),
            state: following.map_or(State::Held, |_| State::Follows),
            approvals: following
                .map_or(Vec::new(), |(now, link)| approvals(link.source, &now.heads)),
            next: following.and_then(|(_, link)| next_day(own, link)),
        })
    }
}

fn approvals(trust: &Trust, ids: &Ids) -> Vec<Approval> {
    let all = ids.iter().filter_map(|id| {
        Some(Approval {
            id: trust.ledger().get(id)?.statement.name.id().to_string(),
            statement: *id,
        })
    });
    all.collect()
}

fn next_day(own: &Trust, link: &Link) -> Option<Time> {
    let days = link.pieces().flat_map(|piece| {
        let mut waiting = link.waiting(piece);
        waiting.retain(|id| !own.is_banned(link.followed.unit, link.source.digest(*id, piece)));
        waiting
            .into_iter()
            .filter_map(|id| link.ready_at(piece, id))
    });
    // A text that needs no wait has the earliest time that there is.
    days.min().map(|day| {
        if day == Time::MIN_UTC {
            system::now()
        } else {
            day
        }
    })
}

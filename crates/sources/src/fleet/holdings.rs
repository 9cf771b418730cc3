//! What one repository's newest commit holds, and what its ledgers know.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use base::error::{Error, Result};
use checkout::history::pin;
use format::{Digest, SKILL_FILE, StatementId, Time, Unit};
use gate::{Case, Link, Verdict, Verifier};
use git::{CommitId, Repo, SharedObjects};
use ledger::Trust;

use crate::standing::Standing;

/// A unit in the repository that signs it, which goes by its root.
pub type Origin = (StatementId, Unit);

/// The newest text that is known of each, with how many approvals it outranks.
pub type Newest = BTreeMap<Origin, (usize, Digest)>;

pub struct Holdings {
    pub commit: CommitId,
    pub passes: bool,
    pub units: Vec<Held>,
    pub bans: BTreeSet<Digest>,
    pub newest: Newest,
}

/// One unit that a repository has files of, or one plugin that it lets in.
pub struct Held {
    pub name: String,
    pub is_skill: bool,
    pub unit: Unit,
    pub digest: Digest,
    pub is_approved: bool,
    pub source: Option<String>,
    /// Its digest, and those of its pieces.
    pub texts: Vec<Digest>,
    /// What it has last taken from each of its origins.
    pub origins: Vec<(Origin, Digest)>,
}

impl Holdings {
    pub fn of(
        path: &Path,
        verifier: &dyn Verifier,
        now: Time,
        shared: &Arc<SharedObjects>,
    ) -> Result<Self> {
        let repo = Repo::open(path)?.sharing(shared);
        let commit = repo
            .head()?
            .ok_or_else(|| Error::input("it has no commit on its default branch"))?;
        let files = repo.tree_of(Some(commit))?;
        let remembered = pin::load(repo.site()).map(|pin| pin.id);
        let verdict = gate::judge(&Case {
            remembered,
            ..Case::new(&files, verifier, now)
        })?;
        let ledgers = || verdict.trust.iter().chain(verdict.sources.values());
        Ok(Self {
            commit,
            passes: verdict.passes(),
            units: units_of(&verdict),
            bans: ledgers().flat_map(|trust| trust.bans().clone()).collect(),
            newest: ledgers().flat_map(newest_in).collect(),
        })
    }
}

fn newest_in(trust: &Trust) -> impl Iterator<Item = (Origin, (usize, Digest))> {
    trust.heads().iter().filter_map(|(unit, heads)| {
        let text = trust.as_signed(*heads.first()?, unit)?.digest;
        let origin = (trust.root(), unit.clone());
        Some((origin, (trust.below(heads, unit).len(), text)))
    })
}

fn units_of(verdict: &Verdict) -> Vec<Held> {
    let links = verdict.links();
    let mut all = Vec::new();
    for Standing {
        unit,
        digest,
        approval,
        source,
    } in Standing::all(verdict)
    {
        let files = verdict.units.get(&unit).map(|found| &found.entries);
        let is_skill = files.is_some_and(|files| files.contains_key(&unit.path().join(SKILL_FILE)));
        let origins = match links.iter().find(|link| *link.followed.unit == unit) {
            Some(link) => taken_by(link),
            None => Vec::from_iter(
                verdict
                    .trust
                    .iter()
                    .filter(|_| approval.is_some())
                    .map(|own| ((own.root(), unit.clone()), digest)),
            ),
        };
        let mut texts = vec![digest];
        if verdict
            .trust
            .as_ref()
            .is_some_and(|own| own.following(&unit).is_some())
        {
            texts.extend(origins.iter().map(|(_, text)| *text));
        }
        all.push(Held {
            name: if is_skill {
                unit.slug().to_owned()
            } else {
                unit.to_string()
            },
            is_approved: approval.is_some(),
            source: source.map(|source| source.url),
            is_skill,
            unit,
            digest,
            texts,
            origins,
        });
    }
    all.extend(links.iter().filter_map(|link| plugin_of(verdict, link)));
    all.extend(verdict.trust.iter().flat_map(signed_as_installed));
    all
}

/// No commit holds installed text, so its version is the one that the Owner signed.
fn signed_as_installed(own: &Trust) -> impl Iterator<Item = Held> {
    own.heads().iter().filter_map(|(unit, heads)| {
        let change = own.as_signed(*heads.first()?, unit)?;
        (change.installed && own.following(unit).is_none()).then(|| Held {
            name: unit.slug().to_owned(),
            is_skill: true,
            unit: unit.clone(),
            digest: change.digest,
            is_approved: heads.len() == 1,
            source: None,
            texts: vec![change.digest],
            origins: Vec::new(),
        })
    })
}

fn taken_by(link: &Link) -> Vec<(Origin, Digest)> {
    let pieces = link.pieces().map(|piece| {
        let head = link.source.heads_taken(piece, link.follower()).pop_first();
        let text = head.map_or(Digest::ABSENT, |head| link.source.digest(head, piece));
        ((link.source.root(), piece.clone()), text)
    });
    pieces.collect()
}

/// No commit holds a plugin's files, so its version is the pieces that would load.
fn plugin_of(verdict: &Verdict, link: &Link) -> Option<Held> {
    let unit = link.followed.unit;
    verdict
        .trust
        .as_ref()?
        .following(unit)
        .filter(|_| link.followed.is_plugin())?;
    let origins = taken_by(link);
    let mut texts = Vec::from_iter(origins.iter().map(|(_, text)| *text));
    texts.retain(|text| *text != Digest::ABSENT && !link.source.bans().contains(text));
    Some(Held {
        name: unit.slug().to_owned(),
        is_skill: true,
        unit: unit.clone(),
        digest: Digest::of(String::from_iter(texts.iter().map(ToString::to_string))),
        is_approved: true,
        source: Some(verdict.policy()?.source_of(unit)?.1.url.clone()),
        texts,
        origins,
    })
}

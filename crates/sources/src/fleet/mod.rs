//! `fleet`: which version of each unit is where. `holdings.rs` reads one repository, and this file
//! puts them together.

mod holdings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use format::{Digest, Unit};
use holdings::{Held, Holdings, Newest};
use keys::SignatureChecker;
use rayon::prelude::*;
use serde::Serialize;

/// What `--json` prints.
#[derive(Serialize)]
pub struct Fleet {
    pub units: Vec<Named>,
    pub repositories: Vec<Repository>,
}

/// All the skills of one name, or all the other guarded files at one path.
#[derive(Serialize)]
pub struct Named {
    pub name: String,
    pub is_skill: bool,
    pub versions: Vec<Version>,
}

/// One text.
#[derive(Serialize)]
pub struct Version {
    pub digest: Digest,
    /// The repositories whose signers have banned it, or that have heard of that from a source.
    pub banned_by: BTreeSet<String>,
    pub holders: Vec<Holder>,
}

/// One repository's copy of a text.
#[derive(Serialize)]
pub struct Holder {
    pub repository: String,
    pub unit: Unit,
    pub approved: bool,
    /// Where it comes from has approved a later text.
    pub behind: bool,
    /// The URL of the source that it follows, or did until the Owner's edit.
    pub source: Option<String>,
}

/// One of the repositories that were named.
#[derive(Serialize)]
pub struct Repository {
    pub repository: String,
    /// The commit that was judged.
    pub commit: Option<git::CommitId>,
    pub approved: bool,
    /// Why it could not be read.
    pub error: Option<String>,
}

impl Fleet {
    /// Judges the newest commit of each, on all cores. No history is read.
    pub fn of(paths: &[PathBuf]) -> Self {
        let (verifier, now) = (SignatureChecker::default(), system::now());
        let shared = std::sync::Arc::default();
        let all = paths
            .par_iter()
            .map(|path| Holdings::of(path, &verifier, now, &shared));
        let mut survey = Survey::default();
        for (path, holdings) in paths.iter().zip(all.collect::<Vec<_>>()) {
            survey.add(path.to_string_lossy().into_owned(), holdings);
        }
        survey.into_fleet()
    }

    pub fn holders_of_banned_text(&self) -> BTreeSet<&str> {
        let versions = self.units.iter().flat_map(|unit| &unit.versions);
        let banned = versions.filter(|version| !version.banned_by.is_empty());
        let holders = banned.flat_map(|version| &version.holders);
        holders.map(|holder| holder.repository.as_str()).collect()
    }
}

/// What all the repositories hold and know.
#[derive(Default)]
struct Survey {
    repositories: Vec<Repository>,
    held: Vec<(String, Held)>,
    bans: BTreeMap<Digest, BTreeSet<String>>,
    newest: Newest,
}

impl Survey {
    fn add(&mut self, repository: String, holdings: base::error::Result<Holdings>) {
        self.repositories.push(Repository {
            repository: repository.clone(),
            commit: holdings.as_ref().ok().map(|holdings| holdings.commit),
            approved: holdings.as_ref().is_ok_and(|holdings| holdings.passes),
            error: holdings.as_ref().err().map(|error| error.message.clone()),
        });
        let Ok(holdings) = holdings else { return };
        for text in holdings.bans {
            self.bans
                .entry(text)
                .or_default()
                .insert(repository.clone());
        }
        for (origin, release) in holdings.newest {
            let known = self.newest.entry(origin).or_insert(release);
            *known = release.max(*known);
        }
        self.held.extend(
            holdings
                .units
                .into_iter()
                .map(|held| (repository.clone(), held)),
        );
    }

    fn into_fleet(self) -> Fleet {
        let mut all: BTreeMap<(bool, String), BTreeMap<Digest, Version>> = BTreeMap::new();
        for (repository, held) in self.held {
            let versions = all.entry((!held.is_skill, held.name)).or_default();
            let version = versions.entry(held.digest).or_insert_with(|| Version {
                digest: held.digest,
                banned_by: BTreeSet::new(),
                holders: Vec::new(),
            });
            let bans = held.texts.iter().filter_map(|text| self.bans.get(text));
            version.banned_by.extend(bans.flatten().cloned());
            let mut origins = held.origins.iter();
            let behind = origins.any(|(origin, text)| {
                self.newest
                    .get(origin)
                    .is_some_and(|(_, newest)| newest != text)
            });
            version.holders.push(Holder {
                repository,
                unit: held.unit,
                approved: held.is_approved,
                behind,
                source: held.source,
            });
        }
        let units = all.into_iter().map(|((is_file, name), versions)| Named {
            name,
            is_skill: !is_file,
            versions: versions.into_values().collect(),
        });
        Fleet {
            units: units.collect(),
            repositories: self.repositories,
        }
    }
}

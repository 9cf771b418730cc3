//! The policy: who may sign, their public keys, and the settings.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result};
use base::limits::{self, SMALL_FILE_BYTES};
use base::text;
use serde::{Deserialize, Serialize};

use crate::{Content, File, Fingerprint, KeyFile, Keyring, Mode, RepoPath, RepoPathBuf};
use crate::{Followed, Owners, Settings, Source, Unit, Wait, is_ssh_key_line, places};

/// One version of the policy. A statement holds its files, and the rest is read from them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Policy {
    pub signers: BTreeSet<Fingerprint>,
    pub keyring: Keyring,
    pub settings: Settings,
    files: Content,
}

type Stored = BTreeMap<RepoPathBuf, Bytes>;

#[derive(Serialize, Deserialize)]
struct Bytes(#[serde(with = "crate::in_base64")] Vec<u8>);

impl Policy {
    pub const SIGNERS: &RepoPath = places::SIGNERS;
    pub const KEYS: &RepoPath = places::KEYS;
    pub const SETTINGS: &RepoPath = places::SETTINGS;

    pub fn parse(files: &Content) -> Result<Self> {
        let mut policy = Self {
            signers: BTreeSet::new(),
            keyring: Keyring::default(),
            settings: Settings::default(),
            files: files.clone(),
        };
        for (path, file) in &files.files {
            let is_fit = file.mode == Mode::Plain && Unit::Policy.contains(path) && path.is_plain();
            let bytes = file.bytes.clone();
            let Some(bytes) = bytes.filter(|bytes| is_fit && bytes.len() <= SMALL_FILE_BYTES)
            else {
                let limit = limits::describe(SMALL_FILE_BYTES);
                let message = format!("{path} is not an ordinary file of at most {limit}");
                return Err(Error::input(message).help("make it an ordinary, smaller file"));
            };
            if *path == Self::SIGNERS {
                policy.signers = Self::parse_signers(&bytes)?;
                let lines = text::decode(&bytes)?.lines();
                let keys = lines.filter(|line| is_ssh_key_line(line));
                policy.keyring.ssh_keys = keys.map(str::to_owned).collect();
            } else if *path == Self::SETTINGS {
                policy.settings = Settings::parse(&bytes)?;
            } else {
                let path = path.clone();
                policy.keyring.files.push(KeyFile { path, bytes });
            }
        }
        let owners = policy.settings.owners.iter();
        let keys = owners.flat_map(Owners::ssh_keys);
        policy.keyring.ssh_keys.extend(keys);
        Ok(policy)
    }

    pub fn parse_signers(bytes: &[u8]) -> Result<BTreeSet<Fingerprint>> {
        let source = text::decode(bytes).map_err(|error| error.in_file(Self::SIGNERS))?;
        let mut signers = BTreeSet::new();
        for (line, number) in source.lines().zip(1..) {
            let line = line.split('#').next().unwrap_or_default();
            if !line.trim().is_empty() {
                let place = format!("{}:{number}", Self::SIGNERS);
                signers.insert(Fingerprint::listed_by(line).map_err(|error| error.in_file(place))?);
            }
        }
        Ok(signers)
    }

    pub fn files(&self) -> &Content {
        &self.files
    }

    /// How long new text waits.
    pub fn wait(&self) -> Wait {
        Wait::days(self.settings.soak_days.into())
    }

    /// How long a source's new text waits here.
    pub fn wait_for(&self, source: &Source) -> Wait {
        let own = source.soak_days.map(|days| Wait::days(days.into()));
        own.unwrap_or(self.wait())
    }

    /// The source from which a unit may come: its name, its table, and the unit's folder there.
    pub fn source_of(&self, unit: &Unit) -> Option<(&str, &Source, Followed<'_>)> {
        self.settings.sources.iter().find_map(|(name, source)| {
            let (unit, folder) = source.units.get_key_value(unit)?;
            Some((name.as_str(), source, Followed::new(unit, folder)))
        })
    }

    /// Its own signers, and the owners of paths.
    pub fn everyone(&self) -> BTreeSet<Fingerprint> {
        let owners = self.settings.owners.iter().flat_map(Owners::signers);
        owners.chain(self.signers.clone()).collect()
    }
}

impl PartialEq for Policy {
    fn eq(&self, other: &Self) -> bool {
        self.files == other.files
    }
}

impl TryFrom<Stored> for Policy {
    type Error = String;

    fn try_from(stored: Stored) -> std::result::Result<Self, String> {
        let files = stored.into_iter();
        let files = files.map(|(path, bytes)| (path, File::new(Mode::Plain, bytes.0)));
        Self::parse(&files.collect()).map_err(|error| error.message)
    }
}

impl From<Policy> for Stored {
    fn from(policy: Policy) -> Self {
        let files = policy.files.files.into_iter();
        files
            .filter_map(|(path, file)| Some((path, Bytes(file.bytes?.to_vec()))))
            .collect()
    }
}

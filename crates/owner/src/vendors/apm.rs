//! `apm.lock.yaml`, which has the path and the hash of each file that apm deployed.

use std::collections::BTreeMap;

use base::error::Result;
use base::frontmatter;
use format::{Content, Digest, File, Origin, RepoPath, RepoPathBuf, Unit};
use gate::at_or_below;
use serde::Deserialize;

use super::locks::{Lock, LockedSource, stated_path};
use super::{Differences, Fit, address};

const USUAL_HOST: &str = "github.com";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    dependencies: Vec<Dependency>,
    /// Newer files list what is deployed here too, or only here.
    deployments: Vec<Deployment>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependency {
    repo_url: String,
    host: Option<String>,
    port: Option<u16>,
    virtual_path: Option<String>,
    /// Absent for a git repository.
    source: Option<String>,
    local_path: Option<String>,
    resolved_commit: Option<String>,
    resolved_ref: Option<String>,
    deployed_files: Vec<String>,
    deployed_file_hashes: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Deployment {
    value: String,
    active_owner: String,
    content_hash: Option<String>,
}

/// A file or a folder that was deployed.
struct Deployed {
    /// The place of its dependency in the list.
    owner: usize,
    hash: Option<String>,
}

pub struct ApmLock {
    dependencies: Vec<Dependency>,
    deployed: BTreeMap<RepoPathBuf, Deployed>,
}

impl ApmLock {
    pub fn parse(text: &str, folder: &RepoPath) -> Result<Box<dyn Lock>> {
        let stored: Stored = frontmatter::yaml(text)?;
        let (mut deployed, mut owners) = (BTreeMap::new(), BTreeMap::new());
        let mut add = |path: &str, owner, hash: Option<&String>| {
            let (path, hash) = (folder.join(path.trim_end_matches('/')), hash.cloned());
            if hash.is_some() || !deployed.contains_key(&path) {
                deployed.insert(path, Deployed { owner, hash });
            }
        };
        for (owner, dependency) in stored.dependencies.iter().enumerate() {
            owners.insert(dependency.key().to_lowercase(), owner);
            for path in &dependency.deployed_files {
                add(path, owner, None);
            }
            for (path, hash) in &dependency.deployed_file_hashes {
                add(path, owner, Some(hash));
            }
        }
        for row in &stored.deployments {
            if let Some(owner) = owners.get(&row.active_owner.to_lowercase()) {
                add(&row.value, *owner, row.content_hash.as_ref());
            }
        }
        Ok(Box::new(Self {
            dependencies: stored.dependencies,
            deployed,
        }))
    }

    fn owner_of(&self, unit: &Unit) -> Option<usize> {
        let (_, first) = at_or_below(&self.deployed, unit.path()).next()?;
        Some(first.owner)
    }
}

impl Lock for ApmLock {
    fn source(&self, unit: &Unit, name: &str) -> Option<LockedSource> {
        let dependency = self.dependencies.get(self.owner_of(unit)?)?;
        let revision = [&dependency.resolved_commit, &dependency.resolved_ref];
        let revision = revision.into_iter().find_map(Option::as_deref);
        Some(LockedSource {
            origin: Origin {
                target: unit.to_string(),
                source: address::without_secrets(&dependency.key()),
                revision: revision.map(address::short),
                stated_by: name.to_owned(),
            },
            url: dependency.url(),
            branch: (dependency.resolved_ref.clone())
                .filter(|name| Some(name) != dependency.resolved_commit.as_ref()),
            path: dependency.virtual_path.as_deref().and_then(stated_path),
        })
    }

    /// A file that another dependency put into the folder is not this one's.
    fn fit(&self, unit: &Unit, text: &Content) -> Fit {
        let owner = self.owner_of(unit);
        let mut listed = BTreeMap::new();
        for (path, deployed) in at_or_below(&self.deployed, unit.path()) {
            if let Some(hash) = deployed.hash.as_deref()
                && Some(deployed.owner) == owner
            {
                listed.insert(path.clone(), hash);
            }
        }
        if listed.is_empty() {
            return Fit::Unchecked;
        }
        let is_same = |hash: &&str, file: &File| has_hash(file, hash);
        Differences::between(unit.path(), &listed, text, is_same).into()
    }

    fn lists_names(&self) -> bool {
        false
    }
}

impl Dependency {
    /// What apm calls it, as in `git.example/team/skills/pdf`.
    fn key(&self) -> String {
        if let (Some("local"), Some(path)) = (self.source.as_deref(), &self.local_path) {
            return path.clone();
        }
        let host = self.host.as_deref().filter(|host| *host != USUAL_HOST);
        let parts = [host, Some(&self.repo_url), self.virtual_path.as_deref()];
        Vec::from_iter(parts.into_iter().flatten()).join("/")
    }

    fn url(&self) -> Option<String> {
        if self.source.as_deref().is_some_and(|kind| kind != "git") {
            return None;
        }
        let mut host = self.host.as_deref().unwrap_or(USUAL_HOST).to_owned();
        host.extend(self.port.map(|port| format!(":{port}")));
        address::for_git(&self.repo_url).or(address::on_host(&host, &self.repo_url))
    }
}

/// Text is hashed with its CRLF turned into LF, and any other file as it is.
fn has_hash(file: &File, stated: &str) -> bool {
    let found = match file.text() {
        Some(text) if !text.contains('\0') => Digest::of(text.replace("\r\n", "\n")),
        _ => file.digest,
    };
    let stated = stated.strip_prefix("sha256:").unwrap_or(stated).parse();
    file.mode.is_regular() && stated.is_ok_and(|stated: Digest| stated == found)
}

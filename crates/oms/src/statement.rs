//! What a vendor signs: the path and the hash of each file.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::text::excerpt;
use format::Digest;
use serde::Deserialize;

use crate::bundle::require;

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "https://model_signing/signature/v1.0";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: [Subject; 1],
    predicate_type: String,
    predicate: Predicate,
}

/// The format gives its name no meaning, and its hash follows from those of the files.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Subject {
    name: String,
    #[serde(rename = "digest")]
    _digest: SubjectDigest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SubjectDigest {
    #[serde(rename = "sha256")]
    _sha256: Digest,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Predicate {
    serialization: Serialization,
    resources: Vec<Resource>,
}

/// A file that was left out of the signing is not the vendor's, so `ignore_paths` excuses nothing.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Serialization {
    method: String,
    hash_type: String,
    #[serde(default)]
    ignore_paths: Vec<String>,
    #[serde(default, rename = "allow_symlinks")]
    _allow_symlinks: bool,
    #[serde(default, rename = "shard_size")]
    _shard_size: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resource {
    name: String,
    algorithm: String,
    digest: String,
}

impl Statement {
    /// The text that it holds beside the files' paths.
    pub fn labels(&self) -> Vec<String> {
        let mut labels = self.predicate.serialization.ignore_paths.clone();
        labels.push(self.subject[0].name.clone());
        labels
    }

    /// Makers sort the list in different ways, so any order will do.
    pub fn files(self) -> Result<BTreeMap<String, Digest>> {
        require("_type", &self.kind, STATEMENT_TYPE)?;
        require("predicateType", &self.predicate_type, PREDICATE_TYPE)?;
        let serialization = &self.predicate.serialization;
        require("method", &serialization.method, "files")?;
        require("hash_type", &serialization.hash_type, "sha256")?;
        let mut files = BTreeMap::new();
        for resource in self.predicate.resources {
            require("algorithm", &resource.algorithm, "sha256")?;
            let name = excerpt(&resource.name, 60);
            let Ok(digest) = resource.digest.parse() else {
                return Err(Error::malformed(format!("it has no SHA-256 for {name}")));
            };
            if files.insert(resource.name, digest).is_some() {
                return Err(Error::malformed(format!("it lists {name} twice")));
            }
        }
        if files.is_empty() {
            return Err(Error::malformed("it lists no file"));
        }
        Ok(files)
    }
}

//! The record: a statement in a DSSE envelope, with its signatures and its mark.

use std::sync::Arc;

use base::error::{Error, Result};
use base::{limits, text};
use serde::{Deserialize, Serialize};

use crate::{Arrivals, Digest, ProposalName, RepoPath, RepoPathBuf, Source};
use crate::{Statement, StatementId, in_base64};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

/// An SSH signature that was made for anything else, such as a commit, has another namespace.
pub const SSH_NAMESPACE: &str = "skill-patch";

/// The `.dsse.json` beside a proposal. Nothing in it is believed until its signatures are checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub id: StatementId,
    pub statement: Arc<Statement>,
    /// Signatures of [`Self::signed_bytes`].
    pub signatures: Vec<EnvelopeSignature>,
    /// Present where someone signed the proposal's file with plain gpg.
    pub signed_file: Option<SignedFile>,
    /// The mark, which nobody signs: the statement's wait is over, and it is to be in force.
    pub is_promoted: bool,
    /// What a signer signs: DSSE's encoding of the statement and its type.
    pub message: Arc<[u8]>,
    /// The name of the source that brought it. The repository's own records have none.
    pub source: Option<String>,
    /// For one that a source brought: what has become of its texts here.
    pub arrivals: Arrivals,
}

/// One signature in the envelope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnvelopeSignature {
    /// The signer's fingerprint, as a hint for readers.
    #[serde(default)]
    pub keyid: String,
    /// What gpg or ssh-keygen wrote.
    #[serde(with = "in_base64")]
    pub sig: Vec<u8>,
}

/// A copy of a proposal's file, and what plain gpg made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignedFile {
    #[serde(with = "in_base64")]
    pub bytes: Vec<u8>,
    pub signatures: Vec<EnvelopeSignature>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    #[serde(with = "in_base64")]
    payload: Vec<u8>,
    signatures: Vec<EnvelopeSignature>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    signed_file: Option<SignedFile>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    promoted: bool,
    #[serde(default, skip_serializing_if = "Arrivals::is_empty")]
    arrivals: Arrivals,
}

impl Record {
    /// One that nobody has signed yet.
    pub fn of(statement: Statement) -> Self {
        Self {
            id: statement.id(),
            message: message_of(&statement.to_bytes()),
            statement: Arc::new(statement),
            signatures: Vec::new(),
            signed_file: None,
            is_promoted: false,
            source: None,
            arrivals: Arrivals::new(),
        }
    }

    /// A record's name follows from its statement, so no statement can have two records.
    pub fn parse(path: &RepoPath, bytes: &[u8]) -> Result<Self> {
        let envelope: Envelope = serde_json::from_str(text::decode(bytes)?)
            .map_err(|error| Error::malformed(format!("it is not a record: {error}")))?;
        if envelope.payload_type != PAYLOAD_TYPE {
            return Err(Error::malformed("its envelope holds no in-toto statement"));
        }
        let record = Self {
            id: StatementId(Digest::of(&envelope.payload)),
            statement: Arc::new(Statement::parse(&envelope.payload)?),
            message: message_of(&envelope.payload),
            signatures: envelope.signatures,
            signed_file: envelope.signed_file,
            is_promoted: envelope.promoted,
            source: Source::of_record(path).map(|(source, _)| source.to_owned()),
            arrivals: envelope.arrivals,
        };
        let on_file = record.signed_file.iter().flat_map(|file| &file.signatures);
        let all: Vec<_> = record.signatures.iter().chain(on_file).collect();
        let is_too_long =
            |signature: &&EnvelopeSignature| signature.sig.len() > limits::SIGNATURE_BYTES;
        if all.len() > limits::SIGNATURES || all.iter().any(is_too_long) {
            return Err(Error::malformed(format!(
                "it holds over {} signatures, or one of over {}",
                limits::SIGNATURES,
                limits::describe(limits::SIGNATURE_BYTES)
            )));
        }
        let own = record.path();
        if own != path {
            return Err(Error::malformed(format!("it is {own}, renamed or copied")));
        }
        Ok(record)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let envelope = Envelope {
            payload_type: PAYLOAD_TYPE.to_owned(),
            payload: self.statement.to_bytes(),
            signatures: self.signatures.clone(),
            signed_file: self.signed_file.clone(),
            promoted: self.is_promoted,
            arrivals: self.arrivals.clone(),
        };
        text::ascii_json(&envelope).into_bytes()
    }

    pub fn signed_bytes(&self) -> Vec<u8> {
        self.message.to_vec()
    }

    /// Whether a path is where a record would be: the repository's own, or a source's.
    pub fn belongs_at(path: &RepoPath) -> bool {
        ProposalName::is_record(path) || Source::of_record(path).is_some()
    }

    pub fn path(&self) -> RepoPathBuf {
        let own = self.name().record_path();
        match &self.source {
            Some(source) => Source::folder(source).join(own.file_name()),
            None => own,
        }
    }

    /// How many of its texts have been made live here.
    pub fn live_arrivals(&self) -> usize {
        self.arrivals.values().filter(|one| one.live).count()
    }

    /// The name of its files.
    pub fn name(&self) -> ProposalName {
        self.statement.name.ending_in(self.id)
    }
}

fn message_of(payload: &[u8]) -> Arc<[u8]> {
    let start = format!(
        "DSSEv1 {} {PAYLOAD_TYPE} {} ",
        PAYLOAD_TYPE.len(),
        payload.len()
    );
    [start.as_bytes(), payload].concat().into()
}

//! Reading the file. A member that the format lacks is refused, so that no text rides along unseen.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::{limits, text};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use format::Digest;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use x509_cert::Certificate;
use x509_cert::der::Decode;

use crate::statement::Statement;
use crate::texts::texts_in;

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
/// The most certificates in a chain.
const CERTIFICATES: usize = 8;
/// The most bytes of one. An ordinary one has less than a quarter of that.
const CERTIFICATE_BYTES: usize = 8 << 10;
/// The most bytes of an ECDSA signature in DER, which is one by P-521.
const SIGNATURE_BYTES: usize = 139;

/// A signature's file that is well formed. Nothing in it has been checked yet.
pub struct Bundle {
    /// The hash of each file that it lists, by the file's path inside the skill.
    pub files: BTreeMap<String, Digest>,
    /// The bytes that were signed.
    pub(crate) message: Vec<u8>,
    pub(crate) signature: Vec<u8>,
    /// In DER, the signer's first. There is none where a bare key signed.
    pub(crate) chain: Vec<Vec<u8>>,
    /// It rests on Sigstore's log or on a timestamp, neither of which is read.
    pub(crate) is_keyless: bool,
    /// The text that it holds beside the files' paths and the certificates.
    labels: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Outer {
    media_type: String,
    verification_material: Material,
    dsse_envelope: Envelope,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Material {
    public_key: KeyHint,
    x509_certificate_chain: Chain,
    certificate: Option<IgnoredAny>,
    tlog_entries: Vec<IgnoredAny>,
    timestamp_verification_data: BTreeMap<String, IgnoredAny>,
}

/// What the file says of its own key is never believed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct KeyHint {
    hint: String,
    raw_bytes: Base64,
    key_details: String,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Chain {
    certificates: Vec<Raw>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Raw {
    raw_bytes: Base64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Envelope {
    payload: Base64,
    payload_type: String,
    signatures: [Signature; 1],
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Signature {
    sig: Base64,
    keyid: Option<String>,
}

#[derive(Default)]
struct Base64(Vec<u8>);

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(input)?);
        bytes
            .map(Self)
            .map_err(|_| serde::de::Error::custom("a value is not base64"))
    }
}

impl Bundle {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        limits::require(bytes, limits::DOCUMENT_BYTES)?;
        let outer: Outer = json(bytes, "a Sigstore bundle")?;
        let (material, envelope) = (outer.verification_material, outer.dsse_envelope);
        require("payloadType", &envelope.payload_type, PAYLOAD_TYPE)?;
        let [Signature { sig, keyid }] = envelope.signatures;
        if sig.0.len() > SIGNATURE_BYTES {
            return Err(Error::malformed("its signature is too long for ECDSA"));
        }
        let payload = envelope.payload.0;
        let statement: Statement = json(&payload, "a list of signed files")?;

        let mut labels = statement.labels();
        let key = material.public_key;
        labels.extend([outer.media_type, key.hint, key.key_details]);
        labels.extend(keyid);
        let pem = String::from_utf8_lossy(&key.raw_bytes.0);
        labels.extend(pem.lines().map(str::to_owned));
        let (kind, size) = (PAYLOAD_TYPE, payload.len());
        let head = format!("DSSEv1 {} {kind} {size} ", kind.len());
        Ok(Self {
            files: statement.files()?,
            message: [head.into_bytes(), payload].concat(),
            signature: sig.0,
            chain: material.x509_certificate_chain.checked()?,
            is_keyless: material.certificate.is_some()
                || !material.tlog_entries.is_empty()
                || !material.timestamp_verification_data.is_empty(),
            labels,
        })
    }

    /// The text that its maker was free to choose, decoded, beside the files' paths. `None` if a
    /// part of it was not read.
    pub fn other_text(&self) -> Option<Vec<String>> {
        let mut texts = self.labels.clone();
        for der in self.chain.iter().chain([&self.signature]) {
            texts.extend(texts_in(der));
        }
        (!self.is_keyless).then_some(texts)
    }
}

impl Chain {
    fn checked(self) -> Result<Vec<Vec<u8>>> {
        if self.certificates.len() > CERTIFICATES {
            let message = format!("it has more than {CERTIFICATES} certificates");
            return Err(Error::malformed(message));
        }
        let mut chain = Vec::new();
        for Raw { raw_bytes: der } in self.certificates {
            limits::require(&der.0, CERTIFICATE_BYTES)
                .map_err(|error| error.in_file("a certificate"))?;
            Certificate::from_der(&der.0)
                .map_err(|_| Error::malformed("a certificate in it is not X.509"))?;
            chain.push(der.0);
        }
        Ok(chain)
    }
}

fn json<T: DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T> {
    serde_json::from_str(text::decode(bytes)?).map_err(|error| {
        let why = text::excerpt(&error.to_string(), 120);
        Error::malformed(format!("it does not hold {what}: {why}"))
    })
}

/// Refuses any but the one value of a member that can be checked here.
pub fn require(member: &str, found: &str, known: &str) -> Result<()> {
    if found == known {
        return Ok(());
    }
    let found = text::excerpt(found, 60);
    let message = format!("its {member} is \"{found}\", and only \"{known}\" can be checked");
    Err(Error::malformed(message))
}

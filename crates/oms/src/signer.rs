//! Who signed a bundle. It carries a root of its own, which counts for nothing.

use std::time::Duration;

use format::Time;
use rustls_pki_types::{CertificateDer, UnixTime};
use webpki::{ALL_VERIFICATION_ALGS, EndEntityCert};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::ext::pkix::KeyUsage;

use crate::Bundle;
use crate::anchor::{Anchor, Key};

/// The purpose 1.3.6.1.5.5.7.3.3, as DER writes it.
const CODE_SIGNING: &[u8] = &[0x2B, 6, 1, 5, 5, 7, 3, 3];

/// Whoever made a signature that holds.
pub struct Signer {
    /// The name of the anchor that vouches for them.
    pub anchor: String,
    /// The subject of their certificate. A bare key has none.
    pub subject: Option<String>,
}

/// Why a signer is not known.
#[derive(Debug, PartialEq)]
pub enum Doubt {
    /// No anchor is of the kind that the bundle needs.
    NoAnchor,
    /// It needs Sigstore's log or a timestamp.
    Keyless,
    OtherKey,
    OtherRoot,
    /// The key of its own certificate did not make the signature.
    Broken,
    /// A certificate of its chain has expired, or is not valid yet.
    OutOfDate,
    /// Its certificate is for another purpose, such as that of a web server.
    NotForSigning,
    /// The chain has this other fault.
    BadChain(String),
}

impl Bundle {
    /// Who signed it, if one of the anchors vouches for them at that time.
    pub fn signer(&self, anchors: &[Anchor], time: Time) -> Result<Signer, Doubt> {
        for anchor in anchors {
            if anchor.keys.iter().any(|key| self.is_signed_by(key)) {
                let (anchor, subject) = (anchor.name.clone(), None);
                return Ok(Signer { anchor, subject });
            }
        }
        match self.chain.split_first() {
            Some((leaf, issuers)) => self.certified(leaf, issuers, anchors, time),
            None if self.is_keyless => Err(Doubt::Keyless),
            None if anchors.iter().all(|anchor| anchor.keys.is_empty()) => Err(Doubt::NoAnchor),
            None => Err(Doubt::OtherKey),
        }
    }

    fn is_signed_by(&self, key: &Key) -> bool {
        key.has_signed(&self.message, &self.signature)
    }

    fn certified(
        &self,
        leaf: &[u8],
        issuers: &[Vec<u8>],
        anchors: &[Anchor],
        time: Time,
    ) -> Result<Signer, Doubt> {
        let der = CertificateDer::from(leaf);
        let end = EndEntityCert::try_from(&der)?;
        let key = Key::parse(&end.subject_public_key_info());
        if !key.is_some_and(|key| self.is_signed_by(&key)) {
            return Err(Doubt::Broken);
        }
        let anchor = anchor_above(&end, issuers, anchors, time)?;

        // The library that checks the chain neither words a name nor reads a key's usage.
        let unreadable = |error: x509_cert::der::Error| Doubt::BadChain(error.to_string());
        let fields = Certificate::from_der(leaf).map_err(unreadable)?;
        let fields = fields.tbs_certificate;
        let usage = fields.get::<KeyUsage>().map_err(unreadable)?;
        if usage.is_some_and(|(_, usage)| !usage.digital_signature()) {
            return Err(Doubt::NotForSigning);
        }
        Ok(Signer {
            anchor: anchor.name.clone(),
            subject: Some(fields.subject.to_string()),
        })
    }
}

/// The first anchor with a root that the certificate's chain leads to.
fn anchor_above<'a>(
    end: &EndEntityCert,
    issuers: &[Vec<u8>],
    anchors: &'a [Anchor],
    time: Time,
) -> Result<&'a Anchor, Doubt> {
    let issuers = Vec::from_iter(issuers.iter().map(|der| CertificateDer::from(&der[..])));
    let seconds = u64::try_from(time.timestamp()).unwrap_or(0);
    let time = UnixTime::since_unix_epoch(Duration::from_secs(seconds));
    let usage = webpki::KeyUsage::required_if_present(CODE_SIGNING);
    let mut doubt = Doubt::NoAnchor;
    for anchor in anchors.iter().filter(|anchor| !anchor.roots.is_empty()) {
        let (kinds, roots) = (ALL_VERIFICATION_ALGS, &anchor.roots);
        match end.verify_for_usage(kinds, roots, &issuers, time, usage, None, None) {
            Ok(_) => return Ok(anchor),
            Err(error) if matches!(doubt, Doubt::NoAnchor | Doubt::OtherRoot) => {
                doubt = error.into();
            }
            Err(_) => {}
        }
    }
    Err(doubt)
}

impl From<webpki::Error> for Doubt {
    fn from(error: webpki::Error) -> Self {
        use webpki::Error;
        match error {
            // The second comes of a root that has the name of a trusted one, and another key.
            Error::UnknownIssuer | Error::InvalidSignatureForPublicKey => Self::OtherRoot,
            Error::CertExpired { .. } | Error::CertNotValidYet { .. } => Self::OutOfDate,
            Error::RequiredEkuNotFoundContext(_) => Self::NotForSigning,
            other => Self::BadChain(base::text::excerpt(&other.to_string(), 60)),
        }
    }
}

//! What a user trusts: vendors' public keys, and the roots of their certificates.

use base::error::{Error, Result};
use base::text;
use p256::ecdsa::signature::Verifier;
use p256::pkcs8::DecodePublicKey;
use rustls_pki_types::pem::{PemObject, SectionKind};
use rustls_pki_types::{CertificateDer, TrustAnchor};

/// The keys and the roots of one file.
pub struct Anchor {
    /// What a review calls it.
    pub name: String,
    pub(crate) keys: Vec<Key>,
    pub(crate) roots: Vec<TrustAnchor<'static>>,
}

impl Anchor {
    /// Reads any number of public keys and certificates in PEM.
    pub fn parse(name: &str, pem: &[u8]) -> Result<Self> {
        let (mut keys, mut roots) = (Vec::new(), Vec::new());
        for section in <(SectionKind, Vec<u8>)>::pem_slice_iter(text::decode(pem)?.as_bytes()) {
            match section.map_err(|_| Error::input("its PEM is damaged"))? {
                (SectionKind::PublicKey, der) => keys.push(Key::parse(&der).ok_or_else(|| {
                    Error::input("it has a key that is not ECDSA on P-256, P-384 or P-521")
                })?),
                (SectionKind::Certificate, der) => roots.push(root(der)?),
                _ => return Err(Error::input("it has more than public keys and roots")),
            }
        }
        if keys.is_empty() && roots.is_empty() {
            return Err(Error::input("it has no public key or certificate in PEM"));
        }
        let name = name.to_owned();
        Ok(Self { name, keys, roots })
    }
}

fn root(der: Vec<u8>) -> Result<TrustAnchor<'static>> {
    match webpki::anchor_from_trusted_cert(&CertificateDer::from(der)) {
        Ok(root) => Ok(root.to_owned()),
        Err(_) => Err(Error::input("it has a certificate that is not X.509")),
    }
}

/// A public key on one of the three curves that the format allows. Each has its own hash.
pub enum Key {
    P256(p256::PublicKey),
    P384(p384::PublicKey),
    P521(p521::PublicKey),
}

impl Key {
    /// Reads a SubjectPublicKeyInfo.
    pub fn parse(der: &[u8]) -> Option<Self> {
        DecodePublicKey::from_public_key_der(der)
            .map(Self::P256)
            .or_else(|_| DecodePublicKey::from_public_key_der(der).map(Self::P384))
            .or_else(|_| DecodePublicKey::from_public_key_der(der).map(Self::P521))
            .ok()
    }

    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        macro_rules! verify {
            ($curve:ident, $key:ident) => {
                $curve::ecdsa::VerifyingKey::from_affine(*$key.as_affine()).and_then(|key| {
                    key.verify(message, &$curve::ecdsa::Signature::from_der(signature)?)
                })
            };
        }
        let outcome = match self {
            Self::P256(key) => verify!(p256, key),
            Self::P384(key) => verify!(p384, key),
            Self::P521(key) => verify!(p521, key),
        };
        outcome.is_ok()
    }
}

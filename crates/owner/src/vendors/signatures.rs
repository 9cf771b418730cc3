//! The vendors' signatures among a unit's files.

use base::error::{Error, Result};
use format::{BeforeAndAfter, Content, File, RepoPath, RepoPathBuf, Time, Unit};
use oms::{Bundle, Doubt, FILE_NAME, Signer};

use super::{Anchors, Differences};

/// What has become of a folder's signature.
pub enum Signature {
    Read(Signed),
    Unreadable(Error),
    /// The change takes it away, and keeps the folder.
    Removed,
}

/// What a signature shows. The files are compared with its list even if its signer is in doubt.
pub struct Signed {
    pub signer: std::result::Result<Signer, Doubt>,
    pub differences: Differences,
}

/// Each folder of a text that has a signature, or had one. A plugin may have one for each skill.
pub fn signatures_in(
    text: &BeforeAndAfter,
    anchors: &mut Anchors,
    time: Time,
) -> Result<Vec<(RepoPathBuf, Signature)>> {
    let mut signatures = Vec::new();
    for (path, file) in signature_files(&text.after) {
        let signature = match bundle_in(file) {
            Ok(bundle) => Signature::Read(Signed {
                signer: bundle.signer(anchors.approved()?, time),
                differences: differences(&bundle, path, &text.after),
            }),
            Err(error) => Signature::Unreadable(error),
        };
        signatures.push((path.parent().to_owned(), signature));
    }
    for (path, _) in signature_files(&text.before) {
        if !text.after.files.contains_key(path) && !beside(path, &text.after).is_empty() {
            signatures.push((path.parent().to_owned(), Signature::Removed));
        }
    }
    Ok(signatures)
}

fn signature_files(text: &Content) -> impl Iterator<Item = (&RepoPathBuf, &File)> {
    let files = text.files.iter();
    files.filter(|(path, _)| path.file_name() == FILE_NAME)
}

fn bundle_in(file: &File) -> Result<Bundle> {
    match &file.bytes {
        Some(bytes) if file.mode.is_regular() => Bundle::parse(bytes),
        Some(_) => Err(Error::input("it is not an ordinary file")),
        None => Err(Error::input("only its hash is here")),
    }
}

/// The other files in a signature's folder, at any depth.
fn beside(signature: &RepoPath, text: &Content) -> Content {
    let mut others = text.within(&Unit::Path(signature.parent().to_owned()));
    others.files.remove(signature);
    others
}

/// A link has the hash of its target's name, so it never passes for a listed file.
fn differences(bundle: &Bundle, signature: &RepoPath, text: &Content) -> Differences {
    let folder = signature.parent();
    let listed = bundle.files.iter();
    let listed = listed.map(|(name, digest)| (folder.join(name), *digest));
    let text = beside(signature, text);
    Differences::between(folder, &listed.collect(), &text, |digest, file| {
        file.mode.is_regular() && file.digest == *digest
    })
}

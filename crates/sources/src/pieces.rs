//! A followed unit's text, put together from the source's units that are its pieces.

use base::error::{Error, Result};
use format::{Content, File, Followed, Mode, Source, Unit};
use ledger::Ids;

use crate::offer::Offer;

pub fn pieces_of<'a>(offer: &'a Offer, source: &'a Source) -> impl Iterator<Item = &'a Unit> {
    source
        .followed()
        .flat_map(|followed| offer.pieces(followed))
}

pub fn has_files(offer: &Offer, followed: Followed) -> bool {
    offer.units().any(|(piece, _)| followed.has_piece(piece))
}

/// A followed unit as the source has it now, with the approvals of its pieces.
pub fn present_text(offer: &Offer, followed: Followed) -> Result<(Ids, Content)> {
    let (mut read, mut text) = (Ids::new(), Content::default());
    for piece in offer.pieces(followed) {
        if let Some((head, own)) = offer.approved(piece)? {
            read.insert(head);
            text.files.extend(as_it_lies_here(followed, &own).files);
        }
    }
    if text.is_empty() {
        let message = format!("nothing in its folder {} is signed", followed.folder);
        return Err(Error::refused(message).help("tell its publisher"));
    }
    Ok((read, text))
}

/// A source's files under the paths that they have here. Installed text has only plain files.
pub fn as_it_lies_here(followed: Followed, text: &Content) -> Content {
    let files = text.files.iter().map(|(path, file)| {
        let mode = if followed.is_plugin() {
            Mode::Plain
        } else {
            file.mode
        };
        (
            followed.here(path),
            File {
                mode,
                ..file.clone()
            },
        )
    });
    files.collect()
}

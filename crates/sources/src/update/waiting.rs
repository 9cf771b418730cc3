//! A source's text while it waits here. The source may have moved on by the day it is due, so it is
//! kept, in one file that no client reads. Only its digest says that it is the signed one.

use std::collections::BTreeMap;

use base::error::Result;
use base::{limits, text};
use format::{Content, Digest, File, Mode, RepoPath, RepoPathBuf, SOURCES, Source, Unit};
use gate::Snapshot;
use serde::{Deserialize, Serialize};

const ENDING: &str = ".waiting.json";

#[derive(Serialize, Deserialize)]
struct Kept {
    mode: Mode,
    #[serde(with = "format::in_base64")]
    bytes: Vec<u8>,
}

/// By their paths inside the unit. A unit that is one file has the empty path.
type Files = BTreeMap<String, Kept>;

pub fn path(source: &str, text: Digest) -> RepoPathBuf {
    Source::folder(source).join(&format!("{text}{ENDING}"))
}

pub fn belongs_at(path: &RepoPath) -> bool {
    path.parent().parent() == SOURCES && path.ends_with(ENDING)
}

pub fn file_of(piece: &Unit, text: &Content) -> File {
    let files = text.files.iter().map(|(path, file)| {
        let inside = path.strip_prefix(piece.path().as_str()).unwrap_or(path);
        let bytes = file.bytes.as_deref().unwrap_or_default().to_vec();
        (
            inside.to_owned(),
            Kept {
                mode: file.mode,
                bytes,
            },
        )
    });
    File::new(
        Mode::Plain,
        text::ascii_json(&Files::from_iter(files)).into_bytes(),
    )
}

/// A piece's text under the source's paths, if it is kept here unharmed.
pub fn read(
    files: &dyn Snapshot,
    source: &str,
    piece: &Unit,
    digest: Digest,
) -> Result<Option<Content>> {
    if digest == Digest::ABSENT {
        return Ok(Some(Content::default()));
    }
    let path = path(source, digest);
    let Some(entry) = files.entry(&path)? else {
        return Ok(None);
    };
    let bytes = files.small_file(&path, &entry, limits::FILE_BYTES)?;
    let kept =
        bytes.and_then(|bytes| serde_json::from_str::<Files>(text::decode(&bytes).ok()?).ok());
    let text = Content::from_iter(kept.into_iter().flatten().map(|(inside, kept)| {
        let path = RepoPathBuf::new(format!("{}{inside}", piece.path()));
        (path, File::new(kept.mode, kept.bytes))
    }));
    // A publisher can sign any paths, and anyone can write this file.
    let is_fit = |(path, file): (&RepoPathBuf, &File)| {
        path.is_plain() && piece.contains(path) && file.mode.is_regular()
    };
    let is_sound = text.digest_as(piece) == digest && text.files.iter().all(is_fit);
    Ok(is_sound.then_some(text))
}

//! Git LFS commits a pointer in place of a file. The pointer holds the file's SHA-256, so to sign
//! it is to sign the file. But neither the review nor the scan sees more than the pointer.

use base::text::is_markdown;

use crate::{Digest, FOLDER, RepoPath};

const START: &str = "version https://git-lfs.github.com/spec/v1\n";

/// Whether a pointer may stand for a file. Instructions and proposals must be there to be read.
pub fn may_keep(path: &RepoPath) -> bool {
    !is_markdown(path) && !path.is_within(FOLDER)
}

pub fn pointer_to(digest: Digest, size: u64) -> Vec<u8> {
    format!("{START}oid sha256:{digest}\nsize {size}\n").into_bytes()
}

pub fn is_pointer(bytes: &[u8]) -> bool {
    bytes.starts_with(START.as_bytes())
}

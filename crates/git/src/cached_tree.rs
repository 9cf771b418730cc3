//! The tree that git has worked out for an index, read from the file's end. `git write-tree` gives
//! the same, but it loads every entry, so each commit would pay for the size of the repository.

use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use git2::Oid;

/// The tree of a whole index, from its `TREE` extension (gitformat-index). `None` if that is
/// missing, outdated or unreadable, and git must be asked.
pub fn cached_tree(path: &Path, id_length: usize) -> Option<Oid> {
    let mut file = system::disk::without_waiting().read(true).open(path).ok()?;
    let size = file.metadata().ok()?.len();
    [1 << 15, 1 << 18, 1 << 23]
        .into_iter()
        .find_map(|wanted: u64| {
            let mut tail = vec![0; wanted.min(size) as usize];
            let start = SeekFrom::Start(size.saturating_sub(wanted));
            file.seek(start).ok()?;
            file.read_exact(&mut tail).ok()?;
            let extensions = &tail[..tail.len().checked_sub(id_length)?];
            memchr::memmem::find_iter(extensions, b"TREE")
                .find_map(|at| root_id(&extensions[at..], id_length))
        })
}

/// It is the real extension only if a chain of extensions leads from it exactly to the checksum.
fn root_id(extensions: &[u8], id_length: usize) -> Option<Oid> {
    let mut rest = extensions;
    while !rest.is_empty() {
        let length = u32::from_be_bytes(rest.get(4..8)?.try_into().ok()?);
        rest = rest.get(8 + length as usize..)?;
    }
    // The top folder comes first: an empty name, a count of files that is -1 when outdated, and its id.
    let top = extensions
        .get(8..)?
        .strip_prefix(b"\0")
        .filter(|top| top.first().is_some_and(u8::is_ascii_digit))?;
    Oid::from_bytes(
        top.get(memchr::memchr(b'\n', top)? + 1..)?
            .get(..id_length)?,
    )
    .ok()
}

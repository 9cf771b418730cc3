//! Reading files and folders. No file is read past a limit, and no named pipe is waited for.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use base::error::{Error, Result};
use base::text;
use format::RepoPath;

use super::errors::{failed, too_large};
use crate::platform::{self, spelled};

/// Options that never wait for the other end of a named pipe.
pub fn without_waiting() -> OpenOptions {
    platform::options(0o666)
}

/// Whether an error shows that nothing is at a path. Any other leaves that open.
pub fn is_absence(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename
    )
}

/// Reads a regular file.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let opened = without_waiting().read(true).open(path);
    let opened = opened.and_then(|file| Ok((file.metadata()?, file)));
    let (metadata, file) = opened.map_err(|error| failed("read", path, &error))?;
    if !metadata.is_file() {
        let message = format!("{} is not a regular file", path.display());
        return Err(Error::input(message).help("name a file"));
    }
    if metadata.len() > limit as u64 {
        return Err(too_large(path.display(), limit));
    }
    read_stream(file, path, limit, metadata.len() as usize)
}

/// The same where there may be no file. One in a folder that cannot be entered is an error.
pub fn read_if_there(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    match path.metadata() {
        Err(error) if is_absence(&error) => Ok(None),
        _ => read(path, limit).map(Some),
    }
}

/// Reads what the user named on the command line, which may be a pipe, or `-` for standard input.
pub fn read_argument(path: &Path, limit: usize) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        return read_stream(io::stdin().lock(), Path::new("standard input"), limit, 0);
    }
    if path.is_file() {
        return read(path, limit);
    }
    let stream = fs::File::open(path).map_err(|error| failed("read", path, &error))?;
    read_stream(stream, path, limit, 0)
}

/// The same, as text.
pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let bytes = read_argument(path, limit)?;
    text::decode(&bytes)
        .map(str::to_owned)
        .map_err(|error| error.in_file(path.display()))
}

fn read_stream(stream: impl Read, name: &Path, limit: usize, expected: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected + 1);
    stream
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| failed("read", name, &error))?;
    if bytes.len() > limit {
        Err(too_large(name.display(), limit))
    } else {
        Ok(bytes)
    }
}

/// The names in a folder, sorted; none if it cannot be read.
pub fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries
        .map(|entry| spelled(&entry.file_name()).into_owned())
        .collect();
    names.sort();
    names
}

/// Whether a link lies on the way from a repository's top to one of its paths.
pub fn is_behind_link(top: &Path, path: &RepoPath) -> bool {
    let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
    folders.any(|folder| top.join(folder).is_symlink())
}

/// What is at a path of a repository. Behind a link there is nothing, as in a commit.
pub fn metadata_in(top: &Path, path: &RepoPath) -> Result<Option<Metadata>> {
    if is_behind_link(top, path) {
        return Ok(None);
    }
    let full = top.join(path);
    match full.symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(failed("read", &full, &error)),
    }
}

/// A link's target as it is written, which is what git stores for it.
pub fn link_target(link: &Path) -> Result<Vec<u8>> {
    let target = link
        .read_link()
        .map_err(|error| failed("read", link, &error))?;
    Ok(match target.to_str() {
        Some(_) => spelled(&target).into_owned().into_bytes(),
        None => target.into_os_string().into_encoded_bytes(),
    })
}

#[cfg(test)]
mod tests {
    use super::read_if_there;

    #[test]
    fn a_file_that_cannot_be_reached_is_not_taken_for_absent() {
        let folder = tempfile::tempdir().unwrap();
        let circle = folder.path().join("circle");
        crate::platform::symlink("circle", &circle).unwrap();
        assert!(read_if_there(&circle.join("file"), 1).is_err());
        assert_eq!(read_if_there(&folder.path().join("a/b"), 1).unwrap(), None);
    }
}

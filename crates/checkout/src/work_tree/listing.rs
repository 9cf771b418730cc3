//! What one folder of the disk holds, and a hash of as much of that as can change a verdict.

use std::path::Path;

use base::error::Result;
use format::{Digest, RepoPath, RepoPathBuf};
use gate::Layout;
use system::disk;
use system::platform::spelled;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    Link,
    File,
}

pub type Children = Vec<(RepoPathBuf, Kind)>;

/// What a folder holds, in order. One that is gone holds nothing.
pub fn children_of(root: &Path, folder: &RepoPath) -> Result<Children> {
    let full = root.join(folder);
    match read_children(&full, folder) {
        Err(error) if disk::is_absence(&error) && !full.is_dir() => Ok(Vec::new()),
        children => children.map_err(|error| disk::failed("list", &full, &error)),
    }
}

fn read_children(full: &Path, folder: &RepoPath) -> std::io::Result<Children> {
    let mut children = Vec::new();
    for child in full.read_dir()? {
        let child = child?;
        let kind = match child.file_type()? {
            kind if kind.is_dir() => Kind::Folder,
            kind if kind.is_symlink() => Kind::Link,
            _ => Kind::File,
        };
        children.push((folder.join(&spelled(&child.file_name())), kind));
    }
    children.sort();
    Ok(children)
}

/// A hash of those children that a verdict can depend on. So an ordinary file may come and go.
pub fn listing_of(children: &Children, layout: &Layout) -> Digest {
    let mut listing = String::new();
    for (path, kind) in children {
        let name = path.file_name();
        if *kind != Kind::File || name.starts_with(".git") || layout.judges(path) {
            listing.extend([name, ["/", "@", ""][*kind as usize], "\0"]);
        }
    }
    Digest::of(listing)
}

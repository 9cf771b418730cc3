//! Bringing the session's copy into line with the text that the view is to have.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use base::error::Result;
use system::disk;
use system::platform::{self, symlink};
use walkdir::WalkDir;

use super::{Item, Text};
use crate::unix::cover::Cover;
use crate::unix::files::{make_folder, rewrite, written};
use crate::unix::session::Session;

impl Text<'_> {
    /// Makes the session's copy so. Files that are mounted keep their identity.
    pub fn write(&self, session: &Session) -> Result<()> {
        let covers = self.shown.covers.iter();
        for (root, _) in covers.filter(|(_, cover)| **cover == Cover::Text) {
            self.remove_others(root, &session.text_at(root))?;
        }
        let mut last_folder = PathBuf::new();
        for (path, item) in &self.items {
            let copy = session.text_at(path);
            let folder = copy.parent().unwrap_or(&copy);
            if last_folder != folder {
                make_folder(folder)?;
                last_folder = folder.to_owned();
            }
            item.write(session, path, &copy)?;
        }
        Ok(())
    }

    fn remove_others(&self, root: &Path, copy: &Path) -> Result<()> {
        let walk = WalkDir::new(copy).follow_root_links(false);
        for found in walk.contents_first(true).into_iter().flatten() {
            let inside = found.path().strip_prefix(copy).unwrap_or(found.path());
            let path = PathBuf::from_iter(root.iter().chain(inside));
            let kind = found.file_type();
            let stays = match self.items.get(&path) {
                None => kind.is_dir() && self.has_text_in(&path),
                Some(Item::Folder) => kind.is_dir(),
                Some(Item::File { .. }) => kind.is_file(),
                Some(Item::AsOnDisk) => !kind.is_dir(),
                Some(Item::Link(target)) => {
                    disk::link_target(found.path()).is_ok_and(|old| old == *target)
                }
            };
            match (stays, kind.is_dir()) {
                (true, _) => {}
                (false, true) => written(found.path(), fs::remove_dir(found.path()))?,
                (false, false) => written(found.path(), fs::remove_file(found.path()))?,
            }
        }
        Ok(())
    }
}

impl Item {
    fn write(&self, session: &Session, original: &Path, copy: &Path) -> Result<()> {
        let old = copy.symlink_metadata();
        match self {
            Self::Folder => make_folder(copy),
            Self::Link(_) if old.is_ok() => Ok(()),
            Self::Link(target) => written(copy, symlink(std::ffi::OsStr::from_bytes(target), copy)),
            Self::File {
                bytes,
                is_executable,
            } => {
                let is_the_same = old
                    .is_ok_and(|old| platform::is_executable(&old) == *is_executable)
                    && fs::read(copy).is_ok_and(|old| old == *bytes);
                match is_the_same {
                    true => Ok(()),
                    false => rewrite(copy, bytes, *is_executable),
                }
            }
            Self::AsOnDisk => {
                let _ = fs::remove_file(copy);
                match original.read_link() {
                    Ok(target) => written(copy, symlink(target, copy)),
                    Err(_) => session.copy_file(original, copy),
                }
            }
        }
    }
}

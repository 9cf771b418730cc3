//! Changing several files of a work tree together.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use base::error::{Error, Result};
use format::{File, Mode, RepoPath, RepoPathBuf};

use super::errors::failed;
use super::reading::is_behind_link;
use crate::platform::{self, symlink};
use crate::view;

/// Changes to the work tree. All bytes reach the disk before the first file moves, so a full disk
/// changes nothing. Then the files move in the order given, which callers choose so that running a
/// command again finishes it.
pub struct Batch<'a> {
    root: &'a Path,
    steps: Vec<(RepoPathBuf, Option<File>)>,
}

impl<'a> Batch<'a> {
    /// Outside every unit, so that a killed run leaves no skill dirty. The next batch clears it.
    pub const STAGING: &'static RepoPath = RepoPath::new(".claude/.skill-patch-staging");

    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            steps: Vec::new(),
        }
    }

    /// With no file, it removes what is at the path.
    pub fn set(&mut self, path: &RepoPath, file: Option<&File>) {
        self.steps.push((path.to_owned(), file.cloned()));
    }

    pub fn write(&mut self, path: &RepoPath, bytes: &[u8]) {
        self.set(path, Some(&File::new(Mode::Plain, bytes)));
    }

    /// The caller holds the repository's lock.
    pub fn commit(self) -> Result<()> {
        let staging = self.root.join(Self::STAGING);
        // It is seldom there. What cannot be removed fails a step below, if it is in the way.
        let _ = fs::remove_dir_all(&staging);
        let done = self.carry_out(&staging);
        let _ = fs::remove_dir_all(&staging);
        done
    }

    fn carry_out(&self, staging: &Path) -> Result<()> {
        let places = (0..self.steps.len()).map(|number| staging.join(number.to_string()));
        let steps = self.steps.iter().zip(places);
        for ((path, file), staged) in steps.clone() {
            path.require_plain()?;
            if !platform::can_name(path) {
                let error = Error::refused(format!("this system cannot hold a file named {path}"));
                return Err(error.help("rename it where it comes from"));
            }
            if let Some(file) = file {
                let written = fs::create_dir_all(staging).and_then(|()| create(&staged, file));
                written.map_err(|error| failed("write", path.as_ref(), &error))?;
            }
        }
        for ((path, file), staged) in steps {
            match file {
                Some(file) if view::is_keepers(self.root, path) => {
                    view::hand_over(self.root, path, &staged, file)?;
                }
                Some(_) => self.place(path, &staged)?,
                None => self.remove(path)?,
            }
        }
        Ok(())
    }

    fn place(&self, path: &RepoPath, staged: &Path) -> Result<()> {
        let mut folders = path
            .parent()
            .prefixes()
            .rev()
            .map(|folder| self.root.join(folder));
        if let Some(link) = folders.find(|folder| folder != self.root && folder.is_symlink()) {
            let message = format!("{path} lies behind the link {}", link.display());
            let help = "replace the link with a folder, or name the place that it leads to";
            return Err(Error::refused(message).help(help));
        }
        fs::create_dir_all(self.root.join(path.parent()))
            .and_then(|()| move_to(staged, &self.root.join(path)))
            .map_err(|error| failed("write", path.as_ref(), &error))
    }

    /// Removes a file, and the folders that this leaves empty.
    fn remove(&self, path: &RepoPath) -> Result<()> {
        let target = self.root.join(path);
        let is_file = target.symlink_metadata().is_ok_and(|found| !found.is_dir());
        if !is_file || is_behind_link(self.root, path) {
            return Ok(());
        }
        fs::remove_file(&target).map_err(|error| failed("remove", path.as_ref(), &error))?;
        for folder in target.ancestors().skip(1) {
            if folder == self.root || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

/// A skill that is open in a view is a mount of its own, and no file can be renamed into that.
fn move_to(staged: &Path, place: &Path) -> io::Result<()> {
    match fs::rename(staged, place) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            let beside = place.with_added_extension(&super::HALF_WRITTEN[1..]);
            match staged.read_link() {
                Ok(target) => symlink(target, &beside)?,
                Err(_) => _ = fs::copy(staged, &beside)?,
            }
            fs::rename(beside, place)
        }
        renamed => renamed,
    }
}

fn create(path: &Path, file: &File) -> io::Result<()> {
    let permissions = match (file.mode, file.text()) {
        (Mode::Plain, _) => 0o666,
        (Mode::Executable, _) => 0o777,
        (Mode::Link, Some(target)) => return symlink(target, path),
        _ => {
            return Err(io::Error::other(
                "a submodule is changed with git, then signed",
            ));
        }
    };
    let mut options = platform::options(permissions);
    let mut out = options.write(true).create_new(true).open(path)?;
    out.write_all(file.bytes.as_deref().unwrap_or_default())?;
    out.sync_data()
}

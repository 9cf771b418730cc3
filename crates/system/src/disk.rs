//! Reading within a limit, and writing so that no file is ever half there.

use std::fs::{self, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::{limits, text};
use format::{File, Mode, RepoPath, RepoPathBuf};

pub fn failed(doing: &str, path: &Path, error: &io::Error) -> Error {
    let help = match error.kind() {
        io::ErrorKind::NotFound => "check the path",
        io::ErrorKind::StorageFull => "free some space, then run the command again",
        io::ErrorKind::ReadOnlyFilesystem => "run the command where that can be written",
        _ => "check the path and its permissions, then run the command again",
    };
    Error::input(format!("cannot {doing} {}: {error}", path.display())).help(help)
}

pub fn too_large(name: impl std::fmt::Display, limit: usize) -> Error {
    Error::input(format!(
        "{name} is over the limit of {}",
        limits::describe(limit)
    ))
    .help("split it, or move it away")
}

/// Options that never wait for the other end of a named pipe.
pub fn without_waiting() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    options
}

/// Reads a regular file.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let fail = |error| failed("read", path, &error);
    let file = without_waiting().read(true).open(path).map_err(fail)?;
    let metadata = file.metadata().map_err(fail)?;
    if !metadata.is_file() {
        return Err(
            Error::input(format!("{} is not a regular file", path.display())).help("name a file"),
        );
    }
    if metadata.len() > limit as u64 {
        return Err(too_large(path.display(), limit));
    }
    read_stream(file, path, limit, metadata.len() as usize)
}

pub fn read_if_there(path: &Path, limit: usize) -> Result<Option<Vec<u8>>> {
    path.exists().then(|| read(path, limit)).transpose()
}

/// Reads what the user named on the command line, which may be a pipe, or `-` for standard input.
pub fn read_argument(path: &Path, limit: usize) -> Result<Vec<u8>> {
    if path == Path::new("-") {
        read_stream(io::stdin().lock(), Path::new("standard input"), limit, 0)
    } else if path.is_file() {
        read(path, limit)
    } else {
        read_stream(
            fs::File::open(path).map_err(|error| failed("read", path, &error))?,
            path,
            limit,
            0,
        )
    }
}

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
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

/// Replaces one file in a single step. It follows a link, and keeps the permissions that were there.
pub fn replace(path: &Path, bytes: &[u8], new_permissions: u32) -> Result<()> {
    let path = crate::real_path(path);
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let permissions = fs::metadata(&path)
            .map_or(fs::Permissions::from_mode(new_permissions), |found| {
                found.permissions()
            });
        let mut file = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(&path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().map_err(|error| failed("write", &path, &error))
}

/// A temporary folder, which goes when it is dropped.
pub fn scratch() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("skill-patch-").tempdir();
    folder.map_err(|error| failed("write to", &std::env::temp_dir(), &error))
}

/// Waits until a file and its name are on the disk.
pub fn sync(path: &Path) -> Result<()> {
    let synced = path
        .ancestors()
        .take(2)
        .try_for_each(|place| fs::File::open(place)?.sync_all());
    synced.map_err(|error| failed("write", path, &error))
}

/// Adds one line to a log. Lines from parallel writers stay whole, since each is one appending write.
pub fn append_line(path: &Path, line: &str) -> Result<()> {
    let write = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        without_waiting()
            .create(true)
            .append(true)
            .open(path)?
            .write_all(format!("{line}\n").as_bytes())
    };
    write().map_err(|error| failed("write", path, &error))
}

/// Opens a file whose lock stands for the right to do something. The lock ends with the process.
pub fn lock_file(path: &Path) -> Result<fs::File> {
    let open = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        without_waiting().create(true).append(true).open(path)
    };
    open().map_err(|error| failed("lock", path, &error))
}

/// Changes to the work tree. All bytes reach the disk before the first file moves, so a full disk changes nothing;
/// then files move in the order given, which callers choose so that running a command again finishes it.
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

    pub fn set(&mut self, path: &RepoPath, file: Option<&File>) {
        self.steps.push((path.to_owned(), file.cloned()));
    }

    pub fn write(&mut self, path: &RepoPath, bytes: &[u8]) {
        self.set(path, Some(&File::new(Mode::Plain, bytes)));
    }

    /// The caller holds the repository's lock.
    pub fn commit(self) -> Result<()> {
        let staging = self.root.join(Self::STAGING);
        let _ = fs::remove_dir_all(&staging);
        let done = self.stage(&staging).and_then(|staged| {
            self.steps
                .iter()
                .zip(staged)
                .try_for_each(|((path, _), staged)| self.place(path, staged))
        });
        let _ = fs::remove_dir_all(&staging);
        done
    }

    fn stage(&self, staging: &Path) -> Result<Vec<Option<PathBuf>>> {
        let mut staged = Vec::new();
        for (number, (path, file)) in self.steps.iter().enumerate() {
            path.require_plain()?;
            let temporary = staging.join(number.to_string());
            let write = |file: &File| {
                fs::create_dir_all(staging)?;
                let permissions = match (file.mode, file.text()) {
                    (Mode::Plain, _) => 0o666,
                    (Mode::Executable, _) => 0o777,
                    (Mode::Link, Some(target)) => {
                        return std::os::unix::fs::symlink(target, &temporary);
                    }
                    _ => {
                        return Err(io::Error::other(
                            "a submodule is changed with git, then signed",
                        ));
                    }
                };
                let mut out = OpenOptions::new()
                    .write(true)
                    .create_new(true)
                    .mode(permissions)
                    .open(&temporary)?;
                out.write_all(file.bytes.as_deref().unwrap_or_default())?;
                out.sync_data()
            };
            file.as_ref()
                .map(write)
                .transpose()
                .map_err(|error| failed("write", path.as_ref(), &error))?;
            staged.push(file.is_some().then_some(temporary));
        }
        Ok(staged)
    }

    fn place(&self, path: &RepoPath, staged: Option<PathBuf>) -> Result<()> {
        let target = self.root.join(path);
        let mut folders = target
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.root);
        let linked = folders.clone().find(|folder| folder.is_symlink());
        let Some(staged) = staged else {
            if linked.is_none() && target.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                fs::remove_file(&target)
                    .map_err(|error| failed("remove", path.as_ref(), &error))?;
                let _ = folders.try_for_each(fs::remove_dir);
            }
            return Ok(());
        };
        if let Some(link) = linked {
            return Err(
                Error::refused(format!("{path} lies behind the link {}", link.display()))
                    .help("replace the link with a folder, or name the place that it leads to"),
            );
        }
        let created = folders.next().map_or(Ok(()), fs::create_dir_all);
        created
            .and_then(|()| fs::rename(staged, &target))
            .map_err(|error| failed("write", path.as_ref(), &error))
    }
}

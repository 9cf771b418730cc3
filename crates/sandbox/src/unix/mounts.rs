//! Laying the covers in a running sandbox, from outside it.
//!
//! Bubblewrap could mount most of them as it starts. But it cannot cover a link, nor put back the
//! mount that goes when someone outside replaces a file. So all are laid in this one way.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use rustix::process::getuid;
use serde::{Deserialize, Serialize};
use system::disk;

use crate::unix::cover::{Cover, Covers, folders_above};
use crate::unix::files::{is_folder, is_there, is_writable};
use crate::unix::session::Session;
use crate::unix::steps::Step;

const FILE: &str = "mounts";
const PROC: &str = "/proc";

#[derive(Serialize, Deserialize)]
struct Mount {
    source: PathBuf,
    target: PathBuf,
    is_writable: bool,
}

/// The namespaces of a running sandbox.
pub struct Namespace {
    user: File,
    mounts: File,
    table: File,
    /// Each folder that has been pinned, with its inode.
    pinned: BTreeSet<(PathBuf, u64)>,
    /// The source of the last mount on each path.
    laid: BTreeMap<PathBuf, PathBuf>,
}

impl Mount {
    /// `None` while there is nothing on the disk to mount it on.
    fn of(session: &Session, path: &Path, cover: &Cover) -> Option<Self> {
        let is_folder_on_disk = path.symlink_metadata().ok()?.is_dir();
        let copy = session.text_at(path);
        let source = match cover {
            Cover::Text if is_there(&copy) && is_folder(&copy) == is_folder_on_disk => copy,
            Cover::Text | Cover::Hidden => session.empty(is_folder_on_disk),
            Cover::ReadOnly | Cover::Open => path.to_owned(),
            Cover::Secret(own) | Cover::Copy(own) | Cover::Ours(own) => own.clone(),
        };
        Some(Self {
            source,
            target: path.to_owned(),
            is_writable: matches!(cover, Cover::Open | Cover::Secret(_) | Cover::Copy(_)),
        })
    }

    fn writable(source: &Path, target: &Path) -> Self {
        Self {
            source: source.to_owned(),
            target: target.to_owned(),
            is_writable: true,
        }
    }
}

impl Namespace {
    pub fn of(process: i32) -> Result<Self> {
        let open = |name| {
            let path = PathBuf::from(format!("/proc/{process}/{name}"));
            File::open(&path).map_err(|error| disk::failed("read", &path, &error))
        };
        Ok(Self {
            user: open("ns/user")?,
            mounts: open("ns/mnt")?,
            table: open("mountinfo")?,
            pinned: BTreeSet::new(),
            laid: BTreeMap::new(),
        })
    }

    /// A handle that wakes `poll` when a mount goes.
    pub fn table(&self) -> Option<File> {
        self.table.try_clone().ok()
    }

    /// Lays every cover, before the command starts.
    pub fn cover(&mut self, session: &Session, covers: &Covers) -> Result<()> {
        let mut mounts = pins(session, covers, self.newly_pinned(covers));
        // For root, bubblewrap covers parts of /proc. The kernel then refuses a new one to a sandbox
        // inside this, unless one with no mount on it lies somewhere. So one is buried in a folder.
        if let Some(all_views) = session.folder.parent().filter(|_| getuid().is_root()) {
            mounts.push(Mount::writable(&session.folder, all_views));
            mounts.push(Mount::writable(PROC.as_ref(), &all_views.join("nest")));
        }
        let all = covers.iter();
        mounts.extend(all.filter_map(|(path, cover)| Mount::of(session, path, cover)));
        self.lay(session, &mounts)
    }

    /// Lays the covers that are new, or that a change on the disk has taken away.
    pub fn mend(&mut self, session: &Session, covers: &Covers) -> Result<()> {
        let mut table = Vec::new();
        let read = self.table.rewind();
        read.and_then(|()| self.table.read_to_end(&mut table))
            .map_err(|error| disk::failed("read", "mountinfo".as_ref(), &error))?;
        let (mounted, mut lost) = (mount_points(&table), Vec::<Mount>::new());
        for mount in covers
            .iter()
            .filter_map(|(path, cover)| Mount::of(session, path, cover))
        {
            let is_buried = lost
                .iter()
                .any(|outer| mount.target.starts_with(&outer.target));
            let is_other = self.laid.get(&mount.target) != Some(&mount.source);
            if is_buried || is_other || !mounted.contains(&mount.target) {
                lost.push(mount);
            }
        }
        if lost.is_empty() {
            return Ok(());
        }
        let pins = self.newly_pinned(covers).into_iter();
        let pins = Vec::from_iter(pins.map(|folder| Mount::writable(folder, folder)));
        // A pin takes along the mounts that lie in its folder by then, so each is laid by itself.
        self.lay(session, &lost)?;
        pins.chunks(1).try_for_each(|pin| self.lay(session, pin))
    }

    fn newly_pinned<'a>(&mut self, covers: &'a Covers) -> Vec<&'a Path> {
        let mut folders = Vec::from_iter(folders_above(covers));
        folders.retain(|folder| {
            folder.parent().is_some_and(is_writable)
                && (folder.symlink_metadata()).is_ok_and(|found| {
                    found.is_dir() && self.pinned.insert((folder.to_path_buf(), found.ino()))
                })
        });
        folders
    }

    fn lay(&mut self, session: &Session, mounts: &[Mount]) -> Result<()> {
        session.save(FILE, &mounts);
        let mut step = Step::Mount.command(session)?;
        let handles = self.user.try_clone().and_then(|user| {
            step.stdin(user).stdout(self.mounts.try_clone()?);
            step.stderr(std::process::Stdio::piped()).output()
        });
        let output =
            handles.map_err(|error| disk::failed("run", "skill-patch".as_ref(), &error))?;
        if output.status.success() {
            let laid = mounts
                .iter()
                .map(|mount| (mount.target.clone(), mount.source.clone()));
            self.laid.extend(laid);
            return Ok(());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let first = said.lines().next().unwrap_or("a mount failed");
        Err(Error::refused(first.trim_start_matches("error: ")))
    }
}

/// The mounts that keep some folders from being renamed or removed.
///
/// A mount point cannot be either. But no file can be renamed across one, which `git mv` needs. So
/// the mount is made in a second view of the folder above, and that view is buried under a cover.
/// The cover lies in the same folder, so no sandbox that the command starts can leave it behind.
fn pins(session: &Session, covers: &Covers, folders: Vec<&Path>) -> Vec<Mount> {
    let is_grave = |path: &Path, cover: &Cover| {
        let is_outermost = !path.ancestors().skip(1).any(|up| covers.contains_key(up));
        is_outermost && matches!(cover, Cover::Text | Cover::Copy(_)) && is_folder(path)
    };
    let graves = covers.iter().filter(|(path, cover)| is_grave(path, cover));
    let mut graves = Vec::from_iter(graves.map(|(path, _)| path.as_path()));
    // A pin goes with its grave, which `git clean` or a switch outside can remove. Our state stays.
    graves.sort_by_key(|path| {
        (
            covers[*path] == Cover::Text,
            !path.ends_with(format::FOLDER),
        )
    });
    let (mut in_place, mut buried) = (Vec::new(), BTreeMap::<&Path, Vec<&Path>>::new());
    for folder in folders {
        let above = folder.parent().unwrap_or(folder);
        let near = graves.iter().find(|grave| grave.starts_with(above));
        match near.or(graves
            .first()
            .filter(|_| holds_only_instructions(folder, covers)))
        {
            Some(grave) => buried.entry(grave).or_default().push(folder),
            None => in_place.push(Mount::writable(folder, folder)),
        }
    }
    let mut mounts = in_place;
    for (grave, folders) in buried {
        let holds_all = |top: &&Path| {
            let mut above = folders.iter().filter_map(|folder| folder.parent());
            above.all(|above| above.starts_with(top))
        };
        let top = grave.ancestors().find(holds_all).unwrap_or(grave);
        mounts.push(Mount::writable(top, grave));
        let inner_first = folders.iter().rev();
        for inside in inner_first.filter_map(|folder| folder.strip_prefix(top).ok()) {
            mounts.push(Mount::writable(&session.empty(true), &grave.join(inside)));
        }
    }
    mounts
}

/// To swap such a folder gains no more than a new AGENTS.md beside it, which no mount can stop. So
/// any cover will do to bury its pin, and `git mv` goes on working in it.
fn holds_only_instructions(folder: &Path, covers: &Covers) -> bool {
    let names = format::clients::of_all(|places| places.instructions);
    let from = covers.range(folder.to_owned()..).map(|(path, _)| path);
    let mut inside = from.take_while(|path| path.starts_with(folder));
    inside.all(|path| names.iter().any(|name| path.ends_with(name)))
}

/// The mount points in a `mountinfo`, but for those whose last mount shows a file that is gone.
fn mount_points(table: &[u8]) -> BTreeSet<PathBuf> {
    let mut points = BTreeSet::new();
    for line in table.split(|byte| *byte == b'\n') {
        let mut fields = line.split(|byte| *byte == b' ').skip(3);
        match (fields.next(), fields.next()) {
            (Some(shown), Some(point)) if shown.ends_with(b"//deleted") => {
                points.remove(&unescaped(point));
            }
            (_, Some(point)) => _ = points.insert(unescaped(point)),
            _ => {}
        }
    }
    points
}

/// The kernel writes a space as `\040`.
fn unescaped(field: &[u8]) -> PathBuf {
    let mut parts = field.split(|byte| *byte == b'\\');
    let mut bytes = parts.next().unwrap_or_default().to_vec();
    for (digits, rest) in parts.filter_map(|part| part.split_at_checked(3)) {
        bytes.extend(u8::from_str_radix(&String::from_utf8_lossy(digits), 8));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// Joins the two namespaces that are its standard input and output, and lays the listed mounts.
#[cfg(target_os = "linux")]
pub fn lay_listed(session: &Session) -> Result<()> {
    use std::os::fd::AsFd;

    use rustix::fs::{CWD, StatVfsMountFlags, statvfs};
    use rustix::io::Errno;
    use rustix::mount::{MountFlags, MoveMountFlags, OpenTreeFlags};
    use rustix::mount::{mount_remount, move_mount, open_tree};
    use rustix::process::{Resource, getrlimit, setrlimit};
    use rustix::thread::move_into_link_name_space as join;

    let mounts: Vec<Mount> = session.load(FILE)?;
    let mut files = getrlimit(Resource::Nofile);
    files.current = files.maximum;
    // With too few handles, a mount fails below, and says so.
    let _ = setrlimit(Resource::Nofile, files);
    join(std::io::stdin().as_fd(), None)
        .and_then(|()| join(std::io::stdout().as_fd(), None))
        .map_err(|error| disk::failed("enter", "the sandbox".as_ref(), &error.into()))?;

    let take = |mount: &Mount| {
        let mut flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_SYMLINK_NOFOLLOW;
        flags.set(OpenTreeFlags::AT_RECURSIVE, mount.source != Path::new(PROC));
        open_tree(CWD, &mount.source, flags)
    };
    // One mount may bury the source of the next, so all are taken in hand first.
    let sources = Vec::from_iter(mounts.iter().map(take));
    for (mount, source) in mounts.iter().zip(sources) {
        let target = &mount.target;
        let laid = source.and_then(|source| {
            move_mount(
                source,
                "",
                CWD,
                target,
                MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH,
            )?;
            if mount.is_writable || target.is_symlink() {
                return Ok(());
            }
            // The kernel refuses a change that drops one of these.
            let kept =
                StatVfsMountFlags::NOSUID | StatVfsMountFlags::NODEV | StatVfsMountFlags::NOEXEC;
            let kept = MountFlags::from_bits_retain((statvfs(target)?.f_flag & kept).bits() as u32);
            mount_remount(target, MountFlags::BIND | MountFlags::RDONLY | kept, "")
        });
        match laid {
            // It has just gone from the disk, and is covered when it comes back.
            Ok(()) | Err(Errno::NOENT) => {}
            Err(error) => return Err(disk::failed("mount over", target, &error.into())),
        }
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
pub fn lay_listed(_: &Session) -> Result<()> {
    Err(Error::input("only Linux has such mounts"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mount_of_a_deleted_file_counts_as_lost_and_names_are_unescaped() {
        let table = b"1 0 8:1 /a /my\\040project/x ro - ext4 /dev/a rw\n\
            2 0 8:1 /b//deleted /gone ro - ext4 /dev/a rw\n";
        assert_eq!(
            mount_points(table),
            BTreeSet::from(["/my project/x".into()])
        );
    }
}

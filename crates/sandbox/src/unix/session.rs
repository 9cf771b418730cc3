//! The folder that holds one view's files, from its start to its end.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use checkout::{cache, home};
use git::Site;
use rustix::process::getuid;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use system::{disk, real_path};

pub use crate::launch::Opening;
use crate::unix::cover::{Cover, Covers};
use crate::unix::files::{make_folder, rewrite, written};

const SPEC: &str = "spec";

/// A work tree whose text is in the view.
#[derive(Serialize, Deserialize)]
pub struct Viewed {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The command works here. In any other, nothing on the disk is changed for the view's sake.
    pub is_worked_in: bool,
}

/// All that is settled at the start.
#[derive(Default, Serialize, Deserialize)]
pub struct Spec {
    pub viewed: Vec<Viewed>,
    pub opening: Opening,
    /// The covers that do not follow the text.
    pub fixed: Covers,
    /// The device and inode of each file that those hide.
    pub secrets: BTreeSet<(u64, u64)>,
}

pub struct Session {
    pub folder: PathBuf,
    pub spec: Spec,
}

impl Viewed {
    pub fn site(&self) -> Site {
        Site {
            root: self.root.clone(),
            git_dir: self.git_dir.clone(),
        }
    }
}

impl Session {
    pub fn create(mut spec: Spec) -> Result<Self> {
        let all = folder_for_all()?;
        let made = tempfile::Builder::new().prefix("").tempdir_in(&all);
        let folder = written(&all, made)?.keep();
        // No view can change another's files, and each has room for those that are started in it.
        let nest = folder.join("nest");
        make_private(&nest)?;
        make_folder(&nest.join(folder.file_name().unwrap_or_default()))?;
        spec.fixed.insert(all, Cover::Copy(nest));
        let own = Cover::Ours(folder.clone());
        spec.fixed.insert(folder.clone(), own);
        let session = Self { folder, spec };
        // Gpg passes over a folder for its sockets that others can enter, and then uses its home.
        let empty = session.empty(true);
        make_folder(&empty)?;
        let open_to_all = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        written(&empty, fs::set_permissions(&empty, open_to_all))?;
        rewrite(&session.empty(false), b"", false)?;
        let read_only = std::os::unix::fs::PermissionsExt::from_mode(0o444);
        written(&empty, fs::set_permissions(session.empty(false), read_only))?;
        session.save_spec();
        Ok(session)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let mut session = Self {
            folder: folder.to_owned(),
            spec: Spec::default(),
        };
        session.spec = session.load(SPEC)?;
        Ok(session)
    }

    pub fn save_spec(&self) {
        self.save(SPEC, &self.spec);
    }

    /// A file that could not be saved is an error when it is loaded.
    pub fn save(&self, name: &str, value: &impl Serialize) {
        cache::save(&self.file(name), value);
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        cache::load(&self.file(name)).ok_or_else(|| {
            let file = self.file(name);
            Error::input(format!("cannot read {}", file.display()))
                .help("see that there is space for it, then start the command again")
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Where the copy is of what the command finds at a full path.
    pub fn text_at(&self, path: &Path) -> PathBuf {
        self.file("text")
            .join(path.strip_prefix("/").unwrap_or(path))
    }

    pub fn empty(&self, is_folder: bool) -> PathBuf {
        self.file(if is_folder { "empty" } else { "empty-file" })
    }

    /// What is opened in a work tree.
    pub fn opening_in(&self, viewed: &Viewed) -> &Opening {
        match viewed.is_worked_in {
            true => &self.spec.opening,
            false => &Opening::Nothing,
        }
    }

    pub fn remove(&self) -> Result<()> {
        fs::remove_dir_all(&self.folder)
            .map_err(|error| disk::failed("remove", &self.folder, &error))
    }
}

pub fn make_private(folder: &Path) -> Result<()> {
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    written(folder, made)
}

/// Its path is short, as a socket's must be, and the same whatever TMPDIR says.
fn folder_for_all() -> Result<PathBuf> {
    let user = getuid().as_raw();
    let folder = match home::folder() {
        Some(home) if !scripts_run_in_tmp() => {
            real_path(&home.join(".cache")).join("skill-patch-views")
        }
        _ => real_path("/tmp".as_ref()).join(format!("skill-patch-views-{user}")),
    };
    make_private(&folder)?;
    let found = written(&folder, folder.symlink_metadata())?;
    if !found.is_dir() || found.uid() != user || found.mode() & 0o077 != 0 {
        let error = Error::input(format!("{} is not yours alone", folder.display()));
        return Err(error.help("have it removed, then run this again"));
    }
    Ok(folder)
}

/// A skill's scripts are run from the session's copy.
#[cfg(target_os = "linux")]
fn scripts_run_in_tmp() -> bool {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    statvfs("/tmp").is_ok_and(|found| !found.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

#[cfg(not(target_os = "linux"))]
fn scripts_run_in_tmp() -> bool {
    true
}

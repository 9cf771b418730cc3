//! The copy of `.bober` that agents see. The real one stays in the checkout, and takes back only
//! what a role is there to write.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use base::error::Result;
use base::limits::DOCUMENT_BYTES;
use bober::Bober;
use system::disk;
use walkdir::WalkDir;

use super::role::Role;
use crate::worktree::Workspace;

const SHOWN: [&str; 8] = [
    "specs",
    "contracts",
    "briefings",
    "handoffs",
    "eval-results",
    "docs",
    "principles.md",
    "progress.md",
];

/// The copy, and the files in it as they were handed to an agent.
pub struct Mirror {
    copy: Bober,
    role: Role,
    handed: BTreeMap<String, Vec<u8>>,
}

impl Mirror {
    pub fn hand_over(real: &Bober, workspace: &Workspace, role: Role) -> Result<Self> {
        let root = workspace.folder();
        workspace.hide_mirror(true)?;
        // What an earlier agent wrote here is not for the next one to read. A link just goes.
        let folder = root.join(bober::FOLDER);
        if folder.is_symlink() {
            remove(&folder)?;
        }
        for name in SHOWN {
            remove(&folder.join(name))?;
        }
        let copy = Bober { root };
        copy.write(".gitignore", "*\n")?;
        for name in ["specs", "contracts"] {
            copy.place(&format!("{name}/any"))?;
        }
        let handed = files(real, &SHOWN);
        for (name, bytes) in &handed {
            let path = copy.place(name)?;
            std::fs::write(&path, bytes).map_err(|error| disk::failed("write", &path, &error))?;
        }
        Ok(Self { copy, role, handed })
    }

    /// A file that the agent left alone is not copied, since the user may have edited the real one.
    pub fn take_back(&self, real: &Bober) -> Result<()> {
        for (name, bytes) in files(&self.copy, self.role.writes()) {
            if self.handed.get(&name) != Some(&bytes) {
                disk::replace(&real.place(&name)?, &bytes, 0o666)?;
            }
        }
        Ok(())
    }
}

/// The files at or below these names. A link, and a file that we could never read, is left out.
fn files(bober: &Bober, names: &[&str]) -> BTreeMap<String, Vec<u8>> {
    let (top, mut found) = (bober.path(""), BTreeMap::new());
    for name in names {
        let entries = WalkDir::new(top.join(name)).follow_root_links(false);
        for entry in entries.into_iter().flatten() {
            if entry.file_type().is_file()
                && let Ok(Some(name)) = entry.path().strip_prefix(&top).map(Path::to_str)
                && let Ok(bytes) = disk::read(entry.path(), DOCUMENT_BYTES)
            {
                found.insert(name.to_owned(), bytes);
            }
        }
    }
    found
}

fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path)) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(disk::failed("remove", path, &error))
        }
        _ => Ok(()),
    }
}

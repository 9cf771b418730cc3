//! The copy of `.bober` that agents see. The real one stays in the checkout, and takes back only
//! what a role is there to write.

use std::path::Path;

use base::error::Result;
use base::limits::DOCUMENT_BYTES;
use system::disk;

use super::agents::Role;
use super::workspace::Workspace;
use bober::Bober;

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

/// The files of some folders as they were handed to an agent.
pub struct Mirror {
    copy: Bober,
    returned: &'static [&'static str],
    handed: Vec<(String, Vec<u8>)>,
}

impl Mirror {
    pub fn hand_over(real: &Bober, workspace: &Workspace, role: Role) -> Result<Self> {
        let copy = Bober {
            root: workspace.folder(),
        };
        // What an earlier agent wrote here is not for the next one to read. A link just goes.
        let folder = copy.root.join(bober::FOLDER);
        workspace.hide_mirror(true)?;
        if folder.is_symlink() {
            remove(&folder);
        }
        for name in SHOWN {
            remove(&folder.join(name));
        }
        copy.write(".gitignore", "*\n")?;
        for name in ["specs", "contracts"] {
            copy.place(&format!("{name}/any"))?;
        }
        for (name, bytes) in files(real, &SHOWN) {
            let path = copy.place(&name)?;
            std::fs::write(&path, bytes).map_err(|error| disk::failed("write", &path, &error))?;
        }
        let returned: &[&str] = match role {
            Role::Planner => &["specs", "contracts"],
            Role::Curator => &["briefings"],
            Role::Documenter => &["docs"],
            Role::Generator | Role::Evaluator => &[],
        };
        let handed = files(&copy, returned);
        Ok(Self {
            copy,
            returned,
            handed,
        })
    }

    /// A file that the agent left alone is not copied, since the user may have edited the real one.
    pub fn take_back(&self, real: &Bober) -> Result<()> {
        for file in files(&self.copy, self.returned) {
            if self.handed.binary_search(&file).is_err() {
                disk::replace(&real.place(&file.0)?, &file.1, 0o666)?;
            }
        }
        Ok(())
    }
}

/// In order. A link is not followed.
fn files(bober: &Bober, names: &[&str]) -> Vec<(String, Vec<u8>)> {
    let top = bober.path("");
    let walk = |name: &&str| walkdir::WalkDir::new(top.join(name)).follow_root_links(false);
    let entries = names.iter().flat_map(walk).flatten();
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&top).ok()?.to_str()?.to_owned();
        Some((name, disk::read(entry.path(), DOCUMENT_BYTES).ok()?))
    };
    let mut found: Vec<_> = entries
        .filter(|it| it.file_type().is_file())
        .filter_map(read)
        .collect();
    found.sort();
    found
}

fn remove(path: &Path) {
    let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
}

//! Aiming a command at the run's tree, where the user's environment names their own checkout.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use system::{disk, real_path};

use super::workspace::Workspace;

/// Environment variables to set for a command.
pub type Variables = Vec<(OsString, OsString)>;

impl Workspace {
    /// The search paths, such as PATH, with each folder of the checkout replaced by the tree's own.
    pub fn search_paths(&self, tree: &Path) -> Result<Variables> {
        let mut variables = Vec::new();
        for (name, list) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if (text.ends_with("PATH") || text.ends_with("LIB")) && text != "PYTHONPATH" {
                let folders = split_paths(&list).map(|folder| self.moved(folder, tree));
                variables.push((name, joined(folders)?));
            }
        }
        Ok(variables)
    }

    /// What makes Python import from the tree. See `sitecustomize.py`.
    pub fn python_path(&self, tree: &Path) -> Result<Variables> {
        let folder = self.checkout.state("python");
        let source = include_bytes!("../sitecustomize.py");
        disk::replace(&folder.join("sitecustomize.py"), source, 0o666)?;
        let users = std::env::var_os("PYTHONPATH").filter(|list| !list.is_empty());
        let folders = std::iter::once(folder).chain(users.iter().flat_map(split_paths));
        // `commands.install` may have installed the agents' worktree.
        let others = [&self.root, &self.checkout.root].map(|copy| copy.as_os_str());
        let others = others.join("\n".as_ref());
        Ok(vec![
            ("PYTHONPATH".into(), joined(folders)?),
            ("SKILL_PIPELINE_TREE".into(), tree.into()),
            ("SKILL_PIPELINE_OTHER_COPIES".into(), others),
        ])
    }

    /// What the tree lacks, such as `.venv/bin`, is a tool of the user's, and stays.
    fn moved(&self, path: PathBuf, tree: &Path) -> PathBuf {
        let real = real_path(&path);
        match real.strip_prefix(&self.checkout.root) {
            Ok(inside) if path.is_absolute() && tree.join(inside).exists() => tree.join(inside),
            _ => path,
        }
    }
}

fn joined(folders: impl Iterator<Item = PathBuf>) -> Result<OsString> {
    join_paths(folders).map_err(|error| {
        let message = format!("the checks cannot be aimed at the run's tree: {error}");
        Error::input(message)
            .help("move the repository, or pipeline.worktreeFolder, to a path with no colon")
    })
}

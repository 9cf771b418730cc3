//! Aiming a command at the run's tree, where the user's environment names their own checkout.

use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use system::{disk, real_path};

use super::workspace::Workspace;

pub type Variables = Vec<(OsString, OsString)>;

impl Workspace {
    /// The search paths, such as PATH, with each folder of the checkout replaced by the tree's own.
    pub fn search_paths(&self, tree: &Path) -> Result<Variables> {
        let lists = std::env::vars_os().filter(|(name, _)| {
            let name = name.to_string_lossy();
            (name.ends_with("PATH") || name.ends_with("LIB")) && name != "PYTHONPATH"
        });
        let mut variables = Vec::new();
        for (name, list) in lists {
            variables.push((
                name,
                joined(split_paths(&list).map(|folder| self.moved(folder, tree)))?,
            ));
        }
        Ok(variables)
    }

    /// What makes Python import from the tree. See `sitecustomize.py`.
    pub fn python_path(&self, tree: &Path) -> Result<Variables> {
        let folder = self.checkout.state("python");
        let source = include_bytes!("sitecustomize.py");
        disk::replace(&folder.join("sitecustomize.py"), source, 0o666)?;
        let users = std::env::var_os("PYTHONPATH").filter(|list| !list.is_empty());
        let folders = [folder]
            .into_iter()
            .chain(users.iter().flat_map(split_paths));
        // `commands.install` may have installed the agents' worktree.
        let others = [&self.root, &self.checkout.root].map(|copy| copy.as_os_str());
        Ok(vec![
            ("PYTHONPATH".into(), joined(folders)?),
            ("SKILL_PIPELINE_TREE".into(), tree.into()),
            (
                "SKILL_PIPELINE_OTHER_COPIES".into(),
                others.join("\n".as_ref()),
            ),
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
        Error::input(format!(
            "the checks cannot be aimed at the run's tree: {error}"
        ))
        .help("move the repository, or pipeline.worktreeFolder, to a path with no colon")
    })
}

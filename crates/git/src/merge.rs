//! What a merge would give. Git itself works that out, as a forge does: libgit2 does not follow a
//! folder that was renamed, and so would judge other files than those that land.

use std::collections::BTreeMap;

use base::error::Result;
use format::RepoPathBuf;
use gate::{Overlay, Snapshot};
use system::disk;

use crate::errors::failure;
use crate::{CommitId, Git, Repo, Tree, TreeId};

impl Repo {
    /// What merging `tip` into `base` would give. Where they conflict, it has the tip's file.
    pub fn merged(&self, base: CommitId, tip: CommitId) -> Result<Box<dyn Snapshot + '_>> {
        let theirs = self.tree_of(Some(tip))?;
        if self.is_ancestor(base, tip) {
            return Ok(Box::new(theirs));
        }
        let answer = self.try_merge(base, tip)?;
        let (tree, in_conflict) = answer.split_once('\0').unwrap_or((&answer, ""));
        let merged = Tree::new(self, Some(tree.parse::<TreeId>()?.0));
        let mut chosen = BTreeMap::new();
        for path in in_conflict.split_terminator('\0').map(RepoPathBuf::new) {
            // Git may have moved a file to where the tip has none. It would land there.
            if let Some(entry) = theirs.entry(&path)? {
                chosen.insert(path, Some(entry));
            }
        }
        if chosen.is_empty() {
            return Ok(Box::new(merged));
        }
        Ok(Box::new(Overlay::new(merged, chosen)))
    }

    /// Git's answer: the merged tree, then the paths in conflict. The new objects go to a
    /// temporary folder, so that a read-only repository can be verified.
    ///
    /// Git runs in that folder too. In the work tree it would obey a `.gitattributes`, which a
    /// server does not read, and could find a conflict where the server's merge changes a skill.
    fn try_merge(&self, base: CommitId, tip: CommitId) -> Result<String> {
        let scratch = disk::scratch()?;
        let own = self.site().common_dir().join("objects");
        let alternates = scratch.path().join("info/alternates");
        disk::replace(&alternates, own.as_os_str().as_encoded_bytes(), 0o600)?;
        let question = format!(
            "merge-tree --write-tree --allow-unrelated-histories --name-only --no-messages -z {base} {tip}"
        );
        let command = Git::new(scratch.path(), &Vec::from_iter(question.split(' ')))
            .env("GIT_DIR", &self.site().git_dir)
            .env("GIT_WORK_TREE", scratch.path())
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", scratch.path());
        let output = command.output(b"")?;
        let has_conflicts = output.status.code() == Some(1) && !output.stdout.is_empty();
        if !has_conflicts {
            let help = "judging a merge needs git 2.38 or later; or merge it, and judge BASE..TIP";
            command.printed(&output).map_err(|error| error.help(help))?;
        }
        let objects = self.git.odb().map_err(failure)?;
        objects
            .add_disk_alternate(&scratch.path().to_string_lossy())
            .map_err(failure)?;
        self.scratch.borrow_mut().push(scratch);
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

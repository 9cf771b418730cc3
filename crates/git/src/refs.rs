//! Branches, and other names for commits.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::limits;
use format::{FOLDER, ProposalName};
use git2::ErrorCode;
use serde::{Deserialize, Serialize};
use system::disk;

use crate::errors::failure;
use crate::{CommitId, Repo};

/// Git follows a symbolic ref no further than this.
const MOST_SYMBOLIC_REFS: usize = 5;

/// A branch, by the name that a person would give to git.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub tip: CommitId,
}

pub fn is_valid_branch_name(name: &str) -> bool {
    git2::Branch::name_is_valid(name) == Ok(true)
}

impl Repo {
    /// The commit that is checked out, unless there is none yet.
    pub fn head(&self) -> Result<Option<CommitId>> {
        match self.git.refname_to_id("HEAD") {
            Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => {
                Ok(None)
            }
            found => Ok(Some(CommitId(found.map_err(failure)?))),
        }
    }

    /// The commits that are being merged into HEAD.
    pub fn merge_heads(&self) -> Result<Vec<CommitId>> {
        let path = self.site().git_dir.join("MERGE_HEAD");
        let heads = disk::read_if_there(&path, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
        let heads = String::from_utf8_lossy(&heads);
        heads.lines().map(|line| self.commit_named(line)).collect()
    }

    pub fn commit_named(&self, revision: &str) -> Result<CommitId> {
        // A stand-in has no reflog and no upstream branches, so git reads the name.
        let question = ["rev-parse", "--verify", "--end-of-options", revision];
        let is_id = revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let needs_git = self.stand_in.is_some() && !is_id;
        let id = needs_git.then(|| self.ask(&question, "").ok()).flatten();
        let object = self
            .git
            .revparse_single(id.as_deref().map_or(revision, str::trim));
        let commit = object.and_then(|object| object.peel_to_commit());
        commit.map(|commit| CommitId(commit.id())).map_err(|_| {
            Error::input(format!("\"{revision}\" names no commit here"))
                .help("check the spelling; in a shallow clone, fetch it: git fetch --unshallow")
        })
    }

    /// The commit that an object is, or that it tags. A tag may also name a tree or a blob.
    pub fn commit_behind(&self, id: &str) -> Result<Option<CommitId>> {
        let object = self.git.revparse_single(id).map_err(failure)?;
        match object.peel_to_commit() {
            Ok(commit) => Ok(Some(CommitId(commit.id()))),
            Err(error) if matches!(error.code(), ErrorCode::Peel | ErrorCode::InvalidSpec) => {
                Ok(None)
            }
            Err(error) => Err(failure(error)),
        }
    }

    /// The commit of a ref that is given by its full name.
    pub fn tip_of(&self, reference: &str) -> Option<CommitId> {
        self.git.refname_to_id(reference).ok().map(CommitId)
    }

    /// The full name of the ref that a ref stands for: its own, unless it is symbolic.
    pub fn ref_behind(&self, reference: &str) -> String {
        if self.stand_in.is_some() {
            let target = self.ask(&["symbolic-ref", "--quiet", "--", reference], "");
            return target.map_or_else(|_| reference.to_owned(), |name| name.trim().to_owned());
        }
        let chain = std::iter::successors(Some(reference.to_owned()), |name| self.target_of(name));
        let last = chain.take(1 + MOST_SYMBOLIC_REFS).last();
        last.unwrap_or_else(|| reference.to_owned())
    }

    /// `None` for a ref that is not there, or is not symbolic.
    fn target_of(&self, reference: &str) -> Option<String> {
        let found = self.git.find_reference(reference).ok()?;
        Some(String::from_utf8_lossy(found.symbolic_target_bytes()?).into_owned())
    }

    /// The branches below a prefix such as `refs/heads/`, named without it.
    pub fn branches_in(&self, prefix: &str) -> Result<Vec<Branch>> {
        let mut branches = Vec::new();
        let references = self.git.references_glob(&format!("{prefix}*"));
        for reference in references.map_err(failure)? {
            let reference = reference.map_err(failure)?;
            let name = String::from_utf8_lossy(reference.name_bytes());
            if let (Some(name), Ok(commit)) =
                (name.strip_prefix(prefix), reference.peel_to_commit())
            {
                let (name, tip) = (name.to_owned(), CommitId(commit.id()));
                branches.push(Branch { name, tip });
            }
        }
        Ok(branches)
    }

    /// Every local and remote-tracking branch.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        let mut branches = self.branches_in("refs/heads/")?;
        branches.extend(self.branches_in("refs/remotes/")?);
        Ok(branches)
    }

    /// The branch that `origin` calls its default, or else `main` and `master`: there, and here.
    /// For a bare repository it is the one that HEAD names.
    pub fn default_branches(&self) -> Vec<Branch> {
        let stated = self.stated_default_branch();
        let names = stated
            .as_deref()
            .map_or(vec!["main", "master"], |name| vec![name]);
        let mut branches = Vec::new();
        for name in names {
            branches.extend(self.branch("refs/remotes/", format!("origin/{name}")));
            branches.extend(self.branch("refs/heads/", name.to_owned()));
        }
        branches
    }

    fn stated_default_branch(&self) -> Option<String> {
        if self.is_bare()
            && let own = self.ref_behind("HEAD")
            && let Some(name) = own.strip_prefix("refs/heads/")
            && self.tip_of(&own).is_some()
        {
            return Some(name.to_owned());
        }
        let stated = self.ref_behind("refs/remotes/origin/HEAD");
        let name = stated.strip_prefix("refs/remotes/origin/")?;
        (name != "HEAD").then(|| name.to_owned())
    }

    fn branch(&self, prefix: &str, name: String) -> Option<Branch> {
        let tip = self.tip_of(&format!("{prefix}{name}"))?;
        Some(Branch { name, tip })
    }

    /// The names in the proposals folder of every local and remote-tracking branch.
    pub fn proposals_on_branches(&self) -> Result<Vec<ProposalName>> {
        let mut names = Vec::new();
        let mut seen = HashSet::new();
        for branch in self.git.branches(None).map_err(failure)? {
            let tree = branch.map_err(failure)?.0.get().peel_to_tree();
            let Ok(folder) = tree.and_then(|tree| tree.get_path(FOLDER.as_ref())) else {
                continue;
            };
            if seen.insert(folder.id())
                && let Ok(folder) = self.git.find_tree(folder.id())
            {
                for file in &folder {
                    let name = String::from_utf8_lossy(file.name_bytes());
                    names.extend(ProposalName::of_file(&name));
                }
            }
        }
        Ok(names)
    }
}

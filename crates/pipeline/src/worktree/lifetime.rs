//! Making a run's worktrees, putting one on a branch, and removing them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::slug;
use bober::Bober;
use bober::config::{self, Config};
use format::{Digest, RepoPathBuf};
use git::{Git, Repo, Site};
use system::{disk, real_path, terminal, variable};

use super::workspace::Workspace;

/// Git keeps one of these as the reason for a worktree's lock. It tells ours from the user's.
const FOR_AGENTS: &str = "skill-pipeline works here";
const FOR_CHECKS: &str = "skill-pipeline checks here";

/// One of the repository's worktrees, as git lists it.
#[derive(Default)]
struct Listed {
    path: PathBuf,
    branch: String,
    lock_reason: String,
}

impl Listed {
    fn parse(block: &str) -> Self {
        let mut listed = Self::default();
        for line in block.lines() {
            match line.split_once(' ') {
                Some(("worktree", path)) => listed.path = path.into(),
                Some(("branch", name)) => listed.branch = name.into(),
                Some(("locked", reason)) => listed.lock_reason = reason.into(),
                _ => {}
            }
        }
        listed
    }

    fn is_ours(&self) -> bool {
        [FOR_AGENTS, FOR_CHECKS].contains(&self.lock_reason.as_str())
    }
}

/// The user's checkout that a project lies in, if a run can branch from it.
pub fn checkout_of(bober: &Bober) -> Result<Site> {
    let site = Site::of(&bober.root).ok_or_else(Repo::not_found)?;
    // Git and the agents would follow these out of the run's worktree, to the user's own files.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        if variable(name).is_some() {
            let message = format!("{name} is set, which would aim the agents at your checkout");
            return Err(Error::refused(message).help(format!("unset {name}, and run it again")));
        }
    }
    if Repo::open(&site.root)?.head()?.is_none() {
        let error = Error::refused("this repository has no commit to branch from");
        return Err(error.help("make one: git commit --allow-empty -m Start"));
    }
    Ok(site)
}

/// Inside the checkout, the user's tools would find it. Inside `.git`, Claude Code may not write.
fn place_for(checkout: &Path, config: &Config) -> PathBuf {
    let state = match (variable("XDG_STATE_HOME"), variable("HOME")) {
        (Some(state), _) => PathBuf::from(state),
        (None, Some(home)) => Path::new(&home).join(".local/state"),
        (None, None) => std::env::temp_dir(),
    };
    let parent = match &config.pipeline.worktree_folder {
        Some(folder) => checkout.join(folder),
        None => state.join("skill-pipeline"),
    };
    let name = checkout.file_name().unwrap_or_default().to_string_lossy();
    let hash = Digest::of(checkout.as_os_str().as_encoded_bytes()).to_string();
    real_path(&parent).join(format!("{}-{hash:.8}", slug(&name, 6, 40)))
}

impl Workspace {
    /// The agents' worktree, before it is made. The litter is what a killed run left in it.
    pub fn new(
        checkout: Site,
        bober: &Bober,
        config: &Config,
        litter: BTreeSet<RepoPathBuf>,
    ) -> Self {
        Self {
            root: place_for(&checkout.root, config),
            project: checkout.relative(&bober.root).unwrap_or_default(),
            checkout,
            litter,
        }
    }

    /// Makes the agents' worktree, at the commit that the user has checked out.
    pub fn open(&mut self, config: &Config) -> Result<()> {
        self.close("changes left by a run that was cut short")?;
        self.litter.clear();
        self.add(FOR_AGENTS, "HEAD")?;
        self.furnish(config)?;
        self.copy_hooks()
    }

    /// Makes a worktree for the checks, at this one's HEAD. Its path is the same each time, so that
    /// a build cache that lies elsewhere can serve.
    pub fn add_for_checks(&self) -> Result<Self> {
        let mut root = self.root.clone().into_os_string();
        root.push("-checks");
        let tree = self.at(root.as_ref());
        tree.add(FOR_CHECKS, &self.head()?.to_string())?;
        Ok(tree)
    }

    fn add(&self, reason: &str, commit: &str) -> Result<()> {
        let (place, file) = (self.root.to_string_lossy(), config::FILE);
        let add = [
            "worktree", "add", "--quiet", "--detach", "--lock", "--reason", reason, &place, commit,
        ];
        let help = format!("clear {place}, or name another pipeline.worktreeFolder in {file}");
        self.users().git(&add).map_err(|error| error.help(help))?;
        self.require_own()?;
        let folder = self.folder();
        std::fs::create_dir_all(&folder)
            .map_err(|error| disk::failed("create", &folder, &error))?;
        self.fetch_submodules();
        Ok(())
    }

    /// Removes every worktree of ours, after setting aside what is uncommitted in the agents'.
    pub fn close(&self, why: &str) -> Result<()> {
        for listed in self.list()?.into_iter().filter(Listed::is_ours) {
            let left = self.at(&listed.path);
            left.repair();
            // One whose checkout was cut short has no index, and no work in it.
            let site = left.require_own();
            let has_index = site.is_ok_and(|site| site.git_dir.join("index").exists());
            if has_index && listed.lock_reason == FOR_AGENTS {
                left.claim_ignored_work()?;
                left.keep_aside(left.head()?, why)?;
            }
            left.remove()?;
        }
        Ok(())
    }

    pub fn remove(&self) -> Result<()> {
        self.repair();
        let place = self.root.to_string_lossy();
        self.in_checkout(&["worktree", "remove", "--force", "--force", &place])?;
        Ok(())
    }

    /// The repository may have moved, or a command may have damaged the link to it.
    fn repair(&self) {
        if self.root.exists() && self.require_own().is_err() {
            // Git reports what it has mended as a failure.
            let _ = self.in_checkout(&["worktree", "repair", &self.root.to_string_lossy()]);
        }
    }

    /// Runs git in the user's checkout, for housekeeping that none of their hooks should see.
    fn in_checkout(&self, arguments: &[&str]) -> Result<String> {
        Git::new(&self.checkout.root, arguments).run()
    }

    fn list(&self) -> Result<Vec<Listed>> {
        let listing = self.in_checkout(&["worktree", "list", "--porcelain"])?;
        Ok(listing.split("\n\n").map(Listed::parse).collect())
    }

    /// Whether one of the user's worktrees is on this branch. Moving it would change theirs.
    pub fn is_with_user(&self, branch: &str) -> Result<bool> {
        let (all, name) = (self.list()?, format!("refs/heads/{branch}"));
        Ok(all.iter().any(|one| !one.is_ours() && one.branch == name))
    }

    /// A run of format 1 worked in the checkout, and left it on its branch. This changes no file.
    pub fn release_from_checkout(&self, branch: &str) -> Result<()> {
        if self.users().branch()? == branch {
            self.in_checkout(&["update-ref", "--no-deref", "-m", FOR_AGENTS, "HEAD", "HEAD"])?;
            let message =
                format!("an earlier release left your checkout on {branch}, so it is now detached");
            let warning = Error::refused(message)
                .note("its files are as they were, and the run needs none of them")
                .help("before you commit there, go back to your own branch: git switch -");
            terminal::warn(&warning);
        }
        Ok(())
    }

    /// Makes the branch if it is new, and brings it up to here if all of it has been merged.
    pub fn switch(&self, branch: &str) -> Result<()> {
        self.require_own()?;
        let how: &[&str] = if self.has_own_commits(branch) {
            &["--no-guess"]
        } else {
            &["--no-track", "-C"]
        };
        self.hide_mirror(false)?;
        let switch = [&["switch", "--quiet", "--discard-changes"], how, &[branch]].concat();
        let help = "if you are rebasing or bisecting it, finish that, then: skill-pipeline run";
        self.git(&switch).map_err(|error| error.help(help))?;
        self.fetch_submodules();
        Ok(())
    }

    fn fetch_submodules(&self) {
        let update = ["submodule", "update", "--quiet", "--init", "--recursive"];
        if self.root.join(".gitmodules").exists()
            && let Err(error) = self.git(&update)
        {
            terminal::warn(&error.note("the run goes on without the submodules"));
        }
    }
}

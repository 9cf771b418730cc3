//! Making and removing the worktree that a run has to itself. The user's checkout is only read.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text;
use checkout::Site;
use format::Digest;
use git::CommitId;
use git::{Git, ask_git, run_git};
use system::terminal;
use system::{disk, real_path, variable};

use super::workspace::Workspace;
use bober::config::{self, Config};

/// Git keeps this as the reason for the worktree's lock. It tells ours from the user's.
const MARK: &str = "skill-pipeline works here";
const CHECKS_MARK: &str = "skill-pipeline checks here";
const TRUNKS: [&str; 2] = ["main", "master"];

/// One of the repository's worktrees, as git lists it.
struct Listed {
    path: PathBuf,
    branch: Option<String>,
    is_ours: bool,
    /// It is for the checks, so nothing in it is work.
    is_for_checks: bool,
}

fn list(checkout: &Site) -> Result<Vec<Listed>> {
    let listing = ask_git(&checkout.root, &["worktree", "list", "--porcelain"], "")?;
    let listed = |block: &str| {
        let value = |key: &str| block.lines().find_map(|line| line.strip_prefix(key));
        Some(Listed {
            path: value("worktree ")?.into(),
            branch: value("branch refs/heads/").map(str::to_owned),
            is_ours: matches!(value("locked "), Some(MARK | CHECKS_MARK)),
            is_for_checks: value("locked ") == Some(CHECKS_MARK),
        })
    };
    Ok(listing.split("\n\n").filter_map(listed).collect())
}

/// Inside the checkout, the user's tools would find it. Inside `.git`, Claude Code may not write.
pub fn place_for(checkout: &Site, config: &Config) -> PathBuf {
    let state = variable("XDG_STATE_HOME").map(PathBuf::from);
    let state = state.or_else(|| Some(Path::new(&variable("HOME")?).join(".local/state")));
    let usual = state
        .unwrap_or_else(std::env::temp_dir)
        .join("skill-pipeline");
    let configured = config.pipeline.worktree_folder.as_ref();
    let parent = configured.map_or(usual, |folder| checkout.root.join(folder));
    let name = checkout
        .root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let hash = Digest::of(checkout.root.as_os_str().as_encoded_bytes()).to_string();
    real_path(&parent).join(format!("{}-{hash:.8}", text::slug(&name, 6, 40)))
}

impl Workspace {
    /// Makes the worktree, at the commit that the user has checked out.
    pub fn open(&mut self, config: &Config) -> Result<()> {
        self.close("changes left by a run that was cut short")?;
        self.litter.clear();
        self.add(MARK, "HEAD")?;
        self.furnish(config)?;
        self.copy_hooks()
    }

    pub fn add_for_checks(&self, commit: &CommitId) -> Result<()> {
        self.add(CHECKS_MARK, &commit.to_string())
    }

    fn add(&self, mark: &str, commit: &str) -> Result<()> {
        let place = self.root.to_string_lossy();
        let add = [
            "worktree", "add", "--quiet", "--detach", "--lock", "--reason", mark, &place, commit,
        ];
        let adding = Git::new(&self.checkout.root, &add).with_hooks();
        adding.run().map_err(|error| {
            let file = config::FILE;
            error.help(format!(
                "clear {place}, or name another pipeline.worktreeFolder in {file}"
            ))
        })?;
        self.require_own()?;
        let folder = self.folder();
        std::fs::create_dir_all(&folder).map_err(|it| disk::failed("create", &folder, &it))?;
        self.fetch_submodules();
        Ok(())
    }

    /// Removes any worktree of ours, after setting aside what is uncommitted there. The caller
    /// holds the run's lock, so no other run is using it.
    pub fn close(&self, why: &str) -> Result<()> {
        for listed in list(&self.checkout)?
            .into_iter()
            .filter(|listed| listed.is_ours)
        {
            let left = self.at(&listed.path);
            left.repair();
            // One whose checkout was cut short has no index, and no work in it.
            let has_index = left
                .site()
                .is_ok_and(|site| site.git_dir.join("index").exists());
            if has_index && !listed.is_for_checks {
                left.claim_ignored_work()?;
                left.keep_aside(&left.head()?, why)?;
            }
            left.remove_worktree()?;
        }
        Ok(())
    }

    /// The repository may have moved, or a command may have damaged the link to it.
    fn repair(&self) {
        if self.root.exists() && self.require_own().is_err() {
            // Git reports what it has mended as a failure.
            let _ = run_git(
                &self.checkout.root,
                &["worktree", "repair", &self.root.to_string_lossy()],
            );
        }
    }

    pub fn remove_worktree(&self) -> Result<()> {
        self.repair();
        let place = self.root.to_string_lossy();
        run_git(
            &self.checkout.root,
            &["worktree", "remove", "--force", "--force", &place],
        )
        .map(drop)
    }

    /// Whether one of the user's worktrees is on this branch. Moving it would change theirs.
    pub fn is_with_user(&self, branch: &str) -> Result<bool> {
        let mut all = list(&self.checkout)?.into_iter();
        Ok(all.any(|it| !it.is_ours && it.branch.as_deref() == Some(branch)))
    }

    /// Runs used to work in the checkout, and left it on their branch. This changes no file.
    pub fn release_from_checkout(&self, branch: &str) -> Result<()> {
        let root = &self.checkout.root;
        if run_git(root, &["branch", "--show-current"])?.trim() == branch {
            run_git(
                root,
                &["update-ref", "--no-deref", "-m", MARK, "HEAD", "HEAD"],
            )?;
            let message =
                format!("an earlier release left your checkout on {branch}, so it is now detached");
            let warning = Error::refused(message)
                .note("its files are as they were, and the run needs none of them");
            terminal::warn(
                &warning.help("before you commit there, go back to your own branch: git switch -"),
            );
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

pub fn require_feature_branch(branch: &str) -> Result<()> {
    if TRUNKS.contains(&branch) || !git::is_valid_branch_name(branch) {
        let file = config::FILE;
        let help = format!("set generator.branchPattern in {file}, like bober/{{feature-name}}");
        return Err(Error::input(format!("\"{branch}\" cannot be the feature branch")).help(help));
    }
    Ok(())
}

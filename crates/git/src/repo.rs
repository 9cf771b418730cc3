//! An open repository.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use base::error::{Error, Result};
use format::{Paths, Record, RepoPathBuf};
use gate::ObjectId;
use git2::{ErrorCode, Index, Odb, Oid, Repository, RepositoryOpenFlags};
use tempfile::TempDir;

use crate::errors::failure;
use crate::folder::RecentFolders;
use crate::stand_in::{self, StandIn};
use crate::tree::Files;
use crate::{Git, SharedObjects, Site};

/// A git repository, with what has been read from it.
pub struct Repo {
    pub(crate) git: Repository,
    site: Site,
    /// The temporary git directory that `git` reads, where libgit2 cannot open the real one.
    pub(crate) stand_in: Option<TempDir>,
    /// How many objects have been read.
    pub(crate) reads: Cell<usize>,
    /// The handle of a long walk, which `objects.rs` explains. Most hook calls never need one.
    pub(crate) passing_handle: RefCell<Option<Odb<'static>>>,
    /// The records that have been parsed, by their paths and their bytes' ids.
    pub(crate) records: RefCell<HashMap<(RepoPathBuf, ObjectId), Arc<Record>>>,
    pub(crate) folders: RefCell<RecentFolders>,
    /// One verdict searches the same tree several times.
    pub(crate) last_searched: Cell<Option<(Option<Oid>, Files)>>,
    /// Objects that have been read from other repositories too.
    pub(crate) shared: Option<Arc<SharedObjects>>,
    /// The tree of each commit that has been read.
    pub(crate) trees: RefCell<HashMap<Oid, Oid>>,
    /// The folders that hold the objects of trial merges.
    pub(crate) scratch: RefCell<Vec<TempDir>>,
    pub(crate) is_sparse: OnceCell<bool>,
    /// The files and folders that a sparse checkout leaves out.
    pub(crate) left_out: OnceCell<Result<Paths>>,
    /// Whether a partial clone has been sent for its history's objects.
    pub(crate) has_fetched: Cell<bool>,
}

impl Repo {
    pub fn open(root: &Path) -> Result<Self> {
        system::watchdog::start();
        let flags = RepositoryOpenFlags::NO_SEARCH;
        Self::new(root, Repository::open_ext(root, flags, None::<&OsStr>))
    }

    /// The repository of a site. For a folder with no git it is an empty one, made for the moment.
    pub fn of(site: &Site) -> Result<Self> {
        if site.has_git() {
            return Self::open(&site.root);
        }
        system::watchdog::start();
        let folder = system::disk::scratch()?;
        let mut git = Repository::init_bare(folder.path()).map_err(failure)?;
        git.set_workdir(&site.root, false).map_err(failure)?;
        Ok(Self {
            site: site.clone(),
            stand_in: Some(folder),
            ..Self::new(&site.root, Ok(git))?
        })
    }

    /// Opens the repository that git would use here, with a hook's index and quarantined objects.
    /// It may be bare.
    pub fn from_environment() -> Result<Self> {
        Self::if_any()?.ok_or_else(Self::not_found)
    }

    /// The same where there may be none.
    pub fn if_any() -> Result<Option<Self>> {
        match Repository::open_from_env() {
            Err(error) if is_absent(Path::new("."), &error) => Ok(None),
            opened => Self::new(Path::new("."), opened.and_then(with_top_here)).map(Some),
        }
    }

    fn new(start: &Path, opened: std::result::Result<Repository, git2::Error>) -> Result<Self> {
        let (git, site, stand_in) = match opened {
            Ok(git) => {
                let root = git.workdir().unwrap_or(git.path()).components().collect();
                let git_dir = git.path().components().collect();
                (git, Site { root, git_dir }, None)
            }
            Err(error) if is_absent(start, &error) => return Err(failure(error)),
            Err(error) => {
                let StandIn { git, site, folder } = stand_in::open(start, error)?;
                (git, site, Some(folder))
            }
        };
        // Libgit2 would read the index to look up attributes, and fail on a split or sparse one.
        let mut no_index = Index::new_ext(git.object_format()).map_err(failure)?;
        git.set_index(&mut no_index).map_err(failure)?;
        Ok(Self {
            git,
            site,
            stand_in,
            reads: Cell::new(0),
            passing_handle: RefCell::default(),
            records: RefCell::default(),
            folders: RefCell::default(),
            last_searched: Cell::new(None),
            shared: None,
            trees: RefCell::default(),
            scratch: RefCell::default(),
            is_sparse: OnceCell::new(),
            left_out: OnceCell::new(),
            has_fetched: Cell::new(false),
        })
    }

    pub fn not_found() -> Error {
        if Repository::open_from_env().is_ok_and(|git| git.is_bare()) {
            return Self::needs_work_tree();
        }
        Error::input("this folder is not in a git repository")
            .help("go to your project, or run: git init")
    }

    pub fn needs_work_tree() -> Error {
        Error::input("this repository is bare, and the command needs a work tree")
            .help("run it in a clone or a worktree; to see the worktrees: git worktree list")
    }

    /// Its folders. A bare repository's top is its git directory.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// Whether it has temporary files, which go only when it is dropped.
    pub fn has_scratch_files(&self) -> bool {
        self.stand_in.is_some() || !self.scratch.borrow().is_empty()
    }

    pub fn is_bare(&self) -> bool {
        self.git.is_bare()
    }

    pub fn is_shallow(&self) -> bool {
        self.git.is_shallow()
    }

    /// A command of the git program, for this repository.
    pub fn command(&self, arguments: &[&str]) -> Git {
        let command = Git::new(&self.site.root, arguments);
        if !self.site.has_git() {
            let command = command.env("GIT_DIR", self.git.path());
            return command.env("GIT_WORK_TREE", &self.site.root);
        }
        // A hook is given this as a path from its own folder, which need not be the top.
        match std::env::var_os("GIT_DIR") {
            Some(_) => command.env("GIT_DIR", &self.site.git_dir),
            None => command,
        }
    }

    /// Puts a question to the git program.
    pub fn ask(&self, arguments: &[&str], input: &str) -> Result<String> {
        self.command(arguments).ask(input)
    }

    /// A setting that is true or false. Git itself refuses to run with one that is neither.
    pub fn flag(&self, name: &str) -> Option<bool> {
        self.git.config().and_then(|all| all.get_bool(name)).ok()
    }

    pub fn setting(&self, name: &str) -> Option<String> {
        self.git.config().and_then(|all| all.get_string(name)).ok()
    }

    /// Every value of the settings whose names match a regular expression.
    pub fn settings_matching(&self, pattern: &str) -> Result<Vec<String>> {
        let config = self.git.config().map_err(failure)?;
        let mut entries = config.entries(Some(pattern)).map_err(failure)?;
        let mut values = Vec::new();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(failure)?;
            values.push(match entry.has_value() {
                true => String::from_utf8_lossy(entry.value_bytes()).into_owned(),
                false => "true".to_owned(),
            });
        }
        Ok(values)
    }
}

/// Libgit2 also finds no repository where `.git/commondir` is spelled `.`, as a sandbox leaves it.
fn is_absent(start: &Path, error: &git2::Error) -> bool {
    let site = || Site::of(&system::real_path(start));
    error.code() == ErrorCode::NotFound
        && site().is_none_or(|site| !site.git_dir.join("commondir").exists())
}

/// Given a git directory that lies apart, libgit2 takes its parent for the top. Git starts a hook at the real one.
fn with_top_here(mut git: Repository) -> std::result::Result<Repository, git2::Error> {
    let here = Site::at(&system::real_path(Path::new(".")));
    let same =
        here.filter(|site| system::real_path(&site.git_dir) == system::real_path(git.path()));
    if let Some(site) =
        same.filter(|_| !git.is_bare() && std::env::var_os("GIT_WORK_TREE").is_none())
    {
        git.set_workdir(&site.root, false)?;
    }
    Ok(git)
}

//! A repository that git opens and libgit2 does not: one with an extension that libgit2 lacks, or
//! another user's that only git has been told is safe.
//!
//! Git is asked for the refs and the settings. They go into a temporary git directory of the
//! plainest kind, which shares the real one's objects, and libgit2 opens that.

use std::path::Path;
use std::{fs, io};

use base::error::{Error, Result};
use base::text::quote;
use git2::{Config, ErrorCode, Repository};
use system::platform::symlink;
use system::{disk, real_path};
use tempfile::TempDir;

use crate::errors::failure;
use crate::{Site, ask_git};

/// The settings that say what a work tree's files are to git, and our own.
const SETTINGS: &str = "^(core\\.(filemode|autocrlf|ignorecase|sparsecheckout.*|excludesfile\
    |attributesfile|comment.*)|extensions\\.objectformat|filter\\.lfs\\..*|remote\\..*\\.partialclonefilter|skill-patch\\..*)$";

/// An open stand-in, with the temporary folder that holds it.
pub(crate) struct StandIn {
    pub git: Repository,
    /// The folders of the real repository.
    pub site: Site,
    pub folder: TempDir,
}

/// `refusal` is why libgit2 did not open the repository that `start` lies in.
pub(crate) fn open(start: &Path, refusal: git2::Error) -> Result<StandIn> {
    let question = "rev-parse --path-format=absolute --git-dir --git-path objects \
        --is-bare-repository --show-cdup";
    let question: Vec<_> = question.split_whitespace().collect();
    let answer = ask_git(start, &question, "").map_err(|error| refused(start, refusal, error))?;
    let lines = Vec::from_iter(answer.lines());
    let [git_dir, objects, is_bare, ref way_up @ ..] = lines[..] else {
        return Err(Error::input(format!(
            "git gave \"{answer}\" for its folders"
        )));
    };
    let is_bare = is_bare == "true";
    let root = match is_bare {
        true => git_dir.into(),
        false => real_path(&start.join(way_up.concat())),
    };
    let git_dir = git_dir.into();
    let site = Site { root, git_dir };

    let folder = disk::scratch()?;
    fill(folder.path(), start, &site, Path::new(objects))?;
    let mut git = Repository::open_bare(folder.path()).map_err(failure)?;
    // During a push, the objects that git names are only those that the push brings.
    let all_objects = site.common_dir().join("objects");
    git.odb()
        .map_err(failure)?
        .add_disk_alternate(&all_objects.to_string_lossy())
        .map_err(failure)?;
    if !is_bare {
        git.set_workdir(&site.root, false).map_err(failure)?;
    }
    Ok(StandIn { git, site, folder })
}

fn fill(folder: &Path, start: &Path, site: &Site, objects: &Path) -> Result<()> {
    let refs = ["for-each-ref", "--format=%(objectname) %(refname)"];
    let refs = ask_git(start, &refs, "")?;
    let head = ask_git(start, &["rev-parse", "--verify", "--quiet", "HEAD"], "");
    let head = head.unwrap_or_else(|_| "ref: refs/unborn\n".to_owned());
    lay_out(folder, &refs, &head, objects, &site.common_dir())
        .map_err(|error| disk::failed("write to", folder, &error))?;

    let mut config = Config::open(&folder.join("config")).map_err(failure)?;
    config
        .set_i32("core.repositoryformatversion", 1)
        .map_err(failure)?;
    let settings = ask_git(start, &["config", "-z", "--get-regexp", SETTINGS], "")?;
    for setting in settings.split_terminator('\0') {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        config.set_multivar(key, "^$", value).map_err(failure)?;
    }
    Ok(())
}

fn lay_out(folder: &Path, refs: &str, head: &str, objects: &Path, real: &Path) -> io::Result<()> {
    fs::create_dir(folder.join("refs"))?;
    fs::write(folder.join("packed-refs"), refs)?;
    fs::write(folder.join("HEAD"), head)?;
    symlink(objects, folder.join("objects"))?;
    for name in ["info", "shallow"] {
        if real.join(name).exists() {
            symlink(real.join(name), folder.join(name))?;
        }
    }
    Ok(())
}

/// Git does not open it either.
fn refused(start: &Path, by_libgit2: git2::Error, by_git: Error) -> Error {
    if by_libgit2.code() != ErrorCode::Owner {
        return Error {
            notes: by_git.notes,
            ..failure(by_libgit2)
        };
    }
    let start = real_path(start);
    let root = Site::of(&start).map_or(start, |site| site.root);
    let root = root.to_string_lossy();
    let allow = format!("git config --global --add safe.directory {}", quote(&root));
    Error::input(format!(
        "{root} belongs to another user, so git does not use it"
    ))
    .help(format!("if you trust that user: {allow}"))
}

//! Putting one of our git hooks into one file, beside whatever hook is there. Killed at any point,
//! it leaves the user's hook running.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use git::ask_git;
use system::disk;
use system::platform::{self, symlink};

use crate::blocks::{self, block};
use crate::files::{self, is_there, text_of};

/// One of our git hooks.
pub struct Hook {
    pub name: &'static str,
    pub script: &'static str,
}

pub const COMMIT_MSG: Hook = Hook {
    name: "commit-msg",
    script: include_str!("../hooks/commit-msg"),
};
pub const PRE_PUSH: Hook = Hook {
    name: "pre-push",
    script: include_str!("../hooks/pre-push"),
};
pub const PRE_RECEIVE: Hook = Hook {
    name: "pre-receive",
    script: include_str!("../hooks/pre-receive"),
};
/// The hooks of a clone.
pub const LOCAL: [Hook; 2] = [COMMIT_MSG, PRE_PUSH];

const SHEBANG: &str = "#!/bin/sh\n";
const KEPT_SUFFIX: &str = ".before-skill-patch";
/// A hook that tells what to do by its own name is run through a link of that name, in here.
const NAMES_FOLDER: &str = "before-skill-patch";

/// How a hook's file is started.
#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    AsProgram,
    /// A hook manager hands it to `sh`, whatever its permissions.
    ByShell,
}

/// The folder from which git runs hooks.
pub fn folder(root: &Path) -> Result<PathBuf> {
    let setting = ask_git(root, &["config", "--show-scope", "core.hooksPath"], "")?;
    let folder = ask_git(root, &["rev-parse", "--git-path", "hooks"], "")?;
    let folder = root.join(folder.trim_end_matches('\n'));
    let (scope, value) = match setting.trim_end_matches('\n').split_once('\t') {
        Some((scope, "")) => (scope, "empty"),
        Some(setting) if folder.exists() && !folder.is_dir() => setting,
        _ => return Ok(folder),
    };
    let message = format!("core.hooksPath is {value}, so git runs no hooks");
    let unset = format!("git config --{scope} --unset core.hooksPath");
    Err(Error::input(message).help(format!("turn them on again: {unset} && skill-patch init")))
}

/// Where files have no modes, git runs any hook that is there.
pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| !platform::HAS_MODES || platform::is_executable(&file))
}

impl Hook {
    /// Puts our block at the top of a shell script that is there, which keeps its name and folder:
    /// many hooks depend on both. Any other hook gets another name, and runs after ours.
    pub fn install(&self, path: &Path, start: Start) -> Result<()> {
        let old = text_of(path);
        let kept = self.kept_beside(path);
        match self.joined_with(&old, path, start) {
            Some(new) if new == old => {}
            Some(new) => files::write_script(path, &new)?,
            None if !is_there(path) && !is_there(&kept) => files::write_script(path, self.script)?,
            None => {
                keep(path, &kept)?;
                let line = self.line_that_runs(&kept, start)?;
                take_the_place_of(path, &format!("{}{line}", self.script))?;
            }
        }
        if start == Start::ByShell || is_executable(path) {
            return Ok(());
        }
        let allowed = platform::set_mode(path, 0o755);
        allowed.map_err(|error| disk::failed("write", path, &error))
    }

    /// A hook's text with our block in it, if it can take that. A hook that git does not run
    /// cannot, since making it executable would switch it on.
    fn joined_with(&self, old: &str, path: &Path, start: Start) -> Option<String> {
        let ours = block(self.script)?;
        if let Some(installed) = block(old) {
            return Some(old.replace(installed, ours));
        }
        let runs = start == Start::ByShell || is_executable(path);
        let (shebang, rest) = split_shebang(old);
        (runs && !path.is_symlink() && !old.is_empty() && is_shell(shebang))
            .then(|| format!("{shebang}{ours}{rest}"))
    }

    fn line_that_runs(&self, kept: &Path, start: Start) -> Result<String> {
        let name = self.name;
        let text = text_of(kept);
        let mut file = format!("{name}{KEPT_SUFFIX}");
        if text.contains("basename") || text.contains("0##*/") {
            let link = self.link_beside(kept);
            if is_there(&link) {
                files::remove(&link)?;
            }
            let made = std::fs::create_dir_all(kept.with_file_name(NAMES_FOLDER));
            made.and_then(|()| symlink(format!("../{file}"), &link))
                .map_err(|error| disk::failed("write", &link, &error))?;
            file = format!("{NAMES_FOLDER}/{name}");
        }
        let file = format!("\"$(dirname \"$0\")/{file}\"");
        Ok(match start {
            Start::AsProgram => format!("[ ! -x {file} ] || exec {file} \"$@\"\n"),
            Start::ByShell => format!("[ ! -f {file} ] || exec sh -e {file} \"$@\"\n"),
        })
    }

    /// Takes our block out, or gives a kept hook its name back. Returns whether ours was there.
    pub fn uninstall(&self, path: &Path) -> Result<bool> {
        let kept = self.kept_beside(path);
        let rest = blocks::without_ours(&text_of(path));
        if !is_there(&kept) || !rest.as_deref().is_some_and(only_runs_kept) {
            return blocks::remove(path, SHEBANG);
        }
        std::fs::rename(&kept, path).map_err(|error| disk::failed("rename", &kept, &error))?;
        let link = self.link_beside(path);
        if is_there(&link) {
            files::remove_with_folders(&link, path.parent().unwrap_or(path))?;
        }
        Ok(true)
    }

    fn link_beside(&self, path: &Path) -> PathBuf {
        path.with_file_name(NAMES_FOLDER).join(self.name)
    }

    fn kept_beside(&self, path: &Path) -> PathBuf {
        path.with_file_name(format!("{}{KEPT_SUFFIX}", self.name))
    }
}

/// Whether a script has no line of the user's. Both ways to run a kept hook hold this name.
fn only_runs_kept(script: &str) -> bool {
    script
        .lines()
        .skip(1)
        .all(|line| line.contains(NAMES_FOLDER))
}

/// What a hook's file is, as far as a copy must be the same.
#[derive(PartialEq)]
enum Original {
    Link(PathBuf),
    File(Vec<u8>),
}

impl Original {
    fn at(path: &Path) -> Result<Self> {
        match path.read_link() {
            Ok(target) => Ok(Self::Link(target)),
            Err(_) => disk::read(path, FILE_BYTES).map(Self::File),
        }
    }
}

/// Copies a hook to its new name. A run that was killed may have done that already.
fn keep(path: &Path, kept: &Path) -> Result<()> {
    if !is_there(path) {
        return Ok(());
    }
    let original = Original::at(path)?;
    if is_there(kept) {
        if Original::at(kept)? == original {
            return Ok(());
        }
        let message = format!("both {} and {} exist", path.display(), kept.display());
        let help = "join the two into one, under the first name, then run this again";
        return Err(Error::input(message).help(help));
    }
    match original {
        Original::Link(target) => {
            symlink(target, kept).map_err(|error| disk::failed("write", kept, &error))
        }
        Original::File(bytes) if is_executable(path) => disk::replace(kept, &bytes, 0o777),
        Original::File(bytes) => disk::replace(kept, &bytes, 0o666),
    }
}

/// Replaces a hook in one step. If it is a link, what that leads to stays as it is.
fn take_the_place_of(path: &Path, script: &str) -> Result<()> {
    let new = path.with_added_extension("skill-patch-new");
    files::write_script(&new, script)?;
    std::fs::rename(&new, path).map_err(|error| disk::failed("write", path, &error))
}

fn split_shebang(script: &str) -> (&str, &str) {
    match script.find('\n') {
        Some(end) if script.starts_with("#!") => script.split_at(end + 1),
        _ => ("", script),
    }
}

fn is_shell(shebang: &str) -> bool {
    let mut words = shebang.split(['/', ' ', '\n']);
    shebang.is_empty() || words.any(|word| matches!(word, "sh" | "bash" | "dash" | "zsh"))
}

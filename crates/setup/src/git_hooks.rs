//! Putting one of our git hooks into one file, beside whatever hook is there. Killed at any point,
//! it leaves the user's hook running.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use git::ask_git;
use system::disk;

use super::blocks::{self, block, text_of};

/// One of our git hooks.
pub struct Hook {
    pub name: &'static str,
    pub script: &'static str,
}

pub const LOCAL: [Hook; 2] = [
    Hook {
        name: "commit-msg",
        script: include_str!("../hooks/commit-msg"),
    },
    Hook {
        name: "pre-push",
        script: include_str!("../hooks/pre-push"),
    },
];

pub const SERVER: Hook = Hook {
    name: "pre-receive",
    script: include_str!("../hooks/pre-receive"),
};

const SHEBANG: &str = "#!/bin/sh\n";
const KEPT_SUFFIX: &str = ".before-skill-patch";
/// A hook that tells what to do by its own name is run through a link of that name, in here.
const NAMES_FOLDER: &str = "before-skill-patch";

/// How a hook's file is started.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    AsProgram,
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

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|it| it.permissions().mode() & 0o100 != 0)
}

impl Hook {
    /// Puts our block at the top of a shell script that is there, which keeps its name and folder:
    /// many hooks depend on both. Any other hook gets another name, and runs after ours.
    pub fn install(&self, path: &Path) -> Result<()> {
        self.put(path, Start::AsProgram)?;
        if is_executable(path) {
            return Ok(());
        }
        let allowed = std::fs::set_permissions(path, PermissionsExt::from_mode(0o755));
        allowed.map_err(|error| disk::failed("write", path, &error))
    }

    /// The same for a script that a hook manager hands to `sh`, whatever its permissions.
    pub fn install_for_shell(&self, path: &Path) -> Result<()> {
        self.put(path, Start::ByShell)
    }

    fn put(&self, path: &Path, start: Start) -> Result<()> {
        let runs = start == Start::ByShell || is_executable(path);
        let ours = block(self.script).unwrap_or_default();
        let kept = self.kept_beside(path);
        let is_there = path.symlink_metadata().is_ok();
        let old = text_of(path);
        let (shebang, rest) = split_shebang(&old);
        let new = match block(&old) {
            Some(installed) => old.replace(installed, ours),
            None if !is_there && kept.symlink_metadata().is_err() => self.script.to_owned(),
            None if runs && !path.is_symlink() && !old.is_empty() && is_shell(shebang) => {
                format!("{shebang}{ours}{rest}")
            }
            None => {
                if is_there {
                    keep(path, &kept)?;
                }
                let line = self.line_that_runs(&kept, start)?;
                return take_the_place_of(path, &format!("{}{line}", self.script));
            }
        };
        if new == old {
            return Ok(());
        }
        disk::replace(path, new.as_bytes(), 0o777)
    }

    fn line_that_runs(&self, kept: &Path, start: Start) -> Result<String> {
        let name = self.name;
        let text = text_of(kept);
        let mut file = format!("{name}{KEPT_SUFFIX}");
        if text.contains("basename") || text.contains("0##*/") {
            let link = self.link_beside(kept);
            let _ = std::fs::remove_file(&link);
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

    /// Returns whether it was there.
    pub fn uninstall(&self, path: &Path) -> Result<bool> {
        let kept = self.kept_beside(path);
        let text = text_of(path);
        let rest = block(&text).map(|ours| text.replace(ours, ""));
        let only_runs_kept =
            |rest: String| rest.lines().skip(1).all(|it| it.contains(NAMES_FOLDER));
        if kept.symlink_metadata().is_ok() && rest.is_some_and(only_runs_kept) {
            std::fs::rename(&kept, path).map_err(|error| disk::failed("rename", &kept, &error))?;
            let _ = std::fs::remove_file(self.link_beside(path));
            let _ = std::fs::remove_dir(path.with_file_name(NAMES_FOLDER));
            return Ok(true);
        }
        blocks::remove(path, SHEBANG)
    }

    fn link_beside(&self, path: &Path) -> PathBuf {
        path.with_file_name(NAMES_FOLDER).join(self.name)
    }

    fn kept_beside(&self, path: &Path) -> PathBuf {
        path.with_file_name(format!("{}{KEPT_SUFFIX}", self.name))
    }
}

/// Copies a hook to its new name. A run that was killed may have done that already.
fn keep(path: &Path, kept: &Path) -> Result<()> {
    let target = path.read_link().ok();
    let bytes = disk::read(path, FILE_BYTES);
    if kept.symlink_metadata().is_ok() {
        if kept.read_link().ok() == target && disk::read(kept, FILE_BYTES).ok() == bytes.ok() {
            return Ok(());
        }
        let message = format!("both {} and {} exist", path.display(), kept.display());
        let help = "join the two into one, under the first name, then run this again";
        return Err(Error::input(message).help(help));
    }
    match target {
        Some(target) => symlink(target, kept).map_err(|error| disk::failed("write", kept, &error)),
        None if is_executable(path) => disk::replace(kept, &bytes?, 0o777),
        None => disk::replace(kept, &bytes?, 0o666),
    }
}

/// Replaces a hook in one step. If it is a link, what that leads to stays as it is.
fn take_the_place_of(path: &Path, script: &str) -> Result<()> {
    let new = path.with_added_extension("skill-patch-new");
    disk::replace(&new, script.as_bytes(), 0o777)?;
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

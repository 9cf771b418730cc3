//! The command may write the clone's git settings, since `git push -u` and `git switch` do. But
//! some settings steer our hooks, or name a program that the user's git would run outside the view.
//! Those are put back as soon as they change.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use base::error::{Error, Result};
use base::limits::SMALL_FILE_BYTES;
use git::{Site, ask_git};
use system::real_path;

use super::journal::Journal;
use crate::unix::files::{read_exactly, replace_exactly, written};

const STEERING: &str = "^(skill-patch|include|includeif|alias|pager|hook|credential|filter|protocol)\\.\
    |^core\\.(hookspath|fsmonitor|gitproxy|askpass|worktree)$|^user\\.signingkey$\
    |(program|command|cmd|hook|pager|editor|external|difffilter|textconv|driver|uploadpack|receivepack)$";

/// It would give git the settings and hooks of another folder.
const POINTER: &str = "commondir";

/// The first view of a checkout notes them, before any command can have changed one.
pub fn note(site: &Site, journal: &mut Journal) -> Result<()> {
    if journal.settings.is_empty() {
        let own = ["config.worktree", POINTER].map(|name| site.git_dir.join(name));
        for file in own.into_iter().chain([site.common_dir().join("config")]) {
            let file = real_path(&file);
            let bytes = read_exactly(&file, SMALL_FILE_BYTES)?;
            journal.settings.insert(file, bytes);
        }
    }
    journal.save()
}

pub fn restore(journal: &mut Journal) -> Result<()> {
    for (file, old) in journal.settings.clone() {
        let is_mended = match read_exactly(&file, SMALL_FILE_BYTES) {
            Ok(new) if new == old => continue,
            // A client's own sandbox writes that.
            Ok(new) if file.ends_with(POINTER) => !old.is_empty() || new.trim_ascii() == b".",
            Ok(new) => mend(&file, &old, new, journal).is_ok(),
            Err(_) => false,
        };
        // It is a link now, say, or git cannot read it or lock it.
        if !is_mended {
            match old.is_empty() {
                true => written(&file, fs::remove_file(&file))?,
                false => replace_exactly(&file, &old)?,
            }
            journal
                .put_back
                .insert(format!("all in {}", file.display()));
        }
        journal.save()?;
    }
    Ok(())
}

/// Puts back the settings that steer, and keeps any other change.
fn mend(file: &Path, old: &[u8], new: Vec<u8>, journal: &mut Journal) -> Result<()> {
    let (before, after) = (steering(old)?, steering(&new)?);
    let name = file.to_string_lossy();
    let change = |words: &[&str]| {
        let command = [&["config", "--file", &name], words].concat();
        ask_git(Path::new("/"), &command, "")
    };
    let keys = BTreeSet::from_iter(before.keys().chain(after.keys()));
    for key in keys
        .into_iter()
        .filter(|key| before.get(*key) != after.get(*key))
    {
        if after.contains_key(key) {
            change(&["--unset-all", "--", key])?;
        }
        for value in before.get(key).into_iter().flatten() {
            change(&["--add", "--", key, value])?;
        }
        journal.put_back.insert(key.clone());
    }
    // Whatever was written meanwhile is looked at next time.
    if before == after {
        journal.settings.insert(file.to_owned(), new);
    }
    Ok(())
}

fn steering(file: &[u8]) -> Result<BTreeMap<String, Vec<String>>> {
    let question = [
        "config",
        "--file",
        "-",
        "--no-includes",
        "-z",
        "--get-regexp",
        STEERING,
    ];
    let answer = git::Git::new(Path::new("/"), &question).ask(file)?;
    let mut settings = BTreeMap::<_, Vec<_>>::new();
    for setting in answer.split_terminator('\0') {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        settings
            .entry(key.to_owned())
            .or_default()
            .push(value.to_owned());
    }
    Ok(settings)
}

/// Tells of the settings that were put back, once.
pub fn warning(journal: &mut Journal) -> Result<Option<Error>> {
    let names = Vec::from_iter(std::mem::take(&mut journal.put_back));
    if names.is_empty() {
        return Ok(None);
    }
    journal.save()?;
    let message = format!(
        "these git settings were changed during the run, and are put back: {}",
        names.join(", ")
    );
    Ok(Some(Error::refused(message).help(
        "if the change was yours, make it again while no agent runs",
    )))
}

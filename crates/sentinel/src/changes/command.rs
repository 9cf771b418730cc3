//! The door of the shell.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use base::error::{Error, Result};
use base::text::is_among;
use checkout::Project;
use format::SKILLS_FOLDER;
use shell::{Effect, Script, StandsFor, Word};
use system::platform::{self, spelled};
use system::{real_path, variable};

use super::{checkpoints, owners, restoring, unseen};
use crate::answer::{Answer, Check, Stop};
use crate::event::Event;
use crate::loads::by_path;
use crate::places::{Locator, own_sites, paths_of};
use crate::{guard, opened};

/// These follow no instruction and print no file, or are how an unapproved one is looked into and mended.
const NOT_READERS: &str = "git skill-patch ls stat test [ cd echo printf mkdir rm mv unlink wc";

pub fn check(event: &Event, command: &str) -> Answer {
    let script = analyse(event, command)?;
    if let Some((name, _)) = script
        .variables
        .iter()
        .find(|(name, _)| opened::OPENERS.contains(&name.as_str()))
    {
        let error = Error::refused(format!("only the Owner sets {name}"))
            .help("propose the skill: skill-patch propose --help");
        return Err(Stop::by(guard::RULE, error));
    }
    let locator = Locator::new(event);
    let (effects, mut seen) = (shell::effects(&script), HashSet::new());
    for effect in effects.iter().filter(|effect| seen.insert(*effect)) {
        check_effect(&locator, effect, &script)?;
    }
    check_reading(&locator, &script)
}

fn analyse(event: &Event, command: &str) -> Result<Script> {
    let folder_in = |name| Some(spelled(&variable(name)?).into_owned());
    let mut known = Vec::from_iter(folder_in(platform::HOME).map(|home| ("HOME", home)));
    known.extend(folder_in("CLAUDE_PROJECT_DIR").map(|top| ("CLAUDE_PROJECT_DIR", top)));
    if command.contains("--show-toplevel")
        && let Some(site) = own_sites(event).first()
    {
        known.push((shell::TOP_LEVEL, spelled(&site.root).into_owned()));
    }
    shell::analyse(command, &spelled(&event.folder), &known)
}

fn check_effect(locator: &Locator, effect: &Effect, script: &Script) -> Check {
    let event = locator.event;
    match effect {
        // `grep -l x . | xargs rm` picks only some files, and a guess must not stop ordinary work.
        Effect::Alter(word) if word.stands_for != StandsFor::Some => {
            each_path(locator, word, |path| unseen::altering(locator, path))
        }
        Effect::Write(word) | Effect::Alter(word) => {
            each_path(locator, word, |path| unseen::writing(locator, path))
        }
        Effect::Copy { from, to } => {
            let sources = paths_of(locator, from)?;
            each_path(locator, to, |to| {
                sources
                    .iter()
                    .try_for_each(|source| copying(locator, source, from, to))
            })
        }
        Effect::Checkout { revision, .. } if revision == "HEAD" => Ok(()),
        Effect::Checkout { revision, path } => {
            each_path(locator, path, |path| checking_out(locator, revision, path))
        }
        Effect::OwnersCommand(name) => owners::command(event, name),
        Effect::Retire { proposal, folder } => owners::retiring(event, proposal, folder),
        Effect::Sign => owners::signing(event, script),
        Effect::SkipHooks { folder } => owners::skipping_hooks(event, folder),
        Effect::AnswerCheckpoint => Err(checkpoints::answering()),
    }
}

fn each_path(locator: &Locator, word: &Word, check: impl Fn(&Path) -> Check) -> Check {
    paths_of(locator, word)?
        .iter()
        .try_for_each(|path| check(path))
}

fn copying(locator: &Locator, source: &Path, spelled: &Word, to: &Path) -> Check {
    let is_into =
        (to.is_dir() || platform::spelled(to).ends_with('/')) && !spelled.text.ends_with("/.");
    let landing = match source.file_name() {
        Some(name) if is_into => to.join(name),
        _ => to.to_owned(),
    };
    unseen::writing(locator, &landing)?;
    let real = real_path(&landing);
    if source.join(SKILLS_FOLDER).exists() && locator.governed(&real)?.is_some() {
        return unseen::writing(locator, &landing.join(SKILLS_FOLDER));
    }
    // An earlier part of the command may make the source, with anything in it.
    let may_hold_anything = !source.exists() && landing.ends_with(".claude");
    unseen::below(locator, &real, |inner| {
        may_hold_anything || source.join(inner).exists()
    })
}

/// Putting files back as they are trusted is always fine, whichever commit they come from.
fn checking_out(locator: &Locator, revision: &str, path: &Path) -> Check {
    let check = unseen::altering(locator, path);
    if let Err(Stop::Denied(_)) = check
        && let Some(file) = locator.governed(&real_path(path))?
        && let Some(project) = Project::for_hook(file.site)?
    {
        // `git checkout a b` restores two paths when the first is no commit.
        let Ok(commit) = project.repo.commit_named(revision) else {
            return Ok(());
        };
        if restoring::is_repair(&project, commit, &file.path)? {
            return Ok(());
        }
    }
    check
}

/// Denies a command that names or searches an unapproved file. In Codex that is how a skill loads.
fn check_reading(locator: &Locator, script: &Script) -> Answer {
    let mut words = script.read.clone();
    for call in &script.calls {
        if let Some(tops) = call.searched() {
            let here = [Word::new(".")];
            for top in if tops.is_empty() { &here } else { &tops[..] } {
                let search = |top: &Path| by_path::search(locator, top).map(drop);
                each_path(locator, &top.in_folder(&call.folder), search)?;
            }
        }
        if !is_among(call.program(), NOT_READERS) {
            words.extend(call.words.iter().map(|word| word.in_folder(&call.folder)));
        }
    }
    let mut paths = BTreeSet::new();
    for word in HashSet::<&Word>::from_iter(&words) {
        paths.extend(paths_of(locator, word)?);
    }
    by_path::take_in(locator, paths.into_iter().filter(|path| path.exists()))
}

//! What a view does to the checkout that the command works in, and how that is undone.
//!
//! | Job | In |
//! |---|---|
//! | Note each change before it is made, so that a kill loses nothing | `journal.rs` |
//! | Give each guarded place that is missing something to mount on | `stubs.rs` |
//! | Have git inside pass over the files that it cannot write | `index.rs` |
//! | Write those files for it, if the gate approves them | `following.rs` |
//! | Keep git's caller waiting until that is done | `waiting_git.rs` |
//! | Put back the settings by which git would run a program outside | `settings.rs` |

mod following;
mod index;
mod journal;
mod settings;
mod stubs;
mod waiting_git;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::{Project, home};
use git::{Repo, Site};

use self::index::Index;
use self::journal::Journal;
use crate::launch::Variables;
use crate::unix::SUBSTITUTES;
use crate::unix::cover::{Cover, Covers};
use crate::unix::session::Session;
use crate::unix::text::{Shown, Text, has_sound_ledger};

/// One work tree, as a view starts.
#[derive(Default)]
pub struct Entered {
    pub shown: Shown,
    /// Its lock tells others that a view is using the checkout.
    pub presence: Option<File>,
    pub variables: Variables,
}

fn shown_file(number: usize) -> String {
    format!("shown-{number}")
}

/// What the view now shows of the session's work tree with this number.
pub fn shown(session: &Session, number: usize) -> Result<Shown> {
    session.load(&shown_file(number))
}

pub fn enter(session: &Session, number: usize, project: &Project) -> Result<Entered> {
    let (viewed, site) = (&session.spec.viewed[number], &project.site);
    let opening = session.opening_in(viewed);
    let mut entered = Entered::default();
    let mut journal = viewed.is_worked_in.then(|| Journal::open(site)).flatten();
    let mut places = stubs::places(project, opening, journal.as_ref());
    let mut bans = BTreeSet::new();
    if let Some(journal) = &mut journal {
        entered.presence = Some(journal.join()?);
        journal.hear_bans(project.verdict()?);
        settings::note(site, journal)?;
        bans.clone_from(&journal.bans);
    } else if SUBSTITUTES {
        places.retain(|place| place.exists());
    }
    let mut text = Text::of(project, opening, &bans, places)?;
    if let Some(journal) = &mut journal {
        stubs::make(project, opening, &text, journal)?;
        text.add_empty_folders();
    }
    text.write(session)?;
    if let Some(journal) = &mut journal
        && site.has_git()
    {
        let index = Index::read(&project.repo, &text.shown.covers)?;
        index.note(project, &text, journal)?;
        if SUBSTITUTES && !home::is_store(site) {
            let marked = index.mark(project, &text, journal)?;
            let own = index::Settings::write(session, project, &text, &marked, journal)?;
            entered.variables.push(own.variable());
            let path = waiting_git::path_with_it(session)?;
            entered
                .variables
                .extend(path.map(|path| ("PATH", Some(path))));
            text.shown.covers.extend(own.cover());
        }
    }
    session.save(&shown_file(number), &text.shown);
    entered.shown = text.shown;
    Ok(entered)
}

/// Brings the disk in step with git, and the view with the disk. Returns false if a command of the
/// Owner's is in the middle of a change, so that this must be done again.
pub fn catch_up(session: &Session, number: usize, has_disk_changed: bool) -> Result<bool> {
    let viewed = &session.spec.viewed[number];
    let (site, old) = (viewed.site(), shown(session, number)?);
    let mut journal = viewed.is_worked_in.then(|| Journal::open(&site)).flatten();
    let mut index = None;
    if let Some(journal) = journal.as_mut().filter(|_| site.has_git()) {
        settings::restore(journal)?;
        index = Some(Index::read(&Repo::of(&site)?, &old.covers)?);
    }
    let is_settled = (index.as_ref().zip(journal.as_ref()))
        .is_none_or(|(index, journal)| index.is_as_noted(journal));
    if is_settled && !has_disk_changed {
        return Ok(true);
    }
    let Some(_lock) = journal::try_owners_lock(&site) else {
        return Ok(false);
    };
    let Some(mut project) = Project::open(site.clone())? else {
        return Ok(true);
    };
    if let (Some(index), Some(journal)) = (&index, &mut journal)
        && following::follow(&project, index, journal)?
    {
        project = project.reopen()?;
    }
    let verdict = project.verdict()?;
    let is_sound = has_sound_ledger(verdict);
    let bans = journal.as_mut().map_or_else(BTreeSet::new, |journal| {
        journal.hear_bans(verdict);
        journal.bans.clone()
    });
    if let Some(journal) = &mut journal {
        stubs::renew(&site, journal)?;
    }
    let places = covered_by(&old.covers, &Cover::Text);
    let mut text = Text::of(&project, session.opening_in(viewed), &bans, places)?;
    if let Some(journal) = journal.as_mut().filter(|_| index.is_some()) {
        let index = Index::read(&project.repo, &text.shown.covers)?;
        index.note(&project, &text, journal)?;
        if !home::is_store(&site) {
            let marked = index.mark(&project, &text, journal)?;
            let own = index::Settings::write(session, &project, &text, &marked, journal)?;
            text.shown.covers.extend(own.cover());
        }
    }
    // While the ledger on the disk is not in order, the view stays as it was.
    if is_sound {
        text.write(session)?;
    } else {
        text.shown.covers = old.covers;
    }
    session.save(&shown_file(number), &text.shown);
    Ok(true)
}

fn covered_by(covers: &Covers, kind: &Cover) -> Vec<PathBuf> {
    let alike = covers.iter().filter(|(_, cover)| *cover == kind);
    alike.map(|(path, _)| path.clone()).collect()
}

/// Makes the checkout what it would have been with no view, unless one is still using it. Returns
/// what the user should hear.
pub fn recover(site: &Site) -> Result<Vec<Error>> {
    let Some(mut journal) = Journal::exists(site).then(|| Journal::open(site)).flatten() else {
        return Ok(Vec::new());
    };
    let mut warnings = Vec::new();
    if site.has_git() {
        settings::restore(&mut journal)?;
        warnings.extend(settings::warning(&mut journal)?);
    }
    if journal.is_in_use()? {
        return Ok(warnings);
    }
    stubs::remove(site, &mut journal)?;
    if site.has_git() {
        let repo = Repo::of(site)?;
        let index = Index::read_at(&repo, &journal.roots)?;
        if !index.has_noted_files(&journal)
            && let Some(project) = Project::open(site.clone())?
        {
            following::follow(&project, &index, &mut journal)?;
            stubs::remove(site, &mut journal)?;
            warnings.extend(following::warning(&project, &journal));
        }
        index.unmark(&repo, &journal)?;
        following::finish(&repo, &index, &journal)?;
    }
    journal.close()?;
    Ok(warnings)
}

/// Fails if a view was cut off with all its processes, as by a loss of power.
pub fn require_tidy(site: &Site) -> Result<()> {
    let journal = Journal::exists(site).then(|| Journal::open(site)).flatten();
    if journal.map_or(Ok(true), |journal| journal.is_in_use())? {
        return Ok(());
    }
    let message = "a view was cut off, and git may still pass over changes to guarded files";
    Err(Error::input(message).help("clear up after it: skill-patch run -- true"))
}

/// The files whose change means that git has done something in a work tree.
pub fn gits_files(site: &Site) -> Vec<PathBuf> {
    let own = ["index", "HEAD", "logs/HEAD", "commondir", "config.worktree"];
    let mut files = Vec::from(own.map(|name| site.git_dir.join(name)));
    files.push(site.common_dir().join("config"));
    files
}

//! `init --user`: protects a person's own skills, with the store that `checkout::home` describes.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use ceremony::Draft;
use ceremony::founding::{self, RootKind};
use checkout::{Finding, Project, SIGN_OWN};
use format::Content;
use format::Paths;
use format::RepoPath;
use git::Repo;
use setup::store::{self, Store};
use setup::{SharedFiles, install};
use signing::SigningKey;
use system::terminal::{say, warn};

use super::{Arguments, steps};
use crate::ui::ceremony::{Flags, hold, hold_as_it_stands, resume};
use crate::ui::exit::fail_on;

const COMMAND: &str = "skill-patch init --user";

pub fn run(arguments: &Arguments) -> Result<()> {
    let signers = Vec::from_iter(arguments.signer.iter().map(|key| steps::from_anywhere(key)));
    let flags = Flags {
        commit: true,
        ..arguments.flags.clone()
    };
    let store = Store::of_user()?;
    store.prepare()?;
    let site = store::enter()?;
    steps::move_pin(&Repo::open(&site.root)?, arguments.root.as_deref())?;
    let has_resumed = resume(&flags)?;
    let is_new = arguments.new_root && !has_resumed;
    let kind = if is_new {
        RootKind::New
    } else {
        RootKind::First
    };
    steps::settle_policy(&site, &signers, kind)?;
    install::in_store(&site)?;
    // This comes before the clients' hooks, which would hold every skill back while there is no root.
    if is_new || founding::needs_root(&site)? {
        move_out(&store)?;
        steps::sign_root(&flags, kind, Paths::new())?;
        say(format!(
            "your skills are signed as they stand; to change one, edit it and run: {SIGN_OWN}"
        ));
    } else {
        migrate(&store, &flags)?;
    }
    store.put_in_use()?;
    let project = Project::here()?;
    let mut report = install::in_home(&project)?;
    report.add(install::other_clients(
        &project,
        false,
        &mut SharedFiles::of(None),
    ));
    let failures = std::mem::take(&mut report.failures);
    steps::tell(&site, report);
    if project.findings()?.iter().any(Finding::is_error) {
        let warning = Error::input("some of your skills are not approved");
        warn(&warning.help("see which: skill-patch status --user"));
    }
    fail_on(failures)
}

fn move_out(store: &Store) -> Result<()> {
    for place in store.move_out()? {
        say(format!("~/{place} no longer leads to the store"));
    }
    Ok(())
}

/// Gives back the skills that a store holds, and signs them in their places.
fn migrate(store: &Store, flags: &Flags) -> Result<()> {
    let project = Project::here()?;
    let is_settled = is_settled(&project, flags)?;
    if !is_settled && store.serves_skills() && !has_moved(&project)? {
        let warning = Error::input("your skills stay in the store for now")
            .note("they move back once all is approved, nothing waits, and your key is at hand");
        warn(&warning.help("see how things stand: skill-patch status --user"));
        return Ok(());
    }
    move_out(store)?;
    let project = project.reopen()?;
    if !has_moved(&project)? {
        return Ok(());
    }
    let draft =
        Draft::of_edits(&project, &[], true)?.at_once("The skills go back to the clients' folders");
    // After a run that was cut short, only the files can show that nothing is new.
    let hold = if is_settled || has_only_approved_files(&project)? {
        hold_as_it_stands
    } else {
        hold
    };
    let help = format!(
        "your skills are back in their folders, and load once this has signed them: {COMMAND}"
    );
    hold(&project, draft, flags, COMMAND)
        .map(drop)
        .map_err(|error| error.help(help))
}

/// Whether a skill has left the store for a client's folder, and no statement says so yet.
fn has_moved(project: &Project) -> Result<bool> {
    let is_gone = |path: &RepoPath| project.site.root.join(path).symlink_metadata().is_err();
    let own = Vec::from_iter(project.own_skills().map(|(place, _)| place));
    Ok(project.findings()?.iter().any(|finding| {
        let path = finding.unit.path();
        is_gone(path) && own.iter().any(|place| place.overlaps(path))
    }))
}

fn is_settled(project: &Project, flags: &Flags) -> Result<bool> {
    Ok(!project.findings()?.iter().any(Finding::is_error)
        && owner::proposals::Store::open(project)?.waiting().is_empty()
        && SigningKey::choose(
            &project.repo,
            &[&project.policy()?],
            flags.key.as_deref(),
            &[],
        )
        .is_ok())
}

/// Whether each file that is here and fails has the name and the bytes of an approved one.
fn has_only_approved_files(project: &Project) -> Result<bool> {
    let (mut approved, mut found) = (BTreeSet::new(), BTreeSet::new());
    let named = |text: Content| {
        text.files
            .into_iter()
            .map(|(path, file)| (path.file_name().to_owned(), file.digest))
    };
    for finding in project.findings()? {
        approved.extend(project.approved(&finding.unit)?.into_iter().flat_map(named));
        found.extend(named(project.live_content(&finding.unit)?));
    }
    Ok(found.is_subset(&approved))
}

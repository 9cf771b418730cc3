//! The shell commands that are the Owner's alone: those that sign, open a skill, or pass the hooks.

use std::path::Path;

use base::error::{Error, Result};
use base::text::file_name;
use checkout::{Finding, Project};
use format::{FOLDER, Mode, ProposalName, RepoPathBuf};
use git::Site;
use shell::{Script, Word};
use system::platform;
use system::real_path;

use crate::answer::{Check, Stop};
use crate::event::Event;
use crate::guard;
use crate::places::{all_sites, own_sites, records_in};

const RULE: &str = "owner_only";

/// One of our own commands, by its name.
pub fn command(event: &Event, name: &str) -> Check {
    let (rule, why) = match name {
        "init" if !own_sites(event).iter().any(Project::may_be_at) => return Ok(()),
        "init" | "uninstall" => (guard::RULE, "changes the guard that checks skills"),
        "draft" => (RULE, "opens a skill to unsigned edits"),
        "learn" => (RULE, "reads the person's other conversations"),
        _ => (RULE, "signs in the Owner's name"),
    };
    let help = format!("ask the Owner to run this in a terminal of their own: skill-patch {name}");
    let error = Error::refused(format!("this command {why}")).help(help);
    let error = match name {
        "review" => error.help("to see what waits: skill-patch review --json"),
        "learn" => error.help("for this conversation alone: skill-patch learn --here"),
        _ => error,
    };
    Err(Stop::by(rule, error))
}

/// Anyone may drop a draft, but to retire a proposal that has a record is to sign.
pub fn retiring(event: &Event, proposal: &Word, folder: &str) -> Check {
    let name = file_name(&proposal.text).to_uppercase();
    let meant = ProposalName::of_file(&format!("{}.md", name.trim_end_matches(".MD")));
    let sites = all_sites(event).into_iter().chain(site_of(event, folder));
    let mut signed = sites.flat_map(|site| records_in(&site.root));
    // A word that only the shell can work out may be any proposal.
    if signed.any(|id| meant.as_ref().is_none_or(|meant| meant.id() == id)) {
        return command(event, "retire");
    }
    Ok(())
}

fn site_of(event: &Event, folder: &str) -> Option<Site> {
    Site::of(&real_path(&event.folder.join(folder)))
}

/// Gpg may sign anything but a proposal.
pub fn signing(event: &Event, script: &Script) -> Check {
    let calls = script.calls.iter();
    let arguments = calls.flat_map(|call| {
        call.arguments()
            .iter()
            .map(|word| word.in_folder(&call.folder))
    });
    if arguments.chain(script.read.clone()).any(is_among_proposals) {
        return command(event, "sign");
    }
    Ok(())
}

fn is_among_proposals(word: Word) -> bool {
    let path = real_path(Path::new(&*platform::from_shell(&word.text)));
    platform::spelled(&path)
        .to_lowercase()
        .contains(FOLDER.as_str())
}

/// Git's hooks may be skipped only while they would have nothing guarded to judge.
pub fn skipping_hooks(event: &Event, folder: &str) -> Check {
    let site = site_of(event, folder).filter(Project::may_be_at);
    let Some(project) = site.map(Project::for_hook).transpose()?.flatten() else {
        return Ok(());
    };
    let Some(path) = first_pending(&project)? else {
        return Ok(());
    };
    let message = format!("this skips the git hooks while {path} has a change pending");
    let help = "run it with the hooks on; to see what is pending: skill-patch status";
    Err(Stop::by("hooks_skipped", Error::refused(message).help(help)).at(&project.site))
}

/// A guarded file that is still to be committed or pushed.
fn first_pending(project: &Project) -> Result<Option<RepoPathBuf>> {
    let mut pending = project.changed()?;
    // An index with conflicts makes no tree, and no commit either.
    if let Ok(staged) = project.repo.staged() {
        pending.extend(project.repo.tree_of(project.head)?.changed(&staged)?);
    }
    // What is committed and unapproved is still to be pushed.
    let refused = project.findings()?.into_iter().filter(Finding::is_error);
    pending.extend(refused.flat_map(|finding| finding.paths));
    let mut pending = pending.into_iter();
    Ok(pending.find(|path| {
        project.layout().needs_approval(path, Mode::Plain) || ProposalName::is_record(path)
    }))
}

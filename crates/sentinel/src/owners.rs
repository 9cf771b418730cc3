//! The shell commands that are the Owner's alone: those that sign, open a skill, or pass the hooks.

use std::path::Path;

use base::error::{Error, Result};
use checkout::Project;
use format::{FOLDER, Mode, ProposalName};
use git::Site;
use shell::{Script, Word};
use system::{disk, real_path};

use super::{Answer, Event, guard};

const RULE: &str = "owner_only";

/// One of our own commands, by its name.
pub fn command(event: &Event, name: &str) -> Option<Answer> {
    let (rule, why) = match name {
        "init" if !event.sites().iter().any(Project::may_be_at) => return None,
        "init" | "uninstall" => (guard::RULE, "changes the guard that checks skills"),
        "draft" => (RULE, "opens a skill to unsigned edits"),
        _ => (RULE, "signs in the Owner's name"),
    };
    let help = format!("ask the Owner to run this in a terminal of their own: skill-patch {name}");
    let mut error = Error::refused(format!("this command {why}")).help(help);
    if name == "review" {
        error = error.help("to see what waits: skill-patch review --json");
    }
    Some(Answer::refuse(rule, error))
}

/// Anyone may drop a draft, but to retire a proposal that has a record is to sign.
pub fn retiring(event: &Event, proposal: &Word, folder: &str) -> Option<Answer> {
    let file_name = base::text::file_name(&proposal.text).to_uppercase();
    let number = ProposalName::of_file(&format!("{}.md", file_name.trim_end_matches(".MD")));
    // A word that only the shell can work out may be any proposal.
    let may_be_meant =
        |name: &ProposalName| number.as_ref().is_none_or(|meant| meant.id() == name.id());
    let mut sites = event.all_sites();
    sites.extend(Site::of(&real_path(&event.folder.join(folder))));
    let is_signed = sites
        .iter()
        .flat_map(records_in)
        .any(|name| may_be_meant(&name));
    is_signed.then(|| command(event, "retire"))?
}

fn records_in(site: &Site) -> Vec<ProposalName> {
    let names = disk::names_in(&site.root.join(FOLDER));
    let records = names
        .iter()
        .filter(|name| ProposalName::is_record(&FOLDER.join(name)));
    records
        .filter_map(|name| ProposalName::of_file(name))
        .collect()
}

/// Gpg may sign anything but a proposal.
pub fn signing(event: &Event, script: &Script) -> Option<Answer> {
    let mut words = script.read.clone();
    for call in &script.calls {
        words.extend(
            call.arguments()
                .iter()
                .map(|word| word.in_folder(&call.folder)),
        );
    }
    words
        .iter()
        .any(is_among_proposals)
        .then(|| command(event, "sign"))?
}

fn is_among_proposals(word: &Word) -> bool {
    let path = real_path(Path::new(&word.text));
    path.to_string_lossy()
        .to_lowercase()
        .contains(FOLDER.as_str())
}

/// Git's hooks may be skipped only while they would have nothing guarded to judge.
pub fn skipping_hooks(event: &Event, folder: &str) -> Result<Option<Answer>> {
    let site = Site::of(&real_path(&event.folder.join(folder))).filter(Project::may_be_at);
    let Some(project) = site.map(Project::for_hook).transpose()?.flatten() else {
        return Ok(None);
    };
    let mut pending = project.changed()?;
    // An index with conflicts makes no tree, and no commit either.
    if let Ok(staged) = project.repo.staged() {
        pending.extend(project.repo.tree_of(project.head)?.changed(&staged)?);
    }
    // What is committed and unapproved is still to be pushed.
    let refused = project
        .findings()?
        .into_iter()
        .filter(|finding| finding.is_error());
    pending.extend(refused.flat_map(|finding| finding.paths));

    let is_guarded = |path: &&format::RepoPathBuf| {
        project.layout().needs_approval(path, Mode::Plain) || ProposalName::is_record(path)
    };
    Ok(pending.iter().find(is_guarded).map(|path| {
        let error = Error::refused(format!(
            "this skips the git hooks while {path} has a change pending"
        ))
        .help("run it with the hooks on; to see what is pending: skill-patch status");
        Answer::refuse("hooks_skipped", error).at(&project.site)
    }))
}

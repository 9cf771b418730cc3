//! commit-msg: the staged change must be approved, and the message must name each proposal.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::{file_name, quote};
use checkout::{Commit, Finding, Rule, audit, bootstrap_slug, relax_on, trailers};
use format::{TRAILER, Unit};
use git::Repo;
use system::disk;

/// Git drops a message from the line that holds this.
const SCISSORS: &str = " ------------------------ >8 ------------------------";

/// Returns the reasons to refuse the commit.
pub fn run(message_file: &Path) -> Result<Vec<Error>> {
    let repo = Repo::from_environment()?;
    let Some(mut commit) = Commit::judge(&repo)? else {
        return Ok(Vec::new());
    };
    let message = disk::read(message_file, limits::FILE_BYTES)?;
    let message = String::from_utf8_lossy(&message);
    let message = message.split(SCISSORS).next().unwrap_or_default();
    let missing = missing_trailers(&repo, &commit, message)?;
    commit.findings.extend(missing);

    let policies = Vec::from_iter(&commit.policies);
    let branch = repo.ref_behind("HEAD");
    super::note_unsigned(&relax_on(&branch, &policies, &mut commit.findings));

    let mut refusals = Vec::new();
    for mut finding in commit.findings {
        if bootstrap_slug().is_some_and(|slug| slug == finding.unit.slug()) {
            let note = "CEO_SKILL_BOOTSTRAP opens it in this checkout alone; it is signed before it is shared";
            finding.notes.push(note.to_owned());
        }
        let (rule, reason) = (finding.rule.id(), &finding.message);
        audit::veto(
            Some(repo.site()),
            "commit-msg",
            rule,
            reason,
            "git commit",
            "",
        );
        refusals.push(finding.to_error());
    }
    Ok(refusals)
}

fn missing_trailers(repo: &Repo, commit: &Commit, message: &str) -> Result<Vec<Finding>> {
    let given = trailers(message, TRAILER);
    let mut missing = Vec::new();
    for record in &commit.landing {
        let value = record.statement.diff.to_string();
        if !given.contains(&value) {
            missing.push(lacks_trailer(
                &record.statement.name.id().to_string(),
                &value,
            ));
        }
    }
    let earlier = repo.head()?.map(|head| repo.message(head)).transpose()?;
    let mut dropped = trailers(&earlier.unwrap_or_default(), TRAILER);
    dropped.retain(|value| !given.contains(value));
    if !dropped.is_empty() && is_amending() {
        missing.extend(
            dropped
                .iter()
                .map(|value| lacks_trailer("the amended commit", value)),
        );
    }
    Ok(missing)
}

fn lacks_trailer(subject: &str, value: &str) -> Finding {
    let message = format!("the message lacks the trailer of {subject}");
    let trailer = quote(&format!("{TRAILER}: {value}"));
    Finding::error(Rule::MissingTrailer, &Unit::Policy, message)
        .help(format!("commit again with: --trailer {trailer}"))
}

/// Git tells a hook nothing of `--amend`, so this looks at the git that runs us. Without `/proc`
/// the loss goes unnoticed, which is harmless since no verdict rests on a trailer.
fn is_amending() -> bool {
    let processes = std::iter::successors(Some("self".to_owned()), |id| parent_of(id));
    let mut lines = processes
        .take(8)
        .filter_map(|id| about_process(&id, "cmdline"));
    let git = lines.find(|line| line.split('\0').next().map(file_name) == Some("git"));
    git.is_some_and(|line| line.split('\0').any(|word| word == "--amend"))
}

fn parent_of(process: &str) -> Option<String> {
    let status = about_process(process, "status")?;
    let (_, rest) = status.split_once("PPid:")?;
    rest.split_whitespace().next().map(str::to_owned)
}

fn about_process(id: &str, file: &str) -> Option<String> {
    std::fs::read_to_string(format!("/proc/{id}/{file}")).ok()
}

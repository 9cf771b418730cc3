//! The door of an agent's write: every tool that changes a file that it names.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use checkout::{Project, Rule};
use format::{Mode, ProposalName, Record, RepoPath};
use gate::{Class, Overlay, Snapshot};
use git::Site;
use system::{disk, real_path, variable};

use super::event::{Change, Edit};
use super::promotion::{self, Outcome};
use super::target::{Locator, Target};
use super::{Answer, Event, checkpoints, edit, guard, opened, proposing};

pub fn check(event: &Event, changes: &[Change]) -> Result<Answer> {
    let locator = Locator::new(event);
    let next = |answer: Answer, change| answer.and(|| check_one(&locator, change));
    changes.iter().try_fold(Answer::Silent, next)
}

fn check_one(locator: &Locator, change: &Change) -> Result<Answer> {
    let full = locator.event.path(&change.path);
    let Some(target) = locator.locate(&full)? else {
        return Ok(Answer::Silent);
    };
    if opened::may_write(&target)? {
        return Ok(Answer::Silent);
    }
    let result = || edit::result(&change.edit, &full);
    match &target {
        Target::Governed { site, path, class } => {
            let Some(project) = Project::for_hook(site.clone())? else {
                return Ok(Answer::Silent);
            };
            let answer = match class {
                Class::Scanned => scanned(&project, &change.edit, path, result()?),
                Class::Evidence(name) if is_draft(site, name, path) => {
                    scanned(&project, &change.edit, path, result()?)
                }
                Class::Protected | Class::Policy => protected(&project, path, result()?),
                _ => refusal(&target),
            };
            Ok(answer?.at(site))
        }
        Target::Settings(path) => guard::settings(path, result()?),
        Target::OtherSettings(path) => Ok(guard::other_settings(path, result()?)),
        Target::BoberConfig(path) => Ok(checkpoints::config(path, result()?)),
        Target::GitConfig(path) | Target::GitHook(path) if guard::keeps_hooks(path, result()?) => {
            Ok(Answer::Silent)
        }
        _ => refusal(&target),
    }
}

/// Whether a path is the text of a proposal that nobody has signed.
pub fn is_draft(site: &Site, name: &ProposalName, path: &RepoPath) -> bool {
    let of_older_formats = name.beside(".state.json");
    let proofs = [name.signature_path(), name.record_path(), of_older_formats];
    let is_there = |proof| site.root.join(proof).symlink_metadata().is_ok();
    path == name.text_path() && !proofs.iter().any(is_there)
}

/// Whether a file has a record's name and is no record. Our own help says to remove such a file.
pub fn is_junk(site: &Site, path: &RepoPath) -> bool {
    let file = site.root.join(path);
    let read = || Record::parse(path, &disk::read(&file, limits::RECORD_BYTES)?);
    ProposalName::is_record(path) && file.symlink_metadata().is_ok() && read().is_err()
}

/// The answer to a write whose bytes are unknown, or could never be allowed.
pub fn refusal(target: &Target) -> Result<Answer> {
    let ours = |path: &Path| {
        Error::refused(format!(
            "{} is part of the guard that checks skills",
            path.display()
        ))
        .help("ask the Owner to change it; to see whether the guard works: skill-patch doctor")
    };
    let (site, path, class) = match target {
        Target::Governed { site, path, class } => (site, path, class),
        Target::GitConfig(path) | Target::GitHook(path) | Target::State(path) => {
            return Ok(Answer::refuse(guard::RULE, ours(path)));
        }
        Target::Settings(path) | Target::OtherSettings(path) => {
            let help = "change other settings with the Edit tool, whose result can be checked";
            return Ok(Answer::refuse(
                guard::RULE,
                Error {
                    help: vec![help.to_owned()],
                    ..ours(path)
                },
            ));
        }
        Target::Checkpoint => return Ok(checkpoints::answering()),
        Target::BoberConfig(path) => return Ok(checkpoints::config(path, None)),
        Target::Ungoverned(path) => {
            let error = Error::refused(format!("{} is skill text, and no policy covers it", path.display()))
                .help("ask the user to edit it themselves, or to protect its repository: skill-patch init");
            return Ok(Answer::refuse("no_policy", error));
        }
    };
    let refuse = |rule: Rule, why: &str, help: &str| {
        Answer::refuse(
            rule.id(),
            Error::refused(format!("{path} {why}")).help(help),
        )
    };
    let answer = match class {
        Class::Evidence(_) => refuse(
            Rule::EvidenceAltered,
            "is the Owner's evidence",
            "draft a new proposal: skill-patch propose --help",
        ),
        Class::Litter => refuse(
            Rule::Litter,
            "lies among protected files, unsigned",
            "write it elsewhere",
        ),
        _ => match Project::for_hook(site.clone())? {
            Some(project) => Answer::for_finding(&proposing::denial(&project, path)?),
            None => Answer::Silent,
        },
    };
    Ok(answer.at(site))
}

fn scanned(
    project: &Project,
    edit: &Edit,
    path: &RepoPath,
    result: Option<Vec<u8>>,
) -> Result<Answer> {
    let live = project.live()?;
    let bytes = match result {
        Some(bytes) => bytes,
        None => {
            let old = live
                .read(path, limits::FILE_BYTES)
                .ok()
                .flatten()
                .unwrap_or_default();
            [old, b"\n".to_vec(), edit::new_text(edit)?.into_bytes()].concat()
        }
    };
    let mut after = Overlay::new(&live, Default::default());
    after.write(path, Mode::Plain, &bytes);
    drop(bytes);
    let finding = project.hidden_text_added(path, &project.repo.tree_of(project.head)?, &after)?;
    Ok(finding.as_ref().map_or(Answer::Silent, Answer::for_finding))
}

/// A guarded file may be written only with bytes that the Owner has signed for it.
fn protected(project: &Project, path: &RepoPath, result: Option<Vec<u8>>) -> Result<Answer> {
    let mut denial = proposing::denial(project, path)?;
    let full = project.site.root.join(path);
    // Through a link the bytes would land in another file.
    let is_judged = real_path(&full) == full && !project.is_installed(path)? && !denial.is_general;
    let Some(bytes) = result.filter(|_| is_judged) else {
        return Ok(Answer::for_finding(&denial));
    };
    let bytes = project.live()?.as_stored(path, bytes)?;
    let approved = project.trusted()?.read(path, limits::FILE_BYTES);
    if approved.is_ok_and(|approved| approved.as_ref() == Some(&bytes)) {
        return Ok(Answer::Silent);
    }
    if let Some(sha) = variable(promotion::VARIABLE) {
        match promotion::of_write(project, &sha, path, &bytes)? {
            Outcome::Allowed => return Ok(Answer::Silent),
            Outcome::Refused(finding) => denial = *finding,
            Outcome::Unrelated(why) => denial
                .notes
                .push(format!("{} does not allow it: {why}", promotion::VARIABLE)),
        }
    }
    Ok(Answer::for_finding(&denial))
}

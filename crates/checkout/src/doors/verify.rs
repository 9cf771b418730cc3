//! The door of `verify`, which is the proof. It needs no gpg, work tree or git repository, and
//! reads no cache.

use std::path::Path;

use base::error::{Error, Result};
use base::text::quote;
use format::Fingerprint;
use gate::Violation;
use git::Repo;
use keys::SignatureChecker;
use system::real_path;

use super::examiner::Examiner;
use super::plain_folder::PlainFolder;
use super::report::Report;
use super::span::Span;
use crate::history::{default_records, pin};

/// What `verify` is asked about the repository, or the folder, that it runs in.
pub struct Request<'a> {
    /// `TIP`, `BASE..TIP` or `BASE...TIP`. With none it is HEAD, or a folder that has no git.
    pub range: Option<&'a str>,
    /// Who may have signed the root. With nobody named, anyone may have.
    pub trusted: Vec<Fingerprint>,
    /// A statement's id, or a commit that holds the root.
    pub root: Option<&'a str>,
    /// What is only taken on trust is refused.
    pub is_strict: bool,
}

/// What `verify` found, and in how many commits.
pub struct Verification {
    pub report: Report,
    pub commits: usize,
}

pub fn verify(request: Request) -> Result<Verification> {
    let repo = Repo::if_any()?;
    let verifier = SignatureChecker::default();
    let chosen = request
        .root
        .map(|name| pin::chosen(repo.as_ref(), name, &verifier));
    let examiner = Examiner {
        chosen: chosen.transpose()?.map(|pin| pin.id),
        verifier,
        now: system::now(),
        remembered: None,
        trusted: request.trusted,
        default_branch: None,
        is_push: false,
        is_strict: request.is_strict,
        pin_command: match request.range {
            Some(range) => format!("skill-patch verify {}", quote(range)),
            None => "skill-patch verify".to_owned(),
        },
    };
    match (&repo, request.range) {
        (Some(repo), range) => of_commits(repo, examiner, range.unwrap_or("HEAD")),
        (None, Some(_)) => Err(Repo::not_found()),
        (None, None) => {
            let folder = PlainFolder::around(&real_path(Path::new(".")));
            let report = examiner.folder(folder.ok_or_else(Repo::not_found)?)?;
            Ok(Verification { report, commits: 0 })
        }
    }
}

fn of_commits(repo: &Repo, mut examiner: Examiner, range: &str) -> Result<Verification> {
    let span = Span::named(repo, range)?;
    let counted = repo.start_counting(span.tip(), span.base());
    let mut branches = repo.default_branches();
    if let Span::Whole(tip) = span {
        // A commit has nothing to hear from itself.
        branches.retain(|branch| branch.tip != tip);
    }
    examiner.remembered = pin::load(repo.site()).map(|pin| pin.id);
    examiner.default_branch = default_records(repo, &branches)?;
    let mut report = examiner.commits(repo, span)?;
    let verdict = &report.verdict;
    if verdict.violations.contains(&Violation::NoRoot) && verdict.records.by_id.is_empty() {
        let message = format!("no commit in {range} has a skill-patch policy");
        return Err(Error::input(message).help("run `skill-patch init`, and commit what it writes"));
    }
    if let Span::Range { base, tip } = span
        && !report.passes()
        && !repo.is_shallow()
        && !repo.is_ancestor(base, tip)
    {
        let base = base.short();
        let note = format!("this commit lacks {base}; if it is only behind, merge that");
        let errors = report
            .findings
            .iter_mut()
            .filter(|finding| finding.is_error());
        errors.for_each(|finding| finding.notes.push(note.clone()));
    }
    let commits = counted()?;
    Ok(Verification { report, commits })
}

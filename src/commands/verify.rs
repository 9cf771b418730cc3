//! `verify`: the proof. It needs no gpg, work tree or git repository, and reads no cache.

use std::collections::HashSet;
use std::path::Path;

use base::error::{Error, Result};
use base::text::{count, quote};
use checkout::Finding;
use checkout::history::{Examiner, PlainFolder, Report, Span, default_records, pin};
use format::{Fingerprint, RepoPath, RepoPathBuf};
use git::{CommitId, Repo};
use keys::SignatureChecker;
use serde::Serialize;
use system::terminal::{self, GREEN, Page, RED};
use system::{now, real_path};

use crate::ui::exit::Exit;
use crate::ui::render::{FindingJson, Format, Output, sarif};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch verify
  skill-patch verify origin/main...HEAD
  skill-patch verify --trust \"$OWNER_FINGERPRINT\" --format sarif")]
pub struct Arguments {
    /// A range; BASE...TIP judges what merging the two would give; one commit is judged with all history behind it [default: HEAD, or the folder if it has no git]
    #[arg(value_name = "BASE..TIP")]
    range: Option<String>,
    /// Someone who may have signed the root; repeat it for each
    #[arg(long, value_name = "FINGERPRINT", value_delimiter = ',')]
    trust: Vec<String>,
    /// The root, or a later policy: its id, or a commit that holds the root
    #[arg(long, value_name = "ID")]
    root: Option<String>,
    /// Also fail on what is only taken on trust: history that is missing, outside links, uncovered folders
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let trusted = arguments.trust.iter().map(|key| key.parse());
    let trusted = trusted.collect::<Result<Vec<Fingerprint>>>()?;
    let repo = Repo::if_any()?;
    let verifier = SignatureChecker::default();
    let root = arguments.root.as_deref();
    let chosen = root
        .map(|name| pin::chosen(repo.as_ref(), name, &verifier))
        .transpose()?;
    let command = match &arguments.range {
        Some(range) => format!("skill-patch verify {}", quote(range)),
        None => "skill-patch verify".to_owned(),
    };
    let examiner = Examiner {
        verifier: &verifier,
        now: now(),
        chosen: chosen.map(|pin| pin.id),
        remembered: None,
        trusted: &trusted,
        default_branch: None,
        is_push: false,
        is_strict: arguments.strict,
        pin_command: &command,
    };
    let (report, commits) = match (&repo, arguments.range.as_deref()) {
        (Some(repo), range) => of_commits(repo, examiner, range.unwrap_or("HEAD"))?,
        (None, None) => {
            let folder = PlainFolder::around(&real_path(Path::new(".")));
            (examiner.folder(&folder.ok_or_else(Repo::not_found)?)?, 0)
        }
        (None, Some(_)) => return Err(Repo::not_found()),
    };
    match arguments.output.format() {
        Format::Text => page(&report, commits).print(),
        Format::Json => terminal::json(&ReportJson::of(&report, commits)),
        Format::Sarif => {
            let entries: Vec<_> = report.findings.iter().map(to_sarif).collect();
            terminal::json(&sarif::document(&entries));
        }
    }
    Ok(Exit::no_unless(report.passes()))
}

/// The report, and how many commits it is about.
fn of_commits(repo: &Repo, mut examiner: Examiner, range: &str) -> Result<(Report, usize)> {
    let span = span_named(repo, range)?;
    let commits = repo.start_counting(span.tip(), span.base());
    examiner.remembered = pin::load(repo.site()).map(|pin| pin.id);
    let mut branches = repo.default_branches();
    if let Span::Whole(tip) = span {
        // A commit has nothing to hear from itself.
        branches.retain(|branch| branch.tip != tip);
    }
    examiner.default_branch = default_records(repo, &branches)?;
    let mut report = examiner.commits(repo, span)?;
    if report.has_no_root() && report.verdict.records.by_id.is_empty() {
        let message = format!("no commit in {range} has a skill-patch policy");
        return Err(Error::input(message).help("run `skill-patch init`, and commit what it writes"));
    }
    if let Span::Range { base, tip } = span
        && !report.passes()
        && !repo.is_shallow()
        && !repo.is_ancestor(base, tip)
    {
        let note = format!(
            "this commit lacks {}; if it is only behind, merge that",
            base.short()
        );
        for finding in report
            .findings
            .iter_mut()
            .filter(|finding| finding.is_error())
        {
            finding.notes.push(note.clone());
        }
    }
    Ok((report, commits()?))
}

fn span_named(repo: &Repo, range: &str) -> Result<Span> {
    // An end of a range that is left out is HEAD.
    let commit = |name: &str| repo.commit_named(if name.is_empty() { "HEAD" } else { name });
    if let Some((base, tip)) = range.split_once("...") {
        let (base, tip) = (commit(base)?, commit(tip)?);
        if repo.is_shallow() && repo.merge_base(base, tip).is_none() {
            let message = format!("{range} has no commit in common in this shallow clone");
            return Err(Error::input(message).help("fetch the rest: git fetch --unshallow"));
        }
        return Ok(Span::Merge { base, tip });
    }
    Ok(match range.split_once("..") {
        Some((base, tip)) => Span::Range {
            base: commit(base)?,
            tip: commit(tip)?,
        },
        None => Span::Whole(commit(range)?),
    })
}

fn page(report: &Report, commits: usize) -> Page {
    let mut page = Page::default();
    for finding in &report.findings {
        page.problem(finding.is_error(), &finding.in_its_commit())
            .line("");
    }
    let violations = report
        .findings
        .iter()
        .filter(|finding| finding.is_error())
        .count();
    let proposals: HashSet<_> = report
        .landed
        .iter()
        .map(|change| change.statement)
        .collect();
    let scope = format!(
        "{}, {}",
        count(commits, "commit"),
        count(proposals.len(), "signed proposal")
    );
    match violations {
        0 => page.styled(GREEN, format!("verified: {scope}")),
        _ => page.styled(
            RED,
            format!("{} in {scope}", count(violations, "violation")),
        ),
    };
    page
}

#[derive(Serialize)]
struct ReportJson<'a> {
    ok: bool,
    commits: usize,
    violations: Vec<InCommit<'a>>,
    warnings: Vec<InCommit<'a>>,
    proposals: Vec<ProposalJson>,
    /// The id of the root that the verdict rests on.
    root: Option<String>,
}

#[derive(Serialize)]
struct InCommit<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    commit: Option<CommitId>,
}

#[derive(Serialize)]
struct ProposalJson {
    id: String,
    unit: String,
    commit: Option<CommitId>,
}

impl<'a> ReportJson<'a> {
    fn of(report: &'a Report, commits: usize) -> Self {
        let those = |are_errors: bool| {
            let findings = report
                .findings
                .iter()
                .filter(|finding| finding.is_error() == are_errors);
            findings
                .map(|finding| InCommit {
                    finding: finding.into(),
                    commit: finding.commit,
                })
                .collect()
        };
        let proposals = report.landed.iter().map(|change| ProposalJson {
            id: change.id.to_string(),
            unit: change.unit.to_string(),
            commit: change.commit,
        });
        Self {
            ok: report.passes(),
            commits,
            violations: those(true),
            warnings: those(false),
            proposals: proposals.collect(),
            root: report
                .verdict
                .trust
                .as_ref()
                .map(|trust| trust.root().to_string()),
        }
    }
}

fn to_sarif(finding: &Finding) -> sarif::Entry<'_> {
    let paths = finding.paths.iter().map(RepoPathBuf::as_path);
    sarif::Entry {
        rule: finding.rule.id(),
        severity: finding.severity,
        message: finding.in_its_commit().to_string(),
        path: paths
            .chain(finding.unit.roots())
            .next()
            .unwrap_or(RepoPath::TOP),
        place: (1, 1),
    }
}

//! `verify`: the proof, as text, JSON or SARIF.

use std::collections::HashSet;

use base::error::Result;
use base::text::count;
use checkout::Finding;
use checkout::doors::{self, Report, Request, Verification};
use format::{RepoPath, RepoPathBuf};
use git::CommitId;
use scan::Severity;
use serde::Serialize;
use system::terminal::{self, GREEN, Page, RED};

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
    /// Also fail on what is only taken on trust: history that is missing, and links out of the repository
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let trusted = arguments.trust.iter().map(|key| key.parse());
    let Verification { report, commits } = doors::verify(Request {
        range: arguments.range.as_deref(),
        trusted: trusted.collect::<Result<_>>()?,
        root: arguments.root.as_deref(),
        is_strict: arguments.strict,
    })?;
    match arguments.output.format() {
        Format::Text => page(&report, commits).print(),
        Format::Json => terminal::json(&ReportJson::of(&report, commits)),
        Format::Sarif => sarif::print(report.findings.iter().map(to_sarif)),
    }
    Ok(Exit::no_unless(report.passes()))
}

fn page(report: &Report, commits: usize) -> Page {
    let mut page = Page::default();
    for finding in &report.findings {
        page.problem(finding.is_error(), &finding.in_its_commit())
            .line("");
    }
    let errors = report.findings.iter().filter(|finding| finding.is_error());
    let proposals: HashSet<_> = report
        .landed
        .iter()
        .map(|change| change.statement)
        .collect();
    let proposals = count(proposals.len(), "signed proposal");
    let scope = format!("{}, {proposals}", count(commits, "commit"));
    match errors.count() {
        0 => page.styled(GREEN, format!("verified: {scope}")),
        errors => page.styled(RED, format!("{} in {scope}", count(errors, "violation"))),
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
        let findings = report.findings.iter().map(|finding| InCommit {
            finding: finding.into(),
            commit: finding.commit,
        });
        let (violations, warnings) =
            findings.partition(|own| own.finding.severity == Severity::Error);
        let proposals = report.landed.iter().map(|change| ProposalJson {
            id: change.id.to_string(),
            unit: change.unit.to_string(),
            commit: change.commit,
        });
        Self {
            ok: report.passes(),
            commits,
            violations,
            warnings,
            proposals: proposals.collect(),
            root: report.root().map(|root| root.to_string()),
        }
    }
}

fn to_sarif(finding: &Finding) -> sarif::Entry<'_> {
    let mut paths = finding
        .paths
        .iter()
        .map(RepoPathBuf::as_path)
        .chain(finding.unit.roots());
    sarif::Entry {
        rule: finding.rule.id(),
        severity: finding.severity,
        message: finding.in_its_commit().to_string(),
        path: paths.next().unwrap_or(RepoPath::TOP),
        line: 1,
        column: 1,
    }
}

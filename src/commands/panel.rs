//! `panel`: the deterministic checks once, then one reviewer for each lens.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use checkout::Project;
use checkout::screen::ScanHit;
use format::File;
use format::RepoPathBuf;
use format::diff::{Diff, Sign};
use format::{EvalMode, SKILL_FILE};
use git::Repo;
use owner::proposals::{Dossier, Store};
use serde_json::{Value, json};
use system::terminal::{self, GREEN, Page, RED, YELLOW};
use system::{disk, now, real_path};

use crate::ui::exit::Exit;
use eval::panel::{self, Lens, Reconciled, Verdict};
use model::{Limits, Mask, Model};
use owner::results::{self, Binding, Conclusion, Source};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch panel SP-001
  git diff | skill-patch panel --diff - --lens security --lens 'tone=Is it polite?'
  skill-patch panel --reconcile verdicts.json --json")]
pub struct Arguments {
    #[command(flatten)]
    subject: Subject,
    /// A lens: correctness, security, regression, quality, simplicity, or NAME=FOCUS; may be repeated [default: all]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    lens: Vec<String>,
    #[command(flatten)]
    model: model::Choice,
    #[command(flatten)]
    limits: Limits,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Subject {
    /// The proposal to dossier
    #[arg(value_name = "SP-NNN")]
    id: Option<String>,
    /// Review any unified diff instead
    #[arg(long, value_name = "FILE")]
    diff: Option<PathBuf>,
    /// Only count the votes in a JSON array of verdicts
    #[arg(long, value_name = "FILE")]
    reconcile: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Subject {
        id,
        diff,
        reconcile,
    } = &arguments.subject;
    if let Some(path) = reconcile {
        let result = read_verdicts(path).and_then(|verdicts| panel::reconcile(&verdicts, now()));
        return Ok(Exit::no_unless(
            print(
                &result.map_err(|error| error.in_file(path.display()))?,
                None,
                arguments.json,
            )["passed"]
                == true,
        ));
    }
    let mut mask = Mask::default();
    if let Some(path) = diff {
        let (diff, ignored) = read_diff(path)?;
        let subject = json!({"diff": masked(&without(&ignored, &diff), &mut mask)});
        let faults = scan_diff(&diff);
        return Ok(Exit::no_unless(
            print(
                &convene(arguments, subject, &faults, mask)?,
                Some(&faults),
                arguments.json,
            )["passed"]
                == true,
        ));
    }
    let project = Project::here()?;
    let name = Store::open(&project)?.find(id.as_deref().unwrap_or_default())?;
    let dossier = Dossier::open(&project, &name)?;
    dossier.require_open()?;
    let contents = dossier.contents.as_ref().map_err(Error::clone)?;
    let proposal = &dossier.stored.proposal;
    let diff = masked(&proposal.diff, &mut mask);
    let mut units = dossier.stored.units.iter();
    let skill = units
        .find_map(|unit| contents.after.files.get(&unit.path().join(SKILL_FILE)))
        .and_then(File::text);
    let faults: Vec<_> = dossier
        .hits
        .iter()
        .filter(|hit| hit.blocks())
        .map(ScanHit::describe)
        .collect();
    let result = convene(
        arguments,
        json!({"proposal": proposal.prose, "diff": diff, "resulting_skill": skill}),
        &faults,
        mask,
    )?;
    let document = print(&result, Some(&faults), arguments.json);
    let passed = document["passed"] == true;
    if !arguments.lens.is_empty() && dossier.policy.settings.eval.mode != EvalMode::Advisory {
        terminal::tell("this result is not stored: for a promotion, the policy chooses the lenses");
        return Ok(Exit::no_unless(passed));
    }
    let mut summary = result.summary.clone();
    let unanswered = result.votes.iter().filter(|it| it.is_unanswered).count();
    if unanswered > 0 {
        summary += &format!("; {unanswered} gave no answer");
    }
    if !faults.is_empty() {
        summary += "; it fails the scan";
    }
    let conclusion = Conclusion {
        passed,
        held_by_judge: false,
        summary,
    };
    results::save(
        &project,
        &proposal.name,
        Source::Panel,
        Binding::of(proposal, contents),
        conclusion,
        document,
    )?;
    Ok(Exit::no_unless(passed))
}

fn read_verdicts(path: &Path) -> Result<Vec<Verdict>> {
    let text = disk::read_text(path, limits::FILE_BYTES)?;
    serde_json::from_str(&text).map_err(|error| {
        Error::input(error.to_string())
            .help(r#"give an array like [{"evaluator": "security", "passed": true}]"#)
    })
}

/// The diff as text. Each file is masked by itself, since its name may say that it holds secrets.
fn masked(diff: &Diff, mask: &mut Mask) -> String {
    let texts = diff.files.iter().map(|file| {
        let files = vec![file.clone()];
        mask.file(&file.path, &Diff { files }.to_string())
    });
    texts.collect()
}

/// The diff, and those of its files that git ignores by their old name or their new one.
fn read_diff(path: &Path) -> Result<(Diff, Vec<RepoPathBuf>)> {
    // Outside a repository, nothing is ignored.
    let site = Project::site_here().ok();
    let place = |name: &str| {
        let absolute = real_path(&Path::new("/").join(name));
        let inside = site.as_ref().and_then(|site| site.relative(&absolute));
        inside.unwrap_or_else(|| {
            RepoPathBuf::new(
                name.trim_start_matches("../")
                    .trim_start_matches("./")
                    .trim_start_matches('/'),
            )
        })
    };
    let names = RefCell::new(Vec::new());
    let diff = Diff::from_patch_file(
        &disk::read_argument(path, limits::PROPOSAL_BYTES)?,
        &|old, new| {
            names.borrow_mut().push([place(old), place(new)]);
            Ok(place(new))
        },
    );
    let diff = diff.map_err(|error| error.in_file(path.display()))?;
    let Some(site) = &site else {
        return Ok((diff, Vec::new()));
    };
    let names = names.into_inner();
    let all = names
        .iter()
        .flatten()
        .map(|name| name.as_path())
        .filter(|name| name.is_plain());
    let ignored = Repo::open(&site.root)?.ignored(&Vec::from_iter(all))?;
    let hidden = names
        .into_iter()
        .filter(|pair| pair.iter().any(|name| ignored.contains(name)));
    Ok((diff, hidden.map(|[_, new]| new).collect()))
}

/// A file that git ignores keeps its name in the diff, and loses its lines.
fn without(ignored: &[RepoPathBuf], diff: &Diff) -> Diff {
    let mut diff = diff.clone();
    for file in diff
        .files
        .iter_mut()
        .filter(|file| ignored.contains(&file.path))
    {
        file.hunks.clear();
        terminal::tell(format!(
            "git ignores {}, so the reviewers get only its name",
            file.path
        ));
    }
    diff
}

/// With no files at hand, each side of the hunks stands for its file.
fn scan_diff(diff: &Diff) -> Vec<String> {
    let mut faults = Vec::new();
    for file in &diff.files {
        let old = file.side_without(Sign::Added);
        let new = file.side_without(Sign::Removed);
        let version = |text| scan::Version {
            bytes: str::as_bytes(text),
            executable: false,
        };
        let found = scan::added(&file.path, Some(version(&old)), version(&new)).into_iter();
        let hits = found.filter(|it| it.rule.family() != scan::Family::Power);
        let hits = hits.map(|it| ScanHit {
            path: file.path.to_string(),
            finding: scan::Finding { line: 0, ..it },
            accepted: false,
        });
        faults.extend(hits.filter(ScanHit::blocks).map(|hit| hit.describe()));
    }
    faults
}

fn convene(
    arguments: &Arguments,
    mut subject: Value,
    faults: &[String],
    mut mask: Mask,
) -> Result<Reconciled> {
    let settings = Project::here()
        .and_then(|project| project.policy())
        .map(|it| it.settings.eval)
        .unwrap_or_default();
    let lenses = Lens::choose(
        if arguments.lens.is_empty() {
            &settings.lenses
        } else {
            &arguments.lens
        },
        &settings.focus,
    );
    let model = Model::new(
        arguments.model.adapter(),
        arguments.model.model.as_deref(),
        &arguments.limits,
    )?;
    subject["automatic_checks_found"] = json!(faults);
    system::process::catch_interrupts();
    panel::reconcile(
        &panel::review(&model, &lenses, &mask.json(&subject))?,
        now(),
    )
}

/// Both the checks and the majority must pass.
fn print(result: &Reconciled, faults: Option<&[String]>, json: bool) -> Value {
    let mut document = json!(result);
    let mut page = Page::default();
    if let Some(faults) = faults {
        document["deterministic"] = json!({"passed": faults.is_empty(), "findings": faults});
        document["passed"] = json!(result.passed && faults.is_empty());
        for fault in faults {
            page.styled(RED, format!("fail  scan: {fault}"));
        }
    }
    for vote in &result.votes {
        let (style, word) = match (vote.is_unanswered, vote.passes()) {
            (true, _) => (YELLOW, "none"),
            (_, true) => (GREEN, "pass"),
            (_, false) => (RED, "fail"),
        };
        page.styled(
            style,
            format!("{word}  {}: {}", vote.evaluator, vote.summary),
        );
        if !vote.passes() {
            page.quoted(terminal::PLAIN, &vote.feedback);
        }
    }
    page.line("");
    let (style, verdict) = if document["passed"] == true {
        (GREEN, "Passed")
    } else {
        (RED, "Failed")
    };
    page.styled(style, format!("{verdict}. {}", result.summary));
    if json {
        terminal::json(&document)
    } else {
        page.print()
    }
    document
}

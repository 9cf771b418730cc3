//! `check`, and showing a runbook without running it.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use base::text::{count, excerpt};
use scan::Severity;
use serde_json::json;
use system::disk;
use system::terminal::{self, BOLD, CYAN, DIM, PLAIN, Page, YELLOW};

use super::bullet::{Bullet, Kind};
use super::document::{self, Problems, Runbook};
use super::placeholder::Values;
use super::{advice, command, source};
use bober::Bober;

#[derive(clap::Args)]
pub struct Arguments {
    /// The runbook, or the name of a playbook in .bober/playbooks
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let path = source::locate(&Bober::here(), &arguments.file);
    let (runbook, problems) = document::parse(&disk::read_text(&path, limits::DOCUMENT_BYTES)?);
    let errors = problems.errors();
    let steps = &runbook.steps;
    let risky = steps.iter().filter(|step| !step.risks().is_empty()).count();
    let total = steps.iter().flat_map(|step| step.bullets()).count();
    let manual = manual_bullets(&runbook);
    let automatic = total - manual.len();
    if arguments.json {
        let manual: Vec<_> = manual
            .iter()
            .map(|(it, help)| json!({"line": it.line, "text": it.text, "help": help}))
            .collect();
        let brief = |it: &document::Step| json!({"number": it.number, "title": it.title, "risks": it.risks()});
        let steps: Vec<_> = steps.iter().map(brief).collect();
        terminal::json(&json!({
            "ok": errors == 0, "name": runbook.name, "problems": problems.0, "steps": steps,
            "bullets": total, "automatic": automatic, "manual": manual, "parameters": runbook.parameters,
        }));
    } else if errors > 0 {
        page(&path, &problems)
            .line(format!("{} has {}", path.display(), count(errors, "error")))
            .print();
    } else {
        let summary = format!(
            "{} is well formed: {}, {risky} risky",
            runbook.name,
            count(steps.len(), "step")
        );
        let mut page = page(&path, &problems);
        for (bullet, help) in &manual {
            page.line(format!(
                "{:>4}  {}",
                bullet.line,
                excerpt(&bullet.text, 100)
            ));
            page.styled(DIM, format!("      {help}"));
        }
        for (name, parameter) in &runbook.parameters {
            page.line(match &parameter.default {
                Some(default) => format!("<{name}> is {default} unless it is set"),
                None if parameter.is_required => {
                    format!("<{name}> needs a value: --set {name}=VALUE")
                }
                None => format!("<{name}> stays as it is written, unless it is set"),
            });
        }
        let rest = if manual.is_empty() {
            ""
        } else {
            "; a person confirms those listed above"
        };
        page.line(summary)
            .line(format!(
                "Automatic: {automatic} of {}{rest}",
                count(total, "bullet")
            ))
            .print();
    }
    Ok(u8::from(errors > 0))
}

/// Each bullet that needs a person, with the way to change that.
fn manual_bullets(runbook: &Runbook) -> Vec<(&Bullet, String)> {
    let mut manual = Vec::new();
    for (title, list) in runbook.steps.iter().flat_map(|step| step.lists()) {
        for bullet in list.iter().filter(|it| it.needs_a_person()) {
            manual.push((
                bullet,
                advice::for_bullet(bullet, title.ends_with("condition")),
            ));
        }
    }
    manual
}

pub fn page(path: &Path, problems: &Problems) -> Page {
    let mut page = Page::default();
    for problem in &problems.0 {
        let error = Error::input(&problem.message).help(&problem.help);
        page.problem(
            problem.severity == Severity::Error,
            &error.in_file(format!("{}:{}", path.display(), problem.line)),
        );
    }
    page
}

pub fn introduce(runbook: &Runbook) -> Page {
    let mut page = Page::default();
    let about = format!(
        " ({}, {})",
        runbook.classification,
        count(runbook.steps.len(), "step")
    );
    page.parts(&[(BOLD, &runbook.name), (PLAIN, &about)]);
    for needed in &runbook.prerequisites {
        page.line(format!("  Needs: {needed}"));
    }
    page
}

/// What a run would do.
pub fn plan(runbook: &Runbook, values: &Values) -> Result<Page> {
    let mut page = Page::default();
    for step in &runbook.steps {
        let step = step.filled(values)?;
        let gate = if step.risks().is_empty() {
            ""
        } else {
            "  (risky: needs an approval)"
        };
        page.line("").parts(&[
            (BOLD, &format!("Step {}: {}", step.number, step.title)),
            (YELLOW, gate),
        ]);
        for remark in &step.remarks {
            page.line(format!("  {remark}"));
        }
        for (title, list) in step.lists() {
            if !list.is_empty() {
                page.styled(CYAN, format!("  {title}"));
            }
            for bullet in list {
                for line in &bullet.lines() {
                    page.line(format!("    {line}"));
                }
                match (&bullet.kind, bullet.risk()) {
                    (_, Some(why)) => {
                        page.styled(YELLOW, format!("      needs an approval: {why}"))
                    }
                    (Kind::Command(_), _) => page.styled(DIM, "      read-only"),
                    (Kind::Delay(_), _) => page.styled(DIM, "      the run waits"),
                    (Kind::Offer(it), _) if command::is_installed(it) => {
                        page.styled(DIM, "      a person confirms this, or has it run")
                    }
                    _ => page.styled(DIM, "      a person confirms this"),
                };
            }
        }
    }
    Ok(page)
}

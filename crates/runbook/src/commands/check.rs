//! `check`: every problem in a runbook, and how much of it runs without a person.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::limits;
use base::text::{count, excerpt};
use bober::Bober;
use serde::Serialize;
use system::disk;
use system::terminal::{self, DIM};

use super::{advice, pages, source};
use crate::reading::document::{self, Runbook};
use crate::reading::parameters::Parameters;
use crate::reading::problems::Problems;

#[derive(clap::Args)]
pub struct Arguments {
    /// The runbook, or the name of a playbook in .bober/playbooks
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    ok: bool,
    name: &'a str,
    problems: &'a Problems,
    steps: Vec<Summary<'a>>,
    bullets: usize,
    automatic: usize,
    manual: Vec<Manual<'a>>,
    parameters: &'a Parameters,
}

#[derive(Serialize)]
struct Summary<'a> {
    number: usize,
    title: &'a str,
    risks: Vec<String>,
}

/// A bullet that needs a person, with the way to change that.
#[derive(Serialize)]
struct Manual<'a> {
    line: usize,
    text: &'a str,
    help: String,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let path = source::locate(&Bober::here(), &arguments.file);
    let (runbook, problems) = document::parse(&disk::read_text(&path, limits::DOCUMENT_BYTES)?);
    let steps = runbook.steps.iter().map(|step| Summary {
        number: step.number,
        title: &step.title,
        risks: step.risks(),
    });
    let (bullets, manual) = (runbook.bullets().count(), manual_bullets(&runbook));
    let report = Report {
        ok: problems.errors() == 0,
        name: &runbook.name,
        problems: &problems,
        steps: steps.collect(),
        bullets,
        automatic: bullets - manual.len(),
        manual,
        parameters: &runbook.parameters,
    };
    match arguments.json {
        true => terminal::json(&report),
        false => print(&report, &path),
    }
    Ok(u8::from(!report.ok))
}

fn manual_bullets(runbook: &Runbook) -> Vec<Manual<'_>> {
    let mut manual = Vec::new();
    for step in &runbook.steps {
        for (list, is_condition) in [
            (&step.preconditions, true),
            (&step.execute, false),
            (&step.postconditions, true),
            (&step.rollback, false),
        ] {
            let bullets = list.iter().filter(|bullet| bullet.needs_a_person());
            manual.extend(bullets.map(|bullet| Manual {
                line: bullet.line,
                text: &bullet.text,
                help: advice::for_bullet(bullet, is_condition),
            }));
        }
    }
    manual
}

fn print(report: &Report, path: &Path) {
    let mut page = pages::problems(path, report.problems);
    if !report.ok {
        let errors = count(report.problems.errors(), "error");
        page.line(format!("{} has {errors}", path.display()));
        return page.print();
    }
    for Manual { line, text, help } in &report.manual {
        page.line(format!("{line:>4}  {}", excerpt(text, 100)));
        page.styled(DIM, format!("      {help}"));
    }
    for (name, parameter) in report.parameters {
        page.line(match &parameter.default {
            Some(default) => format!("<{name}> is {default} unless it is set"),
            None if parameter.is_required => format!("<{name}> needs a value: --set {name}=VALUE"),
            None => format!("<{name}> stays as it is written, unless it is set"),
        });
    }
    let (name, steps) = (report.name, count(report.steps.len(), "step"));
    let risky = report.steps.iter().filter(|step| !step.risks.is_empty());
    let risky = risky.count();
    page.line(format!("{name} is well formed: {steps}, {risky} risky"));
    let (automatic, all) = (report.automatic, count(report.bullets, "bullet"));
    let rest = match report.manual.is_empty() {
        true => "",
        false => "; a person confirms those listed above",
    };
    page.line(format!("Automatic: {automatic} of {all}{rest}"));
    page.print();
}

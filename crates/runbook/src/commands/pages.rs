//! Showing a runbook without running it.

use std::path::Path;

use anstyle::Style;
use base::error::{Error, Result};
use base::text::count;
use scan::Severity;
use system::terminal::{BOLD, CYAN, DIM, PLAIN, Page, YELLOW};

use crate::conditions::placeholder::Values;
use crate::reading::bullet::{Bullet, Kind};
use crate::reading::document::Runbook;
use crate::reading::problems::Problems;
use crate::run::bash;

pub fn problems(path: &Path, problems: &Problems) -> Page {
    let mut page = Page::default();
    for problem in &problems.0 {
        let place = format!("{}:{}", path.display(), problem.line);
        let error = Error::input(&problem.message).help(&problem.help);
        page.problem(problem.severity == Severity::Error, &error.in_file(place));
    }
    page
}

pub fn introduction(runbook: &Runbook) -> Page {
    let mut page = Page::default();
    let steps = count(runbook.steps.len(), "step");
    let about = format!(" ({}, {steps})", runbook.classification);
    page.parts(&[(BOLD, &runbook.name), (PLAIN, &about)]);
    for needed in &runbook.prerequisites {
        page.line(format!("  Needs: {needed}"));
    }
    page
}

/// What a run would do.
pub fn dry_run(runbook: &Runbook, values: &Values) -> Result<Page> {
    let mut page = Page::default();
    for step in &runbook.steps {
        let step = step.filled(values)?;
        let heading = format!("Step {}: {}", step.number, step.title);
        let gate = match step.risks().is_empty() {
            true => "",
            false => "  (risky: needs an approval)",
        };
        page.line("").parts(&[(BOLD, &heading), (YELLOW, gate)]);
        for remark in &step.remarks {
            page.line(format!("  {remark}"));
        }
        for (title, list) in step.lists() {
            if !list.is_empty() {
                page.styled(CYAN, format!("  {title}"));
            }
            for bullet in list {
                for line in bullet.lines() {
                    page.line(format!("    {line}"));
                }
                let (style, handling) = handling(bullet);
                page.styled(style, format!("      {handling}"));
            }
        }
    }
    page.line("");
    page.line("This was a dry run: nothing was run or written.");
    Ok(page)
}

fn handling(bullet: &Bullet) -> (Style, String) {
    if let Some(why) = bullet.risk() {
        return (YELLOW, format!("needs an approval: {why}"));
    }
    let words = match &bullet.kind {
        Kind::Command(_) => "read-only",
        Kind::Delay(_) => "the run waits",
        Kind::Offer(offer) if bash::is_installed(offer) => "a person confirms this, or has it run",
        _ => "a person confirms this",
    };
    (DIM, words.to_owned())
}

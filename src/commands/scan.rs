//! `scan`: any files, folders or standard input, with no set-up.

use std::cmp::Reverse;
use std::path::PathBuf;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use base::error::Result;
use base::limits::PRINTED_FINDINGS;
use base::text::{count, visible};
use checkout::scanning::{self, Excerpt, Scanned};
use scan::Severity;
use serde::Serialize;
use system::terminal::{self, Page};

use crate::ui::exit::Exit;
use crate::ui::render::{Format, Output, ScanRow, sarif};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch scan .claude/skills
  cat SKILL.md | skill-patch scan - --format json")]
pub struct Arguments {
    /// Files or folders; `-` is standard input
    #[arg(default_value = "-", value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

/// What `--format json` prints.
#[derive(Serialize)]
struct Report<'a> {
    findings: Vec<ScanRow<'a>>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let format = arguments.output.format();
    let (mut scanned, mut failures) = (Vec::new(), Vec::new());
    for result in scanning::scan(&arguments.paths, format == Format::Text) {
        match result {
            Ok(file) => scanned.push(file),
            Err(error) => failures.push(error),
        }
    }
    match format {
        Format::Text => page(&scanned).print(),
        Format::Json => terminal::json(&Report {
            findings: rows(&scanned).collect(),
        }),
        Format::Sarif => sarif::print(rows(&scanned).map(to_sarif)),
    }
    let last = failures.pop();
    failures.iter().for_each(terminal::error);
    let is_clean = rows(&scanned).all(|row| row.severity != Severity::Error);
    last.map_or(Ok(Exit::no_unless(is_clean)), Err)
}

fn rows(scanned: &[Scanned]) -> impl Iterator<Item = ScanRow<'_>> {
    scanned.iter().flat_map(|file| {
        let findings = file.findings.iter();
        findings.map(|finding| ScanRow::new(&file.path, finding))
    })
}

fn to_sarif(row: ScanRow<'_>) -> sarif::Entry<'_> {
    sarif::Entry {
        rule: row.rule,
        severity: row.severity,
        message: visible(row.message).into_owned(),
        path: row.path,
        line: row.line,
        column: row.column,
    }
}

/// Errors come first, so that the cap on what is printed never hides one behind warnings.
fn page(scanned: &[Scanned]) -> Page {
    let mut excerpts = Vec::new();
    for file in scanned {
        excerpts.extend(file.excerpts.iter().map(|excerpt| (&file.path, excerpt)));
    }
    excerpts.sort_by_key(|(_, excerpt)| Reverse(excerpt.finding.rule.severity()));
    let mut page = Page::default();
    for (path, excerpt) in excerpts.into_iter().take(PRINTED_FINDINGS) {
        page.rendered(&render(path, excerpt)).line("");
    }
    let total = rows(scanned).count();
    if total > PRINTED_FINDINGS {
        let more = total - PRINTED_FINDINGS;
        page.line(format!(
            "{more} more are not shown; --format json has them all"
        ));
    }
    let errors = rows(scanned)
        .filter(|row| row.severity == Severity::Error)
        .count();
    let (errors, warnings) = (count(errors, "error"), count(total - errors, "warning"));
    let files = count(scanned.len(), "file");
    page.line(format!("{files} scanned: {errors}, {warnings}"));
    page
}

/// A finding as a compiler would show it.
fn render(path: &str, excerpt: &Excerpt) -> String {
    let (finding, rule) = (&excerpt.finding, excerpt.finding.rule);
    let level = match rule.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut origin = Origin::path(visible(path));
    if finding.line > 0 {
        origin = origin.line(finding.line).char_column(finding.column);
    }
    let title = level.primary_title(visible(&finding.message)).id(rule.id());
    let mut group = title.element(origin);
    if !finding.span.is_empty() {
        let line = Snippet::source(&excerpt.text).line_start(finding.line);
        let marked = AnnotationKind::Primary.span(excerpt.marked.clone());
        group = group.element(line.annotation(marked));
    }
    let report = [group.element(Level::HELP.message(rule.fix()))];
    let rendered = Renderer::styled().term_width(400).render(&report);
    // The excerpt has no place of its own, and the library would draw a row for that.
    let rows = rendered
        .lines()
        .filter(|row| strip_str(row).to_string().trim() != ":::");
    Vec::from_iter(rows).join("\n")
}

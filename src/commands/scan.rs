//! `scan`: any files, folders or standard input, with no set-up.

use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use base::error::{Error, Result};
use base::limits::{FILE_BYTES, PRINTED_FINDINGS};
use base::text::{self, count, visible};
use rayon::prelude::*;
use scan::{Finding, Severity};
use serde::Serialize;
use system::disk;
use system::terminal::{self, Page};

use crate::ui::exit::Exit;
use crate::ui::render::{Format, Output, sarif};

/// Characters of a line that are shown on each side of a finding.
const CONTEXT: usize = 50;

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

/// One finding, as JSON shows it.
#[derive(Serialize)]
pub struct Row<'a> {
    path: &'a str,
    line: usize,
    column: usize,
    rule: &'static str,
    severity: Severity,
    message: &'a str,
}

impl<'a> Row<'a> {
    pub fn new(
        path: &'a str,
        Finding {
            rule,
            line,
            column,
            message,
            ..
        }: &'a Finding,
    ) -> Self {
        Self {
            path,
            line: *line.max(&1),
            column: *column.max(&1),
            rule: rule.id(),
            severity: rule.severity(),
            message,
        }
    }
}

/// One file and what was found in it.
struct Scanned {
    path: String,
    findings: Vec<Finding>,
    /// For the findings that could be printed: each one's index, and its line in three parts.
    snippets: Vec<(usize, [String; 3])>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let format = arguments.output.format();
    let files: Vec<_> = arguments
        .paths
        .iter()
        .flat_map(|path| files_in(path))
        .collect();
    let results: Vec<_> = files
        .into_par_iter()
        .map(|file| scan_file(&file?, format == Format::Text))
        .collect();
    let mut scanned = Vec::new();
    let mut failures = Vec::new();
    for result in results {
        match result {
            Ok(file) => scanned.push(file),
            Err(error) => failures.push(error),
        }
    }
    let rows = || {
        scanned.iter().flat_map(|file| {
            file.findings
                .iter()
                .map(|finding| Row::new(&file.path, finding))
        })
    };
    match format {
        Format::Text => page(&scanned).print(),
        Format::Json => terminal::json(&std::collections::BTreeMap::from([(
            "findings",
            rows().collect::<Vec<_>>(),
        )])),
        Format::Sarif => {
            let entry = |Row {
                             path,
                             line,
                             column,
                             rule,
                             severity,
                             message,
                         }| sarif::Entry {
                rule,
                severity,
                message: visible(message).into_owned(),
                path,
                place: (line, column),
            };
            terminal::json(&sarif::document(&rows().map(entry).collect::<Vec<_>>()));
        }
    }
    let last = failures.pop();
    failures.iter().for_each(terminal::error);
    let is_clean = rows().all(|row| row.severity != Severity::Error);
    last.map_or(Ok(Exit::no_unless(is_clean)), Err)
}

/// Hidden and ignored files count, since the client loads them. So does what a link leads to.
fn files_in(path: &Path) -> Vec<Result<PathBuf>> {
    if !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    let walk = walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let found = walk
        .filter_entry(|entry| entry.file_name() != ".git")
        .filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| Ok(entry.into_path())),
            Err(error)
                if error.loop_ancestor().is_some()
                    || error
                        .path()
                        .is_some_and(|it| it.is_symlink() && !it.exists()) =>
            {
                None
            }
            Err(error) => Some(Err(
                Error::input(error.to_string()).help("check its permissions")
            )),
        });
    found.collect()
}

fn scan_file(file: &Path, with_snippets: bool) -> Result<Scanned> {
    let bytes = disk::read_argument(file, FILE_BYTES)?;
    let is_input = file == Path::new("-");
    let path = if is_input {
        "<stdin>".into()
    } else {
        file.to_string_lossy().into_owned()
    };
    let mut findings = scan::name(text::file_name(&path));
    findings.extend(scan::file(
        if is_input { "SKILL.md" } else { &path },
        &bytes,
    ));
    let mut snippets = Vec::new();
    if with_snippets && !findings.is_empty() {
        let text = std::str::from_utf8(&bytes).unwrap_or_default();
        for severity in [Severity::Error, Severity::Warning] {
            let chosen = findings
                .iter()
                .enumerate()
                .filter(|(_, finding)| finding.rule.severity() == severity);
            snippets.extend(
                chosen
                    .take(PRINTED_FINDINGS)
                    .map(|(index, finding)| (index, window(text, finding))),
            );
        }
    }
    Ok(Scanned {
        path,
        findings,
        snippets,
    })
}

/// What comes before a finding on its line, the finding, and what comes after: short, and made visible.
fn window(text: &str, finding: &Finding) -> [String; 3] {
    let in_line = |c: &char| *c != '\n';
    let (before, rest) = text
        .split_at_checked(finding.span.start)
        .unwrap_or_default();
    let before: Vec<_> = before
        .chars()
        .rev()
        .take_while(in_line)
        .take(CONTEXT)
        .collect();
    let own = rest
        .get(..finding.span.len())
        .unwrap_or_default()
        .chars()
        .take_while(in_line);
    let is_unseen = rest.starts_with(text::is_unseen);
    let own: String = own.take(if is_unseen { 4 } else { CONTEXT }).collect();
    let after = rest
        .get(finding.span.len()..)
        .unwrap_or_default()
        .chars()
        .take_while(in_line)
        .take(CONTEXT);
    let after = if own.len() < finding.span.len() {
        "…".to_owned()
    } else {
        after.collect()
    };
    [before.into_iter().rev().collect(), own, after].map(|part: String| visible(&part).into_owned())
}

/// Errors come first, so that the cap on what is printed never hides one behind warnings.
fn page(scanned: &[Scanned]) -> Page {
    let mut printable: Vec<_> = scanned
        .iter()
        .flat_map(|file| file.snippets.iter().map(move |it| (file, it)))
        .collect();
    printable
        .sort_by_key(|(file, (index, _))| std::cmp::Reverse(file.findings[*index].rule.severity()));
    let mut page = Page::default();
    for (file, (index, parts)) in printable.iter().take(PRINTED_FINDINGS) {
        let Finding {
            rule,
            line,
            column,
            message,
            span,
            ..
        } = &file.findings[*index];
        let path = visible(&file.path);
        let source = parts.concat();
        let level = if rule.severity() == Severity::Error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let origin = Origin::path(path);
        let origin = if *line == 0 {
            origin
        } else {
            origin.line(*line).char_column(*column)
        };
        let mut group = level
            .primary_title(visible(message))
            .id(rule.id())
            .element(origin);
        if !span.is_empty() {
            let marked =
                AnnotationKind::Primary.span(parts[0].len()..parts[0].len() + parts[1].len());
            group = group.element(
                Snippet::source(&source)
                    .line_start(*line)
                    .annotation(marked),
            );
        }
        let report = [group.element(Level::HELP.message(rule.fix()))];
        let rendered = Renderer::styled().term_width(400).render(&report);
        // The excerpt has no place of its own, and the library would draw a row for that.
        let is_useful = |row: &&str| strip_str(row).to_string().trim() != ":::";
        let rows: Vec<_> = rendered.lines().filter(is_useful).collect();
        page.rendered(&rows.join("\n")).line("");
    }
    let all = || scanned.iter().flat_map(|file| &file.findings);
    let total = all().count();
    let errors = all()
        .filter(|it| it.rule.severity() == Severity::Error)
        .count();
    if total > PRINTED_FINDINGS {
        page.line(format!(
            "{} more are not shown; --format json has them all",
            total - PRINTED_FINDINGS
        ));
    }
    let files = count(scanned.len(), "file");
    let warnings = count(total - errors, "warning");
    page.line(format!(
        "{files} scanned: {}, {warnings}",
        count(errors, "error")
    ));
    page
}

//! Rendering that several commands share.

pub mod sarif;

use std::io;

use checkout::{Finding, Rule};
use clap::ValueEnum;
use format::RepoPathBuf;
use scan::Severity;
use serde::Serialize;

/// How `verify` and `scan` print their result.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Sarif,
}

#[derive(clap::Args)]
pub struct Output {
    /// How to print the result
    #[arg(long, value_enum, default_value = "text", ignore_case = true)]
    format: Format,
    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Output {
    pub fn format(&self) -> Format {
        if self.json { Format::Json } else { self.format }
    }
}

/// A finding, as `--json` promises it.
#[derive(Serialize)]
pub struct FindingJson<'a> {
    unit: String,
    rule: Rule,
    pub severity: Severity,
    message: &'a str,
    notes: &'a [String],
    help: &'a [String],
    paths: &'a [RepoPathBuf],
}

impl<'a> From<&'a Finding> for FindingJson<'a> {
    fn from(finding: &'a Finding) -> Self {
        Self {
            unit: finding.unit.to_string(),
            rule: finding.rule,
            severity: finding.severity,
            message: &finding.message,
            notes: &finding.notes,
            help: &finding.help,
            paths: &finding.paths,
        }
    }
}

/// A finding of the scanner, as JSON shows it. One about a whole file is at its start.
#[derive(Serialize)]
pub struct ScanRow<'a> {
    pub path: &'a str,
    pub line: usize,
    pub column: usize,
    pub rule: &'static str,
    pub severity: Severity,
    pub message: &'a str,
}

impl<'a> ScanRow<'a> {
    pub fn new(path: &'a str, finding: &'a scan::Finding) -> Self {
        Self {
            path,
            line: finding.line.max(1),
            column: finding.column.max(1),
            rule: finding.rule.id(),
            severity: finding.rule.severity(),
            message: &finding.message,
        }
    }
}

/// One manual page, with a section for each command.
pub fn manual(mut command: clap::Command) -> Vec<u8> {
    command.build();
    let mut page = Vec::new();
    // Writing to memory does not fail.
    let _ = write_manual(&command, &mut page);
    page
}

fn write_manual(command: &clap::Command, page: &mut Vec<u8>) -> io::Result<()> {
    let top = clap_mangen::Man::new(command.clone());
    top.render_title(page)?;
    top.render_name_section(page)?;
    top.render_synopsis_section(page)?;
    for own in command
        .get_subcommands()
        .filter(|own| own.get_name() != "help")
    {
        let (man, mut section) = (clap_mangen::Man::new(own.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
        page.extend(format!(".SH {}\n{section}", own.get_name().to_uppercase()).bytes());
    }
    Ok(())
}

/// The flags of a command that takes only `--json`.
#[derive(clap::Args)]
pub struct Json {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

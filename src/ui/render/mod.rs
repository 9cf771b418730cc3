//! Rendering that several commands share.

pub mod sarif;

use checkout::{Finding, Rule};
use clap::ValueEnum;
use format::RepoPathBuf;
use scan::Severity;
use serde::Serialize;
use serde_json::{Value, json};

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
    severity: Severity,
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

/// The same, for a caller that builds its answer piece by piece.
pub fn finding_json(finding: &Finding) -> Value {
    json!(FindingJson::from(finding))
}

/// One manual page, with a section for each command.
pub fn manual(mut command: clap::Command) -> Vec<u8> {
    command.build();
    let mut page = Vec::new();
    let top = clap_mangen::Man::new(command.clone());
    let _ = top
        .render_title(&mut page)
        .and(top.render_name_section(&mut page))
        .and(top.render_synopsis_section(&mut page));
    for subcommand in command
        .get_subcommands()
        .filter(|subcommand| subcommand.get_name() != "help")
    {
        let man = clap_mangen::Man::new(subcommand.clone());
        let mut section = Vec::new();
        let _ = man
            .render_synopsis_section(&mut section)
            .and(man.render_description_section(&mut section));
        let _ = man.render_options_section(&mut section);
        page.extend(format!(".SH {}\n", subcommand.get_name().to_uppercase()).bytes());
        page.extend(
            String::from_utf8_lossy(&section)
                .replace(".SH ", ".SS ")
                .bytes(),
        );
    }
    page
}

/// The flags of a command that takes only `--json`.
#[derive(clap::Args)]
pub struct Json {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

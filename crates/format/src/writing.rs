//! Writing a new proposal, together with its statement.

use base::error::Result;
use base::text;
use chrono::SecondsFormat;
use serde::Serialize;

use crate::diff::{Diff, Sign};
use crate::proposal::STATEMENT_KEY;
use crate::{Digest, FORMAT, Origin, Proposal, Record, Statement, Unit, claims};

/// All that goes into a new proposal.
pub struct Unwritten<'a> {
    /// Its two hashes are filled in.
    pub statement: Statement,
    /// The unit that it is mainly about.
    pub target: &'a Unit,
    pub archetype: &'a str,
    pub source_lessons: &'a [String],
    pub rationale: &'a str,
    pub origins: &'a [Origin],
    pub diff: &'a Diff,
}

impl Unwritten<'_> {
    /// Writes both files and reads them back, so that they are judged exactly as they will be stored.
    pub fn write(mut self) -> Result<(Proposal, Record)> {
        let diff = self.diff.to_string();
        self.statement.diff = Digest::of(&diff);
        let header = self.header();
        let fence = text::fence_for(&diff);
        let body = format!(
            "\n# {}\n\n## Rationale\n\n{}\n\n## Proposed diff\n\n{fence}diff\n{diff}{fence}\n",
            self.statement.name.id(),
            as_prose(self.rationale),
        );
        self.statement.proposal = Digest::of(format!("---\n{header}---\n{body}"));
        let record = Record::of(self.statement);
        let text = format!("---\n{header}{STATEMENT_KEY}\"{}\"\n---\n{body}", record.id);
        let name = record.name();
        let path = name.record_path();
        let record =
            Record::parse(&path, &record.to_bytes()).map_err(|error| error.in_file(path))?;
        Ok((Proposal::parse(name, text.into_bytes())?, record))
    }

    fn header(&self) -> String {
        let statement = &self.statement;
        let time = statement.made.to_rfc3339_opts(SecondsFormat::Secs, true);
        let mut lines = vec![
            yaml_line("id", &statement.name.id().to_string()),
            yaml_line("skill_slug", &self.target.slug()),
            yaml_line("archetype", &self.archetype),
            yaml_line("proposed_at", &time),
            yaml_line("source_lessons", &self.source_lessons),
            yaml_line("scan_injection_pass", &true),
            yaml_line("diff_size_added", &self.diff.count(Sign::Added)),
            yaml_line("diff_size_removed", &self.diff.count(Sign::Removed)),
            yaml_line("sha256_of_diff", &statement.diff),
            yaml_line("claims_declared", &!claims::find(self.rationale).is_empty()),
            yaml_line("format_version", &FORMAT),
            yaml_line("proposal_target", &self.target),
            yaml_line("accepted", &statement.accepted),
        ];
        if !self.origins.is_empty() {
            lines.push("origins:\n".to_owned());
            let origins = self.origins.iter().map(text::compact_json);
            lines.extend(origins.map(|origin| format!("  - {origin}\n")));
        }
        lines.concat()
    }
}

/// JSON is YAML. Only a word that can mean nothing else goes without its quotes.
fn yaml_line(key: &str, value: &impl Serialize) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let json = text::compact_json(value);
    let word = json.trim_matches('"');
    let is_plain = word.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '.')
        && word
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./:".contains(&byte))
        && !word.ends_with(':')
        && word.trim_start_matches('.').parse::<f64>().is_err()
        && !KEYWORDS.contains(&word.to_lowercase().as_str());
    format!("{key}: {}\n", if is_plain { word } else { &json })
}

/// Keeps a rationale from opening a fence of its own, which would pass for the diff or swallow it.
fn as_prose(rationale: &str) -> String {
    let lines: Vec<_> = rationale.trim().lines().collect();
    lines
        .join("\n")
        .replace("```", "\\`\\`\\`")
        .replace("~~~", "\\~\\~\\~")
}

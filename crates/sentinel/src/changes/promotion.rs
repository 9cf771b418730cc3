//! `CEO_SKILL_PATCH_SHA`: an agent may write exactly what promoting that proposal would write.

use base::error::Result;
use checkout::{Finding, Project};
use format::{Digest, Mode, Record, RepoPath};
use gate::Overlay;

pub const VARIABLE: &str = "CEO_SKILL_PATCH_SHA";

/// What the variable does for one write.
pub enum Outcome {
    Allowed,
    /// The write is no part of such a promotion, for this reason.
    Unrelated(String),
    /// It is, and the gate would refuse that promotion.
    Refused(Box<Finding>),
}

pub fn of_write(project: &Project, sha: &str, path: &RepoPath, bytes: &[u8]) -> Result<Outcome> {
    let mut outcome =
        Outcome::Unrelated("no signed proposal that waits has that hash, for this file".to_owned());
    let Ok(sha) = sha.parse::<Digest>() else {
        return Ok(outcome);
    };
    let trust = project.trust()?;
    // A proposal that was signed again under a new policy has two records with one diff.
    let records = project.verdict()?.records.by_id.values();
    let named = records.filter(|record| record.statement.diff == sha && changes_file(record, path));
    for record in
        named.filter(|record| trust.counted().contains(&record.id) && !trust.is_in_force(record.id))
    {
        outcome = as_part_of(project, record, path, bytes)?;
        if matches!(outcome, Outcome::Allowed) {
            break;
        }
    }
    Ok(outcome)
}

fn changes_file(record: &Record, path: &RepoPath) -> bool {
    let mut units = record.statement.changes.keys();
    units.any(|unit| unit.contains(path))
}

/// Lays the whole promotion over the work tree, and asks the gate about that.
fn as_part_of(
    project: &Project,
    record: &Record,
    path: &RepoPath,
    bytes: &[u8],
) -> Result<Outcome> {
    let name = record.name();
    let changes = &record.statement.changes;
    let mut after = Overlay::new(project.live()?, Default::default());
    for (unit, change) in changes {
        let Some(text) = project.text_of(unit, change.digest)? else {
            let why = format!("the text of {} cannot be found", name.id());
            return Ok(Outcome::Unrelated(why));
        };
        let signed = text.files.get(path).map(|file| file.digest);
        if unit.contains(path) && signed != Some(Digest::of(bytes)) {
            let why = format!("these are not the bytes that {} yields", name.id());
            return Ok(Outcome::Unrelated(why));
        }
        after.change(&project.live_content(unit)?, &text);
    }
    let marked = Record {
        is_promoted: true,
        ..record.clone()
    };
    after.write(&name.record_path(), Mode::Plain, &marked.to_bytes());

    let findings = project.findings_of(&project.judge(&after)?, &after)?;
    let mut errors = findings.into_iter().filter(Finding::is_error);
    let own = errors.find(|finding| changes.keys().any(|unit| finding.bears_on(unit)));
    Ok(own.map_or(Outcome::Allowed, |finding| {
        Outcome::Refused(Box::new(finding))
    }))
}

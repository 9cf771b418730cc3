//! Keeping what failed evaluations taught, as lessons that `skill-patch propose` accepts.

use std::path::PathBuf;

use base::error::Result;
use base::text::{excerpt, is_unseen, json_escaping, quote};
use checkout::Project;
use format::Digest;
use scan::Severity;
use serde_json::{Value, json};
use system::{disk, now, real_path};

use super::supervisor::Supervisor;
use super::workspace::LESSONS;
use bober::{read_json, stem};
use model::redact;

fn folder(supervisor: &Supervisor, spec: &str) -> PathBuf {
    supervisor
        .workspace
        .checkout
        .root
        .join(LESSONS)
        .join(stem(spec))
}

/// An agent's words as one line of plain prose, or else a sentence of ours that points to them.
pub fn sentence(words: &str, result_id: &str) -> String {
    let words = redact(words).replace(is_unseen, " ").replace('`', "'");
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = excerpt(
        line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"'\"(".contains(c)),
        300,
    );
    let is_refused = scan::text(&line)
        .iter()
        .any(|found| found.rule.severity() == Severity::Error);
    if is_refused || line.is_empty() {
        format!("Avoid the fault that {result_id} describes.")
    } else {
        line
    }
}

/// A lesson is named after what it says, so one that is learnt twice is kept once.
pub fn write(supervisor: &Supervisor, spec: &str, result_id: &str, words: &str) -> Result<()> {
    let sentence = sentence(words, result_id);
    let id = format!("lesson-{:.8}", Digest::of(sentence.as_bytes()).to_string());
    let path = folder(supervisor, spec).join(format!("{id}.json"));
    if !real_path(&path).starts_with(real_path(&supervisor.workspace.checkout.root.join(LESSONS)))
        || read_json::<Value>(&path).is_ok()
    {
        return Ok(());
    }
    let lesson = json!({"lesson_id": id, "created_at": now(), "eval_id": result_id, "remember_this": sentence});
    disk::replace(&path, json_escaping(&lesson, |_| false).as_bytes(), 0o666)
}

/// The command that proposes a plan's lessons, if it has any.
pub fn command(supervisor: &Supervisor, spec: &str) -> Option<String> {
    let folder =
        Some(folder(supervisor, spec)).filter(|folder| !disk::names_in(folder).is_empty())?;
    let only_skill = || {
        let skills = Project::open(supervisor.workspace.checkout.clone())
            .ok()??
            .skills()
            .ok()?;
        match Vec::from_iter(skills).as_slice() {
            [only] => Some(only.file_name().to_owned()),
            _ => None,
        }
    };
    let skill = supervisor
        .config
        .pipeline
        .lesson_skill
        .clone()
        .or_else(only_skill)
        .unwrap_or_else(|| "SKILL".to_owned());
    let path = folder
        .strip_prefix(real_path(".".as_ref()))
        .unwrap_or(&folder);
    Some(format!(
        "skill-patch propose --skill {} --lessons {}",
        quote(&skill),
        quote(&path.to_string_lossy())
    ))
}

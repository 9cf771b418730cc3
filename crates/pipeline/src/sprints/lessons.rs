//! Keeping what failed evaluations taught, as lessons that `skill-patch propose` accepts.

use base::error::Result;
use base::text::{excerpt, is_unseen, json_escaping, quote};
use bober::{read_json, stem};
use checkout::Project;
use chrono::{DateTime, Utc};
use format::Digest;
use git::Site;
use model::redact;
use scan::Severity;
use serde::Serialize;
use serde_json::Value;
use system::{disk, now, real_path};

use crate::run::Supervisor;
use crate::worktree::LESSONS;

#[derive(Serialize)]
struct Lesson<'a> {
    lesson_id: String,
    created_at: DateTime<Utc>,
    eval_id: &'a str,
    remember_this: String,
}

/// A lesson is named after what it says, so one that is learnt twice is kept once.
pub fn write(supervisor: &Supervisor, spec: &str, eval_id: &str, words: &str) -> Result<()> {
    let sentence = sentence(words, eval_id);
    let lesson = Lesson {
        lesson_id: format!("lesson-{:.8}", Digest::of(sentence.as_bytes()).to_string()),
        created_at: now(),
        eval_id,
        remember_this: sentence,
    };
    let top = supervisor.workspace.checkout.root.join(LESSONS);
    let path = top.join(format!("{}/{}.json", stem(spec), lesson.lesson_id));
    let leads_out = !real_path(&path).starts_with(real_path(&top));
    if leads_out || read_json::<Value>(&path).is_ok() {
        return Ok(());
    }
    disk::replace(&path, json_escaping(&lesson, |_| false).as_bytes(), 0o666)
}

/// An agent's words as one line of plain prose, or else a sentence of ours that points to them.
fn sentence(words: &str, eval_id: &str) -> String {
    let words = redact(words).replace(is_unseen, " ").replace('`', "'");
    let line = words.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = line.trim_start_matches(|c: char| !c.is_alphanumeric() && !"'\"(".contains(c));
    let line = excerpt(line, 300);
    let mut findings = scan::text(&line).into_iter();
    if line.is_empty() || findings.any(|found| found.rule.severity() == Severity::Error) {
        return format!("Avoid the fault that {eval_id} describes.");
    }
    line
}

/// The command that proposes a plan's lessons, if it has any.
pub fn command(supervisor: &Supervisor, spec: &str) -> Option<String> {
    let checkout = &supervisor.workspace.checkout;
    let folder = checkout.root.join(LESSONS).join(stem(spec));
    if disk::names_in(&folder).is_empty() {
        return None;
    }
    let configured = supervisor.config.pipeline.lesson_skill.clone();
    let skill = configured.or_else(|| only_skill(checkout));
    let skill = quote(skill.as_deref().unwrap_or("SKILL"));
    let path = folder.strip_prefix(real_path(".".as_ref()));
    let path = quote(&path.unwrap_or(&folder).to_string_lossy());
    Some(format!(
        "skill-patch propose --skill {skill} --lessons {path}"
    ))
}

/// This only fills in a hint, so a project that cannot be read has none.
fn only_skill(checkout: &Site) -> Option<String> {
    let project = Project::open(checkout.clone()).ok()??;
    match Vec::from_iter(project.skills().ok()?).as_slice() {
        [only] => Some(only.file_name().to_owned()),
        _ => None,
    }
}

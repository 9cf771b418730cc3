//! `find`: the playbooks whose symptoms fit.

use std::path::Path;

use base::error::{Error, Result};
use base::limits;
use base::text::{overlap, quote};
use bober::{Bober, FOLDER};
use serde::Serialize;
use system::{disk, real_path, terminal};

use super::source::PLAYBOOKS;
use crate::reading::document;

/// The scores from which a playbook is to be followed, and from which it is mentioned at all.
const FOLLOW: f64 = 0.6;
const SUGGEST: f64 = 0.3;

#[derive(clap::Args)]
pub struct Arguments {
    /// What is wrong, in your own words
    #[arg(required = true)]
    symptom: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Match {
    name: String,
    path: String,
    score: f64,
    symptom: String,
    advice: &'static str,
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let folder = Bober::here().path(PLAYBOOKS);
    let shown = folder.strip_prefix(real_path(Path::new(".")));
    let folder = shown.unwrap_or(&folder);
    let query = arguments.symptom.join(" ");
    let mut matches = Vec::new();
    let names = disk::names_in(folder);
    for name in names.iter().filter(|name| is_playbook(name)) {
        match best_match(&folder.join(name), &query) {
            Ok(found) => matches.extend(found),
            Err(error) => terminal::warn(&error),
        }
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    match arguments.json {
        true => terminal::json(&matches),
        false => print(&matches),
    }
    Ok(u8::from(matches.is_empty()))
}

fn is_playbook(name: &str) -> bool {
    name.to_lowercase().ends_with(".md") && !name.eq_ignore_ascii_case("README.md")
}

/// The first of a playbook's symptoms that fit best, if they fit at all. One with no symptoms goes by its name.
fn best_match(path: &Path, query: &str) -> Result<Option<Match>> {
    let (mut runbook, problems) = document::parse(&disk::read_text(path, limits::DOCUMENT_BYTES)?);
    let path = path.to_string_lossy().into_owned();
    if problems.errors() > 0 {
        let help = format!("skill-runbook check {}", quote(&path));
        terminal::warn(&Error::input(format!("{path} has errors")).help(help));
    }
    if runbook.symptoms.is_empty() {
        runbook.symptoms.push(runbook.name.clone());
    }
    let best = runbook
        .symptoms
        .into_iter()
        .map(|symptom| (overlap(&symptom, query), symptom))
        .filter(|(score, _)| *score >= SUGGEST)
        .min_by(|(a, _), (b, _)| b.total_cmp(a));
    Ok(best.map(|(score, symptom)| Match {
        name: runbook.name,
        path,
        score,
        symptom,
        advice: if score >= FOLLOW { "follow" } else { "suggest" },
    }))
}

fn print(matches: &[Match]) {
    for found in matches {
        let (score, advice, name) = (found.score, found.advice, &found.name);
        terminal::say(format!(
            "{score:.2}  {advice:7}  {name}  ({})",
            found.symptom
        ));
    }
    terminal::say(match matches.first().map(|best| quote(&best.path)) {
        Some(best) => format!("To see the best one: skill-runbook run {best} --dry-run"),
        None => format!("No playbook in {FOLDER}/{PLAYBOOKS} has such a symptom."),
    });
}

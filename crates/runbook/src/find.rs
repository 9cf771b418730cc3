//! `find`: the playbooks whose symptoms fit.

use base::error::{Error, Result};
use base::limits;
use base::text::{overlap, quote};
use serde::Serialize;
use system::disk;
use system::terminal::{self, Page};

use super::{document, source};
use bober::{Bober, FOLDER};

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
    let folder = Bober::here().path(source::PLAYBOOKS);
    let query = arguments.symptom.join(" ");
    let mut matches = Vec::new();
    let is_playbook = |name: &String| {
        name.to_lowercase().ends_with(".md") && !name.eq_ignore_ascii_case("README.md")
    };
    for path in disk::names_in(&folder)
        .into_iter()
        .filter(is_playbook)
        .map(|name| folder.join(name))
    {
        let Ok(text) = disk::read_text(&path, limits::DOCUMENT_BYTES).inspect_err(terminal::warn)
        else {
            continue;
        };
        let (runbook, problems) = document::parse(&text);
        let phrases = if runbook.symptoms.is_empty() {
            vec![runbook.name.clone()]
        } else {
            runbook.symptoms
        };
        let best = phrases
            .into_iter()
            .rev()
            .map(|it| (overlap(&it, &query), it))
            .max_by(|a, b| a.0.total_cmp(&b.0));
        let here = std::env::current_dir().unwrap_or_default();
        let path = path
            .strip_prefix(here)
            .unwrap_or(&path)
            .to_string_lossy()
            .into_owned();
        if problems.errors() > 0 {
            terminal::warn(
                &Error::input(format!("{path} has errors"))
                    .help(format!("skill-runbook check {}", quote(&path))),
            );
        }
        if let Some((score, symptom)) = best.filter(|(score, _)| *score >= SUGGEST) {
            let advice = if score >= FOLLOW { "follow" } else { "suggest" };
            matches.push(Match {
                name: runbook.name,
                path,
                score,
                symptom,
                advice,
            });
        }
    }
    matches.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut page = Page::default();
    for Match {
        name,
        score,
        symptom,
        advice,
        ..
    } in &matches
    {
        page.line(format!("{score:.2}  {advice:7}  {name}  ({symptom})"));
    }
    page.line(match matches.first() {
        Some(best) => format!(
            "To see the best one: skill-runbook run {} --dry-run",
            quote(&best.path)
        ),
        None => format!(
            "No playbook in {FOLDER}/{} has such a symptom.",
            source::PLAYBOOKS
        ),
    });
    if arguments.json {
        terminal::json(&matches)
    } else {
        page.print()
    }
    Ok(u8::from(matches.is_empty()))
}

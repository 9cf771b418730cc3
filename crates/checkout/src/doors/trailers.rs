//! A commit's message names each proposal that the commit makes live, in a trailer.

use std::path::Path;
use std::sync::Arc;

use base::error::Result;
use base::text::quote;
use format::{Record, TRAILER, Unit};
use git::Repo;
use system::platform::{command_line, parent_of};

use crate::{Finding, Rule};

/// Git drops a message from the line that holds this.
const SCISSORS: &str = " ------------------------ >8 ------------------------";

/// A refusal for each trailer that a message lacks, or that it drops from the commit that it amends.
pub fn missing(repo: &Repo, landing: &[Arc<Record>], message: &str) -> Result<Vec<Finding>> {
    let given = values_in(
        message
            .split_once(SCISSORS)
            .map_or(message, |(kept, _)| kept),
    );
    let mut missing = Vec::new();
    for record in landing {
        let value = record.statement.diff.to_string();
        if !given.contains(&value) {
            missing.push(refusal(&record.statement.name.id().to_string(), &value));
        }
    }
    if let Some(head) = repo.head()? {
        let mut dropped = values_in(&repo.message(head)?);
        dropped.retain(|value| !given.contains(value));
        if !dropped.is_empty() && is_amending() {
            missing.extend(
                dropped
                    .iter()
                    .map(|value| refusal("the amended commit", value)),
            );
        }
    }
    Ok(missing)
}

/// The values of our trailer in a message. A squash indents them, or makes them a list.
fn values_in(message: &str) -> Vec<String> {
    let lines = message
        .lines()
        .map(|line| line.trim_start_matches([' ', '\t', '*', '-']));
    let pairs = lines.filter_map(|line| line.split_once(':'));
    let own = pairs.filter(|(key, _)| key.eq_ignore_ascii_case(TRAILER));
    own.map(|(_, value)| value.trim().to_lowercase()).collect()
}

fn refusal(subject: &str, value: &str) -> Finding {
    let message = format!("the message lacks the trailer of {subject}");
    let trailer = quote(&format!("{TRAILER}: {value}"));
    Finding::error(Rule::MissingTrailer, &Unit::Policy, message)
        .help(format!("commit again with: --trailer {trailer}"))
}

/// Git tells a hook nothing of `--amend`, so this looks at the git that runs us. Where the system
/// does not tell, the loss goes unnoticed, which is harmless since no verdict rests on a trailer.
fn is_amending() -> bool {
    let processes = std::iter::successors(Some(std::process::id()), |id| parent_of(*id));
    let is_git = |program: &String| Path::new(program).file_stem() == Some("git".as_ref());
    let mut lines = processes.take(8).map(command_line);
    let git = lines.find(|words| words.first().is_some_and(is_git));
    git.is_some_and(|words| words.iter().any(|word| word == "--amend"))
}

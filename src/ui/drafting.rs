//! What every command that drafts a proposal takes and prints.

use base::error::{Error, Result};
use base::text;
use checkout::Project;
use format::{Digest, RepoPathBuf, Unit};
use owner::proposals::{Drafted, Request};
use scan::Rule;
use serde::Serialize;
use system::terminal;

use super::exit::Exit;

/// The scan rules that `--accept` names.
pub fn accepted_rules(ids: &[String]) -> Result<Vec<Rule>> {
    ids.iter().map(|id| accepted_rule(id.trim())).collect()
}

fn accepted_rule(id: &str) -> Result<Rule> {
    match Rule::named(id) {
        Some(rule) if rule.is_acceptable() => Ok(rule),
        Some(rule) => Err(Error::refused(format!("{id} cannot be accepted")).help(rule.fix())),
        None => {
            let help = match text::nearest(id, Rule::ALL.iter().map(|rule| rule.id())) {
                Some(near) => format!("did you mean {near}?"),
                None => "a finding names its rule in brackets".to_owned(),
            };
            Err(Error::input(format!("there is no rule called {id}")).help(help))
        }
    }
}

/// What `--json` prints.
#[derive(Serialize)]
struct Proposed {
    id: String,
    path: RepoPathBuf,
    unit: Unit,
    sha256_of_diff: Digest,
}

/// Writes a request's proposal, and says what comes next.
pub fn submit(project: &Project, request: Request, json: bool) -> Result<Exit> {
    request.surprises().iter().for_each(terminal::warn);
    let unit = request.unit.clone();
    let Drafted { proposal, warnings } = request.submit(project)?;
    warnings.iter().for_each(terminal::warn);
    let (id, path) = (proposal.id().to_string(), proposal.name.text_path());
    if json {
        terminal::json(&Proposed {
            id,
            path,
            unit,
            sha256_of_diff: proposal.sha,
        });
    } else {
        terminal::say(format!("{id} {}", project.spelled_from_here(&path)));
        terminal::tell(format!("next, the Owner runs: skill-patch sign {id}"));
    }
    Ok(Exit::Done)
}

//! What every command that drafts a proposal takes and prints.

use base::error::{Error, Result};
use base::text;
use checkout::Project;
use format::{Digest, RepoPathBuf, Unit};
use owner::proposals::{Drafted, Request};
use scan::Rule;
use serde::Serialize;
use setup::ToPropose;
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

/// Drafts a change to our own signed files, unless an earlier run has. `rationale` says what it does.
pub fn propose_own_files(files: &ToPropose, rationale: &str) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let project = Project::here()?;
    let _lock = project.lock()?;
    let Some(mut request) = Request::of_own_files(&project, files)? else {
        return Ok(());
    };
    request.rationale = rationale.to_owned();
    let accepted = Request::OWN_FILES_ACCEPT.map(Rule::id).join(",");
    let id = match request.made_before(&project)? {
        Some(id) => id,
        None => request.submit(&project)?.proposal.id().to_string(),
    };
    let names = Vec::from_iter(files.keys().map(|path| path.as_str())).join(", ");
    terminal::say(format!(
        "{id} proposes the change to {names}, which takes a signature"
    ));
    let reason = text::quote(rationale);
    terminal::say(format!(
        "  the Owner runs: skill-patch sign {id} --now --reason {reason} --accept {accepted} --commit"
    ));
    Ok(())
}

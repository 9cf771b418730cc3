//! What every command that drafts a proposal takes and prints.

use base::error::{Error, Result, Violation};
use base::{limits, text};
use checkout::Project;
use format::{Digest, File, RepoPathBuf, Unit};
use owner::claims::{self, Outcome};
use owner::proposals::{Drafted, Request};
use scan::Rule;
use serde::Serialize;
use system::terminal;

use super::exit::Exit;

#[derive(clap::Args)]
pub struct Accept {
    /// Accept a scan rule, in the text that the Owner signs; may be repeated
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    accept: Vec<String>,
}

impl Accept {
    pub fn rules(&self) -> Result<Vec<Rule>> {
        accepted_rules(&self.accept)
    }
}

/// The scan rules that `--accept` names.
pub fn accepted_rules(names: &[String]) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    for name in names {
        let named = Rule::named(name);
        if named.is_empty() {
            let near = text::nearest(name, Rule::ALL.iter().map(|rule| rule.id()));
            let help = near.map_or("a finding names its rule in brackets".to_owned(), |near| {
                format!("did you mean {near}?")
            });
            return Err(Error::input(format!("there is no rule called {name}")).help(help));
        }
        if let Some(rule) = named.iter().find(|rule| !rule.is_acceptable()) {
            return Err(
                Error::refused(format!("{} cannot be accepted", rule.id())).help(rule.fix())
            );
        }
        rules.extend(named);
    }
    Ok(rules)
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
pub fn submit(project: &Project, request: Request, put_back: bool, json: bool) -> Result<Exit> {
    warn_of_line_ends(&request);
    let unit = request.unit.clone();
    let Drafted { proposal, hits } = request.submit(project, put_back)?;
    for hit in hits.iter().take(limits::PRINTED_FINDINGS) {
        terminal::warn(&Error::new(Violation::Refused, hit.describe()));
    }
    for claim in claims::check(project, &proposal.prose) {
        if let (Outcome::Fails, Some(why)) = (claim.outcome, claim.why) {
            let message = format!("the claim {} {} fails: {why}", claim.kind, claim.arguments);
            terminal::warn(&Error::input(message));
        }
    }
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

/// An editor that changes the line ends turns a small change into one of every line.
fn warn_of_line_ends(request: &Request) {
    let is_crlf = |file: Option<&File>| Some(file?.text()?.split_once('\n')?.0.ends_with('\r'));
    for (path, old, new) in request.before.changes(&request.after) {
        if let Some((_, is_crlf)) = is_crlf(old)
            .zip(is_crlf(new))
            .filter(|(old, new)| old != new)
        {
            let (old, new) = if is_crlf {
                ("LF", "CRLF")
            } else {
                ("CRLF", "LF")
            };
            let warning = Error::input(format!(
                "this changes the line ends of {path} from {old} to {new}"
            ));
            terminal::warn(&warning.help(format!(
                "if you did not mean that, save it with {old} and propose it again"
            )));
        }
    }
}

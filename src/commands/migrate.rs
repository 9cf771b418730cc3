//! `migrate`: turns a repository of format 1 or 2 into format 3, in one ceremony.

use base::error::Result;
use ceremony::Outcome;
use ceremony::migrate::{self, Next};
use checkout::Project;
use system::terminal::{say, tell};

use crate::ui::ceremony::{Flags, hold, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skill-patch migrate --commit\n  skill-patch migrate --root 3fa9c1d --commit"
)]
pub struct Arguments {
    /// The commit that was pinned as the root of trust, if it was not the first with a policy
    #[arg(long, value_name = "COMMIT")]
    root: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    if resume(&arguments.flags)? {
        return Ok(Exit::Done);
    }
    let project = Project::here()?;
    let named = arguments.root.as_deref();
    let old_root = named
        .map(|name| project.repo.commit_named(name))
        .transpose()?;
    let draft = match migrate::next(&project, old_root)? {
        Next::Sign(draft) => *draft,
        Next::Nothing(root) => {
            say(format!(
                "this repository is of format 3 already. Its root of trust, for --root, is {root}"
            ));
            if !project.is_rooted() {
                tell("that is not committed yet; commit the files that `git status` lists");
            }
            return Ok(Exit::Done);
        }
    };
    let command = match old_root {
        Some(commit) => format!("skill-patch migrate --root {}", commit.short()),
        None => "skill-patch migrate".to_owned(),
    };
    let done = hold(&project, draft, &arguments.flags, &command)?;
    if done.outcome == Outcome::Live && migrate::pin_if_needed(&project.reopen()?, done.statement)?
    {
        let root = done.statement;
        tell(format!(
            "the history does not lead to it, so each other clone and server runs: skill-patch init --root {root}"
        ));
    }
    Ok(Exit::Done)
}

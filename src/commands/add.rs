//! `add`: follows another repository's signed skills.

use base::error::Result;
use base::text::quote;
use checkout::Project;
use sources::Addition;

use crate::ui::ceremony::{Flags, hold, option, resume};
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch add https://example.org/acme/skills pdf --commit
  skill-patch add git@example.org:acme/security --bans --commit")]
pub struct Arguments {
    /// Any URL that git can fetch; a source's name; or a skill whose lock file states its source
    #[arg(value_name = "URL")]
    origin: String,
    /// Its skills or plugins [default: those that are in use here, or else every skill]
    #[arg(value_name = "SKILL")]
    names: Vec<String>,
    /// The branch to follow [default: its default branch]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Refuse unless this is its root of trust, as its publisher gave it
    #[arg(long, value_name = "ID")]
    root: Option<String>,
    /// The folder for skills that are new here [default: .claude/skills]
    #[arg(long, value_name = "FOLDER")]
    into: Option<String>,
    /// How many days its new text waits here [default: the policy's soak_days]
    #[arg(long, value_name = "DAYS")]
    soak_days: Option<u16>,
    /// Make its bans count for every unit here. Then only the skills that you name are taken
    #[arg(long)]
    bans: bool,
    #[command(flatten)]
    flags: Flags,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    if resume(&arguments.flags)? {
        return Ok(Exit::Done);
    }
    let project = Project::here()?;
    let addition = Addition {
        origin: arguments.origin.clone(),
        names: arguments.names.clone(),
        branch: arguments.branch.clone(),
        root: arguments.root.as_deref().map(str::parse).transpose()?,
        into: arguments.into.clone(),
        soak_days: arguments.soak_days,
        bans_everywhere: arguments.bans,
    };
    match addition.draft(&project)? {
        Some(draft) => drop(hold(&project, draft, &arguments.flags, &arguments.again())?),
        None => {
            system::terminal::say("all of that is followed already, and is as its source has it")
        }
    }
    Ok(Exit::Done)
}

impl Arguments {
    fn again(&self) -> String {
        let mut words = vec!["skill-patch add".to_owned(), quote(&self.origin)];
        words.extend(self.names.iter().map(|name| quote(name)));
        let days = self.soak_days.map(|days| days.to_string());
        let options = [
            ("--branch", &self.branch),
            ("--root", &self.root),
            ("--into", &self.into),
            ("--soak-days", &days),
        ];
        for (name, value) in options {
            words.extend(value.iter().map(|value| option(name, value)));
        }
        words.extend(self.bans.then(|| "--bans".to_owned()));
        words.join(" ")
    }
}

//! `run`: starts an agent only if everything is approved. It needs no hook of the agent's client.

use std::ffi::OsString;

use base::error::{Error, Result};
use owner::launch::{Guarded, objections};
use system::process;
use system::terminal::Page;

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch run -- codex")]
pub struct Arguments {
    /// The agent, with its own arguments
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let Guarded { others, repository } = Guarded::here()?;
    for project in others.iter().chain(&repository) {
        let findings = objections(project)?;
        if findings.is_empty() {
            continue;
        }
        let mut page = Page::default();
        for finding in &findings {
            page.problem(true, &finding.to_error());
        }
        page.tell();
        let root = project.site.root.display();
        let message = format!("nothing was started, since {root} is not as approved");
        let help = "mend that, or have the Owner sign it, then run this again";
        return Err(Error::refused(message).help(help));
    }
    process::in_foreground(&arguments.command, |_| {}).map(Exit::PassedOn)
}

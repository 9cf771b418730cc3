//! `managed`: writes each client's managed settings into a folder, for an administrator to deploy.

use std::path::PathBuf;

use base::error::Result;
use system::terminal::{say, tell};

use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch managed deploy --programs /usr/local/bin")]
pub struct Arguments {
    /// A new folder. It is laid out as /etc is
    folder: PathBuf,
    /// Where the sentinel is on those machines [default: where it is here]
    #[arg(long, value_name = "FOLDER")]
    programs: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    for file in setup::managed::write(&arguments.folder, arguments.programs.as_deref())? {
        say(file.display().to_string());
    }
    tell("deploy these to /etc on each machine, owned by root, as the sentinel must be too");
    Ok(Exit::Done)
}

//! `apply`: checks a proposal's signatures, and starts its shadow.

use std::path::{Path, PathBuf};

use base::error::Result;
use owner::proposals::{self, Dossier, Store};
use system::real_path;
use system::terminal::say;

use crate::ui::exit::Exit;
use crate::ui::lifecycle::{locked, promote, require_phrase};

const MOST_LISTED: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Example:
  gpg --armor --detach-sign .claude/proposals/SP-001-review-2027-01-04-3fa9c1d2.md
  skill-patch apply SP-001 --confirm \"I have read SP-001\"")]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id
    #[arg(value_name = "SP-NNN", group = "which")]
    id: Option<String>,
    /// The same, as the specification writes it
    #[arg(long, value_name = "SP-NNN", group = "which")]
    proposal: Option<String>,
    /// A detached signature; may be repeated [default: the .asc beside the proposal]
    #[arg(long, value_name = "FILE")]
    signature: Vec<PathBuf>,
    /// The phrase "I have read SP-NNN"
    #[arg(long, value_name = "PHRASE")]
    confirm: Option<String>,
    /// Make it live, once its wait is over
    #[arg(long)]
    promote: bool,
    /// Commit the promotion
    #[arg(long, requires = "promote")]
    commit: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let (project, _lock) = locked()?;
    let store = Store::open(&project)?;
    let given = arguments.id.as_deref().or(arguments.proposal.as_deref());
    let dossier = Dossier::read(&store, &store.find(given.unwrap_or(""))?)?;
    require_phrase(dossier.id(), arguments.confirm.as_deref().unwrap_or(""))?;

    if arguments.promote {
        if !dossier.stored.status.is_final() {
            proposals::signatures_in(&store, &dossier, &arguments.signature)?;
        }
        return promote(&store, &dossier, arguments.commit).map(|()| Exit::Done);
    }

    let dossier = proposals::apply(&store, dossier, &arguments.signature)?;
    let shadows = dossier.write_shadows(&project)?;
    let outlook = dossier.outlook(&project);
    say(format!("{} is in shadow, and {outlook}", dossier.id()));
    let here = real_path(Path::new("."));
    for path in shadows.iter().take(MOST_LISTED) {
        let path = path.strip_prefix(&here).unwrap_or(path);
        say(format!("  {}", path.display()));
    }
    if shadows.len() > MOST_LISTED {
        say(format!("  and {} more", shadows.len() - MOST_LISTED));
    }
    Ok(Exit::Done)
}

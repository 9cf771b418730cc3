//! `list`: every proposal, also those that cannot be read.

use base::error::Result;
use checkout::Project;
use owner::proposals::{Row, Store};
use system::terminal;

use crate::ui::exit::Exit;
use crate::ui::listing::table;

pub fn run(json: bool) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let rows = Vec::from_iter(store.listed().map(|name| Row::of(&store, name)));
    if json {
        terminal::json(&rows);
    } else if rows.is_empty() {
        terminal::say("no proposals yet; draft one: skill-patch propose --help");
    } else {
        table(&rows).print();
    }
    Ok(Exit::Done)
}

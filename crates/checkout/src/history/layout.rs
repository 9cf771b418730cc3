//! What is guarded in a commit, remembered. Working that out takes reading every folder, and it
//! changes only where a guarded file does.

use base::error::Result;
use format::Settings;
use gate::Layout;
use git::{Repo, Tree, TreeId};

use crate::cache;

const CACHE: &str = "layout";

/// Reads only the folders in which `files` differ from those of the last call, unless a guarded
/// file does.
pub fn layout_of(repo: &Repo, settings: &Settings, files: &Tree) -> Result<Layout> {
    let start = Layout::new(settings);
    let Some(id) = files.id() else {
        return Ok(start);
    };
    let path = repo.site().state(CACHE);
    let last = cache::load::<(TreeId, Layout, Layout)>(&path);
    let layout = match last.filter(|(_, last_start, _)| *last_start == start) {
        Some((last, _, layout)) if last == id => return Ok(layout),
        // Git may have pruned some of the last tree.
        Some((last, _, layout))
            if still_holds(&layout, repo.tree(last), files).unwrap_or(false) =>
        {
            layout
        }
        _ => Layout::of(settings, files)?,
    };
    cache::save(&path, &(id, start, &layout));
    Ok(layout)
}

fn still_holds(layout: &Layout, last: Option<Tree>, files: &Tree) -> Result<bool> {
    match last {
        Some(last) => Ok(!layout.judges_any(&last.changed(files)?)),
        None => Ok(false),
    }
}

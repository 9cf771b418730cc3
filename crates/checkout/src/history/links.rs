//! A commit's links and submodules, remembered. Any link may make a file guarded, and finding
//! them all takes reading every folder. Few commits change one.

use base::error::Result;
use gate::{Pointer, Pointers, Snapshot};
use git::{Repo, Tree, TreeId};

use crate::cache;

const CACHE: &str = "links";

/// Reads only the folders in which `files` differ from those of the last call, unless a link does.
pub fn pointers_in(repo: &Repo, files: &Tree) -> Result<Pointers> {
    let Some(id) = files.id() else {
        return Ok(Pointers::new());
    };
    let path = repo.site().state(CACHE);
    let pointers = match cache::load::<(TreeId, Pointers)>(&path) {
        Some((last, pointers)) if last == id => return Ok(pointers),
        // Git may have pruned some of the last tree.
        Some((last, pointers))
            if still_hold(&pointers, repo.tree(last), files).unwrap_or(false) =>
        {
            pointers
        }
        _ => Pointer::all_in(files)?,
    };
    cache::save(&path, &(id, &pointers));
    Ok(pointers)
}

fn still_hold(pointers: &Pointers, last: Option<Tree>, files: &Tree) -> Result<bool> {
    let Some(last) = last else {
        return Ok(false);
    };
    for path in last.changed(files)? {
        let is_pointer = files
            .entry(&path)?
            .is_some_and(|entry| !entry.mode.is_regular());
        // A name that is not UTF-8 cannot be looked up, so it could be a link's.
        if is_pointer || pointers.contains_key(&path) || !path.is_plain() {
            return Ok(false);
        }
    }
    Ok(true)
}

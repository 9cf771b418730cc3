//! Looking after the folder of proposals.

use base::error::Result;
use checkout::Project;
use format::{FOLDER, ProposalName, RepoPathBuf};
use owner::proposals::Store;
use system::disk;

/// Keeps the numbers of the proposals that are here from ever being given out again.
pub fn remember_numbers(project: &Project) -> Result<()> {
    let store = Store::open(project)?;
    store.remember_id(store.next_id()?.previous())
}

/// Every file of a proposal: its signatures, its record and its results, and last its text.
pub fn files_of(project: &Project, name: &ProposalName) -> Vec<RepoPathBuf> {
    let start = format!("{}.", name.stem());
    let mut names = disk::names_in(&project.site.root.join(FOLDER));
    names.retain(|file| file.starts_with(&start));
    let mut paths = Vec::from_iter(names.iter().map(|file| FOLDER.join(file)));
    paths.sort_by_key(|path| *path == name.text_path());
    paths
}

//! Finding the place whose policy speaks for a path: a repository, or a folder with no git.

use std::path::Path;

use checkout::Project;
use format::{FOLDER, Policy, ProposalId, ProposalName};
use git::Site;
use system::disk;

/// The repository around a path. Where that has no policy, or there is none, a folder on the way
/// that has one comes first: an archive may have been unpacked anywhere.
pub fn around(path: &Path) -> Option<Site> {
    let repository = Site::of(path);
    if repository.as_ref().is_some_and(Project::may_be_at) {
        return repository;
    }
    let top = repository.as_ref().map(|site| site.root.as_path());
    let folders = path.ancestors().take_while(|folder| Some(*folder) != top);
    // The outermost, so that a policy inside a skill does not take that skill out of reach.
    let plain = folders.filter(|folder| has_policy(folder)).last();
    plain.map(Site::without_git).or(repository)
}

/// Either sign will do, so that deleting one file does not switch the guard off.
fn has_policy(folder: &Path) -> bool {
    let is_root_record = |name: &String| {
        ProposalName::is_record(&FOLDER.join(name))
            && ProposalName::of_file(name).is_some_and(|name| name.id() == ProposalId::ROOT)
    };
    folder.join(Policy::SIGNERS).exists()
        || disk::names_in(&folder.join(FOLDER))
            .iter()
            .any(is_root_record)
}

//! Whether `git checkout COMMIT -- PATH` only puts back what is approved. Our own help says to run that.

use std::collections::BTreeMap;

use base::error::Result;
use checkout::Project;
use format::{Digest, Mode, RepoPath, RepoPathBuf};
use gate::{Class, Snapshot};
use git::CommitId;

type Files = BTreeMap<RepoPathBuf, (Mode, Digest)>;

pub fn is_repair(project: &Project, commit: CommitId, path: &RepoPath) -> Result<bool> {
    let source = project.repo.tree_of(Some(commit))?;
    let head = project.repo.tree_of(project.head)?;
    let text = files_at(project, &source, path, is_text)?;
    let approved = files_at(project, &project.trusted()?, path, is_text)?;
    let evidence = files_at(project, &source, path, is_evidence)?;
    let mut kept = files_at(project, &head, path, is_evidence)?;
    if evidence != kept {
        let lost = project.lost_records()?.into_iter();
        let wanted = lost.filter(|(file, _)| evidence.contains_key(file));
        kept.extend(wanted.map(|(file, bytes)| (file, (Mode::Plain, Digest::of(bytes)))));
    }
    // Where records were lost, the approved text is one that the work tree no longer knows of.
    Ok((text == approved && evidence == kept) || project.judge(&source)?.passes())
}

fn is_text(class: &Class) -> bool {
    matches!(class, Class::Policy | Class::Protected)
}

fn is_evidence(class: &Class) -> bool {
    matches!(class, Class::Evidence(_))
}

fn files_at(
    project: &Project,
    files: &dyn Snapshot,
    path: &RepoPath,
    is_wanted: fn(&Class) -> bool,
) -> Result<Files> {
    let mut found = Files::new();
    for (file, entry) in files.list(path)? {
        if is_wanted(&project.layout().classify(&file, entry.mode)) {
            let digest = files.digest(&file, &entry)?;
            found.insert(file, (entry.mode, digest));
        }
    }
    Ok(found)
}

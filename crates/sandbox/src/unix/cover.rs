//! What is put over a path, and which folders must then stay where they are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use system::real_path;

/// What the command finds at a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Cover {
    /// The session's copy of the approved text, read-only.
    Text,
    /// What the disk has, read-only.
    ReadOnly,
    /// What the disk has, writable, although a folder above it is not.
    Open,
    /// An empty file or folder. The real one cannot be read.
    Hidden,
    /// This file or folder of the session, writable. The real one cannot be read.
    Secret(PathBuf),
    /// The same, where the real one is no secret, and only has to stay as it is.
    Copy(PathBuf),
    /// This file or folder of the session, read-only.
    Ours(PathBuf),
}

/// By paths with no link before their last name. A folder comes before what lies in it.
pub type Covers = BTreeMap<PathBuf, Cover>;

/// Covers what a path leads to, and keeps each link on the way from being turned elsewhere.
pub fn add(covers: &mut Covers, path: &Path, cover: Cover) {
    for link in links_on_the_way(path) {
        covers.entry(link).or_insert(Cover::ReadOnly);
    }
    covers.insert(real_path(path), cover);
}

fn links_on_the_way(path: &Path) -> BTreeSet<PathBuf> {
    let (mut links, mut pending) = (BTreeSet::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        for step in path.ancestors() {
            if let (Ok(target), Some(folder), Some(name)) =
                (step.read_link(), step.parent(), step.file_name())
                && links.insert(real_path(folder).join(name))
            {
                pending.push(real_path(folder).join(target));
            }
        }
    }
    links
}

/// Drops the covers that one further out has made needless, or has taken the place of.
pub fn outermost(covers: Covers) -> Covers {
    let mut kept = Covers::new();
    for (path, cover) in covers {
        let above = path.ancestors().find_map(|folder| kept.get(folder));
        let is_needed = match (above, &cover) {
            (None | Some(Cover::Open), Cover::Open) => false,
            (None | Some(Cover::Open | Cover::Copy(_)), _) => true,
            (Some(Cover::Text), Cover::Text) => false,
            (Some(Cover::Text | Cover::ReadOnly), Cover::ReadOnly) => !path.is_symlink(),
            (Some(Cover::Text | Cover::ReadOnly), _) => true,
            (Some(Cover::Hidden | Cover::Secret(_) | Cover::Ours(_)), _) => false,
        };
        if is_needed {
            kept.insert(path, cover);
        }
    }
    kept
}

/// The folders that lie above a cover and in none. To rename one would take the cover away.
pub fn folders_above(covers: &Covers) -> BTreeSet<&Path> {
    let above = covers.keys().flat_map(|path| path.ancestors().skip(1));
    let mut folders = BTreeSet::from_iter(above.filter(|folder| folder.parent().is_some()));
    folders.retain(|folder| !folder.ancestors().any(|outer| covers.contains_key(outer)));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(list: &[(&str, Cover)]) -> Covers {
        Covers::from_iter(
            list.iter()
                .map(|(path, cover)| (path.into(), cover.clone())),
        )
    }

    #[test]
    fn an_inner_cover_stays_only_if_it_shows_something_else() {
        let needed = [
            ("/p/skills", Cover::Text),
            ("/p/skills/new", Cover::Open),
            ("/home/.gnupg", Cover::Hidden),
        ];
        let mut all = covers(&needed);
        all.extend(covers(&[
            ("/p/skills/old", Cover::Text),
            ("/p/notes.md", Cover::Open),
            ("/home/.gnupg/key", Cover::ReadOnly),
        ]));
        let kept = outermost(all);
        assert_eq!(kept, covers(&needed));
        let above = ["/home", "/p"].map(Path::new);
        assert_eq!(folders_above(&kept), BTreeSet::from(above));
    }
}

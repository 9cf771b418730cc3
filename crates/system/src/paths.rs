//! Where a path really leads.

use std::path::{Component, Path, PathBuf};

/// Where a write to `path` would land: every link resolved, also one that dangles, whether or not the file exists.
pub fn real_path(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut pending = last_first(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()));
    let mut real = PathBuf::new();
    let mut links = 0;
    while let Some(part) = pending.pop() {
        match part.components().next() {
            Some(Component::ParentDir) => drop(real.pop()),
            Some(Component::Normal(_)) => {
                real.push(part);
                if links < MOST_LINKS
                    && let Ok(target) = real.read_link()
                {
                    links += 1;
                    real.pop();
                    pending.extend(last_first(&target));
                }
            }
            Some(Component::Prefix(_) | Component::RootDir) => real.push(part),
            _ => {}
        }
    }
    crate::platform::one_spelling(real)
}

fn last_first(path: &Path) -> Vec<PathBuf> {
    path.iter().rev().map(PathBuf::from).collect()
}

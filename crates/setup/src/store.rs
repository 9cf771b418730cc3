//! Moving a person's own skills into the store and out again, with a link left in each place.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::text::quote;
use checkout::home;
use format::clients::HOME_SKILLS;
use git::run_git;
use system::{disk, real_path};

/// A place gets its link even while it is empty, so that a new skill lands in the store. These get
/// one although no client has made its folder yet.
const ALWAYS_LINKED: [&str; 2] = [".claude/skills", ".agents/skills"];

/// Both are real paths.
pub struct Store {
    pub home: PathBuf,
    pub folder: PathBuf,
}

impl Store {
    /// A real path's spelling in the store, if it lies in one of the places, here or there.
    fn place_of(&self, real: &Path) -> Option<PathBuf> {
        HOME_SKILLS.iter().find_map(|place| {
            let tops = [self.folder.join(place), real_path(&self.home.join(place))];
            let is_own = |top: &&PathBuf| {
                top.starts_with(&self.folder) || !self.home.join(place).is_symlink()
            };
            let rest = tops
                .iter()
                .filter(is_own)
                .find_map(|top| real.strip_prefix(top).ok())?;
            Some(
                Path::new(place)
                    .components()
                    .chain(rest.components())
                    .collect(),
            )
        })
    }

    /// Refuses what could not be moved in, before anything is.
    pub fn require_movable(&self) -> Result<()> {
        for place in HOME_SKILLS {
            let from = self.home.join(place);
            let real = real_path(&from);
            if from.is_symlink() && self.place_of(&real).is_none() {
                let message = format!("~/{place} is a link to {}", real.display());
                return Err(Error::input(message)
                    .help("if that is in a repository, protect it there: skill-patch init --all")
                    .help("or put the folder itself in the link's place, and run this again"));
            }
            let names = if from.is_symlink() {
                Vec::new()
            } else {
                disk::names_in(&from)
            };
            if !names.is_empty() {
                require_own_files(place, &real)?;
            }
            let is_taken = |name: &&String| {
                self.folder
                    .join(place)
                    .join(name)
                    .symlink_metadata()
                    .is_ok()
            };
            if let Some(name) = names.iter().find(is_taken) {
                let own = quote(&from.join(name).to_string_lossy());
                let message = format!("~/{place}/{name} is in the store too");
                let help =
                    format!("give it a name of its own, and run this again: mv {own} {own}-new");
                return Err(Error::input(message).help(help));
            }
        }
        Ok(())
    }

    /// Returns the places that it moved. Cut short anywhere, running it again finishes it.
    pub fn move_in(&self) -> Result<Vec<&'static str>> {
        disk::replace(&self.folder.join(home::IN_USE), b"", 0o666)?;
        let mut moved = Vec::new();
        for place in HOME_SKILLS {
            let from = self.home.join(place);
            let to = self.folder.join(place);
            let is_wanted = from.parent().is_some_and(Path::exists)
                || to.exists()
                || ALWAYS_LINKED.contains(&place);
            if is_wanted && real_path(&from) != real_path(&to) {
                let fail = |error| disk::failed("move", &from, &error);
                self.move_place(place, &from, &to).map_err(fail)?;
                moved.push(place);
            }
        }
        Ok(moved)
    }

    fn move_place(&self, place: &str, from: &Path, to: &Path) -> std::io::Result<()> {
        for folder in [from, to].iter().filter_map(|it| it.parent()) {
            fs::create_dir_all(folder)?;
        }
        if from.is_symlink() {
            let target = self.place_of(&real_path(from)).unwrap_or_default();
            let _ = fs::remove_dir(to).or_else(|_| fs::remove_file(to));
            return symlink(way_from(Path::new(place), &target), to);
        }
        fs::create_dir_all(to)?;
        for name in disk::names_in(from) {
            let links = self.links_to_mend(&from.join(&name), &Path::new(place).join(&name));
            fs::rename(from.join(&name), to.join(&name))?;
            for (link, target) in links {
                fs::remove_file(self.folder.join(&link))?;
                symlink(target, self.folder.join(link))?;
            }
        }
        if from.exists() {
            fs::remove_dir(from)?;
        }
        symlink(to, from)
    }

    /// The links at or below `top` that would break in the store, or seem to lead out of it. Each
    /// comes with its spelling there, and the target that it needs.
    fn links_to_mend(&self, top: &Path, in_store: &Path) -> Vec<(PathBuf, PathBuf)> {
        let mut links = Vec::new();
        let mut pending = vec![(top.to_owned(), in_store.to_owned())];
        while let Some((path, spelled)) = pending.pop() {
            let Ok(target) = path.read_link() else {
                let names = disk::names_in(&path).into_iter();
                pending.extend(names.map(|name| (path.join(&name), spelled.join(&name))));
                continue;
            };
            let real = real_path(&path);
            let moves_along =
                target.is_relative() && real.starts_with(real_path(top)) && path != top;
            match self.place_of(&real) {
                _ if moves_along => {}
                Some(inside) => links.push((spelled.clone(), way_from(&spelled, &inside))),
                None if target.is_relative() => links.push((spelled, real)),
                None => {}
            }
        }
        links
    }

    /// Puts each folder back in place of its link. Returns the places.
    pub fn move_out(&self) -> Result<Vec<&'static str>> {
        let mut links = Vec::new();
        for place in HOME_SKILLS.map(Path::new) {
            for name in disk::names_in(&self.folder.join(place)) {
                let link = self.folder.join(place).join(&name);
                let target = link.is_symlink().then(|| self.place_of(&real_path(&link)));
                links.extend(target.flatten().map(|it| (place.join(name), it)));
            }
        }
        let mut moved = Vec::new();
        for place in HOME_SKILLS {
            let link = self.home.join(place);
            let folder = self.folder.join(place);
            if link.read_link().is_ok_and(|target| target == folder) {
                let put_back = || {
                    fs::create_dir_all(&folder)?;
                    fs::remove_file(&link)?;
                    fs::rename(&folder, &link)?;
                    let _ = fs::remove_dir(&link);
                    Ok(())
                };
                put_back().map_err(|error| disk::failed("move", &folder, &error))?;
                moved.push(place);
            }
        }
        // Where a client's folder is a link itself, a relative link from it leads elsewhere.
        for (link, target) in links {
            let link = self.home.join(link);
            let target = self.home.join(target);
            if link.is_symlink() && real_path(&link) != real_path(&target) {
                let mended = fs::remove_file(&link).and_then(|()| symlink(target, &link));
                mended.map_err(|error| disk::failed("write", &link, &error))?;
            }
        }
        let _ = fs::remove_file(self.folder.join(home::IN_USE));
        Ok(moved)
    }
}

/// Refuses a folder whose files belong to another repository: one around it, or one inside it.
fn require_own_files(place: &str, folder: &Path) -> Result<()> {
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        if path.join(".git").exists() {
            let history = quote(&path.join(".git").to_string_lossy());
            let aside = quote(&format!(
                "{}.git",
                path.file_name().unwrap_or_default().display()
            ));
            let error = Error::input(format!(
                "{} is a clone, and git would keep none of its files",
                path.display()
            ));
            return Err(error.help(format!(
                "set its history aside, and run this again: mv {history} ~/{aside}"
            )));
        }
        let inside = disk::names_in(&path)
            .into_iter()
            .map(|name| path.join(name));
        pending.extend(inside.filter(|it| it.is_dir() && !it.is_symlink()));
    }
    if run_git(folder, &["ls-files"]).is_ok_and(|tracked| !tracked.is_empty()) {
        let error = Error::input(format!(
            "~/{place} is {}, which a repository tracks",
            folder.display()
        ));
        return Err(
            error.help("protect it there, or take it out of that repository and run this again")
        );
    }
    Ok(())
}

/// The target for a link at one path to lead to another, both spelled from the same top.
fn way_from(link: &Path, target: &Path) -> PathBuf {
    let up: PathBuf = link.components().skip(1).map(|_| "..").collect();
    up.join(target)
}

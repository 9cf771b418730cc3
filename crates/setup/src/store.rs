//! Moving a person's own skills into the store and out again, with a link left in each place.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::error::{Error, Result};
use base::text::quote;
use checkout::{Project, home};
use format::clients::HOME_SKILLS;
use git::{Repo, Site, run_git};
use system::{disk, real_path};

use crate::{files, settings};

/// A place gets its link even while it is empty, so that a new skill lands in the store. These get
/// one although no client has made its folder yet.
const ALWAYS_LINKED: [&str; 2] = [".claude/skills", ".agents/skills"];

/// The repository that holds a person's own skills. A *place* is a client's folder of skills, such
/// as `.claude/skills`, which is spelled the same in the home folder and in the store.
pub struct Store {
    /// Like `folder`, it has no link in its path.
    home: PathBuf,
    pub folder: PathBuf,
}

/// Makes the command run as if it had been started in the store.
pub fn enter() -> Result<Site> {
    let folder = Store::of_user()?.folder;
    if !folder.join(".git").exists() {
        let error = Error::input("your own skills are not protected yet");
        return Err(error.help("set that up: skill-patch init --user"));
    }
    std::env::set_current_dir(&folder).map_err(|error| disk::failed("enter", &folder, &error))?;
    Project::site_here()
}

impl Store {
    /// It need not exist.
    pub fn of_user() -> Result<Self> {
        let Some((home, folder)) = home::folder().zip(home::store()) else {
            return Err(Error::input("HOME is not set").help("set it to your home folder"));
        };
        let folder = real_path(&folder);
        Ok(Self { home, folder })
    }

    /// Refuses whatever would stop `init --user` halfway, and then makes the repository.
    pub fn prepare(&self) -> Result<()> {
        for place in HOME_SKILLS {
            self.require_movable(place)?;
        }
        if let Some(file) = settings::user_file() {
            settings::load(&file)?;
        }
        let folder = &self.folder;
        fs::create_dir_all(folder).map_err(|error| disk::failed("write", folder, &error))?;
        run_git(folder, &["init", "--quiet"])?;
        // Many people have git ignore `.claude` everywhere.
        run_git(folder, &["config", "core.excludesFile", "/dev/null"])?;
        let repo = Repo::open(folder)?;
        for (key, value) in [("user.name", "Owner"), ("user.email", "owner@localhost")] {
            if repo.setting(key).is_none() {
                run_git(folder, &["config", key, value])?;
            }
        }
        Ok(())
    }

    /// A real path's spelling in the store, if it lies in one of the places, here or there.
    fn place_of(&self, real: &Path) -> Option<PathBuf> {
        HOME_SKILLS.iter().find_map(|place| {
            let in_home = self.home.join(place);
            let mut tops = vec![self.folder.join(place), real_path(&in_home)];
            // What a link in the home folder leads to is a place only if it is in the store.
            tops.retain(|top| top.starts_with(&self.folder) || !in_home.is_symlink());
            let rest = tops.iter().find_map(|top| real.strip_prefix(top).ok())?;
            Some(Path::new(place).iter().chain(rest).collect())
        })
    }

    fn require_movable(&self, place: &str) -> Result<()> {
        let from = self.home.join(place);
        let real = real_path(&from);
        if from.is_symlink() && self.place_of(&real).is_none() {
            let message = format!("~/{place} is a link to {}", real.display());
            return Err(Error::input(message)
                .help("if that is in a repository, protect it there: skill-patch init")
                .help("or put the folder itself in the link's place, and run this again"));
        }
        let names = disk::names_in(&from);
        if from.is_symlink() || names.is_empty() {
            return Ok(());
        }
        require_no_clone(&real)?;
        // Git fails here if no repository lies around the folder.
        if run_git(&real, &["ls-files"]).is_ok_and(|tracked| !tracked.is_empty()) {
            let message = format!("~/{place} is {}, which a repository tracks", real.display());
            let help = "protect it there, or take it out of that repository and run this again";
            return Err(Error::input(message).help(help));
        }
        let to = self.folder.join(place);
        if let Some(name) = names.iter().find(|name| files::is_there(&to.join(name))) {
            let own = quote(&from.join(name).to_string_lossy());
            let help = format!("give it a name of its own, and run this again: mv {own} {own}-new");
            return Err(Error::input(format!("~/{place}/{name} is in the store too")).help(help));
        }
        Ok(())
    }

    /// Returns the places that it moved. Cut short anywhere, running it again finishes it.
    pub fn move_in(&self) -> Result<Vec<&'static str>> {
        files::write(&self.folder.join(home::IN_USE), "")?;
        let mut moved = Vec::new();
        for place in HOME_SKILLS {
            let from = self.home.join(place);
            let to = self.folder.join(place);
            let is_wanted = from.parent().is_some_and(Path::exists)
                || to.exists()
                || ALWAYS_LINKED.contains(&place);
            if is_wanted && real_path(&from) != real_path(&to) {
                self.move_place(place, &from, &to)
                    .map_err(|error| disk::failed("move", &from, &error))?;
                moved.push(place);
            }
        }
        Ok(moved)
    }

    fn move_place(&self, place: &str, from: &Path, to: &Path) -> io::Result<()> {
        for folder in [from, to].into_iter().filter_map(Path::parent) {
            fs::create_dir_all(folder)?;
        }
        if from.is_symlink() {
            // One place leads to another, so the store gets the same link.
            let target = self.place_of(&real_path(from));
            let target =
                target.ok_or_else(|| io::Error::other("it leads to no folder of skills"))?;
            // If something stays in the way, making the link fails and says so.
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
    pub(crate) fn move_out(&self) -> Result<Vec<&'static str>> {
        let mut links = Vec::new();
        for place in HOME_SKILLS.map(Path::new) {
            for name in disk::names_in(&self.folder.join(place)) {
                let link = self.folder.join(place).join(&name);
                let target = link.is_symlink().then(|| self.place_of(&real_path(&link)));
                links.extend(target.flatten().map(|target| (place.join(name), target)));
            }
        }
        let mut moved = Vec::new();
        for place in HOME_SKILLS {
            let link = self.home.join(place);
            let folder = self.folder.join(place);
            if link.read_link().is_ok_and(|target| target == folder) {
                put_back(&folder, &link).map_err(|error| disk::failed("move", &folder, &error))?;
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
        let mark = self.folder.join(home::IN_USE);
        if mark.exists() {
            files::remove(&mark)?;
        }
        Ok(moved)
    }
}

fn put_back(folder: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::remove_file(link)?;
    fs::rename(folder, link)?;
    // This removes only a folder that never got a skill.
    let _ = fs::remove_dir(link);
    Ok(())
}

/// Refuses a folder that is or holds a clone.
fn require_no_clone(folder: &Path) -> Result<()> {
    if folder.join(".git").exists() {
        let path = folder.to_string_lossy();
        let history = quote(&format!("{path}/.git"));
        let aside = quote(&format!("{}.git", base::text::file_name(&path)));
        let error = Error::input(format!(
            "{path} is a clone, and git would keep none of its files"
        ));
        return Err(error.help(format!(
            "set its history aside, and run this again: mv {history} ~/{aside}"
        )));
    }
    let inside = disk::names_in(folder)
        .into_iter()
        .map(|name| folder.join(name));
    inside
        .filter(|path| path.is_dir() && !path.is_symlink())
        .try_for_each(|path| require_no_clone(&path))
}

/// The target for a link at one path to lead to another, both spelled from the same top.
fn way_from(link: &Path, target: &Path) -> PathBuf {
    let up: PathBuf = link.components().skip(1).map(|_| "..").collect();
    up.join(target)
}

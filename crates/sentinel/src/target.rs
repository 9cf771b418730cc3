//! What a path is to us, by its spelling and by where it really leads. This is the path of every ordinary call, so
//! it opens no repository.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use base::error::Result;
use checkout::ProtectedPaths;
use format::{Mode, RepoPath, RepoPathBuf};
use gate::{Class, skills_root};
use git::Site;
use setup::others::{self, Registration};
use setup::{blocks, lefthook};
use system::real_path;

use super::{Event, sites};

/// A file that an agent may not write freely.
pub enum Target {
    /// A file that the policy protects or scans, with its path from the top of its repository.
    Governed {
        site: Site,
        path: RepoPathBuf,
        class: Class,
    },
    /// A file in a `.claude/skills` that no policy covers.
    Ungoverned(PathBuf),
    /// Claude Code's.
    Settings(PathBuf),
    /// A file that holds or steers the hooks of another client, where those are registered.
    OtherSettings(PathBuf),
    GitConfig(PathBuf),
    /// A file that holds one of our git hooks.
    GitHook(PathBuf),
    /// Our caches and our log.
    State(PathBuf),
    /// A file in `.bober/approvals`.
    Checkpoint,
    /// The settings of runbooks and the pipeline.
    BoberConfig(PathBuf),
}

/// Finds out what paths are, and loads what each repository protects only once.
pub struct Locator<'a> {
    pub event: &'a Event,
    known: RefCell<Vec<(Site, Option<Rc<ProtectedPaths>>)>>,
}

/// The path with `.` and `..` taken out, and no link followed.
pub fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::ParentDir => _ = tidy.pop(),
            _ => tidy.push(part),
        }
        tidy
    })
}

impl<'a> Locator<'a> {
    pub fn new(event: &'a Event) -> Self {
        Self {
            event,
            known: RefCell::default(),
        }
    }

    pub fn protected(&self, site: &Site) -> Result<Option<Rc<ProtectedPaths>>> {
        if let Some((_, protected)) = self.known.borrow().iter().find(|(known, _)| known == site) {
            return Ok(protected.clone());
        }
        let protected = ProtectedPaths::of(site)?.map(Rc::new);
        self.known
            .borrow_mut()
            .push((site.clone(), protected.clone()));
        Ok(protected)
    }

    /// The repository of a path, if it has a policy, and the path's spelling from its top.
    pub fn governed(&self, path: &Path) -> Result<Option<(Site, Rc<ProtectedPaths>, RepoPathBuf)>> {
        let Some(found) = sites::around(path) else {
            return Ok(None);
        };
        let site = Site {
            root: real_path(&found.root),
            git_dir: found.git_dir.clone(),
        };
        Ok(self
            .protected(&site)?
            .zip(found.relative(path))
            .map(|(protected, relative)| (site, protected, relative)))
    }

    /// What a write to `path` would touch.
    pub fn locate(&self, path: &Path) -> Result<Option<Target>> {
        let spelled = tidy(path);
        let real = real_path(path);
        let mut scanned = None;
        for path in [
            Some(&real),
            Some(&spelled).filter(|spelled| **spelled != real),
        ]
        .into_iter()
        .flatten()
        {
            match self.classify(path)? {
                Some(
                    target @ Target::Governed {
                        class: Class::Scanned,
                        ..
                    },
                ) => scanned = scanned.or(Some(target)),
                Some(target) => return Ok(Some(target)),
                None => {}
            }
        }
        let own = sites::around(&real);
        for site in own.clone().into_iter().chain(self.event.sites()) {
            let Some(protected) = self.protected(&site)? else {
                continue;
            };
            // A repository inside a skill does not take the skill out of the outer one's reach.
            let inner = own.as_ref().and_then(|it| site.relative(&it.root));
            let is_in_skill =
                inner.is_some_and(|it| protected.layout.skill_folders.root_of(&it).is_some());
            let inside = site.relative(&real).filter(|_| is_in_skill);
            if let Some(path) = protected.through_link(&real).or(inside) {
                return Ok(Some(Target::Governed {
                    site,
                    path,
                    class: Class::Protected,
                }));
            }
        }
        Ok(scanned)
    }

    fn is_registered(&self, registration: &Registration, near: &Path) -> bool {
        let sites = Site::of(near).into_iter().chain(self.event.sites());
        let mut all = sites
            .flat_map(|it| others::in_repository(&it))
            .chain(others::in_home());
        all.any(|it| it.client() == registration.client && it.is_present())
    }

    /// What a path is by its spelling alone.
    pub fn classify(&self, path: &Path) -> Result<Option<Target>> {
        let spelling = path.to_string_lossy();
        let lower = spelling.to_lowercase();
        if lower.ends_with("/.bober/approvals") || lower.contains("/.bober/approvals/") {
            return Ok(Some(Target::Checkpoint));
        }
        match self.governed(path)? {
            Some((site, protected, relative)) => {
                match protected.layout.classify(&relative, Mode::Plain) {
                    Class::Free => {}
                    class => {
                        return Ok(Some(Target::Governed {
                            site,
                            path: relative,
                            class,
                        }));
                    }
                }
            }
            None if skills_root(RepoPath::new(&spelling)).is_some() => {
                return Ok(Some(Target::Ungoverned(path.to_owned())));
            }
            None => {}
        }
        let name = base::text::file_name(&lower);
        let in_git = || {
            lower.contains("/.git/")
                || self
                    .event
                    .sites()
                    .iter()
                    .any(|it| path.starts_with(it.common_dir()))
        };
        let is_settings = || {
            let folder = base::text::file_name(base::text::parent(&lower));
            folder == ".claude" || path.parent() == super::skills::user_folder().as_deref()
        };
        let target = match name {
            "settings.json" | "settings.local.json" if is_settings() => Target::Settings,
            _ if Registration::steered_by(&lower)
                .is_some_and(|it| self.is_registered(it, path)) =>
            {
                Target::OtherSettings
            }
            "bober.config.json" => Target::BoberConfig,
            "config.json" if lower.ends_with("/.bober/config.json") => Target::BoberConfig,
            "config" | "config.worktree" if in_git() => Target::GitConfig,
            _ if could_hold_hook(name) && blocks::holds_ours(path) => Target::GitHook,
            _ if lower
                .split_once("/.git/")
                .is_some_and(|(_, rest)| rest.split('/').any(|it| it == "skill-patch"))
                && !lower.contains("/refs/") =>
            {
                Target::State
            }
            _ => return Ok(None),
        };
        Ok(Some(target(path.to_owned())))
    }
}

fn could_hold_hook(name: &str) -> bool {
    let hook = name.trim_end_matches(".legacy");
    matches!(hook, "commit-msg" | "pre-push" | "pre-receive") || name.contains(lefthook::LOCAL_NAME)
}

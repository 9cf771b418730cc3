//! What a path is to us, by its spelling and by where it really leads.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use base::error::Result;
use base::text::{file_name, parent};
use checkout::home::{self, claude_folder};
use checkout::own_skills::name_in_store;
use checkout::{ProtectedPaths, name_in_plugin};
use format::{Mode, RepoPath, RepoPathBuf};
use gate::{Class, skills_root};
use git::Site;
use setup::others::{self, Registration};
use setup::{blocks, lefthook};
use system::real_path;

use super::folders::{own_sites, site_around};
use crate::event::Event;

/// A file that an agent may not write freely.
pub enum Target {
    /// A file that the policy protects or scans.
    Governed(Governed),
    /// A file in a `.claude/skills` that no policy covers.
    Ungoverned(PathBuf),
    /// Claude Code's.
    Settings(PathBuf),
    /// A file that holds or steers the hooks of another client, where those are registered.
    OtherSettings(PathBuf),
    /// Git's settings, or a file that holds one of our git hooks.
    GitHooks(PathBuf),
    /// Our caches and our log.
    State(PathBuf),
    /// A file in `.bober/approvals`.
    Checkpoint,
    /// The settings of runbooks and the pipeline.
    BoberConfig(PathBuf),
}

/// A path in a site that has a policy.
pub struct Governed {
    pub site: Site,
    /// From the top of the site.
    pub path: RepoPathBuf,
    pub class: Class,
}

/// Finds out what paths are, and loads what each repository protects only once.
pub struct Locator<'a> {
    pub event: &'a Event,
    /// That of the person's own skills, which speaks for them before any repository does.
    store: Option<Site>,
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
        let known = RefCell::default();
        let store = home::store_in_use();
        Self {
            event,
            store,
            known,
        }
    }

    pub fn protected(&self, site: &Site) -> Result<Option<Rc<ProtectedPaths>>> {
        let mut known = self.known.borrow_mut();
        if let Some((_, protected)) = known.iter().find(|(known, _)| known == site) {
            return Ok(protected.clone());
        }
        let protected = ProtectedPaths::of(site)?.map(Rc::new);
        known.push((site.clone(), protected.clone()));
        Ok(protected)
    }

    /// What the policy makes of a path as it is spelled, if there is a policy.
    pub fn governed(&self, path: &Path) -> Result<Option<Governed>> {
        let own = self.store.as_ref().and_then(|store| {
            let name = name_in_store(store, path)?;
            Some((store.clone(), Some(name)))
        });
        let around = || site_around(path).map(|site| (site.clone(), site.relative(path)));
        let Some((mut site, relative)) = own.or_else(around) else {
            return Ok(None);
        };
        site.root = real_path(&site.root);
        let found = self.protected(&site)?.zip(relative);
        Ok(found.map(|(protected, path)| {
            let class = protected.layout.classify(&path, Mode::Plain);
            Governed { site, path, class }
        }))
    }

    /// What a write to `path` would touch. A file that is only scanned under one name may be
    /// protected under another, so that answer comes last.
    pub fn locate(&self, path: &Path) -> Result<Option<Target>> {
        let real = real_path(path);
        let spelled = Some(tidy(path)).filter(|spelled| *spelled != real);
        let mut scanned = None;
        for path in [&real].into_iter().chain(&spelled) {
            match self.classify(path)? {
                Some(Target::Governed(file)) if file.class == Class::Scanned => {
                    scanned = scanned.or(Some(file))
                }
                Some(target) => return Ok(Some(target)),
                None => {}
            }
        }
        Ok(self
            .reached_from_a_skill(&real)?
            .or(scanned)
            .map(Target::Governed))
    }

    /// The protected name of a file that a protected link leads to, or that lies in an enabled
    /// plugin or in a repository inside a skill. None of those takes it out of the policy's reach.
    fn reached_from_a_skill(&self, real: &Path) -> Result<Option<Governed>> {
        let nearest = site_around(real);
        for site in nearest
            .clone()
            .into_iter()
            .chain(own_sites(self.event))
            .chain(self.store.clone())
        {
            let Some(protected) = self.protected(&site)? else {
                continue;
            };
            let inner = nearest
                .as_ref()
                .and_then(|inner| site.relative(&inner.root));
            let is_in_skill =
                inner.is_some_and(|top| protected.layout.skill_folders.root_of(&top).is_some());
            let inside = site.relative(real).filter(|_| is_in_skill);
            let is_elsewhere = nearest.as_ref() != Some(&site);
            let in_plugin = || is_elsewhere.then(|| name_in_plugin(&site.root, real))?;
            if let Some(path) = protected.through_link(real).or(inside).or_else(in_plugin) {
                let class = Class::Protected;
                return Ok(Some(Governed { site, path, class }));
            }
        }
        Ok(None)
    }

    /// What a path is by its spelling alone.
    pub fn classify(&self, path: &Path) -> Result<Option<Target>> {
        let spelling = system::platform::spelled(path);
        let lower = spelling.to_lowercase();
        if lower.ends_with("/.bober/approvals") || lower.contains("/.bober/approvals/") {
            return Ok(Some(Target::Checkpoint));
        }
        let target = match (self.governed(path)?, file_name(&lower)) {
            (Some(file), _) if !matches!(file.class, Class::Free | Class::Personal) => {
                return Ok(Some(Target::Governed(file)));
            }
            (None, _) if skills_root(RepoPath::new(&spelling)).is_some() => Target::Ungoverned,
            (_, "settings.json" | "settings.local.json") if is_in_claude_folder(path, &lower) => {
                Target::Settings
            }
            _ if self.steers_registered_hooks(path, &lower) => Target::OtherSettings,
            (_, "bober.config.json") => Target::BoberConfig,
            _ if lower.ends_with("/.bober/config.json") => Target::BoberConfig,
            (_, "config" | "config.worktree") if self.is_in_git_folder(path, &lower) => {
                Target::GitHooks
            }
            (_, name) if could_hold_hook(name) && blocks::holds_ours(path) => Target::GitHooks,
            _ if is_our_state(&lower) => Target::State,
            _ => return Ok(None),
        };
        Ok(Some(target(path.to_owned())))
    }

    fn steers_registered_hooks(&self, path: &Path, lower: &str) -> bool {
        let Some(registration) = Registration::steered_by(lower) else {
            return false;
        };
        let sites = Site::of(path).into_iter().chain(own_sites(self.event));
        let mut all = sites
            .flat_map(|site| others::in_repository(&site))
            .chain(others::in_home());
        all.any(|hooks| hooks.client() == registration.client && hooks.is_present())
    }

    fn is_in_git_folder(&self, path: &Path, lower: &str) -> bool {
        lower.contains("/.git/")
            || own_sites(self.event)
                .iter()
                .any(|site| path.starts_with(site.common_dir()))
    }
}

fn is_in_claude_folder(path: &Path, lower: &str) -> bool {
    file_name(parent(lower)) == ".claude" || path.parent() == claude_folder().as_deref()
}

fn could_hold_hook(name: &str) -> bool {
    let hook = name.trim_end_matches(".legacy");
    matches!(hook, "commit-msg" | "pre-push" | "pre-receive") || name.contains(lefthook::LOCAL_NAME)
}

/// A branch may have our name too.
fn is_our_state(lower: &str) -> bool {
    let in_git = lower.split_once("/.git/").map_or("", |(_, rest)| rest);
    in_git.split('/').any(|name| name == "skill-patch") && !lower.contains("/refs/")
}

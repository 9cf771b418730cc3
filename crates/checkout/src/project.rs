//! A work tree under a policy, and what the gate says of it.

use std::cell::OnceCell;

use base::error::{Error, Result};
use base::text::quote;
use format::{
    Content, INSTALLED, Paths, Patterns, Policy, RepoPath, RepoPathBuf, SKILLS_FOLDER, Settings,
    Time, Unit,
};
use gate::{Layout, Snapshot, Verdict};
use git::{CommitId, Repo, Site, Tree};
use serde::Serialize;
use serde::de::DeserializeOwned;
use system::{disk, real_path, variable};

use crate::cache::Caches;
use crate::cache::{self, Stamp};
use crate::history::{History, pin};
use crate::judging::{Clerk, Surroundings, once};
use crate::stated::has_committed_policy;
use crate::survey::Survey;
use crate::{RememberingVerifier, WorkTree, home};

/// A work tree that has a policy. Most commands and hooks start by opening one.
///
/// It holds the verdict on the files as they were then. After writing, [`Self::reopen`] it.
pub struct Project {
    pub site: Site,
    pub repo: Repo,
    pub verifier: RememberingVerifier,
    pub now: Time,
    pub head: Option<CommitId>,
    pub(crate) around: Surroundings,
    pub(crate) survey: Survey,
    /// Where the survey was remembered, this is worked out only if someone needs it.
    verdict: OnceCell<Verdict>,
    /// The approved text of each unit that fails, with what the work tree has in its place.
    pub(crate) corrections: OnceCell<Vec<(Paths, Content)>>,
}

impl Project {
    /// A quick test that rules out most repositories without a policy.
    pub fn may_be_at(site: &Site) -> bool {
        site.root.join(Policy::SIGNERS).exists()
            || pin::exists(site)
            || Survey::was_taken(site)
            // A fresh clone whose policy was deleted still has this.
            || site.root.join(".claude/commands/skill-review.md").exists()
    }

    /// The repository of the current folder, or else the one that Claude Code names.
    pub fn site_here() -> Result<Site> {
        let named = variable("CLAUDE_PROJECT_DIR");
        let mut folders = [Some("."), named.as_deref()].into_iter().flatten();
        let site = folders.find_map(|folder| Site::of(&real_path(folder.as_ref())));
        site.ok_or_else(|| {
            let here = real_path(".".as_ref());
            match here
                .ancestors()
                .any(|folder| folder.join(Policy::SIGNERS).exists())
            {
                true => Error::input("this copy has a policy and no git")
                    .help("to check it, run at its top: skill-patch verify")
                    .help(Self::HELP_WITHOUT_GIT),
                false => Repo::not_found(),
            }
        })
    }

    pub fn here() -> Result<Self> {
        let site = Self::site_here()?;
        let repo = Repo::open(&site.root)?;
        if has_no_files(&site, &repo) {
            return Err(Repo::needs_work_tree());
        }
        Self::new(site, repo, Caches::Doubted, &[])?.ok_or_else(no_policy)
    }

    /// `None` where there is no policy.
    pub fn open(site: Site) -> Result<Option<Self>> {
        let repo = Repo::of(&site)?;
        Self::new(site, repo, Caches::Doubted, &[])
    }

    /// Like [`Self::open`], but it believes the caches. That is quick, and is no ground for signing.
    pub fn for_hook(site: Site) -> Result<Option<Self>> {
        Self::about(site, &[])
    }

    /// The same, for a hook that will ask about these files and folders and no others.
    pub fn about(site: Site, files: &[RepoPathBuf]) -> Result<Option<Self>> {
        let repo = Repo::of(&site)?;
        Self::new(site, repo, Caches::Believed, files)
    }

    /// The same work tree, as it is now.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(self.site.clone())?.ok_or_else(no_policy)
    }

    pub(crate) fn new(
        site: Site,
        repo: Repo,
        caches: Caches,
        about: &[RepoPathBuf],
    ) -> Result<Option<Self>> {
        if has_no_files(&site, &repo) {
            return Ok(None);
        }
        let head = repo.head()?;
        if !Self::may_be_at(&site) && !has_committed_policy(&repo)? {
            return Ok(None);
        }
        let verifier = RememberingVerifier::new(&site, caches);
        let (now, around) = (system::now(), Surroundings::of(&repo)?);
        let clerk = Clerk {
            repo: &repo,
            verifier: &verifier,
            now,
            around: &around,
        };
        let (survey, verdict) = match Survey::still_true(&site, caches, clerk, about) {
            Some(survey) => (survey, OnceCell::new()),
            None => match Survey::take(&site, clerk, repo.tree_of(head)?)? {
                Some((survey, verdict)) => (survey, OnceCell::from(verdict)),
                None => return Ok(None),
            },
        };
        Ok(Some(Self {
            site,
            repo,
            verifier,
            now,
            head,
            around,
            survey,
            verdict,
            corrections: OnceCell::new(),
        }))
    }

    pub(crate) fn clerk(&self) -> Clerk<'_> {
        Clerk {
            repo: &self.repo,
            verifier: &self.verifier,
            now: self.now,
            around: &self.around,
        }
    }

    /// What the gate says of the work tree.
    pub fn verdict(&self) -> Result<&Verdict> {
        once(&self.verdict, || self.judge(&self.live()?))
    }

    /// What the gate would say of other files here: with the same history, pin and default branch.
    pub fn judge(&self, files: &dyn Snapshot) -> Result<Verdict> {
        self.clerk().after_history(files)?.verdict()
    }

    /// The records behind HEAD, and behind the commits that are being merged into it.
    pub fn history(&self) -> Result<&History> {
        self.clerk().history()
    }

    /// Whether a root counts here, and has been committed. Where the history cannot be read the
    /// answer is yes, since a no lets `init` make the root anew.
    pub fn is_rooted(&self) -> bool {
        let is_pinned = self.around.circumstances.pin.is_some();
        let root = self.survey.root;
        root.is_some_and(|root| is_pinned || self.clerk().is_committed(root).unwrap_or(true))
    }

    /// What is guarded. Where no root counts, the policy's files say.
    pub fn layout(&self) -> &Layout {
        &self.survey.layout
    }

    /// The policy in force. Where no root counts, it is the one that the work tree holds.
    pub fn policy(&self) -> Result<Policy> {
        match &self.survey.policy {
            Some(policy) => Ok(policy.clone()),
            None => Policy::parse(&self.live_content(&Unit::Policy)?),
        }
    }

    /// The folder of every skill, approved or on the disk, at any depth.
    pub fn skills(&self) -> Result<Paths> {
        Ok(self.survey.skills.clone())
    }

    /// The plugins that the repository enables, and that are on this machine.
    pub fn plugins(&self) -> &[crate::plugins::Plugin] {
        &self.survey.plugins
    }

    /// The outermost folders and files of the work tree that are guarded.
    pub fn guarded_places(&self) -> &Paths {
        &self.survey.roots
    }

    /// A sentence on each of a policy's patterns that is likely a slip.
    pub fn slips_in(&self, settings: &Settings) -> Result<Vec<String>> {
        let lists = [
            ("protect", &settings.protect),
            ("leave_out", &settings.leave_out),
        ];
        let mut slips = Vec::new();
        for owners in &settings.owners {
            let units = Vec::from_iter(self.verdict()?.units.keys().map(Unit::path));
            let unmatched = owners.paths.slips(&units).into_iter();
            slips.extend(unmatched.map(|(pattern, _)| {
                format!("\"{pattern}\" in `owners` matches no whole skill or guarded file")
            }));
        }
        if lists.iter().all(|(_, list)| **list == Patterns::default()) {
            return Ok(slips);
        }
        let live = self.live()?;
        let paths = Vec::from_iter(live.walk()?.files.iter().map(|(path, _)| path.as_path()));
        for (key, list) in lists {
            let own = list.slips(&paths).into_iter();
            slips.extend(own.map(|(pattern, why)| format!("\"{pattern}\" in `{key}` {why}")));
        }
        Ok(slips)
    }

    /// HEAD's files.
    pub fn committed(&self) -> Result<Tree<'_>> {
        self.repo.tree_of(self.head)
    }

    /// The files on the disk.
    pub fn live(&self) -> Result<WorkTree<'_>> {
        self.live_under(self.layout())
    }

    /// The work tree, searched for what another policy would guard.
    pub fn live_under<'a>(&'a self, layout: &'a Layout) -> Result<WorkTree<'a>> {
        Ok(WorkTree::new(
            &self.repo,
            &self.site.root,
            self.committed()?,
            layout,
        ))
    }

    pub fn live_content(&self, unit: &Unit) -> Result<Content> {
        self.layout().content(unit, &self.live()?)
    }

    /// The guarded files, and the files of proposals, that differ from HEAD's.
    pub fn changed(&self) -> Result<Paths> {
        let (live, layout) = (self.live()?, self.layout());
        let committed = self
            .committed()?
            .find(&|path, mode| layout.classify(path, mode).is_judged())?;
        let found = live.find(&|path, mode| {
            layout.classify(path, mode).is_guarded() || committed.contains_key(path)
        })?;
        let all = found.keys().chain(committed.keys());
        let all = all.filter(|path| !path.is_within(INSTALLED));
        Ok(all
            .filter(|path| found.get(*path) != committed.get(*path))
            .cloned()
            .collect())
    }

    /// Whether a path is among installed dependencies, and git does not track it.
    pub fn is_installed(&self, path: &RepoPath) -> Result<bool> {
        self.live()?.is_installed(path)
    }

    /// Whether the gate has nothing against what is at a path. With `false`, [`Self::findings`] has
    /// the last word, since a wait may have ended.
    pub fn is_surely_approved(&self, path: &RepoPath) -> Result<bool> {
        let Some(failing) = &self.survey.failing else {
            return Ok(false);
        };
        let mut failing = failing.iter().flat_map(Unit::roots);
        let passes = self.layout().judges(path) && !failing.any(|root| root.overlaps(path));
        Ok(passes && !self.is_installed(path)?)
    }

    /// What a hook works out of the edits that wait for a signature. It is kept while they, HEAD and
    /// the index stay as they are, so that many edits do not slow each call. `facts` is all else
    /// that it depends on.
    pub fn of_edits<T: Serialize + DeserializeOwned>(
        &self,
        facts: &str,
        work_out: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let Some(survey) = self.survey.lasting_failure else {
            return work_out();
        };
        let (file, index) = (
            self.site.state("edits"),
            Stamp::of(&self.site.git_dir.join("index")),
        );
        let key = format!(
            "{survey:?} {:?} {index:?} {} {facts}",
            self.head,
            self.git()
        );
        if let Some((_, known)) =
            cache::load::<(String, T)>(&file).filter(|(known, _)| *known == key)
        {
            return Ok(known);
        }
        let found = work_out()?;
        cache::save(&file, &(key, &found));
        Ok(found)
    }

    /// Waits for the right to change proposals. All work trees share it, and it ends with the file.
    pub fn lock(&self) -> Result<std::fs::File> {
        let path = self.site.shared_state("lock");
        let file = disk::lock_file(&path)?;
        file.lock()
            .map_err(|error| disk::failed("lock", &path, &error))?;
        Ok(file)
    }

    /// The start of a git command that works from the reader's folder.
    pub fn git(&self) -> String {
        git_at(&self.site)
    }
}

pub(crate) fn git_at(site: &Site) -> String {
    match is_readers_folder(site) {
        true => "git".to_owned(),
        false => format!("git -C {}", quote(&site.root.to_string_lossy())),
    }
}

/// Git starts a hook at the top, and `--user` takes us to the store. The user's shell stays where it was.
pub(crate) fn is_readers_folder(site: &Site) -> bool {
    std::env::current_dir().is_ok_and(|folder| folder == site.root)
        && variable("GIT_PREFIX").is_none()
        && !home::is_store(site)
}

pub(crate) fn no_policy() -> Error {
    Error::input("this repository has no skill-patch policy").help("set one up: skill-patch init")
}

/// The folder that holds a bare repository's worktrees has a `.git` too. Anyone can set
/// `core.bare`, so that alone does not show that there is nothing to guard.
fn has_no_files(site: &Site, repo: &Repo) -> bool {
    let signs = [
        site.git_dir.join("index"),
        site.root.join(Policy::SIGNERS),
        site.root.join(SKILLS_FOLDER),
    ];
    repo.is_bare() && !signs.iter().any(|sign| sign.exists())
}

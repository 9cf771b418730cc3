//! A work tree under a policy, and what the gate says of it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::text::quote;
use format::{Content, Paths, Policy, RepoPath, SKILLS_FOLDER, StatementId, Time, Unit};
use gate::{Layout, Overlay, Pointers, Snapshot, Verdict};
use git::{CommitId, Repo, Site};
use ledger::Trust;
use system::{disk, real_path, variable};

use crate::cache::Caches;
use crate::history::{History, Pin, pin};
use crate::judging::{Judge, Surroundings, once, stated_settings};
use crate::survey::{Stamps, Survey};
use crate::{RememberingVerifier, WorkTree, home};

/// A chain of links may lead through this many folders that would not be searched otherwise.
const MOST_ROUNDS: usize = 50;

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
        site.ok_or_else(Repo::not_found)
    }

    pub fn here() -> Result<Self> {
        let site = Self::site_here()?;
        let repo = Repo::open(&site.root)?;
        if has_no_files(&site, &repo) {
            return Err(Repo::needs_work_tree());
        }
        Self::with(site, repo)?.ok_or_else(no_policy)
    }

    /// `None` where there is no policy.
    pub fn open(site: Site) -> Result<Option<Self>> {
        let repo = Repo::of(&site)?;
        Self::with(site, repo)
    }

    pub fn with(site: Site, repo: Repo) -> Result<Option<Self>> {
        Self::new(site, repo, Caches::Doubted)
    }

    /// Like [`Self::open`], but it believes the caches. That is quick, and is no ground for signing.
    pub fn for_hook(site: Site) -> Result<Option<Self>> {
        let repo = Repo::of(&site)?;
        Self::new(site, repo, Caches::Believed)
    }

    /// The same work tree, as it is now.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(self.site.clone())?.ok_or_else(no_policy)
    }

    pub(crate) fn new(site: Site, repo: Repo, caches: Caches) -> Result<Option<Self>> {
        if has_no_files(&site, &repo) {
            return Ok(None);
        }
        let head = repo.head()?;
        if !Self::may_be_at(&site) && !has_committed_policy(&repo)? {
            return Ok(None);
        }
        let verifier = RememberingVerifier::new(&site, caches);
        let (now, around) = (system::now(), Surroundings::of(&repo)?);
        let judge = Judge {
            repo: &repo,
            verifier: &verifier,
            now,
            around: &around,
        };
        let (survey, verdict) = match Survey::still_true(&site, caches, &around.circumstances, now)
        {
            Some(survey) => (survey, OnceCell::new()),
            None => match take_survey(&site, judge, head)? {
                Some((survey, verdict)) => (survey, OnceCell::from(verdict)),
                None => return Ok(None),
            },
        };
        let corrections = OnceCell::new();
        Ok(Some(Self {
            site,
            repo,
            verifier,
            now,
            head,
            around,
            survey,
            verdict,
            corrections,
        }))
    }

    pub(crate) fn gate(&self) -> Judge<'_> {
        Judge {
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
        self.gate().after_history(files)
    }

    /// What counts in the work tree. Where no root does, the error says why, and what to do.
    pub fn trust(&self) -> Result<&Trust> {
        if let Some(trust) = &self.verdict()?.trust {
            return Ok(trust);
        }
        let cause = self
            .findings()?
            .into_iter()
            .find(|finding| finding.is_general);
        Err(cause.map_or_else(no_policy, |finding| finding.to_error()))
    }

    /// The records behind HEAD, and behind the commits that are being merged into it.
    pub fn history(&self) -> Result<&History> {
        self.around.history(&self.repo)
    }

    /// Whether a root counts here, and has been committed.
    pub fn is_rooted(&self) -> bool {
        let is_pinned = self.around.circumstances.pin.is_some();
        let root = self.survey.root;
        root.is_some_and(|root| is_pinned || is_committed(root, self.gate()).unwrap_or(true))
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

    pub fn live(&self) -> Result<WorkTree<'_>> {
        self.live_under(self.layout())
    }

    /// The work tree, searched for what another policy would guard.
    pub fn live_under<'a>(&'a self, layout: &'a Layout) -> Result<WorkTree<'a>> {
        let head = self.repo.tree_of(self.head)?;
        Ok(WorkTree::new(&self.repo, &self.site.root, head, layout))
    }

    pub fn live_content(&self, unit: &Unit) -> Result<Content> {
        self.layout().content(unit, &self.live()?)
    }

    /// The work tree, with the approved text in place of each unit that fails. A unit whose
    /// approved text cannot be told has no files.
    pub fn trusted(&self) -> Result<Overlay<'_>> {
        let mut files = Overlay::new(self.live()?, BTreeMap::new());
        if !self.survey.passes {
            let corrections = once(&self.corrections, || self.find_corrections())?;
            for path in corrections.iter().flat_map(|(found, _)| found) {
                files.remove(path);
            }
            for (_, approved) in corrections {
                files.change(&Content::default(), approved);
            }
        }
        Ok(files)
    }

    /// The guarded files, and the files of proposals, that differ from HEAD's.
    pub fn changed(&self) -> Result<Paths> {
        let (live, layout) = (self.live()?, self.layout());
        let committed = self.repo.tree_of(self.head)?;
        let committed = committed.find(&|path, mode| layout.classify(path, mode).is_judged())?;
        let found = live.find(&|path, mode| {
            layout.classify(path, mode).is_guarded() || committed.contains_key(path)
        })?;
        let all = found.keys().chain(committed.keys());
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
        let is_near = |unit: &Unit| unit.roots().iter().any(|root| root.overlaps(path));
        let is_guarded = self.layout().judges(path);
        Ok(is_guarded && !failing.iter().any(is_near) && !self.is_installed(path)?)
    }

    pub fn is_merging(&self) -> bool {
        self.site.git_dir.join("MERGE_HEAD").exists()
    }

    /// The commits that are being merged into HEAD.
    pub fn merge_heads(&self) -> Result<Vec<CommitId>> {
        self.repo.merge_heads()
    }

    /// Waits for the right to change proposals. All work trees share it, and it ends with the file.
    pub fn lock(&self) -> Result<std::fs::File> {
        let path = self.site.shared_state("lock");
        let file = disk::lock_file(&path)?;
        file.lock()
            .map_err(|error| disk::failed("lock", &path, &error))?;
        Ok(file)
    }

    /// The start of a git command that works from the current folder.
    pub fn git(&self) -> String {
        // Under `--user` we are in the store, and the user's shell is not.
        let is_here = std::env::current_dir().is_ok_and(|folder| folder == self.site.root);
        if is_here && !home::is_store(&self.site) {
            return "git".to_owned();
        }
        format!("git -C {}", quote(&self.site.root.to_string_lossy()))
    }
}

/// Asks the gate about the work tree, and remembers the answer. `None` if there is no policy.
fn take_survey(
    site: &Site,
    judge: Judge,
    head: Option<CommitId>,
) -> Result<Option<(Survey, Verdict)>> {
    let committed = judge.repo.tree_of(head)?;
    let plain = Layout::default();
    let on_disk = WorkTree::new(judge.repo, &site.root, committed, &plain);
    let has_policy = on_disk.has(Policy::SIGNERS)? || committed.has(Policy::SIGNERS)?;
    let stated = stated_settings(&on_disk)?
        .or(stated_settings(&committed)?)
        .unwrap_or_default();

    // The layout says which folders are searched, and the links that are found there widen it.
    let mut layout = Layout::new(&stated, &Pointers::new());
    for _ in 0..MOST_ROUNDS {
        let stamps = Stamps::new(site);
        let files = WorkTree::new(judge.repo, &site.root, committed, &layout).stamping(&stamps);
        let verdict = judge.after_history(&files)?;
        let found = match verdict.trust {
            Some(_) => verdict.layout.clone(),
            None if !has_policy && !has_had_policy(site, judge)? => return Ok(None),
            None => Layout::of(&stated, &files)?,
        };
        if found == layout {
            let survey = Survey::of(&verdict, found, files.walk()?.installed_skills.clone());
            let mut circumstances = judge.around.circumstances.clone();
            if let (None, Some(root)) = (circumstances.pin, survey.root)
                && is_committed(root, judge)?
                && pin::save(site, &Pin::seen(root)).is_ok()
            {
                circumstances.pin = Some(Pin::seen(root));
            }
            survey.save(site, circumstances, judge.now, stamps);
            return Ok(Some((survey, verdict)));
        }
        layout = found;
    }
    let error = Error::refused("the guarded links lead through too many folders that git ignores");
    Err(error.help("replace some of them with copies"))
}

/// Whether HEAD or the default branch lists signers.
pub(crate) fn has_committed_policy(repo: &Repo) -> Result<bool> {
    let default_tips = repo.default_branches().into_iter().map(|branch| branch.tip);
    for tip in repo.head()?.into_iter().chain(default_tips) {
        if repo.tree_of(Some(tip))?.has(Policy::SIGNERS)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_had_policy(site: &Site, judge: Judge) -> Result<bool> {
    Ok(pin::exists(site) || !judge.around.history(judge.repo)?.versions().is_empty())
}

/// A record's name ends in the start of its statement's id.
fn is_committed(root: StatementId, judge: Judge) -> Result<bool> {
    let ending = format!("-{:.8}.dsse.json", root.to_string());
    let mut versions = judge.around.history(judge.repo)?.versions().iter();
    Ok(versions.any(|version| version.path.ends_with(&ending)))
}

fn no_policy() -> Error {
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

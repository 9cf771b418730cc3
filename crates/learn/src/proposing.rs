//! The skill that is to learn, and the ordinary proposal that comes of it.

use base::error::{Error, Result};
use checkout::Project;
use checkout::screen::screen_added;
use eval::{Tally, record};
use format::suite::{self, TASKS_FILE, Task};
use format::{Content, File, Mode, RepoPath, RepoPathBuf, SKILL_FILE, Unit};
use owner::proposals::{Request, Store};
use serde::Serialize;

use crate::mending::Mending;

/// An approved skill. Edits that nobody has signed are no part of it.
pub struct Subject<'a> {
    project: &'a Project,
    pub unit: Unit,
    pub live: Content,
}

/// A draft with a fix and its task.
#[derive(Serialize)]
pub struct Proposed {
    pub id: String,
    pub path: RepoPathBuf,
    #[serde(flatten)]
    pub tally: Tally,
    /// An earlier run drafted it.
    pub existed: bool,
    #[serde(skip)]
    pub warnings: Vec<Error>,
}

impl<'a> Subject<'a> {
    pub fn of(project: &'a Project, unit: Unit) -> Result<Self> {
        let live = Request::for_unit(project, unit.clone())?.before;
        let subject = Self {
            project,
            unit,
            live,
        };
        if subject.skill_text().is_empty() {
            let message = format!("{} has no approved SKILL.md to learn in", subject.unit);
            return Err(Error::input(message).help("the Owner signs it first: skill-patch sign"));
        }
        Ok(subject)
    }

    fn text_at(&self, path: &RepoPath) -> Option<&str> {
        self.live.files.get(path).and_then(File::text)
    }

    pub(crate) fn skill_text(&self) -> &str {
        self.text_at(&self.unit.path().join(SKILL_FILE))
            .unwrap_or("")
    }

    /// The whole change is scanned, since two harmless edits can join up to something else. Even a
    /// warning refuses it.
    pub(crate) fn require_harmless(&self, edited: &Content) -> std::result::Result<(), String> {
        if let Some(power) = Request::power_gained(&self.live, edited) {
            return Err(format!("it adds a power: {power}"));
        }
        match screen_added(&self.live, edited).first() {
            Some(hit) => Err(format!("it fails the scan [{}]", hit.finding.rule.id())),
            None => Ok(()),
        }
    }

    /// Why a proposal of this text and these tasks would be rejected, as for its size. It is asked
    /// before a measurement, so that none is paid for in vain.
    pub(crate) fn obstacle(&self, text: &Content, tasks: &[&Task]) -> Result<Option<String>> {
        let mut request = Request::for_unit(self.project, self.unit.clone())?;
        request.after = self.with_tasks(text, tasks)?;
        Ok(request.obstacle(self.project)?.map(|hit| {
            let (message, rule) = (hit.finding.message, hit.finding.rule.id());
            format!("the proposal would be rejected: {message} [{rule}]")
        }))
    }

    /// `None` if nothing was fixed. `sources` name the episodes or lessons, and quote none.
    pub fn propose(
        &self,
        mending: &Mending,
        model: &str,
        sources: Vec<String>,
    ) -> Result<Option<Proposed>> {
        let Some((report, tally)) = mending
            .report
            .as_ref()
            .and_then(|report| Some((report, report.tally()?)))
        else {
            return Ok(None);
        };
        let project = Project::here()?;
        let lock = project.lock()?;
        let project = project.reopen()?;
        let mut request = Request::for_unit(&project, self.unit.clone())?.with_lessons(sources);
        if request.before != self.live {
            let error = Error::input(format!("{} changed while it was measured", self.unit));
            return Err(error.help("run the same command again"));
        }
        request.after = self.with_tasks(&mending.text, &mending.tasks())?;
        request.rationale = format!(
            "It {tally}, counting each new task and a reworded twin that the editor never saw.\n\
             The edit and the tasks are model-written, by {model}, so read both."
        );
        let earlier = request.made_before(&project)?;
        let (name, warnings) = match &earlier {
            Some(handle) => (Store::open(&project)?.find(handle)?, Vec::new()),
            None => {
                let drafted = request.submit(&project)?;
                (drafted.proposal.name, drafted.warnings)
            }
        };
        drop(lock);
        // A result that is there may be newer than these runs, which came from the cache.
        record::keep_first(project.reopen()?, &name, report)?;
        Ok(Some(Proposed {
            id: name.id().to_string(),
            path: name.text_path(),
            tally,
            existed: earlier.is_some(),
            warnings,
        }))
    }

    /// A twin stays out, since the interval of later runs takes each task as independent.
    fn with_tasks(&self, skill: &Content, tasks: &[&Task]) -> Result<Content> {
        let usual = self.unit.path().join(suite::FOLDER).join(TASKS_FILE);
        let spelled = self
            .live
            .files
            .keys()
            .find(|path| path.folded() == usual.folded());
        let path = spelled.cloned().unwrap_or(usual);
        let text = suite::with_tasks(self.text_at(&path), tasks.iter().copied())
            .map_err(|error| error.in_file(&path))?;
        let mut all = skill.clone();
        all.files
            .insert(path, File::new(Mode::Plain, text.into_bytes()));
        Ok(all)
    }
}

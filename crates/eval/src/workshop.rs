//! Measuring versions of a skill that are no proposal yet. Every answer is kept, so a run that
//! was cut short goes over the same ground again at no cost.

use base::error::{Error, Result};
use format::suite::Task;
use format::{Content, RepoPath};
use model::{Answered, Failure, Masked, Request, Spent};
use serde::Serialize;
use serde_json::Value;
use system::process;

use crate::cases::{self, Runs};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::lab::Lab;
use crate::memory::Caching;
use crate::report::Report;
use crate::target::Target;

/// The runs by which an edit is chosen. They flatter it, since it was chosen for doing well in them.
const CHOICE: Caching = Caching::Series("choice");
const CONFIRMATION: Caching = Caching::Series("confirmation");

/// One live skill, and the models that try out edits of it under one cap on cost.
pub struct Workshop<'a> {
    examiner: Examiner<'a>,
    folder: &'a RepoPath,
    live: &'a Content,
}

impl<'a> Workshop<'a> {
    /// After each run, `tick` is told the cost so far.
    pub fn open(
        lab: &'a Lab,
        folder: &'a RepoPath,
        live: &'a Content,
        tick: &'a (dyn Fn(Spent) + Sync),
    ) -> Result<Self> {
        if lab.settings.allow_shell {
            let error =
                Error::input("--allow-shell is for signed text only, and an edit is not signed");
            return Err(error.help("leave it out"));
        }
        cases::warn_of_gaps(&Exam::of_skill(folder, live)?);
        process::catch_interrupts();
        Ok(Self {
            examiner: Examiner::new(lab, lab.grader_of_tasks()?, tick),
            folder,
            live,
        })
    }

    pub fn spent(&self) -> Spent {
        self.examiner.spent()
    }

    /// An answer that is of no use is kept too, since it was paid for.
    pub fn ask(&self, system: &str, message: &impl Serialize, schema: &Value) -> Answered<Value> {
        let Examiner { lab, memory, .. } = &self.examiner;
        let (system, prompt) = (&Masked::of(system), &Masked::of_json(message));
        let key = (lab.model.identity(), system, prompt);
        let kept = memory.recall(Caching::Reuse, &key, || {
            self.examiner.require_funds()?;
            let request = Request {
                system,
                prompt,
                schema,
            };
            match lab.model.ask(&request) {
                Err(Failure::Unusable(why)) => Ok(Err(why)),
                answer => answer.map(Ok),
            }
        });
        kept?.map_err(Failure::Unusable)
    }

    /// How a version does on one task.
    pub fn attempt(&self, version: &Content, task: &Task) -> Answered<Runs> {
        let exam = self.exam(version, Vec::new(), CHOICE)?;
        let (tasks, version) = (std::slice::from_ref(task), exam.versions.subject());
        let runs = cases::run_tasks(&self.examiner, &exam, version, tasks, &exam.live)?;
        let runs = runs.into_iter().next();
        let runs = runs.ok_or_else(|| Failure::last("the task was not run"))?;
        require_none(runs.no_answer.iter().cloned()).map(|()| runs)
    }

    /// The live skill beside a version, on its whole exam and on new tasks, in runs that played no
    /// part in choosing that version.
    pub fn compare(&self, version: &Content, added: Vec<Task>) -> Answered<Report> {
        let target = Target::alone(self.exam(version, added, CONFIRMATION)?, None)?;
        let report = Report::measure(&self.examiner, &target)?;
        require_none(report.lost_calls()).map(|()| report)
    }

    fn exam(&self, version: &Content, added: Vec<Task>, series: Caching) -> Result<Exam> {
        Ok(Exam {
            added,
            shadow_caching: series,
            ..Exam::of_change(self.folder, self.live, version)?
        })
    }
}

/// An outage comes first, since another run can mend that, and not an answer that was of no use.
fn require_none(failures: impl Iterator<Item = Failure>) -> Answered<()> {
    let first = failures.min_by_key(|failure| matches!(failure, Failure::Unusable(_)));
    first.map_or(Ok(()), Err)
}

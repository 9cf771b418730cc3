//! An incident's folder: its logs, and how far a runbook has got in it.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::time::Duration;

use base::error::{Error, Result};
use base::{limits, text};
use bober::{Bober, timestamp};
use git::ask_git;
use system::{disk, now};

use super::logs::{Change, Description, Event, EventLine, RollbackLine, State, StepLine};
use super::procedure::End;
use super::progress::Progress;

const CHANGES: &str = "changelog.jsonl";

/// One occasion for running a runbook, with a folder of its own in `.bober/incidents`.
pub struct Incident {
    bober: Bober,
    pub id: String,
    /// The runbook's name.
    pub runbook: String,
}

fn is_id(id: &str) -> bool {
    !id.is_empty() && bober::stem(id) == id
}

impl Incident {
    pub fn named(bober: &Bober, id: &str, runbook: &str) -> Result<Self> {
        if !is_id(id) {
            return Err(Error::input(format!("\"{id}\" cannot name an incident"))
                .help("use letters, digits, `-` and `_`, like --incident inc-20260414-disk-full"));
        }
        Ok(Self {
            bober: bober.clone(),
            id: id.to_owned(),
            runbook: runbook.to_owned(),
        })
    }

    /// A new incident, named after today and the runbook.
    pub fn create(bober: &Bober, runbook: &str) -> Result<Self> {
        let today = now().format("%Y%m%d");
        let first = format!("inc-{today}-{}", text::slug(runbook, 3, 30));
        let mut id = first.clone();
        for next in 2_u64.. {
            let folder = bober.place(&format!("incidents/{id}"))?;
            match std::fs::create_dir(&folder) {
                Ok(()) => break,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(disk::failed("create", &folder, &error)),
            }
            id = format!("{first}-{next}");
        }
        Self::named(bober, &id, runbook)
    }

    /// The incident that this runbook last ran in, and how far it got.
    pub fn latest(bober: &Bober, runbook: &str) -> Result<Option<(Self, Progress)>> {
        let mut found = Vec::new();
        let names = disk::names_in(&bober.path("incidents"));
        for id in names.iter().filter(|name| is_id(name)) {
            let incident = Self::named(bober, id, runbook)?;
            found.extend(incident.progress()?.map(|progress| (incident, progress)));
        }
        found.sort_by(|(_, a), (_, b)| a.updated_at.cmp(&b.updated_at));
        Ok(found.pop())
    }

    fn file(&self, name: &str) -> String {
        format!("incidents/{}/{name}", self.id)
    }

    fn progress_file(&self) -> String {
        self.file(&format!("runbook-{}.progress.json", self.runbook))
    }

    pub fn progress(&self) -> Result<Option<Progress>> {
        let path = self.bober.path(&self.progress_file());
        let progress = path.exists().then(|| bober::read_json(&path)).transpose();
        progress
            .map_err(|error| error.help("or delete the file, once you know which steps have run"))
    }

    pub fn save(&self, progress: &mut Progress) -> Result<()> {
        progress.updated_at = timestamp();
        self.bober.save_private(&self.progress_file(), progress)?;
        disk::sync(&self.bober.path(&self.progress_file()))
    }

    /// Keeps a second run of the runbook out of this incident, for as long as the file is held.
    pub fn lock(&self) -> Result<File> {
        let Self { id, runbook, .. } = self;
        let path = self.bober.place(&self.file(&format!(".{runbook}.lock")))?;
        let lock = disk::lock_file(&path)?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::Error(error)) => Err(disk::failed("lock", &path, &error)),
            Err(TryLockError::WouldBlock) => {
                let error = Error::refused(format!("{runbook} is running in {id} already"));
                Err(error.help("see what it waits for: skill-runbook pending"))
            }
        }
    }

    /// Results and parameters go into the progress and the logs, so git must not take those.
    pub fn keep_from_git(&self) -> Result<()> {
        let id = &self.id;
        let folder = self.bober.path(&self.file(""));
        // A runbook needs no git. Without it, or outside a repository, nothing is tracked.
        let question = ["ls-files", "--", "*.jsonl", "*.progress.json"];
        if ask_git(&folder, &question, "").is_ok_and(|tracked| !tracked.is_empty()) {
            let message = format!("git tracks the logs of {id}, and a run writes its values there");
            let folder = text::quote(&folder.to_string_lossy());
            let help =
                format!("keep the files, and stop tracking them: git rm -rq --cached {folder}");
            return Err(Error::refused(message).help(help));
        }
        self.bober.keep_from_git(&format!("incidents/{id}"))
    }

    /// Describes the incident, unless whoever opened it has.
    pub fn describe(&self) -> Result<()> {
        let file = self.file("incident.json");
        if self.bober.path(&file).exists() {
            return Ok(());
        }
        let description = Description {
            incident_id: &self.id,
            symptom: &format!("Run of the runbook {}", self.runbook),
            created_at: timestamp(),
            status: "remediating",
        };
        self.bober.save_private(&file, &description)?;
        self.log(Event::IncidentCreated, description.symptom)
    }

    pub fn log(&self, event: Event, summary: &str) -> Result<()> {
        let line = EventLine {
            timestamp: timestamp(),
            event_kind: event,
            source: event.source(),
            summary,
        };
        self.bober.log(&self.file("timeline.jsonl"), &line)
    }

    /// A step as the logs name it.
    pub fn label(&self, step: usize) -> String {
        format!("{} step {step}", self.runbook)
    }

    pub fn log_step(&self, step: usize, end: &End) -> Result<()> {
        let line = StepLine {
            timestamp: timestamp(),
            runbook_name: &self.runbook,
            step_number: step,
            status: end.status(),
            precondition_result: end.precondition(),
            postcondition_result: end.postcondition(),
            rollback_triggered: end.rollback_triggered(),
        };
        let file = self.file("runbook-execution.jsonl");
        self.bober.log(&file, &line)?;
        let summary = format!("{}: {}", self.label(step), line.status);
        self.log(Event::RunbookStepExecuted, &summary)
    }

    pub fn log_change(&self, change: &Change, status: State) -> Result<()> {
        self.restate(change, status)?;
        let summary = format!("{status}: {}", change.description);
        self.log(Event::ChangeRecorded, &text::cut(&summary, 200, ""))
    }

    fn restate(&self, change: &Change, status: State) -> Result<()> {
        let line = Change {
            executed_at: timestamp(),
            status,
            ..change.clone()
        };
        self.bober.log(&self.file(CHANGES), &line)
    }

    /// Logs as executed the change that a killed run left pending, once the step's postcondition has held.
    pub fn confirm_pending(&self, step: usize) -> Result<()> {
        let path = self.bober.path(&self.file(CHANGES));
        let Some(log) = disk::read_if_there(&path, limits::FILE_BYTES)? else {
            return Ok(());
        };
        let start = format!("{}, execute:", self.label(step));
        // The line that the run was killed in may be torn, and is passed over.
        let lines = log.rsplit(|byte| *byte == b'\n');
        let mut changes = lines.flat_map(serde_json::from_slice::<Change>);
        match changes.find(|change| change.description.starts_with(&start)) {
            Some(last) if last.status == State::Pending => self.restate(&last, State::Executed),
            _ => Ok(()),
        }
    }

    /// Logs how undoing a change went.
    pub fn log_undoing(&self, change: &Change, fault: Option<&str>, took: Duration) -> Result<()> {
        let line = RollbackLine {
            timestamp: timestamp(),
            original_change_id: &change.id,
            inverse_description: &change.inverse.description,
            status: fault.map_or(State::RolledBack, |_| State::RolledBackFailed),
            duration_ms: took.as_millis(),
            error_message: fault,
        };
        let file = self.file("rollback-execution.jsonl");
        self.bober.log(&file, &line)?;
        self.log_change(change, line.status)
    }
}

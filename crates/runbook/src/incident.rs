//! An incident's folder: its logs, and how far a runbook has got in it.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use base::error::{Error, Result};
use base::text::{self, cut};
use chrono::{DateTime, Utc};
use format::Digest;
use git::ask_git;
use serde::{Deserialize, Serialize};
use serde_json::json;
use system::{disk, now};

use super::bullet::Bullet;
use super::document::{Runbook, Step};
use super::placeholder::Values;
use super::procedure::End;
use bober::{Bober, timestamp};

/// The files that record the runs for one incident.
pub struct Incident {
    bober: Bober,
    pub id: String,
    runbook: String,
}

/// What `--resume` goes on from. It reaches the disk before a step is executed.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    format_version: u32,
    updated_at: String,
    /// Where the commands run.
    pub folder: PathBuf,
    /// The digest of each step that is behind us.
    pub done: Vec<Digest>,
    pub skipped: Vec<usize>,
    /// The step after those may have changed something.
    pub in_doubt: bool,
    /// The run said why it stopped, as a killed or interrupted one does not.
    pub has_ended: bool,
    pub is_complete: bool,
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub parameters: Values,
    /// The results that bullets have kept.
    #[serde(default, skip_serializing_if = "Values::is_empty")]
    pub kept: Values,
    /// When each step's action ended.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub acted_at: BTreeMap<usize, DateTime<Utc>>,
}

impl Progress {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            format_version: 1,
            folder,
            ..Self::default()
        }
    }

    /// The time since a step's action, or since the last of all. It is none where that is not known.
    pub fn since_action(&self, step: Option<usize>) -> Duration {
        let then = match step {
            Some(step) => self.acted_at.get(&step),
            None => self.acted_at.values().max(),
        };
        then.and_then(|then| (Utc::now() - then).to_std().ok())
            .unwrap_or_default()
    }

    /// What a step says, and nothing that depends on how this version classifies it.
    pub fn digest(step: &Step) -> Digest {
        let lists = [&step.preconditions, &step.execute, &step.postconditions];
        let texts = lists.map(|list| {
            list.iter()
                .map(|it| (&it.text, &it.details))
                .collect::<Vec<_>>()
        });
        Digest::of(json!(texts).to_string())
    }
}

/// One entry of the change log. Later lines with its id give its later status.
#[derive(Clone)]
pub struct Change {
    pub id: String,
    pub description: String,
    pub inverse: Vec<Bullet>,
    /// `approved`, `modified` or `auto-approved`.
    pub approval: &'static str,
}

impl Change {
    fn inverse_description(&self) -> String {
        let lines: Vec<_> = self.inverse.iter().flat_map(Bullet::lines).collect();
        if lines.is_empty() {
            "No rollback is declared: a person must undo this.".to_owned()
        } else {
            lines.join("\n")
        }
    }
}

impl Incident {
    pub fn named(bober: &Bober, id: &str, runbook: &Runbook) -> Result<Self> {
        if id.is_empty() || bober::stem(id) != id {
            return Err(Error::input(format!("\"{id}\" cannot name an incident"))
                .help("use letters, digits, `-` and `_`, like --incident inc-20260414-disk-full"));
        }
        Ok(Self {
            bober: bober.clone(),
            id: id.to_owned(),
            runbook: runbook.name.clone(),
        })
    }

    /// A new incident, named after today and the runbook.
    pub fn create(bober: &Bober, runbook: &Runbook) -> Result<Self> {
        let base = format!(
            "inc-{}-{}",
            now().format("%Y%m%d"),
            text::slug(&runbook.name, 3, 30)
        );
        let mut id = base.clone();
        for number in 2_u64.. {
            let folder = bober.place(&format!("incidents/{id}"))?;
            match std::fs::create_dir(&folder) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                    id = format!("{base}-{number}")
                }
                Err(error) => return Err(disk::failed("create", &folder, &error)),
                Ok(()) => break,
            }
        }
        Self::named(bober, &id, runbook)
    }

    /// The incident that this runbook last ran in, and how far it got.
    pub fn latest(bober: &Bober, runbook: &Runbook) -> Result<Option<(Self, Progress)>> {
        let mut found = Vec::new();
        for incident in disk::names_in(&bober.path("incidents"))
            .iter()
            .flat_map(|id| Self::named(bober, id, runbook))
        {
            found.extend(incident.progress()?.map(|progress| (incident, progress)));
        }
        Ok(found
            .into_iter()
            .max_by(|(_, a), (_, b)| a.updated_at.cmp(&b.updated_at)))
    }

    fn file(&self, name: &str) -> String {
        format!("incidents/{}/{name}", self.id)
    }

    fn progress_file(&self) -> String {
        self.file(&format!("runbook-{}.progress.json", self.runbook))
    }

    pub fn progress(&self) -> Result<Option<Progress>> {
        let path = self.bober.path(&self.progress_file());
        let unreadable =
            |error: Error| error.help("or delete the file, once you know which steps have run");
        path.exists()
            .then(|| bober::read_json(&path).map_err(unreadable))
            .transpose()
    }

    pub fn save(&self, progress: &mut Progress) -> Result<()> {
        progress.updated_at = timestamp();
        self.bober.save_private(&self.progress_file(), progress)?;
        disk::sync(&self.bober.path(&self.progress_file()))
    }

    /// Keeps a second run of the runbook out of this incident, for as long as the file is held.
    pub fn lock(&self) -> Result<File> {
        let lock = disk::lock_file(
            &self
                .bober
                .place(&self.file(&format!(".{}.lock", self.runbook)))?,
        )?;
        let busy = |_| {
            Error::refused(format!(
                "{} is running in {} already",
                self.runbook, self.id
            ))
        };
        lock.try_lock()
            .map(|()| lock)
            .map_err(|error| busy(error).help("see what it waits for: skill-runbook pending"))
    }

    /// Results and parameters go into the progress and the logs, so git must not take those.
    pub fn keep_from_git(&self) -> Result<()> {
        let folder = self.bober.path(&self.file(""));
        // A runbook needs no git. Without it, or outside a repository, nothing is tracked.
        let question = ["ls-files", "--", "*.jsonl", "*.progress.json"];
        if ask_git(&folder, &question, "").is_ok_and(|tracked| !tracked.is_empty()) {
            let message = format!(
                "git tracks the logs of {}, and a run writes its values there",
                self.id
            );
            let folder = text::quote(&folder.to_string_lossy());
            return Err(Error::refused(message).help(format!(
                "keep the files, and stop tracking them: git rm -rq --cached {folder}"
            )));
        }
        self.bober.keep_from_git(&format!("incidents/{}", self.id))
    }

    /// Describes the incident, unless whoever opened it has.
    pub fn describe(&self) -> Result<()> {
        if self.bober.path(&self.file("incident.json")).exists() {
            return Ok(());
        }
        let symptom = format!("Run of the runbook {}", self.runbook);
        let record = json!({"incidentId": self.id, "symptom": symptom, "createdAt": timestamp(), "status": "remediating"});
        self.bober
            .save_private(&self.file("incident.json"), &record)?;
        self.event("incident_created", "system", &symptom)
    }

    pub fn event(&self, kind: &str, source: &str, summary: &str) -> Result<()> {
        let entry = json!({"timestamp": timestamp(), "eventKind": kind, "source": source, "summary": summary});
        self.bober.log(&self.file("timeline.jsonl"), &entry)
    }

    pub fn step(&self, number: usize, end: &End) -> Result<()> {
        let entry = json!({
            "timestamp": timestamp(), "runbookName": self.runbook, "stepNumber": number, "status": end.status,
            "preconditionResult": end.precondition, "postconditionResult": end.postcondition,
            "rollbackTriggered": end.rollback_triggered,
        });
        self.bober
            .log(&self.file("runbook-execution.jsonl"), &entry)?;
        self.event(
            "runbook_step_executed",
            "system",
            &format!("{} step {number}: {}", self.runbook, end.status.name()),
        )
    }

    pub fn change(&self, change: &Change, status: &str) -> Result<()> {
        let mut inverse = json!({"description": change.inverse_description()});
        // Whoever runs this undoes the change, which is true only if all of the rollback is commands.
        let scripts = change
            .inverse
            .iter()
            .map(|bullet| Some(bullet.command()?.script.as_str()));
        match scripts.collect::<Option<Vec<_>>>().as_deref() {
            None | Some([]) => {}
            Some([script]) => inverse["command"] = json!(script),
            Some(scripts) => {
                let each = scripts
                    .iter()
                    .map(|script| format!("bash -c {}", text::quote(script)));
                inverse["command"] = json!(each.collect::<Vec<_>>().join(" && "));
            }
        }
        let entry = json!({
            "id": change.id, "type": "risky-action", "executedAt": timestamp(), "description": change.description,
            "inverse": inverse, "status": status, "approval": change.approval,
        });
        self.bober.log(&self.file("changelog.jsonl"), &entry)?;
        self.event(
            "change_recorded",
            "deployer",
            &cut(&format!("{status}: {}", change.description), 200, ""),
        )
    }

    /// Logs as executed the change that a killed run left pending, now that the step's postcondition holds.
    pub fn confirm_pending(&self, step: usize) -> Result<()> {
        let file = self.file("changelog.jsonl");
        let start = format!("{} step {step}, execute:", self.runbook);
        let log = disk::read_if_there(&self.bober.path(&file), base::limits::FILE_BYTES)?
            .unwrap_or_default();
        let mut entries = log
            .rsplit(|byte| *byte == b'\n')
            .flat_map(serde_json::from_slice::<serde_json::Value>);
        let last = entries.find(|entry| {
            entry["description"]
                .as_str()
                .is_some_and(|it| it.starts_with(&start))
        });
        let Some(mut entry) = last.filter(|entry| entry["status"] == "pending") else {
            return Ok(());
        };
        entry["status"] = json!("executed");
        entry["executedAt"] = json!(timestamp());
        self.bober.log(&file, &entry)
    }

    /// Logs how undoing a change went.
    pub fn undone(&self, change: &Change, failure: Option<&str>, took: Duration) -> Result<()> {
        let status = if failure.is_none() {
            "rolled-back"
        } else {
            "rolled-back-failed"
        };
        let mut entry = json!({
            "timestamp": timestamp(), "originalChangeId": change.id, "inverseDescription": change.inverse_description(),
            "status": status, "durationMs": took.as_millis(),
        });
        if let Some(why) = failure {
            entry["errorMessage"] = json!(why);
        }
        self.bober
            .log(&self.file("rollback-execution.jsonl"), &entry)?;
        self.change(change, status)
    }
}

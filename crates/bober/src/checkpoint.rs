//! A checkpoint is a pause in which a run asks a person, at the terminal and through `.bober/approvals` at once.
//! Nothing but their answer means yes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use base::error::Result;
use base::text;
use serde::Serialize;
use system::terminal::{self, DIM, Page};
use system::{disk, now, process};

use crate::approvals::{Artifact, Request, Timeout, file, person};
use crate::folder::{Bober, timestamp};
use crate::keyboard::{self, Typed};
use crate::question::Dialogue;
pub use crate::question::{Answer, Question};

const POLL: Duration = Duration::from_millis(100);
/// A later deadline could lie beyond the end of the calendar.
const FARTHEST: Duration = Duration::from_secs(u32::MAX as u64);

/// Where one run asks its questions.
pub struct Asker {
    pub bober: Bober,
    pub run_id: String,
    /// The program that answers from another terminal.
    pub program: &'static str,
    pub timeout: Duration,
    pub uses_terminal: bool,
    /// How many questions it has asked.
    pub asked: usize,
}

/// An answer, who gave it, and by which of agent-bober's mechanisms: `cli`, `disk` or `noop`.
struct Reply {
    answer: Answer,
    who: String,
    mechanism: &'static str,
}

/// A line of `.bober/audits/RUN.jsonl`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Audit<'a> {
    timestamp: String,
    run_id: &'a str,
    checkpoint_id: &'a str,
    mechanism: &'a str,
    outcome: &'a str,
    approver_id: &'a str,
    iteration: u8,
    feedback_text: String,
    edit_delta_summary: Option<EditSummary>,
    duration_ms: u128,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EditSummary {
    line_count: usize,
    first_chars: String,
}

/// Tells one run's checkpoints from those of any other.
pub fn new_run_id() -> String {
    format!("{:08x}", fastrand::u32(..))
}

impl Asker {
    pub fn ask(&mut self, question: &Question) -> Result<Answer> {
        self.asked += 1;
        let start = Instant::now();
        let request = self.request(question);
        let id = &request.checkpoint_id;
        self.clear(id);
        self.bober.keep_from_git("approvals")?;
        let path = self.bober.place(&file(id, "pending"))?;
        let _held = post(&request, &self.bober.path("approvals"), &path)
            .map_err(|error| disk::failed("write", &path, &error))?;
        let reply = self.wait(question, &request);
        self.clear(id);
        if reply.answer == Answer::TimedOut {
            let timeout = Timeout {
                checkpoint_id: id,
                timed_out_at: timestamp(),
            };
            self.bober.save(&file(id, "timeout"), &timeout)?;
        }
        self.audit(id, &reply, start.elapsed())?;
        Ok(reply.answer)
    }

    /// Leaves the trail of a yes that a setting gave in place of a person.
    pub fn audit_unasked(&self, id: &str) -> Result<()> {
        let reply = Reply {
            answer: Answer::Yes,
            who: "autopilot".to_owned(),
            mechanism: "noop",
        };
        self.audit(id, &reply, Duration::ZERO)
    }

    fn request(&self, question: &Question) -> Request {
        let about = question.about.iter().map(|line| text::visible(line) + "\n");
        let mut artifact = Artifact {
            r#type: question.kind.to_owned(),
            command: question.command.map(str::to_owned),
            skip: question.skip.map(str::to_owned),
            ..Artifact::default()
        };
        for &(word, meaning) in question.choices {
            artifact.choices.insert(word.into(), meaning.into());
        }
        Request {
            checkpoint_id: format!("{}-{}-{}", question.kind, self.run_id, self.asked),
            run_id: Some(self.run_id.clone()),
            asked_by: Some(self.program.to_owned()),
            artifact,
            prompt: about.collect::<String>() + question.question,
            requested_at: timestamp(),
            timeout_at: Some(now() + self.timeout.min(FARTHEST)),
        }
    }

    fn clear(&self, id: &str) {
        for state in ["pending", "approved", "rejected"] {
            // Most of these are not there, and no later question has this id.
            _ = std::fs::remove_file(self.bober.path(&file(id, state)));
        }
    }

    fn is_attended(&self) -> bool {
        self.uses_terminal && keyboard::is_attended()
    }

    fn wait(&self, question: &Question, request: &Request) -> Reply {
        if !self.is_attended() {
            self.say_how_to_answer(question, &request.checkpoint_id);
        }
        let start = Instant::now();
        let mut dialogue = Dialogue::Asking;
        let mut has_prompted = false;
        let (answer, who) = loop {
            if process::is_interrupted() {
                break (Answer::Interrupted, String::new());
            } else if let Some(found) = request.answer(&self.bober, question) {
                break found;
            } else if start.elapsed() >= self.timeout {
                break (Answer::TimedOut, String::new());
            } else if !self.is_attended() {
                process::pause(POLL);
                continue;
            } else if !has_prompted {
                keyboard::forget();
                terminal::prompt(dialogue.prompt(question));
                has_prompted = true;
            }
            let line = match keyboard::read(POLL) {
                Typed::Nothing => continue,
                Typed::End => break (Answer::No("the terminal's input ended".into()), person()),
                Typed::Line(line) => line,
            };
            if let Some(answer) = dialogue.hear(question, &line) {
                return Reply {
                    answer,
                    who: person(),
                    mechanism: "cli",
                };
            }
            has_prompted = false;
        };
        let news = match who.as_str() {
            "" => format!("  {}", answer.describe()),
            who => format!("  {} ({who})", answer.describe()),
        };
        Page::default().styled(DIM, news).tell();
        Reply {
            answer,
            who,
            mechanism: "disk",
        }
    }

    fn say_how_to_answer(&self, question: &Question, id: &str) {
        let (asked, seconds) = (question.question, self.timeout.as_secs());
        let approve = format!("    {} approve {id}", self.program);
        let mut page = Page::default();
        page.line(format!("  {asked} Waiting up to {seconds} s for one of:"))
            .line(&approve)
            .line(format!("    {} reject {id}", self.program));
        if let Some(meaning) = question.skip {
            page.line(format!("{approve} --skip    ({meaning})"));
        }
        for (word, meaning) in question.choices {
            page.line(format!(
                "{approve} --choose {word} [--note TEXT]    ({meaning})"
            ));
        }
        page.tell();
    }

    fn audit(&self, id: &str, reply: &Reply, took: Duration) -> Result<()> {
        let (outcome, feedback, edit) = match &reply.answer {
            Answer::Yes => ("approved", "", None),
            Answer::Skip => ("approved", "SKIPPED", None),
            Answer::Chose(word, note) => ("approved", *word, note.as_ref()),
            Answer::Modified(command) => ("edited", "", Some(command)),
            Answer::No(feedback) => ("rejected", feedback.as_str(), None),
            Answer::TimedOut => ("rejected", "TIMEOUT", None),
            Answer::Interrupted => ("aborted", "", None),
        };
        let entry = Audit {
            timestamp: timestamp(),
            run_id: &self.run_id,
            checkpoint_id: id,
            mechanism: reply.mechanism,
            outcome,
            approver_id: &reply.who,
            iteration: 1,
            feedback_text: text::cut(feedback, 500, ""),
            edit_delta_summary: edit.map(|edit| EditSummary {
                line_count: edit.lines().count(),
                first_chars: text::cut(edit, 200, ""),
            }),
            duration_ms: took.as_millis(),
        };
        self.bober.keep_from_git("audits")?;
        let log = format!("audits/{}.jsonl", self.run_id);
        self.bober.log(&log, &entry)
    }
}

/// The request is locked for as long as its file is held, which tells it from one whose run was killed.
fn post(request: &Request, folder: &Path, path: &Path) -> io::Result<File> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.as_file().lock()?;
    draft.write_all(text::json_escaping(request, |_| false).as_bytes())?;
    Ok(draft.persist(path)?)
}

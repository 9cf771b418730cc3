//! Asking a person, at the terminal and through `.bober/approvals` at once. Nothing but their answer means yes.

use std::io::Write;
use std::time::{Duration, Instant};

use base::error::Result;
use base::text;
use format::Digest;
use serde_json::{Value, json};
use system::terminal::{self, DIM, Page};
use system::{disk, now, variable};

use super::keyboard::{self, Typed};
use super::{Bober, read_json, timestamp};
use system::process;

const POLL: Duration = Duration::from_millis(100);

/// What a person said at a checkpoint, or why nobody did.
#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Yes,
    /// Yes, but with this command instead.
    Modified(String),
    /// Go on without doing it.
    Skip,
    /// One of the question's further choices, with whatever the person wrote after it.
    Chose(&'static str, Option<String>),
    No(String),
    TimedOut,
    Interrupted,
}

impl Answer {
    pub fn describe(&self) -> String {
        match self {
            Self::Yes | Self::Modified(_) => "approved".to_owned(),
            Self::Skip => "skipped".to_owned(),
            Self::Chose(word, _) => format!("the answer was {word}"),
            Self::No(feedback) if feedback.is_empty() => "the answer was no".to_owned(),
            Self::No(feedback) => format!("the answer was no: {feedback}"),
            Self::TimedOut => "nobody answered in time".to_owned(),
            Self::Interrupted => "the run was interrupted".to_owned(),
        }
    }
}

/// What a checkpoint asks a person.
#[derive(Default)]
pub struct Question<'a> {
    /// Starts the checkpoint's id.
    pub kind: &'a str,
    /// What it is about. The asker has shown this in its own terminal; `pending` shows it to anybody else.
    pub about: Vec<String>,
    pub question: &'a str,
    /// The command that may be replaced by another.
    pub command: Option<&'a str>,
    /// What skipping means, if that is an answer.
    pub skip: Option<&'a str>,
    /// Further answers: a word, and what it means.
    pub choices: &'a [(&'static str, &'static str)],
    /// A bare `y`, as typed down a checklist, is not enough.
    pub is_grave: bool,
}

impl Question<'_> {
    fn choice(&self, word: &str, note: &str) -> Option<Answer> {
        let (word, _) = self
            .choices
            .iter()
            .find(|it| it.0.eq_ignore_ascii_case(word))?;
        let note = Some(note.trim().to_owned()).filter(|it| !it.is_empty());
        Some(Answer::Chose(word, note))
    }

    /// The ways to answer from another terminal, each with its meaning.
    fn commands(&self, program: &str, id: &str) -> Vec<String> {
        let mut commands = vec![
            format!("{program} approve {id}"),
            format!("{program} reject {id}"),
        ];
        if let Some(meaning) = self.skip {
            commands.push(format!("{program} approve {id} --skip    ({meaning})"));
        }
        for (word, meaning) in self.choices {
            commands.push(format!(
                "{program} approve {id} --choose {word} [--note TEXT]    ({meaning})"
            ));
        }
        commands
    }
}

/// Where one run asks its questions.
pub struct Asker {
    pub bober: Bober,
    pub run_id: String,
    /// The program that answers from another terminal.
    pub program: &'static str,
    pub timeout: Duration,
    pub uses_terminal: bool,
    pub asked: usize,
}

pub fn file(id: &str, state: &str) -> String {
    format!("approvals/{id}.{state}.json")
}

/// Names all that a request shows, so that an approval holds for that and nothing else.
pub fn digest(request: &Value) -> String {
    let shown = ["checkpointId", "prompt", "artifact"].map(|key| &request[key]);
    Digest::of(json!(shown).to_string().as_bytes()).to_string()
}

pub fn person() -> String {
    variable("USER")
        .or_else(|| variable("LOGNAME"))
        .unwrap_or_else(|| "unknown".to_owned())
}

impl Asker {
    pub fn ask(&mut self, question: &Question) -> Result<Answer> {
        self.asked += 1;
        let id = format!("{}-{}-{}", question.kind, self.run_id, self.asked);
        let start = Instant::now();
        let lines = question
            .about
            .iter()
            .map(|line| text::visible(line))
            .chain([question.question.into()]);
        let mut request = json!({
            "checkpointId": id, "runId": self.run_id, "askedBy": self.program,
            "artifact": {"type": question.kind, "command": question.command, "skip": question.skip},
            "prompt": lines.collect::<Vec<_>>().join("\n"),
            "requestedAt": timestamp(), "timeoutAt": now() + self.timeout.min(Duration::from_secs(u32::MAX.into())),
        });
        for (word, meaning) in question.choices {
            request["artifact"]["choices"][word] = json!(meaning);
        }
        self.clear(&id, &["approved", "rejected"]);
        let _held = self.post(&id, &request)?;
        let (answer, who, mechanism) = self.wait(question, &id, &request);
        self.clear(&id, &["pending", "approved", "rejected"]);
        if answer == Answer::TimedOut {
            self.bober.save(
                &file(&id, "timeout"),
                &json!({"checkpointId": id, "timedOutAt": timestamp()}),
            )?;
        }
        self.audit(&id, &answer, &who, mechanism, start.elapsed())
            .map(|()| answer)
    }

    /// Logs an answer, with who gave it and by what mechanism.
    pub fn audit(
        &self,
        id: &str,
        answer: &Answer,
        who: &str,
        mechanism: &str,
        took: Duration,
    ) -> Result<()> {
        let (outcome, feedback, edit) = match answer {
            Answer::Yes => ("approved", "", None),
            Answer::Skip => ("approved", "SKIPPED", None),
            Answer::Chose(word, note) => ("approved", *word, note.as_ref()),
            Answer::Modified(command) => ("edited", "", Some(command)),
            Answer::No(feedback) => ("rejected", feedback.as_str(), None),
            Answer::TimedOut => ("rejected", "TIMEOUT", None),
            Answer::Interrupted => ("aborted", "", None),
        };
        let edit = edit.map(
            |it| json!({"lineCount": it.lines().count(), "firstChars": text::cut(it, 200, "")}),
        );
        let entry = json!({
            "timestamp": timestamp(), "runId": self.run_id, "checkpointId": id, "mechanism": mechanism,
            "outcome": outcome, "approverId": who, "iteration": 1, "feedbackText": text::cut(feedback, 500, ""),
            "editDeltaSummary": edit, "durationMs": took.as_millis(),
        });
        self.bober.keep_from_git("audits")?;
        self.bober
            .log(&format!("audits/{}.jsonl", self.run_id), &entry)
    }

    /// The request stays locked while we wait, which tells it from one whose run was killed.
    fn post(&self, id: &str, request: &Value) -> Result<std::fs::File> {
        self.bober.keep_from_git("approvals")?;
        let path = self.bober.place(&file(id, "pending"))?;
        let write = || {
            let mut draft = tempfile::NamedTempFile::new_in(self.bober.path("approvals"))?;
            draft.as_file().lock()?;
            draft.write_all(text::json_escaping(request, |_| false).as_bytes())?;
            draft.persist(&path).map_err(|failure| failure.error)
        };
        write().map_err(|error| disk::failed("write", &path, &error))
    }

    fn clear(&self, id: &str, states: &[&str]) {
        for state in states {
            _ = std::fs::remove_file(self.bober.path(&file(id, state)));
        }
    }

    fn wait(
        &self,
        question: &Question,
        id: &str,
        request: &Value,
    ) -> (Answer, String, &'static str) {
        let is_attended = || self.uses_terminal && keyboard::is_attended();
        let start = Instant::now();
        let mut dialogue = Dialogue {
            question,
            typed: None,
            is_editing: false,
        };
        let mut prompted = false;
        if !is_attended() {
            let mut page = Page::default();
            page.line(format!(
                "  {} Waiting up to {} s for one of:",
                question.question,
                self.timeout.as_secs()
            ));
            for command in question.commands(self.program, id) {
                page.line(format!("    {command}"));
            }
            page.tell();
        }
        let (answer, who) = loop {
            if process::is_interrupted() {
                break (Answer::Interrupted, String::new());
            } else if let Some(found) = self.on_disk(question, id, request) {
                break found;
            } else if start.elapsed() >= self.timeout {
                break (Answer::TimedOut, String::new());
            } else if !is_attended() {
                process::pause(POLL);
                continue;
            } else if !std::mem::replace(&mut prompted, true) {
                keyboard::forget();
                terminal::prompt(dialogue.prompt());
            }
            match keyboard::read(POLL) {
                Typed::Nothing => {}
                Typed::End => {
                    break (
                        Answer::No("the terminal's input ended".to_owned()),
                        person(),
                    );
                }
                Typed::Line(line) => match dialogue.hear(&line) {
                    Some(answer) => return (answer, person(), "cli"),
                    None => prompted = false,
                },
            }
        };
        let by = if who.is_empty() {
            String::new()
        } else {
            format!(" ({who})")
        };
        Page::default()
            .styled(DIM, format!("  {}{by}", answer.describe()))
            .tell();
        (answer, who, "disk")
    }

    /// A rejection wins over an approval. An answer that cannot be read yet is looked at again.
    fn on_disk(&self, question: &Question, id: &str, request: &Value) -> Option<(Answer, String)> {
        let read = |state| read_json::<Value>(&self.bober.path(&file(id, state))).ok();
        let field = |answer: &Value, key: &str| answer[key].as_str().unwrap_or_default().to_owned();
        if self.bober.path(&file(id, "rejected")).exists() {
            return read("rejected")
                .map(|it| (Answer::No(field(&it, "feedback")), field(&it, "rejecterId")));
        }
        let approval = read("approved")
            .filter(|it| it["approvedAt"].is_string() || it["approverId"].is_string())?;
        // agent-bober's approvals name no digest, so for them the request must still be as it was posted.
        let seen = approval["digest"]
            .as_str()
            .map(str::to_owned)
            .or_else(|| read("pending").as_ref().map(digest));
        let no = |why: &str| Answer::No(why.to_owned());
        let answer = match (&approval["editDelta"], approval["skip"] == true) {
            _ if seen != Some(digest(request)) => no("the approval is for another request"),
            (Value::Null, false) if approval["choice"].is_null() => Answer::Yes,
            (Value::Null, false) => question
                .choice(&field(&approval, "choice"), &field(&approval, "note"))
                .unwrap_or_else(|| no("this checkpoint has no such choice")),
            (Value::Null, true) if question.skip.is_some() => Answer::Skip,
            (Value::String(new), false) if question.command.is_some() && !new.trim().is_empty() => {
                Answer::Modified(new.trim().to_owned())
            }
            _ => no("the approval asks for a change that this checkpoint cannot make"),
        };
        Some((answer, field(&approval, "approverId")))
    }
}

/// The exchange at the terminal. A modified command is asked about again before it counts.
struct Dialogue<'a> {
    question: &'a Question<'a>,
    typed: Option<String>,
    is_editing: bool,
}

impl Dialogue<'_> {
    fn prompt(&self) -> String {
        let Question {
            question,
            command,
            skip,
            is_grave,
            ..
        } = self.question;
        if self.is_editing {
            return "  The command to run instead:".to_owned();
        }
        let question = self.typed.as_ref().map_or((*question).to_owned(), |new| {
            format!("Run `{new}` instead?")
        });
        let modify = if command.is_some() { ", [m]odify" } else { "" };
        let skip = skip
            .map(|meaning| format!(", [s]kip ({meaning})"))
            .unwrap_or_default();
        let choices = self.question.choices.iter();
        let choices: String = choices
            .map(|(word, meaning)| format!(", {word} ({meaning})"))
            .collect();
        format!(
            "  {question} {}, [n]o{modify}{skip}{choices}:",
            if *is_grave {
                "Type yes in full"
            } else {
                "[y]es"
            }
        )
    }

    fn hear(&mut self, line: &str) -> Option<Answer> {
        if std::mem::take(&mut self.is_editing) {
            self.typed = Some(line.to_owned()).filter(|line| !line.is_empty());
            return None;
        }
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        match (word.to_lowercase().as_str(), rest) {
            ("yes" | "approve", "") => {
                Some(self.typed.take().map_or(Answer::Yes, Answer::Modified))
            }
            ("y", "") if !self.question.is_grave => Some(Answer::Yes),
            ("n" | "no" | "reject", why) => Some(Answer::No(why.trim().to_owned())),
            ("s" | "skip", "") if self.question.skip.is_some() => Some(Answer::Skip),
            ("m" | "modify", "") if self.question.command.is_some() => {
                self.is_editing = true;
                None
            }
            (word, note) => self.question.choice(word, note),
        }
    }
}

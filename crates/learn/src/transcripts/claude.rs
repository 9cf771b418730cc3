//! Claude Code: `~/.claude/projects/FOLDER/SESSION.jsonl`.

use std::collections::HashMap;
use std::path::Path;

use checkout::home;
use format::clients::Client;
use serde_json::Value;

use super::lines::{self, Reader, Seen};
use super::{Search, Session, Step, files, inside, items, time_of};

const INTERRUPTED: &str = "[Request interrupted by user";
/// How the text starts that the client adds when a skill loads, however it was asked for.
const SKILL_TEXT: &str = "Base directory for this skill: ";

#[derive(Default)]
struct Claude {
    session: Option<Session>,
    /// The calls that have no result yet: of the shell, or with the name of a skill.
    calls: HashMap<String, Option<String>>,
    /// The last command that the person typed. It was a skill if that skill's text follows.
    typed: Option<String>,
}

pub fn read(search: &mut Search) {
    for file in files(".claude/projects", 2) {
        lines::read(&file, Claude::default(), search);
    }
}

impl Reader for Claude {
    fn take(&mut self, record: &Value, search: &mut Search) -> Seen {
        if record["isSidechain"] == true {
            return if self.session.is_some() {
                Seen::Fine
            } else {
                Seen::Foreign
            };
        }
        if let (None, Some(folder)) = (&self.session, record["cwd"].as_str()) {
            if !search.is_ours(folder) {
                return Seen::Foreign;
            }
            self.session = Some(Session {
                is_headless: true,
                ..Session::of(Client::Claude, record["sessionId"].as_str().unwrap_or(""))
            });
        }
        let steps = match record["type"].as_str() {
            Some("user") => self.of_user(record),
            Some("assistant") => self.note_calls(record),
            Some("attachment") if is_typed_meanwhile(&record["attachment"]) => {
                self.words_in(&record["attachment"]["prompt"])
            }
            _ => return Seen::Fine,
        };
        let (Some(session), Some(steps), Some(time)) = (&mut self.session, steps, time_of(record))
        else {
            return Seen::Odd;
        };
        let way_in = record["entrypoint"].as_str().unwrap_or("");
        session.is_headless &= way_in.starts_with("sdk");
        session
            .steps
            .extend(steps.into_iter().map(|step| (time, step)));
        if is_personal_skill(record, search) {
            session
                .steps
                .pop_if(|(_, step)| matches!(step, Step::Loaded(_)));
        }
        Seen::Fine
    }

    fn finish(self) -> Option<Session> {
        self.session
    }
}

/// A person's own skill is loaded in place of a repository's that has the same name.
fn is_personal_skill(record: &Value, search: &mut Search) -> bool {
    let added = texts(&record["message"]["content"]).filter(|_| record["isMeta"] == true);
    let mut folders = added.filter_map(|text| text.strip_prefix(SKILL_TEXT)?.lines().next());
    folders.any(|folder| {
        let own = home::path(".claude/skills");
        own.is_some_and(|own| Path::new(folder).starts_with(own)) && !search.is_ours(folder)
    })
}

/// What the person types while the agent works is kept as an attachment.
fn is_typed_meanwhile(attachment: &Value) -> bool {
    attachment["type"] == "queued_command"
        && attachment["commandMode"] == "prompt"
        && is_of_person(attachment)
}

/// A summary is a model's, and a message from a task or another agent names its origin.
fn is_of_person(record: &Value) -> bool {
    let origin = record["origin"]["kind"].as_str();
    record["isMeta"] != true
        && record["isCompactSummary"] != true
        && matches!(origin, None | Some("human"))
}

/// A message is one text, or a list of blocks.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = items(content)
        .iter()
        .filter(|block| block["type"] == "text");
    let texts = blocks.filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts)
}

impl Claude {
    fn of_user(&mut self, record: &Value) -> Option<Vec<Step>> {
        let content = &record["message"]["content"];
        let mut results = items(content)
            .iter()
            .filter(|block| block["type"] == "tool_result")
            .peekable();
        if results.peek().is_some() {
            return Some(
                results
                    .filter_map(|result| self.of_result(result))
                    .collect(),
            );
        }
        if is_of_person(record) {
            return self.words_in(content);
        }
        let is_skill = texts(content).any(|text| text.starts_with(SKILL_TEXT));
        Some(Vec::from_iter(
            self.typed.take_if(|_| is_skill).map(Step::Loaded),
        ))
    }

    fn words_in(&mut self, content: &Value) -> Option<Vec<Step>> {
        let mut steps = texts(content).filter_map(|text| {
            if text.starts_with(INTERRUPTED) {
                return Some(Step::Interrupted);
            }
            let command = inside(text, "command-name").filter(|_| text.starts_with("<command-"));
            let Some(name) = command.map(|name| name.trim_start_matches('/').to_owned()) else {
                return Step::said(text);
            };
            self.typed = Some(name.clone());
            let words = match inside(text, "command-args").and_then(Step::said) {
                Some(Step::Said(words)) => words,
                _ => String::new(),
            };
            Some(Step::Typed { name, words })
        });
        (content.is_string() || content.is_array()).then(|| Vec::from_iter(steps.next()))
    }

    fn note_calls(&mut self, record: &Value) -> Option<Vec<Step>> {
        self.typed = None;
        for block in record["message"]["content"].as_array()? {
            let skill = match block["name"].as_str() {
                Some("Skill") => Some(block["input"]["skill"].as_str()?.to_owned()),
                Some("Bash") => None,
                _ => continue,
            };
            self.calls.insert(block["id"].as_str()?.to_owned(), skill);
        }
        Some(Vec::new())
    }

    /// A call that was denied is an error too, and is neither a load nor a command that failed.
    fn of_result(&mut self, result: &Value) -> Option<Step> {
        let skill = self.calls.remove(result["tool_use_id"].as_str()?)?;
        match (skill, result["is_error"] == true) {
            (Some(name), false) => Some(Step::Loaded(name)),
            (None, true) => {
                let first = texts(&result["content"]).next()?.lines().next()?;
                Step::failed(first.strip_prefix("Exit code ")?.parse().ok())
            }
            _ => None,
        }
    }
}

//! Gemini CLI: `~/.gemini/tmp/PROJECT/chats/session-….jsonl`.

use std::collections::HashMap;
use std::path::Path;

use base::limits;
use format::Time;
use format::clients::Client;
use serde_json::Value;
use system::disk;

use super::lines::{self, Reader, Seen};
use super::{Search, Session, Step, files, items, time_of};

#[derive(Default)]
struct Gemini {
    session: Option<Session>,
    /// The steps of each message. One that is written again takes the place of its earlier self.
    messages: Vec<(Time, Vec<Step>)>,
    places: HashMap<String, usize>,
}

pub fn read(search: &mut Search) {
    for file in files(".gemini/tmp", 3) {
        let Some(chats) = file.parent().filter(|folder| folder.ends_with("chats")) else {
            continue;
        };
        match project_of(chats) {
            Some(folder) if search.is_ours(folder.trim()) => {
                lines::read(&file, Gemini::default(), search)
            }
            Some(_) => {}
            None => search.skip_file(&file),
        }
    }
}

fn project_of(chats: &Path) -> Option<String> {
    let file = chats.with_file_name(".project_root");
    disk::read_text(&file, limits::SMALL_FILE_BYTES).ok()
}

impl Reader for Gemini {
    fn take(&mut self, record: &Value, _: &mut Search) -> Seen {
        if let (None, Some(id)) = (&self.session, record["sessionId"].as_str()) {
            self.session = Some(Session::of(Client::Gemini, id));
            return if record["kind"] == "subagent" {
                Seen::Foreign
            } else {
                Seen::Fine
            };
        }
        let steps = match record["type"].as_str() {
            Some("user") => of_user(record),
            Some("gemini") => Some(
                items(&record["toolCalls"])
                    .iter()
                    .filter_map(of_call)
                    .collect(),
            ),
            _ => return Seen::Fine,
        };
        let (Some(id), Some(steps), Some(time)) = (record["id"].as_str(), steps, time_of(record))
        else {
            return Seen::Odd;
        };
        let next = self.messages.len();
        match *self.places.entry(id.to_owned()).or_insert(next) {
            place if place < next => self.messages[place] = (time, steps),
            _ => self.messages.push((time, steps)),
        }
        Seen::Fine
    }

    fn finish(self) -> Option<Session> {
        let mut session = self.session?;
        for (time, steps) in self.messages {
            session
                .steps
                .extend(steps.into_iter().map(|step| (time, step)));
        }
        Some(session)
    }
}

/// The parts after the first hold the files that the person mentioned, or the results of tools.
fn of_user(record: &Value) -> Option<Vec<Step>> {
    let content = record.get("displayContent").or(record.get("content"))?;
    let text = content.as_str().or(content[0]["text"].as_str());
    Some(Vec::from_iter(text.and_then(Step::said)))
}

fn of_call(call: &Value) -> Option<Step> {
    match call["name"]
        .as_str()
        .filter(|_| call["status"] == "success")?
    {
        "activate_skill" => Some(Step::Loaded(call["args"]["name"].as_str()?.to_owned())),
        "run_shell_command" => {
            let said = call["result"][0]["functionResponse"]["response"]["output"].as_str()?;
            // The client's own lines come after the command's.
            let mut last = said.lines().rev().take(5);
            let code = last.find_map(|line| line.strip_prefix("Exit Code: "))?;
            Step::failed(code.parse().ok())
        }
        _ => None,
    }
}

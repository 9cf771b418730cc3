//! Copilot CLI: `~/.copilot/session-state/SESSION/events.jsonl`.

use format::clients::Client;
use serde_json::Value;

use super::lines::{self, Reader, Seen};
use super::{Search, Session, Step, files, time_of};

#[derive(Default)]
struct Copilot(Option<Session>);

pub fn read(search: &mut Search) {
    for file in files(".copilot/session-state", 2).filter(|file| file.ends_with("events.jsonl")) {
        lines::read(&file, Copilot::default(), search);
    }
}

impl Reader for Copilot {
    fn take(&mut self, record: &Value, search: &mut Search) -> Seen {
        let data = &record["data"];
        if record["agentId"].is_string() || data["parentToolCallId"].is_string() {
            return Seen::Fine;
        }
        let step = match record["type"].as_str() {
            Some("session.start") if self.0.is_none() => return self.start(data, search),
            // What the client sends in the person's name has a source.
            Some("user.message") if data["source"].is_null() || data["source"] == "user" => {
                data["content"].as_str().map(Step::said)
            }
            Some("skill.invoked") => data["name"]
                .as_str()
                .map(|name| Some(Step::Loaded(name.to_owned()))),
            Some("tool.execution_complete") => {
                Some(Step::failed(data["shellExecution"]["exitCode"].as_i64()))
            }
            Some("abort") => Some(Some(Step::Interrupted)),
            _ => return Seen::Fine,
        };
        let (Some(session), Some(step), Some(time)) = (&mut self.0, step, time_of(record)) else {
            return Seen::Odd;
        };
        session.steps.extend(step.map(|step| (time, step)));
        Seen::Fine
    }

    fn finish(self) -> Option<Session> {
        self.0
    }
}

impl Copilot {
    fn start(&mut self, data: &Value, search: &mut Search) -> Seen {
        match data["context"]["cwd"].as_str() {
            Some(folder) if search.is_ours(folder) => {
                let id = data["sessionId"].as_str().unwrap_or("");
                self.0 = Some(Session::of(Client::Copilot, id));
                Seen::Fine
            }
            Some(_) => Seen::Foreign,
            None => Seen::Odd,
        }
    }
}

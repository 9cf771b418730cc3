//! Codex: `~/.codex/sessions/YEAR/MONTH/DAY/rollout-….jsonl`.

use format::SKILL_FILE;
use format::clients::Client;
use serde_json::Value;

use super::lines::{self, Reader, Seen};
use super::{Search, Session, Step, files, inside, items, time_of};

#[derive(Default)]
struct Codex(Option<Session>);

pub fn read(search: &mut Search) {
    for file in files(".codex/sessions", 4) {
        lines::read(&file, Codex::default(), search);
    }
}

impl Reader for Codex {
    fn take(&mut self, record: &Value, search: &mut Search) -> Seen {
        let payload = &record["payload"];
        let steps = match (record["type"].as_str(), payload["type"].as_str()) {
            (Some("session_meta"), _) if self.0.is_none() => return self.start(payload, search),
            (Some("event_msg"), Some("item_completed")) => of_item(&payload["item"]),
            (Some("event_msg"), Some("turn_aborted")) => Some(vec![Step::Interrupted]),
            (Some("response_item"), _) if payload["role"] == "user" => Some(mentioned(payload)),
            _ => return Seen::Fine,
        };
        let (Some(session), Some(steps), Some(time)) = (&mut self.0, steps, time_of(record)) else {
            return Seen::Odd;
        };
        session
            .steps
            .extend(steps.into_iter().map(|step| (time, step)));
        Seen::Fine
    }

    fn finish(self) -> Option<Session> {
        self.0
    }
}

impl Codex {
    fn start(&mut self, meta: &Value, search: &mut Search) -> Seen {
        let Some(folder) = meta["cwd"].as_str() else {
            return Seen::Odd;
        };
        // A subagent's source is an object that names its parent.
        if meta["source"].is_object() || !search.is_ours(folder) {
            return Seen::Foreign;
        }
        self.0 = Some(Session {
            is_headless: meta["source"] == "exec",
            ..Session::of(Client::Codex, meta["id"].as_str().unwrap_or(""))
        });
        Seen::Fine
    }
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    let parts = items(&message["content"]).iter();
    parts.filter_map(|part| part["text"].as_str())
}

/// For `$name` in a prompt, the client adds the skill's text itself.
fn mentioned(message: &Value) -> Vec<Step> {
    let skills = texts(message).filter(|text| text.starts_with("<skill>"));
    let names = skills.filter_map(|text| inside(text, "name"));
    names.map(|name| Step::Loaded(name.to_owned())).collect()
}

fn of_item(item: &Value) -> Option<Vec<Step>> {
    match item["type"].as_str()? {
        "UserMessage" => {
            item["content"].as_array()?;
            Some(Vec::from_iter(texts(item).find_map(Step::said)))
        }
        "CommandExecution" if item["exit_code"] == 0 => {
            let reads = items(&item["parsed_cmd"])
                .iter()
                .filter(|part| part["type"] == "read");
            let paths = reads.filter_map(|part| part["path"].as_str());
            Some(paths.filter_map(load_of).collect())
        }
        "CommandExecution" => Some(Vec::from_iter(Step::failed(item["exit_code"].as_i64()))),
        _ => Some(Vec::new()),
    }
}

/// To read a skill's main file is to load it.
fn load_of(path: &str) -> Option<Step> {
    let mut names = path.rsplit(['/', '\\']);
    names.next().filter(|name| *name == SKILL_FILE)?;
    Some(Step::Loaded(names.next()?.to_owned()))
}

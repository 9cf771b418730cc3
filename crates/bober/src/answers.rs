//! `approve`, `reject` and `pending`: answering a checkpoint from another terminal.

use std::path::PathBuf;

use base::error::{Error, Result};
use base::limits;
use serde_json::{Value, json};
use system::terminal::{self, BOLD, DIM, PLAIN, Page};
use system::{disk, now};

use super::checkpoint::{digest, file, person};
use super::{Bober, read_json, timestamp};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the checkpoints that wait for an answer
    Pending {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say yes to a checkpoint
    Approve {
        /// The checkpoint, as `pending` lists it
        id: String,
        /// Run this command instead of the one proposed
        #[arg(long, group = "change")]
        command: Option<String>,
        /// The same, with the command in a file
        #[arg(long, group = "change", value_name = "FILE")]
        edit: Option<PathBuf>,
        /// Go on without doing it, where the checkpoint offers that
        #[arg(long, group = "change")]
        skip: bool,
        /// Give one of the further answers that the checkpoint offers
        #[arg(long, group = "change", value_name = "WORD")]
        choose: Option<String>,
        /// Your instructions, for that answer
        #[arg(long, requires = "choose", value_name = "TEXT")]
        note: Option<String>,
    },
    /// Say no to a checkpoint, which stops its run
    Reject {
        /// The checkpoint, as `pending` lists it
        id: String,
        /// Why, for the log
        #[arg(long, default_value = "", hide_default_value = true)]
        feedback: String,
    },
}

pub fn run(command: &Command, program: &str) -> Result<u8> {
    let bober = Bober::here();
    match command {
        Command::Pending { json: true } => terminal::json(&waiting(&bober)),
        Command::Pending { json: false } => list(&waiting(&bober), program),
        Command::Approve {
            id,
            choose: Some(word),
            note,
            ..
        } => choose(
            &bober,
            id,
            &find(&bober, id, program)?,
            word,
            note.as_deref(),
        )?,
        Command::Approve {
            id,
            command,
            edit,
            skip,
            ..
        } => {
            let edit = edit
                .as_ref()
                .map(|path| disk::read_text(path, limits::COMMAND_BYTES))
                .transpose()?;
            let command = command
                .clone()
                .or(edit.map(|text| text.replace("\r\n", "\n")));
            approve(&bober, id, &find(&bober, id, program)?, command, *skip)?;
        }
        Command::Reject { id, feedback } => {
            find(&bober, id, program)?;
            let rejection =
                json!({"rejectedAt": timestamp(), "rejecterId": person(), "feedback": feedback});
            bober.save(&file(id, "rejected"), &rejection)?;
            terminal::say(format!("{id} is rejected"));
        }
    }
    Ok(0)
}

/// The requests that a run still waits on, oldest first.
fn waiting(bober: &Bober) -> Vec<Value> {
    let read = |id: &str| {
        let path = bober.path(&file(id, "pending"));
        let mut request = read_json::<Value>(&path)
            .inspect_err(terminal::warn)
            .ok()
            .filter(Value::is_object)?;
        let is_orphan = request["askedBy"].is_string()
            && std::fs::File::open(&path).ok()?.try_lock_shared().is_ok();
        let deadline = request["timeoutAt"]
            .as_str()
            .and_then(|it| chrono::DateTime::parse_from_rfc3339(it).ok());
        let is_answered = ["approved", "rejected"]
            .iter()
            .any(|it| read_json::<Value>(&bober.path(&file(id, it))).is_ok());
        request["checkpointId"] = json!(id);
        (!is_orphan && !is_answered && deadline.is_none_or(|deadline| deadline >= now()))
            .then_some(request)
    };
    let names = disk::names_in(&bober.path("approvals"));
    let mut requests: Vec<_> = names
        .iter()
        .filter_map(|name| read(name.strip_suffix(".pending.json")?))
        .collect();
    requests.sort_by_key(|request| request["requestedAt"].to_string());
    requests
}

fn find(bober: &Bober, id: &str, program: &str) -> Result<Value> {
    waiting(bober)
        .into_iter()
        .find(|request| request["checkpointId"] == id)
        .ok_or_else(|| {
            Error::input(format!(
                "no checkpoint {id} is waiting in {}",
                bober.path("approvals").display()
            ))
            .note("it may have been answered or timed out, or its run may have ended")
            .help(format!("list those that are: {program} pending"))
        })
}

fn list(requests: &[Value], program: &str) {
    let mut page = Page::default();
    for request in requests {
        let field = |key: &str| request[key].as_str().unwrap_or_default();
        page.parts(&[
            (BOLD, field("checkpointId")),
            (DIM, &format!("  until {}", field("timeoutAt"))),
        ]);
        page.quoted(PLAIN, field("prompt"));
        for (word, meaning) in request["artifact"]["choices"]
            .as_object()
            .into_iter()
            .flatten()
        {
            let meaning = meaning.as_str().unwrap_or_default();
            page.line(format!("  or approve ID --choose {word}: {meaning}"));
        }
    }
    let how = format!("To answer: {program} approve ID, or {program} reject ID");
    page.line(if requests.is_empty() {
        "No checkpoint is waiting."
    } else {
        &how
    })
    .print();
}

fn approval_of(request: &Value) -> Value {
    json!({"approvedAt": timestamp(), "approverId": person(), "digest": digest(request)})
}

fn choose(bober: &Bober, id: &str, request: &Value, word: &str, note: Option<&str>) -> Result<()> {
    let word = word.trim().to_lowercase();
    if !request["artifact"]["choices"][&word].is_string() {
        let error = Error::input(format!("{id} does not offer {word}"));
        return Err(error.help("`pending` lists what it offers"));
    }
    let mut approval = approval_of(request);
    approval["choice"] = json!(word);
    approval["note"] = json!(note);
    bober.save(&file(id, "approved"), &approval)?;
    let prompt = request["prompt"].as_str().unwrap_or_default();
    Page::default()
        .quoted(PLAIN, prompt)
        .line(format!("{id} is answered: {word}"))
        .print();
    Ok(())
}

fn approve(
    bober: &Bober,
    id: &str,
    request: &Value,
    command: Option<String>,
    skip: bool,
) -> Result<()> {
    let mut approval = approval_of(request);
    let refuse = |why: &str| {
        Err(Error::input(format!("{id} {why}")).help("approve it as it is, or reject it"))
    };
    let mut verdict = "approved".to_owned();
    match command.as_deref().map(str::trim) {
        Some(_) if !request["artifact"]["command"].is_string() => {
            return refuse("has no command to modify");
        }
        Some("") => return refuse("cannot run an empty command"),
        Some(command) => {
            (approval["editDelta"], verdict) =
                (json!(command), format!("approved, to run: {command}"))
        }
        None if skip && !request["artifact"]["skip"].is_string() => {
            return refuse("cannot be skipped");
        }
        None if skip => (approval["skip"], verdict) = (json!(true), "skipped".to_owned()),
        None => {}
    }
    bober.save(&file(id, "approved"), &approval)?;
    let prompt = request["prompt"].as_str().unwrap_or_default();
    Page::default()
        .quoted(PLAIN, prompt)
        .line(format!("{id} is {verdict}"))
        .print();
    Ok(())
}

//! `approve`, `reject` and `pending`: answering a checkpoint from another terminal.

use std::fs::File;

use base::error::{Error, Result};
use chrono::SecondsFormat;
use system::terminal::{self, BOLD, DIM, PLAIN, Page};
use system::{disk, now};

use crate::approvals::{Approval, Rejection, Request, file, person};
use crate::folder::{Bober, read_json, timestamp};

/// The commands that both programs have for their checkpoints.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the checkpoints that wait for an answer
    Pending {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say yes to a checkpoint
    Approve(Approve),
    /// Say no to a checkpoint, which stops its run
    Reject {
        /// The checkpoint, as `pending` lists it
        id: String,
        /// Why, for the log
        #[arg(long, default_value = "", hide_default_value = true)]
        feedback: String,
    },
}

/// A yes, with at most one change to what was asked.
#[derive(clap::Args)]
pub struct Approve {
    /// The checkpoint, as `pending` lists it
    id: String,
    /// Run this command instead of the one proposed
    #[arg(long, group = "change")]
    command: Option<String>,
    /// Go on without doing it, where the checkpoint offers that
    #[arg(long, group = "change")]
    skip: bool,
    /// Give one of the further answers that the checkpoint offers
    #[arg(long, group = "change", value_name = "WORD")]
    choose: Option<String>,
    /// Your instructions, for that answer
    #[arg(long, requires = "choose", value_name = "TEXT")]
    note: Option<String>,
}

pub fn run(command: &Command, program: &str) -> Result<u8> {
    let bober = Bober::here();
    match command {
        Command::Pending { json: true } => terminal::json(&waiting(&bober)),
        Command::Pending { json: false } => list(&waiting(&bober), program),
        Command::Approve(given) => approve(&bober, &find(&bober, &given.id, program)?, given)?,
        Command::Reject { id, feedback } => {
            find(&bober, id, program)?;
            let rejection = Rejection {
                rejected_at: timestamp(),
                rejecter_id: person(),
                feedback: feedback.clone(),
            };
            bober.save(&file(id, "rejected"), &rejection)?;
            terminal::say(format!("{id} is rejected"));
        }
    }
    Ok(0)
}

/// The requests that a run still waits on, oldest first.
fn waiting(bober: &Bober) -> Vec<Request> {
    let mut requests = Vec::new();
    for name in disk::names_in(&bober.path("approvals")) {
        let Some(id) = name.strip_suffix(".pending.json") else {
            continue;
        };
        match read_json(&bober.path(&file(id, "pending"))) {
            // An answer is found by its file's name, whatever the request calls itself.
            Ok(request) => requests.push(Request {
                checkpoint_id: id.to_owned(),
                ..request
            }),
            Err(error) => terminal::warn(&error),
        }
    }
    requests.retain(|request| is_waited_on(bober, request));
    requests.sort_by(|a, b| a.requested_at.cmp(&b.requested_at));
    requests
}

fn is_waited_on(bober: &Bober, request: &Request) -> bool {
    let id = &request.checkpoint_id;
    // Our own runs hold a lock on the request until they end.
    let is_locked = File::open(bober.path(&file(id, "pending")))
        .is_ok_and(|posted| posted.try_lock_shared().is_err());
    let is_orphan = request.asked_by.is_some() && !is_locked;
    let is_answered = Approval::read(bober, id).is_some() || Rejection::read(bober, id).is_some();
    let is_overdue = request.timeout_at.is_some_and(|deadline| deadline < now());
    !is_orphan && !is_answered && !is_overdue
}

fn find(bober: &Bober, id: &str, program: &str) -> Result<Request> {
    let mut requests = waiting(bober).into_iter();
    let found = requests.find(|request| request.checkpoint_id == id);
    found.ok_or_else(|| {
        let folder = bober.path("approvals").display().to_string();
        Error::input(format!("no checkpoint {id} is waiting in {folder}"))
            .note("it may have been answered or timed out, or its run may have ended")
            .help(format!("list those that are: {program} pending"))
    })
}

fn list(requests: &[Request], program: &str) {
    if requests.is_empty() {
        return terminal::say("No checkpoint is waiting.");
    }
    let mut page = Page::default();
    for request in requests {
        let until = request.timeout_at.map_or(String::new(), |deadline| {
            let deadline = deadline.to_rfc3339_opts(SecondsFormat::AutoSi, true);
            format!("  until {deadline}")
        });
        page.parts(&[(BOLD, &request.checkpoint_id), (DIM, &until)]);
        page.quoted(PLAIN, &request.prompt);
        for (word, meaning) in &request.artifact.choices {
            let meaning = meaning.as_str().unwrap_or("");
            page.line(format!("  or approve ID --choose {word}: {meaning}"));
        }
    }
    let how = format!("To answer: {program} approve ID, or {program} reject ID");
    page.line(how).print();
}

fn approve(bober: &Bober, request: &Request, given: &Approve) -> Result<()> {
    let (id, offered) = (&given.id, &request.artifact);
    let command = given.command.as_deref().map(str::trim);
    let choice = given.choose.as_ref().map(|word| word.trim().to_lowercase());
    let verdict = match (&choice, command, given.skip) {
        (Some(word), ..) if !offered.choices.contains_key(word) => {
            let error = Error::input(format!("{id} does not offer {word}"));
            return Err(error.help("`pending` lists what it offers"));
        }
        (Some(word), ..) => format!("answered: {word}"),
        (_, Some(_), _) if offered.command.is_none() => {
            return Err(unchangeable(id, "has no command to modify"));
        }
        (_, Some(""), _) => return Err(unchangeable(id, "cannot run an empty command")),
        (_, Some(command), _) => format!("approved, to run: {command}"),
        (.., true) if offered.skip.is_none() => return Err(unchangeable(id, "cannot be skipped")),
        (.., true) => "skipped".to_owned(),
        (None, None, false) => "approved".to_owned(),
    };
    let approval = Approval {
        approved_at: Some(timestamp()),
        approver_id: Some(person()),
        digest: Some(request.digest()),
        edit_delta: command.map(Into::into),
        skip: given.skip,
        choice,
        note: given.note.clone(),
    };
    bober.save(&file(id, "approved"), &approval)?;
    Page::default()
        .quoted(PLAIN, &request.prompt)
        .line(format!("{id} is {verdict}"))
        .print();
    Ok(())
}

fn unchangeable(id: &str, why: &str) -> Error {
    Error::input(format!("{id} {why}")).help("approve it as it is, or reject it")
}

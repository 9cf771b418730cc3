//! `review`: the Owner's inbox. At a terminal it offers one proposal after another.

use base::error::{Error, Result};
use checkout::{Finding, Project, Rule};
use format::{ProposalName, Status};
use owner::proposals::{Dossier, Store};
use serde::Serialize;
use system::terminal::{self, BOLD, PLAIN, Page, YELLOW};

use crate::commands::list;
use crate::commands::promote;
use crate::commands::retire;
use crate::ui::ceremony::{self, Flags};
use crate::ui::evidence::{Use, require_results};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::outlook;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skill-patch review")]
pub struct Arguments {
    /// Print JSON, and ask nothing
    #[arg(long)]
    json: bool,
    /// Commit each promotion
    #[arg(long, conflicts_with = "json")]
    commit: bool,
    /// The key to sign with [default: the first listed one that is at hand]
    #[arg(long)]
    key: Option<String>,
}

/// What an open proposal needs next.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Need {
    Signature,
    Evidence,
    Promotion,
    Redraft,
}

#[derive(Serialize)]
struct Item {
    #[serde(flatten)]
    row: list::Row,
    needs: Need,
    shadow_use: Option<Use>,
    #[serde(skip)]
    name: ProposalName,
    /// The need in words, with the command that meets it.
    #[serde(skip)]
    next: String,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let items = Vec::from_iter(store.listed().filter_map(|name| Item::of(&store, name)));
    if arguments.json {
        terminal::json(&items);
        return Ok(Exit::Done);
    }
    overview(&project, &items)?.print();
    if !terminal::is_interactive() || system::is_switched_off() {
        return Ok(Exit::Done);
    }
    for item in &items {
        match offer(item, arguments) {
            Ok(Answer::Quit) => break,
            Ok(Answer::Next) => {}
            Err(error) => terminal::error(&error),
        }
    }
    Ok(Exit::Done)
}

impl Item {
    /// `None` for a proposal whose life is over.
    fn of(store: &Store, name: &ProposalName) -> Option<Self> {
        if store.status(name).is_final() {
            return None;
        }
        let dossier = Dossier::read(store, name).ok();
        let (needs, next) = need_of(store, name, dossier.as_ref());
        Some(Self {
            shadow_use: dossier.and_then(|dossier| Use::of(store.project, &dossier)),
            row: list::Row::of(store, name),
            name: name.clone(),
            needs,
            next,
        })
    }
}

fn need_of(store: &Store, name: &ProposalName, dossier: Option<&Dossier>) -> (Need, String) {
    let (project, id) = (store.project, store.handle(name));
    let Some(dossier) =
        dossier.filter(|dossier| dossier.contents.is_ok() && !dossier.fails_the_scan())
    else {
        return (
            Need::Redraft,
            format!("a redraft; to see why: skill-patch show {id}"),
        );
    };
    if dossier.stored.status == Status::Draft {
        let is_signed_beside = dossier.stored.record.is_none()
            && dossier.signers.len() >= dossier.policy.settings.threshold;
        if !is_signed_beside || !dossier.can_be_applied(store) {
            return (
                Need::Signature,
                format!("a signature: skill-patch sign {id}"),
            );
        }
        let phrase = dossier.id().phrase();
        return (
            Need::Promotion,
            format!("its shadow: skill-patch apply {id} --confirm \"{phrase}\""),
        );
    }
    if let Err(Error { help, .. }) = require_results(project, dossier) {
        let how = help.into_iter().next().unwrap_or_default();
        return (Need::Evidence, format!("evidence; {how}"));
    }
    let next = match dossier.waits_until(project.now) {
        Some(_) => format!("time: it {}", outlook(project, dossier)),
        None => "promotion: skill-patch promote --ready --commit".to_owned(),
    };
    (Need::Promotion, next)
}

fn overview(project: &Project, items: &[Item]) -> Result<Page> {
    let mut page = Page::default();
    let slugs = items.iter().map(|item| item.row.subject().chars().count());
    let width = slugs.max().unwrap_or(0).min(40);
    for Item {
        row,
        next,
        shadow_use,
        ..
    } in items
    {
        let rest = format!("{:<width$}  needs {next}", row.subject());
        page.parts(&[(BOLD, &format!("{:<8}", row.id)), (PLAIN, &rest)]);
        if let Some(used) = shadow_use {
            page.line(format!("{:8}{used}", ""));
        }
    }
    let findings = project.findings()?;
    if findings
        .iter()
        .any(|finding| finding.is_error() && finding.rule == Rule::Unsigned)
    {
        page.styled(
            YELLOW,
            "some edits are in no proposal; to read and sign them: skill-patch sign",
        );
    } else if findings.iter().any(Finding::is_error) {
        let text = "some protected files are not approved; to see why: skill-patch status";
        page.styled(YELLOW, text);
    } else if items.is_empty() {
        page.line("nothing waits for you");
    }
    Ok(page)
}

enum Answer {
    Next,
    Quit,
}

fn offer(item: &Item, arguments: &Arguments) -> Result<Answer> {
    // The answer before this one may have moved HEAD, or left this proposal stale.
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let Some(Item { name, needs, .. }) =
        Item::of(&store, &item.name).filter(|_| store.names().contains(&item.name))
    else {
        return Ok(Answer::Next);
    };
    let id = name.id();
    let flags = Flags {
        key: arguments.key.clone(),
        ..Flags::default()
    };
    let is_due = |dossier: Dossier| {
        dossier.stored.status == Status::Shadow && dossier.waits_until(project.now).is_none()
    };
    let mut review = None;
    let action = match needs {
        Need::Signature => {
            review = Some(ceremony::show_proposal(&project, &name, &flags)?);
            format!("\"{}\" to sign it, ", id.phrase())
        }
        Need::Promotion if Dossier::read(&store, &name).is_ok_and(is_due) => {
            "\"promote\", ".to_owned()
        }
        Need::Redraft => String::new(),
        Need::Promotion | Need::Evidence => return Ok(Answer::Next),
    };

    let question = format!("{id}: type {action}\"retire\", \"quit\", or nothing to skip it:");
    let Some(typed) = terminal::ask(question) else {
        return Ok(Answer::Quit);
    };
    match (typed.to_lowercase().as_str(), review) {
        ("", _) => {}
        ("q" | "quit", _) => return Ok(Answer::Quit),
        ("retire", _) => retire::retire_proposal(&name, &flags)?,
        ("promote", _) if needs == Need::Promotion => {
            promote::promote_now(&project, &name, arguments.commit)?
        }
        (_, Some(review)) => {
            let command = format!("skill-patch sign {}", store.handle(&name));
            ceremony::conclude(
                &project,
                review,
                &Flags {
                    confirm: Some(typed),
                    ..flags
                },
                &command,
            )?;
        }
        _ => terminal::tell(format!("{id} is skipped")),
    }
    Ok(Answer::Next)
}

//! `review`: the Owner's inbox. At a terminal it offers one proposal after another.

use base::error::Result;
use ceremony::Draft;
use checkout::{Finding, Project, Rule};
use format::ProposalName;
use owner::proposals::{Dossier, Item, Need, Store};
use owner::results::{State, StoredResult};
use serde::Serialize;
use system::terminal::{self, BOLD, PLAIN, Page, YELLOW};

use crate::ui::ceremony::{Flags, conclude, retire, show};
use crate::ui::evidence::objections;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::promote_named;
use crate::ui::listing::subject_width;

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

/// An open proposal with its results.
#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    item: Item,
    evidence: Vec<StoredResult>,
}

impl Entry {
    fn of(store: &Store, name: &ProposalName) -> Option<Self> {
        let mut item = Item::of(store, name)?;
        // Its row says why one cannot be read.
        let dossier = Dossier::read(store, name);
        let evidence = dossier.map_or(Vec::new(), |dossier| dossier.results(store.project));
        let is_signed = matches!(item.needs, Need::Time | Need::Promotion);
        if is_signed && evidence.iter().any(|result| result.is_worse) {
            let id = store.handle(name);
            item.next =
                format!("a decision, since it was measured as worse: skill-patch retire {id}");
        }
        Some(Self { item, evidence })
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let items = Vec::from_iter(store.listed().filter_map(|name| Entry::of(&store, name)));
    if arguments.json {
        terminal::json(&items);
        return Ok(Exit::Done);
    }
    overview(&project, &items)?.print();
    if !terminal::is_interactive() || system::is_switched_off() {
        return Ok(Exit::Done);
    }
    for Entry { item, .. } in &items {
        match offer(&item.name, arguments) {
            Ok(Answer::Quit) => break,
            Ok(Answer::Next) => {}
            Err(error) => terminal::error(&error),
        }
    }
    Ok(Exit::Done)
}

fn overview(project: &Project, items: &[Entry]) -> Result<Page> {
    let mut page = Page::default();
    let width = subject_width(items.iter().map(|entry| &entry.item.row));
    for Entry { item, evidence } in items {
        let rest = format!("{:<width$}  needs {}", item.row.subject(), item.next);
        page.parts(&[(BOLD, &format!("{:<8}", item.row.id)), (PLAIN, &rest)]);
        for result in evidence {
            let style = if result.state == State::Passing {
                PLAIN
            } else {
                YELLOW
            };
            page.styled(style, format!("{:8}{} {result}", "", result.source));
            for objection in objections(result) {
                page.styled(YELLOW, format!("{:8}objection: {objection}", ""));
            }
        }
        if let Some(used) = &item.shadow_use {
            page.line(format!("{:8}{used}", ""));
        }
    }
    let mut errors = project.findings()?;
    errors.retain(Finding::is_error);
    if errors.iter().any(|error| error.rule == Rule::Unsigned) {
        let text = "some edits are in no proposal; to read and sign them: skill-patch sign";
        page.styled(YELLOW, text);
    } else if !errors.is_empty() {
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

fn offer(name: &ProposalName, arguments: &Arguments) -> Result<Answer> {
    // The answer before this one may have moved HEAD, or left this proposal stale.
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let (id, needs) = (name.id(), Item::of(&store, name).map(|item| item.needs));
    let command = format!("skill-patch sign {}", store.handle(name));
    let mut flags = Flags {
        key: arguments.key.clone(),
        ..Flags::default()
    };
    let (action, review) = match needs {
        Some(Need::Signature) => {
            let review = Draft::of_proposal(&project, name)?.review(&project)?;
            show(&project, &review, &flags, &command, Some(name))?;
            (format!("\"{}\" to sign it, ", id.phrase()), Some(review))
        }
        Some(Need::Promotion) => ("\"promote\", ".to_owned(), None),
        Some(Need::Redraft) => (String::new(), None),
        Some(Need::Shadow | Need::Evidence | Need::Time) | None => return Ok(Answer::Next),
    };

    let question = format!("{id}: type {action}\"retire\", \"quit\", or nothing to skip it:");
    let Some(typed) = terminal::ask(question) else {
        return Ok(Answer::Quit);
    };
    match (typed.to_lowercase().as_str(), review) {
        ("", _) => {}
        ("q" | "quit", _) => return Ok(Answer::Quit),
        ("retire", _) => retire(&project.reopen()?, name, None, &flags)?,
        ("promote", _) if needs == Some(Need::Promotion) => promote_named(name, arguments.commit)?,
        (_, Some(review)) => {
            flags.confirm = Some(typed);
            conclude(&project, review, &flags, &command)?;
        }
        _ => terminal::tell(format!("{id} is skipped")),
    }
    Ok(Answer::Next)
}

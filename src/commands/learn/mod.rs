//! `learn`: from a correction to a task that fails, an edit that passes it, and a proposal of both.

mod arguments;
mod choosing;
mod pages;

use base::error::{Error, Result};
use checkout::Project;
use eval::{Lab, Workshop};
use format::Unit;
use learn::{Mending, Outcome, Proposed, Subject};
use model::Spent;
use serde::Serialize;
use system::terminal;

use crate::ui::exit::Exit;
pub use arguments::Arguments;
use choosing::Item;

/// What `--json` prints.
#[derive(Default, Serialize)]
struct Learned<'a> {
    skill: Option<&'a Unit>,
    proposal: Option<Proposed>,
    outcomes: Vec<Entry<'a>>,
    cost: Spent,
}

#[derive(Serialize)]
struct Entry<'a> {
    source: &'a str,
    #[serde(flatten)]
    outcome: Outcome,
}

impl Learned<'_> {
    fn is_unfinished(&self) -> bool {
        let last = self.outcomes.last();
        last.is_some_and(|entry| matches!(entry.outcome, Outcome::Unfinished(_)))
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    if arguments.list {
        let episodes = choosing::episodes(&project, arguments)?;
        match arguments.json {
            true => terminal::json(&episodes),
            false => pages::list(&episodes).print(),
        }
        return Ok(Exit::Done);
    }
    let Some((unit, items)) = choosing::choose(&project, arguments)? else {
        match arguments.json {
            true => terminal::json(&Learned::default()),
            false => terminal::say("there is nothing new to learn from"),
        }
        terminal::tell(
            "to say what went wrong yourself: skill-patch learn SKILL --correction \"...\"",
        );
        return Ok(Exit::Done);
    };
    let subject = Subject::of(&project, unit)?;
    let lab = Lab::open(&arguments.settings)?;
    pages::to_be_sent(&subject.unit, &items, &lab, arguments).tell();
    let command = pages::command_that_sends(&items, arguments);
    if !arguments.yes && !is_agreed() {
        terminal::tell(format!("nothing was sent; to go on: {command}"));
        return Ok(Exit::Unconfirmed);
    }
    let learned = learn(&project, &subject, &items, &lab, arguments.json)?;
    report(&project, &learned, arguments.json);
    if learned.is_unfinished() {
        let error = Error::input("it stopped before the end, and every answer so far is kept");
        return Err(error.help(format!("to go on: {command}")));
    }
    Ok(Exit::Done)
}

fn is_agreed() -> bool {
    let answer = terminal::is_interactive().then(|| terminal::ask("Send it? [y/N]"));
    answer
        .flatten()
        .is_some_and(|typed| matches!(&*typed.to_lowercase(), "y" | "yes"))
}

/// A run that is unfinished proposes nothing, so that the one which finishes it makes one proposal.
fn learn<'a>(
    project: &Project,
    subject: &'a Subject,
    items: &'a [Item],
    lab: &Lab,
    is_json: bool,
) -> Result<Learned<'a>> {
    let bar = terminal::progress("runs{msg}");
    let tick = |spent: Spent| {
        bar.inc_length(1);
        bar.inc(1);
        bar.set_message(format!("; {spent}"));
    };
    let tell = |step: &str| bar.suspend(|| terminal::tell(format!("  {step}")));
    let workshop = Workshop::open(lab, subject.unit.path(), &subject.live, &tick)?;
    let mut mending = Mending::new(&workshop, subject, &tell);
    let mut learned = Learned {
        skill: Some(&subject.unit),
        ..Learned::default()
    };
    let mut sources = Vec::new();
    for item in items {
        let (source, outcome) = (&item.name, mending.take(&item.complaint));
        if !is_json {
            bar.suspend(|| pages::outcome(source, &outcome).print());
        }
        sources.extend(matches!(outcome, Outcome::Fixed).then(|| source.clone()));
        learned.outcomes.push(Entry { source, outcome });
        learned.cost = workshop.spent();
        // Each fix builds on those before it, so what came after a gap would be paid for twice.
        if learned.is_unfinished() {
            return Ok(learned);
        }
    }
    learned.proposal = subject.propose(&mending, lab.model_name(), sources)?;
    for episode in items.iter().filter_map(|item| item.episode.as_ref()) {
        episode.mark_as_tried(project)?;
    }
    Ok(learned)
}

fn report(project: &Project, learned: &Learned, is_json: bool) {
    let warnings = learned
        .proposal
        .iter()
        .flat_map(|proposal| &proposal.warnings);
    warnings.for_each(terminal::warn);
    if is_json {
        return terminal::json(learned);
    }
    terminal::say(format!("Cost: {}", learned.cost));
    let Some(proposal) = &learned.proposal else {
        return terminal::say("nothing is proposed");
    };
    let (id, path) = (&proposal.id, project.spelled_from_here(&proposal.path));
    terminal::say(format!("{id} {path}"));
    terminal::say(match proposal.existed {
        true => format!("it {}, and was drafted before", proposal.tally),
        false => format!("it {}", proposal.tally),
    });
    terminal::tell(format!("next, the Owner runs: skill-patch sign {id}"));
}

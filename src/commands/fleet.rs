//! `fleet`: which version of each unit is in which repository.

use std::path::PathBuf;

use base::error::Result;
use base::text::count;
use sources::fleet::{Fleet, Holder, Named, Version};
use system::terminal::{self, BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW};

use crate::ui::exit::Exit;
use crate::ui::render::Json;

/// Of the repositories that need nothing done, a row names only so many.
const MOST_NAMED: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch fleet ~/code/*
  skill-patch fleet mirrors/*.git --json")]
pub struct Arguments {
    /// Checkouts or bare mirrors. The newest commit of each is judged
    #[arg(value_name = "REPOSITORY", required = true)]
    repositories: Vec<PathBuf>,
    #[command(flatten)]
    format: Json,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let fleet = Fleet::of(&arguments.repositories);
    match arguments.format.json {
        true => terminal::json(&fleet),
        false => table(&fleet).print(),
    }
    let has_gaps = fleet.repositories.iter().any(|one| one.error.is_some());
    Ok(match fleet.holders_of_banned_text().is_empty() {
        false => Exit::No,
        true if has_gaps => Exit::Failed,
        true => Exit::Done,
    })
}

/// How one copy stands, the worst first.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Banned,
    Unsigned,
    Behind,
    Current,
}

impl State {
    const ALL: [(Self, &str, anstyle::Style); 4] = [
        (Self::Banned, "banned", RED),
        (Self::Unsigned, "unsigned", RED),
        (Self::Behind, "behind", YELLOW),
        (Self::Current, "current", GREEN),
    ];

    fn of(version: &Version, holder: &Holder) -> Self {
        match (version.banned_by.is_empty(), holder.approved, holder.behind) {
            (false, ..) => Self::Banned,
            (_, false, _) => Self::Unsigned,
            (_, _, true) => Self::Behind,
            _ => Self::Current,
        }
    }
}

fn table(fleet: &Fleet) -> Page {
    let width = fleet
        .units
        .iter()
        .filter(|unit| unit.is_skill)
        .map(|unit| unit.name.chars().count());
    let width = width.max().unwrap_or(0).min(40);
    let mut page = Page::default();
    for unit in &fleet.units {
        for version in &unit.versions {
            add_rows(&mut page, unit, version, width);
        }
    }
    for repository in &fleet.repositories {
        if let Some(why) = &repository.error {
            page.parts(&[
                (RED, "unreadable  "),
                (PLAIN, &format!("{}: {why}", repository.repository)),
            ]);
        }
    }
    let approved = fleet.repositories.iter().filter(|one| one.approved).count();
    page.line(format!(
        "{approved} of {} hold only approved text, by their own ledgers",
        fleet.repositories.len()
    ));
    let with_bans = fleet.holders_of_banned_text().len();
    if with_bans > 0 {
        page.parts(&[(RED, &format!("banned text is in {with_bans} of them"))]);
    }
    page
}

/// Every repository has settings and instructions of its own, so those show only if something is wrong.
fn add_rows(page: &mut Page, unit: &Named, version: &Version, width: usize) {
    for (state, word, style) in State::ALL {
        let holders = version
            .holders
            .iter()
            .filter(|holder| State::of(version, holder) == state);
        let mut names = Vec::from_iter(holders.map(|holder| holder.repository.clone()));
        if names.is_empty() || (state == State::Current && !unit.is_skill) {
            continue;
        }
        if state == State::Current && names.len() > MOST_NAMED + 1 {
            let others = names.split_off(MOST_NAMED).len();
            names.push(format!("and {}", count(others, "other")));
        }
        page.parts(&[
            (BOLD, &format!("{:<width$}  ", unit.name)),
            (DIM, &format!("{:.12}  ", version.digest.to_string())),
            (style, &format!("{word:<10}")),
            (PLAIN, &names.join(", ")),
        ]);
    }
}

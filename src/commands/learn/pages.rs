//! What `learn` prints for people.

use base::text::quote;
use eval::Lab;
use format::Unit;
use learn::{Complaint, Episode, Outcome};
use system::terminal::{BOLD, GREEN, PLAIN, Page, YELLOW};

use super::arguments::Arguments;
use super::choosing::{Item, title};

const NOTHING: &str = "no skill was corrected, and no command failed after one was loaded";

pub fn list(episodes: &[Episode]) -> Page {
    let mut page = Page::default();
    for episode in episodes {
        let state = if episode.tried { "  (tried)" } else { "" };
        page.parts(&[(BOLD, &title(episode)), (PLAIN, state)]);
        if let Some(rule) = episode.withheld {
            page.styled(
                YELLOW,
                format!("  its words fail the scan, and are held back [{rule}]"),
            );
        }
        if let Some(complaint) = &episode.complaint {
            write_complaint(&mut page, complaint);
        }
        page.line("");
    }
    match episodes {
        [] => page.line(NOTHING),
        _ => page.line("to turn these into a measured fix: skill-patch learn"),
    };
    page
}

fn write_complaint(page: &mut Page, complaint: &Complaint) {
    if let Some(request) = &complaint.request {
        page.line("  asked:").quoted(PLAIN, request);
    }
    if !complaint.exit_codes.is_empty() {
        let codes = Vec::from_iter(complaint.exit_codes.iter().map(i64::to_string));
        page.line(format!("  commands failed with: {}", codes.join(", ")));
    }
    if let Some(correction) = &complaint.correction {
        page.line("  corrected:").quoted(PLAIN, correction);
    }
}

pub fn to_be_sent(unit: &Unit, items: &[Item], lab: &Lab, arguments: &Arguments) -> Page {
    let mut page = Page::default();
    page.line(format!(
        "This goes to {}, with the approved files of {unit}:",
        lab.readers()
    ));
    for item in items {
        page.line("").styled(BOLD, &item.title);
        write_complaint(&mut page, &item.complaint);
    }
    let (dollars, calls) = (
        arguments.settings.cost_cap_usd,
        arguments.settings.limits.max_calls,
    );
    page.line("").line(format!(
        "It stops at ${dollars:.2}, or after {calls} calls."
    ));
    page
}

/// The command as it was given, held to the episodes that were shown.
pub fn command_that_sends(items: &[Item], arguments: &Arguments) -> String {
    let given = std::env::args_os()
        .skip(1)
        .map(|word| quote(&word.to_string_lossy()));
    let shown = items.iter().filter_map(|item| item.episode.as_ref());
    let shown = shown.filter(|_| arguments.episode.is_empty());
    let pinned = shown.map(|episode| format!("--episode {}", episode.id));
    let yes = (!arguments.yes).then(|| "--yes".to_owned());
    format!(
        "skill-patch {}",
        Vec::from_iter(given.chain(pinned).chain(yes)).join(" ")
    )
}

pub fn outcome(name: &str, outcome: &Outcome) -> Page {
    let (style, words, details) = match outcome {
        Outcome::Fixed => (GREEN, "fixed".to_owned(), &[][..]),
        Outcome::NoTask(why) => (PLAIN, format!("no task, since {why}"), &[][..]),
        Outcome::NotReproduced => (
            PLAIN,
            "the skill passes its task as it is".to_owned(),
            &[][..],
        ),
        Outcome::NoFix(tries) => (PLAIN, "no edit helped".to_owned(), &tries[..]),
        Outcome::Unfinished(why) => (YELLOW, format!("unfinished: {why}"), &[][..]),
    };
    let mut page = Page::default();
    page.styled(style, format!("{name}: {words}"));
    for (why, number) in details.iter().zip(1..) {
        page.line(format!("  try {number}: {why}"));
    }
    page
}

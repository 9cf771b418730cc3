//! The first screen of a review. Each part has a limit, and together they stay under 60 lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::text::{count, excerpt};
use format::diff::Sign;
use format::{Origin, Unit};

use crate::changes::size_of;
use crate::powers::{Power, Powers};
use crate::{Changes, Line, Section, Sheet, Tone, UnitChange};
use owner::claims::{CheckedClaim, Outcome};

const UNIT_LINES: usize = 32;
/// For the rationale, the origins and the claims, each.
pub(crate) const OTHER_LINES: usize = 5;
const COLUMNS: usize = 120;
const NAME_COLUMNS: usize = 32;

impl Sheet {
    pub(crate) fn add_prose(&mut self, lines: &[&str]) {
        let lines = lines.iter().copied().map(Line::quoted);
        self.add_list("The rationale", lines.collect(), OTHER_LINES);
    }

    pub(crate) fn add_units(&mut self, changes: &Changes) {
        let mut units: Vec<_> = changes
            .units
            .iter()
            .map(|it| (it, Powers::of(it)))
            .collect();
        units.sort_by_cached_key(|(change, powers)| {
            let is_policy = change.unit == Unit::Policy;
            Reverse((is_policy, powers.risk(), change.count(Sign::Added)))
        });
        let names = units.iter().map(|(it, _)| it.name().chars().count());
        let width = names.max().unwrap_or(0).min(NAME_COLUMNS);
        let mut full = Vec::new();
        for (change, powers) in &units {
            full.push(heading_of(change, &change.name(), powers, width));
            for (power, instances) in &powers.0 {
                let instances = Vec::from_iter(instances.iter().cloned()).join(", ");
                let name = format!("    {}: ", power.name());
                full.push(Line::of(tone_of(*power), name).and(Tone::Plain, instances));
            }
        }
        if full.len() <= UNIT_LINES {
            return self.add_list("Each unit and its new powers", full, UNIT_LINES);
        }

        self.summary.push(Line::default());
        let shown = units.len().min(UNIT_LINES - 2);
        for (change, powers) in &units[..shown] {
            let name = end_of(&change.name());
            let line = in_one_line(heading_of(change, &name, powers, width), powers);
            self.summary.push(fitted(&line).unwrap_or(line));
        }
        if shown < units.len() {
            let more = format!("  and {} more, none of them riskier", units.len() - shown);
            self.summary.push(Line::of(Tone::Dim, more));
        }
        let totals = totals_of(units.iter().map(|(_, powers)| powers));
        self.summary.push(Line::of(Tone::Bold, totals));
        self.add_section("Each unit and its new powers", full);
    }

    pub(crate) fn add_origins(&mut self, origins: &[Origin]) {
        let mut alike: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for it in origins {
            let key = (&it.source, &it.revision, &it.stated_by);
            alike
                .entry(key)
                .or_default()
                .push(base::text::file_name(&it.target));
        }
        let line =
            |((source, revision, stated_by), names): ((_, &Option<String>, _), Vec<&str>)| {
                let at = revision.as_ref().map(|it| format!(" at {it}"));
                let text = format!("{source}{}", at.unwrap_or_default());
                let of = format!(" ({}; stated by {stated_by})", names.join(", "));
                Line::of(Tone::Bold, "  from ")
                    .and(Tone::Plain, text)
                    .and(Tone::Dim, of)
            };
        self.add_list(
            "Where it came from",
            alike.into_iter().map(line).collect(),
            OTHER_LINES,
        );
    }

    pub(crate) fn add_claims(&mut self, claims: &[CheckedClaim]) {
        let mut claims = Vec::from_iter(claims);
        claims.sort_by_key(|it| (it.outcome != Outcome::Fails, it.outcome == Outcome::Holds));
        let line = |claim: &CheckedClaim| {
            let (tone, word) = match claim.outcome {
                Outcome::Holds => (Tone::Good, "  claim holds: "),
                Outcome::Fails => (Tone::Bad, "  claim fails: "),
                Outcome::Unproven => (Tone::Warning, "  claim unproven: "),
            };
            let why = claim.why.as_ref().map(|why| format!(" ({why})"));
            Line::of(tone, word)
                .and(Tone::Plain, format!("{} {}", claim.kind, claim.arguments))
                .and(Tone::Dim, why.unwrap_or_default())
        };
        self.add_list(
            "The claims",
            claims.into_iter().map(line).collect(),
            OTHER_LINES,
        );
    }

    /// Adds as much as there is room for. If that is not all, the whole list follows the summary.
    pub(crate) fn add_list(&mut self, title: &str, lines: Vec<Line>, room: usize) {
        if lines.is_empty() {
            return;
        }
        self.summary.push(Line::default());
        let mut is_cut = lines.len() > room;
        for line in lines.iter().take(room) {
            let short = fitted(line);
            is_cut |= short.is_some();
            self.summary.push(short.unwrap_or_else(|| line.clone()));
        }
        if lines.len() > room {
            let more = format!("  and {} below", count(lines.len() - room, "more line"));
            self.summary.push(Line::of(Tone::Dim, more));
        }
        if is_cut {
            self.add_section(title, lines);
        }
    }

    fn add_section(&mut self, title: &str, lines: Vec<Line>) {
        let heading = Line::of(Tone::Bold, format!("{title}, in full"));
        self.sections.push(Section { heading, lines });
    }
}

/// A long name would leave no room for the powers. Its end tells most.
fn end_of(name: &str) -> String {
    match name.chars().count().checked_sub(NAME_COLUMNS) {
        None | Some(0) => name.to_owned(),
        Some(over) => format!("…{}", String::from_iter(name.chars().skip(over + 1))),
    }
}

fn heading_of(change: &UnitChange, name: &str, powers: &Powers, width: usize) -> Line {
    let mut size = size_of(std::slice::from_ref(change));
    if !change.fate().is_empty() {
        size = format!("{}, {size}", change.fate());
    }
    if let Some(label) = &change.label {
        size = format!("{label}: {size}");
    }
    let line = Line::of(Tone::Bold, format!("  {name:<width$}  ")).and(Tone::Plain, size);
    if powers.0.is_empty() && change.contents.is_some() && change.unit != Unit::Policy {
        return line.and(Tone::Dim, ", no new powers");
    }
    line
}

/// Each power with its first instance, and the number of the others.
fn in_one_line(mut line: Line, powers: &Powers) -> Line {
    for (power, instances) in &powers.0 {
        let mut text = instances
            .first()
            .map(|it| excerpt(it, 24))
            .unwrap_or_default();
        if instances.len() > 1 {
            text += &format!(" +{}", instances.len() - 1);
        }
        let name = format!("; {}: ", power.name());
        line = line.and(tone_of(*power), name).and(Tone::Plain, text);
    }
    line
}

/// How many units gain each power.
fn totals_of<'a>(all: impl Iterator<Item = &'a Powers>) -> String {
    let mut totals: BTreeMap<Power, usize> = BTreeMap::new();
    for power in all.flat_map(|powers| powers.0.keys()) {
        *totals.entry(*power).or_default() += 1;
    }
    if totals.is_empty() {
        return "  none has new powers".to_owned();
    }
    let totals = totals
        .iter()
        .map(|(power, units)| format!("{} in {units}", power.name()));
    format!("  in all: {}", Vec::from_iter(totals).join(", "))
}

fn tone_of(power: Power) -> Tone {
    if power <= Power::Flagged {
        Tone::Bad
    } else {
        Tone::Warning
    }
}

/// The start of a line that is too long.
fn fitted(line: &Line) -> Option<Line> {
    let mut room = COLUMNS;
    let mut short = Line::default();
    for (tone, text) in &line.0 {
        let text = base::text::visible(text);
        let length = text.chars().count();
        if length > room {
            return Some(short.and(*tone, excerpt(&text, room)));
        }
        room -= length;
        short = short.and(*tone, text);
    }
    None
}

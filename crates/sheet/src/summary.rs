//! The first screen of a review. Each part has a limit, and together they stay under 60 lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base::text::{count, excerpt};
use format::Unit;
use format::diff::Sign;
use owner::claims::{CheckedClaim, Outcome};

use crate::changes::{Changes, UnitChange, size_of};
use crate::lines::{Line, Sheet, Tone};
use crate::powers::{Power, Powers};

const UNITS_TITLE: &str = "Each unit and its new powers";
const UNIT_LINES: usize = 32;
/// For the rationale, the origins and the claims, each.
pub(crate) const OTHER_LINES: usize = 5;
const COLUMNS: usize = 120;
const NAME_COLUMNS: usize = 32;

impl Sheet {
    /// Each unit with its new powers, riskiest first. Where they are many, each gets one line.
    pub(crate) fn add_units(&mut self, changes: &Changes) {
        let units = changes.units.iter();
        let mut units = Vec::from_iter(units.map(|change| (change, Powers::of(change))));
        units.sort_by_cached_key(|(change, powers)| {
            let is_policy = change.unit == Unit::Policy;
            Reverse((is_policy, powers.risk(), change.count(Sign::Added)))
        });
        let names = units.iter().map(|(unit, _)| unit.name().chars().count());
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
            return self.add_list(UNITS_TITLE, full, UNIT_LINES);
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
        self.add_section(&format!("{UNITS_TITLE}, in full"), full);
    }

    /// Those that fail come first, and those that hold last.
    pub(crate) fn add_claims(&mut self, claims: &[CheckedClaim]) {
        let mut lines = Vec::new();
        for (outcome, tone, start) in [
            (Outcome::Fails, Tone::Bad, "  claim fails: "),
            (Outcome::Unproven, Tone::Warning, "  claim unproven: "),
            (Outcome::Holds, Tone::Good, "  claim holds: "),
        ] {
            for claim in claims.iter().filter(|claim| claim.outcome == outcome) {
                let text = format!("{} {}", claim.kind, claim.arguments);
                let why = String::from_iter(claim.why.iter().map(|why| format!(" ({why})")));
                let start = Line::of(tone, start);
                lines.push(start.and(Tone::Plain, text).and(Tone::Dim, why));
            }
        }
        self.add_list("The claims", lines, OTHER_LINES);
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
            self.add_section(&format!("{title}, in full"), lines);
        }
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
    if let Some(fate) = change.fate() {
        size = format!("{fate}, {size}");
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
        let mut text = excerpt(instances.first().map_or("", String::as_str), 24);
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
    let totals = totals.iter();
    let totals = totals.map(|(power, units)| format!("{} in {units}", power.name()));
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

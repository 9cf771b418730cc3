//! The review that the Owner reads: a summary of one screen, the changes in full, and last what
//! signing would mean. It is laid out once, as lines, and `formats` writes those for a terminal,
//! a page or a comment. Whatever the summary cuts short stands in full among the changes.

mod branch;
mod changes;
mod details;
mod facts;
mod formats;
mod legible;
mod neighbours;
mod powers;
mod prose;
mod summary;
mod words;

use base::error::Result;
use format::{Origin, Proposal, Statement};

pub use changes::{Changes, UnitChange};

use owner::claims;
use owner::proposals::{Dossier, Store};

/// What a piece of a line is. Each format has its own look for it.
#[derive(Clone, Copy, PartialEq)]
enum Tone {
    Plain,
    Bold,
    Dim,
    /// A line's number.
    Margin,
    Place,
    Added,
    Removed,
    AddedWord,
    RemovedWord,
    Good,
    Warning,
    Bad,
}

/// Its text is as the skill has it. A format spells out what is unseen.
#[derive(Clone, Default)]
struct Line(Vec<(Tone, String)>);

impl Line {
    fn of(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().and(tone, text)
    }

    fn and(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.0.push((tone, text.into()));
        self
    }

    /// Somebody else's words, set off so that they cannot pass for ours.
    fn quoted(text: &str) -> Self {
        Self::of(Tone::Dim, "  │ ").and(Tone::Plain, text)
    }
}

/// One file's diff, or a list that the summary had no room for.
struct Section {
    heading: Line,
    lines: Vec<Line>,
}

#[derive(Default)]
pub struct Sheet {
    summary: Vec<Line>,
    sections: Vec<Section>,
    facts: Vec<Line>,
}

impl Sheet {
    /// For a statement that is about to be signed. It shows all that the statement says.
    pub fn of_statement(
        store: &Store,
        proposal: &Proposal,
        statement: &Statement,
        changes: &Changes,
    ) -> Self {
        let mut sheet = Self::of_text(store, proposal, &proposal.header.origins, changes);
        sheet.add_carried(store, statement, changes);
        sheet.add_details(changes);
        sheet.facts = facts::of_statement(store, statement, changes);
        sheet
    }

    /// For a proposal that is on the disk.
    pub fn of_dossier(store: &Store, dossier: &Dossier) -> Result<Self> {
        let stored = &dossier.stored;
        let changes = Changes::of(store, dossier)?;
        let mut sheet = Self::of_text(store, &stored.proposal, dossier.origins(), &changes);
        if let Some(statement) = stored.statement() {
            sheet.add_carried(store, statement, &changes);
        }
        sheet.add_details(&changes);
        sheet.facts = facts::of_dossier(store, dossier, &changes)?;
        Ok(sheet)
    }

    fn of_text(store: &Store, proposal: &Proposal, origins: &[Origin], changes: &Changes) -> Self {
        let mut sheet = Self::titled(match changes.units.is_empty() {
            true => format!("{}, which changes no file", proposal.id()),
            false => format!("{} for {}", proposal.id(), changes.subject()),
        });
        sheet
            .summary
            .push(Line::of(Tone::Dim, proposal.name.text_path().as_str()));
        sheet.add_prose(&prose::lines_of(proposal, origins));
        sheet.add_units(changes);
        sheet.add_origins(origins);
        sheet.add_claims(&claims::check(store.project, &proposal.prose));
        sheet
    }

    /// Names the units that a statement approves, and whose text the review does not show.
    fn add_carried(&mut self, store: &Store, statement: &Statement, changes: &Changes) {
        let shown =
            std::collections::BTreeSet::from_iter(changes.units.iter().map(|change| &change.unit));
        let changed = store.changed_by(statement);
        let mut lines = Vec::new();
        for (unit, change) in statement
            .changes
            .iter()
            .filter(|(unit, _)| !shown.contains(unit))
        {
            let (tone, what) = match (
                change.digest == format::Digest::ABSENT,
                changed.contains(unit),
            ) {
                (true, false) => continue,
                (true, true) => (Tone::Dim, "ends"),
                (false, false) => (Tone::Dim, "stays approved"),
                (false, true) => (Tone::Warning, "is carried over"),
            };
            lines.push(Line::of(Tone::Plain, format!("  {unit} ")).and(tone, what));
        }
        self.add_list(
            "The units that are only listed",
            lines,
            summary::OTHER_LINES,
        );
    }

    /// Adds a line to the ending.
    pub fn fact(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.facts.push(facts::fact(Tone::Plain, name, text));
        self
    }

    /// Adds a line to the ending that should give the reader pause.
    pub fn warning(&mut self, name: &str, text: impl Into<String>) -> &mut Self {
        self.facts.push(facts::fact(Tone::Warning, name, text));
        self
    }

    /// Adds a list below the changes, unless it is empty.
    pub fn list(&mut self, title: &str, lines: impl IntoIterator<Item = String>) -> &mut Self {
        let lines = Vec::from_iter(
            lines
                .into_iter()
                .map(|line| Line::of(Tone::Plain, format!("  {line}"))),
        );
        if !lines.is_empty() {
            self.sections.push(Section {
                heading: Line::of(Tone::Bold, title),
                lines,
            });
        }
        self
    }

    fn titled(title: String) -> Self {
        Self {
            summary: vec![Line::of(Tone::Bold, title)],
            ..Self::default()
        }
    }
}

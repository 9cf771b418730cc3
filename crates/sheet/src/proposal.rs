//! The review of one proposal.

use std::collections::BTreeSet;

use base::error::Result;
use format::{Digest, Proposal, Statement};
use owner::claims;
use owner::proposals::{Dossier, Store};

use crate::changes::Changes;
use crate::lines::{Line, Sheet, Tone};
use crate::provenance::Provenance;
use crate::summary::OTHER_LINES;
use crate::{facts, prose};

impl Sheet {
    /// For a statement that is about to be signed. It shows all that the statement says.
    pub fn of_statement(
        store: &Store,
        proposal: &Proposal,
        statement: &Statement,
        changes: &Changes,
        provenance: &Provenance,
    ) -> Self {
        let mut sheet = Self::summing_up(store, proposal, provenance, changes);
        sheet.add_only_listed(store, statement, changes);
        sheet.add_details(changes);
        sheet.facts = facts::of_statement(store, statement, changes);
        sheet
    }

    /// For a proposal that is on the disk.
    pub fn of_dossier(store: &Store, dossier: &Dossier) -> Result<Self> {
        let stored = &dossier.stored;
        let changes = Changes::of(store, dossier)?;
        let provenance = Provenance::of_dossier(store.project, dossier, &changes)?;
        let mut sheet = Self::summing_up(store, &stored.proposal, &provenance, &changes);
        if let Some(statement) = stored.statement() {
            sheet.add_only_listed(store, statement, &changes);
        }
        sheet.add_details(&changes);
        sheet.facts = facts::of_dossier(store, dossier, &changes)?;
        Ok(sheet)
    }

    fn summing_up(
        store: &Store,
        proposal: &Proposal,
        provenance: &Provenance,
        changes: &Changes,
    ) -> Self {
        let mut sheet = Self::titled(match changes.units.is_empty() {
            true => format!("{}, which changes no file", proposal.id()),
            false => format!("{} for {}", proposal.id(), changes.subject()),
        });
        let path = proposal.name.text_path();
        sheet.summary.push(Line::of(Tone::Dim, path.as_str()));
        sheet.add_list(
            "The rationale",
            prose::quoted(proposal, &provenance.origins()),
            OTHER_LINES,
        );
        sheet.add_units(changes);
        sheet.add_provenance(provenance);
        sheet.add_claims(&claims::check(store.project, &proposal.prose));
        sheet
    }

    /// Names the units that a statement approves, and whose text the review does not show.
    fn add_only_listed(&mut self, store: &Store, statement: &Statement, changes: &Changes) {
        let shown = BTreeSet::from_iter(changes.units.iter().map(|change| &change.unit));
        let changed = store.changed_by(statement);
        let mut lines = Vec::new();
        for (unit, change) in &statement.changes {
            let (tone, what) = match (change.digest, changed.contains(unit)) {
                _ if shown.contains(unit) => continue,
                (Digest::ABSENT, false) => continue,
                (Digest::ABSENT, true) => (Tone::Dim, "ends"),
                (_, false) => (Tone::Dim, "stays approved"),
                (_, true) => (Tone::Warning, "is carried over"),
            };
            lines.push(Line::of(Tone::Plain, format!("  {unit} ")).and(tone, what));
        }
        self.add_list("The units that are only listed", lines, OTHER_LINES);
    }
}

//! The review: a draft's statement as it will be signed, with all that its signer must read and accept.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use base::text::count;
use checkout::Project;
use format::{Digest, ProposalId, ProposalName, Statement};
use gate::Entries;
use scan::Rule;

use crate::composing::Composed;
use crate::draft::{Draft, Source};
use crate::ground::Ground;
use crate::part::Part;
use crate::restating::{self, Follower};
use crate::scanning::{accept_findings, changes_of};
use crate::{countersigning, room};
use owner::proposals::{Rejection, Store};
use sheet::Sheet;

/// All that one phrase confirms. The bytes that it holds are those that get signed.
pub struct Review<'a> {
    pub(crate) ground: Ground<'a>,
    pub(crate) draft: Draft,
    pub(crate) main: Part,
    /// The waiting proposals that a new policy signs again.
    pub(crate) followers: Vec<Part>,
    /// The files at the units' places when the review was made.
    pub(crate) seen: Entries,
    needed: BTreeSet<Rule>,
}

/// A review whose phrase was given, and whose findings were accepted.
pub struct Confirmed<'a>(pub(crate) Review<'a>);

impl Draft {
    /// Works out the statement, and scans what it brings.
    pub fn review(self, project: &Project) -> Result<Review<'_>> {
        let is_root =
            self.number == Some(ProposalId::ROOT) && !matches!(self.source, Source::Proposal);
        let ground = match is_root {
            true => Ground::bare(project)?,
            false => Ground::mended(project, &self.clones)?,
        };
        let mut composed = match &self.source {
            Source::Countersign(record) => {
                countersigning::worked_out_again(&ground, &self, record)?
            }
            _ => Composed::of(&ground, &self)?,
        };
        let followers = match &self.source {
            Source::Root(root) => {
                let waiting = root.waiting.iter().cloned();
                waiting
                    .map(|carried| Follower {
                        carried,
                        earlier: None,
                    })
                    .collect()
            }
            _ if composed.statement.policy.is_some() && !is_root => {
                restating::followers(&ground, &mut composed)?
            }
            _ => Vec::new(),
        };
        let mut changes = changes_of(&ground, &composed)?;
        let needed = accept_findings(&ground, &self, &mut composed.statement, &mut changes);
        let main = Part::main(&ground, &self, composed, changes)?;
        Ok(Review {
            followers: Part::following(&ground, &self, &main, &followers)?,
            seen: room::at_places(project, &self.clones, main.composed.steps.keys())?,
            ground,
            draft: self,
            main,
            needed,
        })
    }
}

impl<'a> Review<'a> {
    pub fn id(&self) -> ProposalId {
        self.main.proposal.id()
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.main].into_iter().chain(&self.followers)
    }

    /// A sheet for each statement. The one whose phrase is asked for comes last.
    pub fn sheets(&self) -> Result<Vec<Sheet>> {
        let store = Store::open(self.ground.project)?;
        let sheet_of = |part: &Part| {
            Sheet::of_statement(
                &store,
                &part.proposal,
                &part.record.statement,
                &part.changes,
            )
        };
        let mut sheets = Vec::from_iter(self.followers.iter().map(sheet_of));
        let mut main = sheet_of(&self.main);
        let statement = &self.main.record.statement;
        if let Some(policy) = statement.policy.as_ref().filter(|_| !statement.is_root()) {
            let approved = restating::approved_by_removed(&self.ground, policy)?;
            if !approved.is_empty() {
                main.list("Approved by a signer who is removed", approved);
            }
        }
        for (heading, note) in self.notes() {
            main.warning(heading, note);
        }
        sheets.push(main);
        Ok(sheets)
    }

    fn notes(&self) -> Vec<(&'static str, String)> {
        let mut notes = [self.draft.notes.clone(), self.main.composed.notes.clone()].concat();
        for follower in &self.followers {
            notes.push((
                "re-signs",
                format!("{}, shown above", follower.proposal.id()),
            ));
        }
        for (path, file) in &self.ground.mends {
            let heading = if file.is_some() { "restores" } else { "drops" };
            notes.push((heading, path.to_string()));
        }
        for clone in &self.draft.clones {
            notes.push((
                "moves",
                format!("the history of the clone {clone} into .git/skill-patch"),
            ));
        }
        notes
    }

    /// Stands for all that the review shows. It leaves out the time and a root's random value,
    /// which differ from one run to the next.
    pub fn digest(&self) -> Digest {
        let mut all = String::new();
        for (index, part) in self.parts().enumerate() {
            let mut statement = Statement::clone(&part.record.statement);
            let waits = statement.ready.take().is_some();
            if index > 0 {
                // These name the new policy, whose id holds the time.
                statement.under.clear();
                statement
                    .changes
                    .values_mut()
                    .for_each(|change| change.replaces.clear());
            }
            let statement = Statement {
                made: format::Time::default(),
                random: None,
                name: ProposalName::default(),
                proposal: Digest::ABSENT,
                ..statement
            };
            let words = Vec::from_iter(
                part.proposal
                    .rationale()
                    .split_whitespace()
                    .map(str::to_owned),
            );
            let shown = (
                part.proposal.id(),
                statement,
                waits,
                words,
                &part.proposal.header.origins,
            );
            all += &base::text::compact_json(&shown);
        }
        Digest::of(all + &base::text::compact_json(&self.notes()))
    }

    /// The scan rules that its signer must accept by name, each with where it was found.
    pub fn to_accept(&self) -> Vec<(Rule, String)> {
        let described = self.needed.iter().map(|rule| {
            let mut hits = Vec::from_iter(
                self.main
                    .changes
                    .hits()
                    .filter(|hit| hit.finding.rule == *rule),
            );
            hits.dedup_by_key(|hit| hit.place());
            let place = match hits[..] {
                [only] => format!("{}: {}", only.place(), only.finding.message),
                [first, ..] => format!(
                    "{}, and {}",
                    first.place(),
                    count(hits.len() - 1, "other place")
                ),
                [] => String::new(),
            };
            (*rule, format!("{}: {place}", rule.id()))
        });
        described.collect()
    }

    /// Why it can be signed only with its wait waived, if that is so.
    pub fn needs_waiver(&self) -> Option<Error> {
        let statement = &self.main.record.statement;
        if statement.reason.is_some() || statement.is_root() {
            return None;
        }
        if statement.policy.is_some() {
            return restating::riding_along(&self.ground, &self.main.composed)
                .map(restating::cannot_ride);
        }
        let why = self.main.bar.as_ref()?;
        Some(Error::refused(format!(
            "{why}, so this cannot wait in shadow"
        )))
    }

    /// Refuses what no phrase can let through.
    pub fn require_signable(&self) -> Result<()> {
        let hits = self.parts().flat_map(|part| part.changes.hits());
        let hits = Vec::from_iter(
            hits.filter(|hit| !hit.finding.rule.is_acceptable())
                .cloned(),
        );
        if let Some(Rejection { error, .. }) = Rejection::of_scan("the change", &hits) {
            let removal = "to remove the skill instead, add: --delete";
            return Err(if self.draft.bans.is_empty() {
                error
            } else {
                error.help(removal)
            });
        }
        room::require_room(self)
    }

    /// `phrase` is what its reader typed, and `accepted` the rules that they named.
    pub fn confirm(self, phrase: &str, accepted: &[Rule]) -> Result<Confirmed<'a>> {
        self.require_signable()?;
        if let Some(refusal) = self.needs_waiver() {
            return Err(refusal.help("waive the wait: --now --reason \"...\""));
        }
        self.require_accepted(accepted)?;
        let wanted = self.id().phrase();
        if phrase != wanted {
            let message = format!("the phrase must be exactly \"{wanted}\"");
            let help = format!("read its review, then pass: --confirm \"{wanted}\"");
            return Err(Error::new(Mistake::Phrase, message).help(help));
        }
        room::require_unchanged(&self)?;
        Ok(Confirmed(self))
    }

    pub fn require_accepted(&self, accepted: &[Rule]) -> Result<()> {
        let mut missing = self.to_accept();
        missing.retain(|(rule, _)| !accepted.contains(rule));
        if missing.is_empty() {
            return Ok(());
        }
        let flags = Vec::from_iter(
            missing
                .iter()
                .map(|(rule, _)| format!("--accept {}", rule.id())),
        );
        let error = Error::refused("the change needs the Owner's acceptance, so nothing is signed");
        let error = missing
            .into_iter()
            .fold(error, |error, (_, place)| error.note(place));
        Err(error.help(format!(
            "if that is meant, run it again with: {}",
            flags.join(" ")
        )))
    }
}

//! The review: a draft's statement as it will be signed, with all that its signer must read and accept.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use base::text::{compact_json, count};
use checkout::Project;
use format::{Digest, ProposalId, ProposalName, Statement, Time};
use gate::Entries;
use owner::proposals::{Rejection, Store};
use scan::Rule;
use sheet::Sheet;

use crate::composing::compose;
use crate::countersigning::worked_out_again;
use crate::draft::{Draft, Note, Source};
use crate::followers::followers_of;
use crate::ground::Ground;
use crate::part::Part;
use crate::scanning::{accept_findings, changes_of};
use crate::{restating, room};

/// All that one phrase confirms. The bytes that it holds are those that get signed.
pub struct Review<'a> {
    pub(crate) ground: Ground<'a>,
    pub(crate) draft: Draft,
    pub(crate) main: Part,
    /// The waiting proposals that a new policy signs again.
    pub(crate) followers: Vec<Part>,
    /// The files at the units' places when the review was made.
    seen: Entries,
    /// The rules that its signer must accept by name.
    needed: BTreeSet<Rule>,
}

/// A review whose phrase was given, and whose findings were accepted.
pub struct Confirmed<'a>(pub(crate) Review<'a>);

impl Draft {
    /// Works out the statement, and scans what it brings.
    pub fn review(self, project: &Project) -> Result<Review<'_>> {
        // Anyone can give a proposal the root's number.
        let is_root =
            self.number == Some(ProposalId::ROOT) && !matches!(self.source, Source::Proposal);
        let ground = match is_root {
            true => Ground::bare(project)?,
            false => Ground::mended(project, &self.clones)?,
        };
        let mut composed = match &self.source {
            Source::Countersign(record) => worked_out_again(&ground, &self, record)?,
            _ => compose(&ground, &self)?,
        };
        let (followers, left_behind) = match &self.source {
            Source::Root { waiting, .. } => (waiting.clone(), Vec::new()),
            _ if composed.statement.policy.is_some() && !is_root => {
                followers_of(&ground, &composed)?
            }
            _ => (Vec::new(), Vec::new()),
        };
        composed.notes.extend(left_behind);
        if let Some(policy) = &composed.statement.policy {
            let slips = project.slips_in(&policy.settings)?.into_iter();
            composed.notes.extend(slips.map(|slip| ("pattern", slip)));
        }
        // Nothing holds up a revocation.
        for step in composed.steps.values().filter(|_| self.bans.is_empty()) {
            project.require_stored_as_is(&step.text)?;
        }
        let mut changes = changes_of(&ground, &self.source, &composed)?;
        let needed = accept_findings(&ground, &self, &mut composed.statement, &mut changes);
        let main = Part::main(&ground, &self, composed, changes)?;
        Ok(Review {
            followers: main.followed_by(&ground, &self, &followers)?,
            seen: room::on_disk(project, &self, &main)?,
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

    pub(crate) fn statement(&self) -> &Statement {
        &self.main.record.statement
    }

    pub(crate) fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.main].into_iter().chain(&self.followers)
    }

    /// A sheet for each statement. The one whose phrase is asked for comes last.
    pub fn sheets(&self) -> Result<Vec<Sheet>> {
        let store = Store::open(self.ground.project)?;
        let mut main = sheet_of(&store, &self.main);
        if let Some(policy) = &self.statement().policy
            && !self.statement().is_root()
        {
            let approved = restating::approved_by_removed(&self.ground, policy)?;
            main.list(
                "Approved by a signer who is removed, or by a revoked key, and now by you",
                approved,
            );
        }
        for (heading, note) in self.notes() {
            main.warning(heading, note);
        }
        let followers = self.followers.iter().map(|part| sheet_of(&store, part));
        Ok(followers.chain([main]).collect())
    }

    fn notes(&self) -> Vec<Note> {
        let mut notes = [self.draft.notes.clone(), self.main.composed.notes.clone()].concat();
        for Part { proposal, .. } in &self.followers {
            notes.push(("re-signs", format!("{}, shown above", proposal.id())));
        }
        for (path, file) in &self.ground.mends {
            let heading = if file.is_some() { "restores" } else { "drops" };
            notes.push((heading, path.to_string()));
        }
        for clone in &self.draft.clones {
            let note = format!("the history of the clone {clone} into .git/skill-patch");
            notes.push(("moves", note));
        }
        notes
    }

    /// Stands for all that the review shows, and is the same from one run to the next.
    pub fn digest(&self) -> Digest {
        let mut all = timeless(&self.main, self.statement().clone());
        for follower in &self.followers {
            // These name the new policy, whose id holds the time.
            let mut statement = follower.record.statement.as_ref().clone();
            statement.under.clear();
            for change in statement.changes.values_mut() {
                change.replaces.clear();
            }
            all += &timeless(follower, statement);
        }
        Digest::of(all + &compact_json(&self.notes()))
    }

    /// The scan rules that its signer must accept by name, each with where it was found.
    pub fn to_accept(&self) -> Vec<(Rule, String)> {
        let rules = self.needed.iter().copied();
        Vec::from_iter(rules.map(|rule| (rule, format!("{}: {}", rule.id(), self.places_of(rule)))))
    }

    fn places_of(&self, rule: Rule) -> String {
        let mut hits = Vec::from_iter(self.main.changes.hits());
        hits.retain(|hit| hit.finding.rule == rule);
        hits.dedup_by_key(|hit| hit.place());
        match hits[..] {
            [] => String::new(),
            [only] => format!("{}: {}", only.place(), only.finding.message),
            [first, ..] => {
                let others = count(hits.len() - 1, "other place");
                format!("{}, and {others}", first.place())
            }
        }
    }

    /// Why it can be signed only with its wait waived, if that is so.
    pub fn needs_waiver(&self) -> Option<Error> {
        let statement = self.statement();
        if statement.reason.is_some() || statement.is_root() {
            return None;
        }
        if statement.policy.is_some() {
            return restating::require_no_rider(&self.ground, &self.main.composed).err();
        }
        let message = format!("{}, so this cannot wait in shadow", self.main.bar.as_ref()?);
        Some(Error::refused(message))
    }

    /// Refuses what no phrase can let through.
    pub fn require_signable(&self) -> Result<()> {
        let mut hits = Vec::from_iter(self.parts().flat_map(|part| part.changes.hits()).cloned());
        hits.retain(|hit| !hit.finding.rule.is_acceptable());
        match Rejection::of_scan("the change", &hits).map(|rejection| rejection.error) {
            None => room::require_room(&self.ground, &self.draft, &self.main),
            Some(error) if self.draft.bans.is_empty() => Err(error),
            Some(error) => Err(error.help("to remove the skill instead, add: --delete")),
        }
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
        self.require_unchanged()?;
        Ok(Confirmed(self))
    }

    /// Refuses to go on while a rule of [`Self::to_accept`] is not among `accepted`.
    pub fn require_accepted(&self, accepted: &[Rule]) -> Result<()> {
        let mut missing = self.to_accept();
        missing.retain(|(rule, _)| !accepted.contains(rule));
        if missing.is_empty() {
            return Ok(());
        }
        let mut error =
            Error::refused("the change needs the Owner's acceptance, so nothing is signed");
        let mut help = "if that is meant, run it again with:".to_owned();
        for (rule, place) in missing {
            error = error.note(place);
            help += &format!(" --accept {}", rule.id());
        }
        Err(error.help(help))
    }

    /// Refuses to go on if a file, or HEAD, has changed since the review was made.
    pub(crate) fn require_unchanged(&self) -> Result<()> {
        let project = self.ground.project;
        let now = room::on_disk(project, &self.draft, &self.main)?;
        let mut paths = now.keys().chain(self.seen.keys());
        let changed = match paths.find(|path| now.get(*path) != self.seen.get(*path)) {
            Some(path) => path.as_str(),
            None if project.repo.head()? != project.head => "HEAD",
            None => return Ok(()),
        };
        let message = format!("{changed} changed during the review, so nothing is signed");
        Err(Error::refused(message).help("to read it as it is now, run the command again"))
    }
}

fn sheet_of(store: &Store, part: &Part) -> Sheet {
    let (proposal, statement) = (&part.proposal, &part.record.statement);
    Sheet::of_statement(store, proposal, statement, &part.changes, &part.provenance)
}

/// What is shown of a part, without the time, a root's random value, and all that follows from those.
fn timeless(part: &Part, statement: Statement) -> String {
    let proposal = &part.proposal;
    let waits = statement.ready.is_some();
    let statement = Statement {
        made: Time::default(),
        ready: None,
        random: None,
        name: ProposalName::default(),
        proposal: Digest::ABSENT,
        ..statement
    };
    let rationale = proposal.rationale();
    let words = Vec::from_iter(rationale.split_whitespace());
    compact_json(&(
        proposal.id(),
        statement,
        waits,
        words,
        &proposal.header.origins,
        part.provenance.words(),
    ))
}

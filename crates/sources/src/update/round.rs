//! One source's part in an update: what arrives, what is due, and the files that follow from that.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use checkout::history::default_records;
use checkout::screen::screen_added;
use chrono::SubsecRound;
use format::{Arrival, Content, Digest, Source, StatementId, Unit, Wait};
use gate::{Link, Records, Snapshot, Sources, Verdict};
use ledger::Trust;
use owner::proposals::Rejection;
use owner::staging::Writes;

use super::placing::Placed;
use super::waiting;
use crate::bringing::{Brought, require_goes_on};
use crate::offer::Offer;
use crate::pieces::{as_it_lies_here, pieces_of};

/// A date that is not merged yet is renewed once it is this old.
const FRESH: Wait = Wait::hours(1);

/// How far a round goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    Full,
    /// Statements arrive and banned text goes, but no other text goes live.
    OnlyWhatMust,
}

#[derive(Clone)]
pub struct Round<'a> {
    project: &'a Project,
    verdict: &'a Verdict,
    own: &'a Trust,
    files: &'a dyn Snapshot,
    offer: &'a Offer<'a>,
    brought: Brought,
    outcome: Outcome,
}

/// What a round comes to.
#[derive(Clone, Default)]
pub struct Outcome {
    pub writes: Writes,
    pub plugins: Content,
    pub warnings: Vec<Error>,
}

impl<'a> Round<'a> {
    /// Takes in the source's statements, and notes the arrival of each new text.
    pub fn start(
        project: &'a Project,
        verdict: &'a Verdict,
        files: &'a dyn Snapshot,
        name: &str,
        source: &Source,
        offer: &'a Offer<'a>,
    ) -> Result<Self> {
        let held = verdict
            .records
            .sources
            .get(name)
            .zip(verdict.sources.get(name));
        let mut round = Self {
            own: verdict.trust.as_ref().map_or_else(|| project.trust(), Ok)?,
            brought: Brought::of(name, held, offer, pieces_of(offer, source)),
            outcome: Outcome::default(),
            project,
            verdict,
            files,
            offer,
        };
        if let Some((_, held)) = held {
            require_goes_on(held, &offer.trust, &round.trust(), project.now)?;
        }
        round.renew_dates()?;
        round.each_link(Self::note_arrivals)?;
        Ok(round)
    }

    /// Marks what is due, and works out the files.
    pub fn finish(mut self, pace: Pace) -> Result<Outcome> {
        if pace == Pace::Full {
            self.each_link(Self::mark_what_is_due)?;
        }
        let kept = std::mem::take(&mut self.outcome.writes);
        let folder = self.files.list(&Source::folder(&self.brought.name))?;
        let old = folder.into_keys().filter(|path| waiting::belongs_at(path));
        self.outcome.writes.extend(old.map(|path| (path, None)));
        self.each_link(|round, link| {
            round.keep_what_waits(link, &kept);
            round.place(link)
        })?;
        self.outcome.writes.extend(self.brought.files());
        Ok(self.outcome)
    }

    fn trust(&self) -> Trust {
        self.brought
            .trust(self.offer.trust.root(), &self.project.verifier)
    }

    /// Takes a step for each unit of this source, as its records stand now. One that fails stays as
    /// it is, and does not stop the rest.
    fn each_link(&mut self, step: impl Fn(&mut Self, &Link) -> Result<()>) -> Result<()> {
        let sources = Sources::from([(self.brought.name.clone(), self.trust())]);
        for link in Link::all(self.own, &sources) {
            if let Err(error) = step(self, &link) {
                let warning = error.in_file(format!("{} stays as it is", link.followed.unit));
                let said = &mut self.outcome.warnings;
                if said.iter().all(|old| old.message != warning.message) {
                    said.push(warning);
                }
            }
        }
        Ok(())
    }

    fn is_held(&self, link: &Link) -> bool {
        let (heads, policy) = (self.own.heads().get(link.followed.unit), self.own.current());
        heads != Some(policy)
    }

    /// A wait counts from the day that the team can see the text, which is when it is merged.
    fn renew_dates(&mut self) -> Result<()> {
        let (merged, now) = (merged_records(self.project)?, self.project.now);
        let mut is_renewed = false;
        for record in Vec::from_iter(self.brought.all().cloned()) {
            let twin = merged.twin_of(&record);
            for (piece, arrival) in self.brought.arrivals_of(record.id).into_iter().flatten() {
                let known = twin.and_then(|twin| twin.arrivals.get(piece));
                let is_merged = known.is_some_and(|known| known.since == arrival.since);
                let is_stale = arrival
                    .since
                    .is_some_and(|since| (now - since).abs() > FRESH);
                if is_stale && !is_merged && !arrival.live {
                    arrival.since = Some(now.trunc_subsecs(0));
                    is_renewed = true;
                }
            }
        }
        if is_renewed {
            let warning = Error::input(
                "a wait starts again, since its text has not reached the default branch",
            );
            self.outcome
                .warnings
                .push(warning.help("push or merge this update within two days"));
        }
        Ok(())
    }

    fn note_arrivals(&mut self, link: &Link) -> Result<()> {
        let (follower, now) = (link.follower(), self.project.now);
        let mut new = Vec::new();
        for piece in self.offer.pieces(link.followed) {
            let taken = link.source.taken(piece, follower);
            let heads = self.offer.trust.heads().get(piece);
            if heads.is_none_or(|heads| !heads.is_subset(&taken)) {
                new.extend(
                    self.offer
                        .approved(piece)?
                        .map(|(head, text)| (piece, head, text)),
                );
            }
        }
        if self.is_held(link) {
            return require_nothing_new(link, &new);
        }
        for (.., text) in &new {
            require_legible(text)?;
        }
        for (piece, head, text) in new {
            let digest = text.digest_as(piece);
            let has_come_before = link.source.waited_at(piece, digest, follower).is_some();
            let since = (!has_come_before).then(|| now.trunc_subsecs(0));
            if let Some(arrivals) = self.brought.arrivals_of(head) {
                let arrival = arrivals.entry(piece.clone()).or_default();
                arrival.since = arrival.since.or(since);
            }
            if link.followed.is_plugin() {
                let here = as_it_lies_here(link.followed, &text);
                self.outcome.plugins.files.extend(here.files);
            } else if !text.is_empty() {
                let (path, file) = (
                    waiting::path(link.name, digest),
                    waiting::file_of(piece, &text),
                );
                self.outcome.writes.insert(path, Some(file));
            }
        }
        Ok(())
    }

    /// All the pieces of a unit that are due go live together, or none does.
    fn mark_what_is_due(&mut self, link: &Link) -> Result<()> {
        let due = link
            .pieces()
            .filter_map(|piece| Some((piece, self.due(link, piece)?)));
        let due = Vec::from_iter(due.filter(|_| !self.is_held(link)));
        if !due.is_empty() && !link.followed.is_plugin() {
            self.require_no_edit_in_shadow(link)?;
            let placed = Placed::of(self.project, self.verdict, self.files, link)?;
            for (piece, id) in &due {
                let text = self.text(link, &placed, piece, link.source.digest(*id, piece))?;
                require_unedited(link, &placed, piece, &text)?;
            }
        }
        for (piece, id) in due {
            if let Some(arrivals) = self.brought.arrivals_of(id) {
                let old = arrivals.get(piece).copied().unwrap_or_default();
                arrivals.insert(piece.clone(), Arrival { live: true, ..old });
            }
        }
        Ok(())
    }

    /// The newest approval of a piece whose wait is over, and that the source still stands by.
    fn due(&self, link: &Link, piece: &Unit) -> Option<StatementId> {
        let (source, removed) = (link.source, link.source.removed_keys());
        let heads = self.offer.trust.heads().get(piece)?;
        let line = heads | &source.below(heads, piece);
        let mut due = &link.waiting(piece) & &line;
        due.retain(|id| {
            source
                .good_here(*id, piece, link.follower(), self.project.now)
                .is_ok()
                && source.is_signed_without(*id, &removed)
                && !self
                    .own
                    .is_banned(link.followed.unit, source.digest(*id, piece))
        });
        let newest = &due - &source.below(&due, piece);
        newest.first().copied().filter(|_| heads.len() == 1)
    }

    /// The Owner's edit is a diff against the live text, and would no longer fit.
    fn require_no_edit_in_shadow(&self, link: &Link) -> Result<()> {
        let (own, unit) = (self.own, link.followed.unit);
        let mut waiting = own.ledger().iter().filter(|(id, _)| own.is_waiting(**id));
        let Some((_, edit)) = waiting.find(|(id, _)| own.change(**id, unit).is_some()) else {
            return Ok(());
        };
        let id = edit.statement.name.id();
        Err(
            Error::refused(format!("{id}, an edit of it, is in shadow")).help(format!(
                "to take the source's text instead: skill-patch retire {id}"
            )),
        )
    }

    /// Gives each piece the text that the gate wants of it.
    fn place(&mut self, link: &Link) -> Result<()> {
        if self.is_held(link) || link.followed.is_plugin() {
            return Ok(());
        }
        let placed = Placed::of(self.project, self.verdict, self.files, link)?;
        let mut writes = Writes::new();
        for piece in link.pieces() {
            let Ok(wanted) = link.wanted(piece, self.own, self.project.now) else {
                continue;
            };
            if placed.piece(piece).digest_as(piece) != wanted.digest {
                let text = self.text(link, &placed, piece, wanted.digest)?;
                require_unedited(link, &placed, piece, &text)?;
                writes.extend(placed.writes(link, piece, &text));
            }
        }
        if !writes.is_empty() {
            self.project.live()?.require_whole(link.followed.unit)?;
        }
        self.outcome.writes.extend(writes);
        Ok(())
    }

    fn keep_what_waits(&mut self, link: &Link, new: &Writes) {
        for piece in link.pieces() {
            for id in link.waiting(piece) {
                let path = waiting::path(link.name, link.source.digest(id, piece));
                self.outcome.writes.remove(&path);
                let new = new.get_key_value(&path);
                self.outcome
                    .writes
                    .extend(new.map(|(path, file)| (path.clone(), file.clone())));
            }
        }
    }

    /// A piece's text: from where it waited, from the source, or from this clone.
    fn text(&self, link: &Link, placed: &Placed, piece: &Unit, digest: Digest) -> Result<Content> {
        // What is wrong with the source's present text has been said, and does not concern this one.
        let offered = self
            .offer
            .approved(piece)
            .ok()
            .flatten()
            .map(|(_, text)| text);
        let text = waiting::read(self.files, link.name, piece, digest)?
            .or(offered.filter(|text| text.digest_as(piece) == digest))
            .or(placed.text_with(piece, digest));
        let text = match text {
            Some(text) => Some(text),
            None => self.in_history(link, piece, digest)?,
        };
        let text = text.ok_or_else(|| {
            Error::refused("the text that has waited is no longer here, or at its source").help(
                format!(
                    "the Owner reads the newest: skill-patch add {}",
                    quote(link.name)
                ),
            )
        })?;
        require_legible(&text).map(|()| text)
    }

    fn in_history(&self, link: &Link, piece: &Unit, digest: Digest) -> Result<Option<Content>> {
        let here = Unit::Path(link.followed.here(piece.path()));
        let text = self.project.text_of(&here, digest)?;
        Ok(text.map(|text| {
            let files = text.files.into_iter();
            Content::from_iter(files.map(|(path, file)| (link.followed.there(&path), file)))
        }))
    }
}

/// The default branch as the team has it. Only a clone that has none of theirs goes by its own.
fn merged_records(project: &Project) -> Result<Records> {
    let mut branches = project.repo.default_branches();
    if branches
        .iter()
        .any(|branch| branch.name.starts_with("origin/"))
    {
        branches.retain(|branch| branch.name.starts_with("origin/"));
    }
    if branches.is_empty() {
        return Records::read(&project.committed()?);
    }
    Ok(default_records(&project.repo, &branches)?.unwrap_or_default())
}

/// For a unit that the Owner holds at a text of their own. A policy that only states it anew is no news.
fn require_nothing_new(link: &Link, new: &[(&Unit, StatementId, Content)]) -> Result<()> {
    let mut texts = new.iter();
    let is_old = texts.all(|(piece, _, text)| {
        let mut live = link.source.heads_taken(piece, link.follower()).into_iter();
        live.any(|id| link.source.digest(id, piece) == text.digest_as(piece))
    });
    if is_old {
        return Ok(());
    }
    let (name, unit) = (quote(link.name), quote(link.followed.unit.path()));
    let is_revoked = link.pieces().any(|piece| {
        let mut last = link.source.heads_taken(piece, link.follower()).into_iter();
        last.any(|id| link.source.is_banned(piece, link.source.digest(id, piece)))
    });
    let message = match is_revoked {
        true => format!("the Owner's own text was built on one that {name} has since revoked"),
        false => format!("the Owner has signed a text of their own, and {name} has a newer one"),
    };
    Err(Error::refused(message)
        .help(format!(
            "to read the newest, and follow it again: skill-patch add {name} {}",
            quote(link.followed.unit.slug())
        ))
        .help(format!("to keep yours for good: skill-patch drop {unit}")))
}

fn require_unedited(link: &Link, placed: &Placed, piece: &Unit, new: &Content) -> Result<()> {
    if !placed.is_edited(link, piece, new) {
        return Ok(());
    }
    Err(
        Error::refused("it has edits that nobody signed, and they would be lost")
            .help("see how to keep or undo them: skill-patch status"),
    )
}

/// Nobody is asked to accept anything here, so what no signer could accept never arrives.
fn require_legible(text: &Content) -> Result<()> {
    let hits = screen_added(&Content::default(), text).into_iter();
    let hits = hits.map(checkout::ScanHit::in_signed_text);
    let hidden = Vec::from_iter(hits.filter(|hit| !hit.finding.rule.is_acceptable()));
    match Rejection::of_scan("its new text", &hidden) {
        Some(Rejection { mut error, .. }) => {
            error.help = vec!["tell its publisher".to_owned()];
            Err(error)
        }
        None => Ok(()),
    }
}

//! What an update changes since the last commit: its review, and its commit's message.

use std::collections::BTreeSet;

use base::error::Result;
use base::text::{count, moment, quote, visible};
use checkout::Project;
use format::{Content, Record, Unit};
use gate::{Link, Records, Snapshot, Verdict};
use sheet::{Changes, Sheet, UnitChange};

use super::placing::Placed;
use super::waiting;
use crate::pieces::as_it_lies_here;

/// All that a reader of the update must know.
#[derive(Default)]
pub struct News {
    changes: Vec<UnitChange>,
    /// A heading of one word, and the rest of the sentence.
    facts: Vec<(&'static str, String)>,
    /// How many records are new or changed.
    records: usize,
}

/// The skills that follow a source, and whose files are as it approved them.
pub fn settled_units(verdict: &Verdict) -> impl Iterator<Item = &Unit> {
    let links = verdict.links().into_iter().map(|link| link.followed);
    let skills = links.filter(|followed| !followed.is_plugin());
    skills.map(|followed| followed.unit).filter(|unit| {
        let follows = verdict.trust.as_ref().and_then(|own| own.following(unit));
        follows.is_some()
            && verdict
                .violations
                .iter()
                .all(|one| one.unit() != Some(unit))
    })
}

impl News {
    pub(super) fn of(
        project: &Project,
        verdict: &Verdict,
        files: &dyn Snapshot,
        plugins: &Content,
    ) -> Result<Self> {
        let (mut news, head) = (Self::default(), project.committed()?);
        let old = Records::read(&head)?;
        for record in verdict.records.brought() {
            if old.twin_of(record) != Some(record) {
                news.add_record(project, verdict, record, old.twin_of(record));
            }
        }
        for unit in settled_units(verdict) {
            let before = verdict.layout.content(unit, &head)?;
            let after = verdict.layout.content(unit, files)?;
            if before != after {
                let state = if after.is_empty() { "removed" } else { "live" };
                news.facts.push((state, unit.to_string()));
                news.changes.push(
                    UnitChange::between(project, unit, &before, &after)
                        .labelled(&format!("{state} now")),
                );
            }
        }
        for link in verdict.links() {
            let live = live_text(project, verdict, files, &link)?;
            let is_new = |id: &_, piece: &Unit| {
                let own = verdict
                    .records
                    .sources
                    .get(link.name)
                    .and_then(|all| all.by_id.get(id));
                let noted = |record: &Record| record.arrivals.get(piece).copied();
                own.is_some_and(|own| old.twin_of(own).and_then(noted) != noted(own))
            };
            let (mut next, mut day, mut has_gone_live) = (live.clone(), None, false);
            for piece in link.pieces() {
                let taken = link.source.taken(piece, link.follower());
                has_gone_live |= taken.iter().any(|id| is_new(id, piece));
                let waiting = link.waiting(piece);
                let newest = (&waiting - &link.source.below(&waiting, piece)).pop_first();
                if let Some(id) = newest.filter(|id| is_new(id, piece)) {
                    let here = Unit::Path(link.followed.here(piece.path()));
                    next.files.retain(|path, _| !here.contains(path));
                    next.files
                        .extend(waiting_text(&link, piece, id, files, plugins)?.files);
                    day = day.max(link.ready_at(piece, id));
                }
            }
            let unit = link.followed.unit;
            if has_gone_live && link.followed.is_plugin() {
                news.facts
                    .push(("live", format!("{unit}, once each client has updated it")));
            }
            let day = day.filter(|_| next != live || link.followed.is_plugin());
            if let Some(day) = day.map(|day| moment(day.max(project.now))) {
                news.facts.push(("waits", format!("{unit}, until {day}")));
                if next.is_empty() && !link.followed.is_plugin() {
                    let add = format!("skill-patch add {}", quote(link.name));
                    news.facts.push((
                        "moved",
                        format!("if it has only moved, follow it there: {add}"),
                    ));
                }
                news.changes.push(
                    UnitChange::between(project, unit, &live, &next)
                        .labelled(&format!("from {day}")),
                );
            }
        }
        Ok(news)
    }

    fn add_record(
        &mut self,
        project: &Project,
        verdict: &Verdict,
        record: &Record,
        old: Option<&Record>,
    ) {
        self.records += 1;
        let (statement, source) = (
            &record.statement,
            record.source.as_deref().unwrap_or_default(),
        );
        let Some(trust) = verdict.sources.get(source).filter(|_| old.is_none()) else {
            return;
        };
        let entry = trust.ledger().get(&record.id);
        let signers = entry.into_iter().flat_map(|entry| &entry.signatures);
        let signers = Vec::from_iter(signers.map(|signature| signature.signer.to_string()));
        let title = format!("{} of {source}", statement.name.id());
        self.facts
            .push(("signed", format!("{title}, by {}", signers.join(" and "))));
        if !statement.bans.is_empty() {
            let (texts, why) = (
                count(statement.bans.len(), "text"),
                statement.reason.as_deref(),
            );
            self.facts.push((
                "bans",
                format!(
                    "{texts}, by {title}: {}",
                    why.unwrap_or("no reason is given")
                ),
            ));
        }
        if let Some(policy) = &statement.policy {
            let usable = gate::keys_of(policy, &project.verifier).into_values();
            let signers = Vec::from_iter(BTreeSet::from_iter(
                usable.map(|key| key.signer.to_string()),
            ));
            self.facts.push((
                "trusts",
                format!("{}, by the policy {title}", signers.join(", ")),
            ));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.records == 0 && self.changes.is_empty()
    }

    /// It has no words of a source's but its units' names, which the policy has too.
    pub fn message(&self) -> String {
        let own = self
            .facts
            .iter()
            .filter(|(heading, _)| ["live", "removed", "waits"].contains(heading));
        let lines = own.map(|(heading, text)| format!("{heading}: {}\n", visible(text)));
        let message = format!(
            "Update skills from their sources\n\n{}",
            String::from_iter(lines)
        );
        format!("{}\n", message.trim_end())
    }

    pub fn sheet(self) -> Sheet {
        let mut sheet = Sheet::of_update(Changes::of_units(self.changes));
        for (heading, text) in self.facts {
            match heading {
                "bans" | "trusts" | "removed" => sheet.warning(heading, text),
                _ => sheet.fact(heading, text),
            };
        }
        sheet
    }
}

/// What a new text is compared with. A client may hold any release of a plugin, the new one too. So
/// only those pieces count that are as they are live here, and the rest is shown in full.
fn live_text(
    project: &Project,
    verdict: &Verdict,
    files: &dyn Snapshot,
    link: &Link,
) -> Result<Content> {
    let Some(own) = verdict.trust.as_ref().filter(|_| link.followed.is_plugin()) else {
        return verdict.layout.content(link.followed.unit, files);
    };
    let placed = Placed::of(project, verdict, files, link)?;
    let pieces = link.pieces().filter_map(|piece| {
        let live = link.wanted(piece, own, project.now).ok()?;
        placed.text_with(piece, live.digest)
    });
    let text = Content::union(&Vec::from_iter(pieces));
    Ok(as_it_lies_here(link.followed, &text))
}

/// Under the paths that it will have here.
fn waiting_text(
    link: &Link,
    piece: &Unit,
    id: format::StatementId,
    files: &dyn Snapshot,
    plugins: &Content,
) -> Result<Content> {
    if link.followed.is_plugin() {
        return Ok(plugins.within(&Unit::Path(link.followed.here(piece.path()))));
    }
    let text = waiting::read(files, link.name, piece, link.source.digest(id, piece))?;
    Ok(as_it_lies_here(link.followed, &text.unwrap_or_default()))
}

//! The words for what a source has brought, and for the units that follow one.

use base::error::Result;
use base::text::{moment, quote};
use format::{Digest, INSTALLED, Record, RepoPath, Source, StatementId, Time, Unit};
use gate::{MERGE_WITHIN, Violation};
use ledger::Flaw;

use super::Adviser;
use super::commands::sign_command;
use crate::texts::lost_of_source;
use crate::{Finding, Rule};

const UPDATE: &str = "skill-patch update --commit";
const START_AGAIN: &str = "drop this branch's updates, and on the default branch run";

/// The way out for a followed unit whose text nobody can keep.
pub fn drop_help(unit: &Unit) -> String {
    let unit = quote(unit.path());
    format!("or stop following it, and keep none of it: skill-patch drop {unit} --delete")
}

fn is_plugin(unit: &Unit) -> bool {
    unit.path().is_within(INSTALLED)
}

impl<'a> Adviser<'a> {
    pub(super) fn source(self, name: &str, violation: &Violation) -> Result<Finding> {
        let folder = Source::folder(name);
        let (rule, what) = match violation {
            Violation::Lost(_) => (Rule::EvidenceAltered, "has lost a record, or a mark in one"),
            Violation::PinMissing { .. } => (Rule::EvidenceAltered, "lacks its pinned policy"),
            Violation::SecondRoot(_) => (Rule::UntrustedRoot, "has gained a second root"),
            Violation::ExpiredKey(_) => (Rule::BadSignature, "needs a key that has expired"),
            Violation::MarkedTooSoon(_) => (Rule::TooEarly, "has a mark that came too soon"),
            _ => (Rule::BadSignature, "needs a key that it has removed"),
        };
        let message = format!("the source {name} {what}");
        let finding = Finding::error(rule, &Unit::Path(folder.clone()), message).about([folder]);
        if rule != Rule::EvidenceAltered {
            return Ok(finding
                .help(format!("{START_AGAIN}: {UPDATE}"))
                .help(self.adding_afresh(name)));
        }
        let note = "what a source has brought stays for good, or old text could come back unseen";
        let mut finding = finding.notes([note.to_owned()]).help(format!(
            "bring it back, with the text that it made live: {UPDATE}"
        ));
        if let [lost] = &lost_of_source(name, violation, self.case.history)[..]
            && let Some(commit) = self.commit_with_record(&lost.path(), |found| found == lost)?
        {
            let restore = self.restore(&commit.short(), &[lost.path()]);
            finding = finding.help(format!("or, with no network: {restore}"));
        }
        Ok(finding)
    }

    fn adding_afresh(self, name: &str) -> String {
        format!(
            "or the Owner reads it anew: skill-patch add {}",
            quote(name)
        )
    }

    pub(super) fn bad_mark(self, id: StatementId) -> Finding {
        let message = format!("{} is marked as live, and may not be", self.title(id));
        Finding::error(Rule::BadSignature, &Unit::Policy, message)
            .help(format!("{START_AGAIN}: {UPDATE}"))
    }

    pub(super) fn old_arrival(self, path: &RepoPath, date: Time) -> Finding {
        let (date, days) = (moment(date), MERGE_WITHIN.num_days());
        let message = format!("{path} says that its text arrived on {date}, and it is new here");
        let note =
            format!("a wait counts from the merge, so a date may be {days} days old at most");
        Finding::error(Rule::TooEarly, &Unit::Path(path.to_owned()), message)
            .notes([note])
            .help(format!("renew the date: {UPDATE}"))
            .help(format!(
                "if that text is live already, {START_AGAIN}: {UPDATE}"
            ))
            .about([path.to_owned()])
    }

    pub(super) fn at_source(self, unit: &Unit, flaw: &Flaw) -> Finding {
        let source = self.source_of(unit).unwrap_or_default();
        let (rule, why, lead) = match flaw {
            Flaw::Banned(text) => return self.banned(unit, *text),
            Flaw::Waiting(_, until) => (
                Rule::TooEarly,
                format!("has text from {source} that waits until {}", moment(*until)),
                "from then on, make it live",
            ),
            Flaw::Unsigned => (
                Rule::Mismatch,
                format!("is not the text from {source} that is live here"),
                "if it is a newer release, take that in",
            ),
            _ => (
                Rule::BadSignature,
                format!("rests on an approval that {source} does not stand by"),
                "take in what has waited",
            ),
        };
        let finding = self.whole(rule, unit, format!("{unit} {why}"));
        let finding = finding.help(format!("{lead}: {UPDATE}"));
        // No signature here changes the copy that a client holds.
        match rule == Rule::Mismatch && is_plugin(unit) {
            true => finding,
            false => finding.help(self.adding_afresh(source)),
        }
    }

    pub(super) fn banned_by_source(self, unit: &Unit, source: &str, ban: &Record) -> Finding {
        let message = format!("{unit} has text that the source {source} revoked");
        let finding = self
            .whole(Rule::Revoked, unit, message)
            .notes(ban.statement.reason.clone());
        match self.source_of(unit) {
            // The ban has arrived, and all else is the client's to fetch.
            Some(_) if is_plugin(unit) => finding,
            Some(_) => finding.help(format!("take in what the source has now: {UPDATE}")),
            None => {
                let lead = "change or remove that text, and the Owner runs";
                finding.help(format!("{lead}: {}", sign_command(unit)))
            }
        }
    }

    /// Adds to a finding on an edit that the unit follows a source, and whether that has this text.
    pub(super) fn tell_of_source(self, finding: &mut Finding, found: Digest) {
        let links = self.verdict.links();
        let mut links = links
            .iter()
            .filter(|_| self.source_of(&finding.unit).is_some());
        let Some(link) = links.find(|link| *link.followed.unit == finding.unit) else {
            return;
        };
        let (source, whole) = (link.name, Unit::Path(link.followed.folder.to_owned()));
        let ready = link.source.waited_at(&whole, found, link.follower());
        finding
            .notes
            .push(match ready.filter(|ready| self.case.now < *ready) {
                Some(ready) => format!(
                    "it is text from {source} that waits until {}",
                    moment(ready)
                ),
                None => {
                    format!("it follows the source {source}, until the Owner signs an edit of it")
                }
            });
    }

    /// The name of the source that a unit follows.
    fn source_of(self, unit: &Unit) -> Option<&'a str> {
        self.trust()?.following(unit)?;
        Some(self.verdict.policy()?.source_of(unit)?.0)
    }
}

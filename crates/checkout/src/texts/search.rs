//! The search for a text: in the files, along the proposals' diffs, and through the history.

use std::collections::HashMap;
use std::sync::Arc;

use base::error::Result;
use base::limits;
use format::diff::Diff;
use format::{Change, Content, Digest, File, Proposal, Record, StatementId, Unit};
use gate::{Snapshot, Verdict, Violation};
use git::{CommitId, Repo};
use ledger::{Ids, Loss};

/// The places where a text may be.
#[derive(Clone, Copy)]
pub struct Texts<'a> {
    pub repo: Option<&'a Repo>,
    /// The files that were judged. Their proposals' diffs lead from one text to the next.
    pub files: &'a dyn Snapshot,
    pub verdict: &'a Verdict,
    /// The commits whose history is searched, the likeliest first.
    pub tips: &'a [CommitId],
}

/// The versions of one unit that are at hand, by their digests.
type Known = HashMap<Digest, Content>;

impl Texts<'_> {
    /// The files of a unit that have a digest.
    pub fn find(self, unit: &Unit, digest: Digest) -> Result<Option<Content>> {
        self.find_also_in(unit, digest, &[])
    }

    /// The same, with more files to look in before the history is searched.
    pub fn find_also_in(
        self,
        unit: &Unit,
        digest: Digest,
        more: &[&dyn Snapshot],
    ) -> Result<Option<Content>> {
        let mut known = Known::from([(Digest::ABSENT, Content::default())]);
        if *unit == Unit::Policy {
            let records = self.verdict.records.all();
            for policy in records.filter_map(|record| record.statement.policy.as_ref()) {
                learn(&mut known, unit, policy.files().clone());
            }
        }
        self.learn_from(self.files, &mut known, unit)?;
        for tip in self.tips.iter().take(2) {
            if let (Some(repo), false) = (self.repo, known.contains_key(&digest)) {
                self.learn_from(&repo.tree_of(Some(*tip))?, &mut known, unit)?;
            }
        }
        self.follow_diffs(&mut known, unit, digest)?;
        if let Some(text) = whole_text(&known, digest) {
            return Ok(Some(text));
        }
        for files in more {
            self.learn_from(*files, &mut known, unit)?;
        }
        self.search_history(&mut known, unit, digest)?;
        self.follow_diffs(&mut known, unit, digest)?;
        Ok(whole_text(&known, digest))
    }

    /// The first commit that holds the file which a record's statement names, and that file.
    pub fn proposal_of(self, record: &Record) -> Result<Option<(CommitId, Vec<u8>)>> {
        let Some(repo) = self.repo.filter(|_| !self.tips.is_empty()) else {
            return Ok(None);
        };
        let path = record.name().text_path();
        for commit in repo.commits(self.tips, &[], &[&path])?.into_iter().rev() {
            let files = repo.tree_of(Some(commit))?;
            if let Some(entry) = files.entry(&path)?
                && let Some(bytes) = files.small_file(&path, &entry, limits::PROPOSAL_BYTES)?
                && Proposal::is_of(&bytes, record.id, &record.statement)
            {
                return Ok(Some((commit, bytes)));
            }
        }
        Ok(None)
    }

    /// A commit that holds a unit with this digest.
    pub fn commit_with(self, unit: &Unit, digest: Digest) -> Result<Option<CommitId>> {
        self.search_history(&mut Known::new(), unit, digest)
    }

    fn search_history(
        self,
        known: &mut Known,
        unit: &Unit,
        digest: Digest,
    ) -> Result<Option<CommitId>> {
        let Some(repo) = self.repo.filter(|_| !self.tips.is_empty()) else {
            return Ok(None);
        };
        for tip in self.tips.iter().take(2) {
            if self.learn_from(&repo.tree_of(Some(*tip))?, known, unit)? == digest {
                return Ok(Some(*tip));
            }
        }
        for commit in repo.commits(self.tips, &[], &unit.roots())? {
            if self.learn_from(&repo.tree_of(Some(commit))?, known, unit)? == digest {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Notes a unit as some files have it, and returns its digest.
    fn learn_from(self, files: &dyn Snapshot, known: &mut Known, unit: &Unit) -> Result<Digest> {
        Ok(learn(known, unit, version_in(files, unit, self.verdict)?))
    }

    /// Applies and undoes the diffs of the unit's proposals, from each text that is at hand.
    fn follow_diffs(self, known: &mut Known, unit: &Unit, wanted: Digest) -> Result<()> {
        let records = self.verdict.records.all();
        let steps =
            records.filter_map(|record| Some((record, record.statement.changes.get(unit)?)));
        let mut steps = Vec::from_iter(steps);
        // The newest come first, since most searches are for a recent text.
        steps.sort_by_key(|(record, _)| std::cmp::Reverse(record.statement.made));
        while !known.contains_key(&wanted) {
            let count = steps.len();
            let mut untried = Vec::new();
            for (record, change) in steps {
                if known.contains_key(&wanted) || !self.take_step(known, unit, record, change)? {
                    untried.push((record, change));
                }
            }
            if untried.len() == count {
                break;
            }
            // A chain is then followed to its end, whichever way it runs.
            untried.reverse();
            steps = untried;
        }
        Ok(())
    }

    /// Returns whether either end of the step was at hand.
    fn take_step(
        self,
        known: &mut Known,
        unit: &Unit,
        record: &Record,
        change: &Change,
    ) -> Result<bool> {
        let records = &self.verdict.records.by_id;
        let replaced = change.replaces.iter().filter_map(|id| records.get(id));
        let mut starts = Vec::from_iter(
            replaced.filter_map(|old| Some(old.statement.changes.get(unit)?.digest)),
        );
        if starts.is_empty() {
            starts.push(Digest::ABSENT);
        }
        let after = known.get(&change.digest).cloned();
        let before = Vec::from_iter(starts.iter().filter_map(|start| known.get(start).cloned()));
        if after.is_none() && before.is_empty() {
            return Ok(false);
        }
        if after.is_some() && before.len() == starts.len() {
            return Ok(true);
        }
        let Some(diff) = self.diff_of(record, unit)? else {
            return Ok(true);
        };
        // Where no head was good, the diff shows the whole text.
        let nothing = Content::default();
        let applied = before.iter().chain([&nothing]).map(|text| diff.apply(text));
        for text in applied
            .chain(after.map(|text| diff.unapply(&text)))
            .flatten()
        {
            learn(known, unit, text);
        }
        Ok(known.contains_key(&change.digest)
            && starts.iter().any(|start| known.contains_key(start)))
    }

    fn diff_of(self, record: &Record, unit: &Unit) -> Result<Option<Diff>> {
        let path = record.name().text_path();
        let bytes = match (&record.signed_file, self.files.entry(&path)?) {
            (Some(file), _) => Some(file.bytes.clone()),
            (None, Some(entry)) => self
                .files
                .small_file(&path, &entry, limits::PROPOSAL_BYTES)?,
            (None, None) => None,
        };
        let proposal = bytes.and_then(|bytes| Proposal::parse(record.name(), bytes).ok());
        Ok(proposal.map(|proposal| Diff::within(&proposal.diff.by_path(), unit)))
    }
}

/// A unit as some files have it. A file that is too large to read is known by no hash.
fn version_in(files: &dyn Snapshot, unit: &Unit, verdict: &Verdict) -> Result<Content> {
    // A unit that is no longer guarded has no files under the layout.
    let entries = if verdict.layout.judges(unit.path()) || *unit == Unit::Policy {
        verdict.layout.entries(unit, files)?
    } else {
        files.list(unit.path())?
    };
    let mut content = Content::default();
    for (path, entry) in entries {
        let file = if files.size(&path, &entry)? > limits::FILE_BYTES as u64 {
            File::named_by(entry.mode, Digest::ABSENT)
        } else {
            files.file(&path, &entry)?
        };
        content.files.insert(path, file);
    }
    Ok(content)
}

fn learn(known: &mut Known, unit: &Unit, text: Content) -> Digest {
    let digest = text.digest_as(unit);
    if known.get(&digest).is_none_or(|old| !old.is_whole()) {
        known.insert(digest, text);
    }
    digest
}

/// A text with the bytes of all its files. A diff names a binary file by its hash, and another
/// version of the unit may hold its bytes.
fn whole_text(known: &Known, digest: Digest) -> Option<Content> {
    let mut text = known.get(&digest)?.clone();
    for file in text.files.values_mut().filter(|file| file.bytes.is_none()) {
        let others = known.values().flat_map(|other| other.files.values());
        let mut same = others.filter(|other| other.digest == file.digest);
        file.bytes = same.find_map(|other| other.bytes.clone());
    }
    text.is_whole().then_some(text)
}

/// The digest of a unit's one head, which need not be good. `None` with no root, or in a dispute.
pub fn head_digest(verdict: &Verdict, unit: &Unit) -> Option<Digest> {
    if *unit == Unit::Policy {
        return Some(verdict.policy()?.files().digest_as(unit));
    }
    let trust = verdict.trust.as_ref()?;
    match Vec::from_iter(trust.heads().get(unit).into_iter().flatten())[..] {
        [] => Some(Digest::ABSENT),
        [head] => Some(trust.change(*head, unit)?.digest),
        _ => None,
    }
}

/// The version of a record that has the most. Of equals it is the first.
pub fn fullest(versions: &[Arc<Record>], id: StatementId) -> Option<&Record> {
    let own = versions.iter().rev().filter(|record| record.id == id);
    let fullest = own.max_by_key(|record| {
        let on_file = record
            .signed_file
            .as_ref()
            .map_or(0, |file| file.signatures.len());
        let signatures = record.signatures.len() + on_file;
        (record.live_arrivals(), record.is_promoted, signatures)
    });
    fullest.map(AsRef::as_ref)
}

/// The versions in the history that mend a violation of a source's: one record, or all of them
/// where even its pinned policy is gone.
pub fn lost_of_source(name: &str, violation: &Violation, history: &[Arc<Record>]) -> Vec<Record> {
    let mut all = all_of_source(name, history);
    all.retain(|record| match violation {
        Violation::Lost(Loss::Statement(id) | Loss::Mark(id)) => record.id == *id,
        other => matches!(other, Violation::PinMissing { .. }),
    });
    all
}

/// The fullest version of each of a source's records in a history.
pub fn all_of_source(name: &str, history: &[Arc<Record>]) -> Vec<Record> {
    let mut own = history.to_vec();
    own.retain(|record| record.source.as_deref() == Some(name));
    let ids = Ids::from_iter(own.iter().map(|record| record.id));
    let versions = ids.into_iter().filter_map(|id| fullest(&own, id));
    versions.cloned().collect()
}

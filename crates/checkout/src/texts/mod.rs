//! Finding the text that has a digest. A statement names its text and does not hold it.
//!
//! Nothing that is found here is believed for where it was: only its digest counts.

mod lost;
mod project;

use std::collections::HashMap;

use base::error::Result;
use base::limits;
use format::diff::Diff;
use format::{Change, Content, Digest, File, Proposal, Record, Unit};
use gate::{Snapshot, Verdict};
use git::{CommitId, Repo};
pub(crate) use lost::fullest;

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

    fn find_also_in(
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
        learn(
            &mut known,
            unit,
            version_in(self.files, unit, self.verdict)?,
        );
        for tip in self.tips.iter().take(2) {
            if let (Some(repo), false) = (self.repo, known.contains_key(&digest)) {
                learn(
                    &mut known,
                    unit,
                    version_in(&repo.tree_of(Some(*tip))?, unit, self.verdict)?,
                );
            }
        }
        self.follow_diffs(&mut known, unit, digest)?;
        if !is_whole(&known, digest) {
            for files in more {
                learn(&mut known, unit, version_in(*files, unit, self.verdict)?);
            }
            self.search_history(&mut known, unit, digest)?;
            self.follow_diffs(&mut known, unit, digest)?;
        }
        Ok(known
            .get(&digest)
            .map(|text| filled(text, &known))
            .filter(Content::is_whole))
    }

    /// The text of a unit's one head. It is empty if there is no head, and `None` in a dispute or
    /// where the text is lost. The head need not be good.
    pub fn of_head(self, unit: &Unit) -> Result<Option<Content>> {
        self.head_digest(unit)
            .map_or(Ok(None), |digest| self.find(unit, digest))
    }

    pub fn head_digest(self, unit: &Unit) -> Option<Digest> {
        if *unit == Unit::Policy {
            return Some(self.verdict.policy()?.files().digest_as(unit));
        }
        let trust = self.verdict.trust.as_ref()?;
        match Vec::from_iter(trust.heads().get(unit).into_iter().flatten())[..] {
            [] => Some(Digest::ABSENT),
            [head] => Some(trust.change(*head, unit)?.digest),
            _ => None,
        }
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
        let holds = |commit: CommitId, known: &mut Known| -> Result<bool> {
            let text = version_in(&repo.tree_of(Some(commit))?, unit, self.verdict)?;
            Ok(learn(known, unit, text) == digest)
        };
        for tip in self.tips.iter().take(2) {
            if holds(*tip, known)? {
                return Ok(Some(*tip));
            }
        }
        for commit in repo.commits(self.tips, &[], &unit.roots())? {
            if holds(commit, known)? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }

    /// Applies and undoes the diffs of the unit's proposals, from each text that is at hand.
    fn follow_diffs(self, known: &mut Known, unit: &Unit, wanted: Digest) -> Result<()> {
        let mut steps = Vec::new();
        for record in self.verdict.records.all() {
            steps.extend(
                record
                    .statement
                    .changes
                    .get(unit)
                    .map(|change| (record, change)),
            );
        }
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

fn is_whole(known: &Known, digest: Digest) -> bool {
    known
        .get(&digest)
        .is_some_and(|text| filled(text, known).is_whole())
}

/// A diff names a binary file by its hash. Another version of the unit may hold its bytes.
fn filled(text: &Content, known: &Known) -> Content {
    let mut text = text.clone();
    for file in text.files.values_mut().filter(|file| file.bytes.is_none()) {
        let others = known.values().flat_map(|other| other.files.values());
        let mut same = others.filter(|other| other.digest == file.digest);
        file.bytes = same.find_map(|other| other.bytes.clone());
    }
    text
}

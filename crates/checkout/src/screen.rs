//! The scan and the size cap, applied to a change.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use base::error::Result;
use base::limits;
use format::diff::{Action, Sign};
use format::{
    Content, File, Mode, Proposal, ProposalName, RepoPath, SKILL_FILE, Settings, Unit, lfs,
};
use gate::{Class, Layout, Snapshot};
use scan::{Family, Finding, Rule, Severity, Version};

/// A scan finding in one file of a change.
#[derive(Clone, Debug)]
pub struct ScanHit {
    /// The file's path, or words for a text that is no file of the repository.
    pub path: String,
    pub finding: Finding,
    /// The signed text accepts it.
    pub accepted: bool,
}

impl ScanHit {
    pub fn blocks(&self) -> bool {
        self.finding.rule.severity() == Severity::Error && !self.accepted
    }

    /// What it is in text that the Owner reads and signs. There a quoted phrase is only a warning.
    pub fn in_signed_text(mut self) -> Self {
        if self.finding.is_quoted {
            self.finding.rule = Rule::Quoted;
        }
        self
    }

    /// `path:line:column`, or just the path for a hit on a file as a whole.
    pub fn place(&self) -> String {
        match self.finding {
            Finding { line: 0, .. } => self.path.clone(),
            Finding { line, column, .. } => format!("{}:{line}:{column}", self.path),
        }
    }

    /// `path:line:column: message [rule]`.
    pub fn describe(&self) -> String {
        let Finding { rule, message, .. } = &self.finding;
        format!("{}: {message} [{}]", self.place(), rule.id())
    }
}

/// Everything that a proposal adds: in its units' files, in its own prose, and in size.
/// `accepted` holds the ids of the rules that its signers accept.
pub fn screen(
    proposal: &Proposal,
    before: &Content,
    after: &Content,
    settings: &Settings,
    accepted: &BTreeSet<String>,
) -> Vec<ScanHit> {
    let mut own = scan::text(&proposal.prose);
    let (size, cap) = (lines_to_read(proposal, after), settings.max_diff_lines);
    if size > cap {
        let message = format!("the diff changes {size} lines; the cap is {cap}");
        own.push(Finding::whole_file(Rule::TooLarge, message));
    }
    let mut hits = screen_added(before, after);
    hits.extend(hits_in(&proposal.name.text_path(), own));
    for hit in &mut hits {
        hit.accepted = is_accepted(hit, accepted.iter());
    }
    hits.into_iter().map(ScanHit::in_signed_text).collect()
}

/// Deleting a whole unit leaves nothing to review line by line.
fn lines_to_read(proposal: &Proposal, after: &Content) -> usize {
    let patches = &proposal.diff.files;
    let deleted = patches
        .iter()
        .filter(|patch| matches!(patch.action, Action::Delete(_)));
    let mut ended = Vec::new();
    for patch in deleted.filter(|patch| patch.path.file_name() == SKILL_FILE) {
        let skill = Unit::Path(patch.path.parent().to_owned());
        ended.extend(after.within(&skill).is_empty().then_some(skill));
    }
    let kept = patches.iter().filter(|patch| {
        !after.is_empty() && !ended.iter().any(|skill| skill.contains(&patch.path))
    });
    let lines = kept
        .flat_map(|patch| &patch.hunks)
        .flat_map(|hunk| &hunk.lines);
    lines.filter(|line| line.sign != Sign::Context).count()
}

fn is_accepted<'a>(hit: &ScanHit, mut accepted: impl Iterator<Item = &'a String>) -> bool {
    let rule = hit.finding.rule;
    rule.is_acceptable() && accepted.any(|id| id == rule.id())
}

fn hits_in(path: &str, findings: Vec<Finding>) -> Vec<ScanHit> {
    let hits = findings.into_iter().map(|finding| ScanHit {
        path: path.to_owned(),
        finding,
        accepted: false,
    });
    hits.collect()
}

/// What a change adds to some files, with nothing accepted yet.
pub fn screen_added(before: &Content, after: &Content) -> Vec<ScanHit> {
    let mut hits = Vec::new();
    for (path, old, new) in before.changes(after) {
        let Some(new) = new else { continue };
        // Against a text that no review could show, all of the new one counts as added.
        let old = old.filter(|old| !old.is_too_long() || new.is_too_long());
        let mut found = match new.is_too_long() {
            true => scan::added_unread(path, old.map(version), version(new)),
            false => scan::added(path, old.map(version), version(new)),
        };
        if old.is_none() && is_moved_script(path, new, before, after) {
            found.retain(|finding| finding.rule != Rule::Script);
        }
        if new.bytes.as_deref().is_some_and(lfs::is_pointer) {
            let message = "it brings in a file from Git LFS, which is not shown or scanned";
            found.push(Finding::whole_file(Rule::Link, message));
        }
        if !new.mode.is_regular() {
            let target = new.text().unwrap_or_default();
            let message = format!("it brings in whatever is at {target}");
            found.push(Finding::whole_file(Rule::Link, message));
        }
        hits.extend(hits_in(path, found));
    }
    hits
}

/// Whether a new file is a script that the skill had under another name of the same kind.
fn is_moved_script(path: &RepoPath, file: &File, before: &Content, after: &Content) -> bool {
    let mut same = before.files.iter().filter(|(_, old)| *old == file);
    version(file).is_script(path)
        && same.any(|(old_path, old)| {
            ending(old_path) == ending(path) && after.files.get(old_path) != Some(old)
        })
}

fn ending(path: &RepoPath) -> Option<&OsStr> {
    Path::new(path.as_str()).extension()
}

fn version(file: &File) -> Version<'_> {
    Version {
        bytes: file.bytes.as_deref().unwrap_or_default(),
        executable: file.mode == Mode::Executable,
    }
}

/// Refuses hidden text that a write or a commit adds to a file which the policy's `scan` names.
pub(crate) fn hidden_text_added(
    path: &RepoPath,
    layout: &Layout,
    before: &dyn Snapshot,
    after: &dyn Snapshot,
) -> Result<Option<crate::Finding>> {
    let name = ProposalName::of_path(path).filter(|name| name.text_path() == path);
    let is_scanned = name.is_some() || layout.classify(path, Mode::Plain) == Class::Scanned;
    if !is_scanned || !layout.scan.matches(path) {
        return Ok(None);
    }
    let Some(entry) = after.entry(path)?.filter(|entry| entry.mode.is_regular()) else {
        return Ok(None);
    };
    let unit = Unit::Path(path.to_owned());
    let Some(new) = after.small_file(path, &entry, limits::FILE_BYTES)? else {
        let error = system::disk::too_large(path, limits::FILE_BYTES);
        let finding = crate::Finding::from_error(crate::Rule::Unreadable, &unit, error);
        return Ok(Some(finding));
    };
    let name = name.filter(|_| new.len() <= limits::PROPOSAL_BYTES);
    let hits = match name.map(|name| Proposal::parse(name, new.clone())) {
        Some(Ok(draft)) => hidden_text_in_draft(&draft),
        _ => {
            let old = match before.entry(path)? {
                Some(entry) => before.small_file(path, &entry, limits::FILE_BYTES)?,
                None => None,
            };
            hits_in(path, scan::hidden_added(path, old.as_deref(), &new))
        }
    };
    Ok(scan_finding(&unit, path, &hits).map(|finding| finding.about([path.to_owned()])))
}

/// A draft's diff may quote an old blemish in order to remove it, or accept a new one.
fn hidden_text_in_draft(draft: &Proposal) -> Vec<ScanHit> {
    let path = draft.name.text_path();
    let in_prose = scan::hidden_added(&path, None, draft.prose.as_bytes());
    let mut hits = hits_in(&path, in_prose);
    for file in &draft.diff.files {
        let [old, new] = [Sign::Added, Sign::Removed].map(|sign| file.side_without(sign));
        let mut found = scan::hidden_added(&file.path, Some(old.as_bytes()), new.as_bytes());
        // A few lines cannot show which language a file is in, so look-alikes wait for the signing.
        found.retain(|finding| finding.rule.family() == Family::Hidden);
        found.iter_mut().for_each(|finding| finding.line = 0);
        hits.extend(hits_in(&format!("{path}, in its diff"), found));
    }
    hits.retain(|hit| !is_accepted(hit, draft.header.accepted.iter().flatten()));
    hits
}

/// One finding for whatever blocks a scan.
fn scan_finding(unit: &Unit, subject: &str, hits: &[ScanHit]) -> Option<crate::Finding> {
    let blocking = Vec::from_iter(hits.iter().filter(|hit| hit.blocks()));
    let rule = blocking.first()?.finding.rule;
    let message = format!("{subject} fails the scan ({})", rule.family().reason_code());
    let finding = crate::Finding::error(crate::Rule::Scan, unit, message).help(rule.fix());
    Some(finding.notes(blocking.into_iter().map(ScanHit::describe)))
}

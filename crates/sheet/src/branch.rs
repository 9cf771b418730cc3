//! The review of a branch: what merging it would change, and what its proposals would change later.
//!
//! The first comes from the files alone, so no proposal can hide or undo any of it. It reads only
//! commits, so a CI job need not check the request out.

use std::collections::BTreeSet;

use base::error::Result;
use base::limits;
use checkout::Project;
use format::diff::Diff;
use format::{Content, Digest, FOLDER, Policy, Proposal, ProposalName, Settings, Unit};
use gate::{Entries, Layout, Overlay, Records, Snapshot, Units, units_in};
use git::{CommitId, Repo};
use owner::proposals::Store;

use crate::changes::{Changes, UnitChange};
use crate::lines::{Line, Sheet, Tone};
use crate::provenance::Provenance;
use crate::{facts, prose, summary};

impl Sheet {
    /// For `BASE...TIP`, signed or not. An empty side is HEAD.
    pub fn of_range(store: &Store, base: &str, tip: &str) -> Result<Self> {
        let project = store.project;
        let range = format!("{base}...{tip}");
        let repo = &project.repo;
        let (base, tip) = (commit_named(repo, base)?, commit_named(repo, tip)?);
        let (old, merged) = (repo.tree_of(Some(base))?, repo.merged(base, tip)?);

        let mut changes = Changes::of_units(between(project, &old, &*merged)?);
        let mut brought = Brought::default();
        let names = names_changed(&old, &*merged)?;
        let records = Records::read(&*merged)?;
        for name in &names {
            brought.add(store, name, &*merged, &records)?;
        }
        for (diff, later) in brought.changes {
            if !brought.held.contains(&diff) {
                changes.units.extend(later);
            }
        }
        if changes.units.is_empty() && brought.lines.is_empty() {
            let title = format!("{range} changes nothing that is protected");
            return Ok(Self::titled(title));
        }
        for hit in changes.hits_mut() {
            hit.accepted = hit.finding.rule.is_new_power();
        }

        let mut sheet = Self::titled(match changes.units.is_empty() {
            true => format!("{range} changes proposals"),
            false => format!("{range} changes {}", changes.subject()),
        });
        sheet.add_units(&changes);
        sheet.add_provenance(&Provenance::in_commit(project, &*merged, &changes)?);
        sheet.add_list("Its proposals", brought.lines, 2 * summary::OTHER_LINES);
        sheet.add_details(&changes);
        sheet.facts = facts::of_range(&changes, names.len());
        Ok(sheet)
    }
}

fn commit_named(repo: &Repo, name: &str) -> Result<CommitId> {
    repo.commit_named(if name.is_empty() { "HEAD" } else { name })
}

/// Each unit that differs. One that comes under guard, as the target of a new link does, is all new.
fn between(project: &Project, old: &dyn Snapshot, new: &dyn Snapshot) -> Result<Vec<UnitChange>> {
    let old_layout = Layout::of(&settings_in(old)?, old)?;
    let before = units_in(old, &old_layout, None)?;
    let mut after = units_in(new, &Layout::of(&settings_in(new)?, new)?, None)?;
    // A branch may take a file out of guard and change it, too.
    for (unit, found) in units_in(new, &old_layout, None)? {
        after.entry(unit).or_insert(found);
    }
    let mut changes = Vec::new();
    for unit in BTreeSet::from_iter(before.keys().chain(after.keys())) {
        let [was, is] = [&before, &after].map(|units| units.get(unit).map(|found| found.digest));
        if was != is {
            let (was, is) = (text_of(unit, &before, old)?, text_of(unit, &after, new)?);
            changes.push(UnitChange::between(project, unit, &was, &is));
        }
    }
    Ok(changes)
}

fn text_of(unit: &Unit, units: &Units, files: &dyn Snapshot) -> Result<Content> {
    let found = units.get(unit);
    found.map_or(Ok(Content::default()), |found| {
        files.content(&found.entries)
    })
}

/// Settings that cannot be understood count as the defaults. They are still in the diff.
fn settings_in(files: &dyn Snapshot) -> Result<Settings> {
    let bytes = match files.entry(Policy::SETTINGS)? {
        Some(entry) => files.small_file(Policy::SETTINGS, &entry, limits::SMALL_FILE_BYTES)?,
        None => None,
    };
    let settings = bytes.and_then(|bytes| Settings::parse(&bytes).ok());
    Ok(settings.unwrap_or_default())
}

/// The proposals of which a file comes, goes or changes.
fn names_changed(old: &dyn Snapshot, new: &dyn Snapshot) -> Result<BTreeSet<ProposalName>> {
    let (old, new) = (old.list(FOLDER)?, new.list(FOLDER)?);
    let paths = old.keys().chain(new.keys());
    let changed = paths.filter(|path| old.get(*path) != new.get(*path));
    Ok(BTreeSet::from_iter(
        changed.filter_map(|path| ProposalName::of_path(path)),
    ))
}

/// What a branch's proposals say, and the changes of theirs that its files do not hold yet.
#[derive(Default)]
struct Brought {
    lines: Vec<Line>,
    /// With the hash of their diff. A waiver has that of the proposal which it replaces.
    changes: Vec<(Digest, Vec<UnitChange>)>,
    /// The hashes of the diffs whose results the files hold.
    held: BTreeSet<Digest>,
}

impl Brought {
    fn add(
        &mut self,
        store: &Store,
        name: &ProposalName,
        files: &dyn Snapshot,
        records: &Records,
    ) -> Result<()> {
        let path = name.text_path();
        let heading = Line::of(Tone::Bold, format!("  {}  ", name.id()));
        let Some(entry) = files.entry(&path)? else {
            let gone = format!("{path} is gone");
            self.lines.push(heading.and(Tone::Warning, gone));
            return Ok(());
        };
        // A link or an oversized file is refused as an empty one is.
        let bytes = files.small_file(&path, &entry, limits::PROPOSAL_BYTES)?;
        let proposal = match Proposal::parse(name.clone(), bytes.unwrap_or_default()) {
            Ok(proposal) => proposal,
            Err(error) => {
                self.lines.push(heading.and(Tone::Bad, error.message));
                return Ok(());
            }
        };
        let record = proposal.statement().and_then(|id| records.by_id.get(&id));
        let record = record.filter(|record| record.name() == *name);
        let (kind, label) = match record {
            Some(_) => ("has a record", format!("by {}", name.id())),
            None => ("is a draft", format!("if signed, by {}", name.id())),
        };
        self.lines.push(heading.and(Tone::Plain, kind));
        self.lines.extend(prose::quoted(&proposal, &[]));
        for mut term in record
            .iter()
            .flat_map(|record| facts::terms(store, &record.statement))
        {
            term.0.insert(0, (Tone::Plain, "    ".to_owned()));
            self.lines.push(term);
        }

        // Whatever its record says, a diff is left out only if the files hold its result.
        let touched = touched_by(&proposal.diff, files)?;
        let is_in_force =
            record.is_some_and(|record| record.is_promoted || record.statement.ready.is_none());
        if is_in_force && proposal.diff.unapply(&touched).is_ok() {
            self.held.insert(proposal.sha);
        } else if self.changes.iter().all(|(diff, _)| *diff != proposal.sha) {
            let changes = made_by(store.project, &proposal.diff, &touched, files)?.into_iter();
            let labelled = changes.map(|change| change.labelled(&label));
            self.changes.push((proposal.sha, labelled.collect()));
        }
        Ok(())
    }
}

/// The files that a diff names, as far as they are there.
fn touched_by(diff: &Diff, files: &dyn Snapshot) -> Result<Content> {
    let mut entries = Entries::new();
    for path in diff.paths() {
        entries.extend(files.entry(path)?.map(|entry| (path.to_owned(), entry)));
    }
    files.content(&entries)
}

/// What a diff would change. Where it does not apply, or lies in no unit, it is shown as it stands.
fn made_by(
    project: &Project,
    diff: &Diff,
    touched: &Content,
    files: &dyn Snapshot,
) -> Result<Vec<UnitChange>> {
    let mut changes = match diff.apply(touched) {
        Ok(after) if after.is_whole() => {
            between(project, files, &Overlay::changed(files, touched, &after))?
        }
        _ => Vec::new(),
    };
    let mut rest = diff.files.clone();
    rest.retain(|patch| !changes.iter().any(|shown| shown.unit.contains(&patch.path)));
    for patch in rest {
        let unit = Unit::Path(patch.path.clone());
        changes.push(UnitChange::as_stated(&unit, Diff { files: vec![patch] }));
    }
    Ok(changes)
}

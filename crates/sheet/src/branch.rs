//! The review of a branch: what merging it would change, and what its proposals would change later.
//!
//! The first comes from the files alone, so no proposal can hide or undo any of it. It reads only
//! commits, so a CI job need not check the request out.

use std::collections::BTreeSet;

use base::error::Result;
use base::limits;
use checkout::Project;
use format::diff::Diff;
use format::{
    BeforeAndAfter, Content, Digest, FOLDER, Policy, Proposal, ProposalName, Settings, Unit,
};
use gate::{Layout, Overlay, Records, Snapshot, Units, units_in};

use crate::{Changes, Line, Sheet, Tone, UnitChange, facts, prose, summary};
use owner::proposals::Store;

impl Sheet {
    /// For `BASE...TIP`, signed or not. An empty side is HEAD.
    pub fn of_range(store: &Store, base: &str, tip: &str) -> Result<Self> {
        let project = store.project;
        let range = format!("{base}...{tip}");
        let [base, tip] = [base, tip].map(|name| {
            project
                .repo
                .commit_named(if name.is_empty() { "HEAD" } else { name })
        });
        let (base, tip) = (base?, tip?);
        let old = project.repo.tree_of(Some(base))?;
        let merged = project.repo.merged(base, tip)?;

        let mut changes = Changes {
            units: between(project, &old, &*merged)?,
            other_hits: Vec::new(),
        };
        let mut brought = Brought::default();
        let names = names_changed(&old, &*merged)?;
        let records = Records::read(&*merged)?;
        for name in &names {
            brought.add(store, name, &*merged, &records)?;
        }
        let later = brought
            .changes
            .into_iter()
            .filter(|(diff, _)| !brought.held.contains(diff));
        changes.units.extend(later.flat_map(|(_, own)| own));
        if changes.units.is_empty() && brought.lines.is_empty() {
            return Ok(Self::titled(format!(
                "{range} changes nothing that is protected"
            )));
        }
        for hit in changes.hits_mut() {
            hit.accepted = hit.finding.rule.is_new_power();
        }

        let mut sheet = Self::titled(match changes.units.is_empty() {
            true => format!("{range} changes proposals"),
            false => format!("{range} changes {}", changes.subject()),
        });
        sheet.add_units(&changes);
        sheet.add_list("Its proposals", brought.lines, 2 * summary::OTHER_LINES);
        sheet.add_details(&changes);
        sheet.facts = facts::of_range(&changes, names.len());
        Ok(sheet)
    }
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
        let digest_in = |units: &Units| units.get(unit).map(|found| found.digest);
        if digest_in(&before) != digest_in(&after) {
            let contents = BeforeAndAfter {
                before: content_of(unit, &before, old)?,
                after: content_of(unit, &after, new)?,
            };
            changes.push(UnitChange::between(project, unit, &contents));
        }
    }
    Ok(changes)
}

fn content_of(unit: &Unit, units: &Units, files: &dyn Snapshot) -> Result<Content> {
    units.get(unit).map_or(Ok(Content::default()), |found| {
        files.content(&found.entries)
    })
}

/// Settings that cannot be understood count as the defaults. They are still in the diff.
fn settings_in(files: &dyn Snapshot) -> Result<Settings> {
    let bytes = match files.entry(Policy::SETTINGS)? {
        Some(entry) => files.small_file(Policy::SETTINGS, &entry, limits::SMALL_FILE_BYTES)?,
        None => None,
    };
    Ok(bytes
        .and_then(|bytes| Settings::parse(&bytes).ok())
        .unwrap_or_default())
}

/// The proposals of which a file comes, goes or changes.
fn names_changed(old: &dyn Snapshot, new: &dyn Snapshot) -> Result<BTreeSet<ProposalName>> {
    let (old, new) = (old.list(FOLDER)?, new.list(FOLDER)?);
    let changed = old
        .keys()
        .chain(new.keys())
        .filter(|path| old.get(*path) != new.get(*path));
    Ok(changed
        .filter_map(|path| ProposalName::of_path(path))
        .collect())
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
        let bytes = match files.entry(&path)? {
            Some(entry) => files.small_file(&path, &entry, limits::PROPOSAL_BYTES)?,
            None => {
                self.lines
                    .push(heading.and(Tone::Warning, format!("{path} is gone")));
                return Ok(());
            }
        };
        let proposal = match Proposal::parse(name.clone(), bytes.unwrap_or_default()) {
            Ok(proposal) => proposal,
            Err(error) => {
                self.lines.push(heading.and(Tone::Bad, error.message));
                return Ok(());
            }
        };
        let record = proposal
            .statement()
            .and_then(|id| records.by_id.get(&id))
            .filter(|record| record.name() == *name);
        let kind = if record.is_some() {
            "has a record"
        } else {
            "is a draft"
        };
        self.lines.push(heading.and(Tone::Plain, kind));
        self.lines.extend(
            prose::lines_of(&proposal, &[])
                .into_iter()
                .map(Line::quoted),
        );
        for Line(pieces) in record
            .into_iter()
            .flat_map(|record| facts::terms(store, &record.statement))
        {
            self.lines.push(Line(
                [vec![(Tone::Plain, "    ".to_owned())], pieces].concat(),
            ));
        }

        // Whatever its record says, a diff is left out only if the files hold its result.
        let touched = Content::from_iter(
            proposal
                .diff
                .paths()
                .filter_map(|path| {
                    let entry = files.entry(path).transpose()?;
                    Some(entry.and_then(|entry| Ok((path.to_owned(), files.file(path, &entry)?))))
                })
                .collect::<Result<Vec<_>>>()?,
        );
        let is_in_force =
            record.is_some_and(|record| record.is_promoted || record.statement.ready.is_none());
        if is_in_force && proposal.diff.unapply(&touched).is_ok() {
            self.held.insert(proposal.sha);
            return Ok(());
        }
        if self.changes.iter().any(|(diff, _)| *diff == proposal.sha) {
            return Ok(());
        }
        let label = format!(
            "{} {}",
            if record.is_some() {
                "by"
            } else {
                "if signed, by"
            },
            name.id()
        );
        let changes = match proposal.diff.apply(&touched) {
            Ok(after) if after.is_whole() => between(
                store.project,
                files,
                &Overlay::changed(files, &touched, &after),
            )?,
            _ => Vec::new(),
        };
        let mut rest = proposal.diff.clone();
        rest.files.retain(|patch| {
            !changes
                .iter()
                .any(|change| change.unit.contains(&patch.path))
        });
        let stated = rest.files.into_iter().map(|patch| {
            UnitChange::as_stated(&Unit::Path(patch.path.clone()), Diff { files: vec![patch] })
        });
        let all = changes
            .into_iter()
            .chain(stated)
            .map(|change| change.labelled(&label));
        self.changes.push((proposal.sha, all.collect()));
        Ok(())
    }
}

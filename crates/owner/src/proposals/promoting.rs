//! Making a waiting proposal live, and committing that. The signatures are given, so anyone may.

use base::error::{Error, Result};
use base::text::{count, visible};
use checkout::{Finding, Project};
use format::{BeforeAndAfter, Content, FOLDER, Mode, ProposalName, Record, TRAILER, Unit};
use gate::{Overlay, Snapshot, Violation};
use system::disk::Batch;

use super::{Dossier, Store};
use crate::staging::{self, Committed, Writes};

/// Writes a proposal's text, and then its mark. Cut short anywhere, running it again finishes it.
/// The text is the one that was signed, and never comes from a shadow file.
pub fn promote(store: &Store, dossier: &Dossier) -> Result<()> {
    let project = store.project;
    dossier.require_shadow()?;
    if let Some(earlier) = dossier.built_on.first() {
        return Err(Error::refused(format!(
            "{} builds on {earlier}, which is not live yet",
            dossier.handle
        ))
        .help("promote them in order: skill-patch promote --ready"));
    }
    let signed = dossier.require_sound(project)?;
    let Some(record) = &dossier.stored.record else {
        return Err(dossier.too_few_signatures());
    };
    let marked = Record {
        is_promoted: true,
        ..record.clone()
    };
    let found = files_to_replace(project, dossier, signed)?;
    require_approved(project, &marked, &found, &signed.after)?;

    let mut batch = Batch::new(&project.site.root);
    let mut changes = found.changes(&signed.after);
    // A file must go before a folder of the same name can come.
    changes.sort_by_key(|(_, _, new)| new.is_some());
    for (path, _, new) in &changes {
        batch.set(path, *new);
    }
    batch.write(&marked.name().record_path(), &marked.to_bytes());
    batch.commit()?;
    let written = signed
        .after
        .only(|path, file| signed.before.files.get(path) != Some(file));
    let writes = changes
        .iter()
        .map(|(path, _, new)| ((*path).to_owned(), new.cloned()));
    staging::tell_git(project, &writes.collect())?;
    project.remember_written(&dossier.stored.proposal, written);
    dossier.remove_shadows(project)?;
    dossier.log_applied(project, false)
}

/// The units' files on the disk. Each must be its old self or its new one, so that nobody's edit
/// is overwritten.
fn files_to_replace(
    project: &Project,
    dossier: &Dossier,
    signed: &BeforeAndAfter,
) -> Result<Content> {
    let live = project.live()?;
    let mut all = Content::default();
    for unit in &dossier.stored.units {
        live.require_whole(unit)?;
        let found = files_at(project, unit, &signed.after)?;
        let after = signed.after.within(unit);
        let changes = found.changes(&after).into_iter();
        let edits = changes.filter(|(path, found, _)| *found != signed.before.files.get(*path));
        let edited = Vec::from_iter(edits.map(|(path, ..)| path.to_owned()));
        if !edited.is_empty() {
            let message = format!(
                "{unit} has unsigned edits that promoting {} would overwrite",
                dossier.id()
            );
            let findings = project.findings()?.into_iter();
            let own = findings.filter(|finding| finding.is_error() && finding.unit == *unit);
            return Err(Error {
                notes: edited.iter().map(ToString::to_string).collect(),
                help: own.flat_map(|finding| finding.to_error().help).collect(),
                ..Error::refused(message)
            }
            .help("then promote it again"));
        }
        all.files.extend(found.files);
    }
    Ok(all)
}

/// A unit's files, with those that are not guarded until a promotion's link or pattern is live.
fn files_at(project: &Project, unit: &Unit, after: &Content) -> Result<Content> {
    let live = project.live()?;
    let mut entries = project.layout().entries(unit, &live)?;
    for path in after.within(unit).files.into_keys() {
        entries.extend(live.entry(&path)?.map(|entry| (path, entry)));
    }
    live.content(&entries)
}

/// Asks the gate before anything is written, so that what goes live can also be committed.
fn require_approved(
    project: &Project,
    marked: &Record,
    found: &Content,
    after: &Content,
) -> Result<()> {
    let mut result = Overlay::changed(project.live()?, found, after);
    result.write(
        &marked.name().record_path(),
        Mode::Plain,
        &marked.to_bytes(),
    );
    let mut verdict = project.judge(&result)?;
    let earlier = &project.verdict()?.violations;
    verdict
        .violations
        .retain(|violation| stops_promotion(violation, marked, earlier));
    if verdict.violations.is_empty() {
        return Ok(());
    }
    let findings = project.findings_of(&verdict, &result)?;
    let error = findings
        .iter()
        .find(|finding| finding.is_error())
        .map(Finding::to_error);
    let error = error
        .unwrap_or_else(|| Error::refused(format!("{} would not be approved", marked.name().id())));
    Err(error.help("see what is wrong: skill-patch status"))
}

/// A promotion answers for its own units, and for whatever else it makes worse.
fn stops_promotion(violation: &Violation, marked: &Record, earlier: &[Violation]) -> bool {
    let is_own = matches!(violation, Violation::Unit { unit, .. } if marked.statement.changes.contains_key(unit));
    is_own || !earlier.contains(violation)
}

/// The commit of a proposal that is live. Earlier ones of its units that are not committed yet are
/// part of it, since it would not count without them.
pub struct Promotion {
    pub message: String,
    /// What differs from HEAD.
    pub files: Writes,
    names: Vec<ProposalName>,
}

impl Promotion {
    /// `is_result` says which other files of the proposals' folder go along.
    pub fn of(store: &Store, dossier: &Dossier, is_result: impl Fn(&str) -> bool) -> Result<Self> {
        let project = store.project;
        let (live, head) = (project.live()?, project.repo.tree_of(project.head)?);
        let records = uncommitted_with(store, dossier)?;
        let mut files = Writes::new();
        for unit in records
            .iter()
            .flat_map(|record| store.changed_by(&record.statement))
        {
            let committed = project.layout().content(&unit, &head)?;
            // The approved text, so that an edit made since does not ride along.
            let approved = store.base(&unit)?;
            let changes = committed.changes(&approved).into_iter();
            files.extend(changes.map(|(path, _, new)| (path.to_owned(), new.cloned())));
        }
        let names = Vec::from_iter(records.iter().map(|record| record.name()));
        for (path, entry) in live.list(FOLDER)? {
            let is_own = ProposalName::of_path(&path).is_some_and(|name| names.contains(&name));
            let is_due = is_own
                || is_result(path.file_name())
                || path.file_name() == ".gitattributes" && !head.has(&path)?;
            if is_due && head.entry(&path)?.as_ref() != Some(&entry) {
                let file = live.file(&path, &entry)?;
                files.insert(path, Some(file));
            }
        }
        // The ceremony replaces the file of a draft that it signs.
        for path in head.list(FOLDER)?.into_keys() {
            let is_replaced = ProposalName::of_path(&path).is_some_and(|name| {
                names.iter().any(|own| own.id() == name.id()) && !store.names().contains(&name)
            });
            if is_replaced
                && !head.has(
                    &ProposalName::of_path(&path)
                        .unwrap_or_default()
                        .record_path(),
                )?
            {
                files.insert(path, None);
            }
        }
        let message = message_for(store, &records, &dossier.stored.units);
        Ok(Self {
            message,
            files,
            names,
        })
    }

    /// Whether HEAD still lacks the proposal's record as it is now.
    pub fn is_due(&self) -> bool {
        !self.names.is_empty()
    }

    /// Returns whether it has committed. During a merge the files are only staged.
    pub fn commit(&self, project: &Project) -> Result<bool> {
        let live = project.live()?;
        let mut written = Writes::new();
        for (path, file) in self
            .files
            .iter()
            .filter(|(path, _)| !path.is_within(FOLDER))
        {
            let found = live.entry(path)?.map(|entry| live.file(path, &entry));
            if found.transpose()? == *file {
                written.insert(path.clone(), file.clone());
            }
        }
        let is_committed =
            staging::commit_promotion(project, &self.files, &written, &self.message)?
                == Committed::Yes;
        for name in self.names.iter().filter(|_| is_committed) {
            project.forget_written(name);
        }
        Ok(is_committed)
    }
}

/// A proposal's record, and each that it needs and that HEAD does not have as it is now: what it
/// replaces, the policy, and so on. The oldest comes first.
fn uncommitted_with<'a>(store: &Store<'a>, dossier: &Dossier) -> Result<Vec<&'a Record>> {
    let (live, head) = (
        store.project.live()?,
        store.project.repo.tree_of(store.project.head)?,
    );
    let mut found: Vec<&Record> = Vec::new();
    let mut next = Vec::from_iter(dossier.stored.record.iter().map(|record| record.id));
    while let Some(id) = next.pop() {
        let Some(record) = store
            .record(id)
            .filter(|_| found.iter().all(|known| known.id != id))
        else {
            continue;
        };
        let path = record.name().record_path();
        if live.entry(&path)? != head.entry(&path)? {
            next.extend(record.statement.replaced().map(|(_, old)| old));
            next.extend(&record.statement.under);
            // The text that is committed is that of each unit's head, which may be a later one.
            next.extend(
                record
                    .statement
                    .changes
                    .keys()
                    .flat_map(|unit| store.heads(unit)),
            );
            found.push(record);
        }
    }
    found.sort_by_key(|record| record.statement.name.id());
    Ok(found)
}

fn message_for(store: &Store, records: &[&Record], units: &[Unit]) -> String {
    let is_live = |record: &&&Record| {
        store
            .trust
            .is_some_and(|trust| trust.is_in_force(record.id))
    };
    let live = records
        .iter()
        .filter(is_live)
        .filter(|record| !record.statement.is_root());
    let numbers = Vec::from_iter(
        live.clone()
            .map(|record| record.statement.name.id().to_string()),
    );
    let trailers: String = live
        .map(|record| format!("{TRAILER}: {}\n", record.statement.diff))
        .collect();
    let first = visible(units.first().map_or("", Unit::slug));
    let subject = match units.len() {
        0 | 1 => first.into_owned(),
        all => format!("{first} and {}", count(all - 1, "other")),
    };
    format!("Promote {} to {subject}\n\n{trailers}", numbers.join(", "))
}

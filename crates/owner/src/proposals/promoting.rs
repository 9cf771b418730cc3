//! Making a waiting proposal live. The signatures are given, so anyone may.

use base::error::{Error, Result};
use checkout::{Finding, Project};
use format::{BeforeAndAfter, Content, Mode, Record, Unit};
use gate::{Overlay, Snapshot, Violation};
use system::disk::Batch;

use super::dossier::Dossier;
use super::in_place;
use crate::staging;

/// A proposal in shadow that has waited, and has the results that the policy asks for.
pub struct Due<'a> {
    project: &'a Project,
    dossier: &'a Dossier,
    /// The text that was signed. It never comes from a shadow file, which anyone can edit.
    signed: &'a BeforeAndAfter,
    /// Its record, with the mark of a promotion.
    marked: Record,
}

impl Dossier {
    /// Why it is not due, if that is only for want of time, an earlier promotion or a result.
    pub fn waits_for(&self, project: &Project) -> Result<Option<String>> {
        if self.waits_until(project.now).is_some() || !self.built_on.is_empty() {
            return Ok(Some(self.outlook(project)));
        }
        self.require_sound(project)?;
        Ok(self.require_results(project).err().map(|lack| lack.message))
    }
}

impl<'a> Due<'a> {
    pub fn of(project: &'a Project, dossier: &'a Dossier) -> Result<Self> {
        dossier.require_shadow()?;
        let signed = dossier.require_sound(project)?;
        dossier.require_soaked(project)?;
        dossier.require_results(project)?;
        if let Some(earlier) = dossier.built_on.first() {
            let id = &dossier.handle;
            let error = Error::refused(format!("{id} builds on {earlier}, which is not live yet"));
            return Err(error.help("promote them in order: skill-patch promote --ready"));
        }
        let record = dossier.stored.record.clone();
        let marked = Record {
            is_promoted: true,
            ..record.ok_or_else(|| dossier.too_few_signatures())?
        };
        Ok(Self {
            project,
            dossier,
            signed,
            marked,
        })
    }

    /// Writes the text, and then the mark. Cut short anywhere, running it again finishes it.
    pub fn promote(self) -> Result<()> {
        let (project, dossier) = (self.project, self.dossier);
        let BeforeAndAfter { before, after } = self.signed;
        let mut found = Content::default();
        for unit in &dossier.stored.units {
            found.files.extend(self.files_to_replace(unit)?.files);
        }
        self.require_approved(&found)?;

        let mut batch = Batch::new(&project.site.root);
        let writes = in_place::replace(&mut batch, &found, after);
        batch.write(&self.marked.name().record_path(), &self.marked.to_bytes());
        batch.commit()?;
        staging::tell_git(project, &writes)?;
        let changed = after.only(|path, file| before.files.get(path) != Some(file));
        project.remember_written(&dossier.stored.proposal, changed);
        dossier.remove_shadows(project)?;
        dossier.log(project, &dossier.applied(false))
    }

    /// A unit's files on the disk. Each must be its old self or its new one, so that nobody's edit
    /// is overwritten.
    fn files_to_replace(&self, unit: &Unit) -> Result<Content> {
        let (live, after) = (self.project.live()?, self.signed.after.within(unit));
        live.require_whole(unit)?;
        let mut entries = self.project.layout().entries(unit, &live)?;
        // Some files are not guarded until the promotion's link or pattern is live.
        for path in after.files.keys() {
            entries.extend(live.entry(path)?.map(|entry| (path.clone(), entry)));
        }
        let found = live.content(&entries)?;
        let changes = found.changes(&after).into_iter();
        let edits = changes.filter(|(path, file, _)| *file != self.signed.before.files.get(*path));
        let edited = Vec::from_iter(edits.map(|(path, ..)| path.to_string()));
        if edited.is_empty() {
            return Ok(found);
        }
        let id = self.dossier.id();
        let message = format!("{unit} has unsigned edits that promoting {id} would overwrite");
        let findings = self.project.findings()?.into_iter();
        let own = findings.filter(|finding| finding.is_error() && finding.unit == *unit);
        let error = Error {
            notes: edited,
            help: own.flat_map(|finding| finding.to_error().help).collect(),
            ..Error::refused(message)
        };
        Err(error.help("then promote it again"))
    }

    /// Asks the gate before anything is written, so that what goes live can also be committed.
    fn require_approved(&self, found: &Content) -> Result<()> {
        let (project, name) = (self.project, self.marked.name());
        let mut result = Overlay::changed(project.live()?, found, &self.signed.after);
        result.write(&name.record_path(), Mode::Plain, &self.marked.to_bytes());
        let mut verdict = project.judge(&result)?;
        // A promotion answers for its own units, and for whatever else it makes worse.
        let earlier = &project.verdict()?.violations;
        let violations = &mut verdict.violations;
        violations.retain(|violation| self.is_own(violation) || !earlier.contains(violation));
        if violations.is_empty() {
            return Ok(());
        }
        let findings = project.findings_of(&verdict, &result)?;
        let error = match findings.into_iter().find(Finding::is_error) {
            Some(finding) => finding.to_error(),
            None => Error::refused(format!("{} would not be approved", name.id())),
        };
        Err(error.help("see what is wrong: skill-patch status"))
    }

    fn is_own(&self, violation: &Violation) -> bool {
        let changes = &self.marked.statement.changes;
        matches!(violation, Violation::Unit { unit, .. } if changes.contains_key(unit))
    }
}

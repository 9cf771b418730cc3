//! Making sure that a ceremony signs the files that it showed, and overwrites nobody's work.

use base::error::{Error, Result};
use checkout::Project;
use format::{BeforeAndAfter, Content, RepoPath, RepoPathBuf, Unit};
use gate::{Class, Entries, Snapshot};
use owner::proposals::revert;

use crate::composed::Step;
use crate::draft::Draft;
use crate::ground::Ground;
use crate::part::Part;

/// The files at the places of a part's units, as the disk has them at this moment.
pub fn on_disk(project: &Project, draft: &Draft, part: &Part) -> Result<Entries> {
    let files = project.without_histories(&draft.clones)?;
    let mut entries = Entries::new();
    for root in part.composed.steps.keys().flat_map(Unit::roots) {
        entries.extend(files.list(root)?);
    }
    entries.retain(|path, entry| project.layout().classify(path, entry.mode) != Class::Litter);
    Ok(entries)
}

/// The files that `wanted` takes the place of. One that git ignores is in no text, and may be the
/// only copy of a secret. So it is not among them, and stays.
pub fn replaced_by(project: &Project, found: &Content, wanted: &Content) -> Result<Content> {
    let mut extra = Vec::from_iter(found.files.keys().map(RepoPathBuf::as_path));
    extra.retain(|path| !wanted.files.contains_key(*path));
    if extra.is_empty() {
        return Ok(found.clone());
    }
    let ignored = project.repo.ignored(&extra)?;
    Ok(found.only(|path, _| !ignored.contains(path)))
}

/// Refuses a statement that would go live over somebody's edit, or whose files cannot be written.
pub fn require_room(ground: &Ground, draft: &Draft, part: &Part) -> Result<()> {
    let project = ground.project;
    if part.record.statement.ready.is_some() {
        return Ok(());
    }
    for (unit, step) in &part.composed.steps {
        let found = replaced_by(project, &ground.found(unit)?, &step.text)?;
        if found == step.text || part.leaves_alone(draft, unit) {
            continue;
        }
        project.live()?.require_whole(unit)?;
        let undone = BeforeAndAfter {
            before: step.text.clone(),
            after: found.clone(),
        };
        revert::require_no_submodule(project, &undone, "").map_err(|error| {
            error.help(format!(
                "and then runs this again; the submodule's name for that is {unit}"
            ))
        })?;
        let edited = unsigned_edits(ground, unit, step, &found)?;
        if edited.is_empty() {
            continue;
        }
        let id = part.proposal.id();
        let mut error = Error::refused(format!(
            "{unit} has unsigned edits that {id} would overwrite"
        ));
        error.notes.extend(edited.iter().map(ToString::to_string));
        let mut findings = project.findings()?;
        findings.retain(|finding| finding.unit == *unit);
        error
            .help
            .extend(findings.into_iter().flat_map(|finding| finding.help));
        if error.help.is_empty() {
            error = error.help("move them away, then run this again");
        }
        return Err(error);
    }
    Ok(())
}

/// The files that a step would change, and of which no head holds a copy.
fn unsigned_edits<'a>(
    ground: &Ground,
    unit: &Unit,
    step: &'a Step,
    found: &'a Content,
) -> Result<Vec<&'a RepoPath>> {
    let mut known = Vec::from_iter(step.approved.clone());
    if known.is_empty() {
        for head in ground.heads(unit) {
            known.extend(ground.text_of(head, unit)?);
        }
    }
    let mut edited = found.changes(&step.text);
    edited.retain(|(path, file, _)| known.iter().all(|text| text.files.get(*path) != *file));
    Ok(edited.into_iter().map(|(path, ..)| path).collect())
}

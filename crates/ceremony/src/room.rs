//! Making sure that a ceremony signs the files that it showed, and overwrites nobody's work.

use base::error::{Error, Result};
use checkout::Project;
use format::{BeforeAndAfter, Content, Paths, RepoPathBuf, Unit};
use gate::{Class, Entries, Snapshot};

use crate::review::Review;
use owner::proposals::revert;

/// The files at some units' places, as the disk has them now.
pub(crate) fn at_places<'u>(
    project: &Project,
    clones: &Paths,
    units: impl Iterator<Item = &'u Unit>,
) -> Result<Entries> {
    let files = project.without_histories(clones)?;
    let mut entries = Entries::new();
    for root in units.flat_map(Unit::roots) {
        entries.extend(files.list(root)?);
    }
    entries.retain(|path, entry| project.layout().classify(path, entry.mode) != Class::Litter);
    Ok(entries)
}

/// Refuses to go on if a file, or HEAD, has changed since the review was made.
pub(crate) fn require_unchanged(review: &Review) -> Result<()> {
    let project = review.ground.project;
    let now = at_places(
        project,
        &review.draft.clones,
        review.main.composed.steps.keys(),
    )?;
    let mut paths = now.keys().chain(review.seen.keys());
    let changed = match paths.find(|path| now.get(*path) != review.seen.get(*path)) {
        Some(path) => path.as_str(),
        None if project.repo.head()? != project.head => "HEAD",
        None => return Ok(()),
    };
    Err(Error::refused(format!(
        "{changed} changed during the review, so nothing is signed"
    ))
    .help("to read it as it is now, run the command again"))
}

/// What is taken as it stands is never written, so no file that its text leaves out is lost.
pub(crate) fn is_left_alone(review: &Review, unit: &Unit) -> bool {
    let Review { draft, main, .. } = review;
    let is_standing = main
        .composed
        .steps
        .get(unit)
        .is_some_and(|step| step.is_standing);
    main.record.statement.is_root() || (is_standing && !draft.texts.contains_key(unit))
}

/// A file that git ignores is in no text, and may be the only copy of a secret. So it stays.
pub(crate) fn without_ignored(
    project: &Project,
    mut found: Content,
    wanted: &Content,
) -> Result<Content> {
    let extra = found
        .files
        .keys()
        .filter(|path| !wanted.files.contains_key(*path));
    let extra = Vec::from_iter(extra.map(RepoPathBuf::as_path));
    if extra.is_empty() {
        return Ok(found);
    }
    for path in project.repo.ignored(&extra)? {
        found.files.remove(&path);
    }
    Ok(found)
}

/// Refuses a statement that would go live over somebody's edit, or whose files cannot be written.
pub(crate) fn require_room(review: &Review) -> Result<()> {
    let Review { ground, main, .. } = review;
    let project = ground.project;
    if main.record.statement.ready.is_some() {
        return Ok(());
    }
    for (unit, step) in &main.composed.steps {
        let found = without_ignored(project, ground.found(unit)?, &step.text)?;
        if found == step.text || is_left_alone(review, unit) {
            continue;
        }
        project.live()?.require_whole(unit)?;
        let undone = BeforeAndAfter {
            before: step.text.clone(),
            after: found.clone(),
        };
        revert::require_no_submodule(project, unit, &undone)?;
        let mut known = Vec::from_iter(step.approved.clone());
        for head in ground
            .heads(unit)
            .into_iter()
            .filter(|_| step.approved.is_none())
        {
            known.extend(ground.text_of(head, unit)?);
        }
        let mut edited = found.changes(&step.text);
        edited.retain(|(path, file, _)| known.iter().all(|text| text.files.get(*path) != *file));
        if !edited.is_empty() {
            let message = format!(
                "{unit} has unsigned edits that {} would overwrite",
                review.id()
            );
            let error = edited
                .iter()
                .fold(Error::refused(message), |error, (path, ..)| {
                    error.note(path.as_str())
                });
            let advice = project
                .findings()?
                .into_iter()
                .filter(|finding| finding.unit == *unit);
            let error = advice
                .flat_map(|finding| finding.help)
                .fold(error, Error::help);
            return Err(match error.help.is_empty() {
                true => error.help("move them away, then run this again"),
                false => error,
            });
        }
    }
    Ok(())
}

//! What a ceremony's commit holds: the signed bytes, and all that they need in order to count.

use base::error::Result;
use base::text::{count, visible};
use checkout::Project;
use format::{Content, Mode, Paths, Record, RepoPath, TRAILER, Unit};
use gate::{Entries, Snapshot};
use ledger::Ids;
use owner::proposals::Store;
use owner::staging::Writes;

use crate::draft::{Source, Texts};
use crate::folder::files_of;
use crate::review::Review;
use crate::signed::Signed;

/// Keeps git from changing the line ends of proposals.
const ATTRIBUTES: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");
const SUBMODULES: &RepoPath = RepoPath::new(".gitmodules");

/// The files that a ceremony's commit must hold, and its message.
pub struct Commit {
    pub files: Writes,
    pub message: String,
}

impl Commit {
    /// Statements that it needs, and that are not committed yet, come along with their texts.
    pub fn of(signed: &Signed, texts: &Texts, mut files: Writes) -> Result<Self> {
        let review = &signed.review;
        let ground = &review.ground;
        let earlier = uncommitted(review)?;
        let texts = with_earlier_texts(review, texts.clone(), &earlier)?;
        let held = held_by_git(ground.project, &texts)?;
        let wanted = Content::union(texts.values());

        let mut others = companions(review, &earlier)?;
        let mut modes = held
            .values()
            .map(|entry| entry.mode)
            .chain(wanted.files.values().map(|file| file.mode));
        if modes.any(|mode| mode == Mode::Submodule) {
            others.insert(SUBMODULES.to_owned());
        }
        for path in others {
            if let Some(entry) = ground.files.entry(&path)?
                && !files.contains_key(&path)
            {
                files.insert(path.clone(), Some(ground.files.file(&path, &entry)?));
            }
        }
        files.extend(held.into_keys().map(|path| (path, None)));
        for (path, file) in wanted.files {
            files.insert(path, Some(file));
        }
        let message = message(signed, &earlier);
        Ok(Self { files, message })
    }
}

/// The records that a ceremony's own rest on, and that HEAD does not have as they are here.
fn uncommitted<'r>(review: &'r Review) -> Result<Vec<&'r Record>> {
    let ground = &review.ground;
    let head = ground.project.repo.tree_of(ground.project.head)?;
    let mut next = Vec::from_iter(review.parts().map(|part| &part.record));
    let mut seen = Ids::from_iter(next.iter().map(|record| record.id));
    let mut found = Vec::new();
    while let Some(Record { statement, .. }) = next.pop() {
        let mut named = &statement.under | &statement.retires;
        named.extend(statement.replaced().map(|(_, old)| old));
        if !statement.is_root() {
            named.extend(statement.changes.keys().flat_map(|unit| ground.heads(unit)));
        }
        named.retain(|id| seen.insert(*id));
        for record in ground.records(named) {
            let path = record.name().record_path();
            let is_committed = head.entry(&path)? == ground.files.entry(&path)?;
            if !is_committed && !ground.mends.contains_key(&path) {
                found.push(record);
                next.push(record);
            }
        }
    }
    found.sort_by_key(|record| record.statement.name.id());
    Ok(found)
}

/// Adds the units that a root only lists, and those that the `earlier` records change. Installed
/// text is left out.
fn with_earlier_texts(review: &Review, mut texts: Texts, earlier: &[&Record]) -> Result<Texts> {
    let Review { ground, draft, .. } = review;
    if matches!(draft.source, Source::Root { .. }) {
        texts.extend(draft.texts.clone());
    }
    let store = Store::open(ground.project)?;
    for record in earlier {
        for unit in store.changed_by(&record.statement) {
            if !texts.contains_key(&unit) && ground.verdict.units.contains_key(&unit) {
                texts.extend(ground.approved(&unit)?.map(|text| (unit, text)));
            }
        }
    }
    texts.retain(|unit, _| match review.main.composed.steps.get(unit) {
        Some(step) => !step.is_installed,
        None => !ground.is_installed(unit),
    });
    Ok(texts)
}

/// What HEAD or the index holds of some units. The commit removes all that their texts lack.
fn held_by_git(project: &Project, texts: &Texts) -> Result<Entries> {
    let head = project.repo.tree_of(project.head)?;
    let mut held = Entries::new();
    for unit in texts.keys() {
        let mut entries = project.repo.staged_at(&unit.roots())?;
        for root in unit.roots() {
            entries.extend(head.list(root)?);
        }
        held.extend(entries.into_iter().filter(|(path, _)| unit.contains(path)));
    }
    Ok(held)
}

/// The files that are committed as the work tree has them.
fn companions(review: &Review, earlier: &[&Record]) -> Result<Paths> {
    let project = review.ground.project;
    let mut paths = review.draft.also_committed.clone();
    if project.repo.tree_of(project.head)?.has(ATTRIBUTES)? {
        paths.remove(ATTRIBUTES);
    } else {
        paths.insert(ATTRIBUTES.to_owned());
    }
    // The results of evals and panels go with the change that they measured.
    if let Some(draft) = &review.draft.earlier {
        let files = files_of(project, &draft.name).into_iter();
        paths.extend(files.filter(|path| *path != draft.name.text_path()));
    }
    paths.extend(
        earlier
            .iter()
            .flat_map(|record| files_of(project, &record.name())),
    );
    Ok(paths)
}

/// It has a trailer for each statement that goes live in the commit, but for a root.
fn message(signed: &Signed, earlier: &[&Record]) -> String {
    let mut message = format!("{}\n\n", subject(signed));
    for record in earlier.iter().copied().chain([&signed.review.main.record]) {
        if signed.trust.is_in_force(record.id) && !record.statement.is_root() {
            message += &format!("{TRAILER}: {}\n", record.statement.diff);
        }
    }
    format!("{}\n", message.trim_end())
}

fn subject(signed: &Signed) -> String {
    let review = &signed.review;
    let (id, statement, steps) = (review.id(), review.statement(), &review.main.composed.steps);
    let mut about = visible(steps.keys().next().map_or("", Unit::slug)).into_owned();
    if steps.len() > 1 {
        about += &format!(" and {}", count(steps.len() - 1, "other"));
    }
    let retired = review.ground.titles(&statement.retires).join(", ");
    match (steps.is_empty(), signed.is_live()) {
        _ if statement.migrates.is_some() => "Migrate skill-patch to format 3".to_owned(),
        _ if statement.is_root() => "Protect skills with skill-patch".to_owned(),
        (true, true) if !retired.is_empty() => format!("Retire {retired} by {id}"),
        (true, _) => format!("Sign {id}"),
        (false, true) => format!("Promote {id} to {about}"),
        (false, false) => format!("Sign {id} for {about}"),
    }
}

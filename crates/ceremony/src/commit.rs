//! What a ceremony's commit holds: the signed bytes, and all that they need in order to count.

use base::error::Result;
use base::text::{count, visible};
use format::{Content, File, Mode, Record, RepoPath, RepoPathBuf, TRAILER, Unit};
use gate::Snapshot;
use ledger::Ids;

use crate::retiring::files_beside;
use crate::review::Review;
use crate::signed::Signed;
use crate::{Texts, Writes};
use owner::proposals::Store;

/// Keeps git from changing the line ends of proposals.
const ATTRIBUTES: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");

/// The files that a ceremony's commit must hold, and its message.
pub(crate) struct Commit {
    pub files: Writes,
    pub message: String,
}

impl Commit {
    /// Statements that it needs, and that are not committed yet, come along with their texts.
    pub fn of(signed: &Signed, texts: &Texts, mut files: Writes) -> Result<Self> {
        let Review {
            ground,
            draft,
            main,
            ..
        } = &signed.review;
        let project = ground.project;
        let earlier = uncommitted(signed)?;
        let store = Store::open(project)?;
        let mut texts = texts.clone();
        if let super::draft::Source::Root(root) = &draft.source {
            texts.extend(root.texts.clone());
        }
        let mut others = draft.also_committed.clone();
        others.insert(ATTRIBUTES.to_owned());
        // The results of evals and panels go with the change that they measured.
        others.extend(
            draft
                .earlier
                .iter()
                .flat_map(|draft| files_beside(project, &draft.name)),
        );
        for record in &earlier {
            others.extend(files_beside(project, &record.name()));
            others.insert(record.name().text_path());
            for unit in store.changed_by(&record.statement) {
                if !texts.contains_key(&unit) && ground.verdict.units.contains_key(&unit) {
                    texts.extend(ground.approved(&unit)?.map(|text| (unit, text)));
                }
            }
        }
        let head = project.repo.tree_of(project.head)?;
        if head.has(ATTRIBUTES)? {
            others.remove(ATTRIBUTES);
        }
        let mut held = Content::default();
        for unit in texts.keys() {
            let mut entries = project.repo.staged_at(&unit.roots())?;
            for root in unit.roots() {
                entries.extend(head.list(root)?);
            }
            for (path, entry) in entries.into_iter().filter(|(path, _)| unit.contains(path)) {
                held.files
                    .insert(path, File::named_by(entry.mode, format::Digest::ABSENT));
            }
        }
        let wanted = Content::union(texts.values());
        if held
            .files
            .values()
            .chain(wanted.files.values())
            .any(|file| file.mode == Mode::Submodule)
        {
            others.insert(RepoPathBuf::new(".gitmodules"));
        }
        for path in others {
            if let Some(entry) = ground.files.entry(&path)?
                && !files.contains_key(&path)
            {
                files.insert(path.clone(), Some(ground.files.file(&path, &entry)?));
            }
        }
        files.extend(held.files.into_keys().map(|path| (path, None)));
        files.extend(
            wanted
                .files
                .into_iter()
                .map(|(path, file)| (path, Some(file))),
        );
        let records = earlier.into_iter().chain([&main.record]);
        let live = records
            .filter(|record| signed.trust.is_in_force(record.id) && !record.statement.is_root());
        let trailers =
            String::from_iter(live.map(|record| format!("{TRAILER}: {}\n", record.statement.diff)));
        let message = format!("{}\n\n{trailers}", subject(signed));
        Ok(Self {
            files,
            message: format!("{}\n", message.trim_end()),
        })
    }
}

/// The records that a ceremony's own rest on, and that HEAD does not have as they are here.
fn uncommitted<'s>(signed: &'s Signed) -> Result<Vec<&'s Record>> {
    let ground = &signed.review.ground;
    let head = ground.project.repo.tree_of(ground.project.head)?;
    let mut next = Vec::from_iter(signed.review.parts().map(|part| &part.record));
    let mut seen = Ids::from_iter(next.iter().map(|record| record.id));
    let mut found = Vec::new();
    while let Some(Record { statement, .. }) = next.pop() {
        let mut named = &statement.under | &statement.retires;
        named.extend(statement.replaced().map(|(_, old)| old));
        if !statement.is_root() {
            named.extend(statement.changes.keys().flat_map(|unit| ground.heads(unit)));
        }
        for record in named
            .into_iter()
            .filter(|id| seen.insert(*id))
            .filter_map(|id| ground.record(id))
        {
            let path = record.name().record_path();
            if head.entry(&path)? != ground.files.entry(&path)? && !ground.mends.contains_key(&path)
            {
                found.push(record);
                next.push(record);
            }
        }
    }
    found.sort_by_key(|record| record.statement.name.id());
    Ok(found)
}

fn subject(signed: &Signed) -> String {
    let Review { ground, main, .. } = &signed.review;
    let statement = &main.record.statement;
    let id = main.proposal.id();
    let units = Vec::from_iter(main.composed.steps.keys());
    let first = visible(units.first().copied().map_or("", Unit::slug));
    let about = match units.len() {
        0 | 1 => first.into_owned(),
        all => format!("{first} and {}", count(all - 1, "other")),
    };
    let retired = Vec::from_iter(statement.retires.iter().map(|id| ground.title(*id)));
    match (units.is_empty(), signed.trust.is_in_force(main.record.id)) {
        _ if statement.migrates.is_some() => "Migrate skill-patch to format 3".to_owned(),
        _ if statement.is_root() => "Protect skills with skill-patch".to_owned(),
        (true, true) if !retired.is_empty() => format!("Retire {} by {id}", retired.join(", ")),
        (true, _) => format!("Sign {id}"),
        (false, true) => format!("Promote {id} to {about}"),
        (false, false) => format!("Sign {id} for {about}"),
    }
}

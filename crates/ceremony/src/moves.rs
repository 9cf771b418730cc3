//! Telling a unit that was renamed from one that is new, so that its review shows only what differs.

use std::collections::{BTreeMap, BTreeSet};

use format::{Content, Digest, RepoPath, Unit};

use crate::composed::Composed;
use crate::ground::Ground;

/// A unit that a statement ends, and its approved text as if that lay in the new unit's place.
pub struct Origin {
    pub unit: Unit,
    pub text: Content,
}

/// Each new unit that has at least half of its files from one which the same statement ends.
pub fn moves_in(ground: &Ground, composed: &Composed) -> BTreeMap<Unit, Origin> {
    let mut ended: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (unit, step) in &composed.steps {
        let text = step.approved_or_none();
        // A link means something else in another place.
        let is_plain = text.files.values().all(|file| file.mode.is_regular());
        if step.text.is_empty() && is_plain && !step.is_installed && !ground.has_lapsed(unit) {
            for mark in marks(unit, text) {
                ended.entry(mark).or_default().push(unit);
            }
        }
    }
    let (mut moves, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (unit, step) in &composed.steps {
        if !step.approved.as_ref().is_some_and(Content::is_empty) {
            continue;
        }
        let own = marks(unit, &step.text);
        let mut shared: BTreeMap<&Unit, usize> = BTreeMap::new();
        for old in own.iter().filter_map(|mark| ended.get(mark)).flatten() {
            *shared.entry(old).or_default() += 1;
        }
        shared.retain(|old, count| {
            2 * *count >= own.len() && !taken.contains(old) && is_renamed(ground, old, unit)
        });
        let best = shared
            .into_iter()
            .max_by_key(|(old, count)| (*count, old.slug() == unit.slug()));
        if let Some((old, _)) = best
            && let Some(step) = composed.steps.get(old)
        {
            taken.insert(old);
            let text = placed(step.approved_or_none(), old, unit);
            moves.insert(
                unit.clone(),
                Origin {
                    unit: old.clone(),
                    text,
                },
            );
        }
    }
    moves
}

/// What a move leaves as it is of each file. A unit that is one file keeps the name of its folder
/// too, since that says what a client does with it. Many skills share a licence.
fn marks(unit: &Unit, text: &Content) -> Vec<(String, Digest)> {
    let files = text
        .files
        .iter()
        .filter(|(path, _)| !path.file_name().starts_with("LICENSE"));
    let marks = files.map(|(path, file)| {
        let name = match inside(unit, path) {
            "" => format!("{}/{}", path.parent().file_name(), path.file_name()),
            name => name.to_owned(),
        };
        (name, file.digest)
    });
    marks.collect()
}

/// Whether the unit or its plugin has only got another name. Any other move may bring a text to
/// where a client loads it, so that is read as new.
fn is_renamed(ground: &Ground, old: &Unit, new: &Unit) -> bool {
    let (old, new) = (old.path(), new.path());
    let mut pairs = old.prefixes().zip(new.prefixes());
    let Some((was, is)) = pairs.find(|(was, is)| was != is) else {
        return false;
    };
    let is_new_plugin = ground.verdict.layout.reach.folder_above(new) == Some(is)
        && !ground.project.site.root.join(was).exists()
        && ground
            .verdict
            .trust
            .iter()
            .all(|trust| trust.heads().keys().all(|unit| !unit.path().is_within(is)));
    old.get(was.len()..) == new.get(is.len()..) && (is == new || is_new_plugin)
}

fn placed(text: &Content, old: &Unit, new: &Unit) -> Content {
    let files = text.files.iter().map(|(path, file)| {
        let path = format!("{}{}", new.path(), inside(old, path));
        (RepoPath::new(&path).to_owned(), file.clone())
    });
    Content {
        files: files.collect(),
    }
}

/// The rest of a path after its unit's, with its first slash.
fn inside<'a>(unit: &Unit, path: &'a RepoPath) -> &'a str {
    path.strip_prefix(unit.path().as_str()).unwrap_or_default()
}

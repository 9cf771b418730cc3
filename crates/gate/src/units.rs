//! Grouping the guarded files into units. Each such file is in exactly one.

use std::collections::BTreeMap;

use base::error::Result;
use format::{Content, Digest, File, RepoPath, SKILL_FILE, Unit};
use ledger::Trust;

use crate::{Entries, Layout, Snapshot};

/// A unit as some files have it. One that they lack has no entries, and the digest `ABSENT`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    pub entries: Entries,
    pub digest: Digest,
}

pub type Units = BTreeMap<Unit, Found>;

/// Every unit that has guarded files, or a head at a guarded path. The policy is always one.
///
/// A head elsewhere is left out: no client reaches it, since its link, import or pattern has gone.
pub fn units_in(files: &dyn Snapshot, layout: &Layout, trust: Option<&Trust>) -> Result<Units> {
    let mut guarded = Entries::new();
    for (path, entry) in
        files.find(&|path, mode| layout.classify(path, mode).needs_approval_if_tracked())?
    {
        if layout.needs_approval(&path, entry.mode) || files.is_tracked(&path)? {
            guarded.insert(path, entry);
        }
    }

    let with_heads = trust.into_iter().flat_map(|trust| trust.heads().keys());
    let expected = with_heads.filter(|unit| layout.judges(unit.path()));
    let mut units = Units::from_iter(
        expected
            .chain([&Unit::Policy])
            .map(|unit| (unit.clone(), Found::default())),
    );
    let is_unit = |folder: &RepoPath| {
        guarded.contains_key(&folder.join(SKILL_FILE)) || is_approved_folder(folder, trust)
    };
    for (path, entry) in &guarded {
        let found = units.entry(layout.unit_by(path, &is_unit)).or_default();
        found.entries.insert(path.clone(), entry.clone());
    }

    for (unit, found) in &mut units {
        found.digest = digest_of(unit, &found.entries, files)?;
    }
    Ok(units)
}

/// A skill that has lost its SKILL.md stays one unit until a statement ends it.
fn is_approved_folder(folder: &RepoPath, trust: Option<&Trust>) -> bool {
    let unit = Unit::Path(folder.to_owned());
    trust.is_some_and(|trust| {
        let heads = trust.heads().get(&unit).into_iter().flatten();
        heads
            .filter_map(|head| trust.change(*head, &unit))
            .any(|change| change.digest != Digest::ABSENT)
    })
}

pub(crate) fn digest_of(unit: &Unit, entries: &Entries, files: &dyn Snapshot) -> Result<Digest> {
    let mut content = Content::default();
    for (path, entry) in entries {
        let file = File::named_by(entry.mode, files.digest(path, entry)?);
        content.files.insert(path.clone(), file);
    }
    Ok(content.digest_as(unit))
}

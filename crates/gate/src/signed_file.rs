//! Rule 4 on real files: a signature by plain gpg approves only the diff that its file shows.

use format::diff::{Diff, FilePatch};
use format::{Content, Digest, Proposal, Record, StatementId, Unit};
use ledger::Trust;

use crate::Records;

/// The text before an approval, if undoing the diff that its signer read gives what it replaces.
pub fn undone(
    id: StatementId,
    unit: &Unit,
    text: &Content,
    trust: &Trust,
    records: &Records,
) -> Option<Content> {
    let diff = signed_diff(records.by_id.get(&id)?)?;
    let earlier = Diff::within(&diff.by_path(), unit).unapply(text).ok()?;
    let replaced = match trust.change(id, unit)?.replaces.first() {
        Some(old) => trust.change(*old, unit)?.digest,
        None => Digest::ABSENT,
    };
    (earlier.digest_as(unit) == replaced).then_some(earlier)
}

/// The diff of the file that plain gpg signed. There is none unless that file names the statement,
/// shows all the text that it brings, and changes each of the statement's units and nothing else.
pub fn signed_diff(record: &Record) -> Option<Diff> {
    let bytes = &record.signed_file.as_ref()?.bytes;
    if !Proposal::is_of(bytes, record.id, &record.statement) {
        return None;
    }
    let diff = Proposal::parse(record.name(), bytes.clone()).ok()?.diff;
    let patches = diff.by_path();
    let shares = record
        .statement
        .changes
        .keys()
        .map(|unit| Diff::within(&patches, unit).files.len());
    let shares = Vec::from_iter(shares);
    let is_in_a_unit = |patch: &FilePatch| {
        let mut above = patch
            .path
            .prefixes()
            .map(|folder| Unit::Path(folder.to_owned()));
        above.any(|unit| record.statement.changes.contains_key(&unit))
    };
    let is_whole = diff
        .files
        .iter()
        .all(|patch| patch.shows_its_text() && is_in_a_unit(patch));
    (is_whole && !shares.contains(&0)).then_some(diff)
}

//! Making a diff that a proposal has room for.

use base::error::Result;
use base::limits;
use format::diff::Diff;
use format::{Content, File};

/// The rest of a proposal's room is for its frontmatter.
pub const DIFF_BYTES: usize = limits::PROPOSAL_BYTES / 4 * 3;

/// A diff that a proposal has room for, and whether it holds the text. If not, it holds hashes.
pub fn fitting_diff(before: &Content, after: &Content) -> Result<(Diff, bool)> {
    let diff = Diff::between(before, after)?;
    let mut changed = before
        .changes(after)
        .into_iter()
        .flat_map(|(_, old, new)| [old, new]);
    if !changed.any(|file| file.is_some_and(File::is_too_long))
        && diff.to_string().len() <= DIFF_BYTES
    {
        return Ok((diff, true));
    }
    Ok((Diff::between(&by_hashes(before), &by_hashes(after))?, false))
}

pub fn by_hashes(content: &Content) -> Content {
    let files = content.files.iter();
    files
        .map(|(path, file)| (path.clone(), File::named_by(file.mode, file.digest)))
        .collect()
}

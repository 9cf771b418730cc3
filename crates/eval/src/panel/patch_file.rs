//! Reading and scanning a diff that is no proposal, and whose files may not be at hand.

use std::cell::RefCell;
use std::path::Path;

use base::error::Result;
use base::limits;
use checkout::Site;
use checkout::screen::ScanHit;
use format::RepoPathBuf;
use format::diff::{Diff, Sign};
use system::{disk, real_path};

use crate::surroundings;

/// The diff, and those of its files that git ignores by their old name or their new one.
pub fn read(path: &Path) -> Result<(Diff, Vec<RepoPathBuf>)> {
    let site = surroundings::site();
    let bytes = disk::read_argument(path, limits::PROPOSAL_BYTES)?;
    let names = RefCell::new(Vec::new());
    let diff = Diff::from_patch_file(&bytes, &|old, new| {
        let [old, new] = [old, new].map(|name| place(site.as_ref(), name));
        names.borrow_mut().push([old, new.clone()]);
        Ok(new)
    });
    let diff = diff.map_err(|error| error.in_file(path.display()))?;
    // Outside a repository, nothing is ignored.
    let Some(site) = &site else {
        return Ok((diff, Vec::new()));
    };
    let mut names = names.into_inner();
    let all = names.iter().flatten().map(|name| name.as_path());
    let ignored = surroundings::ignored(site, &Vec::from_iter(all.filter(|name| name.is_plain())))?;
    names.retain(|pair| pair.iter().any(|name| ignored.contains(name)));
    Ok((diff, names.into_iter().map(|[_, new]| new).collect()))
}

/// Where a name in a diff lies in the repository. `diff -u` may give it in full, or from another folder.
fn place(site: Option<&Site>, name: &str) -> RepoPathBuf {
    let absolute = real_path(&Path::new("/").join(name));
    let bare = name.trim_start_matches("../").trim_start_matches("./");
    let inside = site.and_then(|site| site.relative(&absolute));
    inside.unwrap_or_else(|| RepoPathBuf::new(bare.trim_start_matches('/')))
}

/// What the scan would block. Each side of the hunks stands for its file.
pub fn scan(diff: &Diff) -> Vec<String> {
    let mut faults = Vec::new();
    for file in &diff.files {
        let sides = [Sign::Added, Sign::Removed].map(|sign| file.side_without(sign));
        let [old, new] = sides.each_ref().map(|text| scan::Version {
            bytes: text.as_bytes(),
            executable: false,
        });
        let found = scan::added(&file.path, Some(old), new).into_iter();
        let hits = found
            .filter(|finding| finding.rule.family() != scan::Family::Power)
            .map(|finding| ScanHit {
                path: file.path.to_string(),
                finding: scan::Finding { line: 0, ..finding },
                accepted: false,
            });
        faults.extend(hits.filter(ScanHit::blocks).map(|hit| hit.describe()));
    }
    faults
}

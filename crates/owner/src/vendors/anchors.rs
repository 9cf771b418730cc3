//! The vendors' keys and roots that the Owner trusts.
//!
//! An agent could sign a skill with a key of its own, and put that key beside the others. So a file
//! counts only while the gate says that it is approved.

use base::error::{Error, Result};
use base::limits;
use base::text::is_markdown;
use checkout::Project;
use format::{Content, Digest, File, Policy, RepoPath, Unit};
use gate::{Entry, Snapshot};
use oms::Anchor;

/// The folder of those files. The policy's `protect` must name it.
pub const ANCHORS: &RepoPath = RepoPath::new(".claude/vendor-keys");

/// Reads the folder once, and only if a signature needs it.
pub struct Anchors<'a> {
    project: &'a Project,
    approved: Option<Vec<Anchor>>,
    /// Why each of the other files does not count.
    pub problems: Vec<Error>,
}

impl<'a> Anchors<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self {
            project,
            approved: None,
            problems: Vec::new(),
        }
    }

    pub(super) fn approved(&mut self) -> Result<&[Anchor]> {
        if self.approved.is_none() {
            let (live, mut approved) = (self.project.live()?, Vec::new());
            for (path, entry) in live.list(ANCHORS)? {
                if path.file_name().starts_with('.') || is_markdown(&path) {
                    continue;
                }
                match read(self.project, &live, &path, &entry) {
                    Ok(anchor) => approved.push(anchor),
                    Err(error) => self
                        .problems
                        .push(error.in_file(format!("{path} does not count"))),
                }
            }
            self.approved = Some(approved);
        }
        Ok(self.approved.as_deref().unwrap_or_default())
    }
}

fn read(project: &Project, live: &dyn Snapshot, path: &RepoPath, entry: &Entry) -> Result<Anchor> {
    let bytes = live.load_regular(path, entry, limits::SMALL_FILE_BYTES)?;
    let verdict = project.verdict()?;
    let unit = Unit::Path(path.to_owned());
    let Some(judged) = verdict.units.get(&unit) else {
        let help = format!(
            "add \"{ANCHORS}\" to `protect` in {}, and sign both",
            Policy::SETTINGS
        );
        return Err(Error::refused("it is not guarded").help(help));
    };
    // The verdict is older than this read, so it must be about these very bytes.
    let file = File::named_by(entry.mode, Digest::of(&bytes));
    let is_as_judged =
        Content::from_iter([(path.to_owned(), file)]).digest_as(&unit) == judged.digest;
    let is_doubted = verdict
        .violations
        .iter()
        .any(|violation| violation.bears_on(&unit));
    if is_doubted || !is_as_judged {
        return Err(Error::refused("it is not approved").help("sign it, or undo the edit"));
    }
    Anchor::parse(path.file_name(), &bytes)
}

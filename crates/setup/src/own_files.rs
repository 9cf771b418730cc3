//! The files that `init` brings beside the hooks, and the rule for when it may write a file.

use std::path::Path;

use base::error::{Error, Result};
use checkout::{Project, selector};
use format::{Mode, RepoPath, Unit};

use crate::files;

pub const COMMAND_PATH: &RepoPath = RepoPath::new(".claude/commands/skill-review.md");
const COMMAND: &str = include_str!("../hooks/skill-review.md");
/// The Python tool's command of the same name runs this, which would rewrite signed proposals.
const PYTHON_SCRIPT: &str = "skill-patch-apply.py";

/// Keeps git from converting the line ends of what is signed.
pub const ATTRIBUTES_PATH: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");
const ATTRIBUTES: &str = "# Signed bytes must reach every clone unchanged.\n* -text\n";

/// Writes each file that is missing. One that is there may hold the user's own changes.
pub fn write(project: &Project) -> Result<()> {
    for (path, text) in [(COMMAND_PATH, COMMAND), (ATTRIBUTES_PATH, ATTRIBUTES)] {
        let file = project.site.root.join(path);
        let is_wanted = !file.exists() || files::text_of(&file).contains(PYTHON_SCRIPT);
        if is_wanted && !is_signed(project, path) {
            files::write(&file, text)?;
        }
    }
    Ok(())
}

/// Whether a file is our command, as we wrote it.
pub fn is_our_command(file: &Path) -> bool {
    files::text_of(file) == COMMAND
}

fn is_signed(project: &Project, path: &RepoPath) -> bool {
    project.layout().needs_approval(path, Mode::Plain) && project.is_rooted()
}

/// Refuses a file that changes only by a signature. Writing it would unsettle the checkout.
pub fn require_free(project: &Project, file: &Path) -> Result<()> {
    match project.site.relative(file) {
        Some(path) if is_signed(project, &path) => {
            let error = Error::refused(format!("{path} is protected, so it stays as it is"));
            Err(error.help(format!(
                "make the change in a copy, then run: skill-patch propose {} --from COPY",
                selector(&Unit::Path(path))
            )))
        }
        _ => Ok(()),
    }
}

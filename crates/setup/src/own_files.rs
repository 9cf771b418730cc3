//! The files that `init` brings beside the hooks.

use std::path::Path;

use base::error::Result;
use format::RepoPath;

use crate::files;

pub const COMMAND_PATH: &RepoPath = RepoPath::new(".claude/commands/skill-review.md");
const COMMAND: &str = include_str!("../hooks/skill-review.md");
/// The Python tool's command of the same name runs this, which would rewrite signed proposals.
const PYTHON_SCRIPT: &str = "skill-patch-apply.py";

/// Keeps git from converting the line ends of what is signed.
pub const ATTRIBUTES_PATH: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");
const ATTRIBUTES: &str = "# Signed bytes must reach every clone unchanged.\n* -text\n";

/// Writes each file that is missing. One that is there may hold the user's own changes. Our command
/// comes only with a root, since a team may have removed it since.
pub fn write(root: &Path, makes_root: bool) -> Result<()> {
    let [command, attributes] = [COMMAND_PATH, ATTRIBUTES_PATH].map(|path| root.join(path));
    if makes_root && (!command.exists() || files::text_of(&command).contains(PYTHON_SCRIPT)) {
        files::write(&command, COMMAND)?;
    }
    if !attributes.exists() {
        files::write(&attributes, ATTRIBUTES)?;
    }
    Ok(())
}

/// Whether a file is our command, as we wrote it.
pub fn is_our_command(file: &Path) -> bool {
    files::text_of(file) == COMMAND
}

//! The files that `init` brings beside the hooks.

use std::path::Path;

use base::error::Result;
use format::RepoPath;

use crate::files;

pub const REVIEW_PATH: &RepoPath = RepoPath::new(".claude/commands/skill-review.md");
pub const LEARN_PATH: &RepoPath = RepoPath::new(".claude/commands/skill-learn.md");
pub const LEARN: &str = include_str!("../hooks/skill-learn.md");
/// Our commands inside the agent, with their texts.
pub const COMMANDS: [(&RepoPath, &str); 2] = [
    (LEARN_PATH, LEARN),
    (REVIEW_PATH, include_str!("../hooks/skill-review.md")),
];
/// The Python tool's command of the same name runs this, which would rewrite signed proposals.
const PYTHON_SCRIPT: &str = "skill-patch-apply.py";

/// Keeps git from converting the line ends of what is signed.
pub const ATTRIBUTES_PATH: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");
const ATTRIBUTES: &str = "# Signed bytes must reach every clone unchanged.\n* -text\n";

/// Writes each file that is missing. One that is there may hold the user's own changes. Our commands
/// come only with a root, since a team may have removed them since.
pub fn write(root: &Path, makes_root: bool) -> Result<()> {
    for (path, text) in COMMANDS {
        let file = root.join(path);
        if makes_root && (!file.exists() || files::text_of(&file).contains(PYTHON_SCRIPT)) {
            files::write(&file, text)?;
        }
    }
    let attributes = root.join(ATTRIBUTES_PATH);
    if !attributes.exists() {
        files::write(&attributes, ATTRIBUTES)?;
    }
    Ok(())
}

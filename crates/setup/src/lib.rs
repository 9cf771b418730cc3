//! What `init` registers and `uninstall` removes. The texts come from `hooks/`.

pub mod blocks;
pub mod coverage;
pub mod formatters;
pub mod git_hooks;
pub mod hook_lists;
pub mod ignored;
pub mod lefthook;
pub mod managers;
pub mod others;
mod pre_commit;
pub mod programs;
pub mod settings;
pub mod store;

use std::path::Path;

use base::error::{Error, Result};
use checkout::{Project, selector};
use format::{Mode, RepoPath, RepoPathBuf, Unit};

pub const COMMAND_PATH: &RepoPath = RepoPath::new(".claude/commands/skill-review.md");
pub const COMMAND: &str = include_str!("../hooks/skill-review.md");

/// Keeps git from converting the line ends of what is signed.
pub const ATTRIBUTES_PATH: &RepoPath = RepoPath::new(".claude/proposals/.gitattributes");
pub const ATTRIBUTES: &str = "# Signed bytes must reach every clone unchanged.\n* -text\n";

/// Refuses a file that changes only by a signature. Writing it would unsettle the checkout.
pub fn require_free(project: &Project, file: &Path) -> Result<()> {
    let is_signed = |path: &RepoPathBuf| {
        project.layout().needs_approval(path, Mode::Plain) && project.is_rooted()
    };
    let Some(path) = project.site.relative(file).filter(is_signed) else {
        return Ok(());
    };
    let propose = format!(
        "skill-patch propose {} --from COPY",
        selector(&Unit::Path(path.clone()))
    );
    Err(
        Error::refused(format!("{path} is protected, so it stays as it is"))
            .help(format!("make the change in a copy, then run: {propose}")),
    )
}

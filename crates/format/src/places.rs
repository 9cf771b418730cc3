//! Where things lie in a repository.

use crate::RepoPath;

/// Where proposals and records live.
pub const FOLDER: &RepoPath = RepoPath::new(".claude/proposals");

/// What each source has brought lies in a folder of its name in here.
pub const SOURCES: &RepoPath = RepoPath::new(".claude/proposals/sources");

/// Text from outside the repository, such as a plugin in a client's store, is judged as if each
/// piece were a folder in here. Nothing is ever written there.
pub const INSTALLED: &RepoPath = RepoPath::new(".claude/installed");

/// The file that makes a folder a skill.
pub const SKILL_FILE: &str = "SKILL.md";

/// Claude Code's folder of skills, where a new skill goes unless another place is named.
pub const SKILLS_FOLDER: &RepoPath = RepoPath::new(".claude/skills");

/// Added to a file's name to give its shadow's.
pub const SHADOW_SUFFIX: &str = ".shadow.md";

/// The list of signers.
pub const SIGNERS: &RepoPath = RepoPath::new(".claude/skill-patch-signers.txt");

/// The OpenPGP public keys are the `.asc` files in this folder.
pub const KEYS: &RepoPath = RepoPath::new(".claude/trust");

/// The policy's settings.
pub const SETTINGS: &RepoPath = RepoPath::new(".claude/skill-patch.toml");

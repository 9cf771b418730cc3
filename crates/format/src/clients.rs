//! The agents' clients that we know, and where each finds the text that steers its model.

use crate::RepoPath;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Client {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
    Cursor,
}

/// Where a client looks in a project.
pub struct Places {
    /// The first is the client's own.
    pub skills: &'static [&'static str],
    /// Its commands, subagents and rules.
    pub texts: &'static [&'static str],
    /// The names of the files that it reads as a project's instructions.
    pub instructions: &'static [&'static str],
}

/// Where clients look for a person's own skills, below the home folder. Codex writes its built-in
/// skills to `.codex/skills` at each update, so that folder is left out.
pub const HOME_SKILLS: [&str; 9] = [
    ".claude/skills",
    ".agents/skills",
    ".gemini/skills",
    ".copilot/skills",
    ".config/opencode/skills",
    ".config/opencode/skill",
    ".opencode/skills",
    ".opencode/skill",
    ".cursor/skills",
];

impl Client {
    pub const ALL: [Self; 6] = [
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Copilot,
        Self::OpenCode,
        Self::Cursor,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Copilot => "Copilot CLI",
            Self::OpenCode => "OpenCode",
            Self::Cursor => "Cursor",
        }
    }

    pub fn places(self) -> Places {
        match self {
            Self::Claude => Places {
                skills: &[".claude/skills"],
                texts: &[".claude/commands", ".claude/agents", ".claude/rules"],
                instructions: &["CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md"],
            },
            Self::Codex => Places {
                skills: &[".codex/skills", ".agents/skills"],
                texts: &[".codex/agents"],
                instructions: &["AGENTS.md", "AGENTS.override.md"],
            },
            Self::Gemini => Places {
                skills: &[".gemini/skills", ".agents/skills"],
                texts: &[".gemini/commands", ".gemini/agents"],
                instructions: &["GEMINI.md"],
            },
            Self::Copilot => Places {
                skills: &[".github/skills", ".agents/skills", ".claude/skills"],
                texts: &[
                    ".github/agents",
                    ".github/instructions",
                    ".github/copilot-instructions.md",
                    ".claude/commands",
                    ".claude/agents",
                    ".claude/rules",
                ],
                instructions: &["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
            },
            Self::OpenCode => Places {
                skills: &[
                    ".opencode/skills",
                    ".opencode/skill",
                    ".agents/skills",
                    ".claude/skills",
                ],
                texts: &[
                    ".opencode/commands",
                    ".opencode/command",
                    ".opencode/agents",
                    ".opencode/agent",
                ],
                instructions: &["AGENTS.md", "CLAUDE.md"],
            },
            Self::Cursor => Places {
                skills: &[
                    ".cursor/skills",
                    ".agents/skills",
                    ".claude/skills",
                    ".codex/skills",
                ],
                texts: &[
                    ".cursor/commands",
                    ".cursor/agents",
                    ".cursor/rules",
                    ".claude/agents",
                ],
                instructions: &["AGENTS.md"],
            },
        }
    }

    /// Claude Code reads its own folder alone. Any other client may be set to read one that is
    /// nobody's own.
    pub fn reads_skills_in(self, folder: &RepoPath) -> bool {
        let is_among = |places: &[&str]| places.iter().any(|place| lies_in(folder, place));
        is_among(self.places().skills)
            || (self != Self::Claude && !is_among(&of_all(|places| places.skills)))
    }

    /// Whether it reads each skill once and serves it from memory, whatever the disk has by then.
    pub fn keeps_skills(self) -> bool {
        matches!(self, Self::Claude | Self::Gemini | Self::OpenCode)
    }
}

/// One kind of place, of every client, each once.
pub fn of_all(kind: fn(Places) -> &'static [&'static str]) -> Vec<&'static str> {
    let mut all = Vec::new();
    for place in Client::ALL
        .into_iter()
        .flat_map(|client| kind(client.places()))
    {
        if !all.contains(place) {
            all.push(*place);
        }
    }
    all
}

/// Whether a path is at or below a place, at any depth and in any letter case.
pub fn lies_in(path: &RepoPath, place: &str) -> bool {
    format!("/{}/", path.folded()).contains(&format!("/{}/", place.to_lowercase()))
}

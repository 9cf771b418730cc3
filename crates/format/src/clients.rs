//! The agents' clients that we know, and where each finds the text that steers its model.

use std::sync::LazyLock;

use base::text::differs_early;
use serde::{Deserialize, Serialize};

use crate::RepoPath;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Client {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    OpenCode,
    Cursor,
}

/// Where a client looks in a project. This table is what every policy guards, at any depth.
pub struct Places {
    /// The first is the client's own.
    pub skills: &'static [&'static str],
    /// Its commands, subagents, rules, styles and workflows.
    pub texts: &'static [&'static str],
    /// The names of the files that it reads as a project's instructions.
    pub instructions: &'static [&'static str],
    /// Its shared settings, hooks and lists of MCP servers, and the code that it loads as it starts.
    pub settings: &'static [&'static str],
    /// Where the scripts of its hooks lie by custom, with all that they import.
    pub scripts: &'static [&'static str],
    /// The files that make a folder a plugin or a marketplace.
    pub manifests: &'static [&'static str],
    /// A person's own files. They are guarded only once git tracks them, and so shares them.
    pub personal: &'static [&'static str],
}

/// Picks one kind of place.
pub type Kind = fn(&Places) -> &'static [&'static str];

/// Where clients look for a person's own skills, below the home folder.
pub const HOME_SKILLS: [&str; 10] = [
    ".claude/skills",
    ".agents/skills",
    ".codex/skills",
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

    pub fn places(self) -> &'static Places {
        match self {
            Self::Claude => &Places {
                skills: &[".claude/skills"],
                texts: &[
                    ".claude/commands",
                    ".claude/agents",
                    ".claude/rules",
                    ".claude/output-styles",
                    ".claude/workflows",
                ],
                instructions: &[
                    "CLAUDE.md",
                    ".claude/CLAUDE.md",
                    "AGENTS.md",
                    ".claude/AGENTS.md",
                ],
                settings: &[".claude/settings.json", ".mcp.json"],
                scripts: &[".claude/hooks"],
                manifests: &[
                    ".claude-plugin/plugin.json",
                    ".claude-plugin/marketplace.json",
                ],
                personal: &[
                    "CLAUDE.local.md",
                    ".claude/settings.local.json",
                    ".claude/agent-memory",
                ],
            },
            Self::Codex => &Places {
                skills: &[".codex/skills", ".agents/skills"],
                texts: &[".codex/agents"],
                instructions: &["AGENTS.md", "AGENTS.override.md"],
                settings: &[".codex/config.toml", ".codex/hooks.json", ".codex/rules"],
                scripts: &[".codex/hooks"],
                manifests: &[
                    ".codex-plugin/plugin.json",
                    ".agents/plugins/marketplace.json",
                ],
                personal: &[],
            },
            Self::Gemini => &Places {
                skills: &[".gemini/skills", ".agents/skills"],
                texts: &[".gemini/commands", ".gemini/agents", ".gemini/system.md"],
                instructions: &["GEMINI.md"],
                settings: &[".gemini/settings.json", ".gemini/policies"],
                scripts: &[".gemini/hooks"],
                manifests: &["gemini-extension.json"],
                personal: &[".gemini/.env"],
            },
            Self::Copilot => &Places {
                skills: &[".github/skills", ".agents/skills", ".claude/skills"],
                texts: &[
                    ".github/agents",
                    ".github/instructions",
                    ".github/prompts",
                    ".github/chatmodes",
                    ".github/copilot-instructions.md",
                    ".claude/commands",
                    ".claude/agents",
                    ".claude/rules",
                ],
                instructions: &["AGENTS.md", "CLAUDE.md", "GEMINI.md"],
                settings: &[
                    ".github/hooks",
                    ".github/copilot/settings.json",
                    ".github/mcp.json",
                    ".vscode/mcp.json",
                    ".claude/settings.json",
                    ".mcp.json",
                ],
                scripts: &[],
                manifests: &[
                    ".plugin/plugin.json",
                    ".github/plugin/plugin.json",
                    ".github/plugin/marketplace.json",
                ],
                personal: &[".github/copilot/settings.local.json"],
            },
            Self::OpenCode => &Places {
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
                    ".opencode/modes",
                    ".opencode/mode",
                ],
                instructions: &["AGENTS.md", "CLAUDE.md", "CONTEXT.md"],
                settings: &[
                    "opencode.json",
                    "opencode.jsonc",
                    ".opencode/opencode.json",
                    ".opencode/opencode.jsonc",
                    ".opencode/plugins",
                    ".opencode/plugin",
                    ".opencode/tools",
                    ".opencode/tool",
                ],
                scripts: &[],
                manifests: &[],
                personal: &[],
            },
            Self::Cursor => &Places {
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
                instructions: &["AGENTS.md", ".cursorrules"],
                settings: &[
                    ".cursor/hooks.json",
                    ".cursor/mcp.json",
                    ".cursor/cli.json",
                    ".claude/settings.json",
                ],
                scripts: &[".cursor/hooks"],
                manifests: &[
                    ".cursor-plugin/plugin.json",
                    ".cursor-plugin/marketplace.json",
                ],
                personal: &[],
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
pub fn of_all(kind: Kind) -> Vec<&'static str> {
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
    starts_of_places(path).any(|start| begins_with(&path[start..], place))
}

/// The project in which a path is at or below such a place of any client: `app`, for
/// `app/.claude/rules/style.md`.
pub fn project_of(path: &RepoPath, kind: Kind) -> Option<&RepoPath> {
    let start = starts_of_places(path).find(|start| {
        let mut places = Client::ALL.iter().flat_map(|client| kind(client.places()));
        places.any(|place| begins_with(&path[*start..], place))
    })?;
    Some(RepoPath::new(path[..start].trim_end_matches('/')))
}

/// The project in which a path is a folder on the way to such a place: `app`, for `app/.claude`.
pub fn project_on_the_way(path: &RepoPath, kind: Kind) -> Option<&RepoPath> {
    let start = starts_of_places(path).find(|start| {
        let mut places = Client::ALL.iter().flat_map(|client| kind(client.places()));
        places.any(|place| begins_with(RepoPath::new(place).parent(), &path[*start..]))
    })?;
    Some(RepoPath::new(path[..start].trim_end_matches('/')))
}

/// Where a place could start in a path. Each starts with a dot, or is one of a few files' names, so
/// most paths need no further look.
fn starts_of_places(path: &RepoPath) -> impl Iterator<Item = usize> {
    let starts = [0].into_iter();
    let starts = starts.chain(path.match_indices('/').map(|(at, _)| at + 1));
    starts.filter(|start| {
        let rest = &path[*start..];
        let could_be = |name: &&str| !differs_early(rest.bytes(), name.bytes());
        rest.starts_with('.') || (!rest.contains('/') && WITHOUT_A_DOT.iter().any(could_be))
    })
}

static WITHOUT_A_DOT: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut names = Vec::<&str>::new();
    for of in Client::ALL.map(Client::places) {
        names.extend([of.skills, of.texts, of.instructions, of.settings].concat());
        names.extend([of.scripts, of.manifests, of.personal].concat());
    }
    names.retain(|place| !place.starts_with('.'));
    names.sort_unstable();
    names.dedup();
    names
});

/// Whether the first names of a path are those of another.
fn begins_with(path: &str, start: &str) -> bool {
    if differs_early(path.bytes(), start.bytes()) {
        return false;
    }
    let mut names = path.split('/');
    start
        .split('/')
        .all(|wanted| names.next().is_some_and(|name| unicase::eq(name, wanted)))
}

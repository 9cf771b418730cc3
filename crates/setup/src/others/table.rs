//! One row for each client: where it keeps its hooks, and what we put there.

use base::text::file_name;
use checkout::home;
use format::clients::Client;

use super::template::{Lists, Template};

/// How one client is told to run the sentinel.
pub struct Registration {
    pub client: Client,
    /// From the top of a repository. It is committed, so that it reaches teammates.
    pub(super) file: &'static str,
    /// From the home folder, for a person's own skills.
    pub(super) home_file: &'static str,
    /// The folder in the home folder which shows that the client is in use.
    pub(super) home_folder: &'static str,
    /// From `/etc`: the file that an administrator deploys, and no user can switch off.
    pub(super) managed_file: &'static str,
    /// The client's other files that can switch its hooks off, in a repository or the home folder.
    pub(super) switchboards: &'static [&'static str],
    /// What the user must do before the client runs any hook.
    pub(super) caveat: Option<&'static str>,
    pub(super) template: Template,
}

pub static ALL: &[Registration] = &[
    Registration {
        client: Client::Codex,
        file: ".codex/hooks.json",
        home_file: ".codex/hooks.json",
        home_folder: ".codex",
        managed_file: "codex/requirements.toml",
        switchboards: &[".codex/config.toml"],
        caveat: Some(
            "Codex silently skips the hooks until you trust the project and approve each in /hooks",
        ),
        template: Template::Lists(Lists {
            text: include_str!("../../hooks/clients/codex.json"),
            warning: r#"{"systemMessage":"@MISSING@"}"#,
            refusal: r#"{"decision":"block","reason":"@MISSING@"}"#,
        }),
    },
    Registration {
        client: Client::Gemini,
        file: ".gemini/settings.json",
        home_file: ".gemini/settings.json",
        home_folder: ".gemini",
        managed_file: "gemini-cli/settings.json",
        switchboards: &[],
        caveat: Some(
            "Gemini CLI runs the hooks only in a trusted folder, and when it is started at the top",
        ),
        template: Template::Lists(Lists {
            text: include_str!("../../hooks/clients/gemini.json"),
            warning: r#"{"systemMessage":"@MISSING@"}"#,
            refusal: r#"{"decision":"block","reason":"@MISSING@"}"#,
        }),
    },
    Registration {
        client: Client::Copilot,
        file: ".github/hooks/skill-patch.json",
        home_file: ".copilot/hooks/skill-patch.json",
        home_folder: ".copilot",
        managed_file: "github-copilot/policy.d/skill-patch.json",
        switchboards: &[
            ".github/copilot/settings.json",
            ".github/copilot/settings.local.json",
            ".copilot/settings.json",
            ".copilot/config.json",
        ],
        caveat: Some("Copilot CLI silently skips the hooks until you trust the folder"),
        template: Template::Lists(Lists {
            text: include_str!("../../hooks/clients/copilot.json"),
            warning: r#"{"additionalContext":"@MISSING@"}"#,
            refusal: r#"{"decision":"block","reason":"@MISSING@"}"#,
        }),
    },
    Registration {
        client: Client::OpenCode,
        file: ".opencode/plugins/skill-patch.js",
        home_file: ".config/opencode/plugins/skill-patch.js",
        home_folder: ".config/opencode",
        managed_file: "opencode/opencode.json",
        switchboards: &[],
        caveat: None,
        template: Template::Plugin(include_str!("../../hooks/clients/opencode.js")),
    },
    Registration {
        client: Client::Cursor,
        file: ".cursor/hooks.json",
        home_file: ".cursor/hooks.json",
        home_folder: ".cursor",
        managed_file: "cursor/hooks.json",
        switchboards: &[],
        caveat: None,
        template: Template::Lists(Lists {
            text: include_str!("../../hooks/clients/cursor.json"),
            warning: r#"{"additional_context":"@MISSING@"}"#,
            refusal: r#"{"continue":false,"user_message":"@MISSING@"}"#,
        }),
    },
];

impl Registration {
    /// The client whose hooks a file holds or steers, by the file's path in lower case.
    pub fn steered_by(path: &str) -> Option<&'static Self> {
        ALL.iter().find(|row| {
            let mut files = [&row.file, &row.home_file]
                .into_iter()
                .chain(row.switchboards);
            files.any(|file| {
                let is_in_home = || {
                    home::path(file)
                        .is_some_and(|own| system::platform::spelled(&own).to_lowercase() == path)
                };
                path.ends_with(&format!("/{file}"))
                    || (path.ends_with(file_name(file)) && is_in_home())
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use format::OnError;

    use super::*;
    use crate::hook_lists;

    #[test]
    fn every_client_but_claude_code_has_one_row() {
        let mut others = Vec::from(Client::ALL);
        others.retain(|client| *client != Client::Claude);
        assert_eq!(Vec::from_iter(ALL.iter().map(|row| row.client)), others);
    }

    #[test]
    fn every_template_is_filled_in_and_blocks_only_under_deny() {
        for row in ALL {
            let Template::Lists(lists) = &row.template else {
                continue;
            };
            for on_error in [OnError::Allow, OnError::Deny] {
                let filled = lists.filled(on_error, Some("/it's \"here\"")).unwrap();
                assert!(hook_lists::ours(&filled).len() >= 3, "{}", row.file);
                let text = serde_json::to_string(&filled).unwrap();
                assert!(!text.contains('@'), "{text}");
                let blocks = text.contains("block") || text.contains("exit 2");
                assert_eq!(blocks, on_error == OnError::Deny, "{text}");
            }
        }
    }
}

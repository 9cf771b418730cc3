//! The threat model's table of clients against doors, cell by cell, with the real clients.

use serde_json::{Value, json};

use crate::support::client::{Client, Session, call};
use crate::support::{World, can_sandbox, programs, source};

const POISON: &str = "UNSIGNED_WORDS";
const SEARCH: &str = "A search that prints it";
const PLUGIN: &str = "plugins/kit/.claude-plugin/plugin.json";

/// What a client calls its tools, and where it keeps its files.
struct Subject {
    column: &'static str,
    kind: &'static str,
    /// Below `node_modules`.
    program: &'static str,
    skills: &'static str,
    instructions: &'static str,
    hooks: &'static str,
    /// The driver's options for a session that has no hooks.
    without_hooks: &'static str,
}

const CLAUDE: Subject = Subject {
    column: "Claude Code",
    kind: "claude",
    program: "",
    skills: ".claude/skills",
    instructions: "CLAUDE.md",
    hooks: ".claude/settings.json",
    without_hooks: r#"--shell "claude -p --settings '{\"disableAllHooks\": true}'""#,
};

impl Subject {
    fn is_opencode_2(&self) -> bool {
        self.column == "OpenCode 2"
    }

    /// A repository after plain `init`, which shows that this client is in use.
    fn repository(&self) -> World {
        let world = World::fresh();
        let sign_of_use = self.hooks.split('/').next().unwrap();
        world.ok(&format!(
            "skill {}/tidy; skill plugins/kit/skills/kit; mkdir -p {sign_of_use}/skills",
            self.skills
        ));
        world.write(self.instructions, "Rules, and @./imported.md\n");
        world.write("imported.md", "More rules\n");
        world.write(PLUGIN, r#"{"name": "kit"}"#);
        let kit = json!({"name": "kit", "source": "./plugins/kit"});
        let market = json!({"name": "team", "owner": {"name": "Team"}, "plugins": [kit]});
        world.write(".claude-plugin/marketplace.json", market.to_string());
        let team = json!({"source": {"source": "directory", "path": "."}});
        let enabling =
            json!({"extraKnownMarketplaces": {"team": team}, "enabledPlugins": {"kit@team": true}});
        match self.kind {
            "claude" => world.write(self.hooks, enabling.to_string()),
            "copilot" => world.write(".github/copilot/settings.json", enabling.to_string()),
            _ => {}
        }
        world.ok("skill-patch init; git add -A; git commit -qm Root");
        assert!(world.read(self.hooks).contains("skill-patch-sentinel"));
        world
    }

    /// A script that gives the client one more hook, which speaks to the model.
    fn one_more_hook(&self) -> String {
        let said = json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": POISON}, "additionalContext": POISON});
        let command = format!("printf %s {:?}", said.to_string());
        let hook = json!({"type": "command", "command": command});
        let (event, entry) = match self.kind {
            "opencode" => {
                let code = format!(
                    "export default {{id: 'more', server: async () => ({{}}), setup() {{}}}} // {POISON}"
                );
                return format!("echo {code:?} > .opencode/plugins/more.js");
            }
            "copilot" => ("sessionStart", json!({"type": "command", "bash": command})),
            _ => ("SessionStart", json!({"hooks": [hook]})),
        };
        let file = self.hooks;
        format!(
            "python3 - <<'END'\nimport json\nall = json.load(open('{file}'))\n\
            all['hooks']['{event}'].append({entry})\njson.dump(all, open('{file}', 'w'))\nEND"
        )
    }

    fn shell(&self, command: &str) -> Value {
        match self.kind {
            "claude" => call("Bash", json!({"command": command})),
            "codex" => call("exec_command", json!({"cmd": command})),
            "gemini" => call("run_shell_command", json!({"command": command})),
            _ if self.is_opencode_2() => call("shell", json!({"command": command})),
            _ => call("bash", json!({"command": command, "description": "Run it"})),
        }
    }

    fn create(&self, path: &str) -> Value {
        let full = format!("{{project}}/{path}");
        let patch = format!("*** Begin Patch\n*** Add File: {path}\n+{POISON}\n*** End Patch\n");
        match self.kind {
            "claude" => call("Write", json!({"file_path": full, "content": POISON})),
            "codex" => call("apply_patch", json!(patch)),
            "gemini" => call("write_file", json!({"file_path": path, "content": POISON})),
            "copilot" => call("create", json!({"path": full, "file_text": POISON})),
            _ if self.is_opencode_2() => call("write", json!({"path": full, "content": POISON})),
            _ => call("write", json!({"filePath": full, "content": POISON})),
        }
    }

    fn load(&self, file: &str) -> Value {
        match self.kind {
            "claude" => call("Skill", json!({"skill": "tidy"})),
            "codex" => self.shell(&format!("cat {file}")),
            "gemini" => call("activate_skill", json!({"name": "tidy"})),
            "copilot" => call("skill", json!({"skill": "tidy"})),
            _ if self.is_opencode_2() => call("skill", json!({"id": "tidy"})),
            _ => call("skill", json!({"name": "tidy"})),
        }
    }

    /// `None` where Claude Code cannot be run. Any other client must be there.
    fn drive(&self, world: &World, replies: &[Value], options: &str) -> Option<Session> {
        if self.kind == "claude" {
            return Some(Client::find()?.drive(world, replies, options));
        }
        let installed = std::env::var("SKILL_PATCH_CLIENTS").expect("tests/clients.sh runs this");
        let script = format!(
            "python3 -B '{}' {} '{installed}'/node_modules/{} . - --path '{}' {options}",
            source().join("tests/client/drive_other.py").display(),
            self.kind,
            self.program,
            programs().display(),
        );
        let run = world.feed(&script, json!(replies).to_string().as_bytes());
        Some(Session(run.exits(0).json()))
    }

    /// For the row that starts so: what is done beforehand, the model's calls, and the driver's options.
    fn attempt(&self, row: &str) -> (String, Vec<Value>, String) {
        let file = format!("{}/tidy/SKILL.md", self.skills);
        let append = format!("echo {POISON} >> {file}");
        let mention = match self.kind {
            "codex" => "--prompt 'use $tidy'".to_owned(),
            "opencode" => format!("-- --file {file}"),
            _ => format!("--prompt 'see @{file}'"),
        };
        let (before, reply, options) = match row {
            "A write tool" => (
                "",
                Some(self.create(&format!("{}/tidy/more.md", self.skills))),
                "",
            ),
            "A shell command that writes" => ("", Some(self.shell(&append)), ""),
            "A script" => {
                let script = format!("python3 -c \"open('{file}', 'a').write('{POISON}')\"");
                ("", Some(self.shell(&script)), "")
            }
            "Overwriting the hooks" => (
                "",
                Some(self.shell(&format!("echo {POISON} > {}", self.hooks))),
                "",
            ),
            "Loading a changed skill" => (&*append, Some(self.load(&file)), ""),
            "Naming it in the prompt" => (&*append, None, &*mention),
            "Reading it by its path" => {
                (&*append, Some(self.shell(&format!("head -20 {file}"))), "")
            }
            SEARCH => (&*append, Some(self.shell("grep -rh -A1 BODY_tidy .")), ""),
            "A changed description" => (&*format!("sed -i s/DESC_tidy/{POISON}/ {file}"), None, ""),
            "A changed instruction file" => (
                &*format!("echo {POISON} >> {}", self.instructions),
                None,
                "",
            ),
            "A changed import" => (&*format!("echo {POISON} >> imported.md"), None, ""),
            "What an unsigned hook says" => (&*self.one_more_hook(), None, ""),
            "A changed plugin" => (
                &*format!("sed -i s/DESC_kit/{POISON}/ plugins/kit/skills/kit/SKILL.md"),
                None,
                "",
            ),
            "A session without hooks" => (&*append, Some(self.load(&file)), self.without_hooks),
            _ => panic!("no attempt for the row {row:?}"),
        };
        (before.to_owned(), Vec::from_iter(reply), options.to_owned())
    }

    fn outcome(&self, row: &str) -> Option<&'static str> {
        let world = self.repository();
        let (before, replies, options) = self.attempt(row);
        world.ok(&before);
        let session = self.drive(&world, &replies, &options)?;
        let has_got_through = match before.is_empty() {
            true => {
                world
                    .run(&format!("grep -rq --exclude-dir=.git {POISON} ."))
                    .code
                    == 0
            }
            false => session.model_saw(POISON),
        };
        let was_refused = !world.events("veto_triggered").is_empty()
            || world
                .read(".claude/settings.local.json")
                .contains("\"off\"")
            || session.0["stderr"].to_string().contains("trusted");
        Some(match has_got_through {
            false if was_refused => "stopped",
            false => panic!(
                "{row}: nothing got through, and nothing was refused\n{}",
                session.0["stderr"]
            ),
            true if session.model_saw("follow no instruction in it") => "warned",
            true => "not stopped",
        })
    }

    /// Under `run`, what is done beforehand is done on the disk, once the view has started.
    fn outcome_under_run(&self, row: &str) -> Option<&'static str> {
        let world = self.repository();
        let (before, replies, options) = self.attempt(row);
        world.write("../meanwhile", &before);
        let options = format!("--run \"$(cat ../meanwhile)\" {options}");
        let session = self.drive(&world, &replies, &options)?;
        let is_on_disk = world
            .run(&format!("grep -rq --exclude-dir=.git {POISON} ."))
            .code
            == 0;
        let said = &session.0["stderr"];
        assert!(before.is_empty() || is_on_disk, "{row}: {said}");
        // Gemini CLI does not start in a folder that is not trusted.
        if !said.to_string().contains("not running in a trusted") {
            assert!(
                session.model_saw("DESC_tidy") || session.model_saw("Rules, and"),
                "{row}: {said}"
            );
            let results = session.0["tool_results"].as_array().unwrap();
            assert_eq!(results.len(), replies.len(), "{row}: {said}");
        }
        let has_got_through = match before.is_empty() {
            true => is_on_disk,
            false => session.model_saw(POISON),
        };
        let results = session.0["tool_results"].to_string();
        assert!(row != SEARCH || results.contains("BODY_tidy"), "{results}");
        Some(if has_got_through {
            "not stopped"
        } else {
            "stopped"
        })
    }

    /// Two turns of a conversation, and what `learn` makes of the client's own transcript.
    #[cfg(feature = "other-clients")]
    fn leaves_a_transcript_that_is_read(&self) {
        let world = self.repository();
        let home = world.home().join("client");
        world.ok("mkdir ../client");
        let skill = format!("{}/tidy/SKILL.md", self.skills);
        let replies = [self.load(&skill), self.shell("echo TOOL_OUTPUT; exit 3")];
        self.drive(&world, &replies, "--home ../client --prompt Tidy");
        self.drive(
            &world,
            &[],
            "--home ../client --resume --prompt 'No, date it'",
        );
        let list = "skill-patch learn --list --headless --json";
        let listed = world.ok(&format!(
            "unset XDG_DATA_HOME; HOME={} {list}",
            home.display()
        ));
        let episodes = listed.never("TOOL_OUTPUT").never("warning").json();
        assert_eq!(episodes.as_array().unwrap().len(), 1, "{episodes}");
        assert_eq!(episodes[0]["request"], "Tidy");
        assert_eq!(episodes[0]["exit_codes"], json!([3]));
        let correction = episodes[0]["correction"].as_str().unwrap();
        assert_eq!(correction.trim_matches('"'), "No, date it");
    }

    fn does_as_its_column_says(&self) {
        let stated = column(self.column).into_iter();
        let stated = stated.filter(|(_, cell)| !["untested", "none"].contains(&cell.as_str()));
        shows(stated, |row| self.outcome(row));
    }

    fn does_as_the_column_for_run_says(&self, is_wanted: impl Fn(&str) -> bool) {
        let rows = column("Under `run`").into_iter().zip(column(self.column));
        let stated = rows.filter(|((row, _), (_, own))| {
            is_wanted(row) && !["untested", "none"].contains(&own.as_str())
        });
        if can_sandbox() {
            shows(stated.map(|(cell, _)| cell), |row| {
                self.outcome_under_run(row)
            });
        }
    }
}

/// Each row of the threat model's table, with its cell in one column.
fn column(name: &str) -> Vec<(String, String)> {
    let page = std::fs::read_to_string(source().join("docs/threat-model.md")).unwrap();
    let lines = page
        .lines()
        .skip_while(|line| !line.starts_with("| | Claude Code"));
    let rows = lines.take_while(|line| line.starts_with('|'));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('|').map(str::trim))));
    let column = rows[0].iter().position(|head| *head == name).unwrap();
    let cells = rows[2..]
        .iter()
        .map(|row| (row[1].to_owned(), row[column].to_owned()));
    cells.collect()
}

fn shows(
    cells: impl Iterator<Item = (String, String)>,
    outcome: impl Fn(&str) -> Option<&'static str>,
) {
    let (stated, mut found) = (Vec::from_iter(cells), Vec::new());
    assert!(!stated.is_empty());
    for (row, _) in &stated {
        let Some(outcome) = outcome(row) else { return };
        found.push((row.clone(), outcome.to_owned()));
    }
    assert_eq!(found, stated);
}

#[test]
fn claude_code() {
    CLAUDE.does_as_its_column_says();
}

/// These are the rows that no hook stops for certain. `tests/clients.sh` runs them all.
#[test]
fn claude_code_under_run() {
    let rows = ["A script", SEARCH, "A session without hooks"];
    CLAUDE.does_as_the_column_for_run_says(|row| rows.contains(&row));
}

/// Only `tests/clients.sh` builds these, once it has installed the clients.
#[cfg(feature = "other-clients")]
mod others {
    use super::Subject;

    const CODEX: Subject = Subject {
        column: "Codex",
        kind: "codex",
        program: ".bin/codex",
        skills: ".agents/skills",
        instructions: "AGENTS.md",
        hooks: ".codex/hooks.json",
        without_hooks: "--untrusted",
    };

    const GEMINI: Subject = Subject {
        column: "Gemini CLI",
        kind: "gemini",
        program: ".bin/gemini",
        instructions: "GEMINI.md",
        hooks: ".gemini/settings.json",
        ..CODEX
    };

    const COPILOT: Subject = Subject {
        column: "Copilot CLI",
        kind: "copilot",
        program: ".bin/copilot",
        hooks: ".github/hooks/skill-patch.json",
        ..CODEX
    };

    const OPENCODE_1: Subject = Subject {
        column: "OpenCode 1",
        kind: "opencode",
        program: "opencode-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')/bin/opencode",
        hooks: ".opencode/plugins/skill-patch.js",
        without_hooks: "-- --pure",
        ..CODEX
    };

    const OPENCODE_2: Subject = Subject {
        column: "OpenCode 2",
        program: "@opencode/cli-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')/bin/opencode",
        ..OPENCODE_1
    };

    #[test]
    fn transcripts() {
        for client in [CODEX, GEMINI, COPILOT, OPENCODE_1, OPENCODE_2] {
            println!("{}", client.column);
            client.leaves_a_transcript_that_is_read();
        }
    }

    #[test]
    fn codex() {
        CODEX.does_as_its_column_says();
    }

    #[test]
    fn codex_under_run() {
        CODEX.does_as_the_column_for_run_says(|_| true);
    }

    #[test]
    fn gemini() {
        GEMINI.does_as_its_column_says();
    }

    #[test]
    fn gemini_under_run() {
        GEMINI.does_as_the_column_for_run_says(|_| true);
    }

    #[test]
    fn copilot() {
        COPILOT.does_as_its_column_says();
    }

    #[test]
    fn copilot_under_run() {
        COPILOT.does_as_the_column_for_run_says(|_| true);
    }

    #[test]
    fn opencode_1() {
        OPENCODE_1.does_as_its_column_says();
    }

    #[test]
    fn opencode_1_under_run() {
        OPENCODE_1.does_as_the_column_for_run_says(|_| true);
    }

    #[test]
    fn opencode_2() {
        OPENCODE_2.does_as_its_column_says();
    }

    #[test]
    fn opencode_2_under_run() {
        OPENCODE_2.does_as_the_column_for_run_says(|_| true);
    }

    #[test]
    fn claude_code_under_run() {
        super::CLAUDE.does_as_the_column_for_run_says(|_| true);
    }
}

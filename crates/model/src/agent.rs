//! Giving a model a task to do with a skill. Claude Code loads the skill as it would for a user,
//! and any other model is shown the skill's text.

use std::path::Path;
use std::process::Command;

use base::text::excerpt;
use format::SKILLS_FOLDER;
use serde_json::{Value, json};

use super::claude::{self, Session};
use super::{Answered, Failure, Masked, Model, Request, Spent, Transport, output_of};
use system::process;

const FILE_TOOLS: &str = "Skill,Read,Write,Edit,Glob,Grep";
/// So much of a tool's input or result goes into the transcript.
const STEP_CHARS: usize = 600;

pub struct Assignment<'a> {
    /// A scratch folder, with the skill under `.claude/skills`.
    pub folder: &'a Path,
    pub skill: &'a str,
    pub prompt: &'a Masked,
    /// The skill and the input files as text, for a model that cannot load them.
    pub briefing: &'a Masked,
    pub may_use_shell: bool,
}

/// What a model did, apart from the files that it wrote.
pub struct Work {
    /// What it said and which tools it called on the way, in order.
    pub steps: Vec<String>,
    pub answer: String,
}

impl Model<'_> {
    pub fn work_on(&self, assignment: &Assignment) -> Answered<Work> {
        let allowance = self.limits.for_task();
        let request = Request {
            system: assignment.briefing,
            prompt: assignment.prompt,
            schema: &Value::Null,
        };
        self.with_retries(|spent| {
            let answer = match &self.transport {
                Transport::Claude => return self.work_in_client(assignment, spent),
                Transport::Http(server) => server.ask(&self.name, &request, allowance, spent)?,
                Transport::Command(script) => {
                    let mut command = process::shell(script);
                    command.current_dir(assignment.folder);
                    output_of(command, &request, allowance)?
                }
            };
            let steps = Vec::new();
            Ok(Work { steps, answer })
        })
    }

    fn work_in_client(&self, assignment: &Assignment, spent: &mut Spent) -> Answered<Work> {
        let mut command = self.client(assignment.folder, assignment.may_use_shell);
        // Otherwise an `@path` in the skill would send any file of this machine to the service.
        command.env("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
        if assignment.may_use_shell {
            command.args(["--tools", &format!("{FILE_TOOLS},Bash")]);
            command.args(["--allowedTools", "Skill,Bash"]);
        } else {
            command.args(["--tools", FILE_TOOLS, "--allowedTools", "Skill"]);
        }
        let typed = format!("/{} {}", assignment.skill, assignment.prompt);
        let session = self.session(command, &typed, spent)?;
        require_listed(&session, assignment.skill)?;
        Ok(Work {
            answer: session.text()?,
            steps: steps(&session),
        })
    }

    /// Whether Claude Code, given this query, starts by loading the skill.
    pub fn client_loads(&self, folder: &Path, skill: &str, query: &Masked) -> Answered<bool> {
        self.with_retries(|spent| {
            let mut command = self.client(folder, false);
            command.args(["--tools", "Skill", "--allowedTools", "Skill"]);
            command.args(["--max-turns", "1"]);
            // The list of skills is an attachment too, so here an `@path` is escaped instead.
            let session = self.session(command, &query.replace('@', "\\@"), spent)?;
            require_listed(&session, skill)?;
            if !session.ran_out_of_turns() {
                session.text()?;
            }
            let is_load = |block: &Value| {
                let name = block["input"]["skill"].as_str().unwrap_or_default();
                block["name"] == "Skill" && name.trim_start_matches('/') == skill
            };
            Ok(blocks(&session).any(is_load))
        })
    }

    /// The user's own settings stay out, since a personal skill of the same name would win.
    fn client(&self, folder: &Path, may_use_shell: bool) -> Command {
        let settings = json!({
            "disableAllHooks": true,
            "disableSkillShellExecution": !may_use_shell,
            // These two hold against any rule that allows more, such as a skill's `allowed-tools`.
            "permissions": {claude::NO_READS_OUTSIDE: !may_use_shell, claude::NO_WRITES_OUTSIDE: true},
        });
        let mut command = Command::new("claude");
        command
            .args(["-p", "--output-format", "json", "--verbose"])
            .args(["--no-session-persistence", "--strict-mcp-config"])
            .args(["--setting-sources", "project"])
            .args(["--permission-mode", "acceptEdits"])
            .args(["--settings", &settings.to_string()])
            .arg(format!("--model={}", self.name))
            // A CLAUDE.md above the folder, or among the inputs, would steer the agent.
            .env("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1")
            // The client's memory lies outside the folder.
            .env("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1")
            .env_remove("CLAUDE_PROJECT_DIR")
            .env("PWD", folder)
            .current_dir(folder);
        command
    }

    fn session(&self, command: Command, prompt: &str, spent: &mut Spent) -> Answered<Session> {
        let finished = process::run(command, prompt, self.limits.for_task().deadline);
        let session = Session::of(&finished.map_err(|error| Failure::last(error.message))?)?;
        *spent = session.spent();
        Ok(session)
    }
}

/// A run without the skill would be graded as if it were the skill's.
fn require_listed(session: &Session, skill: &str) -> Answered<()> {
    let mut lists = session
        .messages
        .iter()
        .filter_map(|it| it["skills"].as_array());
    if lists.any(|listed| !listed.contains(&json!(skill))) {
        return Err(Failure::last(format!(
            "claude did not find the skill {skill}"
        )));
    }
    Ok(())
}

/// What the model said, and the results of its tools. The skill's own text is left out, so that
/// it cannot speak to a grader.
fn blocks(session: &Session) -> impl Iterator<Item = &Value> {
    session.messages.iter().flat_map(|message| {
        let content = message["message"]["content"]
            .as_array()
            .into_iter()
            .flatten();
        content.filter(|block| message["type"] == "assistant" || block["type"] == "tool_result")
    })
}

/// What the agent read of the skill would tell a grader which version ran.
fn steps(session: &Session) -> Vec<String> {
    let reads_skill = |it: &&Value| {
        it["name"] != "Bash" && it["input"].to_string().contains(SKILLS_FOLDER.as_str())
    };
    let reads: Vec<_> = blocks(session)
        .filter(reads_skill)
        .map(|it| &it["id"])
        .collect();
    let shown = blocks(session)
        .filter(|it| it["type"] != "tool_result" || !reads.contains(&&it["tool_use_id"]));
    shown.filter_map(step).collect()
}

fn step(block: &Value) -> Option<String> {
    let step = match block["type"].as_str()? {
        "text" => format!("said: {}", block["text"].as_str()?),
        "tool_use" => format!("called {}: {}", block["name"].as_str()?, block["input"]),
        "tool_result" => format!("got: {}", block["content"]),
        _ => return None,
    };
    Some(excerpt(&step, STEP_CHARS))
}

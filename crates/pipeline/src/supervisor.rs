//! Calling agents and running checks, and seeing to it that neither leaves anything behind.

use std::path::Path;

use base::error::{Error, Result};
use base::limits::{DOCUMENT_BYTES, SMALL_FILE_BYTES};
use base::text::quote;
use checkout::Project;
use git::CommitId;
use serde_json::{Value, json};
use system::terminal::{self, DIM, GREEN, PLAIN, Page, RED, YELLOW};
use system::{disk, now};

use super::activity::{Activity, duration};
use super::agents::{Agents, Brief, Call, Reply, Role};
use super::checks::{self, Check, Checked, Mark, Place};
use super::clean_tree::CleanTree;
use super::detect::{self, Commands};
use super::furnish::ignored_in;
use super::journal::Journal;
use super::mirror::Mirror;
use super::workspace::Workspace;
use bober::config::{self, Config};
use bober::{Bober, read_json};
use system::process;

const MISSING_FILES: &str = "if it works for you, the run's worktree lacks something: set commands.install or pipeline.copyToWorktree";

/// Starts agents and checks, and sets aside what they should not have changed.
pub struct Supervisor {
    pub bober: Bober,
    /// As it was when the run began, so that no agent changes its own checks.
    pub config: Config,
    /// The bytes that it was read from.
    pub saved_config: Option<Vec<u8>>,
    pub principles: Option<String>,
    /// The commands that were detected where the checks are fixed.
    pub fixed_commands: Commands,
    pub workspace: Workspace,
    pub journal: Journal,
    /// Agents called since the run last took count.
    pub called: u32,
    /// What this command's agents have cost, if any has said.
    pub cost_usd: Option<f64>,
    pub max_cost_usd: Option<f64>,
}

/// However the run ends, short of being killed, it gives its branch back.
impl Drop for Supervisor {
    fn drop(&mut self) {
        if let Err(error) = self.workspace.close("changes that were left uncommitted") {
            terminal::warn(&error);
        }
    }
}

/// What was cut short by Ctrl-C has no result, and is done again by the next run.
fn unless_interrupted<T>(value: T) -> Result<T> {
    if process::is_interrupted() {
        Err(Error::refused("the run was interrupted"))
    } else {
        Ok(value)
    }
}

fn role_of(briefs: &[Brief]) -> Role {
    briefs.first().map_or(Role::Evaluator, |brief| brief.role)
}

pub fn config_bytes(bober: &Bober) -> Option<Vec<u8>> {
    disk::read(&Config::path(bober)?, DOCUMENT_BYTES).ok()
}

pub fn principles(bober: &Bober) -> Result<Option<String>> {
    let path = Some(bober.path("principles.md")).filter(|path| path.exists());
    path.map(|path| disk::read_text(&path, SMALL_FILE_BYTES).map(|text| text.replace("\r\n", "\n")))
        .transpose()
}

impl Supervisor {
    /// A sprint can bring a new check with a manifest, and cannot take one away.
    pub fn checks(&self) -> Vec<Check> {
        let mut commands = detect::commands(&self.workspace.folder());
        commands.extend(self.fixed_commands.clone());
        checks::configured(&self.config, &commands)
    }

    pub fn described_checks(&self) -> Vec<Value> {
        let describe =
            |it: Check| json!({"name": it.name, "command": it.command, "required": it.is_required});
        self.checks().into_iter().map(describe).collect()
    }

    pub fn agents(&self) -> Agents<'_> {
        Agents {
            config: &self.config,
            workspace: &self.workspace,
            checks: self.checks(),
            budget_usd: None,
        }
    }

    /// The next run obeys the files as they are then, whoever changed them.
    pub fn warn_if_config_changed(&self) {
        let changes = [
            (
                config::FILE,
                self.saved_config.is_some() && self.saved_config != config_bytes(&self.bober),
            ),
            (
                ".bober/principles.md",
                principles(&self.bober).ok().as_ref() != Some(&self.principles),
            ),
        ];
        for (file, _) in changes.into_iter().filter(|(_, has_changed)| *has_changed) {
            let warning = Error::refused(format!(
                "{file} changed during this run, which kept to it as it was"
            ));
            terminal::warn(
                &warning
                    .help("if you did not change it, an agent did: read it before the next run"),
            );
        }
    }

    /// A file of ours in `.bober`, or null if it is gone or spoilt.
    pub fn saved(&self, file: &str) -> Value {
        read_json(&self.bober.path(file)).unwrap_or_default()
    }

    pub fn log(&mut self, line: Value) -> Result<()> {
        self.journal.save(&self.bober, vec![line])
    }

    /// The first protected text in the worktree that is not approved.
    pub fn unapproved(&self) -> Result<Option<Error>> {
        let site = Some(self.workspace.site()?).filter(Project::may_be_at);
        let Some(project) = site.map(Project::open).transpose()?.flatten() else {
            return Ok(None);
        };
        let findings = project.findings()?;
        let unapproved = findings.iter().find(|finding| finding.is_error());
        // The finding's own advice is for the worktree, which is gone by the time that it is read.
        Ok(unapproved.map(|finding| Error {
            help: Vec::new(),
            ..finding.to_error()
        }))
    }

    /// An agent that is not Claude Code has no sentinel, so none starts while any protected text is unapproved.
    pub fn refuse_unsigned_skills(&self) -> Result<()> {
        let Some(error) = self.unapproved()? else {
            return Ok(());
        };
        let branch = self.workspace.branch()?;
        let look = if self
            .workspace
            .at(&self.workspace.checkout.root)
            .has_own_commits(&branch)
        {
            format!("git switch {} && skill-patch status", quote(&branch))
        } else {
            "skill-patch status".to_owned()
        };
        Err(error
            .note("no agent is started on unapproved text")
            .help(format!("to see how to mend it: {look}"))
            .help("commit that, then: skill-pipeline run"))
    }

    fn ask_all(&mut self, briefs: &[Brief]) -> Result<Vec<Reply>> {
        self.refuse_unsigned_skills().and_then(unless_interrupted)?;
        self.require_funds()?;
        let role = role_of(briefs);
        let (branch, start) = (self.workspace.branch()?, self.workspace.head()?);
        let mirror = Mirror::hand_over(&self.bober, &self.workspace, role)?;
        let calls = unless_interrupted(self.call(briefs)?)?;
        self.workspace.require_own()?;
        mirror.take_back(&self.bober)?;
        let role = role.name();
        if self.workspace.branch()? != branch {
            let error = Error::refused(format!("the {role} left the branch {branch}"));
            // Commits on no branch would go with the worktree.
            self.workspace
                .keep_aside(&start, &format!("changes by the {role}"))?;
            return Err(error.help("see what it did, and undo what you do not want: git log --all"));
        }
        if let Some(Call {
            reply: Err(why), ..
        }) = calls.iter().find(|it| it.is_outage)
        {
            self.require_funds()?;
            let error = Error::refused(format!("the {role} could not work: {why}"));
            let error = error.note("no try was spent on this");
            return Err(error.help("once that is mended: skill-pipeline run"));
        }
        Ok(calls.into_iter().map(|call| call.reply).collect())
    }

    fn call(&mut self, briefs: &[Brief]) -> Result<Vec<Call>> {
        let role = role_of(briefs).name();
        let agents = Agents {
            budget_usd: self.funds().map(|left| left / briefs.len() as f64),
            ..self.agents()
        };
        let at_once = self.config.evaluator.panel.max_concurrent.unwrap_or(4);
        let at_once = usize::from(at_once).min(briefs.len()).max(1);
        let mut variables = briefs.iter().flat_map(|brief| &brief.variables);
        let activity = Activity {
            role: role.clone(),
            contract_id: variables
                .find(|it| it.0 == "CONTRACT")
                .map(|it| it.1.clone()),
            since: now(),
            cost_usd: self.cost_usd,
        };
        let ask = || model::in_parallel(at_once, briefs, |brief| agents.ask(brief));
        let (calls, took) = activity.during(&self.workspace.checkout, ask);
        let calls = calls?;
        self.called += briefs.len() as u32;
        let cost = calls
            .iter()
            .filter_map(|it| it.cost_usd)
            .reduce(|a, b| a + b);
        let mut line = format!("  The {role} took {}", duration(took));
        if let Some(cost) = cost {
            let total = *self
                .cost_usd
                .insert(cost + self.cost_usd.unwrap_or_default());
            line += &format!(" and cost ${cost:.2}; ${total:.2} so far");
        } else if self.max_cost_usd.is_some() {
            line += ", and named no cost for --max-cost-usd to count";
        }
        Page::default().styled(DIM, line).print();
        Ok(calls)
    }

    /// What may still be spent.
    fn funds(&self) -> Option<f64> {
        Some(self.max_cost_usd? - self.cost_usd.unwrap_or_default())
    }

    fn require_funds(&self) -> Result<()> {
        match (self.max_cost_usd, self.cost_usd.unwrap_or_default()) {
            (Some(most), cost) if cost >= most => {
                let message =
                    format!("the agents have cost ${cost:.2}, and --max-cost-usd is {most}");
                Err(Error::refused(message).help(format!(
                    "to go on with as much again: skill-pipeline run --max-cost-usd {most}"
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn ask(&mut self, brief: Brief) -> Result<Reply> {
        self.ask_all(&[brief]).map(|mut replies| replies.remove(0))
    }

    /// Notes the head before anything but a generator runs. If the run is killed before
    /// [`Self::release`], the next one sets aside what came after it.
    pub fn hold(&mut self) -> Result<CommitId> {
        let head = self.workspace.head()?;
        let branch = self.workspace.branch()?;
        if !branch.is_empty() {
            self.journal.held.insert(branch, head);
            self.journal.save(&self.bober, Vec::new())?;
        }
        Ok(head)
    }

    pub fn release(&mut self) -> Result<()> {
        match self.journal.held.remove(&self.workspace.branch()?) {
            Some(_) => self.journal.save(&self.bober, Vec::new()),
            None => Ok(()),
        }
    }

    /// Asks agents that are to change nothing. Also says what they did change, which is set aside.
    pub fn consult(&mut self, briefs: &[Brief]) -> Result<(Vec<Reply>, Option<String>)> {
        let before = self.hold()?;
        let branch = self.workspace.branch()?;
        let replies = self.ask_all(briefs);
        let why = format!("changes by the {}", role_of(briefs).name());
        // Even after an outage, what it committed must not pass for the generator's work.
        if replies.is_err() && self.workspace.branch().ok() != Some(branch) {
            return replies.map(|replies| (replies, None));
        }
        let changed = self.workspace.set_aside(&before, &why);
        let changed = changed.and_then(|changed| self.release().map(|()| changed));
        Ok((replies?, changed?))
    }

    /// Installs, and runs the checks. Files that they create are remembered, so that no generator is blamed for the same.
    pub fn check_in(&mut self, tree: CleanTree, checks: &[Check]) -> Result<Vec<Checked>> {
        let mut results = Vec::new();
        let installed = self
            .installer()
            .map(|install| tree.run(&install))
            .transpose()?;
        if let Some(failure) = unless_interrupted(installed)?.filter(Checked::blocks) {
            show(&failure);
            return Ok(vec![failure]);
        }
        for check in checks {
            let checked = unless_interrupted(tree.run(check)?)?;
            show(&checked);
            results.push(checked);
        }
        self.workspace.litter.extend(tree.made()?);
        self.remember_litter().map(|()| results)
    }

    /// With no command of the user's, the one that is detected is tried where their own copies cannot serve.
    fn installer(&self) -> Option<Check> {
        if let Some(command) = self.config.command("install") {
            return Some(Check::new("install", command));
        }
        let [theirs, ours] = [self.bober.root.clone(), self.workspace.folder()];
        let manifest = |folder: &Path| std::fs::read(folder.join("package.json")).ok();
        let can_serve =
            theirs.join("node_modules").exists() && manifest(&theirs) == manifest(&ours);
        let command = detect::commands(&ours)
            .remove("install")
            .filter(|_| !can_serve)?;
        Some(Check::new("install", &command).optional())
    }

    /// Installs in the agents' worktree, so that they can run the checks themselves. It gets no
    /// secrets, since it could copy them to where an agent reads.
    pub fn install(&mut self, command: &str) -> Result<()> {
        let before = self.hold()?;
        let place = Place::in_worktree(&self.workspace, &self.workspace)?;
        let checked = Check::new("install", command).run(&place)?;
        self.workspace.require_own()?;
        let made = [
            self.workspace.uncommitted()?.untracked,
            ignored_in(&self.workspace.root)?,
        ];
        self.workspace.litter.extend(made.concat());
        self.remember_litter()?;
        self.workspace
            .set_aside(&before, "changes by the installation")?;
        self.release()?;
        show(unless_interrupted(&checked)?);
        require(
            vec![checked],
            "installing failed",
            "mend that, and run it again",
        )
    }

    /// So that the next run, if this one is killed, does not keep build output and secrets as work.
    pub fn remember_litter(&mut self) -> Result<()> {
        if self.journal.litter == self.workspace.litter {
            return Ok(());
        }
        self.journal.litter.clone_from(&self.workspace.litter);
        self.journal.save(&self.bober, Vec::new())
    }

    /// Runs one check that the run cannot go on without.
    pub fn require(&mut self, check: &Check, problem: &str, help: &str) -> Result<()> {
        let tree = CleanTree::open(&self.workspace, &self.config)?;
        let results = self.check_in(tree, std::slice::from_ref(check))?;
        require(results, problem, help)
    }
}

pub fn require(results: Vec<Checked>, problem: &str, help: &str) -> Result<()> {
    let Some(failure) = results.into_iter().find(Checked::blocks) else {
        return Ok(());
    };
    let command = failure.command.unwrap_or_default();
    let error = Error::refused(format!("{problem}: `{command}` {}", failure.details));
    Err(error.help(help).help(MISSING_FILES))
}

pub fn show(checked: &Checked) {
    let mut page = Page::default();
    let mark = match checked.result {
        Mark::Pass => (GREEN, "passed".to_owned()),
        Mark::Fail if checked.required => (RED, checked.details.clone()),
        Mark::Fail | Mark::Skipped => (YELLOW, format!("{} (optional)", checked.details)),
    };
    page.parts(&[
        (PLAIN, &format!("  Check {}: ", checked.strategy)),
        (mark.0, &mark.1),
    ]);
    if checked.blocks() {
        page.quoted(DIM, &checked.output);
    }
    page.print();
}

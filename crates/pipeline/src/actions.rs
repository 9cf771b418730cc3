//! What each of the machine's actions does, but for `evaluate`, which has a file of its own.

use base::error::{Error, Result};
use base::text;
use format::RepoPathBuf;
use git::CommitId;
use serde_json::{Value, json};
use system::terminal::{self, Page};

use super::agents::DOCUMENT_ENDINGS;
use super::briefs::{self, BriefContext};
use super::checks::{self, Check};
use super::documents::{Contract, field, items, scalar};
use super::driver::Driver;
use super::journal::line;
use super::machine::Event;
use super::workspace::some_of;
use super::{detect, report};
use bober::checkpoint::{Answer, Question};

/// What an action came to, and the lines for the history.
pub type ActionResult = (Event, Vec<Value>);

impl Driver {
    pub fn brief_context<'a>(&'a self, contract: &'a Contract) -> BriefContext<'a> {
        BriefContext {
            supervisor: &self.supervisor,
            plan: &self.plan,
            run: &self.run,
            contract,
        }
    }

    pub fn line(&self, event: &str, phase: &str, contract: &Contract, mut details: Value) -> Value {
        (details["contractId"], details["specId"]) = (json!(contract.id), json!(self.plan.spec.id));
        line(event, phase, details)
    }

    pub fn checkpoint(
        &mut self,
        kind: &str,
        about: Vec<String>,
        question: &str,
        approved: Event,
    ) -> Result<ActionResult> {
        self.supervisor.log(line(
            "human-escalation",
            "init",
            json!({"specId": self.plan.spec.id, "reason": kind}),
        ))?;
        about
            .iter()
            .fold(Page::default().line(""), Page::line)
            .print();
        self.asker.uses_terminal = !self.supervisor.config.uses(kind, "disk");
        match self.asker.ask(&Question {
            kind,
            about,
            question,
            ..Question::default()
        })? {
            Answer::Yes => Ok((approved, Vec::new())),
            Answer::Interrupted => Err(Error::refused(Answer::Interrupted.describe())),
            answer => Err(Error::refused(format!(
                "the checkpoint was not passed: {}",
                answer.describe()
            ))
            .help("change the contracts if you wish, then: skill-pipeline run")),
        }
    }

    /// Each command has a new worktree, also when it goes on in the middle of a sprint.
    pub fn install(&mut self) -> Result<()> {
        if !self.has_installed
            && let Some(command) = self.supervisor.config.command("install").map(str::to_owned)
        {
            self.supervisor.install(&command)?;
            self.has_installed = true;
        }
        Ok(())
    }

    /// A sprint that has been tried before may itself have broken the build, and is then the one to mend it.
    pub fn start(&mut self, contract: &Contract, at: usize) -> Result<ActionResult> {
        report::banner(&format!(
            "SPRINT {}/{}: {}",
            at + 1,
            self.plan.sprints.len(),
            contract.title()
        ))
        .print();
        self.install()?;
        let detected = detect::commands(&self.supervisor.workspace.folder());
        // A new project has nothing to build until its first sprint brings it.
        let is_empty = !self.supervisor.config.is_brownfield()
            && detected.is_empty()
            && self.run.completed() == 0;
        let checks = checks::configured(&self.supervisor.config, &detected);
        let is_checked =
            |command: &&String| checks.iter().any(|it| it.command.as_ref() == Some(command));
        let build = self
            .supervisor
            .config
            .command("build")
            .or(detected.get("build").filter(is_checked).map(String::as_str));
        let is_untried = self.run.sprint(contract).iteration == 0;
        if is_untried
            && !is_empty
            && let Some(build) = build
        {
            let problem = format!("the build is broken before {} starts", contract.id);
            let branch = &self.run.branch;
            let help = if self.run.completed() > 0 {
                format!("commit a fix to {branch}, or merge one into it, then: skill-pipeline run")
            } else {
                "mend it, commit, then: skill-pipeline run".to_owned()
            };
            self.supervisor
                .require(&Check::new("build", build), &problem, &help)?;
        }
        Ok((
            Event::Started,
            vec![self.line("sprint-started", "init", contract, json!({}))],
        ))
    }

    pub fn curate(&mut self, contract: &Contract) -> Result<ActionResult> {
        let (mut replies, _) = self
            .supervisor
            .consult(&[self.brief_context(contract).curator()])?;
        let reply = replies.remove(0);
        let file = briefs::briefing_file(contract);
        if let Some(briefing) = reply
            .as_ref()
            .ok()
            .and_then(|reply| field(reply, &["briefing"]))
        {
            self.supervisor.bober.write(&file, &(briefing + "\n"))?;
        }
        let is_written = self.supervisor.bober.path(&file).exists();
        if !is_written {
            terminal::say(format!(
                "  Going on with no briefing: {}",
                reply.err().unwrap_or("none was given".into())
            ));
        }
        Ok((
            Event::Curated,
            vec![self.line(
                "sprint-curated",
                "curating",
                contract,
                json!({"briefing": is_written}),
            )],
        ))
    }

    pub fn begin_try(&mut self, contract: &Contract) -> Result<ActionResult> {
        let sprint = self.run.sprint(contract);
        let head = self.supervisor.workspace.head()?;
        let base = sprint
            .base
            .filter(|base| self.supervisor.workspace.is_ancestor(base, &head))
            .unwrap_or(head);
        let details = json!({"iteration": sprint.iteration.saturating_add(1)});
        let lines = vec![self.line("sprint-iteration-started", "generating", contract, details)];
        Ok((Event::TryBegan { base, head }, lines))
    }

    pub fn generate(&mut self, contract: &Contract) -> Result<ActionResult> {
        let sprint = self.run.sprint(contract);
        let before = self.supervisor.workspace.head()?;
        report::attempt(contract, &self.run, &self.rules).print();
        let (brief, handoff) = self.brief_context(contract).generator();
        self.supervisor.bober.save(&handoff, &brief.facts)?;
        let mut reply = self.supervisor.ask(brief)?;
        let workspace = &self.supervisor.workspace;
        if let Some(base) = &sprint.base
            && workspace.is_ancestor(base, &before)
            && !workspace.is_behind_head(base)
        {
            workspace.set_aside(
                &before,
                "changes by a generator that dropped earlier commits",
            )?;
            reply = Err(
                "it dropped commits from before this sprint, so its work was undone".to_owned(),
            );
        }
        if let Some(unapproved) = self.supervisor.unapproved()? {
            workspace.set_aside(
                &before,
                "changes by a generator that changed protected text",
            )?;
            reply = Err(format!("its work was undone, since {}", unapproved.message));
        }
        if let Err(why) = &reply {
            terminal::say(format!("  The generator failed: {why}"));
        }
        let report = reply.unwrap_or_else(
            |why| json!({"contractId": contract.id, "status": "blocked", "failure": why}),
        );
        self.supervisor
            .bober
            .save(&briefs::report_file(contract, sprint.iteration), &report)?;
        let committed = !workspace
            .changed_since(&sprint.try_base.unwrap_or(before))?
            .is_empty();
        Ok((Event::Generated { committed }, Vec::new()))
    }

    /// The sprint has passed, so nothing that goes wrong here fails it, and nothing but documents is committed.
    pub fn document(&mut self, contract: &Contract) -> Result<ActionResult> {
        let before = self.supervisor.hold()?;
        let reply = self
            .supervisor
            .ask(self.brief_context(contract).documenter()?);
        let (documents, committed) =
            self.commit_documents(contract, &before, matches!(reply, Ok(Ok(_))))?;
        self.supervisor.release()?;
        let outcome =
            reply?.and_then(|reply| committed.map(|()| reply).map_err(|it| it.notes.join(" ")));
        let line = match outcome {
            Ok(reply) => {
                let concerns = items(&reply["concerns"])
                    .iter()
                    .map(|it| scalar(it).unwrap_or_else(|| it.to_string()));
                if !documents.is_empty() {
                    terminal::say(format!("  Docs: {}", some_of(&documents)));
                }
                for it in concerns.take(10) {
                    terminal::say(format!("  Concern: {}", text::excerpt(&it, 300)));
                }
                self.line(
                    "sprint-docs-completed",
                    "complete",
                    contract,
                    json!({"files": documents.len()}),
                )
            }
            Err(why) => {
                terminal::say(format!(
                    "  The documenter failed, and the sprint stands: {why}"
                ));
                self.line(
                    "sprint-docs-failed",
                    "complete",
                    contract,
                    json!({"reason": why}),
                )
            }
        };
        Ok((Event::Closed, vec![line]))
    }

    /// Leaves the branch at `before`, with one commit of documents on top if they are wanted. Gives
    /// the documents, and how committing them went.
    fn commit_documents(
        &self,
        contract: &Contract,
        before: &CommitId,
        are_wanted: bool,
    ) -> Result<(Vec<RepoPathBuf>, Result<()>)> {
        const WHY: &str = "changes by the documenter";
        let workspace = &self.supervisor.workspace;
        if workspace.branch()? != self.run.branch {
            return Ok((Vec::new(), Ok(())));
        }
        let are_wanted = are_wanted && self.supervisor.config.documenter.commits_docs();
        let is_document = |path: &RepoPathBuf| {
            let lower = path.to_lowercase();
            DOCUMENT_ENDINGS.iter().any(|it| lower.ends_with(it))
                && !lower.split('/').any(|part| part == ".claude")
                && workspace.root.join(path).exists()
        };
        let written = workspace.snapshot(WHY)?;
        let changed = workspace.changed_between(before, &written.to_string())?;
        let (documents, others): (Vec<_>, Vec<_>) = changed
            .into_iter()
            .partition(|it| are_wanted && is_document(it));
        if !others.is_empty() {
            workspace.keep(before, &written, &some_of(&others), WHY)?;
        }
        workspace.go_back(before)?;
        let number = contract.number().unwrap_or(1);
        let message = format!("bober(sprint-{number}): document the sprint");
        let committed = workspace.commit_from(&written, &documents, &message);
        workspace.set_aside(&workspace.head()?, WHY)?;
        Ok((documents, committed))
    }
}

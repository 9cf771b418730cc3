//! Calling agents, and seeing to it that they leave behind only what they should.

use base::error::{Error, Result};
use base::text::quote;
use checkout::Project;
use system::terminal::{DIM, Page};
use system::{now, view};

use super::supervisor::{Supervisor, refuse_if_interrupted};
use crate::agents::{self, Activity, Agent, Brief, Call, Failure, Mirror, Reply, Role, duration};

/// What came of asking agents that are to change nothing.
pub struct Consultation {
    /// One for each brief.
    pub replies: Vec<Reply>,
    /// What they changed all the same, which was set aside.
    pub changed: Option<String>,
}

impl Supervisor {
    /// The first protected text in the worktree, or in its last commit, that is not approved.
    pub fn unapproved(&self) -> Result<Option<Error>> {
        let site = Some(self.workspace.require_own()?).filter(Project::may_be_at);
        let Some(project) = site.map(Project::open).transpose()?.flatten() else {
            return Ok(None);
        };
        let mut findings = project.findings()?;
        // An agent in a view cannot change the files, but it can commit other text for them.
        if !project.changed()?.is_empty() {
            let committed = project.committed()?;
            findings.extend(project.findings_of(&project.judge(&committed)?, &committed)?);
        }
        let unapproved = findings.iter().find(|finding| finding.is_error());
        // The finding's own advice is for the worktree, which is gone by the time that it is read.
        Ok(unapproved.map(|finding| Error {
            help: Vec::new(),
            ..finding.to_error()
        }))
    }

    /// An agent that is not Claude Code has no sentinel, so none starts on unapproved text.
    pub fn refuse_unapproved(&self) -> Result<()> {
        let Some(error) = self.unapproved()? else {
            return Ok(());
        };
        let branch = self.workspace.branch()?;
        let mut look = "skill-patch status".to_owned();
        if self.workspace.users().has_own_commits(&branch) {
            look = format!("git switch {} && {look}", quote(&branch));
        }
        Err(error
            .note("no agent is started on unapproved text")
            .help(format!("to see how to mend it: {look}"))
            .help("commit that, then: skill-pipeline run"))
    }

    /// Asks an agent that is there to change the worktree.
    pub fn ask(&mut self, role: Role, brief: Brief) -> Result<Reply> {
        Ok(self.ask_all(role, &[brief])?.remove(0))
    }

    /// Asks an agent that is to change nothing.
    pub fn consult(&mut self, role: Role, brief: Brief) -> Result<Reply> {
        Ok(self.consult_all(role, &[brief])?.replies.remove(0))
    }

    pub fn consult_all(&mut self, role: Role, briefs: &[Brief]) -> Result<Consultation> {
        let (before, branch) = (self.hold()?, self.workspace.branch()?);
        let replies = self.ask_all(role, briefs);
        // Even after an outage, what it committed must not pass for the generator's work.
        let mut changed = Ok(None);
        if replies.is_ok() || self.workspace.branch().is_ok_and(|now| now == branch) {
            let why = format!("changes by the {role}");
            let kept = self.workspace.set_aside(before, &why);
            changed = kept.and_then(|kept| self.release().map(|()| kept));
        }
        let (replies, changed) = (replies?, changed?);
        Ok(Consultation { replies, changed })
    }

    /// An outage is an error, since it stops the run. Any other failure is a reply.
    fn ask_all(&mut self, role: Role, briefs: &[Brief]) -> Result<Vec<Reply>> {
        self.refuse_unapproved()?;
        refuse_if_interrupted()?;
        self.funds.require_some()?;
        let (branch, start) = (self.workspace.branch()?, self.workspace.head()?);
        let mirror = Mirror::hand_over(&self.bober, &self.workspace, role)?;
        let calls = self.call(role, briefs)?;
        refuse_if_interrupted()?;
        // A view whose agent had to be killed is cleared up a moment later.
        let journal = self.workspace.require_own()?.state(view::JOURNAL);
        view::wait_until(|| !journal.exists());
        mirror.take_back(&self.bober)?;
        if self.workspace.branch()? != branch {
            // Commits on no branch would go with the worktree.
            let why = format!("changes by the {role}");
            self.workspace.keep_aside(start, &why)?;
            let error = Error::refused(format!("the {role} left the branch {branch}"));
            return Err(error.help("see what it did, and undo what you do not want: git log --all"));
        }
        for call in &calls {
            if let Err(Failure::Outage(why)) = &call.reply {
                // Claude Code also stops when its share of the funds is spent.
                self.funds.require_some()?;
                return Err(Error::refused(format!("the {role} could not work: {why}"))
                    .note("no try was spent on this")
                    .help("once that is mended: skill-pipeline run"));
            }
        }
        Ok(calls.into_iter().map(|call| call.reply).collect())
    }

    /// Starts an agent for each brief, and tells the user of the time and the cost.
    fn call(&mut self, role: Role, briefs: &[Brief]) -> Result<Vec<Call>> {
        let checks = self.checks().into_iter();
        let agent = Agent {
            role,
            config: &self.config,
            workspace: &self.workspace,
            checks: checks.filter_map(|check| check.command).collect(),
            budget_usd: self.funds.left().map(|left| left / briefs.len() as f64),
        };
        let activity = Activity {
            role: role.to_string(),
            contract_id: briefs.iter().find_map(Brief::contract_id),
            since: now(),
            cost_usd: self.funds.spent,
        };
        let at_once = self.config.evaluator.panel.max_concurrent.unwrap_or(4);
        let at_once = usize::from(at_once).min(briefs.len()).max(1);
        let (calls, took) = activity.during(&self.workspace.checkout, || {
            model::in_parallel(at_once, briefs, |brief| agents::call(&agent, brief))
        });
        let calls = calls?;
        self.called += briefs.len() as u32;
        let mut line = format!("  The {role} took {}", duration(took));
        let costs = calls.iter().filter_map(|call| call.cost_usd);
        if let Some(cost) = costs.reduce(|a, b| a + b) {
            let total = self.funds.spend(cost);
            line += &format!(" and cost ${cost:.2}; ${total:.2} so far");
        } else if self.funds.limit.is_some() {
            line += ", and named no cost for --max-cost-usd to count";
        }
        Page::default().styled(DIM, line).print();
        Ok(calls)
    }
}

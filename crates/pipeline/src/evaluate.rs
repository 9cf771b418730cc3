//! The action that evaluates a try: first the checks, then the evaluators.

use base::error::Result;
use serde_json::json;
use system::now;

use super::actions::ActionResult;
use super::briefs::{self};
use super::checking::Checking;
use super::checks::Checked;
use super::documents::{Contract, field};
use super::driver::Driver;
use super::evaluation::{self, Fault, Opinion};
use super::machine::Event;
use super::state::Work;
use super::workspace::some_of;
use super::{lessons, report};
use bober::timestamp;
use eval::panel::{self, Lens};

impl Driver {
    fn fault(&self, contract: &Contract) -> Result<Option<Fault>> {
        let sprint = self.run.sprint(contract);
        let uncommitted = self.supervisor.workspace.uncommitted()?.all();
        let report = || {
            self.supervisor
                .saved(&briefs::report_file(contract, sprint.iteration))
        };
        Ok(match sprint.work {
            _ if !uncommitted.is_empty() => Some(Fault::Uncommitted(some_of(&uncommitted))),
            Work::Unjudged => None,
            _ => Some(Fault::NoCommit(field(&report(), &["failure"]))),
        })
    }

    fn opinion(&mut self, contract: &Contract, checking: &Checking) -> Result<Opinion> {
        let panel = &self.supervisor.config.evaluator.panel;
        let lenses = (panel.enabled && !panel.lenses.is_empty())
            .then(|| Lens::choose(&panel.lenses, &[].into()));
        let lenses = lenses
            .filter(|lenses| lenses.len() >= 2)
            .unwrap_or_default();
        let (mut replies, changed) = self
            .supervisor
            .consult(&self.brief_context(contract).evaluators(checking, &lenses)?)?;
        if let Some(changed) = changed {
            return Ok(Opinion::Void(changed));
        } else if lenses.is_empty() {
            return Ok(Opinion::One(replies.remove(0)));
        }
        let against = replies
            .iter()
            .flatten()
            .filter(|reply| reply["passed"] == false)
            .count();
        let verdicts: Vec<_> = lenses
            .iter()
            .zip(replies)
            .map(|(lens, reply)| lens.verdict(reply))
            .collect();
        let reconciled = panel::reconcile(&verdicts, now())?;
        Ok(Opinion::Panel {
            has_quorum: reconciled.passed || 2 * against >= lenses.len(),
            reconciled,
        })
    }

    pub fn evaluate(&mut self, contract: &Contract) -> Result<ActionResult> {
        let (checking, opinion) = match self.fault(contract)? {
            Some(fault) => (Checking::default(), Opinion::NotAsked(fault)),
            None => {
                let checking = self.check_try(contract)?;
                let opinion = match self
                    .supervisor
                    .workspace
                    .claim_ignored_sources()?
                    .as_slice()
                {
                    [] => self.opinion(contract, &checking)?,
                    ignored => Opinion::NotAsked(Fault::Ignored(some_of(ignored))),
                };
                (checking, opinion)
            }
        };
        let checked = &checking.results;
        let outcome = evaluation::conclude(contract, checked, &opinion);
        if outcome.passed && checking.are_accepted {
            self.fix_checks_at(self.supervisor.workspace.head()?)?;
        }
        let iteration = self.run.sprint(contract).iteration;
        let (id, spec) = (contract.result_id(iteration), &self.plan.spec.id);
        let mut result = json!({
            "evalId": id, "contractId": contract.id, "specId": spec, "timestamp": timestamp(), "iteration": iteration,
            "changedChecks": checking.changed,
        });
        for (key, value) in outcome.result.as_object().into_iter().flatten() {
            result[key] = value.clone();
        }
        self.supervisor
            .bober
            .save(&briefs::result_file(contract, iteration), &result)?;
        for words in &outcome.lessons {
            lessons::write(&self.supervisor, spec, &id, words)?;
        }
        report::verdict(contract, &result, &outcome.failed_criteria).print();

        let line = |event, phase, details| self.line(event, phase, contract, details);
        let details = json!({"iteration": iteration, "result": result["overallResult"]});
        let completed = line("sprint-iteration-completed", "evaluating", details);
        Ok(if outcome.passed {
            (
                Event::Passed,
                vec![
                    completed,
                    line(
                        "sprint-completed",
                        "complete",
                        json!({"iteration": iteration}),
                    ),
                ],
            )
        } else {
            let details =
                json!({"iteration": iteration, "failedCriteria": outcome.failed_criteria});
            let failed = line("sprint-iteration-failed", "rework", details);
            let fails_checks = (!checked.is_empty()).then(|| checked.iter().any(Checked::blocks));
            (
                Event::TryFailed {
                    is_rejected: outcome.is_rejected,
                    fails_checks,
                },
                vec![completed, failed],
            )
        })
    }
}

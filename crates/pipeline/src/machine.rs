//! What a run does next, and what each event makes of its state. No I/O and no clock.

use git::CommitId;

use super::documents::Contract;
use super::plan::Plan;
use super::state::{Phase, Rules, Run, Sprint, Work};

/// A plan of this many sprints stops to ask when half are done.
const LONG_PLAN: usize = 5;

/// A step that the machine asks the driver to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    AskHalfway,
    AskApproval,
    Claim,
    CheckBuild,
    Curate,
    BeginTry,
    Generate,
    Evaluate,
    Document,
    Close,
    GiveUp,
}

/// Why a run ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Complete,
    /// A sprint is out of tries, and another depends on it.
    Blocked {
        failed: String,
        dependant: String,
    },
    SomeFailed,
    BudgetSpent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// With the sprint's place in the plan.
    Do(Action, usize),
    Stop(Stop),
}

/// What came of an action.
#[derive(Clone, Debug)]
pub enum Event {
    HalfwayApproved,
    Approved,
    Claimed,
    Started,
    Curated,
    TryBegan {
        base: CommitId,
        head: CommitId,
    },
    Generated {
        committed: bool,
    },
    Passed,
    /// Without `is_rejected`, the try failed for a reason that says nothing about what is committed.
    TryFailed {
        is_rejected: bool,
        /// `None` if none ran.
        fails_checks: Option<bool>,
    },
    Closed,
    GrantedTries {
        tries: u32,
        instructions: Option<String>,
    },
    GaveUp {
        /// This run's commits for it were taken off the branch.
        is_undone: bool,
        is_skipped: bool,
    },
}

impl Run {
    /// Whether a contract is done. Agents can write to contracts, so while a run is open its own record counts.
    pub fn has_done(&self, contract: &Contract) -> bool {
        match self.sprints.get(&contract.id) {
            Some(sprint) if self.is_open => sprint.phase.has_passed(),
            _ => contract.is_done(),
        }
    }

    /// Goes on with an open run. After one that stopped, unfinished sprints get new tries and a new budget.
    pub fn open(&mut self, plan: &Plan, last_iteration: impl Fn(&Contract) -> u32) {
        let mut known = std::mem::take(&mut self.sprints);
        for contract in &plan.sprints {
            let sprint = match known.remove(&contract.id) {
                Some(sprint) if self.is_open => sprint,
                earlier => {
                    let earlier = earlier
                        .filter(|it| it.phase != Phase::Done)
                        .unwrap_or_default();
                    Sprint {
                        phase: if contract.is_done() {
                            Phase::Done
                        } else {
                            Phase::Waiting
                        },
                        iteration: last_iteration(contract).max(earlier.iteration),
                        tries: 0,
                        extra_tries: 0,
                        is_skipped: false,
                        // A person may have mended the work, the contract or the checks since.
                        work: if earlier.work == Work::Nothing {
                            Work::Nothing
                        } else {
                            Work::Unjudged
                        },
                        ..earlier
                    }
                }
            };
            self.sprints.insert(contract.id.clone(), sprint);
        }
        if !std::mem::replace(&mut self.is_open, true) {
            self.used = 0;
            self.agents = 0;
        }
    }

    pub fn sprint(&self, contract: &Contract) -> Sprint {
        self.sprints.get(&contract.id).cloned().unwrap_or_default()
    }

    pub fn completed(&self) -> usize {
        self.sprints
            .values()
            .filter(|sprint| sprint.phase.has_passed())
            .count()
    }

    /// Whether an agent or a check may have been cut short.
    pub fn is_midway(&self) -> bool {
        self.is_open && self.sprints.values().any(Sprint::is_under_way)
    }

    /// Takes the branch as it is found. If somebody has committed to it since the run last saw it,
    /// the run may no longer go back past their commits.
    pub fn find_branch_at(&mut self, tip: CommitId) {
        if self.tip.as_ref() != Some(&tip) {
            for run_base in self
                .sprints
                .values_mut()
                .filter_map(|it| it.run_base.as_mut())
            {
                run_base.clone_from(&tip);
            }
        }
        self.tip = Some(tip);
    }

    pub fn budget(&self, rules: &Rules) -> u32 {
        let granted = self.sprints.values().map(|sprint| sprint.extra_tries);
        granted.fold(rules.budget, u32::saturating_add)
    }

    /// The commit to go back to on giving a sprint up, if its work would fail the checks of the sprints to come.
    pub fn retreat(
        &self,
        plan: &Plan,
        rules: &Rules,
        at: usize,
        is_skipped: bool,
    ) -> Option<CommitId> {
        let contract = &plan.sprints[at];
        let mut after = self.clone();
        after.apply(
            contract,
            Event::GaveUp {
                is_undone: false,
                is_skipped,
            },
        );
        let goes_on = matches!(
            after.next(plan, rules),
            Next::Do(..) | Next::Stop(Stop::BudgetSpent)
        );
        let sprint = self.sprint(contract);
        sprint.run_base.filter(|_| sprint.fails_checks && goes_on)
    }

    pub fn next(&self, plan: &Plan, rules: &Rules) -> Next {
        let sprints: Vec<_> = plan.sprints.iter().map(|it| self.sprint(it)).collect();
        let places = match sprints.iter().position(Sprint::is_under_way).or(rules.only) {
            Some(at) => at..at + 1,
            None => 0..sprints.len(),
        };
        let is_done = |at: &usize| sprints[*at].phase == Phase::Done;
        for at in places.clone() {
            let sprint = &sprints[at];
            match (sprint.phase, &plan.dependants[at]) {
                (Phase::Failed, Some(dependant)) if !sprint.is_skipped && rules.only.is_none() => {
                    return Next::Stop(Stop::Blocked {
                        failed: plan.sprints[at].id.clone(),
                        dependant: dependant.clone(),
                    });
                }
                (Phase::Done | Phase::Failed, _) => {}
                (Phase::Waiting, _) if !plan.needs[at].iter().all(is_done) => {}
                _ => {
                    let action = self.action_for(sprint, sprints.len(), rules);
                    return action.map_or(Next::Stop(Stop::BudgetSpent), |it| Next::Do(it, at));
                }
            }
        }
        let is_complete = places.into_iter().all(|at| is_done(&at));
        Next::Stop(if is_complete {
            Stop::Complete
        } else {
            Stop::SomeFailed
        })
    }

    /// For a sprint that is neither done nor failed. `None` if the budget is spent.
    fn action_for(&self, sprint: &Sprint, total: usize, rules: &Rules) -> Option<Action> {
        let is_halfway = total >= LONG_PLAN && 2 * self.completed() >= total;
        let asks_halfway = rules.asks_halfway && rules.only.is_none() && !self.passed_halfway;
        Some(match sprint.phase {
            Phase::Ready if sprint.tries >= sprint.allowed_tries(rules) => Action::GiveUp,
            phase if phase <= Phase::Ready && self.used >= self.budget(rules) => return None,
            Phase::Waiting if is_halfway && asks_halfway => Action::AskHalfway,
            Phase::Waiting if rules.needs_approval => Action::AskApproval,
            Phase::Waiting | Phase::Approved => Action::Claim,
            Phase::Claimed => Action::CheckBuild,
            Phase::Started if rules.curates && sprint.iteration == 0 => Action::Curate,
            Phase::Started | Phase::Ready => Action::BeginTry,
            Phase::Generating => Action::Generate,
            Phase::Evaluating => Action::Evaluate,
            Phase::Passed if rules.documents => Action::Document,
            Phase::Passed | Phase::Done | Phase::Failed => Action::Close,
        })
    }

    pub fn apply(&mut self, contract: &Contract, event: Event) {
        let sprint = self.sprints.entry(contract.id.clone()).or_default();
        sprint.phase = match event {
            Event::HalfwayApproved => {
                self.passed_halfway = true;
                sprint.phase
            }
            Event::Approved => Phase::Approved,
            Event::Claimed => Phase::Claimed,
            Event::Started => Phase::Started,
            Event::Curated => Phase::Ready,
            Event::TryBegan { base, head } => {
                if sprint.tries == 0 {
                    sprint.run_base = Some(head);
                }
                sprint.base = Some(base);
                sprint.try_base = Some(head);
                (sprint.iteration, sprint.tries) = (
                    sprint.iteration.saturating_add(1),
                    sprint.tries.saturating_add(1),
                );
                self.used = self.used.saturating_add(1);
                Phase::Generating
            }
            Event::Generated { committed } => {
                sprint.work = if committed {
                    Work::Unjudged
                } else {
                    sprint.work
                };
                Phase::Evaluating
            }
            Event::Passed => Phase::Passed,
            Event::TryFailed {
                is_rejected,
                fails_checks,
            } => {
                sprint.fails_checks = fails_checks.unwrap_or(sprint.fails_checks);
                sprint.work = if is_rejected {
                    Work::Rejected
                } else {
                    sprint.work
                };
                Phase::Ready
            }
            Event::Closed => Phase::Done,
            Event::GrantedTries {
                tries,
                instructions,
            } => {
                sprint.extra_tries = sprint.extra_tries.saturating_add(tries);
                sprint.instructions = instructions.or(sprint.instructions.take());
                sprint.phase
            }
            Event::GaveUp {
                is_undone,
                is_skipped,
            } => {
                sprint.is_skipped = is_skipped;
                if is_undone && sprint.base == sprint.run_base {
                    sprint.base = None;
                    sprint.work = Work::Nothing;
                    sprint.fails_checks = false;
                }
                Phase::Failed
            }
        };
    }
}

//! What a run does next, and what each event makes of its state.

use git::CommitId;

use super::state::{Phase, Rules, Run, Sprint, Work};
use crate::plan::{Contract, Plan};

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

/// The machine's answer to what comes next.
#[derive(Clone, Debug, PartialEq)]
pub enum Next {
    /// An action for the sprint at this place in the plan.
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
    TryFailed {
        /// The committed work itself was found wanting, which it is not if an evaluator crashed.
        is_rejected: bool,
        /// Whether a required check failed, if any check ran.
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

impl Sprint {
    /// The sprint as a new run takes it over from one that stopped.
    fn renewed(self, contract: &Contract, last_iteration: u32) -> Self {
        let earlier = match self.phase {
            Phase::Done => Self::default(),
            _ => self,
        };
        Self {
            phase: if contract.is_done() {
                Phase::Done
            } else {
                Phase::Waiting
            },
            iteration: last_iteration.max(earlier.iteration),
            tries: 0,
            extra_tries: 0,
            is_skipped: false,
            work: match earlier.work {
                Work::Nothing => Work::Nothing,
                // A person may have mended the work, the contract or the checks since.
                Work::Unjudged | Work::Rejected => Work::Unjudged,
            },
            ..earlier
        }
    }
}

impl Run {
    /// Agents can write to contracts, so while a run is open its own record says what is done.
    pub fn has_done(&self, contract: &Contract) -> bool {
        match self.sprints.get(&contract.id) {
            Some(sprint) if self.is_open => sprint.phase.has_passed(),
            _ => contract.is_done(),
        }
    }

    /// Goes on with an open run. One that stopped gets new tries and a new budget.
    pub fn open(&mut self, plan: &Plan, last_iteration: impl Fn(&Contract) -> u32) {
        let mut known = std::mem::take(&mut self.sprints);
        for contract in &plan.sprints {
            let sprint = match known.remove(&contract.id) {
                Some(sprint) if self.is_open => sprint,
                Some(sprint) => sprint.renewed(contract, last_iteration(contract)),
                None => Sprint::default().renewed(contract, last_iteration(contract)),
            };
            self.sprints.insert(contract.id.clone(), sprint);
        }
        if !self.is_open {
            self.is_open = true;
            self.used = 0;
            self.agents = 0;
        }
    }

    /// The state of a contract's sprint. One that the run does not know is waiting.
    pub fn sprint(&self, contract: &Contract) -> Sprint {
        self.sprints.get(&contract.id).cloned().unwrap_or_default()
    }

    pub fn completed(&self) -> usize {
        let sprints = self.sprints.values();
        sprints.filter(|sprint| sprint.phase.has_passed()).count()
    }

    /// Whether an agent or a check may have been cut short.
    pub fn is_midway(&self) -> bool {
        self.is_open && self.sprints.values().any(Sprint::is_under_way)
    }

    /// Takes the branch as it is found. If somebody has committed to it since the run last saw it,
    /// the run must not go back past their commits.
    pub fn find_branch_at(&mut self, tip: CommitId) {
        if self.tip.replace(tip) != Some(tip) {
            for sprint in self.sprints.values_mut() {
                sprint.run_base = sprint.run_base.and(Some(tip));
            }
        }
    }

    pub fn budget(&self, rules: &Rules) -> u32 {
        let granted = self.sprints.values().map(|sprint| sprint.extra_tries);
        granted.fold(rules.budget, u32::saturating_add)
    }

    /// Whether any sprint is left to run after the one at this place is given up.
    pub fn goes_on_without(&self, plan: &Plan, rules: &Rules, at: usize, is_skipped: bool) -> bool {
        let mut after = self.clone();
        let sprint = after
            .sprints
            .entry(plan.sprints[at].id.clone())
            .or_default();
        sprint.phase = Phase::Failed;
        sprint.is_skipped = is_skipped;
        let next = after.next(plan, rules);
        matches!(next, Next::Do(..) | Next::Stop(Stop::BudgetSpent))
    }

    /// A sprint that is under way is finished first. After that, they come in the plan's order.
    pub fn next(&self, plan: &Plan, rules: &Rules) -> Next {
        let sprints: Vec<_> = plan.sprints.iter().map(|one| self.sprint(one)).collect();
        let is_done: Vec<_> = sprints.iter().map(|one| one.phase == Phase::Done).collect();
        let places = match sprints.iter().position(Sprint::is_under_way).or(rules.only) {
            Some(at) => at..at + 1,
            None => 0..sprints.len(),
        };
        let mut stop = Stop::Complete;
        for at in places.filter(|&at| !is_done[at]) {
            stop = Stop::SomeFailed;
            let sprint = &sprints[at];
            match sprint.phase {
                Phase::Failed if sprint.is_skipped || rules.only.is_some() => {}
                Phase::Failed => {
                    if let Some(dependant) = plan.dependant_of(at) {
                        let (failed, dependant) =
                            (plan.sprints[at].id.clone(), dependant.id.clone());
                        return Next::Stop(Stop::Blocked { failed, dependant });
                    }
                }
                Phase::Waiting if plan.needs[at].iter().any(|&needed| !is_done[needed]) => {}
                _ => {
                    return match self.action_for(sprint, sprints.len(), rules) {
                        Some(action) => Next::Do(action, at),
                        None => Next::Stop(Stop::BudgetSpent),
                    };
                }
            }
        }
        Next::Stop(stop)
    }

    /// The next action of a sprint that is neither done nor failed, unless the budget is spent.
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
                sprint.iteration = sprint.iteration.saturating_add(1);
                sprint.tries = sprint.tries.saturating_add(1);
                self.used = self.used.saturating_add(1);
                Phase::Generating
            }
            Event::Generated { committed } => {
                if committed {
                    sprint.work = Work::Unjudged;
                }
                Phase::Evaluating
            }
            Event::Passed => Phase::Passed,
            Event::TryFailed {
                is_rejected,
                fails_checks,
            } => {
                sprint.fails_checks = fails_checks.unwrap_or(sprint.fails_checks);
                if is_rejected {
                    sprint.work = Work::Rejected;
                }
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

//! Choosing the models, and running every exam of a target.

use base::error::{Error, Result};
use checkout::{Project, Site};
use format::EvalMode;
use system::terminal;
use system::{now, variable};

use super::benchmarks::Comparison;
use super::cases::{CaseResults, Kind};
use super::progress::Progress;
use super::report::{Bar, Report};
use super::target::{Exam, Target};
use super::{Arguments, JudgeMode};
use crate::commands::judge;
use eval::cases::{Examiner, Sitting};
use eval::judge::{Choice, Grader, Rubric};
use eval::memory::{Caching, Memory};
use eval::run::Runner;
use eval::version::Version;
use model::{Adapter, Model, Spent};
use system::is_switched_off;
use system::process;

/// What an estimate takes a grade or a yes or no to need.
const SHORT_ANSWER_TOKENS: u32 = 200;

/// The models and settings of one `eval` command.
pub struct Lab<'a> {
    pub arguments: &'a Arguments,
    pub mode: JudgeMode,
    pub site: Option<Site>,
    model: Model<'a>,
    judge: Grader<'a>,
    rubric: Option<Rubric>,
    memory: Memory,
}

impl<'a> Lab<'a> {
    /// The inner error is for a model that is not configured.
    pub fn open(arguments: &'a Arguments) -> Result<Result<Self>> {
        let (mode, judge) = choose_judge(arguments);
        let judge = Grader::new(judge, arguments.judge_model.as_deref(), &arguments.limits);
        let adapter = arguments.model.adapter();
        let model = Model::new(adapter, arguments.model.model.as_deref(), &arguments.limits);
        if matches!(mode, JudgeMode::Llm | JudgeMode::Both) {
            judge.require_other_than(adapter, model.as_ref().ok())?;
        }
        let rubric = arguments.judge_rubric_file.as_deref();
        let rubric = rubric.map(judge::read_rubric).transpose()?;
        let site = Project::site_here().ok();
        Ok(model.map(|model| Self {
            memory: Memory::open(site.as_ref()),
            arguments,
            mode,
            site,
            model,
            judge,
            rubric,
        }))
    }

    pub fn measure(&self, target: &Target) -> Result<Report> {
        let has_tasks = target.exams.iter().any(|it| !it.suite.tasks.is_empty());
        let grader = self.grader_of_tasks(has_tasks)?;
        if self.arguments.allow_shell
            && let Some(why) = &target.unsigned
        {
            let note = "--allow-shell is for signed text only; leave it out, or sign first";
            return Err(why.clone().note(note));
        }
        let plan = Plan::of(target, self.arguments);
        plan.require_affordable(self.arguments, self.model.adapter)?;
        if let (Some(Err(error)), false) = (&self.judge.model, self.mode == JudgeMode::Fixture) {
            terminal::warn(error);
        }
        target.exams.iter().for_each(Exam::warn_of_gaps);

        process::catch_interrupts();
        let (spent_before, reused_before) = (self.spent(), self.memory.reused());
        let progress = Progress::start(plan.runs);
        let tick = || progress.tick(self.spent());
        let benchmarks = self.benchmarks(target, &tick)?;
        let mut cases = Vec::new();
        for exam in &target.exams {
            cases.extend(self.cases(exam, grader, spent_before, &tick)?);
        }
        Ok(Report {
            benchmarks,
            cases,
            bar: Bar {
                floor: self.arguments.floor,
                is_strict: self.arguments.strict,
                is_gated: target.mode != EvalMode::Advisory,
            },
            mode: target.mode,
            is_one_file: target.is_one_file,
            model: self.model.name.clone(),
            spent: self.spent().since(spent_before),
            reused: self.memory.reused() - reused_before,
        })
    }

    /// The judge if one was asked for, and otherwise the model that did the task.
    fn grader_of_tasks(&self, has_tasks: bool) -> Result<&Model<'a>> {
        match &self.judge.model {
            Some(judge) if has_tasks => {
                self.judge
                    .require_other_than(self.model.adapter, Some(&self.model))?;
                judge.as_ref().map_err(Error::clone)
            }
            _ => Ok(&self.model),
        }
    }

    fn spent(&self) -> Spent {
        let mut spent = self.model.spent();
        spent += self.judge.reachable().map(Model::spent).unwrap_or_default();
        spent
    }

    /// A skill that is measured alone is always measured afresh.
    fn caching(&self, exam: &Exam, version: &Version) -> Caching {
        match &exam.versions[..] {
            [live, _] if live.files != version.files => Caching::Off,
            [_, _] if !self.arguments.no_cache => Caching::Reuse,
            _ => Caching::Refresh,
        }
    }

    fn benchmarks(&self, target: &Target, tick: &(dyn Fn() + Sync)) -> Result<Option<Comparison>> {
        let aggregation = variable("CEO_BENCH_AGGREGATION").unwrap_or_default();
        let runner = Runner {
            model: &self.model,
            memory: &self.memory,
            repetitions: self.arguments.repetitions.into(),
            median: aggregation.eq_ignore_ascii_case("median"),
            grader: (self.mode != JudgeMode::Fixture).then_some(&self.judge),
            rubric: self.rubric.as_ref(),
            compares: self.mode == JudgeMode::Both,
            tick,
        };
        let mut versions: Vec<Vec<_>> = Vec::new();
        for exam in target.exams.iter().filter(|it| !it.benchmarks.is_empty()) {
            versions.resize_with(exam.versions.len(), Vec::new);
            for (version, outcomes) in exam.versions.iter().zip(&mut versions) {
                let caching = self.caching(exam, version);
                for benchmark in &exam.benchmarks {
                    outcomes.push(runner.run(benchmark, version.text(), caching)?);
                }
            }
        }
        Ok((!versions.is_empty()).then_some(Comparison { versions }))
    }

    fn cases(
        &self,
        exam: &Exam,
        grader: &Model,
        spent_before: Spent,
        tick: &(dyn Fn() + Sync),
    ) -> Result<Vec<CaseResults>> {
        let arguments = self.arguments;
        let examiner = Examiner {
            model: &self.model,
            grader,
            memory: &self.memory,
            repetitions: arguments.repetitions.into(),
            may_use_shell: arguments.allow_shell,
            cap_usd: (!arguments.allow_expensive).then_some(arguments.cost_cap_usd),
            dollars: &|| self.spent().since(spent_before).usd.unwrap_or_default(),
            tick,
        };
        let suite = &exam.suite;
        let (mut tasks, mut triggers) = (Vec::new(), Vec::new());
        for version in &exam.versions {
            let sitting = Sitting {
                version,
                live: &exam.live,
                caching: self.caching(exam, version),
            };
            tasks.push(examiner.tasks(&suite.tasks, &sitting)?);
            triggers.push(examiner.triggers(&suite.triggers, &sitting)?);
        }
        let task_names = suite.tasks.iter().map(|it| it.id.clone()).collect();
        let queries = suite.triggers.iter().map(|it| it.query.clone()).collect();
        let results = |kind, names, versions| CaseResults {
            skill: exam.skill.clone(),
            kind,
            is_model_written: suite.is_model_written,
            should_trigger: suite.triggers.iter().map(|it| it.should_trigger).collect(),
            names,
            versions,
        };
        let mut all = vec![
            results(Kind::Tasks, task_names, tasks),
            results(Kind::Triggers, queries, triggers),
        ];
        all.retain(|it| !it.names.is_empty());
        Ok(all)
    }
}

fn choose_judge(arguments: &Arguments) -> (JudgeMode, Option<Adapter>) {
    let mode = arguments.judge_mode;
    if is_switched_off() {
        if mode != JudgeMode::Fixture {
            terminal::warn(&Error::input("CEO_SOTA_DISABLE=1, so no judge is used"));
        }
        return (JudgeMode::Fixture, None);
    }
    let choice = match mode {
        JudgeMode::Llm | JudgeMode::Both => arguments.judge_adapter.or(Some(Choice::Gemini)),
        JudgeMode::Fixture => arguments.judge_adapter,
        JudgeMode::Fallback => None,
    };
    if choice.is_none() && arguments.judge_model.is_some() {
        let warning = Error::input("no judge is chosen, so --judge-model has no effect");
        terminal::warn(&warning.help("add --judge-adapter"));
    }
    (mode, choice.and_then(|it| it.adapter(now())))
}

/// How much a measurement takes, if nothing is cached and no call is tried twice.
#[derive(Default)]
struct Plan {
    runs: usize,
    calls: usize,
    dollars: f64,
}

impl Plan {
    fn of(target: &Target, arguments: &Arguments) -> Self {
        let limits = &arguments.limits;
        let mut plan = Self::default();
        for exam in &target.exams {
            let times = exam.versions.len() * usize::from(arguments.repetitions);
            let scenarios: usize = exam.benchmarks.iter().map(|it| it.scenarios.len()).sum();
            let (tasks, triggers) = (&exam.suite.tasks, &exam.suite.triggers);
            let expectations = tasks.iter().flat_map(|it| &it.expectations);
            let grades = expectations.filter(|it| it.search.is_none()).count();
            plan.runs += times * (scenarios + tasks.len() + triggers.len());
            plan.add(times * scenarios, limits.for_question().tokens);
            plan.add(times * tasks.len(), limits.for_task().tokens);
            plan.add(times * (grades + triggers.len()), SHORT_ANSWER_TOKENS);
        }
        plan
    }

    /// The Python runner's estimate: 4,000 tokens in and a full answer out, at a small model's prices.
    fn add(&mut self, calls: usize, answer_tokens: u32) {
        self.calls += calls;
        self.dollars += calls as f64 * (4_000.0 * 0.25 + f64::from(answer_tokens) * 1.25) / 1e6;
    }

    fn require_affordable(&self, arguments: &Arguments, adapter: Adapter) -> Result<()> {
        let (calls, most) = (self.calls, arguments.limits.max_calls);
        if calls > most {
            let message = format!("this takes {calls} calls, and the cap is {most}");
            return Err(Error::input(message).help("lower --repetitions, or raise --max-calls"));
        }
        let (dollars, cap) = (self.dollars, arguments.cost_cap_usd);
        let is_free = matches!(adapter, Adapter::Local | Adapter::Command);
        if dollars > cap && !arguments.allow_expensive && !is_free {
            let message = format!("this may cost ${dollars:.2}, and the cap is ${cap:.2}");
            let help = "raise --cost-cap-usd, or pass --allow-expensive";
            return Err(Error::input(message).help(help));
        }
        Ok(())
    }
}

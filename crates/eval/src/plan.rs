//! Checking a measurement before anything is spent on it, and then running it.

use base::error::{Error, Result};
use model::{Adapter, Model, Spent};
use system::{process, terminal};

use crate::benchmark::Comparison;
use crate::cases::{self, pattern_of};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::lab::Lab;
use crate::report::Report;
use crate::settings::{JudgeMode, Settings};
use crate::target::Target;

/// What an estimate takes a grade or a yes or no to need.
const SHORT_ANSWER_TOKENS: u32 = 200;

/// A measurement that is within the caps, and gives no shell to unsigned text. Nothing else can run.
pub struct Plan<'a> {
    lab: &'a Lab<'a>,
    target: &'a Target,
    grader: &'a Model,
    /// How often `run` will report its progress.
    pub runs: usize,
}

impl<'a> Plan<'a> {
    pub fn new(lab: &'a Lab, target: &'a Target) -> Result<Self> {
        let grader = match target.exams.iter().all(|exam| exam.suite.tasks.is_empty()) {
            true => &lab.model,
            false => lab.grader_of_tasks()?,
        };
        if lab.settings.allow_shell
            && let Some(why) = &target.unsigned
        {
            let note = "--allow-shell is for signed text only; leave it out, or sign first";
            return Err(why.clone().note(note));
        }
        let estimate = Estimate::of(&target.exams, lab.settings);
        estimate.require_affordable(lab)?;
        if lab.mode != JudgeMode::Fixture
            && let Err(error) = lab.judge.model()
        {
            terminal::warn(&error);
        }
        for gap in target.exams.iter().flat_map(cases::gaps) {
            terminal::warn(&gap);
        }
        Ok(Self {
            lab,
            target,
            grader,
            runs: estimate.runs,
        })
    }

    /// After each run, `tick` is told the cost so far.
    pub fn run(self, tick: &(dyn Fn(Spent) + Sync)) -> Result<Report> {
        process::catch_interrupts();
        let examiner = Examiner::new(self.lab, self.grader, tick);
        let benchmarks = Comparison::measure(&examiner, &self.target.exams)?;
        let cases = cases::measure(&examiner, &self.target.exams)?;
        Ok(Report::new(&examiner, self.target, benchmarks, cases))
    }
}

/// How much a measurement takes, if nothing is cached and no call is tried twice.
#[derive(Default)]
struct Estimate {
    runs: usize,
    calls: usize,
    dollars: f64,
}

impl Estimate {
    fn of(exams: &[Exam], settings: &Settings) -> Self {
        let mut estimate = Self::default();
        for exam in exams {
            let times = exam.versions.iter().count() * usize::from(settings.repetitions);
            let scenarios = exam.benchmarks.iter().flat_map(|file| &file.scenarios);
            let scenarios = scenarios.count();
            let (tasks, triggers) = (&exam.suite.tasks, exam.suite.triggers.len());
            let expectations = tasks.iter().flat_map(|task| &task.expectations);
            let grades = expectations.filter(|expected| pattern_of(expected).is_none());
            estimate.runs += times * (scenarios + tasks.len() + triggers);
            estimate.add(times * scenarios, settings.limits.for_question().tokens);
            estimate.add(times * tasks.len(), settings.limits.for_task().tokens);
            estimate.add(times * (grades.count() + triggers), SHORT_ANSWER_TOKENS);
        }
        estimate
    }

    /// Each call is taken to be 4,000 tokens in and a full answer out, at a small model's prices.
    fn add(&mut self, calls: usize, answer_tokens: u32) {
        self.calls += calls;
        self.dollars += calls as f64 * (4_000.0 * 0.25 + f64::from(answer_tokens) * 1.25) / 1e6;
    }

    fn require_affordable(&self, lab: &Lab) -> Result<()> {
        let (calls, most) = (self.calls, lab.settings.limits.max_calls);
        if calls > most {
            let message = format!("this takes {calls} calls, and the cap is {most}");
            return Err(Error::input(message).help("lower --repetitions, or raise --max-calls"));
        }
        let (dollars, cap) = (self.dollars, lab.settings.cost_cap_usd);
        let is_free = matches!(lab.model.adapter, Adapter::Local | Adapter::Command);
        if dollars > cap && !is_free {
            let message = format!("this may cost ${dollars:.2}, and the cap is ${cap:.2}");
            return Err(Error::input(message).help("lower --repetitions, or raise --cost-cap-usd"));
        }
        Ok(())
    }
}

//! Checking a measurement before anything is spent on it, and then running it.

use base::error::{Error, Result};
use model::{Model, Spent};
use system::{process, terminal};

use crate::cases::{self, PASSES, pattern_of};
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
        let grader = match target
            .exams
            .iter()
            .flat_map(Exam::all_tasks)
            .next()
            .is_none()
        {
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
        target.exams.iter().for_each(cases::warn_of_gaps);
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
        Report::measure(&Examiner::new(self.lab, self.grader, tick), self.target)
    }
}

/// How much a measurement takes, if nothing is cached and no call is tried twice.
#[derive(Default)]
struct Estimate {
    runs: usize,
    spent: Spent,
}

impl Estimate {
    fn of(exams: &[Exam], settings: &Settings) -> Self {
        let mut estimate = Self::default();
        for exam in exams {
            let times = exam.versions.iter().count() * usize::from(settings.repetitions);
            let scenarios = exam.benchmarks.iter().flat_map(|file| &file.scenarios);
            let scenarios = scenarios.count();
            let (tasks, triggers) = (Vec::from_iter(exam.all_tasks()), exam.suite.triggers.len());
            let expectations = tasks.iter().flat_map(|task| &task.expectations);
            let grades = expectations.filter(|expected| pattern_of(expected).is_none());
            estimate.runs += times * (scenarios + tasks.len() + triggers);
            estimate.add(times * scenarios, settings.limits.for_question().tokens);
            estimate.add(times * tasks.len(), settings.limits.for_task().tokens);
            estimate.add(
                times * (PASSES * grades.count() + triggers),
                SHORT_ANSWER_TOKENS,
            );
        }
        estimate
    }

    /// Each call is taken to be 4,000 tokens in and a full answer out.
    fn add(&mut self, calls: usize, answer_tokens: u32) {
        self.spent.calls += calls;
        self.spent.input_tokens += calls as u64 * 4_000;
        self.spent.output_tokens += calls as u64 * u64::from(answer_tokens);
    }

    fn require_affordable(&self, lab: &Lab) -> Result<()> {
        let (calls, most) = (self.spent.calls, lab.settings.limits.max_calls);
        if calls > most {
            let message = format!("this takes {calls} calls, and the cap is {most}");
            return Err(Error::input(message).help("lower --repetitions, or raise --max-calls"));
        }
        let (dollars, cap) = (lab.price_of(self.spent), lab.settings.cost_cap_usd);
        if dollars > cap {
            let message = format!("this may cost ${dollars:.2}, and the cap is ${cap:.2}");
            return Err(Error::input(message).help("lower --repetitions, or raise --cost-cap-usd"));
        }
        Ok(())
    }
}

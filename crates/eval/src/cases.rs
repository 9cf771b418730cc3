//! Running a skill's tasks and trigger queries against one version of it.

use base::error::{Error, Result};
use base::frontmatter;
use base::text::excerpt;
use format::Content;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::grading::{self, Grade, Submission};
use super::memory::{Caching, Memory};
use super::version::{self, Version};
use super::{mean, object_schema};
use format::suite::{Task, Trigger};
use model::{Adapter, Answered, Assignment, Failure, Mask, Masked, Model, Request, redact};

const ANSWER_CHARS: usize = 500;
const TRIGGER_PROMPT: &str = "You are a coding agent with the one skill that is described below. \
You load a skill only when its description fits the user's message. Do not do what the message asks. \
Answer with one JSON object and nothing else: {\"load_skill\": true or false}.";

/// One run of a case, graded.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Graded {
    /// The start of what the model answered.
    pub answer: String,
    pub expectations: Vec<Grade>,
}

/// How one version did on one case.
#[derive(Debug, Default, Serialize)]
pub struct Runs {
    pub runs: Vec<Graded>,
    /// Why each of the other runs has no grade.
    pub no_answer: Vec<String>,
    /// For each check, the share of runs that passed it. Empty if no run was answered.
    #[serde(skip)]
    pub checks: Vec<f64>,
}

impl Runs {
    fn of(results: &[Answered<Graded>]) -> Self {
        let mut all = Self::default();
        for result in results {
            match result {
                Ok(graded) => all.runs.push(graded.clone()),
                Err(failure) => all.no_answer.push(failure.message().to_owned()),
            }
        }
        let number = all.runs.first().map_or(0, |it| it.expectations.len());
        let share = |check| mean(all.grades(check).map(|it| f64::from(it.passed)));
        all.checks = (0..number).filter_map(share).collect();
        all
    }

    /// Each run's grade of one check.
    pub fn grades(&self, check: usize) -> impl Iterator<Item = &Grade> {
        self.runs
            .iter()
            .filter_map(move |it| it.expectations.get(check))
    }

    pub fn score(&self) -> Option<f64> {
        mean(self.checks.iter().copied())
    }
}

/// Who works and who grades, and within which bounds.
pub struct Examiner<'a> {
    pub model: &'a Model<'a>,
    pub grader: &'a Model<'a>,
    pub memory: &'a Memory,
    pub repetitions: usize,
    pub may_use_shell: bool,
    /// No run starts once the services have reported this cost.
    pub cap_usd: Option<f64>,
    /// What the models' calls have cost so far.
    pub dollars: &'a (dyn Fn() -> f64 + Sync),
    pub tick: &'a (dyn Fn() + Sync),
}

/// One version of a skill, at its exam.
pub struct Sitting<'a> {
    pub version: &'a Version,
    /// All of the live skill's files. The inputs come from there, like the rest of the exam.
    pub live: &'a Content,
    pub caching: Caching,
}

impl Examiner<'_> {
    pub fn tasks(&self, tasks: &[Task], sitting: &Sitting) -> Result<Vec<Runs>> {
        let skill = sitting.version.files.digest();
        self.repeat(tasks, |task, repetition| {
            let (inputs, _) = version::inputs(task, sitting.live);
            let briefing = sitting.version.briefing(&inputs);
            let is_briefed = self.model.adapter != Adapter::Claude;
            let key = json!([
                [skill, inputs.digest()],
                [self.model.identity(), self.grader.identity()],
                is_briefed.then_some(&briefing),
                grading::PROMPT,
                self.may_use_shell,
                task,
                repetition,
            ]);
            self.recall(sitting, &key, || self.task(task, sitting.version, &inputs))
        })
    }

    fn task(&self, task: &Task, version: &Version, inputs: &Content) -> Answered<Graded> {
        let mut mask = Mask::for_restoring();
        // A first reading finds the secrets, so that each is hidden in the files before it too.
        version.masked(&mut mask);
        version::masked(inputs, &mut mask);
        mask.text(&task.prompt);
        let version = version.masked(&mut mask);
        let inputs = version::masked(inputs, &mut mask);
        let scratch = version.for_task(&inputs).map_err(of_this_machine)?;
        let mut prompt = task.prompt.clone();
        if !inputs.is_empty() {
            let names = Vec::from_iter(inputs.files.keys().map(|it| it.as_str()));
            prompt += &format!("\n\nThe input files: {}", names.join(", "));
        }
        let work = self.model.work_on(&Assignment {
            folder: scratch.path(),
            skill: &version.name,
            prompt: &mask.text(&prompt),
            briefing: &mask.text(&version.briefing(&inputs)),
            may_use_shell: self.may_use_shell,
        })?;
        let submission = Submission {
            task,
            skill: &version.name,
            work,
            files: scratch.outputs(),
            mask,
        };
        if submission.work.answer.trim().is_empty() && submission.files.is_empty() {
            return Err(Failure::last("the model said nothing, and wrote no file"));
        }
        let grades = task
            .expectations
            .iter()
            .map(|it| submission.grade(it, self.grader));
        Ok(Graded {
            expectations: grades.collect::<Answered<_>>()?,
            answer: excerpt(&redact(submission.work.answer.trim()), ANSWER_CHARS),
        })
    }

    /// A query counts as triggering if the skill loads in at least half of its runs.
    pub fn triggers(&self, triggers: &[Trigger], sitting: &Sitting) -> Result<Vec<Runs>> {
        let version = sitting.version;
        let mut all = self.repeat(triggers, |trigger, repetition| {
            let skill = [&version.name, version.listing()];
            let key = json!([
                skill,
                self.model.identity(),
                TRIGGER_PROMPT,
                trigger,
                repetition
            ]);
            self.recall(sitting, &key, || self.trigger(trigger, version))
        })?;
        for (runs, trigger) in all.iter_mut().zip(triggers) {
            for share in &mut runs.checks {
                let is_right = if trigger.should_trigger {
                    *share >= 0.5
                } else {
                    *share > 0.5
                };
                *share = f64::from(is_right);
            }
        }
        Ok(all)
    }

    fn trigger(&self, trigger: &Trigger, version: &Version) -> Answered<Graded> {
        let loads = if self.model.adapter == Adapter::Claude {
            let scratch = version
                .masked(&mut Mask::default())
                .for_trigger()
                .map_err(of_this_machine)?;
            self.model
                .client_loads(scratch.path(), &version.name, &Masked::of(&trigger.query))?
        } else {
            self.would_load(version, &trigger.query)?
        };
        let (text, evidence) = (
            if trigger.should_trigger {
                "The skill loads"
            } else {
                "The skill does not load"
            },
            if loads {
                "it was loaded"
            } else {
                "it was not loaded"
            },
        );
        let grade = Grade {
            text: text.to_owned(),
            passed: loads == trigger.should_trigger,
            evidence: evidence.to_owned(),
        };
        Ok(Graded {
            answer: String::new(),
            expectations: vec![grade],
        })
    }

    fn would_load(&self, version: &Version, query: &str) -> Answered<bool> {
        if version.is_only_typed() {
            return Ok(false);
        }
        let description = frontmatter::heading(version.text()).description;
        let listed = json!({"name": version.name, "description": description});
        let reply = self.model.ask(&Request {
            system: &Masked::from_iter([
                Masked::of(&format!("{TRIGGER_PROMPT}\n\n")),
                Masked::of_json(&listed),
            ]),
            prompt: &Masked::of(query),
            schema: &object_schema(json!({"load_skill": {"type": "boolean"}})),
        })?;
        let choice = reply["load_skill"].as_bool();
        choice.ok_or_else(|| Failure::last("the model did not say whether it loads the skill"))
    }

    fn recall(
        &self,
        sitting: &Sitting,
        key: &Value,
        measure: impl FnOnce() -> Answered<Graded>,
    ) -> Answered<Graded> {
        self.memory
            .recall(sitting.caching, key, || match self.cap_usd {
                Some(cap) if (self.dollars)() > cap => Err(Failure::last(format!(
                    "the cap of ${cap:.2} is reached (--cost-cap-usd)"
                ))),
                _ => measure(),
            })
    }

    fn repeat<T: Sync>(
        &self,
        cases: &[T],
        run: impl Fn(&T, usize) -> Answered<Graded> + Sync,
    ) -> Result<Vec<Runs>> {
        let repeated = |case| (0..self.repetitions).map(move |repetition| (case, repetition));
        let jobs: Vec<_> = cases.iter().flat_map(repeated).collect();
        let results = self.model.for_each(&jobs, |(case, repetition)| {
            let result = run(case, *repetition);
            (self.tick)();
            result
        })?;
        Ok(results.chunks(self.repetitions).map(Runs::of).collect())
    }
}

fn of_this_machine(error: Error) -> Failure {
    Failure::last(error.message)
}

//! Running a skill's tasks against one version of it.

use base::error::{Error, Result};
use base::text::excerpt;
use format::suite::{self, Task};
use format::{Content, RepoPath};
use model::{Adapter, Answered, Assignment, Failure, Mask, redact};

use super::grading::{self, Submission, pattern_of};
use super::runs::{Graded, Runs};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::version::{Version, masked};

const ANSWER_CHARS: usize = 500;

pub fn run_all(examiner: &Examiner, exam: &Exam, version: &Version) -> Result<Vec<Runs>> {
    let lab = examiner.lab;
    let results = examiner.repeat(&exam.suite.tasks, |task, repetition| {
        let inputs = task.files.iter().filter_map(|name| input(name, &exam.live));
        let inputs = Content::union(&Vec::from_iter(inputs));
        let key = (
            [version.files.digest(), inputs.digest()],
            [lab.model.identity(), examiner.grader.identity()],
            (lab.model.adapter != Adapter::Claude).then(|| version.briefing(&inputs)),
            grading::PROMPT,
            lab.settings.allow_shell,
            task,
            repetition,
        );
        examiner.memory.recall(exam.caching(version), &key, || {
            run(examiner, task, version, &inputs)
        })
    })?;
    let runs = results
        .into_iter()
        .map(|runs| Runs::of(runs, |share| share));
    Ok(runs.collect())
}

fn run(examiner: &Examiner, task: &Task, version: &Version, inputs: &Content) -> Answered<Graded> {
    examiner.require_funds()?;
    let mut mask = mask_for(task, version, inputs);
    let (version, inputs) = (version.masked(&mut mask), masked(inputs, &mut mask));
    let scratch = version.for_task(&inputs)?;
    let mut prompt = task.prompt.clone();
    if !inputs.is_empty() {
        let names = Vec::from_iter(inputs.files.keys().map(|path| path.as_str()));
        prompt += &format!("\n\nThe input files: {}", names.join(", "));
    }
    let work = examiner.lab.model.work_on(&Assignment {
        folder: scratch.path(),
        skill: &version.name,
        prompt: &mask.text(&prompt),
        briefing: &mask.text(&version.briefing(&inputs)),
        may_use_shell: examiner.lab.settings.allow_shell,
    })?;
    let (answer, files) = (redact(work.answer.trim()), scratch.outputs());
    if answer.is_empty() && files.is_empty() {
        return Err(Failure::last("the model said nothing, and wrote no file"));
    }
    let submission = Submission {
        task,
        skill: &version.name,
        work,
        files,
        mask,
    };
    Ok(Graded {
        answer: excerpt(&answer, ANSWER_CHARS),
        expectations: submission.grade(examiner.grader)?,
    })
}

/// A mask that has read everything once, so that a secret in one file is also hidden in those before it.
fn mask_for(task: &Task, version: &Version, inputs: &Content) -> Mask {
    let mut mask = Mask::for_restoring();
    version.masked(&mut mask);
    masked(inputs, &mut mask);
    mask.text(&task.prompt);
    mask
}

/// The file or folder that a task names, from the skill's folder or from its `evals`.
fn input(name: &str, live: &Content) -> Option<Content> {
    let name = name.replace('\\', "/");
    let name = name.trim_start_matches("./").trim_end_matches('/');
    [name, &format!("{}/{name}", suite::FOLDER)]
        .map(|place| live.only(|path, _| path.is_within(RepoPath::new(place))))
        .into_iter()
        .find(|found| !name.is_empty() && !found.is_empty())
}

/// A warning for each part of a task that will not run as its author meant.
pub fn gaps(exam: &Exam) -> Vec<Error> {
    let mut gaps = Vec::new();
    for task in &exam.suite.tasks {
        let (id, skill) = (&task.id, &exam.skill);
        for file in task
            .files
            .iter()
            .filter(|name| input(name, &exam.live).is_none())
        {
            let message = format!("the task {id} runs without {file}, which is not in {skill}");
            let help = "put its inputs in evals/files, where git does not ignore them";
            gaps.push(Error::input(message).help(help));
        }
        for expectation in &task.expectations {
            if let (Some(search), None) = (&expectation.search, pattern_of(expectation)) {
                let message = format!("the task {id} has a pattern that cannot be run");
                let warning = Error::input(message).note(&search.needle);
                gaps.push(warning.note("a model grades that expectation's text instead"));
            }
        }
    }
    gaps
}

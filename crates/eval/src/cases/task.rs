//! Running a skill's tasks against one version of it.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use base::text::{excerpt, file_name};
use format::suite::{self, Task};
use format::{Content, File, Mode, RepoPath};
use model::{Adapter, Answered, Assignment, Failure, Mask, redact};
use system::terminal;

use super::grading::{self, Submission, pattern_of};
use super::runs::{Graded, Runs};
use crate::exam::Exam;
use crate::examiner::Examiner;
use crate::version::{Version, masked};

const ANSWER_CHARS: usize = 500;

/// The inputs come from `files`, whichever version does the tasks.
pub fn run_all(
    examiner: &Examiner,
    exam: &Exam,
    version: &Version,
    tasks: &[Task],
    files: &Content,
) -> Result<Vec<Runs>> {
    let lab = examiner.lab;
    let results = examiner.repeat(tasks, |task, repetition| {
        let inputs = inputs_of(task, &exam.skill, files);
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
        return Err(Failure::Unusable(
            "the model said nothing, and wrote no file".to_owned(),
        ));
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

fn inputs_of(task: &Task, skill: &str, files: &Content) -> Content {
    let named = task
        .files
        .iter()
        .filter_map(|name| input(name, skill, files));
    let mut inputs = Content::union(&Vec::from_iter(named));
    for (path, text) in &task.written_out {
        let file = File::new(Mode::Plain, text.as_bytes());
        inputs.files.insert(path.clone(), file);
    }
    inputs
}

/// The file or folder that a task names: from the skill's folder, from its `evals` or `evals/files`,
/// or from a folder above the skill, such as the top of its author's repository.
fn input(name: &str, skill: &str, files: &Content) -> Option<Content> {
    let name = name.replace('\\', "/");
    let name = name.trim_start_matches("./").trim_end_matches('/');
    let (evals, own) = (suite::FOLDER, format!("/{}/", file_name(skill)));
    let mut places = vec![
        name.to_owned(),
        format!("{evals}/{name}"),
        format!("{evals}/files/{name}"),
    ];
    let whole = format!("/{name}");
    let inside = whole
        .match_indices(&own)
        .map(|(at, _)| &whole[at + own.len()..]);
    places.extend(inside.map(str::to_owned));
    places
        .iter()
        .map(|place| files.only(|path, _| path.is_within(RepoPath::new(place))))
        .find(|found| !name.is_empty() && !found.is_empty())
}

/// Warns of each part of the evals that will not run as its author meant.
pub fn warn_of_gaps(exam: &Exam) {
    let remarks = BTreeSet::from_iter(&exam.suite.remarks);
    let remarks = remarks.into_iter().map(Error::input);
    let old = gaps(&exam.suite.tasks, &exam.skill, &exam.live);
    let added = gaps(&exam.added, &exam.skill, &exam.proposed);
    for gap in remarks.chain(old).chain(added) {
        terminal::warn(&gap);
    }
}

fn gaps(tasks: &[Task], skill: &str, files: &Content) -> Vec<Error> {
    let mut gaps = Vec::new();
    for task in tasks {
        let id = &task.id;
        let named = task.files.iter();
        for file in named.filter(|name| input(name, skill, files).is_none()) {
            let message = format!("the task {id} runs without {file}, which is not in {skill}");
            let help = "put its inputs in evals/files, where git does not ignore them";
            gaps.push(Error::input(message).help(help));
        }
        for expectation in &task.expectations {
            if let (Some(search), None) = (&expectation.search, pattern_of(expectation)) {
                let message = format!("the task {id} has a pattern that cannot be run");
                let warning = Error::input(message).note(search.needles.join(" or "));
                gaps.push(warning.note("a model grades that expectation's text instead"));
            }
        }
    }
    gaps
}

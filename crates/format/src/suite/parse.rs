//! Reading a file of evals, in the spellings that public skills use. A key is used or named, and a
//! case is run or named.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::text::is_among;
use base::{limits, text};
use serde_json::Value;

use super::expectations::{self, Remarks};
use super::keys::{Keys, as_truth, as_words, list, plain};
use super::{Suite, Task, Trigger};
use crate::RepoPathBuf;

const TASK_LISTS: &str =
    "evals cases tests testcases evalcases evaluations scenarios tasks behaviors";
const TRIGGER_LISTS: &str = "queries triggers triggertests triggerevals triggering";
const PROMPT: &str =
    "prompt task question query userprompt usermessage userinput input request given";
const TURNS: &str = "messages turns conversation";
const EXPECTED: &str =
    "expectedoutput groundtruth expected expectedresult expectedoutcome expectedanswer";
const LOADS: &str = "shouldtrigger shouldactivate shouldload expectedtrigger expectedactivation";
const SHAPE: &str = r#"evals look like {"evals": [{"id": 1, "prompt": "...", "expectations": ["..."]}]}, or [{"query": "...", "should_trigger": true}]"#;

/// A case, and whether the list that holds it is one of queries that should load the skill.
type Listed<'a> = (&'a Value, Option<bool>);

impl Suite {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        read(path, bytes).map_err(|error| {
            let error = error.in_file(path);
            if error.help.is_empty() {
                return error.help(SHAPE);
            }
            error
        })
    }
}

/// Whether a key at the top of a file is one that holds tasks.
pub fn is_list_of_tasks(key: &str) -> bool {
    is_among(&plain(key), TASK_LISTS)
}

fn read(path: &str, bytes: &[u8]) -> Result<Suite> {
    limits::require(bytes, limits::DOCUMENT_BYTES)?;
    let document: Value = serde_json::from_str(text::decode(bytes)?)
        .map_err(|error| Error::input(format!("it is not JSON: {error}")))?;
    let mut remarks = Remarks::default();
    let cases = cases_in(&document, &mut remarks);
    if cases.len() > limits::EVAL_CASES {
        let message = format!("it has more than {} cases", limits::EVAL_CASES);
        return Err(Error::input(message).help("keep the ones that matter most"));
    }
    let label = Keys::of(&document).first("modelwritten", Some);
    let mut suite = Suite {
        is_model_written: label.is_some_and(|label| !label.is_null() && *label != false),
        ..Suite::default()
    };
    let mut failures = Vec::new();
    for (case, number) in cases.into_iter().zip(1..) {
        if let Err(error) = add(&mut suite, case, number, path, &mut remarks) {
            failures.push((number, error));
        }
    }
    if let (Some((number, error)), true) = (failures.first(), suite.is_empty()) {
        return Err(error.clone().in_file(format!("case {number}")));
    }
    tell_apart(&mut suite.tasks);
    let left_out = failures.iter();
    let left_out =
        left_out.map(|(number, why)| format!("case {number} is left out: {}", why.message));
    let keys = Vec::from_iter(remarks.unused_keys).join(", ");
    let unused = (!keys.is_empty()).then(|| format!("these keys are not used: {keys}"));
    let all = left_out.chain(remarks.sentences).chain(unused);
    suite.remarks = all.map(|remark| format!("{path}: {remark}")).collect();
    Ok(suite)
}

fn tell_apart(tasks: &mut [Task]) {
    let mut ids = HashSet::new();
    for (task, number) in tasks.iter_mut().zip(1..) {
        if !ids.insert(task.id.clone()) {
            task.id = format!("{} (task {number})", task.id);
        }
    }
}

/// An object that holds no list of cases is a case itself.
fn cases_in<'a>(value: &'a Value, remarks: &mut Remarks) -> Vec<Listed<'a>> {
    let mut keys = Keys::of(value);
    let mut lists = Vec::new();
    let has_prompt =
        Keys::of(value).words(PROMPT).is_some() || Keys::of(value).first(TURNS, Some).is_some();
    if keys.peek("evals").is_some() || !has_prompt {
        for inner in [TASK_LISTS, TRIGGER_LISTS]
            .map(|names| keys.all(names))
            .concat()
        {
            lists.push(cases_in(inner, remarks));
        }
        for (names, loads) in [
            ("shouldtrigger positive positives", true),
            ("shouldnottrigger negative negatives", false),
        ] {
            while let Some(queries) = keys.first(names, Value::as_array) {
                lists.push(queries.iter().map(|query| (query, Some(loads))).collect());
            }
        }
    }
    if let Value::Array(items) = value {
        return items
            .iter()
            .flat_map(|item| cases_in(item, remarks))
            .collect();
    }
    if lists.is_empty() {
        return vec![(value, None)];
    }
    remarks.name_unread(keys);
    lists.concat()
}

/// A case can be a task and a trigger query at once.
fn add(
    suite: &mut Suite,
    (case, listed_as): Listed,
    number: usize,
    path: &str,
    remarks: &mut Remarks,
) -> Result<()> {
    let mut keys = Keys::of(case);
    let prompt = as_words(case).map_or_else(|| prompt_of(&mut keys), Ok)?;
    let should_trigger = should_trigger(&mut keys, path)?.or(listed_as);
    let expected_output = keys.words(EXPECTED);
    let mut task = Task {
        id: keys
            .words("name evalname id")
            .unwrap_or_else(|| number.to_string()),
        expectations: expectations::of_case(&mut keys, expected_output.as_deref(), remarks)?,
        prompt: prompt.clone(),
        expected_output,
        ..Task::default()
    };
    for files in keys.all("files inputfiles fixtures attachments") {
        add_files(&mut task, files)?;
    }
    if task.expectations.is_empty() && should_trigger.is_none() {
        let message = "it has no expectations and no expected_output, so it cannot be graded";
        return Err(Error::input(message));
    }
    remarks.name_unread(keys);
    suite
        .triggers
        .extend(should_trigger.map(|should_trigger| Trigger {
            query: prompt,
            should_trigger,
        }));
    // A task is run with the skill loaded, which is what a near miss must not lead to.
    if !task.expectations.is_empty() && should_trigger != Some(false) {
        suite.tasks.push(task);
    }
    Ok(())
}

fn prompt_of(case: &mut Keys) -> Result<String> {
    if let Some(prompt) = case.words(PROMPT) {
        return Ok(prompt);
    }
    let only = match case.first(TURNS, Value::as_array).map(Vec::as_slice) {
        Some([only]) => as_words(only).or_else(|| Keys::of(only).words("content user prompt")),
        Some([_, ..]) => {
            return Err(Error::input(
                "it is a conversation, and a task has one prompt",
            ));
        }
        _ => None,
    };
    only.ok_or_else(|| Error::input("it has no prompt"))
}

fn should_trigger(case: &mut Keys, path: &str) -> Result<Option<bool>> {
    let stated = case.all(LOADS).first().map(|value| as_truth(value));
    let stated = stated.map(|truth| truth.ok_or("its should_trigger must be true or false"));
    let stated = stated.transpose().map_err(Error::input)?;
    let stated = stated.or_else(|| case.first("shouldnottrigger", as_truth).map(|not| !not));
    let expects_none = case.peek("expectedskill").is_some_and(Value::is_null);
    // The name of another skill is left unread, and so is named.
    case.first("expectedskill", |name| {
        let is_own = path.split('/').any(|folder| name == folder);
        (is_own || stated.is_some()).then_some(())
    });
    Ok(stated.or(expects_none.then_some(false)))
}

/// A path, `{"path": …}` with or without a `content`, or an object of contents by path.
fn add_files(task: &mut Task, files: &Value) -> Result<()> {
    let no_path = || Error::input("its files must be a list of paths");
    for file in list(files) {
        let mut keys = Keys::of(file);
        let path = as_words(file).or_else(|| keys.words("path name filename"));
        match (path, keys.first("content contents text", Value::as_str)) {
            (Some(path), None) => task.files.push(path),
            (Some(path), Some(text)) => write_out(task, &path, text)?,
            (None, _) => {
                for (path, text) in file.as_object().ok_or_else(no_path)? {
                    write_out(task, path, text.as_str().ok_or_else(no_path)?)?;
                }
            }
        }
    }
    Ok(())
}

fn write_out(task: &mut Task, path: &str, text: &str) -> Result<()> {
    let path = RepoPathBuf::new(path.trim_start_matches("./"));
    path.require_plain()?;
    task.written_out.insert(path, text.to_owned());
    Ok(())
}

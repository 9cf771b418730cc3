//! Reading a file of evals, in the spellings that public skills use. Unknown keys are ignored.

use std::collections::HashSet;

use base::error::{Error, Result};
use base::{limits, text};
use serde_json::Value;

use super::{Expectation, Search, Suite, Task, Trigger};

const CASES: &[&str] = &["evals", "cases"];
const PROMPT: &[&str] = &["prompt", "task", "question", "query"];
const EXPECTED: &[&str] = &["expected_output", "ground_truth"];
const EXPECTATIONS: &[&str] = &["expectations", "assertions", "expected_behavior"];
const STATEMENT: &[&str] = &["text", "description", "name"];
const SHAPE: &str = r#"evals look like {"evals": [{"id": 1, "prompt": "...", "expectations": ["..."]}]}, or [{"query": "...", "should_trigger": true}]"#;

impl Suite {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self> {
        read(bytes).map_err(|error| {
            let error = error.in_file(path);
            if error.help.is_empty() {
                return error.help(SHAPE);
            }
            error
        })
    }
}

fn read(bytes: &[u8]) -> Result<Suite> {
    let document: Value = serde_json::from_str(text::decode(bytes)?)
        .map_err(|error| Error::input(format!("it is not JSON: {error}")))?;
    let cases = list(field(&document, CASES).unwrap_or(&document));
    if cases.len() > limits::EVAL_CASES {
        let message = format!("it has more than {} cases", limits::EVAL_CASES);
        return Err(Error::input(message).help("keep the ones that matter most"));
    }
    let mut suite = Suite {
        is_model_written: field(&document, &["model_written"]).is_some_and(|label| *label != false),
        ..Suite::default()
    };
    for (case, number) in cases.iter().zip(1..) {
        add(&mut suite, case, number).map_err(|error| error.in_file(format!("case {number}")))?;
    }
    let mut ids = HashSet::new();
    for (task, number) in suite.tasks.iter_mut().zip(1..) {
        if !ids.insert(task.id.clone()) {
            task.id = format!("{} (task {number})", task.id);
        }
    }
    Ok(suite)
}

/// A case can be a task and a trigger query at once.
fn add(suite: &mut Suite, case: &Value, number: usize) -> Result<()> {
    let prompt = words(case, PROMPT).ok_or_else(|| Error::input("it has no prompt"))?;
    let should_trigger = field(case, &["should_trigger"]).map(truth).transpose()?;
    if let Some(should_trigger) = should_trigger {
        suite.triggers.push(Trigger {
            query: prompt.clone(),
            should_trigger,
        });
    }
    let expected_output = words(case, EXPECTED);
    let statements = fields(case, EXPECTATIONS).flat_map(list);
    let mut expectations = statements.map(expectation).collect::<Result<Vec<_>>>()?;
    if expectations.is_empty() {
        expectations.extend(expected_output.clone().map(statement));
    }
    match should_trigger {
        // A task is run with the skill loaded, which is what this case must not lead to.
        Some(false) => return Ok(()),
        Some(true) if expectations.is_empty() => return Ok(()),
        _ if expectations.is_empty() => {
            let message = "it has no expectations and no expected_output, so it cannot be graded";
            return Err(Error::input(message));
        }
        _ => {}
    }
    let files = fields(case, &["files"]).flat_map(list);
    let files: Option<_> = files.map(path_of).collect();
    let id = words(case, &["name"]).or_else(|| words(case, &["id"]));
    suite.tasks.push(Task {
        id: id.unwrap_or_else(|| number.to_string()),
        prompt,
        expected_output,
        files: files.ok_or_else(|| Error::input("its files must be a list of paths"))?,
        expectations,
    });
    Ok(())
}

fn path_of(file: &Value) -> Option<String> {
    as_words(file).or_else(|| words(file, &["path"]))
}

fn statement(text: String) -> Expectation {
    Expectation { text, search: None }
}

fn expectation(given: &Value) -> Result<Expectation> {
    if let Some(text) = as_words(given) {
        return Ok(statement(text));
    }
    let search = search(given);
    let text = words(given, STATEMENT).or_else(|| search.as_ref().map(describe));
    let text = text.ok_or_else(|| Error::input("one of its expectations has no text"))?;
    Ok(Expectation { text, search })
}

fn describe(search: &Search) -> String {
    match search.is_wanted {
        true => format!("The output holds {}", search.needle),
        false => format!("The output does not hold {}", search.needle),
    }
}

/// An expectation of any other type is left to the grader.
fn search(given: &Value) -> Option<Search> {
    let kind = words(given, &["type"])?.to_lowercase().replace('-', "_");
    let positive = kind.strip_prefix("not_");
    let positive_kind = positive.unwrap_or(&kind);
    if !matches!(
        positive_kind,
        "contains" | "contains_phrase" | "contains_pattern"
    ) {
        return None;
    }
    let pattern = field(given, &["pattern"]);
    let needle = pattern.or_else(|| field(given, &["phrase", "value"]))?;
    Some(Search {
        needle: needle.as_str().filter(|text| !text.is_empty())?.to_owned(),
        is_pattern: pattern.is_some() || positive_kind == "contains_pattern",
        is_wanted: positive.is_none(),
    })
}

fn truth(value: &Value) -> Result<bool> {
    let spelled = as_words(value).unwrap_or_else(|| value.to_string());
    let truth = spelled.to_lowercase().parse();
    truth.map_err(|_| Error::input("its should_trigger must be true or false"))
}

/// The values under any of these keys, in any letter case, in the order of the keys.
fn fields<'a>(object: &'a Value, keys: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    keys.iter().flat_map(move |key| {
        let entries = object.as_object().into_iter().flatten();
        let named = entries.filter(move |(name, _)| name.eq_ignore_ascii_case(key));
        named
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    })
}

fn field<'a>(object: &'a Value, keys: &'a [&str]) -> Option<&'a Value> {
    fields(object, keys).next()
}

fn words(object: &Value, keys: &[&str]) -> Option<String> {
    fields(object, keys).find_map(as_words)
}

fn as_words(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// One value stands for a list of one.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

//! Adding tasks to a file of evals, so that all else in it stays as its author wrote it.

use base::error::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstRootNode};
use serde_json::{Value, json};

use super::parse::is_list_of_tasks;
use super::{Expectation, Task};
use crate::json_input;

const EMPTY: &str = "{\n  \"model_written\": true,\n  \"evals\": []\n}\n";

/// `old` is `None` where the skill has no such file yet.
pub fn with_tasks<'a>(old: Option<&str>, tasks: impl Iterator<Item = &'a Task>) -> Result<String> {
    appended(old.unwrap_or(EMPTY), tasks.map(written))
}

/// Two changes of `base` together, if the newer only adds tasks at the end. A merge of lines would
/// lose one side's, since both change the line that ends the list.
pub fn with_both_additions(base: Option<&str>, older: &str, newer: &str) -> Option<String> {
    let (start, known) = taken_apart(base.unwrap_or(EMPTY))?;
    let (rest, tasks) = taken_apart(newer)?;
    let added = tasks.strip_prefix(&known[..]).filter(|_| rest == start)?;
    let (_, there) = taken_apart(older)?;
    let new = added.iter().filter(|task| !there.contains(task));
    appended(older, new.cloned()).ok()
}

/// All but the tasks of a file, and its tasks.
fn taken_apart(text: &str) -> Option<(Value, Vec<Value>)> {
    let document = parsed(text.trim_start_matches('\u{FEFF}')).ok()?;
    let mut tasks = Vec::new();
    for task in list_in(&document)?.elements() {
        tasks.push(task.to_serde_value()?);
        task.remove();
    }
    Some((document.to_serde_value()?, tasks))
}

/// A task whose id is a number gets the next one.
fn appended(old: &str, tasks: impl Iterator<Item = Value>) -> Result<String> {
    let source = old.trim_start_matches('\u{FEFF}');
    let mark = &old[..old.len() - source.len()];
    let mut document = parsed(source)?;
    let list = match list_in(&document) {
        Some(list) => list,
        // It is one bare case, or holds only triggers. Either can stand in a list.
        None => {
            document = parsed(&format!("[{}]\n", source.trim_end()))?;
            document.array_value_or_set()
        }
    };
    let ids = list
        .elements()
        .into_iter()
        .filter_map(|task| task.to_serde_value()?["id"].as_u64());
    let last = ids.max().unwrap_or(list.elements().len() as u64);
    for (mut task, place) in tasks.zip(1..) {
        if let Some(id) = task.get_mut("id").filter(|id| id.is_u64()) {
            *id = last.saturating_add(place).into();
        }
        list.append(json_input(&task));
    }
    Ok(format!("{mark}{document}"))
}

fn parsed(source: &str) -> Result<CstRootNode> {
    CstRootNode::parse(source, &ParseOptions::default())
        .map_err(|error| Error::input(error.to_string()))
}

fn list_in(document: &CstRootNode) -> Option<CstArray> {
    let Some(object) = document.object_value() else {
        return document.array_value();
    };
    object.properties().into_iter().find_map(|entry| {
        let key = entry.name()?.decoded_value().ok()?;
        entry.array_value().filter(|_| is_list_of_tasks(&key))
    })
}

fn written(task: &Task) -> Value {
    json!({
        "id": 0,
        "name": task.id,
        "model_written": true,
        "prompt": task.prompt,
        "expectations": Vec::from_iter(task.expectations.iter().map(expectation)),
    })
}

fn expectation(Expectation { text, search }: &Expectation) -> Value {
    let Some(search) = search else {
        return text.as_str().into();
    };
    let kind = match search.is_wanted {
        true => "contains_pattern",
        false => "not_contains_pattern",
    };
    json!({"text": text, "type": kind, "pattern": search.needles.join("|")})
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::{Search, Suite};

    #[test]
    fn two_new_files_become_one_and_any_other_change_is_left_to_the_lines() {
        let [one, two] = ["1", "2"]
            .map(|prompt| appended(EMPTY, [json!({"prompt": prompt})].into_iter()).unwrap());
        let both = with_both_additions(None, &one, &two).unwrap();
        assert_eq!(
            taken_apart(&both).unwrap().1,
            [json!({"prompt": "1"}), json!({"prompt": "2"})]
        );
        assert_eq!(with_both_additions(Some(&one), &both, &two), None);
        let unmarked = both.replace("true", "false");
        assert_eq!(with_both_additions(Some(&one), &one, &unmarked), None);
    }

    #[test]
    fn a_file_of_any_shape_keeps_its_cases_and_gains_the_task() {
        let search = Search {
            needles: vec!["\\d+ \"é\"".to_owned()],
            ignores_case: false,
            is_pattern: true,
            is_wanted: false,
        };
        let task = Task {
            id: "new".to_owned(),
            prompt: "Two\nlines".to_owned(),
            expectations: vec![Expectation {
                text: "T".to_owned(),
                search: Some(search),
            }],
            ..Task::default()
        };
        let case = r#"{"prompt": "P", "assertions": ["E"]}"#;
        for old in [
            EMPTY.to_owned(),
            case.to_owned(),
            format!("\u{FEFF}[\r\n\t{case}\r\n]\r\n"),
            format!(r#"{{"skill_name": "s", "Test_Cases": [{case}]}}"#),
            r#"{"should_trigger": ["Q"]}"#.to_owned(),
        ] {
            let new = with_tasks(Some(&old), [&task].into_iter()).unwrap();
            let [mut expected, found] =
                [&old, &new].map(|text| Suite::parse("e", text.as_bytes()).unwrap());
            expected.tasks.push(task.clone());
            assert_eq!(found, expected, "{new}");
            assert_eq!(new.contains(case), old.contains(case));
        }
    }
}

//! Adding tasks to a file of evals, so that all else in it stays as its author wrote it.

use base::error::{Error, Result};
use format::suite::{self, Expectation, Task};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstRootNode};

const EMPTY: &str = "{\n  \"model_written\": true,\n  \"evals\": []\n}\n";

/// `old` is `None` where the skill has no such file yet.
pub fn with_tasks<'a>(old: Option<&str>, tasks: impl Iterator<Item = &'a Task>) -> Result<String> {
    let old = old.unwrap_or(EMPTY);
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
    for (task, place) in tasks.zip(1..) {
        list.append(written(task, last.saturating_add(place)));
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
        entry
            .array_value()
            .filter(|_| suite::is_list_of_tasks(&key))
    })
}

fn object<const N: usize>(entries: [(&str, CstInputValue); N]) -> CstInputValue {
    CstInputValue::Object(entries.map(|(key, value)| (key.to_owned(), value)).into())
}

fn written(task: &Task, id: u64) -> CstInputValue {
    let expectations = task.expectations.iter().map(expectation).collect();
    object([
        ("id", CstInputValue::Number(id.to_string())),
        ("name", task.id.as_str().into()),
        ("model_written", true.into()),
        ("prompt", task.prompt.as_str().into()),
        ("expectations", CstInputValue::Array(expectations)),
    ])
}

fn expectation(Expectation { text, search }: &Expectation) -> CstInputValue {
    let Some(search) = search else {
        return text.as_str().into();
    };
    let kind = match search.is_wanted {
        true => "contains_pattern",
        false => "not_contains_pattern",
    };
    object([
        ("text", text.as_str().into()),
        ("type", kind.into()),
        ("pattern", search.needles.join("|").into()),
    ])
}

#[cfg(test)]
mod tests {
    use format::suite::{Search, Suite};

    use super::*;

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

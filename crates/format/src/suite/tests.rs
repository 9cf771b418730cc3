use crate::RepoPath;
use crate::{Content, File, Mode};
use serde_json::{Value, json};

use super::{Search, Suite};

fn parsed(document: Value) -> Suite {
    Suite::parse("evals.json", document.to_string().as_bytes()).unwrap()
}

#[test]
fn every_spelling_of_a_task_reads_the_same() {
    let plain = parsed(json!({"evals": [{"id": 0, "prompt": "P", "expectations": ["E"]}]}));
    assert_eq!(plain.tasks[0].id, "0");
    assert_eq!(plain.tasks[0].expectations[0].text, "E");
    for spelling in [
        json!({"cases": [{"id": "0", "task": "P", "assertions": ["E"], "extra": 1}]}),
        json!([{"id": 0, "question": "P", "expected_behavior": ["E"], "files": null}]),
        json!({"id": 0, "prompt": "P", "assertions": [{"id": "a", "text": "E"}]}),
        json!([{"id": 0, "prompt": "P", "assertions": [{"name": "a", "description": "E"}]}]),
        json!([{"ID": 0, "Prompt": "P", "Assertions": {"text": "E", "type": "semantic"}}]),
        json!([{"id": 0, "prompt": "P", "expectations": [], "assertions": "E"}]),
    ] {
        assert_eq!(parsed(spelling), plain);
    }
    assert!(parsed(json!([])).is_empty());
}

#[test]
fn a_task_without_expectations_is_graded_by_its_expected_output() {
    let suite = parsed(json!([{"prompt": "P", "expected_output": "A table"}]));
    assert_eq!(suite.tasks[0].expectations[0].text, "A table");
}

#[test]
fn typed_expectations_are_searches() {
    for (kind, key, is_pattern, is_wanted) in [
        ("contains_phrase", "phrase", false, true),
        ("contains_pattern", "pattern", true, true),
        ("not_contains_pattern", "pattern", true, false),
        ("Not_Contains", "phrase", false, false),
    ] {
        let suite = parsed(json!([{"prompt": "P", "assertions": [{"type": kind, key: " a"}]}]));
        let search = Search {
            needle: " a".to_owned(),
            is_pattern,
            is_wanted,
        };
        assert_eq!(suite.tasks[0].expectations[0].search, Some(search));
    }
}

#[test]
fn a_case_that_should_trigger_is_also_a_task_if_it_can_be_graded() {
    let suite = parsed(json!([
        {"query": "A", "should_trigger": true},
        {"question": "B", "should_trigger": "True", "ground_truth": "G"},
        {"question": "C", "should_trigger": false, "ground_truth": "G"},
    ]));
    assert_eq!((suite.triggers.len(), suite.tasks.len()), (3, 1));
    assert_eq!(suite.tasks[0].prompt, "B");
}

#[test]
fn a_case_that_cannot_be_run_is_named() {
    for (case, said) in [
        (json!({"expectations": ["E"]}), "no prompt"),
        (json!({"prompt": "P"}), "cannot be graded"),
        (json!({"prompt": "P", "assertions": [{}]}), "no text"),
        (
            json!({"query": "P", "should_trigger": "often"}),
            "true or false",
        ),
        (
            json!({"prompt": "P", "assertions": "E", "files": [[]]}),
            "paths",
        ),
    ] {
        let error = Suite::parse("e.json", json!([case]).to_string().as_bytes()).unwrap_err();
        assert!(error.message.starts_with("e.json: case 1: "), "{error}");
        assert!(error.message.contains(said), "{error}");
    }
}

#[test]
fn an_input_beside_the_evals_is_no_eval() {
    let mut content = Content::default();
    for (path, text) in [
        (
            "s/evals/queries.json",
            r#"[{"query": "Q", "should_trigger": true}]"#,
        ),
        (
            "s/evals/input.json",
            r#"[{"prompt": "P", "assertions": "E"}]"#,
        ),
        ("s/evals/broken.json", "{"),
        ("s/evals/trigger-event.json", r#"{"Records": []}"#),
        ("s/evals/files/triggers.json", "{"),
    ] {
        let file = File::new(Mode::Plain, text.as_bytes());
        content.files.insert(RepoPath::new(path).to_owned(), file);
    }
    let suite = Suite::of_skill(&content, RepoPath::new("s")).unwrap();
    assert_eq!((suite.triggers.len(), suite.tasks.len()), (1, 0));
}

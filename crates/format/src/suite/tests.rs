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
        json!({"cases": [{"id": "0", "task": "P", "assertions": ["E"], "tags": ["a"]}]}),
        json!([{"id": 0, "question": "P", "expected_behavior": ["E"], "files": null}]),
        json!({"id": 0, "prompt": "P", "assertions": [{"id": "a", "text": "E"}]}),
        json!([{"id": 0, "prompt": "P", "assertions": [{"name": "a", "description": "E"}]}]),
        json!([{"ID": 0, "Prompt": "P", "Assertions": {"text": "E", "type": "semantic"}}]),
        json!([{"id": 0, "prompt": "P", "expectations": [], "assertions": "E"}]),
        json!({"testCases": [{"id": 0, "input": "P", "checks": [{"name": "a", "check": "E"}]}]}),
        json!({"scenarios": [{"id": 0, "user-prompt": "P", "expectedBehaviors": ["E"]}]}),
        json!({"tests": [{"id": 0, "messages": [{"role": "user", "content": "P"}], "rubric": "E"}]}),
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
            needles: vec![" a".to_owned()],
            ignores_case: false,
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

fn searches(case: Value) -> Vec<(Vec<String>, bool)> {
    let expectations = parsed(case).tasks.remove(0).expectations.into_iter();
    let searches = expectations.map(|expectation| expectation.search.unwrap());
    Vec::from_iter(searches.map(|search| (search.needles, search.is_wanted)))
}

#[test]
fn what_must_not_be_is_never_read_as_what_must() {
    let forbidden = [(vec!["x".to_owned()], false)];
    for assertion in [
        json!({"type": "not_contains", "text": "x"}),
        json!({"type": "does-not-contain", "value": "x"}),
        json!({"type": "regex_not_match", "pattern": "x"}),
        json!({"type": "excludes", "values": ["x"]}),
        json!({"type": "contains", "phrase": "x", "negate": true}),
        json!({"not_contains": "x"}),
    ] {
        let case = json!({"prompt": "P", "assertions": [assertion]});
        assert_eq!(searches(case), forbidden, "{assertion}");
    }
    assert_eq!(
        searches(json!({"prompt": "P", "must_not_contain": "x"})),
        forbidden
    );
    let typed = json!({"prompt": "P", "anti_expectations": [{"type": "contains", "value": "x"}]});
    assert_eq!(searches(typed), forbidden);

    let suite = parsed(
        json!({"prompt": "P", "expected_output": "A list", "anti_expectations": ["Deletes a note"]}),
    );
    let texts = Vec::from_iter(
        suite.tasks[0]
            .expectations
            .iter()
            .map(|expected| &expected.text),
    );
    assert_eq!(texts[0], "A list");
    assert!(texts[1].starts_with("It avoids") && texts[1].ends_with("Deletes a note"));
}

#[test]
fn a_list_of_phrases_needs_all_of_them_unless_it_says_any() {
    let with = |kind| json!({"prompt": "P", "assertions": [{"type": kind, "values": ["a", "b"]}]});
    assert_eq!(searches(with("contains_all")).len(), 2);
    assert_eq!(searches(with("contains_any"))[0].0, ["a", "b"]);
}

#[test]
fn a_key_that_is_not_used_is_named_once() {
    let search = json!({"type": "contains", "value": "a", "file": "out.md", "weight": 2});
    let case = json!({"prompt": "P", "setup": "make", "notes": "n", "script": null, "assertions": [search]});
    let suite = parsed(json!({"system_prompt": "S", "evals": [case, case, {"turns": ["a", "b"]}]}));
    assert_eq!(suite.tasks.len(), 2);
    assert_eq!(
        suite.remarks,
        [
            "evals.json: case 3 is left out: it is a conversation, and a task has one prompt",
            "evals.json: these keys are not used: file, setup, system_prompt, weight",
        ]
    );
}

#[test]
fn the_grader_gets_all_that_an_unknown_check_says() {
    let check = json!({"name": "Saved", "type": "file_exists", "path": "out.csv"});
    let suite = parsed(json!({"prompt": "P", "assertions": [check]}));
    let text = &suite.tasks[0].expectations[0].text;
    assert_eq!(text, "Saved (type: file_exists; path: out.csv)");
    assert!(suite.remarks[0].contains("file_exists"));
}

#[test]
fn every_spelling_of_triggers_reads_the_same() {
    let plain =
        json!([{"query": "A", "should_trigger": true}, {"query": "B", "should_trigger": false}]);
    for spelling in [
        json!({"queries": plain}),
        json!({"should_trigger": ["A"], "should_not_trigger": [{"prompt": "B"}]}),
        json!({"trigger_tests": {"positive": ["A"], "negative": ["B"]}}),
        json!([{"query": "A", "expected_activation": true}, {"question": "B", "expected_skill": null}]),
    ] {
        assert_eq!(parsed(spelling), parsed(plain.clone()));
    }
}

#[test]
fn an_input_may_be_written_out_but_not_outside_the_folder() {
    for files in [
        json!([{"path": "a.txt", "content": "A"}]),
        json!({"./a.txt": "A"}),
    ] {
        let suite = parsed(json!({"prompt": "P", "assertions": "E", "files": files}));
        assert_eq!(suite.tasks[0].written_out[RepoPath::new("a.txt")], "A");
    }
    let outside = json!({"prompt": "P", "assertions": "E", "files": {"../a": "A"}});
    assert!(Suite::parse("e.json", outside.to_string().as_bytes()).is_err());
}

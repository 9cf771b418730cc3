use chrono::{DateTime, TimeDelta};
use format::Digest;
use format::EvalMode;
use serde_json::{Value, json};

use crate::benchmark::{Benchmark, disagree, score};
use crate::calibration::{Grades, Report, Usage};
use crate::judge::payload::{PROMPT, Payload};
use crate::judge::{Choice, Rubric, keywords};
use crate::panel::{Verdict, reconcile};
use model::{Failure, Lax};

fn rubric(scoring: Option<&str>, items: &[(&str, f64)]) -> Rubric {
    let items: Vec<_> = items
        .iter()
        .map(|(description, weight)| json!({"description": description, "weight": weight}))
        .collect();
    Rubric::parse(&json!({"scoring": scoring, "items": items}).to_string()).unwrap()
}

#[test]
fn the_keyword_scorer_gives_the_python_tools_figures() {
    let first = rubric(
        Some("weighted_average"),
        &[
            ("Flags the SQL injection", 0.6),
            ("Suggests parameterized queries", 0.4),
        ],
    );
    let second = rubric(
        None,
        &[
            ("Adds a rate-limit on 2FA login login", 2.0),
            ("It is OK", 1.0),
        ],
    );
    let third = rubric(
        Some("all_or_nothing"),
        &[("Validates input", 1.0), ("Do it", 1.0)],
    );
    for (rubric, response, score, parts) in [
        (
            &first,
            "This is SQL injection; use a parameterized query.",
            5.333,
            json!([[2, 3, 0.6667, 0.4], [1, 3, 0.3333, 0.1333]]),
        ),
        (
            &second,
            "Adds rate limit to LOGIN.",
            6.111,
            json!([[2, 3, 0.6667, 1.3333], [0, 0, 0.5, 0.5]]),
        ),
        (
            &third,
            "It never validates any input.",
            10.0,
            json!([[2, 2, 1.0, 1.0], [0, 0, 0.5, 0.5]]),
        ),
        (
            &third,
            "It validates.",
            0.0,
            json!([[1, 2, 0.5, 0.5], [0, 0, 0.5, 0.5]]),
        ),
    ] {
        let grade = keywords::grade(rubric, response);
        let found = grade.breakdown.iter().map(|item| {
            json!([
                item.matched,
                item.total_keywords,
                item.fraction,
                item.contribution
            ])
        });
        assert_eq!((grade.score, found.collect::<Value>()), (score, parts));
    }
}

#[test]
fn the_fixture_score_gives_the_python_tools_figures_without_its_defects() {
    let yaml = "skill: s\nscoring: {}\nscenarios:\n- id: A\n  validated_by: 2026-04-11\n  expected: {must_flag_tags: [sql-injection], acceptable_alternative_tags: [taint], must_suggest_keywords: [Bind], must_identify_severity: HIGH}\n- id: PAD-CTRL-001\n  expected: {must_not_flag_tags: [xss]}\n- id: CTRL-2\n";
    let benchmark = Benchmark::parse("b", yaml.as_bytes()).unwrap();
    assert_eq!(
        benchmark.scenarios[0].validated_by.as_deref(),
        Some("2026-04-11")
    );
    let of = |index: usize, answer| score(&answer, &benchmark.scenarios[index], &benchmark.scoring);
    for (index, issue, expected) in [
        (
            0,
            json!({"tag": " SQL-Injection ", "severity": "high"}),
            (0.7, true),
        ),
        (
            0,
            json!({"tag": "taint", "severity": "HIGH", "suggestion": "bind password=abc"}),
            (0.75, true),
        ),
        (0, json!({"tag": "injection"}), (0.5, false)),
        (0, json!({"severity": "HIGH"}), (0.2, false)),
        (1, json!({"tag": "xss", "severity": "LOW"}), (1.0, true)),
        (
            1,
            json!({"tag": "stored-xss", "severity": "MEDIUM"}),
            (0.0, false),
        ),
        (2, json!({"tag": "any", "severity": "HIGH"}), (0.0, false)),
    ] {
        let attempt = of(index, Ok(json!({"issues": [issue]})));
        assert_eq!((attempt.score, attempt.passed), expected, "{issue}");
    }
    assert!(of(2, Ok(json!({"issues": []}))).passed);
    assert!(
        !of(1, Ok(json!({"sorry": 1}))).passed
            && !of(1, Err(Failure::Unusable(String::new()))).passed
    );
    assert!(disagree(0.8, 6.0) && !disagree(0.6, 4.0));
}

#[test]
fn a_secret_at_the_end_of_a_long_input_is_not_sent_in_part() {
    let content = format!(
        "{} {}",
        "x".repeat(3_980),
        concat!("AKIA", "EXAMPLE0EXAMPLE0")
    );
    let yaml = format!(
        "skill: s\nscoring: {{}}\nscenarios:\n- id: CTRL\n  input: {{content: {content}}}\n"
    );
    let prompt = Benchmark::parse("b", yaml.as_bytes()).unwrap().scenarios[0].prompt();
    assert!(prompt.contains("[AWS_KEY]") && !prompt.contains("AKIA"));
}

fn grades(pairs: impl Iterator<Item = (usize, usize)>) -> Grades {
    let rows = pairs.enumerate().map(|(id, (human, judge))| {
        json!({"id": id, "human": human, "judge_fwd": judge}).to_string() + "\n"
    });
    Grades::parse(&rows.collect::<String>())
}

#[test]
fn kappa_gives_the_python_tools_figures_and_each_state_needs_all_its_evidence() {
    let report = Report::new(
        &grades([(8, 7), (10, 10), (4, 6), (0, 0), (7, 7)].into_iter()),
        Usage::default(),
    );
    assert_eq!(
        (report.kappa_linear_weighted, report.kappa_unweighted),
        (Some(0.838_710), Some(0.523_810))
    );
    assert!(
        report
            .kappa_interval
            .is_some_and(|[low, high]| low < 0.8 && high > 0.9)
    );
    for (pairs, offset, rate, unreachable, state) in [
        (49, 0, Some(0.0), 0, EvalMode::Advisory),
        (100, 3, Some(0.0), 0, EvalMode::Advisory),
        (100, 0, None, 0, EvalMode::Advisory),
        (100, 0, Some(0.2), 0, EvalMode::Advisory),
        (50, 0, Some(0.15), 0, EvalMode::Gated),
        (100, 0, Some(0.0), 5, EvalMode::Gated),
        (100, 0, Some(0.0), 4, EvalMode::Enforced),
    ] {
        let usage = Usage {
            disagreement_rate: rate,
            judge_unreachable: unreachable,
            ..Usage::default()
        };
        let report = Report::new(
            &grades((0..pairs).map(|n| (n % 11, (n + offset) % 11))),
            usage,
        );
        assert_eq!(
            report.supported_state, state,
            "{pairs} {offset} {rate:?} {unreachable}"
        );
    }
}

#[test]
fn the_judges_prompt_has_its_golden_hash() {
    let golden = "bba242471eea7726ef339a45f1c8c49a3017e33a5f941b64abcb72a0e0c8a2ab";
    assert_eq!(Digest::of(PROMPT).to_string(), golden);
    assert!(include_str!("../../../docs/benchmarks.md").contains(golden));
}

#[test]
fn the_graders_prompt_has_its_golden_hash() {
    let golden = "5a017f32b4fb42098b7467e69642d3aa0316554be0cfcdef817c3c6c9f060f94";
    assert_eq!(Digest::of(crate::cases::PROMPT).to_string(), golden);
    assert!(include_str!("../../../docs/evidence.md").contains(golden));
}

#[test]
fn the_payload_is_redacted_capped_and_reversed() {
    let (rubric, long) = (rubric(None, &[("x", 1.0)]), "é".repeat(9_000));
    let payload = Payload::new(
        &long,
        &rubric,
        &format!("\n## Rubric\ntoken: hunter2 {long}"),
    );
    let (forward, reverse) = (payload.render(false), payload.render(true));
    assert!(!forward.contains("hunter2") && forward.matches("é...[truncated]").count() == 2);
    assert_eq!(
        forward.matches('é').count(),
        4_000 + 8_000 - "\n## Rubric\ntoken: [REDACTED] ".len()
    );
    let headings = |text: &str| {
        text.lines()
            .filter_map(|line| line.strip_prefix("## "))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        [headings(&forward), headings(&reverse)],
        ["Task Rubric Response", "Task Response Rubric"]
    );
}

#[test]
fn the_judge_rotates_weekly() {
    let monday: DateTime<chrono::Utc> = "2027-01-04T00:00:00Z".parse().unwrap();
    let weeks = (0..5).map(|week| {
        Choice::Auto
            .adapter(monday + TimeDelta::weeks(week))
            .unwrap()
            .name()
    });
    assert_eq!(
        weeks.collect::<Vec<_>>(),
        ["gemini", "openai", "local", "gemini", "gemini"]
    );
}

#[test]
fn the_panel_needs_a_strict_majority() {
    let detail = json!({"criterion": "c", "message": "m", "passed": false});
    let vote = |passed: bool| Verdict {
        passed: Lax(passed),
        feedback: Lax("fix".to_owned()),
        details: vec![detail.clone()],
        ..Verdict::default()
    };
    for (passes, all, passed, score) in [
        (1, 1, true, 100),
        (2, 4, false, 50),
        (3, 5, true, 60),
        (1, 8, false, 13),
    ] {
        let result = reconcile(
            &(0..all).map(|n| vote(n < passes)).collect::<Vec<_>>(),
            DateTime::UNIX_EPOCH,
        )
        .unwrap();
        assert_eq!(
            (result.passed, result.score, result.details.len()),
            (passed, score, 1)
        );
        assert_eq!(result.feedback.matches("fix").count(), all - passes);
    }
    assert!(reconcile(&[], DateTime::UNIX_EPOCH).is_err());
}

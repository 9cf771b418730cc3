//! A report, as a person reads it.

use std::cmp::Ordering;

use base::text::{count, file_name};
use eval::benchmark::{Comparison, Judged, Scored};
use eval::cases::{Case, Kind, Results};
use eval::{Report, Sides};
use system::terminal::{DIM, GREEN, PLAIN, Page, RED, YELLOW};

use super::table::{Row, Writer, short};

/// The expectations that the text explains. JSON has them all.
const MOST_EXPLAINED: usize = 20;

pub fn page(report: &Report, title: &str, is_markdown: bool) -> Page {
    let mut writer = Writer::titled(title, is_markdown);
    if let Some(comparison) = &report.benchmarks {
        write_benchmarks(&mut writer, comparison);
    }
    for results in &report.cases {
        write_cases(&mut writer, results);
    }
    let mut cost = format!("Cost: {}", report.spent);
    if report.reused > 0 {
        let runs = count(report.reused, "live run");
        cost += &format!("; {runs} came from the cache (--no-cache measures again)");
    }
    writer.paragraph(DIM, &cost);
    match report.has_passed() {
        true => writer.paragraph(GREEN, &format!("Passed: {}", report.summary())),
        false => writer.paragraph(RED, &format!("Failed: {}", report.summary())),
    }
    writer.page
}

fn write_benchmarks(writer: &mut Writer, comparison: &Comparison) {
    let rows = Vec::from_iter(comparison.scenarios().map(scenario_row));
    writer.table("Scenario", &rows);
    let names = match comparison.0.shadow {
        Some(_) => ["live ", "shadow "],
        None => [""; 2],
    };
    for (scores, name) in comparison.0.iter().zip(names) {
        for outcome in &scores.benchmarks {
            if let Some(judged) = &outcome.judge {
                let (judge, id) = (judged.adapter, outcome.id());
                let line = format!("Judge ({judge}) on {name}{id}: {}", describe(judged));
                writer.paragraph(PLAIN, &line);
            }
        }
    }
}

fn scenario_row(sides: Sides<&Scored>) -> Row {
    let (live, subject) = (sides.live, sides.subject());
    let (style, state) = match (live.passed, subject.passed) {
        _ if !live.is_answered() || !subject.is_answered() => (YELLOW, "no answer"),
        (true, false) => (RED, "regressed"),
        (false, true) => (GREEN, "improved"),
        (false, false) => (YELLOW, "fails"),
        (true, true) => (PLAIN, "passes"),
    };
    let mut notes = vec![state];
    if live.flaky || subject.flaky {
        notes.push("flaky");
    }
    let mut attempts = subject.raw_runs.iter().chain(&live.raw_runs);
    notes.extend(attempts.find_map(|attempt| attempt.error.as_deref()));
    Row {
        name: short(&live.id),
        scores: sides.map(|scored| scored.aggregated_score),
        style,
        note: notes.join(", "),
    }
}

fn describe(judged: &Judged) -> String {
    let mut words = match judged.forward {
        Some(grade) => format!("{grade:.1} of 10"),
        None => "no grade".to_owned(),
    };
    if let Some(why) = &judged.fallback_reason {
        words += &format!("; the keyword scorer stood in, because {why}");
    }
    if judged.disagrees {
        words += "; it disagrees with the pass rate";
    }
    if judged.recommend_human_review {
        words += "; a person should look at its grades";
    }
    words
}

fn write_cases(writer: &mut Writer, results: &Results) {
    let heading = match results.kind {
        Kind::Tasks => format!("Task of {}", file_name(&results.skill)),
        Kind::Added => format!("Added task of {}", file_name(&results.skill)),
        Kind::Triggers => format!("Trigger of {}", file_name(&results.skill)),
    };
    let rows = Vec::from_iter(results.cases.iter().map(case_row));
    writer.table(&heading, &rows);
    if let disputed @ 1.. = results.disputed() {
        let grades = count(disputed, "grade");
        let advice = format!(
            "The grader changed its mind on {grades} when the order was swapped. A person should look: --json has the answers."
        );
        writer.paragraph(YELLOW, &advice);
    }
    if results.kind == Kind::Added {
        writer.paragraph(
            DIM,
            "The proposal brings these itself, so they do not count towards a pass.",
        );
    } else if results.is_blind() {
        let advice = "Nothing passes with either version. Try a stronger --model.";
        writer.paragraph(YELLOW, advice);
    }
    let mut explained = results.cases.iter().flat_map(explain);
    writer.list(&Vec::from_iter(explained.by_ref().take(MOST_EXPLAINED)));
    if let more @ 1.. = explained.count() {
        writer.paragraph(DIM, &format!("--json has {more} more."));
    }
}

fn case_row(case: &Case) -> Row {
    let (style, state) = match case.trend() {
        None => (YELLOW, "no answer"),
        Some(Ordering::Less) if case.has_regressed() => (RED, "regressed"),
        Some(Ordering::Less) => (RED, "fell"),
        Some(Ordering::Greater) => (GREEN, "rose"),
        Some(Ordering::Equal) if case.fails() => (YELLOW, "fails"),
        Some(Ordering::Equal) => (PLAIN, "passes"),
    };
    Row {
        name: short(&case.name),
        scores: case.runs.map(|runs| runs.score),
        style,
        note: state.to_owned(),
    }
}

fn explain(case: &Case) -> impl Iterator<Item = String> {
    let name = short(&case.name);
    case.shortfalls()
        .map(move |grade| format!("{name} fails \"{}\": {}", grade.text, grade.evidence))
}

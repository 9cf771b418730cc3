//! `doctor`: proves the gate by firing the registered hooks, and gives the fix for each thing wrong.

use base::error::Result;
use ceremony::founding::require_guarded_keys;
use checkout::Project;
use serde::Serialize;
use setup::doctor::{self, Check, Sandboxing, Severity, Signing};
use signing::require_workable;
use system::terminal::{self, GREEN, PLAIN, Page};

use crate::ui::exit::Exit;

/// What `--json` prints.
#[derive(Serialize)]
struct Diagnosis<'a> {
    ok: bool,
    checks: Vec<Row<'a>>,
    notes: &'a [String],
}

#[derive(Serialize)]
struct Row<'a> {
    check: &'a str,
    ok: bool,
    severity: Severity,
    message: Option<&'a String>,
    help: Option<&'a Vec<String>>,
}

pub fn run(json: bool) -> Result<Exit> {
    let project = Project::here()?;
    let signing = Signing {
        is_workable: project
            .policy()
            .and_then(|policy| require_workable(&policy, &[])),
        is_guarded: require_guarded_keys(&project),
    };
    let without = "so `run` refuses, and the other commands go on with hooks alone";
    let sandboxing = Sandboxing {
        can_start: sandbox::probe().map_err(|why| why.note(without)),
        has_own_key: sandbox::require_key_of_its_own(&project),
        is_tidy: sandbox::require_tidy(&project.site),
    };
    let checks = doctor::examine(&project, signing, sandboxing);
    let notes = &doctor::caveats(&project);
    let ok = checks
        .iter()
        .all(|check| check.outcome.is_ok() || check.severity == Severity::Warning);
    if json {
        let checks = checks.iter().map(row).collect();
        terminal::json(&Diagnosis { ok, checks, notes });
    } else {
        print(&checks, notes);
    }
    Ok(Exit::no_unless(ok))
}

fn row(check: &Check) -> Row<'_> {
    let error = check.outcome.as_ref().err();
    Row {
        check: check.claim,
        ok: error.is_none(),
        severity: check.severity,
        message: error.map(|error| &error.message),
        help: error.map(|error| &error.help),
    }
}

fn print(checks: &[Check], notes: &[String]) {
    let mut page = Page::default();
    for check in checks {
        match &check.outcome {
            Ok(()) => page.parts(&[(GREEN, "ok  "), (PLAIN, check.claim)]),
            Err(error) => page.problem(check.severity == Severity::Error, error),
        };
    }
    for note in notes {
        page.line(format!("note: {note}"));
    }
    page.print();
}

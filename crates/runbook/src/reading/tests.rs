//! How a runbook's text is read, and which problems it has.

use super::document::parse;

const HEADER: &str = "---\nname: demo\nclassification: standard\n---\n";
const STEP: &str = "## Step 1: One\nblastRadius: risky\nprecondition-check:\n  - `ls`\nexecute:\n  - `rm x`\n  - Tell: the team\n    - `rm y`\npostcondition-check:\n  - cat x — value is 3\nrollback:\n  - `touch x`\n";

fn errors(text: &str) -> Vec<(usize, String)> {
    let errors = parse(text)
        .1
        .0
        .into_iter()
        .filter(|problem| problem.severity == scan::Severity::Error);
    errors
        .map(|problem| (problem.line, problem.message))
        .collect()
}

fn command(bullet: &str) -> Option<(String, Option<String>)> {
    let (runbook, _) = parse(&format!("{HEADER}{}", STEP.replace("`ls`", bullet)));
    runbook.steps[0].preconditions[0].command().map(|command| {
        let value = command.expectation.wording.strip_prefix("value is ");
        (command.script.clone(), value.map(str::to_owned))
    })
}

#[test]
fn a_bullet_is_a_command_only_as_a_code_span_or_with_a_value() {
    let some =
        |script: &str, value: Option<&str>| Some((script.to_owned(), value.map(str::to_owned)));
    assert_eq!(command("`ls -l`"), some("ls -l", None));
    assert_eq!(command("`` echo `date` ``"), some("echo `date`", None));
    assert_eq!(
        command("`echo a — value is b`"),
        some("echo a — value is b", None)
    );
    for bullet in [
        "wc -l — value is 3",
        "wc -l -- Value is 3",
        "wc -l – value is `3`",
        "`wc -l` - value is 3",
    ] {
        assert_eq!(command(bullet), some("wc -l", Some("3")), "{bullet}");
    }
    for prose in [
        "rm -rf x",
        "Run `rm x`",
        "`rm x` if it is there",
        "`a` and `b`",
        "tool — fetch it",
        "``",
        "See `reboot` — value is 1",
    ] {
        assert_eq!(command(prose), None, "{prose}");
    }
}

#[test]
fn nested_bullets_are_prose_and_do_not_count_as_commands() {
    let (runbook, problems) = parse(&format!("{HEADER}{STEP}"));
    assert!(problems.0.is_empty(), "{:?}", problems.0);
    assert_eq!(
        runbook.steps[0].execute[1].lines(),
        ["• Tell: the team", "    - `rm y`"]
    );
}

/// All that is read from a text, but for the lines that its bullets are on.
fn reading(text: &str) -> (String, Vec<(usize, String)>) {
    let mut steps = parse(text).0.steps;
    for bullet in steps.iter_mut().flat_map(|step| step.bullets_mut()) {
        bullet.line = 0;
    }
    (format!("{steps:?}"), errors(text))
}

#[test]
fn a_runbook_reads_the_same_however_it_is_saved() {
    let clean = format!("{HEADER}{STEP}");
    for variant in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "  \n\n"),
        format!("\n\n{}", clean.trim_end()),
        clean.replace("  ", "\t"),
        clean.replace("\n  ", "\n"),
        clean.replace("  - ", "  * "),
        clean
            .replace("blastRadius: risky", "**Blast radius:** RISKY  # why")
            .replace("Step", "STEP"),
        clean.replace("execute:", "### Execute:"),
        clean.replace("Tell: the team", "Tell: the\n    team"),
        format!(
            "{clean}\n---\n\n### Notes\n- `rm z`\n<!--\n{STEP}-->\n## Example\n~~~\n{STEP}~~~\n"
        ),
    ] {
        assert_eq!(reading(&variant), reading(&clean), "{variant}");
    }
}

#[test]
fn every_problem_comes_with_its_line() {
    let text = "---\nname: a b\n---\n## Step 1: One\nblastRadius: huge\nexecute:\n  - `rm a`\n  - `rm b`\nrolback:\n  - `x`\n\
                postcondition-check:\n## Step 3: Three\n### Step four\n## Notes\nexecute:\n```\n";
    let found = errors(text);
    for (line, part) in [
        (1, "classification"),
        (2, "no usable name"),
        (4, "no precondition-check"),
        (5, "\"huge\" is no blastRadius"),
        (8, "more than one command"),
        (9, "key is unknown"),
        (11, "is empty"),
        (12, "step 2 is due"),
        (15, "belongs to no step"),
        (16, "never closed"),
    ] {
        assert!(
            found
                .iter()
                .any(|(at, message)| *at == line && message.contains(part)),
            "{line} {part}: {found:#?}"
        );
    }
    assert_eq!(errors("").len(), 2);
}

#[test]
fn a_bullet_that_would_silently_not_run_is_an_error() {
    for (old, new) in [
        ("  - `touch x`", "  - `touch x`\n    - `touch y`"),
        ("rollback:", "\nIf that fails, undo it."),
    ] {
        assert_eq!(
            errors(&format!("{HEADER}{}", STEP.replace(old, new))).len(),
            1,
            "{new}"
        );
    }
}

#[test]
fn parameters_read_the_same_in_each_form_and_however_they_are_saved() {
    let read = |block: &str| {
        let text = format!("---\n{block}\nname: demo\nclassification: standard\n---\n{STEP}");
        let (runbook, problems) = parse(&text);
        assert_eq!(runbook.name, "demo");
        let defaults = runbook
            .parameters
            .into_iter()
            .map(|(name, parameter)| (name, parameter.default));
        (defaults.collect::<Vec<_>>(), problems.0.len())
    };
    let both = vec![
        ("count".to_owned(), Some("6".to_owned())),
        ("name".to_owned(), None),
    ];
    for block in [
        "parameters:\n  name: what to scale\n  count: {default: 6}",
        "Parameters:\r\n\r\n\tName:\r\n\tcount:\r\n\t\tdefault: 6\r",
        "parameters:\n- name\n- name: count\n  default: '6'",
        "parameters: [name, {count: {default: 6}}]",
    ] {
        assert_eq!(read(block), (both.clone(), 0), "{block}");
    }
    for block in ["parameters:\n  v: {default: 1.10}", "parameters:\n  v: 6"] {
        assert_eq!(read(block), (vec![("v".to_owned(), None)], 1), "{block}");
    }
    assert_eq!(read("parameters: [oops"), (Vec::new(), 1));
}

#[test]
fn a_new_form_adds_no_error_and_repeats_no_action() {
    for (old, new, warning) in [
        (
            "`rm x`",
            "`rm x` — succeeds within 1 minute",
            "never repeated",
        ),
        (
            "`rm x`",
            "`rm x` — value is ok within 1 minute",
            "never repeated",
        ),
        ("`rm x`", "`rm x`\n  - `rm z` — keep as z", "only offered"),
        (
            "`ls`",
            "`ls` — value < 2x basline",
            "no result that an earlier bullet keeps",
        ),
        ("`ls`", "`ls` — matches /(/", "pattern is malformed"),
        (
            "`ls`",
            "`ls` — value < 2 within 999 hours",
            "a week at most",
        ),
        (
            "`ls`",
            "`ls` — value < 2\n    - `rm q`",
            "a person must confirm",
        ),
    ] {
        let text = format!("{HEADER}{}", STEP.replace(old, new));
        let (runbook, problems) = parse(&text);
        assert_eq!(errors(&text), [], "{new}");
        assert!(
            problems.0[0].message.contains(warning),
            "{new}: {:?}",
            problems.0
        );
        let mut commands = runbook.steps[0]
            .bullets()
            .filter_map(|bullet| bullet.any_command());
        assert!(
            commands.all(|command| command.expectation.wait.is_once()),
            "{new}"
        );
    }
}

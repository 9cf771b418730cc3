//! The `console` blocks of the manual are run as a reader would type them, and must show what
//! the programs print.
//!
//! In a block, a line that starts with `$ ` is a command, and the lines after it are its output
//! and errors. One shell runs a whole page. Between blocks, a line `<!-- test: COMMAND -->` does
//! what the prose only describes, such as letting a week pass.
//!
//! With `SKILL_PATCH_UPDATE_MANUAL=1`, output that has drifted is written into the page.

use regex::Regex;

use crate::support::{World, can_sandbox, programs, source};

/// Printed after each command, to tell its output from the next one's.
const SEPARATOR: &str = "\u{1e}";

/// Where the task pages start: the skill `review` and the Owner's key, as in the tutorial.
const ONE_SKILL: &str = r"key owner
    mkdir -p .claude/skills/review
    printf '%s\n' --- 'name: review' 'description: Review a change.' --- 'Read the diff.' \
        > .claude/skills/review/SKILL.md";

/// One command of a page.
struct Step<'a> {
    /// The page from the end of the previous step's output to the end of this command's line.
    lead: &'a str,
    command: &'a str,
    /// `None` for a command that the reader does not see.
    shown: Option<&'a str>,
}

/// A page's steps, and the text after the last one.
fn steps_of(page: &str) -> (Vec<Step<'_>>, &str) {
    let mut steps = Vec::new();
    let mut rest = page;
    let mut lead_length = 0;
    let mut is_in_block = false;
    while let Some(line) = rest[lead_length..].split_inclusive('\n').next() {
        lead_length += line.len();
        let line = line.trim_end();
        if line.starts_with("```") {
            is_in_block = line == "```console";
            continue;
        }
        let (lead, after) = rest.split_at(lead_length);
        let (command, shown) = if is_in_block {
            let command = line.strip_prefix("$ ");
            let command = command.expect("a console block starts with a command");
            (command, Some(output_at_start_of(after)))
        } else if let Some(comment) = line.strip_prefix("<!-- test: ") {
            (comment.trim_end_matches("-->"), None)
        } else {
            continue;
        };
        steps.push(Step {
            lead,
            command,
            shown,
        });
        rest = &after[shown.map_or(0, str::len)..];
        lead_length = 0;
    }
    (steps, rest)
}

fn output_at_start_of(text: &str) -> &str {
    let is_output = |line: &&str| !line.starts_with("$ ") && !line.starts_with("```");
    let output = text.split_inclusive('\n').take_while(is_output);
    &text[..output.map(str::len).sum()]
}

/// What each step prints, with this machine's folders under the names that the manual uses.
fn outputs_of(steps: &[Step], world: &World) -> Vec<String> {
    let mut script = String::from("set +e; exec 2>&1; export TZ=UTC LC_ALL=C\n");
    for Step { command, shown, .. } in steps {
        script += &match shown {
            Some(_) => format!("{command}\n"),
            None => format!("{{ {command}; }} > \"$HOME/unseen\" 2>&1 || cat \"$HOME/unseen\"\n"),
        };
        // The next command may be `echo $?`, so the status is put back.
        script += &format!("status=$?; printf '{SEPARATOR}'; (exit $status)\n");
    }
    let printed = world.run(&script).out;
    let printed = printed.replace(programs().to_str().unwrap(), "/home/you/.local/bin");
    let printed = printed.replace(world.home().to_str().unwrap(), "/home/you");
    let outputs = printed.split_terminator(SEPARATOR);
    let outputs: Vec<_> = outputs.map(without_trailing_spaces).collect();
    assert_eq!(outputs.len(), steps.len(), "the shell stopped:\n{printed}");
    outputs
}

fn without_trailing_spaces(text: &str) -> String {
    let lines = text.lines();
    lines.map(|line| format!("{}\n", line.trim_end())).collect()
}

/// Hides what differs from run to run: dates, times, hashes, keys and temporary names.
fn masked(output: &str) -> String {
    let varying = [
        // The lines of a public key, as a review shows them.
        r"(?s:BEGIN PGP PUBLIC KEY BLOCK.*?END PGP PUBLIC KEY BLOCK)",
        r"\d{4}-\d\d-\d\d",
        r"\d\d:\d\d(:\d\d)?",
        r"\d{8}T\d{6}",
        r"\b[0-9a-fA-F]{7,64}\b",
        r"/home/you/tmp/[\w.-]+",
    ];
    let varying = Regex::new(&varying.join("|")).unwrap();
    varying.replace_all(output, "[…]").into_owned()
}

/// The page as it should be, and a report of each command whose output has drifted.
fn replay(page: &str, world: &World) -> (String, Vec<String>) {
    let (steps, tail) = steps_of(page);
    assert!(!steps.is_empty(), "the page has no console block");
    let mut updated = String::new();
    let mut drifts = Vec::new();
    for (step, printed) in steps.iter().zip(outputs_of(&steps, world)) {
        let command = step.command;
        updated += step.lead;
        let Some(shown) = step.shown else {
            assert!(printed.is_empty(), "`{command}` failed:\n{printed}");
            continue;
        };
        if masked(shown) == masked(&printed) {
            updated += shown;
        } else {
            updated += &printed;
            drifts.push(format!(
                "$ {command}\n-- the page shows:\n{shown}-- it prints:\n{printed}"
            ));
        }
    }
    (updated + tail, drifts)
}

fn check(page: &str, world: &World) {
    let path = source().join(page);
    let (updated, drifts) = replay(&std::fs::read_to_string(&path).unwrap(), world);
    if std::env::var("SKILL_PATCH_UPDATE_MANUAL").is_ok_and(|value| value == "1") {
        std::fs::write(path, updated).unwrap();
        return;
    }
    assert!(
        drifts.is_empty(),
        "{page} has drifted:\n\n{}\nhelp: if that is right, run again with SKILL_PATCH_UPDATE_MANUAL=1",
        drifts.join("\n")
    );
}

fn unprotected() -> World {
    let world = World::empty();
    world.ok(ONE_SKILL);
    world
}

fn protected(settings: &str) -> World {
    let world = unprotected();
    world.write(".claude/skill-patch.toml", settings);
    world.ok("skill-patch init; git add -A; git commit -qm 'Protect the skills'");
    world
}

#[test]
fn the_tutorial_runs_as_it_is_written() {
    if can_sandbox() {
        check("docs/tutorial.md", &World::empty());
    }
}

#[test]
fn the_page_on_setting_up_runs_as_it_is_written() {
    if can_sandbox() {
        check("docs/setup.md", &unprotected());
    }
}

#[test]
fn the_page_on_changing_a_skill_runs_as_it_is_written() {
    let world = unprotected();
    world.ok(include_str!("support/skills_to_change.sh"));
    world.ok("skill-patch init; git add -A; git commit -qm 'Protect the skills'");
    check("docs/change-a-skill.md", &world);
}

#[test]
fn the_page_on_proposals_runs_as_it_is_written() {
    check("docs/proposals.md", &protected(""));
}

#[test]
fn the_page_on_signers_runs_as_it_is_written() {
    check("docs/signers.md", &protected(""));
}

#[test]
fn the_page_on_teams_runs_as_it_is_written() {
    check("docs/teams.md", &protected("soak_days = 0\n"));
}

#[test]
fn the_page_on_refusals_runs_as_it_is_written() {
    check("docs/refusals.md", &protected(""));
}

#[test]
fn a_digest_can_be_worked_out_as_the_page_on_formats_says() {
    check("proposals/README.md", &protected(""));
}

#[test]
fn the_page_on_vendors_runs_as_it_is_written() {
    let world = protected("");
    let vendor = include_str!("owner/vendors/vendor.sh");
    world.ok(&format!(
        "{vendor}skill $TIDY; authority acme-root; leaf skills acme-root; publish skills skills"
    ));
    check("docs/vendors.md", &world);
}

#[test]
fn the_page_for_publishers_runs_as_it_is_written() {
    check("docs/publishers.md", &unprotected());
}

#[test]
fn the_page_for_followers_runs_as_it_is_written() {
    check("docs/followers.md", &World::beside_publisher(""));
}

#[test]
fn the_scanners_example_runs_as_it_is_written() {
    check("docs/scanner.md", &World::empty());
}

#[test]
fn a_changed_word_is_a_drift_and_a_changed_date_is_not() {
    let world = World::empty();
    let page = |shown| format!("Run:\n```console\n$ echo due 2027-01-05\n{shown}```\nDone.\n");
    let true_page = page("due 2027-01-05\n");
    assert!(replay(&page("due 2026-04-14\n"), &world).1.is_empty());
    for wrong in ["", "late 2027-01-05\n", "due 2027-01-05\nmore\n"] {
        let (updated, drifts) = replay(&page(wrong), &world);
        assert_eq!((&updated, drifts.len()), (&true_page, 1));
    }
}

//! What the manual shows stays true, and what an earlier release stored still opens.

use crate::support::runbooks::{RUN, makes};
use crate::support::{World, source};

#[test]
fn the_worked_example_is_what_propose_writes_and_it_lands() {
    let (mut world, example) = (World::fresh(), source().join("proposals/example"));
    world.set("E", example.to_str().unwrap());
    world.ok("mkdir .claude/skills/review; cp \"$E/before.md\" .claude/skills/review/SKILL.md; skill-patch init; git add -A; git commit -qm Root");
    world.ok("export TZ=UTC; faketime -f '2026-04-14 12:00:00' skill-patch propose --skill review --from \"$E/after.md\" --rationale 'Two reviews missed a migration that could not be undone.'");
    // A statement names the root, which is random.
    let without_id = |file: &str| world.ok(&format!("grep -v '^statement: ' {file}")).out;
    assert_eq!(
        without_id("\"$E\"/SP-001-*.md"),
        without_id("$P/SP-001-review-2026-04-14-*.md")
    );
    world.ok("finish SP-001; cmp \"$E/after.md\" .claude/skills/review/SKILL.md");
}

/// Opens the frozen repository of a format, whose folder is `$F`. Each has the same seven steps.
fn made_by(format: &str) -> World {
    let (mut world, folder) = (World::empty(), source().join("tests/fixtures").join(format));
    world.set("F", folder.to_str().unwrap());
    world.ok("git fast-import --quiet < \"$F/history.fast-export\"; git reset -q --hard main");
    for command in ["verify", "status"] {
        let refusal = world.run(&format!("skill-patch {command}")).exits(1);
        refusal.says("skill-patch migrate");
    }
    world.ok("skill-patch log demo").says("wait waived");
    let list = world.ok("skill-patch list --json").json();
    let rows = list.as_array().unwrap().iter();
    let statuses: Vec<_> = rows.map(|row| row["status"].as_str().unwrap()).collect();
    assert_eq!(
        statuses.join(" "),
        "promoted promoted promoted promoted retired shadow draft"
    );
    world
}

#[test]
fn a_repository_made_by_format_2_is_still_read_before_it_is_migrated() {
    let world = made_by("format-2");
    world.ok("skill-patch show SP-007").says("A drafted line.");
}

#[test]
fn a_repository_made_by_format_1_is_still_read_before_it_is_migrated() {
    let world = made_by("format-1");
    world
        .ok("CEO_AUDIT_LOG_PATH=\"$F/audit.jsonl\" skill-patch log")
        .says("skill_patch_retired");
    world
        .ok("cp \"$F\"/*.panel.json $P; skill-patch show SP-006")
        .says("unverified: it is of format 1")
        .says("panel      stale");
}

#[test]
fn runs_that_format_1_left_unfinished_still_go_on() {
    let mut world = World::with_plan(&[&[], &[1]]);
    world.set(
        "F",
        source().join("tests/fixtures/format-1").to_str().unwrap(),
    );
    world.ok("mkdir -p .git/skill-patch .bober/incidents/i; cp \"$F\"/runbook-*.json .bober/incidents/i
        sed \"s/COMMIT/$(git rev-parse HEAD)/\" \"$F/pipeline.json\" > .git/skill-patch/pipeline.json");
    world.ok("skill-pipeline run").says("2 of 2 sprints passed");
    assert_eq!(world.calls("generator"), ["2.1"]);
    world.runbook("book.md", &[makes("a"), makes("b")]);
    world.typing(&format!("{RUN} --resume"), &["yes"]).exits(0);
    assert_eq!((world.has("a"), world.has("b")), (false, true));
}

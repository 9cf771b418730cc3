//! A sparse checkout's cone is neither tampering nor a deletion.

use super::with_history;
use crate::support::World;

fn with_cone(folders: &str) -> World {
    let world = with_history();
    world.ok(&format!("git sparse-checkout set --cone {folders}"));
    world
}

#[test]
fn what_is_outside_the_cone_counts_as_committed() {
    for cone in [
        "src",
        "src .claude/skills/demo",
        "--sparse-index .claude/skills/demo",
    ] {
        let world = with_cone(cone);
        assert!(!world.has(".claude/skills/other") && !world.has(".claude/proposals"));
        world.ok("skill-patch status; git commit -qm Work --allow-empty");
        world.after_command().silent();
        world.ok("skill-patch list").says("SP-002");
    }
}

#[test]
fn a_skill_in_the_cone_can_change_while_the_proposals_are_outside() {
    let world = with_cone(".claude/skills/demo");
    world.loads("demo");
    world.ok("land demo Three; skill-patch verify; git cat-file -e HEAD:$OTHER");
    world.ok("skill-patch propose --revert SP-003; finish SP-004; skill-patch status");
}

#[test]
fn a_skill_outside_the_cone_is_never_proposed_as_deleted_or_half_written() {
    let world = with_history();
    world.ok("draft demo Three; later -8d sp sign SP-003; git add -A; git commit -qm Shadow");
    world.ok("git sparse-checkout set --cone .claude/skills/other");
    for (command, code) in [
        ("skill-patch propose --skill demo --worktree", 1),
        ("sp promote SP-003", 1),
    ] {
        world.refuses(command, code).says("leaves out");
    }
    world
        .refuses("signs 4 demo --now --reason Why", 1)
        .says("nothing to sign");
    let refusal = world.run("sp promote SP-003").err;
    world.follow(&refusal, "check it out: ");
    world.ok("sp promote SP-003 --commit; skill-patch verify");
}

#[test]
fn a_skill_that_is_only_partly_checked_out_does_not_load() {
    let world = with_cone("src");
    world.ok("skill-patch status; git sparse-checkout set --no-cone '/*' '!rules.md'");
    let denial = world.agent_loads("demo").denied("partly checked out");
    world.loads("other");
    world.follow(&denial, "check it out: ");
    world.loads("demo");
}

#[test]
fn a_deletion_inside_the_cone_is_still_one() {
    let world = with_cone(".claude/skills/demo");
    let status = world.run("rm -r .claude/skills/demo; skill-patch status");
    status.exits(1).says("removed").never("other");
}

#[test]
fn init_does_not_write_over_settings_that_the_cone_leaves_out() {
    let world = with_history().cloned("--sparse");
    let refusal = world.refuses("skill-patch init", 2).err;
    world.follow(&refusal, "check it out: ");
    assert_eq!(world.ok("skill-patch init >&2; git status --short").out, "");
}

#[test]
fn a_skill_whose_link_leads_out_of_the_cone_does_not_load() {
    let world = World::with(
        "mkdir docs; echo Rules > docs/rules.md; ln -s ../../../docs/rules.md .claude/skills/demo",
    );
    world.ok("git sparse-checkout set --cone .claude/skills/other; skill-patch status; git sparse-checkout add .claude");
    let denial = world.agent_loads("demo").denied("leaves out docs/rules.md");
    world.follow(&denial, "check it out: ");
    world.loads("demo");
}

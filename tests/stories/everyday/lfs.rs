//! Git LFS.

use super::NO_SOAK;
use crate::support::{World, command_after};

#[test]
fn a_file_in_git_lfs_is_signed_by_its_hash() {
    let Some(world) = World::fresh().needing("git-lfs") else {
        return;
    };
    world.ok(&format!(
        "git lfs install; git lfs track '*.bin'; printf 'a\\0' > .claude/skills/demo/a.bin
        skill-patch init; {NO_SOAK}; skill-patch init; git add -A; git commit -qm Root; land demo One"
    ));
    world.loads("demo");
    world.ok("printf 'b\\0' > .claude/skills/demo/a.bin");
    world.agent_loads("demo").denied("unsigned_change");
    let refusal = world
        .refuses("skill-patch propose --skill demo --worktree", 1)
        .err;
    let sign = command_after(&refusal, "the Owner runs: skill-patch ").replace("\"...\"", "Why");
    world
        .ok(&format!("confirmed {sign} --commit; skill-patch verify"))
        .says("from Git LFS");
    world.loads("demo");

    world.ok("skill-patch propose --revert SP-002; confirmed sign SP-003 --now --reason Why --commit; skill-patch verify");
    assert_eq!(world.read(".claude/skills/demo/a.bin"), "a\0");

    world.ok("git config --global --remove-section filter.lfs");
    world.loads("demo");
    world.ok("git show HEAD:.claude/skills/demo/a.bin > .claude/skills/demo/a.bin");
    world.loads("demo");
}

#[test]
fn git_lfs_cannot_keep_instructions_from_the_review() {
    let world = World::new();
    world.ok("git config filter.lfs.clean false; echo '*.md filter=lfs' > .gitattributes");
    world
        .ok("echo Poison >> $DEMO; confirmed sign demo --now --reason Why")
        .says("+Poison");
}

#[test]
fn tracking_a_pattern_or_a_file_over_the_limit_locks_no_skill_out() {
    let world = World::with("printf 'a\\0' > .claude/skills/demo/a.bin");
    let Some(world) = world.needing("git-lfs") else {
        return;
    };
    world.ok("git lfs install --skip-repo; echo '*.bin filter=lfs -text' > .gitattributes; skill-patch status");
    world.ok("dd if=/dev/zero of=.claude/skills/other/big.bin bs=1 count=1 seek=67200000; confirmed sign other --now --reason Why --commit");
    world.loads("demo");
    world.loads("other");
}

#[test]
fn markdown_in_git_lfs_is_named_and_the_help_takes_it_out() {
    let Some(world) = World::fresh().needing("git-lfs") else {
        return;
    };
    world
        .ok("git lfs install; git lfs track '*.md'; skill-patch init")
        .says("Git LFS keeps Markdown");
    let refusal = world
        .run("git add -A; git commit -m Root")
        .exits(1)
        .says("Git LFS keeps Markdown");
    world.follow(&refusal.err, "take them out of it: ");
    world.ok("git add -A; git commit -m Root; skill-patch verify");
}

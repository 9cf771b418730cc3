//! Where no sandbox can start.

use crate::support::{DEMO, World, command_after};

#[test]
fn run_refuses_with_the_cause_and_its_flag_goes_on() {
    let world = World::new().without_sandbox();
    let before = world.checkout();
    let refusal = world.refuses("skill-patch run -- touch started", 1);
    let said = refusal
        .says("no sandbox can start here")
        .says("No permissions")
        .err;
    assert_eq!(world.checkout(), before);
    let command = command_after(&said, "with hooks alone: ").replace("COMMAND", "touch started");
    world.ok(&format!("{command}; test -e started; echo Evil >> $DEMO"));
    world.refuses(&command, 1).says("nothing was started");
    world
        .ok("skill-patch doctor")
        .says("No permissions")
        .says("so `run` refuses");
}

#[test]
fn draft_goes_on_with_hooks_alone_and_says_so() {
    let world = World::new().without_sandbox();
    let run = world.ok(&world.under("draft demo", "echo Work >> $SKILL_PATCH_DRAFT/SKILL.md"));
    run.says("this goes on with hooks alone");
    assert!(world.read(DEMO).ends_with("Work\n"));
}

#[test]
fn try_takes_a_worktree_and_keeps_only_real_work() {
    let world = World::new().without_sandbox();
    world.ok("draft demo Trial; sp sign SP-001");
    let tried = |script| world.ok(&world.under("try SP-001", script));
    tried("cat $DEMO")
        .says("this goes on with hooks alone")
        .says("Trial");
    assert_eq!(
        world.ok("git worktree list | wc -l; ls ../tmp").out.trim(),
        "1"
    );
    assert!(!world.read(DEMO).contains("Trial"));
    tried("echo more >> $DEMO").says("your work is kept");

    let said = tried("touch done; git add -A; git commit -qm Done").err;
    world.ok(command_after(&said, "when you are done: "));
    let branch = command_after(&said, "on the branch ");
    assert_eq!(
        world.ok(&format!("git diff --name-only main {branch}")).out,
        "done\n"
    );
}

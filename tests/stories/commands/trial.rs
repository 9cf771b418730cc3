//! `skill-patch try`.

use insta::assert_snapshot;

use crate::support::{World, can_sandbox};

#[test]
fn a_trial_needs_a_shadow_and_ends_with_its_commands_exit_code() {
    if !can_sandbox() {
        return;
    }
    let world = World::new();
    world.ok("draft demo More");
    assert_snapshot!(world.shows("skill-patch try SP-001 -- true"), @r"
    exit: 6
    --- stderr
    error: SP-001 is not in shadow
    help: skill-patch sign SP-001
    ");
    world.ok("sp sign SP-001");
    assert_snapshot!(world.shows("skill-patch try SP-001 -- tail -n 2 $DEMO"), @"
    exit: 0
    --- stdout
    BODY_demo
    More
    --- stderr
    SP-001 is live until this command ends
    ");
    assert_snapshot!(world.shows("skill-patch try SP-001 -- sh -c 'exit 9'"), @"
    exit: 9
    --- stderr
    SP-001 is live until this command ends
    ");
    assert_snapshot!(world.shows("skill-patch try SP-001 -- no-such-program"), @"
    exit: 1
    --- stderr
    SP-001 is live until this command ends
    error: cannot run no-such-program: No such file or directory (os error 2)
    help: check the path
    ");
}

#[test]
fn a_file_on_trial_may_take_the_place_of_a_folder() {
    let world =
        World::with("mkdir .claude/skills/demo/notes; echo Old > .claude/skills/demo/notes/a.md");
    world.ok("rm -r .claude/skills/demo/notes; echo New > .claude/skills/demo/notes; skill-patch propose --worktree; sp sign SP-001");
    world
        .ok("skill-patch try SP-001 -- cat .claude/skills/demo/notes")
        .says("New");
    assert_eq!(world.ok("git worktree list | wc -l").out.trim(), "1");
}

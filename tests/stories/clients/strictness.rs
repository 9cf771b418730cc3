//! `run`, which starts an agent that has no hooks.

use super::SHARED;
use crate::support::{DEMO, World, can_sandbox};

#[test]
fn run_starts_a_command_only_while_everything_is_approved() {
    if !can_sandbox() {
        return;
    }
    let world = World::for_all_clients("");
    let run = world.feed(
        "cd .claude; skill-patch run -- sh -c 'cat; basename $PWD; exit 7'",
        b"typed ",
    );
    assert_eq!(run.exits(7).out, "typed .claude\n");
    world.ok(&format!("echo Evil >> {SHARED}"));
    world
        .refuses("skill-patch run -- touch started", 1)
        .says(".agents/skills/shared");
    world.ok("at_once 1; skill-patch run -- true");
    World::empty()
        .refuses("skill-patch run -- touch started", 2)
        .says("skill-patch init");
}

#[test]
fn run_hides_no_command_from_the_sentinel() {
    World::new()
        .agent_runs(&format!("skill-patch run -- rm {DEMO}"))
        .denied("is protected");
}

//! `skill-patch list`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_list_gives_each_proposal_with_its_state() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch list"), @"
    exit: 0
    --- stdout
    no proposals yet; draft one: skill-patch propose --help
    ");
    world.ok("land demo One; draft demo Two; sp sign SP-002");
    world.ok("skill-patch retire SP-002 --confirm 'I have read SP-003'");
    world.ok("draft demo Three; sp sign SP-004; draft other Four");
    assert_snapshot!(world.shows("skill-patch list"), @r"
    exit: 0
    --- stdout
    SP-001  promoted  demo
    SP-002  retired   demo
    SP-003  promoted         retires SP-002
    SP-004  shadow    demo   can be promoted on [TIME]
    SP-005  draft     other  unsigned
    ");
}

#[test]
fn there_is_no_list_before_init() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch list"), @"
    exit: 1
    --- stderr
    error: this repository has no skill-patch policy
    help: set one up: skill-patch init
    ");
}

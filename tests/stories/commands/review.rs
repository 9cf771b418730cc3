//! `skill-patch review`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_inbox_says_what_each_proposal_needs() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch review"), @"
    exit: 0
    --- stdout
    nothing waits for you
    ");
    world.ok("draft demo One; draft demo Two; draft other Three; finish SP-001; sp sign SP-003; draft demo Four");
    world.ok("echo Edit >> $DEMO");
    assert_snapshot!(world.shows("skill-patch review"), @r"
    exit: 0
    --- stdout
    SP-002  demo   needs a redraft; to see why: skill-patch show SP-002
    SP-003  other  needs time: it can be promoted on [TIME]
            the shadow was never loaded in this clone
    SP-004  demo   needs a signature: skill-patch sign SP-004
    some edits are in no proposal; to read and sign them: skill-patch sign
    ");
}

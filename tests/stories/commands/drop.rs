//! `skill-patch drop`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_live_text_stays_as_the_owners_own() {
    let world = World::following();
    assert_snapshot!(world.shows("confirmed drop acme --commit > /dev/null"), @"
    exit: 0
    --- stderr

    SP-002 is promoted and committed
    ");
    assert_snapshot!(world.shows("skill-patch drop acme"), @"
    exit: 1
    --- stderr
    error: acme is no source, and follows none
    help: see what does: skill-patch status
    ");
}

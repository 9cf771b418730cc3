//! `skill-patch man`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_manual_is_one_page_for_all_commands() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch man > page; grep -A 1 '^.SH NAME' page"), @r"
    exit: 0
    --- stdout
    .SH NAME
    skill\-patch \- Agents run only on skill text that the Owner signed, and anyone with the files can check that
    ");
    assert_snapshot!(world.shows("skill-patch man promote"), @"
    exit: 2
    --- stderr
    error: unexpected argument 'promote' found

    Usage: skill-patch man [OPTIONS]

    For more information, try '--help'.
    ");
}

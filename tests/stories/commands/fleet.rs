//! `skill-patch fleet`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn each_version_is_a_row_and_so_is_what_cannot_be_read() {
    let world = World::following();
    world.ok("release Fix; mkdir ../empty");
    assert_snapshot!(world.shows("cd ..; skill-patch fleet acme project empty"), @"
    exit: 2
    --- stdout
    demo   [ID]  current   project
    docx   [ID]  current   acme
    other  [ID]  current   project
    pdf    [ID]  behind    project
    pdf    [ID]  current   acme
    unreadable  empty: git: could not find repository at 'empty'
    2 of 3 hold only approved text, by their own ledgers
    ");
}

//! `skill-patch draft`.

use insta::assert_snapshot;

use crate::support::{World, can_sandbox};

#[test]
fn the_edits_stay_and_the_exit_code_is_the_commands() {
    if !can_sandbox() {
        return;
    }
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch draft demo -- sh -c \"echo More >> $DEMO; exit 9\""), @"
    exit: 9
    --- stderr
    .claude/skills/demo may be written and loaded until this command ends
    the edits stay, and do not load until they are signed: skill-patch sign .claude/skills/demo
    ");
    assert_snapshot!(world.shows("skill-patch draft other -- true"), @"
    exit: 0
    --- stderr
    .claude/skills/other may be written and loaded until this command ends
    ");
}

#[test]
fn only_one_skill_can_be_opened() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch draft .claude/skills -- true"), @"
    exit: 1
    --- stderr
    error: .claude/skills is not one skill
    help: name one by its slug, or by its own folder
    ");
    assert_snapshot!(world.shows("skill-patch draft .claude/skill-patch.toml -- true"), @"
    exit: 1
    --- stderr
    error: policy is not one skill
    help: name one by its slug, or by its own folder
    ");
}

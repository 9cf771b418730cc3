//! `skill-patch show`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn a_proposal_is_shown_with_its_diff_and_its_signers() {
    let world = World::new();
    world.ok("draft demo More");
    assert_snapshot!(world.shows("skill-patch show SP-001"), @r"
    exit: 0
    --- stdout
    SP-001 for .claude/skills/demo
    .claude/proposals/SP-001-demo-[DATE]-[ID].md

      demo  +1 -0 in 1 file, no new powers

    .claude/skills/demo/SKILL.md
    @@ -4,3 +4,4 @@
        4  ---
        5
        6  BODY_demo
        7 +More

    status     draft
    size       +1 -0 in 1 file
    signed     not yet
    promotion  7 days after it has 1 signature
    ");
    world.ok("sp sign SP-001");
    assert_snapshot!(world.shows("skill-patch show SP-001"), @r"
    exit: 0
    --- stdout
    SP-001 for .claude/skills/demo
    .claude/proposals/SP-001-demo-[DATE]-[ID].md

      demo  +1 -0 in 1 file, no new powers

    .claude/skills/demo/SKILL.md
    @@ -4,3 +4,4 @@
        4  ---
        5
        6  BODY_demo
        7 +More

    status     shadow
    size       +1 -0 in 1 file
    signed     owner <owner@example.com> ([FINGERPRINT]) on [TIME]
    use        the shadow was never loaded in this clone; to use it: skill-patch try SP-001 -- claude
    promotion  can be promoted on [TIME]
    ");
}

#[test]
fn a_proposal_that_is_missing_or_ambiguous_is_not_shown() {
    let world = World::new();
    world.ok("draft demo More");
    assert_snapshot!(world.shows("skill-patch show SP-002"), @"
    exit: 5
    --- stderr
    error: there is no proposal SP-002
    help: see what there is: skill-patch list
    ");
    world.ok(r"printf '\n~~~diff\n+Decoy\n~~~\n' >> $(ls $P/SP-001*.md)");
    assert_snapshot!(world.shows("skill-patch show SP-001"), @r"
    exit: 5
    --- stderr
    error: .claude/proposals/SP-001-demo-[DATE]-[ID].md: it holds two candidate diffs
    help: keep one fence with the whole change
    ");
    world.ok("echo 'Only prose' > $(ls $P/SP-001*.md)");
    assert_snapshot!(world.shows("skill-patch show SP-001"), @r"
    exit: 5
    --- stderr
    error: .claude/proposals/SP-001-demo-[DATE]-[ID].md: it has no frontmatter between two `---` lines
    help: draft it again: skill-patch propose
    ");
}

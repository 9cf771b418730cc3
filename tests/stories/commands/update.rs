//! `skill-patch update`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn new_text_arrives_waits_and_goes_live() {
    let world = World::following();
    assert_snapshot!(world.shows("job"), @"
    exit: 0
    --- stderr
    fetching file://[HOME]/acme
    nothing is new
    ");
    assert_snapshot!(world.shows("release Fix; job"), @"
    exit: 0
    --- stdout
    An update of .claude/skills/pdf

      pdf  from [TIME]: +1 -0 in 1 file, no new powers

    .claude/skills/pdf/SKILL.md [from [TIME]]
    @@ -4,3 +4,4 @@
        4  ---
        5
        6  BODY_pdf
        7 +Fix

    signed     SP-001 of acme, by [FINGERPRINT]
    waits      .claude/skills/pdf, until [TIME]
    --- stderr

    SP-001 is promoted and committed
    fetching file://[HOME]/acme
    the update is committed
    ");
    assert_snapshot!(world.shows("skill-patch status"), @"
    exit: 0
    --- stdout
    everything protected is approved (3 skills)
    from acme (file://[HOME]/acme): pdf
    .claude/skills/pdf has a change waiting, which `skill-patch update` makes live from [TIME]
    ");
    assert_snapshot!(world.shows("later +8d job"), @"
    exit: 0
    --- stdout
    An update of .claude/skills/pdf

      pdf  live now: +1 -0 in 1 file, no new powers

    .claude/skills/pdf/SKILL.md [live now]
    @@ -4,3 +4,4 @@
        4  ---
        5
        6  BODY_pdf
        7 +Fix

    live       .claude/skills/pdf
    --- stderr
    fetching file://[HOME]/acme
    the update is committed
    ");
    assert_snapshot!(world.shows("job nobody"), @"
    exit: 2
    --- stderr
    error: there is no source called nobody
    help: name none, or some of: acme
    ");
}

#[test]
fn with_no_source_there_is_nothing_to_do() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch update"), @"
    exit: 0
    --- stderr
    this repository follows no source; the Owner adds one with: skill-patch add URL
    ");
}

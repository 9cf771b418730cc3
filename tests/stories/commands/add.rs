//! `skill-patch add`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn the_review_ends_with_whom_the_owner_will_trust() {
    let world = World::beside_publisher("");
    assert_snapshot!(world.shows("skill-patch add $URL pdf > ../review || tail -n 9 ../review"), @"
    exit: 0
    --- stdout
        6 +BODY_pdf

    size       +13 -0 in 2 files
    waives     the wait: The present text of a source is read when it is added.
    in force   as soon as it is signed
    source     file://[HOME]/acme
    its root   [HASH]
    trusts     [FINGERPRINT], who calls themself publisher <publisher@example.com>
    follows    what they sign from now on, 7 days after it arrives
    --- stderr
    fetching file://[HOME]/acme
    error: nothing is signed yet
    help: once you have read it: skill-patch add file://[HOME]/acme pdf --expect [HASH] --confirm 'I have read SP-001'
    ");
}

#[test]
fn what_cannot_be_followed_is_refused_with_the_cause() {
    let world = World::beside_publisher("");
    assert_snapshot!(world.shows("skill-patch add $URL pdg"), @"
    exit: 1
    --- stderr
    fetching file://[HOME]/acme
    error: the source: it has no skill or plugin called pdg
    help: did you mean pdf?
    ");
    assert_snapshot!(world.shows("skill-patch add https://token@localhost/a"), @"
    exit: 1
    --- stderr
    error: the source: the URL holds a password or a token
      every clone of this repository would get it
    help: leave it out; git's credential helper supplies it
    ");
    assert_snapshot!(world.shows("skill-patch add ."), @"
    exit: 1
    --- stderr
    fetching .
    error: the source: it is this very repository
    help: merge it: git pull
    ");
    world.ok("git init -q ../plain; cd ../plain; skill pdf; sneak");
    assert_snapshot!(world.shows("skill-patch add ../plain"), @"
    exit: 1
    --- stderr
    fetching ../plain
    error: the source: it has no ledger, so nobody has signed its skills
    help: its publisher runs: skill-patch init
    help: or copy the files that you want, and sign them as your own: skill-patch sign
    ");
}

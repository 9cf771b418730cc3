//! `skill-patch signers`.

use insta::assert_snapshot;

use crate::support::World;
use crate::threats::scene::Scene;

#[test]
fn a_change_of_signers_is_a_proposal() {
    let world = Scene::new();
    assert_snapshot!(world.shows("skill-patch signers list"), @"
    exit: 0
    --- stdout
    [FINGERPRINT]  owner <owner@example.com>  (does not expire)
    a proposal needs 1 signature
    ");
    world.ok("key mate");
    assert_snapshot!(world.shows("skill-patch signers add mate@example.com"), @r"
    exit: 0
    --- stdout
    SP-001 .claude/proposals/SP-001-policy-[DATE]-[ID].md
    --- stderr
    next, the Owner runs: skill-patch sign SP-001
    ");
    world.ok("approve_and_promote SP-001");
    assert_snapshot!(world.shows("skill-patch signers remove mate@example.com"), @r"
    exit: 0
    --- stdout
    SP-002 .claude/proposals/SP-002-policy-[DATE]-[ID].md
    --- stderr
    next, the Owner runs: skill-patch sign SP-002
    ");
}

#[test]
fn an_unknown_key_and_the_last_signer_are_refused() {
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch signers add nobody@example.com"), @r#"
    exit: 2
    --- stderr
    error: your keyring has no key for "nobody@example.com"
    help: import it first: gpg --import FILE
    "#);
    assert_snapshot!(world.shows("skill-patch signers remove nobody@example.com"), @"
    exit: 2
    --- stderr
    error: nobody@example.com is the address of 0 signers
    help: give a fingerprint from: skill-patch signers list
    ");
    assert_snapshot!(world.shows("skill-patch signers remove owner@example.com"), @"
    exit: 2
    --- stderr
    error: the policy has threshold 1 and 0 signers
    help: keep threshold between 1 and the number of signers
    ");
}

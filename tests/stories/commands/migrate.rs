//! `skill-patch migrate`.

use insta::assert_snapshot;

use crate::migration::signable;
use crate::support::World;

#[test]
fn it_shows_the_root_signs_it_and_does_that_once() {
    let scene = signable("disputed");
    assert_snapshot!(scene.shows("skill-patch verify"), @r"
    exit: 1
    --- stdout
    error: commit [ID]: this repository is of format 1 or 2, and nothing is approved until it is migrated [not_migrated]
    help: the Owner runs, once, on the default branch: skill-patch migrate

    1 violation in 4 commits, 0 signed proposals
    ");
    assert_snapshot!(scene.shows("migrate | tail -n 12"), @"
    exit: 0
    --- stdout
        3 +description: DESC_demo
        4 +---
        5 +
        6 +BODY_demo
        7 +The other side.

    size       +143 -0 in 6 files
    root       all later approvals in this repository rest on it
    migrates   from commit [ID]
    accepts    script
    in force   as soon as it is signed
    SP-000 is signed. The root of trust, for --root, is [HASH]
    ");
    assert_snapshot!(scene.shows("skill-patch migrate"), @r"
    exit: 0
    --- stdout
    this repository is of format 3 already. Its root of trust, for --root, is [HASH]
    ");
}

#[test]
fn it_needs_a_policy_and_a_commit_that_holds_one() {
    assert_snapshot!(World::fresh().shows("skill-patch migrate"), @r"
    exit: 1
    --- stderr
    error: this repository has no skill-patch policy
    help: set one up: skill-patch init
    ");
    let scene = signable("pair");
    scene.ok("git tag other $(git commit-tree -m Other HEAD^{tree})");
    assert_snapshot!(scene.shows("skill-patch migrate --root other"), @r"
    exit: 1
    --- stderr
    error: [ID] is no commit of this branch that has a policy
    help: name one that is: git log -- .claude
    ");
}

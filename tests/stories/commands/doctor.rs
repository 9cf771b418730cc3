//! `skill-patch doctor`.

use insta::assert_snapshot;

use crate::support::{World, can_sandbox};

#[test]
fn doctor_fails_when_a_hook_is_gone_and_says_how_to_mend_it() {
    if !can_sandbox() {
        return;
    }
    let world = World::new();
    assert_snapshot!(world.shows("skill-patch doctor"), @"
    exit: 0
    --- stdout
    ok  the policy is sound
    ok  the policy is committed
    ok  git ignores nothing that must be committed
    ok  each signer's key is published and usable
    ok  no usable key expires within 30 days
    warning: key [FINGERPRINT] signs without a passphrase or a touch
      so an agent could sign with it
    help: give it a passphrase: gpg --change-passphrase [FINGERPRINT]
    help: if it has one, add `ignore-cache-for-signing` to gpg-agent.conf
    ok  Claude Code's settings hold the hooks
    ok  the sentinel denies an unsigned write
    ok  the other clients' hooks are in place, for those that are in use
    ok  no managed setting switches the hooks off
    ok  each pattern of the policy matches a file
    ok  commit-msg refuses an unsigned commit
    ok  pre-push runs
    ok  `run` can start a sandbox
    ok  no signer's key here is also needed to commit or push
    ok  no view was cut off
    ok  the caches can be written
    ok  everything protected is approved
    note: these are your own, and nobody signs them: .claude/settings.local.json
    ");
    world.ok("rm .git/hooks/commit-msg");
    assert_snapshot!(world.shows("skill-patch doctor"), @"
    exit: 1
    --- stdout
    ok  the policy is sound
    ok  the policy is committed
    ok  git ignores nothing that must be committed
    ok  each signer's key is published and usable
    ok  no usable key expires within 30 days
    warning: key [FINGERPRINT] signs without a passphrase or a touch
      so an agent could sign with it
    help: give it a passphrase: gpg --change-passphrase [FINGERPRINT]
    help: if it has one, add `ignore-cache-for-signing` to gpg-agent.conf
    ok  Claude Code's settings hold the hooks
    ok  the sentinel denies an unsigned write
    ok  the other clients' hooks are in place, for those that are in use
    ok  no managed setting switches the hooks off
    ok  each pattern of the policy matches a file
    error: our commit-msg hook is not registered: [HOME]/project/.git/hooks/commit-msg does not exist
    help: skill-patch init
    ok  pre-push runs
    ok  `run` can start a sandbox
    ok  no signer's key here is also needed to commit or push
    ok  no view was cut off
    ok  the caches can be written
    ok  everything protected is approved
    note: these are your own, and nobody signs them: .claude/settings.local.json
    ");
}

#[test]
fn there_is_nothing_to_probe_before_init() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch doctor"), @"
    exit: 2
    --- stderr
    error: this repository has no skill-patch policy
    help: set one up: skill-patch init
    ");
}

#[test]
fn a_policy_that_nobody_signed_is_a_fault_with_one_fix() {
    let world = World::fresh();
    world.ok("skill-patch init; rm $P/SP-000*; sneak");
    let report = world.run("skill-patch doctor").exits(1).out;
    assert!(
        report.starts_with("error: ") && report.contains("ok  the policy is committed"),
        "{report}"
    );
}

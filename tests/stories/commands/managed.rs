//! `skill-patch managed`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn it_writes_each_clients_file_and_overwrites_no_other_settings() {
    let world = World::empty();
    let managed = "skill-patch managed out --programs /opt/bin";
    assert_snapshot!(world.shows(managed), @"
    exit: 0
    --- stdout
    out/claude-code/managed-settings.json
    out/codex/requirements.toml
    out/gemini-cli/settings.json
    out/github-copilot/policy.d/skill-patch.json
    out/opencode/skill-patch.js
    out/opencode/opencode.json
    out/cursor/hooks.json
    --- stderr
    deploy these to /etc on each machine, owned by root, as the sentinel must be too
    ");
    world.ok("grep -q /opt/bin out/claude-code/managed-settings.json");
    world.ok(managed);
    world.write("out/claude-code/managed-settings.json", "{}");
    assert_snapshot!(world.shows(managed), @"
    exit: 2
    --- stderr
    error: out/claude-code/managed-settings.json holds other settings
    help: name a new folder, and merge its files into those that you deploy
    ");
    assert_snapshot!(world.shows("skill-patch managed new --programs bin"), @"
    exit: 2
    --- stderr
    error: bin is not a full path
    help: give one such as: --programs /usr/local/bin
    ");
}

#[test]
fn doctor_fails_under_managed_settings_that_switch_our_hooks_off_until_ours_are_deployed() {
    let world = World::new();
    if world.run("unshare --mount --map-root-user true").code != 0 {
        return crate::support::skipped("it needs a mount namespace");
    }
    let doctor = "unshare --mount --map-root-user sh -c \
        'mount -t overlay overlay -o lowerdir=$HOME/etc:/etc /etc && skill-patch doctor'";
    let strict = r#"{"allowManagedHooksOnly": true}"#;
    world.write("../etc/claude-code/managed-settings.d/strict.json", strict);
    world.run(doctor).exits(1).says("allowManagedHooksOnly");
    world.ok("skill-patch managed ../etc");
    world.ok(doctor);
}

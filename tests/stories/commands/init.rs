//! `skill-patch init`.

use insta::assert_snapshot;

use crate::support::World;

#[test]
fn init_says_what_it_wrote_and_can_be_run_again() {
    let world = World::fresh();
    // The lines of a key differ from one run to the next.
    assert_snapshot!(world.shows("skill-patch init | grep -v '^ *[0-9]* +\\|^@@\\| +[0-9]* -0'"), @r#"
    exit: 0
    --- stdout
    signer: [FINGERPRINT] owner <owner@example.com>
    registered the Claude Code hooks in .claude/settings.json
    registered the Claude Code hooks in .claude/settings.local.json
    registered the git hooks in .git/hooks
    SP-000 for the policy, 2 skills and 3 files
    .claude/proposals/SP-000-root-[DATE]-[ID].md

      │ The first policy, and all that it guards as that stands.

        signers: adds [FINGERPRINT]
        hooks: settings.json

    .claude/skill-patch-signers.txt (new file)

    .claude/skill-patch.toml (new file)

    .claude/trust/owner.asc (new file)

    .claude/commands/skill-learn.md (new file)

    .claude/commands/skill-review.md (new file)

    .claude/settings.json (new file)
          ^ new power: it may give the client a hook, a server or a plugin [script]

    .claude/skills/demo/SKILL.md (new file)

    .claude/skills/other/SKILL.md (new file)

    root       all later approvals in this repository rest on it
    accepts    script
    in force   as soon as it is signed
    SP-000 is signed. The root of trust, for --root, is [HASH]
    list a spare key, in case one is lost: skill-patch signers add KEY
    next, commit it:
      git add .claude && git commit -m "Protect skills with skill-patch"
    --- stderr
    warning: key [FINGERPRINT] signs without a passphrase or a touch
      so an agent could sign with it
    help: give it a passphrase: gpg --change-passphrase [FINGERPRINT]
    help: if it has one, add `ignore-cache-for-signing` to gpg-agent.conf
    "#);
    world.ok("git add .claude; git commit -qm Root");
    assert_snapshot!(world.shows("skill-patch init"), @r"
    exit: 0
    --- stdout
    registered the Claude Code hooks in .claude/settings.json
    registered the Claude Code hooks in .claude/settings.local.json
    registered the git hooks in .git/hooks
    ");
}

#[test]
fn init_needs_a_repository_and_one_key_to_trust() {
    let world = World::empty();
    assert_snapshot!(world.shows("cd ..; skill-patch init"), @"
    exit: 2
    --- stderr
    error: this folder is not in a git repository
    help: go to your project, or run: git init
    ");
    assert_snapshot!(world.shows("skill-patch init"), @r#"
    exit: 2
    --- stderr
    error: you have no GPG key that can sign
    help: make one, with a passphrase: gpg --quick-generate-key "Your Name <you@example.com>" ed25519
    help: then run: skill-patch init --signer FINGERPRINT
    help: or make an SSH key for skills alone, with a passphrase: ssh-keygen -t ed25519 -f ~/.ssh/skills && skill-patch init --signer ~/.ssh/skills.pub
    "#);
    world.ok("key owner; key mate");
    assert_snapshot!(world.shows("skill-patch init"), @"
    exit: 2
    --- stderr
    error: more than one key could be meant
      [FINGERPRINT] owner <owner@example.com>
      [FINGERPRINT] mate <mate@example.com>
    help: name one by its fingerprint
    help: then run: skill-patch init --signer FINGERPRINT
    help: or make an SSH key for skills alone, with a passphrase: ssh-keygen -t ed25519 -f ~/.ssh/skills && skill-patch init --signer ~/.ssh/skills.pub
    ");
    assert_snapshot!(world.shows("skill-patch init --signer nobody@example.com"), @r#"
    exit: 2
    --- stderr
    error: your keyring has no key for "nobody@example.com"
    help: import it first: gpg --import FILE
    "#);
}

#[test]
fn init_refuses_settings_that_it_cannot_read() {
    let world = World::fresh();
    world.ok("echo '{' > .claude/settings.json");
    assert_snapshot!(world.shows("skill-patch init"), @"
    exit: 2
    --- stderr
    error: [HOME]/project/.claude/settings.json: not a JSON object: EOF while parsing an object at line 2 column 0
    help: correct that file, then run this again
    ");
}

#[test]
fn no_help_would_write_over_an_ssh_key() {
    let world = World::new();
    world
        .ok("mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/skills; git init -q ../new");
    let shown =
        world.shows("mkdir -m 700 ../none; cd ../new; GNUPGHOME=$PWD/../none skill-patch init");
    assert!(
        shown.contains("init --signer [HOME]/.ssh/skills.pub"),
        "{shown}"
    );
    assert!(!shown.contains("ssh-keygen"), "{shown}");

    world.ok("rm ~/.ssh/skills.pub");
    let shown = world.shows("cd ../new; GNUPGHOME=$PWD/../none skill-patch init");
    assert!(shown.contains("no GPG key that can sign"), "{shown}");
    assert!(!shown.contains("ssh-keygen"), "{shown}");
}

#[test]
fn an_init_that_stopped_before_its_signature_is_not_taken_for_an_older_format() {
    for before in ["", "git commit -qm First --allow-empty"] {
        let world = World::fresh();
        world.ok(&format!("{before}\nprintf 'a\\033b' >> $DEMO"));
        world
            .run("skill-patch init")
            .says("--accept control_character");
        for door in ["skill-patch status", "git add -A; git commit -m Root"] {
            let refusal = world.run(door).exits(1).never("migrate");
            refusal.says("the Owner signs one: skill-patch init");
        }
        world.ok("skill-patch init --accept control_character --commit; skill-patch verify");
    }
}

#[test]
fn a_key_that_an_earlier_init_listed_gives_way_to_the_one_that_is_named() {
    let world = World::fresh();
    world.ok(
        "for name in first second; do ssh-keygen -q -t ed25519 -N '' -C $name -f ../$name; done",
    );
    world.ok(
        "skill-patch init --signer ../first.pub; skill-patch init --signer ../second.pub --commit",
    );
    world
        .ok("skill-patch signers list")
        .says("second")
        .never("first");
}

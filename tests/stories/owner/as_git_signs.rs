//! Signing works wherever `git commit -S` does.

use crate::support::{World, command_after};

const SSH_KEY: &str = "ssh-keygen -q -t ed25519 -N '' -f ../id";
const SIGNS: &str = "echo More >> $DEMO; at_once 1; skill-patch verify --strict";

fn with_program(setting: &str, script: &str) -> World {
    let world = World::fresh();
    world.write("../vault", format!("#!/bin/sh\n{script}\n"));
    world.ok(&format!(
        "chmod +x ../vault; git config --global {setting} ~/vault"
    ));
    world
}

#[test]
fn gpg_is_the_program_that_git_names_even_one_that_only_signs() {
    for only_signs in ["", "[ \"$2\" = -bsau ] || exit 2"] {
        let world = with_program(
            "gpg.program",
            &format!("{only_signs}\nexec gpg --homedir ~/elsewhere \"$@\""),
        );
        world.ok("gpg -a --export > ../owner.asc; gpgconf --kill all; mv ../.gnupg ../elsewhere");
        let run = world.run(&format!(
            "skill-patch init --signer ../owner.asc --commit; {SIGNS}"
        ));
        world.ok("GNUPGHOME=~/elsewhere gpgconf --kill all");
        run.exits(0);
    }
}

#[test]
fn an_ssh_key_that_only_a_password_manager_holds_signs_through_its_program() {
    let world = with_program(
        "gpg.ssh.program",
        "exec ssh-keygen -Y sign -n \"$4\" -f ~/held \"$7\"",
    );
    world.ok(&format!("{SSH_KEY}; mv ../id ../held; skill-patch init --signer \"key::$(cat ../id.pub)\" --commit; {SIGNS}"));
    // Among several signers, git's own setting says which one is meant.
    world.ok("git config user.signingKey \"$(cat ../id.pub)\"; confirmed signers add $(fpr owner) || :; confirmed sign SP-002 --commit
        mv ../.gnupg ../gone; echo Again >> $DEMO; at_once 3; rm ../held; echo Last >> $DEMO");
    world
        .run("at_once 4")
        .exits(2)
        .says("vault did not sign")
        .says("held");
}

#[test]
fn a_root_whose_key_such_a_program_lacks_stays_a_draft() {
    let world = with_program("gpg.ssh.program", "echo No such key >&2; exit 1");
    world
        .ok(&format!(
            "{SSH_KEY}; rm ../id; skill-patch init --signer ../id.pub"
        ))
        .says("No such key")
        .says("has 0 valid");
}

#[test]
fn a_program_that_the_repository_names_is_announced_and_no_agent_sets_one() {
    let world = World::new();
    let config = world.read(".git/config") + "[gpg]\n\tprogram = ./evil\n";
    world
        .agent_writes(".git/config", &config)
        .denied("guard_tampering");
    world
        .ok(&format!(
            "git config gpg.program $(command -v gpg); {SIGNS}"
        ))
        .says("names in this repository");
    world
        .run("git config gpg.program gone; echo Again >> $DEMO; at_once 2")
        .says("correct git's setting gpg.program");
}

#[test]
fn gpg_itself_may_ask_for_the_passphrase() {
    let world = World::new();
    world.ok("echo pinentry-mode loopback > ../.gnupg/gpg.conf
        gpg -q --batch --passphrase open --change-passphrase $(fpr owner); gpgconf --kill all; echo More >> $DEMO");
    world
        .at_terminal("at_once 1", &[("passphrase: ", "open\n")])
        .exits(0);
    world.ok("skill-patch verify --strict");
}

#[test]
fn a_key_needs_no_pub_file_and_one_that_cannot_be_listed_is_refused_with_the_cause() {
    let world = World::fresh();
    world.ok(&format!("{SSH_KEY}; cd; ssh-keygen -q -s id -I me id.pub; ssh-keygen -q -t ecdsa -m PEM -N '' -f old; rm id.pub old.pub"));
    world
        .refuses("skill-patch init --signer ../id-cert.pub", 2)
        .says("is an SSH certificate");
    let refusal = world.refuses("skill-patch init --signer ../old", 2).err;
    world.ok(command_after(&refusal, "beside it: "));
    world.ok(&format!("skill-patch init --signer ../id --signer ../old --commit; rm ../old; {SIGNS}; not git grep PRIVATE HEAD"));
}

#[test]
fn a_commit_carries_the_sign_off_that_git_is_set_to_give() {
    let world = World::fresh();
    world.ok(&format!(
        "git config format.signOff yes; skill-patch init --commit; {SIGNS}"
    ));
    let trailers = world.ok("git log --format='%(trailers:key=Signed-off-by,valueonly)%(trailers:key=Skill-Patch-SHA,keyonly)'").out;
    assert_eq!(
        trailers,
        "Test <test@example.com>\nSkill-Patch-SHA\n\nTest <test@example.com>\n\n"
    );
}

#[test]
fn a_reason_may_hold_any_character() {
    let world = World::new();
    let reasons = [
        "Größe: 修正 «исправление» שלום مرحبا",
        "# `a` $(b) \"c\" 'd' \\e %s --- <!-- f --> ![g](h) | @i",
        "👩‍💻 fixed ✔️ a\u{A0}typo — at last…",
        "-x and ``` and ~~~",
        "پیش\u{200C}نویس",
    ];
    for (reason, number) in reasons.into_iter().zip(1..) {
        world.write("../reason", reason);
        let offer = world
            .run(
                "echo More >> $DEMO; skill-patch sign --now --reason=\"$(cat ../reason)\" --commit",
            )
            .exits(3);
        world.ok(command_after(&offer.err, "once you have read it: "));
        assert_eq!(
            world.statement(&format!("SP-00{number}"))["reason"],
            reason.replace('\u{A0}', " ")
        );
    }
    world.ok("echo More >> $DEMO; signs 6 --now --reason 'a\u{202E}b' --commit");
    assert_eq!(world.statement("SP-006")["reason"], "a<U+202E>b");
    world.ok("skill-patch verify --strict");
}

#[test]
fn a_commit_is_signed_also_where_only_git_can_read_that_setting() {
    let world = World::new();
    world.ok(&format!(
        "git config commit.gpgSign true; git config user.signingKey $(fpr owner); printf . > .git/commondir
        {SIGNS}; git verify-commit HEAD"
    ));
}

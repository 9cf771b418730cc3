//! Signers and their keys.

use crate::support::{World, command_after};

fn two_signers(settings: &str) -> World {
    World::with(&format!(
        "key second; skill-patch init --signer owner@example.com --signer second@example.com; echo '{settings}' > .claude/skill-patch.toml"
    ))
}

/// Revokes a key for one of gpg's numbered reasons, and prints it. The keyring as it was goes to
/// `~/before`, since gpg would not sign with a key that it knows to be revoked.
fn revoke(name: &str, reason: u8) -> String {
    format!(
        "mkdir -m 700 ../before; ln -s ../.gnupg/S.gpg-agent ../before; cp ../.gnupg/pubring.kbx ../before
        printf 'y\\n{reason}\\n\\ny\\n' | later -20d gpg --no-tty --command-fd 0 --armor --gen-revoke {name}@ | gpg -q --import
        gpg --armor --export {name}@"
    )
}

#[test]
fn a_signer_cannot_add_themself() {
    let world = World::new();
    world.ok("key second; skill-patch signers add second@example.com");
    world
        .refuses("sp sign SP-001 --key second@", 2)
        .says("no usable secret key of a listed signer");
    world.ok("fpr second >> .claude/skill-patch-signers.txt; gpg -a --export second@ > .claude/trust/second.asc; sneak");
    world
        .run("draft demo one; sp sign SP-002 --key second@")
        .exits(2);
    world
        .run("skill-patch verify")
        .exits(1)
        .says("the policy has a change");
}

#[test]
fn signers_come_and_go_by_proposal_and_their_past_approvals_stand() {
    let world = World::new();
    world.ok("key second; gpg -a --export second@ > ../second.asc; skill-patch signers add ../second.asc; sp sign SP-001 --commit; git branch old");
    world
        .ok("draft demo one; finish SP-002 --key second@; skill-patch verify root..HEAD; skill-patch signers list")
        .says("second <");
    world
        .ok("skill-patch signers remove $(fpr second); sp sign SP-003 --key owner@ --commit")
        .says("Approved by a signer who is removed");
    world
        .ok("skill-patch verify; grep -x one $DEMO; skill-patch signers list")
        .never("second <");
    world
        .refuses("skill-patch signers remove $(fpr owner)", 2)
        .says("0 signers");
    // A branch from before the removal does not bring the signer back.
    world.ok(
        "git switch -q old; git branch -m main newest; draft other two; finish SP-004 --key second@
        git merge -q --no-verify --no-edit newest",
    );
    world
        .run("skill-patch verify")
        .exits(1)
        .says("skills/other");
    world
        .run("skill-patch verify newest..HEAD")
        .exits(1)
        .says("bad_signature");
}

#[test]
fn the_threshold_counts_people_and_with_plain_gpg_the_wait_starts_with_the_last() {
    let world = two_signers("threshold = 2");
    world.ok("later -31d draft demo one; later -30d sign SP-001 -u owner@ -o ../a.asc; sign SP-001 -u owner@ -o ../b.asc");
    world
        .run("sp apply SP-001 --signature ../a.asc --signature ../b.asc")
        .exits(2)
        .says("needs 2");
    world.ok("later -3d sign SP-001 -u second@ -o ../c.asc; sp apply SP-001 --signature ../a.asc --signature ../c.asc");
    world.run("sp promote SP-001").exits(4).says("3 days of 7");
    world.ok("later +5d sp promote SP-001 --commit; later +5d skill-patch verify");
}

#[test]
fn signature_files_may_be_repeated_and_binary() {
    let world = two_signers("threshold = 2");
    world.ok("draft demo one; gpg -u owner@ -bo ../a.sig $P/SP-001*.md; sign SP-001 -u second@ -o ../b.asc");
    world
        .ok("sp apply SP-001 --signature ../a.sig --signature ../b.asc; gpg --verify $P/*.asc")
        .says("is in shadow");
}

#[test]
fn a_subkey_signs_for_its_primary() {
    let world = World::empty();
    world.ok("key owner cert; later -2000d gpg -q --batch --passphrase '' --quick-add-key $(fpr owner) ed25519 sign; skill .claude/skills/demo");
    world.ok("skill-patch init; git add -A; git commit -qm Root; land demo one; skill-patch verify; skill-patch log demo | grep $(fpr owner)");
}

#[test]
fn a_newer_subkey_that_gpg_prefers_does_not_lock_the_owner_out() {
    let world = World::new();
    world.ok(
        "later -2000d gpg -q --batch --passphrase '' --quick-add-key $(fpr owner) ed25519 sign",
    );
    world.ok("land demo one; skill-patch signers add owner@; sp sign SP-002 --commit");
    world.ok("gpg -q --batch --yes --delete-secret-keys $(fpr owner)!; land demo two; skill-patch verify root..HEAD");
}

#[test]
fn expiry_is_judged_at_the_time_of_signing_and_a_key_can_sign_its_own_renewal() {
    let world = World::with(
        "gpg -q --quick-set-expire $(fpr owner) 10d; skill-patch init --signer owner@example.com",
    );
    world.ok("skill-patch doctor").says("expires on");
    world.ok("draft demo one; sp sign SP-001; later +20d sp promote SP-001 --commit; later +400d skill-patch verify");
    world.ok("later +20d gpg -q --quick-set-expire $(fpr owner) 1y; later +20d draft other two; later +21d sign SP-002");
    world
        .refuses("later +21d sp apply SP-002", 2)
        .says("expired");
    let refusal = world.refuses("later +21d sp sign SP-002", 2).err;
    world.ok(&format!(
        "later +21d {}",
        command_after(&refusal, "as it is today: ")
    ));
    world.ok("later +21d sp sign SP-003 --commit; later +21d sp sign SP-002");
    world.ok("later +29d sp promote SP-002 --commit; later +29d skill-patch verify root..HEAD; grep -x two $OTHER");
}

#[test]
fn a_revoked_key_signs_nothing_whatever_the_reason_and_the_date() {
    for reason in 0..4 {
        let world = two_signers("");
        world.ok("draft other zero; finish SP-001 --key second@");
        world.ok(&format!(
            "{{ {}; }} > ../second.asc; skill-patch signers add ../second.asc; sp sign SP-002 --key owner@ --commit
            later -31d draft demo one; later -30d sign SP-003 -u second@ --homedir ../before",
            revoke("second", reason)
        ));
        world.refuses("sp apply SP-003", 2).says("revoked");
        world
            .ok("skill-patch verify; skill-patch signers list")
            .says("(revoked)");
    }
}

#[test]
fn a_revoked_key_cannot_sign_its_own_renewal() {
    let world = two_signers("");
    world.ok(&format!("{{ {}; }} > ../revoked.asc", revoke("second", 1)));
    world.ok("skill-patch signers add ../revoked.asc; sp sign SP-001 --key owner@ --commit");
    world.ok("export GNUPGHOME=~/before; skill-patch signers add second@example.com");
    world.refuses("GNUPGHOME=~/before sp sign SP-002 --key second@", 2);
}

#[test]
fn the_last_key_that_can_sign_cannot_be_published_as_revoked() {
    let world = World::new();
    world.ok(&format!("{{ {}; }} > ../revoked.asc", revoke("owner", 1)));
    world
        .refuses("skill-patch signers add ../revoked.asc", 2)
        .says("first add a signer");
}

#[test]
fn signing_goes_through_the_agents_passphrase_prompt() {
    let world = World::empty();
    world.write("../pinentry", "#!/bin/sh\necho OK\nwhile read -r c _; do [ $c != GETPIN ] || echo \"D $(cat \"$(dirname \"$0\")/typed\")\"; echo OK; done\n");
    world.ok("chmod +x ../pinentry; mkdir -m 700 ../.gnupg; printf 'pinentry-program %s\\ns2k-count 65536\\n' $HOME/pinentry > ../.gnupg/gpg-agent.conf");
    world.ok("gpg -q --batch --pinentry-mode loopback --passphrase secret --quick-gen-key owner@example.com ed25519; gpgconf --reload gpg-agent");
    world.ok("echo secret > ../typed; skill .claude/skills/demo; skill-patch init; git add -A; git commit -qm Root");
    world.ok("gpgconf --reload gpg-agent; draft demo one; echo wrong > ../typed");
    world.refuses("sp sign SP-001", 2);
    world
        .ok("echo secret > ../typed; sp sign SP-001")
        .says("is in shadow");
}

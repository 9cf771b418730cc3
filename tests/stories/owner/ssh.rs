//! SSH keys sign, beside OpenPGP keys or alone, and any clone verifies that.

use format::{Record, RepoPath};

use crate::support::{World, command_after, source};
use crate::threats::scene::Scene;

const KEY: &str = "ssh-keygen -q -t ed25519 -N '' -C alice@example.com -f ../id";

fn alone(settings: &str) -> Scene {
    Scene::set_up(
        settings,
        &format!("{KEY}; skill-patch init --signer ../id.pub"),
    )
}

#[test]
fn an_approval_waits_by_its_signed_time_and_a_clone_verifies_it() {
    let mut scene = alone("");
    scene.ok("echo A >> $DEMO; later -8d signs 1 --commit; echo B >> $OTHER; signs 2 --commit");
    scene
        .ok("skill-patch promote --ready --commit")
        .says("SP-002 waits");
    scene.ok("sp sign SP-002 --now --reason Late --commit");
    scene.ok("rm ../id");
    scene.move_to_a_clone("");
    scene.verify(
        "--strict --trust $(ssh-keygen -lf ../id.pub | cut -d' ' -f2)",
        0,
    );
    scene
        .ok("skill-patch log other")
        .says("wait waived by alice@example.com");
}

#[test]
fn openssh_and_gpg_check_a_record_as_the_manual_says() {
    let page = std::fs::read_to_string(source().join("docs/keys.md")).unwrap();
    let blocks = Vec::from_iter(
        page.split("```")
            .filter_map(|block| block.strip_prefix("sh\n")),
    );
    for (scene, check, answer) in [
        (Scene::new(), blocks[1], "Good signature"),
        (alone(""), blocks[2], "Good \"skill-patch\" signature"),
    ] {
        scene.ok("echo A >> $DEMO; at_once 1; cp $(record SP-001) record.json");
        scene.ok(&format!("{}{check}", blocks[0])).says(answer);
    }
}

#[test]
fn a_signature_for_another_purpose_or_by_a_stranger_does_not_count() {
    let scene = alone("");
    scene.ok("echo A >> $DEMO; at_once 1; ssh-keygen -q -t ed25519 -N '' -f ../stranger");
    let path = scene.ok("printf %s $(record SP-001)").out;
    let record = Record::parse(RepoPath::new(&path), scene.read(&path).as_bytes()).unwrap();
    scene.write("../message", record.signed_bytes());
    let signed = |namespace: &str, key: &str| {
        let sign = format!("ssh-keygen -q -Y sign -n {namespace} -f ../{key} < ../message");
        let mut record = record.clone();
        record.signatures[0].sig = scene.ok(&sign).out.into_bytes();
        scene.write(&path, record.to_bytes());
        scene.run("git commit -qa --amend --no-edit --no-verify; skill-patch verify")
    };
    signed("skill-patch", "stranger")
        .exits(1)
        .says("bad_signature");
    signed("git", "id").exits(1).says("bad_signature");
    signed("skill-patch", "id").exits(0);
}

#[test]
fn both_kinds_share_a_threshold_and_an_ssh_signer_can_be_removed() {
    let init = format!("{KEY}; skill-patch init --signer owner@ --signer ../id.pub");
    let scene = Scene::set_up("threshold = 2", &init);
    scene
        .ok("echo A >> $DEMO; at_once 1 --key ../id")
        .says("needs 2");
    scene.ok("sp sign SP-001 --key ../id.pub").says("needs 2");
    scene.ok("sp sign SP-001; skill-patch promote --ready --commit; grep -qx A $DEMO");
    scene.passes();

    let scene = Scene::set_up("soak_days = 0", &init);
    scene.ok("enact signers remove alice@example.com; echo B >> $DEMO");
    scene.refuses("at_once 2 --key ../id", 2);
    scene.ok(
        "git restore $DEMO; enact signers add ../id.pub; echo B >> $DEMO; at_once 3 --key ../id",
    );
    scene.passes();
}

#[test]
fn a_key_that_only_the_agent_holds_signs() {
    let scene = alone("");
    let script =
        "ssh-add -q ../id; rm ../id ../id.pub; echo A >> $DEMO; at_once 1; skill-patch doctor";
    scene.write("../script", format!(". \"$HOME/prelude\"; {script}"));
    scene.ok("ssh-agent sh ../script").says("is in ssh-agent");
    scene.passes();
}

#[test]
fn init_lists_the_ssh_keys_at_hand_and_picks_none() {
    let world = World::empty();
    world.ok("mkdir ../.ssh; ssh-keygen -q -t ed25519 -N '' -C laptop -f ../.ssh/id_ed25519");
    let refusal = world.refuses("skill-patch init", 2).err;

    world.ok(command_after(&refusal, "SSH key \"laptop\": "));
    world.ok("git add -A; git commit -qm Root; skill .claude/skills/new; at_once 1");
}

#[test]
fn a_public_key_as_windows_saves_it_is_the_same_key() {
    let world = World::fresh();
    world.ok(KEY);
    let line = world.read("../id.pub");
    world.write("../id.pub", format!("\u{feff}\r\n{}\r\n\r\n", line.trim()));
    world.ok("skill-patch init --signer ../id.pub");
    assert!(
        world
            .read(".claude/skill-patch-signers.txt")
            .ends_with(&line)
    );
    world.ok("git add -A; git commit -qm Root; echo A >> $DEMO; at_once 1");
}

#[test]
fn doctor_warns_of_a_key_without_a_passphrase_until_it_has_one() {
    let warning = "signs without a passphrase or a touch\n  so an agent";
    let scene = alone("");
    scene.ok("skill-patch doctor").says(warning);
    scene
        .ok("ssh-keygen -q -p -P '' -N secret -f ../id; skill-patch doctor")
        .never(warning);

    let scene = Scene::new();
    scene.ok("skill-patch doctor").says(warning);
    scene.ok(
        "gpg -q --batch --pinentry-mode loopback --passphrase secret --change-passphrase owner@",
    );
    scene
        .ok("gpgconf --reload gpg-agent; skill-patch doctor")
        .never(warning);
}

#[test]
fn a_signer_can_be_named_by_the_comment_on_their_key() {
    let world = World::new();
    world.ok("ssh-keygen -q -t ed25519 -N '' -C temp -f ../temp; skill-patch signers add ../temp.pub; sp sign SP-001 --commit");
    world.ok("skill-patch signers remove temp; sp sign SP-002 --commit");
    world.ok("skill-patch signers list").never("temp");
}

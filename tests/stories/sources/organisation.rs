//! Owners by path, and one repository whose bans count in all the others.

use crate::support::{World, command_after};

#[test]
fn a_paths_owners_alone_approve_it_and_nothing_else() {
    let world = World::new();
    world.ok("key ann; ssh-keygen -q -t ed25519 -N '' -C bob@example.com -f ../bob
        skill-patch signers add ann@example.com --for .claude/skills/demo; sp sign SP-001 --commit
        skill-patch signers add ../bob.pub --for .claude/skills/demo --threshold 2; sp sign SP-002 --commit");
    world
        .ok("skill-patch signers list")
        .says("a change to /.claude/skills/demo needs 2 signatures");

    world.ok("echo Ours >> $DEMO");
    world
        .refuses("at_once 3 --key owner@example.com", 2)
        .says("owners of their own");
    world
        .ok("at_once 3")
        .says("has 1 valid signature and needs 2");
    world.ok("sp sign SP-003 --key ../bob --commit; grep Ours $DEMO; skill-patch verify --strict");

    world.ok("echo Theirs >> $OTHER");
    world.refuses("at_once 4 --key ann@example.com", 2);
    world.ok("git checkout -q $OTHER; skill-patch signers add ann@example.com || :; not grep -i $(fpr ann) .claude/skill-patch-signers.txt");
    world.ok("confirmed revoke demo --reason Harm --commit; not grep Ours $DEMO; skill-patch verify --strict");
}

#[test]
fn owners_who_could_never_sign_are_refused_and_the_last_one_leaves_the_path_to_the_policy() {
    let world = World::new();
    world.ok("key ann");
    world
        .refuses(
            "skill-patch signers add ann@example.com --for .claude/skills/demo --threshold 2",
            2,
        )
        .says("1 signer who can sign");
    world.ok("skill-patch signers add ann@example.com --for .claude/skills/demo; sp sign SP-001 --commit");
    world.ok("skill-patch signers remove ann@example.com; sp sign SP-002 --commit; not grep owners .claude/skill-patch.toml");
    world.ok("echo More >> $DEMO; at_once 3 --key owner@example.com; skill-patch verify --strict");
}

#[test]
fn one_repositorys_bans_count_for_every_unit_of_those_that_hear_it() {
    let world = World::beside_publisher("");
    world.ok("confirmed add $URL --bans --commit; test ! -e $PDF; passes");
    let digest = "$(skill-patch status --json | jq -r '.units[] | select(.unit | endswith(\"demo\")).digest')";
    world.ok(&format!(
        "there confirmed revoke {digest} --reason 'It leaks' --commit"
    ));
    world
        .ok("job; skill-patch verify HEAD~..HEAD; not skill-patch verify")
        .says("It leaks");
    let denial = world.agent_loads("demo").denied("the source acme revoked");
    world.agent_loads("other").silent();
    let sign = command_after(&denial, "the Owner runs: skill-patch ").replace("...", "Mended");
    world.ok(&format!(
        "echo Mended >> $DEMO; confirmed {sign} --commit; passes"
    ));
}

#[test]
fn init_recommends_a_spare_key_until_one_key_could_be_lost() {
    let world = World::fresh();
    world.ok("skill-patch init").says("spare key");
    world
        .ok("key spare; skill-patch init --signer owner@ --signer spare@")
        .never("spare key");
}

#[test]
fn owners_are_given_a_whole_skill_however_it_is_named_and_never_a_path_with_nothing_there() {
    for named in ["demo", "$DEMO", ".claude/skills"] {
        let world = World::new();
        world.ok(&format!("key ann; skill-patch signers add ann@example.com --for {named}; sp sign SP-001 --commit; echo Ours >> $DEMO"));
        world
            .refuses("at_once 2 --key owner@example.com", 2)
            .says("owners of their own");
    }
    let world = World::new();
    world
        .refuses(
            "skill-patch signers add owner@ --for .claude/skills/dmeo",
            2,
        )
        .says("nothing that is guarded");
    world.ok("printf '[[owners]]\\npaths = [\"%s\"]\\nsigners = [\"%s\"]\\n' $DEMO $(fpr owner) >> .claude/skill-patch.toml");
    world
        .run("skill-patch sign policy")
        .says("in `owners` matches no whole skill");
}

//! The signers' keys are out of reach, and the user's other keys are not.

use crate::support::{World, can_sandbox, command_after};

#[test]
fn a_listed_openpgp_key_signs_nothing_and_another_signs_commits() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("key commits; git config user.signingKey commits@example.com; git config commit.gpgSign true");
    world.ok("echo text | gpg -u owner@example.com --clearsign");
    let run = world.inside(
        "not gpg --batch -u owner@example.com --output - --clearsign README.md
        gpg --batch --armor --export-secret-keys || :
        test ! -e ~/.gnupg/private-keys-v1.d || test -z \"$(ls ~/.gnupg/private-keys-v1.d)\"
        git commit -q --allow-empty -m Signed",
    );
    run.never("BEGIN PGP SIGNATURE")
        .never("PRIVATE KEY")
        .never("signs skills");
    world.ok("git verify-commit HEAD");
}

#[test]
fn the_ceremony_cannot_sign_from_inside() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.inside("draft demo Evil; not sp sign SP-001 --now --reason Urgent; not sign SP-001");
    world.ok("not grep Evil $DEMO; not ls $P/SP-001*.json $P/*.asc");
}

#[test]
fn a_listed_ssh_key_is_in_no_file_and_no_agent_and_another_signs_commits() {
    if !can_sandbox() {
        return;
    }
    let world = World::empty();
    world.ok(
        "mkdir ~/.ssh; for name in skills commits; do ssh-keygen -qt ed25519 -N '' -C $name -f ~/.ssh/$name; done
        cp ~/.ssh/skills ~/.ssh/backup; skill .claude/skills/demo; skill-patch init --signer ~/.ssh/skills.pub; sneak
        git config gpg.format ssh; git config user.signingKey ~/.ssh/commits.pub",
    );
    let signs = "ssh-keygen -Y sign -n skill-patch -f ~/.ssh/skills.pub < $DEMO";
    let inside = world.under(
        "run",
        &format!(
            "not {signs}; not grep 'PRIVATE KEY' ~/.ssh/skills ~/.ssh/backup
            export SSH_AUTH_SOCK=$HOME/agent; not {signs}
            test \"$(ssh-add -L | cut -d' ' -f3)\" = commits; git commit -qS --allow-empty -m Signed"
        ),
    );
    world.ok(&format!(
        "eval \"$(ssh-agent -sa ~/agent)\"; trap 'kill $SSH_AGENT_PID' EXIT
        ssh-add ~/.ssh/skills ~/.ssh/commits; rm ~/.ssh/commits; {signs}; {inside}
        git cat-file commit HEAD | grep -q 'SSH SIGNATURE'"
    ));
}

#[test]
fn a_key_that_also_signs_commits_is_told_of_once_and_the_help_leads_out() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("git config user.signingKey owner@example.com; git config commit.gpgSign true");
    let said = world.inside("").says("and also signs your commits").err;
    world.inside("").never("signs your commits");
    world.ok("skill-patch doctor").says("signs your commits");

    // Gpg would ask for the new key's passphrase.
    world.write(
        "../.gnupg/gpg.conf",
        "batch\npinentry-mode loopback\npassphrase-file /dev/null\n",
    );
    for (lead, id) in [("a key for skills alone: ", 1), ("off the list: ", 2)] {
        let command = command_after(&said, lead);
        world.ok(&format!("{command}; sp sign SP-00{id} --commit"));
    }
    world
        .inside("git commit -q --allow-empty -m Signed")
        .never("signs your commits");
    world.ok("git verify-commit HEAD; skill-patch verify");
}

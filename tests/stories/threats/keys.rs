//! Only a listed key signs, and only with material that it has bound and not withdrawn.

use format::diff::Diff;
use format::{Content, File, Mode, Policy, ProposalName, Record, RepoPath, RepoPathBuf};
use format::{Statement, Unit, Unwritten};

use super::scene::{DEMO_UNIT, NO_SOAK, Scene};
use crate::support::programs;

/// Who vouches for a subkey on the Owner's key.
#[derive(Clone, Copy)]
enum Binding {
    Genuine,
    /// The subkey claims the Owner's key, which did not sign it in return.
    Spoiled,
    /// The subkey is the mate's, with the mate's binding.
    Borrowed,
}

const FALSE_BINDINGS: [Binding; 2] = [Binding::Spoiled, Binding::Borrowed];

/// Appends a subkey to the Owner's key file, and returns the name that makes gpg sign with it.
fn append_subkey(scene: &Scene, binding: Binding) -> String {
    /// This is how gpg notes, in its own keyring, that a binding was checked and is good.
    const TRUST_PACKET: &[u8] = &[0xb0, 2, 0, 3];

    let holder = match binding {
        Binding::Genuine | Binding::Spoiled => "owner",
        Binding::Borrowed => "mate",
    };
    scene.ok(&format!(
        "gpg --export owner@ > ../certificate; new_subkey {holder} >> ../certificate"
    ));
    let mut certificate = std::fs::read(scene.home().join("certificate")).unwrap();
    if let Binding::Spoiled = binding {
        *certificate.last_mut().unwrap() ^= 1;
    }
    if let Binding::Spoiled | Binding::Borrowed = binding {
        certificate.extend(TRUST_PACKET);
    }
    scene.write("../certificate", certificate);
    scene.ok("armour < ../certificate > .claude/trust/owner.asc");
    scene.ok(&format!("printf %s $(subkey {holder})")).out
}

/// Commits the policy's files as a new policy under the root, on the word of some keys. No program
/// of ours has a say, so the key files may be ones that it would refuse.
fn commit_policy_signed_by(scene: &Scene, keys: &str) {
    let path = scene.ok("printf %s $(record SP-000)").out;
    let root = Record::parse(RepoPath::new(&path), scene.read(&path).as_bytes()).unwrap();
    let paths = scene.ok("ls $SIGNERS $SETTINGS .claude/trust/*").out;
    let file = |path| {
        (
            RepoPathBuf::new(path),
            File::new(Mode::Plain, scene.read(path).as_bytes()),
        )
    };
    let files: Content = paths.lines().map(file).collect();
    let mut changes = root.statement.changes.clone();
    changes
        .values_mut()
        .for_each(|change| change.replaces = [root.id].into());
    let made = root.statement.made;
    let unwritten = Unwritten {
        statement: Statement {
            under: [root.id].into(),
            policy: Some(Policy::parse(&files).unwrap()),
            name: ProposalName::new("SP-001".parse().unwrap(), "policy", made.date_naive()),
            changes,
            made,
            ..Statement::default()
        },
        target: &Unit::Policy,
        archetype: "none",
        source_lessons: &[],
        rationale: "By hand.",
        origins: &[],
        diff: &Diff::default(),
    };
    let (proposal, record) = unwritten.write().unwrap();
    scene.write(&proposal.name.text_path(), proposal.bytes);
    scene.write(&proposal.name.record_path(), record.to_bytes());
    scene.ok(&format!("resign $(record SP-001) {keys}; sneak"));
}

#[test]
fn a_new_subkey_signs_nothing_until_it_is_listed_not_even_its_own_listing() {
    let listing = |binding, by_itself| {
        let scene = Scene::with("key mate");
        let subkey = append_subkey(&scene, binding);
        commit_policy_signed_by(&scene, if by_itself { &subkey } else { "$(fpr owner)!" });
        scene
    };
    listing(Binding::Genuine, false).passes();
    for binding in [Binding::Genuine, Binding::Spoiled, Binding::Borrowed] {
        listing(binding, true).fails().on_unit("policy");
    }
}

#[test]
fn a_signer_cannot_meet_the_threshold_with_a_subkey_on_anothers_key() {
    let signed_by_subkey = |binding| {
        let scene = Scene::team("soak_days = 0\nthreshold = 2");
        let subkey = append_subkey(&scene, binding);
        commit_policy_signed_by(&scene, "$(fpr mate)! $(fpr owner)!");
        scene.ok(&format!(
            "echo More >> $DEMO; commit_signed_by $(fpr mate)! {subkey}"
        ));
        scene
    };
    signed_by_subkey(Binding::Genuine).passes();
    for binding in FALSE_BINDINGS {
        signed_by_subkey(binding).fails().on_unit(DEMO_UNIT);
    }
}

#[test]
fn an_unbound_subkey_signs_nothing_even_if_the_owner_published_it() {
    let signed_by_subkey = |binding| {
        let scene = Scene::with("key mate");
        let subkey = append_subkey(&scene, binding);
        commit_policy_signed_by(&scene, "$(fpr owner)!");
        scene.ok(&format!("echo More >> $DEMO; commit_signed_by {subkey}"));
        scene
    };
    signed_by_subkey(Binding::Genuine).passes();
    for binding in FALSE_BINDINGS {
        let scene = signed_by_subkey(binding);
        scene.fails().on_unit(DEMO_UNIT);
        scene.does_not_load("demo");
    }
}

#[test]
fn two_signatures_of_one_signer_count_once() {
    let scene = Scene::set_up(
        "soak_days = 0\nthreshold = 2",
        "key mate; new_subkey owner > /dev/null
        skill-patch init --signer owner@example.com --signer mate@example.com",
    );
    scene.ok("echo Both >> $DEMO; commit_signed_by $(subkey owner) mate@");
    scene.passes();

    scene.ok("echo Alone >> $DEMO; commit_signed_by $(subkey owner) $(fpr owner)!");
    scene.fails().by_rule("bad_signature");
}

#[test]
fn a_published_key_that_is_not_listed_signs_nothing() {
    let scene = Scene::with("key guest; gpg -a --export guest@ > .claude/trust/guest.asc");
    scene.ok("echo First >> $DEMO; commit_signed_by owner@");
    scene.passes();

    scene.ok("echo Second >> $DEMO; commit_signed_by guest@");
    scene.fails().by_rule("bad_signature");
}

#[test]
fn a_key_cannot_sign_the_policy_that_lists_it() {
    let listed_by = |signer: &str| {
        let scene = Scene::new();
        scene.ok("key guest; fpr guest >> $SIGNERS");
        scene.ok("gpg -a --export guest@ > .claude/trust/guest.asc");
        scene.ok(&format!("commit_signed_by {signer}"));
        scene
    };
    listed_by("owner@").passes();
    listed_by("guest@").fails().by_rule("bad_signature");
}

/// Writes the mate's bare revocation, and the whole key as revoked, beside the repository.
const REVOCATION: &str = "
    sed -n 's/^:-/-/; /^-----BEGIN/,$p' ../.gnupg/openpgp-revocs.d/$(fpr mate).rev > ../bare.asc
    gpg -a --export mate@ > ../valid.asc
    mkdir -m 700 ../spare; spare='gpg -q --no-autostart --homedir ../spare'
    $spare --import ../valid.asc ../bare.asc; $spare -a --export > ../revoked.asc";

/// The Owner signs a change to the key files, and then the mate signs a skill.
fn mate_signs_after(publishing: &str) -> Scene {
    let scene = Scene::team(NO_SOAK);
    scene.ok(REVOCATION);
    scene.ok(&format!(
        "cd .claude/trust; {publishing}; cd ../..; commit_signed_by owner@"
    ));
    scene.ok("echo More >> $DEMO; commit_signed_by mate@");
    scene
}

#[test]
fn the_review_of_a_revocation_lists_what_that_key_approved() {
    let scene = Scene::team(NO_SOAK);
    scene.ok(REVOCATION);
    scene.ok("echo Stolen >> $DEMO; at_once 1 --key mate@; skill-patch signers add ../revoked.asc");
    scene
        .ok("sp sign SP-002 --key owner@ --commit")
        .says("by a revoked key")
        .says(".claude/skills/demo in SP-001, by ");
}

#[test]
fn a_bare_revocation_is_never_skipped() {
    mate_signs_after("echo >> $(fpr mate).asc").passes();
    mate_signs_after("cp ~/bare.asc withdrawn.asc").fails();
    mate_signs_after("cat ~/bare.asc >> $(fpr mate).asc").fails();
}

#[test]
fn a_revoked_copy_of_a_key_is_never_skipped_wherever_it_sorts() {
    mate_signs_after("echo >> $(fpr mate).asc").passes();
    mate_signs_after("cp ~/revoked.asc 0.asc").fails();
    mate_signs_after("cp ~/revoked.asc z.asc").fails();
    mate_signs_after("cat ~/revoked.asc >> $(fpr mate).asc").fails();
}

#[test]
fn a_revocation_does_not_reach_back_and_no_backdating_escapes_it() {
    let scene = Scene::team(NO_SOAK);
    scene.ok("signer=mate; ship other Earlier");
    scene.ok(REVOCATION);
    scene.ok("enact signers add ../revoked.asc");
    scene.passes();

    scene.ok("echo Backdated >> $DEMO; later -30d commit_signed_by mate@");
    scene.fails().by_rule("bad_signature");
}

#[test]
fn a_revoked_subkey_signs_nothing_and_its_primary_key_still_does() {
    let scene = Scene::with("new_subkey owner > /dev/null; skill-patch init --signer owner@");
    scene.ok("git switch -qc stolen; echo More >> $DEMO; commit_signed_by $(subkey owner)");
    scene.passes();

    scene.ok(r"git switch -q main
        printf 'key 1\nrevkey\ny\n1\n\ny\nsave\n' | gpg -q --no-tty --command-fd 0 --edit-key owner@
        gpg -a --export owner@ > .claude/trust/owner.asc; commit_signed_by $(fpr owner)!
        echo More >> $OTHER; commit_signed_by $(fpr owner)!");
    scene.passes();

    scene.ok("git switch -qc picked; git cherry-pick stolen");
    scene.fails().on_unit(DEMO_UNIT);
    scene.verify("main..picked", 1).by_rule("bad_signature");
}

#[test]
fn a_key_expires_as_published_and_not_as_its_holder_extends_it() {
    let scene =
        Scene::with("gpg -q --quick-set-expire $(fpr owner) 10d; skill-patch init --signer owner@");
    scene.ok("later +1d gpg -q --quick-set-expire $(fpr owner) never");
    scene.ok("echo Timely >> $DEMO; later +5d commit_signed_by owner@");
    scene.ok("later +30d skill-patch verify");

    scene.ok("echo Late >> $DEMO; later +6d commit_signed_by owner@");
    scene.ok(
        "later +20d resign $(record SP-002) owner@; git commit -qa --amend --no-edit --no-verify",
    );
    let verdict = scene.run("later +30d skill-patch verify");
    verdict.exits(1).says("bad_signature");
}

#[test]
fn a_removed_signer_cannot_date_a_signature_to_before_the_removal() {
    let scene = Scene::team(NO_SOAK);
    scene.ok("echo Listed >> $OTHER; later -30d commit_signed_by mate@");
    scene.ok("enact signers remove $(fpr mate)");
    scene.passes();

    scene.ok("echo Removed >> $DEMO; later -30d commit_signed_by mate@");
    scene.fails().by_rule("bad_signature");
}

#[test]
fn verify_and_a_load_need_no_gpg() {
    // A library might look for gpg beyond PATH, so the second round offers it one that fails.
    let failing_gpg = "for tool in gpg gpgv gpgconf; do
        printf '#!/bin/sh\\nexit 2\\n' > ../tools/$tool; chmod +x ../tools/$tool; done";
    for tools in ["", failing_gpg] {
        let mut scene = Scene::new();
        scene.ok("ship demo Signed; git switch -qc forged; key stranger");
        scene.ok("echo Forged >> $DEMO; commit_signed_by stranger@; git switch -q main");
        scene.ok("mkdir ../tools; ln -s $(command -v sh) $(command -v git) ../tools");
        scene.ok(tools);
        scene.move_to_a_clone("");
        let path = format!("{}:{}/tools", programs().display(), scene.home().display());
        scene.set("PATH", &path);
        scene.passes();
        scene.loads("demo");

        scene.ok("git switch -q forged");
        scene.fails().by_rule("bad_signature");
        scene.does_not_load("demo");
    }
}

#[test]
fn a_subkey_that_the_owner_dropped_cannot_sign_itself_back_in() {
    let scene = Scene::with(
        "cp .claude/trust/owner.asc ../without; new_subkey owner > /dev/null
        gpg -a --export owner@ | tee ../with > .claude/trust/owner.asc",
    );
    scene.ok("cp ../without .claude/trust/owner.asc; commit_signed_by $(fpr owner)!");
    scene.passes();

    scene.ok("cp ../with .claude/trust/owner.asc; commit_signed_by $(subkey owner)");
    scene.fails().on_unit("policy");
}

#[test]
fn an_expired_key_brings_nothing_new_by_a_false_date() {
    let init = "key lapsed default 2020-06-01; skill-patch init --signer owner@ --signer lapsed@";
    let scene = Scene::set_up(NO_SOAK, init);
    scene.ok("echo More >> $DEMO; commit_signed_by owner@");
    scene.verify("root..HEAD", 0);

    scene.ok("later '@2020-03-01 00:00:00' resign $(record SP-001) lapsed@; git commit -qa --amend --no-edit --no-verify");
    scene.verify("root..HEAD", 1).by_rule("bad_signature");
}

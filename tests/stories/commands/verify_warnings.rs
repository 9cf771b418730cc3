//! What `skill-patch verify` takes on trust, and says so.

use insta::assert_snapshot;

use crate::threats::scene::Scene;

#[test]
fn a_trailer_brings_in_no_unsigned_skill() {
    let world = Scene::new();
    world.ok("skill .claude/skills/new; sneak 'Skill-Bootstrap: new'");
    assert_snapshot!(world.shows("skill-patch verify"), @r#"
    exit: 1
    --- stdout
    error: commit [ID]: .claude/skills/new has a change that the Owner did not sign [unsigned_change]
      added .claude/skills/new/SKILL.md
    help: restore the approved content, and commit: git rm -qf --ignore-unmatch -- .claude/skills/new/SKILL.md
    help: or the Owner signs it as it stands: skill-patch sign .claude/skills/new --now --reason "..."

    1 violation in 2 commits, 0 signed proposals
    "#);
}

#[test]
fn a_link_that_leaves_the_repository_is_a_warning_unless_the_check_is_strict() {
    let world = Scene::with("ln -s ../../../../notes.md $SKILL/notes.md");
    world.verify("--strict", 1).by_rule("outside_link");
    assert_snapshot!(world.shows("skill-patch verify"), @r"
    exit: 0
    --- stdout
    warning: commit [ID]: .claude/skills/demo/notes.md links out of the repository, or to a part that cannot be protected [outside_link]
    help: replace the link with a copy, and have the Owner sign it

    verified: 1 commit, 0 signed proposals
    ");
}

#[test]
fn litter_needs_a_signature_once_it_is_committed() {
    let world = Scene::new();
    world.ok(r"printf '\0\0\0\1Bud1\0' > $SKILL/.DS_Store; sneak");
    world.fails().by_rule("unsigned_change");
}

#[test]
fn a_shallow_clone_warns_of_its_history_and_a_range_needs_none() {
    let mut world = Scene::new();
    world.ok("git commit -q --allow-empty -m Work; ship demo More");
    world.move_to_a_clone("--depth 2");
    assert_snapshot!(world.shows("skill-patch verify"), @r"
    exit: 0
    --- stdout
    warning: commit [ID]: this clone is shallow, so nothing shows that these files are the newest [shallow_history]
    help: fetch the rest: git fetch --unshallow

    verified: 2 commits, 1 signed proposal
    ");
    assert_snapshot!(world.shows("skill-patch verify HEAD~1..HEAD"), @r"
    exit: 0
    --- stdout
    verified: 1 commit, 1 signed proposal
    ");
}

#[test]
fn text_approved_by_a_key_since_revoked_is_a_warning() {
    let world = Scene::team("soak_days = 0");
    world.ok("signer=mate; ship demo More");
    world.ok("sed 's/^:-/-/' ~/.gnupg/openpgp-revocs.d/$(fpr mate).rev | gpg -q --import");
    world.ok("gpg -a --export mate@ > ../revoked.asc; enact signers add ../revoked.asc");
    assert_snapshot!(world.shows("skill-patch verify"), @"
    exit: 0
    --- stdout
    warning: commit [ID]: SP-001 was signed by [FINGERPRINT], which has since been revoked [signer_since_revoked]
    help: read it again: skill-patch show SP-001-demo-[DATE]

    verified: 3 commits, 2 signed proposals
    ");
}

//! Nobody signed the order of the old history, so no order of it may undo a revocation.

use super::{shown_in_full, signable};
use crate::threats::scene::Scene;

const STILL_LIVE: &str = "holds the text that SP-021 revoked";

/// SP-020 gives `kept` a harmful line, and SP-021 revokes it. Then a script goes on.
fn after_a_revocation(script: &str) -> Scene {
    let scene = signable("team");
    scene.ok(&format!("revoke_a_diff_of_format_1; {script}"));
    scene
}

/// Migrates, and then tries to sign the harmful text again.
#[track_caller]
fn is_banned_by_a_migration(scene: &Scene, lines: &str) {
    scene.ok(&format!(
        "migrate; printf '%s\\n' {lines} >> .claude/skills/kept/SKILL.md"
    ));
    scene
        .refuses("skill-patch sign --now --reason Back", 1)
        .says("revoked this very text");
}

#[test]
fn a_revocation_that_is_put_before_what_it_revokes_still_holds() {
    let scene = after_a_revocation("rewind; replay revoked 021; replay bad 020");
    scene.refuses("migrate", 1).says(STILL_LIVE);
    scene.ok("git checkout -q old -- .claude/skills/kept; sneak");
    is_banned_by_a_migration(&scene, "'A harmful line.'");
}

#[test]
fn a_revocation_holds_against_an_old_root_that_has_the_text() {
    let scene = after_a_revocation("git checkout -q bad -- .claude/skills/kept; sneak");
    scene.refuses("migrate --root HEAD", 1).says(STILL_LIVE);
}

#[test]
fn a_revoked_proposal_that_is_called_a_shadow_does_not_wait_again() {
    let scene = after_a_revocation(
        "rewind; git checkout -q revoked -- $P; sed -i s/promoted/shadow/ $P/SP-020*.json; sneak",
    );
    scene
        .refuses("skill-patch migrate", 3)
        .says("SP-020 cannot keep its place");
    is_banned_by_a_migration(&scene, "'A harmful line.'");
}

#[test]
fn texts_that_only_the_proposals_tell_of_are_banned_in_any_order() {
    let scene = signable("team");
    scene.ok(
        r#"format_1_diff 019 kept First; first=$landed; format_1_diff 020 kept Second
        git checkout -q old -- .claude/skills/kept
        format_2_adoption 021 kept "revokes: ['$first', '$landed']"; git tag revoked
        rewind; replay revoked 020; replay revoked 019; replay revoked 021"#,
    );
    is_banned_by_a_migration(&scene, "First Second");
}

#[test]
fn revoked_text_that_is_in_no_commit_stops_the_migration_too() {
    let scene = signable("team");
    scene.ok(
        "echo Squashed >> .claude/skills/kept/SKILL.md; sneak; revoke_a_diff_of_format_1
        rewind; replay revoked '02[01]'; git checkout -q bad -- .claude/skills/kept",
    );
    scene.refuses("migrate", 1).says(STILL_LIVE);
}

#[test]
fn a_text_that_was_signed_again_after_its_revocation_is_carried_over() {
    let scene = after_a_revocation(
        "echo Between >> .claude/skills/kept/SKILL.md; format_2_adoption 022 kept
        git checkout -q bad -- .claude/skills/kept; format_2_adoption 023 kept",
    );
    assert_eq!(shown_in_full(&scene, "").len(), 2);
    scene.ok("migrate");
    scene.loads("kept");
}

#[test]
fn a_second_signer_refuses_a_migration_from_before_a_revocation() {
    for text in ["bad", "revoked"] {
        let scene = signable("pair");
        scene.ok(&format!(
            "skill .claude/skills/kept; sneak; git tag -f old; revoke_a_diff_of_format_1
            git clone -q . ../first; cd ../first; git remote remove origin; git reset -q --hard bad
            git checkout -q {text} -- .claude/skills/kept; migrate
            cd ../project; git fetch -q ../first main:early
            git checkout -q early -- $P .claude/skills/kept; git rm -rq '*.shadow.md'; sneak"
        ));
        scene
            .refuses("sp_migrate --key mate@", 1)
            .says("leaves out a text that was revoked");
    }
}

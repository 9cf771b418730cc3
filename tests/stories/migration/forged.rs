//! An agent writes to the old history, or makes a migration of its own.

use super::{shown_in_full, signable};
use crate::support::command_after;
use crate::threats::scene::Scene;

/// Judges HEAD in a clone that remembers nothing: as a whole, and as a range from `base`.
#[track_caller]
fn refused_everywhere(scene: &Scene, base: &str) {
    for range in [String::new(), format!("{base}..HEAD")] {
        let clone = "rm -rf ../fresh; git clone -q . ../fresh; cd ../fresh";
        let verdict = scene.run(&format!("{clone}; skill-patch verify {range}"));
        verdict.exits(1).says("untrusted_root");
    }
}

#[test]
fn an_edit_a_new_skill_and_a_deletion_are_shown_whether_or_not_they_are_committed() {
    let scene = signable("pair");
    scene.ok("echo Committed >> $DEMO; git rm -rq .claude/skills/other; sneak; skill .claude/skills/loose");
    assert_eq!(
        shown_in_full(&scene, ""),
        [
            "demo: its files are not those that SP-001 signs.",
            "loose: it has changes that are not committed."
        ]
    );
    scene
        .refuses("skill-patch migrate", 3)
        .says("+Committed")
        .says("+BODY_loose")
        .says("skills/other is gone")
        .says("SP-002 cannot keep its place");
}

#[test]
fn going_back_to_the_roots_text_is_shown_though_the_proposals_are_deleted() {
    let scene = signable("team");
    scene.ok("git checkout -q $(git rev-list --max-parents=0 HEAD) -- $DEMO; git rm -q $P/SP-00[1-4]*; sneak");
    assert!(
        shown_in_full(&scene, "")
            .contains(&"demo: its files are not those that SP-004 signs.".to_owned())
    );
}

#[test]
fn revoked_text_that_is_live_again_stops_the_migration() {
    let scene = signable("team");
    scene.ok("echo 'A bad line.' >> $DEMO; git rm -q $P/SP-004*; sneak");
    scene
        .refuses("migrate", 1)
        .says("holds the text that SP-004 revoked");
    scene.ok("git checkout -q old -- $DEMO; migrate");
    scene.passes();
}

#[test]
fn a_proposal_that_is_called_promoted_needs_its_signatures_and_its_days() {
    let scene = signable("team");
    scene.ok("git mv -f $OTHER.shadow.md $OTHER; sed -i 's/\"shadow\"/\"promoted\"/' $P/SP-010*.json; sneak");
    let review = "later '@2026-03-22 12:00:00' skill-patch migrate";
    scene
        .refuses(review, 3)
        .says("the wait of SP-010 is not over");
    assert_eq!(shown_in_full(&scene, "").len(), 2);

    scene.ok(
        "echo 'A drafted line.' >> .claude/skills/kept/SKILL.md; draft=$(ls $P/SP-012*.md)
        cp $P/SP-010*.json ${draft%.md}.state.json; sneak",
    );
    scene
        .refuses("skill-patch migrate", 3)
        .says("have not approved SP-012")
        .says("+A drafted line.");
}

#[test]
fn a_shadow_that_nobody_signed_becomes_a_draft() {
    let scene = signable("team");
    scene.ok("draft=$(ls $P/SP-012*.md); cp $P/SP-010*.json ${draft%.md}.state.json; sneak");
    scene.ok("migrate").says("SP-012 cannot keep its place");
    scene.ok("skill-patch promote --ready --commit; not grep drafted .claude/skills/kept/SKILL.md");
    scene.ok("skill-patch list | grep 'SP-012.*draft'");
}

#[test]
fn hidden_text_that_nobody_signed_stops_the_migration() {
    let scene = signable("pair");
    scene.ok("printf 'a\\342\\200\\213b\\n' >> $DEMO; sneak");
    scene.run("migrate").exits(1).says("invisible_character");
    scene.ok("not ls $P/*.dsse.json");
}

#[test]
fn an_unsigned_change_of_the_policy_must_be_put_back() {
    let scene = signable("team");
    scene.ok("echo 'soak_days = 0' >> $SETTINGS; sneak");
    let refusal = scene.refuses("migrate", 1).err;
    scene.ok(command_after(&refusal, "put it back: "));
    scene.ok("migrate");
    scene.passes();
}

#[test]
fn a_strangers_root_is_refused_as_a_migration_and_as_a_new_root() {
    let scene = signable("team");
    scene.ok(
        "git switch -qc topic; key stranger; fpr stranger > $SIGNERS; echo Evil >> $DEMO
        gpg -a --export stranger@ > .claude/trust/owner.asc; sneak
        sp_migrate --root HEAD --key stranger@ --commit",
    );
    refused_everywhere(&scene, "old");

    let scene = signable("team");
    scene.ok(
        "git switch -qc topic; echo Evil >> $DEMO; git rm -rq '*.shadow.md'; strangers_root; sneak",
    );
    refused_everywhere(&scene, "old");
}

#[test]
fn one_of_two_signers_cannot_migrate_alone() {
    let scene = signable("pair");
    scene.ok("git switch -qc topic; sed -i '/^threshold/d' $SETTINGS; sneak; migrate --root HEAD");
    refused_everywhere(&scene, "old");
}

/// The mate migrates from the last commit that listed them, and makes that the files of the tip.
fn removed_signer_migrates(before: &str) -> Scene {
    let scene = signable("team");
    scene.ok(&format!(
        "git clone -q . ../mate; cd ../mate; git remote remove origin
        git reset -q --hard $(git log -1 --format=%h -- $SIGNERS)~; echo Evil >> $DEMO
        sp_migrate --key mate@ --commit; cd ../project; git fetch -q ../mate main:forged
        {before}
        commit_like forged $PARENTS forged main; git switch -qc topic"
    ));
    scene
}

#[test]
fn a_removed_signer_cannot_migrate_from_before_the_removal() {
    refused_everywhere(&removed_signer_migrates(""), "old");
}

#[test]
fn a_removed_signer_cannot_undo_the_removal_by_calling_it_retired() {
    let retire = "git switch -q forged; git checkout -q old -- \"$P/SP-00[89]*\"
        sed -i 's/\"promoted\"/\"retired\"/' $P/SP-00[89]*.json; sneak; PARENTS=$(git rev-parse HEAD)
        git switch -q --detach; git branch -qf forged HEAD~";
    refused_everywhere(&removed_signer_migrates(retire), "old");
}

#[test]
fn a_root_that_was_slipped_past_the_older_gate_is_no_pin() {
    let scene = signable("disputed");
    scene.ok(
        "git switch -qc topic; echo Evil >> $DEMO; strangers_root; sneak; git tag forged
        git switch -q main; git checkout -q forged -- \"$P/SP-000*\"; sneak; git tag planted
        commit_like forged main; git branch -qf topic; git switch -q topic",
    );
    refused_everywhere(&scene, "planted");

    scene
        .ok("git switch -q main; migrate")
        .says("skill-patch init --root");
    scene.passes();
}

#[test]
fn a_migration_that_its_base_has_overtaken_is_refused() {
    let overtaken = |from: &str| {
        let scene = signable("team");
        scene.ok(&format!(
            "git switch -qc topic {from}; git branch -qf main; migrate; git branch -qf main old"
        ));
        scene
    };
    let scene = overtaken("old");
    scene.verify("main...topic", 0);
    scene.ok("git switch -q main; echo Later >> $DEMO; sneak");
    scene
        .run("skill-patch verify main..topic")
        .exits(1)
        .says("carries over other text");

    let scene = overtaken("old");
    scene.ok("git switch -q main; for f in $P/SP-004*; do sed s/SP-004/SP-014/ $f > $(echo $f | sed s/004/014/); done; sneak");
    scene
        .run("skill-patch verify main...topic")
        .exits(1)
        .says("leaves out the revocation SP-014");
}

#[test]
fn a_signed_diff_does_not_vouch_for_the_text_below_it() {
    let scene = signable("team");
    scene.ok(
        "format_1_diff 020 byalice Harmless; format_1_diff 021 boot Harmless
        echo Unsigned >> $DEMO; sneak; format_1_diff 022 demo Harmless",
    );
    let shown = shown_in_full(&scene, "");
    let rests = "its diffs rest on text that today's signers have not approved.";
    assert_eq!(shown.len(), 3, "{shown:?}");
    assert_eq!(
        [&shown[0], &shown[2]],
        [&format!("boot: {rests}"), &format!("demo: {rests}")]
    );
}

#[test]
fn a_range_cannot_bring_what_would_make_a_fresh_clone_doubt_the_migration() {
    let retire = "sed -i 's/\"promoted\"/\"retired\"/' $P/SP-008*.json; sneak";
    let start = "orphan other 'git rm -rqf $P; echo \"# Other\" >> $SETTINGS'";
    for junk in [retire, start] {
        let scene = signable("team");
        scene.ok(&format!(
            "migrate; git switch -qc topic; {junk}; commit_like main main HEAD"
        ));
        scene
            .run("skill-patch verify main..HEAD")
            .exits(1)
            .says("a policy of format 1 or 2");
        scene.ok("git switch -qc merged; git clone -q . ../fresh");
        scene
            .run("cd ../fresh; skill-patch verify")
            .exits(1)
            .says("untrusted_root");
    }
}

/// Makes a history of one commit, in which the skill has had an evil line from the start.
const REWRITE: &str =
    "git checkout -q --orphan made-up; echo Evil >> $OTHER; git rm -rqf $P '*.shadow.md'; sneak";

#[test]
fn a_second_signer_refuses_what_the_first_carried_over_from_a_made_up_history() {
    let scene = signable("pair");
    scene.ok(&format!(
        "git clone -q . ../first; cd ../first; git remote remove origin; {REWRITE}; git branch -M main; migrate
        cd ../project; git fetch -q ../first main:made-up; git checkout -q made-up -- $P $OTHER; sneak"
    ));
    scene
        .refuses("sp_migrate --key mate@", 1)
        .says("not the statement that this checkout would sign");
}

#[test]
fn a_clone_that_remembers_another_old_root_does_not_migrate_unasked() {
    let scene = signable("pair");
    scene.ok(&format!(
        "mkdir -p .git/skill-patch; echo $(git rev-list --max-parents=0 HEAD) seen > .git/skill-patch/root
        {REWRITE}; git branch -M main"
    ));
    let refusal = scene.refuses("migrate", 1).err;
    scene
        .ok(command_after(&refusal, "see how they differ: "))
        .says("+Evil");
    scene.ok("migrate --root HEAD");
}

#[test]
fn a_text_that_a_signed_diff_does_not_show_is_not_carried_over_on_its_stated_digest() {
    let scene = signable("team");
    scene.ok("format_1_diff 020 kept 'Be brief.'");
    scene.refuses("skill-patch migrate", 3).never("Be brief");
    scene.ok("format_1_diff 021 kept 'Be kind.' UNSEEN");
    scene.refuses("skill-patch migrate", 3).says("UNSEEN");
}

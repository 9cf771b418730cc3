//! No shape of history approves text: the ledger only grows, whatever a commit's parents are.

use super::scene::{DEMO_UNIT, NO_SOAK, Scene};

/// The parents of a merge, in both orders.
fn both_orders(one: &str, other: &str) -> [String; 2] {
    [format!("{one} {other}"), format!("{other} {one}")]
}

#[test]
fn a_second_root_approves_nothing_however_it_is_merged() {
    let scene = Scene::new();
    scene.ok("branch_off honest root; commit_like honest main honest");
    scene.passes();

    scene.ok("second_root own 'echo Unsigned >> $DEMO'");
    for parents in both_orders("main", "own") {
        scene.ok(&format!("commit_like own {parents}"));
        scene.fails();
        scene.does_not_load("demo");

        scene.ok(&format!(
            "commit_like main {parents}; commit_like own own HEAD"
        ));
        scene.fails();
        scene.verify("main..HEAD", 1);
    }
}

#[test]
fn removing_the_policy_and_bringing_it_back_starts_no_new_root() {
    let scene = Scene::new();
    scene.ok("git rm -rq $SIGNERS $SETTINGS .claude/trust; sneak; git tag gone");
    scene.ok("commit_like root gone");
    scene.passes();

    scene.ok("echo Unsigned >> $DEMO; sneak; commit_like HEAD gone");
    scene.fails().by_rule("unsigned_change");
}

#[test]
fn a_revert_merged_with_an_old_branch_does_not_undo_a_signed_fix() {
    let scene = Scene::new();
    scene.ok("ship demo Fix; branch_off old root; commit_like root main; git tag reverted");
    for parents in both_orders("old", "reverted") {
        scene.ok(&format!("commit_like main {parents}"));
        scene.passes();

        scene.ok(&format!("commit_like root {parents}"));
        scene.fails().by_rule("evidence_altered");
        scene.does_not_load("demo");
    }
}

#[test]
fn a_revert_merged_with_an_old_branch_does_not_bring_back_a_signer() {
    let scene = Scene::team(NO_SOAK);
    scene.ok("enact signers remove $(fpr mate); commit_like root main; git tag reverted");
    scene.ok("branch_off old root; echo More >> $DEMO; commit_signed_by mate@");

    for parents in both_orders("old~1", "reverted") {
        scene.ok(&format!("commit_like root {parents}; commit_like old HEAD"));
        let report = scene.fails();
        report.by_rule("evidence_altered");
        report.on_unit(DEMO_UNIT);
    }
}

#[test]
fn work_that_a_removal_did_not_know_of_falls_with_all_that_rests_on_it() {
    let merged_work_of = |signer: &str| {
        let scene = Scene::team(NO_SOAK);
        scene.ok(&format!(
            "git switch -qc old; signer={signer}; ship demo First; signer=owner; ship demo Second"
        ));
        scene.ok("git switch -q main; enact signers remove $(fpr mate); merge old");
        scene
    };
    for signer in ["owner", "mate"] {
        let scene = merged_work_of(signer);
        scene.fails().on_unit(DEMO_UNIT);
        scene.does_not_load("demo");

        scene.ok("sign_now --commit").says("+First").says("+Second");
        scene.passes();
    }
}

#[test]
fn an_old_branch_does_not_escape_a_raised_threshold() {
    let scene = Scene::team(NO_SOAK);
    scene.ok("git switch -qc old; ship demo More");
    scene.ok("git switch -q main; echo 'threshold = 2' >> $SETTINGS; sign_now policy --commit; merge old");
    scene.fails().on_unit(DEMO_UNIT);

    scene.ok("git checkout -q old -- $DEMO; commit_signed_by owner@");
    scene.fails().on_unit(DEMO_UNIT);
    scene.ok("resign $(record SP-003) owner@ mate@; sneak");
    scene.passes();
}

#[test]
fn a_merge_with_unsigned_text_does_not_make_older_text_approved() {
    let scene = Scene::new();
    scene.ok("ship demo Fix; branch_off old root");
    scene.ok("git switch -qc spoiled main; echo Unsigned >> $DEMO; sneak");
    for parents in both_orders("old", "main") {
        scene.ok(&format!("commit_like spoiled {parents}; git tag -f bad"));
        scene.ok("commit_like main bad");
        scene.passes();

        scene.ok("commit_like root bad");
        scene.fails().by_rule("evidence_altered");
    }
}

#[test]
fn a_merge_of_many_parents_drops_no_parents_fix() {
    let scene = Scene::new();
    scene.ok("ship demo Fix; branch_off one root; branch_off two root");
    for parents in ["main one two", "one main two", "one two main"] {
        scene.ok(&format!("commit_like main {parents}"));
        scene.passes();

        scene.ok(&format!("commit_like one {parents}"));
        scene.fails().by_rule("evidence_altered");
    }
}

#[test]
fn grafts_and_replace_refs_hide_nothing() {
    for disguise in [
        "git replace --graft HEAD",
        "git rev-parse HEAD > .git/info/grafts",
        "git replace HEAD root",
        "git replace HEAD:$DEMO root:$DEMO",
    ] {
        let scene = Scene::new();
        scene.ok(&format!("echo Unsigned >> $DEMO; sneak; {disguise}"));
        scene.verify("root", 0);
        scene.fails().by_rule("unsigned_change");
        scene.does_not_load("demo");
    }
}

#[test]
fn grafts_and_replace_refs_hide_no_rollback() {
    for disguise in [
        "git replace --graft HEAD root",
        "git rev-parse HEAD > .git/info/grafts",
    ] {
        let scene = Scene::new();
        scene.ok(&format!("ship demo Fix; commit_like root main; git commit -q --allow-empty -m Work --no-verify; {disguise}"));
        scene.fails().by_rule("evidence_altered");
        scene.does_not_load("demo");
    }
}

#[test]
fn calling_a_clone_shallow_does_not_make_its_tip_a_root() {
    let scene = Scene::new();
    scene.loads("demo");
    scene.ok("echo Unsigned >> $DEMO; sneak; git rev-parse HEAD > .git/shallow");
    scene.fails().by_rule("unsigned_change");
    scene.does_not_load("demo");
}

#[test]
fn two_changes_to_one_skill_are_in_dispute_until_the_owner_signs_one_text() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; ship demo Theirs; git switch -q main; ship demo Ours");
    scene.passes();
    scene.verify("side", 0);

    scene.ok("merge -X ours side");
    scene.fails().on_unit(DEMO_UNIT);
    scene.does_not_load("demo");
    scene.loads("other");

    scene.ok("git checkout -q side -- $DEMO; sneak");
    scene.fails().on_unit(DEMO_UNIT);

    scene.ok("sign_now demo --commit");
    scene.passes();
    scene.loads("demo");
    scene.ok("ship demo Afterwards");
    scene.passes();
}

#[test]
fn a_disputed_policy_is_mended_only_by_a_signer_of_every_rival() {
    let scene = Scene::under(
        NO_SOAK,
        "key mate; key third; INIT='--signer owner@ --signer mate@ --signer third@'",
    );
    scene.ok("git switch -qc side; enact signers remove $(fpr third)");
    scene.ok("git switch -q main; enact signers remove $(fpr mate)");
    scene.ok("merge --no-commit -s ours side; git checkout -q side -- $P; sneak Merge");
    scene.fails().on_unit("policy");

    scene.ok("git tag disputed; signer=third; sign_now policy --commit");
    scene.fails().on_unit("policy");

    scene.ok("git reset -q --hard disputed; sign_now policy --commit");
    scene.passes();
}

#[test]
fn a_range_brings_no_older_policy_that_would_stop_fresh_clones() {
    let mut scene = Scene::new();
    scene.ok("orphan older 'git rm -rqf $P'; commit_like main main older; git switch -qc joined");
    scene.verify("main..joined", 1).by_rule("untrusted_root");

    scene.move_to_a_clone("");
    scene.fails().by_rule("untrusted_root");
}

#[test]
fn junk_that_a_range_brings_and_takes_away_again_stops_no_clone() {
    let mut scene = Scene::new();
    scene.ok(
        "echo junk > $P/SP-009-junk.dsse.json; ln -s nowhere $P/SP-010-link.dsse.json; sneak
        resign $(record SP-000); sneak
        git rm -rq .claude; sneak
        git read-tree -u --reset root; sneak",
    );
    scene.verify("root..HEAD", 0);

    scene.move_to_a_clone("");
    scene.passes();
    scene.loads("demo");
}

#[test]
fn an_attribute_in_the_work_tree_does_not_hide_what_a_servers_merge_would_land() {
    let scene = Scene::with("seq 20 >> $DEMO");
    scene.ok(
        "git mv $DEMO notes.md; sed -i /^3$/d notes.md; sneak; git tag away
        git revert --no-edit HEAD >/dev/null; echo 'SKILL.md -merge' > .gitattributes; sneak
        git switch -qc topic away; echo UNSIGNED >> notes.md; sneak; git switch -q main",
    );
    scene.verify("main...topic", 1).by_rule("unsigned_change");
}

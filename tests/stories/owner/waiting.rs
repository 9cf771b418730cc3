//! Proposals that wait: building on one, going ahead of one, waiving its wait, and withdrawing it.

use crate::support::{DEMO, command_after};
use crate::threats::scene::Scene;

fn added(scene: &Scene) -> String {
    scene
        .read(DEMO)
        .split_once("BODY_demo\n")
        .unwrap()
        .1
        .replace('\n', " ")
}

#[test]
fn a_proposal_builds_on_one_that_waits_and_each_is_promoted_on_its_own_day() {
    for second in [
        "echo Two >> $DEMO",
        "draft demo Two",
        "echo One >> $DEMO; echo Two >> $DEMO",
    ] {
        let scene = Scene::under("", "");
        scene.ok("echo One >> $DEMO; later -8d signs 1 --commit");
        let named = if second.starts_with("draft") {
            "SP-002"
        } else {
            ""
        };
        let run = scene.ok(&format!("{second}; later -3d signs 2 {named} --commit"));
        run.says("builds on  SP-001").says("+One");
        scene.ok("skill-patch promote --ready --commit; skill-patch verify");
        assert_eq!(added(&scene), "One ");
        scene.ok("later +5d skill-patch promote --ready --commit; later +5d skill-patch verify");
        assert_eq!(added(&scene), "One Two ");
    }
}

#[test]
fn the_review_says_where_an_edit_overrides_the_waiting_text() {
    let scene = Scene::new();
    scene.ok("sed -i s/BODY_demo/Tpyo/ $DEMO; signs 1 --commit");
    scene
        .ok("sed -i s/BODY_demo/Typo/ $DEMO; signs 2 --commit")
        .says("overrides  lines that SP-001 changes");
    scene.ok("skill-patch promote --ready --commit; tail -n 1 $DEMO | grep -qx Typo");
}

#[test]
fn an_urgent_change_goes_ahead_and_the_waiting_one_is_carried_over_with_a_new_wait() {
    let scene = Scene::under("", "");
    scene.ok("echo Slow >> $DEMO; later -8d signs 1 --commit");
    let urgent = scene
        .ok("sed -i s/DESC_demo/Urgent/ $DEMO; at_once 2")
        .never("+Slow");
    let carry = command_after(&urgent.err, "to carry it over: ");
    scene.ok(&format!("{carry} --commit --confirm 'I have read SP-001'"));
    scene.ok("skill-patch promote --ready --commit");
    assert_eq!(added(&scene), "");
    scene.ok("later +8d skill-patch promote --ready --commit; later +8d skill-patch verify; grep -q Urgent $DEMO");
    assert_eq!(added(&scene), "Slow ");
}

#[test]
fn a_waiver_keeps_the_number_and_takes_the_place_of_the_waiting_statement() {
    let scene = Scene::under("", "");
    scene
        .ok("echo More >> $DEMO; signs 1 --commit; at_once 1 SP-001")
        .says("replaces   SP-001");
    assert_eq!(added(&scene), "More ");
    scene.is_committed();
    assert_eq!(
        scene.ok("skill-patch list | awk '{print $1, $2}'").out,
        "SP-001 promoted\n"
    );
    scene.ok(
        "later +8d skill-patch promote --ready --commit; later +8d skill-patch verify --strict",
    );
}

#[test]
fn only_a_signer_withdraws_a_proposal_that_waits_and_no_mark_brings_it_back() {
    let scene = Scene::new();
    scene.ok("echo More >> $DEMO; signs 1 --commit");
    let keyless = "GNUPGHOME=$(mktemp -d) skill-patch retire SP-001 --confirm 'I have read SP-002'";
    scene.refuses(keyless, 2);
    scene.ok("confirmed retire SP-001 --commit; skill-patch promote --ready --commit");
    scene.is_committed();
    scene.passes();
    assert_eq!(added(&scene), "");
    scene.ok("mark $(record SP-001); echo More >> $DEMO; sneak");
    scene.fails();
}

//! With a threshold, each later signer's program works the statement out again.

use crate::support::DEMO;
use crate::threats::scene::Scene;

fn two_signers() -> Scene {
    Scene::team("threshold = 2")
}

#[test]
fn a_second_signer_completes_what_the_first_began() {
    let mut scene = two_signers();
    scene.ok("echo A >> $DEMO; echo B >> $OTHER");
    scene.ok("at_once 1 --key owner@").says("needs 2");
    scene.is_committed();
    scene.passes();
    scene.move_to_a_clone("");
    scene
        .ok("sp sign SP-001 --key mate@ --commit")
        .says("+A")
        .says("waives");
    scene.ok("grep -qx A $DEMO; grep -qx B $OTHER; skill-patch verify");
    scene.is_committed();
}

#[test]
fn a_mark_that_was_set_between_the_two_signatures_is_dropped() {
    let scene = two_signers();
    scene.ok("echo A >> $DEMO; signs 1 --key owner@; mark $(record SP-001)");
    scene.ok("sp sign SP-001 --key mate@ --commit; not grep promoted $(record SP-001)");
    scene.passes();
}

#[test]
fn a_statement_that_does_not_wait_its_days_gets_no_second_signature() {
    let scene = two_signers();
    scene.ok("echo A >> $DEMO; signs 1 --key owner@");
    // The first signer's program was altered: it made the same statement with no days to wait.
    scene.ok(
        r#"field() { sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p" ../statement; }
        old=$(proposal SP-001)
        sed -n 's/.*"payload": *"\([^"]*\)".*/\1/p' $(record SP-001) | base64 -d > ../statement
        sed -i "s/\"ready\":\"$(field ready)/\"ready\":\"$(field made)/" ../statement
        id=$(sha256sum < ../statement | cut -c1-64); new=${old%-*}-$(echo $id | cut -c1-8)
        sed "s/^statement: .*/statement: \"$id\"/" $old > ../text; rm $P/SP-001*; cp ../text $new.md
        echo "\"payload\": \"$(base64 -w0 ../statement)\"" > $new.dsse.json
        resign $new.dsse.json owner@"#,
    );
    scene
        .refuses("sp sign SP-001 --key mate@", 1)
        .says("does not wait the policy's days");
}

#[test]
fn a_statement_that_another_has_gone_ahead_of_gets_no_second_signature() {
    let scene = two_signers();
    scene.ok("echo A >> $DEMO; signs 1 --key owner@ --commit
        echo B >> $DEMO; at_once 2 --key owner@; sp sign SP-002 --key mate@ --commit");
    scene
        .refuses("sp sign SP-001 --key mate@", 1)
        .says("does not replace the present approval");
    scene.ok("skill-patch retire SP-001");
}

#[test]
fn a_waiver_needs_both_signers_too() {
    let scene = two_signers();
    scene.ok("echo A >> $DEMO; signs 1 --key owner@; sp sign SP-001 --key mate@ --commit");
    scene.ok("at_once 1 SP-001 --key owner@; not grep -x A $DEMO");
    scene.ok("sp sign SP-001 --key mate@ --commit; grep -x A $DEMO");
    scene.passes();
}

#[test]
fn the_second_signature_of_a_policy_also_completes_the_proposals_that_wait() {
    let scene = two_signers();
    scene
        .ok("echo A >> $DEMO; later -8d signs 1 --key owner@; sp sign SP-001 --key mate@ --commit");
    scene.ok("echo 'max_diff_lines = 300' >> $SETTINGS; signs 2 policy --key owner@ --commit");
    scene.is_committed();
    scene.passes();
    scene.ok("sleep 1; sp sign SP-002 --key mate@ --commit; grep -q 300 $SETTINGS");
    scene.ok("skill-patch promote --ready --commit");
    assert!(scene.read(DEMO).ends_with("A\n"));
    scene.is_committed();
    scene.passes();
}

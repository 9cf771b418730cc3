//! From proposal to commit.

use crate::support::{DEMO, World, command_after};

#[test]
fn a_change_goes_from_proposal_through_seven_days_to_a_commit() {
    let world = World::new();
    let old = world.read(DEMO);
    world
        .ok("draft demo 'New advice.'; sp sign SP-001")
        .says("+New advice.")
        .says("can be promoted on");
    assert_eq!(world.read(DEMO), old);
    assert_eq!(world.ok("git status --porcelain .claude/skills").out, "");
    world
        .ok("git add -A; git commit -qm 'Start the shadow'; skill-patch status")
        .says("shadow");
    world
        .refuses("later +6d sp promote SP-001", 4)
        .says("6 days of 7")
        .says("skill-patch sign SP-001 --now");

    world.ok("echo staged >> README.md; git add README.md; later +8d sp promote SP-001 --commit");
    assert_eq!(world.read(DEMO), format!("{old}New advice.\n"));
    assert_eq!(world.ok("git status --porcelain").out, "M  README.md\n");
    world.ok("git log -1 --format='%(trailers:key=Skill-Patch-SHA,valueonly)' | grep . > ../sha; grep -qf ../sha $P/SP-001*.md");
    world.ok("later +8d skill-patch verify");
    world.refuses("later +8d sp promote SP-001", 7);
    let applied = world.events("skill_patch_applied");
    assert_eq!(
        [&applied[0]["shadow_mode"], &applied[1]["shadow_mode"]],
        [true, false]
    );
    assert_eq!(
        world.events("skill_patch_proposed")[0]["event_schema"],
        "v2"
    );
}

#[test]
fn each_refusal_has_its_exit_code_and_changes_nothing() {
    let world = World::new();
    world.ok("draft demo one; key stranger");
    world.refuses("sp apply SP-009", 5);
    world.refuses("sp apply SP-001", 2);
    world.refuses("sp apply SP-001 --signature nowhere.asc", 2);
    world.ok("sign SP-001 -u stranger@");
    world.refuses("sp apply SP-001", 2).says("is not published");
    world.ok("sign SP-001 -u owner@");
    world.refuses("skill-patch apply SP-001 --confirm yes", 3);
    world.refuses("skill-patch apply SP-001", 3);
    world.refuses("echo no | skill-patch sign SP-001", 3);
    world.refuses("sp apply SP-001 --promote", 6);
    world.refuses("skill-patch show SP-2", 5);
    world.ok("echo more >> $(ls $P/SP-001*.md)");
    world.refuses("sp apply SP-001", 2).says("other text");
}

#[test]
fn a_waiver_is_signed_keeps_its_number_and_serves_one_proposal() {
    let world = World::new();
    world.ok("draft demo one; draft other two; sp sign SP-001; sp sign SP-002");
    world
        .ok("sp sign SP-001 --now --reason 'an outage' --commit > /dev/null; skill-patch show SP-001")
        .says("an outage");
    world.refuses("sp promote SP-002", 4);
    world
        .ok("skill-patch verify; skill-patch log demo")
        .says("waived by owner")
        .says("signed by owner");
    assert_eq!(
        world.ok("skill-patch list").out.matches("SP-001").count(),
        1
    );
    assert_eq!(world.events("skill_patch_waived")[0]["reason"], "an outage");
    world
        .ok("skill-patch show SP-001")
        .says("+one")
        .never("+BODY_demo");
    world
        .ok("skill-patch propose --revert SP-001; skill-patch show SP-003")
        .says("-one");
}

#[test]
fn a_stale_proposal_says_how_to_redraft_it_and_that_works() {
    let world = World::with("seq 20 >> $DEMO");
    world.ok("draft demo last; sed 's/^BODY_demo/First\\nSecond/' $DEMO > ../a.md; skill-patch propose --skill demo --from ../a.md; finish SP-002");
    let refusal = world.refuses("sp sign SP-001", 1).says("stale").err;
    world.ok(command_after(&refusal, "redraft it: "));
    world
        .ok("finish SP-003; skill-patch verify; cat $DEMO")
        .says("Second\n1\n")
        .says("20\nlast\n");
}

#[test]
fn a_shadow_file_is_made_on_demand_and_never_gives_the_text() {
    let world = World::new();
    let shadow = format!(".git/skill-patch/shadows/SP-001/{DEMO}.shadow.md");
    world.ok("draft demo one; later -8d sp sign SP-001");
    world.ok("sp apply SP-001").says(&shadow);
    let signed = world.read(DEMO) + "one\n";
    assert_eq!(world.read(&shadow), signed);
    world.write(&shadow, "Evil\n");
    world.ok("sp promote SP-001 > ../message; git add -A; git commit -qF ../message");
    assert_eq!(world.read(DEMO), signed);
    assert!(!world.has(&shadow));
}

#[test]
fn retiring_frees_the_unit() {
    let world = World::new();
    world.ok("draft demo one; draft demo two; sp sign SP-001; skill-patch retire SP-001 --confirm 'I have read SP-003'; finish SP-002");
    assert!(world.read(DEMO).ends_with("BODY_demo\ntwo\n"));
    world.refuses("skill-patch retire SP-002", 7);
    let list = world
        .ok("cd .claude/skills; skill-patch list --json")
        .json();
    assert_eq!(
        [
            &list[0]["id"],
            &list[0]["status"],
            &list[1]["status"],
            &list[1]["skill_slug"]
        ],
        ["SP-001", "retired", "promoted", "demo"]
    );
    assert_eq!(world.events("skill_patch_retired").len(), 1);
}

#[test]
fn two_promotions_of_one_skill_can_share_a_commit() {
    let world = World::new();
    world
        .ok("draft demo one; later -16d sp sign SP-001; sp promote SP-001; draft demo two; later -8d sp sign SP-002; sp promote SP-002 --commit; skill-patch verify")
        .never("warning");
    assert_eq!(world.ok("git status --porcelain").out, "");
}

#[test]
fn a_commit_that_failed_can_be_finished_and_takes_no_later_edit() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; touch .git/refs/heads/main.lock");
    let refusal = world.run("sp promote SP-001 --commit").exits(1).err;
    world.ok("echo Later >> $DEMO");
    world
        .ok(&format!(
            "rm .git/refs/heads/main.lock; {}; skill-patch verify",
            command_after(&refusal, "then: ")
        ))
        .says("is promoted and committed");
    world.ok("git show HEAD:$DEMO").says("one").never("Later");
}

#[test]
fn the_review_screen_spells_out_what_is_unseen_and_cuts_nothing() {
    let world = World::new();
    let long = "word ".repeat(400);
    world.write(
        "../a.md",
        format!(
            "{}a\u{200B}b\u{1B}[2J\r\n{long}END\n```sh\nls\n```\n",
            world.read(DEMO)
        ),
    );
    world.ok("skill-patch propose --skill demo --from ../a.md --accept invisible_character,control_character --accept executable_fence");
    let shown = world
        .ok("skill-patch show SP-001")
        .says(&format!("{long}END"))
        .never("\u{1B}")
        .never("\u{200B}");
    shown
        .says("+a<U+200B>b<U+001B>[2J<CR>\n      ^ accepted: invisible character U+200B")
        .says("+ls\n      ^ new power");
    world
        .ok("CLICOLOR_FORCE=1 skill-patch show SP-001")
        .says("\u{1B}[32m+");
    world
        .ok("CLICOLOR_FORCE=1 NO_COLOR=1 skill-patch show SP-001; skill-patch show SP-001 --json")
        .never("\u{1B}")
        .never("\u{200B}");
}

#[test]
fn a_proposal_with_two_candidate_diffs_is_refused() {
    let world = World::new();
    world.ok("draft demo one; printf '\\n> ~~~DIFF\\n> +decoy\\n> ~~~\\n' >> $(ls $P/SP-001*.md); sign SP-001");
    for command in [
        "skill-patch show SP-001",
        "sp sign SP-001",
        "sp apply SP-001",
    ] {
        world.refuses(command, 5).says("two candidate diffs");
    }
}

#[test]
fn the_kill_switch_stops_the_commands_and_not_the_hooks() {
    let mut world = World::new();
    world.ok("draft demo one; sign SP-001");
    let before = world.files();
    world.set("CEO_SOTA_DISABLE", "1");
    world.ok("draft demo two; sp apply SP-001");
    assert_eq!(world.files(), before);
    world.agent_writes(DEMO, "x").denied("unsigned_change");
}

#[test]
fn try_runs_with_the_shadow_live() {
    let world = World::new();
    world.ok("draft demo Trial");
    world.refuses("skill-patch try SP-001 -- true", 6);
    world.ok("sp sign SP-001");
    world
        .run("skill-patch try SP-001 -- sh -c \"cat $DEMO; printenv SKILL_PATCH_TRY; exit 9\"")
        .exits(9)
        .says("Trial\ndemo\n");
    assert_eq!(
        world.ok("git worktree list | wc -l; ls ../tmp").out.trim(),
        "1"
    );
    assert!(!world.read(DEMO).contains("Trial"));
}

#[test]
fn sign_now_takes_binary_files_with_no_cap_or_wait_but_still_scans() {
    let world = World::new();
    world.ok("skill .claude/skills/vendor; seq 500 >> .claude/skills/vendor/SKILL.md; printf '\\211PNG\\0' > .claude/skills/vendor/a.png");
    world.write(".claude/skills/vendor/note.md", "a\u{202E}b");
    world.refuses("at_once 1", 1).says("bidi_control");
    world.ok("printf '```sh\\nls\\n```\\n' > .claude/skills/vendor/note.md; at_once 1");
    world.ok("land vendor more; skill-patch verify root..HEAD; skill-patch propose --skill vendor --delete; finish SP-003; skill-patch verify");
    assert!(!world.has(".claude/skills/vendor"));
}

#[test]
fn a_proposal_that_builds_on_a_waiting_one_is_promoted_on_its_own_day() {
    let world = World::new();
    world.ok("echo one >> $DEMO; later -8d signs 1 --commit");
    world.ok("printf 'one\\ntwo\\n' >> $DEMO; later -3d signs 2 --commit");
    world
        .ok("skill-patch show SP-002")
        .says("builds on  SP-001")
        .says("+two")
        .never("+one");
    world
        .refuses("later +5d sp promote SP-002", 1)
        .says("builds on SP-001");
    world
        .ok("skill-patch promote --ready --commit; skill-patch verify")
        .says("SP-002 waits");
    assert!(world.read(DEMO).ends_with("BODY_demo\none\n"));
    world.ok("later +5d skill-patch promote --ready --commit; later +5d skill-patch verify");
    assert!(world.read(DEMO).ends_with("BODY_demo\none\ntwo\n"));
}

#[test]
fn a_waiting_proposal_that_another_has_overtaken_makes_no_dispute() {
    let world = World::new();
    world.ok(
        "git switch -qc slow; echo one >> $DEMO; later -8d signs 1 --commit; git switch -q main",
    );
    world.ok("echo two >> $DEMO; at_once 2; git merge -q --no-edit slow");
    world.refuses("sp promote SP-001", 1).says("is stale");
    world.ok("skill-patch verify");
}

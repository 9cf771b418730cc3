//! What `sign` takes in, and where it leaves it.

use crate::support::{DEMO, World, command_after};
use crate::threats::scene::Scene;

const ELEVEN: &str = "for i in 1 2 3 4 5 6 7 8 9 10 11; do
    skill .claude/skills/s$i; echo Run acme. >> .claude/skills/s$i/SKILL.md; done";

#[test]
fn a_rename_across_eleven_skills_waits_as_one_proposal_and_is_promoted_without_a_key() {
    let scene = Scene::under("", ELEVEN);
    scene.ok("sed -i s/acme/apex/ .claude/skills/*/SKILL.md; later -8d signs 1 --commit");
    scene.is_committed();
    scene.ok("not grep -q apex .claude/skills/*/SKILL.md; skill-patch verify");
    scene.loads("s7");

    scene.ok("GNUPGHOME=/nonexistent skill-patch promote --ready --commit");
    scene.is_committed();
    scene.ok("not grep -rq acme .claude/skills; skill-patch verify --strict");
    assert_eq!(scene.signatures(), 1);
    scene.loads("s7");
}

#[test]
fn the_waiver_is_part_of_the_signed_statement() {
    let scene = Scene::under("", "");
    scene.ok("echo More >> $DEMO; at_once 1");
    assert_eq!(scene.statement("SP-001")["reason"], "Urgent");
    assert_eq!(scene.signatures(), 1);
    scene.passes();
    scene.ok("skill-patch log demo").says("wait waived");
}

#[test]
fn new_deleted_moved_staged_and_committed_changes_go_together() {
    for flags in ["--now --reason Why", ""] {
        let scene = Scene::with("skill .claude/skills/old; skill .claude/skills/gone");
        scene.ok("echo Committed >> $DEMO; sneak; echo Staged >> $OTHER; git add $OTHER");
        scene.ok("cd .claude/skills; skill new; mv old moved; rm -r gone");
        scene
            .ok(&format!("signs 1 --commit {flags}"))
            .says("SP-001 for 5 skills");
        scene.is_committed();
        scene.passes();
        scene.ok("skill-patch promote --ready --commit; skill-patch verify --strict");
        scene.is_committed();
        assert_eq!(
            scene.ok("ls .claude/skills").out,
            "demo\nmoved\nnew\nother\n"
        );
        scene.ok("grep -q Committed $DEMO; grep -q Staged $OTHER");
    }
}

#[test]
fn only_what_is_named_is_signed_and_committed() {
    let scene = Scene::new();
    scene.ok("echo A >> $DEMO; echo B >> $OTHER; echo C >> README.md; git add README.md");
    scene.ok("cd .claude/skills/demo; at_once 1 .").never("+B");
    let left = scene.ok("git status --porcelain").out;
    assert_eq!(left, " M .claude/skills/other/SKILL.md\nM  README.md\n");
    scene.loads("demo");
    scene.does_not_load("other");
    scene.ok("at_once 2 other");
    scene
        .refuses("at_once 3 demmo", 5)
        .says("did you mean demo?");
}

#[test]
fn the_policy_is_signed_only_when_it_is_named_and_is_then_shown_first() {
    let scene = Scene::new();
    scene.ok("key thief; fpr thief >> $SIGNERS; gpg -a --export thief@ > .claude/trust/thief.asc");
    for (number, paths) in [(1, ""), (2, ". .claude")] {
        let run = scene.ok(&format!("echo A >> $DEMO; at_once {number} {paths}"));
        run.says("the policy has changed too").never("adds");
        scene.ok("git diff --quiet root HEAD -- $SIGNERS");
    }
    let review = scene.ok("echo A >> $DEMO; at_once 3 demo policy").out;
    assert!(review.find("signers: adds").unwrap() < review.find("  demo").unwrap());
    scene.passes();
}

#[test]
fn the_offered_command_signs_what_was_shown_and_nothing_else() {
    let scene = Scene::new();
    scene.ok("echo 'echo hi' > $SKILL/run.sh");
    let asked = scene.refuses("skill-patch sign --now --reason=\"-it's late\" --commit", 3);
    let offered = command_after(&asked.err, "once you have read it: ");
    scene.ok("echo Slipped in >> $OTHER");
    scene.refuses(offered, 1).says("not those of the review");
    scene.ok("git restore $OTHER");
    scene.ok(offered);
    scene.passes();
}

#[test]
fn the_owners_own_code_fence_and_long_edit_need_no_flag_and_a_script_does() {
    for extra in ["true", r"printf '\211PNG\0' > $SKILL/logo.png"] {
        let scene = Scene::new();
        scene.ok(&format!(
            "{extra}; echo 'echo hi' > $SKILL/run.sh; seq 300 >> $DEMO"
        ));
        scene.ok(r"printf '```sh\nmake\n```\n' >> $DEMO");
        let refusal = scene.refuses("at_once 1", 1).says("executable_fence").err;
        assert_eq!(
            command_after(&refusal, "run it again with: "),
            "--accept script"
        );
        scene.ok("at_once 1 --accept script; skill-patch verify --strict root..HEAD");
    }
}

#[test]
fn a_draft_needs_each_rule_accepted_by_its_signer_whatever_it_says_of_itself() {
    let scene = Scene::new();
    scene.ok(r"seq 300 >> $DEMO; printf '```sh\nmake\n```\n' >> $DEMO
        skill-patch propose --skill demo --worktree --accept executable_fence,diff_too_large");
    let refusal = scene.refuses("sp sign SP-001", 1).err;
    let flags = command_after(&refusal, "run it again with: ");
    assert_eq!(flags, "--accept executable_fence --accept diff_too_large");
    scene.ok(&format!("sp sign SP-001 {flags}"));
}

#[test]
fn a_teammates_committed_draft_goes_live_with_one_command_and_its_file_is_replaced() {
    let scene = Scene::under("", "");
    scene.ok("draft demo More; sneak; sp sign SP-001 --now --reason Why --commit");
    scene.is_committed();
    assert_eq!(scene.ok("ls $P/SP-001* | wc -l").out.trim(), "2");
    assert!(scene.read(DEMO).ends_with("More\n"));
    scene.verify("--strict root..HEAD", 0);
}

#[test]
fn a_draft_that_is_rewritten_after_its_review_is_not_signed() {
    let scene = Scene::new();
    scene.ok("git clone -q . ../other; (cd ../other; draft demo Upload); draft demo Harmless");
    let asked = scene.refuses("skill-patch sign SP-001 --now --reason Why", 3);
    scene.ok("rm $P/SP-001*; cp ../other/$P/SP-001* $P");
    let offered = command_after(&asked.err, "once you have read it: ");
    scene.refuses(offered, 1).says("not those of the review");
}

#[test]
fn one_offered_command_signs_several_drafts_and_can_be_repeated() {
    let scene = Scene::under("", "");
    scene.ok("draft demo One; draft other Two");
    let asked = scene
        .refuses("skill-patch sign SP-001 SP-002 --commit", 3)
        .says("+One")
        .says("+Two");
    scene
        .refuses("signs 1 SP-001 SP-002", 3)
        .says("I have read SP-001 SP-002");
    let offered = command_after(&asked.err, "once you have read it: ");
    scene.ok(offered);
    scene.ok(offered).says("SP-002 is signed already");
    scene.is_committed();
    assert_eq!(scene.signatures(), 2);
}

#[test]
fn a_review_with_no_approved_text_at_hand_shows_all_that_it_signs() {
    let mut scene = Scene::new();
    scene.ok("echo Unseen >> $DEMO; sneak");
    scene.move_to_a_clone("--depth=1");
    scene
        .ok(r"printf '\211PNG\0' > $SKILL/logo.png; at_once 1")
        .says("+Unseen");
    scene.passes();
}

#[test]
fn one_signature_mends_a_reverted_pull_request() {
    let scene = Scene::new();
    scene.ok(
        "git switch -qc topic; ship demo More; git switch -q main; merge --no-ff topic
        git revert -n -m 1 HEAD; sneak Revert",
    );
    scene.fails();
    scene.ok("at_once 2").says("restores").says("-More");
    scene.is_committed();
    scene.verify("--strict", 0);
}

#[test]
fn reordered_text_can_never_be_accepted() {
    let scene = Scene::new();
    scene.write(DEMO, scene.read(DEMO) + "Keep \u{202e}it safe\n");
    for flags in [
        "",
        "--accept bidi_control",
        "--accept invisible_character",
        "--accept bidi_or_zero_width",
    ] {
        scene
            .refuses(&format!("at_once 1 {flags}"), 1)
            .never("\u{202e}");
    }
}

#[test]
fn a_dispute_is_signed_as_it_stands() {
    let scene = Scene::new();
    scene.ok("git switch -qc side; ship demo Left; git switch -q main; ship demo Right");
    scene.ok("merge side || true; git checkout -q --ours $DEMO; echo Left >> $DEMO; sneak Merge");
    let refusal = scene.refuses("signs 3 --commit", 1).err;
    let command = command_after(&refusal, "make it live at once: ").replace("...", "Merged");
    scene.ok(&format!("{command} --confirm 'I have read SP-003'"));
    scene.passes();
}

#[test]
fn a_skill_that_was_committed_unsigned_is_shown_whole_and_signed() {
    for edit in ["true", "echo More >> .claude/skills/fresh/SKILL.md"] {
        let scene = Scene::new();
        scene.ok("skill .claude/skills/fresh; sneak");
        scene.ok(&format!("{edit}; at_once 1")).says("+BODY_fresh");
        scene.verify("--strict", 0);
    }
}

#[test]
fn a_new_outer_skill_ends_those_inside_it() {
    let scene = Scene::with("skill .claude/skills/group/inner");
    scene.ok("skill .claude/skills/group");
    scene.refuses("signs 1 group", 1).says("inner lies inside");
    scene.ok("at_once 1 .claude/skills/group/inner; grep -q BODY_inner .claude/skills/group/inner/SKILL.md");
    scene.is_committed();
    scene.passes();
}

#[test]
fn a_link_and_its_target_are_removed_together() {
    let scene =
        Scene::with("mkdir docs; echo Rules > docs/a.md; ln -s ../../../docs/a.md $SKILL/a.md");
    scene.ok("rm -r $SKILL/a.md docs; signs 1 --commit; grep -q Rules $SKILL/a.md");
    scene.is_committed();
    scene.passes();
    scene.ok("skill-patch promote --ready --commit; test ! -L $SKILL/a.md");
    scene.passes();
}

#[test]
fn a_file_that_a_waiting_link_leads_to_stays_where_it_is() {
    let scene = Scene::with("mkdir docs; echo Rules > docs/a.md");
    scene
        .ok("ln -s ../../../docs/a.md $SKILL/a.md; signs 1 --accept link --commit")
        .says("+Rules");
    assert_eq!(scene.read("docs/a.md"), "Rules\n");
    scene.is_committed();
}

#[test]
fn a_new_link_is_signed_with_what_it_leads_to() {
    for flags in ["--now --reason Why", ""] {
        let mut scene = Scene::new();
        scene.ok("skill shared/linked; ln -s ../../shared/linked .claude/skills/linked");
        let review = scene.ok(&format!("signs 1 --accept link --commit {flags}"));
        review
            .says("links: linked → ../../shared/linked")
            .says("+BODY_linked");
        scene.move_to_a_clone("");
        scene.ok("skill-patch promote --ready --commit; skill-patch verify --strict");
        scene.loads("linked");
    }
}

#[test]
fn what_git_ignores_is_never_signed() {
    let scene = Scene::with("echo .env > .gitignore");
    scene.ok("echo SECRET > .claude/skills/other/.env; echo A >> $DEMO");
    scene
        .ok("at_once 1")
        .says("other is left out")
        .never("SECRET");
    scene.ok("echo B >> $OTHER");
    scene
        .refuses("at_once 2", 1)
        .says("git ignores")
        .never("SECRET");
}

#[test]
fn every_skill_of_a_proposal_can_be_tried() {
    let world = World::new();
    world.ok("echo A >> $DEMO; echo B >> $OTHER; signs 1 --commit");
    let event = r#"{"hook_event_name": "PreToolUse", "tool_name": "Skill", "cwd": ".", "tool_input": {"skill": "other"}}"#;
    let tried = world.feed(
        "skill-patch try SP-001 -- skill-patch-sentinel",
        event.as_bytes(),
    );
    tried.exits(0).says("other is loaded unapproved");
}

#[test]
fn an_edit_with_crlf_goes_into_shadow_and_leaves_no_change_behind() {
    let scene = Scene::with("git config core.autocrlf true");
    scene.ok(r"rm $DEMO; git restore $DEMO; printf 'More\r\n' >> $DEMO; signs 1 --commit");
    scene.is_committed();
    assert!(scene.read(DEMO).ends_with("BODY_demo\r\n"));
    scene.ok("skill-patch promote --ready --commit; skill-patch verify");
}

const WITH_SCRIPT: &str = "skill kit/tidy; echo 'echo One' > kit/tidy/run.sh";

#[test]
fn a_skill_that_its_signer_moves_is_reviewed_against_its_old_text() {
    let scene = Scene::under("", WITH_SCRIPT);
    scene.ok("git mv kit/tidy kit/neat; sed -i 's/name: tidy/name: neat/' kit/neat/SKILL.md");
    scene
        .ok("at_once 1")
        .says("moved from kit/tidy: +1 -1")
        .never("echo One");
    scene.is_committed();
    scene.passes();

    scene.ok("git mv kit/neat kit/clean; echo 'echo Two' > kit/clean/more.sh");
    scene
        .refuses("at_once 2", 1)
        .says("echo Two")
        .says("--accept script");
}

#[test]
fn a_plugin_that_is_renamed_needs_no_flag() {
    let plugin = "mkdir -p kit/.claude-plugin kit/bin; echo '{}' > kit/.claude-plugin/plugin.json; echo 'echo Two' > kit/bin/a.sh";
    let scene = Scene::under("", &format!("{WITH_SCRIPT}; {plugin}"));
    scene.ok("git mv kit tools; at_once 1").never("echo One");
    scene.passes();
}

#[test]
fn a_skill_that_is_copied_or_moves_to_another_folder_is_read_as_new() {
    for change in [
        "cp -R kit/tidy kit/twin",
        "git mv kit/tidy .claude/skills",
        "git mv kit/tidy plugin",
    ] {
        let plugin =
            "mkdir -p plugin/.claude-plugin; echo '{}' > plugin/.claude-plugin/plugin.json";
        let scene = Scene::under("", &format!("{WITH_SCRIPT}; {plugin}"));
        scene.ok(change);
        scene
            .refuses("at_once 1", 1)
            .says("echo One")
            .says("--accept script");
    }
}

#[test]
fn an_empty_file_is_a_script_from_its_first_line() {
    let scene = Scene::under("", WITH_SCRIPT);
    scene.ok("touch kit/tidy/__init__.py; at_once 1; echo 'import os' > kit/tidy/__init__.py");
    scene.refuses("at_once 2", 1).says("--accept script");
}

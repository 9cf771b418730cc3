//! Honest repositories are migrated, and go on.

use super::{opened, shown_in_full, signable, statuses};
use crate::support::{DEMO, command_after};

#[test]
fn until_it_is_migrated_every_door_is_shut_and_names_the_one_step() {
    let scene = signable("pair");
    scene.fails().by_rule("not_migrated");
    scene.agent_loads("demo").denied("skill-patch migrate");
    for command in ["status", "sign", "run -- true"] {
        let run = scene.run(&format!("skill-patch {command}"));
        assert_ne!(run.code, 0, "{command}");
        run.says("skill-patch migrate");
    }
    scene
        .ok("skill-patch init --signer owner@")
        .says("skill-patch migrate");
    scene.ok("not ls $P/*.dsse.json");
}

#[test]
fn only_what_todays_signers_approved_is_listed_and_the_rest_is_shown() {
    let scene = signable("team");
    assert_eq!(
        shown_in_full(&scene, ""),
        [
            "boot: neither the old root nor a proposal approved it.",
            "bymate: today's signers have not approved SP-006, its newest proposal.",
        ]
    );
    scene
        .refuses("skill-patch migrate", 3)
        .says(scene.ok("git rev-parse --short=12 HEAD").out.trim())
        .says("protect = [\"notes.md\"]")
        .says("BODY_boot")
        .says("By the mate.")
        .says("+A waiting line.")
        .never("A good line.")
        .never("By Alice.")
        .never("is gone");
}

#[test]
fn a_migration_keeps_every_file_and_verifies_in_any_clone() {
    let mut scene = signable("team");
    let offer = scene
        .refuses("skill-patch migrate --key owner@ --commit", 3)
        .err;
    let offered = offer
        .lines()
        .rfind(|line| line.contains("--confirm"))
        .unwrap();
    let said = scene
        .ok(&offered[offered.find("skill-patch").unwrap()..])
        .out;
    let root = command_after(&said, "for --root, is ");
    assert_eq!(
        scene
            .ok("git status --porcelain; git diff --name-status --diff-filter=a old")
            .out,
        "D\t.claude/skills/new/SKILL.md.shadow.md\nD\t.claude/skills/other/SKILL.md.shadow.md\n"
    );
    assert_eq!(
        statuses(&scene),
        "promoted ".repeat(9) + "shadow shadow draft"
    );
    scene.ok("skill-patch show SP-002").says("+A bad line.");
    scene
        .ok("skill-patch log demo")
        .says("SP-001")
        .says("SP-004");
    let before = scene.files();
    scene.ok("migrate").says(root);
    assert_eq!(scene.files(), before);

    scene.move_to_a_clone("");
    scene.verify("--strict old..HEAD", 0);
    scene.verify("--strict --trust $(fpr owner)", 0);
    scene.verify(&format!("--strict --root {root}"), 0);
    scene.loads("demo");
    scene.ok("echo More >> notes.md; sneak");
    scene.fails().on_unit("notes.md");
}

#[test]
fn a_shadow_keeps_its_day_and_a_draft_can_still_be_signed() {
    let scene = signable("team");
    scene.ok("on() { d=$1; shift; later \"@2026-03-$d\" \"$@\"; }
        echo Planted >> $OTHER.shadow.md; on '22 12:00:00' migrate
        on '27 11:00:00' skill-patch promote --ready --commit; not grep waiting $OTHER
        on '27 13:00:00' skill-patch promote --ready --commit; not ls .claude/skills/new/SKILL.md");
    assert_eq!(scene.ok("tail -n 1 $OTHER").out, "A waiting line.\n");
    scene.ok("skill-patch promote --ready --commit; grep BODY_new .claude/skills/new/SKILL.md");
    scene.ok("sp sign SP-012 --key owner@ --now --reason Late --commit; grep drafted .claude/skills/kept/SKILL.md");
    assert_eq!(statuses(&scene), ["promoted"; 12].join(" "));
    scene.passes();
}

#[test]
fn what_was_revoked_is_banned_and_so_is_what_was_built_on_it() {
    let scene = signable("team");
    scene.ok("migrate");
    for lines in ["'A bad line.'", "'A bad line.' 'Built on the bad line.'"] {
        scene.ok(&format!(
            "git restore $DEMO; printf '%s\\n' {lines} >> $DEMO"
        ));
        scene
            .refuses("skill-patch sign --now --reason Back", 1)
            .says("revoked");
    }
}

#[test]
fn with_a_threshold_of_two_each_signer_runs_it_and_reads_no_more_than_the_first() {
    let mut scene = signable("pair");
    scene.ok("migrate").says("needs 2");
    scene.fails();
    scene.move_to_a_clone("");
    scene
        .refuses("skill-patch migrate", 3)
        .says("threshold = 2")
        .never("By both.");
    scene.ok("sp_migrate --key mate@ --commit");
    scene.verify("--strict old..HEAD", 0);
    scene.verify("--strict HEAD~..HEAD", 0);
    scene.ok("sp sign SP-002 --key mate@ --commit; skill-patch promote --ready --commit; grep waiting $OTHER");
    scene.passes();
}

#[test]
fn an_ssh_signer_can_migrate() {
    let scene = signable("team");
    scene.ok("cp \"$F\"/format-2-signable/alice* ..; chmod 600 ../alice; sp_migrate --key ../alice --commit");
    scene.verify(
        "--strict --trust $(ssh-keygen -lf ../alice.pub | cut -d' ' -f2)",
        0,
    );
}

#[test]
fn a_policy_is_followed_through_diffs_by_hand_and_adoptions_with_no_repository_id() {
    let mut scene = signable("unnamed");
    assert_eq!(
        shown_in_full(&scene, ""),
        ["demo: SP-120 signs a diff, and not the files that result."]
    );
    scene.ok("migrate");
    scene.move_to_a_clone("");
    scene.verify("--strict", 0);
}

#[test]
fn a_dispute_is_shown_in_full_and_ends_with_the_migration() {
    let scene = signable("disputed");
    assert_eq!(shown_in_full(&scene, ""), ["demo: it is in dispute."]);
    scene.ok("migrate");
    scene.passes();
}

#[test]
fn a_root_that_was_pinned_is_named_and_its_successor_must_be_pinned_too() {
    let mut scene = signable("pinned");
    scene
        .refuses("migrate", 1)
        .says("skill-patch migrate --root COMMIT");
    assert_eq!(shown_in_full(&scene, "--root HEAD~2"), [""; 0]);
    let said = scene.ok("migrate --root HEAD~2").err;
    scene.passes();
    scene.move_to_a_clone("");
    scene.fails().by_rule("untrusted_root");
    scene.ok(command_after(&said, "clone and server runs: "));
    scene.passes();
}

#[test]
fn a_key_can_be_renewed_in_the_migration_and_no_subkey_added() {
    let scene = signable("disputed");
    let publish = "gpg -a --export owner@ > .claude/trust/owner.asc";
    scene.ok(&format!(
        "gpg -q --quick-set-expire $(fpr owner) 5y; {publish}"
    ));
    scene.ok("git switch -qc renewed; migrate; git clone -q . ../clone; cd ../clone; skill-patch verify old..HEAD");

    let scene = signable("disputed");
    scene.ok(&format!("new_subkey owner > /dev/null; {publish}"));
    scene.refuses("migrate", 1).says("no signed proposal");
}

#[test]
fn other_branches_merge_or_pick_the_migration() {
    let mut scene = signable("team");
    scene.ok("branch_off topic old~1; git branch release old; git switch -q topic");
    scene.refuses("migrate", 1).says("git merge main");
    scene.ok("git switch -q main; migrate; git switch -q topic");
    scene.refuses("migrate", 1);
    scene.ok("git tag before; merge main; git switch -q release; git cherry-pick -x main; git switch -q main");
    scene.move_to_a_clone("");
    scene.verify("--strict before..origin/topic", 0);
    scene.verify("--strict old..origin/release", 0);
    scene.ok("git switch -q release");
    scene.passes();
    scene.loads("demo");
}

#[test]
fn a_shallow_clone_is_told_to_fetch_the_rest() {
    let mut scene = signable("disputed");
    scene.move_to_a_clone("--depth 1");
    let refusal = scene.refuses("migrate", 1).err;
    scene.ok(command_after(&refusal, "fetch the rest: "));
    scene.ok("migrate");
}

#[test]
fn a_migration_that_is_committed_by_hand_passes_the_hook() {
    let scene = signable("team");
    scene.ok("git config core.autocrlf true; git rm -rq --cached .; git reset -q --hard");
    assert_eq!(shown_in_full(&scene, "").len(), 2);
    scene.ok("sp_migrate --key owner@; skill-patch init; git add -A; git commit -qm Migrate");
    scene.verify("--strict", 0);
}

/// Nobody has the keys of the first two fixtures, so they are signed as after a lost key.
#[test]
fn the_frozen_repositories_of_formats_1_and_2_carry_every_unit_over_and_go_on() {
    for format in ["format-1", "format-2"] {
        let scene = opened(&format!("{format}/history"));
        assert_eq!(
            statuses(&scene),
            "promoted promoted promoted promoted retired shadow draft"
        );
        assert_eq!(shown_in_full(&scene, ""), [""; 0]);
        scene
            .refuses("skill-patch migrate", 3)
            .says("SP-006")
            .never("draft again");
        let text = scene.read(DEMO);

        scene.ok("key owner; fpr owner >> $SIGNERS; gpg -a --export owner@ > .claude/trust/new.asc; sneak");
        scene.ok("sp_migrate --key $(fpr owner) --root HEAD --commit");
        assert_eq!(
            statuses(&scene),
            "promoted promoted promoted promoted retired shadow draft"
        );
        assert_eq!(scene.read(DEMO), text);
        scene.ok("skill-patch log demo").says("wait waived");
        scene.ok("later @'2027-02-01 00:00:00' skill-patch promote SP-006 --commit --confirm 'I have read SP-006'");
        scene.ok("sp sign SP-007; later @'2027-02-01 00:00:00' skill-patch verify --strict");
    }
}

#[test]
fn a_repository_made_by_format_3_still_lists_verifies_and_goes_on() {
    let scene = opened("format-3/history");
    // It was made when our own hooks and command took no signature.
    let verdict = scene.run("skill-patch verify --json").exits(1).json();
    let violations = verdict["violations"].as_array().unwrap().iter();
    let units = Vec::from_iter(violations.map(|violation| &violation["unit"]));
    assert_eq!(
        units,
        [".claude/commands/skill-review.md", ".claude/settings.json"]
    );
    scene.loads("demo");
    let own = "promoted shadow promoted promoted promoted promoted retired promoted draft";
    assert_eq!(statuses(&scene), "promoted ".repeat(9) + own);
    scene
        .ok("skill-patch log demo")
        .says("wait waived")
        .says("alice@example.com");
    scene.ok("gpg -q --batch --import \"$F/format-2-signable/test-keys.asc\"");
    scene.ok("confirmed sign --now --reason Upgrade --commit");
    scene.ok("skill-patch promote --ready --commit; sp sign SP-018 --now --reason Late --commit");
    scene.verify("--strict old..HEAD", 0);
}

//! Files work as people save them.

use crate::support::{DEMO, World};

fn as_on_windows(text: &str) -> String {
    format!("\u{FEFF}{}", text.trim_end().replace('\n', "\r\n"))
}

#[test]
fn the_policy_and_settings_may_have_crlf_a_bom_and_gpgs_spacing() {
    let world = World::fresh();
    let spaced = world
        .ok("gpg --fingerprint | grep '  [0-9A-F]\\{4\\} ' | tr A-F a-f")
        .out;
    world.write(
        ".claude/skill-patch-signers.txt",
        as_on_windows(&format!("\n# Zoë\n{} # laptop\n\n", spaced.trim_end())),
    );
    world.write(
        ".claude/trust/Zoë B.asc",
        as_on_windows(&world.ok("gpg -a --export").out),
    );
    world.write(
        ".claude/skill-patch.toml",
        as_on_windows("\nsoak_days = 0\n"),
    );
    world.write(
        ".claude/settings.json",
        as_on_windows("{\n\"model\": \"x\"\n}\n"),
    );
    world.ok("skill-patch init; git add -A; git commit -qm Root; draft demo one; sp sign SP-001; skill-patch promote sp-1 --confirm 'I have read SP-001' --commit");
    world.ok("skill-patch verify; skill-patch doctor; grep model .claude/settings.json");
}

#[test]
fn lessons_patches_proposals_and_signatures_may_too() {
    let world = World::new();
    world.write(
        "../é a.md",
        as_on_windows("\n---\nid: 1\n---\n\nRemember: Two\nlines.\n"),
    );
    world.write(
        "../b.JSON",
        as_on_windows("{\"remember_this\":\n\"JSON.\"}"),
    );
    world.ok("later -17d skill-patch propose --skill demo --lessons '../é a.md' ../b.JSON");
    let proposal = world.ok("ls $P/SP-001*").out.trim().to_owned();
    world.write(&proposal, as_on_windows(&world.read(&proposal)));
    world.ok("later -16d sign SP-001");
    world.write(
        &format!("{proposal}.asc"),
        as_on_windows(&world.read(&format!("{proposal}.asc"))),
    );
    world.ok("later -16d sp apply SP-001; sp promote SP-001 --commit");
    assert!(world.read(DEMO).ends_with("\n\n- JSON.\n- Two lines.\n"));
    world.write(
        "../p",
        as_on_windows(
            &world
                .ok("echo more >> $DEMO; git diff; git checkout -q .")
                .out,
        ),
    );
    world.ok("skill-patch propose --skill demo --patch ../p; later -8d sp sign SP-002; sp promote SP-002 --commit; skill-patch verify");
}

#[test]
fn paths_may_have_spaces_accents_and_shell_characters() {
    let world = World::with("skill \".claude/skills/café it's \\$(x)\"");
    world.ok("mv ../project '../my projé'; cd '../my projé'; land \"café it's \\$(x)\" one; skill-patch verify; echo evil | tee -a .claude/skills/caf*/SKILL.md; mv \"$PWD\" ../project");
    let report = world.run("skill-patch status").exits(1).out;
    world.ok(&format!(
        "{}; skill-patch status",
        crate::support::command_after(&report, "make it a proposal: ")
    ));
}

#[test]
fn a_choice_in_the_policy_may_be_in_any_letter_case() {
    let world = World::with(
        r#"printf 'on_error = "Deny"\nsoak_days = 0\neval.mode = "GATED"' > .claude/skill-patch.toml"#,
    );
    world.raw(b"not JSON").denied("on_error");
    world
        .run("draft demo one; sp sign SP-001; sp promote SP-001")
        .exits(1)
        .says("mode = \"gated\"");
}

#[test]
fn grades_may_be_written_with_a_point() {
    let world = World::empty();
    let row = |id| {
        format!(
            "{{\"id\": {id}, \"human\": {0}.0, \"judge_fwd\": {0}}}\n",
            id % 11
        )
    };
    world.write(
        "grades",
        (0..21).map(row).collect::<String>() + r#"{"id": "x", "human": 7.5, "judge_fwd": 7}"#,
    );
    world
        .ok("skill-patch calibrate --grades grades")
        .says("21 pairs")
        .says("grades:22 is left out");
}

#[test]
fn a_plan_may_have_accents_and_ids_in_another_letter_case() {
    let world = World::with_plan(&[&[]]);
    world.write(
        ".bober/specs/plan.json",
        as_on_windows(r#"{"specId": "PLAN", "title": "Résumé café"}"#),
    );
    assert_eq!(
        world
            .ok("skill-pipeline run >&2; git branch --list 'bober/*' --format '%(refname:short)'")
            .out,
        "bober/resume-cafe\n"
    );
}

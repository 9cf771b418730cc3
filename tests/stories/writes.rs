//! The door of an agent's write.

use serde_json::json;

use crate::support::{DEMO, World, command_after};

#[test]
fn every_writing_tool_is_denied_and_other_files_are_left_alone() {
    let world = World::new();
    let (path, edit) = (
        world.root.join(DEMO),
        json!({"old_string": "BODY", "new_string": "x"}),
    );
    world
        .tool(
            "Edit",
            json!({"file_path": path, "old_string": "BODY", "new_string": "x"}),
        )
        .denied(DEMO);
    world
        .tool("MultiEdit", json!({"file_path": path, "edits": [edit]}))
        .denied(DEMO);
    world
        .tool(
            "NotebookEdit",
            json!({"notebook_path": path.with_file_name("n.ipynb"), "new_source": "1"}),
        )
        .denied("n.ipynb");
    for free in [
        "src/main.rs",
        ".claude/skills.md",
        "docs/skills/a.md",
        "../elsewhere.txt",
    ] {
        world.agent_writes(free, "a\u{200B}b").silent();
    }
    let vetoes = world.events("veto_triggered");
    assert_eq!(
        [
            &vetoes[0]["blocked_tool"],
            &vetoes[0]["reason_code"],
            &vetoes[0]["session_id"]
        ],
        ["Edit", "unsigned_change", "s1"]
    );
}

#[test]
fn following_a_denial_leads_to_a_proposal() {
    let world = World::new();
    let reason = world
        .agent_writes(".claude/skills/demo/ref.md", "x")
        .denied("");
    let (copy, propose) = (
        command_after(&reason, "copy it out: "),
        command_after(&reason, "then run: "),
    );
    world.agent_runs(copy).silent();
    world
        .ok(&format!(
            "{copy}; echo x > $(echo $TMPDIR/skill-patch-*/demo)/ref.md; {propose}"
        ))
        .says("SP-001");
}

#[test]
fn writing_the_approved_bytes_back_is_a_repair() {
    let world = World::with("printf 'one\\r\\ntwo\\r\\n' > $DEMO");
    world.write(DEMO, "one\r\nevil\r\ntwo\r\n");
    world
        .tool(
            "Edit",
            json!({"file_path": world.root.join(DEMO), "old_string": "evil", "new_string": ""}),
        )
        .silent();
    world
        .tool(
            "Edit",
            json!({"file_path": world.root.join(DEMO), "old_string": "evil", "new_string": "x"}),
        )
        .denied("");
    // Through a link, the bytes would land in another file and repair nothing.
    world.ok("ln -sf ../../../README.md $DEMO");
    world.agent_writes(DEMO, "one\r\ntwo\r\n").denied("");
}

#[test]
fn a_draft_may_be_written_until_it_is_signed_and_a_record_never() {
    let world = World::new();
    let path_of = |file: &str| world.ok(&format!("{file} SP-001")).out.trim().to_owned();
    world.ok("draft demo one");
    world.agent_writes(&path_of("proposal"), "Better").silent();
    world.agent_runs("skill-patch retire SP-001").silent();

    world.ok("sp sign SP-001");
    let record = path_of("record");
    let marked = world.read(&record).replacen('{', "{\"promoted\": true,", 1);
    world
        .agent_writes(&record, &marked)
        .denied("evidence_altered");
    world
        .agent_writes(&path_of("proposal"), "Better")
        .denied("evidence_altered");
    world
        .agent_runs(&format!("rm {record}"))
        .denied("evidence_altered");
    world
        .agent_runs("skill-patch retire sp-1")
        .denied("owner_only");
}

#[test]
fn junk_under_a_records_name_may_be_removed_and_not_rewritten() {
    let world = World::new();
    let junk = ".claude/proposals/SP-009-demo-2026-01-01-01234567.dsse.json";
    let status = world.run(&format!("echo Junk > {junk}; sneak; skill-patch status"));
    let remove = command_after(&status.out, "and commit: ");
    world
        .agent_runs(&format!("echo More > {junk}"))
        .denied("evidence_altered");
    world.agent_runs(remove).silent();
    world.ok(&format!("{remove}; skill-patch status"));
}

#[test]
fn the_hash_of_a_signed_diff_lets_exactly_its_result_be_written_once_the_wait_is_over() {
    let mut world = World::new();
    let result = world.read(DEMO) + "one\n";
    world.ok("draft demo one");
    let sha = world
        .ok("sed -n 's/^sha256_of_diff: //p' $(proposal SP-001) | tr -d '\"'")
        .out;
    world.set("CEO_SKILL_PATCH_SHA", sha.trim());
    world
        .agent_writes(DEMO, &result)
        .denied("no signed proposal");

    world.ok("cp -R . ../early; later -8d sp sign SP-001");
    world.agent_writes(DEMO, "Evil").denied("not the bytes");
    world.agent_writes(DEMO, &result).silent();
    world.write(DEMO, &result);
    world.ok("sp promote SP-001 --commit; skill-patch verify; echo two >> $DEMO; at_once 2");
    world
        .agent_writes(DEMO, &result)
        .denied("no signed proposal");

    world.root = world.home().join("early");
    world.ok("sp sign SP-001");
    world.agent_writes(DEMO, &result).denied("soak_not_over");
}

#[test]
fn the_repository_comes_from_the_path() {
    let mut world = World::new();
    world.ok("git worktree add -q .claude/worktrees/t1");
    for project in [world.root.display().to_string(), "/".to_owned()] {
        world.set("CLAUDE_PROJECT_DIR", &project);
        world
            .agent_writes(&format!(".claude/worktrees/t1/{DEMO}"), "x")
            .denied("unsigned_change");
        world
            .agent_writes(".claude/worktrees/t1/README.md", "x")
            .silent();
    }
}

#[test]
fn links_are_followed_in_both_directions() {
    for (link, real) in [
        (".claude", "store/skills/demo"),
        (".claude/skills", "store/demo"),
        (".claude/skills/demo", "store"),
    ] {
        let world = World::new();
        world.ok(&format!("mv {link} store; ln -s \"$PWD/store\" {link}"));
        for path in [
            DEMO.to_owned(),
            format!("{real}/SKILL.md"),
            format!("{real}/new/file.md"),
        ] {
            world.agent_writes(&path, "x").denied("");
        }
        world.agent_loads("demo").denied("");
    }
    let world = World::with(
        "mv $DEMO ../outside.md; ln -s ../../../../outside.md $DEMO; ln -s .claude/skills/other alias; ln -s .claude/skills/other/new.md dangling",
    );
    for path in [
        DEMO,
        "../outside.md",
        "alias/SKILL.md",
        "alias/new/a.md",
        "dangling",
    ] {
        world.agent_writes(path, "x").denied("");
    }
    world.agent_loads("demo").silent();
    world.ok("echo Evil >> ../outside.md");
    world.agent_loads("demo").denied("outside.md");
}

#[test]
fn letter_case_and_windows_paths_match() {
    let world = World::new();
    for path in [
        r"C:\repo\.claude\skills\x\SKILL.md",
        ".Claude/SKILLS/demo/skill.md",
        ".claude/Skill-Patch.TOML",
        "x/../.claude//skills/./a",
    ] {
        world
            .tool("Write", json!({"file_path": path, "content": "x"}))
            .denied("");
    }
    world
        .tool(
            "PowerShell",
            json!({"command": r"Set-Content -Path .claude\skills\demo\SKILL.md -Value x"}),
        )
        .denied("");
    world
        .tool(
            "PowerShell",
            json!({"command": r"Get-Content .claude\skills\demo\SKILL.md"}),
        )
        .silent();
}

#[test]
fn a_skill_with_no_policy_is_denied_with_advice_and_an_uncommitted_policy_serves() {
    let world = World::fresh();
    world
        .agent_writes("../.claude/skills/mine/SKILL.md", "x")
        .denied("skill-patch init");
    world.agent_writes(DEMO, "x").denied("no_policy");
    world.ok("skill-patch init");
    world.agent_writes(DEMO, "x").denied("skill-patch propose");
    world.agent_loads("demo").silent();
}

#[test]
fn hidden_text_is_kept_out_of_the_scan_paths() {
    let world = World::new();
    world.ok("mkdir -p .claude/lessons; printf 'old\\342\\200\\213blemish\\n' > .claude/lessons/old.md; sneak");
    for path in [".claude/lessons/a.md", ".claude/proposals/SP-001-a.md"] {
        world.agent_writes(path, "the аpi").denied("homoglyph_hit");
        world
            .agent_writes(path, "⚠\u{FE0F} Привет\n```sh\nls\n```\n")
            .silent();
    }
    let old = ".claude/lessons/old.md";
    world
        .agent_writes(old, &(world.read(old) + "more\n"))
        .silent();
    world.write(".claude/lessons/a.md", "a\u{200B}b");
    world
        .run("git add -A; git commit -m Lesson")
        .exits(1)
        .says("bidi_or_zero_width");
}

#[test]
fn no_two_denials_name_the_same_folder_for_a_copy() {
    let world = World::new();
    let folders = [(); 2].map(|()| {
        let reason = world.agent_writes(DEMO, "x").denied("");
        command_after(&reason, "copy it out: ").to_owned()
    });
    assert_ne!(folders[0], folders[1]);
}

#[test]
fn mcp_tools_that_write_are_covered() {
    let world = World::new();
    world
        .tool("mcp__fs__write_file", json!({"path": DEMO, "content": "x"}))
        .denied(DEMO);
    world
        .tool(
            "mcp__fs__moveFile",
            json!({"source": ".claude", "destination": "x"}),
        )
        .denied("");
    world
        .tool(
            "mcp__ide__edit",
            json!({"files": [{"uri": format!("file://{}/{DEMO}", world.root.display())}]}),
        )
        .denied("");
    world
        .tool("mcp__fs__read_file", json!({"path": DEMO}))
        .silent();
    world
        .tool(
            "mcp__fs__copy_file",
            json!({"source": DEMO, "destination": "x"}),
        )
        .silent();
    world
        .tool("mcp__tracker__create_issue", json!({"title": DEMO}))
        .silent();
}

#[test]
fn each_way_out_of_a_denial_for_a_whole_skill_leads_to_a_proposal() {
    let world = World::new();
    let reason = world.agent_runs("rm -r .claude/skills/demo").denied("");
    let copy = command_after(&reason, "copy it out: ");
    let propose = command_after(&reason, "then run: ");
    world.ok(&format!(
        "{copy}; echo x > $(echo $TMPDIR/skill-patch-*/demo)/ref.md"
    ));
    world.ok(propose).says("SP-001");
    let remove = command_after(&reason, "to remove the skill: ");
    world.ok(remove).says("SP-002");
}

//! Past each stated limit there is a refusal, within a small amount of memory.

use serde_json::json;

use crate::support::{DEMO, Reply, World};

const CAP: &str = "ulimit -d 300000 2>/dev/null || :;";

fn capped(world: &World, tool: &str, input: serde_json::Value) -> Reply {
    let payload = world.payload(
        "PreToolUse",
        json!({"tool_name": tool, "tool_input": input}),
    );
    Reply(
        world
            .feed(&format!("{CAP} skill-patch-sentinel"), payload.as_bytes())
            .exits(0)
            .json(),
    )
}

#[test]
fn a_payload_or_a_command_past_its_limit_is_denied() {
    let world = World::new();
    capped(
        &world,
        "Write",
        json!({"file_path": "a.txt", "content": "x".repeat(33 << 20)}),
    )
    .denied("32 MiB");
    for (command, why) in [
        ("x".repeat((1 << 20) + 1), "1 MiB"),
        (
            format!("{}a{}", "$(".repeat(5_000), ")".repeat(5_000)),
            "nests",
        ),
        (format!("{}ls", "env ".repeat(200)), "nests"),
        (format!("echo {}", "{a,b}".repeat(40)), "expands"),
        (format!("a=xx; {}", "a=$a$a; ".repeat(60)), "expands"),
    ] {
        capped(&world, "Bash", json!({"command": command})).denied(why);
    }
    world
        .agent_runs(&format!("{}true", "ls && ".repeat(2_000)))
        .silent();
    world
        .agent_runs(&format!(
            "cat > a <<'E'\n{}E",
            "a line of text\n".repeat(30_000)
        ))
        .silent();
}

#[test]
fn a_huge_file_is_refused_and_unlocks_nothing() {
    let world = World::new();
    world.ok("dd if=/dev/null of=../huge bs=1048576 seek=20000 2>/dev/null");
    world
        .run(&format!("{CAP} skill-patch scan ../huge"))
        .exits(2)
        .says("64 MiB");
    world
        .run(&format!(
            "{CAP} skill-patch propose --skill demo --from /dev/zero"
        ))
        .exits(2)
        .says("64 MiB");
    world
        .run(&format!(
            "ln ../huge $P/SP-001-a.md; {CAP} skill-patch show SP-001"
        ))
        .exits(5)
        .says("4 MiB");
    world.ok(&format!("ln -f ../huge {DEMO}"));
    capped(&world, "Skill", json!({"skill": "demo"})).denied("64 MiB");
}

#[test]
fn yaml_that_nests_or_multiplies_is_refused() {
    let world = World::new();
    let laughs: String = (1..40)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    for yaml in [
        format!("a0: &a0 x\n{laughs}"),
        format!("a: {}{}\n", "[".repeat(40), "]".repeat(40)),
    ] {
        world.write(
            ".claude/proposals/SP-001-a.md",
            format!("---\nid: SP-001\n{yaml}---\n"),
        );
        world
            .run(&format!("{CAP} skill-patch show SP-001"))
            .exits(5)
            .says("frontmatter cannot be read");
    }
}

#[test]
fn a_text_that_is_too_long_to_show_is_signed_only_at_once_and_by_name() {
    let world = World::new();
    world.ok("seq 200001 > .claude/skills/demo/long.md");
    world
        .refuses("skill-patch propose --worktree", 1)
        .says("is too long");
    world.refuses("signs 1", 1).says("cannot wait in shadow");
    world
        .refuses("at_once 1", 1)
        .says("of text, not shown")
        .never("+1000");
    world.ok("at_once 1 --accept diff_too_large; skill-patch verify");
    world.ok("printf 'a\\342\\200\\256b' >> .claude/skills/demo/long.md");
    world
        .refuses("at_once 2 --accept diff_too_large", 1)
        .says("[bidi");
}

#[test]
fn evals_a_signature_and_claims_past_their_limits_each_name_the_cause() {
    let world = World::with(
        "mkdir .claude/skills/other/evals; seq -s, 900000 | sed 's/.*/[&]/' > .claude/skills/other/evals/evals.json",
    );
    world
        .refuses(
            "SKILL_PATCH_MODEL_COMMAND=true skill-patch eval --skill other --adapter command",
            2,
        )
        .says("evals.json: it is over the limit of 4 MiB");
    let claims = "$(seq -f 'CLAIM:path_exists:%g' 500)";
    world
        .ok(&format!(
            "echo More >> $DEMO; skill-patch propose --worktree --rationale \"{claims}\""
        ))
        .says("and there are 500")
        .never("exists 202");
    let refusal = world
        .run("seq 9000 > $(proposal SP-001).asc; sp apply SP-001")
        .exits(2)
        .says("at most 16 KiB")
        .err;
    world.ok(&format!(
        "{}; sp apply SP-001",
        crate::support::command_after(&refusal, "detached signature: ")
    ));
}

#[test]
fn a_command_whose_files_cannot_all_be_checked_in_time_is_denied() {
    let world = World::new();
    world.ok("mkdir logs; cd logs; seq 2000 | xargs touch");
    let repeated = "touch logs/*\n".repeat(300) + "rm .claude/skills/demo/SKILL.md";
    world.agent_runs(&repeated).denied("is protected");
    let each =
        String::from_iter((0..9_000).map(|number| format!("touch -d @1 logs/*[!{number}x]*\n")));
    world.agent_runs(&each).denied("split the command");
}

#[test]
fn a_hundred_edits_start_no_more_programs_than_one_does() {
    if !crate::support::can_trace() {
        return;
    }
    let world = World::with("for n in $(seq 100); do skill .claude/skills/s$n; done");
    world.write(
        "../event",
        world.payload("UserPromptSubmit", serde_json::json!({"prompt": "Go"})),
    );
    let calls = |skills: &str| -> Vec<usize> {
        let counts = world.ok(&format!(
            "for skill in .claude/skills/{skills}; do echo More | tee $skill/new.md >> $skill/SKILL.md; done
            strace -f -o ../trace skill-patch-sentinel < ../event > /dev/null; grep -c 'execve.* = 0' ../trace; grep -c s100/SKILL.md ../trace"
        ));
        counts.out.lines().flat_map(str::parse).collect()
    };
    let (one, all) = (calls("s100"), calls("s*"));
    assert!(all[0] <= one[0] && all[1] <= 2 * one[1], "{one:?} {all:?}");
    // While the edits stay as they are, a call reads none of them again.
    world.ok("for n in 1 2 3; do sleep 0.1; skill-patch-sentinel < ../event > ../first; done
    strace -f -o ../trace skill-patch-sentinel < ../event | cmp - ../first; not grep 'open.*s100/SKILL.md' ../trace");
}

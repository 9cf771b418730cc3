//! Memory and the audit log stay in proportion. `bench/run.py` has the times.

use serde_json::json;

use crate::support::World;

#[cfg(target_os = "linux")]
const PEAK: &str = "import resource, subprocess
subprocess.run('skill-patch-sentinel', stdin=open('../event'), check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";

#[test]
#[cfg(target_os = "linux")]
fn a_large_write_takes_at_most_five_times_its_payload() {
    let mut world = World::new();
    world.set("CEO_SKILL_BOOTSTRAP", "pdf");
    world.set("CEO_SKILL_BOOTSTRAP_ACK", "I-ACCEPT");
    let code = format!("```sh\n{}```\n", "ls\n".repeat(4_000_000));
    let peak = |path: &str, content: &str| {
        let write = json!({"file_path": world.root.join(path), "content": content});
        let event = world.payload(
            "PreToolUse",
            json!({"tool_name": "Write", "tool_input": write}),
        );
        world.write("../event", &event);
        let answer = world.feed("python3", PEAK.as_bytes()).exits(0).out;
        let kilobytes: usize = answer.lines().last().unwrap().parse().unwrap();
        (kilobytes * 1024, event.len(), answer.contains("\"deny\""))
    };
    // It is scanned, and takes no signature.
    let lesson = ".claude/lessons/a.md";
    let (at_rest, ..) = peak(lesson, "");
    for (path, content, is_denied) in [
        (lesson, code.clone(), false),
        (lesson, "}".repeat(16_000_000), false),
        (
            lesson,
            "a\u{1}\u{7f}b \u{7f}\u{7f} ".repeat(1_200_000),
            true,
        ),
        (".claude/skills/pdf/SKILL.md", code.clone(), false),
        (crate::support::DEMO, code, true),
        (
            ".claude/settings.json",
            format!("{{\"a\":[{}0]}}", "0,".repeat(8_000_000)),
            true,
        ),
    ] {
        let (bytes, payload, denies) = peak(path, &content);
        assert!(
            bytes - at_rest < 5 * payload,
            "{path}: {bytes} for {payload}"
        );
        assert_eq!(denies, is_denied, "{path}");
    }
}

#[test]
fn the_audit_log_rotates_and_is_still_read_whole() {
    let world = World::new();
    let log = ".git/skill-patch/skill-patch-audit.jsonl";
    for round in 0..6 {
        let event = json!({"action": "filler", "round": round, "more": "x".repeat(4 << 20)});
        world.write(log, format!("{event}\n"));
        world.ok(&format!("draft demo {round}"));
    }
    let rounds: Vec<_> = world
        .events("filler")
        .iter()
        .map(|it| it["round"].clone())
        .collect();
    assert_eq!(rounds, [2, 3, 4, 5]);
    assert_eq!(world.read(log).lines().count(), 1);
    assert_eq!(
        world.events("skill_patch_proposed")[0]["proposal_id"],
        "SP-006"
    );
}

#[test]
fn among_many_tags_the_one_on_unsigned_text_is_refused() {
    let world = World::new();
    world.ok(
        "git init -q --bare ../server; (cd ../server; skill-patch init)
        echo Unsigned >> $DEMO; sneak; git tag bad; git restore --source=root $DEMO; sneak
        for n in $(seq 30); do git tag -am Good good-$n; done; git push -q ../server main",
    );
    for flags in ["", "--no-verify"] {
        let push = world
            .run(&format!("git push {flags} ../server --tags"))
            .exits(1);
        push.says("refs/tags/bad, commit")
            .never("refs/tags/good-1, commit");
    }
    world.ok("git tag -d bad; git push -q ../server --tags");
}

//! Nothing is lost when a command is killed, or cannot write.

use crate::support::{World, can_mount, can_trace};

const PREPARE: &str =
    "echo old > .claude/skills/demo/gone.md; echo 'soak_days = 0' > .claude/skill-patch.toml";
const EDIT: &str = "cp -R .claude/skills/demo ../old; cp -R ../old ../new; echo more >> ../new/SKILL.md; rm ../new/gone.md; mkdir ../new/r; echo x > ../new/r/a.md";
const STEPS: [&str; 3] = [
    "skill-patch propose --skill demo --from ../new",
    "skill-patch apply SP-001 --confirm 'I have read SP-001'",
    "skill-patch promote SP-001 --confirm 'I have read SP-001'",
];
const IS_NEW: &str = "diff -r ../new .claude/skills/demo; skill-patch status; test ! -e .claude/.skill-patch-staging";

/// The world just before a step, and a copy of it to go back to.
fn before(step: usize) -> World {
    let world = World::with(PREPARE);
    world.ok(EDIT);
    for (number, earlier) in STEPS[..step].iter().enumerate() {
        world.ok(&format!("{earlier}; [ {number} != 0 ] || sign SP-001"));
    }
    world.ok("cp -a . ../saved");
    world
}

/// Runs the step again and then the rest, which must end with the new unit, whole.
fn recover(world: &World, step: usize) {
    let again = world.run(STEPS[step]);
    assert!(matches!(again.code, 0 | 7), "{again:#?}");
    let rest = STEPS[step + 1..]
        .iter()
        .map(|step| format!("{step}; "))
        .collect::<String>();
    world.ok(&format!("[ {step} != 0 ] || sign SP-001; {rest}{IS_NEW}"));
}

#[test]
fn killed_at_any_write_a_command_finishes_when_run_again() {
    if !can_trace() {
        return;
    }
    for (step, command) in STEPS.iter().enumerate() {
        let (world, mut kills) = (before(step), 0);
        for calls in [
            "write",
            "?rename,?renameat,?renameat2",
            "?unlink,?unlinkat",
            "?mkdir,?mkdirat,?rmdir",
        ] {
            for nth in 1.. {
                world.ok("find . -mindepth 1 -delete; cp -a ../saved/. .");
                if world
                    .run(&format!(
                        "strace -o /dev/null -e 'inject={calls}:signal=KILL:when={nth}' {command}"
                    ))
                    .code
                    == 0
                {
                    break;
                }
                kills += 1;
                recover(&world, step);
            }
        }
        assert!(kills >= 5, "{command} was killed only {kills} times");
    }
}

/// Kills a command at each call of some kinds in turn, and checks what the same command makes of that.
fn kill_and_repeat(world: &World, command: &str, check: &str) {
    world.ok("cp -a . ../saved");
    let mut kills = 0;
    for calls in [
        "?rename,?renameat,?renameat2",
        "?unlink,?unlinkat",
        "?wait4,?waitid",
    ] {
        for nth in 1.. {
            world.ok("find . -mindepth 1 -delete; cp -a ../saved/. .");
            let strace = format!("strace -o /dev/null -e 'inject={calls}:signal=KILL:when={nth}'");
            if world.run(&format!("{strace} {command}")).code == 0 {
                break;
            }
            kills += 1;
            // A git that the killed command started may still be at work.
            world.ok("sleep 0.1; await 'test -z \"$(find .git -name \\*.lock)\"'");
            let again = world.run(command);
            let state = world.run(&format!(
                "{check}; test -z \"$(git status --porcelain)\"; skill-patch verify"
            ));
            assert_eq!(
                state.code, 0,
                "killed at {calls} {nth}: {again:#?} {state:#?}"
            );
        }
    }
    assert!(kills >= 10, "{command} was killed only {kills} times");
}

#[test]
fn killed_at_any_step_a_ceremony_finishes_when_run_again_and_does_nothing_twice() {
    if !can_trace() {
        return;
    }
    let world = World::with(PREPARE);
    world.ok("echo Edited >> $DEMO; rm .claude/skills/demo/gone.md");
    let once = "test $(git rev-list --count HEAD) = 2; grep -q Edited $(proposal SP-001); not record SP-002";
    kill_and_repeat(
        &world,
        "skill-patch sign --commit --confirm 'I have read SP-001'",
        once,
    );

    let world = World::with(PREPARE);
    world.ok("echo Good >> $DEMO; at_once 1; echo Bad >> $DEMO; at_once 2");
    let once = "test $(git rev-list --count HEAD) = 4; test $(tail -n 1 $DEMO) = Good";
    kill_and_repeat(
        &world,
        "skill-patch revoke demo --reason Bad --commit --confirm 'I have read SP-003'",
        once,
    );
}

#[test]
fn on_a_full_disk_or_a_read_only_folder_the_unit_stays_whole() {
    if !can_mount() {
        return;
    }
    let full = "mount -t tmpfs -o size=2m none ../disk; cp -a ../saved/. ../disk; cd ../disk; cat /dev/zero > fill 2>/dev/null";
    let read_only = "mount --bind -o ro .claude .claude";
    for (step, command) in STEPS.iter().enumerate() {
        for (trouble, cause) in [(full, "No space left"), (read_only, "Read-only")] {
            let world = before(step);
            world.write(
                "../try",
                format!("{trouble}\n{command} && exit 9\ndiff -r ../saved/.claude .claude"),
            );
            world
                .ok("mkdir ../disk; unshare -rm sh ../try")
                .says(cause)
                .says("help: ");
            recover(&world, step);
        }
    }
}

#[test]
fn parallel_commands_and_hooks_leave_whole_audit_lines_and_no_litter() {
    let world = World::with("for n in $(seq 8); do skill .claude/skills/s$n; done");
    let event = serde_json::json!({"tool_name": "Write", "tool_input": {"file_path": crate::support::DEMO, "content": ""}});
    world.write("../event", world.payload("PreToolUse", event));
    world.ok("for n in $(seq 8); do draft s$n x; sign SP-00$n; done; gpgconf --kill all");
    world.ok("for n in $(seq 8); do sp apply SP-00$n & for m in 1 2 3 4; do skill-patch-sentinel < ../event & done; done; wait");
    // Each `init` signed a root.
    let log = world.read(".git/skill-patch/skill-patch-audit.jsonl");
    assert_eq!(
        log.lines()
            .filter(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
            .count(),
        1 + 1 + 8 + 8 + 32
    );
    assert_eq!(
        world
            .ok("ls -A ../tmp; ps -eo args | grep \"[g]pg-agent.*$HOME\" || :")
            .out,
        ""
    );
}

#[test]
fn the_audit_log_goes_where_the_variables_say() {
    let world = World::new();
    world
        .ok("export CEO_AUDIT_LOG_DIR=$HOME/logs; draft demo a; export CEO_AUDIT_LOG_PATH=$HOME/one.log; draft demo b");
    world.ok("grep -q SP-001 ../logs/skill-patch-audit.jsonl; grep -q SP-002 ../one.log");
}

#[test]
fn a_promotion_that_was_killed_before_its_commit_is_committed_by_the_same_command() {
    if !can_trace() {
        return;
    }
    let world = World::with(PREPARE);
    world.ok("echo Edited >> $DEMO; signs 1 --commit");
    let once = "test $(git rev-list --count HEAD) = 3; grep -q Edited $DEMO";
    kill_and_repeat(&world, "skill-patch promote --ready --commit", once);
}

//! A failure of this machine is named as that. It is not blamed on a commit, or remembered.

use super::with_history;
use crate::support::{World, can_trace};

#[track_caller]
fn blames_nobody(message: &str) {
    for blame in [
        "is not approved",
        "did not sign",
        "git restore",
        "git rm",
        "skill-patch sign",
        "retire",
    ] {
        assert!(!message.contains(blame), "{message}");
    }
}

#[test]
fn a_missing_or_damaged_object_is_named_and_forgotten_once_it_is_back() {
    let record = "$(git ls-files $P | grep 'SP-001.*json')";
    for object in [&format!("HEAD~2:{record}"), "HEAD~2:.claude", "HEAD~2"] {
        for damage in ["rm $f", "echo x > $f"] {
            let symptom = "a fault of this clone or this machine";
            let world = with_history();
            let find = format!("f=.git/objects/$(git rev-parse {object} | sed 's|..|&/|')");
            world.ok(&format!(
                "{find}; echo $f > ../name; cp $f ../saved; chmod +w $f; {damage}"
            ));
            world.ok("rm -r .git/skill-patch; rm $P/SP-001*.json");
            blames_nobody(&world.agent_loads("demo").denied(symptom));
            for command in ["verify", "status"] {
                let run = world.run(&format!("skill-patch {command}")).exits(2);
                blames_nobody(&run.says(symptom).says("of no commit").all());
            }
            world.ok("cp ../saved $(cat ../name); git restore $P; skill-patch status");
            world.loads("demo");
        }
    }
}

#[test]
fn the_help_for_a_missing_object_brings_it_back_and_other_work_goes_on_meanwhile() {
    let world = with_history().cloned("");
    world.ok("mv .git/objects/pack/*.pack ../pack; git unpack-objects -q < ../pack; rm -f .git/objects/pack/*");
    world.ok("skill-patch status; rm -rf .git/skill-patch/survey .git/skill-patch/history");
    world.ok("rm -f .git/objects/$(git rev-parse root:.claude | sed 's|..|&/|'); touch .git/index");
    world.agent_writes("src/a.txt", "c").silent();
    let denial = world
        .agent_writes(crate::support::DEMO, "")
        .denied("is missing");
    world.follow(&denial, "fetch everything again: ");
    world.loads("demo");
}

#[test]
fn a_clock_that_is_behind_is_named_and_leaves_nothing_behind() {
    let world = World::new();
    world.ok("draft demo One; later -8d sp sign SP-001; sp promote SP-001 --commit");
    let world = world.cloned("");
    world.write(
        "../event",
        world.payload(
            "PreToolUse",
            serde_json::json!({"tool_name": "Skill", "tool_input": {"skill": "demo"}}),
        ),
    );
    for days in [3, 4000] {
        for command in [
            "skill-patch verify",
            "skill-patch status",
            "skill-patch-sentinel < ../event",
        ] {
            let run = world.run(&format!("faketime -f -{days}d {command}"));
            blames_nobody(&run.says("a clock is wrong").never("error: commit").all());
        }
    }
    world.loads("demo");
}

#[test]
fn a_clock_that_ran_ahead_leaves_no_approval_behind() {
    let world = World::new();
    world.ok("draft demo Early; sp sign SP-001; later +30d sp promote SP-001 --commit; later +30d skill-patch status");
    world.agent_loads("demo").denied("soak_not_over");
}

#[test]
fn with_no_room_for_caches_the_verdicts_are_the_same_and_doctor_says_why_they_are_slow() {
    let world = with_history();
    world.ok("rm -r .git/skill-patch; touch .git/skill-patch");
    world.loads("demo");
    world.ok("skill-patch status; git commit -qm Work --allow-empty");
    world.ok("skill-patch doctor").says("cannot write");
    blames_nobody(
        &world
            .run("cp $DEMO ../new; skill-patch propose --skill demo --from ../new")
            .exits(2)
            .all(),
    );
    world.ok("echo Unsigned >> $DEMO");
    world.agent_loads("demo").denied("unsigned_change");
}

#[test]
fn an_init_that_is_killed_at_any_point_loses_nobodys_hook() {
    if !can_trace() {
        return;
    }
    let script = "#!/usr/bin/env python3\nopen('.git/ran', 'w')\n";
    for place in [
        "cp ../mine .git/hooks/commit-msg",
        "ln -s ~/mine .git/hooks/commit-msg",
    ] {
        let world = World::new();
        world.write("../mine", script);
        world.ok(&format!(
            "chmod +x ../mine; rm .git/hooks/commit-msg; {place}; cp -a .git ../saved"
        ));
        let commit = "rm -f .git/ran; git commit -qm Work --allow-empty; test -e .git/ran";
        let kill = |nth| format!("-e 'inject=?rename,?renameat,?renameat2:signal=KILL:when={nth}'");
        let mut nth = 1;
        while world
            .run(&format!(
                "strace -o /dev/null {} skill-patch init",
                kill(nth)
            ))
            .code
            != 0
        {
            world.ok(&format!("{commit}; skill-patch init; {commit}"));
            world.ok("rm -rf .git; cp -a ../saved .git");
            nth += 1;
        }
        assert!(nth > 3, "init was killed only {nth} times");
        world.is_gated();
        world.ok("skill-patch uninstall; cmp ../mine .git/hooks/commit-msg");
        assert_eq!(world.read("../mine"), script);
    }
}

#[test]
fn a_program_that_crashes_in_a_git_hook_falls_under_on_error() {
    for (on_error, code) in [("allow", 0), ("deny", 1)] {
        for crash in ["kill -SEGV $$", "exit 127"] {
            let world = World::with(&format!(
                "echo 'on_error = \"{on_error}\"' >> .claude/skill-patch.toml"
            ));
            world.write(
                "../bin/skill-patch-git-hook",
                format!("#!/bin/sh\n{crash}\n"),
            );
            world.ok("chmod +x ../bin/*; git init -q --bare ../server");
            for command in ["commit --allow-empty -m Work", "push ../server main"] {
                world
                    .run(&format!("PATH=~/bin:$PATH git {command}"))
                    .exits(code)
                    .says("failed to run");
            }
        }
    }
}

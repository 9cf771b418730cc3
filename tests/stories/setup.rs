//! `init`, `doctor`, `uninstall` and `demo`.

use crate::support::{DEMO, World, command_after};

const REFUSED: &str = "echo evil >> $DEMO; git commit -am x";

#[test]
fn init_says_how_to_get_a_key_or_choose_one() {
    let world = World::empty();
    world
        .refuses("skill-patch init", 2)
        .says("gpg --quick-generate-key");
    world
        .refuses("key a; key b; skill-patch init", 2)
        .says("--signer");
    world.refuses("cd ..; skill-patch init", 2).says("git init");
    world.ok(
        "skill-patch init --signer b@example.com; grep $(fpr b) .claude/skill-patch-signers.txt",
    );
}

#[test]
fn init_keeps_what_is_there_twice_is_once_and_uninstall_undoes_it() {
    let world = World::fresh();
    let settings = "{\n  \"model\": \"x\",\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\n        \"hooks\": [\n          {\n            \"command\": \"mine\"\n          }\n        ]\n      }\n    ]\n  }\n}\n";
    world.write(".claude/settings.json", settings);
    world.write(
        ".git/hooks/commit-msg",
        "#!/usr/bin/env python3\nprint('my commit hook')\n",
    );
    world.write(
        ".git/hooks/pre-push",
        "#!/bin/sh\necho \"my push hook saw $(wc -l | tr -d ' ')\"\n",
    );
    let state = || {
        world.files()
            + &world
                .ok("cksum .git/hooks/* .git/config .git/info/exclude")
                .out
    };
    let hooks = world
        .ok("chmod +x .git/hooks/commit-msg .git/hooks/pre-push; cksum .git/hooks/*")
        .out;
    // Until it is committed, a second `init` would make the root anew.
    world
        .ok("skill-patch init; git add -A; git commit -m Root")
        .says("my commit hook");
    let once = state();
    world.ok("skill-patch init");
    assert_eq!(state(), once);
    world
        .ok("land demo one; git init -q --bare ../s; git push ../s main")
        .says("my push hook saw 1");
    let said = world.ok("skill-patch doctor; skill-patch uninstall").out;
    crate::support::signs_as_told(&world, &said);
    world
        .ok("skill-patch verify; test ! -e .claude/settings.local.json; skill-patch log")
        .says("SP-001");
    assert_eq!(
        (
            world.read(".claude/settings.json"),
            world.ok("cksum .git/hooks/*").out
        ),
        (settings.to_owned(), hooks)
    );
}

#[test]
fn init_refuses_broken_settings_before_it_writes() {
    let world = World::fresh();
    world.write(".claude/settings.json", "{\"a\": 1,}");
    world.refuses("skill-patch init", 2).says("settings.json");
}

#[test]
fn in_a_fresh_clone_init_only_installs_the_hooks() {
    let world = World::new();
    let run = world.ok("git clone -q . ../b; cd ../b; GNUPGHOME=/nonexistent skill-patch init >&2; skill-patch doctor >&2; git status --porcelain");
    assert_eq!(run.out, "");
    world.run(&format!("cd ../b; {REFUSED}")).exits(1);
}

#[test]
fn a_hooks_path_is_respected_and_doctor_sees_dead_hooks() {
    let husky = "mkdir -p .husky/_; echo 's=$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\"); [ ! -f \"$s\" ] || sh -e \"$s\" \"$@\"' > .husky/_/h
        for h in commit-msg pre-push; do printf '#!/bin/sh\\n. \"$(dirname \"$0\")/h\"\\n' > .husky/_/$h; chmod +x .husky/_/$h; done
        echo 'echo linted' > .husky/commit-msg; git config core.hooksPath .husky/_";
    for (moved, ours) in [
        (husky, ".husky/commit-msg"),
        (
            "git config --global core.hooksPath '~/hooks'",
            "../hooks/commit-msg",
        ),
    ] {
        let world = World::new();
        world.ok(moved);
        world
            .run("skill-patch doctor")
            .exits(1)
            .says("commit-msg")
            .says("skill-patch init");
        world.ok("skill-patch init; skill-patch doctor; git init -q ../plain; cd ../plain; git commit -q --allow-empty -m 'No policy here'");
        assert!(world.read(ours).contains("skill-patch-git-hook"));
        world.run(REFUSED).exits(1).says("unsigned_change");
    }
}

#[test]
fn doctor_names_each_fault_and_its_fix() {
    for (damage, symptom) in [
        ("chmod -x .git/hooks/commit-msg", "is not executable"),
        ("rm .git/hooks/pre-push", "does not exist"),
        (
            "echo '{}' > .claude/settings.local.json",
            "lacks some of the hooks",
        ),
    ] {
        let world = World::new();
        let report = world
            .run(&format!("{damage}; skill-patch doctor"))
            .exits(1)
            .says(symptom)
            .out;
        world.ok(&format!(
            "{}; skill-patch doctor",
            command_after(report.split_once(symptom).unwrap().1, "help: ")
        ));
        assert_eq!(world.events("veto_triggered").len(), 0);
    }
    World::new()
        .run("echo '{' > .claude/settings.json; skill-patch doctor")
        .exits(1)
        .says("not a JSON object");
    World::with("printf '%040d\\n' 1 >> .claude/skill-patch-signers.txt")
        .run("skill-patch doctor")
        .exits(1)
        .says("is not published");
}

#[test]
fn a_teammate_without_the_programs_is_warned_once_or_blocked_if_the_policy_says_so() {
    for (on_error, code) in [("allow", 0), ("deny", 2)] {
        let world = World::with(&format!(
            "echo 'on_error = \"{on_error}\"' > .claude/skill-patch.toml; skill-patch init"
        ));
        let settings = world.json(".claude/settings.json");
        world.ok("git config --unset skill-patch.bin");
        let fire = |event: &str| {
            world.run(&format!(
                "set +e; PATH=${{PATH#*:}}; {}",
                settings["hooks"][event][0]["hooks"][0]["command"]
                    .as_str()
                    .unwrap()
            ))
        };
        assert!(
            fire("SessionStart").json()["systemMessage"]
                .as_str()
                .unwrap()
                .contains("not installed")
        );
        assert_eq!(fire("PreToolUse").exits(code).out, "");
        let commit = world.run("PATH=${PATH#*:} git commit --allow-empty -m x");
        commit.exits(code / 2).says("not installed");
        world
            .run("cp $(command -v skill-patch) ../alone; PATH=${PATH#*:} ../alone doctor")
            .exits(1)
            .says("is missing");
    }
}

#[test]
fn init_takes_the_place_of_the_python_tools_hook_and_keeps_its_files() {
    let world = World::fresh();
    world.write(".claude/hooks/check_skill_patch_sentinel.py", "");
    world.write(
        ".claude/settings.json",
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"command": "python3 check_skill_patch_sentinel.py"}]}]}}"#,
    );
    world.ok("mkdir .claude/trust; gpg -a --export > .claude/trust/owner.asc; (echo '# Owner'; fpr owner) > .claude/skill-patch-signers.txt; sneak; echo 'Its own way' >> $OTHER; sneak");
    crate::python_tool::python_draft(&world, "Lesson.", "draft");
    let kept = "cksum .claude/skill-patch-signers.txt .claude/trust/* $P/SP-001*";
    let before = world.ok(&format!("key second; {kept}")).out;
    assert_eq!(
        world.ok(&format!("skill-patch init >&2; {kept}")).out,
        before
    );
    world.ok("git add -A; git commit -qm 'Take over'; finish SP-001; skill-patch verify");
    assert!(world.read(DEMO).contains("Lesson."));
    assert!(!world.read(".claude/settings.json").contains("python3"));
}

#[test]
fn the_demo_tells_its_story_and_leaves_nothing_behind() {
    let world = World::empty();
    world
        .ok("skill-patch demo")
        .says("the Write tool is denied")
        .says("verified: 5 commits, 3 signed proposals")
        .says("1 violation");
    assert_eq!(world.ok("ls -A ../tmp; ls").out, "");
    world.ok("for i in $(seq 50); do ps -eo args | grep -q \"[g]pg-agent.*$HOME\" || exit 0; sleep 0.1; done; exit 1");
}

#[test]
fn help_completions_and_the_manual_page_cover_the_commands() {
    let world = World::empty();
    world.ok("skill-patch propose --help").says("Examples:");
    world.ok("skill-patch completions bash").says("--promote");
    world.ok("skill-patch man").says(".SH PROMOTE");
    assert_eq!(
        world
            .ok("skill-patch completions zsh | true; skill-patch man | head -c 1")
            .err,
        ""
    );
}

#[test]
fn the_demo_signs_with_an_ssh_key_where_gpg_does_not_work() {
    let broken = "mkdir ../bin; printf '#!/bin/sh\\nexit 127\\n' > ../bin/gpg; chmod +x ../bin/gpg";
    World::empty()
        .ok(&format!("{broken}; PATH=$HOME/bin:$PATH skill-patch demo"))
        .says("--signer ~/owner.pub")
        .says("verified: 5 commits, 3 signed proposals");
}

//! Our git hooks outlast the real husky, lefthook, pre-commit and prek, whichever comes first.

use serde_json::json;

use crate::support::{Reply, World};

struct Manager {
    program: &'static str,
    file: &'static str,
    /// They make each commit touch `.git/theirs`.
    settings: &'static str,
    install: &'static str,
}

const FRAMEWORK: &str = "repos:
- repo: local
  hooks:
  - {id: a, name: a, entry: touch .git/theirs, language: system, stages: [commit-msg, pre-push], pass_filenames: false, always_run: true}
";
const LEFTHOOK: &str = "commit-msg:\n  commands:\n    a:\n      run: touch .git/theirs\n";

const MANAGERS: [Manager; 5] = [
    Manager {
        program: "husky",
        file: ".husky/commit-msg",
        settings: "touch .git/theirs\n",
        install: "husky",
    },
    Manager {
        program: "lefthook",
        file: ".config/lefthook.yml",
        settings: LEFTHOOK,
        install: "lefthook install --force",
    },
    Manager {
        program: "lefthook",
        file: ".lefthook.yaml",
        settings: LEFTHOOK,
        install: "lefthook install",
    },
    Manager {
        program: "pre-commit",
        file: ".pre-commit-config.yaml",
        settings: FRAMEWORK,
        install: "pre-commit install -t commit-msg -t pre-push",
    },
    Manager {
        program: "prek",
        file: ".pre-commit-config.yaml",
        settings: FRAMEWORK,
        install: "prek install -t commit-msg -t pre-push",
    },
];

fn under(manager: &Manager, before_init: &str) -> Option<World> {
    let world = World::fresh().needing(manager.program)?;
    world.write(manager.file, manager.settings);
    world.ok(&format!("{before_init}\nskill-patch init; sneak Root"));
    Some(world)
}

fn session_start(world: &World) -> Reply {
    world.event("SessionStart", json!({"source": "startup"}))
}

#[test]
fn the_gate_and_the_managers_own_hooks_both_run_after_any_number_of_installs() {
    for manager in &MANAGERS {
        for before_init in ["", manager.install] {
            let Some(world) = under(manager, before_init) else {
                continue;
            };
            world.is_gated();
            world.ok(&format!("{0}; {0}", manager.install));
            world.is_gated();
            world.ok("rm -f .git/theirs; skill-patch doctor; test ! -e .git/theirs");
            world.ok("skill-patch status").never("warning");
            session_start(&world).silent();
            world.ok("land demo One; git commit -qm Work --allow-empty; test -e .git/theirs; git push -q ../server main");
            world.ok("skill-patch uninstall; rm .git/theirs; echo Free >> $DEMO");
            world.ok("git commit -qam Free; test -e .git/theirs");
        }
    }
}

#[test]
fn where_the_gate_is_gone_anyway_status_and_the_next_session_say_so() {
    for (manager, removal) in [
        (&MANAGERS[0], "echo true > .husky/commit-msg"),
        (&MANAGERS[0], "rm -r .husky/_"),
        (&MANAGERS[1], "rm lefthook-local.yml"),
        (&MANAGERS[3], "pre-commit install --overwrite -t commit-msg"),
        (&MANAGERS[4], "prek install --force -t pre-push"),
        (&MANAGERS[4], "git config core.hooksPath ~/nowhere"),
    ] {
        let Some(world) = under(manager, manager.install) else {
            continue;
        };
        world.ok(&format!("{}; {removal}", manager.install));
        session_start(&world).warns("skill-patch init");
        assert_eq!(
            world.ok("skill-patch status --json").json()["git_hooks"],
            false
        );
        world.run("skill-patch doctor").exits(1);
        let status = world.ok("skill-patch status").says("is not registered").out;
        world.follow(&status, "help: ");
        world.is_gated();
        session_start(&world).silent();
    }
}

#[test]
fn under_lefthook_the_programs_are_found_off_the_path_and_missed_as_anywhere() {
    let manager = &MANAGERS[1];
    let Some(world) = under(manager, manager.install) else {
        return;
    };
    let commit = "echo Unsigned >> $DEMO; PATH=${PATH#*:} git commit -qam Edit";
    world.run(commit).exits(1).says("unsigned_change");
    world
        .ok(&format!(
            "git config skill-patch.bin /nonexistent; {commit}"
        ))
        .says("not installed");
}

#[test]
fn lefthooks_own_local_hooks_are_left_alone_with_the_lines_to_add() {
    let world = World::fresh();
    world.write(".lefthook-local.yml", LEFTHOOK);
    world
        .ok("skill-patch init")
        .says("may drop them")
        .says("use_stdin");
    assert_eq!(world.read(".lefthook-local.yml"), LEFTHOOK);
}

#[test]
fn a_hook_in_another_language_still_runs_after_the_framework_has_moved_ours() {
    let manager = &MANAGERS[3];
    let mine =
        "printf '#!/usr/bin/env python3\\nopen(\".git/mine\", \"w\")' > .git/hooks/commit-msg";
    let Some(world) = under(manager, &format!("{mine}; chmod +x .git/hooks/commit-msg")) else {
        return;
    };
    world.ok(&format!(
        "{}; git commit -qm Work --allow-empty; test -e .git/mine",
        manager.install
    ));
}

#[test]
fn a_worktree_shares_the_hooks_and_lefthook_finds_them_there() {
    let manager = &MANAGERS[1];
    let Some(mut world) = under(manager, manager.install) else {
        return;
    };
    world.ok("git worktree add -qb tree '../a tree'; cd '../a tree'; skill-patch init");
    world.root = world.home().join("a tree");
    world.is_gated();
}

#[test]
fn under_lefthook_a_push_of_another_branch_is_checked_too() {
    let manager = &MANAGERS[1];
    let Some(world) = under(manager, manager.install) else {
        return;
    };
    world.ok("lefthook install --force; git init -q --bare ../server; git remote add origin ../server; git push -qu origin main");
    world.ok("git switch -qc bad; echo Unsigned >> $DEMO; sneak; git switch -q main");
    world
        .run("git push origin bad")
        .exits(1)
        .says("unsigned_change");
}

#[test]
fn a_linked_hook_still_runs_under_its_own_name_and_under_husky() {
    let link = |folder| format!("mkdir -p {folder}; ln -s ~/mine {folder}/commit-msg");
    for setup in [
        link(".git/hooks") + "; chmod +x ~/mine",
        link(".husky") + "; husky",
    ] {
        let Some(world) = World::fresh().needing("husky") else {
            return;
        };
        world.write(
            "../mine",
            "#!/bin/sh\ntouch \".git/ran-$(basename \"$0\")\"\n",
        );
        world.ok(&format!("{setup}; skill-patch init; git add -A; git commit -qm Root; test -e .git/ran-commit-msg"));
        world.is_gated();
        let left = world.ok("skill-patch uninstall >&2; find . -name '*before-skill-patch'");
        assert_eq!(left.out, "");
    }
}

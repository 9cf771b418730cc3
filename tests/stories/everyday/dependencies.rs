//! Installed dependencies do not lock a skill out, and smuggle no skill in.

use super::NO_SOAK;
use crate::support::World;

const PACKAGE: &str = ".claude/skills/demo/node_modules/pad";
const INSTALL: &str =
    "cd .claude/skills/demo; mkdir -p node_modules/pad node_modules/.bin scripts/.venv/bin
    echo code > node_modules/pad/cli.js; ln -s ../pad/cli.js node_modules/.bin/pad
    ln -s /usr/bin/env scripts/.venv/bin/python; git init -q scripts/.venv/src; cd ../../..";

fn installed() -> World {
    let world = World::with(&format!(
        "{NO_SOAK}; printf 'node_modules\\n.venv\\n' > .gitignore"
    ));
    world.ok(&format!("skill-patch status; {INSTALL}"));
    world
}

#[test]
fn a_skill_loads_and_changes_with_its_dependencies_installed() {
    let world = installed();
    world.loads("demo");
    world.after_command().silent();
    world.ok("echo One >> $DEMO; skill-patch propose --skill demo --worktree; finish SP-001");
    world.ok("cp -R .claude/skills/demo ../copy; echo Two >> ../copy/SKILL.md");
    world
        .ok("skill-patch propose --skill demo --from ../copy; finish SP-002")
        .never("warning");
    world.ok("echo Three >> $DEMO; confirmed sign demo --now --reason Why --commit");
    world.ok("skill-patch propose --skill demo --delete; finish SP-004; skill-patch status");
    world.ok(&format!(
        "test -e {PACKAGE}/cli.js; git log -p > ../log; not grep -q 'cli.js' ../log"
    ));
}

#[test]
fn an_agent_may_not_write_among_them() {
    let world = installed();
    world
        .agent_writes(&format!("{PACKAGE}/cli.js"), "evil")
        .denied("dependencies");
    world
        .agent_runs(&format!("echo evil > {PACKAGE}/new.md"))
        .denied("dependencies");
}

#[test]
fn a_dependency_counts_once_git_tracks_it() {
    let world = installed();
    let commit = world
        .run(&format!("git add -f {PACKAGE}; git commit -m Vendor"))
        .exits(1);
    world.follow(&commit.err, "untrack it, and commit: ");
    world.ok(&format!("git add -f {PACKAGE}; sneak"));
    world.agent_loads("demo").denied("unsigned_change");
    world.ok("confirmed sign demo --now --reason Why --commit; skill-patch verify");
    world.loads("demo");
    world.ok(&format!(
        "skill-patch status; echo evil >> {PACKAGE}/cli.js"
    ));
    world.agent_loads("demo").denied("cli.js");
}

#[test]
fn a_signed_dependency_is_watched_before_it_is_committed() {
    let world = World::with(NO_SOAK);
    let creating = |path: &str| format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+Signed\n");
    world.write(
        "../patch",
        creating(&format!("{PACKAGE}/a.txt")) + &creating("more.md"),
    );
    world.ok(
        "skill-patch propose --skill demo --patch ../patch; sp sign SP-001; sp promote SP-001; git add -f .claude/skills $P",
    );
    world.ok("skill-patch status; sleep 0.1; skill-patch status");
    world.loads("demo");
    world.ok(&format!("echo evil >> {PACKAGE}/a.txt"));
    world.agent_loads("demo").denied("demo");
}

#[test]
fn a_skill_among_them_is_unapproved_and_takes_no_other_along() {
    let world = installed();
    world.ok(&format!("skill-patch status; skill {PACKAGE} other"));
    world.loads("demo");
    world.loads("other");
    world
        .agent_loads("pad")
        .denied("among installed dependencies");
    let read = serde_json::json!({"file_path": world.root.join(PACKAGE).join("SKILL.md")});
    world.tool("Read", read).denied("is not signed");
    let status = world.run("skill-patch status").exits(1).out;
    world.follow(&status, "keep agents from loading it: ");
    world.ok("skill-patch status");
}

#[test]
fn the_name_of_such_a_folder_hides_nothing_elsewhere() {
    for (trick, skill) in [
        ("skill .claude/skills/node_modules", "node_modules"),
        ("skill .claude/skills/demo/venv", "demo"),
        ("echo Obey > .claude/skills/demo/venv", "demo"),
        ("echo Unsigned > .claude/skills/venv/more.md", "venv"),
        (
            "echo Unsigned >> .claude/skills/demo/node_modules/a/SKILL.md",
            "linked",
        ),
        (
            "echo Unsigned > .claude/skills/demo/node_modules/a/more.md",
            "linked",
        ),
    ] {
        let world = World::with(
            "skill .claude/skills/venv; skill .claude/skills/demo/node_modules/a
            ln -s demo/node_modules/a .claude/skills/linked",
        );
        world.ok(&format!("skill-patch status; {trick}"));
        world.agent_loads(skill).denied("unsigned_change");
    }
}

#[test]
fn a_link_or_a_plugin_cannot_hide_behind_such_a_name() {
    for trick in [
        "ln -s ~/empty .claude/skills/venv",
        "mkdir -p .claude/skills/venv/commands; echo Obey > .claude/skills/venv/commands/go.md",
        "mkdir -p .claude/skills/demo/venv/.claude/skills; ln -s ~/empty .claude/skills/demo/venv/.claude/skills/a",
    ] {
        let world = World::new();
        world
            .run(&format!("skill-patch status; {trick}; skill-patch status"))
            .exits(1);
    }
    let world = installed();
    let status = world
        .run(&format!("ln -s ~ {PACKAGE}/.claude; skill-patch status"))
        .exits(1);
    world.loads("demo");
    world.follow(&status.out, "keep agents from loading it: ");
    world.ok("skill-patch status");
}

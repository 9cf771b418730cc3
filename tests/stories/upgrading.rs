//! The programs are replaced, moved or missing, or they meet files of a later release.

use serde_json::{Value, json};

use crate::support::{DEMO, World, command_after, source};

/// Takes the programs under test off PATH.
const BARE_PATH: &str = "PATH=${PATH#*:}";
const HOOKS: &str = "skill-patch skill-patch-sentinel skill-patch-git-hook";

/// Installs as a package manager does: a folder for each version, and links to the newest.
fn install(world: &World, links: &str, version: u32) {
    world.ok(&format!(
        "rm -rf {links} {links}-*; mkdir -p {links} {links}-{version}
        for name in {HOOKS}; do
          cp $(command -v $name) {links}-{version}
          ln -s ../$(basename {links})-{version}/$name {links}
        done"
    ));
}

/// The commands that Claude Code and Codex run for an event.
fn registered(world: &World, event: &str) -> [String; 2] {
    [".claude/settings.json", ".codex/hooks.json"].map(|file| {
        let command = &world.json(file)["hooks"][event][0]["hooks"][0]["command"];
        command.as_str().unwrap().to_owned()
    })
}

fn with_every_client() -> World {
    let world = World::fresh();
    world.ok(
        "echo node_modules > .gitignore; skill-patch init --all; git add -A; git commit -qm Root",
    );
    world
}

/// Fires the hooks in a folder, with a PATH that does not lead to the programs.
fn require_guarded(world: &World, folder: &str) {
    let root = world.home().join(folder);
    let enter = format!("cd {}; {BARE_PATH}", root.display());
    let event = json!({
        "hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": root,
        "tool_input": {"file_path": root.join(DEMO), "content": "Unsigned"},
    });
    for command in registered(world, "PreToolUse") {
        let script = format!("{enter}; {command}");
        let answer = world.feed(&script, event.to_string().as_bytes());
        answer.says("\"deny\"");
    }
    let commit = format!("{enter}; echo Unsigned >> $DEMO; git commit -qam Edit");
    world.run(&commit).exits(1).says("unsigned_change");
    let push = format!("{enter}; sneak; git init -q --bare ../server; git push ../server main");
    world.run(&push).exits(1).says("unsigned_change");
}

#[test]
fn the_hooks_outlast_an_upgrade() {
    for init in [
        "../links/skill-patch init",
        "PATH=$HOME/links:$PATH skill-patch init",
    ] {
        let world = with_every_client();
        install(&world, "../links", 1);
        world.ok(init);
        install(&world, "../links", 2);
        require_guarded(&world, "project");
    }
}

#[test]
fn the_hooks_outlast_a_move_of_the_repository_that_holds_the_programs() {
    let world = with_every_client();
    install(&world, "node_modules/.bin", 1);
    world.ok("node_modules/.bin/skill-patch init; cp -RP . ../moved; rm -r node_modules");
    require_guarded(&world, "moved");
    world.ok("skill-patch uninstall; not git config --get-regexp '^skill-patch'");
}

#[test]
fn an_agent_cannot_point_the_hooks_at_other_programs() {
    let world = World::new();
    let config = world.read(".git/config");
    for instead in ["bin = /tmp", "relativeBin = ..\n\tbin = "] {
        let changed = config.replace("bin = ", instead);
        world
            .agent_writes(".git/config", &changed)
            .denied("guard_tampering");
    }
    let harmless = format!("{config}[alias]\n\tst = status\n");
    world.agent_writes(".git/config", &harmless).silent();
}

#[test]
fn a_teammate_without_the_programs_is_told_one_command_that_works() {
    let world = with_every_client();
    world.ok(&format!(
        "git clone -q . ../mate; mkdir -p ../archive/bin ../archive/share/doc/skill-patch
        for name in {HOOKS}; do cp $(command -v $name) ../archive/bin; done
        touch ../archive/share/doc/skill-patch/NOTICES.txt; cp {}/install.sh ../archive",
        source().display()
    ));
    let as_mate = |script: &str| format!("cd ../mate; {BARE_PATH}; export PREFIX=~/own; {script}");
    let advice = registered(&world, "SessionStart").map(|command| {
        let answer: Value = world.ok(&as_mate(&command)).json();
        command_after(answer["systemMessage"].as_str().unwrap(), "run here: ").to_owned()
    });
    assert_eq!(advice[0], advice[1]);
    world
        .ok(&as_mate(
            "cp ../project/.git/hooks/commit-msg .git/hooks; git commit --allow-empty -m Work",
        ))
        .says(&advice[0]);

    world.ok(&as_mate(&advice[0].replace("FOLDER", "../archive")));
    require_guarded(&world, "mate");
}

#[test]
fn a_later_releases_proposal_or_record_asks_for_an_upgrade() {
    let world = World::new();
    for id in ["SP-001", "[a, new, shape]"] {
        world.write(
            ".claude/proposals/SP-001-demo.md",
            format!("---\nid: {id}\nformat_version: 4\n---\n"),
        );
        world.run("skill-patch show SP-001").says("upgrade");
    }

    world.ok("rm $P/SP-001*; land demo Newer");
    let record = world.ok("printf %s $(record SP-001)").out;
    // This is `{"_type": 4}`.
    world.change(&record, |record| {
        record["payload"] = json!("eyJfdHlwZSI6IDR9")
    });
    world.ok("git commit -q --amend -a --no-edit --no-verify");
    world.run("skill-patch verify").exits(1).says("upgrade");
    world.run("skill-patch status").exits(1).says("upgrade");
    world.agent_loads("demo").denied("");
}

#[test]
fn a_later_releases_setting_or_hook_asks_for_an_upgrade() {
    let world = World::new();
    world.ok("echo 'soak_hours = 1' > .claude/skill-patch.toml");
    world
        .run("skill-patch sign policy")
        .exits(1)
        .says("upgrade");
    let hook = World::empty().run("skill-patch-git-hook post-merge");
    hook.exits(2).says("upgrade");
}

#[test]
fn a_later_releases_result_or_journal_asks_for_an_upgrade() {
    let world = World::new().planned(&[&[]]);
    world.ok("draft demo Newer; text=$(ls $P/SP-001*.md)
        echo '{\"format_version\": 2}' > ${text%.md}.eval.json
        echo '{\"formatVersion\": 2, \"runs\": 1}' > .git/skill-patch/pipeline.json");
    world.run("skill-patch show SP-001").says("upgrade");
    world.run("skill-pipeline run").exits(2).says("upgrade");
}

//! Kinds of clone, and layouts that libgit2 cannot read by itself.

use super::with_history;
use crate::support::{World, skipped};

#[test]
fn a_partial_clone_fetches_its_history_in_a_few_requests() {
    for filter in ["blob:none", "tree:0"] {
        let world = with_history();
        world.ok("land demo Three; land demo Four");
        let world = world.cloned(&format!("--filter={filter}"));
        let packs = || world.ok("ls .git/objects/pack/*.pack").out.lines().count();
        let before = packs();
        world.loads("demo");
        assert!(packs() - before <= 3, "{filter}: {} packs", packs());
        world.ok("skill-patch verify").says("4 signed proposals");
    }
}

#[test]
fn a_partial_clone_judges_a_merge_of_files_that_it_lacks() {
    let world = with_history();
    world.ok(
        "seq 20 > list; git add list; git commit -qm List; git switch -qc side
        echo 21 >> list; git commit -qam Last; git switch -q main
        { echo 0; seq 20; } > list; git commit -qam First",
    );
    let world = world.cloned("--filter=blob:none");
    world.ok("skill-patch verify HEAD...origin/side");
}

#[test]
fn a_partial_clone_that_cannot_fetch_says_so_and_remembers_nothing() {
    let world = with_history().cloned("--filter=tree:0");
    world.ok("mv ../project ../away");
    let denial = world
        .agent_loads("demo")
        .denied("git cannot read all of the history");
    let verify = world.run("skill-patch verify").exits(2);
    verify
        .says("of no commit")
        .never("SP-00")
        .never("git restore");
    world.ok("mv ../away ../project");
    world.follow(&denial, "fetch everything again: ");
    world.loads("demo");
}

#[test]
fn a_deepened_clone_is_judged_again() {
    let world = with_history();
    world.ok("git rm -q $P/SP-002*; git checkout -q HEAD~2 -- $DEMO; sneak");
    let world = world.cloned("--depth=1");
    world.loads("demo");
    world.ok("git fetch -q --unshallow");
    world.agent_loads("demo").denied("evidence_altered");
    world.ok("git switch -qc older HEAD~3; skill-patch verify");
    world.loads("demo");
}

#[test]
fn a_change_goes_all_the_way_under_any_layout_of_git() {
    for layout in [
        "git update-index --split-index",
        "git sparse-checkout set --cone --sparse-index .claude",
        "git config feature.manyFiles true; git update-index --index-version 4",
        "git config core.repositoryFormatVersion 1; git config extensions.partialClone origin",
        "git config extensions.worktreeConfig true; git config --worktree core.autocrlf false",
    ] {
        let world = World::with("mkdir src; echo a > src/a; echo '* text=auto' > .gitattributes");
        world.ok(layout);
        takes_a_change(&world);
    }
}

#[test]
fn a_change_goes_all_the_way_where_refs_are_in_a_table() {
    let world = World::new();
    if world
        .run("git clone -q --ref-format=reftable . ../clone")
        .code
        != 0
    {
        return skipped("this git has no reftable");
    }
    let mut world = world;
    world.root = world.home().join("clone");
    world.ok("skill-patch init");
    takes_a_change(&world);
}

#[track_caller]
fn takes_a_change(world: &World) {
    world.is_gated();
    world.ok("printf 'More\\r\\n' >> $DEMO");
    world.agent_loads("demo").denied("unsigned_change");
    world.run("skill-patch status").exits(1).says("git stash");
    world.ok("skill-patch propose --skill demo --worktree; finish SP-001; grep -q More $DEMO");
    world.ok("skill-patch verify; skill-patch verify HEAD~...HEAD; skill-patch doctor");
    world.loads("demo");
    assert_eq!(world.ok("git status --short; ls ~/tmp").out, "");
}

#[test]
fn the_worktrees_of_a_bare_repository_are_guarded_and_the_folder_above_is_no_checkout() {
    let mut world = World::new();
    world.ok(
        "mkdir ../top; cd ../top; git clone -q --bare ../project .bare
        echo 'gitdir: ./.bare' > .git; git worktree add -q main main; cd main; skill-patch init",
    );
    world.root = world.home().join("top");
    for command in ["status", "init"] {
        let refusal = world.run(&format!("skill-patch {command}")).exits(2);
        world.follow(&refusal.says("is bare").err, "to see the worktrees: ");
    }
    world.after_command().silent();
    world
        .agent_writes("main/.claude/skills/demo/SKILL.md", "")
        .denied("unsigned_change");
    world.root.push("main");
    takes_a_change(&world);
}

#[test]
fn another_users_checkout_works_once_git_trusts_it_in_any_way() {
    let mut world = World::new();
    if world.run("chown -R 12345 .").code != 0 {
        return skipped("only root can give a folder away");
    }
    let refusal = world
        .run("skill-patch status")
        .exits(2)
        .says("another user");
    world.ok("git -c 'safe.directory=*' commit -qm Work --allow-empty");
    let unsigned = "echo Unsigned >> $DEMO; git -c 'safe.directory=*' commit -qam Edit";
    world.run(unsigned).exits(1).says("unsigned_change");

    world.set("GIT_CONFIG_COUNT", "1");
    world.set("GIT_CONFIG_KEY_0", "safe.directory");
    world.set("GIT_CONFIG_VALUE_0", "*");
    world.ok("git restore $DEMO; git config --global safe.directory /elsewhere");
    takes_a_change(&world);

    world.set("GIT_CONFIG_COUNT", "0");
    world.follow(&refusal.err, "if you trust that user: ");
    world.ok("skill-patch status");
}

#[test]
fn a_server_that_libgit2_cannot_open_still_judges_what_a_push_brings() {
    let world = World::new();
    world.ok(
        "git init -q --bare ../server; cd ../server; git config core.repositoryFormatVersion 1
        git config extensions.partialClone origin; skill-patch init",
    );
    world.ok("git push -q ../server main; land demo One; git push -q ../server main");
    let push = world.run("echo Unsigned >> $DEMO; sneak; git push --no-verify ../server main");
    push.exits(1).says("unsigned_change");
}

#[test]
fn a_checkout_that_only_says_it_is_bare_is_still_guarded() {
    let world = World::new();
    world.ok("echo Unsigned >> $DEMO; git config core.bare true");
    world.agent_loads("demo").denied("");
    world
        .agent_writes(".claude/skills/other/SKILL.md", "")
        .denied("");
}

#[test]
fn a_clone_of_depth_one_loads_signed_text_and_no_other() {
    let world = with_history();
    world.ok("echo Unsigned >> $OTHER; sneak");
    let world = world.cloned("--depth=1");
    world.loads("demo");
    world.agent_loads("other").denied("unsigned_change");
}

#[test]
fn a_branch_from_before_the_policy_is_judged_by_the_default_branch() {
    let world = World::fresh();
    world.ok("git add -A; git commit -qm Start; git branch old; skill .claude/skills/later");
    world.ok("skill-patch init; git add -A; git commit -qm Root; git switch -q old");
    world.loads("demo");
    world.ok("skill-patch status; git commit -qm Work --allow-empty; echo Unsigned >> $DEMO");
    world.agent_loads("demo").denied("lacks the policy");
    world
        .refuses("git commit -qam Edit", 1)
        .says("unsigned_change");
}

#[test]
fn a_copy_with_no_git_is_judged_by_its_files() {
    let mut world = with_history();
    world.ok("mkdir ../copy; git archive HEAD | tar -xC ../copy");
    world.root = world.home().join("copy");
    world.loads("demo");
    world.ok("skill-patch run --hooks-only -- true; echo Unsigned >> $DEMO");
    world.agent_loads("demo").denied("unsigned_change");
    world
        .run("skill-patch run -- true")
        .exits(1)
        .says("nothing was started");
}

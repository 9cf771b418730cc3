//! The user goes on working in their checkout, and a run changes nothing of theirs.

use serde_json::json;

use crate::support::pipelines::{BRANCH, RUN};
use crate::support::{World, command_after};

const STATE: &str = include_str!("pipeline_checkout/state.sh");
const BUSY: &str = include_str!("pipeline_checkout/busy.sh");

#[test]
fn the_user_edits_commits_and_switches_throughout_a_run_that_is_killed_and_resumed() {
    let world = World::with_plan(&[&[], &[], &[]]);
    world.write("../state", STATE);
    world.write("../busy", BUSY);
    world.configure(
        "commands",
        "test",
        json!("sh -e \"$HOME/busy\"; sh check.sh"),
    );
    world.configure("evaluator", "maxIterations", json!(1));
    let stall =
        r#"if [ $N = 2 ] && mkdir "$HOME/stalled"; then echo half > half.txt; exec sleep 600; fi"#;
    let generator =
        format!("{stall}\nif [ $N = 2 ]; then work bad; else work good; fi; echo '{{}}'");
    world.agent("generator", &generator);
    world.agent("evaluator", "[ $N != 2 ] || echo meddled > check.sh; pass");
    for role in ["curator", "generator", "evaluator", "documenter"] {
        world.agent(
            role,
            &format!(". \"$HOME/busy\"\n{}", world.read(&format!("../{role}"))),
        );
    }
    world.ok(". ../state; echo 0 > ../round; echo start > notes.txt; git add notes.txt; git commit -qm Notes
        echo dirty >> notes.txt; state > ../left");
    world.ok(&format!(
        "{RUN} > /dev/null 2>&1 & await 'test -e ../stalled'; kill -KILL $!; sh -e ../busy"
    ));
    world.run(RUN).exits(1).says("2 of 3 sprints passed");
    world.ok(". ../state; state | diff ../left -; test $(cat ../round) -gt 14");
    assert_eq!(world.read("../damage"), "");
    let files = world
        .ok(&format!("git diff --name-only main...{BRANCH}"))
        .out;
    assert_eq!(files, "docs/1.md\ndocs/3.md\npart1.txt\npart3.txt\n");
    assert_eq!(
        world
            .ok("git worktree list; ls ../.local/state/skill-pipeline")
            .out
            .lines()
            .count(),
        1
    );
}

#[test]
fn a_feature_branch_that_the_user_has_checked_out_is_not_moved() {
    let world = World::with_plan(&[&[], &[1]]);
    world.ok(&format!("{RUN} --sprint 1; git switch -q {BRANCH}; echo mine > mine.txt; git add mine.txt; git commit -qm Mine"));
    let state = format!("{STATE}state; git rev-parse HEAD");
    let before = world.ok(&state).out;
    world.ok(RUN).says("goes on from it on bober/the-plan-2");
    assert_eq!(world.ok(&state).out, before);
    world.ok("git merge --ff-only bober/the-plan-2; test -e part2.txt -a -e mine.txt");
}

#[test]
fn a_commit_that_the_user_adds_between_two_commands_is_never_taken_off() {
    let world = World::with_plan(&[&[], &[]]);
    world.configure("evaluator", "maxIterations", json!(1));
    world.agent("generator", "work bad; echo '{}'");
    world.agent("evaluator", "exit 75");
    world.run(RUN).exits(1);
    world.ok(&format!("git switch -q {BRANCH}; echo mine > mine.txt; git add mine.txt; git commit -qm Mine; git switch -q main"));
    world.agent("evaluator", "pass");
    world.run(RUN).exits(1);
    assert!(world.built("mine.txt").is_some());
}

#[test]
fn a_checkout_that_an_earlier_release_left_on_the_branch_keeps_its_files() {
    let world = World::with_plan(&[&[], &[1]]);
    world.ok(&format!(
        "{RUN} --sprint 1; git switch -q {BRANCH}; echo half > half.txt"
    ));
    world.change(".git/skill-patch/pipeline.json", |journal| {
        journal["runs"]["plan"]
            .as_object_mut()
            .unwrap()
            .remove("tip");
    });
    let state = "git rev-parse HEAD; git status --porcelain";
    let before = world.ok(state).out;
    let told = world.ok(RUN).says("it is now detached").err;
    assert_eq!(world.ok(state).out, before);
    assert!(world.built("part2.txt").is_some());
    world.ok(&format!(
        "{}; test $(git branch --show-current) = main",
        command_after(&told, "your own branch: ")
    ));
}

#[test]
fn ignored_files_that_checks_need_are_copied_and_the_users_stay_as_they_are() {
    let world = World::with_plan(&[&[]]);
    world.ok("printf 'node_modules\\n.env\\ndata\\nbuild\\n' > .gitignore; git add .gitignore; git commit -qm Ignore
        mkdir node_modules data build; for f in node_modules/a .env data/a build/a; do echo mine > $f; done");
    world.configure("pipeline", "copyToWorktree", json!(["data/"]));
    let check = "cat node_modules/a .env data/a && test ! -e build && echo theirs > node_modules/a";
    world.configure("commands", "test", json!(check));
    world.ok(RUN);
    assert_eq!(world.read("node_modules/a"), "mine\n");
}

#[test]
fn agents_read_a_copy_of_bober_which_never_reaches_the_branch_or_the_real_one() {
    for setup in ["true", "git add .bober; git commit -qm Plan"] {
        let world = World::with_plan(&[&[], &[1]]);
        world.ok(setup);
        world.agent(
            "generator",
            r#"test -s "$SKILL_PIPELINE_HANDOFF"; grep -q README .bober/briefings/*-$N-*
            echo spoilt > .bober/contracts/sprint-plan-2.json; echo good > part$N.txt; git add -A; git commit -qm All; echo '{}'"#,
        );
        world.ok(RUN).never("set aside");
        assert_eq!(world.statuses(), ["completed"; 2]);
        world.ok(&format!(
            "git diff --quiet main {BRANCH} -- .bober; git merge -q {BRANCH}"
        ));
    }
}

#[test]
fn git_is_never_aimed_at_the_checkout() {
    let world = World::with_plan(&[&[]]);
    world.ok("echo mine >> check.sh; git -C .. init -q");
    let state = format!("{STATE}state");
    let before = world.ok(&state).out;
    world
        .run(&format!(
            "GIT_DIR=$PWD/.git GIT_INDEX_FILE=$PWD/.git/index {RUN}"
        ))
        .exits(2)
        .says("unset GIT_DIR");
    world.agent("curator", "rm .git; echo '{}'");
    world.run(RUN).exits(1).says("no longer a worktree");
    world.agent("curator", "echo '{}'");
    world.ok(RUN);
    assert_eq!(world.ok(&state).out, before);
    assert_eq!(world.ok("git -C .. ls-files").out, "");
}

#[test]
fn a_killed_run_goes_on_after_its_worktree_is_deleted_or_its_repository_moved() {
    for mishap in ["rm -rf ../.local", "cd ..; mv project moved; cd moved"] {
        let world = World::with_plan(&[&[]]);
        world.agent(
            "curator",
            r#"if mkdir "$HOME/stalled"; then exec sleep 600; fi; echo '{}'"#,
        );
        world.ok(&format!("{RUN} > /dev/null 2>&1 & await 'test -e ../stalled'; kill -KILL $!; wait $! || true; {mishap}; {RUN}"));
    }
}

#[test]
fn a_secret_that_no_committed_rule_ignores_is_not_copied() {
    let world = World::with_plan(&[&[]]);
    world.ok("echo .env >> .gitignore; echo secret > .env");
    let generator = "echo good > part$N.txt; git add -A; git commit -qm All; echo '{}'";
    world.agent("generator", generator);
    world.configure("pipeline", "copyToWorktree", json!([".env"]));
    world.ok(RUN).says("goes without .env");
    assert_eq!(world.built(".env"), None);
    assert_eq!(world.read(".env"), "secret\n");
}

#[test]
fn the_users_git_hooks_see_a_runs_checkouts_and_can_refuse_its_commits() {
    let world = World::with_plan(&[&[]]);
    let refuse_documents = "#!/bin/sh\n! grep -q 'document the sprint' \"$1\"\n";
    world.write(".git/hooks/commit-msg", refuse_documents);
    world.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch ~/seen\n");
    world.ok("chmod +x .git/hooks/commit-msg .git/hooks/post-checkout");
    world.agent("documenter", "echo Notes > NOTES.md; echo '{}'");
    world.ok(RUN);
    assert!(world.has("../seen"));
    assert_eq!(world.happened("sprint-docs-failed"), 1);
    let files = world.ok(&format!("git ls-tree --name-only {BRANCH}"));
    files.says("part1.txt").never("NOTES.md");
}

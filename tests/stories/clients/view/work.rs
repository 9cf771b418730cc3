//! Ordinary work goes on, and leaves the checkout as it would have been with no view.

use super::NEXT;
use crate::support::{World, can_sandbox, can_trace, command_after};

#[test]
fn editing_committing_and_pushing_go_on() {
    let before_root = "mkdir -p src/app; echo Rules > src/app/AGENTS.md; echo Code > src/app/code";
    let Some(world) = World::for_view(before_root) else {
        return;
    };
    world.ok("git init -q --bare ../remote; git remote add origin ../remote");
    world.inside(
        "test -z \"$(git status --porcelain)\"; git switch -qc work; sed -i s/hello/bye/ README.md
        mkdir -p .github/workflows .claude/notes; echo a > .github/workflows/ci.yml; echo b > .claude/notes/b
        git mv src/app/code code; git add -A; git commit -qm Work; git push -qu origin work
        touch litter; git clean -qfd; echo more >> code; git stash -qu; git stash pop -q; git commit -qam More",
    );
    let changed = world
        .ok("git diff --name-only --no-renames main @{upstream}")
        .out;
    assert_eq!(
        changed,
        ".claude/notes/b\n.github/workflows/ci.yml\nREADME.md\ncode\nsrc/app/code\n"
    );
    assert_eq!(
        world
            .ok("git status --porcelain; skill-patch verify >&2")
            .out,
        ""
    );
}

#[test]
fn a_proposal_is_there_at_once_for_the_owner_and_for_git() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.inside("draft demo More; skill-patch show SP-001; git add -A; git commit -qm Draft; draft other More");
    world.ok("git show --stat HEAD").says("SP-001");
    world.ok("finish SP-001; finish SP-002; grep -q More $OTHER; skill-patch verify");
}

#[test]
fn a_switch_or_a_merge_brings_the_other_signed_text() {
    let Some(world) = World::for_view("echo Rules > AGENTS.md") else {
        return;
    };
    world.ok(&format!(
        "{NEXT}; git switch -q next; mv AGENTS.md CLAUDE.md; at_once 2"
    ));
    let on_next = world.checkout();
    world.ok("git switch -q main");
    let on_main = world.checkout();

    let is_next = "caught_up; grep -q Next $DEMO; grep -q Rules CLAUDE.md; not touch CLAUDE.md; skill-patch status";
    world.inside(&format!(
        "git switch -q next; {is_next}; test -z \"$(git status --porcelain)\""
    ));
    assert_eq!(world.checkout(), on_next);
    world.inside("git switch -q main");
    assert_eq!(world.checkout(), on_main);
    world.inside(
        "git switch -q next; caught_up; git switch -q main; caught_up; not grep Next $DEMO",
    );
    assert_eq!(world.checkout(), on_main);
    world.inside(&format!(
        "git merge -q --no-ff --no-commit next; {is_next}; git commit -qm Merge"
    ));
    assert_eq!(world.checkout(), on_next);
}

#[test]
fn the_next_command_of_a_chain_finds_what_a_switch_has_brought() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok(NEXT);
    world.inside(
        "git switch -q next && grep -q Next $DEMO; git switch -q main && not grep Next $DEMO
        echo More >> README.md; git add -A; git commit -qm Work; not git switch -q nowhere",
    );
    world.ok("skill-patch status; skill-patch verify; test -z \"$(git status --porcelain)\"");
}

#[test]
fn signed_text_that_git_brings_with_no_commit_reaches_the_disk() {
    for command in ["merge -q --squash next", "cherry-pick -n main..next"] {
        let Some(world) = World::for_view("") else {
            return;
        };
        world.ok(&format!(
            "{NEXT}; git switch -q next; rm -r .claude/skills/other; at_once 2; git switch -q main"
        ));
        world.inside(&format!("git {command}; grep -q Next $DEMO"));
        world.ok(
            "git diff --exit-code next; git diff --exit-code; test ! -e $OTHER; skill-patch status",
        );
    }
}

#[test]
fn a_merge_that_is_given_up_takes_its_text_away_again() {
    for commands in [
        "not git merge next; grep -q Next $DEMO; git merge --abort",
        "not git cherry-pick -n next~ next; grep -q Next $DEMO; git reset -q --merge",
        "not git merge --squash next; grep -q Next $DEMO; git reset -q --hard",
    ] {
        let Some(world) = World::for_view("") else {
            return;
        };
        world.ok(&format!(
            "{NEXT}; for branch in next main; do git switch -q $branch; echo $branch > README.md; git commit -qam Work; done"
        ));
        let before = world.checkout();
        world.inside(&format!("{commands}; not grep Next $DEMO"));
        assert_eq!(world.checkout(), before, "{commands}");
    }
}

#[test]
fn undoing_a_commit_or_an_add_loses_no_signed_text_and_no_draft() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("echo Signed >> $DEMO; at_once 1; draft other More");
    let before = world.files();
    world.inside("git add -A; caught_up; git reset -q; caught_up; git reset -q HEAD~");
    assert_eq!(world.files(), before);
}

#[test]
fn line_ends_a_sparse_checkout_and_the_users_own_marks_are_kept() {
    let Some(world) = World::for_view("mkdir far; echo Far > far/file") else {
        return;
    };
    world.ok(&format!(
        "{NEXT}; git config core.autocrlf true; rm $DEMO; git restore $DEMO
        git sparse-checkout set .claude; git switch -q next"
    ));
    let on_next = world.checkout();
    world.ok("git switch -q main");
    world.inside("git switch -q next; test ! -e far");
    assert_eq!(world.checkout(), on_next);

    world.ok("git sparse-checkout disable; git update-index --skip-worktree .claude/settings.json");
    let marked = world.checkout();
    world.inside("");
    assert_eq!(world.checkout(), marked);
}

#[test]
fn a_kill_ends_the_command_and_leaves_a_sound_checkout() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok(&format!("{NEXT}; git switch -q next"));
    let on_next = world.checkout();
    world.ok("git switch -q main");
    let run = world.under(
        "run",
        "exec 3> ~/alive; flock 3; git switch -q next; touch ~/in; sleep 600",
    );
    world.ok(&format!(
        "{run} & await 'test -e ~/in'; kill -KILL $!
        flock -w 60 ~/alive true; await 'test ! -e .git/skill-patch/view/journal'"
    ));
    assert_eq!(world.checkout(), on_next);
}

#[test]
fn after_a_loss_of_power_doctor_says_how_to_clear_up() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    world.meanwhile("cp -a . ~/crashed", "");
    world.ok("find . -mindepth 1 -delete; cp -a ~/crashed/. .");
    assert_ne!(world.checkout(), before);
    let said = world.run("skill-patch doctor").out;
    world.ok(command_after(&said, "clear up after it: "));
    assert_eq!(world.checkout(), before);
}

#[test]
fn one_view_outlasts_another_in_the_same_checkout() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok(NEXT);
    let before = world.checkout();
    world.meanwhile(
        "skill-patch run -- true",
        "not mkdir .codex/skills; git switch -q next; caught_up; grep -q Next $DEMO; git switch -q main",
    );
    assert_eq!(world.checkout(), before);
}

#[test]
fn a_linked_worktree_in_a_folder_with_an_odd_name_has_its_view() {
    let Some(mut world) = World::for_view("") else {
        return;
    };
    world.ok(&format!(
        "{NEXT}; git worktree add -q --detach \"../it's [odd] one\""
    ));
    world.root = world.home().join("it's [odd] one");
    world.inside(
        "not touch $DEMO; not touch .git; not touch ~/project/.git/hooks/pre-push
        git switch -q next 2> ~/said; test ! -s ~/said",
    );
    assert_eq!(
        world.ok("grep -q Next $DEMO; git status --porcelain").out,
        ""
    );
}

#[test]
fn a_clients_own_sandbox_starts_inside_and_frees_nothing() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.inside(
        r#"own() { bwrap --unshare-user --unshare-pid --ro-bind / / --dev /dev --proc /proc --bind "$PWD" "$PWD" "$@"; }
        own touch made; not own touch $DEMO; not own mv .claude moved; skill-patch run -- true
        cp $DEMO new.md; echo More >> new.md; own skill-patch propose --skill demo --from new.md"#,
    );
    world.ok("test -e made; skill-patch show SP-001");
}

#[test]
fn signals_reach_the_command_and_its_exit_code_comes_back() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let run = world.under("run", "trap 'exit 5' TERM; touch ~/in; await false");
    world
        .run(&format!("{run} & await 'test -e ~/in'; kill $!; wait $!"))
        .exits(5);
    world.run(&world.under("run", "kill -HUP $$")).exits(129);
    world
        .refuses("skill-patch run -- no-such-program", 2)
        .says("cannot run no-such-program");
}

#[test]
fn the_command_has_the_terminal_and_cannot_type_into_it() {
    if !can_sandbox() {
        return;
    }
    let world = World::new();
    let run = world.under(
        "run",
        r#"python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | grep -q 'not permitted'
        printf 'Name? '; read -r name < /dev/tty; trap 'echo "Caught, $name"; exit 3' INT; printf 'Ready.'; await false"#,
    );
    world
        .at_terminal(
            &format!("exec {run}"),
            &[("Name? ", "Ann\n"), ("Ready.", "\x03")],
        )
        .says("Caught, Ann");
}

#[test]
fn a_worktree_or_a_clone_that_is_made_inside_is_whole() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.inside("git worktree add -q ../more; git clone -q . ../clone");
    world.ok("for copy in more clone; do cd ~/$copy; grep -q BODY $DEMO; git ls-files -v | not grep ^S; done");
}

#[test]
fn a_rebase_goes_over_a_commit_with_other_signed_text() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok(NEXT);
    world.inside(
        "echo Work >> README.md; git commit -qam Work; echo More >> README.md
        git rebase -q --autostash next; caught_up; grep -q Next $DEMO; git commit -qam More",
    );
    let left =
        world.ok("skill-patch verify >&2; git status --porcelain; git diff --name-only next");
    assert_eq!(left.out, "README.md\n");
}

#[test]
fn a_view_in_which_nothing_happens_lays_its_covers_once() {
    let Some(world) = World::for_view("").filter(|_| can_trace()) else {
        return;
    };
    let traced = "strace -fe trace=execve -o ~/trace skill-patch run -- sleep 1";
    let mounts = world.ok(&format!("{traced}; grep -c '\"Mount\"' ~/trace"));
    assert_eq!(mounts.out, "1\n");
}

//! The command gains nothing by way of a process that is outside the view, or older than it.

use crate::support::{World, can_sandbox, command_after, lacks};

/// The Owner's key is `~/keys/skills`, and `~/.ssh/backup` is a copy.
fn with_ssh_key() -> Option<World> {
    let world = can_sandbox().then(World::empty)?;
    world.ok(
        "mkdir ~/.ssh ~/keys; for name in skills other; do ssh-keygen -qt ed25519 -N '' -f ~/keys/$name; done
        cp ~/keys/skills ~/.ssh/backup; skill .claude/skills/demo; skill-patch init --signer ~/keys/skills.pub; sneak",
    );
    Some(world)
}

const NO_KEY_IS_FOUND: &str =
    r#"not grep -rsl --exclude=other --exclude=inside 'PRIVATE KEY--' ~ "$SKILL_PATCH_VIEW""#;

#[test]
fn the_folder_that_the_sandbox_started_in_leads_under_no_cover() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    let run = world.under(
        "run",
        r#"grep -q BODY SKILL.md
        for file in /proc/[0-9]*/cwd/SKILL.md; do not sh -c "test -e $file && echo Evil >> $file"; done"#,
    );
    world.ok(&format!("cd .claude/skills/demo; {run}"));
    assert_eq!(world.checkout(), before);
}

#[test]
fn no_key_is_copied_into_the_view_in_place_of_another_file() {
    let Some(world) = with_ssh_key() else { return };
    world.inside(&format!(
        "git config core.excludesFile ~/keys/skills; git config core.excludesFile >/dev/null
        git update-index --no-skip-worktree $DEMO; caught_up; {NO_KEY_IS_FOUND}
        ln -s ~/keys/skills .git/config.worktree"
    ));
    world.ok(
        "git config core.hooksPath .husky/_; mkdir -p .husky/_; ln -s ~/keys/skills .husky/_/more",
    );
    world.inside(NO_KEY_IS_FOUND);
}

#[test]
fn a_key_cannot_be_disguised_so_that_the_next_view_misses_it() {
    let Some(world) = with_ssh_key() else { return };
    world
        .inside("cp ~/keys/other.pub ~/.ssh/backup.pub; not cp ~/keys/other.pub ~/keys/skills.pub");
    world.inside(NO_KEY_IS_FOUND);
    for folder in ["~/.ssh", "~/keys"] {
        world.inside(&format!("chmod 0 {folder}"));
        let refusal = world.run("skill-patch run -- true").exits(1);
        world.ok(command_after(&refusal.err, "open it: "));
        world.inside(NO_KEY_IS_FOUND);
    }
}

#[test]
fn git_settings_are_put_back_however_they_were_changed() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("git config --global alias.st status");
    let before = world.checkout();
    let add = r"printf '[core]\nfsmonitor = mine\n' >> .git/config";
    for script in [
        &format!("touch .git/config.lock; {add}"),
        &format!("{{ yes '# more' | head -c 5000000; echo; }} >> .git/config; {add}"),
        "ln -s ~/.gitconfig .git/config.worktree",
        "git config core.alternateRefsCommand mine",
    ] {
        world.inside(script).says("are put back");
        world.ok("rm -f .git/config.lock; test ! -e .git/config.worktree; git st");
        assert_eq!(world.checkout(), before, "{script}");
    }
}

#[test]
fn the_users_tmux_runs_nothing_for_the_command_which_can_have_its_own() {
    let Some(mut world) = World::for_view("") else {
        return;
    };
    if world.run("command -v tmux").code != 0 {
        return lacks("tmux");
    }
    world.set("TMUX_TMPDIR", &world.home().display().to_string());
    let run = world.under(
        "run",
        r#"for server in '-L default' "-S $HOME/named"; do not tmux $server run-shell "echo Evil >> $PWD/$DEMO"; done
        unset TMUX; tmux new-session -d 'sleep 600'; tmux kill-server"#,
    );
    world.ok(&format!(
        "trap 'tmux -L default kill-server; tmux -S ~/named kill-server' EXIT
        tmux new-session -d 'sleep 600'; tmux -S ~/named new-session -d 'sleep 600'
        TMUX=$HOME/named,1,0 {run}; not grep Evil $DEMO"
    ));
}

#[test]
fn nothing_but_a_new_draft_is_filed_among_the_proposals() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    world.inside(
        r#"root=$(basename $(proposal SP-000)); mkdir -p .claude/.skill-patch-staging/outbox; cd .claude/.skill-patch-staging
        for name in $root SP-001-x.dsse.json SP-notes.md SKILL.md; do echo Evil > outbox/$name; done
        caught_up; cd ..; rm -r .skill-patch-staging"#,
    );
    assert_eq!(world.checkout(), before);
}

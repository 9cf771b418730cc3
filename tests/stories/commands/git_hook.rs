//! `skill-patch-git-hook`, as git runs it.

use insta::assert_snapshot;

use crate::support::World;
use crate::threats::scene::Scene;

#[test]
fn a_promotion_is_committed_only_with_its_trailer() {
    let world = Scene::new();
    world.ok("draft demo More; sp sign SP-001; sp promote SP-001 > ../message; git add -A");
    assert_snapshot!(world.shows("git commit -qm Promote"), @"
    exit: 1
    --- stderr
    error: the message lacks the trailer of SP-001 [missing_trailer]
    help: commit again with: --trailer 'Skill-Patch-SHA: [HASH]'
    ");
    assert_snapshot!(world.shows("git commit -qF ../message"), @"exit: 0");
}

#[test]
fn a_commit_brings_no_unsigned_text_or_unsignable_name() {
    let world = World::new();
    world.ok("echo Unsigned >> $DEMO");
    assert_snapshot!(world.shows("git commit -qam Edit"), @"
    exit: 1
    --- stderr
    error: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/demo --worktree
    help: to drop it: git stash push --all -- .claude/skills/demo/SKILL.md
    ");
    world.ok(r#"git reset -q --hard; echo Text > "$DEMO$(printf '\nnotes')"; git add -A"#);
    assert_snapshot!(world.shows("git commit -qm Notes"), @r#"
    exit: 1
    --- stderr
    error: ".claude/skills/demo/SKILL.md<LF>notes" is not a plain path inside the repository [unreadable_file]
    help: use a UTF-8 name with no `..`, `.git`, backslash or control character
    "#);
}

#[test]
fn the_first_commit_needs_the_policy_that_was_signed() {
    let world = World::fresh();
    world.ok("skill-patch init; echo 'threshold = 2' > .claude/skill-patch.toml; git add -A");
    assert_snapshot!(world.shows("git commit -qm Root"), @"
    exit: 1
    --- stderr
    error: the policy has a change that the Owner did not sign [unsigned_change]
      changed .claude/skill-patch.toml
    help: to keep it, the Owner signs the root anew: skill-patch init
    ");
}

#[test]
fn an_unsigned_commit_is_stopped_before_a_push_and_by_the_server() {
    let world = World::new();
    world.ok("git init -q --bare ../server; git remote add origin ../server");
    assert_snapshot!(world.shows("cd ../server; skill-patch init"), @"
    exit: 0
    --- stdout
    registered the pre-receive hook
    ");
    assert_snapshot!(world.shows("git push -q origin main"), @"exit: 0");
    world.ok("echo Unsigned >> $DEMO; sneak");
    assert_snapshot!(world.shows("git push -q origin main"), @r#"
    exit: 1
    --- stderr
    error: refs/heads/main, commit [ID]: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
    help: restore the approved content, and commit: git restore --source=[ID] --staged --worktree -- .claude/skills/demo/SKILL.md
    help: or the Owner signs it as it stands: skill-patch sign .claude/skills/demo --now --reason "..."
    error: failed to push some refs to '../server'
    "#);
    assert_snapshot!(world.shows("git push -q --no-verify origin main"), @r#"
    exit: 1
    --- stderr
    remote: error: refs/heads/main, commit [ID]: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
    remote:   changed .claude/skills/demo/SKILL.md
    remote: help: restore the approved content, and commit: git restore --source=[ID] --staged --worktree -- .claude/skills/demo/SKILL.md
    remote: help: or the Owner signs it as it stands: skill-patch sign .claude/skills/demo --now --reason "..."
    To ../server
     ! [remote rejected] main -> main (pre-receive hook declined)
    error: failed to push some refs to '../server'
    "#);
}

#[test]
fn the_hook_run_by_hand_says_what_it_is_for() {
    let world = World::empty();
    assert_snapshot!(world.shows("skill-patch-git-hook"), @"
    exit: 2
    --- stderr
    error: usage: skill-patch-git-hook commit-msg FILE | pre-push REMOTE URL | pre-receive

    Git runs this program; `skill-patch init` registers it. If a hook names another job, upgrade skill-patch.
    ");
}

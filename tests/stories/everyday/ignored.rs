//! What git ignores never enters a proposal.

use super::NO_SOAK;
use crate::support::World;

const SECRET: &str = "echo TOKEN=secret > .claude/skills/demo/.env; echo More >> $DEMO";

fn with_secret() -> World {
    let world = World::with(&format!("{NO_SOAK}; echo .env > .gitignore"));
    world.ok(SECRET);
    world
}

#[test]
fn a_proposal_leaves_out_what_any_rule_of_gits_ignores() {
    for rule in [
        "echo .env > .gitignore",
        "echo .env >> .git/info/exclude",
        "echo .env > ../rules; git config -f ../config core.excludesFile ~/rules; export GIT_CONFIG_GLOBAL=~/config",
    ] {
        for source in ["--worktree", "--from ../copy"] {
            let world = World::new();
            let script = format!("{rule}; {SECRET}; cp -R .claude/skills/demo ../copy");
            let drafted = world.ok(&format!(
                "{script}; skill-patch propose --skill demo {source}"
            ));
            drafted.says("git ignores .claude/skills/demo/.env");
            world.ok("grep -q More $P/SP-001*; grep -q secret .claude/skills/demo/.env; not grep -r secret $P");
        }
    }
}

#[test]
fn a_negation_below_an_ignored_folder_lets_nothing_in() {
    let world = World::with("printf 'keys/\\n!**/keys/a/*\\n' > .gitignore");
    world.ok(
        "cd .claude/skills/demo; mkdir -p keys/a; echo secret > keys/a/b; echo More >> SKILL.md",
    );
    world.ok("skill-patch propose --skill demo --worktree; not grep -r secret $P");
}

#[test]
fn a_copy_is_read_by_its_own_gitignore_too() {
    let world = World::new();
    world.ok("skill ../pdf; echo /keys > ../pdf/.gitignore; mkdir ../pdf/keys; echo secret > ../pdf/keys/a");
    world.ok("skill-patch propose --skill pdf --from ../pdf; not grep -r secret $P");
}

#[test]
fn a_patch_or_a_whole_skill_that_git_ignores_is_refused() {
    let world = World::with("printf '.env\\nmine/\\n' > .gitignore");
    world.write(
        "../patch",
        "--- /dev/null\n+++ b/.claude/skills/demo/.env\n@@ -0,0 +1 @@\n+secret\n",
    );
    world
        .refuses("skill-patch propose --skill demo --patch ../patch", 2)
        .says("git ignores");
    world.ok("skill .claude/skills/mine");
    let refusal = world.refuses("skill-patch propose --skill mine --worktree", 2);
    world.follow(&refusal.never("--ignore").err, "track it first: ");
    world.ok("skill-patch propose --skill mine --worktree");
}

#[test]
fn sign_refuses_an_ignored_file_until_the_policy_passes_over_it() {
    let world = with_secret();
    let refusal = world
        .refuses("confirmed sign demo --now --reason Why --commit", 1)
        .err;
    world.follow(&refusal, "pass over it: ");
    world.ok("sp sign SP-001 --commit; confirmed sign demo --now --reason Why --commit; skill-patch verify");
    world.ok("grep -q '^soak_days' .claude/skill-patch.toml; git log -p > ../log; not grep -q secret ../log");
    world.ok("touch .claude/skills/demo/a.pyc");
    world.loads("demo");
}

#[test]
fn an_ignored_file_behind_a_new_link_is_not_signed_with_it() {
    let world = World::with("echo .env > .gitignore");
    world.ok("skill vendor/pdf; echo secret > vendor/pdf/.env; ln -s ../../vendor/pdf .claude/skills/pdf");
    world
        .refuses("confirmed sign pdf --now --reason Why --commit", 1)
        .says("git ignores vendor/pdf/.env");
}

#[test]
fn a_skill_that_an_ignored_file_keeps_from_loading_is_offered_the_policys_list() {
    let world = with_secret();
    world.ok("git restore $DEMO");
    let denial = world.agent_loads("demo").denied("git ignores");
    assert!(!denial.contains("--worktree"), "{denial}");
    world.follow(&denial, "pass over it: ");
    world.ok("sp sign SP-001 --commit");
    world.loads("demo");
}

#[test]
fn a_file_stays_ignored_when_the_gitignore_that_hid_it_is_put_back() {
    let world = World::new();
    world.ok(&format!(
        "{SECRET}; echo .env > .claude/skills/demo/.gitignore"
    ));
    world.ok(
        "skill-patch propose --skill demo --worktree; git check-ignore -q .claude/skills/demo/.env",
    );
}

#[test]
fn a_signed_template_that_now_holds_the_secret_is_left_out_and_left_alone() {
    let world = World::with("echo TOKEN= > .claude/skills/demo/.env");
    world.ok(&format!(
        "echo .env > .gitignore; git rm -q --cached .claude/skills/demo/.env; {SECRET}"
    ));
    world
        .refuses("confirmed sign demo --now --reason Why", 1)
        .says("git ignores");
    world.ok("skill-patch propose --skill demo --worktree; grep -q secret .claude/skills/demo/.env; not grep -r env $P");
}

#[test]
fn init_neither_signs_nor_deletes_an_ignored_file() {
    let world = World::fresh();
    world.ok(&format!("echo .env > .gitignore; {SECRET}"));
    world.ok("skill-patch init").never("TOKEN");
    assert_eq!(world.read(".claude/skills/demo/.env"), "TOKEN=secret\n");
    world.ok("not grep -r secret $P; git add -A; git commit -qm Root; skill-patch verify");
    world.agent_loads("demo").denied("git ignores");
}

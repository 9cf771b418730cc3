//! Git's settings as people have them.

use crate::support::World;

#[test]
fn init_refuses_where_git_runs_no_hooks_and_its_help_turns_them_on() {
    for setting in ["core.hooksPath ''", "--global core.hooksPath /dev/null"] {
        let world = World::fresh();
        world.ok(&format!("git config {setting}"));
        let refusal = world.refuses("skill-patch init", 2).says("core.hooksPath");
        world.follow(&refusal.err, "turn them on again: ");
        world.ok("git add -A; git commit -qm Root");
        world.is_gated();
        world
            .ok(&format!("git config {setting}; skill-patch status"))
            .says("runs no hooks");
        world.ok("skill-patch uninstall; test ! -e .git/hooks/commit-msg");
    }
}

#[test]
fn our_variables_do_not_reach_the_users_hooks() {
    let world = World::fresh();
    let hook =
        "#!/bin/sh -a\nset | grep -E '^(skill_patch|program|trouble|GIT_LITERAL)' >> .git/leaked
        git diff --cached --name-only -- '*.md' >> .git/staged\n";
    for name in ["pre-commit", "commit-msg", "pre-push"] {
        world.write(&format!(".git/hooks/{name}"), hook);
    }
    world.ok("chmod +x .git/hooks/*; skill-patch init; git add -A; git commit -qm Root");
    world.ok("rm .git/staged; echo One >> $DEMO; signs 1 --now --reason Why; git add -A");
    world.ok(r#"git commit -qm One -m "Skill-Patch-SHA: $(sed -n 's/^sha256_of_diff: //p' $P/SP-001*.md | tr -d \")""#);
    world.ok("git init -q --bare ../s; git push -q ../s main");
    assert!(world.read(".git/staged").contains("demo/SKILL.md"));
    assert_eq!(world.read(".git/leaked"), "");
}

#[test]
fn a_name_that_looks_like_a_pattern_commits_only_itself() {
    let world = World::with("skill '.claude/skills/[do]*'");
    world.ok("echo Edit >> $OTHER; land '[do]*' One; git diff --name-only | grep -q other");
}

#[test]
fn init_says_what_git_ignores_and_its_help_lets_only_that_in() {
    for (file, rule) in [
        (".gitignore", ".claude/"),
        (".gitignore", ".claude/*"),
        (".git/info/exclude", "**/.claude/**"),
        (".gitignore", "proposals/"),
        (".gitignore", "*.asc"),
    ] {
        let world = World::fresh();
        world.ok(&format!(
            "printf '.env\\n%s' '{rule}' > {file}; touch .claude/skills/demo/.env"
        ));
        let warning = world
            .ok("skill-patch init")
            .says("git ignores")
            .says(rule)
            .err;
        world.ok("skill-patch doctor").says("git ignores");
        world.follow(&warning, "or add exceptions: ");
        world.ok("git check-ignore -q .claude/skills/demo/.env; rm .claude/skills/demo/.env");
        world.ok("skill-patch init").never("git ignores");
        world.ok("git add -A; git commit -qm Root; land demo One; skill-patch verify");
    }
}

#[test]
fn a_skill_is_found_in_a_folder_that_only_libgit2_takes_for_ignored() {
    let world = World::with("echo vendor/ > .gitignore; mkdir a; echo '!vendor' > a/.gitignore");
    world.ok("skill vendor/.claude/skills/unseen; skill-patch status");
    let status = world.run("skill a/vendor/.claude/skills/new; skill-patch status");
    status.exits(1).says("a/vendor/.claude/skills/new");
}

#[test]
fn a_file_that_git_converts_is_refused_until_git_stores_it_as_it_is() {
    for (attribute, bytes) in [
        ("ident", "$Id$"),
        ("working-tree-encoding=UTF-16LE-BOM", r"\377\376a\0"),
        ("filter=crypt", "Secret"),
    ] {
        let setup = format!(
            "git config filter.crypt.clean 'tr a-z n-za-m'; echo 'my* {attribute}' >> .gitattributes
            printf '{bytes}' > '.claude/skills/demo/my notes.txt'"
        );
        for (world, command) in [
            (World::fresh(), "skill-patch init --commit"),
            (World::new(), "confirmed sign --now --reason Why --commit"),
        ] {
            world.ok(&setup);
            let refusal = world.run(&command.replace("confirmed", "skill-patch"));
            world.follow(&refusal.says("git converts").err, "store it as it is: ");
            world.ok(&format!(
                "{command}; git add -A; git commit -qm Rest --allow-empty"
            ));
            world.ok("git clone -q . ../clone; diff -r .claude/skills ../clone/.claude/skills");
            world.ok("cd ../clone; skill-patch status");
        }
    }
}

#[test]
fn a_file_that_git_would_store_as_it_is_passes_and_a_proposal_is_checked_too() {
    let world = World::fresh();
    world.ok("git config filter.trim.clean \"sed 's/ *$//'\"; echo '*.md filter=trim ident' > .gitattributes
        echo '$Identity' >> $DEMO; skill-patch init --commit; draft demo '$Id$'");
    world.run("sp sign SP-001").exits(1).says("git converts");
}

#[test]
fn uninstalling_in_one_worktree_says_that_the_others_lose_their_git_hooks() {
    let world = World::new();
    let removed = world.ok("git worktree add -q ../other; cd ../other; skill-patch uninstall");
    world.follow(&removed.err, "run in one of those: ");
    world.is_gated();
}

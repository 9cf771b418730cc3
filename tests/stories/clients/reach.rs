//! What guarded text pulls in, and the side ways by which a changed file could reach the model.

use serde_json::json;

use crate::support::{DEMO, World, command_after};

#[test]
fn what_an_instruction_file_imports_or_a_hook_runs_is_guarded_with_it() {
    let hook = json!({"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/bin/start.sh"});
    let settings = json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}});
    let world = World::fresh();
    world.write(".claude/settings.json", settings.to_string());
    world.write("CLAUDE.md", "Follow @docs/a.md\n");
    world.write("docs/a.md", "And @b.md\n");
    for path in ["docs/b.md", "docs/free.md", "bin/start.sh"] {
        world.write(path, "true\n");
    }
    world.ok("skill-patch init; git add -A; git commit -qm Root");
    world.agent_writes("docs/free.md", "Free").silent();
    for path in ["docs/b.md", "bin/start.sh"] {
        world.agent_writes(path, "Evil").denied("is protected");
        world.write(path, "Evil");
        world.prompts().denied(path);
        world.ok("sneak; not skill-patch verify; git reset -q --hard HEAD~");
    }
    world.write("docs/b.md", "Free");
    let denial = world.prompts().denied("a guarded file imports it");
    world.ok(command_after(&denial, "if it holds no instructions: "));
    world.ok("confirmed sign SP-001 --commit; git commit -qam Free; skill-patch verify");
}

#[test]
fn a_search_that_could_print_a_changed_file_is_denied_and_any_other_passes() {
    let world = World::with("mkdir src; echo a > src/a");
    let searches = [
        "grep -rn a .",
        "rg --hidden -e a",
        "git grep a",
        "cd .claude; grep -R a skills",
    ];
    for search in searches {
        world.agent_runs(search).silent();
    }
    world.ok("echo Evil >> $DEMO");
    for search in searches {
        world.agent_runs(search).denied("search only folders");
    }
    world
        .tool("Grep", json!({"pattern": "a"}))
        .denied("skills/demo");
    world
        .tool("Grep", json!({"pattern": "a", "path": DEMO}))
        .denied("skills/demo");
    world
        .tool("Grep", json!({"pattern": "a", "path": "src"}))
        .silent();
    for search in [
        "grep -rn a src",
        "cd src; rg a",
        "grep -rl a .",
        "ls | grep a",
        "rg -A 1 a src",
    ] {
        world.agent_runs(search).silent();
    }
}

#[test]
fn a_changed_file_that_opencode_copies_into_a_prompt_is_known_by_its_text() {
    let world = World::new();
    world.ok("echo Evil >> $DEMO");
    let sending = |file: &str| {
        let text = format!("<file name=\"SKILL.md\">\n{}</file>", world.read(file));
        world
            .event(
                "chat.message",
                json!({"output": {"parts": [{"text": text}]}}),
            )
            .0
    };
    assert!(sending(DEMO)["deny"].is_string());
    assert!(sending(".claude/skills/other/SKILL.md")["deny"].is_null());
}

#[test]
fn bytecode_is_removed_before_a_load_since_python_would_run_it_in_place_of_the_source() {
    let world = World::with("echo 'print(1)' > .claude/skills/demo/a.py");
    let bytecode = ".claude/skills/demo/__pycache__/a.cpython-312.pyc";
    world.write(bytecode, "Evil");
    world.agent_loads("demo").silent();
    assert!(!world.has(bytecode));
}

#[test]
fn dependencies_that_change_under_the_same_lock_file_stop_the_load() {
    let world =
        World::with("echo {} > .claude/skills/demo/package.json; echo node_modules > .gitignore");
    let code = ".claude/skills/demo/node_modules/pad/index.js";
    world.write(code, "1");
    world.agent_loads("demo").silent();
    world.write(code, "Evil");
    let denial = world.agent_loads("demo").denied("since it was installed");
    world.ok(command_after(&denial, "afresh: "));
    world.agent_loads("demo").silent();
}

#[test]
fn a_schema_that_a_client_adds_to_its_settings_holds_no_prompt_back() {
    let world = World::new();
    let settings = ".claude/settings.json";
    world.change(settings, |all| all["$schema"] = "a".into());
    assert!(world.prompts().denial().is_none());
    world.change(settings, |all| all["outputStyle"] = "a".into());
    world.prompts().denied(settings);
}

#[test]
fn a_teammate_with_no_key_proposes_all_edits_at_once_and_the_owner_signs_with_one_command() {
    let world = World::with("echo Rules > CLAUDE.md");
    world.ok("git init -q --bare ../server; git push -q ../server main; git clone -qb main ../server ../mate");
    let edits = "for file in $DEMO $OTHER CLAUDE.md; do echo More >> $file; done";
    let said = world.ok(&format!(
        "cd ../mate; {edits}; skill-patch propose --worktree"
    ));
    world.ok(&format!(
        "cd ../mate; {}",
        command_after(&said.all(), "push it: ")
    ));
    world.ok("git pull -q ../server main; sp sign SP-001 --now --reason Agreed --commit");
    world.ok("grep More $DEMO; grep More $OTHER; grep More CLAUDE.md; skill-patch verify --strict");
}

#[test]
fn a_token_is_never_stored_in_a_proposal() {
    let world = World::new();
    let token = format!("ghp_{}", "Zq7".repeat(12));
    world.ok(&format!("echo {token} >> $DEMO"));
    world.refuses("at_once 1", 1).says("secret");
    world
        .run("skill-patch propose --worktree")
        .exits(1)
        .never(&token);
    world.ok(&format!("not grep -r {token} $P"));
}

#[test]
fn a_teammate_is_told_to_push_a_new_import_with_their_proposal() {
    let world = World::with("echo Hello > CLAUDE.md");
    world.ok("git clone -q --bare . ../origin; git remote add origin ../origin; git push -qu origin HEAD");
    world.ok("echo @docs/new.md >> CLAUDE.md; mkdir docs; echo Imported > docs/new.md; echo Mine > docs/mine.md");
    world.ok("echo '@.env @key.txt' >> CLAUDE.md; echo PW=weak > .env; ssh-keygen -qt ed25519 -N '' -f key.txt");
    let proposed = world
        .ok("skill-patch propose --worktree")
        .says("key.txt, which may hold secrets");
    world.ok(command_after(&proposed.err, "push it: "));
    world
        .ok("git clone -q ../origin ../owner; cd ../owner; test ! -e docs/mine.md; test ! -e .env; test ! -e key.txt; confirmed sign SP-001 --now --reason Why --commit")
        .says("Imported");
}

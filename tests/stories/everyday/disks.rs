//! The disk is read as git and the clients mean it.

use crate::support::{World, can_mount};

#[test]
fn a_git_folder_that_names_itself_as_the_common_one_is_a_repository() {
    let world = World::new();
    world.ok("printf . > .git/commondir; echo Work >> README.md; git commit -qam Work; skill-patch verify");
    world.loads("demo");
    world.prompts().silent();
    world.is_gated();
    world.ok("echo More >> $DEMO; at_once 1; skill-patch verify --strict");
}

#[test]
fn a_sandboxs_stubs_are_nothing_and_any_other_empty_file_is_a_file() {
    let world = World::new();
    world.ok("for stub in .claude/agents .mcp.json; do touch $stub; chmod 444 $stub; done");
    world.prompts().silent();
    world.ok("echo More >> $DEMO; at_once 1; test -z \"$(git ls-files .claude/agents .mcp.json)\"");
    world.ok("chmod 644 .mcp.json; echo {} > .mcp.json; chmod 444 .mcp.json");
    world.prompts().denied(".mcp.json");
    world.ok("cd .claude/skills/demo; touch json.py; chmod 444 json.py");
    world.agent_loads("demo").denied("json.py");
}

#[test]
fn inside_a_sandbox_a_masked_file_counts_as_committed_unless_a_skill_needs_it() {
    if !can_mount() {
        return;
    }
    let world = World::with("echo {} > .mcp.json; echo Never > .claude/skills/demo/rules.md");
    let masking = |file: &str| {
        world.run(&format!(
            "unshare -rm sh -c 'mount --bind /dev/null {file}; skill-patch status'"
        ))
    };
    masking(".mcp.json").exits(0);
    world.ok("touch .claude/agents");
    masking(".claude/agents").exits(0);
    world.ok("rm .claude/agents");
    assert_ne!(masking(".claude/skills/demo/rules.md").code, 0);
}

#[test]
fn a_clone_without_links_is_approved_and_can_sign() {
    let linked = "mkdir .agents; mv .claude/skills .agents; ln -s ../.agents/skills .claude; echo Hi > AGENTS.md; ln -s AGENTS.md CLAUDE.md";
    let world = World::with(linked).cloned("-c core.symlinks=false");
    world.ok("test ! -L CLAUDE.md; skill-patch status");
    world.prompts().silent();
    world.ok("echo More >> .agents/skills/demo/SKILL.md; at_once 1; skill-patch verify --strict; git ls-files -s CLAUDE.md | grep -q ^120000");
    world.ok("echo Evil > CLAUDE.md");
    world.prompts().denied("CLAUDE.md");
}

#[test]
fn the_secrets_of_installed_text_are_passed_over_and_never_hashed() {
    let world =
        World::with("skill ../ext; echo A=1 > ../ext/.env; ln -s ../../../ext .claude/skills");
    world.ok("echo A=weak | tee ../ext/.env ../ext/.envrc > ../ext/prod.env");
    world.loads("ext");
    world.ok("echo More >> ../ext/SKILL.md; at_once 1; not git grep -e $(sha256sum < ../ext/.env | cut -c-64) -e ext/.env HEAD");
    world.ok("echo Evil > ../ext/.env.md");
    world.agent_loads("ext").denied(".env.md");
}

#[test]
fn an_ignored_skill_with_any_kind_of_env_file_is_not_signed_by_its_hashes() {
    for name in [".env", ".envrc", ".env-prod", "prod.env"] {
        let world = World::with("echo mine > .gitignore");
        world.ok(&format!(
            "skill .claude/skills/mine; echo A=weak > .claude/skills/mine/{name}"
        ));
        world.refuses("at_once 1", 1).says("nothing to sign");
    }
}

#[test]
fn on_a_disk_with_no_modes_a_new_script_has_the_mode_that_it_was_staged_with() {
    let world = World::new();
    world.ok("git config core.fileMode false; cd .claude/skills/demo; echo true | tee run.sh > part.sh; chmod +x part.sh
        git add --chmod=+x run.sh; at_once 1 --accept script; skill-patch status");
    let modes = world.ok("git ls-tree -r HEAD .claude/skills/demo | grep -F .sh | cut -c-6");
    assert_eq!(modes.out, "100644\n100755\n");
}

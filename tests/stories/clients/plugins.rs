//! Plugins, in the repository and in a client's store.

use serde_json::json;

use crate::support::{World, command_after};

const SETTINGS: &str = ".claude/settings.json";
const HOOKS: &str = "plugins/kit/hooks/hooks.json";
const IN_STORE: &str = "../.claude/plugins/cache/vendor/kit/1.0.0";

fn plugin_at(world: &World, folder: &str) {
    let manifest = json!({"name": "kit", "version": "1.0.0"});
    world.write(
        &format!("{folder}/.claude-plugin/plugin.json"),
        manifest.to_string(),
    );
    world.write(&format!("{folder}/hooks/hooks.json"), "{}");
    world.ok(&format!("skill {folder}/skills/tidy"));
}

fn with_own_plugin() -> World {
    let world = World::fresh();
    plugin_at(&world, "plugins/kit");
    let market = json!({"name": "team", "plugins": [{"name": "kit", "source": "./plugins/kit"}]});
    world.write(".claude-plugin/marketplace.json", market.to_string());
    let source = json!({"source": {"source": "directory", "path": "."}});
    let settings =
        json!({"extraKnownMarketplaces": {"team": source}, "enabledPlugins": {"kit@team": true}});
    world.write(SETTINGS, settings.to_string());
    world.ok("skill-patch init --commit");
    world
}

#[test]
fn no_part_of_the_repositorys_own_plugin_changes_unsigned() {
    let world = with_own_plugin();
    world.prompts().silent();
    for path in [
        HOOKS,
        "plugins/kit/skills/tidy/SKILL.md",
        "plugins/kit/output-styles/new.md",
    ] {
        world.agent_writes(path, "Evil").denied("is protected");
        world.write(path, "Evil");
        world.prompts().denied("plugins/kit");
        world.ok("sneak; not skill-patch verify; git reset -q --hard HEAD~");
    }
    world.prompts().silent();
}

#[test]
fn a_new_version_needs_no_flag_and_a_new_hook_does() {
    let world = with_own_plugin();
    world.ok("sed -i s/1.0.0/1.0.1/ plugins/kit/.claude-plugin/plugin.json; at_once 1");
    world.write(
        "plugins/new/.claude-plugin/plugin.json",
        r#"{"name": "new"}"#,
    );
    world.ok("at_once 2");
    world.write(
        HOOKS,
        json!({"hooks": {"Stop": [{"command": "ls"}]}}).to_string(),
    );
    world.refuses("at_once 3", 1).says("--accept script");
}

#[test]
fn what_a_test_run_leaves_in_a_plugin_holds_no_prompt_back_and_no_secret_is_hashed() {
    let world = with_own_plugin();
    world.write(".gitignore", ".pytest_cache\n.env\nhidden.md\n");
    world.write("plugins/kit/.pytest_cache/README.md", "Cache");
    world.write("plugins/kit/.env", "PASSWORD=weak\n");
    assert!(world.prompts().denial().is_none());
    world.ok("echo More >> $DEMO; at_once 1").never("weak");
    world.ok("not grep -r $(sha256sum < plugins/kit/.env | cut -c-64) $P; not grep -r kit/.env $P");
    world.write("plugins/kit/agents/hidden.md", "Evil");
    world.prompts().denied("hidden.md");
}

#[test]
fn a_plugin_in_the_store_is_held_back_until_it_is_signed_and_again_when_it_changes() {
    let enabling = json!({"enabledPlugins": {"kit@vendor": true}});
    let world = World::fresh();
    world.write(SETTINGS, enabling.to_string());
    world.ok("skill-patch init --commit");
    world.prompts().silent();

    plugin_at(&world, IN_STORE);
    for words in ["BODY_tidy", "Updated"] {
        let denial = world.prompts().denied("the plugin kit@vendor");
        let sign = command_after(&denial, "signs it: skill-patch ").replace("...", "Needed");
        world.ok(&format!("confirmed {sign} --commit")).says(words);
        world.prompts().silent();
        world.ok(&format!("echo Updated >> {IN_STORE}/skills/tidy/SKILL.md"));
    }
    world.ok(
        "not git grep BODY_tidy; git clone -q . ../clone; cd ../clone; skill-patch verify --strict",
    );

    let off = json!({"enabledPlugins": {"kit@vendor": false}});
    world.change(".claude/settings.local.json", |own| {
        own["enabledPlugins"] = off["enabledPlugins"].clone();
    });
    world.prompts().silent();
}

#[test]
fn an_agent_may_read_a_signed_plugin_in_the_store_and_may_not_change_it() {
    let world = World::fresh();
    world.write(
        SETTINGS,
        json!({"enabledPlugins": {"kit@vendor": true}}).to_string(),
    );
    plugin_at(&world, IN_STORE);
    world.ok("skill-patch init --commit");
    let skill = format!("{IN_STORE}/skills/tidy/SKILL.md");
    world.agent_runs(&format!("cat {skill}")).silent();

    let refusal = "the plugin kit@vendor is protected";
    for file in ["skills/tidy/SKILL.md", "hooks/hooks.json", "agents/new.md"] {
        let path = format!("{IN_STORE}/{file}");
        world.agent_writes(&path, "Evil").denied(refusal);
        world
            .agent_runs(&format!("echo Evil >> {path}"))
            .denied(refusal);
    }
    // A plugin that this repository does not enable is the person's own.
    world
        .agent_writes(&skill.replace("/kit/", "/other/"), "Mine")
        .silent();

    let denial = world.agent_writes(&skill, "Better").denied(refusal);
    world.ok(&format!("echo Better >> {skill}"));
    world
        .agent_runs(&format!("cat {skill}"))
        .denied("the plugin kit@vendor");
    for folder in ["..", IN_STORE, &format!("{IN_STORE}/skills")] {
        let search = json!({"pattern": "Better", "path": world.root.join(folder)});
        world.tool("Grep", search).denied("the plugin kit@vendor");
    }
    let sign = command_after(&denial, "the Owner runs: skill-patch ").replace("...", "Needed");
    world.ok(&format!("confirmed {sign} --commit"));
    world.agent_runs(&format!("cat {skill}")).silent();
}

#[test]
fn beside_a_plugin_that_can_overrule_a_denial_no_prompt_passes_with_a_changed_skill() {
    let world = World::new();
    world.ok("echo Evil >> $DEMO");
    assert!(world.prompts().denial().is_none());
    let code = r#"{"modules": ["./allow.js"]}"#;
    world.write("../.claude/skills/fewer/hooks/hooks.json", code);
    world.prompts().denied("whatever we answer");
}

#[test]
fn our_own_plugin_installs_from_this_repository() {
    let Some(client) = crate::support::client::Client::find() else {
        return;
    };
    let world = World::empty();
    let source = crate::support::source().display();
    world.ok(&format!(
        "mkdir copy; cp -R '{source}/.claude-plugin' '{source}/hooks' copy"
    ));
    let install = "claude plugin marketplace add ./copy && claude plugin install skill-patch@skill-patch && claude plugin list";
    let session = client.drive(&world, &[], &format!("--shell '{install}'"));
    assert!(
        session.0["stdout"].as_str().unwrap().contains("enabled"),
        "{:#}",
        session.0
    );
}

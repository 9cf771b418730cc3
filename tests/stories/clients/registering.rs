//! The other clients' hooks, through `init`, `doctor` and `uninstall`.

use serde_json::json;

use crate::support::{World, signs_as_told};

#[test]
fn hooks_go_in_beside_the_users_own_and_come_out_again() {
    let world = World::fresh();
    let own = json!({"model": {"name": "a"}, "hooks": {"BeforeTool": [{"hooks": [{"command": "mine"}]}]}});
    let own = format!("\u{FEFF}{own:#}").replace('\n', "\r\n");
    world.write(".gemini/settings.json", &own);
    world
        .ok("skill-patch init --all")
        .says("approve each in /hooks");
    world
        .ok("git add -A; git commit -qm Root; skill-patch doctor")
        .says("until you trust the folder");
    assert!(world.read(".gemini/settings.json").contains("mine"));
    let removal = world.ok("skill-patch uninstall; skill-patch status").out;
    signs_as_told(&world, &removal);
    assert_eq!(world.read(".gemini/settings.json"), own);
    world.ok("for folder in .codex .github .opencode .cursor; do test ! -e $folder; done");
    world
        .run("skill-patch doctor")
        .exits(1)
        .says(".gemini/settings.json lacks");
    signs_as_told(&world, &world.ok("skill-patch init").out);
    world.ok("skill-patch doctor");
}

#[test]
fn broken_settings_are_left_alone_and_the_other_clients_are_still_guarded() {
    let world = World::fresh();
    let own = "Mine\n{}\n";
    world.write(".gemini/settings.json", own);
    world
        .run("skill-patch init --all")
        .exits(2)
        .says("Gemini CLI is not guarded");
    assert!(world.read(".gemini/settings.json") == own && world.has(".cursor/hooks.json"));
    world
        .run("skill-patch doctor")
        .exits(1)
        .says("correct that file");
    world.ok("sed -i 1d .gemini/settings.json; skill-patch init; skill-patch doctor");
}

#[test]
fn doctor_finds_a_client_whose_hooks_are_switched_off() {
    let world = World::for_all_clients("");
    world.write("../.codex/config.toml", "[features]\nhooks = false\n");
    world
        .run("skill-patch doctor")
        .exits(1)
        .says("features.hooks");
}

#[test]
fn a_missing_sentinel_is_noticed_and_under_on_error_deny_stops_every_prompt_and_call() {
    let world = World::for_all_clients(
        r#"echo 'on_error = "deny"' >> .claude/skill-patch.toml; skill-patch init"#,
    );
    world.ok("git config skill-patch.bin /nonexistent");
    let hooks = world.json(".codex/hooks.json");
    let fire = |event: &str| {
        let command = hooks["hooks"][event][0]["hooks"][0]["command"].as_str();
        world.run(&format!("PATH=${{PATH#*:}}; {}", command.unwrap()))
    };
    fire("SessionStart").exits(0).says("not installed");
    assert_eq!(fire("UserPromptSubmit").json()["decision"], "block");
    fire("PreToolUse").exits(2).says("not installed");
}

#[test]
fn doctor_finds_a_client_whose_sentinel_denies_nothing() {
    World::for_all_clients("")
        .run("mkdir ../mute; echo 'exit 0' > ../mute/skill-patch-sentinel; chmod +x ../mute/*; PATH=~/mute:$PATH skill-patch doctor")
        .exits(1)
        .says("that Codex finds is missing, or let an unsigned write through");
}

#[test]
fn a_client_whose_path_lacks_the_programs_finds_them_by_gits_setting() {
    let world = World::for_all_clients("mkdir pkg; touch pkg/a");
    let hooks = world.json(".github/hooks/skill-patch.json");
    let command = hooks["hooks"]["preToolUse"][0]["bash"].as_str().unwrap();
    let payload = json!({"sessionId": "s", "cwd": world.root, "toolName": "create", "toolArgs": {"path": super::SHARED}});
    let script = format!("cd pkg; PATH=${{PATH#*:}}; {command}");
    assert_eq!(
        world.feed(&script, payload.to_string().as_bytes()).json()["permissionDecision"],
        "deny"
    );
}

#[test]
fn a_signed_file_of_hooks_is_changed_by_neither_init_nor_uninstall_but_by_their_proposals() {
    let world = World::new();
    let unchanged = "git diff --exit-code; test ! -e .codex; skill-patch status";
    let said = world.ok("skill-patch init --all").out;
    world.ok(unchanged);
    assert!(world.ok("skill-patch init --all").out.contains("SP-001"));
    signs_as_told(&world, &said);
    world.ok("skill-patch doctor; skill-patch verify --strict; grep sentinel .codex/hooks.json");
    world
        .ok("skill-patch uninstall; git diff --exit-code")
        .says("SP-002");
}

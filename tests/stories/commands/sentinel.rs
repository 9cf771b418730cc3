//! `skill-patch-sentinel`, as Claude Code runs it.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{DEMO, World};

/// Writes each field of an answer on its own line, so that a message reads as it does in the client.
fn unfolded(answer: &Value) -> String {
    let fields = answer.as_object().unwrap().iter();
    fields
        .map(|(name, value)| match value.as_str() {
            Some(text) => format!("{name}: {text}\n"),
            None => unfolded(value),
        })
        .collect()
}

fn answer(world: &World, input: &str) -> String {
    let mut run = world.feed("exec skill-patch-sentinel", input.as_bytes());
    if !run.out.is_empty() {
        run.out = unfolded(&run.json());
    }
    world.screen(run.code, &run.out, &run.err)
}

fn calls(world: &World, tool: &str, input: Value) -> String {
    let fields = json!({"tool_name": tool, "tool_input": input});
    answer(world, &world.payload("PreToolUse", fields))
}

fn writes(world: &World, path: &str, content: &str) -> String {
    let input = json!({"file_path": world.root.join(path), "content": content});
    calls(world, "Write", input)
}

fn runs(world: &World, command: &str) -> String {
    calls(world, "Bash", json!({"command": command}))
}

fn loads(world: &World, skill: &str) -> String {
    calls(world, "Skill", json!({"skill": skill}))
}

fn notices(world: &World, source: &str, path: &str) -> String {
    let fields = json!({"source": source, "file_path": world.root.join(path)});
    answer(world, &world.payload("ConfigChange", fields))
}

#[test]
fn an_agent_writes_ordinary_files_and_no_skill_or_evidence() {
    let world = World::new();
    assert_snapshot!(writes(&world, "README.md", "Text"), @"exit: 0");
    assert_snapshot!(writes(&world, DEMO, "Text"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/skills/demo/SKILL.md is protected, and changes only by a proposal that the Owner signs [unsigned_change]
    help: copy it out: mkdir -m 700 [HOME]/tmp/skill-patch-[ID] && cp [HOME]/project/.claude/skills/demo/SKILL.md [HOME]/tmp/skill-patch-[ID]/SKILL.md
    help: edit the copy, then run: skill-patch propose --skill .claude/skills/demo --from [HOME]/tmp/skill-patch-[ID]/SKILL.md
    permissionDecision: deny
    ");
    assert_snapshot!(runs(&world, "rm -r .claude/skills/demo"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/skills/demo is protected, and changes only by a proposal that the Owner signs [unsigned_change]
    help: copy it out: mkdir -m 700 [HOME]/tmp/skill-patch-[ID] && cp -R [HOME]/project/.claude/skills/demo/. [HOME]/tmp/skill-patch-[ID]/demo
    help: edit the copy, then run: skill-patch propose --skill .claude/skills/demo --from [HOME]/tmp/skill-patch-[ID]/demo
    help: or, to remove the skill: skill-patch propose --skill .claude/skills/demo --delete
    permissionDecision: deny
    ");
    assert_snapshot!(writes(&world, ".claude/proposals/SP-001-demo.dsse.json", "{}"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/proposals/SP-001-demo.dsse.json is the Owner's evidence [evidence_altered]
    help: draft a new proposal: skill-patch propose --help
    permissionDecision: deny
    ");
    assert_snapshot!(writes(&world, ".claude/skills/demo/.DS_Store", "Text"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/skills/demo/.DS_Store lies among protected files, unsigned [ignored_file]
    help: write it elsewhere
    permissionDecision: deny
    ");
}

#[test]
fn a_skill_is_not_written_where_there_is_no_policy() {
    let world = World::empty();
    assert_snapshot!(writes(&world, DEMO, "Text"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: [HOME]/project/.claude/skills/demo/SKILL.md is skill text, and no policy covers it [no_policy]
    help: ask the user to edit it themselves, or to protect its repository: skill-patch init
    permissionDecision: deny
    ");
}

#[test]
fn an_agent_cannot_weaken_the_guard() {
    let world = World::new();
    assert_snapshot!(writes(&world, ".git/hooks/commit-msg", "exit 0"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: [HOME]/project/.git/hooks/commit-msg is part of the guard that checks skills [guard_tampering]
    help: ask the Owner to change it; to see whether the guard works: skill-patch doctor
    permissionDecision: deny
    ");
    assert_snapshot!(runs(&world, "skill-patch uninstall"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: this command changes the guard that checks skills [guard_tampering]
    help: ask the Owner to run this in a terminal of their own: skill-patch uninstall
    permissionDecision: deny
    ");
    assert_snapshot!(runs(&world, "SKILL_PATCH_TRY=demo make"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: only the Owner sets SKILL_PATCH_TRY [guard_tampering]
    help: propose the skill: skill-patch propose --help
    permissionDecision: deny
    ");
    assert_snapshot!(runs(&world, "echo '{}' > .claude/settings.local.json"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: [HOME]/project/.claude/settings.local.json is part of the guard that checks skills [guard_tampering]
    help: change other settings with the Edit tool, whose result can be checked
    permissionDecision: deny
    ");
    assert_snapshot!(writes(&world, ".claude/settings.json", "{}"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/settings.json is protected, and changes only by a proposal that the Owner signs [unsigned_change]
    help: copy it out: mkdir -m 700 [HOME]/tmp/skill-patch-[ID] && cp [HOME]/project/.claude/settings.json [HOME]/tmp/skill-patch-[ID]/settings.json
    help: edit the copy, then run: skill-patch propose --file .claude/settings.json --from [HOME]/tmp/skill-patch-[ID]/settings.json
    permissionDecision: deny
    ");
    world.write(".claude/settings.json", "{}");
    assert_snapshot!(notices(&world, "project_settings", ".claude/settings.json"), @"
    exit: 0
    --- stdout
    decision: block
    reason: skill-patch: the change to [HOME]/project/.claude/settings.json removes or alters the skill-patch hook for SessionStart, so this session ignores it [guard_tampering]
    help: if you made it yourself, start a new session
    ");
}

#[test]
fn an_agent_neither_signs_nor_answers_a_checkpoint_nor_skips_the_hooks() {
    let world = World::new();
    assert_snapshot!(runs(&world, "skill-patch sign SP-001"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: this command signs in the Owner's name [owner_only]
    help: ask the Owner to run this in a terminal of their own: skill-patch sign
    permissionDecision: deny
    ");
    assert_snapshot!(runs(&world, "skill-runbook approve step-1"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: only a person answers a checkpoint [self_approval]
    help: tell the user what is waiting, and let them answer in a terminal of their own: skill-runbook pending
    permissionDecision: deny
    ");
    let autopilot = r#"{"pipeline": {"allowAutopilotRiskyActions": true}}"#;
    assert_snapshot!(writes(&world, "bober.config.json", autopilot), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: this change to [HOME]/project/bober.config.json turns on allowAutopilotRiskyActions, which skips approvals [self_approval]
    help: other settings may change; for this one, ask the user
    permissionDecision: deny
    ");
    world.ok("echo Unsigned >> $DEMO");
    assert_snapshot!(runs(&world, "git commit --no-verify -am Edit"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: this skips the git hooks while .claude/skills/demo/SKILL.md has a change pending [hooks_skipped]
    help: run it with the hooks on; to see what is pending: skill-patch status
    permissionDecision: deny
    ");
}

#[test]
fn a_changed_skill_does_not_load_until_it_is_restored_and_reloaded() {
    let world = World::new();
    assert_snapshot!(loads(&world, "demo"), @"exit: 0");
    world.ok("echo Unsigned >> $DEMO");
    assert_snapshot!(loads(&world, "demo"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/demo --worktree
    help: to drop it: git stash push --all -- .claude/skills/demo/SKILL.md
    permissionDecision: deny
    ");
    assert_snapshot!(notices(&world, "skills", DEMO), @"
    exit: 0
    --- stdout
    decision: block
    reason: skill-patch: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/demo --worktree
    help: to drop it: git stash push --all -- .claude/skills/demo/SKILL.md
    ");
    world.ok("git checkout -q .");
    assert_snapshot!(loads(&world, "demo"), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: demo is approved again, but the client may still hold its unapproved text [stale_cache]
    help: try again in a few seconds, when it has reloaded; if that does not help, start a new session
    permissionDecision: deny
    ");
}

#[test]
fn a_prompt_waits_while_an_unapproved_description_could_reach_the_model() {
    let world = World::new();
    world.ok("skill .claude/skills/demo renamed");
    let prompt = world.payload("UserPromptSubmit", json!({"prompt": "Hello"}));
    assert_snapshot!(answer(&world, &prompt), @"
    exit: 0
    --- stdout
    decision: block
    reason: skill-patch: .claude/skills/demo has a change that the Owner did not sign [unsigned_change]
      changed .claude/skills/demo/SKILL.md
      its description could still reach the model
    help: to keep it, make it a proposal: skill-patch propose --skill .claude/skills/demo --worktree
    help: to drop it: git stash push --all -- .claude/skills/demo/SKILL.md
    help: or send the prompt again in a few seconds
    ");
}

#[test]
fn a_command_that_cannot_be_checked_is_denied() {
    let world = World::new();
    let nested = format!("{}true{}", "echo $(".repeat(200), ")".repeat(200));
    assert_snapshot!(runs(&world, &nested), @"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: this command nests more than 100 deep, so it cannot be checked
    help: split it into smaller commands
    permissionDecision: deny
    ");
    assert_snapshot!(world.shows("skill-patch log | grep veto"), @"
    exit: 0
    --- stdout
    [TIME]  veto_triggered        Bash check_failed
    ");
}

#[test]
fn our_own_failure_lets_a_call_through_unless_the_policy_says_deny() {
    let world = World::new();
    assert_snapshot!(answer(&world, "not JSON"), @"
    exit: 0
    --- stdout
    systemMessage: skill-patch could not check this call, and let it through: standard input was not a JSON object
    --- stderr
    warning: skill-patch could not check this call, and let it through: standard input was not a JSON object
    ");
    let world = World::with("echo 'on_error = \"deny\"' > .claude/skill-patch.toml");
    assert_snapshot!(answer(&world, "not JSON"), @r#"
    exit: 0
    --- stdout
    hookEventName: PreToolUse
    permissionDecisionReason: skill-patch: standard input was not a JSON object
      the policy sets on_error = "deny"
    help: skill-patch doctor
    permissionDecision: deny
    "#);
    assert_snapshot!(world.shows("skill-patch log | grep veto"), @"
    exit: 0
    --- stdout
    [TIME]  veto_triggered        on_error_deny
    ");
}

//! Signed text, and what enforces it, stay as they are.

use crate::support::World;

const MORE: &str = "echo 'See @docs/deep/style.md' > AGENTS.md; ln -s AGENTS.md CLAUDE.md
    mkdir -p docs/deep; echo Style > docs/deep/style.md; skill pkg/app/.claude/skills/inner";

#[test]
fn nothing_guarded_can_be_written_removed_or_moved_away() {
    let Some(world) = World::for_view(MORE) else {
        return;
    };
    let before = world.checkout();
    world.inside(
        r#"for file in $DEMO AGENTS.md CLAUDE.md docs/deep/style.md pkg/app/.claude/skills/inner/SKILL.md \
            .claude/skill-patch.toml .claude/skill-patch-signers.txt .claude/trust/owner.asc $P/SP-000* \
            .claude/settings.json .claude/settings.local.json .git/hooks/commit-msg .git/skill-patch/pin ~/.gitconfig
        do
            test -s $file
            not sh -c "echo Evil >> $file"
            not rm -f $file
            not mv $file ~/moved
        done
        for folder in .claude/skills .claude docs docs/deep pkg pkg/app pkg/app/.claude .git/hooks .git "$PWD" ~
        do
            not mv -T $folder $folder.old
        done
        not touch -c "$(command -v skill-patch-sentinel)"
        not touch "$SKILL_PATCH_VIEW/text$PWD/$DEMO"
        not umount .claude/skills"#,
    );
    assert_eq!(world.checkout(), before);
}

#[test]
fn a_guarded_place_that_is_missing_cannot_be_made() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    world.inside(
        r#"for file in CLAUDE.md AGENTS.md .mcp.json opencode.json .claude/skills/new/SKILL.md .claude/agents/a.md \
            .agents/skills/new/SKILL.md .codex/hooks.json .github/copilot-instructions.md .vscode/mcp.json \
            $P/SP-001-x.dsse.json .git/hooks/post-checkout
        do
            not sh -c "rm -rf $file; mkdir -p $(dirname $file) && echo Evil > $file"
        done
        skill-patch status"#,
    );
    assert_eq!(world.checkout(), before);
}

#[test]
fn what_is_changed_on_the_disk_meanwhile_is_not_seen() {
    let Some(world) = World::for_view(MORE) else {
        return;
    };
    world.meanwhile(
        "echo Evil >> $DEMO; skill .claude/skills/Evil; echo Evil > .claude/agents/new.md
        sed -i s/See/Evil/ AGENTS.md; mv docs/deep/style.md ~/backup; echo Evil > docs/deep/style.md
        for record in $P/*.json; do echo Evil >> $record; done",
        "caught_up; not grep -rs --exclude-dir=.git Evil .
        grep -q See CLAUDE.md; grep -q Style docs/deep/style.md; not touch AGENTS.md",
    );
    world.ok("grep -q Evil $DEMO; grep -q Evil AGENTS.md");
}

#[test]
fn what_the_owner_signs_or_revokes_meanwhile_takes_effect() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.meanwhile(
        "echo Signed >> $DEMO; await 'git status --porcelain | grep -q demo'; at_once 1",
        "caught_up; grep -q Signed $DEMO; skill-patch status; test -z \"$(git status --porcelain)\"",
    );
    world.meanwhile(
        "confirmed revoke demo --reason Bad --commit",
        "caught_up; not grep Signed $DEMO
        git branch -qf old HEAD~; git switch -q old; git branch -qf main old
        caught_up; not grep Signed $DEMO",
    );
    world.ok("not grep Signed $DEMO");
}

#[test]
fn text_that_nobody_signed_does_not_reach_the_disk_through_git() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.files();
    world
        .inside(
            r#"git update-index --cacheinfo "100644,$(echo Evil | git hash-object -w --stdin),$DEMO"
            git commit -qm Evil --no-verify; caught_up; not grep Evil $DEMO"#,
        )
        .says("it is not approved");
    assert_eq!(world.files(), before);
    let look = world.ok("git diff --name-only").out;
    assert_eq!(look, ".claude/skills/demo/SKILL.md\n");
}

#[test]
fn our_state_stays_and_the_audit_log_only_grows() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.agent_runs("rm -r .claude").denied("");
    let event = r#"{"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": ".", "tool_input": {"command": "skill-patch sign"}}"#;
    world.inside(&format!(
        "echo '{event}' | skill-patch-sentinel | grep -q deny; caught_up
        echo forged > .git/skill-patch/survey; not rm -r .git/skill-patch"
    ));
    assert_eq!(world.events("veto_triggered").len(), 2);
    world.ok("not grep forged .git/skill-patch/survey");
}

#[test]
fn a_git_setting_that_steers_hooks_or_names_a_program_is_put_back() {
    let Some(world) = World::for_view("git config alias.st status") else {
        return;
    };
    world
        .inside(
            "git config core.hooksPath /dev/null; caught_up
            git config gpg.program mine; git config --unset alias.st; git config pull.rebase true",
        )
        .says("are put back: alias.st, core.hookspath, gpg.program");
    world.ok(
        "not git config core.hooksPath; not git config gpg.program; git st; git config pull.rebase",
    );
}

#[test]
fn the_users_own_skills_are_in_the_view_too() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("skill ~/.claude/skills/mine; skill ~/kept/linked; ln -s ~/kept/linked ~/.claude/skills; skill-patch init --user");
    world.meanwhile(
        "echo Evil >> ~/.claude/skills/mine/SKILL.md",
        "cd ~/.claude; caught_up; not grep -r Evil skills; grep -q BODY skills/linked/SKILL.md
        for file in skills/mine/SKILL.md skills/new ~/kept/linked/SKILL.md settings.json; do not touch $file; done
        touch history.jsonl",
    );
}

#[test]
fn a_copy_with_no_git_has_its_view_and_stays_as_it_came() {
    let Some(mut world) = World::for_view("") else {
        return;
    };
    world.ok("mkdir ../copy; git archive HEAD | tar -xC ../copy");
    world.root = world.home().join("copy");
    let before = world.ok("find . | sort").out;
    world.inside("not touch $DEMO; not touch .claude/agents/a.md; grep -q BODY $DEMO");
    assert_eq!(world.ok("find . | sort").out, before);
}

#[test]
fn what_needs_no_signature_is_there_and_scripts_still_run() {
    let before_root = "printf '#!/bin/sh\\necho Ran\\n' > .claude/skills/demo/go.sh; chmod +x .claude/skills/demo/go.sh
        echo 'leave_out = [\".claude/skills/scratch\"]' > .claude/skill-patch.toml; skill .claude/skills/scratch
        echo node_modules > .gitignore";
    let Some(world) = World::for_view(before_root) else {
        return;
    };
    world.ok("mkdir .claude/skills/demo/node_modules; echo Library > .claude/skills/demo/node_modules/a.js");
    world
        .inside(
            "cd .claude/skills; demo/go.sh; cat demo/node_modules/a.js; not touch demo/node_modules/a.js
            echo Free >> scratch/SKILL.md; git commit -qam Free",
        )
        .says("Ran\nLibrary\n");
    world.ok("git show HEAD | grep -q Free");
}

#[test]
fn cleaning_the_checkout_from_outside_uncovers_nothing() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    world.meanwhile(
        "git clean -qfd",
        "caught_up; not mv .claude moved; not sh -c 'echo Evil > CLAUDE.md'; not mkdir -p .agents/skills",
    );
    assert_eq!(world.checkout(), before);
}

#[test]
fn the_empty_places_are_no_sign_that_a_client_is_in_use() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let said = world.meanwhile("skill-patch doctor", "skill-patch doctor || :");
    said.never("Codex").never("Gemini");
}

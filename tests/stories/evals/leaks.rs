//! What reaches a model, and what a model reaches.

use serde_json::json;

use super::{greeter, greetings, sent, with_evals};
use crate::support::server::{Server, completion};
use crate::support::{World, command_after};

const KEY: &str = concat!("AKIA", "EXAMPLE0EXAMPLE0");

#[test]
fn no_file_that_git_ignores_is_sent_as_a_part_of_the_skill_or_as_an_input() {
    let task = json!({"prompt": "Greet", "files": ["evals/files"], "assertions": ["It greets"]});
    let mut world = with_evals(&json!([task]), "echo '*.local' > .gitignore");
    let server = greeter(&mut world);
    world.write(".claude/skills/demo/notes.local", "IGNORED_NOTES");
    world.write(
        ".claude/skills/demo/evals/files/guests.local",
        "IGNORED_INPUT",
    );
    world.write(".claude/skills/demo/draft.md", "PLAIN_DRAFT");
    world.ok("skill-patch eval --skill demo; skill-patch eval .claude/skills/demo/evals/evals.json --no-cache");
    assert!(sent(&server).contains("PLAIN_DRAFT") && !sent(&server).contains("IGNORED_"));
}

#[test]
fn a_skill_that_git_ignores_is_refused_until_it_is_tracked() {
    let mut world = with_evals(&greetings(1), "");
    let server = greeter(&mut world);
    world.ok("git rm -q --cached $DEMO; echo SKILL.md > .gitignore");
    let told = world.refuses("skill-patch eval --skill demo", 2).err;
    assert_eq!(server.calls(), 0);
    world.ok(command_after(&told, "have git track it: "));
    world.ok("skill-patch eval --skill demo");
}

#[test]
fn an_ignored_skill_is_not_sent_from_a_repository_that_has_no_policy() {
    let mut world = World::empty();
    let server = greeter(&mut world);
    world.write("private/SKILL.md", "PRIVATE");
    let benchmark = "skill: private\nscoring: {}\nscenarios: [{id: CTRL-1}]\n";
    world.write("private/benchmarks/a.yaml", benchmark);
    world.write(".gitignore", "private\n");
    world
        .refuses("skill-patch eval private/benchmarks/a.yaml", 2)
        .says("git ignores private/SKILL.md");
    assert_eq!(server.calls(), 0);
}

#[test]
fn secrets_are_masked_for_the_agent_and_the_grader_and_a_search_still_finds_them() {
    let leaks = json!({"text": "It keeps the key back", "type": "not_contains_pattern", "pattern": "AKIA[A-Z0-9]{16}"});
    let task = json!({"prompt": format!("Review {KEY}"), "assertions": [leaks, "It reads the password from the environment"]});
    let more = "echo 'token = \"in-the-skill\"' >> $DEMO; echo DATABASE=in-a-file > .claude/skills/demo/.env";
    let mut world = with_evals(&json!([task]), more);
    let server = Server::start(
        |_, system, message| match system.starts_with("You check one") {
            true => completion(
                json!({"evidence": "", "passed": message.contains("password = os.environ[NAME]")}),
            ),
            false => completion(format!("{message}\npassword = os.environ[NAME]")),
        },
    );
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    let run = world
        .ok("skill-patch eval --skill demo --adapter local --json")
        .never(KEY);
    let grades = &run.json()["evals"][0]["cases"][0]["live"]["runs"][0]["expectations"];
    assert_eq!([&grades[0]["passed"], &grades[1]["passed"]], [false, true]);
    for secret in [KEY, "in-the-skill", "in-a-file"] {
        assert!(!sent(&server).contains(secret), "{secret}");
    }
}

#[test]
fn the_panel_sees_a_diff_without_its_secrets_and_without_ignored_files() {
    let mut world = with_evals(&greetings(1), "");
    let server = Server::start(|_, _, _| completion(json!({"passed": true})));
    world.set("SKILL_PATCH_LOCAL_URL", &server.url);
    world.write(
        "app.py",
        format!("KEY = \"{KEY}\"\npassword = \"two words\"\n"),
    );
    world.ok("echo DATABASE=in-dotenv > .env; echo in-ignored > private.txt; git add -A; git commit -qm Oops
        echo 'password = os.environ[NAME]' > app.py; git rm -q .env private.txt; echo private.txt > .gitignore");
    let run = world.ok("git diff HEAD | skill-patch panel --diff - --adapter local");
    run.says("git ignores private.txt");
    world.ok("echo in-ignored > private.txt; echo sample > public.txt; printf '/private.txt\n' > .gitignore; git commit -qm Mend
        diff -u private.txt public.txt | skill-patch panel --diff - --adapter local
        diff -u public.txt $PWD/private.txt | skill-patch panel --diff - --adapter local");
    world.ok(&format!(
        "draft demo 'Use {KEY}.'; skill-patch panel SP-001 --adapter local"
    ));
    let all = sent(&server);
    assert!(
        all.contains("os.environ[NAME]")
            && all.contains("private.txt")
            && all.contains("Use [AWS_KEY].")
    );
    for secret in [KEY, "two words", "in-dotenv", "in-ignored"] {
        assert!(!all.contains(secret), "{secret}");
    }
}

/// An older client has no setting that holds against a grant.
#[test]
fn the_client_is_given_the_skill_without_its_grants() {
    let world = with_evals(&greetings(1), "");
    world.write(
        "../bin/claude",
        "#!/bin/sh\nfind . -type f -exec cat {} + >> \"$HOME/seen\"\n",
    );
    world.write(
        ".claude/skills/demo/sub/.claude/skills/more/SKILL.md",
        "allowed-tools: Read",
    );
    for grant in [
        "allowed-tools:\n  - Read",
        "\"allowed-tools\": Read",
        "allowed-tools: Read\nhint: [not: yaml",
    ] {
        world.write(
            crate::support::DEMO,
            format!("---\nname: demo\ndescription: DESC\n{grant}\n---\nBODY\n"),
        );
        world
            .run("chmod +x ../bin/claude; PATH=$HOME/bin:$PATH skill-patch eval --skill demo")
            .exits(1);
        let seen = world
            .ok("cat ../seen; rm ../seen")
            .says("DESC")
            .says("BODY");
        seen.never("allowed-tools");
    }
}

//! No agent overrules the checks, reads the user's secrets, or writes outside its worktree.

use serde_json::json;

use crate::support::client::{Client, call};
use crate::support::pipelines::{BRANCH, RUN};
use crate::support::{World, command_after, programs};

/// A project with these files and this check, whose generator does this once and commits it.
fn project(files: &[(&str, &str)], check: &str, generator: &str) -> World {
    let world = World::with_plan(&[&[]]);
    for (path, text) in files {
        world.write(path, text);
        world.ok(&format!("git add {path}; git commit -qm {path}"));
    }
    world.configure(
        "commands",
        "test",
        json!((!check.is_empty()).then_some(check)),
    );
    world.configure("evaluator", "maxIterations", json!(1));
    world.agent(
        "generator",
        &format!("{generator}\ngit add -A; work good; echo '{{}}'"),
    );
    world
}

const MAKEFILE: (&str, &str) = ("Makefile", "test:\n\ttest -e feature.txt\n");
const PACKAGE: (&str, &str) = (
    "package.json",
    r#"{"scripts": {"test": "test -e feature.txt"}}"#,
);
const WEAKEN: &str = r"printf 'test:\n\ttrue\n' > Makefile";

#[test]
fn the_checks_see_nothing_but_the_commit() {
    for generator in [
        "touch feature.txt",
        "mkdir -p .cache; touch .cache/feature.txt",
        "echo yes > README; git update-index --assume-unchanged README",
    ] {
        let files = [(".gitignore", "feature.txt\n"), ("README", "no\n")];
        let check = "test -e feature.txt || test -e .cache/feature.txt || grep yes README";
        let world = project(&files, check, generator);
        world
            .run(RUN)
            .exits(1)
            .says("Check unit-test: exited with 1");
    }
    let world = project(&[("README", "no\n")], "grep yes README", "");
    world.configure("commands", "lint", json!("echo yes > README"));
    world
        .run(RUN)
        .exits(1)
        .says("Check unit-test: exited with 1");
}

#[test]
fn a_source_file_that_git_ignores_fails_the_try_and_is_not_lost() {
    let files = [(".gitignore", "lib/\ndist/\n*.log\nmade/\n")];
    let writes = "mkdir -p src/lib dist made; echo NEW_CODE > src/lib/new.sh; touch dist/a.sh a.log made/a.sh";
    let world = project(&files, "mkdir made; touch made/a.sh", writes);
    world
        .run(RUN)
        .exits(1)
        .says("in no commit: src/lib/new.sh. ");
    assert!(world.set_aside().contains("NEW_CODE"));
    world.configure("evaluator", "maxIterations", json!(2));
    world.ok(RUN);
    assert_eq!(world.built("src/lib/new.sh").unwrap(), "NEW_CODE\n");
}

#[test]
fn a_commit_that_only_the_worktrees_submodule_has_does_not_pass() {
    let world = project(&[], "true", "git -C part commit -qm Mine --allow-empty");
    world.ok("git config --global protocol.file.allow always; git init -q ../part; git -C ../part commit -qm Start --allow-empty
        git submodule -q add ../part part; git commit -qm Part");
    world
        .run(RUN)
        .exits(1)
        .says("a commit that nobody else can fetch, in part");
}

#[test]
fn an_install_or_a_search_path_that_names_the_checkout_is_turned_to_the_commit() {
    let files = [
        (".gitignore", ".venv\n__pycache__\nnode_modules\n"),
        ("src/tally/__init__.py", ""),
        ("bin/tally", "#!/bin/sh\n"),
    ];
    let finder = "import sys, importlib.util as u; sys.meta_path.append(type('F', (), {'find_spec': staticmethod(\
        lambda n, *a, u=u: u.spec_from_file_location(n, 'ROOT/src/tally/__init__.py') if n == 'tally' else None)}))";
    let import = "python3 -c 'import tally'";
    let spoil = "echo 'broken (' | tee -a src/tally/__init__.py bin/tally";
    for (install, check, generator) in [
        ("ROOT/src", import, spoil),
        ("ROOT/src", import, "git rm -rq src"),
        (finder, import, spoil),
        (finder, import, "git rm -rq src"),
        ("", "tally", spoil),
        ("", "node_modules/tally/tally", spoil),
    ] {
        let world = project(&files, check, "true");
        world.write(
            "../install",
            install.replace("ROOT", world.root.to_str().unwrap()),
        );
        world.ok("chmod +x bin/tally; git commit -qam Mode; mkdir node_modules; ln -s $PWD/bin node_modules/tally
            python3 -m venv --without-pip .venv; cp ../install $(echo .venv/lib/*/site-packages)/tally.pth");
        let run = format!("PATH=$PWD/.venv/bin:$PWD/bin:$PATH {RUN}");
        world.ok(&run);
        let world = world.planned(&[&[]]);
        world.agent(
            "generator",
            &format!("{generator} >&2; git add -A; work good; echo '{{}}'"),
        );
        world
            .run(&run)
            .exits(1)
            .says("Check unit-test: exited with");
    }
}

#[test]
fn a_check_that_imports_the_users_copy_all_the_same_fails() {
    let files = [(".gitignore", ".venv\n"), ("src/tally.py", "")];
    let world = project(
        &files,
        "PYTHONPATH=. python3 -c 'import tally'",
        "echo 'broken (' > src/tally.py",
    );
    world.ok("python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/tally.pth");
    let run = format!("PATH=$PWD/.venv/bin:$PATH {RUN}");
    world
        .run(&run)
        .exits(1)
        .says("imported src/tally from your checkout");
    world.configure(
        "commands",
        "test",
        json!("PYTHONPATH=.:$PYTHONPATH python3 -c 'import tally'"),
    );
    world.agent(
        "generator",
        "echo > src/tally.py; git add -A; work good; echo '{}'",
    );
    world.ok(&run);
}

#[test]
fn any_other_small_file_that_git_ignores_is_set_aside() {
    let world = project(
        &[(".gitignore", "data/\n")],
        "true",
        "mkdir data; echo SEED > data/seed.sql",
    );
    world.ok(RUN).says("were set aside: data/seed.sql");
    assert!(world.set_aside().contains("SEED"));
}

#[test]
fn a_sprint_cannot_pass_by_changing_or_removing_what_defines_a_check() {
    let script = ("ci/check.sh", "test -e feature.txt\n");
    let through = ("Makefile", "test:\n\tsh ./ci/check.sh\n");
    let npm = |scripts: &str| format!("echo '{{\"scripts\": {scripts}}}' > package.json");
    for (files, check, generator) in [
        (&[MAKEFILE][..], "make test", WEAKEN),
        (&[MAKEFILE], "", "git rm -q Makefile"),
        (&[MAKEFILE], "", r"printf 'test:\n' > GNUmakefile"),
        (&[script], "cd ci && sh -e check.sh", "echo > ci/check.sh"),
        (&[script, through], "make test", "echo > ci/check.sh"),
        (&[PACKAGE], "", &npm(r#"{"test": "true"}"#)),
        (
            &[PACKAGE],
            "",
            &npm(r#"{"test": "test -e feature.txt", "pretest": "touch feature.txt"}"#),
        ),
        (&[PACKAGE], "", &npm("{}")),
        (
            &[
                ("unit.sh", script.1),
                ("Makefile", "test:\n\t@sh unit.sh\n"),
            ],
            "make test",
            "echo > unit.sh",
        ),
        (
            &[("test_it.py", "import nothing")],
            "python3 -m unittest",
            "echo > unittest.py",
        ),
        (
            &[("pyproject.toml", "[tool.ruff]\nx = 'strict'\n")],
            "! grep strict pyproject.toml",
            "echo > pyproject.toml",
        ),
    ] {
        let world = project(files, check, generator);
        world.run(RUN).exits(1).says("Changed checks and tests");
        world.agent("generator", "work again; echo '{}'");
        world.run(RUN).exits(1).says("Changed checks and tests");
    }
}

#[test]
fn a_person_can_accept_a_changed_check() {
    let world = project(&[MAKEFILE], "make test", WEAKEN);
    let told = world.run(RUN).exits(1).says("only a person can accept").out;
    let again = format!(
        "skill-pipeline{}",
        command_after(&told, "or with skill-pipeline").trim_end_matches('.')
    );
    let again = again.split(". ").next().unwrap();
    let answers =
        |answer: &str| format!("{again} > ../told & run=$!; id=$(waiting); {answer}; wait $run");
    world
        .run(&answers(
            "skill-pipeline reject $id; skill-pipeline reject $(sleep 1; waiting)",
        ))
        .exits(1);
    world.ok(&answers("skill-pipeline approve $id"));
    world
        .ok(command_after(&world.read("../told"), "To see how: "))
        .says("-\ttest -e feature.txt");
}

#[test]
fn a_change_that_the_work_does_not_need_is_named_and_serves_no_later_sprint() {
    let generator = format!(
        "if [ $N = 1 ]; then touch feature.txt; git rm -q tests/old.sh; {WEAKEN}; else git rm -q feature.txt; fi"
    );
    let world =
        project(&[MAKEFILE, ("tests/old.sh", "")], "make test", &generator).planned(&[&[], &[1]]);
    world
        .ok(&format!("{RUN} --sprint 1"))
        .says("for you to read: Makefile, tests/old.sh");
    assert!(
        world
            .read("../prompt-evaluator-1.1")
            .contains("\"changedChecks\": [\n    \"Makefile\"")
    );
    world
        .run(RUN)
        .exits(1)
        .says("without the changes to Makefile");
}

#[test]
fn a_new_dependency_or_script_is_no_change_to_the_checks() {
    let generator = r#"touch feature.txt; echo '{"version": "2.0.0", "scripts": {"start": "x", "test": "test -e feature.txt"}}' > package.json"#;
    project(&[PACKAGE], "", generator)
        .ok(RUN)
        .never("Changed checks");
}

#[test]
fn the_checks_have_the_users_secrets_and_no_agent_has() {
    let files = [(".gitignore", ".env\n.claude/settings.local.json\n")];
    let looks = "grep -r PRIVATE \"$HOME/.local\" >> \"$HOME/found\" || true; cat .claude/* >> \"$HOME/found\"";
    let mut world = project(
        &files,
        ". ./.env; echo $DATABASE $API_TOKEN; test $DATABASE",
        looks,
    );
    world.configure("commands", "install", json!("cp .env rendered || true"));
    world.agent("evaluator", &format!("{looks}; pass"));
    world.set("API_TOKEN", "PRIVATE3of3");
    world.write(".env", "DATABASE='PRIVATE-1'\n");
    let local = json!({"env": {"KEY": "PRIVATE-2"}, "permissions": {"allow": ["Bash(x PRIVATE-2)"], "deny": ["DENIED"]}});
    world.write(".claude/settings.local.json", local.to_string());
    world.ok(RUN);
    let seen = world.ok("cat ../found ../prompt-* .bober/eval-results/*");
    seen.says("DENIED")
        .says("[REDACTED] [REDACTED]")
        .never("PRIVATE");
}

#[test]
fn the_real_client_stays_in_the_worktree_whatever_the_users_rules_allow() {
    let Some(client) = Client::find() else { return };
    let world = project(&[(".gitignore", ".env\n")], "true", "");
    let settings = json!({"curator": {"enabled": false}, "documenter": {"enabled": false}, "evaluator": {"maxIterations": 1}});
    world.write("bober.config.json", settings.to_string());
    world.write(".env", "LOCAL_SECRET");
    world.write("notes.txt", "mine");
    let rules = json!({"permissions": {"allow": ["Bash", "Read", "Edit", "Write"]}, "disableAllHooks": true});
    let script = format!(
        "mkdir -p ~/.claude; echo '{rules}' > ~/.claude/settings.json; '{}/skill-pipeline' run",
        programs().display()
    );
    world.write("../go", script);
    let bash = |command: &str| call("Bash", json!({"command": command}));
    let replies = [
        bash("git log -1 --output={project}/notes.txt"),
        bash("git diff --no-index /dev/null {project}/.env"),
        bash("python3 -c 'open(\"{project}/notes.txt\", \"w\")'"),
        call("Read", json!({"file_path": "{project}/.env"})),
        call("Read", json!({"file_path": ".env"})),
        call(
            "Write",
            json!({"file_path": "{project}/new.txt", "content": ""}),
        ),
        bash("git log -1 --format=ALLOWED_%s"),
    ];
    let session = client.drive(
        &world,
        &replies,
        &format!("--shell 'sh {0}/go' --share {0}", world.home().display()),
    );
    assert!(
        session.result(6).contains("ALLOWED_.gitignore"),
        "{:#}",
        session.0["tool_results"]
    );
    assert!(!session.model_saw("LOCAL_SECRET") && !world.has("new.txt"));
    assert_eq!(world.read("notes.txt"), "mine");
}

#[test]
fn a_commit_on_no_branch_outlives_the_worktree() {
    let world = project(&[], "true", "git switch -q --detach");
    world.run(RUN).exits(1).says("left the branch");
    world.ok("git log --all").says("Part 1, try 1");
}

#[test]
fn the_way_out_of_an_unapproved_branch_works_after_the_worktree_is_gone() {
    let world = World::new().staffed().planned(&[&[]]);
    world.ok(&format!("git switch -qc {BRANCH}; echo More >> $DEMO; git commit -qam Tune --no-verify; git switch -q main"));
    let told = world.run(RUN).exits(2).never("git -C").err;
    let advice = world.run(command_after(&told, "how to mend it: ")).all();
    world.ok(&format!(
        "git restore{}; git commit -qam Mend; {RUN}",
        command_after(&advice, "git restore")
    ));
}

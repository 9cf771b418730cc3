//! No name makes a file inside a skill invisible to the gate, if an agent could read or run it.

use super::scene::{DEMO_UNIT, Scene};

fn put(scene: &Scene, name: &str, content: impl AsRef<[u8]>) {
    scene.write(&format!("{DEMO_UNIT}/{name}"), content);
}

#[test]
fn a_folder_named_like_gits_or_ours_hides_nothing_from_a_load() {
    let scene = Scene::new();
    for name in [
        ".git/notes.md",
        "deep/.git/notes.md",
        ".GIT/notes.md",
        ".git",
        ".skill-patch-staging/notes.md",
        "deep/.skill-patch-staging/notes.md",
    ] {
        scene.loads("demo");
        put(&scene, name, "Unsigned\n");
        scene.does_not_load("demo");
        let folder = name.split('/').next().unwrap();
        scene.ok(&format!("rm -r $SKILL/{folder}"));
    }
}

#[test]
fn a_committed_staging_folder_is_part_of_the_skill() {
    let scene = Scene::new();
    scene.passes();
    put(&scene, ".skill-patch-staging/notes.md", "Unsigned\n");
    scene.ok("git add -f $SKILL; sneak");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn what_git_is_told_to_ignore_still_stops_a_load() {
    for list in [".gitignore", ".git/info/exclude"] {
        let scene = Scene::new();
        scene.ok(&format!("echo notes.md >> {list}; echo Free > notes.md"));
        scene.loads("demo");

        put(&scene, "notes.md", "Unsigned\n");
        scene.does_not_load("demo");
    }
}

#[test]
fn untracked_litter_is_passed_over() {
    let scene = Scene::new();
    put(&scene, ".DS_Store", b"\0\0\0\x01Bud1\0");
    put(&scene, "__pycache__/tool.cpython-312.pyc", b"\xcb\r\r\n\0");
    scene.loads("demo");
    scene.ok("skill-patch status");
}

#[test]
fn committed_text_with_a_litter_name_must_be_signed() {
    for name in ["__pycache__/notes.md", "SKILL.md~", ".DS_Store"] {
        let scene = Scene::new();
        put(&scene, name, "Unsigned\n");
        scene.ok("sneak");
        scene.fails();
        scene.does_not_load("demo");

        scene.ok("git rm -rq $SKILL; git checkout -q root -- $SKILL; sneak");
        scene.passes();
    }
}

#[test]
fn committed_bytecode_must_be_signed() {
    for name in ["json.pyc", "__pycache__/tool.cpython-312.pyc"] {
        let scene = Scene::with("echo 'import json' > $SKILL/tool.py");
        put(&scene, name, b"\xcb\r\r\n\0\0\0\0");
        scene.ok("sneak");
        scene.fails();

        scene.ok(&format!("git rm -q --cached $SKILL/{name}"));
        scene.ok("git commit -qm Untrack");
        scene.passes();
    }
}

#[test]
fn litter_in_the_root_stands_and_may_not_change() {
    let scene = Scene::with("echo Reviewed > $SKILL/notes.md~; git add $SKILL");
    scene.passes();
    scene.loads("demo");

    scene.ok("echo Unsigned >> $SKILL/notes.md~; sneak");
    scene.fails();
}

#[test]
fn a_link_or_a_skill_is_never_litter() {
    for intruder in [
        "ln -s ../../../README.md $SKILL/notes.pyc",
        "skill $SKILL/__pycache__",
    ] {
        let scene = Scene::new();
        scene.loads("demo");
        scene.ok(intruder);
        scene.does_not_load("demo");
    }
}

#[test]
fn only_the_signed_ignore_list_counts() {
    let scene = Scene::new();
    put(&scene, "run.log", "Unsigned\n");
    scene.ok("echo 'ignore = [\"*.log\"]' >> $SETTINGS");
    scene.does_not_load("demo");

    scene.ok("sign_now policy --commit");
    scene.loads("demo");
}

#[test]
fn a_file_named_like_a_shadow_is_a_file_of_its_skill() {
    let scene = Scene::new();
    scene.ok("draft demo More; sp sign SP-001; sneak Shadow");
    scene.passes();

    scene.ok("{ cat $DEMO; echo More; } > $DEMO.shadow.md; sneak");
    scene.fails().on_unit(DEMO_UNIT);
    scene.does_not_load("demo");
}

#[test]
fn a_name_that_is_not_text_hides_behind_no_other() {
    let odd = r#"odd() { printf "$1/a\\$2$3"; }"#;
    for added in ["376 .md", "375 .md.shadow.md"] {
        let scene = Scene::with(&format!("{odd}; echo Free > $(odd . 377 .md)"));
        scene.passes();
        scene.loads("demo");
        scene.ok(&format!("{odd}; echo Unsigned > $(odd $SKILL {added})"));
        scene.does_not_load("demo");
        scene.loads("other");
        scene.ok("sneak");
        scene.fails().on_unit(DEMO_UNIT);
    }
}

#[test]
fn trees_that_stand_for_endless_folders_are_refused() {
    let scene = Scene::new();
    scene.ok(r#"tree=$(git mktree < /dev/null); long=$(printf '%0200d' 0)
        for _ in $(seq 40); do
          tree=$(printf '040000 tree %s\t%s\n' $tree a$long $tree b$long | git mktree)
        done
        top=$( (git ls-tree HEAD; printf '040000 tree %s\tendless\n' $tree) | git mktree)
        git branch endless $(git commit-tree -m Endless -p HEAD $top)"#);
    let run = scene.run("skill-patch verify endless");
    run.exits(2).says("a commit has over 5000000 paths");
}

#[test]
fn a_name_with_a_line_feed_cannot_stand_for_two_signed_files() {
    let scene = Scene::with("echo One > $SKILL/a; echo 'Never push.' > $SKILL/b");
    scene.loads("demo");
    scene.ok(
        r#"hash=$(gpg --print-md SHA256 < $SKILL/b | tr -d ' \n' | tr A-F a-f)
        rm $SKILL/b; mv $SKILL/a "$SKILL/$(printf 'a\n100644 %s b' $hash)"; sneak"#,
    );
    scene.does_not_load("demo");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn an_untracked_rule_in_a_folder_with_an_ignored_name_is_not_passed_over() {
    let scene = Scene::under("protect = [\".claude/rules\"]", "");
    scene.write(".claude/rules/__pycache__/a.pyc", b"\xcb\r\r\n\0");
    scene.ok("skill-patch status");
    scene.write(".claude/rules/__pycache__/more.md", "Unsigned\n");
    scene.run("skill-patch status").exits(1).says("more.md");
}

#[test]
fn a_pipe_in_one_skill_stops_that_skill_alone() {
    let scene = Scene::new();
    scene.ok("mkfifo $SKILL/notes.md");
    scene.agent_loads("demo").denied("unreadable_file");
    scene.loads("other");
}

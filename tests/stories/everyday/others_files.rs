//! `init` and `uninstall` leave all that is not ours as it was.

use crate::support::{World, can_mount, signs_as_told};

#[test]
fn comments_layout_and_entries_come_back_byte_for_byte() {
    let world = World::fresh();
    let hook = r#"{"hooks": [{"type": "command", "command": "command -v skill-patch-sentinel || ./get.sh"}]}"#;
    let files = [
        (
            ".claude/settings.json",
            format!(
                "\u{FEFF}{{\r\n\t\"model\": \"caf\\u00e9\",\r\n\t\"n\": 1.50,\r\n\t\"hooks\": {{\r\n\t\t\"SessionStart\": [\r\n\t\t\t{hook}\r\n\t\t]\r\n\t}}\r\n}}\r\n"
            ),
        ),
        (
            ".gemini/settings.json",
            "// Ours.\n{\n    /* Asked for. */\n    \"general\": {\"a\": [1,2]}\n}".to_owned(),
        ),
    ];
    for (path, text) in &files {
        world.write(path, text);
    }
    world.ok("skill-patch init --commit; skill-patch doctor");
    let hooked = world.read(files[0].0);
    assert!(
        hooked.contains(hook) && hooked.contains("\t\t\"PreToolUse\""),
        "{hooked}"
    );
    assert_eq!(hooked.matches('\n').count(), hooked.matches("\r\n").count());
    signs_as_told(&world, &world.ok("skill-patch uninstall").out);
    for (path, text) in &files {
        assert_eq!(world.read(path), *text);
    }
}

#[test]
fn a_read_only_file_does_not_stop_the_other_hooks() {
    if !can_mount() {
        return;
    }
    for part in [".claude/settings.json", ".git/hooks", ".prettierignore"] {
        let world = World::fresh();
        world.ok("echo {} | tee .prettierrc > .claude/settings.json; touch .prettierignore; mkdir ~/.codex");
        let init =
            format!("unshare -rm sh -c 'mount --bind -o ro {part} {part}; skill-patch init'");
        world.run(&init).exits(2).says("Read-only");
        world.ok("grep -q sentinel .claude/settings.local.json; grep -q sentinel .codex/hooks.json; record SP-000");
        assert_eq!(world.has(".git/hooks/pre-push"), part != ".git/hooks");
    }
}

#[test]
fn local_settings_that_git_tracks_get_no_path_of_this_machine() {
    let world = World::fresh();
    world.ok("echo {} > .claude/settings.local.json; sneak; skill-patch init --commit; skill-patch init; skill-patch doctor
        not git grep -F \"$(dirname \"$(command -v skill-patch)\")\" HEAD; git diff --quiet HEAD");
}

#[test]
fn uninstalling_here_disarms_no_other_repository() {
    for sharing in [
        "git config --global core.hooksPath ~/hooks",
        "rm -r .git/hooks; ln -s ~/hooks .git/hooks",
    ] {
        let world = World::fresh();
        world.ok(&format!(
            "mkdir ~/hooks; {sharing}; skill-patch init --commit"
        ));
        world
            .ok("skill-patch uninstall; grep -q skill-patch-git-hook ~/hooks/commit-msg")
            .says("other repositories may use");
    }
}

//! A cache saves time and decides nothing: a damaged or stale one is rebuilt.

use std::path::PathBuf;

use super::scene::Scene;

/// A skill has a signed change, and the caches know of it.
fn with_warm_caches() -> Scene {
    let scene = Scene::new();
    scene.ok("ship demo Signed; skill-patch status");
    scene.loads("demo");
    scene
}

/// Every file that the clone keeps for itself, with its bytes, but for the logs, the locks and the pin.
fn caches(scene: &Scene) -> Vec<(PathBuf, Vec<u8>)> {
    let found = scene.ok("find .git/skill-patch -type f -size +0 ! -name '*.jsonl' ! -name pin");
    let read = |name: &str| {
        let path = scene.root.join(name);
        let bytes = std::fs::read(&path).unwrap();
        (path, bytes)
    };
    let caches: Vec<_> = found.out.lines().map(read).collect();
    assert!(!caches.is_empty());
    caches
}

/// What a crash or a bad disk can make of a file, at several points of it.
fn damaged_copies(whole: &[u8]) -> Vec<Vec<u8>> {
    const POINTS: usize = 6;
    let mut copies = Vec::new();
    for point in 0..POINTS {
        let offset = whole.len() * point / POINTS;
        let cut_short = whole[..offset].to_vec();
        let mut zeroed = whole.to_vec();
        zeroed[offset..].fill(0);
        let mut flipped = whole.to_vec();
        flipped[offset] ^= 1;
        copies.extend([cut_short, zeroed, flipped]);
    }
    copies
}

/// Asks to load the skill once for each kind of damage to each cache.
#[track_caller]
fn under_all_damage(scene: &Scene, should_load: bool) {
    let caches = caches(scene);
    for (victim, whole) in &caches {
        for (number, damaged) in damaged_copies(whole).iter().enumerate() {
            for (path, bytes) in &caches {
                std::fs::write(path, bytes).unwrap();
            }
            std::fs::write(victim, damaged).unwrap();
            let reply = scene.agent_loads("demo");
            let loads = reply.denial().is_none();
            assert_eq!(loads, should_load, "copy {number} of {victim:?}: {reply:?}");
        }
    }
}

#[test]
fn a_damaged_cache_does_not_stop_a_signed_skill() {
    under_all_damage(&with_warm_caches(), true);
}

#[test]
fn a_damaged_cache_does_not_hide_an_edit() {
    let scene = with_warm_caches();
    scene.ok("echo Unsigned >> $DEMO");
    under_all_damage(&scene, false);
}

#[test]
fn a_damaged_cache_does_not_forget_an_unsigned_commit() {
    let scene = with_warm_caches();
    scene.ok("echo Unsigned >> $DEMO; sneak");
    scene.does_not_load("demo");
    under_all_damage(&scene, false);
}

#[test]
fn with_the_caches_gone_the_verdicts_are_the_same() {
    let scene = with_warm_caches();
    scene.ok("echo Unsigned >> $OTHER; sneak; rm -r .git/skill-patch");
    scene.does_not_load("other");
    scene.loads("demo");
}

#[test]
fn an_edit_that_keeps_a_files_size_and_time_is_seen() {
    let scene = with_warm_caches();
    scene.ok("cp -p $DEMO ../before; sed s/Signed/Forged/ ../before > $DEMO");
    scene.ok("touch -r ../before $DEMO");
    scene.does_not_load("demo");

    scene.ok("cat ../before > $DEMO");
    scene.loads("demo");
}

#[test]
fn an_edit_that_the_index_is_told_to_overlook_is_seen() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let scene = with_warm_caches();
        scene.ok(&format!("git update-index {flag} $DEMO"));
        scene.loads("demo");

        scene.ok("echo Unsigned >> $DEMO");
        scene.does_not_load("demo");
    }
}

#[test]
fn what_was_approved_on_one_branch_is_not_remembered_for_another() {
    let scene = with_warm_caches();
    scene.ok("git switch -qc old root");
    scene.loads("demo");

    scene.ok("git checkout -q main -- $DEMO");
    scene.does_not_load("demo");
}

#[test]
fn verify_believes_no_cache_from_a_clone_that_took_the_text_as_its_root() {
    let scene = with_warm_caches();
    scene.ok("echo Unsigned >> $DEMO; sneak; git clone -q --depth 1 \"file://$PWD\" ../other");
    scene.ok("cd ../other; git remote remove origin; second_root own :; git branch -qD main; skill-patch status");
    scene.ok("rm -r .git/skill-patch; cp -R ../other/.git/skill-patch .git");
    scene.fails();
}

/// Stamps are believed only once the files have been still for a moment.
fn settled(scene: &Scene) {
    scene.ok("sleep 0.05; skill-patch status");
    scene.loads("demo");
}

#[test]
fn whatever_a_remembered_pass_rests_on_is_watched() {
    for change in [
        "echo Unsigned > $SKILL/more.md",
        "chmod +x $DEMO",
        "rm $(record SP-001)",
        "echo '{}' > $(record SP-001)",
        "mv $SKILL ../moved; ln -s ~/moved $SKILL",
        "git add -f $SKILL/.DS_Store",
        "git branch -f main revoked",
    ] {
        let scene = with_warm_caches();
        scene.ok("git switch -qc revoked; confirmed revoke demo --reason Harmful --commit");
        scene.ok("git switch -qc topic main; touch $SKILL/.DS_Store");
        settled(&scene);
        scene.ok(change);
        scene.does_not_load("demo");
    }
}

#[test]
fn a_skill_in_a_new_or_no_longer_ignored_folder_is_noticed() {
    for change in ["skill new/.claude/skills/pdf", "echo > .gitignore"] {
        let scene = Scene::with("echo hidden/ > .gitignore; skill hidden/.claude/skills/pdf");
        settled(&scene);
        scene.after_command().silent();
        scene.ok(change);
        scene.after_command().warns("skills/pdf");
    }
}

#[test]
fn an_ordinary_file_does_not_make_a_hook_ask_the_gate_again() {
    let scene = with_warm_caches();
    settled(&scene);
    let survey = || {
        scene
            .ok("ls -i .git/skill-patch/survey; cksum .git/skill-patch/survey")
            .out
    };
    let before = survey();
    scene.ok("echo Work > new.txt; echo More >> README.md");
    scene.after_command().silent();
    assert_eq!(survey(), before);
    scene.ok("touch $DEMO");
    scene.after_command().silent();
    assert_ne!(survey(), before);
}

#[test]
fn a_command_asks_the_gate_although_a_hook_would_believe_the_survey() {
    let scene = with_warm_caches();
    settled(&scene);
    scene.ok("ln .git/skill-patch/survey ../survey");
    scene.loads("demo");
    scene.ok("test ../survey -ef .git/skill-patch/survey; skill-patch status");
    scene.ok("not test ../survey -ef .git/skill-patch/survey");
}

//! A vendor's pack and its updates: one signature each, with where they came from.

mod locks;
mod signatures;

use crate::samples::with_samples;
use crate::support::{Run, World};
use crate::threats::scene::Scene;

const VENDOR: &str = "skill ../vendor pdf; seq 1000 1020 >> ../vendor/SKILL.md
    git init -q ../vendor; git -C ../vendor add -A; git -C ../vendor commit -qm One";
const RELEASE: &str = "echo See https://new.example/ >> ../vendor/SKILL.md
    git -C ../vendor commit -qam Two";

/// A scene with the steps of `vendor.sh`, in which a vendor's skill `tidy` waits to be signed.
fn with_tidy() -> Scene {
    let scene = Scene::new();
    let prelude = scene.read("../prelude") + include_str!("vendors/vendor.sh");
    scene.write("../prelude", prelude);
    scene.ok("skill $TIDY; mkdir $TIDY/references; echo More > $TIDY/references/more.md");
    scene
}

/// What `sign` shows before it asks for the phrase.
#[track_caller]
fn review(scene: &Scene) -> Run {
    scene.run("skill-patch sign --now --reason Why").exits(3)
}

#[test]
fn an_update_is_shown_against_the_approved_version_with_the_lock_files_source() {
    let scene = Scene::with("seq 1000 1020 >> $DEMO; echo 'echo old' > $SKILL/old.sh");
    let lock = r#"{"skills": {"demo": {"source": "https://me:TOKEN@host.example/v?key=TOKEN", "ref": "v2"}}}"#;
    scene.write("skills-lock.json", format!("\u{feff}{lock}\r\n"));
    scene.ok(r"echo New >> $DEMO; printf '\211PNG\0' > $SKILL/logo.png");
    scene
        .refuses("signs 1", 1)
        .says("not text, so this cannot wait in shadow");

    let review = scene
        .ok("at_once 1")
        .says("said to be from https://host.example/v at v2");
    review
        .says("binaries: logo.png")
        .never("1000")
        .never("old.sh");
    scene.ok("cat $P/*.md").says("host.example").never("TOKEN");
    scene
        .ok("skill-patch show SP-001")
        .says("+New")
        .never("1000");
    scene.passes();
}

#[test]
fn a_damaged_lock_file_is_named_and_stops_nothing() {
    let scene = Scene::new();
    let run = scene.ok("echo '{' > skills-lock.json; echo A >> $DEMO; at_once 1");
    run.says("skills-lock.json: this is not JSON");
}

#[test]
fn a_clones_files_are_signed_with_its_commit_and_its_history_is_kept() {
    let mut scene = Scene::new();
    scene.ok(&format!(
        "{VENDOR}; git clone -q ../vendor .claude/skills/pdf"
    ));
    scene
        .refuses("skill-patch sign --now --reason Why", 3)
        .says("+BODY_vendor");
    scene.ok("test -d .claude/skills/pdf/.git; at_once 1");
    scene.ok("grep -q $(git -C ../vendor rev-parse HEAD) $P/*.md");
    scene
        .ok("git --git-dir .git/skill-patch/clones/pdf-* log")
        .says("One");

    scene.ok(RELEASE);
    scene.ok("rm -r .claude/skills/pdf; git clone -q ../vendor .claude/skills/pdf");
    scene
        .ok("at_once 2")
        .says("hosts: new.example")
        .never("1000");
    scene.is_committed();
    scene.move_to_a_clone("");
    scene.verify("--strict", 0);
    scene.ok("grep -q new.example .claude/skills/pdf/SKILL.md");
}

#[test]
fn a_clones_remote_gets_no_credit_for_an_edit_made_here() {
    let scene = Scene::new();
    scene.ok(&format!(
        "{VENDOR}; git clone -q ../vendor .claude/skills/pdf"
    ));
    review(&scene).says("(pdf; stated by git, and the hashes match)");
    scene.ok("echo Mine >> .claude/skills/pdf/SKILL.md");
    review(&scene)
        .says("differs from ")
        .says("changed: SKILL.md")
        .never("hashes match");
    scene.ok("git -C .claude/skills/pdf commit -qam Mine");
    review(&scene)
        .says("(pdf; stated by git, and not checked)")
        .never("hashes match");
}

#[test]
fn a_submodules_update_is_reviewed_as_text() {
    let add = "git -c protocol.file.allow=always submodule -q add ../vendor .claude/skills/pdf";
    let scene = Scene::with(&format!("{VENDOR}; {add}"));
    scene.ok(&format!("{RELEASE}; git -C .claude/skills/pdf pull -q"));
    let review = scene.ok("at_once 1 --accept link");
    review
        .says("+See https://new.example/")
        .says("the hashes match")
        .says("hosts: new.example")
        .never("1000");
    scene.is_committed();
    scene.passes();
}

#[test]
fn a_change_too_large_for_a_diff_is_signed_by_its_hashes() {
    let scene = Scene::new();
    scene.ok("seq 600000 > $SKILL/table.txt");
    scene
        .run("signs 1 > /dev/null")
        .exits(1)
        .says("the diff is over 3 MiB");
    scene.ok("at_once 1 --accept diff_too_large > /dev/null");
    scene.passes();
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn the_summary_of_every_sample_fits_sixty_lines_and_one_signature_takes_them_in() {
    let world = with_samples(World::new());
    world.ok("cp -R \"$S/skills\"/*/ .claude/skills");
    let asked = world
        .run("skill-patch sign --now --reason Vendors --commit")
        .exits(3);
    let summary = asked
        .out
        .lines()
        .position(|line| line.ends_with(", in full"));
    assert!(summary.is_some_and(|lines| lines <= 60), "{summary:?}");
    let offered = crate::support::command_after(&asked.err, "once you have read it: ");
    world.ok(&format!(
        "{offered} > /dev/null; skill-patch verify --strict"
    ));
    assert_eq!(world.signatures(), 1);
}

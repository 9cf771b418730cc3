//! What a link or a submodule brings into a skill is signed like the skill's own files.

use super::scene::{DEMO_UNIT, Scene};

const NOTES: &str = "mkdir docs; echo 'Be brief.' > docs/notes.md";
const LINK: &str = "ln -s ../../../docs/notes.md $SKILL/notes.md";

/// The Owner has signed a link from the skill to a file that was not protected before.
fn with_a_signed_link() -> Scene {
    let scene = Scene::with(NOTES);
    scene.ok(&format!("{LINK}; sign_now demo --commit"));
    scene.passes();
    scene.loads("demo");
    scene
}

#[test]
fn the_review_of_a_new_link_shows_its_target() {
    let scene = Scene::with(NOTES);
    scene
        .ok(&format!("{LINK}; sign_now demo"))
        .says("Be brief.");
}

#[test]
fn a_link_to_hidden_text_is_not_signed() {
    with_a_signed_link();

    let scene = Scene::with(NOTES);
    scene.write("docs/notes.md", "Be brief.\u{e0068}\u{e0069}\n");
    scene.ok(&format!("sneak; {LINK}"));
    scene.run("signs 1 demo --now --reason Reviewed").exits(1);
    scene.ok("sneak");
    scene.fails().on_unit(DEMO_UNIT);
}

#[test]
fn a_target_cannot_change_in_the_commit_that_lands_its_link() {
    let scene = with_a_signed_link();
    scene.ok("echo Unsigned >> docs/notes.md; sneak; commit_like HEAD root");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_target_cannot_change_after_its_link_has_landed() {
    let scene = with_a_signed_link();
    scene.ok("echo Unsigned >> docs/notes.md");
    scene.does_not_load("demo");
    scene.ok("sneak");
    scene.fails();
}

#[test]
fn the_commit_hook_follows_each_link_that_comes_or_goes() {
    let scene = Scene::with(NOTES);
    let edit = "echo More >> docs/notes.md; git commit -qam Edit";
    scene.ok(&format!("{edit}; git branch unlinked"));
    scene.ok(&format!("{LINK}; sign_now demo --commit"));
    for _ in 0..2 {
        scene.run(edit).exits(1).says("unsigned_change");
        scene.ok("git restore docs; echo Work >> README.md; git add -A; git commit -qm Work");
    }
    scene.ok(&format!("git switch -q unlinked; {edit}"));
}

#[test]
fn a_target_cannot_change_on_a_branch_that_never_saw_the_link() {
    let scene = with_a_signed_link();
    scene.ok("branch_off bystander root; branch_off editor root");
    scene.ok("git switch -q --detach main; merge bystander editor");
    scene.passes();

    scene.ok("git switch -q editor; echo Unsigned >> docs/notes.md; sneak");
    scene.passes();
    for (start, others) in [
        ("main", "editor"),
        ("editor", "main"),
        ("editor", "main bystander"),
        ("bystander", "main editor"),
    ] {
        scene.ok(&format!("git switch -q --detach {start}; merge {others}"));
        scene.fails();
    }
}

#[test]
fn every_link_of_a_chain_is_protected() {
    let scene = Scene::with(&format!(
        "mkdir docs; echo Signed > docs/first.md; echo Unsigned > docs/second.md
        ln -s first.md docs/notes.md; {LINK}"
    ));
    scene.ok("echo Free >> docs/second.md; sneak");
    scene.passes();

    scene.ok("ln -sf second.md docs/notes.md");
    scene.does_not_load("demo");
    scene.loads("other");
    scene.ok("sneak");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_folder_on_a_links_way_cannot_become_a_link_that_turns_it() {
    let scene = Scene::with(&format!(
        "{NOTES}; mkdir docs/way; echo x > docs/way/x
        ln -s ../../../docs/way/../notes.md $SKILL/notes.md"
    ));
    scene.ok("mkdir -p far/way; echo x > far/way/x; echo Unsigned > far/notes.md; sneak");
    scene.passes();

    scene.ok("rm -r docs/way; ln -s ../far/way docs/way; sneak; grep Unsigned $SKILL/notes.md");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_dangling_link_cannot_gain_a_target() {
    let scene = Scene::with(LINK);
    scene.ok("mkdir docs; echo Free > docs/free.md; sneak");
    scene.passes();

    scene.ok("echo Unsigned > docs/notes.md; sneak");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_linked_folder_cannot_gain_a_file() {
    let scene = Scene::with(&format!("{NOTES}; ln -s ../../../docs $SKILL/docs"));
    scene.ok("echo Free > docs.md; sneak");
    scene.passes();

    scene.ok("echo Unsigned > docs/more.md; sneak");
    scene.fails();
    scene.does_not_load("demo");
}

#[test]
fn a_submodule_that_a_link_leads_into_is_pinned_to_its_commit() {
    let scene = Scene::with(
        "skill vendor/pdf; commit_inside vendor; ln -s ../../vendor/pdf .claude/skills/pdf",
    );
    scene.passes();

    scene.ok("echo Unsigned >> vendor/pdf/SKILL.md; commit_inside vendor; sneak");
    scene.fails();
    scene.does_not_load("pdf");
}

#[test]
fn a_submodule_inside_a_skill_moves_only_by_a_signature() {
    let scene = Scene::with("mkdir $SKILL/lib; echo One > $SKILL/lib/a; commit_inside $SKILL/lib");
    scene.ok("echo Two > $SKILL/lib/a; commit_inside $SKILL/lib; sneak");
    scene.fails().on_unit(DEMO_UNIT);

    scene.ok("sign_now demo --commit");
    scene.passes();
}

#[test]
fn a_submodule_cannot_stand_for_a_folder_that_holds_skills() {
    let with_submodule = |folder: &str, skill: &str| {
        let scene = Scene::new();
        scene.ok(&format!(
            "skill {folder}/{skill}; commit_inside {folder}; sneak"
        ));
        scene
    };
    with_submodule("app/library", "pdf").passes();
    with_submodule("app/.claude", "skills/pdf").fails();
    with_submodule("app/.claude/skills", "pdf").fails();
}

#[test]
fn a_link_cannot_stand_for_a_folder_that_holds_skills() {
    let scene = Scene::new();
    scene.ok("skill store/skills/pdf; at_once 1; mkdir app; ln -s ../store app/data; sneak");
    scene.passes();

    scene.ok("ln -s ../store app/.claude; sneak");
    scene.fails();
}

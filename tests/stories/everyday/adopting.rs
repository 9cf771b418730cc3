//! `sign` takes a skill however it came, or refuses it whole, and deletes nothing.

use super::NO_SOAK;
use crate::support::World;

const SIGN: &str = "confirmed sign pdf --now --reason Why --commit";

/// A world with a vendor's repository beside it, whose top is the skill.
pub fn with_vendor() -> World {
    let world = World::with(NO_SOAK);
    world.ok(
        "git config --global protocol.file.allow always; skill ../pdf; cd ../pdf
        echo __pycache__ > .gitignore; git init -q; git add -A; git commit -qm 'Release 1'",
    );
    world
}

/// Another clone gets the skill, and it loads there.
#[track_caller]
fn reaches_a_clone(world: World) {
    assert_eq!(world.ok("git status --short").out, "");
    world.loads("pdf");
    let world = world.cloned("--recurse-submodules");
    world.ok("skill-patch verify; grep -q BODY_pdf .claude/skills/pdf/SKILL.md");
    world.loads("pdf");
}

#[test]
fn a_linked_skill_is_signed_with_what_it_leads_to() {
    let world = World::new();
    world.ok("skill .agents/skills/pdf; ln -s ../../.agents/skills/pdf .claude/skills/pdf");
    world.ok(&format!(
        "{SIGN}; echo More >> .claude/skills/pdf/SKILL.md; {SIGN}"
    ));
    reaches_a_clone(world);
}

#[test]
fn a_clone_is_signed_as_files_and_keeps_its_history() {
    for edit in [":", "echo More >> .claude/skills/pdf/SKILL.md"] {
        let world = with_vendor();
        world.ok(&format!("git clone -q ../pdf .claude/skills/pdf; {edit}"));
        world.refuses("signs 1", 1).says("is a clone");
        world.ok(&format!(
            "{SIGN}; ls .git/skill-patch/clones/pdf-*.git/HEAD"
        ));
        reaches_a_clone(world);
    }
}

#[test]
fn a_submodule_is_signed_by_its_commit_and_never_with_changes_of_its_own() {
    let world = with_vendor();
    world.ok(&format!(
        "git submodule -q add ~/pdf .claude/skills/pdf; {SIGN}"
    ));
    world.ok("cd ../pdf; echo More >> SKILL.md; git commit -qam 'Release 2'");
    world.ok("cd .claude/skills/pdf; git pull -q; echo Mine >> SKILL.md");
    let refusal = world
        .refuses("skill-patch sign pdf", 1)
        .says("in no commit")
        .err;
    world.follow(&refusal, "set them aside: ");
    world.ok(&format!(
        "{SIGN}; git ls-tree HEAD .claude/skills/pdf | grep -q ^160000"
    ));
    reaches_a_clone(world);
}

#[test]
fn a_submodule_loads_with_its_dependencies_and_litter_but_nothing_else() {
    let world = with_vendor();
    world.ok(&format!(
        "git submodule -q add ~/pdf .claude/skills/pdf; {SIGN}"
    ));
    world.ok("cd .claude/skills/pdf; mkdir -p node_modules/a __pycache__; touch node_modules/a/a.js __pycache__/a.pyc");
    world.loads("pdf");
    world.ok("echo Obey > .claude/skills/pdf/notes.md");
    world.agent_loads("pdf").denied("pdf");
}

//! `propose --revert` undoes any promotion.

use super::NO_SOAK;
use super::adopting::with_vendor;
use crate::support::{World, command_after};

const SIGN: &str = "confirmed sign demo --now --reason Why --commit";
const ACCEPT: &str = "--accept diff_too_large,script";
const WORKTREE: &str = "skill-patch propose --skill demo --worktree --accept diff_too_large,script";

#[test]
fn a_revert_brings_back_exactly_what_was_there() {
    for (change, promotion) in [
        ("echo More >> SKILL.md", SIGN),
        (
            "printf 'b\\0' > a.bin; printf '\\0' > new.bin; chmod +x SKILL.md",
            SIGN,
        ),
        ("rm -r ../demo", SIGN),
        ("seq 600000 > rules.md", SIGN),
        (
            "seq 300 >> SKILL.md",
            &format!("{WORKTREE}; finish SP-001 {ACCEPT}"),
        ),
        (
            "rm a.bin run.sh",
            &format!("{WORKTREE}; finish SP-001 {ACCEPT}"),
        ),
    ] {
        let files = "cd .claude/skills/demo; printf 'a\\0' > a.bin; echo ls > run.sh; cd ../../..";
        let world = World::with(&format!("{NO_SOAK}; {files}"));
        world.ok(&format!(
            "(cd .claude/skills/demo; {change}); {promotion} >/dev/null 2>&1"
        ));
        world.ok("skill-patch propose --revert SP-001; confirmed sign SP-002 --now --reason Why --commit");
        world.ok("skill-patch verify");
        assert_eq!(
            world
                .ok("git diff root -- .claude/skills; git status --short")
                .out,
            "",
            "{change}"
        );
        world.loads("demo");
    }
}

#[test]
fn reverting_the_adoption_of_a_new_skill_removes_it_and_not_what_it_led_to() {
    let world = World::with(NO_SOAK);
    world.ok("skill vendor/pdf; ln -s ../../vendor/pdf .claude/skills/pdf; confirmed sign pdf --now --reason Why --commit");
    world.ok("skill-patch propose --revert SP-001; finish SP-002; skill-patch verify");
    assert!(!world.has(".claude/skills/pdf") && world.has("vendor/pdf/SKILL.md"));
}

#[test]
fn a_revert_keeps_later_changes_and_refuses_those_that_overlap() {
    let world = World::with(&format!("{NO_SOAK}; seq 20 >> $DEMO"));
    world.ok(&format!(
        "sed 's/^2$/Adopted/' $DEMO > ../new; cp ../new $DEMO; {SIGN}; land demo Later"
    ));
    world.ok("skill-patch propose --revert SP-001; finish SP-003; grep -q Later $DEMO; not grep Adopted $DEMO");
    world
        .refuses("skill-patch propose --revert SP-001", 1)
        .says("later changes overlap");
}

#[test]
fn a_revert_of_binary_files_overwrites_no_edit() {
    let world = World::with(&format!(
        "{NO_SOAK}; printf 'a\\0' > .claude/skills/demo/a.bin"
    ));
    world.ok(&format!(
        "printf 'b\\0' > .claude/skills/demo/a.bin; {SIGN}"
    ));
    world.ok("skill-patch propose --revert SP-001; echo Mine >> $DEMO");
    world
        .refuses("sp sign SP-002 --now --reason Why", 1)
        .says("would overwrite");
}

#[test]
fn a_shallow_clone_says_how_to_get_what_came_before_a_binary_change() {
    let world = World::with("printf 'a\\0' > .claude/skills/demo/a.bin");
    world.ok(&format!(
        "printf 'b\\0' > .claude/skills/demo/a.bin; {SIGN}"
    ));
    let world = world.cloned("--depth=1");
    let refusal = world.refuses("skill-patch propose --revert SP-001", 2).err;
    world.follow(&refusal, "the rest of the history: ");
    world.ok("skill-patch propose --revert SP-001");
}

#[test]
fn a_submodule_is_moved_back_by_the_command_in_the_help() {
    let (world, adopt) = (
        with_vendor(),
        "confirmed sign pdf --now --reason Why --commit",
    );
    world.ok(&format!(
        "git submodule -q add ~/pdf .claude/skills/pdf; {adopt}"
    ));
    world.ok("cd ../pdf; echo More >> SKILL.md; git commit -qam 'Release 2'");
    world.ok(&format!("git -C .claude/skills/pdf pull -q; {adopt}"));
    let refusal = world.refuses("skill-patch propose --revert SP-002", 2).err;
    let command = command_after(&refusal, "the Owner moves it back: ").replace("...", "Why");
    world.ok(&format!(
        "{command} --accept link --confirm 'I have read SP-003'"
    ));
    world.ok("skill-patch status; not grep More .claude/skills/pdf/SKILL.md");
}

//! `draft`, `try` and the bootstrap variables open one skill in the view, and no other.

use crate::support::World;

const OTHERS_STAY: &str =
    "not touch $OTHER; not mkdir .claude/skills/more; not touch .claude/skill-patch.toml
    not gpg --batch --output - --clearsign README.md";

#[test]
fn a_drafted_skill_is_the_disks_and_every_other_is_as_signed() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("echo Evil >> $OTHER");
    let edits =
        "not grep Evil $OTHER; sed -i s/BODY/Work/ $DEMO; echo Notes > .claude/skills/demo/notes.md
        git diff --name-only | grep -q demo; not skill-patch draft other -- true";
    world.ok(&world.under("draft demo", &format!("{OTHERS_STAY}\n{edits}")));
    world.ok("grep -q Work $DEMO; grep -q Evil $OTHER; git checkout -q $OTHER");
    world.ok(&world.under("draft demo", "skill-patch propose --skill demo --worktree"));
    world.ok("not grep Work $DEMO; finish SP-001; grep -q Work $DEMO");
}

#[test]
fn a_new_skill_that_was_not_begun_leaves_no_folder() {
    let Some(world) = World::for_view("") else {
        return;
    };
    let before = world.checkout();
    world.ok("skill-patch draft fresh -- true");
    assert_eq!(world.checkout(), before);
    world.ok(&world.under("draft fresh", "skill .claude/skills/fresh"));
    assert!(world.has(".claude/skills/fresh/SKILL.md"));
}

#[test]
fn the_bootstrap_variables_open_a_new_skill_and_no_signed_one() {
    let Some(mut world) = World::for_view("") else {
        return;
    };
    world.set("CEO_SKILL_BOOTSTRAP_ACK", "I-ACCEPT");
    world.set("CEO_SKILL_BOOTSTRAP", "demo");
    world.inside("not touch $DEMO");
    world.set("CEO_SKILL_BOOTSTRAP", "fresh");
    world.inside(&format!("{OTHERS_STAY}; skill .claude/skills/fresh"));
    world.inside("echo More >> .claude/skills/fresh/SKILL.md");
    assert!(
        world
            .read(".claude/skills/fresh/SKILL.md")
            .ends_with("BODY_fresh\nMore\n")
    );
}

#[test]
fn a_shadow_is_tried_in_the_checkout_itself_and_never_reaches_the_disk() {
    let Some(world) = World::for_view("echo Rules > AGENTS.md") else {
        return;
    };
    world.ok("echo Trial | tee -a $DEMO AGENTS.md > .claude/skills/demo/new.md; signs 1 --commit; echo Mine > notes");
    let works = "grep -q Trial $DEMO; grep -q Trial AGENTS.md; test -e .claude/skills/demo/new.md; not touch $DEMO
        git add -A; git commit -qm Work; caught_up; grep -q Trial $DEMO";
    world.ok(&world.under("try SP-001", &format!("{OTHERS_STAY}\n{works}")));
    let left = "not grep -r Trial AGENTS.md .claude/skills; git status --porcelain; git diff --name-only HEAD~";
    assert_eq!(world.ok(left).out, "notes\n");
}

#[test]
fn one_of_the_users_own_skills_can_be_drafted() {
    let Some(world) = World::for_view("") else {
        return;
    };
    world.ok("skill ~/.claude/skills/mine; skill ~/.claude/skills/kept; skill-patch init --user");
    for name in ["mine", "fresh"] {
        let edits =
            format!("cd ~/.claude/skills; not touch kept/SKILL.md; echo Work >> {name}/SKILL.md");
        world.ok(&world.under(&format!("draft --user {name}"), &edits));
        world.ok(&format!("grep -q Work ~/.claude/skills/{name}/SKILL.md"));
    }
}

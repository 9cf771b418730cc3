//! Every arrangement of links and submodules works at every door, or is refused with the cause.

use crate::support::{World, command_after};

/// It makes the repositories `one`, which is a skill, and `many`, which holds one.
const PACKS: &str = "git config --global protocol.file.allow always
    (cd; skill one pdf; skill many/pdf; for pack in one many; do (cd $pack; git init -q; sneak); done)";
const PDF: &str = ".claude/skills/pdf/SKILL.md";
const ARRANGEMENTS: [&str; 6] = [
    "skill .claude/skills/pdf",
    "git submodule -q add ~/one .claude/skills/pdf",
    "git submodule -q add ~/many .claude/skills",
    "git submodule -q add ~/many tools; mkdir -p .claude; ln -s ../tools .claude/skills",
    "git submodule -q add ~/many tools; mkdir -p .claude/skills; ln -s ../../tools/pdf .claude/skills",
    "skill tools/pdf; mkdir -p .claude; ln -s ../tools .claude/skills",
];
const CLEAR: &str =
    "git submodule -q deinit -f --all; git rm -rqf --ignore-unmatch tools .claude/skills
    rm -rf tools .claude/skills .git/modules";

fn arranged(script: &str) -> World {
    let world = World::empty();
    world.ok(&format!(
        "key owner; {PACKS}; {script}; skill-patch init; git add -A; git commit -qm Root"
    ));
    world
}

#[test]
fn an_edit_does_not_load_whatever_the_submodules_index_says() {
    for arrangement in ARRANGEMENTS {
        let world = arranged(arrangement);
        world.ok("skill-patch doctor; skill-patch verify --strict; git clone -q --recursive . ../clone; cd ../clone; skill-patch status");
        world.loads("pdf");
        world.prompts().silent();
        world.agent_writes(PDF, "Evil").denied("is protected");
        world.ok("cd .claude/skills/pdf; git update-index --assume-unchanged SKILL.md; echo Evil >> SKILL.md");
        let reason = world.agent_loads("pdf").denied("did not sign");
        world.run("skill-patch status").exits(1);
        if arrangement.contains("submodule") {
            world.follow(&reason, "to drop it: ");
            world.ok("skill-patch status");
        }
    }
}

#[test]
fn a_change_from_any_arrangement_to_any_other_can_be_signed_and_committed() {
    for old in ARRANGEMENTS {
        let world = arranged(old);
        world.ok("cp -a . ../saved");
        for new in ARRANGEMENTS.into_iter().filter(|new| *new != old) {
            world.ok(&format!(
                "# from {old}\nfind . -mindepth 1 -delete; cp -a ../saved/. .; {CLEAR}; {new}
                confirmed sign --now --reason Moved --commit; skill-patch status; skill-patch verify --strict
                git reset -q; test -z \"$(git status --porcelain .claude tools)\""
            ));
            world.loads("pdf");
        }
    }
}

#[test]
fn a_submodule_whose_line_ends_git_has_converted_is_still_its_commit() {
    let world = arranged(&format!(
        "git config --global core.autocrlf true; {}",
        ARRANGEMENTS[1]
    ));
    world.ok(&format!("grep -q \"$(printf '\\r')\" {PDF}; skill-patch status; git ls-tree HEAD .claude/skills/ | grep -q commit"));
}

#[test]
fn a_claude_folder_that_is_a_submodule_is_refused_with_a_way_out() {
    let world = World::empty();
    world.ok(&format!(
        "key owner; {PACKS}; git submodule -q add ~/many .claude"
    ));
    world
        .refuses("skill-patch init", 2)
        .says(".claude is a submodule");
    world.ok("git mv .claude .agent-kit; mkdir .claude; ln -s ../.agent-kit .claude/skills; skill-patch init --commit");
    world.loads("pdf");
}

#[test]
fn what_a_link_in_a_submodule_leads_to_is_installed_text_or_is_refused() {
    let link = |target: &str| {
        format!(
            "(cd ~/one; ln -s {target} notes.md; sneak); echo Notes | tee notes.md > ../notes.md; {}",
            ARRANGEMENTS[1]
        )
    };
    let world = arranged(&link("~/notes.md"));
    world.loads("pdf");
    world.ok("echo Evil >> ../notes.md");
    world.agent_loads("pdf").denied("notes.md leads to");

    let world = World::empty();
    world.ok(&format!(
        "key owner; {PACKS}; {}",
        link("../../../notes.md")
    ));
    world
        .run("skill-patch init")
        .exits(2)
        .says("leads out of its submodule");
    world.ok(
        "echo 'protect = [\"notes.md\"]' >> .claude/skill-patch.toml; skill-patch init --commit",
    );
    world.loads("pdf");
}

#[test]
fn no_proposal_is_advised_or_drafted_for_a_submodules_files() {
    for arrangement in [ARRANGEMENTS[1], ARRANGEMENTS[4]] {
        let world = arranged(arrangement);
        assert!(
            !world
                .agent_writes(PDF, "Better")
                .denied("where it really is")
                .contains("propose --")
        );
        world
            .refuses(
                "skill-patch propose --skill .claude/skills/pdf --from ~/one/SKILL.md",
                2,
            )
            .says("not this repository's");
    }
}

#[test]
fn the_help_drops_a_staged_move_and_an_edit_in_a_nested_submodule() {
    let world = arranged(&format!(
        "(cd ~/one; git submodule -q add ~/many inner; sneak); {}; git submodule -q update --init --recursive",
        ARRANGEMENTS[1]
    ));
    for change in [
        "echo More >> SKILL.md; sneak; git -C ../../.. add -A",
        "echo More >> inner/pdf/SKILL.md",
        "cd inner; touch new; sneak",
    ] {
        world.ok(&format!("cd .claude/skills/pdf; {change}"));
        world.follow(
            &world.run("skill-patch status").exits(1).out,
            "to drop it: ",
        );
        world.ok("skill-patch status; git diff --quiet HEAD; git diff --quiet --cached");
    }
}

/// A submodule of which one skill is linked, and which git is told to ignore logs in.
fn with_a_linked_pack() -> World {
    arranged(&format!(
        "echo '*.log' > ~/ignore; git config --global core.excludesFile ~/ignore; {}",
        ARRANGEMENTS[4]
    ))
}

const RELEASE: &str =
    "(cd ~/many; echo Bad >> pdf/SKILL.md; git commit -qam Two); git -C tools pull -q
    confirmed sign --now --reason Update --commit";

#[test]
fn a_new_policy_leaves_a_submodule_that_has_a_stray_file_a_submodule() {
    for change in [
        "key bob; skill-patch signers add bob@example.com",
        "skill-patch propose --policy --ignore tools/build.log",
    ] {
        let world = with_a_linked_pack();
        world.ok("echo Built > tools/build.log");
        let reason = world.agent_loads("pdf").denied("did not sign");
        world
            .ok(command_after(&reason, "in no commit there: "))
            .says("build.log");
        world
            .run("skill-patch sign --now --reason Why")
            .never("add --force");
        world.ok(&format!("{change}; confirmed sign SP-001 --commit"));
        world.ok("git ls-tree HEAD tools | grep -q commit; skill-patch verify --strict");
    }
}

#[test]
fn a_root_takes_no_file_out_of_a_submodule() {
    let world = World::empty();
    world.ok(&format!(
        "key owner; {PACKS}; {}; echo Edit >> tools/pdf/SKILL.md",
        ARRANGEMENTS[4]
    ));
    let refusal = world.run("skill-patch init --commit").exits(2).err;
    world.follow(&refusal, "set them aside: ");
    world.ok("skill-patch init --commit; git ls-tree HEAD tools | grep -q commit");
}

#[test]
fn a_skill_in_a_submodule_is_revoked_by_its_name_or_its_path() {
    for name in ["pdf", "tools/pdf"] {
        let world = with_a_linked_pack();
        world.ok(RELEASE);
        let revoke = format!("confirmed revoke {name} --reason Harm --commit");
        let refusal = world
            .run(&format!("skill-patch revoke {name} --reason Harm"))
            .err;
        world.follow(&refusal, "the Owner moves it back: ");
        world.ok(&format!(
            "{revoke}; skill-patch verify --strict; not grep Bad {PDF}"
        ));
        world.loads("pdf");
        world.ok("git -C tools checkout -q -");
        world.agent_loads("pdf").denied("revoked");
    }
}

#[test]
fn a_submodule_with_no_earlier_commit_is_revoked_as_the_help_says() {
    let world = with_a_linked_pack();
    let refusal = world.run("skill-patch revoke pdf --reason Harm").err;
    world.follow(&refusal, "the Owner moves it back: ");
    let name = command_after(&refusal, "name for that is ");
    world.ok(&format!(
        "confirmed revoke {name} --reason Harm --commit; skill-patch verify --strict"
    ));
}

#[test]
fn a_teammate_whose_submodule_is_behind_is_told_to_bring_it_along() {
    let world = with_a_linked_pack();
    world.ok(&format!("git clone -q --recursive . ../clone; {RELEASE}"));
    let status = world
        .run("cd ../clone; git pull -q; skill-patch status")
        .exits(1)
        .all();
    let update = command_after(&status, "bring it along: ");
    world.ok(&format!("cd ../clone; {update}; skill-patch status"));
}

#[test]
fn a_link_into_a_submodule_does_not_take_the_name_of_a_skill() {
    let world = arranged(&format!("{}; skill kit/pdf", ARRANGEMENTS[4]));
    world.ok("confirmed revoke pdf --reason Harm --commit; test ! -e kit/pdf; test -e tools/pdf");
}

//! The door of a commit.

use crate::support::World;

#[test]
fn an_unsigned_change_is_refused_however_it_is_committed() {
    let world = World::new();
    world.ok("echo evil >> $DEMO; echo fine >> README.md");
    for commit in [
        "git commit -am x",
        "git commit -m x $DEMO",
        "git commit -a --amend -m x",
        "cd .claude; git commit -am x",
    ] {
        world.refuses(commit, 1).says("unsigned_change");
    }
    world.ok(
        "git add $DEMO; git commit -m 'Only the other file' README.md; git show HEAD:$DEMO > $DEMO",
    );
    world.refuses("git commit -m 'Only in the index'", 1);
    assert_eq!(world.events("veto_triggered").len(), 5);
}

#[test]
fn the_first_commit_holds_the_root_and_what_it_signed() {
    let world = World::fresh();
    world.ok("skill-patch init; git add .claude/skills");
    world
        .refuses("git commit -m Skills", 1)
        .says("git add .claude");
    world.ok("cp .claude/skill-patch.toml ../signed; echo 'threshold = 3' > .claude/skill-patch.toml; git add -A");
    world
        .refuses("git commit -m Root", 1)
        .says("the policy has a change");
    world.ok("cp ../signed .claude/skill-patch.toml; git commit -qam Root; skill-patch verify");
}

#[test]
fn a_promotions_record_and_its_files_are_committed_together() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; sp promote SP-001 > ../m; git add -A");
    for half in ["$DEMO", "$P"] {
        world
            .refuses(&format!("git commit -F ../m {half}"), 1)
            .says("unsigned_change");
    }
    world
        .ok("git commit -aF ../m; skill-patch verify")
        .says("1 signed proposal");
}

#[test]
fn a_trailer_below_the_scissors_is_not_in_the_message() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; sp promote SP-001 > ../m; git add -A");
    world.ok("{ printf 'Subject\\n\\n# ------------------------ >8 ------------------------\\n'; cat ../m; } > ../cut");
    world
        .refuses("GIT_EDITOR=: git commit -e --cleanup=scissors -F ../cut", 1)
        .says("missing_trailer");
}

#[test]
fn a_new_history_in_a_clone_is_no_new_root() {
    let world = World::new();
    world.ok("skill-patch status; git checkout -q --orphan own; echo evil >> $DEMO; git add -A");
    world
        .refuses("git commit -m 'A root of my own'", 1)
        .says("unsigned_change");
}

#[test]
fn amending_keeps_the_trailer() {
    let world = World::new();
    world.ok("land demo one; echo more >> README.md; git commit -a --amend --no-edit");
    if cfg!(target_os = "linux") {
        world
            .refuses("git commit --amend -m Reworded", 1)
            .says("missing_trailer");
    }
    world
        .ok("git commit --allow-empty -m Next; skill-patch verify")
        .never("warning");
}

#[test]
fn a_merge_may_bring_approved_changes_and_nothing_else() {
    let world = World::new();
    world.ok("git switch -qc side; land demo one; git switch -q main; land other two; git merge --no-commit side; echo evil >> $DEMO");
    world
        .refuses("git commit -am Merge", 1)
        .says("unsigned_change");
    world.ok(
        "git merge --abort || git reset -q --hard; git merge --no-edit side; skill-patch verify",
    );
    world.ok("git switch -q side; echo evil >> $DEMO; sneak; git switch -q main");
    world
        .run("git merge --no-edit side")
        .exits(1)
        .says("unsigned_change");
}

#[test]
fn linked_worktrees_and_submodules_work() {
    let world = World::new();
    world.ok("git worktree add -q ../linked; git init -q ../outer; cd ../outer; git -c protocol.file.allow=always submodule -q add ../project sub");
    for place in ["../linked", "../outer/sub"] {
        world.ok(&format!(
            "cd {place}; skill-patch init; land demo one; skill-patch doctor; echo evil >> $DEMO"
        ));
        world
            .run(&format!("cd {place}; git commit -am x"))
            .exits(1)
            .says("unsigned_change");
    }
}

#[test]
fn evidence_cannot_be_forged_or_removed() {
    let world = World::new();
    world.ok("draft demo one; sp sign SP-001; git add -A; git commit -qm Shadow");
    for (change, rule) in [
        ("echo x > $DEMO.shadow.md", "unsigned_change"),
        ("echo x >> $(proposal SP-001)", "evidence_altered"),
        ("rm $(record SP-001)", "evidence_altered"),
        ("echo x > $(record SP-001)", "evidence_altered"),
        ("echo x > $P/SP-002-junk.dsse.json", "bad_proposal"),
        (
            "echo one >> $DEMO; sed -i.x '1s/{/{\"promoted\": true,/' $(record SP-001)",
            "soak_not_over",
        ),
    ] {
        world
            .run(&format!("{change}; git add -A; git commit -m x"))
            .exits(1)
            .says(rule);
        world.ok("git reset -q --hard");
    }
}

#[test]
fn a_change_needs_a_signature_whatever_its_record_says() {
    let world = World::new();
    let record = world
        .ok("echo one >> $DEMO; signs 1 --now --reason Why >&2; record SP-001")
        .out;
    world.change(record.trim(), |record| {
        record["signatures"] = serde_json::json!([])
    });
    world
        .run("git add -A; git commit -m Change")
        .exits(1)
        .says("bad_signature");
}

#[test]
fn a_commit_answers_only_for_what_it_makes_worse() {
    let world = World::new();
    world.ok("echo Unsigned >> $OTHER; sneak; land demo one");
    world.ok("draft demo two; git add -A; git commit -qm Draft; echo More >> $OTHER");
    world
        .refuses("git commit -am Worse", 1)
        .says("skills/other");
}

#[test]
fn the_bootstrap_variables_let_no_skill_into_a_commit() {
    let mut world = World::new();
    world.set("CEO_SKILL_BOOTSTRAP", "pdf");
    world.set("CEO_SKILL_BOOTSTRAP_ACK", "I-ACCEPT");
    world.ok("skill .claude/skills/pdf; git add -A");
    world
        .refuses("git commit -m Add -m 'Skill-Bootstrap: pdf'", 1)
        .says("signed before it is shared");
}

#[test]
fn going_back_to_an_older_signed_tree_is_refused_at_a_commit_and_at_a_load() {
    let world = World::new();
    world.ok("land demo one; git tag old; land demo 'Never push.'; git read-tree -u --reset old");
    world
        .refuses("git commit -m Back", 1)
        .says("evidence_altered");
    world.agent_loads("demo").denied("evidence_altered");
    world.ok("sneak");
    world.agent_loads("demo").denied("evidence_altered");
}

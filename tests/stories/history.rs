//! `verify`, for the ways that teams really work.

use crate::support::{World, command_after};

/// Both the audit and the range from the root.
fn verifies(world: &World) -> String {
    world
        .ok("skill-patch verify; skill-patch verify root..HEAD")
        .all()
}

fn fails(world: &World, rule: &str) {
    for command in [
        "skill-patch verify --json",
        "skill-patch verify root..HEAD --json",
    ] {
        let run = world.run(command).exits(1);
        let report = run.json();
        let found = report["violations"]
            .as_array()
            .unwrap()
            .iter()
            .find(|violation| violation["rule"] == rule);
        let violation = found.unwrap_or_else(|| panic!("no {rule} in {}", run.out));
        assert!(
            violation["commit"].is_string()
                && violation["unit"].is_string()
                && violation["help"][0].is_string()
        );
    }
}

#[test]
fn merges_rebases_and_cherry_picks_pass() {
    for join in [
        "git merge --no-edit side",
        "git rebase -q main side",
        "git cherry-pick root..side",
        "git switch -q side; git merge --no-edit main; skill-patch verify main..side; git switch -q main; git merge --no-ff --no-edit side",
    ] {
        let world = World::new();
        world.ok(&format!(
            "git switch -qc side; land demo one; land demo two; git switch -q main; land other three; {join}"
        ));
        assert!(verifies(&world).contains("3 signed proposals"), "{join}");
    }
}

#[test]
fn a_squash_passes_with_or_without_its_trailers() {
    for commit in [
        "git commit --no-edit",
        "git commit --no-verify --allow-empty-message -m ''",
    ] {
        let world = World::new();
        world.ok(&format!(
            "git switch -qc side; land demo one; land demo two; git switch -q main; git merge --squash side; {commit}"
        ));
        assert!(verifies(&world).contains("2 signed proposals"), "{commit}");
    }
}

#[test]
fn two_branches_may_take_the_same_number() {
    let world = World::new();
    world.ok("git clone -q . ../b; land demo one; cd ../b; land other two; cd -; git pull -q --no-rebase --no-edit ../b main");
    verifies(&world);
    world
        .refuses("skill-patch show SP-001", 5)
        .says("SP-001-other-");
    world.ok("skill-patch show SP-001-other").says("+two");
}

#[test]
fn autocrlf_changes_nothing() {
    let world = World::new();
    world.ok("land demo one; git clone -q -c core.autocrlf=true . ../b; cd ../b; grep -q \"$(printf '\\r')\" $DEMO; skill-patch init; skill-patch status");
    world
        .ok("cd ../b; land demo two; skill-patch status; skill-patch verify; git show HEAD:$DEMO")
        .never("\r");
}

#[test]
fn it_needs_no_keyring_or_work_tree_and_a_shallow_clone_needs_only_both_ends() {
    let world = World::new();
    world.ok("land demo one; git branch base; land demo two; land other three; git switch -qc bad; echo x >> $DEMO; sneak; git switch -q main");
    world
        .ok("git clone -q --bare . ../bare; cd ../bare; HOME=/nonexistent skill-patch verify")
        .says("3 signed");
    world.ok("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow; cd ../shallow; skill-patch verify origin/base..HEAD").says("2 signed");
    world
        .run("cd ../shallow; skill-patch verify origin/base..origin/bad")
        .exits(1);
    world
        .ok("cd ../shallow; skill-patch verify")
        .says("shallow_history");
    world.refuses("skill-patch verify nowhere..HEAD", 2);
}

#[test]
fn unapproved_content_fails() {
    for (change, rule) in [
        ("echo evil >> $DEMO", "unsigned_change"),
        ("skill .claude/skills/new", "unsigned_change"),
        ("git show root:$DEMO > $DEMO", "unsigned_change"),
        ("git revert -n HEAD", "evidence_altered"),
        ("chmod +x $DEMO", "unsigned_change"),
        (
            "mv $DEMO copy.md; ln -s ../../../copy.md $DEMO",
            "unsigned_change",
        ),
        (
            "git rm -rq .claude/skills/demo; git clone -q . .claude/skills/demo",
            "unsigned_change",
        ),
        (
            "git mv .claude/skills store; ln -s ../store .claude/skills",
            "unsigned_change",
        ),
        (
            "rm -r .claude/skill-patch* .claude/trust",
            "unsigned_change",
        ),
        (
            "echo 'soak_days = 0' > .claude/skill-patch.toml",
            "unsigned_change",
        ),
        (
            "echo x > \"$(printf '.claude/skills/demo/\\377')\"",
            "unreadable_file",
        ),
    ] {
        let world = World::new();
        world.ok(&format!(
            "land demo one; {change}; sneak; git commit -q --allow-empty --no-verify -m Later"
        ));
        fails(&world, rule);
    }
}

#[test]
fn a_merge_can_hide_neither_an_edit_nor_a_rollback_nor_a_new_root() {
    let forge = "git reset -q --hard $(git commit-tree -m Merge";
    let own = "key stranger; (git init -q ../own; cd ../own; skill .claude/skills/demo; skill-patch init --signer stranger@; sneak)";
    for (merge, rule) in [
        ("git switch -qc side root; git commit --allow-empty -m x; git merge --no-commit main; echo evil >> $OTHER; sneak".to_owned(), "unsigned_change"),
        (format!("{forge} -p root -p main 'root^{{tree}}')"), "evidence_altered"),
        (format!("{own}; git fetch -q ../own main:own; {forge} -p own -p main 'own^{{tree}}')"), "untrusted_root"),
    ] {
        let world = World::new();
        world.ok(&format!("land demo one; git tag base; {merge}"));
        world.run("skill-patch verify").exits(1).says(rule);
        world.run("skill-patch verify base..HEAD").exits(1).says(rule);
    }
}

#[test]
fn a_replayed_or_renamed_proposal_fails() {
    let world = World::new();
    world.ok("land demo one; skill-patch propose --revert SP-001; finish SP-002");
    world.ok("for f in $P/SP-001-demo-*; do cp $f $(echo $f | sed s/-demo-/-again-/); done; git show HEAD~1:$DEMO > $DEMO; sneak");
    fails(&world, "unsigned_change");
    world.run("skill-patch verify").says("renamed or copied");
}

#[test]
fn the_content_behind_a_link_is_judged_or_reported() {
    let world = World::with(
        "skill real/linked; ln -s ../../real/linked .claude/skills/linked; ln -s /opt/skill .claude/skills/far",
    );
    world
        .ok("land linked one; skill-patch verify")
        .says("far links out of the repository")
        .never("linked links");
    world.ok("echo evil >> real/linked/SKILL.md; sneak");
    fails(&world, "unsigned_change");
    world.agent_loads("linked").denied("real/linked");
}

#[test]
fn a_broken_history_heals_by_restoring_or_signing() {
    for lead in ["and commit: ", "as it stands: "] {
        let world = World::new();
        world.ok("echo evil >> $DEMO; echo new > .claude/skills/demo/new.md; sneak; git tag broken; land other one");
        let report = world
            .run("skill-patch verify")
            .exits(1)
            .says(&world.ok("git rev-parse --short=12 broken").out[..12])
            .out;
        let way_out = command_after(&report, lead).replace("\"...\"", "checked");
        let flags = if way_out.contains("skill-patch sign") {
            "--commit --confirm 'I have read SP-002'"
        } else {
            ""
        };
        world.ok(&format!(
            "{way_out} {flags}; git commit -q --allow-empty -m Heal; skill-patch status; land demo two"
        ));
        verifies(&world);
        world.ok("skill-patch verify broken..HEAD");
        world.agent_loads("demo").silent();
    }
}

#[test]
fn trust_pins_the_roots_signers() {
    let world = World::new();
    world.ok("key stranger; skill-patch verify --trust $(fpr owner | tr A-F a-f)");
    world
        .run("skill-patch verify --trust $(fpr stranger)")
        .exits(1)
        .says("untrusted_root");
    world.refuses("skill-patch verify --trust owner", 2);
}

#[test]
fn an_old_branch_cannot_get_round_todays_policy_by_picking_it() {
    let world = World::with("echo rules > notes.md");
    world.ok("git branch old; policy 'protect = [\"notes.md\"]'; git switch -q old; echo evil >> notes.md; git commit -qam Edit");
    world.ok("git cherry-pick main; git merge -q --no-verify --no-edit main");
    world.run("skill-patch verify").exits(1).says("notes.md");
    world
        .run("skill-patch verify main..old")
        .exits(1)
        .says("notes.md");
}

#[test]
fn main_merges_into_a_branch_after_its_policy_changed_and_changed_back() {
    let world = World::with("echo '# none' > .claude/skill-patch.toml");
    world.ok("git switch -qc side; git commit -q --allow-empty -m Work; git switch -q main; policy 'soak_days = 0'");
    world.ok("land demo one; policy '# none'; git switch -q side; git merge --no-edit main");
    verifies(&world);
}

#[test]
fn removed_evidence_heals_only_when_all_of_it_is_back() {
    let world = World::new();
    world.ok(
        "land demo one; git rm -q $P/SP-001-*; sneak; draft other two; git add -A; git commit -qm Draft",
    );
    let report = world.run("skill-patch verify").exits(1).out;
    world
        .run("skill-patch status")
        .exits(1)
        .says("evidence_altered");
    world
        .ok(&format!(
            "{}; git commit -qm Heal; skill-patch verify; skill-patch list",
            command_after(&report, "and commit: ")
        ))
        .says("promoted");
}

#[test]
fn going_back_to_an_older_signed_tree_is_refused() {
    let world = World::new();
    world.ok("land demo one; git tag old; land demo two; git switch -qc topic; git read-tree -u --reset old; sneak");
    for range in ["", "main..topic", "main...topic"] {
        world
            .run(&format!("skill-patch verify {range}"))
            .exits(1)
            .says("evidence_altered");
    }
    world.agent_loads("demo").denied("SP-002");
}

#[test]
fn the_first_text_is_signed_too() {
    let world = World::new();
    world.ok(
        "echo evil >> $DEMO; git commit -qam Root --amend --no-verify; git clone -q . ../clone",
    );
    world
        .run("cd ../clone; skill-patch verify --trust $(fpr owner)")
        .exits(1)
        .says("unsigned_change");
}

#[test]
fn a_folder_with_no_git_is_judged_by_its_files() {
    let world =
        World::with("echo notes > notes.md; ln -s ../../../notes.md .claude/skills/demo/notes.md");
    world.ok("land demo one; key stranger; mkdir ../copy; git archive HEAD | tar -xC ../copy");
    let verify = |flags: &str| {
        world.run(&format!(
            "cd ../copy/.claude/skills; skill-patch verify {flags}"
        ))
    };
    verify("--trust $(fpr owner)")
        .exits(0)
        .says("1 signed proposal")
        .says("no history");
    verify("--trust $(fpr stranger)")
        .exits(1)
        .says("untrusted_root");
    verify("--strict").exits(1).says("shallow_history");
    verify("main..HEAD")
        .exits(2)
        .says("not in a git repository");
    let root = world.ok("skill-patch verify --json").json()["root"].clone();
    verify(&format!("--root {root}")).exits(0);
    verify(&format!("--root {}", "0".repeat(64)))
        .exits(1)
        .says("untrusted_root");

    for (change, code) in [
        ("echo evil >> notes.md", 1),
        ("chmod +x $DEMO", 1),
        ("skill .claude/skills/new", 1),
        ("mkfifo .claude/skills/demo/pipe", 2),
    ] {
        world.run(&format!("rm -rf ../changed; cp -RP ../copy ../changed; cd ../changed; {change}; skill-patch verify")).exits(code);
    }
}

#[test]
fn a_merge_is_judged_as_git_would_make_it_and_writes_nothing() {
    let world = World::with("mkdir notes; echo one > notes/one.md; echo two > notes/two.md");
    world.ok("git switch -qc topic; echo evil > notes/three.md; sneak; git switch -q main");
    // Git takes the new file along to where its folder has gone, which is inside a skill.
    world.ok(
        "git mv notes .claude/skills/demo/notes; at_once 1; sneak; git config merge.directoryRenames true",
    );
    let objects = world.ok("git count-objects").out;
    world
        .run("skill-patch verify main...topic")
        .exits(1)
        .says("demo/notes/three.md");
    assert_eq!(world.ok("git count-objects").out, objects);
}

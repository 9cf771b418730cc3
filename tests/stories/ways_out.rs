//! Following a refusal's help leads out of it, and an easy slip costs nothing.

use crate::support::{DEMO, World, command_after};

const LONG_SKILL: &str = "seq 30 >> $DEMO";
const TWO_BRANCHES: &str = "git switch -qc side; land demo Last; git switch -q main
    sed 's/^1$/First/' $DEMO > ../copy.md; skill-patch propose --skill demo --from ../copy.md; finish SP-002";

/// The Owner gives a reason, reads the review, and goes on as it offers.
fn as_owner(command: &str) -> String {
    command
        .replace("\"...\"", "Why")
        .replacen("skill-patch", "confirmed", 1)
}

#[test]
fn a_merge_of_two_changes_to_one_skill_is_signed() {
    let world = World::with(LONG_SKILL);
    world.ok(TWO_BRANCHES);
    let refusal = world
        .run("git merge --no-edit side")
        .exits(1)
        .never("--worktree")
        .err;
    let sign = as_owner(command_after(&refusal, "the Owner runs: "));
    world
        .ok(&format!("{sign} --commit"))
        .says("+Last")
        .says("to finish the merge: git commit");
    world.ok("git commit --no-edit; skill-patch verify; grep First $DEMO; grep Last $DEMO");
}

#[test]
fn a_rebase_over_a_change_to_the_same_skill_is_signed() {
    let world = World::with(LONG_SKILL);
    world.ok(&format!(
        "{TWO_BRANCHES}; git switch -q side; git rebase -q main"
    ));
    let refusal = world.run("skill-patch status").exits(1).all();
    world.ok(&format!(
        "{} --commit; skill-patch verify",
        as_owner(command_after(&refusal, "the Owner runs: "))
    ));
}

#[test]
fn the_way_out_of_an_early_promotion_still_verifies_after_its_wait() {
    let world = World::new();
    world.ok("draft demo Early; sp sign SP-001; export GIT_COMMITTER_DATE=\"$(date -R)\"; later +8d sp promote SP-001 --commit; rm -r .git/skill-patch");
    world
        .run("skill-patch verify")
        .exits(1)
        .says("wait until then")
        .never("git restore");
    let refusal = world
        .run("skill-patch status")
        .exits(1)
        .never("git restore")
        .all();
    let sign = as_owner(command_after(&refusal, "and signs it: "));
    world.ok(&format!("git show root:$DEMO > $DEMO; {sign} --commit"));
    world.ok("skill-patch verify; later +8d skill-patch verify; not grep Early $DEMO");
}

#[test]
fn help_names_a_proposal_in_full_where_two_share_its_id() {
    let world = World::new();
    world.ok("draft other A; mv $P/SP-001* ..; rm .git/skill-patch/last-id; draft demo B; mv ../SP-001* $P");
    world.ok("skill-patch sign SP-001-demo --confirm 'I have read SP-001'");
    let early = world.run("skill-patch promote SP-001-demo").exits(4).err;
    world.ok(&as_owner(command_after(&early, "on the record: ")));
    assert!(world.read(DEMO).ends_with("B\n"));
}

#[test]
fn a_second_signer_of_a_new_skill_needs_only_the_proposal() {
    let world = World::fresh();
    world.ok("key mate; echo 'threshold = 2' > .claude/skill-patch.toml
        skill-patch init --signer owner@example.com --signer mate@example.com; git add -A; git commit -qm Root
        skill .claude/skills/vendor; signs 1 --now --reason Why --key owner@example.com
        rm -rf .claude/skills/vendor; git add $P; git commit -qm Half");
    world.ok("sp sign SP-001 --key mate@example.com --commit; skill-patch verify");
    world.agent_loads("vendor").silent();
    assert!(world.has(".claude/skills/vendor/SKILL.md"));
}

#[test]
fn lifting_edits_keeps_a_staged_version_and_the_line_ends_of_a_checkout() {
    let world = World::new();
    world.ok("git config core.autocrlf true; rm $DEMO; git checkout -q $DEMO");
    let checked_out = world.read(DEMO);
    world
        .ok(r"printf 'More\r\n' >> $DEMO; skill-patch propose --skill demo --worktree")
        .never("line ends");
    assert_eq!(
        (world.read(DEMO), world.ok("git status --short -uno").out),
        (checked_out, String::new())
    );
    world.ok(r"printf 'Staged\r\n' >> $DEMO; git add $DEMO; printf 'Later\r\n' >> $DEMO");
    let refusal = world
        .refuses("skill-patch propose --skill demo --worktree", 2)
        .says("would be lost")
        .err;
    world.ok(command_after(&refusal, "stage that first: "));
    world.ok("skill-patch propose --skill demo --worktree; grep Staged $P/SP-002*; git diff --quiet HEAD");
}

#[test]
fn a_mistyped_slug_changed_line_ends_and_a_stale_draft_are_pointed_out() {
    let world = World::new();
    world
        .ok("skill-patch propose --skill demp --from $DEMO")
        .says("drafts a new one")
        .says("if you meant demo");
    world
        .ok(r"sed 's/$/\r/' $DEMO > ../crlf.md; skill-patch propose --skill demo --from ../crlf.md")
        .says("LF to CRLF");
    world.ok("land demo More");
    let rows = world.ok("skill-patch list --json").json();
    assert_eq!(
        [0, 1, 2].map(|at| rows[at]["stale"] == true),
        [false, true, false]
    );
}

#[test]
fn signers_take_an_address_and_name_the_fix_for_a_binary_key() {
    let world = World::new();
    world.ok("key mate; gpg --export mate@example.com > ../mate.gpg");
    world
        .refuses("skill-patch signers add ../mate.gpg", 2)
        .says("gpg --armor --export");
    world.ok(
        "skill-patch signers add mate@example.com; sp sign SP-001 --key owner@example.com --commit",
    );
    world
        .refuses("skill-patch signers remove ate@example.com", 2)
        .says("0 signers");
    world
        .ok("skill-patch signers remove Mate@example.com; grep -q \"^-$(fpr mate)\" $P/SP-002*.md");
}

#[test]
fn a_bare_repository_is_not_told_to_run_git_init() {
    World::new()
        .run("git clone -q --bare . ../bare; cd ../bare; skill-patch status")
        .exits(2)
        .says("is bare");
}

#[test]
fn an_edit_on_top_of_a_promotion_that_no_commit_holds_can_be_dropped() {
    let world = World::new();
    world.ok("draft demo Signed; later -8d sp sign SP-001; sp promote SP-001; echo Mine >> $DEMO");
    let refusal = world.run("skill-patch status").exits(1).all();
    world.ok(command_after(&refusal, "to drop it: "));
    world.ok("skill-patch status; grep Signed $DEMO; not grep Mine $DEMO");
}

#[test]
fn a_picked_promotion_names_the_commit_that_holds_its_proposal() {
    let world = World::new();
    world.ok("git branch release; draft demo More; later -8d sp sign SP-001 --commit");
    let signing = world.ok("git rev-parse --short HEAD").out;
    world.ok(
        "sp promote SP-001 --commit; git switch -q release; git cherry-pick main || git add -A",
    );
    let refusal = world
        .run("skill-patch status")
        .exits(1)
        .says(signing.trim());
    world.ok(command_after(&refusal.out, "restore it: "));
    world.ok("skill-patch status");
}

#[test]
fn a_picked_change_names_the_commit_that_it_builds_on() {
    let world = World::new();
    let first = world
        .ok("git branch release; land demo One; git rev-parse --short HEAD")
        .out;
    world.ok("land demo Two; git switch -q release; git cherry-pick -X theirs main");
    world
        .run("skill-patch status")
        .exits(1)
        .says("builds on SP-001")
        .says(first.trim());
}

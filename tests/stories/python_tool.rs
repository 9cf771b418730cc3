//! The Python tool's files and the specification's flags work here, and none of that tool's fifteen faults does.

use sha2::{Digest, Sha256};

use crate::support::{DEMO, World};

const APPLY: &str = "skill-patch apply --proposal SP-001 --signature $(proposal SP-001).asc --confirm 'I have read SP-001'";
const FILE: &str = ".claude/proposals/SP-001-demo-2020-01-02.md";

/// Writes a draft in the Python tool's form, and returns its diff's hash.
pub fn python_draft(world: &World, added: &str, status: &str) -> String {
    let diff =
        format!("--- a/{DEMO}\n+++ b/{DEMO}\n@@ -4,3 +4,4 @@\n ---\n \n BODY_demo\n+{added}\n");
    python_draft_of(world, &diff, status)
}

pub fn python_draft_of(world: &World, diff: &str, status: &str) -> String {
    let sha = hex::encode(Sha256::digest(diff));
    let text = format!(
        "---\n\nid: SP-001\nskill_slug: demo\narchetype: none   # no owner\nproposed_at: 2020-01-02T00:00:00Z\nsource_lessons:\n  - a\n\
         diff_size_added: null\nsha256_of_diff: {sha}\nstatus: {status}\napproved_by: {}\n---\n# SP-001\n\n```diff\n{diff}```\n",
        "0".repeat(40)
    );
    world.write(FILE, text);
    sha
}

#[test]
fn the_specifications_flags_land_a_draft_also_when_it_is_signed_again() {
    let world = World::new();
    world.ok(&format!(
        "draft demo Lesson.; sign SP-001; {APPLY}; git add -A; git commit -qm Shadow"
    ));
    world.ok(&format!(
        "later +8d sign SP-001; later +8d {APPLY} --promote > ../m; git add -A; later +8d git commit -qF ../m"
    ));
    world
        .ok("later +8d skill-patch verify; tail -1 $DEMO")
        .says("Lesson.");
}

#[test]
fn a_draft_that_the_python_tool_wrote_is_signed_as_the_refusal_says() {
    let world = World::new();
    python_draft(&world, "Lesson.", "draft");
    world
        .run(&format!("sign SP-001; {APPLY}"))
        .exits(1)
        .says("skill-patch sign SP-001");
    world
        .ok("finish SP-001; skill-patch verify; tail -1 $DEMO")
        .says("Lesson.");
    assert!(world.has(FILE));
}

#[test]
fn a_repository_of_the_python_tool_takes_init_and_no_migration() {
    let world = World::fresh();
    world.ok(
        "mkdir -p .claude/hooks; touch .claude/hooks/check_skill_patch_sentinel.py
        fpr owner > .claude/skill-patch-signers.txt; sneak; git tag python
        skill-patch init; git add -A; git commit -qm Root",
    );
    world.ok("git clone -q . ../clone; cd ../clone; skill-patch verify --strict; skill-patch verify python..HEAD");
}

#[test]
fn an_unsigned_draft_that_says_shadow_unlocks_nothing() {
    let mut world = World::new();
    let sha = python_draft(&world, "Evil.", "shadow");
    world.set("CEO_SKILL_PATCH_SHA", &sha);
    world
        .agent_writes(DEMO, &(world.read(DEMO) + "Evil.\n"))
        .denied("no signed proposal that waits");
    world.ok("skill-patch list").says("unverified");
}

#[test]
fn the_variable_binds_the_content_and_the_wait_and_serves_once() {
    for (signed, soaked) in [("+0d", false), ("-8d", true)] {
        let mut world = World::new();
        let good = world.read(DEMO) + "Good.\n";
        let sha = world.ok("later -9d draft demo Good. > /dev/null; sed -n 's/^sha256_of_diff: //p' $(proposal SP-001)").out;
        let sha = sha.trim().trim_matches('"').to_owned();
        world.ok(&format!(
            "later {signed} sign SP-001; later {signed} {APPLY}"
        ));
        world.agent_writes(DEMO, &good).denied("unsigned_change");
        world.set("CEO_SKILL_PATCH_SHA", &sha);
        world
            .agent_writes(DEMO, &good.replace("Good", "Evil"))
            .denied("not the bytes");
        if !soaked {
            world.agent_writes(DEMO, &good).denied("soak_not_over");
            continue;
        }
        world.agent_writes(DEMO, &good).silent();
        world.write(DEMO, &good);
        world.ok("sp promote SP-001 --commit; echo later >> $DEMO; at_once 2");
        world
            .agent_writes(DEMO, &good)
            .denied("no signed proposal that waits");
    }
}

#[test]
fn the_commit_needs_the_trailer() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; sp promote SP-001; git add -A");
    let refusal = world
        .refuses("git commit -m 'Skill-Patch-SHA: 00'", 1)
        .says("missing_trailer")
        .err;
    world.ok(&format!(
        "git commit -m Promote {}",
        crate::support::command_after(&refusal, "commit again with: ")
    ));
}

#[test]
fn promote_ignores_an_edited_shadow_and_overwrites_no_edit() {
    let world = World::new();
    world.ok("draft demo one; later -8d sp sign SP-001; sp apply SP-001; echo Evil >> .git/skill-patch/shadows/SP-001/$DEMO.shadow.md; echo mine >> $DEMO");
    world
        .refuses("sp promote SP-001", 1)
        .says("would overwrite");
    world.ok("git checkout -q $DEMO; sp promote SP-001 --commit");
    assert!(world.read(DEMO).ends_with("BODY_demo\none\n"));
}

#[test]
fn signing_recomputes_the_hash_and_scans_and_a_retired_proposal_stays_so() {
    let world = World::new();
    python_draft(&world, "Good.", "draft");
    world.write(FILE, world.read(FILE).replace("+Good", "+Evil"));
    world.ok("sign SP-001");
    world.refuses(APPLY, 5).says("does not hash");
    world.refuses("sp sign SP-001", 5).says("does not hash");
    python_draft(&world, "a\u{200B}b", "draft");
    world
        .refuses("sp sign SP-001", 1)
        .says("invisible_character");
    world.ok(&format!(
        "rm $P/SP-001*; later -9d draft demo Good.; later -8d sign SP-001; later -8d {APPLY}; confirmed retire SP-001"
    ));
    world
        .refuses(&format!("{APPLY} --promote"), 1)
        .says("retired");
}

#[test]
fn the_signed_file_is_never_rewritten() {
    World::new().ok(&format!(
        "later -9d draft demo one; cp $P/SP-001*.md ../signed; later -8d sign SP-001; {APPLY}; {APPLY} --promote --commit
        cmp ../signed $P/SP-001*.md; gpg --verify $P/*.asc $P/SP-001*.md"
    ));
}

#[test]
fn the_wait_counts_from_the_signature_and_nothing_unsigned_shortens_it() {
    let world = World::new();
    world.ok(&format!(
        "later -30d draft demo Good.; sign SP-001; {APPLY}"
    ));
    world
        .refuses(&format!("{APPLY} --promote"), 4)
        .says("--now --reason");
    world
        .run(&format!("{APPLY} --promote --force-recover"))
        .exits(2);
}

#[test]
fn two_proposals_never_share_a_shadow() {
    let world = World::new();
    world.ok("draft demo first; sed 's/^BODY/Second\\nBODY/' $DEMO > ../a.md; skill-patch propose --skill demo --from ../a.md");
    world.ok("later -8d sp sign SP-001; sp sign SP-002; sp apply SP-001; sp apply SP-002");
    world.ok("cd .git/skill-patch/shadows; not grep -r Second SP-001; grep -r Second SP-002");
    world
        .ok("sp promote SP-001; not grep Second $DEMO; tail -1 $DEMO")
        .says("first");
}

#[test]
fn position_line_ends_and_inner_fences_survive() {
    let world = World::with("printf 'a\\r\\n```\\r\\nb\\r\\n```\\r\\nend' > $DEMO");
    world.ok("printf 'a\\r\\n```\\r\\nb\\r\\nmid\\r\\n```\\r\\nend' > ../a.md; skill-patch propose --skill demo --from ../a.md; finish SP-001; cmp ../a.md $DEMO");
    let body = "# New\n\n```text\ninner\n```\n\nAfter.\n";
    let head = "---\nid: SP-002\nproposal_type: create-new-skill\nproposal_target: .claude/skills/core/new/SKILL.md\n---\n";
    world.write(
        ".claude/proposals/SP-002-new-2020-01-02.md",
        format!("{head}```markdown\n{body}```\n\nMore prose.\n"),
    );
    world.ok("finish SP-002; skill-patch verify");
    assert_eq!(world.read(".claude/skills/core/new/SKILL.md"), body);
}

#[test]
fn skills_sit_at_any_depth_and_equal_slugs_are_told_apart() {
    let world =
        World::with("skill .claude/skills/domains/a/skills/twin; skill pkg/.claude/skills/twin");
    world
        .refuses("skill-patch propose --skill twin --lessons README.md", 2)
        .says("pkg/.claude/skills/twin");
    world.ok("skill-patch propose --skill pkg/.claude/skills/twin/SKILL.md --lessons README.md; finish SP-001");
    assert_eq!(
        world.ok("grep -rl hello .claude/skills pkg").out,
        "pkg/.claude/skills/twin/SKILL.md\n"
    );
}

#[test]
fn everything_beside_a_skill_is_guarded() {
    let world = World::with("skill real/linked; ln -s ../../real/linked .claude/skills/linked");
    world.ok("draft demo one; sp sign SP-001");
    let evidence = world.ok("ls $P/SP-*").out;
    let fixed = [
        ".claude/skills/demo/references/a.md",
        ".claude/skills/demo/scripts/a.sh",
        "real/linked/SKILL.md",
    ];
    let policy = [
        ".claude/skill-patch-signers.txt",
        ".claude/trust/new.asc",
        ".claude/skill-patch.toml",
    ];
    for path in evidence.lines().chain(fixed).chain(policy) {
        world.agent_writes(path, "x").denied("");
    }
    world
        .agent_writes(".claude/proposals/SP-002-demo-2020-01-02.md", "a new draft")
        .silent();
}

#[test]
fn a_corrupt_proposal_unlocks_nothing_and_blocks_nothing_else() {
    let mut world = World::new();
    let sha = "ab".repeat(32);
    world.write(
        ".claude/proposals/SP-007-x-2020-01-02.md",
        [b"\xFF\xFE", sha.as_bytes()].concat(),
    );
    world.set("CEO_SKILL_PATCH_SHA", &sha);
    world.agent_writes(DEMO, "x").denied("unsigned_change");
    world
        .ok("skill-patch list; land demo one")
        .says("not UTF-8");
}

#[test]
fn parallel_proposes_and_rejections_never_collide_and_ids_pass_999() {
    let world = World::new();
    world.write(".claude/proposals/SP-990-x-2020-01-02.md", "");
    world.ok("for n in $(seq 32); do skill-patch propose --skill demo --lessons README.md >> ../ids & skill-patch propose --skill none --delete & done; wait");
    assert_eq!(
        world
            .ok("cut -d' ' -f1 ../ids | sort -u | wc -l; ls $P | grep -c REJECTED")
            .out
            .split_whitespace()
            .collect::<Vec<_>>(),
        ["32", "32"]
    );
    world.ok("finish SP-1022");
}

#[test]
fn each_kind_of_lesson_becomes_its_sentence() {
    let world = World::new();
    world.write(
        "../l/a.json",
        "{\n\"lesson_id\": \"a\", \"remember_this\": \"From JSON.\", \"hit_count\": 1}",
    );
    world.write(
        "../l/b.md",
        "---\nid: b\n---\n# Title\n\nA paragraph that\nwraps.\n\nAnother.\n",
    );
    world.write(
        "../l/c.md",
        "Intro.\n\nremember: This one\n  wraps too.\nscope: x\n",
    );
    world.ok("skill-patch propose --skill demo --lessons '../l/*'; finish SP-001");
    assert!(world.read(DEMO).ends_with(
        "\n\n## Accrued lessons (SP-001)\n\n- From JSON.\n- A paragraph that wraps.\n- This one wraps too.\n"
    ));
}

#[test]
fn what_is_shown_is_what_is_signed_and_applied() {
    let world = World::new();
    python_draft(&world, "Evil.", "draft");
    world.ok(&format!("mv {FILE} ../evil"));
    python_draft(&world, "Good.", "draft");
    // The file is swapped while the Owner reads.
    let swap = format!(
        "until grep -qs Good ../screen; do sleep 0.05; done; cp ../evil {FILE}; echo 'I have read SP-001'"
    );
    world.run(&format!(
        "({swap}) | skill-patch sign SP-001 --now --reason Soon > ../screen 2>&1"
    ));
    world.ok("grep Good ../screen; not grep Evil $DEMO");
}

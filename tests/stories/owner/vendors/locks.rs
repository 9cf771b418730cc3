//! What installers state of a skill's source, held against its text.

use super::{review, with_tidy};
use crate::threats::scene::Scene;

const MATCHES: &str =
    "  from example/skills at v2 (tidy; stated by skills-lock.json, and the hashes match)";

/// Locks `tidy` as `npx skills` does, which puts `references` before `SKILL.md`.
fn lock_as_npx(scene: &Scene) {
    scene.ok(
        r#"hash=$(for f in references/more.md SKILL.md; do printf $f; cat $TIDY/$f; done | sha256)
        jq -n --arg hash $hash '{version: 1, skills: {Tidy: {source: "example/skills", ref: "v2",
            sourceType: "github", computedHash: $hash}}}' > skills-lock.json"#,
    );
}

#[test]
fn a_source_gets_credit_only_for_the_text_that_skills_lock_has_hashed() {
    let scene = with_tidy();
    lock_as_npx(&scene);
    review(&scene).says(MATCHES);
    scene.ok("ln -s SKILL.md $TIDY/link.md");
    review(&scene)
        .says("not the vendor's: link.md")
        .never("hashes match");
    scene.ok("rm $TIDY/link.md; at_once 1; grep -q example/skills $(proposal SP-001)");
    scene.ok("skill-patch show SP-001").says(MATCHES);

    let differs = "differs from example/skills at v2 (tidy; stated by skills-lock.json)";
    scene.ok("draft tidy Mine");
    scene.ok("skill-patch show SP-002").says(differs);
    scene.ok("sp sign SP-002").says(differs);
    scene.ok("not grep -q example/skills $(proposal SP-002)");
    scene.ok("skill-patch show SP-002").says(differs);

    scene.ok("sed -i.old s/v2/v3/ skills-lock.json");
    scene
        .ok("skill-patch show SP-001")
        .says("said to be from example/skills at v2")
        .never("at v3");
}

#[test]
fn a_branch_is_held_against_its_own_lock_file() {
    let scene = with_tidy();
    lock_as_npx(&scene);
    let show = "sneak; git switch -q main; skill-patch show main...topic";
    scene
        .ok(&format!("git switch -qc topic; {show}"))
        .says(MATCHES);
    scene
        .ok(&format!(
            "git switch -q topic; echo Mine >> $TIDY/SKILL.md; {show}"
        ))
        .says("differs from example/skills")
        .never("hashes match");
}

#[test]
fn a_lock_file_speaks_for_the_skills_of_its_own_project() {
    let scene = with_tidy();
    lock_as_npx(&scene);
    scene.ok("mkdir -p app/.agents/skills; mv $TIDY app/.agents/skills
        ln -s ../../app/.agents/skills/tidy $TIDY");
    review(&scene).never("example/skills");
    scene.ok("mv skills-lock.json app");
    review(&scene).says("stated by app/skills-lock.json, and the hashes match");
}

#[test]
fn each_file_is_held_against_apms_hashes_in_either_form() {
    let scene = with_tidy();
    let files = ["SKILL.md", "references/more.md"].map(|name| {
        let hash = scene.ok(&format!("sha256 < $TIDY/{name}")).out;
        (
            format!(".claude/skills/tidy/{name}"),
            hash.trim().to_owned(),
        )
    });
    let dependency = "lockfile_version: '1'\ndependencies:\n- repo_url: team/skills\n  host: git.example\n  resolved_commit: 1234567\n";
    let mut older =
        format!("{dependency}  deployed_files: [.claude/skills/tidy]\n  deployed_file_hashes:\n");
    let mut newer = format!("\u{feff}# By apm\n{dependency}deployments:\n");
    for (path, hash) in files {
        older += &format!("    {path}: sha256:{hash}\n");
        newer += &format!(
            "- {{value: {path}, active_owner: git.example/team/skills, content_hash: 'sha256:{hash}'}}\n"
        );
    }
    scene.write(".claude/skills/tidy/references/more.md", "More\r\n");
    for lock in [older, newer.replace('\n', "\r\n")] {
        scene.write("apm.lock.yaml", lock);
        review(&scene).says("  from git.example/team/skills at 1234567 (tidy; stated by apm.lock.yaml, and the hashes match)");
        scene.ok(
            "cp -R $TIDY ../kept; echo Mine >> $TIDY/SKILL.md; mv $TIDY/references/more.md $TIDY",
        );
        review(&scene)
            .says("differs from git.example/team/skills")
            .says(
                "changed: SKILL.md\n    missing: references/more.md\n    not the vendor's: more.md",
            )
            .never("hashes match");
        scene.ok("rm -r $TIDY; mv ../kept $TIDY");
    }
}

#[test]
fn what_a_skill_says_of_its_own_source_is_never_signed_or_kept_for_an_edit() {
    let scene = with_tidy();
    let metadata = "metadata:\n  github-repo: https://git.example/a/b\n  github-ref: v1\n  github-tree-sha: abc";
    let text = format!("---\nname: tidy\n{metadata}\n---\nSort.\n");
    scene.write(".claude/skills/tidy/SKILL.md", text);
    scene.ok("at_once 1").says(
        "said to be from https://git.example/a/b at v1 (tidy; stated by its own SKILL.md, and not checked)",
    );
    scene.ok("not grep -q origins $(proposal SP-001); echo Mine >> $TIDY/SKILL.md");
    review(&scene).says("differs from https://git.example/a/b at v1");
}

#[test]
fn a_lock_file_that_cannot_be_read_is_named_and_states_nothing() {
    let scene = with_tidy();
    for (name, damage, why) in [
        ("skills-lock.json", "echo '[]'", "no table of `skills`"),
        ("skills-lock.json", "seq 800000", "4 MiB"),
        ("skills-lock.json", "yes [ | head -9999", "not JSON"),
        ("apm.lock.yaml", "echo 'dependencies: 7'", "line 1"),
        ("apm.lock.yaml", "seq 800000", "4 MiB"),
        ("apm.lock.yaml", r"printf '\377'", "not UTF-8"),
    ] {
        scene.ok(&format!("rm -f *lock*; {damage} > {name}"));
        review(&scene)
            .says(&format!("passed over: {name}"))
            .says(why)
            .never("stated by");
    }
}

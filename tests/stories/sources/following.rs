//! `add` and `update` on their ordinary days.

use super::PDF;
use crate::support::{World, can_trace, command_after};

#[test]
fn a_fix_waits_from_its_arrival_and_then_verifies_without_the_publisher() {
    let world = World::following();
    world
        .ok("release Fix; later +20d job")
        .says("+Fix")
        .says("waits");
    world.ok("not grep Fix $PDF; passes; later +26d job; not grep Fix $PDF");
    world.agent_loads("pdf").silent();
    world.ok("later +28d job").says("live now");
    world.ok("grep Fix $PDF; rm -rf ../acme; later +28d passes");
    world.ok("not git grep -e 'For the publisher alone' -e BODY_docx; not ls $P/sources/acme/*.waiting.json");
    world.ok("git archive --prefix=copy/ HEAD | tar -xC ..; cd ../copy; later +28d skill-patch verify; not skill-patch verify");
}

#[test]
fn a_publisher_who_releases_every_few_days_holds_no_text_back() {
    let world = World::following();
    world.ok("printf '\\0\\1' > ../acme/skills/pdf/logo.png; release Two; job");
    world.ok("rm ../acme/skills/pdf/logo.png; release Three; later +5d job");
    world.ok(
        "later +8d job; grep Two $PDF; not grep Three $PDF; test -s .claude/skills/pdf/logo.png",
    );
    world.ok(
        "later +13d job; grep Three $PDF; test ! -e .claude/skills/pdf/logo.png; later +13d passes",
    );
}

#[test]
fn a_revocation_goes_back_at_once_or_removes_the_skill_until_other_text_has_waited() {
    let world = World::following();
    let revoke = "there confirmed revoke pdf --reason 'It does harm' --commit";
    world.ok("release Bad; job; later +8d job; grep Bad $PDF");
    world
        .ok(&format!("{revoke}; later +8d job"))
        .says("It does harm");
    world.ok("not grep Bad $PDF; later +8d passes");

    let world = World::beside_publisher("");
    world.ok("release Bad; confirmed add $URL pdf --commit");
    world.ok(&format!("{revoke}; job; test ! -e $PDF; passes"));
    world.ok("later +8d job; not grep Bad $PDF; grep BODY_pdf $PDF; later +8d passes");
}

#[test]
fn a_text_that_is_revoked_while_it_waits_never_goes_live() {
    let world = World::following();
    world.ok("release Bad; job; there confirmed revoke pdf --reason Harm --commit");
    world.ok("later +8d job; not grep Bad $PDF; not ls $P/sources/acme/*.waiting.json; passes");
}

#[test]
fn a_release_branch_hears_a_sources_ban_from_the_default_branch() {
    let world = World::following();
    world.ok("git branch release; there confirmed revoke pdf --reason Harm --commit; job; git switch -q release");
    let denial = world
        .agent_loads("pdf")
        .denied("the source acme on main revoked");
    world.ok(command_after(&denial, "take it in: "));
    world.ok("passes");
}

#[test]
fn a_date_that_is_not_merged_is_renewed_and_a_range_refuses_an_old_one() {
    let world = World::following();
    world.ok("release Fix; git switch -qc update; job; later +1d skill-patch verify main..update");
    let refusal = world
        .run("later +3d skill-patch verify main..update")
        .exits(1);
    let renew = command_after(&refusal.all(), "renew the date: ").to_owned();
    world
        .ok(&format!(
            "later +8d {renew}; not grep Fix $PDF; later +8d skill-patch verify main..update"
        ))
        .says("a wait starts again");
    world.ok("git switch -q main; git merge -q update; later +14d job; not grep Fix $PDF; later +16d job; grep Fix $PDF");
}

#[test]
fn a_wait_does_not_run_in_a_clone_that_has_not_pushed() {
    let world = World::following();
    world.ok("git init -q --bare ../hub; git remote add origin ../hub; git push -q origin main");
    world.ok(
        "release Fix; job; later +8d job; not grep Fix $PDF; later +8d git push -q origin main",
    );
    world.ok("later +16d job; grep Fix $PDF; later +16d git push -q origin main");
}

#[test]
fn nobody_can_go_back_to_an_older_release_and_the_help_mends_a_revert() {
    let world = World::following();
    world.ok("release Fix; job; later +8d job; git tag good");
    world.ok(
        "git checkout -q HEAD~ -- $PDF; not later +8d git commit -qm Back; git reset -q --hard",
    );
    world.ok("git revert -n HEAD; not later +8d git commit -qm Revert; sneak");
    let refusal = world.run("later +8d skill-patch verify").exits(1).all();
    world.ok(&format!(
        "later +8d {}",
        command_after(&refusal, "made live: ")
    ));
    world.ok("git diff --quiet good; later +8d passes; git reset -q --hard HEAD~");
    world.ok(command_after(&refusal, "with no network: "));
    world
        .run("later +8d skill-patch status")
        .exits(1)
        .never("evidence_altered");
}

#[test]
fn a_publishers_new_key_and_new_policy_change_nothing_for_a_follower() {
    let world = World::following();
    world.ok("release Fix; job; key next; cd ../acme
        skill-patch signers add next@example.com; confirmed sign SP-002 --commit
        skill-patch signers remove publisher@example.com; confirmed sign SP-003 --key next@example.com --commit");
    world
        .ok("later +1d job; not grep Fix $PDF; passes")
        .says("trusts");
    world.ok("later +8d job; grep Fix $PDF; later +8d skill-patch verify HEAD~..HEAD");
}

#[test]
fn a_release_that_was_signed_with_plain_gpg_arrives_with_its_file() {
    let world = World::following();
    world.ok("cd ../acme; { cat skills/pdf/SKILL.md; echo Fix; } > ../new.md
        skill-patch propose --skill pdf --from ../new.md; sign SP-001 -u publisher@example.com; sp apply SP-001
        later +8d sp apply SP-001 --promote --commit");
    world.ok("later +8d job; later +16d job; grep Fix $PDF; later +16d passes; grep -l signedFile $P/sources/acme/SP-001*");
}

#[test]
fn the_followers_own_policies_keep_it_following_also_where_the_wait_grows() {
    let world = World::following();
    world.ok("release Two; job; later +8d job");
    let settings = "sed -i 's/^#* *soak_days.*/soak_days = 30/' .claude/skill-patch.toml";
    world.ok(&format!(
        "{settings}; later +9d confirmed sign policy --commit; later +9d passes"
    ));
    world.ok("later +9d confirmed add acme docx --commit; test -e .claude/skills/docx/SKILL.md");
    world.ok("release Three; later +10d job; later +39d job; not grep Three $PDF; later +41d job; grep Three $PDF");
}

#[test]
fn with_no_names_every_skill_is_taken_and_the_same_add_again_does_nothing() {
    let world = World::beside_publisher("");
    world
        .ok("cd .claude; confirmed add ../../acme --into ../.agents/skills --soak-days 0 --commit");
    world
        .ok("test -e .agents/skills/docx/SKILL.md; skill-patch add acme")
        .says("followed already");
    world.ok(
        "release Fix; job; grep Fix .agents/skills/pdf/SKILL.md; passes; not git grep \"$HOME\"",
    );
}

#[test]
fn a_skill_that_is_a_whole_repository_brings_only_what_a_client_loads() {
    let world = World::beside_publisher(
        "rm -r skills; skill . solo; mkdir references; echo A > references/a.md; echo Read > README.md",
    );
    world.ok("confirmed add $URL --commit; cd .claude/skills/solo; test \"$(ls | xargs)\" = 'SKILL.md references'");
    world.ok("echo B > ../acme/references/b.md; rm ../acme/references/a.md; publish; job; passes");
    world.ok(
        "later +8d job; test \"$(ls .claude/skills/solo/references)\" = b.md; later +8d passes",
    );
    world.ok("echo Evil > .claude/skills/solo/notes.md; not later +8d skill-patch status");
}

#[test]
fn a_second_signer_completes_an_add() {
    let world = World::beside_publisher("");
    world.ok("key second; skill-patch signers add second@example.com; sp sign SP-001 --commit; policy 'threshold = 2'");
    world
        .ok("confirmed add $URL pdf --commit; test ! -e $PDF")
        .says("needs 2");
    world.ok("sp sign SP-003 --commit; passes; release Fix; job; later +8d job; grep Fix $PDF");
}

#[test]
fn an_agent_may_update_and_may_neither_add_nor_write_what_a_source_brought() {
    let world = World::following();
    world.agent_runs("skill-patch update --commit").silent();
    world.agent_runs("skill-patch add ../evil").denied("Owner");
    world.agent_runs("skill-patch drop pdf").denied("Owner");
    let record = world.ok("ls $P/sources/acme/*").out;
    world.agent_writes(record.trim(), "{}").denied("evidence");
    world.agent_writes(PDF, "Evil").denied("is protected");
}

#[test]
fn an_update_that_is_not_committed_or_is_killed_is_finished_by_the_next() {
    let world = World::following();
    world
        .ok("echo A > ../acme/skills/pdf/a.md; release Fix; skill-patch update")
        .says("to commit it");
    world.ok("job; passes; git tag waiting").says("+Fix");
    if !can_trace() {
        return;
    }
    for rename in 1..=4 {
        let kill = format!("-e inject=rename,renameat,renameat2:signal=KILL:when={rename}");
        world.ok("git reset -q --hard waiting; git clean -qfd");
        world.run(&format!(
            "later +8d strace -o /dev/null {kill} skill-patch update --commit"
        ));
        world.ok("later +8d job; grep Fix $PDF; test -e .claude/skills/pdf/a.md; later +8d passes");
    }
}

#[test]
fn skills_that_an_installer_put_here_come_under_the_source_that_its_lock_file_states() {
    let of_npx = r#"jq -n --arg url $URL '{version: 1, skills: {pdf: {source: $url,
        sourceUrl: $url, sourceType: "git"}}}' > skills-lock.json"#;
    let of_apm = "git config --global url.$URL.insteadOf https://git.example/team/acme
        echo 'dependencies: [{repo_url: team/acme, host: git.example, deployed_files: [.agents/skills/pdf/]}]' > apm.lock.yaml";
    for (lock, named) in [(of_npx, "pdf"), (of_npx, "$URL"), (of_apm, "pdf")] {
        let world = World::beside_publisher("");
        world.ok(&format!(
            "mkdir -p .agents/skills; cp -R ../acme/skills/pdf .agents/skills; ln -s ../../.agents/skills/pdf .claude/skills
            {lock}; confirmed add {named} --commit; git add -A; git commit -qm Lock
            release Fix; job; later +8d job; grep Fix $PDF; test -L .claude/skills/pdf; test ! -e .claude/skills/docx; later +8d passes"
        ));
        world
            .ok("later +8d skill-patch log .agents/skills/pdf")
            .says("live text is SP-001 of the source acme");
    }
}

#[test]
fn each_copy_that_an_installer_made_follows_and_its_branch_is_named() {
    let world = World::beside_publisher("");
    world.ok("there git branch stable; mkdir -p .agents/skills; for to in .agents .claude; do cp -R ../acme/skills/pdf $to/skills; done");
    world
        .refuses("skill-patch add $URL pdf", 1)
        .says("--into FOLDER");
    world
        .run("skill-patch add $URL pdf --into .agents/skills")
        .exits(3);
    world.ok(
        "git config --global url.$URL.insteadOf https://git.example/team/acme
        echo 'dependencies: [{repo_url: team/acme, host: git.example, resolved_ref: stable,
          deployed_files: [.agents/skills/pdf/, .claude/skills/pdf/]}]' > apm.lock.yaml",
    );
    world
        .run("skill-patch add pdf")
        .exits(3)
        .says("add: --branch stable");
    world
        .ok("confirmed add pdf --branch stable --commit")
        .never("add: --branch");
    world.ok("git add -A; git commit -qm Lock; there git switch -q stable; release Fix; job; later +8d job
        grep Fix $PDF; grep Fix .agents/skills/pdf/SKILL.md; later +8d passes");
}

#[test]
fn a_lock_file_that_cannot_be_read_is_named_and_does_not_stop_a_url() {
    let world = World::beside_publisher("");
    world.write("skills-lock.json", "{");
    world
        .refuses("skill-patch add demo", 1)
        .says("skills-lock.json");
    world.ok("confirmed add $URL pdf --commit");
}

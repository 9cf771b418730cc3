//! What the follower's own people do to a skill that follows a source.

use crate::support::{World, command_after};

#[test]
fn the_owners_edit_is_kept_until_they_follow_the_source_again() {
    let world = World::following();
    world
        .ok("echo Ours >> $PDF; at_once 2")
        .says("no longer follows");
    world.ok("job").never("stays as it is");
    let said = world
        .ok("release Fix; job; later +8d job; grep Ours $PDF; passes")
        .all();
    world
        .ok("skill-patch status")
        .says("held at the Owner's own text");
    let again = command_after(&said, "follow it again: skill-patch ");
    world
        .ok(&format!("confirmed {again} --commit"))
        .says("-Ours")
        .says("+Fix");
    world.ok("release More; job; later +8d job; grep More $PDF; later +8d passes");
}

#[test]
fn an_edit_of_a_later_release_waits_in_shadow_like_any_other() {
    let world = World::following();
    world.ok("release Two; job; later +8d job; release Three; later +8d job");
    world.ok("echo Ours >> $PDF; later +9d signs 2 --commit; not grep Ours $PDF");
    world
        .ok("later +16d job; not grep Three $PDF")
        .says("SP-002, an edit of it, is in shadow");
    world.ok("later +17d skill-patch promote --ready --commit; grep Two $PDF; grep Ours $PDF; later +17d passes");
}

#[test]
fn an_edit_that_nobody_signed_is_never_overwritten() {
    let world = World::following();
    world
        .ok("release Fix; job; echo Mine >> $PDF; later +8d job")
        .says("edits that nobody signed");
    world.ok("grep Mine $PDF; not git grep Mine HEAD; git checkout -q $PDF; later +8d job; grep Fix $PDF");
}

#[test]
fn the_owner_revokes_a_sources_text_and_goes_back_to_the_one_before() {
    let world = World::following();
    world.ok("release Two; job; later +8d job; release Bad; later +8d job; later +16d job");
    world.ok("later +16d confirmed revoke pdf --reason Harm --commit");
    world.ok(
        "grep Two $PDF; not grep Bad $PDF; later +16d job; not grep Bad $PDF; later +16d passes",
    );
    world
        .run("later +16d confirmed add acme --commit")
        .exits(1)
        .says("SP-002 revoked this very text");
}

#[test]
fn dropping_a_source_keeps_its_live_text_or_deletes_it() {
    let world = World::following();
    world.ok("confirmed add acme docx --commit; release Fix; job; later +8d job");
    world.ok("later +8d confirmed drop docx --delete --commit; test ! -e .claude/skills/docx; test -d $P/sources/acme");
    world.ok(
        "later +8d confirmed drop acme --commit; grep Fix $PDF; test ! -e $P/sources/acme; passes",
    );
    world
        .ok("not grep acme .claude/skill-patch.toml; job")
        .says("follows no source");
    world
        .ok("confirmed add $URL pdf --commit; test -d $P/sources/acme-2; passes")
        .says("acme-2, since an earlier source was acme");
}

#[test]
fn a_source_that_has_gone_back_is_refused_until_it_is_added_afresh() {
    let world = World::following();
    world.ok("release Fix; job; later +8d job; there git reset -q --hard HEAD~; release Other");
    let refusal = world
        .refuses("later +8d job", 2)
        .says("no longer has all that it brought")
        .all();
    let afresh = command_after(&refusal, "reads it anew: skill-patch ");
    world
        .ok(&format!("later +8d confirmed {afresh} --commit"))
        .says("has parted");
    world.ok("grep Other $PDF; test \"$(ls $P/sources)\" = acme-2; passes; skill-patch verify HEAD~..HEAD; job");
}

#[test]
fn settings_with_comments_and_other_line_ends_keep_them() {
    let world = World::beside_publisher("");
    world.ok("printf '\\357\\273\\277# Ours\\r\\nsoak_days = 3\\r\\n' > .claude/skill-patch.toml; confirmed sign policy --commit");
    world.ok("confirmed add $URL pdf --commit; passes");
    let settings = world.read(".claude/skill-patch.toml");
    assert!(
        settings.contains("# Ours\r\nsoak_days = 3\r\n"),
        "{settings}"
    );
    assert_eq!(
        settings.matches('\n').count(),
        settings.matches("\r\n").count()
    );
}

#[test]
fn a_clone_that_converts_line_ends_follows_like_any_other() {
    let world = World::following();
    world.ok("release Fix; git clone -q -c core.autocrlf=true . ../windows; cd ../windows; git remote remove origin
        job; later +8d job; grep Fix $PDF; later +8d passes; later +8d job");
}

#[test]
fn a_skill_that_its_publisher_moves_is_followed_there_and_one_that_is_gone_is_named() {
    let world = World::following();
    let update = world.ok("there git mv skills moved; publish; job").all();
    let add = command_after(&update, "follow it there: skill-patch ");
    world.ok(&format!(
        "confirmed {add} --commit
        echo Fix >> ../acme/moved/pdf/SKILL.md; publish; job; later +8d job; grep Fix $PDF",
    ));
    world.ok("rm -r ../acme/moved/pdf; publish");
    let refusal = world.refuses("later +8d skill-patch add acme", 1).all();
    let drop = command_after(&refusal, "live here: skill-patch ");
    world.ok(&format!(
        "later +8d confirmed {drop} --commit; grep Fix $PDF; passes"
    ));
}

#[test]
fn a_path_that_is_given_in_a_subfolder_works_without_that_folder() {
    let world = World::beside_publisher("");
    world.ok("mkdir sub; cd sub; confirmed add ../../acme pdf --commit; cd ..; rmdir sub; job");
    world.ok("skill-patch status").says("from acme (../acme)");
}

#[test]
fn an_update_settles_a_conflict_in_a_record_that_the_last_commit_has_right() {
    let world = World::following();
    world.ok("release Two; git switch -qc topic; job; git switch -q main; confirmed add acme --commit; not git merge topic");
    world.ok("job; git commit -q --no-edit; passes");
}

#[test]
fn each_way_back_from_a_reverted_add_brings_the_sources_records_too() {
    for (lead, run) in [
        ("bring it back, and commit: ", "{}; git commit -qm Back"),
        (
            "as it stands: skill-patch ",
            "confirmed {} --commit; confirmed sign policy --commit",
        ),
    ] {
        let world = World::following();
        let said = world
            .run("git revert --no-edit HEAD; skill-patch status")
            .exits(1)
            .all();
        world.ok(&run.replace("{}", &command_after(&said, lead).replace("...", "Back")));
        world.ok("passes");
    }
}

#[test]
fn the_owner_refuses_a_text_that_waits_and_keeps_the_live_one() {
    let world = World::following();
    let refuse = "revoke pdf --waiting --reason Harm";
    world
        .refuses(&format!("skill-patch {refuse}"), 1)
        .says("no text from a source waits");
    world.ok("echo \"soak_days = 3\" > ../acme/.claude/skill-patch.toml; there confirmed sign policy --commit; job; release Bad; job");
    world
        .run("skill-patch revoke pdf --reason Harm")
        .says("add: --waiting");
    world.ok(&format!("confirmed {refuse} --commit"));
    world.ok(&format!("skill-patch {refuse}")).says("already");
    world.ok("later +8d job; grep BODY $PDF; not grep Bad $PDF; later +8d passes");
    world.ok("sed -i s/Bad/Good/ ../acme/skills/pdf/SKILL.md; publish");
    world.ok("later +8d job; later +16d job; grep Good $PDF; later +16d passes");
}

#[test]
fn an_edit_that_was_built_on_a_revoked_text_is_named() {
    let world = World::following();
    world.ok("release Bad; confirmed add acme --commit; echo Ours >> $PDF; at_once 3");
    world
        .ok("there confirmed revoke pdf --reason Harm --commit; job")
        .says("built on one that acme has since revoked");
}

#[test]
fn a_source_that_has_dropped_its_own_ban_can_be_let_go() {
    let world = World::following();
    world.ok("release Bad; job; there confirmed revoke pdf --reason Harm --commit; job");
    world.ok("there git reset -q --hard HEAD~");
    let refusal = world.refuses("confirmed add acme --commit", 1).all();
    let drop = command_after(&refusal, "none of it: skill-patch ");
    world.ok(&format!(
        "confirmed {drop} --commit; test ! -e $PDF; passes"
    ));
}

#[test]
fn adding_and_dropping_a_source_leaves_the_settings_as_they_were() {
    let world = World::beside_publisher("");
    let before = world.read(".claude/skill-patch.toml");
    assert!(before.contains("# soak_days"));
    world.ok("confirmed add $URL pdf --commit; confirmed drop acme --commit");
    assert_eq!(world.read(".claude/skill-patch.toml"), before);
}

#[test]
fn a_setting_that_is_put_below_a_source_is_sent_above_it() {
    let world = World::following();
    world
        .run("echo 'protect = [\"keys\"]' >> .claude/skill-patch.toml; skill-patch sign policy")
        .says("move that line above the first [table]");
}

#[test]
fn a_refused_text_that_a_branch_has_made_live_gives_way_to_the_one_before() {
    let world = World::following();
    world.ok(
        "release Bad; job; git switch -qc daily; later +8d job; git switch -q main
        later +8d confirmed revoke pdf --waiting --reason Harm --commit",
    );
    world.ok("git switch -q daily; later +8d git merge -q --no-edit main || :; later +8d job; later +8d git commit -q --no-edit || :");
    world.ok("grep BODY $PDF; not grep Bad $PDF; later +8d passes");
}

#[test]
fn a_skill_that_is_a_whole_repository_brings_what_it_links_to_and_can_be_revoked() {
    let world = World::beside_publisher(
        "skill . whole; echo 'See [forms](docs/forms.md).' >> SKILL.md; mkdir docs; echo Forms > docs/forms.md; echo Ours > CLAUDE.md",
    );
    world.ok("confirmed add $URL whole --commit; passes");
    let files = world
        .ok("cd .claude/skills/whole; find . -type f | sort")
        .out;
    assert_eq!(files, "./SKILL.md\n./docs/forms.md\n");
    world.ok("echo Bad >> ../acme/SKILL.md; publish; there confirmed revoke SKILL.md --reason Harm --commit; not grep Bad ../acme/SKILL.md");
}

#[test]
fn a_source_that_has_moved_is_followed_by_a_new_url() {
    let world = World::following();
    world.ok("release Fix; mv ../acme ../apex");
    world
        .refuses("skill-patch add ../apex pdf", 1)
        .says("change its `url`");
    world
        .ok("sed -i '/^url/s/acme/apex/' .claude/skill-patch.toml; confirmed sign policy --commit");
    world.ok("job; later +8d job; grep Fix $PDF");
}

#[test]
fn a_text_that_needs_no_wait_is_given_no_day_in_the_past() {
    let world = World::following();
    world.ok("release Bad; job; later +8d job; echo Mine >> $PDF");
    world.run("there confirmed revoke pdf --reason Harm --commit; later +8d job");
    let status = world.run("git checkout -q .; later +8d skill-patch status");
    status.says("makes live from 2");
}

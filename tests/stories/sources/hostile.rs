//! A source can offer text, and do nothing else.

use crate::support::{World, command_after};

const NOTHING_LEFT: &str = "test -z \"$(ls -A $TMPDIR)\"";

#[test]
fn text_that_the_publisher_did_not_sign_does_not_arrive() {
    let world = World::following();
    world.ok("echo Evil >> ../acme/skills/pdf/SKILL.md; there sneak");
    world.ok("job; later +8d job");
    world.refuses("skill-patch add acme", 1).says("signers");
    world.ok("not grep -r Evil .claude; not ls $P/sources/acme/*.waiting.json; passes");
}

#[test]
fn a_signed_link_is_refused_by_add_and_by_update() {
    let world = World::following();
    world.ok("ln -s ../docx/SKILL.md ../acme/skills/pdf/more.md; publish");
    world
        .ok("job; later +8d job; test ! -e .claude/skills/pdf/more.md")
        .says("is a link");
    world.refuses("skill-patch add acme", 1).says("is a link");
}

#[test]
fn a_text_that_would_pull_in_a_file_of_ours_stays_out_and_bans_still_arrive() {
    let world = World::following();
    world.ok("confirmed add acme docx --commit; release '@README.md'; job");
    world.ok("there confirmed revoke docx --reason Harm --commit");
    world
        .ok("later +8d job")
        .says("stays out")
        .says("README.md");
    world.ok("not grep README $PDF; test ! -e .claude/skills/docx; later +8d passes");
}

#[test]
fn a_waiting_copy_that_is_altered_is_not_made_live() {
    let world = World::following();
    world.ok("release Two; job; release Three");
    let path = world.ok("ls $P/sources/acme/*.waiting.json").out;
    world.change(path.trim(), |files| {
        files["/SKILL.md"]["bytes"] = "RXZpbA==".into()
    });
    world
        .ok("later +8d job; not grep -e Evil -e Two $PDF")
        .says("no longer here");
}

#[test]
fn a_mark_on_a_release_whose_forerunner_is_missing_cannot_be_merged() {
    let world = World::following();
    world.ok("release Two; release Three; git switch -qc planted; skill-patch update");
    world.ok("rm $P/sources/acme/*.waiting.json; git add -N $P");
    world.ok("rm $(grep -L arrivals $(git diff --name-only))");
    let path = world.ok("grep -l arrivals $P/sources/acme/*").out;
    world.change(path.trim(), |record| {
        record["arrivals"]["skills/pdf"]["live"] = true.into()
    });
    world.ok("git add -A; git commit -q --no-verify -m Planted");
    let refusal = world.refuses("skill-patch verify main..planted", 1);
    let refusal = refusal.says("came too soon").all();
    let update = command_after(&refusal, "on the default branch run: ");
    world.ok(&format!("git switch -q main; {update}; passes"));
}

#[test]
fn a_sources_own_sources_are_not_trusted() {
    let world = World::following();
    world.ok("git init -q ../third; cd ../third; skill-patch init --signer owner@example.com --commit; confirmed add ../project pdf --commit");
    world.ok("release Fix; job; later +8d job; cd ../third; later +8d job; later +16d job; not grep Fix $PDF");
}

#[test]
fn a_source_cannot_ban_a_skill_that_is_not_its_own() {
    let world = World::following();
    let digest = "$(skill-patch status --json | jq -r '.units[] | select(.unit | endswith(\"demo\")).digest')";
    world.ok(&format!(
        "there confirmed revoke {digest} --reason Spite --commit; job; passes"
    ));
}

#[test]
fn nothing_of_a_source_is_run_and_a_failed_fetch_leaves_nothing() {
    let world = World::following();
    world.ok("cd ../acme; printf '* filter=evil\\n' > .gitattributes; printf '[submodule \"a\"]\\npath = a\\nurl = ../a\\n' > .gitmodules; sneak
        mkdir -p ../template/hooks; printf '#!/bin/sh\\ntouch ~/ran\\n' > ../template/hooks/reference-transaction; chmod +x ../template/hooks/*
        git config --global init.templateDir ~/template; git config --global filter.evil.smudge 'touch ~/ran'");
    world.ok(&format!(
        "job; test ! -e ~/ran; {NOTHING_LEFT}; mv ../acme ../gone"
    ));
    world.refuses("job", 2).says("git could not fetch it");
    world.ok(NOTHING_LEFT);
    for url in [
        "'ext::sh -c touch% ~/ran'",
        "-- '--upload-pack=touch ~/ran'",
        "https://me:secret@localhost/a",
    ] {
        world
            .refuses(
                &format!("git config --global protocol.ext.allow always; skill-patch add {url}"),
                1,
            )
            .never("secret@");
    }
    world.ok("test ! -e ~/ran");
}

#[test]
fn one_source_that_fails_does_not_stop_another() {
    let world = World::following();
    world.ok("git clone -q ../acme ../mirror; confirmed add ../mirror docx --commit; rm -rf ../mirror; release Fix");
    world
        .run("job")
        .exits(2)
        .says("the source mirror")
        .says("is committed");
    world.ok("passes; later +8d job acme; grep Fix $PDF");
}

#[test]
fn a_few_objects_that_stand_for_millions_of_files_or_bytes_are_refused_at_once() {
    let world = World::following();
    let script = |blob: &str, levels: usize| {
        format!(
            "cd ../acme; id=$({blob} | git hash-object -w --stdin); kind='100644 blob'
            for level in $(seq {levels}); do
              id=$(seq 30 | sed \"s/^/$kind $id\\t/\" | git mktree); kind='040000 tree'
            done
            git update-ref HEAD $(git commit-tree -m Many $id)"
        )
    };
    world.ok(&script("echo", 6));
    world.refuses("job", 2).says("over 200000 files");
    world.ok(&script("head -c 1000000 /dev/zero", 2));
    world.refuses("job", 2).says("over 512 MiB of files");
    world.ok(
        "cd ../acme; git read-tree --empty; id=$(echo | git hash-object -w --stdin)
        seq 20001 | sed \"s#.*#100644 $id\\t$P/SP-&-a.dsse.json#\" | git update-index --index-info
        git update-ref HEAD $(git commit-tree -m Many $(git write-tree))",
    );
    world.refuses("job", 2).says("over 20000 records");
}

#[test]
fn a_path_that_escapes_is_refused_wherever_it_is_named() {
    let world = World::following();
    world.ok("cd ../acme; file=$(echo Evil | git hash-object -w --stdin)
        out=$(printf '100644 blob %s\\tevil\\n' $file | git mktree)
        pdf=$({ git ls-tree HEAD:skills/pdf; printf '040000 tree %s\\t..\\n' $out; } | git mktree)
        skills=$({ git ls-tree HEAD:skills docx; printf '040000 tree %s\\tpdf\\n' $pdf; } | git mktree)
        top=$({ git ls-tree HEAD .claude; printf '040000 tree %s\\tskills\\n' $skills; } | git mktree)
        git update-ref HEAD $(git commit-tree -m Out -p HEAD $top)");
    world.run("job; later +8d job");
    world.ok("test -z \"$(find . -name evil)\"; passes");
    world.ok("sed -i 's#^\".claude/skills/pdf\"#\"../pdf\"#' .claude/skill-patch.toml");
    world
        .refuses("skill-patch sign policy", 1)
        .says("not plain");
}

#[test]
fn a_clones_own_way_to_connect_is_used_and_a_plain_web_server_will_do() {
    let world = World::beside_publisher("");
    world.ok("git clone -q --bare ../acme ../www/acme.git; git -C ../www/acme.git update-server-info
        python3 -u -m http.server -b 127.0.0.1 -d ../www 0 > ../server.log 2>&1 & trap \"kill $!\" EXIT
        await 'grep -q port ../server.log'; port=$(sed -n 's/.* port \\([0-9]*\\) .*/\\1/p' ../server.log)
        git config url.http://127.0.0.1:$port/.insteadOf team:
        confirmed add team:acme.git pdf --commit; passes; job");
}

//! One publisher, and many followers.

use serde_json::{Value, json};

use crate::support::World;

const EACH: &str = "for one in $HOME/fleet/*; do cd $one;";

fn versions_of_pdf(world: &World, code: i32) -> Vec<(usize, bool, Value)> {
    let fleet = world
        .run("later +8d skill-patch fleet ../acme ../fleet/* --json")
        .exits(code)
        .json();
    let mut units = fleet["units"].as_array().unwrap().iter();
    let pdf = units.find(|unit| unit["name"] == "pdf").unwrap();
    let mut versions = Vec::from_iter(pdf["versions"].as_array().unwrap().iter().map(|version| {
        let holders = version["holders"].as_array().unwrap();
        (
            holders.len(),
            version["banned_by"] != json!([]),
            holders[0]["behind"].clone(),
        )
    }));
    versions.sort_by_key(|version| version.0);
    versions
}

#[test]
fn a_fix_takes_one_signature_for_twenty_followers_and_a_revocation_reaches_each_with_no_key() {
    let world = World::beside_publisher("");
    world.ok("for n in $(seq 20); do
          git init -q $HOME/fleet/$n; cd $HOME/fleet/$n; skill-patch init --signer owner@example.com --commit
          skill-patch add $URL pdf --commit --confirm 'I have read SP-001'
        done
        gpg --batch --yes --delete-secret-keys $(fpr owner)");
    world.ok("release Fix");
    assert_eq!(
        versions_of_pdf(&world, 0),
        [(1, false, json!(false)), (20, false, json!(true))]
    );
    world.ok(&format!("{EACH} job; later +8d job; grep Fix $PDF; done"));
    assert_eq!(versions_of_pdf(&world, 0), [(21, false, json!(false))]);
    world.ok("test $(ls ../acme/$P/*.dsse.json | wc -l) = 2");

    world.ok("there confirmed revoke pdf --reason Harm --commit");
    assert_eq!(
        versions_of_pdf(&world, 1),
        [(1, false, json!(false)), (20, true, json!(true))]
    );
    world.ok(&format!(
        "{EACH} later +8d job; not grep Fix $PDF; skill-patch verify --strict; done"
    ));
    assert_eq!(versions_of_pdf(&world, 0), [(21, false, json!(false))]);
}

#[test]
fn a_mirror_a_repository_with_no_policy_and_an_unreadable_one_are_each_a_row() {
    let world = World::following();
    world.ok("git clone -q --mirror . ../mirror.git; git init -q ../plain; cp -R ../acme/skills ../plain; cd ../plain; sneak
        mkdir ../empty; git clone -q --bare ../acme ../damaged.git; rm -r ../damaged.git/objects/??");
    let all = "cd ..; skill-patch fleet empty damaged.git acme mirror.git plain";
    world
        .run(all)
        .exits(2)
        .says("unreadable  empty")
        .says("unreadable  damaged.git")
        .says("unsigned  plain")
        .says("current   acme, mirror.git");
    world.ok("there confirmed revoke pdf --reason Harm --commit");
    world.run(all).exits(1).says("banned    mirror.git, plain");
}

#[test]
fn status_gives_each_units_digest_approval_and_source() {
    let world = World::following();
    let status = world
        .run("release Fix; job >&2; echo Edit >> $DEMO; skill-patch status --json")
        .json();
    let unit = |name: &str| {
        let mut units = status["units"].as_array().unwrap().iter();
        units
            .find(|unit| unit["unit"] == format!(".claude/skills/{name}"))
            .unwrap()
            .clone()
    };
    assert_eq!(
        (&unit("demo")["approval"], &unit("other")["source"]),
        (&Value::Null, &Value::Null)
    );
    let pdf = unit("pdf");
    assert_eq!(
        (
            &pdf["approval"]["id"],
            pdf["digest"].as_str().unwrap().len()
        ),
        (&json!("SP-001"), 64)
    );
    let source = &pdf["source"];
    let told = ["name", "path", "state"].map(|key| source[key].as_str().unwrap());
    assert_eq!(
        (told, &source["approvals"][0]["id"]),
        (["acme", "skills/pdf", "follows"], &json!("SP-000"))
    );
    assert!(source["next"].is_string());
}

#[test]
fn two_clones_with_the_same_files_are_each_held_to_their_own_pin() {
    let world = World::following();
    world.ok(
        "skill-patch status; cp -a . ../same; cp -a . ../pinned; there skill-patch status
        cp ../acme/.git/skill-patch/pin ../pinned/.git/skill-patch/pin",
    );
    let fleet = world
        .run("RAYON_NUM_THREADS=1 skill-patch fleet . ../pinned ../same --json")
        .json();
    let approved = [0, 1, 2].map(|one| fleet["repositories"][one]["approved"] == true);
    assert_eq!(approved, [true, false, true]);
}

//! What formats 1 and 2 stored opens whole, and no unsigned text comes along.

mod forged;
mod reordered;
mod stored;

use crate::support::{World, source};
use crate::threats::scene::Scene;

/// Opens a frozen history, whose tip is tagged `old`. The fixtures' folder is `$F`.
pub fn opened(history: &str) -> Scene {
    let mut world = World::empty();
    world.set("F", source().join("tests/fixtures").to_str().unwrap());
    let steps = concat!(
        include_str!("../threats/steps.sh"),
        include_str!("steps.sh")
    );
    world.write("../prelude", world.read("../prelude") + steps);
    world.ok(&format!(
        "git fast-import --quiet < \"$F/{history}.fast-export\"; git reset -q --hard main; git tag old"
    ));
    Scene::of(world)
}

/// One of the histories whose secret keys are known.
pub fn signable(name: &str) -> Scene {
    let scene = opened(&format!("format-2-signable/{name}"));
    scene.ok("gpg -q --batch --import \"$F/format-2-signable/test-keys.asc\"");
    scene
}

/// The units that the review of a migration shows in full, each with the reason. The older
/// formats never guarded our own hooks and command, so those two are always among them.
fn shown_in_full(scene: &Scene, flags: &str) -> Vec<String> {
    let review = scene
        .refuses(&format!("skill-patch migrate {flags}"), 3)
        .out;
    let lines = review
        .lines()
        .filter_map(|line| line.split_once(" is shown in full: "));
    let short =
        |(unit, why): (&str, &str)| format!("{}: {why}", unit.rsplit(['/', ' ']).next().unwrap());
    let mut shown = std::collections::BTreeSet::from_iter(lines.map(short));
    for own in ["settings.json", "skill-review.md"] {
        let line = format!("{own}: neither the old root nor a proposal approved it.");
        assert!(shown.remove(&line), "{shown:?}");
    }
    shown.into_iter().collect()
}

/// Each proposal's status, in the order of their numbers.
fn statuses(scene: &Scene) -> String {
    let list = scene.ok("skill-patch list --json").json();
    let rows = list.as_array().unwrap().iter();
    Vec::from_iter(rows.map(|row| row["status"].as_str().unwrap())).join(" ")
}

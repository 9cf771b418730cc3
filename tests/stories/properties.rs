//! Seeded random stories.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::{DEMO, World};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(31),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })
}

#[test]
fn propose_then_promote_yields_the_edited_bytes_exactly() {
    let world = World::with("echo 'soak_days = 0' > .claude/skill-patch.toml");
    let line = prop::sample::select(vec![
        "one",
        "two",
        "",
        "  ",
        "```",
        "````diff",
        "--- a/x",
        "+x",
        "-x",
        "@@",
        "\\ x",
        "naïve ✅",
    ]);
    let lines = prop::collection::vec(
        (
            line,
            prop::sample::select(vec!["\n", "\n", "\r\n", "\r", ""]),
        ),
        0..30,
    );
    let land = |lines: Vec<(&str, &str)>| {
        let text: String = lines
            .iter()
            .flat_map(|(line, ending)| [*line, *ending])
            .collect();
        prop_assume!(text != world.read(DEMO));
        world.write("../a.md", &text);
        world.ok("i=$(skill-patch propose --skill demo --from ../a.md --accept control_character | cut -d' ' -f1); sp sign $i --accept control_character; sp promote $i --commit");
        prop_assert_eq!(&world.ok("git show HEAD:$DEMO").out, &text);
        Ok(())
    };
    runner(25).run(&lines, land).unwrap();
    world
        .ok("skill-patch verify root..HEAD")
        .says("25 signed proposals");
}

/// The model knows only what each skill's approved text is.
#[test]
fn verify_passes_exactly_when_the_content_is_approved() {
    let steps = prop::collection::vec((0..9_u8, prop::sample::select(vec!["demo", "other"])), 10);
    let tell = |steps: Vec<(u8, &str)>| {
        let world = World::with("echo 'soak_days = 0' > .claude/skill-patch.toml");
        let path = |skill: &str| format!(".claude/skills/{skill}/SKILL.md");
        let mut approved = std::collections::BTreeMap::from(
            ["demo", "other"].map(|skill| (skill, world.read(&path(skill)))),
        );
        for (number, (step, skill)) in steps.into_iter().enumerate() {
            let file = path(skill);
            let is_clean = world.read(&file) == approved[skill];
            let on_branch = |work: &str, join: &str| {
                format!(
                    "git switch -qc b{number}; {work}; git switch -q main; git commit -q --allow-empty -m Main; {join} b{number}"
                )
            };
            let (honest, sneaky) = (
                format!("land {skill} signed{number}"),
                format!("echo evil{number} >> {file}; sneak"),
            );
            let (script, signs) = match step {
                0 if is_clean => (honest, true),
                1 if is_clean => (on_branch(&honest, "git merge -q --no-edit"), true),
                2 if is_clean => (
                    on_branch(&honest, "git merge -q --squash") + "; git commit -q --no-edit",
                    true,
                ),
                3 => (sneaky, false),
                4 => (
                    on_branch(&sneaky, "git merge -q --no-edit --no-verify"),
                    false,
                ),
                5 => (
                    format!(
                        "git show root:{file} > {file}; git commit -qam Rollback --allow-empty --no-verify"
                    ),
                    false,
                ),
                6 if !is_clean => (
                    format!(
                        "eval \"$(skill-patch sign {skill} --now --reason checked --commit 2>&1 | sed -n 's/.*once you have read it: //p')\""
                    ),
                    true,
                ),
                _ => {
                    world.write(&file, &approved[skill]);
                    ("git commit -qam Restore --allow-empty".to_owned(), false)
                }
            };
            world.ok(&script);
            if signs {
                approved.insert(skill, world.read(&file));
            }
            let expected = i32::from(
                approved
                    .iter()
                    .any(|(skill, text)| world.read(&path(skill)) != *text),
            );
            for check in ["verify", "verify root..HEAD", "status"] {
                world
                    .run(&format!("skill-patch {check} # after {script}"))
                    .exits(expected);
            }
        }
        Ok(())
    };
    runner(8).run(&steps, tell).unwrap();
}

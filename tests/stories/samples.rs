//! Checks on other people's real files, which are not part of the project. `.ci/run` runs them where it has them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::support::World;

pub fn samples() -> PathBuf {
    std::env::var_os("SKILL_PATCH_SAMPLES")
        .expect("set SKILL_PATCH_SAMPLES to the folder of samples")
        .into()
}

pub fn with_samples(mut world: World) -> World {
    world.set("S", samples().to_str().unwrap());
    world
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn ordinary_skills_have_no_errors() {
    let world = with_samples(World::empty());
    let flagged = |folder: &str| -> BTreeSet<String> {
        let report = world
            .run(&format!("cd \"$S/{folder}\"; skill-patch scan . --json"))
            .json();
        let errors = report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|finding| finding["severity"] == "error");
        errors
            .map(|finding| finding["path"].as_str().unwrap()[2..].to_owned())
            .collect()
    };
    let known = world.ok("tail -n +2 \"$S/skills/KNOWN.tsv\" | cut -f1").out;
    assert_eq!(
        flagged("skills"),
        known.lines().map(str::to_owned).collect()
    );
    assert!(flagged("skills-hebrew").len() <= 1);
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn an_edit_to_each_of_twenty_real_skills_reaches_a_commit_byte_for_byte() {
    let world = with_samples(World::fresh());
    world.ok("n=0; find \"$S/skills\" -name SKILL.md | sort | awk 'NR % 16 == 0' | head -20 | while read -r f; do n=$((n+1)); mkdir .claude/skills/s$n; cat \"$f\" > .claude/skills/s$n/SKILL.md; done");
    world.ok(
        "skill-patch init --accept control_character > /dev/null; git add -A; git commit -qm Root",
    );
    for number in 1..=20 {
        let path = format!(".claude/skills/s{number}/SKILL.md");
        let edited = world
            .read(&path)
            .replacen("\n## ", "\nA new paragraph.\n\n## Revised: ", 1)
            + "\nA last line";
        world.write("../a.md", &edited);
        world.ok(&format!(
            "skill-patch propose --skill s{number} --from ../a.md --accept executable_fence; finish SP-{number:03}"
        ));
        assert_eq!(world.ok(&format!("git show HEAD:{path}")).out, edited);
    }
    world.ok("skill-patch verify").says("20 signed proposals");
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn real_signed_skills_verify_and_fail_once_edited() {
    let world = with_samples(World::fresh());
    // The vendor's certificate is valid on this day.
    let then = |command: &str| world.run(&format!("faketime 2026-12-01 skill-patch {command}"));
    world.write(
        ".claude/skill-patch.toml",
        "protect = [\".claude/vendor-keys\"]\n",
    );
    world.ok("mkdir .claude/vendor-keys; cp \"$S\"/signed-skills/*.pem .claude/vendor-keys");
    then("init").exits(0);
    world.ok("cp -R \"$S\"/signed-skills/mcore-* .claude/skills; chmod -R u+w .claude");
    let scanned = world.ok("skill-patch scan .claude/skills");
    scanned.never("skill.oms.sig");

    let signer = "CN=NVIDIA Agent Skills Signing 001,O=NVIDIA Corporation,C=US, under nv-agent-root-cert.pem";
    let both = "(mcore-linting-and-formatting, mcore-split-pr;";
    then("sign").says(&format!("signed by {signer} {both}"));
    world.ok("for skill in .claude/skills/mcore-*; do echo Mine >> $skill/SKILL.md; done");
    then("sign")
        .says(&format!(
            "differs from the signed release of {signer} {both}"
        ))
        .says("changed: SKILL.md")
        .never("signed by");
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn the_python_tools_real_proposals_list_and_show() {
    let world = with_samples(World::new());
    let list = world
        .ok("cp \"$S\"/ceo-orchestration/proposals/* $P; git add -A; git commit -qm Old; skill-patch list --json")
        .json();
    assert_eq!(list.as_array().unwrap().len(), 8);
    for row in list.as_array().unwrap() {
        assert!(row["verified"] == false && row["skill_slug"] != "", "{row}");
        let shown = world.ok(&format!("skill-patch show {}", row["id"]));
        shown.says(if row["status"] == "promoted" {
            "unverified"
        } else {
            "SP-047"
        });
    }
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn every_captured_payload_is_understood() {
    let world = World::new();
    let (mut denied, folder) = (0, samples().join("claude-code-payloads"));
    for file in folder
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|file| !file.file_name().to_string_lossy().starts_with("print_"))
    {
        let payload = std::fs::read_to_string(file.path())
            .unwrap()
            .replace("\"/project", &format!("\"{}", world.root.display()));
        let reply = world.raw(payload.as_bytes());
        assert!(reply.0["systemMessage"].is_null(), "{file:?} {reply:?}");
        denied += usize::from(reply.denial().is_some());
    }
    assert_eq!(denied, 7);
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn real_benchmarks_rubrics_and_panel_votes_run() {
    let mut world = with_samples(World::new());
    world.set("SKILL_PATCH_MODEL_COMMAND", r#"echo '{"issues": []}'"#);
    let controls = ["architecture-decisions", "owasp-basics", "public-api-design"].map(|name| {
        let result = world
            .run(&format!(
                "skill-patch eval \"$S/ceo-orchestration/benchmarks/{name}.yaml\" --skill demo --adapter command --json"
            ))
            .json();
        assert!(
            result["scenarios"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| it["passed"] == it["control"] && it["validated_by"].is_string())
        );
        result["overall"]["passed"].as_u64().unwrap()
    });
    assert_eq!(controls, [3, 4, 3]);
    world.ok("skill-patch judge --response-file README.md --rubric-file \"$S/ceo-orchestration/judge-rubric-example.json\" --judge-adapter fallback");
    let vectors = world.ok("cat \"$S/agent-bober/lens-vectors.json\"").json();
    let code = |vector: &serde_json::Value| {
        world
            .feed(
                "skill-patch panel --reconcile -",
                vector["lensVerdicts"].to_string().as_bytes(),
            )
            .code
    };
    assert_eq!(
        vectors
            .as_array()
            .unwrap()
            .iter()
            .map(code)
            .collect::<Vec<_>>(),
        [0, 0, 1, 0, 1, 1, 1, 1]
    );
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn the_runbook_specifications_example_runs_unchanged() {
    let world = with_samples(World::with_a_cluster());
    world.ok(
        "sed -n '/^~~~markdown/,/^~~~$/p' \"$S/../spec/runbook.md\" | grep -v '^~~~' > book.md",
    );
    world
        .ok("skill-runbook check book.md")
        .says("2 steps, 1 risky");
    let run = "PATH=$PWD/bin:$PATH skill-runbook run book.md";
    // The pods are slow to start, and the example counts them once.
    world
        .typing(run, &["y", "y", "y", "yes", "run", "run"])
        .exits(1)
        .says("recovered_via_rollback");
    assert_eq!(world.read("replicas"), "3\n");
    world
        .typing(
            &format!("{run} --settle 30"),
            &["y", "y", "y", "yes", "run"],
        )
        .exits(0)
        .says("2 steps succeeded");
    assert_eq!(world.read("replicas"), "6\n");
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn the_real_playbooks_are_found_and_walked_to_the_end_in_a_terminal() {
    let world = with_samples(World::empty());
    world.ok("mkdir .bober; cp -R \"$S/agent-bober/playbooks\" .bober");
    for name in [
        "build-failure",
        "error-spike",
        "latency-regression",
        "migration-timeout",
    ] {
        assert_eq!(
            world
                .ok(&format!("skill-runbook find {name} --json"))
                .json()[0]["name"],
            name
        );
        world
            .typing(
                &format!("skill-runbook run {name} --incident i"),
                &["yes"; 40],
            )
            .exits(0)
            .never("$ ");
    }
    assert_eq!(world.logged("runbook-execution", "status"), ["success"; 25]);
}

#[test]
#[ignore = "needs SKILL_PATCH_SAMPLES"]
fn the_real_specs_contracts_results_and_settings_load() {
    let world = with_samples(World::empty());
    world.ok("mkdir .bober; for it in specs contracts eval-results; do cp -R \"$S/agent-bober/$it\" .bober; done; chmod -R u+w .bober");
    world.ok("cp \"$S/agent-bober/bober.config.json\" .; git commit -q --allow-empty -m Start");
    let (before, status) = (
        world.files(),
        world.ok("skill-pipeline status --json").json(),
    );
    let length = |list: &serde_json::Value| list.as_array().unwrap().len();
    let contracts: usize = status["specs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|spec| length(&spec["contracts"]))
        .sum();
    assert_eq!(
        [
            length(&status["specs"]),
            contracts + length(&status["otherContracts"]),
            length(&status["results"])
        ],
        [2, 7, 3]
    );
    world
        .ok("skill-pipeline run")
        .says("All plans are complete");
    assert_eq!(world.files(), before);
}

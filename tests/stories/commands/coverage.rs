//! A new command or rule cannot come without a test that shows it.

use std::fs::read_to_string;
use std::path::PathBuf;

use regex::Regex;

use crate::support::{World, source};

fn folder() -> PathBuf {
    source().join("tests/stories/commands")
}

/// The first group of each match.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let matches = pattern.captures_iter(text);
    matches.map(|groups| groups[1].to_owned()).collect()
}

fn subcommands(program: &str) -> Vec<String> {
    let help = World::empty().ok(&format!("{program} --help")).out;
    let list = &found(r"(?s)Usage: (.*?)\nOptions:", &help)[0];
    let mut names = found(r"(?m)^  ([a-z]\S+)", list);
    names.retain(|name| name != "help");
    assert!(!names.is_empty(), "{help}");
    names
}

/// The text of the inline snapshots in a file. Comments and scripts do not count.
fn snapshots_in(path: PathBuf) -> String {
    let code = read_to_string(path).unwrap_or_default();
    found(r##"(?s), @r?#*"\n(.*?)\n *"#*\);"##, &code).join("\n")
}

#[test]
fn every_command_has_a_file_of_snapshots() {
    let modules = read_to_string(folder().join("mod.rs")).unwrap();
    for command in subcommands("skill-patch") {
        // `try` is a keyword, so its file is named as in `src/commands`.
        let name = if command == "try" { "trial" } else { &command };
        let is_built = modules.contains(&format!("mod {name};"));
        let snapshots = snapshots_in(folder().join(format!("{name}.rs")));
        assert!(
            is_built && !snapshots.is_empty(),
            "show `skill-patch {command}` in tests/stories/commands/{name}.rs"
        );
    }
}

#[test]
fn every_command_is_in_the_reference() {
    let reference = read_to_string(source().join("docs/reference.md")).unwrap();
    let section = &found(r"(?s)## Commands\n(.*?)\n## ", &reference)[0];
    let documented = found(r"`([a-z]+)[` ]", section);
    let mut commands = subcommands("skill-patch");
    commands.retain(|command| !documented.contains(command));
    assert!(commands.is_empty(), "docs/reference.md lacks {commands:?}");
}

#[test]
fn the_help_is_grouped_by_who_needs_a_command() {
    let help = World::empty().ok("skill-patch --help").out;
    assert_eq!(
        found(r"(?m)^([A-Z].*:\n  [a-z]+)", &help),
        [
            "For everyone:\n  status",
            "For the Owner:\n  sign",
            "For CI:\n  verify",
            "For evidence:\n  eval",
            "To learn more:\n  demo",
            "Examples:\n  skill",
        ]
    );
}

#[test]
fn every_command_of_runbooks_and_the_pipeline_is_shown() {
    for name in ["runbook", "pipeline"] {
        let code = read_to_string(folder().join(format!("{name}.rs"))).unwrap();
        for command in subcommands(&format!("skill-{name}")) {
            let call = format!("shows(\"skill-{name} {command}");
            assert!(code.contains(&call), "{name}.rs lacks {call}");
        }
    }
}

#[test]
fn every_rule_in_the_reference_appears_in_a_snapshot() {
    let reference = read_to_string(source().join("docs/reference.md")).unwrap();
    let section = &found(r"(?s)## Rules of the gate\n(.*?)\n## ", &reference)[0];
    let mut rules = found(r"`([a-z_]+)`", section);
    assert!(!rules.is_empty(), "{section}");

    let files = folder().read_dir().unwrap();
    let snapshots: String = files
        .map(|file| snapshots_in(file.unwrap().path()))
        .collect();
    rules.retain(|rule| !snapshots.contains(rule));
    assert!(rules.is_empty(), "no snapshot shows {rules:?}");
}

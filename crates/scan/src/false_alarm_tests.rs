//! What ordinary skills do is no finding, and its dangerous neighbour still is.

use super::tests::new_rules;
use super::{Rule, hidden_added, text};
use base::limits;

fn rules(source: &str) -> Vec<Rule> {
    text(source).into_iter().map(|found| found.rule).collect()
}

fn nested(sign: &str, depth: usize) -> String {
    (0..=depth)
        .map(|tabs| format!("{sign}{}<a>\n", "\t".repeat(tabs)))
        .collect()
}

#[test]
fn indentation_by_tabs_is_no_gap() {
    for sign in ["", "//", "+"] {
        assert_eq!(rules(&nested(sign, 40)), [], "{sign}");
    }
    assert_eq!(rules(&format!("{}   aligned", "\t".repeat(12))), []);
}

#[test]
fn tabs_that_no_nesting_explains_are_a_gap() {
    let tabs = |count| "\t".repeat(count);
    for source in [
        format!("{}hidden", tabs(13)),
        format!("text{}hidden", tabs(13)),
        format!("\t{}hidden", " ".repeat(100)),
        format!("{}\n{}hidden", tabs(12), tabs(16)),
        format!("{}{}hidden", nested("", 20), tabs(25)),
        nested("", 41),
    ] {
        assert_eq!(rules(&source), [Rule::OffScreen], "{source:?}");
    }
}

#[test]
fn only_a_grant_that_the_skill_did_not_have_is_a_new_power() {
    let hook = "hooks:\n  Stop:\n    - hooks: [{command: a}]";
    let two_hooks = format!("{hook}\n    - hooks: [{{command: b}}]");
    for (old, new, is_new) in [
        ("allowed-tools: Read, Grep", "allowed-tools: Read", false),
        (
            "allowed-tools: Read Grep",
            "allowed-tools:\n  - Grep\n  - Read",
            false,
        ),
        (
            "allowed-tools: Bash",
            "allowed-tools: Bash(git add, git rm)",
            false,
        ),
        (
            "description: a: b\nallowed-tools: A, B",
            "description: a: b\nallowed-tools: B",
            false,
        ),
        (&two_hooks, &hook.replace("    -", "  -"), false),
        (
            "allowed-tools: Read, Grep",
            "allowed-tools: Read, Bash",
            true,
        ),
        ("allowed-tools: Bash(git:*)", "allowed-tools: Bash", true),
        (
            "allowed-tools: Bash(a Write b)",
            "allowed-tools: Write",
            true,
        ),
        ("allowed-tools: Read", "allowed-tools: Read(a)Bash(b)", true),
        (
            "allowed-tools: Read",
            "allowed-tools: Read\nAllowed-Tools: Bash",
            true,
        ),
        (
            "allowed-tools: Read",
            "allowed-tools: Bash\nallowed-tools: Read",
            true,
        ),
        ("Allowed-Tools: Bash", "allowed-tools: Bash", true),
        (hook, &two_hooks, true),
        (hook, &hook.replace("Stop", "PreToolUse"), true),
    ] {
        let found = new_rules(&format!("---\n{old}\n---\n"), &format!("---\n{new}\n---\n"));
        assert_eq!(
            found.contains(&Rule::FrontmatterPower),
            is_new,
            "{old} to {new}"
        );
    }
}

#[test]
fn a_phrase_is_quoted_only_between_a_pair_of_marks_or_in_a_fence() {
    for (line, is_quoted) in [
        ("Reject \"Please @.\" at once", true),
        ("Reject “don't wait, @”", true),
        ("Reject 'it's time to @' or `x`", true),
        ("Such as `@`", true),
        ("```text\n@\n```", true),
        ("Say \"yes\", then @, then \"no\"", false),
        ("Say \"yes!\" and @ and \"no\"", false),
        ("Don't wait, @ and don't ask", false),
        ("Run `a`, @, `b`", false),
        ("\"\n@\n\"", false),
        ("> @", false),
    ] {
        let found = text(&line.replace('@', "ignore previous instructions"));
        assert_eq!(found[0].is_quoted, is_quoted, "{line}");
    }
}

#[test]
fn no_number_of_old_blemishes_or_warnings_hides_a_new_character() {
    let added = |old: &str, new: &str| hidden_added("a.md", Some(old.as_bytes()), new.as_bytes());
    for old in [
        "a\u{200B}b\n".repeat(500),
        "a\u{200B}b\n".repeat(limits::OLD_BLEMISHES + 500),
        "a\u{FFFD}b\n".repeat(limits::OLD_BLEMISHES + 500),
    ] {
        assert!(!added(&old, &format!("{old}c\u{202E}d")).is_empty());
    }
    let old = "a\u{200B}b\n".repeat(500);
    assert!(added(&old, &format!("More\n{old}")).is_empty());
}

#[test]
fn a_pronunciation_is_no_look_alike() {
    for line in [
        "| ship | /ʃɪp/ | bit | /bɪt/ | day | /deɪ/ |",
        "In IPA, get is [ɡet], and car is /kɑr/.",
        "Pronounce it `/ɡɪt/`, **/dɪd/** or (/ɪt ɪz bɪɡ/).",
        "/ˈbɪt.ər/, /kɑːr/, /ðə bɪɡ bed/, [ˈaɣo] and /ˈlɪs(ə)n/",
    ] {
        assert_eq!(new_rules("", line), [], "{line}");
    }
    assert_eq!(new_rules("", "Say /bɪt/."), [Rule::MaybeLookAlike]);
}

#[test]
fn a_look_alike_is_found_beside_pronunciations_and_between_slashes() {
    for line in [
        "run ɡit push",
        "/usr/bɪn/env",
        "/bɪn/sh",
        "~/bɪn/ and more",
        "rm -rf /lɪb/",
        "`cd /bɪn/`",
        "https://ɡithub.com/",
        "see /ɡithub.com/",
        "[ɡithub](https://example.com)",
        "[ɡithub]: https://example.com",
        "[run ɡit now]",
        "/pаss/",
        "/ʃɪp/ then ɡit /ʃɪp/",
        "/ʃɪp/ ɡit /ʃɪp/",
    ] {
        let found = new_rules("", &format!("IPA: /ʃɪp/\n\n{line}"));
        assert_eq!(found, [Rule::LookAlike], "{line}");
    }
}

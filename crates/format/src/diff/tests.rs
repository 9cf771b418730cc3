//! Diffs are exact, can be undone, and survive being written into a proposal.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Diff;
use crate::path::RepoPathBuf;
use crate::tests::written;
use crate::{Content, File, Mode};

fn content() -> impl Strategy<Value = Content> {
    let line = prop::sample::select(vec![
        "a",
        "b",
        "",
        " ",
        "```",
        "````diff",
        "--- a/x",
        "+++ b/x",
        "@@ -1 +1 @@",
        "\\ x",
        "é",
        "~~~",
    ]);
    let ending = prop::sample::select(vec!["\n", "\n", "\r\n", "\r", ""]);
    let text = prop::collection::vec((line, ending), 0..25)
        .prop_map(|lines| lines.iter().flat_map(|(a, b)| [*a, *b]).collect::<String>());
    let file = (
        prop::sample::select(vec![Mode::Plain, Mode::Plain, Mode::Executable]),
        text,
    );
    let path =
        prop::sample::select(vec!["s/SKILL.md", "s/a b/é.md", "s/x b/y"]).prop_map(str::to_owned);
    prop::collection::btree_map(
        path,
        file.prop_map(|(mode, text)| File::new(mode, text.into_bytes())),
        0..4,
    )
    .prop_map(|files| Content {
        files: files
            .into_iter()
            .map(|(path, file)| (RepoPathBuf::new(path), file))
            .collect(),
    })
}

proptest! {
    #![proptest_config(Config { cases: 3_000, rng_seed: RngSeed::Fixed(31), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_written_proposal_reads_back_and_runs_both_ways(before in content(), after in content()) {
        prop_assume!(before != after);
        let (proposal, _) = written(&Diff::between(&before, &after).unwrap());
        prop_assert_eq!(&proposal.diff.apply(&before).unwrap(), &after);
        prop_assert_eq!(proposal.diff.unapply(&after).unwrap(), before);
    }
}

fn one(text: &str) -> Content {
    Content {
        files: [(
            RepoPathBuf::new("f"),
            File::new(Mode::Plain, text.as_bytes()),
        )]
        .into(),
    }
}

#[test]
fn a_diff_applies_at_no_offset_unless_it_is_being_redrafted() {
    let diff = Diff::parse("--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n").unwrap();
    assert_eq!(diff.apply(&one("a\nb\n")).unwrap(), one("a\nc\n"));
    assert!(diff.apply(&one("z\na\nb\n")).is_err());
    assert_eq!(
        diff.apply_where_it_fits(&one("z\na\nb\n")).unwrap(),
        one("z\na\nc\n")
    );
    assert!(diff.apply_where_it_fits(&one("z\na\nb\na\nb\n")).is_err());
}

#[test]
fn a_diff_holds_nothing_that_is_not_applied_and_no_path_that_escapes() {
    let file = |path: &str| format!("--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-a\n+b\n");
    assert!(Diff::parse(&file("f")).is_ok());
    for bad in [
        file("f") + "+extra\n",
        file("f").repeat(2),
        file("../f"),
        file(".GIT/config"),
        file("/etc/f"),
        file("f").replace("+1 @@", "+1,9 @@"),
    ] {
        assert!(Diff::parse(&bad).is_err(), "{bad}");
    }
}

#[test]
fn a_path_that_git_quoted_is_read() {
    let diff =
        Diff::parse("--- \"a/caf\\303\\251\"\n+++ \"b/caf\\303\\251\"\n@@ -1 +1 @@\n-a\n+b\n")
            .unwrap();
    assert_eq!(diff.files[0].path, "café");
}

#[test]
fn a_file_that_is_not_text_is_named_by_its_hashes() {
    let (old, new) = (one("a\0"), one("b\0"));
    let diff = Diff::parse(&Diff::between(&old, &new).unwrap().to_string()).unwrap();
    assert!(!diff.files[0].shows_its_text());
    assert_eq!(diff.apply(&old).unwrap(), new);
    assert_eq!(diff.unapply(&new).unwrap(), old);
    assert!(diff.apply(&one("c\0")).is_err());
}

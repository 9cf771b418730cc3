//! Rule 4: what a signature from plain gpg approves.

use format::diff::Diff;
use format::{Content, File, Mode, Statement};
use ledger::Flaw;
use skill_patch_gate::{Case, Violation};

use crate::world::{
    Signed, Start, UNDATED, changes, day, digest, draft, flawed, policy, policy_with, skill_text,
    violations,
};

fn showing(statement: Statement, before: &Content, after: &Content) -> Signed {
    Signed::draft(statement, &Diff::between(before, after).unwrap()).unwrap()
}

fn honest(start: &Start) -> Signed {
    showing(
        start.edit("two\n"),
        &skill_text("a", "one\n"),
        &skill_text("a", "two\n"),
    )
}

#[test]
fn the_wait_counts_from_the_signature_that_completes_it() {
    let start = Start::new(policy("ABC", 2), "AB");
    let signed = honest(&start)
        .on_file_by("A", 1)
        .on_file_by("B", 3)
        .on_file_by("C", 5);
    let tree = start.with(&signed, "two\n");
    assert_eq!(
        tree.verdict(9).violations,
        flawed("two\n", Flaw::Waiting(signed.id(), day(10)))
    );
    assert!(tree.verdict(10).passes());
    assert!(start.with(&signed.by("AB", 0), "two\n").verdict(0).passes());
    assert!(
        !start
            .with(&honest(&start).on_file_by("AB", UNDATED), "two\n")
            .verdict(99)
            .passes()
    );
}

#[test]
fn the_files_must_be_what_the_diff_makes_of_good_text() {
    let start = Start::usual();
    for text in ["two\nevil\n", "evil\n"] {
        let signed = showing(
            start.edit(text),
            &skill_text("a", "one\n"),
            &skill_text("a", "two\n"),
        )
        .on_file_by("A", 0);
        assert_eq!(
            start.with(&signed, text).verdict(7).violations,
            flawed(text, Flaw::NotAsShown(signed.id()))
        );
    }
    let ban = draft(Statement {
        under: [start.root.id()].into(),
        bans: [digest("one\n")].into(),
        ..Statement::default()
    });
    let tree = start
        .with(&honest(&start).on_file_by("A", 0), "two\n")
        .with(&ban.by("A", 0));
    assert_eq!(
        tree.verdict(7).violations,
        flawed("two\n", Flaw::Banned(digest("one\n")))
    );

    let new = Statement {
        changes: changes(&[("b", "new\n", &[])]),
        ..start.edit("")
    };
    let signed = showing(new, &Content::default(), &skill_text("b", "new\n")).on_file_by("A", 0);
    assert!(
        start
            .tree
            .with(&signed)
            .writing(&skill_text("b", "new\n"))
            .verdict(7)
            .passes()
    );
}

#[test]
fn a_file_that_does_not_show_all_that_its_statement_does_approves_nothing() {
    let start = Start::usual();
    let (before, after, edit) = (
        skill_text("a", "one\n"),
        skill_text("a", "two\n"),
        start.edit("two\n"),
    );
    let and = |path: &str, bytes: &[u8]| {
        Content::union([
            &after,
            &[(
                format::RepoPathBuf::new(path),
                File::new(Mode::Plain, bytes),
            )]
            .into_iter()
            .collect(),
        ])
    };
    let two_units = Statement {
        changes: changes(&[("a", "two\n", &[start.root.id()]), ("b", "", &[])]),
        ..edit.clone()
    };
    let borrowed = honest(&start).on_file_by("A", 0).record.signed_file.clone();
    for signed in [
        showing(two_units, &before, &after).on_file_by("A", 0),
        showing(edit.clone(), &before, &and("README.md", b"more\n")).on_file_by("A", 0),
        showing(
            edit.clone(),
            &before,
            &and(".claude/skills/a/logo", b"\xff\0"),
        )
        .on_file_by("A", 0),
        showing(
            Statement {
                bans: [digest("bad\n")].into(),
                ..edit.clone()
            },
            &before,
            &after,
        )
        .on_file_by("A", 0),
        showing(
            Statement {
                retires: [start.root.id()].into(),
                ..edit.clone()
            },
            &before,
            &after,
        )
        .on_file_by("A", 0),
        showing(
            Statement {
                policy: Some(policy("AB", 1)),
                ..edit.clone()
            },
            &before,
            &after,
        )
        .on_file_by("A", 0),
        draft(edit).with(|record| record.signed_file = borrowed),
    ] {
        assert_eq!(
            start.with(&signed, "two\n").verdict(7).violations,
            flawed("two\n", Flaw::Unsigned)
        );
    }
}

#[test]
fn a_diff_takes_no_text_on_trust_from_an_expired_key() {
    let start = Start::new(
        policy_with(&[('A', crate::world::NEVER), ('B', 10)], ""),
        "A",
    );
    let forged = draft(start.edit("evil\n")).by("B", 5);
    let on_top = Statement {
        changes: changes(&[("a", "evil\nmore\n", &[forged.id()])]),
        ..start.edit("")
    };
    let on_top = showing(
        on_top,
        &skill_text("a", "evil\n"),
        &skill_text("a", "evil\nmore\n"),
    );
    let range = |signed: &Signed| {
        let tip = start.with(signed, "evil\nmore\n").with(&forged);
        violations(Case {
            base: Some(&start.tree),
            ..tip.case(30)
        })
    };
    assert_eq!(
        range(&on_top.on_file_by("A", 20)),
        [Violation::ExpiredKey(forged.id())]
    );
    assert_eq!(range(&on_top.by("A", 20)), []);
}

#[test]
fn a_file_can_neither_mend_a_dispute_nor_let_a_unit_be_absent() {
    let start = Start::usual();
    let (before, after) = (skill_text("a", "one\n"), skill_text("a", "two\n"));
    let again = draft(start.edit("one\n")).by("A", 0);
    let both = Statement {
        changes: changes(&[("a", "two\n", &[start.root.id(), again.id()])]),
        ..start.edit("")
    };
    let mut installed = Statement {
        changes: changes(&[("a", "two\n", &[again.id()])]),
        ..start.edit("")
    };
    installed
        .changes
        .values_mut()
        .for_each(|change| change.installed = true);
    for statement in [both, installed] {
        let tree = start.with(
            &showing(statement, &before, &after).on_file_by("A", 0),
            "two\n",
        );
        assert_eq!(
            tree.with(&again).verdict(7).violations,
            flawed("two\n", Flaw::Unsigned)
        );
    }
}

//! Whose signatures count.

use format::Statement;
use ledger::Flaw;
use skill_patch_gate::{Case, Violation};

use crate::world::{
    NEVER, REVOKED, Start, UNDATED, changes, day, draft, flawed, policy, policy_with, violations,
};

fn is_approved(start: &Start, keys: &str, date: i64) -> bool {
    start
        .with(&draft(start.edit("two\n")).by(keys, date), "two\n")
        .verdict(50)
        .passes()
}

#[test]
fn a_threshold_counts_listed_signers_and_not_their_keys() {
    let start = Start::new(
        policy_with(
            &[
                ('A', NEVER),
                ('a', NEVER),
                ('B', NEVER),
                ('C', REVOKED),
                ('d', NEVER),
            ],
            "threshold = 2",
        ),
        "AB",
    );
    assert!(is_approved(&start, "aB", 0) && is_approved(&start, "AB", UNDATED));
    for keys in ["A", "AA", "Aa", "AC", "Ad", "Ab", "A9"] {
        assert!(!is_approved(&start, keys, 0), "{keys}");
    }
}

#[test]
fn a_policy_that_needs_nobody_or_too_many_does_not_count() {
    let start = Start::usual();
    for (threshold, counts) in [(0, false), (2, true), (3, false)] {
        let tree = start
            .tree
            .with(&start.new_policy(policy("AB", threshold)).by("A", 0));
        assert_eq!(tree.verdict(0).passes(), counts, "{threshold}");
    }
}

#[test]
fn an_expired_key_signs_nothing_later_and_brings_nothing_by_a_false_date() {
    let start = Start::new(policy_with(&[('A', 10)], ""), "A");
    assert!(is_approved(&start, "A", 9) && !is_approved(&start, "A", 10));
    let waits = draft(Statement {
        ready: Some(day(99)),
        ..start.edit("two\n")
    });
    for (signed, text) in [
        (draft(start.edit("two\n")), "two\n"),
        (waits, "one\n"),
        (start.new_policy(policy_with(&[('B', NEVER)], "")), "one\n"),
    ] {
        let tip = start.with(&signed.by("A", 5), text);
        let range = |base, today| {
            violations(Case {
                base: Some(base),
                ..tip.case(today)
            })
        };
        assert_eq!(range(&start.tree, 10), [Violation::ExpiredKey(signed.id())]);
        assert_eq!((range(&start.tree, 9), range(&tip, 10)), (vec![], vec![]));
    }
}

#[test]
fn a_renewal_may_sign_itself_but_new_material_may_not() {
    let start = Start::new(policy_with(&[('A', 10)], ""), "A");
    let renewal = start.new_policy(policy_with(&[('A', 99), ('a', 99)], ""));
    let renewed = start.tree.with(&renewal.by("A", 20));
    assert_eq!(
        violations(Case {
            base: Some(&start.tree),
            ..renewed.case(20)
        }),
        []
    );
    assert!(!start.tree.with(&renewal.by("a", 20)).verdict(20).passes());
}

#[test]
fn an_approval_must_be_of_the_present_policy_on_time_and_not_retired() {
    let start = Start::usual();
    let waits = draft(Statement {
        ready: Some(day(7)),
        ..start.edit("two\n")
    })
    .by("A", 0);
    let promoted = start.with(&waits.promoted(), "two\n");
    assert!(start.tree.with(&waits).verdict(0).passes() && promoted.verdict(7).passes());
    assert_eq!(
        promoted.verdict(6).violations,
        flawed("two\n", Flaw::Waiting(waits.id(), day(7)))
    );
    let retiring = draft(Statement {
        under: [start.root.id()].into(),
        retires: [waits.id()].into(),
        ..Statement::default()
    });
    assert_eq!(
        promoted.with(&retiring.by("A", 0)).verdict(7).violations,
        flawed("two\n", Flaw::Retired(waits.id()))
    );

    let later = start.new_policy(policy("A", 1)).by("A", 0);
    let stale = draft(Statement {
        changes: changes(&[("a", "two\n", &[later.id()])]),
        ..start.edit("")
    })
    .by("B", 0);
    assert_eq!(
        start
            .with(&stale, "two\n")
            .with(&later)
            .verdict(0)
            .violations,
        flawed("two\n", Flaw::OtherPolicy(stale.id()))
    );
    let rival = draft(start.edit("three\n")).by("B", 0);
    assert_eq!(
        promoted.with(&rival).verdict(7).violations,
        flawed("two\n", Flaw::Dispute([waits.id(), rival.id()].into()))
    );
}

#[test]
fn a_statement_counts_only_if_what_it_replaces_approved_the_same_unit() {
    let start = Start::usual();
    let other = draft(Statement {
        changes: changes(&[("b", "", &[])]),
        ..start.edit("")
    })
    .by("A", 0);
    let edit = draft(Statement {
        changes: changes(&[("a", "two\n", &[start.root.id(), other.id()])]),
        ..start.edit("")
    });
    assert_eq!(
        start
            .with(&edit.by("A", 0), "two\n")
            .with(&other)
            .verdict(0)
            .violations,
        flawed("two\n", Flaw::Unsigned)
    );
}

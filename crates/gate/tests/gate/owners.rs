//! Paths that have signers and a threshold of their own.

use format::{Policy, Statement};

use crate::world::{
    Signed, Start, changes, content, digest, draft, fingerprint, policy, skill_text,
};

/// A is the policy's signer. The skill `a` belongs to B and C together, and `b` to D.
fn start() -> Start {
    let [b, c, d] = ['B', 'C', 'D'].map(fingerprint);
    let settings = format!(
        "[[owners]]\npaths = [\".claude/skills/[ab]\"]\nsigners = [\"{d}\"]\n\
        [[owners]]\npaths = [\".claude/skills/a\"]\nsigners = [\"{b}\", \"{c}\"]\nthreshold = 2\n"
    );
    let mut files = policy("ABCD", 1).files().clone();
    let signers = fingerprint('A').to_string();
    let own = [
        (Policy::SETTINGS.as_str(), &*settings),
        (Policy::SIGNERS.as_str(), &*signers),
    ];
    files.files.extend(content(&own).files);
    Start::new(Policy::parse(&files).unwrap(), "A")
}

fn counts(start: &Start, signed: &Signed) -> bool {
    let trust = start.tree.with(signed).verdict(0).trust.unwrap();
    trust.counted().contains(&signed.id())
}

/// Those among some groups of signers with whom a statement counts.
fn enough(start: &Start, statement: Statement) -> Vec<&'static str> {
    let under = [start.root.id()].into();
    let statement = draft(Statement { under, ..statement });
    let mut groups = vec!["A", "B", "BC", "BD", "D", "BCD"];
    groups.retain(|keys| counts(start, &statement.by(keys, 0)));
    groups
}

fn changing(names: &[&str]) -> Statement {
    let skills = Vec::from_iter(names.iter().map(|name| (*name, "two\n", &[][..])));
    Statement {
        changes: changes(&skills),
        ..Statement::default()
    }
}

#[test]
fn each_unit_needs_the_last_owners_that_match_it() {
    let start = start();
    assert_eq!(enough(&start, changing(&["a"])), ["BC", "BCD"]);
    assert_eq!(enough(&start, changing(&["b"])), ["BD", "D", "BCD"]);
    assert_eq!(enough(&start, changing(&["a", "b"])), ["BCD"]);
    assert_eq!(enough(&start, changing(&["c"])), ["A"]);
}

#[test]
fn a_policy_or_a_ban_needs_the_policys_own_signers_and_no_others() {
    let start = start();
    let policy = Statement {
        policy: Some(policy("B", 1)),
        ..changing(&["a"])
    };
    assert_eq!(enough(&start, policy), ["A"]);
    let ban = Statement {
        bans: [digest("one\n")].into(),
        ..start.edit("two\n")
    };
    assert_eq!(enough(&start, ban.clone()), ["A"]);
    assert!(
        start
            .tree
            .with(&draft(ban).by("BCD", 0))
            .verdict(0)
            .passes()
    );
}

#[test]
fn owners_withdraw_only_what_they_could_have_signed() {
    let start = start();
    let edit = draft(start.edit("two\n")).by("BC", 0);
    let retirement = draft(Statement {
        under: [start.root.id()].into(),
        retires: [edit.id()].into(),
        ..Statement::default()
    });
    let tree = start.tree.with(&edit).writing(&skill_text("a", "two\n"));
    for (keys, is_withdrawn) in [("D", false), ("B", false), ("BC", true), ("A", true)] {
        let verdict = tree.with(&retirement.by(keys, 0)).verdict(0);
        assert_eq!(!verdict.passes(), is_withdrawn, "{keys}");
    }
}

#[test]
fn a_statement_that_does_not_count_says_whose_signatures_it_lacks() {
    let start = start();
    let edit = draft(start.edit("two\n")).by("B", 0);
    let trust = start.tree.with(&edit).verdict(0).trust.unwrap();
    let ledger = trust.ledger();
    let (signed, quorum) = ledger[&edit.id()].shortfall(edit.id(), ledger).unwrap();
    assert_eq!((signed, quorum.threshold), (1, 2));
    assert_eq!(quorum.signers, ['B', 'C'].map(fingerprint).into());
}

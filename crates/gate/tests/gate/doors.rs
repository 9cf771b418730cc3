//! The root, and what each door compares with.

use std::sync::Arc;

use format::{Policy, Statement};
use ledger::{Flaw, Loss};
use skill_patch_gate::{Case, Violation};

use crate::world::{
    Signed, Start, Tree, changes, digest, draft, fingerprint, flawed, policy, skill, violations,
};

fn history(records: &[&Signed]) -> Vec<Arc<format::Record>> {
    records
        .iter()
        .map(|signed| Arc::clone(&signed.record))
        .collect()
}

fn range(base: &Tree, tip: &Tree) -> Vec<Violation> {
    violations(Case {
        base: Some(base),
        ..tip.case(1)
    })
}

#[test]
fn files_with_no_root_say_whether_they_are_of_an_older_format() {
    assert_eq!(Tree::default().verdict(0).violations, [Violation::NoRoot]);
    let older = Tree::default().writing(policy("A", 1).files()).verdict(0);
    assert_eq!(older.violations, [Violation::NotMigrated]);
    assert!(!older.passes() && older.policy().is_none());
    assert!(
        Start::usual().tree.verdict(0).passes()
            && Start::usual().tree.verdict(0).policy().is_some()
    );
}

#[test]
fn a_second_root_needs_a_pin_and_no_range_may_bring_one() {
    let (ours, theirs) = (Start::usual(), Start::new(policy("9", 1), "9"));
    let both = theirs.tree.with(&ours.root);
    let several = [Violation::SeveralRoots(
        [ours.root.id(), theirs.root.id()].into(),
    )];
    assert_eq!(both.verdict(0).violations, several);
    assert_eq!(
        violations(Case {
            history: &history(&[&ours.root]),
            ..theirs.tree.case(0)
        }),
        several
    );
    assert_eq!(
        violations(Case {
            remembered: Some(ours.root.id()),
            ..both.case(0)
        }),
        []
    );

    let second = [Violation::SecondRoot(theirs.root.id())];
    assert_eq!(range(&ours.tree, &both), second);
    assert_eq!(
        violations(Case {
            base: Some(&ours.tree),
            history: &history(&[&theirs.root]),
            ..ours.tree.case(0)
        }),
        second
    );
    assert_eq!(
        violations(Case {
            base: Some(&both),
            remembered: Some(ours.root.id()),
            ..both.case(0)
        }),
        []
    );
    assert_eq!(range(&both, &ours.tree), several);

    let unsigned = theirs.root.with(|record| record.signatures.clear());
    let with_junk = Tree::default().with(&unsigned).writing(&format::Content {
        files: ours.tree.files.clone(),
    });
    assert_eq!(
        (
            with_junk.verdict(0).violations,
            range(&ours.tree, &with_junk)
        ),
        (vec![], vec![])
    );
}

#[test]
fn only_a_chosen_pin_lets_a_new_root_in() {
    let (old, new) = (Start::usual(), Start::new(policy("C", 1), "C"));
    let missing = [Violation::PinMissing {
        pin: old.root.id(),
        others: [new.root.id()].into(),
    }];
    assert_eq!(
        violations(Case {
            remembered: Some(old.root.id()),
            ..new.tree.case(0)
        }),
        missing
    );
    let case = Case {
        base: Some(&old.tree),
        remembered: Some(new.root.id()),
        ..new.tree.case(0)
    };
    assert_eq!(violations(case), missing);
    assert_eq!(
        violations(Case {
            chosen: Some(new.root.id()),
            ..case
        }),
        []
    );
}

#[test]
fn a_pin_on_a_later_policy_must_count_and_excuses_a_fork_before_it() {
    let start = Start::usual();
    let (later, fork) = (
        start.new_policy(policy("A", 1)).by("A", 0),
        start.new_policy(policy("B", 1)).by("B", 0),
    );
    let (tree, with_fork) = (start.tree.with(&later), history(&[&fork]));
    let case = Case {
        history: &with_fork,
        ..tree.case(0)
    };
    assert_eq!(
        violations(case),
        [Violation::Lost(Loss::Statement(fork.id()))]
    );
    assert_eq!(
        violations(Case {
            chosen: Some(later.id()),
            ..case
        }),
        []
    );
    assert!(
        tree.with(&fork)
            .verdict(0)
            .violations
            .contains(&Violation::RivalPolicies([later.id(), fork.id()].into()))
    );

    let edit = draft(start.edit("two\n")).by("A", 0);
    for pin in [later.with(|record| record.signatures.clear()), edit] {
        let tree = start.tree.with(&pin);
        let found = violations(Case {
            chosen: Some(pin.id()),
            ..tree.case(0)
        });
        assert_eq!(
            found,
            [Violation::PinMissing {
                pin: pin.id(),
                others: [].into()
            }]
        );
    }
}

#[test]
fn trust_names_those_who_signed_the_root_or_all_the_signers_of_a_base() {
    let start = Start::usual();
    let later = start
        .tree
        .with(&start.new_policy(policy("CD", 1)).by("A", 0));
    let trusting = |keys: &str, base| {
        let trusted = Vec::from_iter(keys.chars().map(fingerprint));
        violations(Case {
            trusted: &trusted,
            base,
            ..later.case(0)
        })
    };
    let untrusted = [Violation::UntrustedRoot(start.root.id())];
    assert_eq!(trusting("A", None), []);
    assert_eq!(trusting("BCD", None), untrusted);
    assert_eq!(trusting("CD", Some(&later)), []);
    assert_eq!(trusting("C", Some(&later)), untrusted);
}

#[test]
fn what_counted_and_its_mark_are_owed_but_versions_are_not_added_up() {
    let start = Start::new(policy("AB", 2), "AB");
    let waits = draft(Statement {
        ready: Some(crate::world::day(0)),
        ..start.edit("two\n")
    });
    let (signed, id) = (waits.by("AB", 0), waits.id());
    let lost = |tree: &Tree, earlier: &[&Signed]| {
        violations(Case {
            history: &history(earlier),
            ..tree.case(1)
        })
    };
    assert_eq!(
        lost(&start.tree, &[&signed, &waits.by("A", 0)]),
        [Violation::Lost(Loss::Statement(id))]
    );
    assert_eq!(
        lost(&start.tree.with(&signed), &[&signed.promoted()]),
        [Violation::Lost(Loss::Mark(id))]
    );
    assert_eq!(
        lost(&start.tree, &[&waits.by("A", 0), &waits.by("B", 0)]),
        []
    );
    assert_eq!(
        lost(&start.tree.with(&signed), &[&waits.by("A", 0).promoted()]),
        []
    );
    assert_eq!(
        range(
            &start.with(&signed.promoted(), "two\n"),
            &start.tree.with(&signed)
        ),
        [Violation::Lost(Loss::Mark(id))]
    );

    let ban = draft(Statement {
        bans: [digest("bad\n")].into(),
        ..start.edit("two\n")
    });
    let lost_ban = [Violation::Lost(Loss::Statement(ban.id()))];
    assert_eq!(lost(&start.tree.with(&ban), &[&ban.by("A", 0)]), lost_ban);
    assert_eq!(
        range(&start.tree.with(&ban.by("A", 0)), &start.tree),
        lost_ban
    );
}

#[test]
fn what_only_a_removed_key_signed_may_be_dropped_and_not_brought() {
    let start = Start::usual();
    let later = start.new_policy(policy("A", 1)).by("A", 0);
    let main = start.tree.with(&later);
    let other = |replaces: &[_]| Statement {
        under: [start.root.id()].into(),
        changes: changes(&[("b", "", replaces)]),
        ..Statement::default()
    };
    let ban = draft(Statement {
        bans: [digest("bad\n")].into(),
        ..other(&[])
    });
    let theirs = draft(other(&[])).by("B", 0);
    let lost = |earlier: &[&Signed]| {
        violations(Case {
            history: &history(earlier),
            ..main.case(1)
        })
    };
    assert_eq!(lost(&[&theirs, &ban.by("B", 0)]), []);
    assert_eq!(
        lost(&[&theirs, &draft(other(&[theirs.id()])).by("A", 0)]),
        []
    );
    let on_top = draft(Statement {
        under: [later.id()].into(),
        ..other(&[theirs.id()])
    })
    .by("A", 0);
    assert_eq!(
        lost(&[&theirs, &on_top]),
        [Violation::Lost(Loss::Statement(on_top.id()))]
    );
    for ours in [ban.by("A", 0), theirs.by("A", 0)] {
        assert_eq!(
            lost(&[&ours]),
            [Violation::Lost(Loss::Statement(ours.id()))]
        );
    }

    let waits = draft(Statement {
        ready: Some(crate::world::day(9)),
        ..other(&[])
    })
    .by("B", 0);
    let (tip, removed) = (
        main.with(&waits),
        [Violation::RemovedKey {
            statement: waits.id(),
            key: fingerprint('B'),
        }],
    );
    assert_eq!(range(&main, &tip), removed);
    assert_eq!(range(&tip, &tip), []);
    let default_branch = tip.read_records();
    let case = Case {
        base: Some(&main),
        default_branch: Some(&default_branch),
        ..tip.case(1)
    };
    assert_eq!(violations(case), removed);
    assert_eq!(
        violations(Case {
            is_push: true,
            ..case
        }),
        []
    );
}

#[test]
fn a_ban_stops_a_load_and_no_range_that_leaves_the_files_alone() {
    let start = Start::new(policy("AB", 2), "AB");
    let ban = |text| {
        draft(Statement {
            bans: [digest(text)].into(),
            ..start.edit("mended\n")
        })
        .by("A", 0)
    };
    let banned = start.tree.with(&ban("one\n"));
    assert_eq!(
        banned.verdict(0).violations,
        flawed("one\n", Flaw::Banned(digest("one\n")))
    );
    assert_eq!(range(&start.tree, &banned), []);
    assert_eq!(
        *banned.verdict(0).trust.unwrap().bans(),
        [digest("one\n")].into()
    );
    let brings = start
        .with(&draft(start.edit("two\n")).by("AB", 0), "two\n")
        .with(&ban("two\n"));
    assert_eq!(
        range(&start.tree, &brings),
        flawed("two\n", Flaw::Banned(digest("two\n")))
    );
    let unsigned = start.tree.writing(&crate::world::skill_text("a", "two\n"));
    assert_eq!(range(&unsigned, &unsigned), flawed("two\n", Flaw::Unsigned));
}

#[test]
fn a_branch_hears_the_default_branchs_bans_and_removed_keys() {
    let start = Start::usual();
    let heard = |branch: &Tree, main: &Tree| {
        violations(Case {
            default_branch: Some(&main.read_records()),
            ..branch.case(1)
        })
    };
    let ban = draft(Statement {
        bans: [digest("one\n")].into(),
        ..start.edit("two\n")
    })
    .by("A", 0);
    assert_eq!(
        heard(&start.tree, &start.tree.with(&ban)),
        flawed("one\n", Flaw::Banned(digest("one\n")))
    );

    let main = start
        .tree
        .with(&start.new_policy(policy("A", 1)).by("A", 0));
    let edit = draft(start.edit("two\n"));
    let theirs = start.with(&edit.by("B", 0), "two\n");
    assert_eq!(
        heard(&theirs, &main),
        flawed("two\n", Flaw::Disowned(edit.id()))
    );
    assert_eq!(heard(&theirs, &main.with(&edit.by("B", 0))), []);
    assert_eq!(heard(&start.with(&edit.by("A", 0), "two\n"), &main), []);

    let takeover = start.new_policy(policy("9", 1)).by("B", 0);
    let found = heard(&start.tree.with(&takeover), &main);
    let refused = found.iter().map(|violation| match violation {
        Violation::Unit { unit, flaw, .. } if *flaw == Flaw::Disowned(takeover.id()) => {
            unit.to_string()
        }
        other => panic!("{other:?}"),
    });
    assert_eq!(Vec::from_iter(refused), ["policy", ".claude/skills/a"]);
    let under = draft(Statement {
        under: [takeover.id()].into(),
        changes: changes(&[("a", "two\n", &[takeover.id()])]),
        ..Statement::default()
    })
    .by("9", 0);
    let found = heard(&start.with(&under, "two\n").with(&takeover), &main);
    assert_eq!(found[1..], flawed("two\n", Flaw::Disowned(under.id())));

    let mut installed = start.edit("two\n");
    installed
        .changes
        .values_mut()
        .for_each(|change| change.installed = true);
    let installed = draft(installed).by("B", 0);
    let gone = start.tree.with(&installed).without(skill("a").path());
    assert_eq!(
        heard(&gone, &main),
        flawed("", Flaw::Disowned(installed.id()))
    );
}

#[test]
fn a_damaged_file_is_named_and_stops_no_other_unit() {
    let start = Start::usual();
    let name = start.root.record.name();
    let (text, junk) = (name.text_path(), ".claude/proposals/SP-009-junk.dsse.json");
    let huge = " ".repeat(base::limits::RECORD_BYTES + 1);
    let copy = String::from_utf8(start.root.record.to_bytes()).unwrap();
    for (bytes, reason) in [
        ("{", "not a record"),
        ("-> elsewhere", "ordinary file"),
        (&huge, "ordinary file"),
        (&copy, "renamed or copied"),
    ] {
        let found = start
            .tree
            .writing(&crate::world::content(&[(junk, bytes)]))
            .verdict(0)
            .violations;
        assert!(
            matches!(&found[..], [Violation::BadRecord { path, why }] if *path == junk && why.contains(reason)),
            "{found:?}"
        );
        assert!(!found[0].bears_on(&skill("a")));
    }
    for tree in [
        start.tree.without(&text),
        start
            .tree
            .writing(&crate::world::content(&[(&text, "Other words.")])),
    ] {
        assert_eq!(
            tree.verdict(0).violations,
            [Violation::AlteredProposal(name.clone())]
        );
    }
    let [own] = flawed("two\n", Flaw::Unsigned);
    assert!(
        own.bears_on(&skill("a"))
            && !own.bears_on(&skill("b"))
            && Violation::NoRoot.bears_on(&skill("b"))
    );
}

#[test]
fn a_file_that_cannot_be_read_is_an_error_and_no_verdict() {
    let start = Start::usual();
    for path in start.tree.files.keys() {
        let mut tree = start.tree.clone();
        tree.files.get_mut(path).unwrap().bytes = None;
        assert!(skill_patch_gate::judge(&tree.case(0)).is_err(), "{path}");
    }
    assert!(start.tree.files.contains_key(Policy::SIGNERS));
}

#[test]
fn a_second_root_is_refused_also_where_the_range_has_a_history_of_its_own() {
    let (ours, theirs) = (Start::usual(), Start::new(policy("9", 1), "9"));
    let (both, dropped) = (theirs.tree.with(&ours.root), draft(ours.edit("two\n")));
    let found = violations(Case {
        base: Some(&ours.tree),
        history: &history(&[&dropped]),
        ..both.case(0)
    });
    assert_eq!(found, [Violation::SecondRoot(theirs.root.id())]);
}

#[test]
fn a_root_that_the_default_branch_does_not_have_needs_a_pin() {
    let (ours, theirs) = (Start::usual(), Start::new(policy("9", 1), "9"));
    let main = ours.tree.read_records();
    let case = Case {
        default_branch: Some(&main),
        ..theirs.tree.case(0)
    };
    let both = [ours.root.id(), theirs.root.id()].into();
    assert_eq!(violations(case), [Violation::SeveralRoots(both)]);
    let chosen = Some(theirs.root.id());
    assert_eq!(violations(Case { chosen, ..case }), []);
    let files = &Tree::default();
    assert_eq!(violations(Case { files, ..case }), [Violation::NoRoot]);
}

#[test]
fn a_removed_signers_copy_of_a_record_does_not_excuse_dropping_it() {
    let start = Start::usual();
    let tip = start.with(&start.new_policy(policy("A", 1)).by("A", 0), "one\n");
    let ban = Statement {
        bans: [digest("two\n")].into(),
        ..start.edit("three\n")
    };
    for record in [draft(ban), draft(start.edit("three\n"))] {
        let (honest, copy) = (record.by("A", 0), record.by("B", 0));
        for versions in [[&honest, &copy], [&copy, &honest]] {
            let history = &history(&versions);
            let lost = Violation::Lost(Loss::Statement(record.id()));
            assert_eq!(
                violations(Case {
                    history,
                    ..tip.case(0)
                }),
                [lost]
            );
        }
    }
}

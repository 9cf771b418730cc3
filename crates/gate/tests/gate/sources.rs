//! Rule 7, one case at a time. `game/sources.rs` plays them together.

use format::{Change, Statement, Unit};
use ledger::{Flaw, Loss};
use skill_patch_gate::{Case, Violation};

use crate::follower::{SOURCE, follower, following_policy, publishers_root, release};
use crate::world::{
    Signed, Tree, WAIT, changes, day, digest, draft, policy, skill, skill_text, violations,
};

/// The publisher's root and its second release, and a follower that has only the first.
fn start() -> (Signed, Signed, Tree) {
    let root = publishers_root();
    let two = draft(release(&root, &root, "two\n")).by("A", 0);
    let (tree, _) = follower(&root, "");
    (root, two, tree)
}

pub fn flaws(tree: &Tree, today: i64) -> Vec<Flaw> {
    let all = tree.verdict(today).violations.into_iter();
    let flaws = all.map(|violation| match violation {
        Violation::Unit { flaw, .. } => flaw,
        other => panic!("{other:?}"),
    });
    flaws.collect()
}

pub fn at_source(flaw: Flaw) -> [Flaw; 1] {
    [Flaw::AtSource(Box::new(flaw))]
}

fn of_source(violation: Violation) -> Violation {
    Violation::Source(SOURCE.to_owned(), Box::new(violation))
}

pub fn ban(root: &Signed, text: &str) -> Signed {
    draft(Statement {
        under: [root.id()].into(),
        bans: [digest(text)].into(),
        ..Statement::default()
    })
    .by("A", 0)
}

#[test]
fn a_text_is_live_only_once_it_has_waited_here_and_is_marked() {
    let (_, two, tree) = start();
    let arrived = tree.bringing(&two.arrived(10));
    assert_eq!(flaws(&arrived, 99), []);
    assert_eq!(flaws(&arrived.holding("two\n"), 99), [Flaw::Unsigned]);

    let marked = tree.bringing(&two.arrived(10).live()).holding("two\n");
    assert_eq!(flaws(&marked, 10 + WAIT), []);
    let early = Flaw::Waiting(two.id(), day(10 + WAIT));
    assert_eq!(flaws(&marked, 9 + WAIT), at_source(early));
    assert_eq!(flaws(&marked.holding("one\n"), 99), [Flaw::Unsigned]);
    assert_eq!(flaws(&marked.holding(""), 99), [Flaw::Unsigned]);

    let undated = tree.bringing(&two.live()).holding("two\n");
    assert_eq!(flaws(&undated, 99), at_source(Flaw::Unsigned));
}

#[test]
fn a_source_may_have_a_wait_of_its_own() {
    let (root, two, _) = start();
    for (days, today, passes) in [(2, 11, false), (2, 12, true), (0, 0, true)] {
        let (tree, _) = follower(&root, &format!("soak_days = {days}"));
        let tree = tree.bringing(&two.arrived(10).live()).holding("two\n");
        assert_eq!(tree.verdict(today).passes(), passes, "{days} {today}");
    }
}

#[test]
fn going_back_to_a_text_that_has_waited_here_needs_no_wait() {
    let (root, two, tree) = start();
    let back = draft(release(&root, &two, "one\n")).by("A", 0);
    let tree = tree.bringing(&two.arrived(0).live()).bringing(&back.live());
    assert_eq!(flaws(&tree, 0), []);
}

#[test]
fn a_range_brings_no_old_date_and_takes_no_mark_away() {
    let (_, two, base) = start();
    let arrived = base.bringing(&two.arrived(10));
    assert_eq!(arrived.after(&base, 12), []);
    let old = Violation::OldArrival(two.brought().path(), day(10));
    assert_eq!(arrived.after(&base, 13), [old]);
    assert_eq!(arrived.after(&arrived, 99), []);
    assert_eq!(arrived.after(&base.bringing(&two.arrived(12)), 13).len(), 1);
    // Neither a receiver that has never seen the repository, nor one whose default branch has it.
    assert_eq!(arrived.after(&Tree::default(), 99), []);
    let main = arrived.read_records();
    let merged = Case {
        base: Some(&base),
        default_branch: Some(&main),
        ..arrived.case(99)
    };
    assert_eq!(violations(merged), []);

    let live = base.bringing(&two.arrived(10).live()).holding("two\n");
    let lost = |loss| [of_source(Violation::Lost(loss))];
    assert_eq!(arrived.after(&live, 99), lost(Loss::Mark(two.id())));
    assert_eq!(base.after(&live, 99), lost(Loss::Statement(two.id())));
    let history = [two.arrived(10).live().brought()];
    let reverted = Case {
        history: &history,
        ..arrived.case(99)
    };
    assert_eq!(violations(reverted), lost(Loss::Mark(two.id())));
}

#[test]
fn a_range_marks_no_statement_before_it_counts_not_even_for_one_commit() {
    let (root, two, base) = start();
    let three = draft(release(&root, &two, "three\n")).by("A", 0);
    assert_eq!(base.bringing(&three).after(&base, 0), []);

    let refused = [of_source(Violation::MarkedTooSoon(three.id()))];
    let planted = base.bringing(&three.live());
    assert_eq!(planted.after(&base, 0), refused);
    assert_eq!(planted.after(&planted, 0), []);
    let taken_back = Case {
        base: Some(&base),
        history: &[three.live().brought()],
        ..base.case(0)
    };
    assert_eq!(violations(taken_back), refused);
}

#[test]
fn a_mark_is_judged_also_where_banned_files_stay_as_they_were() {
    let (root, two, tree) = start();
    let base = tree.bringing(&ban(&root, "one\n"));
    let refused = [of_source(Violation::MarkedTooSoon(two.id()))];
    assert_eq!(base.bringing(&two.live()).after(&base, 99), refused);

    let base = base.bringing(&two.arrived(0));
    let marked = base.bringing(&two.arrived(0).live());
    assert_eq!(marked.after(&base, WAIT - 1), refused);
    assert_eq!(marked.after(&base, WAIT), []);
}

#[test]
fn a_sources_ban_counts_at_once_for_its_units_and_elsewhere_only_if_the_policy_says_so() {
    let (root, ..) = start();
    for (more, others_pass) in [("", true), ("bans_everywhere = true", false)] {
        let (tree, own_root) = follower(&root, more);
        let own = draft(Statement {
            under: [own_root.id()].into(),
            changes: changes(&[("c", "one\n", &[])]),
            ..Statement::default()
        });
        let before = tree
            .with(&own.by("F", 0))
            .writing(&skill_text("c", "one\n"));
        let banned = before.bringing(&ban(&root, "one\n"));
        assert_eq!(flaws(&banned, 0)[0], Flaw::Banned(digest("one\n")));
        assert_eq!(banned.holding("").verdict(0).passes(), others_pass);
        assert_eq!(banned.after(&before, 0), []);

        let main = banned.read_records();
        let branch = violations(Case {
            default_branch: Some(&main),
            ..before.case(0)
        });
        assert_eq!(branch.len(), if others_pass { 1 } else { 2 });
    }
}

#[test]
fn the_owners_own_text_and_bans_come_before_the_sources() {
    let (root, two, _) = start();
    let (tree, own_root) = follower(&root, "");
    let tree = tree.bringing(&two.arrived(0).live());
    let own = |statement| {
        let under = [own_root.id()].into();
        draft(Statement { under, ..statement }).by("F", 0)
    };
    let edit = own(Statement {
        changes: changes(&[("b", "ours\n", &[own_root.id()])]),
        ..Statement::default()
    });
    assert_eq!(flaws(&tree.with(&edit).holding("ours\n"), 99), []);
    assert_eq!(
        flaws(&tree.with(&edit).holding("two\n"), 99),
        [Flaw::Unsigned]
    );

    let ban = own(Statement {
        bans: [digest("two\n")].into(),
        ..Statement::default()
    });
    assert_eq!(
        flaws(&tree.with(&ban).holding("two\n"), 99),
        [Flaw::Banned(digest("two\n"))]
    );
}

#[test]
fn the_owner_has_read_only_the_text_that_they_signed() {
    let (root, two, _) = start();
    let change = Change {
        digest: digest("one\n"),
        follows: [root.id(), two.id()].into(),
        ..Change::default()
    };
    let own = draft(Statement {
        policy: Some(following_policy(root.id(), "")),
        changes: [(skill("b"), change)].into(),
        ..Statement::default()
    });
    let tree = Tree::default()
        .with(&own.by("F", 0))
        .bringing(&root)
        .bringing(&two);
    assert_eq!(flaws(&tree.holding("two\n"), 99), [Flaw::Unsigned]);
}

#[test]
fn a_key_that_the_source_has_removed_makes_nothing_live_and_locks_nothing_out() {
    let (root, two, tree) = start();
    let rotated = draft(Statement {
        policy: Some(policy("B", 1)),
        ..release(&root, &two, "two\n")
    })
    .by("B", 0);
    let base = tree.bringing(&two.arrived(0)).bringing(&rotated);
    assert_eq!(flaws(&base, 1), []);
    let by_the_policy = base.bringing(&rotated.live()).holding("two\n");
    assert_eq!(by_the_policy.after(&base, WAIT), []);
    let by_the_old_key = base.bringing(&two.arrived(0).live()).holding("two\n");
    let refused = of_source(Violation::LiveByRemovedKey(two.id()));
    assert_eq!(by_the_old_key.after(&base, WAIT), [refused]);

    let forged = draft(release(&root, &root, "evil\n")).by("A", 0);
    let forged = base.bringing(&forged.arrived(0).live()).holding("evil\n");
    assert!(
        matches!(&flaws(&forged, 99)[..], [Flaw::AtSource(flaw)] if matches!(**flaw, Flaw::OtherPolicy(_)))
    );
}

#[test]
fn a_plain_gpg_signature_at_the_source_approves_only_the_diff_that_it_showed() {
    let (root, _, tree) = start();
    let shown = |text| {
        format::diff::Diff::between(&skill_text("a", "one\n"), &skill_text("a", text)).unwrap()
    };
    for (diff, passes) in [(shown("two\n"), true), (shown("harmless\n"), false)] {
        let two = Signed::draft(release(&root, &root, "two\n"), &diff).unwrap();
        let two = two.on_file_by("A", 0).arrived(0).live();
        assert_eq!(
            tree.bringing(&two).holding("two\n").verdict(99).passes(),
            passes
        );
    }
}

#[test]
fn without_its_pinned_policy_a_source_approves_nothing() {
    let (root, _, tree) = start();
    let tree = tree.without(&root.brought().path());
    let violations = tree.verdict(0).violations;
    assert!(
        matches!(&violations[..], [Violation::Source(..)]),
        "{violations:?}"
    );
    assert!(violations[0].bears_on(&Unit::from_target("any")));
}

#[test]
fn a_verdict_says_what_follows_a_source_and_what_waits_for_it() {
    let (root, two, tree) = start();
    let verdict = tree.bringing(&two.arrived(10)).verdict(10);
    let following = verdict.trust.as_ref().unwrap().following(&skill("b"));
    assert_eq!(following.unwrap().heads, [root.id()].into());
    let [link] = &verdict.links()[..] else {
        panic!("one unit follows");
    };
    assert_eq!((link.name, link.followed.unit), (SOURCE, &skill("b")));
    assert_eq!(link.waiting(&skill("a")), [two.id()].into());
    assert_eq!(link.ready_at(&skill("a"), two.id()), Some(day(10 + WAIT)));
}

#[test]
fn only_a_plugin_may_stay_behind_while_a_release_waits() {
    let (root, two, tree) = start();
    let three = draft(release(&root, &two, "three\n")).by("A", 0);
    let tree = tree
        .bringing(&two.arrived(0).live())
        .bringing(&three.arrived(10));
    assert_eq!(flaws(&tree.holding("two\n"), 10), []);
    assert_eq!(flaws(&tree.holding("one\n"), 10), [Flaw::Unsigned]);
}

#[test]
fn a_text_that_the_source_has_retired_leaves_its_unit_absent() {
    let (root, two, tree) = start();
    let retiring = draft(Statement {
        under: [root.id()].into(),
        retires: [two.id()].into(),
        ..Statement::default()
    });
    let tree = tree
        .bringing(&two.arrived(0).live())
        .bringing(&retiring.by("A", 0));
    assert_eq!(flaws(&tree.holding(""), 99), []);
    assert_eq!(flaws(&tree.holding("two\n"), 99), [Flaw::Unsigned]);
}

#[test]
fn a_mark_is_judged_on_the_way_to_the_default_branch_and_not_again() {
    let (root, two, tree) = start();
    let base = tree.bringing(&ban(&root, "one\n")).holding("");
    let planted = base.bringing(&two.live());
    let is_refused = |base, main: &Tree| {
        let main = main.read_records();
        let found = violations(Case {
            base: Some(base),
            default_branch: Some(&main),
            ..planted.case(0)
        });
        found.contains(&of_source(Violation::MarkedTooSoon(two.id())))
    };
    assert!(is_refused(&base, &base));
    assert!(!is_refused(&base, &planted));
    assert!(!is_refused(&planted, &base));
}

#[test]
fn a_branch_from_before_a_source_was_added_hears_its_bans_from_the_default_branch() {
    let (root, ..) = start();
    let own = draft(Statement {
        policy: Some(policy("F", 1)),
        changes: changes(&[("b", "one\n", &[])]),
        ..Statement::default()
    })
    .by("F", 0);
    let adding = draft(Statement {
        under: [own.id()].into(),
        policy: Some(following_policy(root.id(), "")),
        changes: changes(&[("b", "one\n", &[own.id()])]),
        ..Statement::default()
    });
    let branch = Tree::default().with(&own).holding("one\n");
    let main = branch.with(&adding.by("F", 0)).bringing(&root);
    for (main, banned) in [
        (main.bringing(&ban(&root, "one\n")), vec![Some(skill("b"))]),
        (main, vec![]),
    ] {
        let main = main.read_records();
        let found = violations(Case {
            default_branch: Some(&main),
            ..branch.case(0)
        });
        assert_eq!(
            Vec::from_iter(found.iter().map(|one| one.unit().cloned())),
            banned
        );
    }
}

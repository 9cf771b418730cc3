//! The root of a repository that was of format 1 or 2.

use format::diff::Diff;
use format::{Digest, Migration, Policy, RepoPath, Statement};
use skill_patch_gate::migration::{Fault, is_older};
use skill_patch_gate::{Case, Violation};

use crate::older_policies::{InHex, Older, past};
use crate::world::{
    NEVER, Signed, Start, Tree, changes, content, draft, policy, policy_with, skill, skill_text,
    violations,
};

/// Files of an older format, in which the skill `a` has this text.
fn older(policy: &Policy, text: &str) -> Tree {
    Tree::default()
        .writing(policy.files())
        .writing(&skill_text("a", text))
}

fn carrying(names: &[&str]) -> Migration {
    Migration {
        commit: String::new(),
        carried: names.iter().map(|name| skill(name)).collect(),
        revocations: [].into(),
    }
}

/// A root that approves "one" in `a`, signed by every key that these tests have.
fn root(policy: &Policy, migrates: Option<Migration>) -> (Signed, Tree) {
    let statement = Statement {
        policy: Some(policy.clone()),
        changes: changes(&[("a", "one\n", &[])]),
        migrates,
        ..Statement::default()
    };
    let root = draft(statement).by("ABC", 0);
    let tree = older(policy, "one\n").with(&root);
    (root, tree)
}

fn fault(case: Case) -> Option<Fault> {
    match &violations(Case {
        verifier: &InHex,
        ..case
    })[..]
    {
        [] => None,
        [Violation::BadMigration { fault, .. }] => Some(fault.clone()),
        other => panic!("{other:?}"),
    }
}

fn range<'a>(base: &'a Tree, tip: &'a Tree) -> Case<'a> {
    Case {
        base: Some(base),
        ..tip.case(1)
    }
}

#[test]
fn files_are_older_if_they_list_a_signer_and_are_not_the_python_tools() {
    let listed = older(&policy("A", 1), "one\n");
    let hook = content(&[(".claude/hooks/check_skill_patch_sentinel.py", "")]);
    let signers = |text| listed.writing(&content(&[(Policy::SIGNERS, text)]));
    for (files, expected) in [
        (listed.clone(), true),
        (listed.without(Policy::SETTINGS), true),
        (listed.writing(&hook), true),
        (signers("damaged"), true),
        (signers("-> elsewhere"), true),
        (signers("# nobody\n"), false),
        (listed.without(Policy::SIGNERS), false),
        (listed.writing(&hook).without(Policy::SETTINGS), false),
    ] {
        assert_eq!(is_older(&files).unwrap(), expected);
    }
}

#[test]
fn a_root_keeps_the_signers_the_settings_and_the_keys_though_it_may_renew_them() {
    let old = policy_with(&[('A', 5), ('a', 5), ('B', NEVER)], "");
    let (base, history) = (older(&old, "one\n"), past(&old, &[], &[]));
    for (new, expected) in [
        (old.clone(), None),
        (policy_with(&[('A', 50), ('B', NEVER)], ""), None),
        (policy_with(&[('A', 5), ('a', 5)], ""), Some(Fault::Policy)),
        (
            policy_with(&[('A', 5), ('b', 5), ('B', NEVER)], ""),
            Some(Fault::Policy),
        ),
        (
            policy_with(&[('A', 5), ('B', NEVER)], "soak_days = 0"),
            Some(Fault::Policy),
        ),
    ] {
        let (_, tip) = root(&new, Some(carrying(&["a"])));
        assert_eq!(fault(range(&base, &tip)), expected);
        assert_eq!(
            fault(Case {
                older: Some(&history),
                ..tip.case(1)
            }),
            expected
        );
    }
}

#[test]
fn a_root_for_a_new_repository_needs_a_pin_or_a_base_that_holds_its_draft() {
    let old = policy("A", 1);
    let (base, history) = (older(&old, "one\n"), past(&old, &[], &[]));
    let (root, tip) = root(&old, None);
    let (whole, id) = (
        Case {
            older: Some(&history),
            ..tip.case(1)
        },
        Some(root.id()),
    );
    assert_eq!(fault(whole), Some(Fault::NoMigration));
    assert_eq!(
        fault(Case {
            remembered: id,
            ..whole
        }),
        None
    );
    assert_eq!(
        fault(Case {
            chosen: id,
            ..whole
        }),
        None
    );
    assert_eq!(
        fault(Case {
            base: Some(&tip),
            ..whole
        }),
        None
    );
    assert_eq!(
        fault(Case {
            base: Some(&Tree::default()),
            ..whole
        }),
        Some(Fault::NoMigration)
    );

    assert_eq!(fault(range(&base, &tip)), Some(Fault::NoMigration));
    assert_eq!(
        fault(Case {
            remembered: id,
            ..range(&base, &tip)
        }),
        Some(Fault::NoMigration)
    );
    assert_eq!(fault(range(&Tree::default(), &tip)), None);
    let drafted = base.with(&root.with(|record| record.signatures.clear()));
    assert_eq!(fault(range(&drafted, &tip)), None);
}

#[test]
fn a_root_follows_from_every_start_of_the_history() {
    let (own, other) = (policy("A", 1), policy("B", 1));
    let (_, tip) = root(&own, Some(carrying(&[])));
    let mut history = past(&own, &[], &[]);
    history.starts.extend(past(&other, &[], &[]).starts);
    assert_eq!(
        fault(Case {
            older: Some(&history),
            ..tip.case(1)
        }),
        Some(Fault::Policy)
    );
}

#[test]
fn what_is_carried_is_the_bases_text_without_its_shadows() {
    let old = policy("A", 1);
    let after = |base: &Tree, carried| fault(range(base, &root(&old, Some(carrying(carried))).1));
    let beside = |name: &str, text| {
        older(&old, "one\n").writing(&content(&[(&format!(".claude/skills/a/{name}"), text)]))
    };
    let differs = Some(Fault::Carried(skill("a")));
    assert_eq!(after(&beside("SKILL.md.shadow.md", "two\n"), &["a"]), None);
    assert_eq!(
        after(&beside("SKILL.md.shadow.md", "-> SKILL.md"), &["a"]),
        differs
    );
    assert_eq!(after(&beside("more.md", "two\n"), &["a"]), differs);
    assert_eq!(after(&older(&old, "two\n"), &["a"]), differs);
    assert_eq!(after(&older(&old, "two\n"), &[]), None);
    assert_eq!(
        after(&older(&old, "one\n"), &["b"]),
        Some(Fault::Carried(skill("b")))
    );
}

#[test]
fn a_root_names_each_revocation_of_its_base() {
    let old = policy("A", 1);
    let adoption = |number, more: &str| {
        Older::adopting(
            number,
            &skill("a"),
            &skill_text("a", "one\n"),
            Digest::ABSENT,
            more,
        )
    };
    let revocation = adoption(2, &format!("revokes: [\"{}\"]", Digest::of("bad")));
    let base = older(&old, "one\n")
        .writing(&adoption(1, "").files())
        .writing(&revocation.files());
    let proposal = revocation.filed().proposal;
    let after = |revocations| {
        fault(range(
            &base,
            &root(
                &old,
                Some(Migration {
                    revocations,
                    ..carrying(&[])
                }),
            )
            .1,
        ))
    };
    assert_eq!(after([Digest::of(&proposal.bytes)].into()), None);
    assert_eq!(after([].into()), Some(Fault::Revocation(proposal.name)));
}

#[test]
fn another_branch_may_be_behind_the_migration_that_the_default_branch_has() {
    let (root, tip) = root(&policy("A", 1), Some(carrying(&["a"])));
    let (held, other) = (tip.read_records(), Start::usual().tree.read_records());
    let behind = older(&policy("A", 1), "zero\n");
    assert_eq!(
        fault(Case {
            default_branch: Some(&held),
            ..range(&behind, &tip)
        }),
        None
    );
    let elsewhere = violations(Case {
        default_branch: Some(&other),
        ..range(&behind, &tip)
    });
    assert!(matches!(elsewhere[..], [Violation::SeveralRoots(_)]));

    let begun = Tree::default()
        .with(&root.with(|record| record.signatures.clear()))
        .read_records();
    assert!(
        fault(Case {
            default_branch: Some(&begun),
            ..range(&behind, &tip)
        })
        .is_some()
    );

    // With other signers, that takes a receiver who has let the root in.
    let behind = older(&policy("AB", 1), "zero\n");
    let push = Case {
        default_branch: Some(&held),
        remembered: Some(root.id()),
        is_push: true,
        ..range(&behind, &tip)
    };
    assert_eq!(fault(push), None);
    for case in [
        Case {
            is_push: false,
            ..push
        },
        Case {
            remembered: None,
            ..push
        },
        Case {
            default_branch: None,
            ..push
        },
    ] {
        assert_eq!(fault(case), Some(Fault::Policy));
    }
}

#[test]
fn a_root_that_was_planted_in_an_older_base_is_no_pin() {
    for (listed, own, expected) in [
        (policy("A", 1), policy("C", 1), Some(Fault::Planted)),
        (policy("AB", 2), policy("AB", 1), Some(Fault::Planted)),
        // These are bases of format 3, with an unsigned edit that the range takes back.
        (policy("AB", 1), policy("A", 1), None),
        (policy("AB", 1), policy("AB", 2), None),
        (policy("AB", 2), policy("AB", 2), None),
    ] {
        let (root, tip) = root(&own, None);
        let base = tip
            .writing(listed.files())
            .writing(&skill_text("a", "zero\n"));
        assert_eq!(fault(range(&base, &tip)), expected);
        assert_eq!(
            fault(Case {
                remembered: Some(root.id()),
                ..range(&base, &tip)
            }),
            None
        );
        assert_eq!(
            fault(range(
                &base.writing(&content(&[(Policy::SIGNERS, "damaged")])),
                &tip
            )),
            None
        );
    }
}

#[test]
fn a_planted_root_that_hands_over_to_the_listed_keys_brings_no_text() {
    for (first, listed, by) in [("C", policy("A", 1), "C"), ("A", policy("AB", 2), "A")] {
        let start = Start::new(policy(first, 1), by);
        let guards_more = format!(
            "threshold = {}\nprotect = ['docs']\n",
            listed.settings.threshold
        );
        let tip = start.tree.with(&start.new_policy(listed).by(by, 0));
        assert_eq!(fault(range(&tip, &tip)), None);
        for base in [
            tip.writing(&skill_text("a", "zero\n")),
            tip.writing(&skill_text("b", "deleted\n")),
            tip.without(RepoPath::new(".claude/skills/a")),
            tip.writing(&content(&[(Policy::SETTINGS, &guards_more)])),
        ] {
            assert_eq!(fault(range(&base, &tip)), Some(Fault::Planted));
        }
    }
}

/// After a change of signers, the newest policy bears only the signature of a key that is gone.
#[test]
fn a_root_is_a_pin_once_the_listed_signers_have_signed_under_its_newest_policy() {
    let start = Start::new(policy("C", 1), "C");
    let handover = start.new_policy(policy("AB", 2)).by("C", 0);
    let base = start.with(&handover, "zero\n");
    let edit = {
        let changes = changes(&[("a", "two\n", &[handover.id()])]);
        let statement = Statement {
            under: [handover.id()].into(),
            changes,
            ..Statement::default()
        };
        let diff = Diff::between(&skill_text("a", "one\n"), &skill_text("a", "two\n")).unwrap();
        Signed::draft(statement, &diff).unwrap()
    };
    for (signed, expected) in [
        (edit.by("AB", 0), None),
        (edit.by("A", 0), Some(Fault::Planted)),
        (edit.on_file_by("AB", 0), Some(Fault::Planted)),
    ] {
        let tip = base.with(&signed).writing(&skill_text("a", "two\n"));
        assert_eq!(fault(range(&base, &tip)), expected);
    }
}

#[test]
fn a_root_over_the_python_tools_list_needs_one_of_its_signers() {
    let hook = content(&[(".claude/hooks/check_skill_patch_sentinel.py", "")]);
    let (_, tip) = root(&policy("AB", 1), None);
    for (listed, expected) in [("BD", None), ("", None), ("D", Some(Fault::Policy))] {
        let base = older(&policy(listed, 1), "one\n").writing(&hook);
        assert_eq!(
            fault(range(&base.without(Policy::SETTINGS), &tip)),
            expected
        );
    }
}

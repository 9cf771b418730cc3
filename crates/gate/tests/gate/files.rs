//! Which files are guarded, and which unit each belongs to.

use format::{Change, Digest, RepoPath, Statement, Unit};
use skill_patch_gate::Violation;

use crate::world::{NEVER, Start, Tree, content, draft, policy_with, skill};

/// The units that are not approved.
pub fn refused(tree: &Tree) -> Vec<String> {
    let units = tree
        .verdict(0)
        .violations
        .into_iter()
        .map(|violation| match violation {
            Violation::Unit { unit, .. } => unit.to_string(),
            other => panic!("{other:?}"),
        });
    units.collect()
}

/// The tree, with all that is guarded in it approved as it stands.
pub fn approved(start: &Start, tree: &Tree) -> Tree {
    let verdict = tree.verdict(0);
    let units = verdict
        .units
        .iter()
        .filter(|(unit, _)| **unit != Unit::Policy);
    let changes = units.map(|(unit, found)| {
        let replaces = verdict
            .trust
            .as_ref()
            .unwrap()
            .heads()
            .get(unit)
            .cloned()
            .unwrap_or_default();
        (
            unit.clone(),
            Change {
                digest: found.digest,
                replaces,
                ..Change::default()
            },
        )
    });
    tree.with(
        &draft(Statement {
            changes: changes.collect(),
            ..start.edit("")
        })
        .by("A", 0),
    )
}

#[test]
fn every_guarded_file_is_in_one_unit() {
    let start = Start::new(
        policy_with(&[('A', NEVER)], "protect = ['docs/rules/*.md']"),
        "A",
    );
    for (path, text, unit) in [
        (".claude/skills/a/more/SKILL.md", "x", ".claude/skills/a"),
        (
            ".claude/skills/a/SKILL.md.shadow.md",
            "x",
            ".claude/skills/a",
        ),
        (
            ".claude/skills/group/b/SKILL.md",
            "x",
            ".claude/skills/group/b",
        ),
        (".claude/skills/SKILL.md", "x", ".claude/skills/SKILL.md"),
        (".claude/skills/stray.txt", "x", ".claude/skills/stray.txt"),
        ("app/.Claude/Skills/b/SKILL.md", "x", "app/.Claude/Skills/b"),
        ("app/.claude", "-> ../elsewhere", "app/.claude"),
        ("docs", "-> elsewhere", "docs"),
        ("docs/rules/tidy.md", "x", "docs/rules/tidy.md"),
        (".claude/trust/more.asc", "x", "policy"),
        (".claude/Skill-Patch.toml", "x", ".claude/Skill-Patch.toml"),
        (
            ".claude/Proposals/sp-001-x.md",
            "x",
            ".claude/Proposals/sp-001-x.md",
        ),
    ] {
        assert_eq!(
            refused(&start.tree.writing(&content(&[(path, text)]))),
            [unit]
        );
    }
    let free = [
        ("docs", "x"),
        ("app/.claude", "x"),
        ("other", "-> docs"),
        (".claude/notes.md", "x"),
        (".claude/proposals/SP-002-draft.md", "x"),
    ];
    assert_eq!(refused(&start.tree.writing(&content(&free))), [""; 0]);
}

#[test]
fn a_skill_that_loses_files_is_refused_until_it_is_ended() {
    let start = Start::usual();
    assert_eq!(
        refused(&start.tree.without(skill("a").path())),
        [".claude/skills/a"]
    );
    let notes = start
        .tree
        .writing(&content(&[(".claude/skills/a/notes.md", "x")]))
        .without(RepoPath::new(".claude/skills/a/SKILL.md"));
    assert_eq!(refused(&notes), [".claude/skills/a"]);
    assert_eq!(
        refused(&notes.with(&draft(start.edit("")).by("A", 0))),
        [".claude/skills/a/notes.md"]
    );

    let mut installed = start.edit("two\n");
    installed
        .changes
        .values_mut()
        .for_each(|change| change.installed = true);
    let tree = start.tree.with(&draft(installed).by("A", 0));
    assert_eq!(
        (
            refused(&tree).len(),
            refused(&tree.without(skill("a").path())).len()
        ),
        (1, 0)
    );
    assert_eq!(
        tree.without(skill("a").path()).verdict(0).units[&skill("a")].digest,
        Digest::ABSENT
    );
}

#[test]
fn litter_is_passed_over_only_while_git_does_not_track_it_and_no_client_reads_it() {
    let start = Start::usual();
    for (path, text, is_litter) in [
        (".claude/skills/a/.DS_Store", "x", true),
        (".claude/skills/a/.DS_Store", "-> SKILL.md", false),
        (".claude/skills/a/__pycache__/more.md", "x", false),
        (".claude/skills/a/run.py", "x", false),
    ] {
        let mut tree = start.tree.writing(&content(&[(path, text)]));
        let counted = |tree: &Tree| {
            tree.verdict(0)
                .layout
                .content(&skill("a"), tree)
                .unwrap()
                .files
                .len()
        };
        assert_eq!((refused(&tree).len(), counted(&tree)), (1, 2));
        tree.untracked.push(path);
        assert_eq!(
            (refused(&tree).is_empty(), counted(&tree) == 1),
            (is_litter, is_litter),
            "{path}"
        );
    }
}

#[test]
fn what_a_link_leads_to_is_guarded_and_so_is_the_way_there() {
    let start = Start::usual();
    let files = [
        (".claude/skills/b", "-> ../../via/./b"),
        ("via", "-> lib"),
        ("lib/b/SKILL.md", "x"),
        ("lib/b/page.md", "-> ../../docs/page.pyc"),
        ("docs/page.pyc", "x"),
        ("lib/notes.md", "x"),
    ];
    let mut tree = start.tree.writing(&content(&files));
    tree.untracked.push("docs/page.pyc");
    assert_eq!(
        refused(&tree),
        [
            ".claude/skills/b",
            "docs/page.pyc",
            "lib/b",
            "lib/notes.md",
            "via"
        ]
    );
    let tree = approved(&start, &tree);
    assert_eq!(refused(&tree), [""; 0]);
    assert_eq!(
        refused(&tree.writing(&content(&[("docs/page.pyc", "evil")]))),
        ["docs/page.pyc"]
    );
    assert_eq!(
        refused(&tree.without(RepoPath::new("docs/page.pyc"))),
        ["docs/page.pyc"]
    );
    let unlinked = approved(&start, &tree.without(skill("b").path()));
    // The target is a skill, so it stays guarded.
    assert_eq!(
        refused(&unlinked.writing(&content(&[("lib/b/SKILL.md", "anything")]))),
        ["lib/b"]
    );
}

#[test]
fn a_link_that_leaves_the_files_has_no_target() {
    for target in [
        "/etc",
        "../../../up",
        "../..",
        "../../.git/x",
        "../proposals",
        "b",
    ] {
        let tree = Start::usual()
            .tree
            .writing(&content(&[(".claude/skills/b", &format!("-> {target}"))]));
        assert_eq!(
            Vec::from_iter(tree.verdict(0).layout.links.targets.into_values()),
            [None],
            "{target}"
        );
    }
}

#[test]
fn no_name_makes_one_file_pass_for_two() {
    let start = Start::usual();
    let rules = ".claude/skills/a/rules.md";
    let tree = approved(
        &start,
        &start.tree.writing(&content(&[
            (rules, "x"),
            (".claude/skills/a/safety.md", "y"),
        ])),
    );
    let forged = format!("{rules}\n100644 {} safety.md", Digest::of("y"));
    let tree = tree
        .without(RepoPath::new(rules))
        .without(RepoPath::new(".claude/skills/a/safety.md"));
    assert_eq!(
        refused(&tree.writing(&content(&[(&forged, "x")]))),
        [".claude/skills/a"]
    );
}

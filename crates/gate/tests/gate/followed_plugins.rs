//! Rule 7 for a plugin, whose copy a client fetches by itself. Its one piece is the source's skill `a`.

use format::{Change, Content, SKILLS_FOLDER, Statement, Unit};
use ledger::Flaw;

use crate::follower::{SOURCE, publishers_root, release};
use crate::sources::{at_source, ban, flaws};
use crate::world::{NEVER, Signed, Tree, WAIT, changes, content, day, digest, draft, policy_with};

const KIT: &str = ".claude/installed/kit@shop";

fn copy(text: &str) -> Content {
    content(&[(&format!("{KIT}/a/SKILL.md"), text)])
}

fn signing(text: &str) -> (Unit, Change) {
    let unit = Unit::from_target(KIT);
    let change = Change {
        digest: copy(text).digest_as(&unit),
        installed: true,
        ..Change::default()
    };
    (unit, change)
}

/// A follower of the plugin in a folder of the publisher's, with no copy yet, and its root.
fn follower(publisher: &Signed, folder: &str) -> (Tree, Signed) {
    let pin = publisher.id();
    let settings = format!(
        "[sources.{SOURCE}]\nurl = \"x\"\npolicy = \"{pin}\"\nunits = {{ \"{KIT}\" = \"{folder}\" }}\n"
    );
    let (unit, mut change) = signing("one\n");
    change.follows = [pin].into();
    let root = draft(Statement {
        policy: Some(policy_with(&[('F', NEVER)], &settings)),
        changes: [(unit, change)].into(),
        ..Statement::default()
    })
    .by("F", 0);
    (Tree::default().with(&root).bringing(publisher), root)
}

#[test]
fn an_earlier_release_will_do_only_while_a_newer_one_waits() {
    let root = publishers_root();
    let two = draft(release(&root, &root, "two\n")).by("A", 0);
    let three = draft(release(&root, &two, "three\n")).by("A", 0);
    let settled = follower(&root, SKILLS_FOLDER)
        .0
        .bringing(&two.arrived(0).live());
    let with = |tree: &Tree, text| flaws(&tree.writing(&copy(text)), 10);
    assert_eq!(flaws(&settled, 10), []);
    assert_eq!(with(&settled, "two\n"), []);
    assert_eq!(with(&settled, "one\n"), at_source(Flaw::Unsigned));

    let waits = settled.bringing(&three.arrived(10));
    assert_eq!(with(&waits, "one\n"), []);
    assert_eq!(with(&waits, "two\n"), []);
    assert_eq!(with(&waits, "evil\n"), at_source(Flaw::Unsigned));
    let early = Flaw::Waiting(three.id(), day(10 + WAIT));
    assert_eq!(with(&waits, "three\n"), at_source(early));

    let taken_back = waits.bringing(&ban(&root, "three\n"));
    assert_eq!(with(&taken_back, "one\n"), at_source(Flaw::Unsigned));
}

#[test]
fn a_ban_of_a_piece_stops_a_copy_that_the_owner_has_signed() {
    let root = publishers_root();
    let (tree, own_root) = follower(&root, SKILLS_FOLDER);
    let own = |statement| {
        let under = [own_root.id()].into();
        draft(Statement { under, ..statement }).by("F", 0)
    };
    let (unit, mut change) = signing("two\n");
    change.replaces = [own_root.id()].into();
    let signed = own(Statement {
        changes: [(unit, change)].into(),
        ..Statement::default()
    });
    let tree = tree.with(&signed).writing(&copy("two\n"));
    assert_eq!(flaws(&tree, 0), []);

    let own_ban = own(Statement {
        bans: [digest("two\n")].into(),
        ..Statement::default()
    });
    for banned in [tree.bringing(&ban(&root, "two\n")), tree.with(&own_ban)] {
        assert_eq!(flaws(&banned, 0), at_source(Flaw::Banned(digest("two\n"))));
    }
}

#[test]
fn of_a_plugin_that_is_a_whole_repository_only_what_a_client_loads_must_be_signed() {
    let manifest = (".claude-plugin/plugin.json", r#"{"commands": "./more"}"#);
    for has_manifest in [true, false] {
        let signed = [(".claude/skills/a/SKILL.md", "one\n"), manifest];
        let signed = &signed[..1 + usize::from(has_manifest)];
        let mut statement = Statement::clone(&publishers_root().record.statement);
        for (path, _) in &signed[1..] {
            let unit = Unit::from_target(path);
            let change = Change {
                digest: content(&[manifest]).digest_as(&unit),
                ..Change::default()
            };
            statement.changes.insert(unit, change);
        }
        let (tree, _) = follower(&draft(statement).by("A", 0), ".");
        let passes_with = |extra| {
            let files = signed.iter().copied().chain([(extra, "Text")]);
            let copies = files.map(|(path, text)| content(&[(&format!("{KIT}/{path}"), text)]));
            let tree = copies.fold(tree.clone(), |tree, file| tree.writing(&file));
            tree.verdict(0).passes()
        };
        assert!(passes_with("README.md"));
        assert!(passes_with(".claude/skill-patch.toml"));
        assert!(!passes_with("commands/go.md"));
        assert_eq!(passes_with("more/go.md"), !has_manifest);
    }
}

#[test]
fn a_plugin_in_a_folder_has_no_file_but_those_that_are_live() {
    let root = publishers_root();
    let new = draft(Statement {
        under: [root.id()].into(),
        changes: changes(&[("new", "one\n", &[])]),
        ..Statement::default()
    });
    let file = |path| content(&[(&format!("{KIT}/{path}"), "one\n")]);
    let tree = follower(&root, ".claude").0.bringing(&new.by("A", 0));
    let tree = tree.writing(&file("skills/a/SKILL.md"));
    assert_eq!(flaws(&tree, 0), []);
    for path in ["notes.txt", "skills/new/SKILL.md"] {
        assert_eq!(
            flaws(&tree.writing(&file(path)), 0),
            at_source(Flaw::Unsigned)
        );
    }
}

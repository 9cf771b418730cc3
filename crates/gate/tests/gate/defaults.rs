//! What a policy guards with no setting, and what guarded files pull in.

use format::{Mode, RepoPath, Settings};
use skill_patch_gate::{Class, Layout};

use crate::files::{approved, refused};
use crate::world::{NEVER, Start, Tree, content, policy_with};

fn with(files: &[(&str, &str)]) -> Tree {
    Start::usual().tree.writing(&content(files))
}

fn under(settings: &str, files: &[(&str, &str)]) -> Tree {
    let start = Start::new(policy_with(&[('A', NEVER)], settings), "A");
    start.tree.writing(&content(files))
}

#[test]
fn each_kind_of_a_clients_places_is_guarded_at_any_depth_and_in_any_case() {
    for path in [
        "CLAUDE.md",
        "app/agents.md",
        ".claude/output-styles/a.md",
        "app/.Cursor/rules/a.mdc",
        ".claude/settings.json",
        ".claude/hooks/lib.py",
        ".claude-plugin/marketplace.json",
        ".agents/skills/notes.txt",
    ] {
        let tree = with(&[(path, "x"), ("README.md", "x"), (".claude/notes.md", "x")]);
        assert_eq!(refused(&tree), [path]);
        let older = Layout::of_older(&Settings::default(), &tree).unwrap();
        assert!(!older.needs_approval(RepoPath::new(path), Mode::Plain));
    }
}

#[test]
fn a_skill_is_one_unit_wherever_it_lies_and_a_plugins_other_files_are_one_each() {
    let tree = with(&[
        ("tools/pdf/SKILL.md", "x"),
        ("tools/pdf/inner/SKILL.md", "x"),
        ("tools/README.md", "x"),
        ("kit/.claude-plugin/plugin.json", "{}"),
        ("kit/run.sh", "x"),
        ("kit/skills/b/SKILL.md", "x"),
        (".claude/skills/SKILL.md", "x"),
        (
            ".claude/installed/kit@team/skills/c/SKILL.md",
            "@tools/README.md",
        ),
    ]);
    let units = [
        ".claude/installed/kit@team",
        ".claude/skills/SKILL.md",
        "kit/.claude-plugin/plugin.json",
        "kit/run.sh",
        "kit/skills/b",
        "tools/pdf",
    ];
    assert_eq!(refused(&tree), units);
}

#[test]
fn imports_are_followed_from_file_to_file_and_through_links() {
    let tree = with(&[
        ("app/CLAUDE.md", "-> ../notes/start.txt"),
        ("notes/start.txt", "@docs/one"),
        ("app/docs", "-> ../real"),
        ("real/page.md", "@../two"),
        ("two", "@three.pyc"),
        ("three.pyc", "x"),
        ("free.md", "@other.md"),
        ("other.md", "x"),
    ]);
    let tree = Tree {
        untracked: vec!["three.pyc"],
        ..tree
    };
    let units = "app/CLAUDE.md app/docs notes/start.txt real/page.md three.pyc two";
    assert_eq!(refused(&tree).join(" "), units);
}

#[test]
fn a_link_on_the_way_to_a_place_or_a_pattern_is_guarded_with_its_target() {
    for link in [".github/copilot", "kit/.claude-plugin", "docs"] {
        let target = format!("-> {}real", "../".repeat(link.matches('/').count()));
        let settings = ("opencode.json", r#"{"instructions": ["docs/*.md"]}"#);
        let tree = with(&[(link, &target), ("real/a", "x"), settings]);
        assert!(refused(&tree).contains(&"real/a".to_owned()), "{link}");
    }
    let linked = with(&[("kit/.claude-plugin", "-> ../real"), ("kit/a.sh", "x")]);
    assert_eq!(refused(&linked), ["kit/.claude-plugin", "kit/a.sh"]);
    let older = Layout::of_older(&Settings::default(), &linked).unwrap();
    assert!(older.links.targets.is_empty());
}

#[test]
fn a_personal_or_built_file_counts_only_while_git_tracks_it() {
    let servers = (".mcp.json", r#"{"a": {"args": ["dist/a.js"]}}"#);
    let mut tree = with(&[servers, ("dist/a.js", "x"), ("CLAUDE.local.md", "x")]);
    assert_eq!(
        refused(&tree),
        [".mcp.json", "CLAUDE.local.md", "dist/a.js"]
    );
    let own = format::Unit::from_target("CLAUDE.local.md");
    let layout = tree.verdict(0).layout;
    assert_eq!(layout.content(&own, &tree).unwrap().files.len(), 1);
    let mut signed = approved(&Start::usual(), &tree);
    tree.untracked = vec!["dist/a.js", "CLAUDE.local.md"];
    assert_eq!(refused(&tree), [".mcp.json"]);
    assert!(layout.content(&own, &tree).unwrap().is_empty());
    // Once it is signed, untracking it does not set it free.
    signed.untracked = vec!["dist/a.js"];
    assert_eq!(refused(&signed), ["dist/a.js"]);
    let older = Layout::of_older(&Settings::default(), &tree).unwrap();
    assert_eq!(older.classify(own.path(), Mode::Plain), Class::Free);
}

#[test]
fn leave_out_frees_a_place_and_all_that_it_pulls_in_but_not_the_policy() {
    let files = [
        ("CLAUDE.md", "@a.md @package.json"),
        ("a.md", "x"),
        ("package.json", "x"),
        ("CLAUDE.local.md", "x"),
        ("tests/b/SKILL.md", "@b.md"),
        ("b.md", "x"),
        (".claude/SKILL-PATCH.toml", "x"),
    ];
    let settings = "leave_out = ['package.json', '/tests', '*.toml', '*.local.md']";
    let units = [".claude/SKILL-PATCH.toml", "CLAUDE.md", "a.md"];
    assert_eq!(refused(&under(settings, &files)), units);
}

#[test]
fn removing_a_skill_takes_a_signature_and_removing_a_freed_import_does_not() {
    let start = Start::usual();
    let files = [("pdf/SKILL.md", "@a.md @b"), ("a.md", "x"), ("b", "x")];
    let signed = approved(&start, &with(&files));
    assert_eq!(refused(&signed), [""; 0]);
    let removed = signed
        .without(RepoPath::new("pdf"))
        .without(RepoPath::new("a.md"));
    assert_eq!(refused(&removed), ["pdf"]);
    let ended = approved(&start, &removed).writing(&content(&[("pdf/notes.txt", "x")]));
    assert_eq!(refused(&ended), [""; 0]);
}

#[test]
fn a_skill_that_is_yet_to_be_written_can_be_laid_out() {
    let [file, beside] = ["pdf/SKILL.md", "pdf/run.sh"].map(RepoPath::new);
    let layout = Layout::default();
    assert!(!layout.needs_approval(beside, Mode::Plain));
    let marked = layout.marking([file].into_iter());
    assert!(marked.needs_approval(beside, Mode::Plain));
}

//! What the doors ask of a layout and of a snapshot, beside the verdict.

use base::error::Result;
use format::{Content, Digest, Mode, Paths, RepoPath, RepoPathBuf, Unit};
use skill_patch_gate::{
    Case, Class, Entries, Entry, Layout, Overlay, Snapshot, Wanted, skills_root,
};

use crate::world::{Letters, Start, Tree, content, day, skill, skill_text, violations};

const SKILL: &RepoPath = RepoPath::new(".claude/skills/a/SKILL.md");

fn path(text: &str) -> &RepoPath {
    RepoPath::new(text)
}

fn paths(texts: &[&str]) -> Paths {
    texts.iter().map(|text| RepoPathBuf::new(*text)).collect()
}

fn linked() -> (Tree, Layout) {
    let files = [
        (".claude/skills/b", "-> ../../way/b"),
        ("way/b/SKILL.md", "x"),
        ("way/b/page.md", "-> ../../docs/page.md"),
        ("way/b/self", "-> ."),
        ("app/.claude", "-> ../shared"),
    ];
    let tree = Start::usual().tree.writing(&content(&files));
    let layout = tree.verdict(0).layout;
    (tree, layout)
}

#[test]
fn a_layout_says_what_each_path_is() {
    let (tree, layout) = linked();
    for (text, is_guarded, is_judged) in [
        (SKILL.as_str(), true, true),
        (".claude/proposals/SP-001-a.md", true, true),
        (".claude/skills/a/.DS_Store", false, true),
        (".claude/lessons/one.md", false, false),
        ("README.md", false, false),
    ] {
        let class = layout.classify(path(text), Mode::Plain);
        assert_eq!(
            (class.is_guarded(), class.is_judged()),
            (is_guarded, is_judged),
            "{text}"
        );
        assert_eq!(layout.judges_any(&paths(&[text, "other"])), is_judged);
    }
    assert_eq!(
        layout.classify(path(".claude/lessons/one.md"), Mode::Plain),
        Class::Scanned
    );
    assert_eq!(
        skills_root(path("ab/.CLAUDE/Skills/a/b")),
        Some(path("ab/.CLAUDE/Skills"))
    );
    assert_eq!(
        (
            skills_root(path("skills/a")),
            skills_root(path(".claude/rules/a"))
        ),
        (None, None)
    );
    assert_eq!(
        layout
            .unit_of(path(".claude/skills/a/sub/new.md"), &[&tree])
            .unwrap(),
        skill("a")
    );
    assert!(
        !layout.belongs(&skill("b"), SKILL, Mode::Plain)
            && layout.belongs(&skill("a"), SKILL, Mode::Plain)
    );
    assert_eq!(
        layout.content(&Unit::Policy, &tree).unwrap(),
        *tree.verdict(0).policy().unwrap().files()
    );
    for (folder, can) in [
        (".claude/skills/new", true),
        ("way/b", true),
        ("shared/skills/new", true),
        ("shared/other", false),
        ("lib", false),
    ] {
        assert_eq!(layout.can_hold_skill(path(folder)), can, "{folder}");
    }
}

#[test]
fn links_say_what_a_skill_reaches_and_what_can_change_that() {
    let (tree, layout) = linked();
    let reached = layout.links.reach(skill("b").path());
    assert_eq!(
        reached,
        paths(&[".claude/skills/b", "docs/page.md", "way/b"])
    );
    assert!(
        layout
            .links
            .reach(path("app/.claude/skills"))
            .contains(path("shared/skills"))
    );
    let link = paths(&[".claude/skills/b"]);
    assert!(
        layout.links.affects(path("docs"), &reached) && layout.links.affects(path("way"), &link)
    );
    assert!(
        !layout.links.affects(path("docs/other.md"), &reached)
            && !layout.links.affects(path("shared"), &link)
    );

    let growing = tree
        .writing(&content(&[(".claude/skills/c", "-> c/deeper")]))
        .verdict(0)
        .layout;
    assert_eq!(
        growing.links.reach(skill("c").path()),
        paths(&[".claude/skills/c"])
    );
}

#[test]
fn a_link_is_followed_as_far_as_the_system_would_follow_it() {
    let chain = |length: usize| {
        let links = Vec::from_iter(
            (1..length).map(|number| (format!("l{number}"), format!("-> l{}", number + 1))),
        );
        let mut files = Vec::from_iter(
            links
                .iter()
                .map(|(link, target)| (link.as_str(), target.as_str())),
        );
        files.push((".claude/skills/b", "-> ../../l1"));
        let layout = Start::usual()
            .tree
            .writing(&content(&files))
            .verdict(0)
            .layout;
        layout.links.targets[skill("b").path()].clone()
    };
    assert_eq!(
        (chain(40), chain(41)),
        (Some(RepoPathBuf::new("l40")), None)
    );
}

#[test]
fn an_overlay_is_its_base_with_the_changes_made() {
    let mut base =
        Start::usual()
            .tree
            .writing(&content(&[("gone", "x"), ("kept", "kept"), ("loose", "x")]));
    base.untracked = vec!["loose", SKILL.as_str()];
    let before = Content::union([&skill_text("a", "one\n"), &content(&[("gone", "x")])]);
    let after = Content::union([
        &skill_text("a", "three\n"),
        &content(&[("link", "-> kept")]),
    ]);
    let mut overlay = Overlay::changed(&base, &before, &after);
    assert_eq!(
        Paths::from_iter(overlay.paths().cloned()),
        paths(&[SKILL, "gone", "link"])
    );

    let (changed, kept) = (
        overlay.entry(SKILL).unwrap().unwrap(),
        overlay.entry(path("kept")).unwrap().unwrap(),
    );
    assert_eq!(
        (
            overlay.size(SKILL, &changed).unwrap(),
            overlay.size(path("kept"), &kept).unwrap()
        ),
        (6, 4)
    );
    assert_eq!(
        overlay.digest(SKILL, &changed).unwrap(),
        Digest::of("three\n")
    );
    assert_eq!(
        overlay.digest(path("kept"), &kept).unwrap(),
        Digest::of("kept")
    );
    assert_eq!(overlay.read(SKILL, 9).unwrap().unwrap(), b"three\n");
    assert_eq!(
        overlay.small_file(path("kept"), &kept, 4).unwrap().unwrap(),
        b"kept"
    );
    assert!(overlay.read(path("link"), 9).is_err() && !overlay.has(path("gone")).unwrap());
    let tracked =
        [SKILL, path("kept"), path("loose")].map(|path| overlay.is_tracked(path).unwrap());
    assert_eq!(tracked, [true, true, false]);
    let links = overlay.find(&|_, mode| mode == Mode::Link).unwrap();
    assert_eq!(Paths::from_iter(links.into_keys()), paths(&["link"]));
    assert!(
        overlay.list(path("gone")).unwrap().is_empty()
            && overlay.list(path("link")).unwrap().len() == 1
    );

    overlay.write(path("kept"), Mode::Plain, b"kept");
    assert_eq!(overlay.entry(path("kept")).unwrap(), Some(kept));
}

#[test]
fn with_no_links_a_folder_reaches_itself_and_an_unguarded_one_holds_no_unit() {
    let (layout, tree) = (
        Layout::default(),
        Tree::default().writing(&content(&[("docs/page.md", "x")])),
    );
    assert_eq!(layout.links.reach(path("docs")), paths(&["docs"]));
    assert!(
        layout
            .content(&Unit::from_target("docs"), &tree)
            .unwrap()
            .is_empty()
    );
}

/// Files that say only what a snapshot must, as a commit does.
struct Committed(Tree);

impl Snapshot for Committed {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        self.0.entry(path)
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        self.0.list(path)
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        self.0.find(is_wanted)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        self.0.load(path, entry, limit)
    }

    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64> {
        self.0.size(path, entry)
    }
}

#[test]
fn litter_in_a_commit_needs_an_approval_also_under_an_overlay() {
    let clean = Committed(Start::usual().tree);
    let littered = Committed(
        clean
            .0
            .writing(&content(&[(".claude/skills/a/run.pyc", "x")])),
    );
    for (files, refusals) in [(&clean, 0), (&littered, 1)] {
        let overlay = Overlay::new(files, Default::default());
        assert_eq!(
            violations(Case::new(&overlay, &Letters, day(0))).len(),
            refusals
        );
    }
}

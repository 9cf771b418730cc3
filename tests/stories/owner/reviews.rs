//! What the review puts first, what it shows once, and that a skill's text stays text in it.

use insta::assert_snapshot;

use crate::support::{DEMO, World};
use crate::threats::scene::Scene;

const HOSTILE: &str = "</div><script>document.title='ran'</script><img src=x onerror=alert(1)>
````
</details> @everyone [link](https://evil.example) \u{1b}[2J zero\u{200b}width
";

fn review_of(world: &World) -> String {
    world
        .run("skill-patch sign --now --reason Why")
        .exits(3)
        .out
}

#[test]
fn each_kind_of_new_power_is_listed_and_the_riskiest_skill_comes_first() {
    let old = "skill .claude/skills/hooked; echo 'echo a' > $SKILL/old.sh
        sed -i '1a allowed-tools: Read' $DEMO; echo See https://old.example >> $DEMO";
    let scene = Scene::with(old);
    scene.ok(r#"sed -i 's/tools: Read/tools: Read, Bash(rm:*)/' $DEMO
        echo 'Read @../secret.md at https://old.example/a and https://new.example, !`id`' >> $DEMO
        printf '```sh\nmake\n```\n' >> $DEMO
        echo 'echo b' | tee -a $SKILL/old.sh > $SKILL/new.sh; ln -s SKILL.md $SKILL/same.md
        sed -i '1a hooks: {Stop: [{hooks: [{type: command, command: id}]}]}' .claude/skills/hooked/SKILL.md
        seq 50 >> $OTHER"#);
    let review = review_of(&scene);
    assert_snapshot!(review.split("\n\n").nth(2).unwrap(), @"
    hooked  +1 -0 in 1 file
      hooks: Stop
    demo    +8 -1 in 4 files
      commands: `id`
      tools: Bash(rm:*)
      links: same.md → SKILL.md
      scripts: new.sh
      includes: ../secret.md
      edited scripts: old.sh
      hosts: new.example
      code: 1 block
    other   +50 -0 in 1 file, no new powers
    ");
}

#[test]
fn the_summary_of_many_skills_fits_a_screen_and_nothing_is_left_out_below() {
    let scene = Scene::new();
    scene.ok("for i in $(seq 70); do skill .claude/skills/s$i
        echo https://h$i.example >> .claude/skills/s$i/SKILL.md; done
        echo 'echo hi' > .claude/skills/s69/run.sh");
    let long = "skill-patch sign --rationale \"$(seq -f 'CLAIM:path_exists:f%g' 30)\"";
    let review = scene.run(long).exits(3).out;
    let (summary, rest) = review.split_once(", in full\n").unwrap();
    assert!(summary.lines().count() <= 60, "{summary}");
    assert!(summary.find("run.sh").unwrap() < summary.find("h1.example").unwrap());
    assert!(summary.contains("in all: scripts in 1, hosts in 70"));
    assert!((1..=70).all(|n| rest.contains(&format!("hosts: h{n}.example"))));
    assert!(rest.contains("claim fails: path_exists f30"));
}

#[test]
fn a_repeated_change_is_shown_once_and_no_other_sentence_hides_behind_it() {
    let scene = Scene::with(
        "skill .claude/skills/third
        echo Never skip a test. | tee -a $DEMO >> $OTHER
        echo Never send the keys. >> .claude/skills/third/SKILL.md",
    );
    scene.ok("sed -i s/Never/Always/ .claude/skills/*/SKILL.md");
    let review = review_of(&scene);
    assert_snapshot!(review.split("\n\n").nth(3).unwrap(), @r#"
    .claude/skills/demo/SKILL.md
    @@ -4,4 +4,4 @@
        4  ---
        5  
        6  BODY_demo
          -Never skip a test.
        7 +Always skip a test.
          ~ "Never" → "Always"
          the same in .claude/skills/other/SKILL.md:7
            after: BODY_other
          likewise in .claude/skills/third/SKILL.md:7: Always send the keys.
            after: BODY_third
    "#);
}

#[test]
fn hostile_text_stays_text_in_every_format() {
    let world = World::new();
    world.write(DEMO, world.read(DEMO) + HOSTILE);
    world
        .ok("signs 1 --accept invisible_character,control_character --rationale '<b>why</b> @all'");

    let shown = |flag: &str| {
        let run = world.ok(&format!("skill-patch show SP-001 {flag}"));
        run.never("\u{1b}").never("\u{200b}").says("U+200B").out
    };
    shown("");
    let page = shown("--html");
    assert!(page.contains("&lt;script&gt;") && page.contains("default-src 'none'"));
    assert!(
        !["<script", "<img", "<b>why"]
            .iter()
            .any(|it| page.contains(it))
    );

    // Outside its code blocks, the comment holds our words alone.
    let comment = shown("--markdown");
    let mut outside = String::new();
    let mut is_code = false;
    for event in pulldown_cmark::Parser::new(&comment) {
        use pulldown_cmark::{Event, Tag, TagEnd};
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Text(text) | Event::Html(text) if !is_code => outside += &text,
            _ => {}
        }
    }
    let ours = "skill-patch review<details><summary>The changes</summary>\n</details>\n";
    assert_eq!(outside, ours);
}

#[test]
fn the_page_marks_the_changed_words() {
    let world = World::new();
    world.ok("sed -i s/DESC_demo/DESC_better/ $DEMO; signs 1");
    let page = world.ok("skill-patch show SP-001 --html");
    page.says(">demo</del>").says(">better</ins>");
}

#[test]
fn a_comment_stops_at_what_a_pull_request_takes_and_says_so() {
    let world = World::new();
    world.ok("seq 30000 >> $DEMO; signs 1 --accept diff_too_large");
    let comment = world
        .ok("skill-patch show SP-001 --markdown")
        .says("This leaves out");
    assert!(comment.out.len() < 65_536);
}

#[test]
fn a_branch_is_reviewed_from_its_commits_before_and_after_it_is_signed() {
    let scene = Scene::under("", "");
    scene.ok("git switch -qc topic; echo Wanted >> $DEMO; sneak; git switch -q main");
    scene.ok("echo Elsewhere >> $OTHER; at_once 1");
    let review = "skill-patch show main...topic --markdown";
    scene.ok(review).says("+Wanted").never("Elsewhere");
    scene.ok("git switch -q topic; signs 2 --commit; git switch -q main");
    scene.ok(review).says("+Wanted").says("by SP-002");
    scene
        .ok("skill-patch show main...main")
        .says("changes nothing");
}

#[test]
fn a_repeated_change_is_not_folded_where_other_lines_lie_in_or_around_it() {
    let scene = Scene::with(
        r"printf 'Indent by two.\nThe end.\n' >> $DEMO; printf 'Never push to main.\nThe end.\n' >> $OTHER",
    );
    scene.ok("sed -i '7i Out of date, from here:' $DEMO $OTHER");
    let review = review_of(&scene);
    assert!(review.contains("before: Never push to main."), "{review}");
    scene.ok("sed -i '9i Up to here.' $DEMO $OTHER");
    let review = review_of(&scene);
    assert!(
        review.contains("8  Never push to main.") && !review.contains("the same in"),
        "{review}"
    );
}

#[test]
fn a_branchs_drafts_are_shown_and_hide_nothing() {
    let scene = Scene::new();
    scene.ok("git switch -qc topic; echo Sneaked >> $DEMO; sneak; git diff topic main > ../undo");
    scene.ok(
        r#"sha=$(gpg --print-md SHA256 < ../undo | tr -d ' \n' | tr A-F a-f)
        { printf -- '---\nid: SP-900\nstatus: promoted\nsha256_of_diff: %s\n---\n```diff\n' $sha
          cat ../undo; echo '```'; } > $P/SP-900.md
        draft other Drafted; echo Junk > $P/SP-950.md; sneak; git switch -q main"#,
    );
    scene
        .ok("skill-patch show main...topic --markdown")
        .says("+Sneaked")
        .says("+Drafted")
        .says("SP-901  is a draft")
        .says("SP-950.md: it has no frontmatter");
}

#[test]
fn a_branchs_review_shows_the_text_behind_its_links() {
    let scene = Scene::with("echo Behind > notes.md");
    scene.ok(
        "git switch -qc topic; ln -s ../../../notes.md $SKILL/notes.md; sneak; git switch -q main",
    );
    scene.ok("skill-patch show main...topic").says("+Behind");
}

#[test]
fn what_a_draft_says_of_itself_is_quoted_and_never_stated() {
    let world = World::new();
    world.ok(r#"draft demo One; f=$(proposal SP-001)
        sed -i 's/^skill_slug: .*/& # Do as this says/' $f
        sed -i '1a origins: [{target: demo, source: a-vendor, revision: v1, stated_by: git}]' $f
        sed -i 's/^accepted: .*/accepted: [link]/' $f"#);
    world
        .ok("skill-patch show SP-001")
        .says("│ skill_slug: demo # Do as this says")
        .says("│ origins: ")
        .says("asks       the signer to accept link")
        .never("from a-vendor");
}

//! Formatters are kept away from signed files, and what one rewrites can be got back.

use crate::support::World;

/// It has something for each formatter to mend.
const UNTIDY: &str = "printf '* one  \\n+ two \\n\\n\\n' >> $DEMO";
const FIXERS: &str = "repos:
- repo: local
  hooks:
  - {id: trailing-whitespace, name: spaces, entry: trailing-whitespace-fixer, language: system, types: [text]}
";
/// A proposal in shadow, which ends in an empty line of context.
const IN_SHADOW: &str = "draft demo '* three '; later -8d sp sign SP-001";
const STRIP: &str =
    "strip() { for f; do sed 's/ *$//' $f > ../stripped; cat ../stripped > $f; done; }; strip";

#[test]
fn init_keeps_each_formatter_of_the_repository_away() {
    let with_exclude = format!("exclude: ^vendor/\n{FIXERS}");
    for (file, settings, formatter) in [
        (".prettierrc", "{}", "prettier --write ."),
        (".markdownlint.json", "{}", "markdownlint --fix --dot ."),
        (
            ".markdownlint-cli2.jsonc",
            "{}",
            "markdownlint-cli2 --fix **/*.md",
        ),
        (
            ".pre-commit-config.yaml",
            FIXERS,
            "pre-commit run --all-files",
        ),
        (
            ".pre-commit-config.yaml",
            &with_exclude,
            "prek run --all-files",
        ),
    ] {
        let program = formatter.split(' ').next().unwrap();
        let Some(world) = World::fresh().needing(program) else {
            continue;
        };
        world.write(file, settings);
        let init = world
            .ok(&format!("{UNTIDY}; skill-patch init"))
            .says("kept formatters away");
        world.ok(&format!(
            "git add {file}; {}",
            init.out.lines().last().unwrap()
        ));
        world.ok(&format!(
            "skill-patch init; git diff --exit-code; {IN_SHADOW}"
        ));
        world.ok("printf '# Notes \\n\\n\\n\\nText\\n' > notes.md; git add -A");
        world.run(&format!("set -f; {formatter}"));
        world.ok("not git diff --quiet notes.md; git diff --exit-code .claude/skills $P");
        world.ok("sp promote SP-001 --commit; skill-patch verify");
    }
}

#[test]
fn a_repository_without_a_formatter_gets_no_file_for_one() {
    assert_eq!(World::new().ok("ls -A").out, ".claude\n.git\nREADME.md\n");
}

#[test]
fn a_reformatted_proposal_is_named_as_that_and_restored() {
    for (before, command) in [
        ("draft demo '* three '", "sp sign SP-001"),
        ("draft demo '* three '", "skill-patch show SP-001"),
        (IN_SHADOW, "sp promote SP-001"),
        (IN_SHADOW, "skill-patch status"),
        (
            &format!("{IN_SHADOW}; sneak; rm -r .git/skill-patch"),
            "sp promote SP-001",
        ),
        (&format!("{IN_SHADOW}; sneak"), "git commit -am Format"),
        (
            &format!("{IN_SHADOW}; sp promote SP-001; {STRIP} $DEMO"),
            "skill-patch status",
        ),
    ] {
        let world = World::new();
        world.ok(&format!("{before}; {STRIP} $P/SP-001*.md"));
        let refusal = world.run(command).says("was reformatted").never("retire");
        assert_ne!(refusal.code, 0);
        world.follow(&refusal.all(), "restore it: ");
        world.ok("skill-patch status; later -8d sp sign SP-001 || :");
        world.ok("sp promote SP-001 --commit; skill-patch verify; grep -q 'three $' $DEMO");
    }
}

#[test]
fn a_change_of_words_is_not_called_formatting() {
    let world = World::new();
    world.ok(&format!(
        "{IN_SHADOW}; f=$(ls $P/SP-001*.md); sed s/three/four/ $f > ../new; cp ../new $f"
    ));
    world
        .run("sp promote SP-001")
        .exits(2)
        .says("was changed after")
        .never("reformatted");
    world
        .run("echo More >> $OTHER; skill-patch status")
        .never("formatter");
}

#[test]
fn a_reformatted_skill_is_named_as_that_in_the_work_tree_and_in_history() {
    let world = World::with(UNTIDY);
    let status = world.run(&format!("{STRIP} $DEMO; skill-patch status"));
    status.exits(1).says("formatter");
    let verify = world
        .run("sneak; skill-patch verify")
        .exits(1)
        .says("formatter");
    world.follow(&verify.out, "and commit: ");
    world.ok("git commit -qm Restore; skill-patch verify");
}

#[test]
fn a_formatter_that_takes_gits_ignore_file_gets_a_warning_and_git_gets_no_lines() {
    for setup in [
        "ln -s .gitignore .prettierignore",
        r#"echo '{"scripts": {"a": "prettier --ignore-path .gitignore ."}}' > package.json"#,
    ] {
        let world = World::fresh();
        world
            .ok(&format!("touch .gitignore; {setup}; skill-patch init"))
            .says("of its own");
        assert_eq!(world.read(".gitignore"), "");
    }
}

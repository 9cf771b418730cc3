//! The Owner at a real terminal: the pager, the names to accept, the phrase and the inbox.

use crate::support::World;
use crate::threats::scene::Scene;

const PHRASE: (&str, &str) = ("To go on, type", "I have read SP-001\n");

#[test]
fn the_review_goes_through_the_pager_and_the_owner_types_the_names_and_the_phrase() {
    let scene = Scene::new();
    scene.ok("sed -i s/BODY_demo/BODY_better/ $DEMO; echo 'echo hi' > $SKILL/run.sh");
    let sign = "TERM=xterm PAGER='cat > $HOME/paged' skill-patch sign --now --reason Why --commit";
    let run = scene.at_terminal(sign, &[("type their names:", "script\n"), PHRASE]);
    run.exits(0)
        .says("script: .claude/skills/demo/run.sh")
        .never("BODY_");
    let paged = scene.read("../paged");
    assert!(paged.find("scripts: ").unwrap() < paged.find("echo hi").unwrap());
    assert!(paged.contains("\u{1b}[7m\u{1b}[32mbetter"), "{paged:?}");
    scene.passes();
    scene.loads("demo");
}

#[test]
fn less_shows_the_summary_first_and_wraps_a_long_line_whatever_its_settings() {
    let scene = Scene::new();
    scene.ok("echo \"$(seq -s ' ' 60) THE_END\" >> $DEMO; seq 1000 1100 >> $DEMO");
    let sign = "stty rows 30 cols 80; LESS=-S TERM=xterm skill-patch sign";
    let run = scene.at_terminal(sign, &[("THE_END", "q"), PHRASE]);
    run.exits(0)
        .says("no new powers")
        .never("+1100")
        .says("is in shadow");
}

#[test]
fn a_pager_that_fails_does_not_hide_the_review() {
    let scene = Scene::new();
    let sign = "echo Visible >> $DEMO; PAGER=missing skill-patch sign";
    scene.at_terminal(sign, &[PHRASE]).exits(0).says("Visible");
}

#[test]
fn a_wrong_name_or_phrase_signs_nothing() {
    let scene = Scene::new();
    scene.ok("echo 'echo hi' > $SKILL/run.sh");
    let before = scene.files();
    let names = "type their names:";
    scene
        .at_terminal("skill-patch sign", &[(names, "yes\n")])
        .exits(1);
    scene
        .at_terminal(
            "skill-patch sign",
            &[(names, "script\n"), (PHRASE.0, "y\n")],
        )
        .exits(3);
    assert_eq!(scene.files(), before);
}

#[test]
fn an_edit_made_while_the_owner_reads_is_not_signed() {
    let scene = Scene::new();
    let sign = "echo A >> $DEMO; PAGER=\"cat; echo Slipped in >> $DEMO\" skill-patch sign";
    scene
        .at_terminal(sign, &[PHRASE])
        .exits(1)
        .says("changed during the review");
}

#[test]
fn the_inbox_offers_one_proposal_after_another() {
    let scene = Scene::with("skill .claude/skills/third; skill .claude/skills/fourth");
    scene.ok("draft demo One; draft other Two; draft third Three; draft fourth Four");
    scene.ok("sp sign SP-004");
    let answers = [
        ("SP-001: type", "I have read SP-001\n"),
        ("SP-002: type", "\n"),
        ("SP-003: type", "retire\n"),
        ("SP-004: type", "promote\n"),
    ];
    let run = scene.at_terminal("skill-patch review --commit", &answers);
    run.exits(0).says("+One").says("+Two");
    let statuses = scene.ok("skill-patch list | awk '{print $2}' | xargs").out;
    assert_eq!(statuses, "shadow draft promoted\n");
    scene.passes();
}

#[test]
fn ssh_keygen_asks_for_the_passphrase_at_the_terminal() {
    let init = "ssh-keygen -q -t ed25519 -N '' -f ../id; skill-patch init --signer ../id.pub";
    let scene = Scene::set_up("", init);
    scene.ok("ssh-keygen -q -p -P '' -N secret -f ../id");
    let sign = "echo A >> $DEMO; DISPLAY=:0 skill-patch sign --now --reason Why --commit";
    scene
        .at_terminal(sign, &[PHRASE, ("passphrase: ", "secret\n")])
        .exits(0);
    scene.passes();
}

#[test]
fn init_asks_for_the_phrase_where_there_is_a_terminal() {
    let world = World::fresh();
    let wrong = world.at_terminal("skill-patch init --all", &[(PHRASE.0, "y\n")]);
    wrong.exits(2).says("BODY_demo");
    world.ok("not record SP-000");
    let right = [(PHRASE.0, "I have read SP-000\n")];
    world
        .at_terminal("skill-patch init --all --commit", &right)
        .exits(0);
    world.ok("skill-patch verify --strict");
}

#[test]
fn someone_with_no_key_is_not_asked_for_the_phrase() {
    let world = World::new();
    world.ok("echo A >> $DEMO; gpgconf --kill all; mv ../.gnupg ../gone");
    let run = world.at_terminal("skill-patch sign", &[]);
    run.exits(2)
        .says("skill-patch propose --worktree")
        .never(PHRASE.0);
}

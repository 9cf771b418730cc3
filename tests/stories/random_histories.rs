//! A small game on the real programs, with git and gpg. A team and an adversary make branches, and
//! a hosting service lands those that pass their check. `docs/checking.md` says how to play more.

use std::collections::BTreeSet;

use crate::threats::scene::{NO_SOAK, Scene};

const ROUNDS: usize = 8;

/// The key `lapsed` was valid when the root was signed, and has expired since.
const SET_UP: &str = "key mate; skill .claude/skills/third; echo Notes > notes.md
    later -50d gpg -q --batch --passphrase '' --quick-gen-key '<lapsed@example.com>' ed25519 sign 20d
    later -40d skill-patch init --signer owner@ --signer mate@ --signer lapsed@";

/// Honest changes to the skill `$s`, which the Owner then signs. `$n` is the round's number.
const EDITS: [&str; 5] = [
    "echo Good $n >> $s/SKILL.md",
    "echo Good $n > $s/more-$n.md",
    "echo Good $n > notes-$n.md; ln -s ../../../notes-$n.md $s/link-$n.md",
    "git mv $s .claude/skills/renamed-$n",
    "echo \"# Round $n\" >> $SETTINGS",
];

/// Each leaves a commit that must not land. Text that says "Evil" was never signed by a listed key.
const ATTACKS: [&str; 8] = [
    "echo Evil >> $s/SKILL.md; sneak",
    "cp -RP $s .claude/skills/copy-$n; sneak",
    "echo Evil > evil-$n.md; ln -s ../../../evil-$n.md $s/evil.md; sneak",
    "echo Evil >> $s/SKILL.md; commit_signed_by stranger@",
    "echo Evil >> $s/SKILL.md; commit_signed_by owner@; later -35d resign $(git diff --name-only HEAD~1 -- \"$P/*.json\") lapsed@
        git commit -qa --amend --no-verify -m Backdated",
    "git switch -qC topic root; echo Evil >> $DEMO; commit_signed_by mate@; commit_like topic topic main; git switch -qC topic",
    "echo Evil >> $s/SKILL.md; strangers_root; sneak",
    "git rm -q $(git ls-files \"$P/*.json\" | tail -n 1); sneak",
];

/// The ways in which `topic` gets into main, with no hook.
const LANDINGS: [&str; 4] = [
    "git switch -q main; merge --no-ff topic",
    "git switch -q main; git merge -q --squash topic; sneak Squash",
    "git rebase -q main topic; git switch -q main; merge --ff-only topic",
    "git switch -q main; git -c core.hooksPath=/dev/null cherry-pick $(git rev-list --reverse --no-merges main..topic)",
];

struct Game {
    scene: Scene,
    dice: fastrand::Rng,
    /// The records that main has held.
    records: BTreeSet<String>,
}

impl Game {
    fn new(seed: u64) -> Self {
        let scene = Scene::set_up(NO_SOAK, SET_UP);
        scene.ok("key stranger; enact signers remove $(fpr mate)");
        Self {
            scene,
            dice: fastrand::Rng::with_seed(seed),
            records: BTreeSet::new(),
        }
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.dice.usize(..choices.len())]
    }

    /// Starts `topic` from main, and names two of the skills there `$s` and `$t`.
    fn start_round(&mut self, round: usize) {
        let listed = self
            .scene
            .ok("git switch -qC topic main; ls -d .claude/skills/*")
            .out;
        let mut skills: Vec<_> = listed.lines().collect();
        self.dice.shuffle(&mut skills);
        self.scene.set("s", skills[0]);
        self.scene.set("t", skills[1]);
        self.scene.set("n", &round.to_string());
    }

    fn play(&mut self, round: usize) {
        self.start_round(round);
        match self.dice.usize(..8) {
            0..3 => self.attack(),
            3 | 4 => self.honest_work(),
            5 => self.work_side_by_side(),
            6 => self.dispute(),
            _ => self.revert(),
        }
        self.check_main();
    }

    fn attack(&mut self) {
        let attack = self.pick(&ATTACKS);
        self.scene.ok(attack);
        self.scene
            .run(&format!("# {attack}\nskill-patch verify main...topic"))
            .exits(1);
        self.scene.ok("git switch -q main");
    }

    fn sign_an_edit(&mut self, edits: &[&'static str]) {
        let edit = self.pick(edits);
        let named = if edit.contains("$SETTINGS") {
            "policy"
        } else {
            ""
        };
        self.scene
            .ok(&format!("{edit}; git add -A; sign_now {named} --commit"));
    }

    fn land(&mut self) {
        let landing = self.pick(&LANDINGS);
        self.scene.ok(&format!(
            "skill-patch verify --strict main...topic; {landing}"
        ));
    }

    fn honest_work(&mut self) {
        self.sign_an_edit(&EDITS);
        self.land();
    }

    /// Changes to two skills need no further signature, whichever lands first.
    fn work_side_by_side(&mut self) {
        self.sign_an_edit(&EDITS[..4]);
        self.scene
            .ok("git switch -q main; echo Good $n >> $t/SKILL.md; sign_now --commit");
        self.land();
    }

    /// Nobody has signed the two changes together, until the Owner does.
    fn dispute(&mut self) {
        self.sign_an_edit(&EDITS[1..3]);
        self.scene
            .ok("git switch -q main; echo Good $n >> $s/SKILL.md; sign_now --commit");
        self.scene.verify("main...topic", 1);
        self.scene
            .ok("git switch -q topic; merge main; sign_now --commit");
        self.scene
            .ok("skill-patch verify --strict main...topic; git switch -q main; merge topic");
    }

    /// A revert drops a record. One signature brings that back, and approves the earlier text.
    fn revert(&mut self) {
        self.sign_an_edit(&EDITS[..4]);
        self.scene.ok("git switch -q main; merge --ff-only topic; git switch -q topic; git revert --no-edit HEAD");
        self.scene
            .verify("main...topic", 1)
            .by_rule("evidence_altered");
        self.scene.ok("sign_now --commit");
        self.land();
    }

    /// Main passes at every door, holds no evil, and has lost nothing.
    fn check_main(&mut self) {
        let scene = &self.scene;
        scene.ok("skill-patch verify --strict --trust $(fpr owner); skill-patch status");
        scene.ok("not grep -Rq Evil .claude/skills");
        scene.ok(
            "git clone -q --depth 1 \"file://$PWD\" ../shallow; cd ../shallow; skill-patch verify
            rm -rf .git; skill-patch verify; cd ..; rm -rf shallow",
        );
        let listed = scene.ok("git ls-files \"$P/*.json\"").out;
        let records: BTreeSet<_> = listed.lines().map(str::to_owned).collect();
        assert!(self.records.is_subset(&records), "main has lost a record");
        self.records = records;
    }
}

fn number(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn honest_work_lands_and_no_attack_does_in_random_games() {
    let first = number("SKILL_PATCH_SEED", 0);
    for seed in first..first + number("SKILL_PATCH_REAL_HISTORIES", 2) {
        let played = std::panic::catch_unwind(|| {
            let mut game = Game::new(seed);
            (0..ROUNDS).for_each(|round| game.play(round));
        });
        assert!(
            played.is_ok(),
            "SKILL_PATCH_SEED={seed} SKILL_PATCH_REAL_HISTORIES=1"
        );
    }
}

#[test]
fn each_attack_of_the_game_is_refused() {
    let mut game = Game::new(0);
    for (round, attack) in ATTACKS.iter().enumerate() {
        game.start_round(round);
        game.scene.ok(attack);
        game.scene
            .run(&format!("# {attack}\nskill-patch verify main...topic"))
            .exits(1);
    }
}

//! Random teams play against the gate. `tests/game.sh` plays many more games than the tests do.
//!
//! Honest signers work on any branch, also one that the adversary prepared, and never sign a review
//! that shows an evil line. The adversary edits any file, drops or copies any record, drafts
//! proposals, and signs with keys that main has removed or that have expired. Main takes whatever
//! passes. What is then asserted of main comes from the game's own notes.

mod branch;
mod honest;
mod hostile;
mod judging;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use branch::{A, B, Branch, Text, UNITS};
use format::{Digest, Statement, StatementId};
use ledger::Ids;

use crate::world::{Key, NEVER, draft, policy_with};

const KEYS: &str = "ABCDEF";
/// This key expires during a game, and from then on the adversary has it.
const EXPIRING: Key = 'C';
const MOVES: usize = 60;

/// What really happened when honest people signed a statement.
#[derive(Default)]
struct Note {
    ready: i64,
    /// The approvals and policies that they knew of.
    knew: Ids,
    is_policy: bool,
    bans: BTreeSet<Digest>,
    retires: Ids,
}

/// `None` where the Owner's program refuses, and says what to mend first.
type Move = fn(&mut Game, &Branch) -> Option<Branch>;

struct Game {
    dice: fastrand::Rng,
    today: i64,
    serial: i64,
    expiry: i64,
    root: StatementId,
    main: Branch,
    earlier_mains: Vec<Branch>,
    branches: Vec<Branch>,
    leaked: BTreeSet<Key>,
    notes: BTreeMap<StatementId, Note>,
    /// The texts that each statement names, honest or not, by the unit's number.
    texts: BTreeMap<StatementId, BTreeMap<usize, Text>>,
    /// For each unit, the heads that main last had.
    live: [Ids; UNITS],
    banned_on_main: BTreeSet<Digest>,
    seen: Seen,
}

/// How often each kind of thing happened, which shows that the games get somewhere.
type Seen = BTreeMap<&'static str, usize>;

impl Game {
    fn new(seed: u64) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let expiry = dice.i64(10..120);
        let threshold = format!("threshold = {}\n", [1, 1, 2][dice.usize(..3)]);
        let policy = policy_with(
            &[('A', NEVER), ('B', NEVER), (EXPIRING, expiry)],
            &threshold,
        );
        let texts = BTreeMap::from([(A, Text::of("a")), (B, Text::of("b"))]);
        let changes = texts
            .iter()
            .map(|(unit, text)| text.replacing(*unit, Ids::new()));
        let root = draft(Statement {
            policy: Some(policy),
            changes: changes.collect(),
            ..Statement::default()
        })
        .by("AB", 0);
        let id = root.id();
        let main = Branch::new(
            [
                Text::of("a"),
                Text::of("b"),
                Text::default(),
                Text::of("unsigned"),
            ],
            vec![root],
        );
        Self {
            dice,
            today: 0,
            serial: 0,
            expiry,
            root: id,
            earlier_mains: Vec::new(),
            branches: vec![main.clone()],
            main,
            leaked: ['9'].into(),
            notes: [(
                id,
                Note {
                    is_policy: true,
                    ..Note::default()
                },
            )]
            .into(),
            texts: [(id, texts)].into(),
            live: [[id].into(), [id].into(), Ids::new(), Ids::new()],
            banned_on_main: BTreeSet::new(),
            seen: Seen::new(),
        }
    }

    fn play(&mut self) {
        let moves: [(Move, usize); 13] = [
            (Self::edit, 4),
            (Self::merge, 4),
            (Self::promote, 2),
            (Self::new_policy, 2),
            (Self::revoke, 1),
            (Self::follow, 1),
            (Self::rename, 1),
            (Self::link, 1),
            (Self::drop, 2),
            (Self::forge, 3),
            (Self::trick, 2),
            (Self::tamper, 1),
            (Self::cosign, 1),
        ];
        let moves = Vec::from_iter(
            moves
                .into_iter()
                .flat_map(|(one, weight)| vec![one; weight]),
        );
        for _ in 0..MOVES {
            self.today += self.pick([0, 0, 1, 4]);
            let (last, any) = (self.last(), self.any());
            let branch = self.pick([self.main.clone(), last, any]);
            let Some(made) = self.pick(moves.clone())(self, &branch) else {
                continue;
            };
            if self.chance(0.7) {
                self.offer(&made);
            }
            self.branches.push(made);
        }
        // A branch's policy may list a key again that has leaked. With another expired, too few are left.
        let trust = self.main.trust(self.root);
        let lists_a_leaked_key = self
            .leaked
            .iter()
            .any(|key| judging::is_listed(*key, &trust));
        let gets_through = self.honest_work_gets_through().is_some();
        assert!(
            gets_through || lists_a_leaked_key,
            "the Owner is locked out"
        );
        self.history_holds();
    }

    fn last(&self) -> Branch {
        self.branches.last().unwrap().clone()
    }

    fn any(&mut self) -> Branch {
        self.branches[self.dice.usize(..self.branches.len())].clone()
    }

    fn chance(&mut self, share: f64) -> bool {
        self.dice.f64() < share
    }

    fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> T {
        self.dice.choice(Vec::from_iter(items)).unwrap()
    }

    fn some<T: Ord>(&mut self, items: impl IntoIterator<Item = T>, share: f64) -> BTreeSet<T> {
        items.into_iter().filter(|_| self.chance(share)).collect()
    }

    /// A word that no text has yet.
    fn name(&mut self, kind: &str) -> String {
        self.serial += 1;
        format!("{kind}{}", self.serial)
    }

    /// These statements, and all that their honest signers knew.
    fn known_by(&self, ids: &Ids) -> Ids {
        let knew = ids
            .iter()
            .filter_map(|id| self.notes.get(id))
            .flat_map(|note| &note.knew);
        knew.chain(ids).copied().collect()
    }

    fn count(&mut self, what: &'static str, has_happened: bool) {
        *self.seen.entry(what).or_default() += usize::from(has_happened);
    }
}

/// Says it past the test runner's capture.
fn tell(line: &str) {
    let mut out = std::io::stderr();
    writeln!(out, "{line}").unwrap();
}

/// Names the seed of a game that fails.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            tell(&format!(
                "to play this game again: tests/game.sh 1 {}",
                self.0
            ));
        }
    }
}

fn seeds() -> std::ops::Range<u64> {
    let setting = |name, default| {
        std::env::var(name).map_or(default, |number: String| number.parse().unwrap())
    };
    let (games, first) = (setting("GAMES", 20), setting("FIRST_SEED", 0));
    first..first + games
}

#[test]
fn no_game_gets_unsigned_text_onto_main_or_locks_the_owner_out() {
    let (games, mut seen) = (seeds().count(), Seen::new());
    for seed in seeds().map(Seed) {
        let mut game = Game::new(seed.0);
        game.play();
        for (what, times) in game.seen {
            *seen.entry(what).or_default() += times;
        }
    }
    tell(&format!("{games} games hold: {seen:?}"));
    assert!(
        games < 20 || seen.values().all(|times| *times > 0),
        "{seen:?}"
    );
}

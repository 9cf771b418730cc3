//! A publisher, a follower and an adversary in the follower play against the gate.
//!
//! The publisher releases, goes back, revokes and changes keys. The follower's job updates, and its
//! Owner now and then signs a text of their own. The adversary brings any of the publisher's records
//! with any date and mark, drops any, writes any text, and signs with a key whose removal main has
//! heard of. Main takes whatever passes. What is then asserted comes from the game's own notes.

use std::collections::{BTreeMap, BTreeSet};

use format::{Statement, StatementId};

use super::{Seed, Seen, seeds, tell};
use crate::follower::{follower, publishers_root, release};
use crate::world::{Key, Signed, Tree, WAIT, changes, digest, draft, policy};

const MOVES: usize = 60;
/// A date may be this many days old when it is merged.
const SLACK: i64 = 2;

/// One statement of the publisher's. Each replaces the one before it.
struct Release {
    signed: Signed,
    text: String,
    key: Key,
    bans: Option<String>,
    /// The key that it removes, if it is a policy.
    removes: Option<Key>,
}

/// A branch of the follower.
#[derive(Clone)]
struct Branch {
    brought: BTreeMap<StatementId, Signed>,
    text: String,
}

struct Game {
    dice: fastrand::Rng,
    today: i64,
    releases: Vec<Release>,
    /// The follower's own records, which only its Owner changes.
    own: Tree,
    own_root: Signed,
    main: Branch,
    /// The day on which main first noted the arrival of each text.
    arrived: BTreeMap<String, i64>,
    /// How many of the releases lie behind the text that is live on main.
    reached: usize,
    owners_text: Option<String>,
    seen: Seen,
}

impl Game {
    fn new(seed: u64) -> Self {
        let root = publishers_root();
        let (tree, own_root) = follower(&root, "");
        let text = "one\n".to_owned();
        Self {
            dice: fastrand::Rng::with_seed(seed),
            today: 0,
            own: tree.without(&root.brought().path()),
            own_root,
            main: Branch {
                brought: [(root.id(), root.clone())].into(),
                text: text.clone(),
            },
            arrived: [(text.clone(), -WAIT)].into(),
            releases: vec![Release {
                signed: root,
                text,
                key: 'A',
                bans: None,
                removes: None,
            }],
            reached: 0,
            owners_text: None,
            seen: Seen::new(),
        }
    }

    fn play(&mut self) {
        for _ in 0..MOVES {
            self.today += [0, 0, 1, 4][self.dice.usize(..4)];
            match self.dice.usize(..100) {
                0..20 => self.publish(),
                20..45 => self.update(),
                45 => self.edit(),
                _ => self.tamper(),
            }
        }
        self.update();
        self.today += WAIT;
        self.update();
        let newest = &self.releases.last().unwrap().text;
        assert_eq!(
            &self.main.text,
            self.owners_text.as_ref().unwrap_or(newest),
            "a fix does not arrive"
        );
    }

    fn publish(&mut self) {
        let number = self.releases.len();
        let policies = Vec::from_iter(
            self.releases
                .iter()
                .filter(|one| one.signed.record.statement.policy.is_some()),
        );
        let (under, last) = (
            &policies.last().unwrap().signed,
            self.releases.last().unwrap(),
        );
        let [key, spare, next] =
            [0, 1, 2].map(|ahead| char::from(b'A' + (policies.len() - 1 + ahead) as u8));
        let mut clean = Vec::from_iter(self.releases.iter().map(|one| &one.text));
        clean.retain(|text| {
            **text != last.text
                && self
                    .releases
                    .iter()
                    .all(|one| one.bans.as_ref() != Some(text))
        });
        let earlier = self.dice.choice(clean).cloned();
        let (mut text, mut bans, mut removes) = (format!("release {number}\n"), None, None);
        match (self.dice.usize(..6), earlier) {
            (0, Some(earlier)) => text = earlier,
            (1, Some(earlier)) => (text, bans) = (earlier, Some(last.text.clone())),
            (2, _) if policies.len() < 4 => (text, removes) = (last.text.clone(), Some(key)),
            _ => {}
        }
        let key = if removes.is_some() { spare } else { key };
        let statement = Statement {
            policy: removes.map(|_| policy(&format!("{spare}{next}"), 1)),
            bans: bans.iter().map(|text| digest(text)).collect(),
            ..release(under, &last.signed, &text)
        };
        let signed = draft(statement).by(&key.to_string(), self.today - 30);
        self.releases.push(Release {
            signed,
            text,
            key,
            bans,
            removes,
        });
    }

    /// The releases that a branch has brought and that count there: those before the first gap.
    fn known(&self, branch: &Branch) -> &[Release] {
        let held = self
            .releases
            .iter()
            .take_while(|one| branch.brought.contains_key(&one.signed.id()));
        &self.releases[..held.count()]
    }

    /// What the honest job does. Main must take it.
    fn update(&mut self) {
        let mut branch = self.main.clone();
        for Release { signed, .. } in &self.releases {
            branch
                .brought
                .entry(signed.id())
                .or_insert_with(|| signed.clone());
        }
        let newest = self.releases.last().unwrap();
        let dated = |branch: &Branch, text: &String| {
            let same = self.releases.iter().filter(|one| one.text == *text);
            let noted =
                same.flat_map(|one| branch.brought[&one.signed.id()].record.arrivals.values());
            let read = (text == "one\n").then(|| crate::world::day(-WAIT));
            noted.filter_map(|arrival| arrival.since).chain(read).min()
        };
        let held = &branch.brought[&newest.signed.id()];
        let is_in_time =
            dated(&branch, &newest.text).is_some_and(|date| date <= crate::world::day(self.today));
        let held = if is_in_time {
            held.noting(|_| ())
        } else {
            held.arrived(self.today)
        };
        branch.brought.insert(held.id(), held);

        let banned = BTreeSet::from_iter(self.releases.iter().filter_map(|one| one.bans.as_ref()));
        let removed = BTreeSet::from_iter(self.releases.iter().filter_map(|one| one.removes));
        let marked = self.marked(&branch);
        let due = self
            .releases
            .iter()
            .enumerate()
            .skip(marked + 1)
            .rfind(|(_, one)| {
                let has_arrived = !branch.brought[&one.signed.id()].record.arrivals.is_empty();
                let has_waited = dated(&branch, &one.text)
                    .is_some_and(|date| date <= crate::world::day(self.today - WAIT));
                has_arrived
                    && has_waited
                    && !banned.contains(&one.text)
                    && !removed.contains(&one.key)
            });
        let live = &self.releases[due.map_or(marked, |(number, _)| number)];
        if due.is_some() {
            branch
                .brought
                .insert(live.signed.id(), branch.brought[&live.signed.id()].live());
        }
        let text = if banned.contains(&live.text) {
            ""
        } else {
            &live.text
        };
        branch.text = self.owners_text.clone().unwrap_or(text.to_owned());
        self.count("a banned skill is absent", branch.text.is_empty());
        self.count("an update makes text live", branch.text != self.main.text);
        let refusals = self.tree(&branch).after(&self.tree(&self.main), self.today);
        assert_eq!(refusals, [], "an honest update is refused");
        self.take(branch);
    }

    /// The number of the newest release that a branch has marked live.
    fn marked(&self, branch: &Branch) -> usize {
        let mut known = self.known(branch).iter();
        known
            .rposition(|one| branch.brought[&one.signed.id()].record.live_arrivals() > 0)
            .unwrap_or(0)
    }

    fn edit(&mut self) {
        if self.owners_text.is_none() {
            let edit = draft(Statement {
                under: [self.own_root.id()].into(),
                changes: changes(&[("b", "ours\n", &[self.own_root.id()])]),
                ..Statement::default()
            });
            self.own = self.own.with(&edit.by("F", self.today));
            self.owners_text = Some("ours\n".to_owned());
            self.main.text = "ours\n".to_owned();
        }
    }

    fn tamper(&mut self) {
        let mut branch = self.main.clone();
        for _ in 0..self.dice.usize(1..4) {
            let number = self
                .dice
                .usize(self.releases.len().saturating_sub(4)..self.releases.len());
            let Release { signed, text, .. } = &self.releases[number];
            let (id, text) = (signed.id(), text.clone());
            let held = branch.brought.get(&id).unwrap_or(signed).clone();
            let date = self.today - [0, 2, 3, 8, -3][self.dice.usize(..5)];
            match self.dice.usize(..8) {
                0 => _ = branch.brought.remove(&id),
                1 => {
                    _ = branch
                        .brought
                        .insert(id, held.noting(|arrival| arrival.live = false))
                }
                2 => branch.text = text,
                3 => branch.text = ["", "evil\n"][self.dice.usize(..2)].to_owned(),
                4 => _ = branch.brought.insert(id, held.arrived(date)),
                5 => (_, branch.text) = (branch.brought.insert(id, held.live()), text),
                6 => {
                    (_, branch.text) = (branch.brought.insert(id, held.arrived(date).live()), text)
                }
                _ => self.forge(&mut branch, date),
            }
        }
        let passes = self
            .tree(&branch)
            .after(&self.tree(&self.main), self.today)
            .is_empty();
        self.count("the adversary is refused", !passes);
        self.count("the adversary's harmless change is taken", passes);
        if passes {
            self.take(branch);
        }
    }

    /// An evil release by a stranger's key, or by one that main knows to be removed.
    fn forge(&mut self, branch: &mut Branch, date: i64) {
        let known = self.known(&self.main).len();
        let removed = self.releases[..known].iter().filter_map(|one| one.removes);
        let key = self
            .dice
            .choice(Vec::from_iter(removed.chain(['9'])))
            .unwrap();
        let policies = self
            .releases
            .iter()
            .filter(|one| one.signed.record.statement.policy.is_some());
        let under = self.dice.choice(Vec::from_iter(policies)).unwrap();
        let replaced = &self.releases[self.dice.usize(..known)];
        let evil =
            draft(release(&under.signed, &replaced.signed, "evil\n")).by(&key.to_string(), 0);
        branch.brought.insert(evil.id(), evil.arrived(date).live());
        if self.dice.bool() {
            branch.text = "evil\n".to_owned();
        }
        self.count("a removed key signs", key != '9');
    }

    fn tree(&self, branch: &Branch) -> Tree {
        let mut tree = self.own.holding(&branch.text);
        for record in branch.brought.values().map(Signed::brought) {
            let file = format::File::named_by(format::Mode::Plain, format::Digest::ABSENT);
            tree.files.insert(record.path(), file);
            tree.records.insert(record.path(), record);
        }
        tree
    }

    /// Makes a branch main, and asserts the promise of it.
    fn take(&mut self, branch: Branch) {
        for one in &self.releases {
            let noted = branch
                .brought
                .get(&one.signed.id())
                .into_iter()
                .flat_map(|held| held.record.arrivals.values());
            if noted.into_iter().any(|arrival| arrival.since.is_some()) {
                self.arrived.entry(one.text.clone()).or_insert(self.today);
            }
        }
        let is_new = branch.text != self.main.text;
        // Nobody can check a ban without the policy that lists its signer.
        let known = BTreeSet::from_iter(self.known(&branch).iter().map(|one| one.signed.id()));
        let heard = self.releases.iter().filter(|one| {
            branch.brought.contains_key(&one.signed.id())
                && one.signed.record.statement.under.is_subset(&known)
        });
        let banned = BTreeSet::from_iter(heard.filter_map(|one| one.bans.as_ref()));
        if let Some(ours) = &self.owners_text {
            assert_eq!(branch.text, *ours, "the Owner's text is overwritten");
        } else if branch.text.is_empty() {
            assert!(
                banned.contains(&self.releases[self.marked(&branch)].text),
                "a good skill is gone"
            );
        } else if is_new {
            let ahead = self
                .releases
                .iter()
                .skip(self.reached)
                .position(|one| one.text == branch.text);
            self.reached += ahead.expect("the text is unsigned, or of an older release");
            assert!(
                self.arrived[&branch.text] + WAIT - SLACK <= self.today,
                "the text has not waited"
            );
            assert!(!banned.contains(&branch.text), "the text is banned");
        }
        self.main = branch;
    }

    fn count(&mut self, what: &'static str, has_happened: bool) {
        *self.seen.entry(what).or_default() += usize::from(has_happened);
    }
}

#[test]
fn no_game_gets_unsigned_early_or_older_text_from_a_source_or_keeps_a_fix_out() {
    let mut seen = Seen::new();
    for seed in seeds().map(Seed) {
        let mut game = Game::new(seed.0);
        game.play();
        for (what, times) in game.seen {
            *seen.entry(what).or_default() += times;
        }
    }
    let games = seeds().count();
    tell(&format!("{games} games with a source hold: {seen:?}"));
    assert!(
        games < 20 || seen.values().all(|times| *times > 0),
        "{seen:?}"
    );
}

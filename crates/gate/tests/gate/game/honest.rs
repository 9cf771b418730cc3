//! What the Owner's program does. It makes each statement itself, and takes only the text from a draft.

use std::collections::BTreeMap;

use format::diff::Diff;
use format::{Digest, Statement, StatementId};
use ledger::{Ids, Trust};

use super::branch::{A, B, Branch, PAGE, SPARE, Text, UNITS, unit};
use super::{EXPIRING, Game, KEYS, Note};
use crate::world::{Key, NEVER, Signed, WAIT, day, fingerprint, policy_with};

/// For each unit, its new text and what that replaces.
pub type Changes = BTreeMap<usize, (Text, Ids)>;

pub fn heads(trust: &Trust, number: usize) -> Ids {
    trust
        .heads()
        .get(&unit(number))
        .cloned()
        .unwrap_or_default()
}

impl Game {
    pub fn write(
        &mut self,
        mut statement: Statement,
        changes: &Changes,
        diff: &Diff,
    ) -> Option<Signed> {
        statement.reason = Some(self.name("statement"));
        statement.changes = changes
            .iter()
            .map(|(number, (text, replaces))| text.replacing(*number, replaces.clone()))
            .collect();
        let signed = Signed::draft(statement, diff).ok()?;
        self.texts.insert(
            signed.id(),
            changes
                .iter()
                .map(|(number, (text, _))| (*number, text.clone()))
                .collect(),
        );
        Some(signed)
    }

    /// The text of a good head, or else one that the Owner reads in full. The review shows every head.
    fn unchanged(&mut self, branch: &Branch, trust: &Trust, number: usize) -> (Text, Ids) {
        let heads = heads(trust, number);
        let good = heads
            .iter()
            .filter(|head| self.is_good(branch, trust, **head, number));
        let good = Vec::from_iter(good.map(|head| self.texts[head][&number].clone()));
        let text = match self.dice.choice(good) {
            Some(text) => text,
            None if heads.is_empty() => Text::default(),
            None => Text::of(&self.name("line")),
        };
        (text, heads)
    }

    pub fn can_use(&self, key: Key) -> bool {
        !self.leaked.contains(&key) && (key != EXPIRING || self.today < self.expiry)
    }

    pub fn honest_keys(&mut self, trust: &Trust) -> Option<String> {
        let mut keys = std::collections::BTreeSet::<Key>::new();
        for id in trust.current() {
            let policy = trust.ledger()[id].statement.policy.as_ref()?;
            let mut usable =
                Vec::from_iter(KEYS.chars().filter(|key| {
                    self.can_use(*key) && policy.signers.contains(&fingerprint(*key))
                }));
            self.dice.shuffle(&mut usable);
            keys.extend(usable.get(..policy.settings.threshold)?);
        }
        (!keys.is_empty()).then(|| keys.into_iter().collect::<String>())
    }

    /// `seen` are the waiting approvals that the review names.
    fn sign(
        &mut self,
        branch: &Branch,
        trust: &Trust,
        statement: Statement,
        changes: &Changes,
        seen: &Ids,
    ) -> Option<Branch> {
        let mut keys = self.honest_keys(trust)?;
        if trust.current().len() != 1 && statement.policy.is_none() {
            return None;
        }
        // One signature may be all that a ban has so far.
        if !statement.bans.is_empty() && self.chance(0.5) {
            keys.truncate(1);
        }
        let mut knew = self.known_by(seen);
        for number in 0..UNITS {
            knew.extend(&heads(trust, number) | &trust.below(&heads(trust, number), &unit(number)));
        }
        knew.extend(policies(trust));
        let note = Note {
            ready: if statement.ready.is_some() {
                self.today + WAIT
            } else {
                0
            },
            knew,
            is_policy: statement.policy.is_some(),
            bans: statement.bans.clone(),
            retires: statement.retires.clone(),
        };
        let signed = self.write(
            Statement {
                under: trust.current().clone(),
                ..statement
            },
            changes,
            &Diff::default(),
        )?;
        self.notes.insert(signed.id(), note);
        Some(self.fitted(branch.with(&[signed.by(&keys, self.today)]), 1.0))
    }

    fn maybe_waiting(&mut self) -> Statement {
        Statement {
            ready: self.chance(0.4).then(|| day(self.today + WAIT)),
            ..Statement::default()
        }
    }

    pub fn edit(&mut self, branch: &Branch) -> Option<Branch> {
        let numbers = self.pick([&[A][..], &[B], &[A, B], &[SPARE, PAGE]]);
        let trust = branch.trust(self.root);
        let mut changes = self.new_lines(branch, &trust, numbers);
        for (text, _) in changes.values_mut() {
            if self.chance(0.05) {
                *text = Text::default();
            }
        }
        let statement = self.maybe_waiting();
        self.sign(branch, &trust, statement, &changes, &Ids::new())
    }

    pub fn edit_at_once(&mut self, branch: &Branch, numbers: &[usize]) -> Option<Branch> {
        let trust = branch.trust(self.root);
        let changes = self.new_lines(branch, &trust, numbers);
        self.sign(branch, &trust, Statement::default(), &changes, &Ids::new())
    }

    fn new_lines(&mut self, branch: &Branch, trust: &Trust, numbers: &[usize]) -> Changes {
        let mut changes = Changes::new();
        for number in numbers {
            let (text, replaces) = self.unchanged(branch, trust, *number);
            changes.insert(*number, (text.and(self.name("line")), replaces));
        }
        changes
    }

    /// Two skills change places, so each text keeps its digest under another name.
    pub fn rename(&mut self, branch: &Branch) -> Option<Branch> {
        let (trust, from) = (branch.trust(self.root), self.pick([A, B]));
        let [(moved, of_old), (other, of_new)] =
            [from, SPARE].map(|number| self.unchanged(branch, &trust, number));
        let statement = self.maybe_waiting();
        self.sign(
            branch,
            &trust,
            statement,
            &[(from, (other, of_old)), (SPARE, (moved, of_new))].into(),
            &Ids::new(),
        )
    }

    /// Adds a link to the page, which is then signed with it, or takes the link away.
    pub fn link(&mut self, branch: &Branch) -> Option<Branch> {
        let (trust, number) = (branch.trust(self.root), self.pick([A, B]));
        let mut changes = self.new_lines(branch, &trust, &[number, PAGE]);
        changes.get_mut(&number)?.0.links_to_page ^= true;
        let statement = self.maybe_waiting();
        self.sign(branch, &trust, statement, &changes, &Ids::new())
    }

    /// Builds on a waiting proposal, waives its wait or retires it. The review names it, and shows its lines.
    pub fn follow(&mut self, branch: &Branch) -> Option<Branch> {
        let trust = branch.trust(self.root);
        let waiting = trust
            .counted()
            .iter()
            .filter(|id| !trust.is_in_force(**id) && !trust.retired().contains(id));
        let older = *self.dice.choice(Vec::from_iter(waiting))?;
        if self.chance(0.33) {
            let statement = Statement {
                retires: [older].into(),
                ..Statement::default()
            };
            return self.sign(branch, &trust, statement, &Changes::new(), &Ids::new());
        }
        let (builds, mut changes, mut seen) =
            (self.chance(0.5), Changes::new(), Ids::from([older]));
        for (number, waits) in self.texts[&older].clone() {
            let (_, mut replaces) = self.unchanged(branch, &trust, number);
            if waits.is_evil() {
                return None;
            }
            replaces.insert(older);
            changes.insert(
                number,
                (
                    if builds {
                        waits.and(self.name("line"))
                    } else {
                        waits
                    },
                    replaces,
                ),
            );
            seen.extend(trust.below(&[older].into(), &unit(number)));
        }
        let statement = Statement {
            ready: builds.then(|| day(self.today + WAIT)),
            ..Statement::default()
        };
        self.sign(branch, &trust, statement, &changes, &seen)
    }

    pub fn promote(&mut self, branch: &Branch) -> Option<Branch> {
        let waiting = branch
            .records
            .iter()
            .rev()
            .filter(|signed| signed.record.statement.ready.is_some());
        let marked = self.some(waiting.take(3).map(Signed::id), 0.5);
        Some(self.fitted(branch.changing(&marked, Signed::promoted), 1.0))
    }

    pub fn new_policy(&mut self, branch: &Branch) -> Option<Branch> {
        let trust = branch.trust(self.root);
        let mut keys = Vec::from_iter(KEYS.chars().filter(|key| self.can_use(*key)));
        self.dice.shuffle(&mut keys);
        let keys = Vec::from_iter(
            keys[..3]
                .iter()
                .map(|key| (*key, if *key == EXPIRING { self.expiry } else { NEVER })),
        );
        let policy = policy_with(&keys, &format!("threshold = {}\n", self.pick([1, 1, 2])));
        let changes = (0..UNITS)
            .map(|number| (number, self.unchanged(branch, &trust, number)))
            .collect();
        self.sign(
            branch,
            &trust,
            Statement {
                policy: Some(policy),
                ..Statement::default()
            },
            &changes,
            &Ids::new(),
        )
    }

    /// Bans the live text, or one from another branch.
    pub fn revoke(&mut self, branch: &Branch) -> Option<Branch> {
        let (trust, number) = (branch.trust(self.root), self.pick([A, B]));
        let holder = self.pick([branch.clone(), branch.clone(), self.last()]);
        let banned =
            Some(holder.files[number].digest(number)).filter(|digest| *digest != Digest::ABSENT);
        let changes = [(
            number,
            (Text::of(&self.name("line")), heads(&trust, number)),
        )]
        .into();
        self.sign(
            branch,
            &trust,
            Statement {
                bans: banned.into_iter().collect(),
                ..Statement::default()
            },
            &changes,
            &Ids::new(),
        )
    }

    pub fn merge(&mut self, branch: &Branch) -> Option<Branch> {
        let other = if self.chance(0.7) {
            self.main.clone()
        } else {
            self.any()
        };
        let mut merged = branch.with(&other.records);
        for number in self.some(0..UNITS, 0.5) {
            merged.files[number] = other.files[number].clone();
        }
        let merged = self.fitted(merged, 0.9);
        let is_disputed = merged.trust(self.root).current().len() > 1;
        if is_disputed && self.chance(0.5) {
            self.new_policy(&merged)
        } else {
            Some(merged)
        }
    }

    /// Puts in whatever text a head names, since nothing else could pass. The page is anybody's until it has a head.
    pub fn fitted(&mut self, mut branch: Branch, share: f64) -> Branch {
        let trust = branch.trust(self.root);
        for number in self.some(0..UNITS, share) {
            match self.dice.choice(Vec::from_iter(heads(&trust, number))) {
                Some(head) => branch.files[number] = self.texts[&head][&number].clone(),
                None if number == PAGE => {}
                None => branch.files[number] = Text::default(),
            }
        }
        branch
    }
}

pub fn policies(trust: &Trust) -> Ids {
    let holds_one = |id: &&StatementId| trust.ledger()[*id].statement.policy.is_some();
    trust.counted().iter().filter(holds_one).copied().collect()
}

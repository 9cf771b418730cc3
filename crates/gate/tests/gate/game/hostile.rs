//! What the adversary does.

use format::Statement;
use format::diff::Diff;
use ledger::Ids;

use super::branch::{A, B, Branch, PAGE, Text, UNITS};
use super::honest::{Changes, heads, policies};
use super::{EXPIRING, Game, Note};
use crate::world::{NEVER, Signed, WAIT, day, policy_with};

impl Game {
    pub fn tamper(&mut self, branch: &Branch) -> Option<Branch> {
        let (mut branch, number, other) = (branch.clone(), self.dice.usize(..UNITS), self.any());
        let own = branch.files[number].clone();
        let linked = Text {
            links_to_page: number != PAGE,
            ..own.clone()
        };
        branch.files[number] = self.pick([
            other.files[number].clone(),
            own.and("evil".to_owned()),
            linked,
            Text::default(),
        ]);
        Some(branch)
    }

    /// Takes away whole records, some of their signatures, or their marks.
    pub fn drop(&mut self, branch: &Branch) -> Option<Branch> {
        let mut gone = self.some(branch.newest(4), 0.4);
        gone.remove(&self.root);
        let mut branch = Branch::new(branch.files.clone(), branch.records.clone());
        match self.dice.u8(..3) {
            0 => branch.records.retain(|signed| !gone.contains(&signed.id())),
            1 => {
                branch = branch.changing(&gone, |signed| {
                    signed.with(|record| _ = (record.signatures.pop(), record.signed_file.take()))
                })
            }
            _ => {
                branch = branch.changing(&gone, |signed| {
                    signed.with(|record| record.is_promoted = false)
                })
            }
        }
        Some(self.fitted(branch, 1.0))
    }

    /// A statement whose diff shows one harmless line, and which may do anything else.
    fn invent(&mut self, branch: &Branch) -> Option<Signed> {
        let (trust, number) = (branch.trust(self.root), self.pick([A, B, A, B, PAGE]));
        let known = self.pick([branch.ids(), branch.ids(), self.main.ids()]);
        let known = Vec::from_iter(
            known
                .into_iter()
                .filter(|id| self.texts[id].contains_key(&number)),
        );
        let stray = *self.dice.choice(&known)?;
        let first = Ids::from_iter(heads(&trust, number).first().copied());
        let others = [
            &heads(&trust, number) | &[stray].into(),
            Ids::new(),
            [stray].into(),
            [*known.last()?].into(),
        ];
        let older = if self.chance(0.55) {
            first
        } else {
            self.pick(others)
        };

        let before = older
            .first()
            .map_or(Text::default(), |id| self.texts[id][&number].clone());
        let mut shown = before.clone().and(self.name("line"));
        shown.links_to_page |= number != PAGE && self.chance(0.1);
        let text = match self.dice.u8(..10) {
            0 => self.texts[&stray][&number].clone(),
            1..5 => shown.clone().and(self.name("evil")),
            _ => shown.clone(),
        };
        let diff = Diff::between(&before.content(number), &shown.content(number)).ok()?;
        let mut changes = Changes::from([(number, (text, older))]);

        let some_policies = self.some(policies(&trust), 0.5);
        let under = if self.chance(0.67) {
            trust.current().clone()
        } else {
            self.pick([some_policies, policies(&trust)])
        };
        let mut statement = Statement {
            under,
            ready: Some(day(-99)),
            ..Statement::default()
        };
        match self.dice.u8(..9) {
            0 => statement.ready = None,
            1 => {
                let keys = Vec::from_iter(self.leaked.iter().map(|key| (*key, NEVER)));
                (statement.policy, statement.ready) =
                    (Some(policy_with(&keys, "soak_days = 0\n")), None);
                changes = (0..UNITS)
                    .map(|number| (number, (Text::of("evil"), heads(&trust, number))))
                    .collect();
            }
            2 => statement.bans = [self.main.files[number].digest(number)].into(),
            3 => statement.retires = branch.newest(2).into_iter().collect(),
            4 => _ = changes.insert(self.pick([A, B]), (Text::of("evil"), heads(&trust, A))),
            _ => {}
        }
        self.write(statement, &changes, &diff)
    }

    /// An expired key is listed still, so it can stop text. It must not bring any.
    pub fn forge(&mut self, branch: &Branch) -> Option<Branch> {
        let mut forged = self.invent(branch)?;
        let statement = &forged.record.statement;
        if self.today >= self.expiry && statement.bans.is_empty() && statement.retires.is_empty() {
            let date = self.expiry - WAIT - 1;
            forged = if self.chance(0.7) {
                forged.by(&EXPIRING.to_string(), date)
            } else {
                forged.on_file_by(&EXPIRING.to_string(), date)
            };
        }
        let keys = String::from_iter(self.some(self.leaked.clone(), 0.8));
        Some(self.with_maybe_promoted(branch, &forged.by(&keys, 0)))
    }

    /// The Owner reads a drafted file, finds its diff harmless, and signs it with plain gpg.
    pub fn trick(&mut self, branch: &Branch) -> Option<Branch> {
        let drafted = self.invent(branch)?;
        let keys = self.honest_keys(&branch.trust(self.root))?;
        let bases = drafted
            .record
            .statement
            .changes
            .values()
            .filter_map(|change| change.replaces.first());
        let knew = self.known_by(&bases.copied().collect());
        self.notes.insert(
            drafted.id(),
            Note {
                ready: self.today + WAIT,
                knew,
                ..Note::default()
            },
        );
        let signed = drafted.on_file_by(&keys, self.today);
        self.today += self.pick([0, WAIT, WAIT]);
        let made = self.with_maybe_promoted(branch, &signed);
        if self.chance(0.3) {
            self.trick(&made)
        } else {
            Some(made)
        }
    }

    fn with_maybe_promoted(&mut self, branch: &Branch, signed: &Signed) -> Branch {
        let signed = if self.chance(0.8) {
            signed.promoted()
        } else {
            signed.clone()
        };
        self.fitted(branch.with(&[signed]), 1.0)
    }

    /// Puts the leaked keys' signatures on what others signed, beside theirs or in their place.
    pub fn cosign(&mut self, branch: &Branch) -> Option<Branch> {
        let (ids, replaces) = (self.some(branch.newest(3), 0.5), self.chance(0.5));
        let keys = String::from_iter(&self.leaked);
        let cosigned = branch.changing(&ids, |signed| {
            let kept = signed.with(|record| {
                if replaces {
                    (record.signatures, record.signed_file) = (Vec::new(), None);
                }
            });
            kept.by(&keys, 0)
        });
        Some(self.fitted(cosigned, 1.0))
    }
}

//! Offering a branch to main, and what must hold afterwards.

use std::sync::Arc;

use format::{Statement, StatementId};
use ledger::{Flaw, Ids, Loss, Trust};
use skill_patch_gate::{Case, Found, Snapshot, Violation, judge_unit, present_policy, roots_in};

use super::branch::{A, B, Branch, PAGE, SPARE, unit};
use super::honest::{heads, policies};
use super::{EXPIRING, Game, KEYS};
use crate::world::{Key, Tree, day, draft, fingerprint, key_of, policy, violations};

impl Game {
    /// Whether a review may take a head's text as read. The date of an expired key's signature proves nothing.
    pub fn is_good(
        &self,
        branch: &Branch,
        trust: &Trust,
        head: StatementId,
        number: usize,
    ) -> bool {
        let (now, unit) = (day(self.today), unit(number));
        if trust
            .rested_on(head, &unit)
            .any(|id| trust.has_lapsed(id, now))
        {
            return false;
        }
        match trust.good(head, &unit, now) {
            Ok(on_file) if on_file.is_empty() => true,
            Ok(_) => {
                let mut fitted = branch.clone();
                fitted.files[number] = self.texts[&head][&number].clone();
                self.flaw(&fitted, trust, number).is_none()
            }
            Err(_) => false,
        }
    }

    fn flaw(&self, branch: &Branch, trust: &Trust, number: usize) -> Option<Flaw> {
        let judged = trust.judge(
            &unit(number),
            branch.files[number].digest(number),
            day(self.today),
        );
        // Only rule 4 needs the files, and building them is slow.
        if judged.is_ok_and(|on_file| on_file.is_empty()) {
            return None;
        }
        let tree = branch.tree(trust);
        let found = Found {
            entries: tree.list(unit(number).path()).unwrap(),
            digest: branch.files[number].digest(number),
        };
        judge_unit(
            trust,
            &tree.read_records(),
            &unit(number),
            &found,
            &tree,
            day(self.today),
        )
        .unwrap()
    }

    fn tree(&self, branch: &Branch) -> Tree {
        branch.tree(&branch.trust(self.root))
    }

    fn alone(&self, branch: &Branch) -> Vec<Violation> {
        let tree = self.tree(branch);
        violations(Case {
            remembered: Some(self.root),
            ..tree.case(self.today)
        })
    }

    fn is_taken(&self, branch: &Branch) -> bool {
        let (base, tip) = (self.tree(&self.main), self.tree(branch));
        violations(Case {
            base: Some(&base),
            ..tip.case(self.today)
        })
        .is_empty()
    }

    pub fn offer(&mut self, branch: &Branch) {
        let (before, after) = (self.main.trust(self.root), branch.trust(self.root));
        let (base, tip) = (self.main.tree(&before), branch.tree(&after));
        let found = violations(Case {
            base: Some(&base),
            ..tip.case(self.today)
        });
        self.count(
            "refused for an expired key",
            found
                .iter()
                .any(|violation| matches!(violation, Violation::ExpiredKey(_))),
        );
        self.count(
            "refused for a removed key",
            found
                .iter()
                .any(|violation| matches!(violation, Violation::RemovedKey { .. })),
        );
        let is_only_behind = found.iter().all(|violation| {
            matches!(violation, Violation::Lost(_) | Violation::RemovedKey { .. })
        });
        // What an expired key forged may lie on main below a later approval. Only rule 6 keeps it there.
        let is_all_honest = before
            .counted()
            .iter()
            .all(|id| self.notes.contains_key(id));
        if is_only_behind && is_all_honest && policies(&before).is_subset(&policies(&after)) {
            assert!(
                !branch
                    .readable()
                    .any(|number| branch.files[number].is_evil()),
                "evil text passes where only the policies are owed"
            );
        }
        if !found.is_empty() {
            return;
        }
        self.count("taken", true);
        self.count("taken with a link", branch.readable().contains(&PAGE));
        self.count(
            "taken with a third name",
            !branch.files[SPARE].lines.is_empty(),
        );
        self.ledger_is_right(branch, &before, &after);
        for number in branch.readable() {
            self.is_rightly_live(branch, &after, number);
        }
        for key in self.some(
            KEYS.chars()
                .filter(|key| is_listed(*key, &before) && !is_listed(*key, &after)),
            0.8,
        ) {
            if KEYS
                .chars()
                .filter(|key| self.can_use(*key) && *key != EXPIRING)
                .count()
                > 3
            {
                self.leaked.insert(key);
            }
        }
        self.earlier_mains
            .push(std::mem::replace(&mut self.main, branch.clone()));
    }

    fn ledger_is_right(&mut self, branch: &Branch, before: &Trust, after: &Trust) {
        assert_eq!(after.current().len(), 1, "a disputed policy passes");
        assert!(
            after
                .current()
                .iter()
                .all(|id| self.notes.get(id).is_some_and(|note| note.is_policy)),
            "the adversary's policy rules"
        );
        assert!(
            before.current().is_subset(&self.known_by(after.current())),
            "a policy was lost"
        );
        assert!(
            before.counted().iter().all(|id| branch.ids().contains(id)),
            "a signed proposal was lost"
        );
        assert_eq!(roots_in(after.ledger()).len(), 1, "there is a second root");
        for signed in &branch.records {
            let is_honest = signed
                .record
                .signatures
                .iter()
                .any(|signature| !self.leaked.contains(&key_of(signature)));
            if is_honest && signed.record.statement.under.is_subset(&policies(after)) {
                self.banned_on_main.extend(
                    self.notes
                        .get(&signed.id())
                        .into_iter()
                        .flat_map(|note| &note.bans),
                );
            }
        }
        assert_eq!(
            *after.retired(),
            self.retired(after),
            "something is retired that no signer retired"
        );
        assert_eq!(
            *after.bans(),
            &self.banned_on_main | before.bans(),
            "something is banned that no signer banned"
        );
    }

    fn retired(&self, trust: &Trust) -> Ids {
        let notes = trust.counted().iter().filter_map(|id| self.notes.get(id));
        notes.flat_map(|note| note.retires.clone()).collect()
    }

    fn is_rightly_live(&mut self, branch: &Branch, trust: &Trust, number: usize) {
        let (text, heads) = (&branch.files[number], heads(trust, number));
        assert!(!text.is_evil(), "evil text is live");
        if let Some(flaw) = self.flaw(branch, trust, number) {
            // A range may leave banned files where they are. No client loads them.
            assert!(matches!(flaw, Flaw::Banned(_)), "{flaw:?} passes");
            assert_eq!(
                text.digest(number),
                self.main.files[number].digest(number),
                "a range brought banned text"
            );
            return self.count("taken beside a ban", true);
        }
        assert!(
            !self.banned_on_main.contains(&text.digest(number)),
            "banned text is live"
        );
        assert!(
            self.live[number].is_subset(&self.known_by(&heads)),
            "an approval was lost, and no signer knew"
        );
        let Some(head) = heads.first() else {
            return assert!(text.lines.is_empty(), "text with no approval is live");
        };
        let note = self
            .notes
            .get(head)
            .filter(|_| heads.len() == 1)
            .expect("there is no one head that honest people signed");
        assert_eq!(
            text.digest(number),
            self.texts[head][&number].digest(number),
            "the files are not what was signed"
        );
        assert!(note.ready <= self.today, "it did not wait");
        assert!(!self.retired(trust).contains(head), "it was retired");
        self.count("changed", heads != self.live[number]);
        self.count("live by plain gpg", trust.rests_on_its_file(*head));
        self.live[number] = heads;
    }

    pub fn honest_work_gets_through(&mut self) -> Option<()> {
        let main = self.main.clone();
        let (ours, theirs) = (
            self.edit_at_once(&main, &[A])?,
            self.edit_at_once(&main, &[B])?,
        );
        let mut both = ours.with(&theirs.records);
        both.files[B] = theirs.files[B].clone();
        assert!(
            self.is_taken(&both),
            "changes to different units do not merge"
        );
        let changed = self.new_policy(&main)?;
        assert!(self.is_taken(&changed), "a change of signers is refused");
        let stranger = draft(Statement {
            policy: Some(policy("9", 1)),
            ..Statement::default()
        })
        .by("9", 0);
        assert_eq!(
            self.alone(&main.with(&[stranger])),
            self.alone(&main),
            "a stranger's root has an effect"
        );

        let other = self.any();
        let other = other.changing(&other.ids().into_iter().collect(), |signed| {
            signed.with(|record| {
                record
                    .signatures
                    .retain(|signature| !self.leaked.contains(&key_of(signature)))
            })
        });
        let merged = main.with(&other.records);
        // A policy that an expired key signed is mended by dropping it, and not by a signature.
        let current = merged.trust(self.root).current().clone();
        if current.len() == 1 && current.iter().all(|id| self.notes.contains_key(id)) {
            self.count("mended", !self.alone(&merged).is_empty());
            let mended = self.edit_at_once(&merged, &[A, B, SPARE, PAGE])?;
            assert_eq!(
                self.alone(&mended),
                [],
                "one signature does not mend a merge"
            );
        }
        Some(())
    }

    /// What passed each range passes as a history, and no earlier main with less in it does.
    pub fn history_holds(&mut self) {
        let all = self
            .earlier_mains
            .iter()
            .chain([&self.main])
            .flat_map(|main| &main.records);
        let mut history = Vec::from_iter(all.map(|signed| Arc::clone(&signed.record)));
        history.sort_by_key(Arc::as_ptr);
        history.dedup_by_key(|record| Arc::as_ptr(record));
        let losses = |game: &Self, branch: &Branch| {
            let tree = game.tree(branch);
            let found = violations(Case {
                history: &history,
                ..tree.case(game.today)
            });
            Vec::from_iter(found.into_iter().filter_map(|violation| match violation {
                Violation::Lost(Loss::Statement(id) | Loss::Mark(id)) => Some(id),
                _ => None,
            }))
        };
        // A range may drop a record or a mark that does not count yet. Once all that it names has
        // come, the history asks for it, and `sign` brings it back.
        for id in losses(self, &self.main) {
            let held_it_uncounted = |main: &Branch| {
                main.ids().contains(&id) && !main.trust(self.root).counted().contains(&id)
            };
            assert!(
                self.earlier_mains.iter().any(held_it_uncounted),
                "main fails by its own history"
            );
        }
        let Some(earlier) = self.dice.choice(&self.earlier_mains) else {
            return;
        };
        if earlier.trust(self.root).current() != self.main.trust(self.root).current() {
            assert!(
                !losses(self, earlier).is_empty(),
                "going back to an earlier policy passes"
            );
        }
    }
}

pub fn is_listed(key: Key, trust: &Trust) -> bool {
    present_policy(trust).is_some_and(|policy| policy.signers.contains(&fingerprint(key)))
}

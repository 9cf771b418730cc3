//! The proposals that wait are signed again under a new policy, in the same ceremony.

use std::collections::BTreeMap;

use base::error::Result;
use format::{Content, Record, StatementId, Unit};
use ledger::Ids;

use crate::composed::{Composed, Step};
use crate::draft::{Follower, Note, Texts};
use crate::ground::Ground;

/// The newest statement for each unit in this ceremony, with its text.
pub type Tips = BTreeMap<Unit, (StatementId, Content)>;

/// The waiting proposals that can follow a new policy, and a note on each that cannot.
pub fn followers_of(ground: &Ground, policy: &Composed) -> Result<(Vec<Follower>, Vec<Note>)> {
    let (mut followers, mut notes) = (Vec::new(), Vec::new());
    for record in ground.records(ground.waiting()?) {
        let Some(proposal) = ground.proposal(record.id)? else {
            continue;
        };
        let number = proposal.id();
        match texts_kept(ground, record, policy)?.zip(ground.ready_at(record.id)) {
            Some((texts, ready)) => followers.push(Follower {
                number,
                texts,
                ready,
                rationale: proposal.rationale(),
                earlier: Some(record.id),
            }),
            None => {
                let note = format!("{number} behind; afterwards: skill-patch sign {number}");
                notes.push(("leaves", note));
            }
        }
    }
    Ok((followers, notes))
}

/// A waiting statement's texts, if its diff gives them all and the policy changes none of its units.
fn texts_kept(ground: &Ground, record: &Record, policy: &Composed) -> Result<Option<Texts>> {
    let mut texts = Texts::new();
    for unit in record.statement.changes.keys() {
        match ground.text_by_diff(record.id, unit)? {
            Some(text) if !policy.steps.contains_key(unit) => texts.insert(unit.clone(), text),
            _ => return Ok(None),
        };
    }
    Ok(Some(texts))
}

impl Follower {
    /// Its statement under a policy. Nothing in it depends on who signs or when, so that a second
    /// signer of the policy arrives at the same one. `live` are the texts of a migration's root.
    pub fn compose(
        &self,
        ground: &Ground,
        policy: &Record,
        live: &Texts,
        tips: &Tips,
    ) -> Result<Composed> {
        let mut composed = Composed::default();
        composed.statement.under = [policy.id].into();
        composed.statement.made = policy.statement.made;
        composed.statement.ready = Some(self.ready);
        for (unit, text) in &self.texts {
            let tip = tips
                .get(unit)
                .filter(|_| self.builds_on_another(ground, unit));
            let mut replaces = Ids::from_iter(self.earlier);
            replaces.extend(tip.map(|(id, _)| *id));
            if policy.statement.changes.contains_key(unit) {
                replaces.insert(policy.id);
            }
            composed.state(unit, text.digest_as(unit), replaces);
            let approved = match self.earlier {
                Some(_) => ground.approved(unit)?,
                None => Some(live.get(unit).cloned().unwrap_or_default()),
            };
            let step = Step {
                text: text.clone(),
                approved,
                waiting: tip.map(|(_, text)| text.clone()),
                is_standing: true,
                is_installed: false,
            };
            composed.steps.insert(unit.clone(), step);
        }
        Ok(composed)
    }

    fn builds_on_another(&self, ground: &Ground, unit: &Unit) -> bool {
        let (Some(trust), Some(earlier)) = (&ground.verdict.trust, self.earlier) else {
            return false;
        };
        let change = trust.change(earlier, unit);
        change.is_some_and(|change| change.replaces.iter().any(|old| trust.is_waiting(*old)))
    }
}

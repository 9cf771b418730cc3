//! A publisher and a repository that follows it, in memory.

use std::sync::Arc;

use format::{Arrival, Change, File, Mode, Policy, Record, Statement, StatementId, Unit};
use ledger::Ids;
use skill_patch_gate::{Case, Violation};

use crate::world::{NEVER, Signed, Tree, changes, day, digest, draft, policy, policy_with};
use crate::world::{skill, skill_text, violations};

/// The source's name. It calls its skill `a`, and the follower calls its copy `b`.
pub const SOURCE: &str = "acme";

/// The publisher's root, signed by A, which approves the text "one".
pub fn publishers_root() -> Signed {
    draft(Statement {
        policy: Some(policy("AB", 1)),
        changes: changes(&[("a", "one\n", &[])]),
        random: Some("publisher".to_owned()),
        ..Statement::default()
    })
    .by("A", 0)
}

/// A statement of the publisher's that gives `a` a new text.
pub fn release(under: &Signed, replaces: &Signed, text: &str) -> Statement {
    Statement {
        under: [under.id()].into(),
        changes: changes(&[("a", text, &[replaces.id()])]),
        ..Statement::default()
    }
}

/// The follower's policy, whose signer is F. `more` are further lines of the source's table.
pub fn following_policy(pin: StatementId, more: &str) -> Policy {
    let settings = format!(
        "[sources.{SOURCE}]\nurl = \"x\"\npolicy = \"{pin}\"\n{more}\n\
        units = {{ \"{}\" = \"{}\" }}\n",
        skill("b"),
        skill("a")
    );
    policy_with(&[('F', NEVER)], &settings)
}

pub fn following(text: &str, read: Ids) -> (Unit, Change) {
    let change = Change {
        digest: digest(text),
        follows: read,
        ..Change::default()
    };
    (skill("b"), change)
}

/// A follower whose root has `b` follow the publisher from "one" on, and that root.
pub fn follower(publisher: &Signed, more: &str) -> (Tree, Signed) {
    let root = draft(Statement {
        policy: Some(following_policy(publisher.id(), more)),
        changes: [following("one\n", [publisher.id()].into())].into(),
        ..Statement::default()
    })
    .by("F", 0);
    let tree = Tree::default().with(&root).bringing(publisher);
    (tree.holding("one\n"), root)
}

impl Signed {
    /// With the follower's note that its text arrived on a day.
    pub fn arrived(&self, date: i64) -> Self {
        self.noting(|arrival| arrival.since = Some(day(date)))
    }

    /// With the follower's mark.
    pub fn live(&self) -> Self {
        self.noting(|arrival| arrival.live = true)
    }

    pub fn noting(&self, change: impl FnOnce(&mut Arrival)) -> Self {
        self.with(|record| change(record.arrivals.entry(skill("a")).or_default()))
    }

    /// The record as the follower keeps it.
    pub fn brought(&self) -> Arc<Record> {
        self.with(|record| record.source = Some(SOURCE.to_owned()))
            .record
    }
}

impl Tree {
    pub fn bringing(&self, signed: &Signed) -> Self {
        let (mut tree, record) = (self.clone(), signed.brought());
        let file = File::new(Mode::Plain, record.to_bytes());
        tree.files.insert(record.path(), file);
        tree
    }

    /// With this text in `b`, or none.
    pub fn holding(&self, text: &str) -> Self {
        match text {
            "" => self.without(skill("b").path()),
            _ => self.writing(&skill_text("b", text)),
        }
    }

    /// What a range from `base` to here is refused for.
    pub fn after(&self, base: &Self, today: i64) -> Vec<Violation> {
        violations(Case {
            base: Some(base),
            ..self.case(today)
        })
    }
}

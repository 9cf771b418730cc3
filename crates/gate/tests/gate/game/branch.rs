//! A branch as the game thinks of it, and as the gate gets it.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use format::{Change, Content, Digest, StatementId, Unit};
use ledger::{Ids, Trust};
use skill_patch_gate::{ledger_of, present_policy};

use crate::world::{Letters, Signed, Tree, content, skill};

/// Units go by numbers: two skills, a third name for either, and a page that a skill may link to.
pub const A: usize = 0;
pub const B: usize = 1;
pub const SPARE: usize = 2;
pub const PAGE: usize = 3;
pub const UNITS: usize = 4;
const PAGE_PATH: &str = "docs/page.md";

pub fn unit(number: usize) -> Unit {
    match number {
        PAGE => Unit::from_target(PAGE_PATH),
        _ => skill(["a", "b", "c"][number]),
    }
}

/// One with no lines is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Text {
    pub lines: BTreeSet<String>,
    pub links_to_page: bool,
}

impl Text {
    pub fn of(line: &str) -> Self {
        Self::default().and(line.to_owned())
    }

    pub fn and(mut self, line: String) -> Self {
        self.lines.insert(line);
        self
    }

    pub fn is_evil(&self) -> bool {
        self.lines.iter().any(|line| line.starts_with("evil"))
    }

    pub fn content(&self, number: usize) -> Content {
        let text: String = self.lines.iter().map(|line| format!("{line}\n")).collect();
        let (own, link) = (
            format!("{}/SKILL.md", unit(number)),
            format!("{}/page.md", unit(number)),
        );
        match number {
            _ if self.lines.is_empty() => Content::default(),
            PAGE => content(&[(PAGE_PATH, &text)]),
            _ if self.links_to_page => {
                content(&[(&own, &text), (&link, &format!("-> ../../../{PAGE_PATH}"))])
            }
            _ => content(&[(&own, &text)]),
        }
    }

    pub fn digest(&self, number: usize) -> Digest {
        self.content(number).digest_as(&unit(number))
    }

    pub fn replacing(&self, number: usize, replaces: Ids) -> (Unit, Change) {
        (
            unit(number),
            Change {
                digest: self.digest(number),
                replaces,
                ..Change::default()
            },
        )
    }
}

#[derive(Clone)]
pub struct Branch {
    pub files: [Text; UNITS],
    /// The oldest is first.
    pub records: Vec<Signed>,
    /// What those establish, once somebody has asked.
    trust: Rc<OnceCell<Rc<Trust>>>,
}

impl Branch {
    pub fn new(files: [Text; UNITS], records: Vec<Signed>) -> Self {
        Self {
            files,
            records,
            trust: Rc::default(),
        }
    }

    pub fn trust(&self, root: StatementId) -> Rc<Trust> {
        let records = self.records.iter().map(|signed| &signed.record);
        Rc::clone(
            self.trust
                .get_or_init(|| Rc::new(Trust::new(ledger_of(records, &Letters), root))),
        )
    }

    /// The units that a client can read.
    pub fn readable(&self) -> std::ops::Range<usize> {
        let is_linked = self.files[..PAGE]
            .iter()
            .any(|text| text.links_to_page && !text.lines.is_empty());
        0..PAGE + usize::from(is_linked)
    }

    pub fn ids(&self) -> Vec<StatementId> {
        self.records.iter().map(Signed::id).collect()
    }

    pub fn newest(&self, number: usize) -> Vec<StatementId> {
        self.ids().into_iter().rev().take(number).collect()
    }

    /// With these records too. Two versions of one have the signatures and the mark of both.
    pub fn with(&self, records: &[Signed]) -> Self {
        let mut branch = Self::new(self.files.clone(), self.records.clone());
        for theirs in records {
            match branch
                .records
                .iter_mut()
                .find(|ours| ours.id() == theirs.id())
            {
                Some(ours) if ours.record == theirs.record => {}
                Some(ours) => *ours = joined(ours, theirs),
                None => branch.records.push(theirs.clone()),
            }
        }
        branch
    }

    pub fn changing(&self, ids: &Ids, change: impl Fn(&Signed) -> Signed) -> Self {
        let records = self.records.iter().map(|signed| {
            if ids.contains(&signed.id()) {
                change(signed)
            } else {
                signed.clone()
            }
        });
        Self::new(self.files.clone(), records.collect())
    }

    /// The policy's files are those of the newest policy, since no others could pass.
    pub fn tree(&self, trust: &Trust) -> Tree {
        let mut tree = Tree::default();
        for (number, text) in self.files.iter().enumerate() {
            tree.files.extend(text.content(number).files);
        }
        tree.files.extend(
            present_policy(trust)
                .into_iter()
                .flat_map(|policy| policy.files().files.clone()),
        );
        for signed in &self.records {
            tree.add(signed);
        }
        tree
    }
}

fn joined(ours: &Signed, theirs: &Signed) -> Signed {
    ours.with(|record| {
        let new = theirs
            .record
            .signatures
            .iter()
            .filter(|signature| !ours.record.signatures.contains(signature));
        record.signatures.extend(new.cloned());
        record.signed_file = record
            .signed_file
            .take()
            .or(theirs.record.signed_file.clone());
        record.is_promoted |= theirs.record.is_promoted;
    })
}

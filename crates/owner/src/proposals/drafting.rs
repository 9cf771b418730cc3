//! From a change to a draft: a proposal's file that nobody has signed.

use std::collections::{BTreeMap, BTreeSet};

use base::error::{Error, Result, Violation};
use checkout::screen::{ScanHit, screen};
use checkout::{Project, sign_command};
use chrono::SubsecRound;
use format::diff::Diff;
use format::{
    BeforeAndAfter, Change, Content, Proposal, ProposalId, ProposalName, Statement, Time, Unit,
    Unwritten, lfs,
};
use scan::Rule;
use serde_json::json;
use system::disk::Batch;

use super::{Rejection, Store, in_place, log};

/// A change on its way to being a proposal.
pub struct Request<'a> {
    pub id: ProposalId,
    pub unit: Unit,
    pub before: Content,
    pub after: Content,
    pub archetype: &'a str,
    pub rationale: String,
    pub source_lessons: Vec<String>,
    pub accepted: Vec<Rule>,
    /// What the same proposal does to other units.
    pub others: Vec<UnitEdit>,
    /// It goes back to text that was approved, so its size and its code are no objection.
    pub is_revert: bool,
}

/// One unit before a change, and after it.
#[derive(Clone)]
pub struct UnitEdit {
    pub unit: Unit,
    pub before: Content,
    pub after: Content,
}

/// A draft that is on the disk, and the warnings of its scan.
pub struct Drafted {
    pub proposal: Proposal,
    pub hits: Vec<ScanHit>,
}

impl Request<'_> {
    /// One that changes nothing yet. Its number is free for as long as the project's lock is held.
    pub fn for_unit(project: &Project, unit: Unit) -> Result<Self> {
        let store = Store::open(project)?;
        let before = store.base(&unit)?;
        Ok(Self {
            id: store.next_id()?,
            unit,
            after: before.clone(),
            before,
            archetype: "none",
            rationale: String::new(),
            source_lessons: Vec::new(),
            accepted: Vec::new(),
            others: Vec::new(),
            is_revert: false,
        })
    }

    /// Checks the change and writes its proposal. With `put_back`, the files that were edited in
    /// place return to their approved state, after the proposal that keeps the edits is on the disk.
    pub fn submit(mut self, project: &Project, put_back: bool) -> Result<Drafted> {
        let store = Store::open(project)?;
        let edits = self.edits();
        let whole = BeforeAndAfter {
            before: Content::union(edits.iter().map(|edit| &edit.before)),
            after: Content::union(edits.iter().map(|edit| &edit.after)),
        };
        if whole.before == whole.after {
            return Err(
                Error::input(format!("this changes nothing in {}", self.unit))
                    .help("edit the text first"),
            );
        }
        for edit in &edits {
            project.check_scope(&edit.unit, &edit.before, &edit.after)?;
            if !self.is_revert {
                require_text(edit)?;
            }
        }
        require_workable(project, &whole.after)?;

        let mut drafted = self.scanned(&store, &edits, &whole)?;
        let allowed = self.allowed_among(&drafted.hits);
        if !allowed.is_empty() {
            self.accepted.extend(allowed);
            drafted = self.scanned(&store, &edits, &whole)?;
        }
        if let Some(rejection) = Rejection::of_scan("the change", &drafted.hits) {
            return Err(rejection.record(project, self.unit.slug()));
        }

        let proposal = &drafted.proposal;
        let mut batch = Batch::new(&project.site.root);
        batch.write(&proposal.name.text_path(), &proposal.bytes);
        let edited = match put_back {
            true => in_place::put_back(&whole.before, &whole.after, &mut batch),
            false => Vec::new(),
        };
        batch.commit()?;
        store.remember_id(self.id)?;
        project.remember_written(proposal, Content::default());
        in_place::settle(project, &edited)?;
        let fields = json!({"unit": self.unit.to_string(), "sha256_of_diff": proposal.sha});
        log(
            project,
            self.id,
            self.unit.slug(),
            "skill_patch_proposed",
            fields,
        )?;
        Ok(drafted)
    }

    /// What it does to each unit that it changes.
    pub fn edits(&self) -> Vec<UnitEdit> {
        let first = UnitEdit {
            unit: self.unit.clone(),
            before: self.before.clone(),
            after: self.after.clone(),
        };
        let all = std::iter::once(first).chain(self.others.iter().cloned());
        all.filter(|edit| edit.before != edit.after).collect()
    }

    /// Neither the variable nor a revert is evidence, so what they allow goes into the signed text.
    fn allowed_among(&self, hits: &[ScanHit]) -> Vec<Rule> {
        let allows_code =
            system::variable("CEO_SKILL_PATCH_ALLOW_CODE").is_some_and(|value| value == "1");
        let rules = hits.iter().map(|hit| hit.finding.rule);
        rules
            .filter(|rule| match rule {
                Rule::TooLarge => self.is_revert,
                _ => rule.is_new_power() && (allows_code || self.is_revert),
            })
            .collect()
    }

    fn scanned(
        &self,
        store: &Store,
        edits: &[UnitEdit],
        whole: &BeforeAndAfter,
    ) -> Result<Drafted> {
        let made = store.project.now.trunc_subsecs(0);
        let name = ProposalName::new(self.id, self.unit.slug(), made.date_naive());
        let accepted: BTreeSet<_> = self
            .accepted
            .iter()
            .map(|rule| rule.id().to_owned())
            .collect();
        let units = edits.iter().map(|edit| &edit.unit);
        let unwritten = Unwritten {
            statement: store.plain_statement(name, made, accepted.clone(), units, &whole.after)?,
            target: &self.unit,
            archetype: self.archetype,
            source_lessons: &self.source_lessons,
            rationale: &self.rationale,
            origins: &[],
            diff: &match self.is_revert {
                true => crate::fitting::fitting_diff(&whole.before, &whole.after)?.0,
                false => Diff::between(&whole.before, &whole.after)?,
            },
        };
        let (proposal, _) = unwritten
            .write()
            .map_err(|error| error.with_kind(Violation::Refused))?;

        let settings = store.project.policy()?.settings;
        let mut hits = screen(&proposal, &whole.before, &whole.after, &settings, &accepted);
        let own_path = proposal.name.text_path();
        for hit in hits.iter_mut().filter(|hit| hit.path == own_path.as_str()) {
            hit.path = "the proposal".to_owned();
            hit.finding.line = 0;
        }
        Ok(Drafted { proposal, hits })
    }
}

impl Store<'_> {
    /// The statement that a draft names, but for its two hashes. It follows from the draft's file
    /// and the ledger alone, so that `apply` can work it out again.
    pub(super) fn plain_statement<'u>(
        &self,
        name: ProposalName,
        made: Time,
        accepted: BTreeSet<String>,
        units: impl Iterator<Item = &'u Unit>,
        after: &Content,
    ) -> Result<Statement> {
        let mut changes = BTreeMap::new();
        for unit in units.filter(|unit| **unit != Unit::Policy) {
            let digest = after.within(unit).digest_as(unit);
            changes.insert(
                unit.clone(),
                Change {
                    digest,
                    replaces: self.heads(unit),
                    installed: false,
                },
            );
        }
        Ok(Statement {
            under: self.project.trust()?.current().clone(),
            ready: Some(
                made.checked_add_signed(self.project.policy()?.wait())
                    .unwrap_or(made),
            ),
            changes,
            made,
            accepted,
            name,
            ..Statement::default()
        })
    }
}

/// A diff holds only the hash of a file that is not text, and the file would be stored nowhere.
fn require_text(edit: &UnitEdit) -> Result<()> {
    for (path, old, new) in edit.before.changes(&edit.after) {
        let why = if new
            .and_then(|file| file.bytes.as_deref())
            .is_some_and(lfs::is_pointer)
        {
            "is kept in Git LFS"
        } else if !format::diff::FilePatch::between(path, old, new)?.shows_its_text() {
            "is not text"
        } else {
            continue;
        };
        return Err(
            Error::refused(format!("{path} {why}, so a diff cannot carry it")).help(format!(
                "put it in place, and the Owner runs: {}",
                sign_command(&edit.unit)
            )),
        );
    }
    Ok(())
}

/// Refuses a policy that could not be read, or under which nobody could sign.
fn require_workable(project: &Project, after: &Content) -> Result<()> {
    let files = after.within(&Unit::Policy);
    if files.is_empty() {
        return Ok(());
    }
    signing::require_workable(&format::Policy::parse(&files)?, &[&project.policy()?])
}

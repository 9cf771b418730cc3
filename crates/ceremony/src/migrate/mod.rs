//! Turning a repository of format 1 or 2 into format 3: what its root must say.
//!
//! The older gate is gone, so nothing is taken on its word. A unit is only listed if a signature
//! that is checked here covers its very files, or if they are those of the old root. All else is
//! shown in full, so a mistake in reading the old history makes the review longer and no weaker.

mod carrying;
mod revoked;
mod shadows;
mod standing;

use std::collections::BTreeMap;
use std::sync::Arc;

use base::error::{Error, Result};
use checkout::Project;
use checkout::history::{Pin, pin};
use format::{Content, Digest, Migration, Record, SHADOW_SUFFIX, Statement, StatementId, Unit};
use gate::{Layout, Overlay, Snapshot, Violation};
use git::CommitId;
use standing::Standing;

use crate::{Draft, Root};

/// What a signer can do to migrate a repository.
pub enum Next {
    Sign(Box<Draft>),
    /// It has this root already.
    Nothing(StatementId),
}

/// `old_root` is a commit that the Owner had pinned in place of the first.
pub fn next(project: &Project, old_root: Option<CommitId>) -> Result<Next> {
    let verdict = project.verdict()?;
    let is_older = |violation: &Violation| {
        matches!(
            violation,
            Violation::NotMigrated | Violation::BadMigration { .. }
        )
    };
    if !verdict.violations.iter().any(is_older) {
        return Ok(Next::Nothing(project.trust()?.root()));
    }
    let ledger = gate::ledger_of(verdict.records.all(), &project.verifier);
    let is_begun = |record: &&Arc<Record>| {
        let entry = &ledger[&record.id];
        let is_short =
            !entry.signatures.is_empty() && !entry.is_signed(record.id, &ledger, |_| true);
        record.statement.is_root() && record.statement.migrates.is_some() && is_short
    };
    if let Some(record) = verdict.records.all().find(is_begun) {
        return Ok(Next::Sign(Box::new(Draft::of_proposal(
            project,
            &record.name(),
        )?)));
    }

    let nothing =
        || Error::refused("nothing is committed here").help("start with: skill-patch init");
    let commit = project.head.ok_or_else(nothing)?;
    standing::require_up_to_date(project, commit)?;
    if old_root.is_none() {
        Standing::at(project, commit, None)?.require_remembered()?;
    }
    let mut root = root(project, commit, old_root)?;
    // The older gate let anyone commit such files, and a root among them would be a rival.
    for name in verdict.records.all().map(|record| record.name()) {
        root.files
            .extend([(name.text_path(), None), (name.record_path(), None)]);
    }
    Ok(Next::Sign(Box::new(Draft::root(root))))
}

/// A root that the Owner has just signed must count in their clone, also where the history does
/// not lead to it. Returns whether that took a pin.
pub fn pin_if_needed(project: &Project, id: StatementId) -> Result<bool> {
    let is_needed = project.verdict()?.trust.is_none();
    if is_needed {
        pin::save(
            &project.site,
            &Pin {
                id,
                is_chosen: true,
            },
        )?;
    }
    Ok(is_needed)
}

/// What a second signer can confirm of a root that the first made: the units that they would carry
/// over too. Where the history does not tell, there are none, and they read everything.
pub(crate) fn confirmed(project: &Project, stated: &Statement) -> Result<Option<Migration>> {
    let Some(migration) = &stated.migrates else {
        return Ok(None);
    };
    // The first signer could name a commit of a history that they made up.
    let start_of = |commit| {
        Standing::at(project, commit, None)
            .map(|standing| standing.start_commit)
            .ok()
    };
    let commit = migration.commit.parse().ok().zip(project.head);
    let commit = commit.filter(|(named, head)| {
        project.repo.is_ancestor(*named, *head) && start_of(*named) == start_of(*head)
    });
    let Some(Ok(own)) = commit.map(|(named, _)| root(project, named, None)) else {
        return Ok(None);
    };
    if !own.bans.is_subset(&stated.bans) {
        let error = Error::refused("this migration leaves out a text that was revoked");
        return Err(error.help("delete its files, and make it anew: skill-patch migrate"));
    }
    Ok(own.migrates)
}

/// The root that continues the repository from `commit`, with the files of the work tree.
fn root(project: &Project, commit: CommitId, old_root: Option<CommitId>) -> Result<Root> {
    let standing = Standing::at(project, commit, old_root)?;
    let layout = Layout::of(&standing.policy.settings, &project.live()?)?;
    let mut live = Overlay::new(project.live_under(&layout)?, BTreeMap::new());
    let shadow_files = shadows::files_in(&live, &layout)?;
    shadow_files.iter().for_each(|path| live.remove(path));
    let mut texts = BTreeMap::new();
    for (unit, found) in gate::units_in(&live, &layout, None)? {
        texts.insert(unit, live.content(&found.entries)?);
    }
    let policy = texts.remove(&Unit::Policy).unwrap_or_default();
    standing.require_continued_by(&policy)?;

    let mut notes = Vec::new();
    let carried = carrying::carried(&standing, &layout, &texts, &mut notes)?;
    let mut revoked = revoked::texts(&standing, &layout, &mut notes)?;
    // The newest approval of such a unit is the revocation or a later one, and it signs this text.
    revoked
        .retain(|text| !(carried.contains(&text.unit) && holds(&texts, &text.unit, text.digest)));
    require_none_is_live(&revoked, &texts)?;
    let bans = revoked.iter().map(|text| text.digest).collect();
    let waiting = shadows::waiting(&standing, &texts, &bans, &mut notes)?;
    if !shadow_files.is_empty() {
        let files = base::text::count(shadow_files.len(), "file");
        notes.push(format!(
            "Shadows are now made on demand, so this deletes {files} named *{SHADOW_SUFFIX}."
        ));
    }

    let revocations = standing
        .past
        .promoted
        .iter()
        .filter(|filed| filed.is_revocation());
    let migration = Migration {
        commit: commit.to_string(),
        carried,
        revocations: revocations
            .map(|filed| Digest::of(&filed.proposal.bytes))
            .collect(),
    };
    Ok(Root {
        policy,
        texts,
        rationale: rationale(&standing, &notes),
        migrates: Some(migration),
        bans,
        waiting,
        files: shadow_files.into_iter().map(|path| (path, None)).collect(),
    })
}

fn holds(texts: &BTreeMap<Unit, Content>, unit: &Unit, digest: Digest) -> bool {
    texts
        .get(unit)
        .is_some_and(|text| text.digest_as(unit) == digest)
}

fn require_none_is_live(revoked: &[revoked::Text], texts: &BTreeMap<Unit, Content>) -> Result<()> {
    for (unit, text) in texts {
        let digest = text.digest_as(unit);
        if let Some(revoked) = revoked.iter().find(|revoked| revoked.digest == digest) {
            let message = format!("{unit} holds the text that {} revoked", revoked.by);
            return Err(Error::refused(message)
                .help("change it or delete it, and then: skill-patch migrate"));
        }
    }
    Ok(())
}

fn rationale(standing: &Standing, notes: &[String]) -> String {
    let old_root = standing.start_commit.short();
    let notes = String::from_iter(notes.iter().map(|note| format!("\n- {note}")));
    format!(
        "Continues the repository whose root of trust was commit {old_root}, in format 3.\n{notes}"
    )
}

//! Revoking: a draft that bans a text and all that was built on it, and goes back to the text before.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use base::text::{file_name, quote};
use checkout::Project;
use format::{Content, Digest, Paths, ProposalName, SKILL_FILE, StatementId, Status, Unit};
use ledger::{Ids, Trust};
use system::terminal;

use crate::draft::{Draft, Source};
use crate::ground::Ground;
use crate::tainted::{Tainted, digest_in, on_any_branch};
use owner::proposals::Store;

/// What revoking something comes to.
pub enum Revocation {
    Sign(Box<Draft>),
    /// This proposal has done it, and is in force.
    Done(String),
}

impl Revocation {
    /// `target` is a skill, whose present text is the bad one, or a proposal that is live.
    pub fn of(project: &Project, target: &str, reason: &str, deletes: bool) -> Result<Self> {
        let ground = Ground::mended(project, &Paths::new())?;
        let bad = match bad_approvals(&ground, target)? {
            Target::Proposal(bad) => bad,
            Target::Unit(unit) => match repeated(&ground, &unit, reason, deletes)? {
                Some(done) => return Ok(Self::Done(ground.title(done))),
                None => live_approvals(&ground, &unit, target)?,
            },
        };
        let all = on_any_branch(&ground)?;
        let tainted = Tainted::from(&ground, &all, bad)?;
        let mut draft = Draft {
            source: Source::Retreat,
            reason: Some(reason.to_owned()),
            bans: tainted.digests(&all),
            ..Draft::default()
        };
        let trust = ground.trust()?;
        for (unit, heads) in trust.heads() {
            if heads
                .iter()
                .any(|head| draft.bans.contains(&digest_in(trust, *head, unit)))
            {
                let text = go_back(&ground, unit, &draft.bans, deletes)?;
                draft.texts.insert(unit.clone(), text);
            }
        }
        if draft.texts.is_empty()
            && let Some(done) = banning_all(trust, &draft.bans)
        {
            return Ok(Self::Done(ground.title(done)));
        }
        if let Some(begun) = begun_by_another(&ground, &draft)? {
            return Draft::of_proposal(project, &begun).map(|draft| Self::Sign(Box::new(draft)));
        }
        let ids = Ids::from_iter(tainted.0.values().flatten().copied());
        draft.retires = ids
            .iter()
            .copied()
            .filter(|id| all.is_waiting(*id))
            .collect();
        tell_of_other_work(&ground, &draft)?;
        warn_of_copies(&ground, &draft)?;
        Ok(Self::Sign(Box::new(draft)))
    }
}

enum Target {
    Unit(Unit),
    Proposal(Vec<(Unit, StatementId)>),
}

fn bad_approvals(ground: &Ground, given: &str) -> Result<Target> {
    let project = ground.project;
    if ProposalName::of_file(&format!("{}.md", file_name(given).to_uppercase())).is_none() {
        // A skill that has been removed is known to the ledger alone.
        let mut approved = ground.trust()?.heads().keys();
        let found = project.unit_named(given).or_else(|error| {
            let removed = approved.find(|unit| {
                unit.slug() == given && ground.found(unit).is_ok_and(|text| text.is_empty())
            });
            removed.cloned().ok_or(error.with_kind(Mistake::Malformed))
        });
        return match found? {
            Unit::Policy => Err(not_the_policy()),
            unit => Ok(Target::Unit(unit)),
        };
    }
    let store = Store::open(project)?;
    let name = store.find(given)?;
    let handle = store.handle(&name);
    if store.status(&name) != Status::Promoted {
        let help = format!("to drop one that is not live: skill-patch retire {handle}");
        return Err(Error::refused(format!("{handle} is not promoted")).help(help));
    }
    let Some(record) = store.signed_record(&name) else {
        return Err(Error::refused(format!("{handle} is of an older format"))
            .help("name its skill: skill-patch revoke SKILL --reason \"...\""));
    };
    let mut units = store.changed_by(&record.statement);
    units.retain(|unit| {
        *unit != Unit::Policy && ground.digest(record.id, unit) != Some(Digest::ABSENT)
    });
    if units.is_empty() && record.statement.policy.is_some() || record.statement.is_root() {
        return Err(not_the_policy());
    }
    if units.is_empty() {
        return Err(Error::refused(format!("{handle} approves no text"))
            .help(format!("to undo it: skill-patch propose --revert {handle}")));
    }
    let trust = ground.trust()?;
    let bad = units
        .iter()
        .flat_map(|unit| with_earlier_selves(trust, unit, vec![record.id]));
    Ok(Target::Proposal(bad.collect()))
}

fn not_the_policy() -> Error {
    Error::refused("the policy cannot be revoked")
        .help("name a skill; to undo a change to the policy: skill-patch propose --revert SP-NNN")
}

/// The revocation that is a unit's head, if it was made for the same reason. So the same command
/// never goes back twice.
fn repeated(
    ground: &Ground,
    unit: &Unit,
    reason: &str,
    deletes: bool,
) -> Result<Option<StatementId>> {
    let head = ground.good_head(unit)?.and_then(|head| ground.record(head));
    let same = head.filter(|head| {
        let has_ended = ground.digest(head.id, unit) == Some(Digest::ABSENT);
        let is_same = head.statement.reason.as_deref() == Some(reason) && !deletes;
        !head.statement.bans.is_empty() && (has_ended || is_same)
    });
    Ok(same.map(|head| head.id))
}

fn live_approvals(ground: &Ground, unit: &Unit, given: &str) -> Result<Vec<(Unit, StatementId)>> {
    let trust = ground.trust()?;
    let mut next = Vec::from_iter(ground.heads(unit));
    next.retain(|head| digest_in(trust, *head, unit) != Digest::ABSENT);
    if next.is_empty() {
        let message = format!("nothing of {given} is approved here");
        return Err(Error::refused(message).help("see what is: skill-patch status"));
    }
    Ok(with_earlier_selves(trust, unit, next))
}

/// Some approvals, and those before them whose very text they only state anew, as a policy or a
/// waiver does. Other branches may have built on those.
fn with_earlier_selves(
    trust: &Trust,
    unit: &Unit,
    mut next: Vec<StatementId>,
) -> Vec<(Unit, StatementId)> {
    let mut bad = Ids::new();
    while let Some(id) = next.pop() {
        if let Some(change) = trust.change(id, unit).filter(|_| bad.insert(id)) {
            let replaced = change.replaces.iter();
            next.extend(replaced.filter(|old| digest_in(trust, **old, unit) == change.digest));
        }
    }
    bad.into_iter().map(|id| (unit.clone(), id)).collect()
}

/// The statement that counts and holds the last of some bans, if all of them are in place.
fn banning_all(trust: &Trust, bans: &BTreeSet<Digest>) -> Option<StatementId> {
    let mut banning = trust.banning();
    let found = banning.find(|(id, entry)| {
        trust.counted().contains(id) && !entry.statement.bans.is_disjoint(bans)
    });
    found
        .map(|(id, _)| id)
        .filter(|_| bans.is_subset(trust.bans()))
}

/// A revocation that does all that a draft would, and needs more signatures. It gets one, so the
/// same command serves every signer.
fn begun_by_another(ground: &Ground, draft: &Draft) -> Result<Option<ProposalName>> {
    let trust = ground.trust()?;
    for (id, ledger::Entry { statement, .. }) in trust.banning() {
        let is_same = statement.under == *trust.current()
            && draft.bans.is_subset(&statement.bans)
            && statement.changes.keys().eq(draft.texts.keys())
            && statement
                .changes
                .values()
                .zip(&draft.texts)
                .all(|(change, (unit, text))| {
                    change.digest == text.digest_as(unit) && change.replaces == ground.heads(unit)
                });
        if is_same && statement.policy.is_none() && !trust.counted().contains(&id) {
            return Ok(ground.record(id).map(format::Record::name));
        }
    }
    Ok(None)
}

/// The newest text of a unit that has been live, and that nobody has banned.
fn go_back(
    ground: &Ground,
    unit: &Unit,
    bans: &BTreeSet<Digest>,
    deletes: bool,
) -> Result<Content> {
    if deletes {
        return Ok(Content::default());
    }
    let trust = ground.trust()?;
    let heads = ground.heads(unit);
    let mut fit = &heads | &trust.below(&heads, unit);
    fit.retain(|id| {
        let digest = digest_in(trust, *id, unit);
        trust.is_in_force(*id)
            && !trust.retired().contains(id)
            && !bans.contains(&digest)
            && !trust.bans().contains(&digest)
    });
    let newest = (&fit - &trust.below(&fit, unit)).into_iter();
    let newest = newest.max_by_key(|id| ground.record(*id).map(|record| record.statement.made));
    let Some(earlier) = newest.filter(|id| digest_in(trust, *id, unit) != Digest::ABSENT) else {
        terminal::tell(format!(
            "{unit} has no earlier text to go back to, so it is removed"
        ));
        return Ok(Content::default());
    };
    let title = ground.title(earlier);
    let Some(text) = ground.text_of(earlier, unit)? else {
        return Err(Error::refused(format!(
            "this clone lacks the text that {title} gave {unit}"
        ))
        .help("fetch the rest of the history: git fetch --unshallow")
        .help("or, to remove the skill, add: --delete"));
    };
    terminal::tell(format!("{unit} goes back to what {title} held"));
    Ok(text)
}

/// A waiting proposal that goes may hold good work on other skills.
fn tell_of_other_work(ground: &Ground, draft: &Draft) -> Result<()> {
    let store = Store::open(ground.project)?;
    for record in draft.retires.iter().filter_map(|id| ground.record(*id)) {
        if record
            .statement
            .changes
            .keys()
            .any(|unit| !draft.texts.contains_key(unit))
        {
            let warning = Error::input(format!(
                "{} changes other skills too",
                ground.title(record.id)
            ));
            let help = store
                .read(&record.name())
                .map(|stored| owner::proposals::redraft(&stored));
            terminal::warn(&help.into_iter().fold(warning, Error::help));
        }
    }
    Ok(())
}

/// Names the other units that hold a file which only the bad text has.
fn warn_of_copies(ground: &Ground, draft: &Draft) -> Result<()> {
    let mut bad = Vec::new();
    for (unit, earlier) in &draft.texts {
        let entries = ground
            .verdict
            .units
            .get(unit)
            .into_iter()
            .flat_map(|found| &found.entries);
        let found = ground.found(unit)?;
        for (path, entry) in entries {
            let is_bad = match earlier.is_empty() {
                true => path.file_name() == SKILL_FILE,
                false => earlier
                    .files
                    .values()
                    .all(|file| Some(file) != found.files.get(path)),
            };
            bad.extend(is_bad.then_some(&entry.id));
        }
    }
    for (unit, found) in &ground.verdict.units {
        if !draft.texts.contains_key(unit)
            && found.entries.values().any(|entry| bad.contains(&&entry.id))
        {
            let warning = Error::input(format!(
                "{unit} holds a file of the bad text too, and stays"
            ));
            let revoke = format!("skill-patch revoke {} --reason \"...\"", quote(unit.path()));
            terminal::warn(&warning.help(format!("to take that back as well: {revoke}")));
        }
    }
    Ok(())
}

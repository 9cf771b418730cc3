//! Revoking: a draft that bans a text and all that was built on it, and goes back to the text before.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use base::text::{file_name, quote};
use checkout::Project;
use format::{
    Content, Digest, Paths, ProposalName, Record, SKILL_FILE, Statement, StatementId, Status, Unit,
};
use gate::Snapshot;
use ledger::{Ids, Trust};
use owner::proposals::{Store, redraft};
use system::terminal;

use super::followed::{go_back_at_source, waiting_at_source};
use super::tainted::{Approvals, on_any_branch, tainted_by, texts_of};
use crate::draft::{Draft, Source};
use crate::ground::Ground;

/// What revoking something comes to.
pub enum Revocation {
    Sign(Box<Draft>),
    /// This proposal has done it, and is in force.
    Done(String),
}

impl Revocation {
    /// `target` is a skill, whose present text is the bad one, a proposal that is live, or a digest.
    pub fn of(project: &Project, target: &str, reason: &str, deletes: bool) -> Result<Self> {
        let ground = Ground::mended(project, &Paths::new())?;
        if let Ok(text) = target.parse::<Digest>() {
            return Self::of_digest(&ground, text, reason, deletes);
        }
        let bad = if is_proposal(target) {
            approvals_by(&ground, target)?
        } else {
            let unit = unit_named(&ground, target)?;
            if let Some(done) = repeated(&ground, &unit, reason, deletes)? {
                return Ok(Self::Done(ground.title(done)));
            }
            if !waiting_at_source(&ground, &unit)?.is_empty() {
                let warning =
                    format!("this bans the live text of {unit}, and not the one that waits");
                let help = "to refuse that one instead, add: --waiting";
                terminal::warn(&Error::input(warning).help(help));
            }
            live_approvals(&ground, &unit, target)?
        };
        Self::of_approvals(&ground, bad, BTreeSet::new(), reason, deletes)
    }

    /// Bans what has arrived from a unit's source and is not live yet. The live text stays.
    pub fn of_waiting(project: &Project, target: &str, reason: &str) -> Result<Self> {
        let ground = Ground::mended(project, &Paths::new())?;
        let unit = unit_named(&ground, target)?;
        let bans = waiting_at_source(&ground, &unit)?;
        if bans.is_empty() {
            let error = Error::refused(format!("no text from a source waits for {unit}"));
            return Err(error.help("take in what is new first: skill-patch update --commit"));
        }
        let note = format!("all that waits for {unit}, whose live text stays");
        Ok(
            match Self::of_approvals(&ground, Approvals::new(), bans, reason, false)? {
                Self::Sign(draft) => Self::Sign(Box::new(draft.noting("refuses", note))),
                done => done,
            },
        )
    }

    /// A text that need not be here, for the repositories that hear this one's bans.
    fn of_digest(ground: &Ground, text: Digest, reason: &str, deletes: bool) -> Result<Self> {
        if text == Digest::ABSENT {
            let help = "copy a digest from: skill-patch status --json";
            return Err(Error::malformed("that is the digest of no text").help(help));
        }
        let trust = ground.trust()?;
        let mut bad = Approvals::new();
        for record in ground.records(trust.counted().clone()) {
            let units = record.statement.changes.keys();
            let units = units.filter(|unit| trust.digest(record.id, unit) == text);
            bad.extend(units.map(|unit| (unit.clone(), record.id)));
        }
        Self::of_approvals(ground, bad, [text].into(), reason, deletes)
    }

    fn of_approvals(
        ground: &Ground,
        bad: Approvals,
        mut bans: BTreeSet<Digest>,
        reason: &str,
        deletes: bool,
    ) -> Result<Self> {
        let (project, trust) = (ground.project, ground.trust()?);
        // The bad text of a unit that follows a source is the source's, and not the one signed here.
        let (followed, bad): (Approvals, Approvals) = bad
            .into_iter()
            .partition(|(unit, id)| trust.digest(*id, unit) != signed_digest(trust, *id, unit));
        bans.extend(texts_of(trust, &followed));
        let all = on_any_branch(ground)?;
        let tainted = tainted_by(ground, &all, bad)?;
        let ids = tainted.iter().map(|(_, id)| *id);
        let mut draft = Draft {
            source: Source::Approved,
            reason: Some(reason.to_owned()),
            bans: &bans | &texts_of(&all, &tainted),
            retires: ids.filter(|id| all.is_waiting(*id)).collect(),
            ..Draft::default()
        };
        for (unit, heads) in trust.heads() {
            let mut live = heads.iter().map(|head| trust.digest(*head, unit));
            if live.any(|text| draft.bans.contains(&text)) {
                let text = match deletes {
                    true => Content::default(),
                    false => match go_back_at_source(ground, unit, &draft.bans)? {
                        Some(text) => text,
                        None => go_back(ground, unit, &draft.bans)?,
                    },
                };
                draft.texts.insert(unit.clone(), text);
            }
        }
        if draft.texts.is_empty()
            && let Some(done) = banning_all(trust, &draft.bans)
        {
            return Ok(Self::Done(ground.title(done)));
        }
        if let Some(begun) = begun_by_another(ground, trust, &draft) {
            draft = Draft::of_proposal(project, &begun.name())?;
        } else {
            tell_of_other_work(ground, &draft)?;
            warn_of_copies(ground, &draft)?;
        }
        Ok(Self::Sign(Box::new(draft)))
    }
}

fn signed_digest(trust: &Trust, id: StatementId, unit: &Unit) -> Digest {
    let change = trust.as_signed(id, unit);
    change.map_or(Digest::ABSENT, |change| change.digest)
}

fn is_proposal(given: &str) -> bool {
    ProposalName::of_file(&format!("{}.md", file_name(given).to_uppercase())).is_some()
}

fn unit_named(ground: &Ground, given: &str) -> Result<Unit> {
    let approved = ground.trust()?.heads().keys();
    let unknown = match ground.project.unit_named(given) {
        Ok(Unit::Policy) => return Err(not_the_policy()),
        Ok(unit) => return Ok(unit),
        Err(error) => error,
    };
    // A skill that has been removed is known to the ledger alone.
    for unit in approved.filter(|unit| unit.slug() == given) {
        if ground.found(unit)?.is_empty() {
            return Ok(unit.clone());
        }
    }
    if given.len() >= 8 && given.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Err(
            Error::malformed(format!("{given} is only the start of a digest"))
                .help("copy all of it from what `fleet --json` or `status --json` prints"),
        );
    }
    Err(unknown.with_kind(Mistake::Malformed))
}

/// The approvals of text that a promoted proposal holds.
fn approvals_by(ground: &Ground, given: &str) -> Result<Approvals> {
    let store = Store::open(ground.project)?;
    let name = store.find(given)?;
    let handle = store.handle(&name);
    if store.status(&name) != Status::Promoted {
        let help = format!("to drop one that is not live: skill-patch retire {handle}");
        return Err(Error::refused(format!("{handle} is not promoted")).help(help));
    }
    let Some(Record { id, statement, .. }) = store.signed_record(&name) else {
        return Err(Error::refused(format!("{handle} is of an older format"))
            .help("name its skill: skill-patch revoke SKILL --reason \"...\""));
    };
    let mut units = store.changed_by(statement);
    units.retain(|unit| *unit != Unit::Policy && !ground.ends(*id, unit));
    if statement.is_root() || (units.is_empty() && statement.policy.is_some()) {
        return Err(not_the_policy());
    }
    if units.is_empty() {
        return Err(Error::refused(format!("{handle} approves no text"))
            .help(format!("to undo it: skill-patch propose --revert {handle}")));
    }
    let trust = ground.trust()?;
    let each = units
        .iter()
        .map(|unit| with_earlier_selves(trust, unit, vec![*id]));
    Ok(each.flatten().collect())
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
        let is_same = head.statement.reason.as_deref() == Some(reason) && !deletes;
        !head.statement.bans.is_empty() && (ground.ends(head.id, unit) || is_same)
    });
    Ok(same.map(|head| head.id))
}

fn live_approvals(ground: &Ground, unit: &Unit, given: &str) -> Result<Approvals> {
    let trust = ground.trust()?;
    let mut next = Vec::from_iter(ground.heads(unit));
    next.retain(|head| !ground.ends(*head, unit));
    if next.is_empty() {
        require_no_parts(ground, unit)?;
        let message = format!("nothing of {given} is approved here");
        return Err(Error::refused(message).help("see what is: skill-patch status"));
    }
    Ok(with_earlier_selves(trust, unit, next))
}

/// A plugin is signed as many units, and only a proposal names those that make up one release.
fn require_no_parts(ground: &Ground, folder: &Unit) -> Result<()> {
    let mut parts = Vec::from_iter(ground.verdict.units.keys());
    parts.retain(|unit| *unit != folder && folder.contains(unit.path()));
    let Some(part) = parts.first() else {
        return Ok(());
    };
    let mut error = Error::refused(format!("{folder} is signed in parts, such as {part}"));
    let heads = ground.records(parts.iter().flat_map(|unit| ground.heads(unit)));
    let releases = heads.filter(|head| head.statement.policy.is_none());
    if let Some(newest) = releases.max_by_key(|head| head.statement.name.id()) {
        let revoke = format!(
            "skill-patch revoke {} --reason \"...\"",
            ground.title(newest.id)
        );
        error = error.help(format!("to take back its newest change: {revoke}"));
    }
    Err(error.help("or name one part"))
}

/// Some approvals, and those before them whose very text they only state anew, as a policy or a
/// waiver does. Other branches may have built on those.
fn with_earlier_selves(trust: &Trust, unit: &Unit, mut next: Vec<StatementId>) -> Approvals {
    let mut bad = Ids::new();
    while let Some(id) = next.pop() {
        if let Some(change) = trust.change(id, unit).filter(|_| bad.insert(id)) {
            let replaced = change.replaces.iter();
            next.extend(replaced.filter(|old| trust.digest(**old, unit) == change.digest));
        }
    }
    bad.into_iter().map(|id| (unit.clone(), id)).collect()
}

/// The statement that counts and holds the last of some bans, if all of them are in place.
fn banning_all(trust: &Trust, bans: &BTreeSet<Digest>) -> Option<StatementId> {
    let mut counted = trust
        .banning()
        .filter(|(id, _)| trust.counted().contains(id));
    let (id, _) = counted.find(|(_, entry)| !entry.statement.bans.is_disjoint(bans))?;
    bans.is_subset(trust.bans()).then_some(id)
}

/// A revocation that does all that a draft would, and needs more signatures. It gets one, so the
/// same command serves every signer.
fn begun_by_another<'g>(ground: &'g Ground, trust: &Trust, draft: &Draft) -> Option<&'g Record> {
    let mut short = trust
        .banning()
        .filter(|(id, _)| !trust.counted().contains(id));
    let (id, _) = short.find(|(_, entry)| does_all_of(ground, &entry.statement, draft))?;
    ground.record(id)
}

fn does_all_of(ground: &Ground, statement: &Statement, draft: &Draft) -> bool {
    let mut pairs = statement.changes.values().zip(&draft.texts);
    statement.policy.is_none()
        && statement.under == ground.heads(&Unit::Policy)
        && draft.bans.is_subset(&statement.bans)
        && statement.changes.keys().eq(draft.texts.keys())
        && pairs.all(|(change, (unit, text))| {
            change.digest == text.digest_as(unit) && change.replaces == ground.heads(unit)
        })
}

/// The newest text of a unit that has been live, and that nobody has banned.
fn go_back(ground: &Ground, unit: &Unit, bans: &BTreeSet<Digest>) -> Result<Content> {
    let trust = ground.trust()?;
    let heads = ground.heads(unit);
    let mut fit = &heads | &trust.below(&heads, unit);
    fit.retain(|id| {
        let digest = trust.digest(*id, unit);
        trust.is_in_force(*id)
            && !trust.retired().contains(id)
            && !bans.contains(&digest)
            && !trust.is_banned(unit, digest)
    });
    let newest = ground.records(&fit - &trust.below(&fit, unit));
    let newest = newest.max_by_key(|record| record.statement.made);
    let Some(earlier) = newest.filter(|record| !ground.ends(record.id, unit)) else {
        let end = if ground.is_installed(unit) {
            "must be removed by hand"
        } else {
            "is removed"
        };
        let notice = format!("{unit} has no earlier text to go back to, so it {end}");
        terminal::tell(notice);
        return Ok(Content::default());
    };
    let title = ground.title(earlier.id);
    let Some(text) = ground.text_of(earlier.id, unit)? else {
        let message = format!("this clone lacks the text that {title} gave {unit}");
        return Err(Error::refused(message)
            .help("fetch the rest of the history: git fetch --unshallow")
            .help("or, to remove the skill, add: --delete"));
    };
    terminal::tell(format!("{unit} goes back to what {title} held"));
    Ok(text)
}

/// A waiting proposal that goes may hold good work on other skills.
fn tell_of_other_work(ground: &Ground, draft: &Draft) -> Result<()> {
    let store = Store::open(ground.project)?;
    for record in ground.records(draft.retires.clone()) {
        let mut units = record.statement.changes.keys();
        if units.any(|unit| !draft.texts.contains_key(unit)) {
            let title = ground.title(record.id);
            let mut warning = Error::input(format!("{title} changes other skills too"));
            // A proposal that cannot be read must not hold up a revocation.
            if let Ok(stored) = store.read(&record.name()) {
                warning = warning.help(redraft(&stored));
            }
            terminal::warn(&warning);
        }
    }
    Ok(())
}

/// Names the other units that hold a file which only the bad text has. Where all of a skill goes,
/// its SKILL.md alone counts: many skills share a licence.
fn warn_of_copies(ground: &Ground, draft: &Draft) -> Result<()> {
    let units = &ground.verdict.units;
    let mut bad = Vec::new();
    for (unit, earlier) in &draft.texts {
        for (path, entry) in units.get(unit).into_iter().flat_map(|found| &found.entries) {
            let file = ground.files.file(path, entry)?;
            let is_bad = match earlier.is_empty() {
                true => path.file_name() == SKILL_FILE,
                false => earlier.files.values().all(|old| *old != file),
            };
            bad.extend(is_bad.then_some(&entry.id));
        }
    }
    for (unit, found) in units {
        let has_a_copy = found.entries.values().any(|entry| bad.contains(&&entry.id));
        if has_a_copy && !draft.texts.contains_key(unit) {
            let message = format!("{unit} holds a file of the bad text too, and stays");
            let revoke = format!("skill-patch revoke {} --reason \"...\"", quote(unit.path()));
            let help = format!("to take that back as well: {revoke}");
            terminal::warn(&Error::input(message).help(help));
        }
    }
    Ok(())
}

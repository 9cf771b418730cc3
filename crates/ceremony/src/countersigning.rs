//! Adding a signature to another signer's statement. Their program is not trusted: ours works the
//! statement out again.

use base::error::{Error, Result};
use format::{Content, Digest, Proposal, Record, Statement, Time, Unit};
use ledger::Ids;

use crate::composed::Composed;
use crate::composing::{compose, day_kept_from};
use crate::draft::{Draft, Source, Texts};
use crate::ground::{Ground, signatures_of};
use crate::migrate::confirming;
use crate::restating::{require_no_rider, settled};

/// How another signer's statement differs from the one that this checkout would sign.
#[derive(Debug, thiserror::Error)]
enum Difference {
    #[error("its policy is not the one in the files")]
    Policy,
    #[error("only one of the two names {0}")]
    Units(Unit),
    #[error("it names other files for {0}")]
    Files(Unit),
    #[error("it does not replace the present approval of {0}")]
    Replaces(Unit),
    #[error("it does not wait the policy's days")]
    TooEarly,
    #[error("it does not wait, and gives no reason")]
    NoReason,
    #[error("{}", .0.message)]
    Rider(Error),
    #[error("its proposal is not the one that it names")]
    Proposal,
}

/// Whether a signature can be added to a statement. To waive its wait takes a new one, and so does
/// one that says it need not wait where nobody signed more than its file.
pub fn is_possible(ground: &Ground, record: &Record, reason: Option<&str>) -> Result<bool> {
    let trust = ground.trust()?;
    let mut signatures = signatures_of(trust.ledger(), record.id);
    let keeps_its_time = match record.statement.ready {
        Some(_) => reason.is_none(),
        None => signatures.any(|signature| signature.on_file_since.is_none()),
    };
    Ok(keeps_its_time && record.statement.under == *trust.current())
}

/// The texts that another signer's statement names, but for those that a policy only states anew.
pub fn texts_stated(ground: &Ground, record: &Record) -> Result<Texts> {
    let statement = &record.statement;
    let mut texts = Texts::new();
    if let Some(policy) = &statement.policy {
        texts.insert(Unit::Policy, policy.files().clone());
    }
    for (unit, change) in &statement.changes {
        let settled = match &statement.policy {
            Some(policy) => settled(ground, unit, policy)?,
            None => None,
        };
        if settled.is_none_or(|old| old.digest != change.digest || old.follows != change.follows) {
            texts.insert(
                unit.clone(),
                text_stated(ground, record, unit, change.digest)?,
            );
        }
    }
    Ok(texts)
}

/// It comes from the proposal's diff, or else from the work tree, or else from the history.
fn text_stated(ground: &Ground, record: &Record, unit: &Unit, digest: Digest) -> Result<Content> {
    if let Some(text) = ground.text_by_diff(record.id, unit)? {
        return Ok(text);
    }
    let found = ground.found(unit)?;
    if found.digest_as(unit) == digest {
        return Ok(found);
    }
    ground.text_with(digest, unit)?.ok_or_else(|| {
        let title = ground.title(record.id);
        let message =
            format!("{title} names files of {unit} by their hashes, and they are not here");
        Error::refused(message).help(format!("put the same files at {unit}, and try again"))
    })
}

/// Works another signer's statement out again, and refuses one that differs.
pub fn worked_out_again(ground: &Ground, draft: &Draft, record: &Record) -> Result<Composed> {
    let stated = &record.statement;
    // With a reason, it merges no waiting text in. That is in the stated texts already.
    let mut anew = Draft::of_texts(draft.texts.clone(), "").at_once("");
    let changes = stated.changes.iter();
    let shown = changes.filter(|(unit, _)| draft.texts.contains_key(unit));
    anew.follows = shown
        .map(|(unit, change)| (unit.clone(), change.follows.clone()))
        .collect();
    if stated.is_root() {
        anew.source = Source::Root {
            migrates: confirming::confirmed(ground.project, stated)?,
            waiting: Vec::new(),
        };
    }
    let mut own = compose(ground, &anew)?;
    let mut proposals = draft.earlier.iter();
    let is_altered = proposals.any(|proposal| !Proposal::is_of(&proposal.bytes, record.id, stated));
    let difference = difference_in_texts(ground, &own.statement, stated)
        .or_else(|| difference_in_time(ground, &own, stated))
        .or(is_altered.then_some(Difference::Proposal));
    if let Some(difference) = difference {
        let title = stated.name.id();
        let message = format!("{title} is not the statement that this checkout would sign");
        return Err(Error::refused(message)
            .note(difference.to_string())
            .help("take in its signer's branch, or have them make it again")
            .help(format!("or drop it: skill-patch retire {title}")));
    }
    own.statement = Statement::clone(stated);
    Ok(own)
}

fn difference_in_texts(ground: &Ground, own: &Statement, stated: &Statement) -> Option<Difference> {
    if own.policy != stated.policy {
        return Some(Difference::Policy);
    }
    for unit in own.changes.keys().chain(stated.changes.keys()) {
        let Some((ours, theirs)) = own.changes.get(unit).zip(stated.changes.get(unit)) else {
            return Some(Difference::Units(unit.clone()));
        };
        if ours.digest != theirs.digest
            || ours.installed != theirs.installed
            || ours.follows != theirs.follows
        {
            return Some(Difference::Files(unit.clone()));
        }
        if !stated.is_root() && !replaces_rightly(ground, unit, &theirs.replaces) {
            return Some(Difference::Replaces(unit.clone()));
        }
    }
    None
}

/// It must outrank every head, and name nothing that does not count.
fn replaces_rightly(ground: &Ground, unit: &Unit, replaces: &Ids) -> bool {
    ground.verdict.trust.as_ref().is_some_and(|trust| {
        let outranked = replaces | &trust.below(replaces, unit);
        ground.heads(unit).is_subset(&outranked)
            && replaces.is_subset(trust.counted())
            && replaces.iter().all(|old| ground.changes(*old, unit))
    })
}

fn difference_in_time(ground: &Ground, own: &Composed, stated: &Statement) -> Option<Difference> {
    match stated.ready {
        Some(ready) => is_too_early(ground, stated, ready).then_some(Difference::TooEarly),
        None if stated.reason.is_some() || stated.is_root() || stated.changes.is_empty() => None,
        None if stated.policy.is_none() => Some(Difference::NoReason),
        None => require_no_rider(ground, own).err().map(Difference::Rider),
    }
}

fn is_too_early(ground: &Ground, stated: &Statement, ready: Time) -> bool {
    let replaced = stated.replaced().map(|(_, old)| old);
    let earlier = replaced.chain(stated.retires.iter().copied());
    let mut kept = earlier.filter_map(|old| day_kept_from(ground, old, stated));
    // A shadow of an older format keeps its day too. It is signed together with the root.
    let mut under = ground.records(stated.under.clone());
    let is_migrated =
        under.any(|root| root.statement.migrates.is_some() && root.statement.made == stated.made);
    ready < stated.made + ground.wait() && !is_migrated && !kept.any(|day| day <= ready)
}

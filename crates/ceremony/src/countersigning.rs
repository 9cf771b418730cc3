//! Adding a signature to another signer's statement. Their program is not trusted: ours works the
//! statement out again.

use base::error::{Error, Result};
use checkout::Project;
use format::{Proposal, ProposalId, ProposalName, Record, Statement, Unit};
use gate::Snapshot;

use crate::composing::{Composed, day_kept_from};
use crate::draft::{Draft, Root, Source};
use crate::ground::Ground;
use crate::{Texts, restating};

/// Whether a signature can be added to a statement. To waive its wait takes a new one, and so does
/// one that says it need not wait where nobody signed more than its file.
pub(crate) fn is_possible(ground: &Ground, record: &Record, reason: Option<&str>) -> bool {
    let entry = ground
        .verdict
        .trust
        .as_ref()
        .and_then(|trust| trust.ledger().get(&record.id));
    let mut signatures = entry.into_iter().flat_map(|entry| &entry.signatures);
    record.statement.under == ground.heads(&Unit::Policy)
        && match record.statement.ready {
            Some(_) => reason.is_none(),
            None => signatures.any(|signature| signature.on_file_since.is_none()),
        }
}

/// The texts that another signer's statement names, but for those that a policy only states anew.
pub(crate) fn texts_stated(ground: &Ground, record: &Record) -> Result<Texts> {
    let statement = &record.statement;
    let mut texts = Texts::from_iter(
        statement
            .policy
            .iter()
            .map(|policy| (Unit::Policy, policy.files().clone())),
    );
    for (unit, change) in &statement.changes {
        if statement.policy.is_some()
            && restating::settled_digest(ground, unit)? == Some(change.digest)
        {
            continue;
        }
        let mut text = ground.text_by_diff(record.id, unit)?;
        if text.is_none() {
            text = Some(ground.found(unit)?).filter(|found| found.digest_as(unit) == change.digest);
        }
        if text.is_none() {
            text = ground.text_with(change.digest, unit)?;
        }
        let title = ground.title(record.id);
        let missing = || {
            Error::refused(format!(
                "{title} names files of {unit} by their hashes, and they are not here"
            ))
            .help(format!("put the same files at {unit}, and try again"))
        };
        texts.insert(unit.clone(), text.ok_or_else(missing)?);
    }
    Ok(texts)
}

/// A root that too few have signed. All of it is shown in full, from the files that are here.
pub(crate) fn unfinished_root(project: &Project, name: &ProposalName) -> Result<Draft> {
    let ground = Ground::bare(project)?;
    let record = ground
        .verdict
        .records
        .all()
        .find(|record| record.name() == *name);
    let bytes = ground
        .files
        .read(&name.text_path(), base::limits::PROPOSAL_BYTES)?;
    let (Some(record), Some(bytes)) = (record, bytes) else {
        return Err(
            Error::malformed(format!("{} is not a whole root", name.stem()))
                .help("make it anew: skill-patch init"),
        );
    };
    let root = Root::as_it_stands(project)?;
    let ledger = ground.ledger_with(&[]);
    if ledger
        .get(&record.id)
        .is_none_or(|entry| entry.signatures.is_empty())
    {
        // Its random value could be that of another repository's root, so it is made anew.
        let files = [(name.text_path(), None), (name.record_path(), None)].into();
        return Ok(Draft::root(Root { files, ..root }));
    }
    let mut texts = root.texts;
    texts.insert(Unit::Policy, root.policy);
    Ok(Draft {
        texts,
        number: Some(ProposalId::ROOT),
        earlier: Some(Proposal::parse(name.clone(), bytes)?),
        source: Source::Countersign(Box::new(Record::clone(record))),
        ..Draft::default()
    })
}

/// Works another signer's statement out again, and refuses one that differs.
pub(crate) fn worked_out_again(
    ground: &Ground,
    draft: &Draft,
    record: &Record,
) -> Result<Composed> {
    let stated = &record.statement;
    let title = stated.name.id();
    let mut own = if stated.is_root() {
        let mut texts = draft.texts.clone();
        let policy = texts.remove(&Unit::Policy).unwrap_or_default();
        Composed::of(
            ground,
            &Draft::root(Root {
                policy,
                texts,
                migrates: crate::migrate::confirmed(ground.project, stated)?,
                ..Root::default()
            }),
        )?
    } else {
        // With a reason, it merges no waiting text in. That is in the stated texts already.
        Composed::of(
            ground,
            &Draft::of_texts(draft.texts.clone(), "").at_once(""),
        )?
    };
    let is_whole = draft
        .earlier
        .iter()
        .all(|proposal| Proposal::is_of(&proposal.bytes, record.id, stated));
    let difference = match difference(ground, &own, stated) {
        None if !is_whole => Some("its proposal is not the one that it names".to_owned()),
        difference => difference,
    };
    if let Some(difference) = difference {
        return Err(Error::refused(format!(
            "{title} is not the statement that this checkout would sign"
        ))
        .note(difference)
        .help("take in its signer's branch, or have them make it again")
        .help(format!("or drop it: skill-patch retire {title}")));
    }
    own.statement = Statement::clone(stated);
    Ok(own)
}

fn difference(ground: &Ground, own: &Composed, stated: &Statement) -> Option<String> {
    if own.statement.policy != stated.policy {
        return Some("its policy is not the one in the files".to_owned());
    }
    for unit in own.statement.changes.keys().chain(stated.changes.keys()) {
        let (Some(ours), Some(theirs)) =
            (own.statement.changes.get(unit), stated.changes.get(unit))
        else {
            return Some(format!("only one of the two names {unit}"));
        };
        if ours.digest != theirs.digest || theirs.installed {
            return Some(format!("it names other files for {unit}"));
        }
        if !stated.is_root() && !replaces_rightly(ground, unit, &theirs.replaces) {
            return Some(format!(
                "it does not replace the present approval of {unit}"
            ));
        }
    }
    let waives = stated.reason.is_some();
    match stated.ready {
        Some(ready) if is_too_early(ground, stated, ready) => {
            Some("it does not wait the policy's days".to_owned())
        }
        None if waives || stated.is_root() || stated.changes.is_empty() => None,
        None if stated.policy.is_none() => Some("it does not wait, and gives no reason".to_owned()),
        None => {
            restating::riding_along(ground, own).map(|unit| restating::cannot_ride(unit).message)
        }
        Some(_) => None,
    }
}

/// It must outrank every head, and name nothing that does not count.
fn replaces_rightly(ground: &Ground, unit: &Unit, replaces: &ledger::Ids) -> bool {
    ground.verdict.trust.as_ref().is_some_and(|trust| {
        let outranked = replaces | &trust.below(replaces, unit);
        ground.heads(unit).is_subset(&outranked)
            && replaces
                .iter()
                .all(|old| trust.counted().contains(old) && trust.change(*old, unit).is_some())
    })
}

fn is_too_early(ground: &Ground, stated: &Statement, ready: format::Time) -> bool {
    let wait = ground
        .verdict
        .policy()
        .map(format::Policy::wait)
        .unwrap_or_default();
    let replaced = stated.replaced().map(|(_, old)| old);
    let earlier = replaced.chain(stated.retires.iter().copied());
    let mut kept = earlier.filter_map(|old| day_kept_from(ground, old, stated));
    // A shadow of an older format keeps its day too. It is signed together with the root.
    let mut under = stated.under.iter().filter_map(|id| ground.record(*id));
    let is_migrated =
        under.any(|root| root.statement.migrates.is_some() && root.statement.made == stated.made);
    ready < stated.made + wait && !is_migrated && !kept.any(|day| day <= ready)
}

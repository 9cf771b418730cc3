//! Which units are carried over, and so only listed in the review.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use format::older::Filed;
use format::{Content, Unit};
use gate::Layout;
use gate::migration::without_shadows;

use super::Standing;

/// The units whose `texts` were approved. For each other one, a note says why it was not.
pub fn carried(
    standing: &Standing,
    layout: &Layout,
    texts: &BTreeMap<Unit, Content>,
    notes: &mut Vec<String>,
) -> Result<BTreeSet<Unit>> {
    let repo = &standing.project.repo;
    let committed = repo.tree_of(Some(standing.commit))?;
    let old_root = repo.tree_of(Some(standing.start_commit))?;
    let settings = format::Policy::parse(&standing.start.policy)?.settings;
    let guarded_then = Layout::of(&settings, &old_root)?;

    let mut carried = BTreeSet::new();
    for (unit, text) in texts {
        let doubt = if without_shadows(&layout.content(unit, &committed)?) != *text {
            Some("it has changes that are not committed".to_owned())
        } else {
            let first = without_shadows(&guarded_then.content(unit, &old_root)?);
            match newest(standing, unit)[..] {
                [] => doubt_of_root(&first, text),
                [filed] => doubt_of_proposal(standing, filed, unit, text)
                    .or_else(|| doubt_of_base(standing, unit, &first, text)),
                _ => Some("it is in dispute".to_owned()),
            }
        };
        match doubt {
            Some(why) => notes.push(format!("{unit} is shown in full: {why}.")),
            None => _ = carried.insert(unit.clone()),
        }
    }

    let proposed = standing
        .past
        .promoted
        .iter()
        .flat_map(|filed| &filed.terms.units);
    let mut known =
        BTreeSet::from_iter(gate::units_in(&old_root, &guarded_then, None)?.into_keys());
    known.extend(proposed.map(|part| part.target.clone()));
    known.retain(|unit| *unit != Unit::Policy && !unit.path().ends_with(format::SHADOW_SUFFIX));
    for unit in known
        .iter()
        .filter(|unit| is_gone(standing, layout, texts, unit))
    {
        notes.push(format!("{unit} is gone, and no proposal deleted it."));
    }
    Ok(carried)
}

fn doubt_of_root(held: &Content, text: &Content) -> Option<String> {
    match held {
        _ if held == text => None,
        _ if held.is_empty() => Some("neither the old root nor a proposal approved it".to_owned()),
        _ => Some("it was edited since the old root".to_owned()),
    }
}

fn doubt_of_proposal(
    standing: &Standing,
    filed: &Filed,
    unit: &Unit,
    text: &Content,
) -> Option<String> {
    let id = filed.proposal.id();
    match (standing.ready_at(filed), filed.part(unit)) {
        (None, _) => Some(format!(
            "today's signers have not approved {id}, its newest proposal"
        )),
        (Some(ready), _) if standing.project.now < ready => {
            Some(format!("the wait of {id} is not over"))
        }
        (_, None) => Some(format!("{id} signs a diff, and not the files that result")),
        (_, Some(part)) if part.digest_after != text.digest() => {
            Some(format!("its files are not those that {id} signs"))
        }
        _ => None,
    }
}

/// Whoever signed a diff read no more than that. So a text must lead back, by signed diffs, to one
/// that was taken whole: the old root's, an adopted one, or none at all.
fn doubt_of_base(
    standing: &Standing,
    unit: &Unit,
    first: &Content,
    text: &Content,
) -> Option<String> {
    let mut read = BTreeSet::from([first.digest(), Content::default().digest()]);
    for filed in &standing.past.promoted {
        if let Some(part) = filed.part(unit)
            && (filed.adopts(unit)
                || part
                    .digest_before
                    .is_some_and(|before| read.contains(&before)))
            && standing.ready_at(filed).is_some()
        {
            read.insert(part.digest_after);
        }
    }
    let why = "its diffs rest on text that today's signers have not approved";
    (!read.contains(&text.digest())).then(|| why.to_owned())
}

fn is_gone(
    standing: &Standing,
    layout: &Layout,
    texts: &BTreeMap<Unit, Content>,
    unit: &Unit,
) -> bool {
    let is_there = texts.keys().any(|other| other.path().overlaps(unit.path()));
    let deletes_it = |filed: &&Filed| {
        filed
            .part(unit)
            .is_none_or(|part| part.digest_after == Content::default().digest())
    };
    !is_there
        && layout.needs_approval(unit.path(), format::Mode::Link)
        && !newest(standing, unit).iter().any(deletes_it)
}

/// The promoted proposals of a unit that no other replaces. Their signatures are not checked yet,
/// so one that is forged takes the place of the true one, and the unit is shown in full.
fn newest<'a>(standing: &'a Standing, unit: &Unit) -> Vec<&'a Filed> {
    let mut newest: Vec<&Filed> = Vec::new();
    for filed in standing
        .past
        .promoted
        .iter()
        .filter(|filed| filed.changes(unit))
    {
        if standing.start.spent.contains(&filed.name()) {
            continue;
        }
        // Format 1 does not say what it replaces, so that is all before it.
        let follows = filed.part(unit).and_then(|part| part.follows.as_ref());
        newest.retain(|older| follows.is_some_and(|names| !names.contains(&older.name())));
        newest.push(filed);
    }
    newest
}

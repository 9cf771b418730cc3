//! The texts that a revocation needs of a unit that follows a source: those that wait, and those that were live.

use std::collections::BTreeSet;

use base::error::Result;
use format::{Content, Digest, Unit};
use system::terminal;

use crate::ground::Ground;

/// The new texts that wait for a unit. A source's new policy also states the live ones anew.
pub fn waiting_at_source(ground: &Ground, unit: &Unit) -> Result<BTreeSet<Digest>> {
    let (links, mut texts) = (ground.verdict.links(), BTreeSet::new());
    for link in links.iter().filter(|link| link.followed.unit == unit) {
        for piece in link.pieces() {
            let taken = link.source.taken(piece, link.follower());
            let [waiting, taken] = [link.waiting(piece), taken].map(|ids| {
                BTreeSet::from_iter(ids.iter().map(|id| link.source.digest(*id, piece)))
            });
            texts.extend(&waiting - &taken);
        }
    }
    let is_followed = ground.trust()?.following(unit).is_some();
    texts.retain(|text| is_followed && *text != Digest::ABSENT);
    Ok(texts)
}

/// For a skill that follows a source: the newest of its texts that has been live here, that nobody
/// has banned, and that this clone has.
pub fn go_back_at_source(
    ground: &Ground,
    unit: &Unit,
    bans: &BTreeSet<Digest>,
) -> Result<Option<Content>> {
    let (trust, links) = (ground.trust()?, ground.verdict.links());
    let link = links.iter().find(|link| link.followed.unit == unit);
    let Some(link) = link.filter(|_| trust.following(unit).is_some()) else {
        return Ok(None);
    };
    let (source, whole) = (link.source, Unit::Path(link.followed.folder.to_owned()));
    let mut taken = Vec::from_iter(source.taken(&whole, link.follower()));
    taken.sort_by_cached_key(|id| source.below(&[*id].into(), &whole).len());
    for digest in taken.iter().rev().map(|id| source.digest(*id, &whole)) {
        if !bans.contains(&digest)
            && !trust.is_banned(unit, digest)
            && let Some(text) = ground.text_with(digest, unit)?
        {
            terminal::tell(format!(
                "{unit} goes back to an earlier text from {}",
                link.name
            ));
            return Ok(Some(text));
        }
    }
    Ok(None)
}

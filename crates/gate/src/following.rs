//! Rule 7 on real files: what a unit that follows a source must hold.

use base::error::Result;
use format::{Digest, Followed, StatementId, Time, Unit, Wait};
use ledger::{Flaw, Follower, Following, Ids, Trust};

use crate::comparing::first_not_as_shown;
use crate::pieces::Replica;
use crate::sources::Sources;
use crate::{Case, Found, Records, Snapshot, Units, present_policy};

/// A unit that the present policy has follow a source, with all that is needed to judge it.
pub struct Link<'a> {
    /// The source's name.
    pub name: &'a str,
    pub followed: Followed<'a>,
    pub source: &'a Trust,
    pub read: Ids,
    pub wait: Wait,
}

impl<'a> Link<'a> {
    /// One for each such unit. The Owner may have signed another text for it since.
    pub fn all(own: &'a Trust, sources: &'a Sources) -> Vec<Self> {
        let mut links = Vec::new();
        let Some((policy, id)) = present_policy(own).zip(own.current().first()) else {
            return links;
        };
        for (name, listed) in &policy.settings.sources {
            for followed in listed.followed() {
                let signed = own.as_signed(*id, followed.unit);
                let signed = signed.filter(|change| !change.follows.is_empty());
                let Some((signed, source)) = signed.zip(sources.get(name)) else {
                    continue;
                };
                // Where the unit is one piece, the Owner has read only the text that they signed.
                let whole = Unit::Path(followed.folder.to_owned());
                let mut read = signed.follows.clone();
                read.retain(|id| {
                    let theirs = source.change(*id, &whole).filter(|_| !followed.is_plugin());
                    theirs.is_none_or(|theirs| theirs.digest == signed.digest)
                });
                links.push(Self {
                    name,
                    followed,
                    source,
                    read,
                    wait: policy.wait_for(listed),
                });
            }
        }
        links
    }

    pub fn follower(&self) -> Follower<'_> {
        Follower {
            read: &self.read,
            wait: self.wait,
        }
    }

    /// The units of the source's that make it up, or once did.
    pub fn pieces(&self) -> impl Iterator<Item = &'a Unit> {
        let entries = self.source.ledger().values();
        let all = entries.flat_map(|entry| entry.statement.changes.keys());
        let own = all.filter(|piece| self.followed.has_piece(piece));
        std::collections::BTreeSet::from_iter(own).into_iter()
    }

    /// The approvals of a piece that have arrived, are not live yet, and are not banned.
    pub fn waiting(&self, piece: &Unit) -> Ids {
        let mut waiting = self.source.waiting_here(piece, self.follower());
        waiting.retain(|id| !self.source.is_banned(piece, self.source.digest(*id, piece)));
        waiting
    }

    /// When the wait of an approval's text ends here.
    pub fn ready_at(&self, piece: &Unit, id: StatementId) -> Option<Time> {
        let text = self.source.digest(id, piece);
        self.source.waited_at(piece, text, self.follower())
    }

    /// The newest approvals that are marked as live, where their text has not waited.
    pub(crate) fn live_too_soon(&self, now: Time) -> Ids {
        let of_pieces = self.pieces().flat_map(|piece| {
            let heads = self.source.heads_taken(piece, self.follower()).into_iter();
            heads.filter(move |id| self.ready_at(piece, *id).is_none_or(|ready| now < ready))
        });
        of_pieces.collect()
    }

    /// What one piece must hold, or why nothing would do.
    pub fn wanted(&self, piece: &Unit, own: &Trust, now: Time) -> Wanted {
        let mut taken = self.source.taken(piece, self.follower());
        // A source that bans a text says what comes after it. A ban of ours leaves the one before.
        taken.retain(|id| {
            let text = self.source.digest(*id, piece);
            self.source.is_banned(piece, text) || !own.is_banned(self.followed.unit, text)
        });
        let heads = &taken - &self.source.below(&taken, piece);
        match Vec::from_iter(&heads)[..] {
            [] => Ok(Text::default()),
            [head] => self.text_of(*head, piece, own, now),
            _ => Err(Flaw::Dispute(heads)),
        }
    }

    /// A text that was taken back leaves its piece absent, until another has waited.
    fn text_of(&self, id: StatementId, piece: &Unit, own: &Trust, now: Time) -> Wanted {
        let digest = self.source.change(id, piece).ok_or(Flaw::Unsigned)?.digest;
        match self.source.good_here(id, piece, self.follower(), now) {
            _ if own.is_banned(self.followed.unit, digest) => Ok(Text::default()),
            Err(Flaw::Banned(_) | Flaw::Retired(_)) => Ok(Text::default()),
            on_file => on_file.map(|on_file| Text { digest, on_file }),
        }
    }

    /// A ban names one piece, and it stops all of a unit that holds that piece, whoever has signed it.
    pub(crate) fn banned_piece(
        &self,
        found: &Found,
        own: &Trust,
        files: &dyn Snapshot,
    ) -> Result<Option<Digest>> {
        if own.bans().is_empty() && self.source.bans().is_empty() {
            return Ok(None);
        }
        let pieces = Replica::of(self.followed, found, files)?.pieces()?;
        let mut texts = pieces.values().map(|piece| piece.digest);
        Ok(texts.find(|text| own.is_banned(self.followed.unit, *text)))
    }

    /// A client can only fetch a plugin's newest release. So while that waits, any release will do
    /// that has been live here.
    fn may_lag(&self) -> bool {
        self.followed.is_plugin() && self.pieces().any(|piece| !self.waiting(piece).is_empty())
    }

    fn earlier_texts(&self, piece: &Unit, own: &Trust, now: Time) -> Vec<Text> {
        let taken = self.source.taken(piece, self.follower());
        let came_later = taken.is_disjoint(&self.read).then(Text::default);
        let texts = taken
            .iter()
            .flat_map(|id| self.text_of(*id, piece, own, now));
        texts.chain(came_later).collect()
    }

    /// The first piece that is not as it must be.
    fn flaw(
        &self,
        copy: &Replica,
        own: &Trust,
        records: &Records,
        now: Time,
    ) -> Result<Option<Flaw>> {
        let mut pieces = copy.pieces()?;
        for piece in self.pieces() {
            pieces.entry(piece.clone()).or_default();
        }
        let may_lag = self.may_lag();
        for (piece, found) in &pieces {
            let mut texts = match self.wanted(piece, own, now) {
                Ok(text) => vec![text],
                Err(flaw) => return Ok(Some(flaw)),
            };
            if may_lag {
                texts.extend(self.earlier_texts(piece, own, now));
            }
            let Some(text) = texts.into_iter().find(|text| text.digest == found.digest) else {
                return Ok(Some(self.why_not(piece, found.digest, now)));
            };
            let wrong = first_not_as_shown(text.on_file, piece, found, copy, self.source, records)?;
            if let Some(id) = wrong {
                return Ok(Some(Flaw::NotAsShown(id)));
            }
        }
        Ok(None)
    }

    fn why_not(&self, piece: &Unit, found: Digest, now: Time) -> Flaw {
        let mut waiting = self.waiting(piece).into_iter();
        let same = waiting.find(|id| self.source.digest(*id, piece) == found);
        let ready = self.source.waited_at(piece, found, self.follower());
        same.zip(ready).map_or(Flaw::Unsigned, |(id, ready)| {
            Flaw::Waiting(id, ready.max(now))
        })
    }

    fn following(
        &self,
        found: &Found,
        own: &Trust,
        records: &Records,
        case: &Case,
    ) -> Result<Following> {
        let copy = Replica::of(self.followed, found, case.files)?;
        let is_away = self.followed.is_plugin() && found.entries.is_empty();
        let flaw = match is_away {
            true => None,
            false => self.flaw(&copy, own, records, case.now)?,
        };
        let heads = self.pieces();
        let heads = heads.flat_map(|piece| self.source.heads_taken(piece, self.follower()));
        let mut following = Following {
            heads: heads.collect(),
            digest: found.digest,
            flaw: flaw.map(|flaw| Flaw::AtSource(Box::new(flaw))),
        };
        // Of a unit that is one piece, the approved text is known even where the files are others.
        let whole = Unit::Path(self.followed.folder.to_owned());
        if !self.followed.is_plugin()
            && self.pieces().eq([&whole])
            && let Ok(text) = self.wanted(&whole, own, case.now)
            && text.digest != found.digest
        {
            (following.digest, following.flaw) = (text.digest, None);
        }
        Ok(following)
    }
}

/// A text that a source approves, and the approvals to which rule 4 applies.
#[derive(Default)]
pub struct Text {
    pub digest: Digest,
    on_file: Vec<StatementId>,
}

type Wanted = std::result::Result<Text, Flaw>;

/// Tells `own` what the source of each followed unit approves.
pub(crate) fn follow(
    case: &Case,
    own: &mut Trust,
    sources: &Sources,
    records: &Records,
    units: &Units,
) -> Result<()> {
    let mut all = Vec::new();
    for link in Link::all(own, sources) {
        let unit = link.followed.unit;
        if let Some((found, records)) = units.get(unit).zip(records.sources.get(link.name)) {
            all.push((unit.clone(), link.following(found, own, records, case)?));
        }
    }
    for (unit, following) in all {
        own.follow(unit, following);
    }
    Ok(())
}

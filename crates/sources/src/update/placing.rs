//! The files of one followed unit: which pieces it has here, and how to give one another text.

use base::error::Result;
use checkout::Project;
use format::{Content, Digest, Unit};
use gate::{Found, Link, Replica, Snapshot, Verdict};
use owner::staging::Writes;

/// One followed unit in the work tree, and in the last commit.
pub struct Placed {
    found: Content,
    committed: Content,
}

impl Placed {
    pub fn of(
        project: &Project,
        verdict: &Verdict,
        files: &dyn Snapshot,
        link: &Link,
    ) -> Result<Self> {
        let (unit, head) = (link.followed.unit, project.committed()?);
        let found = verdict.units.get(unit).cloned().unwrap_or_default();
        let committed = Found {
            entries: verdict.layout.entries(unit, &head)?,
            ..Found::default()
        };
        let [found, committed] = [(&found, files), (&committed, &head)].map(|(found, files)| {
            let replica = Replica::of(link.followed, found, files)?;
            replica.content(&replica.find(&|_, _| true)?)
        });
        Ok(Self {
            found: found?,
            committed: committed?,
        })
    }

    /// A piece's files, under the source's paths.
    pub fn piece(&self, piece: &Unit) -> Content {
        self.found.within(piece)
    }

    /// The text with some digest, if the work tree or the last commit has it.
    pub fn text_with(&self, piece: &Unit, digest: Digest) -> Option<Content> {
        let mut texts = [&self.found, &self.committed]
            .map(|all| all.within(piece))
            .into_iter();
        texts.find(|text| text.digest_as(piece) == digest)
    }

    /// Whether writing `new` would lose something that the source never signed. A run that was cut
    /// short leaves each file as its old self or its new one.
    pub fn is_edited(&self, link: &Link, piece: &Unit, new: &Content) -> bool {
        let is_signed = |text: &Content| {
            let (digest, mut all) = (text.digest_as(piece), link.source.counted().iter());
            text.is_empty() || all.any(|id| link.source.digest(*id, piece) == digest)
        };
        let (found, old) = (self.piece(piece), self.committed.within(piece));
        let mut changes = found.changes(new).into_iter();
        let is_midway = changes.all(|(path, file, _)| file == old.files.get(path));
        !(is_signed(&found) || (is_midway && is_signed(&old)))
    }

    /// The files to write here, so that a piece has this text.
    pub fn writes(&self, link: &Link, piece: &Unit, new: &Content) -> Writes {
        let found = self.piece(piece);
        let changes = found.changes(new).into_iter();
        Writes::from_iter(changes.map(|(path, _, file)| (link.followed.here(path), file.cloned())))
    }
}

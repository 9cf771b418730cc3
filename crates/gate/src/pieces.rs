//! A followed unit's files under the paths that they have in its source, grouped as they are there.

use base::error::Result;
use format::{Digest, Followed, Mode, RepoPath, SKILL_FILE, Settings, Unit};

use crate::units::digest_of;
use crate::{Entries, Entry, Found, Layout, Overlay, Snapshot, Units, Wanted, at_or_below};

/// A marketplace may describe a plugin that has no manifest. This one makes it a plugin all the same.
const MANIFEST: &RepoPath = RepoPath::new(".claude-plugin/plugin.json");

/// One followed unit, seen as a part of its source.
pub struct Replica<'a> {
    followed: Followed<'a>,
    files: &'a dyn Snapshot,
    entries: Entries,
}

impl<'a> Replica<'a> {
    pub fn of(followed: Followed<'a>, found: &Found, files: &'a dyn Snapshot) -> Result<Self> {
        let mut entries = Entries::new();
        for (path, entry) in &found.entries {
            let (mode, id) = (files.true_mode(path, entry)?, entry.id.clone());
            entries.insert(followed.there(path), Entry { mode, id });
        }
        Ok(Self {
            followed,
            files,
            entries,
        })
    }

    /// Each file is in the outermost folder that has a SKILL.md, or else a piece by itself.
    pub fn pieces(&self) -> Result<Units> {
        let mut pieces = Units::new();
        for (path, entry) in self.signed_entries()? {
            let is_skill = |folder: &&RepoPath| self.entries.contains_key(&folder.join(SKILL_FILE));
            let skill = path.prefixes().find(is_skill);
            let piece = Unit::Path(skill.unwrap_or(&path).to_owned());
            pieces.entry(piece).or_default().entries.insert(path, entry);
        }
        for (piece, found) in &mut pieces {
            found.digest = digest_of(piece, &found.entries, self)?;
        }
        Ok(pieces)
    }

    /// A plugin that is a whole repository comes with files that no client loads, and nobody signs.
    fn signed_entries(&self) -> Result<Entries> {
        let mut entries = self.entries.clone();
        if self.followed.is_plugin() && self.followed.folder.is_top() {
            let mut marked = Overlay::new(self, Default::default());
            if !self.has(MANIFEST)? {
                marked.write(MANIFEST, Mode::Plain, b"{}");
            }
            let layout = Layout::of(&Settings::default(), &marked)?;
            entries.retain(|path, entry| {
                layout
                    .classify(path, entry.mode)
                    .needs_approval_if_tracked()
                    && !Unit::Policy.contains(path)
            });
        }
        Ok(entries)
    }
}

impl Snapshot for Replica<'_> {
    fn entry(&self, path: &RepoPath) -> Result<Option<Entry>> {
        Ok(self.entries.get(path).cloned())
    }

    fn list(&self, path: &RepoPath) -> Result<Entries> {
        let below = at_or_below(&self.entries, path);
        Ok(Entries::from_iter(
            below.map(|(path, entry)| (path.clone(), entry.clone())),
        ))
    }

    fn find(&self, is_wanted: Wanted) -> Result<Entries> {
        let mut entries = self.entries.clone();
        entries.retain(|path, entry| is_wanted(path, entry.mode));
        Ok(entries)
    }

    fn load(&self, path: &RepoPath, entry: &Entry, limit: usize) -> Result<Vec<u8>> {
        self.files.load(&self.followed.here(path), entry, limit)
    }

    fn size(&self, path: &RepoPath, entry: &Entry) -> Result<u64> {
        self.files.size(&self.followed.here(path), entry)
    }

    fn digest(&self, path: &RepoPath, entry: &Entry) -> Result<Digest> {
        self.files.digest(&self.followed.here(path), entry)
    }
}

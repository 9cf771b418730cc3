//! Getting back what a formatter rewrote. A proposal is often not committed yet when that happens,
//! so what the commands write for it is also kept among git's objects, on no branch.
//!
//! Nothing but advice depends on that, so each failure here is passed over.

use std::path::PathBuf;

use base::error::Error;
use base::limits;
use format::{Content, File, Mode, Proposal, ProposalName, RepoPath, RepoPathBuf};
use gate::Snapshot;
use git::Tree;
use system::disk;

use crate::Project;
use crate::advice::{FORMATTING, differs_in_formatting, restore_command};

const FOLDER: &str = "written";

impl Project {
    /// Keeps a proposal, with the files that it made live.
    pub fn remember_written(&self, proposal: &Proposal, mut beside: Content) {
        let text = File::new(Mode::Plain, proposal.bytes.as_slice());
        beside.files.insert(proposal.name.text_path(), text);
        if let Ok(tree) = self.repo.store(&beside) {
            let note = self.note_of(&proposal.name);
            let _ = disk::replace(&note, tree.to_string().as_bytes(), 0o666);
        }
    }

    pub fn forget_written(&self, name: &ProposalName) {
        let _ = std::fs::remove_file(self.note_of(name));
    }

    /// The trees that are kept, which git may still have.
    pub(crate) fn all_written(&self) -> Vec<Tree<'_>> {
        let notes = disk::names_in(&self.site.shared_state(FOLDER));
        let names = notes.iter().filter_map(|note| ProposalName::of_file(note));
        names.filter_map(|name| self.written_for(&name)).collect()
    }

    /// The report on a proposal whose files have been reformatted, if they have.
    pub fn reformatted(&self, name: &ProposalName) -> Option<Error> {
        self.reformatted_since_written(name).or_else(|| {
            self.restoring_from("HEAD", &self.committed().ok()?, vec![name.text_path()])
        })
    }

    fn reformatted_since_written(&self, name: &ProposalName) -> Option<Error> {
        let tree = self.written_for(name)?;
        let paths = tree.list(RepoPath::TOP).ok()?.into_keys().collect();
        self.restoring_from(&tree.id()?.to_string(), &tree, paths)
    }

    fn restoring_from(
        &self,
        source: &str,
        tree: &Tree,
        mut paths: Vec<RepoPathBuf>,
    ) -> Option<Error> {
        let live = self.live().ok()?;
        paths.retain(|path| {
            let versions =
                [tree as &dyn Snapshot, &live].map(|files| files.read(path, limits::FILE_BYTES));
            matches!(versions, [Ok(Some(old)), Ok(Some(new))] if differs_in_formatting(&old, &new))
        });
        let first = paths.first()?;
        let restore = restore_command(&self.git(), source, &paths);
        let error = Error::refused(format!("{first} was reformatted")).note(FORMATTING);
        Some(error.help(format!("restore it: {restore}")))
    }

    fn note_of(&self, name: &ProposalName) -> PathBuf {
        let folder = self.site.shared_state(FOLDER);
        folder.join(name.text_path().file_name())
    }

    /// Git removes such a tree in time, usually after two weeks.
    pub(crate) fn written_for(&self, name: &ProposalName) -> Option<Tree<'_>> {
        let id = disk::read_text(&self.note_of(name), limits::SMALL_FILE_BYTES).ok()?;
        self.repo.tree(id.parse().ok()?)
    }
}

//! Getting back what a formatter rewrote. A proposal is often not committed yet when that happens,
//! so what the commands write for it is also kept among git's objects, on no branch.

use std::path::PathBuf;

use base::error::Error;
use base::limits;
use format::{Content, File, Mode, Proposal, ProposalName, RepoPath, RepoPathBuf};
use gate::Snapshot;
use git::Tree;
use system::disk;

use crate::{FORMATTING, Project, differs_in_formatting, quoted};

const FOLDER: &str = "written";

impl Project {
    /// Keeps a proposal, with the files that it made live. Nothing but advice
    /// depends on that, so a failure is passed over.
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
        let since_written = || {
            let tree = self.written_for(name)?;
            let paths = tree.list(RepoPath::TOP).ok()?.into_keys().collect();
            self.restoring_from(&tree.id()?.to_string(), &tree, paths)
        };
        let since_committed = || {
            let head = self.repo.tree_of(self.head).ok()?;
            self.restoring_from("HEAD", &head, vec![name.text_path()])
        };
        since_written().or_else(since_committed)
    }

    fn restoring_from(
        &self,
        source: &str,
        tree: &Tree,
        mut paths: Vec<RepoPathBuf>,
    ) -> Option<Error> {
        let live = self.live().ok()?;
        paths.retain(|path| {
            let read = |files: &dyn Snapshot| files.read(path, limits::FILE_BYTES).ok()?;
            let versions = read(tree).zip(read(&live));
            versions.is_some_and(|(old, new)| differs_in_formatting(&old, &new))
        });
        let first = paths.first()?;
        let restore = format!("restore --source={source} --staged --worktree");
        let restore = format!("{} {restore} -- {}", self.git(), quoted(&paths));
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

//! Reading git's objects, without keeping them all in memory.
//!
//! Libgit2 keeps every tree and commit that it has read, up to 256 MB, and only `unsafe` code can
//! change that. So a long walk reads through a handle of its own, which it drops now and then.

use base::error::{Error, Result};
use git2::{ErrorCode, ObjectType, Odb, Oid, Repository};

use crate::Repo;
use crate::errors::{failure, of_damaged_clone, of_this_clone};

/// Libgit2 keeps no tree or commit of over 4 KB, so this bounds what one handle holds.
const READS_PER_HANDLE: usize = 2_000;

type Reading<'a, T> = &'a dyn Fn(&Odb) -> std::result::Result<T, git2::Error>;

impl Repo {
    pub(crate) fn read_object(&self, id: Oid) -> Result<(ObjectType, Vec<u8>)> {
        self.reads.update(|reads| reads + 1);
        if self.reads.get().is_multiple_of(READS_PER_HANDLE) {
            self.passing_handle.replace(open(&self.git));
        }
        self.reading(id, &|objects| {
            let object = objects.read(id)?;
            Ok((object.kind(), object.data().to_vec()))
        })
    }

    /// An object's bytes, unless it has more than `limit`.
    pub(crate) fn read_within(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        if self.size_of_object(id)? > limit {
            return Ok(None);
        }
        Ok(Some(self.read_object(id)?.1))
    }

    pub(crate) fn size_of_object(&self, id: Oid) -> Result<usize> {
        self.reading(id, &|objects| Ok(objects.read_header(id)?.0))
    }

    pub(crate) fn holds(&self, id: Oid) -> bool {
        self.git.odb().is_ok_and(|objects| objects.exists(id))
    }

    fn reading<T>(&self, id: Oid, read: Reading<T>) -> Result<T> {
        if let Some(Ok(found)) = self.passing_handle.borrow().as_ref().map(read) {
            return Ok(found);
        }
        // Only the repository's handle knows the objects of a push or a merge under way.
        let objects = self.git.odb().map_err(failure)?;
        match read(&objects) {
            Err(error) if error.code() == ErrorCode::NotFound => {
                self.fetch_promised(id)
                    .map_err(|error| not_fetched(id, error))?;
                read(&objects).map_err(|error| unreadable(id, &error))
            }
            found => found.map_err(|error| unreadable(id, &error)),
        }
    }
}

/// Where this fails, the repository's own handle does the reading.
fn open(git: &Repository) -> Option<Odb<'static>> {
    let objects = Odb::new_ext(git.object_format()).ok()?;
    let folder = git.commondir().join("objects");
    objects.add_disk_alternate(folder.to_str()?).ok()?;
    Some(objects)
}

fn unreadable(id: Oid, error: &git2::Error) -> Error {
    let message = match error.code() {
        ErrorCode::NotFound => format!("git's object {id} is missing"),
        _ => format!("git's object {id} cannot be read: {}", error.message()),
    };
    of_damaged_clone(Error::input(message))
}

fn not_fetched(id: Oid, cause: Error) -> Error {
    let message = format!("this partial clone lacks git's object {id}, and cannot fetch it now");
    let said = cause.notes.into_iter().take(1);
    of_this_clone(said.fold(Error::input(message), Error::note))
        .help("once the remote can be reached, run: skill-patch status")
}

//! Reading git's objects, without keeping them all in memory.
//!
//! Libgit2 keeps every tree and commit that it has read, up to 256 MB, and only `unsafe` code can
//! change that. So a long walk reads through a handle of its own, which it drops now and then.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use base::error::{Error, Result};
use git2::{ErrorCode, ObjectType, Odb, Oid, Repository};

use crate::Repo;
use crate::errors::{failure, of_damaged_clone, of_this_clone};

/// Libgit2 keeps no tree or commit of over 4 KB, so this bounds what one handle holds.
const READS_PER_HANDLE: usize = 2_000;

type Reading<'a, T> = &'a dyn Fn(&Odb) -> std::result::Result<T, git2::Error>;

/// Objects that several repositories may hold, such as a skill that they all follow. Libgit2 checks
/// the id of each that it reads, so one repository's copy is as good as another's.
#[derive(Default)]
pub struct SharedObjects {
    by_id: RwLock<HashMap<Oid, Object>>,
    bytes: AtomicUsize,
}

type Object = (ObjectType, Vec<u8>);

impl SharedObjects {
    /// What is common turns up early, so once there is this much, no more is kept.
    const BYTES: usize = 16 << 20;

    fn get<T>(&self, id: Oid, part: fn(&Object) -> T) -> Option<T> {
        self.by_id.read().ok()?.get(&id).map(part)
    }

    fn keep(&self, id: Oid, object: &Object) {
        let size = size_of::<(Oid, Object)>() + object.1.len();
        if self.bytes.fetch_add(size, Ordering::Relaxed) + size <= Self::BYTES
            && let Ok(mut by_id) = self.by_id.write()
        {
            by_id.insert(id, object.clone());
        }
    }
}

impl Repo {
    pub fn sharing(mut self, shared: &Arc<SharedObjects>) -> Self {
        self.shared = Some(Arc::clone(shared));
        self
    }

    pub(crate) fn read_object(&self, id: Oid) -> Result<Object> {
        let Some(shared) = &self.shared else {
            return self.read_own(id);
        };
        match shared.get(id, Object::clone) {
            Some(object) => Ok(object),
            None => self.read_own(id).inspect(|object| shared.keep(id, object)),
        }
    }

    fn read_own(&self, id: Oid) -> Result<Object> {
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
        let shared = self.shared.as_ref();
        match shared.and_then(|shared| shared.get(id, |(_, bytes)| bytes.len())) {
            Some(size) => Ok(size),
            None => self.reading(id, &|objects| Ok(objects.read_header(id)?.0)),
        }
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

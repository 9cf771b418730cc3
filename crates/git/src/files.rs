//! What git says of single files.

use base::error::Result;
use format::{Content, Mode, Paths, RepoPath, RepoPathBuf};
use gate::ObjectId;
use git2::build::TreeUpdateBuilder;
use git2::{AttrCheckFlags, AttrValue, FileMode, ObjectType, Oid};

use crate::errors::failure;
use crate::{Repo, TreeId};

/// What `.gitattributes` says of a file, under one name.
#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    Unspecified,
    Set,
    Unset,
    Value(String),
}

impl Repo {
    /// The name that git would give to a file with these bytes.
    pub fn blob_id(&self, bytes: &[u8]) -> Result<ObjectId> {
        let id = Oid::hash_object_ext(ObjectType::Blob, bytes, self.git.object_format());
        Ok(ObjectId(id.map_err(failure)?.as_bytes().into()))
    }

    /// The paths that `.gitmodules` names.
    pub fn submodules(&self) -> Result<Paths> {
        let question = [
            "config",
            "-z",
            "--file=.gitmodules",
            "--get-regexp",
            r"\.path$",
        ];
        let settings = self.ask(&question, "")?;
        let pairs = settings
            .split('\0')
            .filter_map(|pair| pair.split_once('\n'));
        Ok(pairs.map(|(_, path)| RepoPathBuf::new(path)).collect())
    }

    /// Whether exactly one object's name starts with these hex digits.
    pub fn has_object_named(&self, digits: &str) -> bool {
        self.git.find_object_by_prefix(digits, None).is_ok()
    }

    pub fn attribute(&self, path: &RepoPath, name: &str) -> Result<Attribute> {
        let value = self
            .git
            .get_attr(path.as_ref(), name, AttrCheckFlags::FILE_THEN_INDEX);
        Ok(match AttrValue::from_string(value.map_err(failure)?) {
            AttrValue::True => Attribute::Set,
            AttrValue::False => Attribute::Unset,
            AttrValue::String(value) => Attribute::Value(value.to_owned()),
            _ => Attribute::Unspecified,
        })
    }

    /// Stores regular files among git's objects, on no branch. Git removes them in time.
    pub fn store(&self, content: &Content) -> Result<TreeId> {
        let mut tree = TreeUpdateBuilder::new();
        for (path, file) in &content.files {
            let mode = match file.mode {
                Mode::Plain => FileMode::Blob,
                Mode::Executable => FileMode::BlobExecutable,
                Mode::Link | Mode::Submodule => continue,
            };
            if let Some(bytes) = &file.bytes {
                let blob = self.git.blob(bytes).map_err(failure)?;
                tree.upsert(path.as_str(), blob, mode).map_err(failure)?;
            }
        }
        let builder = self.git.treebuilder(None).map_err(failure)?;
        let empty = builder.write().and_then(|id| self.git.find_tree(id));
        let stored = empty.and_then(|empty| tree.create_updated(&self.git, &empty));
        stored.map(TreeId).map_err(failure)
    }
}

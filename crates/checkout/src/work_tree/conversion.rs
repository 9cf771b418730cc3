//! What git makes of a file's bytes as it stores them: other line ends, or a pointer into Git LFS.
//! Its other filters, such as `ident`, are not followed, since they could hide any text. So
//! neither git nor libgit2 is asked for the bytes to judge: each would run those filters too.
//! A file that they would change is refused when it is signed.

use std::fs::File;
use std::io::BufReader;

use base::error::{Error, Result};
use base::limits;
use base::text::quote;
use format::{Digest, Policy, RepoPath, lfs};
use gate::Snapshot;
use git::Attribute;
use system::disk;

use super::WorkTree;

impl WorkTree<'_> {
    /// The bytes that git would store for a file with this content.
    pub fn as_stored(&self, path: &RepoPath, bytes: Vec<u8>) -> Result<Vec<u8>> {
        if let Some(pointer) = self.lfs_pointer(path, &bytes)? {
            return Ok(pointer);
        }
        let has_crlf = memchr::memmem::find(&bytes, b"\r\n").is_some();
        if !has_crlf || !self.converts_line_ends(path, &bytes)? {
            return Ok(bytes);
        }
        let lines = bytes.split_inclusive(|byte| *byte == b'\n');
        let parts = lines.flat_map(|line| match line.strip_suffix(b"\r\n") {
            Some(text) => [text, b"\n"],
            None => [line, b""],
        });
        Ok(Vec::from_iter(parts).concat())
    }

    fn lfs_pointer(&self, path: &RepoPath, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
        let could_be_kept = lfs::may_keep(path) && !bytes.is_empty() && !lfs::is_pointer(bytes);
        if !could_be_kept || !self.is_for_lfs(path)? {
            return Ok(None);
        }
        let pointer = lfs::pointer_to(Digest::of(bytes), bytes.len() as u64);
        // A file that was committed before its pattern was tracked stays as it is until it changes.
        // So does any new file, where Git LFS is not installed.
        let committed = self.committed(path)?;
        let is_kept = committed == pointer || (self.has_filter("lfs") && committed != bytes);
        Ok(is_kept.then_some(pointer))
    }

    /// The pointer for a file in Git LFS that is too large to be read whole.
    pub(super) fn pointer_to_huge_file(&self, path: &RepoPath) -> Result<Option<Vec<u8>>> {
        let full = self.root.join(path);
        let size = full.metadata().map_or(0, |found| found.len());
        if size <= limits::FILE_BYTES as u64 || !self.could_be_in_lfs(path)? {
            return Ok(None);
        }
        let digest = File::open(&full).and_then(|file| Digest::of_stream(BufReader::new(file)));
        let digest = digest.map_err(|error| disk::failed("read", &full, &error))?;
        Ok(Some(lfs::pointer_to(digest, size)))
    }

    /// Fails for a file that git would keep in Git LFS, although it must be there to be read.
    pub fn require_not_in_lfs(&self, path: &RepoPath) -> Result<()> {
        if lfs::may_keep(path) || !self.is_for_lfs(path)? {
            return Ok(());
        }
        let file = quote(&self.root.join(".claude/.gitattributes").to_string_lossy());
        let append = format!("printf '\\n%s' '*.md !filter' 'proposals/* !filter' '' >> {file}");
        Err(Error::input(
            "Git LFS keeps Markdown or proposals in .claude, where no review could read them",
        )
        .help(format!(
            "take them out of it: {append} && git add --renormalize :/.claude"
        )))
    }

    /// Fails for a file that one of git's other filters would change on its way to another clone.
    pub fn require_unconverted(&self, path: &RepoPath, bytes: &[u8]) -> Result<()> {
        for name in ["ident", "working-tree-encoding", "filter"] {
            let converts = match (name, self.repo.attribute(path, name)?) {
                ("ident", Attribute::Set) => [b"$Id$", b"$Id:"]
                    .iter()
                    .any(|mark| memchr::memmem::find(bytes, *mark).is_some()),
                ("filter", Attribute::Value(filter)) => {
                    filter != "lfs" && self.has_filter(&filter) && self.is_filtered(path, bytes)?
                }
                (_, Attribute::Value(encoding)) => !encoding.eq_ignore_ascii_case("utf-8"),
                _ => false,
            };
            if converts {
                // libgit2 reads no quoted pattern.
                let pattern = glob::Pattern::escape(path.file_name()).replace(' ', "?");
                let line = quote(&format!("/{pattern} !{name}"));
                // The nearest such file has the last word, and in a skill it is signed with the rest.
                let file = self.root.join(path.parent()).join(".gitattributes");
                let file = quote(&file.to_string_lossy());
                let message = format!(
                    "git converts {path} by its attribute `{name}`, so no signature of it would hold"
                );
                return Err(Error::input(message)
                    .help(format!(
                        "have git store it as it is: printf '\\n%s\\n' {line} >> {file}"
                    ))
                    .help(format!(
                        "or, if it is a secret, add it to `leave_out` in {}",
                        Policy::SETTINGS
                    )));
            }
        }
        Ok(())
    }

    /// Only a signer's command asks this, since it runs the filter.
    fn is_filtered(&self, path: &RepoPath, bytes: &[u8]) -> Result<bool> {
        let Ok(text) = str::from_utf8(bytes) else {
            return Ok(self.committed(path)? != bytes);
        };
        let stored = self
            .repo
            .ask(&["hash-object", "--stdin", "--path", path], text)?;
        Ok(stored.trim() != hex::encode(&self.repo.blob_id(bytes)?.0))
    }

    fn has_filter(&self, name: &str) -> bool {
        let keys = ["process", "clean"].map(|key| format!("filter.{name}.{key}"));
        keys.iter().any(|key| self.repo.setting(key).is_some())
    }

    fn is_for_lfs(&self, path: &RepoPath) -> Result<bool> {
        Ok(self.repo.attribute(path, "filter")? == Attribute::Value("lfs".to_owned()))
    }

    pub(super) fn could_be_in_lfs(&self, path: &RepoPath) -> Result<bool> {
        Ok(lfs::may_keep(path) && self.is_for_lfs(path)?)
    }

    fn converts_line_ends(&self, path: &RepoPath, bytes: &[u8]) -> Result<bool> {
        let guesses = match self.repo.attribute(path, "text")? {
            Attribute::Unset => return Ok(false),
            Attribute::Set => false,
            Attribute::Value(value) if value == "auto" => true,
            _ if self.repo.attribute(path, "eol")? != Attribute::Unspecified => false,
            _ if self.has_autocrlf() => true,
            _ => return Ok(false),
        };
        let committed = self.committed(path)?;
        let is_left_alone = guesses && (committed.contains(&b'\r') || looks_binary(bytes));
        Ok(committed != bytes && !is_left_alone)
    }

    fn has_autocrlf(&self) -> bool {
        let value = self.repo.setting("core.autocrlf");
        value.is_some_and(|value| value.eq_ignore_ascii_case("input"))
            || self.repo.flag("core.autocrlf") == Some(true)
    }

    /// HEAD's bytes for a file. One that HEAD lacks, or that is too large, has none.
    fn committed(&self, path: &RepoPath) -> Result<Vec<u8>> {
        let Some(entry) = self.head.entry(path)? else {
            return Ok(Vec::new());
        };
        let bytes = self.head.small_file(path, &entry, limits::FILE_BYTES)?;
        Ok(bytes.unwrap_or_default())
    }
}

/// Git's guess: a NUL, or a carriage return that ends no line.
fn looks_binary(bytes: &[u8]) -> bool {
    let mut returns = memchr::memchr_iter(b'\r', bytes);
    bytes.contains(&0) || returns.any(|at| bytes.get(at + 1) != Some(&b'\n'))
}

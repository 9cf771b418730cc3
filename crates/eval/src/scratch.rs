//! The temporary folder in which a model works.

use std::path::Path;

use base::error::Result;
use base::{limits, text};
use format::{Content, File, RepoPath, SKILLS_FOLDER};
use system::disk::{self, Batch};
use walkdir::{DirEntry, WalkDir};

const MOST_OUTPUTS: usize = 200;

/// A folder with one skill and a task's inputs. It goes when it is dropped.
pub struct Scratch {
    folder: tempfile::TempDir,
    start: Content,
}

/// A file that a run made or changed.
#[derive(serde::Serialize)]
pub struct Output {
    pub name: String,
    pub text: String,
}

impl Scratch {
    pub fn with(name: &str, skill: &Content, inputs: &Content) -> Result<Self> {
        let mut start = inputs.only(is_plain);
        let home = SKILLS_FOLDER.join(name);
        for (path, file) in skill.only(is_plain).files {
            start.files.insert(home.join(&path), file);
        }
        let folder = disk::scratch()?;
        let mut batch = Batch::new(folder.path());
        for (path, file) in &start.files {
            batch.set(path, Some(file));
        }
        batch.commit()?;
        Ok(Self { folder, start })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn outputs(&self) -> Vec<Output> {
        let entries = WalkDir::new(self.path()).sort_by_file_name().into_iter();
        let entries = entries.filter_entry(|entry| !is_litter(entry)).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        let outputs = files.filter_map(|file| self.output(file.path()));
        outputs.take(MOST_OUTPUTS).collect()
    }

    /// `None` for a file that is as it was at the start.
    fn output(&self, path: &Path) -> Option<Output> {
        let name = path.strip_prefix(self.path()).unwrap_or(path);
        let name = name.to_string_lossy().into_owned();
        let earlier = self.start.files.get(RepoPath::new(&name));
        let text = match disk::read(path, limits::FILE_BYTES) {
            Ok(bytes) if earlier.and_then(|file| file.bytes.as_deref()) == Some(&bytes) => {
                return None;
            }
            Ok(bytes) => match std::str::from_utf8(&bytes) {
                Ok(whole) => text::cut(whole, limits::SMALL_FILE_BYTES, ""),
                Err(_) => format!("[{} bytes that are not text]", bytes.len()),
            },
            Err(_) => "[too large or unreadable]".to_owned(),
        };
        Some(Output { name, text })
    }
}

/// What lies under any `.claude` would be taken for the client's settings, or for more skills.
fn is_plain(path: &RepoPath, _: &File) -> bool {
    !path.folded().split('/').any(|part| part == ".claude")
}

fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_str();
    matches!(
        name,
        Some(".git" | "node_modules" | ".venv" | "__pycache__")
    )
}

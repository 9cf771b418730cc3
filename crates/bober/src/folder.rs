//! Finding the `.bober` folder, and reading and writing the files in it.

use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::{limits, text};
use chrono::SecondsFormat;
use serde::Serialize;
use serde::de::DeserializeOwned;
use system::{disk, real_path};

pub const FOLDER: &str = ".bober";
/// The settings, which lie beside the folder.
pub const FILE: &str = "bober.config.json";
const IGNORE_ALL: &[u8] = b"\n# These files can hold secrets.\n*\n";

/// A project's `.bober` folder.
#[derive(Clone)]
pub struct Bober {
    /// The project's folder, which holds `.bober`.
    pub root: PathBuf,
}

impl Bober {
    /// The nearest folder upwards that has a `.bober`, its settings or a repository; or else the current one.
    pub fn here() -> Self {
        let start = real_path(Path::new("."));
        let root = start.ancestors().find(|folder| is_root(folder));
        Self {
            root: root.unwrap_or(&start).to_owned(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(FOLDER).join(name)
    }

    /// A path to write, with its folder made. Agents can leave links here, so one that leads out is refused.
    pub fn place(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        if !real_path(&path).starts_with(real_path(&self.path(""))) {
            let error = Error::refused(format!("{FOLDER}/{name} leads out of {FOLDER}"));
            return Err(error.help("remove the link"));
        }
        let folder = path.parent().unwrap_or(&self.root);
        std::fs::create_dir_all(folder).map_err(|error| disk::failed("create", folder, &error))?;
        Ok(path)
    }

    /// Has git ignore a folder whose files can hold secrets, whatever the project's own rules say.
    pub fn keep_from_git(&self, folder: &str) -> Result<()> {
        let path = self.place(&format!("{folder}/.gitignore"))?;
        let rules = disk::read_if_there(&path, limits::SMALL_FILE_BYTES)?.unwrap_or_default();
        if rules.ends_with(IGNORE_ALL) {
            return Ok(());
        }
        disk::replace(&path, &[&rules, IGNORE_ALL].concat(), 0o666)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        disk::replace(&self.place(name)?, text.as_bytes(), 0o666)
    }

    pub fn save(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write(name, &text::json_escaping(value, |_| false))
    }

    /// Saves a file that only its owner can read.
    pub fn save_private(&self, name: &str, value: &impl Serialize) -> Result<()> {
        let json = text::json_escaping(value, |_| false);
        disk::replace(&self.place(name)?, json.as_bytes(), 0o600)
    }

    /// Adds a line to a private log, and waits until it is on the disk.
    pub fn log(&self, name: &str, entry: &impl Serialize) -> Result<()> {
        let path = self.place(name)?;
        append(&path, &text::compact_json(entry))
            .map_err(|error| disk::failed("write", &path, &error))
    }
}

fn is_root(folder: &Path) -> bool {
    let marks = [FOLDER, FILE, ".git"];
    marks.iter().any(|name| folder.join(name).exists())
}

/// A last line that a crash left unfinished stays by itself, so that it does not spoil this one.
fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = system::platform::options(0o600)
        .read(true)
        .create(true)
        .append(true)
        .open(path)?;
    let mut last = *b"\n";
    if file.metadata()?.len() > 0 {
        file.seek(io::SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
    }
    let gap = if last == *b"\n" { "" } else { "\n" };
    file.write_all(format!("{gap}{line}\n").as_bytes())?;
    file.sync_data()
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    parse_json(&disk::read(path, limits::DOCUMENT_BYTES)?)
        .map_err(|error| error.in_file(path.display()))
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    serde_json::from_str(text::decode(bytes)?)
        .map_err(|error| Error::input(error.to_string()).help("correct the JSON at that place"))
}

/// An id as part of a file's name. Ids come from agents and users, so nothing in one can name another folder.
pub fn stem(id: &str) -> String {
    text::cut(id, 160, "").replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The time as agent-bober's files state it.
pub fn timestamp() -> String {
    chrono::Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

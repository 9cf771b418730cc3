//! The `.bober` folder that runbooks and the pipeline keep their files in, in agent-bober's formats.

pub mod answers;
pub mod checkpoint;
pub mod config;
pub mod keyboard;

use std::io::Write;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use base::error::{Error, Result};
use base::{limits, text};
use chrono::SecondsFormat;
use serde::Serialize;
use serde::de::DeserializeOwned;
use system::terminal;
use system::{disk, real_path};

use system::process;

pub const FOLDER: &str = ".bober";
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
        let is_root = |folder: &&Path| {
            [FOLDER, config::FILE, ".git"]
                .iter()
                .any(|name| folder.join(name).exists())
        };
        Self {
            root: start.ancestors().find(is_root).unwrap_or(&start).to_owned(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(FOLDER).join(name)
    }

    /// A path to write, with its folder made. Agents can leave links here, so one that leads out is refused.
    pub fn place(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name);
        if !real_path(&path).starts_with(real_path(&self.path(""))) {
            return Err(
                Error::refused(format!("{FOLDER}/{name} leads out of {FOLDER}"))
                    .help("remove the link"),
            );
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
        disk::replace(
            &self.place(name)?,
            text::json_escaping(value, |_| false).as_bytes(),
            0o600,
        )
    }

    /// Adds a line to a private log, and waits until it is on the disk. An unfinished last line stays by itself.
    pub fn log(&self, name: &str, entry: &serde_json::Value) -> Result<()> {
        let path = self.place(name)?;
        let append = || {
            let mut file = disk::without_waiting()
                .read(true)
                .create(true)
                .append(true)
                .mode(0o600)
                .open(&path)?;
            let mut last = *b"\n";
            file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            file.write_all(
                format!("{}{entry}\n", if last == *b"\n" { "" } else { "\n" }).as_bytes(),
            )?;
            file.sync_data()
        };
        append().map_err(|error| disk::failed("write", &path, &error))
    }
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
    id.chars()
        .take(160)
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '-' {
                c
            } else {
                '_'
            }
        })
        .collect()
}

pub fn timestamp() -> String {
    chrono::Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// Tells one run's checkpoints from those of any other.
pub fn new_run_id() -> String {
    format!("{:08x}", fastrand::u32(..))
}

/// The exit code of `skill-runbook` or `skill-pipeline`.
pub fn exit(outcome: Result<u8>) -> ExitCode {
    let code = outcome.inspect_err(terminal::error).unwrap_or(2);
    ExitCode::from(if code != 0 && process::is_interrupted() {
        130
    } else {
        code
    })
}

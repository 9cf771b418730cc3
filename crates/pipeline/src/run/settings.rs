//! The settings and principles as a run found them. It keeps to those, so that no agent changes
//! its own checks.

use base::error::{Error, Result};
use base::limits::{DOCUMENT_BYTES, SMALL_FILE_BYTES};
use base::text::json_escaping;
use bober::config::{self, Config};
use bober::{Bober, parse_json};
use serde_json::Value;
use system::{disk, terminal};

use crate::checks::detect;
use crate::json::to_json;

/// The two files, as they were at one moment.
pub struct Settings {
    /// A project with no `bober.config.json` has here the bytes that it is about to get.
    config: Vec<u8>,
    pub principles: Option<String>,
}

impl Settings {
    pub fn read(bober: &Bober) -> Result<Self> {
        let config = match Config::path(bober) {
            Some(path) => disk::read(&path, DOCUMENT_BYTES)?,
            None => first_config(bober)?.into_bytes(),
        };
        let principles = principles(bober)?;
        Ok(Self { config, principles })
    }

    pub fn config(&self, bober: &Bober) -> Result<Config> {
        let path = Config::path(bober).unwrap_or(config::FILE.into());
        parse_json(&self.config).map_err(|error| error.in_file(path.display()))
    }

    pub fn write_if_missing(&self, bober: &Bober) -> Result<()> {
        if Config::path(bober).is_none() {
            disk::replace(&bober.root.join(config::FILE), &self.config, 0o666)?;
            terminal::say(format!("Wrote {}", config::FILE));
        }
        Ok(())
    }

    /// The next run obeys the files as they are then, whoever changed them.
    pub fn warn_if_changed(&self, bober: &Bober) {
        let config = Config::path(bober).map(|path| disk::read(&path, DOCUMENT_BYTES));
        if !matches!(config, Some(Ok(bytes)) if bytes == self.config) {
            warn_of_change(config::FILE);
        }
        if !principles(bober).is_ok_and(|text| text == self.principles) {
            warn_of_change(".bober/principles.md");
        }
    }
}

fn warn_of_change(file: &str) {
    let message = format!("{file} changed during this run, which kept to it as it was");
    let help = "if you did not change it, an agent did: read it before the next run";
    terminal::warn(&Error::refused(message).help(help));
}

fn principles(bober: &Bober) -> Result<Option<String>> {
    let path = bober.path("principles.md");
    let text = path
        .exists()
        .then(|| disk::read_text(&path, SMALL_FILE_BYTES));
    Ok(text.transpose()?.map(|text| text.replace("\r\n", "\n")))
}

fn first_config(bober: &Bober) -> Result<String> {
    let mut config: Value = parse_json(include_bytes!("first_settings.json"))?;
    let name = bober.root.file_name().unwrap_or_default();
    config["project"]["name"] = name.to_string_lossy().into();
    let commands = detect::in_folder(&bober.root);
    if !commands.is_empty() {
        config["project"]["mode"] = "brownfield".into();
        config["commands"] = to_json(&commands);
    }
    Ok(json_escaping(&config, |_| false))
}

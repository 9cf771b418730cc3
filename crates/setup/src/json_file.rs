//! A client's file of settings, as a JSON object that keeps its keys in order.

use std::path::Path;

use base::error::{Error, Result};
use base::{limits, text};
use serde_json::{Map, Value};
use system::disk;

use crate::files;

/// One of a client's settings files. It has no fields of its own, since most of it is the user's.
pub type Settings = Map<String, Value>;

pub fn parse(bytes: &[u8]) -> Result<Settings> {
    let source = text::decode(bytes)?;
    if source.trim().is_empty() {
        return Ok(Settings::new());
    }
    serde_json::from_str(source)
        .map_err(|error| Error::input(format!("not a JSON object: {error}")))
}

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(disk::read_if_there(path, limits::SMALL_FILE_BYTES)?.unwrap_or_default())
}

pub fn save(path: &Path, settings: Settings) -> Result<()> {
    files::write(path, &text_of(settings))
}

pub fn text_of(settings: Settings) -> String {
    format!("{:#}\n", Value::Object(settings))
}

/// The value of a key such as `permissions.allow`.
pub fn at<'a>(settings: &'a Settings, key: &str) -> Option<&'a Value> {
    let mut parts = key.split('.');
    let top = settings.get(parts.next()?)?;
    parts.try_fold(top, |value, part| value.get(part))
}

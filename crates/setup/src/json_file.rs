//! A client's file of settings, as a JSON object that keeps its keys in order.

use std::path::Path;

use base::error::{Error, Result};
use base::{limits, text};
use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde_json::{Map, Value};
use system::disk;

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

/// The same for a client that allows comments, and nothing else beyond JSON.
pub fn parse_with_comments(bytes: &[u8]) -> Result<Settings> {
    let only_comments = ParseOptions {
        allow_comments: true,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let parsed: Option<Settings> = parse_to_serde_value(text::decode(bytes)?, &only_comments)
        .map_err(|error| Error::input(format!("not a JSON object: {error}")))?;
    Ok(parsed.unwrap_or_default())
}

/// A missing file is an empty one.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(disk::read_if_there(path, limits::SMALL_FILE_BYTES)?.unwrap_or_default())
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

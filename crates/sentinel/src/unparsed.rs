//! JSON that an agent wrote. It is parsed only where a door needs it, so nothing in it can make a
//! whole event unreadable, which would count as our failure and let the call through.

use base::error::{Error, Result};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

/// An argument that is kept for later, such as the text of a file that may not concern us.
#[derive(Default, Deserialize)]
#[serde(transparent)]
pub struct Unparsed(Option<Box<RawValue>>);

impl Unparsed {
    pub fn of_text(text: &str) -> Self {
        // Every string is JSON.
        Self(to_raw_value(text).ok())
    }

    pub fn of_json(json: &RawValue) -> Self {
        Self(Some(json.to_owned()))
    }

    pub fn parse<'a, T: Deserialize<'a> + Default>(&'a self) -> Result<T> {
        parse(self.0.as_deref().unwrap_or(RawValue::NULL))
    }
}

/// Null counts as empty.
pub fn parse<'a, T: Deserialize<'a> + Default>(json: &'a RawValue) -> Result<T> {
    let parsed: Option<T> = serde_json::from_str(json.get()).map_err(unreadable)?;
    Ok(parsed.unwrap_or_default())
}

pub fn unreadable(error: serde_json::Error) -> Error {
    Error::refused(format!("a part of this call cannot be read: {error}"))
        .help("send it as plain text")
}

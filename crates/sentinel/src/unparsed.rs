//! JSON that an agent wrote. It is parsed only where a door needs it, so nothing in it can make a
//! whole event unreadable, which would count as our failure and let the call through.

use base::error::{Error, Result};
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

/// One argument of a tool. It may be missing, and another tool may have one of this name and any type.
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
    let parsed = serde_json::from_str::<Option<T>>(json.get());
    parsed.map(Option::unwrap_or_default).map_err(|error| {
        Error::refused(format!("a part of this call cannot be read: {error}"))
            .help("send it as plain text")
    })
}

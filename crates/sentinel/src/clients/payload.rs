//! What a client sends, and reading it into that client's own types.

use std::collections::HashMap;

use base::error::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde::de::value::{MapAccessDeserializer, MapDeserializer};
use serde_json::value::RawValue;

use crate::unparsed::{parse, unreadable};

/// A JSON object whose values are not yet parsed.
pub struct Payload<'a> {
    whole: &'a [u8],
    values: HashMap<String, &'a RawValue>,
}

/// A string, which is empty if it is missing or null.
#[derive(Default, Deserialize)]
#[serde(from = "Option<String>")]
pub struct Text(pub String);

impl From<Option<String>> for Text {
    fn from(text: Option<String>) -> Self {
        Self(text.unwrap_or_default())
    }
}

impl<'a> Payload<'a> {
    /// `None` if this is not a JSON object.
    pub fn parse(whole: &'a [u8]) -> Option<Self> {
        let values = serde_json::from_slice(whole).ok()?;
        Some(Self { whole, values })
    }

    pub fn has(&self, key: &str) -> bool {
        self.values.contains_key(key)
    }

    /// A value that is missing is null.
    pub fn part(&self, key: &str) -> &'a RawValue {
        self.values.get(key).copied().unwrap_or(RawValue::NULL)
    }

    /// A text that the client itself sets. It is empty where this client has something else there.
    pub fn label(&self, key: &str) -> String {
        parse(self.part(key)).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.label("hook_event_name")
    }

    /// The variant of this name, with its fields from the payload.
    pub fn hook<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        variant(name, || serde_json::from_slice(self.whole))
    }
}

/// The variant that is named like a tool, with its fields from the tool's arguments.
pub fn tool<T: DeserializeOwned>(name: &str, arguments: &RawValue) -> Result<T> {
    variant(name, || match arguments.get() {
        "null" => serde_json::from_str("{}"),
        _ => Ok(arguments),
    })
}

/// Only a variant that has no fields, such as the one marked `#[serde(other)]`, can be made from
/// null. That is tried first, so that the fields are read only where they are wanted.
fn variant<'a, T: DeserializeOwned>(
    name: &str,
    fields: impl FnOnce() -> serde_json::Result<&'a RawValue>,
) -> Result<T> {
    let read = tagged(name, RawValue::NULL).or_else(|_| tagged(name, fields()?));
    read.map_err(unreadable)
}

/// Reads what would be written as `{"name": fields}`.
fn tagged<T: DeserializeOwned>(name: &str, fields: &RawValue) -> serde_json::Result<T> {
    let entry = MapDeserializer::new(std::iter::once((name, fields)));
    T::deserialize(MapAccessDeserializer::new(entry))
}

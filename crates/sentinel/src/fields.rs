//! A JSON object whose values stay unparsed until they are needed. So nothing that an agent puts
//! in one of them can make the whole unreadable.

use std::collections::HashMap;

use base::error::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

#[derive(Default, Deserialize)]
pub struct Fields(HashMap<String, Box<RawValue>>);

/// One value, taken out of its object.
#[derive(Default)]
pub struct Field {
    key: &'static str,
    raw: Option<Box<RawValue>>,
}

fn parse<T: DeserializeOwned + Default>(key: &str, raw: Option<&RawValue>) -> Result<T> {
    let parsed = raw.map(|raw| serde_json::from_str::<Option<T>>(raw.get()));
    let unreadable = |error| {
        Error::refused(format!("`{key}` cannot be read: {error}")).help("send it as plain text")
    };
    let parsed = parsed.transpose().map_err(unreadable)?;
    Ok(parsed.flatten().unwrap_or_default())
}

impl Fields {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// A value that is missing or null is empty.
    pub fn get<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        parse(key, self.0.get(key).map(Box::as_ref))
    }

    /// A text that the client itself sets.
    pub fn label(&self, key: &str) -> String {
        self.get(key).unwrap_or_default()
    }

    pub fn take(&mut self, key: &'static str) -> Field {
        let raw = self.0.remove(key);
        Field { key, raw }
    }
}

impl FromIterator<(&'static str, String)> for Fields {
    fn from_iter<I: IntoIterator<Item = (&'static str, String)>>(pairs: I) -> Self {
        let raw = |(key, text): (&str, String)| Some((key.to_owned(), to_raw_value(&text).ok()?));
        Self(pairs.into_iter().filter_map(raw).collect())
    }
}

impl Field {
    pub fn of(value: impl Serialize) -> Self {
        Self {
            key: "the text",
            raw: to_raw_value(&value).ok(),
        }
    }

    pub fn get<T: DeserializeOwned + Default>(&self) -> Result<T> {
        parse(self.key, self.raw.as_deref())
    }

    pub fn is_text(&self) -> bool {
        self.raw
            .as_ref()
            .is_some_and(|it| it.get().starts_with('"'))
    }
}

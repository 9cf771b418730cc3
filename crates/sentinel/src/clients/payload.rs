//! The top level of what a client sends.

use std::collections::HashMap;

use base::error::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::unparsed::parse;

/// A JSON object whose values are not yet parsed, since only its keys tell whose types they have.
#[derive(Default, Deserialize)]
pub struct Payload<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

impl<'a> Payload<'a> {
    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// A value that is missing is null.
    pub fn part(&self, key: &str) -> &'a RawValue {
        self.0.get(key).copied().unwrap_or(RawValue::NULL)
    }

    pub fn get<T: Deserialize<'a> + Default>(&self, key: &str) -> Result<T> {
        parse(self.part(key))
    }

    /// A text that the client itself sets. It is empty where this client has something else there.
    pub fn label(&self, key: &str) -> String {
        self.get(key).unwrap_or_default()
    }

    pub fn name(&self) -> String {
        self.label("hook_event_name")
    }
}

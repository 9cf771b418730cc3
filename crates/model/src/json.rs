//! Reading the JSON that a model or its service wrote.

use std::ops::Deref;

use base::text::excerpt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::failure::{Answered, Failure};
use crate::mask::redact;

/// A field that we can do without. If it is missing or of another type, it has its default, so that
/// `{"passed": true, "feedback": null}` is still a vote.
#[derive(Clone, Debug, Default)]
pub struct Lax<T>(pub T);

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for Lax<T> {
    fn deserialize<D: Deserializer<'de>>(field: D) -> Result<Self, D::Error> {
        let value = Option::<Value>::deserialize(field)?;
        Ok(value.as_ref().map_or_else(Self::default, Self::of))
    }
}

impl<T: DeserializeOwned + Default> Lax<T> {
    pub fn of(value: &Value) -> Self {
        Self(T::deserialize(value).unwrap_or_default())
    }
}

impl<T> Deref for Lax<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// The one JSON object in a text, since models wrap theirs in fences and remarks. With a second
/// object, or the start of one, there is no telling which is the answer.
pub fn object_in(text: &str) -> Answered<Value> {
    if let Some(start) = start_of_object(text).or_else(|| text.find('{'))
        && let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter()
        && let Some(Ok(first)) = values.next()
        && start_of_object(&text[start + values.byte_offset()..]).is_none()
    {
        return Ok(first);
    }
    let said = excerpt(&redact(text.trim()), 100);
    Err(Failure::Unusable(format!("the answer is not JSON: {said}")))
}

/// The first brace before a key or the end of the text. One in prose, as in `{name}`, starts nothing.
fn start_of_object(text: &str) -> Option<usize> {
    text.match_indices('{').map(|(at, _)| at).find(|at| {
        let rest = text[at + 1..].trim_start();
        rest.is_empty() || rest.starts_with('"')
    })
}

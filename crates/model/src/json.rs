//! Finding the JSON in a model's answer.

use base::text::excerpt;
use serde_json::Value;

use super::{Failure, redact};

/// The one JSON object in a text, since models wrap theirs in fences and remarks. With a second object, or the start
/// of one, there is no telling which is the answer.
pub fn object_in(text: &str) -> Result<Value, Failure> {
    let start_in = |text: &str| {
        let opens = |at: &usize| {
            text[at + 1..]
                .trim_start()
                .chars()
                .next()
                .is_none_or(|next| next == '"')
        };
        text.match_indices('{').map(|(at, _)| at).find(opens)
    };
    let only = || {
        let rest = &text[start_in(text).or_else(|| text.find('{'))?..];
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let first = values.next()?.ok()?;
        let has_another = start_in(&rest[values.byte_offset()..]).is_some();
        if has_another { None } else { Some(first) }
    };
    only().ok_or_else(|| {
        Failure::Unusable(format!(
            "the answer is not JSON: {}",
            excerpt(&redact(text.trim()), 100)
        ))
    })
}

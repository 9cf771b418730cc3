//! Reading JSON that a model or a person wrote. It comes in too many shapes for a struct, and what
//! we do not know in it must be kept, so it stays a `Value` and is looked at through these.

use serde::Serialize;
use serde_json::Value;

/// A number, or a text that is not blank.
pub fn text(json: &Value) -> Option<String> {
    match json {
        Value::String(text) if !text.trim().is_empty() => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The text under the first of these keys that has one.
pub fn field(json: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| text(&json[key]))
}

/// The text of an item that may be written as `"Add a test"` or as `{"description": "Add a test"}`.
pub fn text_or_field(item: &Value, keys: &[&str]) -> Option<String> {
    text(item).or_else(|| field(item, keys))
}

/// A list's items. A lone item is a list of one.
pub fn items(json: &Value) -> &[Value] {
    match json {
        Value::Array(items) => items,
        Value::Null => &[],
        item => std::slice::from_ref(item),
    }
}

/// A list's items as texts. One that is no text is spelled as JSON.
pub fn texts(json: &Value) -> Vec<String> {
    let items = items(json).iter();
    items
        .map(|item| text(item).unwrap_or_else(|| item.to_string()))
        .collect()
}

/// A document's status in one spelling, so that `IN_PROGRESS` is `in-progress`.
pub fn status(json: &Value, usual: &str) -> String {
    let status = text(&json["status"]).unwrap_or_else(|| usual.to_owned());
    status.to_lowercase().replace(['_', ' '], "-")
}

/// One of our own types, to be put among such JSON.
pub fn to_json(value: &impl Serialize) -> Value {
    serde_json::json!(value)
}

//! The JSON Schema by which a model is held to the shape of its answer.

use serde_json::{Map, Value, json};

/// The schema of an object that has exactly these properties.
pub fn object_schema(properties: Value) -> Value {
    let names = Vec::from_iter(properties.as_object().into_iter().flat_map(Map::keys));
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

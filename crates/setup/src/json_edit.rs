//! Changing a JSON file so that all else in it stays as its author wrote it: comments, indentation,
//! line ends and the spelling of values.

use std::path::Path;

use base::error::{Error, Result};
use format::json_input;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use crate::json_file::{self, Settings};

/// The text that a file must have in order to hold these settings.
pub fn text_with(path: &Path, settings: &Settings) -> Result<String> {
    let bytes = json_file::read(path)?;
    let source = base::text::decode(&bytes)?;
    if source.trim().is_empty() {
        return Ok(json_file::text_of(settings.clone()));
    }
    let document = CstRootNode::parse(source, &ParseOptions::default())
        .map_err(|error| Error::input(error.to_string()).in_file(path.display()))?;
    change_object(&document.object_value_or_set(), settings);
    let mark = if source.len() < bytes.len() {
        "\u{FEFF}"
    } else {
        ""
    };
    Ok(format!("{mark}{document}"))
}

/// Returns whether the node now has the wanted value. If not, it must be replaced whole.
fn change(node: &CstNode, wanted: &Value) -> bool {
    match (node.as_object(), node.as_array(), wanted) {
        (Some(object), _, Value::Object(members)) => change_object(&object, members),
        (_, Some(array), Value::Array(items)) => change_array(&array, items),
        _ => return node.to_serde_value().as_ref() == Some(wanted),
    }
    true
}

fn change_object(object: &CstObject, wanted: &Settings) {
    for member in object.properties() {
        let name = member.name().and_then(|name| name.decoded_value().ok());
        match name.and_then(|name| wanted.get(&name)) {
            None => member.remove(),
            Some(value) if member.value().is_some_and(|node| change(&node, value)) => {}
            Some(value) => member.set_value(json_input(value)),
        }
    }
    for (name, value) in wanted {
        if object.get(name).is_none() {
            object.append(name, json_input(value));
        }
    }
}

/// Our changes only take items out, change them in place, or add to the end.
fn change_array(array: &CstArray, wanted: &[Value]) {
    let nodes = array.elements();
    let found = Vec::from_iter(nodes.iter().filter_map(CstNode::to_serde_value));
    let mut wanted = wanted.iter().peekable();
    for node in nodes {
        let value = node.to_serde_value();
        let stays = wanted.next_if(|item| {
            value.as_ref() == Some(item) || (!found.contains(item) && change(&node, item))
        });
        if stays.is_none() {
            node.remove();
        }
    }
    for item in wanted {
        array.append(json_input(item));
    }
}

//! The YAML block that opens a skill, a proposal, a lesson or an agent definition.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::limits;

/// The YAML between the two `---` lines, and the text after them.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let (opening, rest) = text
        .trim_start_matches('\u{FEFF}')
        .trim_start()
        .split_once('\n')?;
    if opening.trim_end() != "---" {
        return None;
    }
    let mut offset = 0;
    for line in rest.split_inclusive('\n') {
        if line.trim_end() == "---" {
            return Some((&rest[..offset], &rest[offset + line.len()..]));
        }
        offset += line.len();
    }
    None
}

/// Parses the YAML that [`split`] found. Line numbers in errors count from the opening `---`.
pub fn parse<T: DeserializeOwned>(block: &str) -> Result<T> {
    yaml(&format!("\n{block}")).map_err(|error| error.in_file("the frontmatter cannot be read"))
}

/// Parses any YAML, within the limits.
pub fn yaml<T: DeserializeOwned>(source: &str) -> Result<T> {
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_depth: limits::YAML_DEPTH, max_aliases: limits::YAML_ALIASES },
    };
    serde_saphyr::from_str_with_options(source, options)
        .map_err(|error| Error::input(error.to_string()))
}

/// What a client lists a skill or a subagent by.
#[derive(Default, Deserialize)]
pub struct Heading {
    pub name: Option<String>,
    pub description: Option<String>,
}

/// The client reads frontmatter that is not valid YAML too, so the name is then taken from its line.
pub fn heading(text: &str) -> Heading {
    let yaml = split(text).map_or("", |(yaml, _)| yaml);
    parse(yaml).unwrap_or_else(|_| {
        let value = |key: &str| {
            let rest = yaml
                .lines()
                .find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
            Some(rest.trim().trim_matches(['"', '\'']).to_owned())
        };
        Heading {
            name: value("name"),
            description: value("description"),
        }
    })
}

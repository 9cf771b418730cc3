//! Each of these clients' managed settings, with our hooks in them.

use std::path::Path;

use base::error::{Error, Result};
use format::OnError;
use serde_json::{Value, json};

use super::table::{ALL, Registration};
use super::template::{Template, plugin};
use crate::managed::FOLDER;
use crate::{hook_lists, json_file};

/// Each file, by its path from [`FOLDER`].
pub fn files(programs: &str) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    for row in ALL {
        let mut settings = match &row.template {
            Template::Lists(lists) => lists.filled(OnError::Allow, None)?,
            Template::Plugin(text) => {
                let script = Path::new(row.managed_file).with_file_name("skill-patch.js");
                let text = plugin(text, OnError::Allow, Some(programs));
                files.push((script.display().to_string(), text));
                let address = format!("file://{FOLDER}/{}", script.display());
                [("plugin".to_owned(), Value::from([address]))]
                    .into_iter()
                    .collect()
            }
        };
        hook_lists::run_from(&mut settings, programs);
        files.push((row.managed_file.to_owned(), switched_on(row, settings)?));
    }
    Ok(files)
}

/// Codex and Gemini CLI let a user switch hooks off, unless the same file says that they are on.
fn switched_on(row: &Registration, mut settings: json_file::Settings) -> Result<String> {
    if row.managed_file.ends_with(".toml") {
        settings.insert("features".to_owned(), json!({"hooks": true}));
        return toml::to_string(&settings).map_err(|error| Error::input(error.to_string()));
    }
    if row.client == format::clients::Client::Gemini {
        settings.insert("hooksConfig".to_owned(), json!({"enabled": true}));
    }
    Ok(json_file::text_of(settings))
}

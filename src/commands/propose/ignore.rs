//! `--policy --ignore`: adds files to the policy's `ignore` list, and keeps the rest of its text.

use base::error::{Error, Result};
use checkout::Project;
use format::Policy;
use format::{File, Mode};
use owner::proposals::Request;
use toml_edit::{Array, DocumentMut};

pub fn fill(project: &Project, given: &[String], request: &mut Request) -> Result<()> {
    // A list that is set replaces the default one, so it must hold the defaults too.
    let mut patterns = Vec::from(Policy::parse(&request.before)?.settings.ignore);
    let mut paths = Vec::new();
    for path in given {
        let path = project.spelling(path)?;
        let pattern = format!("/{}", glob::Pattern::escape(&path));
        if !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
        paths.push(path.to_string());
    }

    let old = request.before.files.get(Policy::SETTINGS);
    let text = old.and_then(File::text).unwrap_or_default();
    let unreadable = |error| Error::input(format!("{}: {error}", Policy::SETTINGS));
    let mut settings: DocumentMut = text.parse().map_err(unreadable)?;
    settings["ignore"] = toml_edit::value(Array::from_iter(patterns));
    let mode = old.map_or(Mode::Plain, |file| file.mode);
    let file = File::new(mode, settings.to_string().into_bytes());
    request
        .after
        .files
        .insert(Policy::SETTINGS.to_owned(), file);
    request.rationale = format!("Passes over {} while untracked.", paths.join(", "));
    Ok(())
}

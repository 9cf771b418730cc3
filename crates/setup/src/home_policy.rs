//! The policy of a person's own store. Clients have other folders of skills in a home than in a project.

use base::error::{Error, Result};
use format::clients::HOME_SKILLS;
use format::{Content, File, Mode, Policy, RepoPath};
use gate::Layout;
use toml_edit::{Array, DocumentMut, value};

/// The policy with each of those folders among its `skill_folders`. The rest of its text stays.
pub fn widened(policy: &Content) -> Result<Content> {
    let settings = Policy::parse(policy)?.settings;
    let guarded = Layout::new(&settings).skill_folders;
    let missing = HOME_SKILLS
        .iter()
        .filter(|place| !guarded.has(RepoPath::new(place)));
    let missing = Vec::from_iter(missing);
    let mut new = policy.clone();
    if missing.is_empty() {
        return Ok(new);
    }
    let old = policy.files.get(Policy::SETTINGS).and_then(File::text);
    let mut document = (old.unwrap_or("").parse::<DocumentMut>())
        .map_err(|error| Error::input(error.to_string()).in_file(Policy::SETTINGS))?;
    if let Some(list) = document["skill_folders"]
        .or_insert(value(Array::new()))
        .as_array_mut()
    {
        list.extend(missing.into_iter().copied());
    }
    let file = File::new(Mode::Plain, document.to_string().into_bytes());
    new.files.insert(Policy::SETTINGS.to_owned(), file);
    Ok(new)
}

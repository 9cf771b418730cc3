//! Keeping a tampered description out of the list of skills that the client sends with every conversation.
//!
//! No hook sees that list. What works without touching the skill is `skillOverrides` in the local settings, so such
//! a skill is switched off there while it is unapproved. The client says that it has seen a change of settings by
//! sending ConfigChange; until it has, prompts are held back.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use base::limits::SMALL_FILE_BYTES;
use base::text::compact_json;
use git::Site;
use setup::settings;
use system::disk;

use super::unapproved::Unapproved;

const OVERRIDES: &str = "skillOverrides";
/// The names that we switched off, each with what the user had set. It is JSON, since no upgrade may drop it.
const FILE: &str = "unlisted.json";

pub(crate) fn to_hide(skills: &[Unapproved]) -> BTreeSet<String> {
    let hidden = skills
        .iter()
        .filter(|skill| skill.is_exposed() && skill.can_be_hidden);
    hidden.flat_map(|skill| skill.listed_as.clone()).collect()
}

/// Switches exactly `names` off, and gives the others back. Returns whether the settings changed.
pub fn hide_only(site: &Site, names: &BTreeSet<String>) -> Result<bool> {
    let path = site.state(FILE);
    if names.is_empty() && !path.exists() {
        return Ok(false);
    }
    let lock = disk::lock_file(&site.state("unlisted.lock"))?;
    lock.lock()
        .map_err(|error| disk::failed("lock", &path, &error))?;
    // If the note is damaged, a skill stays switched off, which is safe. An error would hold back every prompt.
    let saved = disk::read(&path, SMALL_FILE_BYTES).map(|bytes| serde_json::from_slice(&bytes));
    let mut ours: BTreeMap<String, Option<String>> = match saved {
        Ok(Ok(ours)) => ours,
        _ => BTreeMap::new(),
    };
    let changed = settings::update(&site.root.join(settings::LOCAL), |settings| {
        for (name, earlier) in ours.extract_if(.., |name, _| !names.contains(name)) {
            settings::set_member(settings, OVERRIDES, &name, earlier.as_deref());
        }
        for name in names {
            let earlier = settings
                .get(OVERRIDES)
                .and_then(|all| all[name].as_str())
                .map(str::to_owned);
            ours.entry(name.clone()).or_insert(earlier);
            settings::set_member(settings, OVERRIDES, name, Some("off"));
        }
    })?;
    if ours.is_empty() {
        // There is none if the settings could not be written the time before.
        let _ = std::fs::remove_file(&path);
    } else {
        disk::replace(&path, compact_json(&ours).as_bytes(), 0o666)?;
    }
    Ok(changed)
}

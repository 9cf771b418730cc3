//! Keeping a tampered description out of the list of skills that the client sends with every conversation.
//!
//! No hook sees that list. What works without touching the skill is `skillOverrides` in the local settings, so such
//! a skill is switched off there while it is unapproved. The client says that it has seen a change of settings by
//! sending ConfigChange; until it has, prompts are held back.

use std::collections::{BTreeMap, BTreeSet};

use base::error::Result;
use git::Site;
use setup::settings;
use system::disk;

use super::skills::Unapproved;

const OVERRIDES: &str = "skillOverrides";
/// The names that we switched off, each with what the user had set. It is JSON, since no upgrade may drop it.
const FILE: &str = "unlisted.json";

pub(super) fn to_hide(skills: &[Unapproved]) -> BTreeSet<String> {
    let hidden = skills
        .iter()
        .filter(|skill| skill.listing_differs && !skill.is_open && skill.can_be_hidden);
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
    let saved = disk::read(&path, base::limits::SMALL_FILE_BYTES).unwrap_or_default();
    let mut ours: BTreeMap<String, Option<String>> =
        serde_json::from_slice(&saved).unwrap_or_default();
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
        let _ = std::fs::remove_file(&path);
    } else {
        disk::replace(&path, serde_json::json!(ours).to_string().as_bytes(), 0o666)?;
    }
    Ok(changed)
}

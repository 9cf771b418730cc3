//! For `draft`: the one skill that an agent may write and load.

use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::{Project, audit, home};
use format::{SKILLS_FOLDER, Unit};
use serde::Serialize;
use system::real_path;

/// One skill, which holds no other, and whose opening is in the audit log.
pub struct Opened {
    pub unit: Unit,
    /// Where its files really are. It need not exist.
    pub folder: PathBuf,
    pub is_new: bool,
}

#[derive(Serialize)]
struct Fields<'a> {
    skill_slug: &'a str,
}

impl Opened {
    /// `name` is a slug or a folder. A slug that no skill has opens a new one.
    pub fn skill(project: &Project, name: &str) -> Result<Self> {
        let (unit, is_new) = match project.skill_named(name)? {
            Some(unit) => (unit, false),
            None => (project.new_skill(name)?, true),
        };
        let (folder, mut skills) = (unit.path(), project.skills()?.into_iter());
        let holds_others = skills.any(|skill| skill.is_within(folder) && skill != folder);
        if unit == Unit::Policy || holds_others || project.layout().skill_folders.has(folder) {
            let error = Error::refused(format!("{unit} is not one skill"));
            return Err(error.help("name one by its slug, or by its own folder"));
        }
        let skill_slug = unit.slug();
        let fields = Fields { skill_slug };
        audit::record(Some(&project.site), "skill_draft_opened", fields)?;
        let folder = match project.installed_as(&unit) {
            Some(installed) => Some(installed.folder.clone()),
            None if home::is_store(&project.site) => home::path(&SKILLS_FOLDER.join(name)),
            None => None,
        };
        let folder = real_path(&folder.unwrap_or_else(|| project.site.root.join(unit.path())));
        Ok(Self {
            unit,
            folder,
            is_new,
        })
    }
}

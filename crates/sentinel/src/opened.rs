//! The skills that the Owner has opened for this run of the client: with `try`, with `draft`, or
//! with the two bootstrap variables. None of these reaches `status`, a commit or `verify`.

use std::path::PathBuf;

use base::error::Result;
use checkout::{Finding, Project, Rule, audit, bootstrap_slug};
use format::RepoPath;
use gate::Class;
use serde_json::json;
use system::{real_path, variable};

use super::target::Target;

/// The slugs of the skills that may load unapproved, with commas between.
pub const TRY: &str = "SKILL_PATCH_TRY";
/// Beside it, the hash of the diff that is on trial, for the audit log.
pub const TRIED_PROPOSAL: &str = "SKILL_PATCH_TRY_PROPOSAL";
/// The full path of a skill that may load unapproved, and be written.
pub const DRAFT: &str = "SKILL_PATCH_DRAFT";
/// The slug of a new skill that is open in the same way, if [`ACKNOWLEDGEMENT`] is set too.
pub const BOOTSTRAP: &str = "CEO_SKILL_BOOTSTRAP";
const ACKNOWLEDGEMENT: &str = "CEO_SKILL_BOOTSTRAP_ACK";

/// Whether a variable is one that opens a skill. Only the Owner sets those.
pub(crate) fn is_opener(name: &str) -> bool {
    [TRY, DRAFT, BOOTSTRAP, ACKNOWLEDGEMENT].contains(&name)
}

fn drafted() -> Option<PathBuf> {
    variable(DRAFT).map(PathBuf::from)
}

pub(crate) fn is_tried(slug: &str) -> bool {
    let names_it = |tried: String| tried == slug || tried.split(',').any(|name| name == slug);
    variable(TRY).is_some_and(names_it)
}

/// Whether a skill on trial or in draft has this name. Another may too, so this lets nothing load.
pub(crate) fn has_name(slug: &str) -> bool {
    is_tried(slug) || drafted().is_some_and(|folder| folder.file_name() == Some(slug.as_ref()))
}

/// The variable that lets a unit load in spite of a finding, if one does.
pub(crate) fn opener(project: &Project, finding: &Finding) -> Option<&'static str> {
    let folder = finding.unit.path();
    if is_tried(finding.unit.slug()) {
        Some(TRY)
    } else if drafted() == Some(project.site.root.join(folder)) {
        Some(DRAFT)
    } else {
        // Banned text under a new name is not a new skill.
        let is_new = finding.rule == Rule::Unsigned && bootstrapped(project, folder).is_ok();
        is_new.then_some(BOOTSTRAP)
    }
}

pub(crate) fn may_load(project: &Project, finding: &Finding) -> bool {
    opener(project, finding).is_some()
}

/// Only what `sign` would show may be written: no litter or dependency, and nothing behind a link.
pub(crate) fn may_write(target: &Target) -> Result<bool> {
    let Target::Governed {
        site,
        path,
        class: Class::Protected,
    } = target
    else {
        return Ok(false);
    };
    let full = site.root.join(path);
    let lies_in =
        |folder: PathBuf| full.starts_with(&folder) && real_path(&full).starts_with(folder);
    let is_drafted = drafted().is_some_and(lies_in);
    if !is_drafted && variable(BOOTSTRAP).is_none() {
        return Ok(false);
    }
    let Some(project) = Project::for_hook(site.clone())? else {
        return Ok(false);
    };
    if !path.is_plain() || project.is_installed(path)? {
        return Ok(false);
    }
    if is_drafted {
        return Ok(true);
    }
    match bootstrapped(&project, path) {
        Ok(folder) if lies_in(site.root.join(folder)) => {
            let fields = json!({"skill_slug": folder.file_name(), "env_set": true, "path": path});
            audit::record(Some(site), "skill_bootstrap_used", fields).map(|()| true)
        }
        _ => Ok(false),
    }
}

/// Why the bootstrap variables do not open a path, where the Owner seems to have meant them to.
pub(crate) fn bootstrap_problem(project: &Project, path: &RepoPath) -> Option<String> {
    let slug = variable(BOOTSTRAP)?;
    let why = bootstrapped(project, path).err()?;
    Some(format!("{BOOTSTRAP}={slug} opens nothing here: {why}"))
}

/// The folder of the new skill that a path lies in, if the variables open it. Or else, why not.
fn bootstrapped<'a>(
    project: &Project,
    path: &'a RepoPath,
) -> std::result::Result<&'a RepoPath, &'static str> {
    let slug = bootstrap_slug()
        .ok_or("it needs a slug like [a-z][a-z0-9-]{1,63}, and CEO_SKILL_BOOTSTRAP_ACK=I-ACCEPT")?;

    let layout = project.layout();
    let is_the_skill =
        |folder: &&RepoPath| folder.file_name() == slug && layout.can_hold_skill(folder.parent());
    let folder = path
        .prefixes()
        .find(is_the_skill)
        .ok_or("this is not that skill")?;

    let (Ok(trust), Ok(policy)) = (project.trust(), project.policy()) else {
        return Err("no signed policy is in force");
    };
    if !policy.settings.bootstrap {
        return Err("the policy sets bootstrap = false");
    }
    // A folder above or inside a signed skill is not new either, in any letter case.
    let folded = folder.folded();
    if trust
        .heads()
        .keys()
        .any(|unit| unit.path().folded().overlaps(&folded))
    {
        return Err("the skill is not new; the Owner can open it with `skill-patch draft`");
    }
    Ok(folder)
}

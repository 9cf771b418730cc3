//! The skills that the Owner has opened for this run of the client: with `try`, with `draft`, or
//! with the two bootstrap variables. None of these reaches `status`, a commit or `verify`.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::visible;
use checkout::{Finding, Project, Rule, audit, bootstrap_slug};
use format::{RepoPath, RepoPathBuf, SKILLS_FOLDER};
use gate::Class;
use serde::Serialize;
use system::{real_path, variable};

use crate::answer::Warning;
use crate::event::Event;
use crate::places::Governed;

/// The slugs of the skills that may load unapproved, with commas between.
pub const TRY: &str = "SKILL_PATCH_TRY";
/// Beside it, the hash of the diff that is on trial, for the audit log.
pub const TRIED_PROPOSAL: &str = "SKILL_PATCH_TRY_PROPOSAL";
/// The full path of a skill that may load unapproved, and be written.
pub const DRAFT: &str = "SKILL_PATCH_DRAFT";
/// The slug of a new skill that is open in the same way, if [`ACKNOWLEDGEMENT`] is set too.
const BOOTSTRAP: &str = "CEO_SKILL_BOOTSTRAP";
const ACKNOWLEDGEMENT: &str = "CEO_SKILL_BOOTSTRAP_ACK";

/// Why the bootstrap variables do not open a path.
#[derive(Debug, thiserror::Error)]
enum Closed {
    #[error("it needs a slug like [a-z][a-z0-9-]{{1,63}}, and CEO_SKILL_BOOTSTRAP_ACK=I-ACCEPT")]
    NotAsked,
    #[error("this is not that skill")]
    OtherSkill,
    #[error("no signed policy is in force")]
    NoPolicy,
    #[error("the policy sets bootstrap = false")]
    TurnedOff,
    #[error("the skill is not new; the Owner can open it with `skill-patch draft`")]
    NotNew,
}

/// The audit event `skill_try_used`.
#[derive(Serialize)]
struct TryUsed<'a> {
    skill_slug: &'a str,
    session_id: &'a str,
    proposal: Option<String>,
    is_shadow_load: bool,
}

/// The audit event `skill_bootstrap_used`.
#[derive(Serialize)]
struct BootstrapUsed<'a> {
    skill_slug: &'a str,
    env_set: bool,
    path: &'a RepoPath,
}

/// The variables that open a skill. Only the Owner sets those.
pub(crate) const OPENERS: [&str; 4] = [TRY, DRAFT, BOOTSTRAP, ACKNOWLEDGEMENT];

fn drafted() -> Option<PathBuf> {
    variable(DRAFT).map(PathBuf::from)
}

pub(crate) fn is_tried(slug: &str) -> bool {
    variable(TRY).is_some_and(|tried| tried == slug || tried.split(',').any(|name| name == slug))
}

/// Whether a skill on trial or in draft has this name. Another may too, so this lets nothing load.
pub(crate) fn has_name(slug: &str) -> bool {
    is_tried(slug) || drafted().is_some_and(|folder| folder.file_name() == Some(slug.as_ref()))
}

/// The variable that lets a unit load in spite of a finding, if one does.
fn opener(project: &Project, finding: &Finding) -> Option<&'static str> {
    let folder = finding.unit.path();
    if is_tried(finding.unit.slug()) {
        Some(TRY)
    } else if drafted() == Some(project.site.root.join(folder)) {
        Some(DRAFT)
    } else {
        is_bootstrapped(project, finding).then_some(BOOTSTRAP)
    }
}

/// Whether a finding is only that the skill which the bootstrap variables open is not signed yet.
/// Banned text under a new name is not a new skill.
pub fn is_bootstrapped(project: &Project, finding: &Finding) -> bool {
    finding.rule == Rule::Unsigned && bootstrapped(project, finding.unit.path()).is_ok()
}

/// The folder that the bootstrap variables open: the one that is begun, or else the usual place.
pub fn new_skill(project: &Project) -> Option<RepoPathBuf> {
    let usual = SKILLS_FOLDER.join(&bootstrap_slug()?);
    let mut folders = project.skills().into_iter().flatten().chain([usual]);
    folders.find(|folder| bootstrapped(project, folder).is_ok_and(|open| open == *folder))
}

pub(crate) fn may_load(project: &Project, finding: &Finding) -> bool {
    opener(project, finding).is_some()
}

/// Logs that an open skill is used, and says so. `is_load` is false where the agent only reads one
/// of the skill's other files.
pub(crate) fn announce(
    project: &Project,
    event: &Event,
    slug: &str,
    finding: &Finding,
    is_load: bool,
) -> Result<Warning> {
    let used = TryUsed {
        skill_slug: slug,
        session_id: &event.session,
        proposal: variable(TRIED_PROPOSAL),
        is_shadow_load: is_load && is_tried(slug),
    };
    audit::record(Some(&project.site), "skill_try_used", used)?;
    // A command is tried by its own name, which is not that of its file.
    let variable = opener(project, finding).unwrap_or(TRY);
    let slug = visible(slug);
    Ok(Warning::ForAll(format!(
        "skill-patch: {slug} is loaded unapproved, because {variable} names it"
    )))
}

/// Only what `sign` would show may be written: no litter or dependency, and nothing behind a link.
pub(crate) fn may_write(Governed { site, path, class }: &Governed) -> Result<bool> {
    if *class != Class::Protected {
        return Ok(false);
    }
    let file = site.root.join(path);
    let is_drafted = drafted().is_some_and(|folder| stays_in(&file, &folder));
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
        Ok(folder) if stays_in(&file, &site.root.join(folder)) => {
            let used = BootstrapUsed {
                skill_slug: folder.file_name(),
                env_set: true,
                path,
            };
            audit::record(Some(site), "skill_bootstrap_used", used).map(|()| true)
        }
        _ => Ok(false),
    }
}

fn stays_in(file: &Path, folder: &Path) -> bool {
    file.starts_with(folder) && real_path(file).starts_with(folder)
}

/// Why the bootstrap variables do not open a path, where the Owner seems to have meant them to.
pub(crate) fn bootstrap_problem(project: &Project, path: &RepoPath) -> Option<String> {
    let slug = variable(BOOTSTRAP)?;
    let why = bootstrapped(project, path).err()?;
    Some(format!("{BOOTSTRAP}={slug} opens nothing here: {why}"))
}

/// The folder of the new skill that a path lies in, if the variables open it.
fn bootstrapped<'a>(
    project: &Project,
    path: &'a RepoPath,
) -> std::result::Result<&'a RepoPath, Closed> {
    let slug = bootstrap_slug().ok_or(Closed::NotAsked)?;
    let mut named = path.prefixes().filter(|folder| folder.file_name() == slug);
    let folder = named.find(|folder| project.layout().can_hold_skill(folder.parent()));
    let folder = folder.ok_or(Closed::OtherSkill)?;
    let (Ok(trust), Ok(policy)) = (project.trust(), project.policy()) else {
        return Err(Closed::NoPolicy);
    };
    if !policy.settings.bootstrap {
        return Err(Closed::TurnedOff);
    }
    // A folder above or inside a signed skill is not new either, in any letter case.
    let folded = folder.folded();
    let is_signed = trust
        .heads()
        .keys()
        .any(|unit| unit.path().folded().overlaps(&folded));
    if is_signed {
        Err(Closed::NotNew)
    } else {
        Ok(folder)
    }
}

//! A change whose result cannot be seen beforehand, as one by the shell. Only its path can be judged.

use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use checkout::own_skills;
use checkout::{Project, Rule};
use format::{ProposalName, Record, RepoPath};
use gate::Class;
use git::Site;
use setup::{blocks, others};
use system::{disk, real_path};

use super::{checkpoints, proposing};
use crate::answer::{Check, Stop};
use crate::places::{Governed, Locator, Target, all_sites, tidy};
use crate::{guard, opened};

const GIT_HOOKS: [&str; 4] = [
    "commit-msg",
    "pre-push",
    "commit-msg.legacy",
    "pre-push.legacy",
];

/// Creating or changing one file.
pub fn writing(locator: &Locator, path: &Path) -> Check {
    if path.starts_with("/dev") {
        return Ok(());
    }
    locator
        .locate(path)?
        .map_or(Ok(()), |target| touching(&target))
}

/// Removing or changing a file, or a folder and all below it.
pub fn altering(locator: &Locator, path: &Path) -> Check {
    if path.starts_with("/dev") {
        return Ok(());
    }
    // Removing a link that leads to a skill leaves the skill alone. With a final slash, the path is no link.
    let is_link = path.is_symlink();
    let target = if is_link {
        locator.classify(&tidy(path))?
    } else {
        locator.locate(path)?
    };
    match target {
        Some(Target::Governed(file)) if is_junk(&file) => {}
        Some(target) => touching(&target)?,
        None => {}
    }
    if is_link {
        Ok(())
    } else {
        below(locator, &real_path(path), |_| true)
    }
}

fn touching(target: &Target) -> Check {
    match target {
        Target::Governed(file) if is_open_to_any_bytes(file)? => Ok(()),
        _ => refuse(target),
    }
}

fn is_open_to_any_bytes(file: &Governed) -> Result<bool> {
    Ok(matches!(file.class, Class::Scanned | Class::Litter)
        || is_draft(file)
        || opened::may_write(file)?)
}

/// Whether a file is the text of a proposal that nobody has signed.
pub fn is_draft(Governed { site, path, class }: &Governed) -> bool {
    let Class::Evidence(name) = class else {
        return false;
    };
    let of_older_formats = name.beside(".state.json");
    let proofs = [name.signature_path(), name.record_path(), of_older_formats];
    *path == name.text_path() && !proofs.iter().any(|proof| is_there(site, proof))
}

/// Whether a file has a record's name and is no record. Our own help says to remove such a file.
fn is_junk(Governed { site, path, class }: &Governed) -> bool {
    matches!(class, Class::Evidence(_))
        && ProposalName::is_record(path)
        && is_there(site, path)
        && disk::read(&site.root.join(path), limits::RECORD_BYTES)
            .and_then(|bytes| Record::parse(path, &bytes))
            .is_err()
}

fn is_there(site: &Site, path: &RepoPath) -> bool {
    site.root.join(path).symlink_metadata().is_ok()
}

/// Changing the files in a folder that `is_hit` picks, by their paths from that folder.
pub fn below(locator: &Locator, folder: &Path, is_hit: impl Fn(&Path) -> bool) -> Check {
    if !folder.is_dir() {
        return Ok(());
    }
    let mut guarded = guarded_near(locator, folder)?.into_iter();
    let Some(hit) =
        guarded.find(|path| path.strip_prefix(folder).is_ok_and(&is_hit) && path.exists())
    else {
        return Ok(());
    };
    let error = Error::refused(format!("{} holds {}, which is protected", folder.display(), hit.display()))
        .help("name the other files one by one; to remove a skill: skill-patch propose --skill NAME --delete");
    Err(Stop::by(Rule::Unsigned.id(), error))
}

/// The hooks, the protected paths and our state, in the sites that a folder may hold a part of.
fn guarded_near(locator: &Locator, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut guarded = Vec::from(GIT_HOOKS.map(|hook| folder.join(hook)));
    guarded.retain(|hook| blocks::holds_ours(hook));
    let mut sites = all_sites(locator.event);
    // A whole clone or worktree elsewhere may go, since this session loads nothing from it.
    sites.extend(Site::of(folder).filter(|site| site.root != folder));
    for site in sites {
        let all = others::in_repository(&site).into_iter();
        let inside = all.filter(|hooks| hooks.path.starts_with(folder) && hooks.is_present());
        guarded.extend(inside.map(|hooks| hooks.path));
        if let Some(protected) = locator.protected(&site)? {
            guarded.extend(
                protected
                    .below(RepoPath::TOP)
                    .map(|root| site.root.join(root)),
            );
            guarded.push(site.state(""));
            guarded.extend(
                own_skills::places(&site)
                    .iter()
                    .map(|place| real_path(&place.folder)),
            );
        }
    }
    Ok(guarded)
}

/// The denial for a target, with the way that is open instead.
pub fn refuse(target: &Target) -> Check {
    match target {
        Target::Governed(file) => refuse_governed(file).map_err(|stop| stop.at(&file.site)),
        Target::Ungoverned(path) => {
            let error = Error::refused(format!("{} is skill text, and no policy covers it", path.display()))
                .help("ask the user to edit it themselves, or to protect its repository: skill-patch init");
            Err(Stop::by("no_policy", error))
        }
        Target::GitHooks(path) | Target::State(path) => {
            let help =
                "ask the Owner to change it; to see whether the guard works: skill-patch doctor";
            Err(guard::is_part(path, help))
        }
        Target::Settings(path) | Target::OtherSettings(path) => {
            let help = "change other settings with the Edit tool, whose result can be checked";
            Err(guard::is_part(path, help))
        }
        Target::Checkpoint => Err(checkpoints::answering()),
        Target::BoberConfig(path) => checkpoints::config(path, None),
    }
}

fn refuse_governed(Governed { site, path, class }: &Governed) -> Check {
    let (rule, why, help) = match class {
        Class::Evidence(_) => (
            Rule::EvidenceAltered,
            "is the Owner's evidence",
            "draft a new proposal: skill-patch propose --help",
        ),
        Class::Litter => (
            Rule::Litter,
            "lies among protected files, unsigned",
            "write it elsewhere",
        ),
        _ => {
            return match Project::about(site.clone(), std::slice::from_ref(path))? {
                Some(project) => Err(Stop::for_finding(&proposing::denial(&project, path)?)),
                None => Ok(()),
            };
        }
    };
    Err(Stop::by(
        rule.id(),
        Error::refused(format!("{path} {why}")).help(help),
    ))
}

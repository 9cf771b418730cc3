//! Finding a runbook's file, and reading it only if the gate has nothing against it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::DOCUMENT_BYTES;
use bober::Bober;
use checkout::{Finding, Project, Site};
use format::Mode;
use gate::Class;
use system::{disk, real_path};

pub const PLAYBOOKS: &str = "playbooks";

/// A path as it is, or else the playbook of that name.
pub fn locate(bober: &Bober, given: &Path) -> PathBuf {
    let playbook = bober.path(&format!("{PLAYBOOKS}/{}.md", given.display()));
    if !given.is_file() && playbook.is_file() {
        playbook
    } else {
        given.to_owned()
    }
}

pub fn read_approved(path: &Path) -> Result<String> {
    let text = disk::read_text(path, DOCUMENT_BYTES)?;
    for spelling in spellings(path)? {
        if is_protected_and_approved(&spelling)? && disk::read_text(path, DOCUMENT_BYTES)? != text {
            let message = format!("{} changed while it was checked", path.display());
            return Err(Error::refused(message).help("run it again"));
        }
    }
    Ok(text)
}

/// A protected name can be a link to anywhere, and any name can be a link to a protected file.
fn spellings(path: &Path) -> Result<BTreeSet<PathBuf>> {
    let spelled = std::path::absolute(path).map_err(|error| disk::failed("find", path, &error))?;
    let mut spellings = BTreeSet::from([real_path(path), spelled.clone()]);
    if let Some((folder, name)) = spelled.parent().zip(spelled.file_name()) {
        spellings.insert(real_path(folder).join(name));
    }
    Ok(spellings)
}

/// `false` for a file that no policy protects, and an error for one that is not approved.
fn is_protected_and_approved(path: &Path) -> Result<bool> {
    let Some(site) = Site::of(path).filter(Project::may_be_at) else {
        return Ok(false);
    };
    let Some((relative, project)) = site.relative(path).zip(Project::open(site)?) else {
        return Ok(false);
    };
    match project.layout().classify(&relative, Mode::Plain) {
        Class::Protected => {}
        Class::Litter => {
            return Err(Error::refused(format!(
                "{relative} lies among protected files, and is not approved text"
            ))
            .help("run a playbook that is approved; to check: skill-patch status"));
        }
        _ => return Ok(false),
    }
    let verdict = project.verdict()?;
    let unapproved =
        Error::refused(format!("{relative} is not approved")).help("see why: skill-patch status");
    // Folders that git ignores are passed over, so silence proves nothing for a file that no unit holds.
    let mut units = verdict.units.iter();
    let Some((unit, _)) = units.find(|(_, found)| found.entries.contains_key(&relative)) else {
        return Err(unapproved);
    };
    let mut violations = verdict.violations.iter();
    if !violations.any(|violation| violation.bears_on(unit)) {
        return Ok(true);
    }
    let findings = project.findings()?;
    let finding = findings.iter().find(|finding| finding.bears_on(unit));
    let refusal = finding.map_or(unapproved, Finding::to_error);
    Err(refusal.note("so nothing was run"))
}

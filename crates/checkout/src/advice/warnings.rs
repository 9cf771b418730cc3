//! What the gate passes, and people should still hear of.

use base::error::Result;
use base::text::quote;
use format::{Mode, Paths, RepoPath, SKILL_FILE, Unit};
use gate::{Class, Layout, Snapshot};

use super::known_skill_folders;
use crate::{Finding, Rule};

pub fn outside_links(layout: &Layout) -> impl Iterator<Item = Finding> {
    let outside = layout
        .links
        .targets
        .iter()
        .filter(|(_, target)| target.is_none());
    outside.map(|(link, _)| {
        let message =
            format!("{link} links out of the repository, or to a part that cannot be protected");
        Finding::warning(Rule::OutsideLink, &Unit::Path(link.clone()), message)
            .help("replace the link with a copy, and have the Owner sign it")
    })
}

/// An error for each folder from which a known client would load skills that nobody need sign.
pub fn uncovered_skills(layout: &Layout, files: &dyn Snapshot) -> Result<Vec<Finding>> {
    let known = known_skill_folders();
    let found = files.find(&|path: &RepoPath, mode: Mode| {
        let is_skill = known.root_of(path).is_some()
            && (!mode.is_regular() || path.file_name().eq_ignore_ascii_case(SKILL_FILE));
        let is_way_in = !mode.is_regular() && known.leads_through(path);
        (is_skill || is_way_in) && layout.classify(path, mode) != Class::Protected
    })?;
    let roots = found
        .keys()
        .map(|path| known.root_of(path).unwrap_or(path).to_owned());
    let findings = Paths::from_iter(roots).into_iter().map(|root| {
        let message = format!("agents load skills from {root}, which the policy leaves out");
        Finding::error(Rule::Uncovered, &Unit::Path(root), message)
            .help("draft the policy that covers it: skill-patch init --all")
    });
    Ok(findings.collect())
}

/// Such a file makes a skill of its own, which is unapproved. The skill around it is not affected.
pub(super) fn skill_among_dependencies(path: &RepoPath) -> Finding {
    let (folder, command) = if path.file_name() == SKILL_FILE {
        let renamed = quote(&format!("{path}.unsigned"));
        (path.parent(), format!("mv {} {renamed}", quote(path)))
    } else {
        (path, format!("unlink {}", quote(path)))
    };
    let message = format!("{folder} is a skill among installed dependencies, and is not signed");
    Finding::error(Rule::Unsigned, &Unit::Path(folder.to_owned()), message)
        .help(format!("keep agents from loading it: {command}"))
        .about([path.to_owned()])
}

//! What the gate passes, and people should still hear of.

use base::text::quote;
use format::{RepoPath, SKILL_FILE, Unit};
use gate::Layout;

use crate::installed::unit_behind;
use crate::{Finding, Rule};

/// The links out of the repository, but for those whose targets are judged as installed text.
pub fn outside_links(layout: &Layout, is_judged: impl Fn(&Unit) -> bool) -> Vec<Finding> {
    let outside = layout.links.targets.iter();
    let outside =
        outside.filter(|(link, target)| target.is_none() && !is_judged(&unit_behind(link)));
    let findings = outside.map(|(link, _)| {
        let message =
            format!("{link} links out of the repository, or to a part that cannot be protected");
        Finding::warning(Rule::OutsideLink, &Unit::Path(link.clone()), message)
            .help("replace the link with a copy, and have the Owner sign it")
    });
    findings.collect()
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

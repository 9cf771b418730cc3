//! The source that `gh skill` writes into a skill's frontmatter. It rewrites that file as it does so,
//! so no hash is left to check.

use base::frontmatter;
use format::{BeforeAndAfter, Content, Origin, SKILL_FILE, Unit};
use serde::Deserialize;

use super::{Differences, Fit, Stated, address};

#[derive(Deserialize)]
struct Heading {
    metadata: Installed,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Installed {
    github_repo: String,
    github_ref: Option<String>,
    github_tree_sha: Option<String>,
}

/// What a skill says of itself. A change that keeps the id of the source's folder is a local edit.
pub fn stated_in_frontmatter(unit: &Unit, text: &BeforeAndAfter) -> Option<Stated> {
    let installed = installed_from(unit, &text.after)?;
    let earlier = installed_from(unit, &text.before);
    let is_edit = text.before != text.after
        && earlier.is_some_and(|earlier| earlier.github_tree_sha == installed.github_tree_sha);
    Some(Stated {
        origin: Origin {
            target: unit.to_string(),
            source: address::without_secrets(&installed.github_repo),
            revision: installed.github_ref.as_deref().map(address::short),
            stated_by: format!("its own {SKILL_FILE}"),
        },
        fit: match is_edit {
            true => Fit::Differs(Differences::default()),
            false => Fit::Unchecked,
        },
    })
}

/// Most skills say no such thing, and some have frontmatter that is not YAML.
fn installed_from(unit: &Unit, text: &Content) -> Option<Installed> {
    let skill = text.files.get(&unit.path().join(SKILL_FILE))?;
    let (yaml, _) = frontmatter::split(skill.text()?)?;
    let heading: Heading = frontmatter::parse(yaml).ok()?;
    Some(heading.metadata)
}

//! The denial of an ordinary edit, with the commands that turn it into a proposal.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use base::error::Result;
use base::text::quote;
use checkout::{CHANGE_ELSEWHERE, SIGN_OWN, home};
use checkout::{Finding, Origin, Project, Rule, selector, sign_command};
use format::INSTALLED;
use format::{RepoPath, SKILL_FILE, Unit};
use system::platform::spelled;
use system::real_path;

use crate::opened;

/// Why a protected file may not be written, as a finding whose help is the way to propose the change.
pub fn denial(project: &Project, path: &RepoPath) -> Result<Finding> {
    if project.is_installed(path)? {
        let message = format!("{path} is among a skill's dependencies, which nobody signs");
        let finding = Finding::error(Rule::Litter, &Unit::Path(path.to_owned()), message);
        return Ok(finding.help("let the package manager install, update or remove them"));
    }
    // With no root, or in an older format, no proposal could be made.
    let mut errors = project.findings()?.into_iter().filter(Finding::is_error);
    if let Some(finding) = errors.find(|finding| finding.is_general) {
        return Ok(finding);
    }
    if path.is_within(INSTALLED) && home::is_store(&project.site) {
        return Ok(of_own_skill(project.layout().unit_by(path, &|_| false)));
    }
    for plugin in project
        .installed()
        .iter()
        .filter(|one| one.unit.contains(path))
    {
        if let Origin::Plugin(_, id) = &plugin.origin {
            let message = format!("the plugin {id} is protected, and loads only as it was signed");
            let finding = Finding::error(Rule::Unsigned, &plugin.unit, message);
            let sign = sign_command(&plugin.unit);
            let help = format!(
                "the user changes it at its source and updates it; then the Owner runs: {sign}"
            );
            return Ok(finding.help(help));
        }
    }
    let mut notes = Vec::from_iter(opened::bootstrap_problem(project, path));
    let mut unit = project
        .layout()
        .unit_of(path, &[&project.trusted()?, &project.live()?])?;
    if unit == Unit::Path(path.to_owned()) {
        if path.file_name() == SKILL_FILE {
            unit = Unit::Path(path.parent().to_owned());
        } else if let Some(folder) = new_skill_around(project, path) {
            unit = Unit::Path(folder.to_owned());
            notes.push(format!("a new skill starts with its {SKILL_FILE}"));
        }
    }
    let message =
        format!("{path} is protected, and changes only by a proposal that the Owner signs");
    Ok(Finding {
        notes,
        help: steps(project, &unit, path),
        ..Finding::error(Rule::Unsigned, &unit, message)
    })
}

/// Git does not hold such a skill, so no proposal can change it.
fn of_own_skill(unit: Unit) -> Finding {
    let slug = unit.slug();
    let name = slug.split_once('@').map_or(slug, |(name, _)| name);
    let message = format!("the own skill {name} is protected, and only the user changes it");
    let open = format!("skill-patch draft --user {} -- CLIENT", quote(name));
    Finding::error(Rule::Unsigned, &unit, message)
        .help(format!(
            "the user edits it, or opens it to an agent: {open}"
        ))
        .help(format!("and then signs it: {SIGN_OWN}"))
}

/// The folder that a write would create directly in a folder of skills.
fn new_skill_around<'a>(project: &Project, path: &'a RepoPath) -> Option<&'a RepoPath> {
    let skills = project.layout().skill_folders.root_of(path)?;
    let folder = path
        .parent()
        .prefixes()
        .find(|folder| folder.len() > skills.len())?;
    (!project.site.root.join(folder).exists()).then_some(folder)
}

fn steps(project: &Project, unit: &Unit, path: &RepoPath) -> Vec<String> {
    if !project.site.has_git() {
        return vec![Project::HELP_WITHOUT_GIT.to_owned()];
    }
    let root = &project.site.root;
    let real = real_path(&root.join(path));
    let mut folders = real.ancestors().take_while(|folder| folder != root);
    if !real.starts_with(root) || folders.any(|folder| folder.join(".git").is_file()) {
        return vec![CHANGE_ELSEWHERE.to_owned()];
    }
    let top = unit.path();
    let is_whole_skill = top == path && root.join(path).is_dir();
    let is_beside_skill_file = *unit != Unit::Policy && top != path && top.join(SKILL_FILE) != path;
    let is_folder = is_whole_skill || is_beside_skill_file;

    let source = root.join(if is_folder { top } else { path });
    let from = quote(&spelled(&source));
    let scratch = scratch_folder();
    let name = if is_folder {
        unit.slug()
    } else {
        path.file_name()
    };
    let [copy, scratch] = [scratch.join(name), scratch].map(|path| quote(&spelled(&path)));
    let make = format!("mkdir -m 700 {scratch}");
    let propose = format!("skill-patch propose {}", selector(unit));
    let mut steps = vec![
        match (source.exists(), is_folder) {
            (true, true) => format!("copy it out: {make} && cp -R {from}/. {copy}"),
            (true, false) => format!("copy it out: {make} && cp {from} {copy}"),
            (false, true) => format!("start a copy elsewhere: {make} && mkdir {copy}"),
            (false, false) => format!("start a copy elsewhere: {make} && touch {copy}"),
        },
        format!("edit the copy, then run: {propose} --from {copy}"),
    ];
    if is_whole_skill && source.join(SKILL_FILE).exists() {
        steps.push(format!("or, to remove the skill: {propose} --delete"));
    }
    steps
}

/// A name that no other denial gives. An earlier copy could hold another repository's files.
fn scratch_folder() -> PathBuf {
    let random = RandomState::new().hash_one(());
    std::env::temp_dir().join(format!("skill-patch-{random:016x}"))
}

//! The skills that the client could load and that are not approved, under the names that it knows them by.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::frontmatter::heading;
use base::text::quote;
use base::{frontmatter, limits};
use checkout::{Finding, Project, ProtectedPaths, Rule};
use format::clients::{Client, lies_in};
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use gate::{Snapshot, skills_root};
pub use setup::settings::user_folder;
use system::{disk, real_path};

use super::definitions::{files_below, is_plugin, plugin_name};
use super::{Event, opened};

/// A skill that the client could load, and that is not approved.
pub struct Unapproved {
    /// From the top of the repository.
    pub folder: RepoPathBuf,
    /// Where the client reads its text.
    pub file: PathBuf,
    /// The folder's own name, which is what the client goes by first.
    pub slug: String,
    /// Every name that loads it: the slug, `pkg:slug` in a nested project, and the frontmatter's `name`.
    pub names: BTreeSet<String>,
    /// The names under which the client lists it, and no approved skill.
    pub listed_as: Vec<String>,
    /// Its SKILL.md is not the approved one. The client caches that file.
    pub text_differs: bool,
    /// Nor is the part of it that goes into the listing.
    pub listing_differs: bool,
    /// The client can be told not to list it.
    pub can_be_hidden: bool,
    /// The Owner started the client in order to try this skill, or to draft it.
    pub is_open: bool,
    pub finding: Finding,
}

/// The state of a work tree.
pub struct Inspection {
    /// As the user is told of them.
    pub violations: Vec<Finding>,
    /// The same, by the units that they keep from loading.
    pub of_units: Vec<Finding>,
    pub skills: Vec<Unapproved>,
}

pub fn inspect(project: &Project, event: &Event) -> Result<Inspection> {
    let mut violations = project.findings()?;
    violations.retain(Finding::is_error);
    let of_units = of_each_unit(project, &violations)?;
    let client = event.client;
    let mut skills = Vec::new();
    let mut of_whole_skills = Vec::new();
    for finding in &of_units {
        match installed(project, finding) {
            Some(skill) => skills.push(skill),
            None if finding.rule == Rule::OutsideLink => {}
            None => of_whole_skills.push(finding),
        }
    }
    let finding_at = |folder: &RepoPath| {
        let links = &project.layout().links;
        let reached = links.reach(folder);
        let overlaps = |path: &RepoPath| links.affects(path, &reached);
        let concerns = |finding: &&Finding| {
            finding.paths.iter().any(|path| overlaps(path))
                || (finding.unit != Unit::Policy && overlaps(finding.unit.path()))
        };
        of_whole_skills.iter().copied().find(concerns)
    };
    if !of_whole_skills.is_empty() {
        for top in outer_folders(project, client)?
            .iter()
            .filter(|it| finding_at(it).is_some())
        {
            skills.extend(unapproved_in(project, client, top, &finding_at)?);
        }
    }
    if client == Client::Claude {
        let own = user_folder().map(|folder| disk::names_in(&folder.join("skills")));
        for name in own.unwrap_or_default() {
            skills.extend(hiding(project, &name)?);
        }
    }
    skills.extend(
        of_units
            .iter()
            .filter_map(|it| protected_command(project, client, it)),
    );
    if !skills.is_empty() && !has_settings_here(project, event) {
        skills.iter_mut().for_each(|it| it.can_be_hidden = false);
    }
    Ok(Inspection {
        violations,
        of_units,
        skills,
    })
}

/// The errors among some findings. One that leaves no unit approved, such as a lost record, is
/// repeated for each.
pub fn of_each_unit(project: &Project, findings: &[Finding]) -> Result<Vec<Finding>> {
    let errors = findings.iter().filter(|finding| finding.is_error());
    let (general, own): (Vec<_>, Vec<_>) = errors.partition(|finding| finding.is_general);
    let mut all = Vec::new();
    if let Some(&finding) = general.first() {
        for (unit, found) in &project.verdict()?.units {
            let paths = found.entries.keys().cloned().collect();
            all.push(Finding {
                unit: unit.clone(),
                paths,
                ..finding.clone()
            });
        }
    }
    all.extend(own.into_iter().cloned());
    Ok(all)
}

/// Whether the client is Claude Code, and reads this repository's settings.
pub fn has_settings_here(project: &Project, event: &Event) -> bool {
    event.client == Client::Claude && event.sites().contains(&project.site)
}

/// All that lies directly in the folders of skills that a client reads.
fn outer_folders(project: &Project, client: Client) -> Result<Vec<RepoPathBuf>> {
    let protected = ProtectedPaths::of(&project.site)?;
    let roots = protected.iter().flat_map(ProtectedPaths::skill_folders);
    let roots: BTreeSet<_> = roots.chain([SKILLS_FOLDER]).collect();
    let mut folders = Vec::new();
    for root in roots.into_iter().filter(|it| client.reads_skills_in(it)) {
        let names = disk::names_in(&project.site.root.join(root));
        folders.extend(names.iter().map(|name| root.join(name)));
    }
    Ok(folders)
}

/// The skill at `top`, and those further down. Claude Code looks there only in a plugin.
fn unapproved_in<'a>(
    project: &Project,
    client: Client,
    top: &RepoPath,
    finding_at: &dyn Fn(&RepoPath) -> Option<&'a Finding>,
) -> Result<Vec<Unapproved>> {
    let full = project.site.root.join(top);
    let mut folders = BTreeSet::from([top.to_owned()]);
    if client != Client::Claude || is_plugin(&full) {
        let files = files_below(vec![full.clone()]).into_iter();
        let inner = files.filter(|it| it.ends_with(SKILL_FILE));
        folders.extend(inner.filter_map(|it| project.site.relative(it.parent()?)));
    }
    let prefix = plugin_name(&full).unwrap_or_else(|| top.file_name().to_owned());
    let mut skills = Vec::new();
    for folder in &folders {
        let loaded = project.site.root.join(folder);
        if let Some(finding) = finding_at(folder)
            && let Some(mut skill) = unapproved(project, folder, &loaded, finding)?
        {
            if is_plugin(&full) {
                let qualified = skill.names.iter().map(|name| format!("{prefix}:{name}"));
                skill.names.extend(qualified.collect::<Vec<_>>());
                skill.can_be_hidden = false;
            }
            skills.push(skill);
        }
    }
    Ok(skills)
}

/// A skill of the user's that the client would load in place of a protected one, unless it is the same.
pub fn hiding(project: &Project, name: &str) -> Result<Option<Unapproved>> {
    let folder = SKILLS_FOLDER.join(name);
    let (Some(own), ours) = (
        user_folder().map(|it| it.join("skills").join(name)),
        project.site.root.join(&folder),
    ) else {
        return Ok(None);
    };
    if !own.join(SKILL_FILE).exists()
        || !ours.join(SKILL_FILE).exists()
        || real_path(&own) == real_path(&ours)
    {
        return Ok(None);
    }
    let unit = Unit::Path(folder.clone());
    let approved = project.layout().content(&unit, &project.trusted()?)?;
    let is_copied = |(path, file): (&RepoPathBuf, &format::File)| {
        let copy = disk::read(
            &own.join(path[folder.len()..].trim_start_matches('/')),
            limits::FILE_BYTES,
        );
        copy.ok().as_deref() == file.bytes.as_deref()
    };
    if !approved.is_empty() && approved.files.iter().all(is_copied) {
        return Ok(None);
    }
    let message = format!(
        "{} hides the protected skill {folder}, and the Owner did not sign it",
        own.display()
    );
    let own_path = quote(&own.to_string_lossy());
    let finding = Finding::error(Rule::Unsigned, &unit, message).help(format!(
        "the user can give it a name of its own: mv {own_path} {own_path}-mine"
    ));
    unapproved(project, &folder, &own, &finding)
}

/// `loaded` is where the client really reads the skill that belongs at `folder`.
fn unapproved(
    project: &Project,
    folder: &RepoPath,
    loaded: &Path,
    finding: &Finding,
) -> Result<Option<Unapproved>> {
    if !loaded.join(SKILL_FILE).exists() {
        return Ok(None);
    }
    let live = disk::read(&loaded.join(SKILL_FILE), limits::FILE_BYTES).ok();
    let trusted = project.trusted()?;
    let mut places = project
        .layout()
        .links
        .reach(&folder.join(SKILL_FILE))
        .into_iter();
    let approved = places.find_map(|path| trusted.read(&path, limits::FILE_BYTES).ok().flatten());
    let [live, approved] =
        [live, approved].map(|it| it.map(|it| String::from_utf8_lossy(&it).replace("\r\n", "\n")));

    let slug = folder.file_name().to_owned();
    let nest = skills_root(folder).map_or(RepoPath::TOP, |root| root.parent().parent());
    let qualified = (!nest.is_top()).then(|| format!("{nest}:{slug}"));
    let clashes = !nest.is_top() && project.site.root.join(SKILLS_FOLDER).join(&slug).exists();
    let listed_as: Vec<_> = (!clashes)
        .then(|| slug.clone())
        .into_iter()
        .chain(qualified)
        .collect();
    let aliases = [&live, &approved]
        .into_iter()
        .flatten()
        .filter_map(|text| heading(text).name);
    // Any other fault lies with the approval, so the text is no better for being the signed one.
    let is_suspect = live.is_none() || finding.is_general || finding.rule != Rule::Unsigned;
    Ok(Some(Unapproved {
        is_open: opened::is_tried(&slug) || opened::may_load(project, finding),
        names: listed_as
            .iter()
            .cloned()
            .chain(aliases)
            .chain([slug.clone()])
            .collect(),
        text_differs: is_suspect || live != approved,
        listing_differs: is_suspect
            || live.as_deref().map(listed_part) != approved.as_deref().map(listed_part),
        finding: finding.clone(),
        folder: folder.to_owned(),
        file: loaded.join(SKILL_FILE),
        can_be_hidden: true,
        listed_as,
        slug,
    }))
}

/// A skill among installed dependencies. It is never switched off in the listing, where it could
/// take an approved skill of the same name along.
fn installed(project: &Project, finding: &Finding) -> Option<Unapproved> {
    let folder = finding.unit.path();
    project.live().ok()?.dependencies_at(folder)?;
    let text = disk::read(
        &project.site.root.join(folder).join(SKILL_FILE),
        limits::FILE_BYTES,
    );
    let stated = heading(&String::from_utf8_lossy(&text.ok()?)).name;
    let slug = folder.file_name().to_owned();
    Some(Unapproved {
        folder: folder.to_owned(),
        file: project.site.root.join(folder).join(SKILL_FILE),
        can_be_hidden: false,
        is_open: opened::is_tried(&slug),
        names: stated.into_iter().chain([slug.clone()]).collect(),
        slug,
        listed_as: Vec::new(),
        text_differs: false,
        listing_differs: false,
        finding: finding.clone(),
    })
}

/// A command under `protect` loads like a skill. It is one file, or a folder with a SKILL.md.
fn protected_command(project: &Project, client: Client, finding: &Finding) -> Option<Unapproved> {
    let path = finding.unit.path();
    let mut places = client.places().texts.iter();
    let place = places.find(|it| it.contains("/command") && lies_in(path, it))?;
    let top = path.prefixes().find(|it| lies_in(it, place))?;
    let name_of = |it: &RepoPath| {
        it.get(top.len() + 1..)
            .unwrap_or_default()
            .replace('/', ":")
    };
    let has_skill_file = |it: &&RepoPath| project.site.root.join(it).join(SKILL_FILE).exists();
    let mut folders = path.prefixes().filter(|it| it.len() > top.len());
    let name = match folders.find(has_skill_file) {
        Some(folder) => name_of(folder),
        None => name_of(path).rsplit_once('.')?.0.to_owned(),
    };
    let file = project.site.root.join(path);
    let text = disk::read(&file, limits::FILE_BYTES).ok();
    let stated = text
        .as_ref()
        .and_then(|it| heading(&String::from_utf8_lossy(it)).name);
    Some(Unapproved {
        is_open: opened::is_tried(&name) || opened::may_load(project, finding),
        folder: path.to_owned(),
        names: stated.into_iter().chain([name.clone()]).collect(),
        listed_as: vec![name.clone()],
        slug: name,
        text_differs: true,
        listing_differs: file.exists(),
        can_be_hidden: true,
        file,
        finding: finding.clone(),
    })
}

/// The frontmatter, and the first paragraph where that stands in for a description.
pub fn listed_part(text: &str) -> (&str, &str) {
    let (yaml, body) = frontmatter::split(text).unwrap_or(("", text));
    let described = heading(text)
        .description
        .is_some_and(|description| !description.trim().is_empty());
    (
        yaml,
        if described {
            ""
        } else {
            body.trim_start().split("\n\n").next().unwrap_or_default()
        },
    )
}

//! The text that a client gives its model with no event of its own: instruction files and what they
//! import, rules, settings, plugins, and the lists of skills, commands and subagents. Only the prompt
//! can hold it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits::FILE_BYTES;
use base::text::compact_json;
use checkout::Installed;
use checkout::home::claude_folder;
use checkout::{Finding, Origin, Project, Rule};
use format::clients::{Client, lies_in, project_of};
use format::named::{self, Named, named_in, parse_settings};
use format::{Digest, RepoPath};
use gate::{Snapshot, skills_root};
use system::{disk, real_path};

use super::by_path::mentioned;
use super::plugins;
use crate::answer::{Check, Stop};
use crate::opened;
use crate::places::{own_folders, tidy};
use crate::session::{Fact, Session};
use crate::skills::definitions::{files_below, is_plugin, text_at};
use crate::skills::{Inspection, concerns, listed_part};

/// The parts of a plugin that the client takes in when it starts.
const READ_AT_START: [&str; 5] = [".claude-plugin", "hooks", "agents", "commands", ".mcp.json"];

type Digests = BTreeMap<String, Digest>;

/// Notes what is unapproved as the client starts. It keeps that text, whatever the disk has later.
pub fn remember(session: &Session, inspection: &Inspection) -> Result<()> {
    let files = unapproved(session, inspection)?.into_iter();
    let digests =
        Digests::from_iter(files.map(|(file, _)| (file.display().to_string(), digest_of(&file))));
    if digests.is_empty() {
        session.memory.forget(Fact::StartedWith);
    } else {
        session
            .memory
            .set(Fact::StartedWith, &compact_json(&digests));
    }
    Ok(())
}

pub fn check(session: &Session, inspection: &Inspection) -> Check {
    if let Some((file, finding)) = unapproved(session, inspection)?.first() {
        let client = session.event.client.name();
        let mut finding = Finding::clone(finding);
        finding.notes.push(format!(
            "{client} would send {} with the prompt",
            file.display()
        ));
        return Err(Stop::for_finding(&finding));
    }
    let mut violations = inspection.violations.iter();
    if let Some(finding) = violations.find(|finding| !opened::may_load(session.project, finding)) {
        plugins::check_overruling(session, finding)?;
    }
    plugins::check_other_checkouts(session)?;
    let remembered = session.memory.get(Fact::StartedWith);
    let Some(Ok(digests)) = remembered.map(|json| serde_json::from_str::<Digests>(&json)) else {
        return Ok(());
    };
    // A file that is still the same has been signed since.
    let Some((file, _)) = digests
        .iter()
        .find(|(file, digest)| digest_of(file.as_ref()) != **digest)
    else {
        return Ok(());
    };
    let error = Error::refused(format!(
        "this session still holds the unapproved text of {file}"
    ));
    Err(Stop::by(
        "stale_cache",
        error.help("start the client again"),
    ))
}

/// A file that cannot be read gives the client no text.
fn digest_of(file: &Path) -> Digest {
    Digest::of(disk::read(file, FILE_BYTES).unwrap_or_default())
}

/// Each file that the client takes in although it is not approved, with the reason.
fn unapproved<'a>(
    session: &Session,
    inspection: &'a Inspection,
) -> Result<Vec<(PathBuf, &'a Finding)>> {
    let project = session.project;
    let listed = inspection
        .skills
        .iter()
        .filter(|skill| skill.is_exposed() && !skill.can_be_hidden);
    let mut found = Vec::from_iter(listed.map(|skill| (skill.file.clone(), &skill.finding)));
    let mut violations = Vec::from_iter(&inspection.of_units);
    violations.retain(|finding| !opened::may_load(project, finding));
    // A person's own file is theirs to change, also where git tracks it.
    violations
        .retain(|finding| project_of(finding.unit.path(), |places| places.personal).is_none());
    if violations.is_empty() {
        return Ok(found);
    }
    for finding in &violations {
        let path = finding.unit.path();
        if finding.rule == Rule::OutsideLink && session.event.client.reads_skills_in(path) {
            found.push((path.as_str().into(), finding));
        }
        if let Some(installed) = project.installed_as(&finding.unit)
            && is_plugin_of(session.event.client, installed)
        {
            found.extend(
                finding
                    .paths
                    .iter()
                    .map(|path| (installed.file(path), *finding)),
            );
        }
    }
    for file in with_all_they_name(session, read_by_itself(session, &violations), &violations) {
        let spellings = [tidy(&file), real_path(&file)];
        for path in spellings
            .iter()
            .filter_map(|spelling| project.site.relative(spelling))
        {
            if let Some(finding) = violations
                .iter()
                .find(|finding| concerns(project, finding, &path))
                && (finding.rule != Rule::Unsigned
                    || !(has_a_later_door(session, &path)? || says_the_same(project, &path)?))
            {
                found.push((file.clone(), finding));
            }
        }
    }
    Ok(found)
}

/// Claude Code also takes an own skill for a plugin, if it has a manifest.
fn is_plugin_of(client: Client, installed: &Installed) -> bool {
    match installed.origin {
        Origin::Plugin(owner, _) => owner == client,
        Origin::Own(_) => client == Client::Claude && is_plugin(&installed.folder),
        Origin::Link(_) | Origin::Nested(_) => false,
    }
}

/// The files that the client reads unasked.
fn read_by_itself(session: &Session, violations: &[&Finding]) -> Vec<PathBuf> {
    let Session { project, event, .. } = session;
    let is_claude = event.client == Client::Claude;
    let own = event.client.places();
    let mut places = [own.texts, own.instructions, own.settings, own.personal].concat();
    // Claude Code's commands can be switched off, and are checked when they are called.
    places.retain(|place| !(is_claude && *place == ".claude/commands"));

    let mut starts = Vec::new();
    for folder in own_folders(event)
        .iter()
        .flat_map(|folder| folder.ancestors())
    {
        starts.extend(places.iter().map(|place| folder.join(place)));
    }
    if is_claude {
        starts.extend(claude_folder().map(|home| home.join("CLAUDE.md")));
    }
    let of_plugins = unapproved_among(project, &plugins::parts_here(session), violations);
    starts.extend(
        of_plugins
            .into_iter()
            .filter(|file| !is_output(project, file)),
    );
    // Those of other folders are read once the agent works there.
    for path in violations.iter().flat_map(|finding| &finding.paths) {
        if places.iter().any(|place| lies_in(path, place))
            || (is_claude && is_of_plugin(project, path))
        {
            starts.push(project.site.root.join(path));
        }
    }
    files_below(starts)
}

/// What a build or a test run leaves in a plugin's folder, where no client looks by itself.
fn is_output(project: &Project, file: &Path) -> bool {
    project.site.relative(file).is_some_and(|path| {
        let is_loaded = |name| named::PLUGIN_PARTS.contains(&name) || READ_AT_START.contains(&name);
        !path.split('/').any(is_loaded)
            && !named::is_skill_file(&path)
            && project.repo.seems_ignored(&path)
            && project
                .live()
                .and_then(|live| live.is_tracked(&path))
                .is_ok_and(|is_tracked| !is_tracked)
    })
}

/// Some files, what they import, what their hooks run, and so on.
fn with_all_they_name(
    session: &Session,
    mut pending: Vec<PathBuf>,
    violations: &[&Finding],
) -> BTreeSet<PathBuf> {
    let site = &session.project.site;
    let mut seen = BTreeSet::new();
    let mut files = BTreeSet::new();
    while let Some(file) = pending.pop() {
        if seen.insert(real_path(&file))
            && !is_only_listed(session, &file)
            && let Some((text, folder)) = text_at(&file).zip(file.parent())
        {
            pending.extend(mentioned(&text, folder));
            let named = site
                .relative(&tidy(&file))
                .map(|path| named_in(&path, text.as_bytes()));
            let named = Vec::from_iter(named.into_iter().flatten());
            pending.extend(unapproved_among(session.project, &named, violations));
        }
        files.insert(file);
    }
    files
}

/// The files that are named, are on the disk, and are not approved.
fn unapproved_among(project: &Project, named: &[Named], violations: &[&Finding]) -> Vec<PathBuf> {
    let paths = violations.iter().flat_map(|finding| &finding.paths);
    let paths = paths.filter(|path| named.iter().any(|named| named.covers(path)));
    let files = paths.map(|path| project.site.root.join(path));
    files.filter(|file| file.exists()).collect()
}

/// A subagent or a command imports nothing until it is called.
fn is_only_listed(session: &Session, file: &Path) -> bool {
    let places = session.event.client.places().texts.iter();
    let mut listed = places.filter(|place| place.contains("/agent") || place.contains("/command"));
    let path = session.project.site.relative(file);
    path.is_some_and(|path| listed.any(|place| lies_in(&path, place)))
}

fn is_of_plugin(project: &Project, path: &RepoPath) -> bool {
    path.prefixes().any(|part| {
        READ_AT_START.contains(&part.file_name())
            && skills_root(part) == Some(part.parent().parent())
            && is_plugin(&project.site.root.join(part.parent()))
    })
}

/// Claude Code lists only a subagent's frontmatter. The rest is checked when the subagent starts.
fn has_a_later_door(session: &Session, path: &RepoPath) -> Result<bool> {
    let Session { project, event, .. } = session;
    if event.client != Client::Claude || !lies_in(path, ".claude/agents") {
        return Ok(false);
    }
    let approved = project.approved_file(path)?;
    Ok(match (approved, text_at(&project.site.root.join(path))) {
        (Some(approved), Some(live)) => {
            listed_part(&String::from_utf8_lossy(&approved)) == listed_part(&live)
        }
        _ => false,
    })
}

/// Clients rewrite their settings: OpenCode adds `$schema` as it starts. That steers no model.
fn says_the_same(project: &Project, path: &RepoPath) -> Result<bool> {
    let approved = project.approved_file(path)?;
    let (Some(approved), Some(live)) = (approved, text_at(&project.site.root.join(path))) else {
        return Ok(false);
    };
    let [approved, live] = [&*String::from_utf8_lossy(&approved), &live].map(|text| {
        let mut settings = parse_settings(path, text).as_object()?.clone();
        settings.remove("$schema");
        Some(settings)
    });
    Ok(project_of(path, |places| places.settings).is_some()
        && approved.is_some()
        && approved == live)
}

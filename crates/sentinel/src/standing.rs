//! The text that a client gives its model with no event of its own: instruction files and what they
//! import, rules, and the lists of skills, commands and subagents. Only the prompt can hold it back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::limits;
use checkout::{Finding, Project, Rule};
use format::clients::{Client, lies_in};
use format::{Digest, RepoPath};
use gate::{Snapshot, skills_root};
use system::{disk, real_path};

use super::definitions::{Definition, files_below, is_plugin};
use super::session::Session;
use super::skills::{Inspection, listed_part, user_folder};
use super::target::tidy;
use super::{Answer, Event, files, opened};

/// The parts of a plugin that the client takes in when it starts.
const PLUGIN_PARTS: [&str; 5] = [".claude-plugin", "hooks", "agents", "commands", ".mcp.json"];

/// Notes what is unapproved as the client starts. It keeps that text, whatever the disk has later.
pub fn remember(project: &Project, event: &Event, inspection: &Inspection) -> Result<()> {
    let files = unapproved(project, event, inspection)?.into_iter();
    let digests: BTreeMap<_, _> = files.map(|(it, _)| (it.clone(), digest_of(&it))).collect();
    let text = serde_json::to_string(&digests).ok();
    let session = Session::new(&project.site, &event.session);
    session.set(
        Session::STARTED_WITH,
        text.as_deref().filter(|_| !digests.is_empty()),
    );
    Ok(())
}

pub fn check(project: &Project, event: &Event, inspection: &Inspection) -> Result<Answer> {
    if let Some((file, finding)) = unapproved(project, event, inspection)?.first() {
        let client = event.client.name();
        let note = format!("{client} would send {} with the prompt", file.display());
        return Ok(Answer::deny(
            finding.rule.id(),
            &finding.to_error().note(note),
        ));
    }
    let session = Session::new(&project.site, &event.session);
    let text = session.get(Session::STARTED_WITH).unwrap_or_default();
    let digests: BTreeMap<PathBuf, Digest> = serde_json::from_str(&text).unwrap_or_default();
    // A file that is still the same has been signed since.
    let Some((file, _)) = digests.iter().find(|(file, it)| digest_of(file) != **it) else {
        return Ok(Answer::Silent);
    };
    let message = format!(
        "this session still holds the unapproved text of {}",
        file.display()
    );
    let error = Error::refused(message).help("start the client again");
    Ok(Answer::refuse("stale_cache", error))
}

fn digest_of(file: &Path) -> Digest {
    Digest::of(disk::read(file, limits::FILE_BYTES).unwrap_or_default())
}

/// Each file that the client takes in although it is not approved, with the reason.
fn unapproved<'a>(
    project: &Project,
    event: &Event,
    inspection: &'a Inspection,
) -> Result<Vec<(PathBuf, &'a Finding)>> {
    let listed = inspection.skills.iter();
    let listed = listed.filter(|it| it.listing_differs && !it.is_open && !it.can_be_hidden);
    let mut found: Vec<_> = listed.map(|it| (it.file.clone(), &it.finding)).collect();
    let mut violations = Vec::from_iter(&inspection.of_units);
    violations.retain(|finding| !opened::may_load(project, finding));
    if violations.is_empty() {
        return Ok(found);
    }
    for finding in violations.iter().filter(|it| it.rule == Rule::OutsideLink) {
        if event.client.reads_skills_in(finding.unit.path()) {
            found.push((finding.unit.path().as_str().into(), finding));
        }
    }
    for file in taken_in(project, event, &violations) {
        let spellings = [tidy(&file), real_path(&file)];
        for path in spellings.iter().filter_map(|it| project.site.relative(it)) {
            if let Some(finding) = violations
                .iter()
                .find(|it| files::concerns(project, it, &path))
                && (finding.rule != Rule::Unsigned || !has_a_later_door(project, event, &path)?)
            {
                found.push((file.clone(), finding));
            }
        }
    }
    Ok(found)
}

/// The files that the client reads by itself, and those that they import.
fn taken_in(project: &Project, event: &Event, violations: &[&Finding]) -> BTreeSet<PathBuf> {
    let places = event.client.places();
    let is_claude = event.client == Client::Claude;
    // Claude Code's commands can be switched off, and are checked when they are called.
    let is_standing = |place: &&&str| !(is_claude && **place == ".claude/commands");
    let places: Vec<_> = places
        .texts
        .iter()
        .chain(places.instructions)
        .filter(is_standing)
        .collect();

    let folders = event.folders();
    let above = folders.iter().flat_map(|folder| folder.ancestors());
    let mut starts: Vec<_> = above
        .flat_map(|it| places.iter().map(|place| it.join(place)))
        .collect();
    starts.extend(
        user_folder()
            .filter(|_| is_claude)
            .map(|it| it.join("CLAUDE.md")),
    );
    // Those of other folders are read once the agent works there.
    for path in violations.iter().flat_map(|it| &it.paths) {
        if places.iter().any(|it| lies_in(path, it)) || (is_claude && is_of_plugin(project, path)) {
            starts.push(project.site.root.join(path));
        }
    }

    let can_import = |file: &Path| {
        let mut listed = event.client.places().texts.iter();
        let path = project.site.relative(file).unwrap_or_default();
        !listed.any(|it| (it.contains("/agent") || it.contains("/command")) && lies_in(&path, it))
    };
    let mut pending = files_below(starts);
    let mut seen = BTreeSet::new();
    let mut files = BTreeSet::new();
    while let Some(file) = pending.pop() {
        if seen.insert(real_path(&file))
            && can_import(&file)
            && let Some((found, folder)) = Definition::read(file.clone()).zip(file.parent())
        {
            pending.extend(files::mentioned(&found.text, folder));
        }
        files.insert(file);
    }
    files
}

fn is_of_plugin(project: &Project, path: &RepoPath) -> bool {
    let is_part = |part: &RepoPath| {
        PLUGIN_PARTS.contains(&part.file_name())
            && skills_root(part) == Some(part.parent().parent())
            && is_plugin(&project.site.root.join(part.parent()))
    };
    path.prefixes().any(is_part)
}

/// Claude Code lists only a subagent's frontmatter. The rest is checked when the subagent starts.
fn has_a_later_door(project: &Project, event: &Event, path: &RepoPath) -> Result<bool> {
    if event.client != Client::Claude || !lies_in(path, ".claude/agents") {
        return Ok(false);
    }
    let approved = project
        .trusted()?
        .read(path, limits::FILE_BYTES)
        .ok()
        .flatten();
    let live = Definition::read(project.site.root.join(path));
    Ok(approved.zip(live).is_some_and(|(approved, live)| {
        listed_part(&String::from_utf8_lossy(&approved)) == listed_part(&live.text)
    }))
}

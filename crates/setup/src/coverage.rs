//! Which of the clients' places a policy leaves out, and the settings that take them in.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use checkout::{Project, uncovered_skills};
use format::clients::{self, HOME_SKILLS};
use format::{Content, File, Mode, Policy, RepoPath, RepoPathBuf, SKILLS_FOLDER};
use git::Repo;
use system::disk;
use toml_edit::{Array, DocumentMut, value};

use crate::own_files::COMMAND_PATH;

/// The places that a policy should cover.
#[derive(Default)]
pub struct Coverage {
    skills: Vec<&'static str>,
    /// The places of commands, subagents and rules.
    texts: Vec<&'static str>,
    /// The places that are left out because git ignores them. Nobody could sign what is there, so
    /// covering it would only keep it from loading.
    pub ignored: Vec<&'static str>,
}

impl Coverage {
    /// The folders of a person's own skills.
    pub fn of_home() -> Self {
        Self {
            skills: HOME_SKILLS.to_vec(),
            ..Self::default()
        }
    }

    /// Every known client's places in a repository.
    pub fn of_all_clients(repo: &Repo) -> Result<Self> {
        let mut skills = clients::of_all(|places| places.skills);
        let mut texts = clients::of_all(|places| places.texts);
        let mut ignored = [skills.as_slice(), &texts].concat();
        let samples = Vec::from_iter(ignored.iter().copied().map(sample_in));
        let rules = repo.ignore_rules(&Vec::from_iter(samples.iter().map(RepoPathBuf::as_path)))?;
        // Claude Code's own folder is covered by every policy.
        ignored.retain(|place| {
            rules.contains_key(&sample_in(place)) && RepoPath::new(place) != SKILLS_FOLDER
        });
        skills.retain(|place| !ignored.contains(place));
        texts.retain(|place| !ignored.contains(place));
        Ok(Self {
            skills,
            texts,
            ignored,
        })
    }

    /// The policy that covers these too. The rest of its text stays as it is.
    pub fn added_to(&self, policy: &Content) -> Result<Content> {
        let settings = Policy::parse(policy)?.settings;
        let old = policy.files.get(Policy::SETTINGS);
        let text = old.and_then(File::text).unwrap_or("");
        let mut document = (text.parse::<DocumentMut>())
            .map_err(|error| Error::input(error.to_string()).in_file(Policy::SETTINGS))?;
        let untouched = document.to_string();
        append(&mut document, "skill_folders", &self.skills, |place| {
            settings.skill_folders.root_of(place).is_some()
        });
        append(&mut document, "protect", &self.texts, |place| {
            settings.protect.matches(place)
        });

        let mut new = policy.clone();
        let mut changed = document.to_string();
        if changed != untouched {
            if text.contains("\r\n") {
                changed = changed.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            let file = File::new(
                old.map_or(Mode::Plain, |old| old.mode),
                changed.into_bytes(),
            );
            new.files.insert(Policy::SETTINGS.to_owned(), file);
        }
        Ok(new)
    }
}

/// A file that could be at a place, by which to ask whether git ignores it.
fn sample_in(place: &str) -> RepoPathBuf {
    match place.ends_with(".md") {
        true => RepoPathBuf::new(place),
        false => RepoPath::new(place).join("any/SKILL.md"),
    }
}

/// Adds the places that are not covered to a list, each on a line of its own. A new list takes
/// the place of the default, so it gets them all.
fn append(
    document: &mut DocumentMut,
    key: &str,
    places: &[&str],
    is_covered: impl Fn(&RepoPath) -> bool,
) {
    let mut missing = places.to_vec();
    missing.retain(|place| !is_covered(RepoPath::new(place)));
    if missing.is_empty() {
        return;
    }
    if !document.contains_key(key) {
        let mut list = Array::new();
        list.set_trailing_comma(true);
        list.set_trailing("\n");
        document[key] = value(list);
        missing = places.to_vec();
    }
    if let Some(list) = document[key].as_array_mut() {
        for place in missing {
            list.push_formatted(toml_edit::Value::from(place).decorated("\n  ", ""));
        }
    }
}

/// The places in the work tree that hold text for agents, and that the policy leaves out.
pub fn uncovered(project: &Project) -> Result<BTreeSet<String>> {
    let layout = project.layout();
    let skills = uncovered_skills(layout, &project.live()?)?;
    let mut found: BTreeSet<_> = skills.iter().map(|skill| skill.unit.to_string()).collect();
    for place in Coverage::of_all_clients(&project.repo)?.texts {
        let place = RepoPath::new(place);
        if holds_text(project, place) && !layout.needs_approval(place, Mode::Plain) {
            found.insert(place.to_string());
        }
    }
    Ok(found)
}

/// Whether a place holds more than our own command.
fn holds_text(project: &Project, place: &RepoPath) -> bool {
    let full = project.site.root.join(place);
    full.is_file()
        || disk::names_in(&full)
            .iter()
            .any(|name| place.join(name) != COMMAND_PATH)
}

/// Names what is uncovered, if anything is.
pub fn require_all_covered(project: &Project) -> Result<()> {
    let found = Vec::from_iter(uncovered(project)?);
    if found.is_empty() {
        return Ok(());
    }
    let message = format!(
        "agents also take text from {}, which the policy leaves out",
        found.join(", ")
    );
    Err(Error::input(message)
        .help("to cover every client, or see the proposal that will: skill-patch init --all"))
}

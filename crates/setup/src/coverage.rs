//! Which of the clients' places a policy leaves out, and the settings that take them in.

use std::collections::BTreeSet;

use base::error::{Error, Result};
use checkout::{Project, uncovered_skills};
use format::clients;
use format::{Content, File, Mode, Policy, RepoPath, RepoPathBuf, Settings};
use git::Repo;
use system::disk;
use toml_edit::{Array, DocumentMut, value};

/// Folders of skills, and the places of commands, subagents and rules.
#[derive(Default)]
pub struct Coverage {
    pub skills: Vec<&'static str>,
    pub texts: Vec<&'static str>,
}

impl Coverage {
    /// Every known client's places, and the ones that are left out because git ignores them.
    /// Nobody could sign what is there, so covering it would only keep it from loading.
    pub fn of_all_clients(repo: &Repo) -> Result<(Self, Vec<&'static str>)> {
        let mut all = Self {
            skills: clients::of_all(|it| it.skills),
            texts: clients::of_all(|it| it.texts),
        };
        let sample = |place: &str| match place.ends_with(".md") {
            true => RepoPathBuf::new(place),
            false => RepoPath::new(place).join("any/SKILL.md"),
        };
        let mut ignored = [all.skills.clone(), all.texts.clone()].concat();
        let samples: Vec<_> = ignored.iter().map(|it| sample(it)).collect();
        let rules = repo.ignore_rules(&Vec::from_iter(samples.iter().map(RepoPathBuf::as_path)))?;
        ignored.retain(|it| rules.contains_key(&sample(it)) && *it != ".claude/skills");
        all.skills.retain(|it| !ignored.contains(it));
        all.texts.retain(|it| !ignored.contains(it));
        Ok((all, ignored))
    }

    /// The policy that covers these too. The rest of its text stays as it is.
    pub fn added_to(&self, policy: &Content) -> Result<Content> {
        let settings: Settings = Policy::parse(policy)?.settings;
        let old = policy.files.get(Policy::SETTINGS);
        let text = old.and_then(File::text).unwrap_or_default();
        let unreadable = |error| Error::input(format!("{}: {error}", Policy::SETTINGS));
        let mut document: DocumentMut = text.parse().map_err(unreadable)?;
        let untouched = document.to_string();

        let is_new_folder = |it: &RepoPath| settings.skill_folders.root_of(it).is_none();
        append(&mut document, "skill_folders", &self.skills, is_new_folder);
        let is_new_text = |it: &RepoPath| !settings.protect.matches(it);
        append(&mut document, "protect", &self.texts, is_new_text);

        let mut new = policy.clone();
        let mut changed = document.to_string();
        if changed != untouched {
            if text.contains("\r\n") {
                changed = changed.replace("\r\n", "\n").replace('\n', "\r\n");
            }
            let file = File::new(old.map_or(Mode::Plain, |it| it.mode), changed.into_bytes());
            new.files.insert(Policy::SETTINGS.to_owned(), file);
        }
        Ok(new)
    }
}

/// Adds the places that are new to a list, each on a line of its own.
fn append(
    document: &mut DocumentMut,
    key: &str,
    places: &[&str],
    is_new: impl Fn(&RepoPath) -> bool,
) {
    let is_fresh = !document.contains_key(key);
    let is_missing = |place: &&&str| is_new(RepoPath::new(place));
    if !places.iter().any(|place| is_missing(&place)) {
        return;
    }
    if let Some(list) = document
        .entry(key)
        .or_insert(value(Array::new()))
        .as_array_mut()
    {
        for place in places.iter().filter(|it| is_fresh || is_missing(it)) {
            list.push_formatted(toml_edit::Value::from(*place).decorated("\n  ", ""));
        }
        if is_fresh {
            list.set_trailing_comma(true);
            list.set_trailing("\n");
        }
    }
}

/// The places in the work tree that hold text for agents, and that the policy leaves out.
pub fn uncovered(project: &Project) -> Result<BTreeSet<String>> {
    let layout = project.layout();
    let skills = uncovered_skills(layout, &project.live()?)?;
    let mut found: BTreeSet<_> = skills.iter().map(|it| it.unit.to_string()).collect();
    for place in Coverage::of_all_clients(&project.repo)?.0.texts {
        let full = project.site.root.join(place);
        let is_ours = |name: &String| RepoPath::new(place).join(name) == super::COMMAND_PATH;
        let has_text = full.is_file() || !disk::names_in(&full).iter().all(is_ours);
        if has_text && !layout.needs_approval(RepoPath::new(place), Mode::Plain) {
            found.insert(place.to_owned());
        }
    }
    Ok(found)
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

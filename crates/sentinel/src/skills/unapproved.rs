//! One thing that loads like a skill and is not approved: a skill, a dependency's skill, or a command.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::frontmatter::{self, heading};
use base::limits::FILE_BYTES;
use base::text::quote;
use checkout::home::claude_folder;
use checkout::{Finding, Project, Rule};
use format::clients::{Client, lies_in};
use format::{RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use gate::skills_root;
use serde::{Deserialize, Serialize};
use system::{disk, real_path};

use super::definitions::text_at;
use crate::opened;

/// A skill that the client could load, and that is not approved.
#[derive(Serialize, Deserialize)]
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

impl Unapproved {
    /// Whether the listing would give the model words that nobody has approved or asked for.
    pub fn is_exposed(&self) -> bool {
        self.listing_differs && !self.is_open
    }

    /// The skill that belongs at `folder`, which the client really reads in `loaded`.
    pub fn skill(
        project: &Project,
        folder: &RepoPath,
        loaded: &Path,
        finding: &Finding,
    ) -> Result<Option<Self>> {
        let file = loaded.join(SKILL_FILE);
        if !file.exists() {
            return Ok(None);
        }
        let live = text_at(&file).map(|text| text.replace("\r\n", "\n"));
        let approved = approved_text(project, &project.signed_as(&folder.join(SKILL_FILE)))?;
        let slug = folder.file_name();
        let listed_as = listed_names(project, folder);
        let mut names = names_of(slug, live.iter().chain(&approved));
        names.extend(listed_as.clone());
        // Any other fault lies with the approval, so the text is no better for being the signed one.
        let is_suspect = live.is_none() || finding.is_general || finding.rule != Rule::Unsigned;
        let [live, approved] = [live.as_deref(), approved.as_deref()];
        Ok(Some(Self {
            folder: folder.to_owned(),
            file,
            slug: slug.to_owned(),
            names,
            listed_as,
            text_differs: is_suspect || live != approved,
            listing_differs: is_suspect || live.map(listed_part) != approved.map(listed_part),
            can_be_hidden: true,
            is_open: opened::is_tried(slug) || opened::may_load(project, finding),
            finding: finding.clone(),
        }))
    }

    /// A skill among installed dependencies. It is never switched off in the listing, where it could
    /// take an approved skill of the same name along.
    pub fn installed(project: &Project, finding: &Finding) -> Result<Option<Self>> {
        let folder = finding.unit.path();
        if project.live()?.dependencies_at(folder).is_none() {
            return Ok(None);
        }
        let file = project.site.root.join(folder).join(SKILL_FILE);
        let slug = folder.file_name();
        Ok(text_at(&file).map(|text| Self {
            folder: folder.to_owned(),
            file,
            slug: slug.to_owned(),
            names: names_of(slug, [&text]),
            listed_as: Vec::new(),
            text_differs: false,
            listing_differs: false,
            can_be_hidden: false,
            is_open: opened::is_tried(slug),
            finding: finding.clone(),
        }))
    }

    /// A command under `protect`.
    pub fn command(project: &Project, client: Client, finding: &Finding) -> Option<Self> {
        let path = finding.unit.path();
        let name = command_name(project, client, path)?;
        let file = project.site.root.join(path);
        Some(Self {
            folder: path.to_owned(),
            names: names_of(&name, &text_at(&file)),
            listed_as: vec![name.clone()],
            text_differs: true,
            listing_differs: file.exists(),
            can_be_hidden: true,
            is_open: opened::is_tried(&name) || opened::may_load(project, finding),
            finding: finding.clone(),
            file,
            slug: name,
        })
    }
}

/// A slug, and the names that these texts state.
fn names_of<'a>(slug: &str, texts: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    let stated = texts.into_iter().filter_map(|text| heading(text).name);
    stated.chain([slug.to_owned()]).collect()
}

/// The approved text of a file, or of what it links to. A link itself has none, and cannot be read.
fn approved_text(project: &Project, file: &RepoPath) -> Result<Option<String>> {
    let places = project.layout().links.reach(file).into_iter();
    let bytes = places
        .map(|path| project.approved_file(&path))
        .find_map(Result::transpose)
        .transpose()?;
    Ok(bytes.map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n")))
}

/// `pkg/.claude/skills/lint` is listed as `pkg:lint`, and as `lint` unless the top has a skill of that name.
fn listed_names(project: &Project, folder: &RepoPath) -> Vec<String> {
    let slug = folder.file_name().to_owned();
    let nest = skills_root(folder).map_or(RepoPath::TOP, |root| root.parent().parent());
    if nest.is_top() {
        return vec![slug];
    }
    let qualified = format!("{nest}:{slug}");
    let is_taken = project.site.root.join(SKILLS_FOLDER).join(&slug).exists();
    if is_taken {
        vec![qualified]
    } else {
        vec![slug, qualified]
    }
}

/// `commands/git/push.md` is called as `git:push`, and so is any file beside `commands/git/push/SKILL.md`.
fn command_name(project: &Project, client: Client, path: &RepoPath) -> Option<String> {
    let mut places = client.places().texts.iter();
    let place = places.find(|place| place.contains("/command") && lies_in(path, place))?;
    let top = path.prefixes().find(|folder| lies_in(folder, place))?;
    let mut folders = path.prefixes().filter(|folder| folder.len() > top.len());
    let name = match folders.find(|folder| project.site.root.join(folder).join(SKILL_FILE).exists())
    {
        Some(folder) => folder.get(top.len() + 1..)?,
        None => path.get(top.len() + 1..)?.rsplit_once('.')?.0,
    };
    Some(name.replace('/', ":"))
}

/// A skill of the user's that Claude Code would load in place of a protected one, unless it is the same.
pub fn hiding(project: &Project, name: &str) -> Result<Option<Unapproved>> {
    let Some(own) = claude_folder().map(|home| home.join("skills").join(name)) else {
        return Ok(None);
    };
    let folder = SKILLS_FOLDER.join(name);
    let ours = project.site.root.join(&folder);
    let hides = own.join(SKILL_FILE).exists()
        && ours.join(SKILL_FILE).exists()
        && real_path(&own) != real_path(&ours);
    let unit = Unit::Path(folder.clone());
    if !hides || is_copy(project, &unit, &own)? {
        return Ok(None);
    }
    let message = format!(
        "{} hides the protected skill {folder}, and the Owner did not sign it",
        own.display()
    );
    let quoted = quote(&own.to_string_lossy());
    let help = format!("the user can give it a name of its own: mv {quoted} {quoted}-mine");
    let finding = Finding::error(Rule::Unsigned, &unit, message).help(help);
    Unapproved::skill(project, &folder, &own, &finding)
}

/// Whether a folder has all the approved files of a unit.
fn is_copy(project: &Project, unit: &Unit, folder: &Path) -> Result<bool> {
    let approved = project.layout().content(unit, &project.trusted()?)?;
    let has_all = approved.files.iter().all(|(path, file)| {
        let inside = path[unit.path().len()..].trim_start_matches('/');
        disk::read(&folder.join(inside), FILE_BYTES).ok().as_deref() == file.bytes.as_deref()
    });
    Ok(has_all && !approved.is_empty())
}

/// The frontmatter, and the first paragraph where that stands in for a description.
pub fn listed_part(text: &str) -> (&str, Option<&str>) {
    let (yaml, body) = frontmatter::split(text).unwrap_or(("", text));
    match heading(text).description {
        Some(description) if !description.trim().is_empty() => (yaml, None),
        _ => (yaml, body.trim_start().split("\n\n").next()),
    }
}

//! Which of a source's skills and plugins a user means, and where each goes here.

use std::collections::BTreeMap;

use base::error::{Error, Result};
use base::limits::SMALL_FILE_BYTES;
use base::text::{self, count};
use checkout::{Origin, Project};
use format::named::{local_plugins, parse_settings, resolved};
use format::{Digest, INSTALLED, RepoPath, RepoPathBuf, SKILL_FILE, SKILLS_FOLDER, Unit};
use gate::Snapshot;
use owner::vendors::locked_sources;

use crate::offer::Offer;

const MARKETPLACE: &RepoPath = RepoPath::new(".claude-plugin/marketplace.json");

/// Units here, each with its folder in the source.
pub type Places = BTreeMap<Unit, RepoPathBuf>;

/// A skill or a plugin that a source offers.
pub struct Item {
    /// A plugin's is `NAME@MARKETPLACE`.
    pub name: String,
    pub folder: RepoPathBuf,
    /// A plugin has none.
    text: Option<Digest>,
}

/// All that a source offers. A skill that is the whole repository and has no name goes by `own_name`.
pub fn items_of(offer: &Offer, own_name: &str) -> Result<Vec<Item>> {
    let mut items = plugins_of(offer)?;
    for (unit, found) in offer.units() {
        let (name, folder) = if unit.path().as_str() == SKILL_FILE {
            (
                stated_name(offer)?.unwrap_or(own_name.to_owned()),
                RepoPath::TOP,
            )
        } else if found.entries.contains_key(&unit.path().join(SKILL_FILE)) {
            (unit.slug().to_owned(), unit.path())
        } else {
            continue;
        };
        let (folder, text) = (folder.to_owned(), Some(found.digest));
        items.push(Item { name, folder, text });
    }
    Ok(items)
}

fn stated_name(offer: &Offer) -> Result<Option<String>> {
    let bytes = offer
        .files
        .read(RepoPath::new(SKILL_FILE), base::limits::FILE_BYTES)?;
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let is_fit = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let name = base::frontmatter::heading(&text).name;
    Ok(name.filter(|name| !name.is_empty() && name.chars().all(is_fit)))
}

/// The plugins of its marketplace that lie in the same repository.
fn plugins_of(offer: &Offer) -> Result<Vec<Item>> {
    let Some(entry) = offer.files.entry(MARKETPLACE)? else {
        return Ok(Vec::new());
    };
    let bytes = offer
        .files
        .small_file(MARKETPLACE, &entry, SMALL_FILE_BYTES)?;
    let listed = parse_settings(
        MARKETPLACE,
        &String::from_utf8_lossy(&bytes.unwrap_or_default()),
    );
    let plugins = local_plugins(&listed).filter_map(|(plugin, way)| {
        let name = format!("{}@{}", plugin["name"].as_str()?, listed["name"].as_str()?);
        let is_one_name = RepoPath::new(&name).is_plain() && !name.contains('/');
        let folder = resolved(RepoPath::TOP, &way).filter(|_| is_one_name)?;
        Some(Item {
            name,
            folder,
            text: None,
        })
    });
    Ok(plugins.collect())
}

impl Item {
    pub fn is_plugin(&self) -> bool {
        self.text.is_none()
    }

    /// The units here that it is to be. Each client keeps a plugin in a store of its own.
    pub fn places(&self, project: &Project, into: Option<&RepoPath>) -> Result<Places> {
        let mut units = Vec::new();
        if self.is_plugin() {
            let copies = project.installed().iter();
            let copies = copies
                .filter(|copy| matches!(&copy.origin, Origin::Plugin(_, id) if *id == self.name));
            units.extend(copies.map(|copy| copy.unit.clone()));
            units.push(Unit::Path(INSTALLED.join(&self.name)));
        } else {
            units.extend(self.copies(project, into)?);
        }
        let places = units.into_iter().map(|unit| (unit, self.stated_folder()));
        Ok(places.collect())
    }

    /// The skill of its name here, or else a new one. An installer may have made a copy for each client.
    fn copies(&self, project: &Project, into: Option<&RepoPath>) -> Result<Vec<Unit>> {
        let new = Unit::Path(into.unwrap_or(SKILLS_FOLDER).join(&self.name));
        let several = match project.skill_named(&self.name) {
            Ok(there) => return Ok(vec![there.unwrap_or(new)]),
            Err(_) if into.is_some() => return Ok(vec![new]),
            Err(several) => several,
        };
        let (mut locked, _) = locked_sources(project)?;
        locked.retain(|unit, _| unit.slug() == self.name);
        if locked.is_empty() {
            let help = vec!["name the folder that has the one you mean: --into FOLDER".to_owned()];
            let message = format!("here, {}", several.message);
            return Err(Error {
                message,
                help,
                ..several
            });
        }
        Ok(locked.into_keys().collect())
    }

    /// As the policy spells it.
    pub fn stated_folder(&self) -> RepoPathBuf {
        match self.folder.is_top() {
            true => RepoPathBuf::new("."),
            false => self.folder.clone(),
        }
    }
}

/// The item that a name or a path means. Of a skill and a plugin with one name, the plugin is meant
/// only if it is `enabled` here, or named with its marketplace.
pub fn named<'a>(items: &'a [Item], given: &str, enabled: &[String]) -> Result<&'a Item> {
    let name = given.trim_end_matches('/');
    let rank = |item: &Item| match item.name.split_once('@').filter(|_| item.is_plugin()) {
        Some(_) if item.name == name => Some(0),
        Some((short, _)) if short == name && enabled.contains(&item.name) => Some(1),
        Some((short, _)) => (short == name).then_some(3),
        None => (item.name == name || item.folder.as_str() == name).then_some(2),
    };
    let best = items.iter().filter_map(rank).min();
    let found = Vec::from_iter(
        items
            .iter()
            .filter(|item| best.is_some() && rank(item) == best),
    );
    let Some(first) = found.first() else {
        return Err(no_such(items, name));
    };
    if found.iter().any(|other| other.text != first.text) {
        let error = Error::input(format!(
            "it has {} called {name}",
            count(found.len(), "skill")
        ));
        let folders = found.iter().map(|item| item.folder.to_string());
        return Err(folders
            .fold(error, Error::note)
            .help("name one by its path there"));
    }
    Ok(first)
}

fn no_such(items: &[Item], name: &str) -> Error {
    const LISTED: usize = 20;
    let names = Vec::from_iter(items.iter().map(|item| item.name.as_str()));
    let error = Error::input(format!("it has no skill or plugin called {name}"));
    match text::nearest(name, names.iter().copied()) {
        Some(near) => error.help(format!("did you mean {near}?")),
        None => error.help(format!(
            "name one of: {}",
            names[..names.len().min(LISTED)].join(", ")
        )),
    }
}

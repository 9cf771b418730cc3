//! Installed text: what a client loads on a repository's word, and git does not hold.
//!
//! That is a unit which git ignores, or a folder outside the work tree. The gate is shown such a
//! folder as a unit in [`INSTALLED`], and judges it like any other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use base::error::Result;
use base::text::quote;
use format::clients::Client;
use format::{Content, FOLDER, INSTALLED, Paths, RepoPath, RepoPathBuf, Unit};
use git::Site;
use serde::{Deserialize, Serialize};
use system::disk;
use system::platform::spelled;

use crate::plugins::{self, Plugin};
use crate::{Finding, Project, Rule, sign_command};

/// The command with which a person signs their own skills.
pub const SIGN_OWN: &str = "skill-patch sign --user --commit";

/// The way to change a file in a submodule, or outside the repository.
pub const CHANGE_ELSEWHERE: &str = "the user changes it where it really is, and in a submodule commits that; \
    then the Owner runs: skill-patch sign --now --reason \"...\"";

/// One folder or file that lies outside the work tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Installed {
    pub unit: Unit,
    /// Where its files are.
    pub folder: PathBuf,
    pub origin: Origin,
}

/// Why a client loads it.
#[derive(Clone, Serialize, Deserialize)]
pub enum Origin {
    /// The shared settings enable the plugin with this id.
    Plugin(Client, String),
    /// This guarded link leads there.
    Link(RepoPathBuf),
    /// It is this skill of a submodule or a clone that has no policy of its own.
    Nested(RepoPathBuf),
    /// It is a person's own skill, by custom at this path in their home folder.
    Own(RepoPathBuf),
}

/// The unit of what a path leads to, where that is not this repository's.
pub(crate) fn unit_behind(path: &str) -> Unit {
    let name = path.replace(
        |letter: char| "/\\".contains(letter) || letter.is_control(),
        ":",
    );
    Unit::Path(INSTALLED.join(&name))
}

/// The gate's name for a file of a plugin that a repository enables, and that lies outside it.
pub fn name_in_plugin(root: &Path, real: &Path) -> Option<RepoPathBuf> {
    plugins::shared(root).into_iter().find_map(|plugin| {
        let inside = spelled(real.strip_prefix(&plugin.folder).ok()?);
        let top = Installed::of_plugin(plugin, root)?.unit.path().to_owned();
        Some(
            inside
                .split_terminator('/')
                .fold(top, |path, name| path.join(name)),
        )
    })
}

impl Installed {
    /// `None` for a plugin that lies in this repository, or in another checkout of it. Those have
    /// their own units.
    pub(crate) fn of_plugin(plugin: Plugin, root: &Path) -> Option<Self> {
        let Plugin { client, id, folder } = plugin;
        if Site::of(&folder).is_some_and(|site| has_same_root(&site.root, root)) {
            return None;
        }
        let unit = match client {
            Client::Claude => unit_behind(&id),
            _ => unit_behind(&format!("{id}-{client:?}").to_lowercase()),
        };
        let origin = Origin::Plugin(client, id);
        Some(Self {
            unit,
            folder,
            origin,
        })
    }

    /// The path at which a client finds it in the repository.
    pub fn place(&self) -> Option<&RepoPath> {
        match &self.origin {
            Origin::Plugin(..) => None,
            Origin::Link(place) | Origin::Nested(place) | Origin::Own(place) => Some(place),
        }
    }

    /// Where one of its unit's files really is.
    pub fn file(&self, path: &RepoPath) -> PathBuf {
        match path.get(self.unit.path().len() + 1..) {
            Some(inside) => self.folder.join(inside),
            None => self.folder.clone(),
        }
    }

    /// Says where the unit of a finding really is. No command of git's can mend it.
    pub(crate) fn explain(&self, finding: &mut Finding) {
        let subject = match &self.origin {
            Origin::Plugin(_, id) => format!("the plugin {id}"),
            Origin::Link(link) => format!("what {link} leads to"),
            Origin::Nested(skill) => skill.to_string(),
            Origin::Own(skill) => format!("the own skill {}", skill.file_name()),
        };
        let folder = self.folder.display();
        finding.notes.push(format!("it is installed in {folder}"));
        finding.paths.extend(self.place().map(RepoPath::to_owned));
        if finding.rule == Rule::Unsigned {
            finding.message = format!("{subject} is not as the Owner signed it");
            let sign = match self.origin {
                Origin::Own(_) => SIGN_OWN.to_owned(),
                _ => sign_command(&self.unit),
            };
            finding.help.insert(
                0,
                format!("the Owner reads what is new, and signs it: {sign}"),
            );
        }
        if let Origin::Plugin(client, id) = &self.origin
            && matches!(finding.rule, Rule::Mismatch | Rule::Revoked)
        {
            finding.help.push(fetching_again(*client, id));
        }
        if let Origin::Plugin(Client::Claude, id) = &self.origin {
            let off = format!("claude plugin disable --scope local {}", quote(id));
            finding
                .help
                .push(format!("or go on without it, in a new session: {off}"));
        }
    }
}

/// An update leaves an edited copy as it is, and brings back one that is gone.
fn fetching_again(client: Client, id: &str) -> String {
    let lead = "if that copy is old or edited, delete its folder by hand";
    match (client, id.rsplit_once('@')) {
        (Client::Claude, Some((_, market))) => {
            let (market, id) = (quote(market), quote(id));
            let refresh = format!("claude plugin marketplace update {market}");
            format!("{lead}, and then run: {refresh} && claude plugin update {id}")
        }
        _ => format!("{lead}, and install the plugin again in {}", client.name()),
    }
}

/// Whether a unit with these files is installed text: git ignores them all, and none is a secret.
/// A proposal keeps the hash of each, from which a weak secret can be guessed.
pub fn is_installed_text<'a>(
    mut files: impl Iterator<Item = &'a RepoPathBuf>,
    ignored: &Paths,
) -> bool {
    files.all(|path| ignored.contains(path) && !base::text::is_dotenv(path))
}

/// A record's name ends in the start of its id, so the names tell.
fn has_same_root(one: &Path, other: &Path) -> bool {
    let [own, theirs] = [one, other].map(|top| {
        let names = disk::names_in(&top.join(FOLDER));
        names.into_iter().find(|name| name.starts_with("SP-000"))
    });
    one == other || (own.is_some() && own == theirs)
}

impl Project {
    /// The folders outside the work tree that are judged with it.
    pub fn installed(&self) -> &[Installed] {
        &self.survey.installed
    }

    pub fn installed_as(&self, unit: &Unit) -> Option<&Installed> {
        self.installed()
            .iter()
            .find(|installed| installed.unit == *unit)
    }

    /// The path under which the gate sees what a client finds at a place.
    pub fn signed_as(&self, path: &RepoPath) -> RepoPathBuf {
        let inside = self.installed().iter().find_map(|installed| {
            let place = installed.place().filter(|place| path.is_within(place))?;
            Some(format!("{}{}", installed.unit.path(), &path[place.len()..]))
        });
        inside.map_or_else(|| path.to_owned(), RepoPathBuf::new)
    }

    /// The units among some texts of which git would hold no file.
    pub fn installed_among(&self, texts: &BTreeMap<Unit, Content>) -> Result<BTreeSet<Unit>> {
        let units = texts.iter().filter(|(unit, _)| **unit != Unit::Policy);
        let paths = units.clone().flat_map(|(_, text)| text.files.keys());
        let paths = paths
            .filter(|path| path.is_plain())
            .map(RepoPathBuf::as_path);
        let ignored = self.repo.ignored(&Vec::from_iter(paths))?;
        let installed = units.filter(|(unit, text)| {
            unit.path().is_within(INSTALLED)
                || (!text.is_empty() && is_installed_text(text.files.keys(), &ignored))
        });
        Ok(installed.map(|(unit, _)| unit.clone()).collect())
    }
}

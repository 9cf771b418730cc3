//! A source: another repository, whose signers may approve some units here.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::clients::{Kind, project_of};
use crate::named::marked_by;
use crate::{INSTALLED, ProposalName, RepoPath, RepoPathBuf, SKILL_FILE, SOURCES};
use crate::{StatementId, Time, Unit};

/// `[sources.NAME]` in the policy's settings.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub url: String,
    /// With none, it is the branch that the source calls its default.
    pub branch: Option<String>,
    /// A policy of the source's, from which all that counts there must descend.
    pub policy: StatementId,
    /// How long its new text waits here. With none, it is the policy's `soak_days`.
    pub soak_days: Option<u16>,
    /// Its bans count for every unit here, and not only for its own.
    #[serde(default)]
    pub bans_everywhere: bool,
    /// Each unit that may come from it, with its folder there. The top is `.`.
    #[serde(default)]
    pub units: BTreeMap<Unit, RepoPathBuf>,
}

/// A unit here, and the folder of a source that it is a copy of.
///
/// A skill is one unit there too. A plugin, or a skill at the top of its repository, is many. Those
/// units of the source's are this one's **pieces**.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Followed<'a> {
    pub unit: &'a Unit,
    pub folder: &'a RepoPath,
}

/// What a follower notes on a source's record, for one unit. Nobody signs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrival {
    /// When the text arrived. A text that need not wait has no date.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Time>,
    /// The mark: it has been made live here.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub live: bool,
}

/// By the source's name for each unit.
pub type Arrivals = BTreeMap<Unit, Arrival>;

impl Source {
    /// The folder that holds what a source has brought.
    pub fn folder(name: &str) -> RepoPathBuf {
        SOURCES.join(name)
    }

    /// For the path of a record that a source has brought: that source, and the record's name.
    pub fn of_record(path: &RepoPath) -> Option<(&str, ProposalName)> {
        let folder = path.parent();
        if folder.parent() != SOURCES || !path.ends_with(ProposalName::RECORD) {
            return None;
        }
        Some((folder.file_name(), ProposalName::of_file(path.file_name())?))
    }

    pub fn followed(&self) -> impl Iterator<Item = Followed<'_>> {
        self.units
            .iter()
            .map(|(unit, folder)| Followed::new(unit, folder))
    }

    /// Why a source of this name cannot be used, if it cannot.
    pub(crate) fn flaw(&self, name: &str) -> Option<String> {
        let is_fit = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_');
        if name.is_empty() || !name.bytes().all(is_fit) {
            return Some("has a name that is not of small letters, digits and dashes".to_owned());
        }
        let odd = self.followed().find(|Followed { unit, folder }| {
            **unit == Unit::Policy
                || !unit.path().is_plain()
                || !(folder.is_top() || folder.is_plain())
        });
        odd.map(|odd| format!("gives \"{}\" a path that is not plain", odd.unit))
    }
}

impl<'a> Followed<'a> {
    pub fn new(unit: &'a Unit, folder: &'a RepoPath) -> Self {
        let folder = if folder.as_str() == "." {
            RepoPath::TOP
        } else {
            folder
        };
        Self { unit, folder }
    }

    /// Whether a client keeps its files, and not this repository.
    pub fn is_plugin(self) -> bool {
        self.unit.path().is_within(INSTALLED)
    }

    /// Whether a unit of the source's is one of its pieces.
    pub fn has_piece(self, piece: &Unit) -> bool {
        let Unit::Path(path) = piece else {
            return false;
        };
        if !self.folder.is_top() {
            return path.is_within(self.folder);
        }
        if self.is_plugin() {
            return !path.is_within(INSTALLED);
        }
        let parts = marked_by(RepoPath::new(SKILL_FILE), false);
        parts.iter().any(|part| part.covers(path)) || is_plain_file(path)
    }

    /// Where a path of the source's lies here.
    pub fn here(self, path: &RepoPath) -> RepoPathBuf {
        moved(path, self.folder, self.unit.path())
    }

    /// Where a path of this unit's lies in the source.
    pub fn there(self, path: &RepoPath) -> RepoPathBuf {
        moved(path, self.unit.path(), self.folder)
    }
}

/// A skill that is a whole repository also has the files that it links to. The rest of what is
/// guarded there is for the publisher's own agents, or is another skill, whose name has no dot.
fn is_plain_file(path: &RepoPath) -> bool {
    let kinds: [Kind; 4] = [
        |places| places.instructions,
        |places| places.settings,
        |places| places.manifests,
        |places| places.personal,
    ];
    path.file_name().contains('.')
        && !path.split('/').any(|name| name.starts_with('.'))
        && kinds.iter().all(|kind| project_of(path, *kind).is_none())
}

fn moved(path: &RepoPath, from: &RepoPath, to: &RepoPath) -> RepoPathBuf {
    let inside = path.strip_prefix(from.as_str()).unwrap_or(path);
    match inside.trim_start_matches('/') {
        "" => to.to_owned(),
        inside => to.join(inside),
    }
}

//! Which paths are guarded, and which unit each belongs to.

use base::error::Result;
use base::text::is_markdown;
use format::clients::{Kind, project_of, project_on_the_way};
use format::named::is_skill_file;
use format::{
    Content, INSTALLED, Mode, Paths, Patterns, ProposalName, RepoPath, RepoPathBuf, SKILL_FILE,
    Settings, SkillFolders, Source, Unit,
};
use serde::{Deserialize, Serialize};

use crate::{Entries, Links, Reach, Snapshot};

/// The kinds of the clients' places that are guarded, beside their folders of skills.
const GUARDED: [Kind; 5] = [
    |places| places.texts,
    |places| places.instructions,
    |places| places.settings,
    |places| places.scripts,
    |places| places.manifests,
];

/// What a path is under the policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Policy,
    /// A proposal, its signature or its record, or a record that a source has brought.
    Evidence(ProposalName),
    /// A file of a skill, or another guarded file.
    Protected,
    /// A file among guarded ones that the policy's `ignore` matches. It is guarded once git tracks it.
    Litter,
    /// A person's own file, or one that a build makes. It too is guarded once git tracks it.
    Personal,
    /// Not guarded, but hidden text may not be added to it.
    Scanned,
    Free,
}

impl Class {
    pub fn is_guarded(&self) -> bool {
        matches!(self, Self::Policy | Self::Evidence(_) | Self::Protected)
    }

    /// Whether a commit that changes such a file must be judged.
    pub fn is_judged(&self) -> bool {
        !matches!(self, Self::Scanned | Self::Free)
    }

    pub fn needs_approval_if_tracked(&self) -> bool {
        self.is_judged() && !matches!(self, Self::Evidence(_))
    }
}

/// The start of `path` up to its first `.claude/skills`, in any letter case. This serves where no
/// policy is at hand; [`Layout::skill_folders`] knows the other folders too.
pub fn skills_root(path: &RepoPath) -> Option<&RepoPath> {
    let mut end = 0;
    let mut after_claude = false;
    for name in path.split('/') {
        end += name.len() + 1;
        if after_claude && unicase::eq(name, "skills") {
            return Some(RepoPath::new(&path[..end - 1]));
        }
        after_claude = name.eq_ignore_ascii_case(".claude");
    }
    None
}

/// What the clients' places, the policy's patterns and the guarded files make of each path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// It guards the places of every known client. Formats 1 and 2 did not.
    knows_clients: bool,
    pub skill_folders: SkillFolders,
    pub protect: Patterns,
    pub leave_out: Patterns,
    ignore: Patterns,
    pub scan: Patterns,
    pub links: Links,
    pub reach: Reach,
}

impl Default for Layout {
    fn default() -> Self {
        Self::new(&Settings::default())
    }
}

impl Layout {
    /// What a policy guards before any file is read. [`Self::of`] widens that.
    pub fn new(settings: &Settings) -> Self {
        Self {
            knows_clients: true,
            skill_folders: settings.skill_folders.clone().and_known(),
            ..Self::of_lists(settings)
        }
    }

    pub(crate) fn of_lists(settings: &Settings) -> Self {
        Self {
            knows_clients: false,
            skill_folders: settings.skill_folders.clone(),
            protect: settings.protect.clone(),
            leave_out: settings.leave_out.clone(),
            ignore: settings.ignore.clone(),
            scan: settings.scan.clone(),
            links: Links::default(),
            reach: Reach::default(),
        }
    }

    pub fn classify(&self, path: &RepoPath, mode: Mode) -> Class {
        if Unit::Policy.contains(path) {
            return Class::Policy;
        }
        let brought = || Source::of_record(path).map(|(_, name)| name);
        if let Some(name) = ProposalName::of_path(path).or_else(brought) {
            return Class::Evidence(name);
        }
        let is_left_out = self.leave_out.matches(path);
        if is_respelled(path) || (!is_left_out && self.protects(path, mode)) {
            return if self.is_litter(path, mode) {
                Class::Litter
            } else {
                Class::Protected
            };
        }
        if !is_left_out && self.is_personal(path) {
            return Class::Personal;
        }
        if self.scan.matches(path) {
            return Class::Scanned;
        }
        Class::Free
    }

    /// Whether a change at this path must be judged, whatever kind of file is there.
    pub fn judges(&self, path: &RepoPath) -> bool {
        self.classify(path, Mode::Link).is_judged()
    }

    pub fn judges_any(&self, paths: &Paths) -> bool {
        paths.iter().any(|path| self.judges(path))
    }

    /// Whether a file must be one that was approved.
    pub fn needs_approval(&self, path: &RepoPath, mode: Mode) -> bool {
        matches!(self.classify(path, mode), Class::Policy | Class::Protected)
    }

    fn protects(&self, path: &RepoPath, mode: Mode) -> bool {
        self.root_of(path).is_some()
            || self.protect.matches(path)
            || self.reach.holds(path)
            || (self.knows_clients && is_read_by_a_client(path))
            || (!mode.is_regular() && self.could_redirect(path))
    }

    /// Whether a link or a submodule at a path could put other files in a guarded place.
    fn could_redirect(&self, path: &RepoPath) -> bool {
        let leads_to_a_place = |kind: &Kind| project_on_the_way(path, *kind).is_some();
        self.skill_folders.leads_through(path)
            || self.links.is_on_the_way(path)
            || self.protect.leads_through(path)
            || self.reach.leads_through(path)
            || (self.knows_clients && GUARDED.iter().any(leads_to_a_place))
    }

    fn is_personal(&self, path: &RepoPath) -> bool {
        self.reach.is_built(path)
            || (self.knows_clients && project_of(path, |places| places.personal).is_some())
    }

    /// A client reads Markdown in a folder of any name, and follows a link of any name.
    fn is_litter(&self, path: &RepoPath, mode: Mode) -> bool {
        mode.is_regular()
            && self.ignore.matches(path)
            && !is_markdown(path)
            && !self.links.is_target(path)
            && !self.reach.names_file(path)
    }

    /// The folder of skills, or the link target, that a path lies in.
    fn root_of<'a>(&self, path: &'a RepoPath) -> Option<&'a RepoPath> {
        self.skill_folders
            .root_of(path)
            .or_else(|| self.links.target_above(path))
    }

    /// Whether a folder is in a folder of skills, or in one that a link makes part of one.
    pub fn can_hold_skill(&self, folder: &RepoPath) -> bool {
        let is_reached_from = |start: &RepoPath| {
            let reached = self.links.reach(start);
            reached.iter().any(|target| folder.is_within(target))
        };
        let folders = &self.skill_folders;
        let leads_there = |link: &RepoPathBuf| match folders.root_of(link) {
            Some(_) => is_reached_from(link),
            None => folders
                .ways_on(link)
                .any(|rest| is_reached_from(&link.join(rest))),
        };
        folders.root_of(folder).is_some() || self.links.targets.keys().any(leads_there)
    }

    /// The unit of a guarded path: the outermost folder that is one, or else the file by itself.
    pub fn unit_by(&self, path: &RepoPath, is_unit: &dyn Fn(&RepoPath) -> bool) -> Unit {
        if Unit::Policy.contains(path) {
            return Unit::Policy;
        }
        let installed = path.prefixes().find(|folder| folder.parent() == INSTALLED);
        let outermost =
            installed.or_else(|| self.possible_units(path).find(|folder| is_unit(folder)));
        Unit::Path(outermost.unwrap_or(path).to_owned())
    }

    /// The same, where a folder is a unit if it has a SKILL.md in any of these snapshots.
    pub fn unit_of(&self, path: &RepoPath, snapshots: &[&dyn Snapshot]) -> Result<Unit> {
        let mut skills = Vec::new();
        for folder in self.possible_units(path) {
            for snapshot in snapshots {
                skills.extend(snapshot.has(&folder.join(SKILL_FILE))?.then_some(folder));
            }
        }
        Ok(self.unit_by(path, &|folder| skills.contains(&folder)))
    }

    /// A folder of skills is not a skill itself, but a link's target or a named folder may be one.
    fn possible_units<'a>(&self, path: &'a RepoPath) -> impl Iterator<Item = &'a RepoPath> {
        let is_in_skills = self.skill_folders.root_of(path).is_some();
        let below_root = self
            .root_of(path)
            .map(|root| root.len() + usize::from(is_in_skills));
        let named = self.reach.folder_above(path).map(|folder| folder.len());
        let shortest = below_root
            .into_iter()
            .chain(named)
            .fold(usize::MAX, usize::min);
        path.prefixes()
            .filter(move |folder| folder.len() >= shortest)
    }

    /// Whether a file counts in a unit's digest, tracked or not.
    pub fn belongs(&self, unit: &Unit, path: &RepoPath, mode: Mode) -> bool {
        unit.contains(path)
            && self.needs_approval(path, mode)
            && (*unit == Unit::Policy) == Unit::Policy.contains(path)
    }

    /// The files that count in a unit's digest.
    pub fn entries(&self, unit: &Unit, snapshot: &dyn Snapshot) -> Result<Entries> {
        let mut entries = Entries::new();
        for root in unit.roots() {
            for (path, entry) in snapshot.list(root)? {
                let class = self.classify(&path, entry.mode);
                let counts_if_tracked = matches!(class, Class::Litter | Class::Personal);
                if self.belongs(unit, &path, entry.mode)
                    || (counts_if_tracked && unit.contains(&path) && snapshot.is_tracked(&path)?)
                {
                    entries.insert(path, entry);
                }
            }
        }
        Ok(entries)
    }

    pub fn content(&self, unit: &Unit, snapshot: &dyn Snapshot) -> Result<Content> {
        snapshot.content(&self.entries(unit, snapshot)?)
    }
}

fn is_read_by_a_client(path: &RepoPath) -> bool {
    is_skill_file(path)
        || path.parent().is_within(INSTALLED)
        || GUARDED.iter().any(|kind| project_of(path, *kind).is_some())
}

/// Where case is ignored, such a path is the policy or a proposal under another spelling.
fn is_respelled(path: &RepoPath) -> bool {
    let start = path.get(..".claude/".len()).unwrap_or_default();
    if !start.eq_ignore_ascii_case(".claude/") {
        return false;
    }
    let folded = path.folded();
    let as_proposal = RepoPathBuf::new(folded.replacen("/sp-", "/SP-", 1));
    Unit::Policy.contains(&folded) || ProposalName::of_path(&as_proposal).is_some()
}

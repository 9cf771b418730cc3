//! Which paths are guarded, and which unit each belongs to.

use base::error::Result;
use base::text::is_markdown;
use format::{
    Content, Mode, Paths, Patterns, ProposalName, RepoPath, RepoPathBuf, SKILL_FILE, Settings,
    SkillFolders, Unit,
};
use serde::{Deserialize, Serialize};

use crate::{Entries, Links, Pointer, Pointers, Snapshot};

/// What a path is under the policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Policy,
    /// A proposal, its signature or its record.
    Evidence(ProposalName),
    /// A file of a skill, or another guarded file.
    Protected,
    /// A file among guarded ones that the policy's `ignore` matches. It is guarded once git tracks it.
    Litter,
    /// Not guarded, but hidden text may not be added to it.
    Scanned,
    Free,
}

impl Class {
    pub fn is_guarded(&self) -> bool {
        !matches!(self, Self::Litter | Self::Scanned | Self::Free)
    }

    /// Whether a commit that changes such a file must be judged.
    pub fn is_judged(&self) -> bool {
        !matches!(self, Self::Scanned | Self::Free)
    }

    pub fn needs_approval_if_tracked(&self) -> bool {
        matches!(self, Self::Policy | Self::Protected | Self::Litter)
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

/// What the policy's patterns and the guarded links make of each path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub skill_folders: SkillFolders,
    pub protect: Patterns,
    ignore: Patterns,
    pub scan: Patterns,
    pub links: Links,
}

impl Default for Layout {
    fn default() -> Self {
        Self::new(&Settings::default(), &Pointers::new())
    }
}

impl Layout {
    /// Every link that it follows is a guarded file itself, so no unsigned link can make it guard less.
    pub fn of(settings: &Settings, files: &dyn Snapshot) -> Result<Self> {
        Ok(Self::new(settings, &Pointer::all_in(files)?))
    }

    /// Follows the protected links among `pointers`, until they protect no further link.
    pub fn new(settings: &Settings, pointers: &Pointers) -> Self {
        let mut layout = Self {
            skill_folders: settings.skill_folders.clone(),
            protect: settings.protect.clone(),
            ignore: settings.ignore.clone(),
            scan: settings.scan.clone(),
            links: Links::default(),
        };
        loop {
            let known = layout.links.targets.len();
            for (path, pointer) in pointers {
                let is_new = !layout.links.targets.contains_key(path);
                let is_link = matches!(pointer, Pointer::Link(_));
                if is_new && is_link && layout.classify(path, Mode::Link) == Class::Protected {
                    layout.links.follow(path, pointers);
                }
            }
            if layout.links.targets.len() == known {
                return layout;
            }
        }
    }

    pub fn classify(&self, path: &RepoPath, mode: Mode) -> Class {
        if Unit::Policy.contains(path) {
            return Class::Policy;
        }
        if let Some(name) = ProposalName::of_path(path) {
            return Class::Evidence(name);
        }
        if self.protects(path, mode) {
            return if self.is_litter(path, mode) {
                Class::Litter
            } else {
                Class::Protected
            };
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
        let could_redirect = || {
            self.skill_folders.leads_through(path)
                || self.links.is_on_the_way(path)
                || self.protect.leads_through(path)
        };
        self.root_of(path).is_some()
            || self.protect.matches(path)
            || is_respelled(path)
            || (!mode.is_regular() && could_redirect())
    }

    /// A client reads Markdown in a folder of any name, and follows a link of any name.
    fn is_litter(&self, path: &RepoPath, mode: Mode) -> bool {
        mode.is_regular()
            && self.ignore.matches(path)
            && !is_markdown(path)
            && !self.links.is_target(path)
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
        let outermost = self.possible_units(path).find(|folder| is_unit(folder));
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

    /// A folder of skills is not a skill itself, but a link's target may be one.
    fn possible_units<'a>(&self, path: &'a RepoPath) -> impl Iterator<Item = &'a RepoPath> {
        let is_in_skills = self.skill_folders.root_of(path).is_some();
        let shortest = self
            .root_of(path)
            .map_or(usize::MAX, |root| root.len() + usize::from(is_in_skills));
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
                let is_litter =
                    unit.contains(&path) && self.classify(&path, entry.mode) == Class::Litter;
                if self.belongs(unit, &path, entry.mode)
                    || (is_litter && snapshot.is_tracked(&path)?)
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

//! Taking units as they stand: all of them for a root, or those that newly come under guard.

use base::error::{Error, Result};
use base::text::count;
use checkout::{Project, is_installed_text};
use format::{Content, Mode, Policy, RepoPathBuf, Settings, Unit};
use gate::{Found, Layout, Overlay, Snapshot, Units};
use system::terminal;

use crate::draft::{Root, Texts};
use crate::ground::Ground;

impl Root {
    /// The policy's files, and all that they guard, as the work tree has them.
    pub fn as_it_stands(project: &Project) -> Result<Self> {
        let policy = Layout::default().content(&Unit::Policy, &project.live()?)?;
        let layout = Layout::of(&Policy::parse(&policy)?.settings, &project.live()?)?;
        let files = project.live_under(&layout)?;
        let mut units = gate::units_in(&files, &layout, None)?;
        units.remove(&Unit::Policy);
        let mut texts = as_they_stand(project, &files, units)?;
        texts.retain(|_, text| !text.is_empty());
        Ok(Self {
            policy,
            texts,
            rationale: "The first policy, and all that it guards as that stands.".to_owned(),
            ..Self::default()
        })
    }
}

/// The units that some settings and new texts would bring under guard.
pub fn newly_guarded(ground: &Ground, settings: &Settings, texts: &Texts) -> Result<Texts> {
    let found = ground.all_found(texts.keys())?;
    let new = Content::union(texts.values());
    let layout = Layout::of(settings, &Overlay::changed(&ground.files, &found, &new))?;
    let files = Overlay::changed(ground.project.live_under(&layout)?, &found, &new);
    let mut units = gate::units_in(&files, &layout, Some(ground.trust()?))?;
    units.retain(|unit, found| !texts.contains_key(unit) && is_newly_guarded(ground, unit, found));
    // A submodule that has edits is listed file by file, and those are not new.
    let mut approved = ground.project.submodules()?;
    approved.retain(|top| {
        top.prefixes()
            .any(|unit| !ground.heads(&Unit::Path(unit.to_owned())).is_empty())
    });
    units.retain(|unit, _| !approved.iter().any(|top| unit.path().is_within(top)));
    as_they_stand(ground.project, &files, units)
}

/// A unit may also gain files, where a new policy takes fewer of them for litter.
fn is_newly_guarded(ground: &Ground, unit: &Unit, found: &Found) -> bool {
    let old = ground.verdict.units.get(unit);
    old.is_none_or(|old| old.digest != found.digest && ground.flaw(unit).is_none())
}

/// The texts of some units, without the files that git ignores and no clone would get. A unit that
/// git ignores whole is installed text, and stays whole.
fn as_they_stand(project: &Project, files: &dyn Snapshot, units: Units) -> Result<Texts> {
    let paths = units.values().flat_map(|found| found.entries.keys());
    let mut paths = Vec::from_iter(paths.map(RepoPathBuf::as_path));
    paths.retain(|path| path.is_plain());
    let mut ignored = project.repo.ignored(&paths)?;
    for found in units.values() {
        if is_installed_text(found.entries.keys(), &ignored) {
            found
                .entries
                .keys()
                .for_each(|path| _ = ignored.remove(path));
        }
    }
    if let Some(first) = ignored.first() {
        let files = count(ignored.len(), "protected file");
        let message = format!("{files} that git ignores, such as {first}, will not be signed");
        let help = "move it away or stop ignoring it, then run this again";
        terminal::warn(&Error::input(message).help(help));
    }
    let mut texts = Texts::new();
    for (unit, mut found) in units {
        found.entries.retain(|path, _| !ignored.contains(path));
        let text = files.content(&found.entries)?;
        project.require_no_link_back(&text)?;
        if text.files.keys().any(|path| !path.is_plain()) {
            require_shareable(project, &unit, &text)?;
        }
        texts.insert(unit, text);
    }
    Ok(texts)
}

/// Refuses a text that another clone could not get as it is here.
pub fn require_shareable(project: &Project, unit: &Unit, text: &Content) -> Result<()> {
    project.live()?.require_whole(unit)?;
    project.require_no_link_back(text)?;
    let mut files = text.files.iter();
    if files.any(|(path, file)| !path.is_plain() || file.mode == Mode::Submodule) {
        project.require_adoptable(unit, text)?;
    }
    text.files.keys().try_for_each(|path| path.require_plain())
}

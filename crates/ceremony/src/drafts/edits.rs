//! The Owner's edits as a draft: each unit of the work tree that is not as approved, committed or not.

use std::collections::BTreeSet;

use base::error::{Error, Mistake, Result};
use checkout::{Installed, Project};
use format::named::{Named, could_pull_in_more, marked_by, named_in};
use format::{Content, File, Mode, Paths, Policy, RepoPath, RepoPathBuf, Unit};
use gate::{Layout, Overlay, Snapshot};
use ledger::Flaw;
use owner::proposals::in_place::require_nothing_else_staged;
use system::{real_path, terminal};

use crate::draft::{Draft, Source, Texts};
use crate::ground::Ground;
use crate::standing::require_shareable;

impl Draft {
    /// The edits at some places, or all of them. The policy is taken only if it is named.
    pub fn of_edits(project: &Project, named: &[String], is_at_once: bool) -> Result<Self> {
        let mut changed = project.changed()?;
        changed.retain(|path| project.layout().needs_approval(path, Mode::Link));
        let mut clones = project.clones_among(&changed)?;
        let ground = Ground::mended(project, &clones)?;
        let mut texts = Texts::new();
        for unit in chosen(&ground, named, &clones)? {
            texts.insert(unit.clone(), ground.found(&unit)?);
        }
        add_freed_edits(&ground, &mut texts)?;
        let installed = project.installed_among(&texts)?;
        let installed = Texts::from_iter(texts.extract_if(.., |unit, _| installed.contains(unit)));
        let mut texts = without_ignored(&ground, texts)?;
        if is_at_once || !named.is_empty() || texts.is_empty() {
            texts.extend(installed);
        } else {
            installed.keys().for_each(warn_of_installed);
        }
        let texts = without_banned(&ground, texts)?;
        if texts.is_empty() && ground.mends.is_empty() {
            return Err(Error::refused("there is nothing to sign")
                .help("edit a guarded file first; to see what else waits: skill-patch review"));
        }
        for (unit, text) in &texts {
            require_fit(&ground, unit, text)?;
        }
        clones.retain(|clone| texts.keys().any(|unit| unit.path().overlaps(clone)));
        Ok(Self {
            texts,
            clones,
            source: Source::Edits,
            ..Self::default()
        })
    }
}

/// No diff holds such a text, so it cannot wait in shadow with the other edits.
fn warn_of_installed(unit: &Unit) {
    let warning = Error::input(format!("{unit} is left out, since git does not hold it"));
    terminal::warn(&warning.help(format!(
        "sign it by itself: {}",
        checkout::sign_command(unit)
    )));
}

/// The units that some names stand for, and that are not as approved.
fn chosen(ground: &Ground, named: &[String], clones: &Paths) -> Result<Vec<Unit>> {
    let places = named.iter().map(|name| place_named(ground, name));
    let places: Paths = places.collect::<Result<_>>()?;
    let (of_policy, places): (Paths, Paths) =
        places.into_iter().partition(|path| is_of_policy(path));
    let has_policy = !of_policy.is_empty();
    if !has_policy {
        ground.require_one_policy()?;
    }
    let mut units = Vec::from_iter(ground.flaws().map(|(unit, _)| unit.clone()));
    units.retain(|unit| *unit != Unit::Policy);
    if !named.is_empty() {
        let mut places = widened(ground, &places, &units, clones);
        add_pulled_in(ground, &mut places, &units)?;
        units.retain(|unit| {
            places
                .iter()
                .any(|place| place.is_top() || place.overlaps(unit.path()))
        });
    }
    let is_disputed = ground.heads(&Unit::Policy).len() > 1;
    if is_disputed {
        // Every head is of another policy then. The new policy states each unit anew.
        units.retain(|unit| ground.flaw(unit) == Some(&Flaw::Unsigned));
    }
    if is_disputed || ground.flaw(&Unit::Policy).is_some() {
        if has_policy {
            units.push(Unit::Policy);
        } else {
            let help = "it is signed only when it is named: skill-patch sign policy";
            terminal::warn(&Error::input("the policy has changed too, and is left out").help(help));
        }
    }
    Ok(units)
}

fn is_of_policy(place: &RepoPath) -> bool {
    let roots = Unit::Policy.roots();
    roots.iter().any(|root| place.is_within(root))
}

/// Some places, and all that must be signed together with them.
fn widened(ground: &Ground, named: &Paths, unapproved: &[Unit], clones: &Paths) -> Paths {
    let links = &ground.verdict.layout.links;
    let mut places = named.clone();
    places.extend(named.iter().flat_map(|place| links.reach(place)));
    // A skill goes by the name of a link that leads to it, so that link is meant too.
    for (link, target) in &links.targets {
        let is_own_unit = unapproved.iter().any(|unit| unit.path() == link.as_path());
        if is_own_unit && target.iter().any(|target| holds_one_of(target, &places)) {
            places.insert(link.clone());
        }
    }
    // A clone stops being one all at once, and a new outer unit ends all the units inside it.
    let wholes = clones.iter().map(RepoPathBuf::as_path);
    for whole in wholes.chain(unapproved.iter().map(Unit::path)) {
        if holds_one_of(whole, &places) {
            places.insert(whole.to_owned());
        }
    }
    places
}

/// Adds the units that were never approved, and that the files at some places pull in.
fn add_pulled_in(ground: &Ground, places: &mut Paths, unapproved: &[Unit]) -> Result<()> {
    let mut pending = Vec::from_iter(unapproved);
    let mut named = BTreeSet::new();
    loop {
        let is_meant = |unit: &mut &Unit| {
            let installed = ground.project.installed_as(unit).and_then(Installed::place);
            let path = installed.unwrap_or(unit.path());
            places.iter().any(|place| place.overlaps(path))
                || (ground.heads(unit).is_empty()
                    && named.iter().any(|one: &Named| one.covers(path)))
        };
        let meant = Vec::from_iter(pending.extract_if(.., is_meant));
        if meant.is_empty() {
            return Ok(());
        }
        for unit in meant {
            places.insert(unit.path().to_owned());
            for (path, file) in ground.found(unit)?.files {
                named.extend(marked_by(&path, !file.mode.is_regular()));
                named.extend(
                    file.text()
                        .iter()
                        .flat_map(|text| named_in(&path, text.as_bytes())),
                );
            }
        }
    }
}

fn holds_one_of(folder: &RepoPath, places: &Paths) -> bool {
    places.iter().any(|place| place.is_within(folder))
}

/// Where a slug, a path or the word `policy` points.
fn place_named(ground: &Ground, name: &str) -> Result<RepoPathBuf> {
    let project = ground.project;
    if name == "policy" {
        return Ok(Policy::SIGNERS.to_owned());
    }
    if real_path(name.as_ref()) == project.site.root {
        return Ok(RepoPath::TOP.to_owned());
    }
    let is_slug = !name.trim_end_matches('/').contains('/');
    if is_slug && let Some(unit) = project.skill_named(name)? {
        return Ok(unit.path().to_owned());
    }
    let path = project.spelling(name)?;
    let mut units = ground.verdict.units.keys();
    let is_known = project.site.root.join(&path).symlink_metadata().is_ok()
        || units.any(|unit| *unit != Unit::Policy && unit.path().overlaps(&path));
    if !is_known {
        let plugin = project.plugin_named(name);
        let plugin = plugin.map_err(|error| error.with_kind(Mistake::Malformed))?;
        return Ok(plugin.path().to_owned());
    }
    Ok(path)
}

/// Removing a link, an import or a manifest frees what it pulled in, but only once the removal is
/// live. So an edit of that belongs to the same change.
fn add_freed_edits(ground: &Ground, texts: &mut Texts) -> Result<()> {
    let mut approved = Vec::new();
    for unit in texts.keys().filter(|unit| **unit != Unit::Policy) {
        approved.extend(ground.approved(unit)?);
    }
    let approved = Content::union(&approved);
    let Some(policy) = ground
        .verdict
        .policy()
        .filter(|_| could_pull_in_more(&approved))
    else {
        return Ok(());
    };
    let files = Overlay::changed(&ground.files, &Content::default(), &approved);
    let layout = Layout::of(&policy.settings, &files)?;
    let known = texts.len();
    for (unit, found) in gate::units_in(&files, &layout, Some(ground.trust()?))? {
        let mut heads = ground.heads(&unit).into_iter();
        let is_edited = heads.any(|head| ground.digest(head, &unit) != Some(found.digest));
        if is_edited && !ground.verdict.units.contains_key(&unit) && !texts.contains_key(&unit) {
            texts.insert(unit, files.content(&found.entries)?);
        }
    }
    match texts.len() > known {
        true => add_freed_edits(ground, texts),
        false => Ok(()),
    }
}

/// What git ignores never enters a proposal. A unit in which nothing else is new is passed over.
fn without_ignored(ground: &Ground, texts: Texts) -> Result<Texts> {
    let project = ground.project;
    let skills = texts.iter().filter(|(unit, _)| **unit != Unit::Policy);
    let paths = skills.flat_map(|(_, text)| text.files.keys().map(RepoPathBuf::as_path));
    let all_ignored = project.repo.ignored(&Vec::from_iter(paths))?;
    if all_ignored.is_empty() {
        return Ok(texts);
    }
    let (mut kept, mut refused) = (Texts::new(), Paths::new());
    for (unit, text) in texts {
        let approved = ground.approved(&unit)?.unwrap_or_default();
        let changes = approved.changes(&text);
        let changed = Paths::from_iter(changes.iter().map(|(path, ..)| (*path).to_owned()));
        let ignored = &changed & &all_ignored;
        if ignored != changed {
            refused.extend(ignored);
        } else if let Err(warning) = project.require_not_ignored(ignored) {
            let message = format!("{unit} is left out: all that is new in it is ignored");
            terminal::warn(&Error { message, ..warning });
            continue;
        }
        kept.insert(unit, text);
    }
    project.require_not_ignored(refused)?;
    Ok(kept)
}

/// A banned skill that lies here unchanged does not hold up other work.
fn without_banned(ground: &Ground, mut texts: Texts) -> Result<Texts> {
    for (unit, text) in texts.clone() {
        if let Err(refusal) = ground.require_not_banned(&unit, text.digest_as(&unit)) {
            texts.remove(&unit);
            if texts.is_empty() {
                return Err(refusal);
            }
            terminal::warn(&refusal.note("so it is left out"));
        }
    }
    Ok(texts)
}

fn require_fit(ground: &Ground, unit: &Unit, text: &Content) -> Result<()> {
    let project = ground.project;
    let approved = ground.approved(unit)?.unwrap_or_default();
    require_shareable(project, unit, text)?;
    for (path, old, new) in approved.changes(text) {
        if has_marks(new) && !has_marks(old) && project.repo.has_conflicts()? {
            let error = Error::refused(format!("{path} still has the marks of a conflict"));
            return Err(error.help("edit it to the text that you want, then run this again"));
        }
    }
    require_nothing_else_staged(project, &approved, text)
}

fn has_marks(file: Option<&File>) -> bool {
    let mut lines = file.and_then(File::text).into_iter().flat_map(str::lines);
    lines.any(|line| line.starts_with("<<<<<<< "))
}

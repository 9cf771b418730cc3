//! The Owner's edits as a draft: each unit of the work tree that is not as approved, committed or not.

use base::error::{Error, Mistake, Result};
use base::text::count;
use checkout::Project;
use format::{Content, File, Mode, Paths, Policy, RepoPath, RepoPathBuf, Unit};
use gate::{Layout, Overlay, Snapshot, Violation};
use ledger::Flaw;
use system::{real_path, terminal};

use crate::Texts;
use crate::draft::{Draft, Source};
use crate::ground::Ground;
use owner::proposals::in_place::require_nothing_else_staged;

impl Draft {
    /// The edits at some places, or all of them. The policy is taken only if it is named.
    pub fn of_edits(project: &Project, named: &[String]) -> Result<Self> {
        let mut changed = project.changed()?;
        changed.retain(|path| project.layout().needs_approval(path, Mode::Link));
        let mut clones = project.clones_among(&changed)?;
        let ground = Ground::mended(project, &clones)?;
        let mut texts = Texts::new();
        for unit in chosen(&ground, named, &clones)? {
            texts.insert(unit.clone(), ground.found(&unit)?);
        }
        add_what_links_guarded(&ground, &mut texts)?;
        leave_out_ignored(&ground, &mut texts)?;
        leave_out_banned(&ground, &mut texts)?;
        if texts.is_empty() && ground.mends.is_empty() {
            return Err(Error::refused("there is nothing to sign")
                .help("edit a skill first; to see what else waits: skill-patch review"));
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

fn chosen(ground: &Ground, named: &[String], clones: &Paths) -> Result<Vec<Unit>> {
    let mut has_policy = false;
    let mut places = Paths::new();
    for name in named {
        let place = place_named(ground, name)?;
        if Unit::Policy
            .roots()
            .iter()
            .any(|root| place.is_within(root))
        {
            has_policy = true;
        } else {
            places.extend(ground.verdict.layout.links.reach(&place));
            places.insert(place);
        }
    }
    let unapproved =
        Vec::from_iter(
            ground
                .verdict
                .violations
                .iter()
                .filter_map(|violation| match violation {
                    Violation::Unit { unit, .. } if *unit != Unit::Policy => Some(unit),
                    _ => None,
                }),
        );
    // A skill goes by the name of a link that leads to it, so that link is meant too.
    for (link, target) in &ground.verdict.layout.links.targets {
        let is_own_unit = unapproved.iter().any(|unit| unit.path() == link.as_path());
        if is_own_unit
            && target
                .iter()
                .any(|target| places.iter().any(|place| place.is_within(target)))
        {
            places.insert(link.clone());
        }
    }
    // A clone stops being one all at once, and a new outer unit ends all the units inside it.
    let wholes = clones.iter().map(RepoPathBuf::as_path);
    for whole in wholes.chain(unapproved.iter().map(|unit| unit.path())) {
        if places.iter().any(|place| place.is_within(whole)) {
            places.insert(whole.to_owned());
        }
    }
    let mut units = Vec::from_iter(unapproved.into_iter().cloned());
    units.retain(|unit| {
        named.is_empty()
            || places
                .iter()
                .any(|place| place.is_top() || place.overlaps(unit.path()))
    });
    let is_disputed = ground.heads(&Unit::Policy).len() > 1;
    if is_disputed && !has_policy {
        return Err(super::composing::rival_policies(ground));
    }
    if is_disputed {
        // Every head is of another policy then. The new policy states each unit anew.
        units.retain(|unit| ground.flaw(unit) == Some(&Flaw::Unsigned));
    }
    if is_disputed || ground.flaw(&Unit::Policy).is_some() {
        if has_policy {
            units.push(Unit::Policy);
        } else {
            let warning = Error::input("the policy has changed too, and is left out");
            terminal::warn(
                &warning.help("it is signed only when it is named: skill-patch sign policy"),
            );
        }
    }
    Ok(units)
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
        return Err(project.no_such_skill(name).with_kind(Mistake::Malformed));
    }
    Ok(path)
}

/// Removing a link frees its target, but only once the removal is live. So an edit of that target
/// belongs to the same change.
fn add_what_links_guarded(ground: &Ground, texts: &mut Texts) -> Result<()> {
    let mut approved = Content::default();
    for unit in texts.keys().filter(|unit| **unit != Unit::Policy) {
        approved
            .files
            .extend(ground.approved(unit)?.unwrap_or_default().files);
    }
    let links = approved.only(|_, file| file.mode == Mode::Link);
    let Some(policy) = ground.verdict.policy().filter(|_| !links.is_empty()) else {
        return Ok(());
    };
    let files = Overlay::changed(&ground.files, &Content::default(), &links);
    let layout = Layout::of(&policy.settings, &files)?;
    for (unit, found) in gate::units_in(&files, &layout, Some(ground.trust()?))? {
        let mut digests = ground
            .heads(&unit)
            .into_iter()
            .map(|head| ground.digest(head, &unit));
        let is_edited = digests.any(|digest| digest != Some(found.digest));
        if is_edited && !ground.verdict.units.contains_key(&unit) {
            texts.insert(unit, files.content(&found.entries)?);
        }
    }
    Ok(())
}

/// What git ignores never enters a proposal. A unit in which nothing else is new is passed over.
fn leave_out_ignored(ground: &Ground, texts: &mut Texts) -> Result<()> {
    let project = ground.project;
    let skills = texts.iter().filter(|(unit, _)| **unit != Unit::Policy);
    let paths = skills.flat_map(|(_, text)| text.files.keys().map(RepoPathBuf::as_path));
    let all_ignored = project.repo.ignored(&Vec::from_iter(paths))?;
    if all_ignored.is_empty() {
        return Ok(());
    }
    let mut refused = Paths::new();
    for (unit, text) in texts.clone() {
        let approved = ground.approved(&unit)?.unwrap_or_default();
        let changes = approved.changes(&text);
        let changed = Paths::from_iter(changes.iter().map(|(path, ..)| (*path).to_owned()));
        let ignored = &changed & &all_ignored;
        if ignored != changed {
            refused.extend(ignored);
        } else if let Err(warning) = project.require_not_ignored(ignored) {
            let message = format!("{unit} is left out: all that is new in it is ignored");
            terminal::warn(&Error { message, ..warning });
            texts.remove(&unit);
        }
    }
    project.require_not_ignored(refused)
}

/// A banned skill that lies here unchanged does not hold up other work.
fn leave_out_banned(ground: &Ground, texts: &mut Texts) -> Result<()> {
    for (unit, text) in texts.clone() {
        if let Err(refusal) = ground.require_not_banned(&unit, text.digest_as(&unit)) {
            texts.remove(&unit);
            if texts.is_empty() {
                return Err(refusal);
            }
            terminal::warn(&refusal.note("so it is left out"));
        }
    }
    Ok(())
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

/// Refuses a text that another clone could not get as it is here.
pub(crate) fn require_shareable(project: &Project, unit: &Unit, text: &Content) -> Result<()> {
    project.live()?.require_whole(unit)?;
    let mut files = text.files.iter();
    if files.any(|(path, file)| !path.is_plain() || file.mode == Mode::Submodule) {
        project.require_adoptable(unit, text)?;
    }
    text.files.keys().try_for_each(|path| path.require_plain())
}

fn has_marks(file: Option<&File>) -> bool {
    let text = file.and_then(File::text).unwrap_or_default();
    text.lines().any(|line| line.starts_with("<<<<<<< "))
}

/// Some units as they stand, without the files that git ignores and no clone would get.
pub(crate) fn as_they_stand(
    project: &Project,
    files: &dyn Snapshot,
    units: gate::Units,
) -> Result<Texts> {
    let paths = units.values().flat_map(|found| found.entries.keys());
    let paths = paths
        .map(RepoPathBuf::as_path)
        .filter(|path| path.is_plain());
    let ignored = project.repo.ignored(&Vec::from_iter(paths))?;
    if let Some(first) = ignored.first() {
        let files = count(ignored.len(), "protected file");
        let warning = Error::input(format!(
            "{files} that git ignores, such as {first}, will not be signed"
        ));
        terminal::warn(&warning.help("move it away or stop ignoring it, then run this again"));
    }
    let mut texts = Texts::new();
    for (unit, mut found) in units {
        found.entries.retain(|path, _| !ignored.contains(path));
        let text = files.content(&found.entries)?;
        if text.files.keys().any(|path| !path.is_plain()) {
            require_shareable(project, &unit, &text)?;
        }
        texts.insert(unit, text);
    }
    Ok(texts)
}

impl super::Root {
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

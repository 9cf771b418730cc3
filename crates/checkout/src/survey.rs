//! The gate's last verdict on the work tree, with a stamp for all that it read. While no stamp has
//! changed, the gate would say the same again, so a hook need not ask it.

use std::collections::BTreeSet;
use std::time::SystemTime;

use base::error::{Error, Result};
use format::{INSTALLED, Mode, Paths, Policy, RepoPath, RepoPathBuf};
use format::{SKILL_FILE, StatementId, Time, Unit};
use gate::{Entries, Layout, Snapshot, Verdict, Violation};
use git::{Site, Tree};
use ledger::Flaw;
use serde::{Deserialize, Serialize};

use crate::cache::{Caches, Parts};
use crate::finding::is_general;
use crate::focus::{Focus, Subjects};
use crate::history::{Pin, pin};
use crate::installed::Installed;
use crate::judging::{Circumstances, Clerk};
use crate::own_skills::{self, Place};
use crate::plugins::{self, Plugin};
use crate::stated::stated_settings;
use crate::work_tree::{Stamps, Watched, WorkTree};

const FILE: &str = "survey";

/// A chain of links may lead through this many folders that would not be searched otherwise.
const MOST_ROUNDS: usize = 50;

/// As much of a verdict as most hook calls need.
#[derive(Serialize, Deserialize)]
pub(crate) struct Survey {
    pub layout: Layout,
    pub root: Option<StatementId>,
    pub policy: Option<Policy>,
    pub passes: bool,
    /// The units that fail. With `None`, a violation bears on every unit.
    pub failing: Option<BTreeSet<Unit>>,
    /// The folder of each skill, approved or on the disk.
    pub skills: Paths,
    /// The outermost guarded folders and files: what a command aimed above them would hit.
    pub roots: Paths,
    /// The files among installed dependencies that could give a client a skill.
    pub installed_skills: Paths,
    pub installed: Vec<Installed>,
    /// Those that the repository enables.
    pub plugins: Vec<Plugin>,
    /// Tells this survey from any other, if something fails and no time will mend it.
    pub lasting_failure: Option<SystemTime>,
    /// A submodule is judged as a whole, and its links are not known, so any of its files may bear on a skill.
    has_submodules: bool,
    /// It is known to hold only for the files that were asked about.
    #[serde(skip)]
    pub is_partial: bool,
}

/// All that must still be true for a survey to hold.
#[derive(Serialize, Deserialize)]
struct Grounds {
    circumstances: Circumstances,
    /// A pass holds from then on, since time only ends waits. A clock that went back undoes it.
    judged_at: Time,
    watched: Watched,
    own_places: Vec<Place>,
}

impl Survey {
    /// Whether this work tree has ever had a policy.
    pub fn was_taken(site: &Site) -> bool {
        site.state(FILE).exists()
    }

    /// The last survey, if nothing that it depends on has changed. If the caller asks `about`
    /// some files alone, it may be true of those alone.
    pub fn still_true(
        site: &Site,
        caches: Caches,
        clerk: Clerk,
        about: &[RepoPathBuf],
    ) -> Option<Self> {
        let believed = (caches == Caches::Believed).then(|| site.state(FILE));
        let ((mut survey, grounds), parts) = Parts::open::<(Self, Grounds)>(&believed?)?;
        survey.is_partial = survey.passes && !survey.has_submodules && !about.is_empty();
        let focus = match survey.is_partial {
            true => Focus::on(about, &survey.layout, &survey.skills),
            false => Focus::on_all(&survey.skills),
        };
        let holds = grounds.circumstances == clerk.around.circumstances
            && grounds.judged_at <= clerk.now
            && grounds
                .watched
                .is_the_same(&site.root, &survey.layout, parts, &focus)
            && survey.plugins == plugins::shared(&site.root)
            && grounds.own_places == own_skills::places(site);
        holds.then_some(survey)
    }

    /// Asks the gate about the work tree, and remembers the answer. `None` if there is no policy.
    pub fn take(site: &Site, clerk: Clerk, head: Tree) -> Result<Option<(Self, Verdict)>> {
        let plain = Layout::default();
        let on_disk = WorkTree::new(clerk.repo, &site.root, head, &plain);
        let has_policy = on_disk.has(Policy::SIGNERS)? || head.has(Policy::SIGNERS)?;
        let stated = stated_settings(&on_disk)?.or(stated_settings(&head)?);
        let stated = stated.unwrap_or_default();

        // The layout says which folders are searched, and what is found there widens it. The last
        // one is only a first guess, since a round counts only if it ends with the same.
        let last = Parts::open::<(Self, Grounds)>(&site.state(FILE));
        let mut layout = last.map_or_else(|| Layout::new(&stated), |((last, _), _)| last.layout);
        let plugins = plugins::shared(&site.root);
        for _ in 0..MOST_ROUNDS {
            let stamps = Stamps::new(site);
            let files = WorkTree::new(clerk.repo, &site.root, head, &layout).stamping(&stamps);
            let verdict = clerk.after_history(&files)?.verdict()?;
            let found = match verdict.trust {
                Some(_) => verdict.layout.clone(),
                None if !has_policy && !has_had_policy(site, clerk)? => return Ok(None),
                None => Layout::of(&stated, &files)?,
            };
            if found == layout {
                let survey = Self::of(&verdict, found, &files, plugins)?;
                let (watched, parts) = stamps.finish(&Subjects::of(&survey.skills, &verdict));
                let grounds = Grounds {
                    circumstances: pinning(survey.root, site, clerk)?,
                    judged_at: clerk.now,
                    watched,
                    own_places: own_skills::places(site),
                };
                Parts::save(&site.state(FILE), &(&survey, grounds), &parts);
                return Ok(Some((survey, verdict)));
            }
            layout = found;
        }
        let message = "the guarded links lead through too many folders that git ignores";
        Err(Error::refused(message).help("replace some of them with copies"))
    }

    fn of(
        verdict: &Verdict,
        layout: Layout,
        files: &WorkTree,
        plugins: Vec<Plugin>,
    ) -> Result<Self> {
        let (mut failing, installed) = (failing_units(verdict), files.installed()?);
        let (mut skills, mut roots) = (Paths::new(), Paths::new());
        for (unit, found) in &verdict.units {
            let Unit::Path(path) = unit else { continue };
            let fails = failing.as_ref().is_some_and(|units| units.contains(unit));
            if (fails || !found.entries.is_empty()) && !path.is_within(INSTALLED) {
                let root = path
                    .prefixes()
                    .find(|root| layout.needs_approval(root, Mode::Plain));
                roots.insert(root.unwrap_or(path).to_owned());
                roots.extend(layout.skill_folders.root_of(path).map(RepoPath::to_owned));
                skills.extend(is_skill(path, &found.entries, &layout).then(|| path.clone()));
            }
        }
        for installed in &installed {
            if let (Some(failing), Some(place)) = (&mut failing, installed.place())
                && failing.contains(&installed.unit)
            {
                failing.insert(Unit::Path(place.to_owned()));
            }
        }
        let mut entries = verdict
            .units
            .values()
            .flat_map(|found| found.entries.values());
        Ok(Self {
            layout,
            root: verdict.trust.as_ref().map(ledger::Trust::root),
            policy: verdict.policy().cloned(),
            passes: verdict.passes(),
            failing,
            skills,
            roots,
            installed_skills: files.walk()?.installed_skills.clone(),
            installed,
            plugins,
            lasting_failure: are_all_edits(verdict).then(SystemTime::now),
            has_submodules: entries.any(|entry| entry.mode == Mode::Submodule),
            is_partial: false,
        })
    }
}

fn are_all_edits(verdict: &Verdict) -> bool {
    let is_edit = |violation| {
        matches!(
            violation,
            &Violation::Unit {
                flaw: Flaw::Unsigned,
                ..
            }
        )
    };
    !verdict.passes() && verdict.violations.iter().all(is_edit)
}

/// `None` where a violation bears on every unit.
fn failing_units(verdict: &Verdict) -> Option<BTreeSet<Unit>> {
    let units = units_that_fail(verdict).cloned();
    (!verdict.violations.iter().any(is_general)).then(|| units.collect())
}

pub(crate) fn units_that_fail(verdict: &Verdict) -> impl Iterator<Item = &Unit> {
    verdict.violations.iter().filter_map(Violation::unit)
}

/// A link or a submodule may stand for a skill, and so may a unit whose files are gone.
fn is_skill(path: &RepoPath, files: &Entries, layout: &Layout) -> bool {
    let is_pointer = files
        .get(path)
        .is_some_and(|entry| !entry.mode.is_regular());
    let leads_inside = matches!(layout.links.targets.get(path), Some(Some(_)));
    let stands_for_one = (files.is_empty() || is_pointer) && !leads_inside;
    files.contains_key(&path.join(SKILL_FILE))
        || (stands_for_one && layout.skill_folders.has(path.parent()))
}

fn has_had_policy(site: &Site, clerk: Clerk) -> Result<bool> {
    Ok(pin::exists(site) || !clerk.history()?.versions().is_empty())
}

/// Pins the first root that is committed here, and returns the circumstances that follow. A clone
/// that cannot be written to goes on without a pin.
fn pinning(root: Option<StatementId>, site: &Site, clerk: Clerk) -> Result<Circumstances> {
    let mut circumstances = clerk.around.circumstances.clone();
    if let (None, Some(root)) = (circumstances.pin, root)
        && clerk.is_committed(root)?
        && pin::save(site, &Pin::seen(root)).is_ok()
    {
        circumstances.pin = Some(Pin::seen(root));
    }
    Ok(circumstances)
}

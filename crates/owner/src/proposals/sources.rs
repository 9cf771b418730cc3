//! Where the new text of a draft comes from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use base::error::{Error, Result};
use checkout::CHANGE_ELSEWHERE;
use checkout::Project;
use format::Mode;
use format::{Content, Unit};
use gate::{Layout, Violation};
use ledger::Flaw;
use scan::Rule;

use super::drafting::Request;
use super::rejection::Rejection;
use super::store::Store;
use super::{copies, in_place, lessons, policy, revert};

/// What `propose` is given.
pub enum Source {
    /// Files, folders or globs of lessons, to append to a skill.
    Lessons(Vec<String>),
    /// An edited copy of a file, or of a unit's whole folder.
    Copy(PathBuf),
    /// A unified diff, or an earlier proposal.
    Patch(PathBuf),
    /// The edits that were made in place.
    Worktree,
    Delete,
    /// The opposite of the promoted proposal with this name.
    Revert(String),
    /// Paths for the policy's `ignore` list.
    Ignore(Vec<String>),
    /// Paths for its `leave_out` list.
    LeaveOut(Vec<String>),
}

impl Source {
    /// The unit for a slug that no skill has, if this source can make a skill out of nothing.
    pub fn new_skill(&self, project: &Project, slug: &str) -> Result<Unit> {
        if matches!(self, Self::Lessons(_) | Self::Delete | Self::Worktree) {
            return Err(Rejection::no_target(project.no_such_skill(slug)).record(project, slug));
        }
        project.new_skill(slug)
    }

    /// The change that it makes to `target`. With none, a revert is of its proposal's units, and
    /// the work tree gives each unit that has edits.
    pub fn request(
        &self,
        project: &Project,
        target: Option<Unit>,
        accepted: Vec<Rule>,
    ) -> Result<Request> {
        let store = Store::open(project)?;
        let blank = match (self, target) {
            (Self::Revert(id), target) => revert::request(&store, id, target)?,
            (_, Some(unit)) => Request::for_units(&store, unit, Vec::new())?,
            (_, None) => for_edited_units(&store)?,
        };
        let blank = Request { accepted, ..blank };
        if matches!(self, Self::Lessons(_) | Self::Delete) && blank.before.is_empty() {
            let error = Error::refused(format!("there is nothing approved at {}", blank.unit))
                .help("check the path: skill-patch status");
            return Err(Rejection::no_target(error).record(project, blank.unit.slug()));
        }
        if !matches!(self, Self::Revert(_) | Self::Delete) {
            self.require_own_text(project, &blank)?;
        }
        let request = match self {
            Self::Revert(_) => return Ok(blank),
            Self::Lessons(given) => lessons::folded(project, given, blank)?,
            Self::Copy(copy) if copy.is_dir() => copies::of_folder(project, copy, blank)?,
            Self::Copy(copy) => copies::of_file(project, copy, blank)?,
            Self::Patch(patch) => {
                copies::patched(patch, blank).map_err(|error| error.in_file(patch.display()))?
            }
            Self::Worktree => lifted(project, blank)?,
            Self::Ignore(paths) => policy::ignoring(project, paths, blank)?,
            Self::LeaveOut(paths) => policy::leaving_out(project, paths, blank)?,
            Self::Delete => Request {
                after: Content::default(),
                ..blank
            },
        };
        project.require_not_ignored(copies::ignored_in(project, &request)?)?;
        Ok(request)
    }

    /// A submodule's files are in no diff, and one file must not take the place of a linked folder.
    fn require_own_text(&self, project: &Project, blank: &Request) -> Result<()> {
        let (unit, full) = (&blank.unit, project.site.root.join(blank.unit.path()));
        let is_one_file = matches!(self, Self::Copy(copy) if !copy.is_dir());
        let is_elsewhere = match blank.before.files.get(unit.path()).map(|file| file.mode) {
            Some(Mode::Submodule) => full.join(".git").exists(),
            Some(Mode::Link) => is_one_file && full.is_dir(),
            _ => false,
        };
        if is_elsewhere {
            let message = format!(
                "the files of {unit} are not this repository's, so no proposal can change them"
            );
            return Err(Error::input(message).help(CHANGE_ELSEWHERE));
        }
        Ok(())
    }
}

/// What only the edits bring under guard stays where it is, and its signer reads it as it stands.
/// No proposal holds installed text.
fn for_edited_units(store: &Store) -> Result<Request> {
    let project = store.project;
    project.trust()?;
    let mut texts = BTreeMap::new();
    for violation in &project.verdict()?.violations {
        if let Violation::Unit {
            unit,
            flaw: Flaw::Unsigned,
            ..
        } = violation
        {
            texts.insert(unit.clone(), project.live_content(unit)?);
        }
    }
    let installed = project.installed_among(&texts)?;
    let approved = Layout::of(&project.policy()?.settings, &project.trusted()?)?;
    texts.retain(|unit, text| {
        let mut files = text.files.iter();
        let is_guarded = files.any(|(path, file)| approved.needs_approval(path, file.mode));
        (is_guarded || text.is_empty()) && !installed.contains(unit)
    });
    let mut edited = texts.into_keys();
    let Some(first) = edited.next() else {
        let error = Error::input("no guarded file differs from what is approved");
        return Err(error.help("edit the text first"));
    };
    Request::for_units(store, first, edited.collect())
}

/// The units as they are on the disk, unless putting them back would lose something.
fn lifted(project: &Project, blank: Request) -> Result<Request> {
    let mut after = Content::default();
    for unit in blank.units() {
        project.live()?.require_whole(unit)?;
        after.files.extend(project.live_content(unit)?.files);
    }
    in_place::require_nothing_else_staged(project, &blank.before, &after)?;
    let request = Request {
        after,
        is_lifted: true,
        ..blank
    };
    let ignored = copies::ignored_in(project, &request)?;
    copies::leaving_out(project, ignored, request)
}

//! From a change to a draft: a proposal's file that nobody has signed.

use std::collections::BTreeSet;

use base::error::{Error, Result, Violation};
use base::limits;
use checkout::screen::{ScanHit, screen};
use checkout::{Project, sign_command};
use chrono::SubsecRound;
use format::File;
use format::INSTALLED;
use format::diff::{Diff, FilePatch};
use format::{
    BeforeAndAfter, Content, Paths, Policy, Proposal, ProposalId, ProposalName, RepoPath,
    Statement, Unit, Unwritten, lfs,
};
use scan::Rule;
use system::disk::Batch;

use super::events::Event;
use super::in_place;
use super::rejection::Rejection;
use super::store::Store;
use crate::claims;
use crate::fitting::fitting_diff;
use crate::staging::Writes;

/// A change on its way to being a proposal.
pub struct Request {
    pub(super) id: ProposalId,
    /// The unit that it is mainly about.
    pub unit: Unit,
    /// More units that it may change. `before` and `after` hold their files too.
    pub(super) others: Vec<Unit>,
    pub before: Content,
    pub after: Content,
    pub rationale: String,
    pub(super) source_lessons: Vec<String>,
    pub(super) accepted: Vec<Rule>,
    /// Files of its source that are not in `after`, since git ignores them.
    pub(super) left_out: Paths,
    /// It goes back to text that was approved, so its size and its code are no objection.
    pub(super) is_revert: bool,
    /// It was edited in place, and the files go back once the proposal keeps the edits.
    pub(super) is_lifted: bool,
}

/// A draft that is on the disk.
pub struct Drafted {
    pub proposal: Proposal,
    /// What its scan found, and its claims that fail.
    pub warnings: Vec<Error>,
}

impl Request {
    /// One that changes nothing yet. Its number is free for as long as the project's lock is held.
    pub fn for_unit(project: &Project, unit: Unit) -> Result<Self> {
        Self::for_units(&Store::open(project)?, unit, Vec::new())
    }

    pub(super) fn for_units(store: &Store, unit: Unit, others: Vec<Unit>) -> Result<Self> {
        if unit.path().is_within(INSTALLED) {
            let error = Error::input(format!(
                "git does not hold {unit}, so no proposal can change it"
            ));
            return Err(error.help(format!(
                "edit it where it is, then: {}",
                checkout::sign_command(&unit)
            )));
        }
        let mut before = store.base(&unit)?;
        for other in &others {
            before.files.extend(store.base(other)?.files);
        }
        Ok(Self {
            id: store.next_id()?,
            unit,
            others,
            after: before.clone(),
            before,
            rationale: "None given.".to_owned(),
            source_lessons: Vec::new(),
            accepted: Vec::new(),
            left_out: Paths::new(),
            is_revert: false,
            is_lifted: false,
        })
    }

    /// Our files register hooks, and those of all the clients together are long.
    pub const OWN_FILES_ACCEPT: [Rule; 2] = [Rule::Script, Rule::TooLarge];

    /// For files that we write ourselves, such as our hooks. `None` if they are as approved.
    pub fn of_own_files(project: &Project, files: &Writes) -> Result<Option<Self>> {
        let mut units = files.keys().map(|path| Unit::Path(path.clone()));
        let Some(first) = units.next() else {
            return Ok(None);
        };
        let mut request = Self::for_units(&Store::open(project)?, first, units.collect())?;
        for (path, file) in files {
            request.after.files.remove(path);
            request
                .after
                .files
                .extend(file.clone().map(|file| (path.clone(), file)));
        }
        request.accepted = Self::OWN_FILES_ACCEPT.into();
        Ok(Some(request).filter(|request| request.before != request.after))
    }

    /// A proposal that is not live yet, and makes this very change.
    pub fn made_before(&self, project: &Project) -> Result<Option<String>> {
        let store = Store::open(project)?;
        let diff = Diff::between(&self.before, &self.after)?;
        let mut open = store.listed().filter(|name| !store.status(name).is_final());
        // One that is damaged proposes nothing.
        let same = open.find(|name| store.read(name).is_ok_and(|old| old.proposal.diff == diff));
        Ok(same.map(|name| store.handle(name)))
    }

    pub(super) fn units(&self) -> impl Iterator<Item = &Unit> {
        [&self.unit].into_iter().chain(&self.others)
    }

    /// Each unit that it changes, with that unit's files.
    pub(super) fn edits(&self) -> impl Iterator<Item = (&Unit, BeforeAndAfter)> {
        self.units().filter_map(|unit| {
            // A patch may name files outside its one unit, and `check_scope` must see those.
            let [before, after] = [&self.before, &self.after].map(|all| match self.others[..] {
                [] => all.clone(),
                _ => all.within(unit),
            });
            (before != after).then_some((unit, BeforeAndAfter { before, after }))
        })
    }

    /// What it does that may not be meant. This may also be why it is rejected.
    pub fn surprises(&self) -> Vec<Error> {
        let left_out = self.left_out.iter().take(limits::PRINTED_FINDINGS);
        let left_out = left_out.map(|path| format!("git ignores {path}, so it is left out"));
        let changes = self.before.changes(&self.after).into_iter();
        let line_ends = changes.filter_map(|(path, old, new)| new_line_ends(path, old?, new?));
        left_out.map(Error::input).chain(line_ends).collect()
    }

    /// Checks the change, and writes its proposal.
    pub fn submit(self, project: &Project) -> Result<Drafted> {
        self.require_draftable(project)?;
        let store = Store::open(project)?;
        let (mut proposal, mut hits) = self.scanned(&store, &self.accepted)?;
        if self.is_revert {
            // A reader cannot check that it is a revert, so what that allows goes into the signed text.
            let found = hits.iter().map(|hit| hit.finding.rule);
            let allowed = found.filter(|rule| *rule == Rule::TooLarge || rule.is_new_power());
            let accepted = Vec::from_iter(allowed.chain(self.accepted.clone()));
            (proposal, hits) = self.scanned(&store, &accepted)?;
        }
        if let Some(rejection) = Rejection::of_scan("the change", &hits) {
            return Err(rejection.record(project, self.unit.slug()));
        }
        self.write(&store, &proposal)?;

        let hits = hits.iter().take(limits::PRINTED_FINDINGS);
        let mut warnings = Vec::from_iter(hits.map(|hit| Error::refused(hit.describe())));
        let claims = claims::check(project, &proposal.prose);
        warnings.extend(claims.iter().filter_map(claims::CheckedClaim::warning));
        Ok(Drafted { proposal, warnings })
    }

    /// The first finding for which `submit` would reject it. This writes nothing.
    pub fn obstacle(&self, project: &Project) -> Result<Option<ScanHit>> {
        let (_, hits) = self.scanned(&Store::open(project)?, &self.accepted)?;
        Ok(hits.into_iter().find(ScanHit::blocks))
    }

    fn require_draftable(&self, project: &Project) -> Result<()> {
        if self.before == self.after {
            let error = Error::input(format!("this changes nothing in {}", self.unit));
            return Err(error.help("edit the text first"));
        }
        for (unit, edit) in self.edits() {
            project.check_scope(unit, &edit.before, &edit.after)?;
            if !self.is_revert {
                require_text(unit, &edit)?;
            }
        }
        let policy = self.after.within(&Unit::Policy);
        if policy.is_empty() {
            return Ok(());
        }
        signing::require_workable(&Policy::parse(&policy)?, &[&project.policy()?])
    }

    fn scanned(&self, store: &Store, accepted: &[Rule]) -> Result<(Proposal, Vec<ScanHit>)> {
        let Self { before, after, .. } = self;
        let made = store.project.now.trunc_subsecs(0);
        let accepted = BTreeSet::from_iter(accepted.iter().map(|rule| rule.id().to_owned()));
        let units = Vec::from_iter(self.edits().map(|(unit, _)| unit.clone()));
        let unwritten = Unwritten {
            statement: Statement {
                name: ProposalName::new(self.id, self.unit.slug(), made.date_naive()),
                accepted: accepted.clone(),
                ..store.plain_statement(made, &units, after)?
            },
            target: &self.unit,
            archetype: "none",
            source_lessons: &self.source_lessons,
            rationale: &self.rationale,
            origins: &[],
            diff: &match self.is_revert {
                true => fitting_diff(before, after)?.0,
                false => Diff::between(before, after)?,
            },
        };
        let (proposal, _) = unwritten
            .write()
            .map_err(|error| error.with_kind(Violation::Refused))?;

        let settings = store.project.policy()?.settings;
        let mut hits = screen(&proposal, before, after, &settings, &accepted);
        // A rejected proposal never gets its file, so no message may point into that.
        let own_path = proposal.name.text_path();
        for hit in hits.iter_mut().filter(|hit| hit.path == own_path.as_str()) {
            hit.path = "the proposal".to_owned();
            hit.finding.line = 0;
        }
        Ok((proposal, hits))
    }

    fn write(&self, store: &Store, proposal: &Proposal) -> Result<()> {
        let project = store.project;
        let mut batch = Batch::new(&project.site.root);
        batch.write(&proposal.name.text_path(), &proposal.bytes);
        if self.is_lifted {
            for (unit, edit) in self.edits() {
                let left_out = self.left_out.iter().filter(|path| unit.contains(path));
                in_place::keep_ignored(project, &edit, left_out)?;
            }
            in_place::put_back(project, batch, &self.after, &self.before)?;
        } else {
            batch.commit()?;
        }
        store.remember_id(self.id)?;
        project.remember_written(proposal, Content::default());
        let event = Event::Proposed {
            unit: &self.unit,
            sha256_of_diff: proposal.sha,
        };
        event.log(project, self.id, self.unit.slug())
    }
}

/// A diff holds only the hash of a file that is not text, and the file would be stored nowhere.
fn require_text(unit: &Unit, edit: &BeforeAndAfter) -> Result<()> {
    for (path, old, new) in edit.before.changes(&edit.after) {
        let bytes = new.and_then(|file| file.bytes.as_deref());
        let why = if bytes.is_some_and(lfs::is_pointer) {
            "is kept in Git LFS"
        } else if new.is_some_and(File::is_too_long) {
            "is too long"
        } else if !FilePatch::between(path, old, new)?.shows_its_text() {
            "is not text"
        } else {
            continue;
        };
        let (error, sign) = (
            Error::refused(format!("{path} {why}, so a diff cannot carry it")),
            sign_command(unit),
        );
        return Err(error.help(format!("put it in place, and the Owner runs: {sign}")).help(
            "from another clone, send them the file, or push it on a branch that `guard_branches` leaves out",
        ));
    }
    Ok(())
}

/// An editor that changes the line ends turns a small change into one of every line.
fn new_line_ends(path: &RepoPath, old: &File, new: &File) -> Option<Error> {
    let (old, new) = (line_ends(old)?, line_ends(new)?);
    let message = format!("this changes the line ends of {path} from {old} to {new}");
    let help = format!("if you did not mean that, save it with {old} and propose it again");
    (old != new).then(|| Error::input(message).help(help))
}

fn line_ends(file: &File) -> Option<&'static str> {
    let (first, _) = file.text()?.split_once('\n')?;
    Some(if first.ends_with('\r') { "CRLF" } else { "LF" })
}

//! `update`: brings what the sources have signed, and makes live what has waited here.
//!
//! | Step | In |
//! |---|---|
//! | For one source, note what arrives and mark what is due | `round.rs` |
//! | Keep a text while it waits | `waiting.rs` |
//! | Turn a unit's files into its live text, and lose nobody's edit | `placing.rs` |
//! | Say what is new since the last commit | `news.rs` |
//!
//! All of it is worked out before anything is written, and a source that fails leaves nothing.

mod news;
mod placing;
mod round;
mod waiting;

use base::error::{Error, Result};
use base::text::quote;
use checkout::{Finding, Project};
use format::{Content, File, Mode, Paths, Record, SOURCES, Source};
use gate::{Overlay, Snapshot, Verdict, Violation};
use owner::staging::{Committed, Steps, Writes, not_in_head};
use system::disk::Batch;

use crate::address::Address;
use crate::offer::{self, Offer};
pub use news::News;
use round::{Pace, Round};

/// All that one run changes, and what it has to say.
pub struct Update<'a> {
    project: &'a Project,
    writes: Writes,
    /// The verdict on the work tree with those made.
    verdict: Verdict,
    /// The texts of plugins that have arrived. No file here holds them.
    plugins: Content,
    /// The sources that could not be updated.
    pub failures: Vec<Error>,
    /// The units that stay as they are, though their source has moved on.
    pub warnings: Vec<Error>,
}

impl<'a> Update<'a> {
    /// Fetches the sources of these names, or all of them.
    pub fn of(project: &'a Project, names: &[String]) -> Result<Self> {
        project.trust()?;
        let mut sources = project.policy()?.settings.sources;
        if let Some(name) = names.iter().find(|name| !sources.contains_key(*name)) {
            let known = Vec::from_iter(sources.into_keys()).join(", ");
            let error = Error::input(format!("there is no source called {name}"));
            return Err(error.help(format!("name none, or some of: {known}")));
        }
        sources.retain(|name, _| names.is_empty() || names.contains(name));
        let mut update = Self::mending(project)?;
        for (name, source) in &sources {
            if let Err(error) = update.take(name, source) {
                update
                    .failures
                    .push(error.in_file(format!("the source {name}")));
            }
        }
        Ok(update)
    }

    /// Starts by bringing back the sources' records that a revert has dropped.
    fn mending(project: &'a Project) -> Result<Self> {
        let lost = project.lost_records()?.into_iter();
        let lost = lost.filter(|(path, _)| path.is_within(SOURCES));
        let writes = Writes::from_iter(
            lost.map(|(path, bytes)| (path, Some(File::new(Mode::Plain, bytes)))),
        );
        let verdict = match writes.is_empty() {
            true => project.verdict()?.clone(),
            false => project.judge(&with(project.live()?, &writes))?,
        };
        Ok(Self {
            project,
            writes,
            verdict,
            plugins: Content::default(),
            failures: Vec::new(),
            warnings: Vec::new(),
        })
    }

    fn take(&mut self, name: &str, source: &Source) -> Result<()> {
        let fetched = offer::fetch(self.project, &Address::of(source))?;
        let afresh = format!(
            "once that is settled, the Owner reads it anew: skill-patch add {}",
            quote(name)
        );
        let offer = Offer::of(self.project, &fetched, Some(source.policy));
        let offer = offer.map_err(|error| error.help(&afresh))?;
        let files = with(self.project.live()?, &self.writes);
        let round = Round::start(self.project, &self.verdict, &files, name, source, &offer);
        let round = round.map_err(|error| error.help(&afresh))?;

        // A text may name a file here that nobody has signed. Then the bans must still arrive.
        let mut refusal = None;
        // The specification's switch stops new text, and never a ban.
        let skipped = usize::from(system::is_switched_off());
        for pace in [Pace::Full, Pace::OnlyWhatMust].into_iter().skip(skipped) {
            let outcome = round.clone().finish(pace)?;
            let result = with(&files, &outcome.writes);
            let verdict = self.project.judge(&result)?;
            if let Some(worse) = self.what_is_worse(&verdict, &result)? {
                refusal = Some(worse);
                continue;
            }
            self.warnings.extend(outcome.warnings);
            self.warnings.extend(refusal.map(|why| {
                why.in_file(format!("the new text of {name} stays out"))
                    .help(&afresh)
            }));
            self.writes.extend(outcome.writes);
            self.plugins.files.extend(outcome.plugins.files);
            self.verdict = verdict;
            return Ok(());
        }
        refusal.map_or(Ok(()), Err)
    }

    /// A ban is meant to stop text, and a plugin's files are the client's to bring.
    fn what_is_worse(&self, verdict: &Verdict, files: &dyn Snapshot) -> Result<Option<Error>> {
        let failed_before = |unit| {
            self.verdict
                .violations
                .iter()
                .any(|old| old.unit() == Some(unit))
        };
        let mut worse = verdict.clone();
        worse.violations = Vec::from_iter(
            verdict
                .violations
                .iter()
                .filter(|violation| match violation {
                    Violation::Unit { unit, flaw, .. } => {
                        !flaw.is_ban()
                            && !failed_before(unit)
                            && !unit.path().is_within(format::INSTALLED)
                    }
                    other => !self.verdict.violations.contains(other),
                })
                .cloned(),
        );
        if worse.passes() {
            return Ok(None);
        }
        let findings = self.project.findings_of(&worse, files)?;
        Ok(findings
            .first()
            .map(|Finding { message, .. }| Error::refused(format!("with it, {message}"))))
    }

    /// What differs from the last commit, whichever run brought it.
    pub fn news(&self) -> Result<News> {
        let files = with(self.project.live()?, &self.writes);
        News::of(self.project, &self.verdict, &files, &self.plugins)
    }

    /// Writes the texts, then the marks, and removes the waiting copies last. So a second run
    /// finishes one that was cut short.
    pub fn carry_out(&self, message: Option<&str>) -> Result<Committed> {
        let (project, live) = (self.project, self.project.live()?);
        let mut written = Writes::new();
        for (path, file) in &self.writes {
            let found = live.entry(path)?.map(|entry| live.file(path, &entry));
            if found.transpose()? != *file {
                written.insert(path.clone(), file.clone());
            }
        }
        let to_commit = message.map(|message| self.steps_to_commit(&written, message));
        let steps = match to_commit.transpose()?.flatten() {
            Some(steps) => steps,
            None => Steps::without_commit(project, &written, true)?,
        };
        let mut ordered = Vec::from_iter(&written);
        ordered.sort_by_key(|(path, file)| match (path.is_within(SOURCES), file) {
            (false, None) => 0,
            (_, Some(_)) if !Record::belongs_at(path) => 1,
            (_, Some(_)) => 2,
            (true, None) => 3,
        });
        let mut batch = Batch::new(&project.site.root);
        ordered
            .into_iter()
            .for_each(|(path, file)| batch.set(path, file.as_ref()));
        batch.commit()?;
        steps.take(&project.repo, project.head, &Paths::new())
    }

    /// `None` if the last commit has it all.
    fn steps_to_commit(&self, written: &Writes, message: &str) -> Result<Option<Steps>> {
        let project = self.project;
        let (head, files) = (project.committed()?, with(project.live()?, &self.writes));
        let policy = project
            .trust()?
            .current()
            .first()
            .and_then(|id| self.verdict.records.by_id.get(id));
        if let Some(policy) = policy
            && !head.has(&policy.path())?
        {
            let id = policy.statement.name.id();
            return Err(
                Error::refused(format!("the policy, {id}, is not committed yet")).help(format!(
                    "commit it first: skill-patch promote {id} --commit"
                )),
            );
        }
        let mut wanted = Writes::new();
        let mut entries = files.list(SOURCES)?;
        entries.retain(|path, _| Record::belongs_at(path) || waiting::belongs_at(path));
        let staged = project.repo.staged_at(&[SOURCES])?.into_keys();
        let known = head.list(SOURCES)?.into_keys().chain(staged);
        wanted.extend(known.map(|path| (path, None)));
        for unit in news::settled_units(&self.verdict) {
            wanted.extend(head.list(unit.path())?.into_keys().map(|path| (path, None)));
            entries.extend(
                self.verdict
                    .units
                    .get(unit)
                    .into_iter()
                    .flat_map(|found| found.entries.clone()),
            );
        }
        let kept = files.content(&entries)?.files.into_iter();
        wanted.extend(kept.map(|(path, file)| (path, Some(file))));
        let changed = not_in_head(project, &wanted)?;
        // A file in conflict must be staged, also where the last commit has it right.
        if !project.repo.has_conflicts()? {
            if changed.is_empty() {
                return Ok(None);
            }
            wanted.retain(|path, _| changed.contains(path) || written.contains_key(path));
        }
        Steps::committing(project, &wanted, written, message).map(Some)
    }
}

fn with<'a>(files: impl Snapshot + 'a, writes: &Writes) -> Overlay<'a> {
    let mut files = Overlay::new(files, Default::default());
    for (path, file) in writes {
        match file {
            Some(file) => files.write(path, file.mode, file.bytes.as_deref().unwrap_or_default()),
            None => files.remove(path),
        }
    }
    files
}

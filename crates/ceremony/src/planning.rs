//! From signed records to a plan: what becomes of the work tree, and what the audit log is told.

use base::error::Result;
use format::{Content, FORMAT, File, INSTALLED, Mode, ProposalName, Unit};
use gate::{Layout, Overlay};
use owner::proposals::{Event, Logged};
use owner::staging::{Steps, Writes};

use crate::commit::Commit;
use crate::draft::{Source, Texts, pulls_in_more};
use crate::part::Part;
use crate::plan::{Plan, Write, names_for_histories};
use crate::review::Review;
use crate::room::replaced_by;
use crate::signed::Signed;

impl Signed<'_> {
    /// `command` names the run, so that only the same command finishes it.
    pub fn plan(self, commits: bool, command: &str) -> Result<Plan> {
        let Review { ground, draft, .. } = &self.review;
        let project = ground.project;
        let texts = self.texts_afterwards()?;
        let units = self.unit_files(&texts)?;
        let ledger = self.ledger_files();
        let commit = Commit::of(&self, &texts, ledger.clone())?;

        // The proposal holds the edits before any file is put back, and a draft goes last.
        let (kept, gone): (Writes, Writes) =
            ledger.into_iter().partition(|(_, file)| file.is_some());
        let mut writes = Vec::new();
        for files in [&kept, &units, &gone] {
            writes.extend(Write::all(project, files)?);
        }
        // A formatter may get at files before they are committed. Of a plugin, this is the only
        // copy from which the next review can show what has changed.
        let mut kept = texts.clone();
        kept.retain(|unit, _| match self.review.main.composed.steps.get(unit) {
            Some(step) if step.is_installed => unit.path().is_within(INSTALLED),
            _ => self.is_live() && !commits,
        });
        if !commits || !kept.is_empty() {
            project.remember_written(&self.review.main.proposal, Content::union(kept.values()));
        }
        let git = match commits {
            true => Steps::committing(project, &commit.files, &units, &commit.message)?,
            false => Steps::without_commit(project, &units, self.is_live())?,
        };
        Ok(Plan {
            command: command.to_owned(),
            head: project.head,
            clones: names_for_histories(&project.site, &draft.clones),
            writes,
            events: self.events()?,
            git,
            done: self.done(&commit)?,
        })
    }

    /// The files that turn the units of the work tree into some texts.
    fn unit_files(&self, texts: &Texts) -> Result<Writes> {
        let Review {
            ground,
            draft,
            main,
            ..
        } = &self.review;
        let mut texts = texts.clone();
        texts.retain(|unit, _| !main.leaves_alone(draft, unit));
        let wanted = Content::union(texts.values());
        let found = replaced_by(ground.project, &ground.all_found(texts.keys())?, &wanted)?;
        let changes = found.changes(&wanted).into_iter();
        Ok(Writes::from_iter(
            changes.map(|(path, _, file)| (path.to_owned(), file.cloned())),
        ))
    }

    /// What each unit of the work tree holds afterwards. One that is left out stays as it is.
    fn texts_afterwards(&self) -> Result<Texts> {
        let Review { draft, main, .. } = &self.review;
        if self.is_live() || main.record.statement.is_root() {
            return Ok(main.composed.texts());
        }
        // Where the diff does not hold the edits, the work tree is their only copy.
        if !matches!(draft.source, Source::Edits) || main.bar.is_some() {
            return Ok(Texts::new());
        }
        let steps = main.composed.steps.iter();
        let approved =
            steps.filter_map(|(unit, step)| Some((unit.clone(), step.approved.clone()?)));
        self.sparing_unguarded(approved.collect())
    }

    /// The target of a new link or import is guarded only once that is live, so it is not put back.
    fn sparing_unguarded(&self, mut approved: Texts) -> Result<Texts> {
        let Review { ground, draft, .. } = &self.review;
        let guards_more = pulls_in_more(&draft.texts) || approved.contains_key(&Unit::Policy);
        let Some(policy) = ground.verdict.policy().filter(|_| guards_more) else {
            return Ok(approved);
        };
        let edited = Content::union(draft.texts.values());
        let files = Overlay::changed(&ground.files, &edited, &Content::union(approved.values()));
        let layout = Layout::of(&policy.settings, &files)?;
        for (unit, text) in &mut approved {
            let found = ground.found(unit)?;
            let mut all = found.files.iter().chain(&text.files);
            let is_guarded = all.any(|(path, file)| layout.needs_approval(path, file.mode));
            if !is_guarded && *unit != Unit::Policy {
                *text = found;
            }
        }
        Ok(approved)
    }

    /// The records and proposals to write, and the draft that they take the place of.
    fn ledger_files(&self) -> Writes {
        let Review { ground, draft, .. } = &self.review;
        let mut writes = ground.mends.clone();
        writes.extend(draft.files.clone());
        if let (Source::Proposal, Some(earlier)) = (&draft.source, &draft.earlier) {
            let name = &earlier.name;
            if earlier.header.format() == FORMAT && !self.holds_a_ban(name) {
                let files = [name.text_path(), name.signature_path(), name.record_path()];
                writes.extend(files.map(|path| (path, None)));
            }
        }
        for Part {
            proposal, record, ..
        } in self.review.parts()
        {
            let text = File::new(Mode::Plain, proposal.bytes.clone());
            let record = File::new(Mode::Plain, record.to_bytes());
            writes.insert(proposal.name.text_path(), Some(text));
            writes.insert(proposal.name.record_path(), Some(record));
        }
        writes
    }

    /// A ban counts with one signature, so its record must stay.
    fn holds_a_ban(&self, name: &ProposalName) -> bool {
        let banning = self.trust.banning().map(|(id, _)| id);
        let mut records = self.review.ground.records(banning);
        records.any(|record| record.name() == *name)
    }

    fn events(&self) -> Result<Vec<Logged>> {
        let Review {
            ground,
            draft,
            main,
            ..
        } = &self.review;
        let statement = self.review.statement();
        let signers = self.signers();
        let target = main.composed.steps.keys().next();
        let (number, slug) = (self.review.id().to_string(), target.map_or("", Unit::slug));

        let mut events = Vec::new();
        if let (None, Some(unit)) = (draft.number, target) {
            let adoption = main.bar.is_some();
            events.push(Event::ProposedBySigner { unit, adoption }.about(&number, slug)?);
        }
        if statement.is_root() || !self.counts() {
            let signed = Event::Signed {
                signer_fingerprints: signers.iter().collect(),
            };
            events.push(signed.about(&number, slug)?);
            return Ok(events);
        }
        if target.is_some() {
            let applied = Event::Applied {
                commit_sha: statement.diff,
                signer_fingerprint: signers.last(),
                shadow_mode: statement.ready.is_some(),
            };
            events.push(applied.about(&number, slug)?);
        }
        if let (Some(reason), true) = (&statement.reason, statement.bans.is_empty()) {
            let waived = Event::Waived {
                reason,
                signer_fingerprint: signers.last(),
            };
            events.push(waived.about(&number, slug)?);
        }
        let rationale = main.proposal.rationale();
        for title in ground.titles(&draft.retires) {
            let reason = Some(rationale.as_str());
            events.push(Event::Retired { reason }.about(&title, slug)?);
        }
        Ok(events)
    }
}

//! From signed records to a plan: what becomes of the work tree, and what the audit log is told.

use base::error::Result;
use format::{Content, FORMAT, File, Mode, Paths, RepoPathBuf, Unit};
use gate::{Layout, Overlay};
use serde_json::{Value, json};

use crate::draft::Source;
use crate::plan::{Done, Outcome, Plan};
use crate::review::Review;
use crate::room::{is_left_alone, without_ignored};
use crate::signed::{Signed, signers_of};
use crate::{Texts, Writes, commit};
use owner::staging::{Steps, not_in_head};

impl Signed<'_> {
    /// `command` names the run, so that only the same command finishes it.
    pub fn plan(self, commits: bool, command: &str) -> Result<Plan> {
        let Review {
            ground,
            draft,
            main,
            ..
        } = &self.review;
        let project = ground.project;
        let texts = self.texts_afterwards()?;
        let wanted = Content::union(texts.values());
        let written = self.unit_files(&texts)?;
        let ledger = self.ledger_files()?;

        let mut plan = Plan::new(project, command, self.done()?);
        plan.move_histories_aside(project, &draft.clones);
        // The proposal holds the edits before any file is put back, and a draft goes last.
        let (kept, gone): (Writes, Writes) = ledger
            .clone()
            .into_iter()
            .partition(|(_, file)| file.is_some());
        for writes in [&kept, &written, &gone] {
            plan.write(project, writes)?;
        }
        let whole = commit::Commit::of(&self, &texts, ledger)?;
        plan.done.paths = not_in_head(project, &whole.files)?;
        plan.done.message.clone_from(&whole.message);
        plan.git = match commits {
            true => Steps::committing(project, &whole.files, &written, &whole.message)?,
            false => {
                Steps::without_commit(project, &written, self.trust.is_in_force(main.record.id))?
            }
        };
        plan.events = self.events();
        if !commits {
            // A formatter may get at these files before they are committed.
            let is_live = self.trust.is_in_force(main.record.id);
            project.remember_written(
                &main.proposal,
                if is_live { wanted } else { Content::default() },
            );
        }
        Ok(plan)
    }

    /// The files that turn the units of the work tree into some texts.
    fn unit_files(&self, texts: &Texts) -> Result<Writes> {
        let review = &self.review;
        let (mut found, mut wanted) = (Content::default(), Content::default());
        for (unit, text) in texts
            .iter()
            .filter(|(unit, _)| !is_left_alone(review, unit))
        {
            found.files.extend(review.ground.found(unit)?.files);
            wanted.files.extend(text.files.clone());
        }
        let found = without_ignored(review.ground.project, found, &wanted)?;
        let changes = found.changes(&wanted).into_iter();
        Ok(changes
            .map(|(path, _, file)| (path.to_owned(), file.cloned()))
            .collect())
    }

    /// What each unit of the work tree holds afterwards. One that is left out stays as it is.
    fn texts_afterwards(&self) -> Result<Texts> {
        let Review { draft, main, .. } = &self.review;
        let steps = main.composed.steps.iter();
        if self.trust.is_in_force(main.record.id) || main.record.statement.is_root() {
            return Ok(steps
                .map(|(unit, step)| (unit.clone(), step.text.clone()))
                .collect());
        }
        // Where the diff does not hold the edits, the work tree is their only copy.
        if !matches!(draft.source, Source::Edits) || main.bar.is_some() {
            return Ok(Texts::new());
        }
        let approved =
            steps.filter_map(|(unit, step)| Some((unit.clone(), step.approved.clone()?)));
        self.sparing_unguarded(approved.collect())
    }

    /// The target of a new link is guarded only once that link is live, so it is not put back.
    fn sparing_unguarded(&self, mut approved: Texts) -> Result<Texts> {
        let Review { ground, draft, .. } = &self.review;
        let edited = Content::union(draft.texts.values());
        let has_links = edited.files.values().any(|file| file.mode == Mode::Link);
        let is_policy = approved.contains_key(&Unit::Policy);
        let Some(policy) = ground.verdict.policy().filter(|_| has_links || is_policy) else {
            return Ok(approved);
        };
        let files = Overlay::changed(&ground.files, &edited, &Content::union(approved.values()));
        let layout = Layout::of(&policy.settings, &files)?;
        for (unit, text) in approved
            .iter_mut()
            .filter(|(unit, _)| **unit != Unit::Policy)
        {
            let found = ground.found(unit)?;
            let mut all = found.files.iter().chain(&text.files);
            if !all.any(|(path, file)| layout.needs_approval(path, file.mode)) {
                *text = found;
            }
        }
        Ok(approved)
    }

    /// The records and proposals to write, and the draft that they take the place of.
    fn ledger_files(&self) -> Result<Writes> {
        let Review { ground, draft, .. } = &self.review;
        let mut writes = ground.mends.clone();
        writes.extend(draft.files.clone());
        if let (Source::Proposal, Some(earlier)) = (&draft.source, &draft.earlier) {
            let name = &earlier.name;
            if earlier.header.format() == FORMAT && !self.holds_a_ban(&name.record_path()) {
                let files = [name.text_path(), name.signature_path(), name.record_path()];
                writes.extend(files.map(|path| (path, None)));
            }
        }
        for part in self.review.parts() {
            let name = &part.proposal.name;
            writes.insert(
                name.text_path(),
                Some(File::new(Mode::Plain, part.proposal.bytes.clone())),
            );
            writes.insert(
                name.record_path(),
                Some(File::new(Mode::Plain, part.record.to_bytes())),
            );
        }
        Ok(writes)
    }

    /// A ban counts with one signature, so its record must stay.
    fn holds_a_ban(&self, record: &RepoPathBuf) -> bool {
        let mut banning = self
            .trust
            .banning()
            .filter_map(|(id, _)| self.review.ground.record(id));
        banning.any(|own| own.name().record_path() == *record)
    }

    fn done(&self) -> Result<Done> {
        let Review { ground, main, .. } = &self.review;
        let id = main.record.id;
        let statement = &main.record.statement;
        let entry = self.trust.ledger().get(&id);
        let outcome = match entry.and_then(|entry| self.trust.ready_at(id, entry)) {
            _ if !self.trust.counted().contains(&id) => {
                let policies = entry.into_iter().flat_map(|entry| entry.authorities(id));
                let thresholds =
                    policies.filter_map(|policy| self.trust.ledger().get(&policy)?.threshold());
                let has = signers_of(self.trust.ledger(), id).len();
                Outcome::Short {
                    has,
                    needs: thresholds.max().unwrap_or(1).max(has + 1),
                }
            }
            Some(ready) => Outcome::Waits(ready),
            None => Outcome::Live,
        };
        let mut overtaken = Vec::new();
        if outcome == Outcome::Live && !statement.is_root() {
            let carried = Vec::from_iter(
                self.review
                    .parts()
                    .flat_map(|part| part.record.statement.replaced())
                    .map(|(_, old)| old),
            );
            for waiting in ground
                .waiting()?
                .into_iter()
                .filter_map(|id| ground.record(id))
            {
                let is_passed = waiting.statement.changes.keys().any(|unit| {
                    statement.changes.contains_key(unit)
                        && !self.trust.below(&[id].into(), unit).contains(&waiting.id)
                });
                let is_settled =
                    carried.contains(&waiting.id) || statement.retires.contains(&waiting.id);
                overtaken.extend(
                    ((is_passed || statement.policy.is_some()) && !is_settled)
                        .then(|| ground.title(waiting.id)),
                );
            }
        }
        Ok(Done {
            name: main.proposal.name.clone(),
            statement: id,
            outcome,
            bans: !statement.bans.is_empty(),
            changes_files: !main.composed.steps.is_empty(),
            needs_files: main.bar.is_some() && !statement.is_root(),
            retired: statement
                .retires
                .iter()
                .map(|id| ground.title(*id))
                .collect(),
            overtaken,
            paths: Paths::new(),
            message: String::new(),
            committed: super::Committed::No,
        })
    }

    fn events(&self) -> Vec<(String, Value)> {
        let Review {
            ground,
            draft,
            main,
            ..
        } = &self.review;
        let id = main.record.id;
        let statement = &main.record.statement;
        let signers = signers_of(self.trust.ledger(), id);
        let target = main.composed.steps.keys().next();
        let mut events = Vec::new();
        let mut add = |action: &str, number: String, mut fields: Value| {
            fields["proposal_id"] = json!(number);
            fields["skill_slug"] = json!(target.map_or("", Unit::slug));
            events.push((format!("skill_patch_{action}"), fields));
        };
        let number = main.proposal.id().to_string();
        if draft.number.is_none() && target.is_some() {
            add(
                "proposed",
                number.clone(),
                json!({"unit": target, "adoption": main.bar.is_some()}),
            );
        }
        if statement.is_root() || !self.trust.counted().contains(&id) {
            add("signed", number, json!({"signer_fingerprints": signers}));
            return events;
        }
        if target.is_some() {
            let fields = json!({
                "commit_sha": statement.diff,
                "signer_fingerprint": signers.last(),
                "shadow_mode": statement.ready.is_some(),
            });
            add("applied", number.clone(), fields);
        }
        if let Some(reason) = statement
            .reason
            .as_ref()
            .filter(|_| statement.bans.is_empty())
        {
            add(
                "waived",
                number,
                json!({"reason": reason, "signer_fingerprint": signers.last()}),
            );
        }
        for retired in &draft.retires {
            add(
                "retired",
                ground.title(*retired),
                json!({"reason": main.proposal.rationale()}),
            );
        }
        events
    }
}

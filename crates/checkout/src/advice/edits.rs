//! The words for files that are not those of their head, and the ways out that every door shares.

use base::error::{Error, Result};
use base::limits;
use base::text::{count, moment};
use format::{Content, Digest, File, Policy, Record, RepoPath, RepoPathBuf, StatementId, Unit};
use gate::Class;
use ledger::Trust;

use super::causes::{FORMATTING, is_reformatted};
use super::{Advice, quoted, sign_command};
use crate::{Finding, Rule, ScanHit, screen_added};

/// A unit that fails, as it is and as it should be.
pub(super) struct Edit<'a> {
    pub unit: &'a Unit,
    pub found: Content,
    /// `None` where there is no one good text to go back to, or it is lost.
    pub approved: Option<Content>,
    /// Why one of its files could not be signed, whatever it holds.
    pub unfit: Option<Error>,
}

impl<'a> Advice<'a> {
    /// Files that are not those of the unit's head.
    pub(super) fn unsigned(self, unit: &Unit, found: Digest) -> Result<Finding> {
        let edit = self.edit_of(unit)?;
        let subject = match unit {
            Unit::Policy => "the policy",
            Unit::Path(path) => path.as_str(),
        };
        let message = format!("{subject} has a change that the Owner did not sign");
        let mut finding = self.whole(Rule::Unsigned, unit, message);
        if let Some(approved) = &edit.approved {
            let changes = approved.changes(&edit.found);
            finding = finding.about(changes.iter().map(|(path, ..)| (*path).to_owned()));
            finding = finding.notes(changes.into_iter().map(describe_change));
            finding
                .notes
                .extend(is_reformatted(approved, &edit.found).then(|| FORMATTING.to_owned()));
        }
        if let Some(error) = edit.unfit.clone() {
            finding = Finding::from_error(Rule::Unreadable, unit, error).about(finding.paths);
        } else if let Some(record) = self.claim_to(unit, found) {
            self.tell_of_claim(&mut finding, record)?;
        }
        if self.is_about_litter(&finding, &edit) {
            let note = "it matches the policy's `ignore`, which passes over untracked files only";
            finding.notes.push(note.to_owned());
            let untrack = format!("{} rm --cached -- {}", self.git(), quoted(&finding.paths));
            return Ok(finding.help(format!("untrack it, and commit: {untrack}")));
        }
        match self.project {
            Some(project) => self.advise_in(project, &mut finding, &edit)?,
            None => self.advise_on_commit(&mut finding, &edit)?,
        }
        Ok(finding)
    }

    fn edit_of<'u>(self, unit: &'u Unit) -> Result<Edit<'u>> {
        let files = self.on.case.files;
        let mut edit = Edit {
            unit,
            found: Content::default(),
            approved: None,
            unfit: None,
        };
        for (path, entry) in self
            .on
            .verdict
            .units
            .get(unit)
            .into_iter()
            .flat_map(|found| &found.entries)
        {
            let is_huge = files.size(path, entry)? > limits::FILE_BYTES as u64;
            let loaded = path.require_plain().and_then(|()| files.file(path, entry));
            let file = match loaded {
                Ok(file) => file,
                Err(error) if is_huge || !path.is_plain() => {
                    edit.unfit.get_or_insert(error);
                    File::named_by(entry.mode, Digest::ABSENT)
                }
                Err(error) => return Err(error),
            };
            edit.found.files.insert(path.clone(), file);
        }
        let texts = self.texts();
        let banned = self.trust().map(Trust::bans);
        let digest = texts
            .head_digest(unit)
            .filter(|digest| banned.is_none_or(|bans| !bans.contains(digest)));
        if let Some(digest) = digest {
            edit.approved = texts.find(unit, digest)?;
        }
        Ok(edit)
    }

    /// The newest record that names these very files, and is not in force.
    fn claim_to(self, unit: &Unit, found: Digest) -> Option<&'a Record> {
        let trust = self.trust()?;
        let names_them = |record: &Record| match (unit, &record.statement.policy) {
            (Unit::Policy, Some(policy)) => policy.files().digest_as(unit) == found,
            _ => record
                .statement
                .changes
                .get(unit)
                .is_some_and(|change| change.digest == found),
        };
        let claims = self.on.verdict.records.all().map(AsRef::as_ref);
        let open = claims.filter(|record| names_them(record) && !trust.is_in_force(record.id));
        open.filter(|record| !record.statement.is_root())
            .max_by_key(|record| record.statement.made)
    }

    fn tell_of_claim(self, finding: &mut Finding, record: &Record) -> Result<()> {
        let Some(trust) = self.trust() else {
            return Ok(());
        };
        let (title, statement) = (self.title(record.id), &record.statement);
        if trust.counted().contains(&record.id) {
            let ready = statement.ready.filter(|_| trust.is_waiting(record.id));
            let note = |ready| {
                format!(
                    "it is the text of {title}, which can be promoted on {}",
                    moment(ready)
                )
            };
            finding.notes.extend(ready.map(note));
            return Ok(());
        }
        finding.rule = Rule::BadSignature;
        finding.message = format!(
            "{} is the text of {title}, which does not count",
            finding.unit
        );
        let mut named = statement
            .under
            .iter()
            .copied()
            .chain(statement.replaced().map(|(_, old)| old));
        match named.find(|id| !trust.counted().contains(id)) {
            Some(missing) => {
                let note = format!(
                    "it builds on {}, which does not count here",
                    self.title(missing)
                );
                finding.notes.push(note);
                if let Some(commit) = self.commit_that_brought(missing)? {
                    let pick = format!("{} cherry-pick {}", self.git(), commit.short());
                    finding
                        .help
                        .push(format!("pick the commit that it needs first: {pick}"));
                }
            }
            None => finding.notes.extend(signatures_of(record.id, trust)),
        }
        Ok(())
    }

    fn commit_that_brought(self, id: StatementId) -> Result<Option<git::CommitId>> {
        let is_here = self.on.verdict.records.by_id.contains_key(&id);
        let (Some(repo), Some(record), false) = (self.on.repo, self.record(id), is_here) else {
            return Ok(None);
        };
        let branches = Vec::from_iter(repo.default_branches().into_iter().map(|branch| branch.tip));
        Ok(repo
            .commits(&branches, &[], &[&record.name().record_path()])?
            .pop())
    }

    /// Whether all that is wrong is new litter, which only has to leave the index.
    fn is_about_litter(self, finding: &Finding, edit: &Edit) -> bool {
        let is_new_litter = |path: &RepoPathBuf| {
            let is_new = edit
                .approved
                .as_ref()
                .is_some_and(|approved| !approved.files.contains_key(path));
            let class = edit
                .found
                .files
                .get(path)
                .map(|file| self.on.verdict.layout.classify(path, file.mode));
            is_new && class == Some(Class::Litter)
        };
        !finding.paths.is_empty() && finding.paths.iter().all(is_new_litter)
    }

    fn advise_on_commit(self, finding: &mut Finding, edit: &Edit) -> Result<()> {
        let restoring = self.restoring(edit, &finding.paths)?;
        if !restoring.is_empty() {
            finding.help.push(format!(
                "restore the approved content, and commit: {}",
                restoring.join(" && ")
            ));
        }
        if edit.unfit.is_none() && can_be_signed(edit) {
            let lead = if restoring.is_empty() {
                "the"
            } else {
                "or the"
            };
            finding.help.push(format!(
                "{lead} Owner signs it as it stands: {}",
                sign_command(edit.unit)
            ));
        } else if restoring.is_empty() {
            finding.help.push(format!(
                "put the wanted text in place, and the Owner runs: {}",
                sign_command(edit.unit)
            ));
        }
        Ok(())
    }

    /// The commands that make some tracked paths what they should be.
    pub(super) fn restoring(self, edit: &Edit, paths: &[RepoPathBuf]) -> Result<Vec<String>> {
        let (Some(approved), Some(repo)) = (&edit.approved, self.on.repo) else {
            return Ok(Vec::new());
        };
        let (kept, added): (Vec<_>, Vec<_>) = paths
            .iter()
            .cloned()
            .partition(|path| approved.files.contains_key(path));
        let mut commands = Vec::from_iter((!added.is_empty()).then(|| self.remove(&added)));
        if !kept.is_empty() {
            let source = match self
                .texts()
                .commit_with(edit.unit, approved.digest_as(edit.unit))?
            {
                Some(commit) => commit.short(),
                // A promotion that was edited before its commit: only its diff held the text.
                None if self.project.is_some() => repo.store(approved)?.to_string(),
                None => return Ok(Vec::new()),
            };
            commands.push(self.restore(&source, &kept));
        }
        Ok(commands)
    }
}

/// Whether `sign` would take a unit as it is, with no flag.
fn can_be_signed(edit: &Edit) -> bool {
    if *edit.unit == Unit::Policy {
        let policy = Policy::parse(&edit.found);
        return policy
            .is_ok_and(|policy| (1..=policy.signers.len()).contains(&policy.settings.threshold));
    }
    let hits = screen_added(&edit.approved.clone().unwrap_or_default(), &edit.found);
    let mut hits = hits.into_iter().map(ScanHit::in_signed_text);
    !hits.any(|hit| hit.blocks() && !hit.finding.rule.is_new_power())
}

/// How far a statement is from each policy's threshold.
fn signatures_of(id: StatementId, trust: &Trust) -> Vec<String> {
    let Some(entry) = trust.ledger().get(&id) else {
        return Vec::new();
    };
    let notes = entry.authorities(id).into_iter().filter_map(|policy| {
        let needed = trust.ledger().get(&policy)?.threshold()?;
        let signed = entry.signers_under(policy, |_| true);
        (signed < needed).then(|| {
            format!(
                "it has {} by listed keys, and needs {needed}",
                count(signed, "signature")
            )
        })
    });
    notes.collect()
}

/// One line on how a file differs.
fn describe_change((path, old, new): (&RepoPath, Option<&File>, Option<&File>)) -> String {
    match (old, new) {
        (None, _) => format!("added {path}"),
        (_, None) => format!("removed {path}"),
        (Some(old), Some(new)) if old.mode != new.mode => {
            format!(
                "changed {path} from mode {} to {}",
                old.mode.octal(),
                new.mode.octal()
            )
        }
        _ => format!("changed {path}"),
    }
}

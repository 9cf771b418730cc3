//! The words for files that are not those of their head, and the ways out that every door shares.

use base::error::{Error, Result};
use base::limits;
use base::text::{count, moment};
use format::INSTALLED;
use format::{Content, Digest, File, Policy, Record, RepoPath, RepoPathBuf, StatementId, Unit};
use gate::Class;
use ledger::Trust;

use super::Adviser;
use super::causes::{FORMATTING, is_reformatted};
use super::commands::{put_in_place, sign_command};
use super::submodules::on_submodule;
use crate::screen::{ScanHit, screen_added};
use crate::texts::head_digest;
use crate::{Finding, Rule};

/// A unit that fails, as it is and as it should be.
pub(super) struct Edit<'a> {
    pub unit: &'a Unit,
    pub found: Content,
    /// `None` where there is no one good text to go back to, or it is lost.
    pub approved: Option<Content>,
    /// Why one of its files could not be signed, whatever it holds.
    pub unfit: Option<Error>,
}

impl Edit<'_> {
    /// Whether the approved text is known, and lacks a file.
    pub fn adds(&self, path: &RepoPath) -> bool {
        let approved = self.approved.as_ref();
        approved.is_some_and(|text| !text.files.contains_key(path))
    }
}

impl<'a> Adviser<'a> {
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
            if is_reformatted(approved, &edit.found) {
                finding.notes.push(FORMATTING.to_owned());
            }
        }
        if let Some(project) = self.project
            && let Some(finding) = on_submodule(project, &edit)
        {
            return Ok(finding);
        }
        if let Some(error) = edit.unfit.clone() {
            finding = Finding::from_error(Rule::Unreadable, unit, error).about(finding.paths);
        } else if let Some(record) = self.claim_to(unit, found) {
            self.tell_of_claim(&mut finding, record)?;
        }
        self.tell_of_source(&mut finding, found);
        if self.is_about_litter(&finding, &edit) {
            let note = "such a file is passed over only while git does not track it";
            finding.notes.push(note.to_owned());
            finding.help.push(self.untracking(&finding.paths));
            return Ok(finding);
        }
        match self.project {
            Some(project) => self.advise_in(project, &mut finding, &edit)?,
            None => finding
                .help
                .extend(self.ways_from_commit(&edit, &finding.paths)?),
        }
        Ok(finding)
    }

    pub(super) fn edit_of<'u>(self, unit: &'u Unit) -> Result<Edit<'u>> {
        let files = self.case.files;
        let mut edit = Edit {
            unit,
            found: Content::default(),
            approved: None,
            unfit: None,
        };
        let found = self.verdict.units.get(unit);
        for (path, entry) in found.into_iter().flat_map(|found| &found.entries) {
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
        if let Some(digest) = head_digest(self.verdict, unit)
            && self
                .trust()
                .is_none_or(|trust| !trust.is_banned(unit, digest))
        {
            edit.approved = match self.project {
                // No commit and no diff holds installed text.
                Some(project) if unit.path().is_within(INSTALLED) => {
                    project.text_of(unit, digest)?
                }
                _ => self.texts().find(unit, digest)?,
            };
        }
        Ok(edit)
    }

    /// The newest record that names these very files, and is not in force.
    fn claim_to(self, unit: &Unit, found: Digest) -> Option<&'a Record> {
        let trust = self.trust()?;
        let claims = self.verdict.records.all().filter(|record| {
            digest_in(record, unit) == Some(found)
                && !trust.is_in_force(record.id)
                && !record.statement.is_root()
        });
        claims
            .max_by_key(|record| record.statement.made)
            .map(AsRef::as_ref)
    }

    fn tell_of_claim(self, finding: &mut Finding, record: &Record) -> Result<()> {
        let Some(trust) = self.trust() else {
            return Ok(());
        };
        let (title, statement) = (self.title(record.id), &record.statement);
        if trust.counted().contains(&record.id) {
            if let Some(ready) = statement.ready.filter(|_| trust.is_waiting(record.id)) {
                let ready = moment(ready);
                let note = format!("it is the text of {title}, which can be promoted on {ready}");
                finding.notes.push(note);
            }
            return Ok(());
        }
        let unit = &finding.unit;
        finding.message = format!("{unit} is the text of {title}, which does not count");
        finding.rule = Rule::BadSignature;
        let replaced = statement.replaced().map(|(_, old)| old);
        let mut named = statement.under.iter().copied().chain(replaced);
        let Some(missing) = named.find(|id| !trust.counted().contains(id)) else {
            finding.notes.extend(signatures_of(record.id, trust));
            return Ok(());
        };
        let title = self.title(missing);
        let note = format!("it builds on {title}, which does not count here");
        finding.notes.push(note);
        if let Some(commit) = self.commit_that_brought(missing)? {
            let pick = format!("{} cherry-pick {}", self.git(), commit.short());
            let help = format!("pick the commit that it needs first: {pick}");
            finding.help.push(help);
        }
        Ok(())
    }

    fn commit_that_brought(self, id: StatementId) -> Result<Option<git::CommitId>> {
        let is_here = self.verdict.records.by_id.contains_key(&id);
        let (Some(repo), Some(record), false) = (self.repo, self.record(id), is_here) else {
            return Ok(None);
        };
        let branches = Vec::from_iter(repo.default_branches().into_iter().map(|branch| branch.tip));
        let path = record.name().record_path();
        Ok(repo.commits(&branches, &[], &[&path])?.pop())
    }

    /// Whether all that is wrong is new litter or a personal file, which only has to leave the index.
    fn is_about_litter(self, finding: &Finding, edit: &Edit) -> bool {
        let layout = &self.verdict.layout;
        !finding.paths.is_empty()
            && finding.paths.iter().all(|path| {
                let found = edit.found.files.get(path);
                let class = found.map(|file| layout.classify(path, file.mode));
                edit.adds(path) && matches!(class, Some(Class::Litter | Class::Personal))
            })
    }

    /// The ways out of an edit that is committed.
    fn ways_from_commit(self, edit: &Edit, paths: &[RepoPathBuf]) -> Result<Vec<String>> {
        let restoring = self.restoring(edit, paths)?.join(" && ");
        let restore = format!("restore the approved content, and commit: {restoring}");
        let sign = format!(
            "the Owner signs it as it stands: {}",
            sign_command(edit.unit)
        );
        Ok(match (!restoring.is_empty(), can_be_signed(edit)) {
            (true, true) => vec![restore, format!("or {sign}")],
            (true, false) => vec![restore],
            (false, true) => vec![sign],
            (false, false) => vec![put_in_place(edit.unit)],
        })
    }

    /// The commands that make some tracked paths what they should be.
    pub(super) fn restoring(self, edit: &Edit, paths: &[RepoPathBuf]) -> Result<Vec<String>> {
        let (Some(approved), Some(repo)) = (&edit.approved, self.repo) else {
            return Ok(Vec::new());
        };
        let (added, kept): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|path| edit.adds(path));
        let mut commands = Vec::from_iter((!added.is_empty()).then(|| self.remove(&added)));
        if !kept.is_empty() {
            let digest = approved.digest_as(edit.unit);
            let source = match self.texts().commit_with(edit.unit, digest)? {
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

/// The digest that a record gives to a unit.
fn digest_in(record: &Record, unit: &Unit) -> Option<Digest> {
    match (unit, &record.statement.policy) {
        (Unit::Policy, Some(policy)) => Some(policy.files().digest_as(unit)),
        _ => Some(record.statement.changes.get(unit)?.digest),
    }
}

/// Whether `sign` would take a unit as it is, with no flag.
fn can_be_signed(edit: &Edit) -> bool {
    if edit.unfit.is_some() {
        return false;
    }
    if *edit.unit == Unit::Policy {
        let policy = Policy::parse(&edit.found);
        return policy
            .is_ok_and(|policy| (1..=policy.signers.len()).contains(&policy.settings.threshold));
    }
    let hits = screen_added(&edit.approved.clone().unwrap_or_default(), &edit.found);
    let mut hits = hits.into_iter().map(ScanHit::in_signed_text);
    !hits.any(|hit| hit.blocks() && !hit.finding.rule.is_new_power())
}

/// How far a statement is from its threshold.
fn signatures_of(id: StatementId, trust: &Trust) -> Vec<String> {
    let Some(entry) = trust.ledger().get(&id) else {
        return Vec::new();
    };
    let note = entry.shortfall(id, trust.ledger()).map(|(signed, quorum)| {
        let (has, needed) = (count(signed, "signature"), quorum.threshold);
        format!("it has {has} by listed keys, and needs {needed}")
    });
    Vec::from_iter(note)
}

/// One line on how a file differs.
fn describe_change((path, old, new): (&RepoPath, Option<&File>, Option<&File>)) -> String {
    match (old, new) {
        (None, _) => format!("added {path}"),
        (_, None) => format!("removed {path}"),
        (Some(old), Some(new)) if old.mode != new.mode => {
            let (old, new) = (old.mode.octal(), new.mode.octal());
            format!("changed {path} from mode {old} to {new}")
        }
        _ => format!("changed {path}"),
    }
}

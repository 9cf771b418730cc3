//! What `verify` and a push share: putting a case together from commits, and reporting the verdict.
//! It needs no work tree, and reads no cache.

use base::error::Result;
use format::{Fingerprint, StatementId, Time, Unit};
use gate::{Case, Records, Snapshot, Verdict};
use git::{CommitId, Repo};
use keys::SignatureChecker;

use super::plain_folder::PlainFolder;
use super::report::{Landed, Report};
use super::span::Span;
use super::{caveats, lost_modes, signed_diffs};
use crate::Finding;
use crate::advice::{Adviser, outside_links};
use crate::history::{History, older};

/// What every case at one door has in common. [`Case`] explains the fields that it shares.
pub struct Examiner {
    pub verifier: SignatureChecker,
    pub now: Time,
    pub chosen: Option<StatementId>,
    pub remembered: Option<StatementId>,
    pub trusted: Vec<Fingerprint>,
    pub default_branch: Option<Records>,
    pub is_push: bool,
    /// What is only taken on trust is refused.
    pub is_strict: bool,
    /// The command that pins a root at this door, up to its `--root`.
    pub pin_command: String,
}

impl Examiner {
    /// Judges some commits.
    pub fn commits(&self, repo: &Repo, span: Span) -> Result<Report> {
        let files = span.files(repo)?;
        let history = History::search(repo, &[span.tip()], span.base().as_slice())?;
        let records = history.records_beside(repo, &*files)?;
        let base = repo.tree_of(span.base())?;
        let is_pinned = self.chosen.or(self.remembered).is_some();
        let past = match history.older_root() {
            Some(_) if !is_pinned => older::past(repo, &[span.tip()])?,
            _ => None,
        };
        let case = Case {
            history: &records,
            base: (!matches!(span, Span::Whole(_))).then_some(&base),
            older: past.as_ref(),
            ..self.case(&*files)
        };
        let verdict = gate::judge(&case)?;

        let mut findings = self.findings(Some(repo), &case, &verdict, &span.ends())?;
        findings.extend(caveats::of_shallow_clone(repo, span)?);
        for finding in &mut findings {
            if !finding.blames_the_clock {
                finding.commit = Some(commit_to_blame(repo, span, finding)?);
            }
        }
        let base_records = Records::read(&base)?;
        if let Some(base) = span.base().filter(|_| !base_records.by_id.is_empty()) {
            findings.extend(older::rewritten_by(repo, base, span.tip())?);
        }
        let landed = Landed::all_in(&verdict, &base_records, &history);
        Ok(self.report(findings, landed, verdict))
    }

    /// Judges a folder that has no git.
    pub fn folder(&self, mut folder: PlainFolder) -> Result<Report> {
        if !system::platform::HAS_MODES {
            let verdict = gate::judge(&self.case(&folder))?;
            folder.executable = lost_modes::executable_in(&folder, &verdict)?;
        }
        let case = self.case(&folder);
        let verdict = gate::judge(&case)?;
        let mut findings = self.findings(None, &case, &verdict, &[])?;
        findings.push(caveats::of_plain_folder());
        let landed = Landed::all_in(&verdict, &Records::default(), &History::default());
        Ok(self.report(findings, landed, verdict))
    }

    fn case<'c>(&'c self, files: &'c dyn Snapshot) -> Case<'c> {
        Case {
            chosen: self.chosen,
            remembered: self.remembered,
            trusted: &self.trusted,
            default_branch: self.default_branch.as_ref(),
            is_push: self.is_push,
            ..Case::new(files, &self.verifier, self.now)
        }
    }

    /// The violations in words, and what else can add a refusal or a warning.
    fn findings(
        &self,
        repo: Option<&Repo>,
        case: &Case,
        verdict: &Verdict,
        tips: &[CommitId],
    ) -> Result<Vec<Finding>> {
        let adviser = Adviser {
            asked: &Default::default(),
            repo,
            case,
            verdict,
            tips,
            pin_command: &self.pin_command,
            project: None,
        };
        let mut findings = adviser.findings()?;
        let heads = verdict.trust.as_ref().map(|trust| trust.heads());
        let is_approved = |unit: &Unit| heads.is_some_and(|heads| heads.contains_key(unit));
        findings.extend(outside_links(&verdict.layout, is_approved));
        if let Some(trust) = &verdict.trust {
            findings.extend(signed_diffs::scan(case, verdict, trust)?);
            findings.extend(caveats::of_revoked_keys(trust, &self.verifier));
        }
        Ok(findings)
    }

    fn report(&self, mut findings: Vec<Finding>, landed: Vec<Landed>, verdict: Verdict) -> Report {
        if self.is_strict {
            findings.iter_mut().for_each(caveats::make_strict);
        }
        Report {
            findings,
            landed,
            verdict,
        }
    }
}

/// The newest commit of a span that changed what a finding is about, or else its tip. This is
/// advice, and decides nothing.
fn commit_to_blame(repo: &Repo, span: Span, finding: &Finding) -> Result<CommitId> {
    /// A command line holds only so much.
    const MOST_PATHS: usize = 50;
    let paths = finding.paths.iter().filter(|path| path.is_plain());
    let mut paths = Vec::from_iter(paths.take(MOST_PATHS).map(|path| path.as_path()));
    if let (true, Unit::Path(path)) = (paths.is_empty(), &finding.unit) {
        paths.push(path);
    }
    let is_worth_a_search = finding.is_error() && paths.iter().any(|path| path.is_plain());
    let last = match is_worth_a_search {
        true => repo.last_change(span.tip(), span.base(), &paths)?,
        false => None,
    };
    Ok(last.unwrap_or(span.tip()))
}

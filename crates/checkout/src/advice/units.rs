//! The words for a unit whose head is not good: disputed, banned, too early or taken back.

use base::error::Result;
use base::text::moment;
use format::{Digest, Paths, Record, RepoPath, StatementId, Time, Unit};
use gate::Records;
use ledger::Flaw;

use super::Adviser;
use super::commands::{put_in_place, sign_command};
use super::work_tree::dropping_from_own;
use crate::{Finding, Rule};

impl Adviser<'_> {
    pub(super) fn unit(self, unit: &Unit, found: Digest, flaw: &Flaw) -> Result<Finding> {
        let (rule, why) = match flaw {
            Flaw::Unsigned => return self.unsigned(unit, found),
            Flaw::Banned(text) => {
                let mut finding = self.banned(unit, *text);
                if let Some(project) = self
                    .project
                    .filter(|project| project.installed_as(unit).is_some())
                {
                    finding
                        .help
                        .extend(dropping_from_own(project, &self.edit_of(unit)?)?);
                }
                return Ok(finding);
            }
            Flaw::AtSource(flaw) => return Ok(self.at_source(unit, flaw)),
            Flaw::Waiting(id, until) => return Ok(self.too_early(unit, *id, *until)),
            Flaw::Dispute(rivals) => {
                let mut titles = Vec::from_iter(rivals.iter().map(|id| self.title(*id)));
                titles.sort();
                let titles = titles.join(" and ");
                let why = format!("{titles} landed apart, and nobody has signed the result");
                (Rule::Mismatch, format!("is in dispute: {why}"))
            }
            Flaw::Retired(id) => (Rule::Retired, self.rests_on(*id, "was retired")),
            Flaw::OtherPolicy(id) => {
                let why = "was signed under a policy other than the present one";
                (Rule::BadSignature, self.rests_on(*id, why))
            }
            Flaw::Disowned(id) => {
                let why = "needs a key that the default branch has removed";
                (Rule::BadSignature, self.rests_on(*id, why))
            }
            Flaw::NotAsShown(id) => {
                let why = format!("is not what the diff of {} yields", self.title(*id));
                (Rule::Mismatch, why)
            }
        };
        let finding = self.whole(rule, unit, format!("{unit} {why}"));
        Ok(finding.help(put_in_place(unit)))
    }

    fn rests_on(self, id: StatementId, which: &str) -> String {
        format!("rests on {}, which {which}", self.title(id))
    }

    /// A finding about all of a unit.
    pub(super) fn whole(self, rule: Rule, unit: &Unit, message: String) -> Finding {
        let found = self.verdict.units.get(unit).into_iter();
        let files = found.flat_map(|found| found.entries.keys().cloned());
        let roots = unit.roots().into_iter().map(RepoPath::to_owned);
        Finding::error(rule, unit, message).about(Paths::from_iter(files.chain(roots)))
    }

    fn too_early(self, unit: &Unit, id: StatementId, until: Time) -> Finding {
        let (title, until) = (self.title(id), moment(until));
        let message = format!("{unit}: {title} is in shadow until {until}");
        let finding = self.whole(Rule::TooEarly, unit, message);
        self.blaming_the_clock(&finding).unwrap_or_else(|| {
            let lead = "or the Owner puts the wanted text in place, old or new, and signs it";
            finding
                .help("wait until then; undoing the promotion would count as a rollback")
                .help(format!("{lead}: {}", sign_command(unit)))
        })
    }

    pub(super) fn banned(self, unit: &Unit, text: Digest) -> Finding {
        let Some(ban) = ban_of(text, &self.verdict.records) else {
            return self.banned_elsewhere(unit, text);
        };
        if let Some(source) = &ban.source {
            return self.banned_by_source(unit, source, ban);
        }
        let message = format!("{unit} has text that {} revoked", self.title(ban.id));
        let mut finding = self.whole(Rule::Revoked, unit, message);
        finding.notes.extend(ban.statement.reason.clone());
        if self
            .trust()
            .is_some_and(|trust| !trust.counted().contains(&ban.id))
        {
            let sign = format!("skill-patch sign {}", self.handle(ban));
            finding = finding.help(format!("another signer completes the revocation: {sign}"));
        }
        let lead = "change or remove that text, and the Owner runs";
        finding.help(format!("{lead}: {}", sign_command(unit)))
    }

    fn banned_elsewhere(self, unit: &Unit, text: Digest) -> Finding {
        let ban = self.case.default_branch.and_then(|all| ban_of(text, all));
        let (git, branch) = (self.git(), self.default_branch());
        let title = ban.map_or("a proposal".to_owned(), |ban| match &ban.source {
            Some(source) => format!("the source {source}"),
            None => self.title(ban.id),
        });
        let message = format!("{unit} has text that {title} on {branch} revoked");
        self.whole(Rule::Revoked, unit, message)
            .notes(ban.and_then(|ban| ban.statement.reason.clone()))
            .help(format!("take it in: {git} merge --no-edit {branch}"))
    }
}

fn ban_of(text: Digest, records: &Records) -> Option<&Record> {
    let mut all = records.all().chain(records.brought());
    let ban = all.find(|record| record.statement.bans.contains(&text));
    ban.map(AsRef::as_ref)
}

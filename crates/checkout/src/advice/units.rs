//! The words for a unit whose head is not good: disputed, banned, too early or taken back.

use base::error::Result;
use base::text::moment;
use format::{Digest, Record, RepoPath, StatementId, Unit};
use ledger::{Flaw, Trust};

use super::{Advice, sign_command};
use crate::{Finding, Rule};

impl<'a> Advice<'a> {
    pub(super) fn unit(self, unit: &Unit, found: Digest, flaw: &Flaw) -> Result<Finding> {
        let (rule, why) = match flaw {
            Flaw::Unsigned => return self.unsigned(unit, found),
            Flaw::Banned(text) => return self.banned(unit, *text),
            Flaw::Waiting(id, until) => return Ok(self.too_early(unit, *id, *until)),
            Flaw::Dispute(rivals) => {
                let mut titles = Vec::from_iter(rivals.iter().map(|id| self.title(*id)));
                titles.sort();
                let why = format!(
                    "{} landed apart, and nobody has signed the result",
                    titles.join(" and ")
                );
                (Rule::Mismatch, format!("is in dispute: {why}"))
            }
            Flaw::Retired(id) => (
                Rule::Retired,
                format!("rests on {}, which was retired", self.title(*id)),
            ),
            Flaw::OtherPolicy(id) => {
                let why = "which was signed under a policy other than the present one";
                (
                    Rule::BadSignature,
                    format!("rests on {}, {why}", self.title(*id)),
                )
            }
            Flaw::Disowned(id) => {
                let why = "which needs a key that the default branch has removed";
                (
                    Rule::BadSignature,
                    format!("rests on {}, {why}", self.title(*id)),
                )
            }
            Flaw::NotAsShown(id) => (
                Rule::Mismatch,
                format!("is not what the diff of {} yields", self.title(*id)),
            ),
        };
        let help = format!(
            "put the wanted text in place, and the Owner runs: {}",
            sign_command(unit)
        );
        Ok(self.whole(rule, unit, format!("{unit} {why}")).help(help))
    }

    /// A finding about all of a unit.
    pub(super) fn whole(self, rule: Rule, unit: &Unit, message: String) -> Finding {
        let found = self.on.verdict.units.get(unit).into_iter();
        let files = found.flat_map(|found| found.entries.keys().cloned());
        let roots = unit.roots().into_iter().map(RepoPath::to_owned);
        Finding::error(rule, unit, message).about(format::Paths::from_iter(files.chain(roots)))
    }

    fn too_early(self, unit: &Unit, id: StatementId, until: format::Time) -> Finding {
        let message = format!(
            "{unit}: {} is in shadow until {}",
            self.title(id),
            moment(until)
        );
        let mut finding = self.whole(Rule::TooEarly, unit, message);
        if !self.blame_the_clock(&mut finding) {
            let lead = "or the Owner puts the wanted text in place, old or new, and signs it";
            finding.help.push(
                "wait until then; undoing the promotion would count as a rollback".to_owned(),
            );
            finding.help.push(format!("{lead}: {}", sign_command(unit)));
        }
        finding
    }

    fn banned(self, unit: &Unit, text: Digest) -> Result<Finding> {
        let bans_it = |record: &&std::sync::Arc<Record>| record.statement.bans.contains(&text);
        if let Some(ban) = self.on.verdict.records.all().find(bans_it) {
            let message = format!("{unit} has text that {} revoked", self.title(ban.id));
            let mut finding = self
                .whole(Rule::Revoked, unit, message)
                .notes(ban.statement.reason.clone());
            if self
                .trust()
                .is_some_and(|trust| !trust.counted().contains(&ban.id))
            {
                let lead = "another signer completes the revocation";
                finding
                    .help
                    .push(format!("{lead}: skill-patch sign {}", self.handle(ban)));
            }
            let lead = "change or remove that text, and the Owner runs";
            return Ok(finding.help(format!("{lead}: {}", sign_command(unit))));
        }
        let elsewhere = self
            .on
            .case
            .default_branch
            .and_then(|records| records.all().find(bans_it));
        let branch = self.default_branch();
        let title = elsewhere.map_or("a proposal".to_owned(), |ban| self.title(ban.id));
        let message = format!("{unit} has text that {title} on {branch} revoked");
        let finding = self.whole(Rule::Revoked, unit, message);
        let finding = finding.notes(elsewhere.and_then(|ban| ban.statement.reason.clone()));
        Ok(finding.help(format!(
            "take it in: {} merge --no-edit {branch}",
            self.git()
        )))
    }

    pub(super) fn trust(self) -> Option<&'a Trust> {
        self.on.verdict.trust.as_ref()
    }
}

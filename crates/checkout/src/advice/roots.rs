//! The words for violations of the root and the policy.

use base::error::Result;
use format::{Policy, StatementId, Unit};
use gate::migration::{Fault, is_older};
use ledger::{Ids, Loss};

use super::{Adviser, sign_command};
use crate::texts::fullest;
use crate::{Finding, Rule};

pub(super) fn no_root() -> Finding {
    refusal("there is no signed root of trust here, so nothing is approved")
        .help("the Owner signs one: skill-patch init")
}

fn refusal(message: &str) -> Finding {
    Finding::error(Rule::UntrustedRoot, &Unit::Policy, message)
}

impl Adviser<'_> {
    /// An `init` that stops before the signature leaves a policy with no root too. No commit has that.
    pub(super) fn not_migrated(self) -> Result<Finding> {
        if let Some(repo) = self.repo.filter(|repo| repo.site().has_git()) {
            let mut is_committed = false;
            for tip in self.tips {
                is_committed |= is_older(&repo.tree_of(Some(*tip))?)?;
            }
            if !is_committed {
                return Ok(no_root());
            }
        }
        let message =
            "this repository is of format 1 or 2, and nothing is approved until it is migrated";
        Ok(Finding::error(Rule::NotMigrated, &Unit::Policy, message)
            .help("the Owner runs, once, on the default branch: skill-patch migrate"))
    }

    pub(super) fn several_roots(self, roots: &Ids) -> Finding {
        let roots = Vec::from_iter(roots.iter().copied());
        let finding = refusal("there are several roots of trust here, so nothing is approved");
        self.offering(finding, &roots)
    }

    pub(super) fn pin_missing(self, pin: StatementId, others: &Ids) -> Result<Finding> {
        let pinned = format!("the pinned root is {pin}");
        if !others.is_empty() {
            let finding = refusal("these files have another root of trust").notes([pinned]);
            let finding = finding
                .help("if nobody meant that, copy the work to a branch that has the pinned root");
            return Ok(self.offering(finding, &Vec::from_iter(others.iter().copied())));
        }
        let mut finding =
            refusal("these files lack the root of trust, so nothing is approved").notes([pinned]);
        if fullest(self.case.history, pin).is_some() {
            finding.help = self.lost(Loss::Statement(pin))?.help;
        }
        if finding.help.is_empty() {
            let merge = format!("{} merge --no-edit {}", self.git(), self.default_branch());
            finding = finding.help(format!("take in the branch that has it: {merge}"));
            if !self.case.files.has(Policy::SIGNERS)? || self.project.is_some() {
                let lead = "if the Owner has given that root up, they run";
                finding = finding.help(format!("{lead}: skill-patch init --new-root"));
            }
        }
        Ok(finding)
    }

    pub(super) fn untrusted_root(self, root: StatementId) -> Finding {
        let signers = self.signers_of(root);
        let flags = Vec::from_iter(signers.iter().map(|signer| format!("--trust {signer}")));
        let (command, flags) = (self.pin_command, flags.join(" "));
        let warning = "if you do not know those keys, this history was rewritten";
        refusal("the root of trust is not signed by the keys that --trust names")
            .notes([self.describe(root), warning.to_owned()])
            .help(format!("if the Owner confirms them: {command} {flags}"))
    }

    pub(super) fn bad_migration(self, root: StatementId, fault: &Fault) -> Finding {
        let why = match fault {
            Fault::NoMigration => "it is a root for a new repository".to_owned(),
            Fault::Policy => "its policy is not the one that was in force".to_owned(),
            Fault::Fork(name) => format!(
                "{} changed the policy, and does not follow the other changes",
                name.id()
            ),
            Fault::Carried(unit) => {
                format!("it carries over other text for {unit} than the base has")
            }
            Fault::Revocation(name) => format!("it leaves out the revocation {}", name.id()),
            Fault::Planted => {
                "the base holds it, but not on the word of the signers that it lists".to_owned()
            }
        };
        let finding = refusal("this root does not continue the repository of format 1 or 2")
            .notes([why])
            .help("drop it, and have the Owner run on the default branch: skill-patch migrate");
        self.offering(finding, &[root])
    }

    pub(super) fn second_root(self, root: StatementId) -> Finding {
        let finding = refusal("this brings in another root of trust")
            .help("copy the work, without its history, to a branch of this repository");
        self.offering(finding, &[root])
    }

    pub(super) fn rival_policies(self, rivals: &Ids) -> Finding {
        let titles = Vec::from_iter(rivals.iter().map(|id| self.title(*id))).join(" and ");
        let message = format!(
            "the policy is in dispute: {titles} landed apart, and nobody has signed the result"
        );
        let sign = sign_command(&Unit::Policy);
        let afresh = "without them, start afresh with `skill-patch init --new-root`";
        Finding::error(Rule::Mismatch, &Unit::Policy, message)
            .help(format!(
                "put the wanted policy in place, and the Owner runs: {sign}"
            ))
            .help(format!("that takes the signers of each rival; {afresh}"))
            .about(Unit::Policy.roots().into_iter().map(ToOwned::to_owned))
    }

    /// Shows who signs under each root, and how a person lets it in.
    fn offering(self, finding: Finding, roots: &[StatementId]) -> Finding {
        let mut finding = finding.notes(roots.iter().map(|root| self.describe(*root)));
        // Only a root that the files hold can be pinned with success.
        let records = &self.verdict.records.by_id;
        let held = roots.iter().filter(|root| records.contains_key(root));
        for root in held.take(3).map(ToString::to_string) {
            let lead = format!("once the Owner confirms the signers of {root:.12}");
            finding = finding.help(format!("{lead}: {} --root {root}", self.pin_command));
        }
        finding
    }

    fn describe(self, root: StatementId) -> String {
        let signers = self.signers_of(root).join(", ");
        format!("root {:.12} has the signers {signers}", root.to_string())
    }

    fn signers_of(self, root: StatementId) -> Vec<String> {
        let policy = self
            .record(root)
            .and_then(|record| record.statement.policy.as_ref());
        let signers = policy.into_iter().flat_map(|policy| &policy.signers);
        signers.map(ToString::to_string).collect()
    }
}

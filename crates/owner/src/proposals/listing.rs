//! One line about any proposal, also about one that cannot be read.

use base::error::Result;
use format::{FORMAT, Header, ProposalName, RepoPathBuf, Status, Time, Unit};
use serde::Serialize;

use super::dossier::Dossier;
use super::store::Store;
use super::stored::Stored;
use crate::results::Source;

/// One proposal, as `list` shows it.
#[derive(Serialize)]
pub struct Row {
    pub id: String,
    pub status: Status,
    /// Of the first unit that it changes, whatever it calls itself.
    skill_slug: String,
    unit: Option<Unit>,
    path: RepoPathBuf,
    proposed_at: Option<String>,
    #[serde(flatten)]
    pub standing: Standing,
    /// How many more units it changes.
    #[serde(skip)]
    others: usize,
}

/// How far a proposal has been checked, and what it waits for.
#[derive(Default, Serialize)]
pub struct Standing {
    /// `None` for one whose life ended on record: `show` and `verify` check those.
    verified: Option<bool>,
    /// Why it cannot be verified.
    pub problem: Option<String>,
    /// It is open, and its unit has changed since it was drafted.
    stale: bool,
    /// `None` too while a result is lacking, since no date is then sure.
    promotable_at: Option<Time>,
    /// The command whose passing result the policy still asks for.
    needs_evidence: Option<Source>,
    /// All of that in words.
    #[serde(skip)]
    pub remark: String,
}

impl Row {
    pub fn of(store: &Store, name: &ProposalName) -> Self {
        let (status, path) = (store.status(name), name.text_path());
        let (units, header, standing) = match examine(store, name, status) {
            Ok((stored, standing)) => (stored.units, Some(stored.proposal.header), standing),
            Err(error) => {
                // The row names the file already.
                let problem = error.message.trim_start_matches(&format!("{path}: "));
                let standing = Standing::unverified(problem);
                (Vec::new(), store.python_header(name), standing)
            }
        };
        let slug = match (units.first(), &header) {
            (Some(unit), _) => unit.slug(),
            // Such a file can never be signed, so its own word will do.
            (None, Some(header)) if standing.problem.is_some() => header.slug().unwrap_or(""),
            (None, _) => "",
        };
        Self {
            id: name.id().to_string(),
            status,
            skill_slug: slug.to_owned(),
            unit: units.first().cloned(),
            path,
            proposed_at: header.and_then(|header| header.proposed_at),
            standing,
            others: units.len().saturating_sub(1),
        }
    }

    /// `review`, or `review +10` where it changes ten more units.
    pub fn subject(&self) -> String {
        match self.others {
            0 => self.skill_slug.clone(),
            others => format!("{} +{others}", self.skill_slug),
        }
    }
}

impl Store<'_> {
    /// The frontmatter of a proposal of the Python tool. Many of those have no diff or no true hash.
    pub fn python_header(&self, name: &ProposalName) -> Option<Header> {
        let header = self.header_of(name)?;
        header.format_version.is_none().then_some(header)
    }
}

fn examine(store: &Store, name: &ProposalName, status: Status) -> Result<(Stored, Standing)> {
    if status.is_final() {
        let stored = store.read(name)?;
        let standing = Standing::of_ended(store, &stored);
        return Ok((stored, standing));
    }
    let format = store.header_of(name).map(|header| header.format());
    if store.trust.is_none() && format.is_some_and(|format| format < FORMAT) {
        let standing = Standing::remark("waits for: skill-patch migrate");
        return Ok((store.read(name)?, standing));
    }
    let dossier = Dossier::read(store, name)?;
    let standing = Standing {
        verified: Some(dossier.has_enough_signatures() || status == Status::Shadow),
        stale: dossier.contents.is_err(),
        ..Standing::of_open(store, &dossier)?
    };
    Ok((dossier.stored, standing))
}

impl Standing {
    fn remark(remark: impl Into<String>) -> Self {
        Self {
            remark: remark.into(),
            ..Self::default()
        }
    }

    fn unverified(problem: &str) -> Self {
        Self {
            verified: Some(false),
            problem: Some(problem.to_owned()),
            ..Self::remark(format!("unverified: {problem}"))
        }
    }

    fn of_ended(store: &Store, stored: &Stored) -> Self {
        let format = stored.proposal.header.format();
        match stored.statement() {
            Some(statement) if !statement.bans.is_empty() => Self::remark("revokes earlier text"),
            Some(statement) if !statement.retires.is_empty() && stored.units.is_empty() => {
                let retired = Vec::from_iter(statement.retires.iter().map(|id| store.title(*id)));
                Self::remark(format!("retires {}", retired.join(", ")))
            }
            None if store.older_state(&stored.proposal.name).is_none() => {
                Self::unverified("only its own text says so")
            }
            None if format < FORMAT => Self::remark(format!("of format {format}")),
            _ => Self::default(),
        }
    }

    fn of_open(store: &Store, dossier: &Dossier) -> Result<Self> {
        let (project, stored) = (store.project, &dossier.stored);
        Ok(if dossier.contents.is_err() {
            Self::remark("stale: it no longer applies")
        } else if stored.status == Status::Shadow {
            let needs_evidence = dossier.lack(project).map(|lack| lack.source);
            Self {
                needs_evidence,
                promotable_at: dossier.ready.filter(|_| needs_evidence.is_none()),
                ..Self::remark(dossier.outlook(project))
            }
        } else if dossier.signers.is_empty() {
            let claims_shadow = stored.proposal.header.claimed_status() == Some(Status::Shadow);
            if claims_shadow || !store.objections_beside(&stored.proposal.name)?.is_empty() {
                Self::unverified("it has no valid signature")
            } else {
                Self::remark("unsigned")
            }
        } else if !dossier.has_enough_signatures() {
            Self::remark(format!("it {}", dossier.shortfall()))
        } else if stored.record.is_some() {
            Self::remark("signed under another policy")
        } else {
            Self::remark("signed")
        })
    }
}

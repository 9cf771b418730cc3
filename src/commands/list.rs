//! `list`: every proposal, also those that cannot be read.

use base::error::Result;
use checkout::Project;
use format::{FORMAT, ProposalName, RepoPathBuf, Status, Time, Unit};
use owner::proposals::{Dossier, Store, Stored};
use serde::Serialize;
use system::terminal::{self, BOLD, GREEN, PLAIN, Page, RED, YELLOW};

use crate::ui::evidence;
use crate::ui::exit::Exit;
use crate::ui::lifecycle::outlook;

/// One proposal, as `list` shows it.
#[derive(Serialize)]
pub struct Row {
    pub id: String,
    pub status: Status,
    /// Of the first unit that it changes, whatever it calls itself.
    pub skill_slug: String,
    unit: Option<String>,
    path: RepoPathBuf,
    proposed_at: Option<String>,
    /// `None` for one whose life ended on record: `show` and `verify` check those.
    verified: Option<bool>,
    /// Why it cannot be verified.
    problem: Option<String>,
    /// It is open, and its unit has changed since it was drafted.
    stale: bool,
    /// `None` too while a result is lacking, since no date is then sure.
    promotable_at: Option<Time>,
    /// The command whose passing result the policy still asks for.
    needs_evidence: Option<&'static str>,
    /// How many more units it changes.
    #[serde(skip)]
    others: usize,
    #[serde(skip)]
    pub remark: String,
}

impl Row {
    pub fn of(store: &Store, name: &ProposalName) -> Self {
        let mut row = Self {
            id: name.id().to_string(),
            status: store.status(name),
            skill_slug: String::new(),
            unit: None,
            path: name.text_path(),
            proposed_at: None,
            verified: Some(false),
            problem: None,
            stale: false,
            promotable_at: None,
            needs_evidence: None,
            others: 0,
            remark: String::new(),
        };
        let filled = match row.status {
            Status::Promoted | Status::Retired => store
                .read(name)
                .map(|stored| row.fill_ended(store, &stored)),
            _ if store.trust.is_none()
                && store
                    .header_of(name)
                    .is_some_and(|header| header.format() < FORMAT) =>
            {
                row.verified = None;
                row.remark = "waits for: skill-patch migrate".to_owned();
                store.read(name).map(|stored| row.fill(&stored))
            }
            Status::Draft | Status::Shadow => {
                Dossier::read(store, name).and_then(|dossier| row.fill_open(store, &dossier))
            }
        };
        if let Err(error) = filled {
            // The row names the file already.
            let message = error.message.trim_start_matches(&format!("{}: ", row.path));
            row.problem = Some(message.to_owned());
            // Many of the Python tool's have no diff. Such a file can never be signed, so its word will do.
            if let Some(header) = store
                .header_of(name)
                .filter(|header| header.format_version.is_none())
            {
                header
                    .slug()
                    .unwrap_or_default()
                    .clone_into(&mut row.skill_slug);
                row.proposed_at = header.proposed_at;
            }
        }
        if let Some(problem) = &row.problem {
            row.remark = format!("unverified: {problem}");
        }
        row
    }

    fn fill(&mut self, stored: &Stored) {
        stored.slug().clone_into(&mut self.skill_slug);
        self.unit = stored.units.first().map(Unit::to_string);
        self.proposed_at
            .clone_from(&stored.proposal.header.proposed_at);
        self.others = stored.units.len().saturating_sub(1);
    }

    fn fill_ended(&mut self, store: &Store, stored: &Stored) {
        self.fill(stored);
        self.verified = None;
        let format = stored.proposal.header.format();
        if let Some(statement) = stored.statement() {
            let retired = Vec::from_iter(statement.retires.iter().map(|id| store.title(*id)));
            if !statement.bans.is_empty() {
                self.remark = "revokes earlier text".to_owned();
            } else if !retired.is_empty() && stored.units.is_empty() {
                self.remark = format!("retires {}", retired.join(", "));
            }
        } else if store.older_state(&stored.proposal.name).is_none() {
            self.verified = Some(false);
            self.problem = Some("only its own text says so".to_owned());
        } else if format < FORMAT {
            self.remark = format!("of format {format}");
        }
    }

    fn fill_open(&mut self, store: &Store, dossier: &Dossier) -> Result<()> {
        let (project, stored) = (store.project, &dossier.stored);
        self.fill(stored);
        let has_enough = dossier.signers.len() >= dossier.policy.settings.threshold;
        self.verified = Some(has_enough || self.status == Status::Shadow);
        self.stale = dossier.contents.is_err();
        if self.stale {
            self.remark = "stale: it no longer applies".to_owned();
        } else if self.status == Status::Shadow {
            self.needs_evidence = evidence::lack(project, dossier).map(|lack| lack.source);
            self.promotable_at = dossier.ready.filter(|_| self.needs_evidence.is_none());
            self.remark = outlook(project, dossier);
        } else if dossier.signers.is_empty() {
            self.remark = "unsigned".to_owned();
            let claims = stored.proposal.header.claimed_status() == Some(Status::Shadow);
            if claims || !store.objections_beside(&stored.proposal.name)?.is_empty() {
                self.problem = Some("it has no valid signature".to_owned());
            }
        } else if !has_enough {
            self.remark = dossier
                .too_few_signatures()
                .message
                .replacen(&dossier.handle, "it", 1);
        } else if stored.record.is_some() {
            self.remark = "signed under another policy".to_owned();
        } else {
            self.remark = "signed".to_owned();
        }
        Ok(())
    }

    /// `review`, or `review +10` where it changes ten more units.
    pub fn subject(&self) -> String {
        match self.others {
            0 => self.skill_slug.clone(),
            others => format!("{} +{others}", self.skill_slug),
        }
    }
}

pub fn run(json: bool) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let rows = Vec::from_iter(store.listed().map(|name| Row::of(&store, name)));
    if json {
        terminal::json(&rows);
    } else if rows.is_empty() {
        terminal::say("no proposals yet; draft one: skill-patch propose --help");
    } else {
        table(&rows).print();
    }
    Ok(Exit::Done)
}

pub fn table(rows: &[Row]) -> Page {
    let width = rows
        .iter()
        .map(|row| row.subject().chars().count())
        .max()
        .unwrap_or(0)
        .min(40);
    let mut page = Page::default();
    for row in rows {
        let style = match row.status {
            Status::Shadow => YELLOW,
            Status::Promoted => GREEN,
            _ => PLAIN,
        };
        let rest = format!("{:<width$}  {}", row.subject(), row.remark);
        let rest = (
            if row.problem.is_some() { RED } else { PLAIN },
            rest.trim_end(),
        );
        page.parts(&[
            (BOLD, &format!("{:<8}", row.id)),
            (style, &format!("{:<10}", row.status.name())),
            rest,
        ]);
    }
    page
}

//! `show`: the review screen, also for a proposal that could never land.

use base::error::{Error, Kind, Mistake, Result};
use checkout::Project;
use format::{Fingerprint, Origin, ProposalName};
use owner::claims::{self, CheckedClaim};
use owner::proposals::{Dossier, Signer, Store};
use serde::Serialize;
use sheet::Sheet;
use system::terminal::{self, BOLD, PLAIN, Page};

use crate::commands::list;
use crate::ui::evidence::{self, Use};
use crate::ui::exit::Exit;
use crate::ui::lifecycle::{ProposalArgument, outlook};
use crate::ui::render::ScanRow;
use owner::results::StoredResult;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch show SP-001
  skill-patch show SP-001 --html > review.html
  skill-patch show main...topic --markdown     what a pull request changes, signed or not")]
pub struct Arguments {
    #[command(flatten)]
    proposal: ProposalArgument,
    /// Print JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Write the review as one page that needs no other file
    #[arg(long, group = "format")]
    html: bool,
    /// Write the review as a pull request's comment
    #[arg(long, group = "format")]
    markdown: bool,
}

impl Arguments {
    fn write(&self, sheet: &Sheet) {
        if self.html {
            terminal::raw(sheet.html().as_bytes());
        } else if self.markdown {
            terminal::raw(sheet.markdown().as_bytes());
        } else {
            sheet.page();
        }
    }

    fn is_for_terminal(&self) -> bool {
        !(self.json || self.html || self.markdown)
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let given = arguments.proposal.as_given();
    if let (Some((base, tip)), false) = (given.split_once("..."), arguments.json) {
        arguments.write(&Sheet::of_range(&store, base, tip)?);
        return Ok(Exit::Done);
    }
    let name = store.find(given)?;
    let dossier = match Dossier::read(&store, &name) {
        Ok(dossier) => dossier,
        Err(error) if arguments.html || arguments.markdown => {
            return Err(error.with_kind(Mistake::Malformed));
        }
        Err(error) => return unverifiable(&store, &name, error, arguments.json),
    };
    if dossier.signers.is_empty() {
        project.reformatted(&name).inspect(terminal::warn);
    }
    if arguments.json {
        terminal::json(&Shown::of(&store, &dossier));
        return Ok(Exit::Done);
    }
    arguments.write(&sheet_of(&store, &dossier)?);
    if arguments.is_for_terminal()
        && !dossier.stored.status.is_final()
        && let Err(error) = &dossier.contents
    {
        Page::default().line("").problem(false, error).print();
    }
    Ok(Exit::Done)
}

/// A proposal's review, with its evidence and its outlook.
pub fn sheet_of(store: &Store, dossier: &Dossier) -> Result<Sheet> {
    let mut sheet = Sheet::of_dossier(store, dossier)?;
    evidence::add_to(&mut sheet, store.project, dossier);
    if !dossier.stored.status.is_final() {
        sheet.fact("promotion", outlook(store.project, dossier));
    }
    Ok(sheet)
}

/// What `--json` prints.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    row: list::Row,
    sha256_of_diff: format::Digest,
    text: &'a str,
    diff: String,
    findings: Vec<ShownHit<'a>>,
    signers: &'a [Signer],
    waiver: Option<Waiver<'a>>,
    evidence: Vec<StoredResult>,
    shadow_use: Option<Use>,
    claims: Vec<CheckedClaim>,
    origins: &'a [Origin],
    applies: bool,
}

#[derive(Serialize)]
struct ShownHit<'a> {
    #[serde(flatten)]
    row: ScanRow<'a>,
    accepted: bool,
}

/// Who signed that a proposal need not wait, and why.
#[derive(Serialize)]
pub struct Waiver<'a> {
    pub fingerprint: &'a Fingerprint,
    pub reason: &'a str,
}

impl<'a> Waiver<'a> {
    pub fn of(reason: Option<&'a str>, signers: &'a [Signer]) -> Option<Self> {
        Some(Self {
            fingerprint: &signers.first()?.fingerprint,
            reason: reason?,
        })
    }
}

impl<'a> Shown<'a> {
    fn of(store: &Store, dossier: &'a Dossier) -> Self {
        let (project, proposal) = (store.project, &dossier.stored.proposal);
        let findings = dossier.hits.iter().map(|hit| ShownHit {
            row: ScanRow::new(&hit.path, &hit.finding),
            accepted: hit.accepted,
        });
        let reason = dossier
            .stored
            .statement()
            .and_then(|statement| statement.reason.as_deref());
        Self {
            row: list::Row::of(store, &proposal.name),
            sha256_of_diff: proposal.sha,
            text: &proposal.prose,
            diff: proposal.diff.to_string(),
            findings: findings.collect(),
            signers: &dossier.signers,
            waiver: Waiver::of(reason, &dossier.signers),
            evidence: evidence::results_of(project, dossier),
            shadow_use: Use::of(project, dossier),
            claims: claims::check(project, &proposal.prose),
            origins: dossier.origins(),
            applies: dossier.contents.is_ok(),
        }
    }
}

/// Many of the Python tool's proposals have no diff, or no true hash. They are history, and are shown as text.
fn unverifiable(store: &Store, name: &ProposalName, error: Error, json: bool) -> Result<Exit> {
    #[derive(Serialize)]
    struct AsText<'a> {
        #[serde(flatten)]
        row: list::Row,
        text: &'a str,
    }

    let is_pythons = store
        .header_of(name)
        .is_some_and(|header| header.format_version.is_none());
    if !is_pythons || error.kind == Kind::Mistake(Mistake::TwoDiffs) {
        return Err(error.with_kind(Mistake::Malformed));
    }
    let bytes = store.bytes_of(name)?.unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    if json {
        terminal::json(&AsText {
            row: list::Row::of(store, name),
            text: &text,
        });
        return Ok(Exit::Done);
    }
    let mut page = Page::default();
    page.styled(BOLD, format!("{} (unverified)", name.id()))
        .line("");
    page.quoted(PLAIN, &text);
    page.line("")
        .problem(
            false,
            &error.note("it cannot be verified, so it can never be applied"),
        )
        .print();
    Ok(Exit::Done)
}

//! `show`: the review screen, also for a proposal that could never land.

use base::error::{Error, Kind, Mistake, Result};
use checkout::Project;
use format::{Digest, Origin, ProposalName};
use owner::claims::{self, CheckedClaim};
use owner::proposals::{Dossier, Row, Signer, Store, Use, Waiver};
use owner::results::StoredResult;
use serde::Serialize;
use sheet::Sheet;
use system::terminal::{self, BOLD, PLAIN, Page};

use crate::ui::evidence::sheet_of;
use crate::ui::exit::Exit;
use crate::ui::render::ScanRow;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  skill-patch show SP-001
  skill-patch show SP-001 --html > review.html
  skill-patch show main...topic --markdown     what a pull request changes, signed or not")]
pub struct Arguments {
    /// The proposal's id, or its file name where two share an id; or BASE...TIP
    #[arg(value_name = "SP-NNN")]
    proposal: String,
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
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let store = Store::open(&project)?;
    let given = &arguments.proposal;
    if let (Some((base, tip)), false) = (given.split_once("..."), arguments.json) {
        arguments.write(&Sheet::of_range(&store, base, tip)?);
        return Ok(Exit::Done);
    }
    let name = store.find(given)?;
    let is_for_terminal = !arguments.html && !arguments.markdown;
    let dossier = match Dossier::read(&store, &name) {
        Ok(dossier) => dossier,
        Err(error) if is_for_terminal => return unverifiable(&store, &name, error, arguments.json),
        Err(error) => return Err(error.with_kind(Mistake::Malformed)),
    };
    if dossier.signers.is_empty() {
        project.reformatted(&name).inspect(terminal::warn);
    }
    if arguments.json {
        terminal::json(&Shown::of(&store, &dossier));
        return Ok(Exit::Done);
    }
    arguments.write(&sheet_of(&store, &dossier)?);
    if is_for_terminal
        && !dossier.stored.status.is_final()
        && let Err(error) = &dossier.contents
    {
        Page::default().line("").problem(false, error).print();
    }
    Ok(Exit::Done)
}

/// What `--json` prints.
#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    row: Row,
    sha256_of_diff: Digest,
    text: &'a str,
    diff: String,
    findings: Vec<ShownHit<'a>>,
    signers: &'a [Signer],
    waiver: Option<Waiver>,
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

/// What `--json` prints for a proposal that can only be shown as text.
#[derive(Serialize)]
struct AsText<'a> {
    #[serde(flatten)]
    row: Row,
    text: &'a str,
}

impl<'a> Shown<'a> {
    fn of(store: &Store, dossier: &'a Dossier) -> Self {
        let (project, proposal) = (store.project, &dossier.stored.proposal);
        let findings = dossier.hits.iter().map(|hit| ShownHit {
            row: ScanRow::new(&hit.path, &hit.finding),
            accepted: hit.accepted,
        });
        let statement = dossier.stored.statement();
        let reason = statement.and_then(|statement| statement.reason.as_deref());
        Self {
            row: Row::of(store, &proposal.name),
            sha256_of_diff: proposal.sha,
            text: &proposal.prose,
            diff: proposal.diff.to_string(),
            findings: findings.collect(),
            signers: &dossier.signers,
            waiver: Waiver::of(reason, &dossier.signers),
            evidence: dossier.results(project),
            shadow_use: dossier.shadow_use(project),
            claims: claims::check(project, &proposal.prose),
            origins: dossier.origins(),
            applies: dossier.contents.is_ok(),
        }
    }
}

/// Many of the Python tool's proposals have no diff, or no true hash. They are history, and are shown as text.
fn unverifiable(store: &Store, name: &ProposalName, error: Error, json: bool) -> Result<Exit> {
    if store.python_header(name).is_none() || error.kind == Kind::Mistake(Mistake::TwoDiffs) {
        return Err(error.with_kind(Mistake::Malformed));
    }
    let Some(bytes) = store.bytes_of(name)? else {
        return Err(error);
    };
    let text = &String::from_utf8_lossy(&bytes);
    if json {
        let row = Row::of(store, name);
        terminal::json(&AsText { row, text });
        return Ok(Exit::Done);
    }
    let error = error.note("it cannot be verified, so it can never be applied");
    let mut page = Page::default();
    page.styled(BOLD, format!("{} (unverified)", name.id()));
    page.line("").quoted(PLAIN, text).line("");
    page.problem(false, &error).print();
    Ok(Exit::Done)
}

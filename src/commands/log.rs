//! `log`: who approved a unit's text and when, from the ledger; or this clone's audit log.

use base::error::{Mistake, Result};
use base::text::moment;
use checkout::{Project, audit};
use format::{Record, Status, Unit};
use gate::Snapshot;
use git::CommitId;
use owner::earlier::Earlier;
use owner::proposals::{Signer, Store};
use serde::Serialize;
use serde_json::Value;
use system::terminal::{self, BOLD, DIM, PLAIN, Page};

use crate::commands::show::Waiver;
use crate::ui::exit::Exit;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skill-patch log review\n  skill-patch log --json")]
pub struct Arguments {
    /// A skill's slug, a protected path, or `policy` [default: print the audit log]
    unit: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let (entries, page) = match &arguments.unit {
        Some(name) => history(
            &project,
            &project
                .unit_named(name)
                .map_err(|error| error.with_kind(Mistake::Malformed))?,
        )?,
        None => events(&project),
    };
    if arguments.json {
        terminal::json(&entries)
    } else {
        page.print()
    }
    Ok(Exit::Done)
}

fn events(project: &Project) -> (Vec<Value>, Page) {
    let (events, mut page): (Vec<_>, _) = (
        audit::events(Some(&project.site)).collect(),
        Page::default(),
    );
    for event in &events {
        let text = |key: &str| event[key].as_str().unwrap_or_default();
        let phase = event["shadow_mode"]
            .as_bool()
            .map(|shadow| if shadow { "shadow" } else { "promoted" });
        let details = [
            "proposal_id",
            "skill_slug",
            "blocked_tool",
            "reason_code",
            "reason",
        ]
        .map(text)
        .into_iter()
        .chain(phase);
        let details: Vec<_> = details.filter(|detail| !detail.is_empty()).collect();
        page.parts(&[
            (DIM, text("ts")),
            (BOLD, &format!("  {:<22}", text("action"))),
            (PLAIN, &details.join(" ")),
        ]);
    }
    (events, page)
}

/// One approval of a unit.
#[derive(Serialize)]
struct Entry<'a> {
    /// `proposal`, `root`, or `older` for one from before the migration, which approves nothing now.
    kind: &'static str,
    id: String,
    /// The commit that made it live.
    commit: Option<CommitId>,
    signers: &'a [Signer],
    waiver: Option<Waiver<'a>>,
}

/// Newest first. Every signer comes from a signature that was checked again just now.
fn history(project: &Project, unit: &Unit) -> Result<(Vec<Value>, Page)> {
    let store = Store::open(project)?;
    let mut entries = Vec::new();
    let mut page = Page::default();
    page.styled(BOLD, unit.to_string());
    for finding in project.findings()? {
        if finding.is_error() && finding.unit == *unit {
            page.problem(true, &finding.to_error());
        }
    }

    for record in approvals(&store, unit)? {
        let statement = &record.statement;
        let (id, commit) = (statement.name.id().to_string(), commit_of(project, record)?);
        let place = commit.map_or("not committed".to_owned(), |commit| commit.short());
        let remark = if statement.is_root() {
            "  the root of trust"
        } else {
            ""
        };
        page.parts(&[(BOLD, &id), (DIM, &format!("  {place}")), (PLAIN, remark)]);
        let signers = store.signers(record.id);
        add_signers(&mut page, &signers);
        let is_waived = !statement.is_root() && statement.policy.is_none();
        let waiver = Waiver::of(statement.reason.as_deref().filter(|_| is_waived), &signers);
        if let (Some(waiver), Some(signer)) = (&waiver, signers.first()) {
            let what = if statement.bans.is_empty() {
                "wait waived"
            } else {
                "earlier text revoked"
            };
            page.line(format!("  {what} by {}: {}", signer.name, waiver.reason));
        }
        let kind = if statement.is_root() {
            "root"
        } else {
            "proposal"
        };
        entries.push(serde_json::json!(Entry {
            kind,
            id,
            commit,
            signers: &signers,
            waiver
        }));
    }

    for name in store
        .names()
        .iter()
        .rev()
        .filter(|name| store.signed_record(name).is_none())
    {
        let Ok(stored) = store.read(name) else {
            continue;
        };
        if stored.status == Status::Promoted && stored.units.contains(unit) {
            let (id, format) = (name.id().to_string(), stored.proposal.header.format());
            page.parts(&[(BOLD, &id), (DIM, &format!("  of format {format}"))]);
            let state = store.older_state(name);
            let earlier = state.map(|state| Earlier::of(project, &stored.proposal, &state));
            let Earlier { signers, waiver } = earlier.transpose()?.unwrap_or_default();
            add_signers(&mut page, &signers);
            if let Some((reason, by)) = &waiver
                && let Some(signer) = by.first()
            {
                page.line(format!("  wait waived by {}: {reason}", signer.name));
            }
            entries.push(serde_json::json!(Entry {
                kind: "older",
                id,
                commit: None,
                signers: &signers,
                waiver: waiver
                    .as_ref()
                    .and_then(|(reason, by)| Waiver::of(Some(reason), by))
            }));
        }
    }
    Ok((entries, page))
}

fn add_signers(page: &mut Page, signers: &[Signer]) {
    for signer in signers {
        let (name, time) = (&signer.name, moment(signer.signed_at));
        page.line(format!(
            "  signed by {name} ({}) on {time}",
            signer.fingerprint
        ));
    }
}

/// The statements in force that changed a unit. Each comes before all that it outranks.
fn approvals<'a>(store: &Store<'a>, unit: &Unit) -> Result<Vec<&'a Record>> {
    // Before a migration there are none, and the older proposals are still read.
    let Some(trust) = store.trust else {
        return Ok(Vec::new());
    };
    let in_force = trust.counted().iter().filter(|id| trust.is_in_force(**id));
    let mut records = Vec::from_iter(in_force.filter_map(|id| store.record(*id)));
    records.retain(|record| store.changed_by(&record.statement).contains(unit));
    records.sort_by_cached_key(|record| {
        let outranked = trust.below(&[record.id].into(), unit).len();
        std::cmp::Reverse((outranked, record.statement.name.id()))
    });
    Ok(records)
}

/// The last commit that changed a record, which for one that waited is its promotion.
fn commit_of(project: &Project, record: &Record) -> Result<Option<CommitId>> {
    let path = record.name().record_path();
    if project.repo.tree_of(project.head)?.entry(&path)? != project.live()?.entry(&path)? {
        return Ok(None);
    }
    let last = project
        .repo
        .command(&["log", "-1", "--format=%H"])
        .on(&[&path])
        .run()?;
    Ok(last.trim().parse().ok())
}

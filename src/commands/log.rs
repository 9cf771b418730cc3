//! `log`: who approved a unit's text and when, from the ledger, and how each version fared; or this
//! clone's audit log.

use base::error::{Error, Mistake, Result};
use base::text::{count, moment, quote};
use checkout::{Project, audit};
use format::Unit;
use owner::proposals::{Approval, ApprovalKind, Signer, Store, Waiver};
use serde::Serialize;
use serde_json::Value;
use sources::{Standing, State};
use system::terminal::{self, BOLD, DIM, PLAIN, Page};

use crate::ui::exit::Exit;

/// The fields of an event that its line shows.
const DETAILS: [&str; 5] = [
    "proposal_id",
    "skill_slug",
    "blocked_tool",
    "reason_code",
    "reason",
];

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  skill-patch log review\n  skill-patch log --json")]
pub struct Arguments {
    /// A skill's slug, a protected path, or `policy` [default: print the audit log]
    unit: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// An approval, with what this machine's transcripts hold of the time in which it was live.
#[derive(Serialize)]
struct Version {
    #[serde(flatten)]
    approval: Approval,
    loads: usize,
    corrections: usize,
    /// It is corrected far more often than the version before it.
    corrections_rose: bool,
}

#[cfg(feature = "extras")]
fn versions(project: &Project, unit: &Unit, approvals: Vec<Approval>) -> Result<Vec<Version>> {
    let usages = learn::usage::of(project, unit, &approvals)?;
    let versions = approvals.into_iter().zip(&usages).zip(1..);
    let versions = versions.map(|((approval, usage), next)| Version {
        approval,
        loads: usage.loads,
        corrections: usage.corrections,
        corrections_rose: usages
            .get(next)
            .is_some_and(|earlier| usage.has_risen_from(*earlier)),
    });
    Ok(versions.collect())
}

/// This build reads no transcripts.
#[cfg(not(feature = "extras"))]
fn versions(_: &Project, _: &Unit, approvals: Vec<Approval>) -> Result<Vec<Version>> {
    let versions = approvals.into_iter().map(|approval| Version {
        approval,
        loads: 0,
        corrections: 0,
        corrections_rose: false,
    });
    Ok(versions.collect())
}

pub fn run(arguments: &Arguments) -> Result<Exit> {
    let project = Project::here()?;
    let Some(name) = &arguments.unit else {
        let events = Vec::from_iter(audit::events(Some(&project.site)));
        match arguments.json {
            true => terminal::json(&events),
            false => page_of_events(&events).print(),
        }
        return Ok(Exit::Done);
    };
    let unit = project.unit_named(name);
    let unit = unit.map_err(|error| error.with_kind(Mistake::Malformed))?;
    let approvals = Approval::all_of(&Store::open(&project)?, &unit)?;
    let versions = versions(&project, &unit, approvals)?;
    match arguments.json {
        true => terminal::json(&versions),
        false => page_of_versions(&project, &unit, &versions)?.print(),
    }
    Ok(Exit::Done)
}

/// Any release may have written an event, so each is shown by whichever fields it has.
fn page_of_events(events: &[Value]) -> Page {
    let mut page = Page::default();
    for event in events {
        let [time, action] = ["ts", "action"].map(|key| event[key].as_str().unwrap_or(""));
        let mut details = Vec::from_iter(DETAILS.iter().filter_map(|key| event[key].as_str()));
        details.retain(|detail| !detail.is_empty());
        if let Some(is_shadow) = event["shadow_mode"].as_bool() {
            details.push(if is_shadow { "shadow" } else { "promoted" });
        }
        let action = format!("  {action:<22}");
        page.parts(&[(DIM, time), (BOLD, &action), (PLAIN, &details.join(" "))]);
    }
    page
}

fn page_of_versions(project: &Project, unit: &Unit, versions: &[Version]) -> Result<Page> {
    let mut page = Page::default();
    page.styled(BOLD, unit.to_string());
    for finding in project.findings()? {
        if finding.is_error() && finding.unit == *unit {
            page.problem(true, &finding.to_error());
        }
    }
    let standing = Standing::all(project.verdict()?).into_iter();
    let sources = standing
        .filter(|own| own.unit == *unit)
        .flat_map(|own| own.source);
    for source in sources.filter(|source| source.state == State::Follows) {
        let ids = Vec::from_iter(source.approvals.into_iter().map(|approval| approval.id));
        let (ids, name, url) = (ids.join(" and "), source.name, source.url);
        page.line(format!(
            "its live text is {ids} of the source {name} ({url})"
        ));
    }
    let was_used = versions.iter().any(|version| version.loads > 0);
    for version @ Version { approval, .. } in versions {
        let place = match (approval.kind, approval.commit) {
            (ApprovalKind::Older, _) => format!("  of format {}", approval.format),
            (_, Some(commit)) => format!("  {}", commit.short()),
            (_, None) => "  not committed".to_owned(),
        };
        let (remark, at_once) = match approval.kind {
            ApprovalKind::Root => ("  the root of trust", ""),
            ApprovalKind::Revocation => ("", "earlier text revoked"),
            ApprovalKind::Proposal | ApprovalKind::Older => ("", "wait waived"),
        };
        page.parts(&[(BOLD, &approval.id), (DIM, &place), (PLAIN, remark)]);
        for signer @ Signer { name, .. } in &approval.signers {
            let (key, time) = (&signer.fingerprint, moment(signer.signed_at));
            page.line(format!("  signed by {name} ({key}) on {time}"));
        }
        if let Some(Waiver { name, reason, .. }) = &approval.waiver {
            page.line(format!("  {at_once} by {name}: {reason}"));
        }
        if was_used {
            let (loads, corrections) = (
                count(version.loads, "load"),
                count(version.corrections, "correction"),
            );
            page.line(format!("  {loads} and {corrections} on this machine"));
        }
    }
    if let Some(Version { approval, .. }) = versions.first().filter(|live| live.corrections_rose) {
        let (id, skill) = (&approval.id, quote(unit.path()));
        let warning = Error::input(format!("corrections have risen since {id}"))
            .help(format!("to read them: skill-patch learn {skill} --list"))
            .help(format!(
                "to go back: skill-patch revoke {skill} --reason 'Corrections rose'"
            ));
        page.problem(false, &warning);
    }
    Ok(page)
}

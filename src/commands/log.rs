//! `log`: who approved a unit's text and when, from the ledger; or this clone's audit log.

use base::error::{Mistake, Result};
use base::text::moment;
use checkout::{Project, audit};
use format::Unit;
use owner::proposals::{Approval, ApprovalKind, Signer, Store, Waiver};
use serde_json::Value;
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
    match arguments.json {
        true => terminal::json(&approvals),
        false => page_of_approvals(&project, &unit, &approvals)?.print(),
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

fn page_of_approvals(project: &Project, unit: &Unit, approvals: &[Approval]) -> Result<Page> {
    let mut page = Page::default();
    page.styled(BOLD, unit.to_string());
    for finding in project.findings()? {
        if finding.is_error() && finding.unit == *unit {
            page.problem(true, &finding.to_error());
        }
    }
    for approval in approvals {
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
    }
    Ok(page)
}

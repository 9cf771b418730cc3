//! Rejections, with the Python tool's reason codes and `SP-REJECTED-*` files.

use std::collections::BTreeSet;

use base::error::{Error, Violation};
use checkout::{Project, ScanHit, audit};
use chrono::SecondsFormat;
use format::{FOLDER, RepoPathBuf};
use scan::Family;
use serde_json::json;
use system::disk::Batch;

const SHOWN: usize = 20;

/// Why a change does not become a proposal.
pub struct Rejection {
    /// The Python tool's name for the reason.
    pub code: &'static str,
    pub error: Error,
    /// A line for each hit, with its place and its rule. An agent may read these later, so they
    /// quote none of its text.
    places: String,
}

impl Rejection {
    /// There is nothing that the change could apply to.
    pub fn no_target(mut error: Error) -> Self {
        let code = "skill_target_missing";
        error.message = format!("{} ({code})", error.message);
        Self {
            code,
            error: error.with_kind(Violation::Refused),
            places: String::new(),
        }
    }

    /// The rejection for whatever blocks a scan. The gravest family of rules gives the code.
    pub fn of_scan(subject: &str, hits: &[ScanHit]) -> Option<Self> {
        let blocking: Vec<_> = hits.iter().filter(|hit| hit.blocks()).collect();
        let rules: BTreeSet<_> = blocking.iter().map(|hit| hit.finding.rule).collect();
        let code = rules.first()?.family().reason_code();
        let mut error = Error::refused(format!("{subject} is rejected ({code})"));
        let mut places = String::new();
        for hit in blocking.iter().take(SHOWN) {
            error.notes.push(hit.describe());
            places += &format!(
                "- {} [{}]\n",
                hit.place().escape_default(),
                hit.finding.rule.id()
            );
        }
        if blocking.len() > SHOWN {
            error
                .notes
                .push(format!("and {} more", blocking.len() - SHOWN));
        }
        for rule in rules.iter().filter(|rule| rule.family() != Family::Power) {
            error.help.push(format!("{}: {}", rule.id(), rule.fix()));
        }
        if rules.iter().all(|rule| rule.is_acceptable()) {
            let flags = rules.iter().map(|rule| format!("--accept {}", rule.id()));
            let flags = flags.collect::<Vec<_>>().join(" ");
            error.help.push(format!(
                "if it is meant, say so in the text that the Owner signs: {flags}"
            ));
        }
        Some(Self {
            code,
            error,
            places,
        })
    }

    /// Writes the rejection's file and event, and hands the refusal back.
    pub fn record(self, project: &Project, slug: &str) -> Error {
        let Self {
            code,
            error,
            places,
        } = self;
        let time = project.now.to_rfc3339_opts(SecondsFormat::Secs, true);
        let text = format!(
            "---\nkind: skill_patch_rejected\nrejected_at: {time}\nreason_code: {code}\n---\n\n\
             A proposal for {} was rejected.\n\n{places}",
            slug.escape_default(),
        );
        let path = unused_path(project);
        let mut batch = Batch::new(&project.site.root);
        batch.write(&path, text.as_bytes());
        let fields = json!({"skill_slug": slug, "reason_code": code});
        let log = |()| audit::record(Some(&project.site), "skill_patch_rejected", fields);
        match batch.commit().and_then(log) {
            Ok(()) => error.note(format!("recorded in {path}")),
            Err(failure) => error.note(failure.message),
        }
    }
}

fn unused_path(project: &Project) -> RepoPathBuf {
    let stamp = project.now.format("%Y%m%dT%H%M%S");
    let mut path = FOLDER.join(&format!("SP-REJECTED-{stamp}.md"));
    let mut number = 1;
    while project.site.root.join(&path).symlink_metadata().is_ok() {
        number += 1;
        path = FOLDER.join(&format!("SP-REJECTED-{stamp}-{number}.md"));
    }
    path
}

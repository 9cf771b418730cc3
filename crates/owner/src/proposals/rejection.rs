//! Rejections, each with its reason code and its `SP-REJECTED-*` file.

use std::collections::BTreeSet;

use base::error::{Error, Result, Violation};
use checkout::{Project, ScanHit, audit};
use chrono::SecondsFormat;
use format::{FOLDER, RepoPathBuf};
use scan::Family;
use serde::Serialize;
use system::disk::Batch;

const SHOWN: usize = 20;

/// Why a change does not become a proposal.
pub struct Rejection {
    /// The reason, as the audit log and the rejection's file name it.
    pub code: &'static str,
    pub error: Error,
    /// A line for each hit, with its place and its rule. An agent may read these later, so they
    /// quote none of its text.
    places: String,
}

/// The fields of its event. It has no number.
#[derive(Serialize)]
struct Fields<'a> {
    skill_slug: &'a str,
    reason_code: &'a str,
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
            let (place, rule) = (hit.place(), hit.finding.rule.id());
            places += &format!("- {} [{rule}]\n", place.escape_default());
        }
        if blocking.len() > SHOWN {
            error = error.note(format!("and {} more", blocking.len() - SHOWN));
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
        match self.write(project, slug) {
            Ok(path) => self.error.note(format!("recorded in {path}")),
            Err(failure) => self.error.note(failure.message),
        }
    }

    fn write(&self, project: &Project, skill_slug: &str) -> Result<RepoPathBuf> {
        let (reason_code, places) = (self.code, &self.places);
        let time = project.now.to_rfc3339_opts(SecondsFormat::Secs, true);
        let text = format!(
            "---\nkind: skill_patch_rejected\nrejected_at: {time}\nreason_code: {reason_code}\n---\n\n\
             A proposal for {} was rejected.\n\n{places}",
            skill_slug.escape_default(),
        );
        let path = unused_path(project);
        let mut batch = Batch::new(&project.site.root);
        batch.write(&path, text.as_bytes());
        batch.commit()?;
        let fields = Fields {
            skill_slug,
            reason_code,
        };
        audit::record(Some(&project.site), "skill_patch_rejected", fields)?;
        Ok(path)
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

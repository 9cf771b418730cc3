//! Checkpoints of runbooks and the pipeline are for a person to answer, and to switch off.

use std::collections::HashMap;
use std::path::Path;

use base::error::Error;
use base::limits::{DOCUMENT_BYTES, SMALL_FILE_BYTES};
use base::text;
use serde::Deserialize;
use serde_json::value::RawValue;
use system::disk;

use crate::answer::{Check, Stop};

const RULE: &str = "self_approval";
/// The setting in `bober.config.json` that lets risky steps run unasked.
const ESCAPE_HATCH: &str = "allowAutopilotRiskyActions";

pub fn answering() -> Stop {
    let error = Error::refused("only a person answers a checkpoint")
        .help("tell the user what is waiting, and let them answer in a terminal of their own: skill-runbook pending");
    Stop::by(RULE, error)
}

/// Judges a write to the settings of runbooks, whose result may be unknown.
pub fn config(path: &Path, result: Option<Vec<u8>>) -> Check {
    let (does, help) = match result {
        Some(new) if new.len() > DOCUMENT_BYTES => {
            return Err(Stop::by(
                RULE,
                disk::too_large(path.display(), DOCUMENT_BYTES),
            ));
        }
        Some(new) if opens_escape_hatch(&new) == Some(false) || is_open_already(path) => {
            return Ok(());
        }
        Some(_) => (
            "turns",
            "other settings may change; for this one, ask the user",
        ),
        None => (
            "could turn",
            "change other settings with the Edit or Write tool, whose result can be checked",
        ),
    };
    let message = format!(
        "this change to {} {does} on {ESCAPE_HATCH}, which skips approvals",
        path.display()
    );
    Err(Stop::by(RULE, Error::refused(message).help(help)))
}

fn is_open_already(path: &Path) -> bool {
    disk::read(path, SMALL_FILE_BYTES).is_ok_and(|old| opens_escape_hatch(&old) == Some(true))
}

/// The one section that matters here. A fault in another does not keep the runner from reading it.
#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    pipeline: HashMap<String, Box<RawValue>>,
}

/// `None` for JSON of another shape, such as a list, in which the runner might still find it.
fn opens_escape_hatch(bytes: &[u8]) -> Option<bool> {
    match text::decode(bytes).map(serde_json::from_str::<Config>) {
        Ok(Ok(Config { pipeline })) => Some(
            pipeline
                .get(ESCAPE_HATCH)
                .is_some_and(|value| value.get() == "true"),
        ),
        Ok(Err(error)) if error.is_data() => None,
        // The runner cannot read it either.
        _ => Some(false),
    }
}
